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
	PrepareMoments(...time.Time)
	Recall(*cloud.Snapshot, time.Time)

	Silences() ([]check.Silence, error)
	Silence(check.Silence) error
	Unsilence(check.Silence) error
	Wake()
}

// liveEventsKept bounds the events that the console has seen itself.
const liveEventsKept = 2000

// eventFinder compares each state with the one before, while the console is open. Only the command in track uses it.
type eventFinder struct {
	tracker *timeline.Tracker
	// recent holds the moments that may yet turn out to have an event, and withEvents those that had one.
	recent, withEvents moments
	// history is set once it has been read, for track to take up at its next run.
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

// joinHistory joins a history that has been read to the present, and waits for the state that shows it.
func (c *connection) joinHistory() {
	past := c.finder.history.Swap(nil)
	if past == nil {
		return
	}
	c.finder.starts = past.End.Starts
	if c.Origin() == "" {
		const recordingLag = 2 * time.Second
		c.Recall(past.End.Snapshot, past.Until.Add(recordingLag))
		c.finder.tracker.Inherit(past.End.Starts)
		c.takeFresh()
	}
}

func (c *connection) observe(status watch.Status) changes {
	w := &c.finder
	if status.State == nil || c.Origin() != "" {
		return changes{starts: w.starts}
	}
	now := status.Known()
	w.tracker.Observe(status.State, now, "")
	found := changes{starts: w.tracker.Starts(), events: w.tracker.Take(now)}
	present := &timeline.Moment{At: now, State: status.State, Starts: found.starts}
	w.recent = append(w.recent, present).trimmed(present)
	for _, event := range found.events {
		if moment := w.recent.firstFrom(event.At); moment != nil && !slices.Contains(w.withEvents, moment) {
			w.withEvents = append(w.withEvents, moment)
		}
	}
	slices.SortFunc(w.withEvents, func(a, b *timeline.Moment) int { return a.At.Compare(b.At) })
	w.withEvents = w.withEvents.trimmed(present)
	found.moments = slices.Clone(w.withEvents)
	if !w.tracker.Waiting() {
		w.recent = nil
	}
	return found
}

// pastState is the recorded history, the events seen since the console opened, and the past moment on screen.
type pastState struct {
	history *timeline.Past
	loading bool
	problem error

	events  []timeline.Event
	moments moments
	starts  timeline.Starts

	// shown is the past moment on the screens, and wanted the one that is being opened. Both are zero for the present.
	shown  *timeline.Moment
	wanted time.Time
}

// historyRead brings the history, or at first only its last hour.
type historyRead struct {
	past *timeline.Past
	err  error
	// more, if set, reads the rest.
	more tea.Cmd
}

// readHistory reads the history up to when the console loaded. A long recording takes a while, so its last hour comes first.
func (c *connection) readHistory(since, until time.Time) tea.Cmd {
	return c.ask(func() tea.Msg {
		if !c.HasPast() {
			return historyRead{}
		}
		past, err := c.Past(c.ctx, since, until)
		_, outside := errors.AsType[*history.OutsideError](err)
		answer := historyRead{past: past, err: err}
		if !since.IsZero() && (outside || err == nil && past.From.Equal(since)) {
			answer.err, answer.more = nil, c.readHistory(time.Time{}, until)
		}
		if err == nil {
			c.finder.history.Store(past)
			c.Wake()
		}
		return answer
	})
}

// openPast starts reading the history. Call it once the cloud has loaded.
func (m *model) openPast() tea.Cmd {
	c := m.cloud
	var since time.Time
	if c.latest.origin != history.Files {
		since = c.loaded.Add(-time.Hour - time.Hour/2)
	}
	m.past.loading = true
	m.showTimeline()
	return c.readHistory(since, c.loaded)
}

func (m *model) historyRead(msg historyRead) tea.Cmd {
	s := &m.past
	s.loading, s.problem = msg.more != nil, msg.err
	if msg.err == nil && msg.past != nil {
		s.history = msg.past
	}
	m.showTimeline()
	m.show()
	return msg.more
}

func (m *model) tracked(msg tracked) tea.Cmd {
	s := &m.past
	s.starts, s.moments = msg.starts, msg.moments
	m.show()
	m.browser.RefreshHidden(time.Now())
	if len(msg.events) > 0 {
		for _, event := range msg.events {
			s.events = append(s.events, timeline.Credit(event, m.cloud.jobs))
		}
		timeline.Sort(s.events)
		s.events = slices.Delete(s.events, 0, max(0, len(s.events)-liveEventsKept))
		m.showTimeline()
	}
	return m.cloud.track(msg.next)
}

// unrecorded tells of the time between the end of a recording and the opening of the console on a live cloud.
func (m *model) unrecorded() []timeline.Event {
	const longestLag = 5 * time.Second
	gap := timeline.Gap{From: m.past.history.Until, Until: m.cloud.loaded}
	if m.cloud.latest.origin != "" || gap.Until.Sub(gap.From) < longestLag {
		return nil
	}
	return gap.Events("the recording ends")
}

// showTimeline hands the screens the timeline.
func (m *model) showTimeline() {
	s := &m.past
	shown := &views.Timeline{Loading: s.loading}
	if s.history == nil {
		shown.Events = slices.Clone(s.events)
	} else {
		shown.From, shown.Events = s.history.From, slices.Concat(s.history.Events, m.unrecorded(), s.events)
	}
	if s.problem != nil {
		shown.Problem = s.problem.Error()
	}
	timeline.NameGroups(shown.Events, m.cloud.latest.Directory)
	m.state.Timeline = shown
}
