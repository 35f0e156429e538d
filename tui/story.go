package tui

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"

	"ovnsight/backend/disk/history"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/timeline"
	"ovnsight/views"
)

// Past is what the console needs of a cloud's past, and of its silences.
type Past interface {
	Origin() history.Kind
	Stopped() time.Time
	HasPast() bool
	Past(ctx context.Context, since, until time.Time) (*timeline.Past, error)
	Moment(context.Context, ...time.Time) (*timeline.Moment, error)
	Recall(*cloud.Snapshot, time.Time)

	Silences() ([]check.Silence, error)
	Silence(check.Silence) error
	Unsilence(check.Silence) error
	Wake()
}

// liveEventsKept bounds the events that the console has seen itself.
const liveEventsKept = 2000

// witness follows the cloud while the console is open, for the loop of checks.
type witness struct {
	tracker *timeline.Tracker
	// lately holds the moments that may yet turn out to have an event, and eventful those that had one.
	lately, eventful moments
	// history, set by whoever has read it, waits for the next check.
	history atomic.Pointer[timeline.Past]
	starts  timeline.Starts
}

// verdict is what one check adds to the story.
type verdict struct {
	report *check.Report
	starts timeline.Starts
	events []timeline.Event
	// moments holds the cloud just after each of the latest events, these and earlier ones.
	moments moments
	// due is when to check again although nothing has changed.
	due     time.Time
	problem error
}

// inherit joins a history that has been read to the present, and returns the snapshot that shows it.
func (c *connection) inherit(snapshot taken) taken {
	past := c.witness.history.Swap(nil)
	if past == nil {
		return snapshot
	}
	if c.witness.starts = past.End.Starts; snapshot.origin == "" {
		const recordingLag = 2 * time.Second
		c.Recall(past.End.Snapshot, past.Until.Add(recordingLag))
		c.witness.tracker.Inherit(past.End.Starts)
	}
	return c.take()
}

func (c *connection) judge(snapshot taken) verdict {
	w := &c.witness
	v := verdict{starts: w.starts}
	if at := snapshot.stopped; at.IsZero() {
		v.report = c.engine.Check(snapshot.Snapshot, snapshot.at)
	} else {
		v.report = c.engine.Conclude(snapshot.Snapshot, at)
	}
	dues := []time.Time{v.report.RecheckAt}
	if snapshot.origin == "" {
		w.tracker.Observe(snapshot.Snapshot, v.report, snapshot.at, "")
		v.starts, v.events = w.tracker.Starts(), w.tracker.Take(snapshot.at)
		present := &timeline.Moment{At: snapshot.at, Snapshot: snapshot.Snapshot, Report: v.report, Starts: v.starts}
		w.lately = append(w.lately, present).affordable(present)
		for _, event := range v.events {
			if moment := w.lately.firstFrom(event.At); moment != nil && !slices.Contains(w.eventful, moment) {
				w.eventful = append(w.eventful, moment)
			}
		}
		slices.SortFunc(w.eventful, func(a, b *timeline.Moment) int { return a.At.Compare(b.At) })
		w.eventful = w.eventful.affordable(present)
		if v.moments = slices.Clone(w.eventful); w.tracker.Waiting() {
			dues = append(dues, snapshot.at.Add(time.Second))
		} else {
			w.lately = nil
		}
	}
	silences, err := c.Silences()
	for _, silence := range silences {
		if !silence.Over(snapshot.at) {
			dues = append(dues, silence.Until)
		}
	}
	v.report, v.problem = v.report.Sifted(snapshot.Snapshot, silences, snapshot.at), err
	if dues = slices.DeleteFunc(dues, time.Time.IsZero); len(dues) > 0 {
		v.due = slices.MinFunc(dues, time.Time.Compare)
	}
	return v
}

// story is the cloud's past, and what the console has seen since.
type story struct {
	past    *timeline.Past
	loading bool
	problem error

	events  []timeline.Event
	moments moments
	starts  timeline.Starts

	// shown is the past moment on the screens, and wanted the one that is being opened. Both are zero for the present.
	shown  *timeline.Moment
	wanted time.Time
	// silencesFailed is whether the operator has been told that they cannot be read.
	silencesFailed bool
}

// recalled is the past, or for a start, its last hour.
type recalled struct {
	past *timeline.Past
	err  error
	// more, if set, reads the rest.
	more tea.Cmd
}

// recall reads the history up to when the console loaded. A long recording takes a while, so its last hour comes first.
func (c *connection) recall(since, until time.Time) tea.Cmd {
	return c.ask(func() tea.Msg {
		if !c.HasPast() {
			return recalled{}
		}
		past, err := c.Past(c.ctx, since, until)
		_, outside := errors.AsType[*history.OutsideError](err)
		answer := recalled{past: past, err: err}
		if !since.IsZero() && (outside || err == nil && past.From.Equal(since)) {
			answer.err, answer.more = nil, c.recall(time.Time{}, until)
		}
		if err == nil {
			c.witness.history.Store(past)
			c.Wake()
		}
		return answer
	})
}

// openPast is for when the cloud has loaded.
func (m *model) openPast() tea.Cmd {
	c := m.cloud
	var since time.Time
	if c.latest.origin != history.Files {
		since = c.loaded.Add(-time.Hour - time.Hour/2)
	}
	m.story.loading = true
	m.tell()
	return c.recall(since, c.loaded)
}

func (m *model) recalled(msg recalled) tea.Cmd {
	s := &m.story
	if s.loading, s.problem = msg.more != nil, msg.err; msg.err == nil && msg.past != nil {
		s.past = msg.past
	}
	m.tell()
	m.show()
	return msg.more
}

func (m *model) judged(v verdict) {
	s := &m.story
	if s.starts, s.moments = v.starts, v.moments; v.problem != nil && !s.silencesFailed {
		m.notice = warning("No stored silence applies: %v", v.problem)
	}
	s.silencesFailed = v.problem != nil
	if len(v.events) == 0 {
		return
	}
	for _, event := range v.events {
		s.events = append(s.events, timeline.Credit(event, m.cloud.jobs))
	}
	timeline.Sort(s.events)
	s.events = slices.Delete(s.events, 0, max(0, len(s.events)-liveEventsKept))
	m.tell()
}

// tell hands the screens the timeline.
func (m *model) tell() {
	s := &m.story
	told := &views.Timeline{Events: slices.Clone(s.events), Loading: s.loading}
	if s.past != nil {
		told.From, told.Events = s.past.From, slices.Concat(s.past.Events, s.events)
	}
	if s.problem != nil {
		told.Problem = s.problem.Error()
	}
	m.state.Timeline = told
}
