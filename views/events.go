package views

import (
	"slices"
	"strconv"
	"time"

	"ovnsight/backend/model/timeline"
	"ovnsight/themes"
	"ovnsight/views/widget"
)

// events is the timeline, newest first.
type events struct {
	table[timeline.Event]
	listed *Timeline
}

func newEvents(state *State) *events {
	type event = timeline.Event
	s := &events{}
	s.state = state
	s.ID = eventID
	s.Faulty = func(e event) bool { return e.Bad }
	s.Describe = func(e event) widget.Words {
		return widget.Words{
			Name: string(state.ownerName(e.Object) + " " + e.Object.Name), Project: state.projectOf(e.Object),
			Rest: string(e.Kind) + " " + e.Line() + " " + e.Who + " " + string(e.Object.ID),
		}
	}
	s.Columns = []widget.Column[event]{
		{Title: "TIME", Cell: state.eventTime},
		{Title: "KIND", Spare: 2, Cell: func(e event) widget.Line { return widget.Plain(string(e.Kind)) }},
		{Title: "OBJECT", Shrink: 12, Cell: func(e event) widget.Line { return nameCell(state.ownerName(e.Object)) }},
		{Title: "CHANGE", Shrink: 44, Whole: s.Faulty, Cell: eventCell},
	}
	return s
}

func eventID(e timeline.Event) string {
	return strconv.FormatInt(e.At.UnixNano(), 10) + string(e.Object.ID) + e.Text
}

// eventTime stands out for the events that had happened by the past moment that is shown.
func (s *State) eventTime(e timeline.Event) widget.Line {
	words := timeOfDay(e.At, s.Today)
	if !e.After.IsZero() {
		words = "by " + words
	}
	if !s.Past.IsZero() && !e.At.After(s.Past) {
		return widget.Plain(words)
	}
	return widget.Muted(words)
}

func eventCell(e timeline.Event) widget.Line {
	if e.Bad {
		return lookBad.say(e.Line())
	}
	return widget.Plain(widget.Dot + " " + e.Line())
}

func (s *events) refresh() {
	renamed := s.outdated() && s.state.Past.IsZero() // a filter keeps its rows on a visit to the past
	if renamed {
		s.ForgetWords() // an event outlives its object's name, and may precede the API's first answer
	}
	if s.listed == s.state.Timeline && (!renamed || s.Filter() == "") {
		return
	}
	s.listed = s.state.Timeline
	s.Set(func(yield func(timeline.Event) bool) {
		for _, event := range slices.Backward(s.listed.Events) {
			if !yield(event) {
				return
			}
		}
	})
	s.Rewind()
}

func (s *events) page() page {
	p := page{
		tab: EventsTab, title: crumbs(EventsTab, ""), summary: widget.Muted("since the console opened, newest first"),
		detailShare: 6, growing: true,
		empty: s.state.nothingInOVN("events", "To see what happened before, give --history DIR, or the servers' own files."),
	}
	switch past := s.state.Timeline; {
	case past.Problem != "":
		p.intro = lines(widget.In(themes.Warning, "The history cannot be read: "+past.Problem))
	case past.Loading:
		p.summary = widget.Muted("reading the history" + widget.Ellipsis)
		p.empty = lines(p.summary)
	case !past.From.IsZero():
		p.summary = widget.Muted("since " + timeOfDay(past.From, s.state.Today) + ", newest first")
		p.empty = lines(widget.Plain("Nothing has changed in meaning since " + timeline.Stamp(past.From) + "."))
	}
	if event, ok := s.Selected(); ok {
		at := event.At.Local().Format("2006-01-02 15:04:05.000 MST")
		if !event.After.IsZero() {
			at = "between " + timeline.Stamp(event.After) + " and " + timeline.Stamp(event.At)
		}
		p.vital = 2
		p.detail = lines(
			facts(widget.In(themes.Heading, string(s.state.ownerName(event.Object))), widget.Muted(at), fact("by", event.Who)),
			eventCell(event),
		)
	}
	return p
}

func (s *events) actions() []Action {
	return append([]Action{
		s.onSelected(keyMoment, func(e timeline.Event) Intent { return Travel{At: e.At, Then: Visit{e.Object}} }),
		s.onSelected(keyNow, func(e timeline.Event) Intent { return Travel{Then: Visit{e.Object}} }),
	}, s.inspectActions(
		func(e timeline.Event) []record { return s.state.recordsOf(e.Object) },
		func(e timeline.Event) []value {
			at := e.At.Format(time.RFC3339Nano)
			return []value{{"object id", e.Object.ID.String()}, {"event", at + " " + e.Object.Name.String() + ": " + e.Line()}, {"time", at}}
		},
	)...)
}
