package history

import (
	"time"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/timeline"
)

const (
	// Changes that follow each other as closely as northd follows its input are looked at together.
	burstPause, longestBurst = 50 * time.Millisecond, 250 * time.Millisecond
	// A player looks at every burst until it has derived freeObjects again. For as many more, it lets a lookShare of the
	// time to its goal pass between two looks. After that it looks only at the last moments.
	freeObjects, lookShare, lastMoments = 2500, 16, 2 * time.Second
	// listedPerObject is how many objects a look can pass over for the cost of deriving one.
	listedPerObject = 100
)

// effort is what looking at the cloud on the way has cost, in objects derived.
type effort struct {
	last  *cloud.Snapshot
	spent int
	// unseen counts the entries since the last look. skipped is whether a burst among them went without one.
	unseen  int
	skipped bool
}

func sizeOf(s *cloud.Snapshot) int { return len(s.Balancers) + len(s.Routers) + len(s.Networks) }

// add counts a look. The first is free, since the goal needs all that it derives and that does not change.
func (e *effort) add(snapshot *cloud.Snapshot) {
	if e.last != nil {
		e.spent += 1 + sizeOf(snapshot)/listedPerObject
		for range cloud.Changed(e.last.Balancers, snapshot.Balancers) {
			e.spent++
		}
		for range cloud.Changed(e.last.Routers, snapshot.Routers) {
			e.spent++
		}
	}
	e.last, e.unseen, e.skipped = snapshot, 0, false
}

// worthALook reports whether to look at the cloud before an entry changes it.
func (p *Player) worthALook(next *entry, goal time.Time) bool {
	age := next.at.Sub(p.burst)
	if p.effort.last == nil || next.note != nil && (next.note.NB != nil || next.note.SB != nil) || next.trouble != nil {
		return true
	}
	// No one is to be credited with another's change.
	credited := next.transaction != nil && timeline.Author(next.transaction.Comment) != "" || p.author != "" && next.side == north
	burstOver := credited || age > longestBurst || next.at.Sub(p.now) > burstPause
	if p.options.Told != nil {
		goal = p.options.From
	}
	distance := p.distance(goal)
	if !burstOver || p.effort.spent < freeObjects || p.options.Told != nil && !next.at.Before(goal) || distance < lastMoments && age > longestBurst {
		return burstOver
	}
	affordable := p.effort.spent+min(p.effort.unseen, sizeOf(p.effort.last)) < 2*freeObjects
	if affordable && age > max(longestBurst, distance/lookShare) {
		return true
	}
	p.effort.skipped = true
	return false
}

// distance is how far off a goal is. Where the end is not known, the way that has been come stands in for it.
func (p *Player) distance(goal time.Time) time.Duration {
	switch {
	case !goal.Equal(End):
		return goal.Sub(p.now)
	case p.span.Until.IsZero():
		return p.now.Sub(p.span.From)
	}
	return p.span.Until.Sub(p.now)
}

// look shows the tracker the cloud as of the last entry.
func (p *Player) look() {
	if !p.unseen {
		return
	}
	p.date(p.now)
	state := p.state()
	p.observe(state, p.author)
	p.unseen, p.author, p.due = false, "", state.Due
	if report := state.Report; report.Unsettled > 0 && !report.RecheckAt.IsZero() && (p.due.IsZero() || report.RecheckAt.Before(p.due)) {
		p.due = report.RecheckAt
	}
	if events := p.tracker.Take(p.clock()); p.options.Told != nil {
		p.options.Told(events)
	}
}

func (p *Player) state() *check.State {
	now := p.clock()
	return p.judge.Conclude(p.builder.Snapshot(now), now)
}

func (p *Player) observe(state *check.State, author string) {
	if p.effort.skipped {
		p.tracker.Skipped(p.burst)
	}
	p.tracker.Observe(state, p.clock(), author)
	p.effort.add(state.Snapshot)
}
