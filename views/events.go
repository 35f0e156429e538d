package views

import (
	"slices"
	"strconv"
	"time"

	"ovnsight/backend/cloud"
	"ovnsight/themes"
	"ovnsight/views/widget"
)

// events is the timeline, newest first.
type events struct{ table[cloud.Event] }

func newEvents(state *State) *events {
	s := &events{}
	s.state = state
	s.ID = eventID
	s.Faulty = func(e cloud.Event) bool { return e.Bad }
	s.Describe = func(e cloud.Event) widget.Words {
		return widget.Words{
			Name: string(state.ownerName(e.Object) + " " + e.Object.Name), Project: state.projectOf(e.Object),
			Rest: string(e.Kind) + " " + e.Text + " " + string(e.Object.ID),
		}
	}
	s.Columns = []widget.Column[cloud.Event]{
		{Title: "TIME", Cell: func(e cloud.Event) widget.Line { return widget.Muted(e.At.Format(time.TimeOnly)) }},
		{Title: "KIND", Spare: 1, Cell: func(e cloud.Event) widget.Line { return widget.Plain(string(e.Kind)) }},
		{Title: "OBJECT", Shrink: 12, Cell: func(e cloud.Event) widget.Line { return nameCell(state.ownerName(e.Object)) }},
		{Title: "CHANGE", Shrink: 36, Cell: eventCell},
	}
	return s
}

func eventID(e cloud.Event) string {
	return strconv.FormatInt(e.At.UnixNano(), 10) + string(e.Object.ID) + e.Text
}

func eventCell(e cloud.Event) widget.Line {
	if e.Bad {
		return lookBad.say(e.Text)
	}
	return widget.Plain(widget.Dot + " " + e.Text)
}

func (s *events) refresh() {
	if !s.outdated() {
		return
	}
	s.ForgetWords() // an event outlives its object's name, and may precede the API's first answer
	s.Set(func(yield func(cloud.Event) bool) {
		for _, event := range slices.Backward(s.state.Cloud.Events) {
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
		detailShare: 8, growing: true,
		empty: s.state.nothingInOVN("events", "Changes of BFD, probes, active chassis and mappings appear here as they happen."),
	}
	if event, ok := s.Selected(); ok {
		at := event.At.Format("2006-01-02 15:04:05.000 MST")
		p.detail = lines(
			facts(widget.In(themes.Heading, string(s.state.ownerName(event.Object))), widget.Muted(at)),
			eventCell(event),
		)
	}
	return p
}

func (s *events) actions() []Action {
	return append([]Action{
		s.onSelected(keyOpen, func(e cloud.Event) Intent { return Visit{e.Object} }).named("go to object"),
	}, s.inspectActions(
		func(e cloud.Event) []record { return s.state.recordsOf(e.Object) },
		func(e cloud.Event) []value {
			line := e.At.Format(time.RFC3339) + " " + e.Object.Name.String() + ": " + e.Text
			return []value{{"object id", e.Object.ID.String()}, {"event", line}}
		},
	)...)
}
