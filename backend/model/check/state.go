package check

import (
	"time"

	"ovnsight/backend/model/cloud"
)

// State is a cloud and the verdict on it. Whatever shows health or findings reads one, so no two of them disagree.
// It is immutable.
type State struct {
	*cloud.Snapshot
	Report *Report
}

// Judge turns one cloud's snapshots into States, and does again only the work that a change calls for.
// It is for one goroutine.
type Judge struct {
	engine *Engine
	scale  Scale
	last   *State
}

// NewJudge returns a judge that has seen nothing yet.
func NewJudge() *Judge { return &Judge{engine: NewEngine()} }

// Check judges a cloud that is still running, and holds back what may be an edit in progress.
// It returns the same State while nothing has changed.
func (j *Judge) Check(facts *cloud.Snapshot, now time.Time) *State {
	return j.state(facts, j.engine.Check(facts, now))
}

// Conclude is Check for a cloud that will not be looked at again, so that nothing is gained by waiting.
func (j *Judge) Conclude(facts *cloud.Snapshot, now time.Time) *State {
	return j.state(facts, j.engine.Conclude(facts, now))
}

func (j *Judge) state(facts *cloud.Snapshot, report *Report) *State {
	next := State{Snapshot: j.scale.Weigh(facts, report), Report: report}
	if j.last == nil || *j.last != next {
		j.last = &next
	}
	return j.last
}

// Look judges a single snapshot.
func Look(facts *cloud.Snapshot, now time.Time) *State {
	return NewJudge().Conclude(facts, facts.Sources.Clock(now))
}

// WithReport returns the state with a report that has been sifted. Health stays: to silence a fault does not mend it.
func (s *State) WithReport(sifted *Report) *State {
	if sifted == s.Report {
		return s
	}
	next := *s
	next.Report = sifted
	return &next
}
