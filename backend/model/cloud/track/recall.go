package track

import (
	"slices"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/ovn/row"
)

// Recall gives the BFD sessions what an earlier watcher saw of them, up to the time when it stopped.
func (t *Sessions) Recall(past *cloud.Snapshot, until time.Time) {
	for earlier := range past.Sessions() {
		for _, s := range t.byPort[string(earlier.Port)] {
			if s.peer == string(earlier.Name) && len(s.history) > 0 {
				t.recallMove(s, earlier, past.Sources)
				s.recall(earlier, until)
				t.uncounted[s] = true
				t.store.Invalidate(store.KeyHosting.Of(s.port))
			}
		}
	}
}

// recallMove makes a session unproven if the earlier watcher left it so, or last saw it on another chassis.
// What we have seen for ourselves is newer.
func (t *Sessions) recallMove(s *session, past *cloud.Session, sources cloud.Sources) {
	if !s.moved.IsZero() || !s.written.IsZero() || !t.reported(s).KeepsRoute() ||
		(past.South != nil && s.south != nil && past.South.UUID != s.south.UUID) {
		return
	}
	_, gateway := t.events.lastGateway(s.port)
	switch {
	case gateway == nil:
		return
	case gateway.Active != "" && gateway.Active != past.Chassis && (past.Chassis != "" || sources.SB.Loaded.Has(row.PartHosting)):
		s.moved = s.history[0].From
	case past.Unproven && (past.Reported == t.reported(s) || t.reported(s) == cloud.SessionInit):
		s.moved = past.Moved
	default:
		return
	}
	s.unproven, s.history = true, slices.Clone(s.history)
	for i := range s.history {
		if s.history[i].State.KeepsRoute() {
			s.history[i].State = cloud.SessionUnproven
		}
	}
}

func (s *session) recall(past *cloud.Session, until time.Time) {
	first := s.history[0]
	earlier := slices.DeleteFunc(slices.Clone(past.History), func(period cloud.Period) bool { return !period.From.Before(first.From) })
	if len(earlier) == 0 {
		return
	}
	s.flaps += past.Flaps - past.FlapsSince(first.From)
	switch {
	case until.Before(first.From):
		earlier = append(earlier, cloud.Period{State: cloud.SessionStale, From: until}, first)
	case earlier[len(earlier)-1].State != first.State:
		earlier = append(earlier, first)
	}
	s.history = append(earlier, s.history[1:]...)
}
