package history

import (
	"time"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/timeline"
)

const (
	// Changes that follow each other as closely as northd follows its input are judged together.
	burstPause, longestBurst = 50 * time.Millisecond, 250 * time.Millisecond
	// A player judges after every burst until that has derived freeObjects. For as many more, it skips 1/pauseShare of
	// the time to its goal between two judgements. After that it judges only the last moments.
	freeObjects, pauseShare, lastMoments = 2500, 16, 2 * time.Second
	// listedPerObject is how many objects a judgement can skip for the cost of deriving one.
	listedPerObject = 100
)

// judgingCost is what judging the cloud on the way has cost, in objects derived.
type judgingCost struct {
	last  *cloud.Snapshot
	spent int
	// unjudged counts the entries since the last judgement. skipped is whether a burst among them got none.
	unjudged int
	skipped  bool
}

func sizeOf(s *cloud.Snapshot) int { return len(s.Balancers) + len(s.Routers) + len(s.Networks) }

// add counts a judgement. The first is free, since the goal needs most of what it derives anyway.
func (e *judgingCost) add(snapshot *cloud.Snapshot) {
	if e.last != nil {
		e.spent += 1 + sizeOf(snapshot)/listedPerObject
		for range cloud.Changed(e.last.Balancers, snapshot.Balancers) {
			e.spent++
		}
		for range cloud.Changed(e.last.Routers, snapshot.Routers) {
			e.spent++
		}
	}
	e.last, e.unjudged, e.skipped = snapshot, 0, false
}

// shouldJudge reports whether to judge the cloud before an entry changes it.
func (p *Player) shouldJudge(next *entry, goal time.Time) bool {
	age := next.at.Sub(p.burst)
	if p.judgingCost.last == nil || next.note != nil && (next.note.NB != nil || next.note.SB != nil) || next.failure != nil || next.unseen != "" {
		return true
	}
	// A change with an author is judged alone, so that no other change is put down to that author.
	hasAuthor := next.transaction != nil && timeline.Author(next.transaction.Comment) != "" || p.author != "" && next.side == north
	burstOver := hasAuthor || age > longestBurst || next.at.Sub(p.now) > burstPause
	if p.options.OnEvents != nil {
		goal = p.options.From
	}
	distance := p.distance(goal)
	if !burstOver || p.judgingCost.spent < freeObjects || p.options.OnEvents != nil && !next.at.Before(goal) || distance < lastMoments && age > longestBurst {
		return burstOver
	}
	affordable := p.judgingCost.spent+min(p.judgingCost.unjudged, sizeOf(p.judgingCost.last)) < 2*freeObjects
	if affordable && age > max(longestBurst, distance/pauseShare) {
		return true
	}
	p.judgingCost.skipped = true
	return false
}

// distance is how far off a goal is. If the end is not known, it is the time played so far.
func (p *Player) distance(goal time.Time) time.Duration {
	switch {
	case !goal.Equal(End):
		return goal.Sub(p.now)
	case p.span.Until.IsZero():
		return p.now.Sub(p.span.From)
	}
	return p.span.Until.Sub(p.now)
}

// judgeNow judges the cloud as of the last entry, and gives the result to the tracker.
func (p *Player) judgeNow() {
	if !p.unjudged {
		return
	}
	p.setAsOf(p.now)
	state := p.state()
	p.observe(state, p.author)
	p.unjudged, p.author, p.due = false, "", state.Due
	if report := state.Report; report.Unsettled > 0 && !report.RecheckAt.IsZero() && (p.due.IsZero() || report.RecheckAt.Before(p.due)) {
		p.due = report.RecheckAt
	}
	if events := p.tracker.Take(p.clock()); p.options.OnEvents != nil {
		p.options.OnEvents(events)
	}
}

func (p *Player) state() *check.State {
	now := p.clock()
	return p.judge.Conclude(p.builder.Snapshot(now), now)
}

func (p *Player) observe(state *check.State, author string) {
	if p.judgingCost.skipped {
		p.tracker.Skipped(p.burst)
	}
	p.tracker.Observe(state, p.clock(), author)
	p.judgingCost.add(state.Snapshot)
}
