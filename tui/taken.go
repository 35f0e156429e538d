package tui

import (
	"slices"
	"sync"
	"time"

	"ovnsight/backend/disk/history"
	"ovnsight/backend/model/check"
)

// taken is a published state, with its silenced findings set apart. Whatever is derived from one is sent with it,
// so that an index never names an object that the screens do not have yet.
type taken struct {
	// State is nil before the first judgement.
	*check.State
	// at is when it was taken from the backend, and judged when its facts were taken from the sources.
	at, judged time.Time
	// origin is empty for a cloud that is connected to, and stopped zero unless it is of the past.
	origin  history.Kind
	stopped time.Time
	// behind and failure are those of watch.Status.
	behind  time.Time
	failure error
	// silencesErr is why the stored silences cannot be read.
	silencesErr error
	// unapplied tells of the config file's silences that cover nothing.
	unapplied []string
	// next is when there is another to take.
	next wakeup
}

// silencer applies the silences. Screens cache by pointer, so it makes a new report only when that would differ.
type silencer struct {
	mu sync.Mutex
	// read is the time of the facts for which the silences were last read.
	read     time.Time
	silences []check.Silence
	problem  error

	applied        []check.Silence
	report, sifted *check.Report
	from, state    *check.State
	unapplied      []string
}

// take never waits for a judgement.
func (c *connection) take() taken {
	s := &c.silencer
	s.mu.Lock()
	defer s.mu.Unlock()
	status, now := c.Latest(), time.Now()
	t := taken{
		at: now, judged: status.At, origin: c.Origin(), stopped: status.Stopped, behind: status.Behind, failure: status.Failure,
		next: wakeup{changed: status.Replaced},
	}
	if status.State == nil {
		return t
	}
	if !s.read.Equal(status.At) {
		s.read = status.At
		s.silences, s.problem = c.Silences()
	}
	t.State, t.silencesErr = s.sift(status.State, now), s.problem
	t.unapplied = s.unapplied
	for _, silence := range s.applied {
		if !silence.Until.IsZero() && (t.next.deadline.IsZero() || silence.Until.Before(t.next.deadline)) {
			t.next.deadline = silence.Until
		}
	}
	return t
}

func (s *silencer) sift(state *check.State, now time.Time) *check.State {
	active := slices.DeleteFunc(slices.Clone(s.silences), func(silence check.Silence) bool { return silence.Over(now) })
	if s.report != state.Report || !slices.Equal(active, s.applied) {
		s.report, s.applied, s.from = state.Report, active, nil
		s.sifted, s.unapplied = state.Report.Sifted(state.Snapshot, active, now), state.Report.Unapplied(state.Snapshot, active, now)
	}
	if s.from != state {
		s.from, s.state = state, state.WithReport(s.sifted)
	}
	return s.state
}
