package views

import (
	"errors"
	"time"
	"weak"

	"ovnsight/backend/model/check"
)

// seen remembers a state without keeping it: a hidden screen would hold on to a whole earlier cloud.
type seen struct{ last weak.Pointer[check.State] }

// isNews reports whether the state is another than at the last call.
func (s *seen) isNews(state *check.State) bool {
	earlier := s.last
	s.last = weak.Make(state)
	return s.last != earlier
}

// errUnwanted ends a chore whose screen has been left.
var errUnwanted = errors.New("no screen shows its result")

// Chore is work that a screen needs, and that is too slow for a frame.
type Chore struct {
	// Run is called off the update loop, and what it returns on it. Long work calls giveWay often: that waits while keys are being pressed.
	// It returns nil if it has given up, and Abandoned is then called at once, in place of Rested.
	Run func(giveWay func()) (finish func())
	// Rest is how many times as long as Run took must pass before Rested is called, and another chore may come.
	Rest int
	// Pause is the least time that must pass.
	Pause             time.Duration
	Rested, Abandoned func()
}

// chores hands out a screen's chores: one for each state, and one at a time.
type chores struct {
	seen seen
	busy bool
}

func (c *chores) next(state *check.State, rest int, run func(giveWay func()) func()) *Chore {
	if c.busy || !c.seen.isNews(state) {
		return nil
	}
	c.busy = true
	return &Chore{Run: run, Rest: rest, Rested: func() { c.busy = false }, Abandoned: func() { *c = chores{} }}
}

// Chore returns the work that the screen needs done now, or nil.
func (b *Browser) Chore() *Chore {
	state, surveyed := b.state.Cloud, b.tab == OverviewTab || b.tab == ChassisTab
	b.surveyWanted.Store(surveyed)
	if busy, ok := b.trail[len(b.trail)-1].(interface{ chore() *Chore }); ok {
		return busy.chore()
	}
	if !surveyed || Loading(state.Sources) {
		return nil
	}
	return b.survey.next(state, 30, func(giveWay func()) func() {
		found := findWeaknesses(state.Snapshot, func() error {
			giveWay()
			if !b.surveyWanted.Load() {
				return errUnwanted
			}
			return nil
		})
		if found == nil {
			return nil
		}
		return func() { b.state.Weaknesses = found }
	})
}

// WantsNames reports whether the screen shows ports, whose names are not loaded until something asks for them.
func (b *Browser) WantsNames() bool {
	switch open := b.trail[len(b.trail)-1].(type) {
	case *sheetScreen, *traceScreen:
		return true
	case *balancerScreen:
		lb := b.state.Cloud.Balancer(open.id)
		return lb != nil && len(lb.Faults) > 0
	}
	return false
}
