package tui

import (
	"errors"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"ovnsight/backend"
	"ovnsight/backend/disk/history"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/timeline"
	"ovnsight/themes"
	"ovnsight/views"
	"ovnsight/views/widget"
)

// momentOpened is a past moment that was asked for.
type momentOpened struct {
	wanted time.Time
	moment *timeline.Moment
	err    error
	then   views.Intent
}

func warning(format string, arguments ...any) widget.Line {
	return widget.Inf(themes.Warning, format, arguments...)
}

func (m *model) pastActions() [3]views.Action {
	none := ""
	if len(m.state.Timeline.Events) == 0 {
		none = "no change is known"
	}
	present := ""
	if m.past.wanted.IsZero() {
		present = "this is the present"
	}
	return [...]views.Action{
		{Key: views.KeyEarlier, Unavailable: none, Run: func() views.Intent { return m.step(false) }},
		{Key: views.KeyLater, Unavailable: present, Run: func() views.Intent { return m.step(true) }},
		{Key: views.KeyLive, Unavailable: present, Run: func() views.Intent { return views.Travel{} }},
	}
}

// step goes to the change before the one that is shown, or after it. After the last comes the present.
func (m *model) step(later bool) views.Intent {
	times := timeline.Stops(m.state.Timeline.Events)
	at, exact := len(times), false
	if !m.past.wanted.IsZero() {
		at, exact = slices.BinarySearchFunc(times, m.past.wanted, time.Time.Compare)
	}
	if !later {
		at--
	} else if exact {
		at++
	}
	switch {
	case at < 0 && !m.state.Timeline.From.IsZero() && !m.past.loading:
		return views.Notify{Line: warning("No earlier change: the history reaches back to %s.", timeline.Stamp(m.state.Timeline.From))}
	case at < 0:
		return views.Notify{Line: warning("No earlier change is known.")}
	case at >= len(times):
		return views.Travel{}
	}
	return views.Travel{At: times[at]}
}

// travel opens the change at a time, or with none, goes back to the present.
func (m *model) travel(intent views.Travel) tea.Cmd {
	if intent.At.IsZero() {
		m.past.wanted = time.Time{}
		return m.momentOpened(momentOpened{then: intent.Then})
	}
	// The changes before it are opened on the way, so that stepping back to them costs nothing.
	const behind = 48
	times := timeline.Stops(m.state.Timeline.Events)
	at, _ := slices.BinarySearchFunc(times, intent.At, time.Time.Compare)
	if at == len(times) {
		times = append(times, intent.At)
	}
	return m.open(times[max(0, at-behind):at+1], intent.Then)
}

// prepareSteps opens the changes after the one on screen, so that stepping on to them costs nothing.
func (m *model) prepareSteps() tea.Cmd {
	if m.past.shown == nil {
		return nil
	}
	c, times := m.cloud, timeline.Stops(m.state.Timeline.Events)
	at, _ := slices.BinarySearchFunc(times, m.past.wanted, time.Time.Compare)
	ahead := slices.DeleteFunc(times[at:min(len(times), at+1+history.StepsAhead)], func(stop time.Time) bool {
		return !stop.After(m.past.wanted) || stop.After(c.loaded)
	})
	return c.ask(func() tea.Msg {
		c.PrepareMoments(ahead...)
		return nil
	})
}

func (m *model) open(times []time.Time, then views.Intent) tea.Cmd {
	c, wanted := m.cloud, times[len(times)-1]
	m.past.wanted = wanted
	var kept *timeline.Moment
	if !c.loaded.IsZero() && wanted.After(c.loaded) {
		kept = m.past.moments.firstFrom(wanted)
	}
	return c.ask(func() tea.Msg {
		answer := momentOpened{wanted: wanted, moment: kept, then: then}
		if kept == nil {
			answer.moment, answer.err = c.Moment(c.ctx, times...)
		}
		if errors.Is(answer.err, backend.ErrNoPast) {
			answer.err = errors.New("it is no longer kept; guard --record and --history keep them all")
		}
		if answer.err == nil {
			moment := *answer.moment
			silences, _ := c.Silences() // take reports a failure
			moment.State = moment.WithReport(moment.Report.Sifted(moment.Snapshot, silences, time.Now()))
			answer.moment = &moment
		}
		return answer
	})
}

