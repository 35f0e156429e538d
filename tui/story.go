package tui

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"

	"ovnsight/backend/disk/history"
	"ovnsight/backend/live/watch"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/timeline"
	"ovnsight/views"
)

// Past is what the console needs of a cloud's past, and of its silences.
type Past interface {
	Origin() history.Kind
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

// witness follows the cloud while the console is open, for the loop that finds events.
type witness struct {
	tracker *timeline.Tracker
	// lately holds the moments that may yet turn out to have an event, and eventful those that had one.
	lately, eventful moments
	// history, set by whoever has read it, waits for that loop's next turn.
	history atomic.Pointer[timeline.Past]
	starts  timeline.Starts
}

// changes is what the tracker has found in one state.
type changes struct {
	starts timeline.Starts
	events []timeline.Event
	// moments holds the cloud just after each of the latest events, these and earlier ones.
	moments moments
}

// inherit joins a history that has been read to the present, and waits for the state that shows it.
func (c *connection) inherit() {
	past := c.witness.history.Swap(nil)
	if past == nil {
		return
	}
	c.witness.starts = past.End.Starts
	if c.Origin() == "" {
		const recordingLag = 2 * time.Second
		c.Recall(past.End.Snapshot, past.Until.Add(recordingLag))
		c.witness.tracker.Inherit(past.End.Starts)
		c.takeFresh()
	}
}

func (c *connection) observe(status watch.Status) changes {
	w := &c.witness
	if status.State == nil || c.Origin() != "" {
		return changes{starts: w.starts}
	}
	now := status.Known()
	w.tracker.Observe(status.State, now, "")
	found := changes{starts: w.tracker.Starts(), events: w.tracker.Take(now)}
	present := &timeline.Moment{At: now, State: status.State, Starts: found.starts}
	w.lately = append(w.lately, present).affordable(present)
	for _, event := range found.events {
		if moment := w.lately.firstFrom(event.At); moment != nil && !slices.Contains(w.eventful, moment) {
			w.eventful = append(w.eventful, moment)
		}
	}
	slices.SortFunc(w.eventful, func(a, b *timeline.Moment) int { return a.At.Compare(b.At) })
	w.eventful = w.eventful.affordable(present)
	found.moments = slices.Clone(w.eventful)
	if !w.tracker.Waiting() {
		w.lately = nil
	}
	return found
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

func (m *model) tracked(msg tracked) tea.Cmd {
	s := &m.story
	s.starts, s.moments = msg.starts, msg.moments
	m.show()
	m.browser.RefreshHidden(time.Now())
	if len(msg.events) > 0 {
		for _, event := range msg.events {
			s.events = append(s.events, timeline.Credit(event, m.cloud.jobs))
		}
		timeline.Sort(s.events)
		s.events = slices.Delete(s.events, 0, max(0, len(s.events)-liveEventsKept))
		m.tell()
	}
	return m.cloud.track(msg.next)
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
