package views

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"ovnsight/backend/model/timeline"
	"ovnsight/themes"
	"ovnsight/views/widget"
)

// events is the timeline, newest first, or the part of it that tells of one outage, oldest first.
type events struct {
	table[timeline.Event]
	listed *Timeline
	outage *timeline.Outage
}

// newEvents takes nil for all events.
func newEvents(state *State, outage *timeline.Outage) *events {
	type event = timeline.Event
	s := &events{outage: outage}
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
		{Title: "TIME", Cell: func(e event) widget.Line { return state.eventTime(e.At, e.After) }},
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
func (s *State) eventTime(at, after time.Time) widget.Line {
	words := timeOfDay(at, s.Today)
	if !after.IsZero() {
		words = "by " + words
	}
	if !s.Past.IsZero() && !at.After(s.Past) {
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
	if s.outage != nil {
		s.Set(slices.Values(s.outage.Events(s.listed.Events)))
		s.Rewind()
		return
	}
	s.Set(func(yield func(timeline.Event) bool) {
		for _, event := range slices.Backward(s.listed.Events) {
			if !yield(event) {
				return
			}
		}
	})
	s.Rewind()
}

// historyPage says how far the history reaches, or why it does not.
func (s *State) historyPage(what string) page {
	p := page{
		tab: EventsTab, title: crumbs(EventsTab, what), summary: widget.Muted("since the console opened, newest first"),
		detailShare: 6, growing: true,
		empty: s.nothingInOVN(what, "To see what happened before, give --history DIR, or the servers' own files."),
	}
	switch past := s.Timeline; {
	case past.Problem != "":
		p.intro = lines(widget.In(themes.Warning, "The history cannot be read: "+past.Problem))
	case past.Loading:
		p.summary = widget.Muted("reading the history" + widget.Ellipsis)
		p.empty = lines(p.summary)
	case !past.From.IsZero():
		p.summary = widget.Muted("since " + timeOfDay(past.From, s.Today) + ", newest first")
		p.empty = lines(widget.Plain("No events since " + timeline.Stamp(past.From) + "."))
	}
	return p
}

func (s *events) page() page {
	p := s.state.historyPage("events")
	if s.outage != nil {
		p.title, p.summary = crumbs(EventsTab, timeline.Few(s.outage.HitLines(), 1)), widget.Muted("oldest first")
		p.intro = lines(fact("cause", s.outage.Why()))
		p.empty = lines(widget.Plain("It began before the history does, and nothing has changed since."))
	}
	if event, ok := s.Selected(); ok {
		at := event.At.Local().Format("2006-01-02 15:04:05.000 MST")
		if !event.After.IsZero() {
			at = "between " + timeline.Stamp(event.After) + " and " + timeline.Stamp(event.At)
		}
		p.vital = 2
		p.detail = lines(
			facts(widget.In(themes.Heading, string(s.state.ownerName(event.Object))), widget.Muted(at), fact("by", cmp.Or(event.Who, event.Via))),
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