func (m *model) momentOpened(msg momentOpened) tea.Cmd {
	s := &m.past
	switch {
	case !msg.wanted.Equal(s.wanted):
		return nil
	case msg.err != nil:
		s.wanted = (time.Time{})
		if s.shown != nil {
			s.wanted = s.shown.At
		}
		m.notice = warning("Cannot open that moment: %v", msg.err)
		if list, ok := msg.then.(views.Descend); ok { // an outage's events do not need it
			m.browser.Descend(list)
		}
		return nil
	}
	s.shown, m.frozen = msg.moment, time.Time{}
	m.cloud.viewed.Store(msg.moment)
	m.show()
	if events := m.state.Timeline.Events; msg.moment != nil && msg.then == nil {
		m.notice = describeChange(events, msg.wanted)
	}
	if visit, ok := msg.then.(views.Visit); ok && msg.moment != nil && visit.Object.Owner == "" && msg.moment.HostNamed(visit.Object.Name) == nil {
		return nil // the cloud as a whole, or an object without a screen
	}
	return tea.Batch(m.carryOut(msg.then), m.prepareSteps())
}

// describeChange describes the first event of the change at a time.
func describeChange(events []timeline.Event, at time.Time) widget.Line {
	for end := range events {
		if !events[end].At.Equal(at) {
			continue
		}
		first := end
		for first > 0 && len(timeline.Stops(events[first-1:end+1])) == 1 {
			first--
		}
		return widget.Plain(events[first].Object.Name.String() + ": " + events[first].Line())
	}
	return nil
}

// fixedTime returns the time of a screen that does not follow the clock; it is zero for one that does.
func (m *model) fixedTime() time.Time {
	switch stopped, sources := m.cloud.latest.stopped, m.state.Cloud.Sources; {
	case m.past.shown != nil:
		return m.past.shown.At
	case !stopped.IsZero():
		return stopped
	case m.cloud.latest.origin != "":
		return sources.Latest()
	}
	return m.frozen
}

// pastBanner marks a screen that is not of the present. It is empty for one that is.
func (m *model) pastBanner() string {
	s := &m.past
	switch keys := views.KeyEarlier.Presses[0] + " " + views.KeyLater.Presses[0] + " step"; {
	case !s.wanted.IsZero() && (s.shown == nil || s.shown.At.Sub(s.wanted).Abs() > 2*time.Second):
		return "Opening " + timeline.Stamp(s.wanted) + widget.Ellipsis
	case s.shown != nil && m.cloud.latest.origin != "":
		return "PAST " + timeline.Stamp(s.shown.At) + ", read-only.  " + keys + "  " + views.KeyLive.Presses[0] + " latest"
	case s.shown != nil:
		return "PAST " + timeline.Stamp(s.shown.At) + ", read-only.  " + keys + "  " + views.KeyLive.Presses[0] + " live"
	case !m.cloud.latest.stopped.IsZero():
		return "PAST " + timeline.Stamp(m.cloud.latest.stopped) + ", from the " + string(m.cloud.latest.origin) + ", read-only."
	}
	return ""
}

// inThePast says why nothing can be edited; it is empty in the present.
func (m *model) inThePast() string {
	if m.past.wanted.IsZero() {
		return ""
	}
	return "this is the past; " + views.KeyLive.Presses[0] + " leaves it"
}

// forBars returns the snapshot and the report that the bars show: the latest, also while the screen is frozen.
func (m *model) forBars() (*cloud.Snapshot, *check.Report) {
	if past := m.past.shown; past != nil {
		return past.Snapshot, past.Report
	}
	return m.cloud.latest.Snapshot, m.cloud.latest.Report
}

// silenced is the failure of a views.Silence.
type silenced struct{ err error }

func (m *model) silence(intent views.Silence) tea.Cmd {
	c, change := m.cloud, m.cloud.Silence
	if intent.Lift {
		change = c.Unsilence
	}
	m.browser.Unmark()
	return c.ask(func() tea.Msg {
		defer c.Wake()
		for _, silence := range intent.Silences {
			if err := change(silence); err != nil {
				return silenced{err}
			}
		}
		return nil
	})
}
