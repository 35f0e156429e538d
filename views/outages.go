package views

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/text"
	"ovnsight/backend/model/timeline"
	"ovnsight/themes"
	"ovnsight/views/widget"
)

// outages is the history in one line for each outage, newest first.
type outages struct {
	table[*timeline.Outage]
	// from is what the rows were derived from, and derived when.
	from    outageSource
	derived time.Time
	// standing is what is wrong in the present. It stays while the screens show the past.
	standing []timeline.Event
	gaps     []timeline.Gap
	// all lists every event. It is kept for its filter.
	all *events
	// until is the end of the history.
	until time.Time
}

type outageSource struct {
	timeline *Timeline
	report   *check.Report
	starts   timeline.Starts
}

var lossLooks = map[timeline.Loss]look{timeline.LossAll: lookBad, timeline.LossSome: lookWarning, timeline.LossBrief: lookWarning}

func newOutages(state *State) *outages {
	type outage = *timeline.Outage
	s := &outages{all: newEvents(state, nil)}
	s.state = state
	s.ID = outage.ID
	s.Faulty = func(o outage) bool { return o.End.At.IsZero() }
	s.Describe = func(o outage) widget.Words {
		return widget.Words{
			Name: strings.Join(o.HitLines(), " "), Project: timeline.Few(o.Projects(), len(o.Hits)),
			Rest: o.Why() + " " + o.By + " " + string(o.Code),
		}
	}
	write := func(at time.Time) string { return timeOfDay(at, state.Today) }
	s.Columns = []widget.Column[outage]{
		{Title: "START", Cell: func(o outage) widget.Line {
			if o.Start.Earlier {
				return widget.Muted("earlier")
			}
			return state.eventTime(o.Start.At, o.Start.After)
		}},
		{Title: "END", Spare: 2, Cell: func(o outage) widget.Line { return widget.Muted(o.End.Words(write)) }},
		{Title: "LASTED", Cell: s.lengthCell},
		{Title: "HIT", Shrink: 52, Cell: func(o outage) widget.Line { return lossLooks[o.Worst()].say(timeline.Few(o.HitLines(), 1)) }},
		{Title: "PROJECT", Shrink: 8, Spare: 3, Cell: func(o outage) widget.Line { return widget.Plain(timeline.Few(o.Projects(), 1)) }},
		{Title: "CAUSE", Shrink: 5, Whole: func(outage) bool { return true }, Cell: func(o outage) widget.Line { return widget.Plain(o.Why()) }},
	}
	return s
}

func (s *outages) lengthCell(o *timeline.Outage) widget.Line {
	if o.Ongoing {
		return widget.In(themes.Bad, "ongoing")
	}
	if length := o.Length(s.until); length != "" {
		return widget.Plain(length)
	}
	return widget.In(themes.Warning, "unknown")
}

func (s *outages) refresh() {
	// Deriving them reads every event, so a storm gets that only now and then.
	const pace = 500 * time.Millisecond
	state, source := s.state, s.from
	source.timeline = state.Timeline
	if state.Past.IsZero() {
		source.report, source.starts, s.until = state.Cloud.Report, state.Starts, state.Clock.Now
	}
	if source == s.from {
		return
	}
	if wait := pace - state.Today.Sub(s.derived); wait > 0 && len(state.Timeline.Events) > manyEvents {
		state.Clock.Until(state.Clock.Now.Add(wait))
		return
	}
	if state.Past.IsZero() {
		s.standing = timeline.Standing(&timeline.Moment{State: state.Cloud, Starts: state.Starts})
	}
	s.from, s.derived, s.gaps = source, state.Today, timeline.Gaps(state.Timeline.Events)
	found := timeline.Outages(state.Timeline.Events, s.standing)
	slices.Reverse(found)
	s.Set(slices.Values(found))
	s.Rewind()
}

// manyEvents is as many as give their outages well within a frame.
const manyEvents = 1000

func (s *outages) page() page {
	p := s.state.historyPage("outages")
	if past := s.state.Timeline; len(past.Events) > 0 || !past.From.IsZero() && !past.Loading {
		p.empty = lines(widget.Plain("No outage has been seen."), widget.Concat(keyAllEvents.Hint(), widget.Muted(": "+text.Count(len(past.Events), "change"))))
	}
	if len(s.gaps) > 0 {
		words := "Nothing is known " + s.gaps[len(s.gaps)-1].Words(func(at time.Time) string { return timeOfDay(at, s.state.Today) })
		if earlier := len(s.gaps) - 1; earlier > 0 {
			words += ", nor in " + text.Count(earlier, "earlier gap")
		}
		p.intro = append(p.intro, widget.In(themes.Warning, words+"."))
	}
	if o, ok := s.Selected(); ok {
		p.detailShare, p.vital, p.detail = 4, 4, s.details(o)
	}
	return p
}

func (s *outages) details(o *timeline.Outage) []widget.Line {
	const mostHits, mostProjects = 50, 20
	write := func(at time.Time) string { return timeOfDay(at, s.state.Today) }
	hits := o.HitLines()
	out := lines(
		facts(fact("start", o.Start.Words(timeline.Stamp)), fact("end", o.EndWords(write)), fact("project", timeline.Few(o.Projects(), mostProjects))),
		fact("cause", o.Why()), fact("by", o.By),
	)
	for _, hit := range hits[:min(len(hits), mostHits)] {
		out = append(out, fact("hit", hit))
	}
	if more := len(hits) - mostHits; more > 0 {
		out = append(out, widget.Muted(fmt.Sprint("and ", more, " more")))
	}
	return out
}

func (s *outages) actions() []Action {
	type outage = *timeline.Outage
	return append([]Action{
		s.onSelected(keyOutage, func(o outage) Intent {
			own := Descend{newEvents(s.state, o)}
			if o.Start.Earlier {
				return own
			}
			return Travel{At: o.Start.At, Then: own}
		}),
		{Key: keyAllEvents, Run: func() Intent { return Descend{s.all} }},
		s.onSelected(keyNow, func(o outage) Intent { return Travel{Then: Visit{o.Hits[0].Object}} }),
	}, s.inspectActions(
		func(o outage) []record { return s.state.recordsOf(o.Hits[0].Object) },
		func(o outage) []value {
			line := fmt.Sprintf("%s to %s: %s. Cause: %s", o.Start.Words(timeline.Stamp), o.EndWords(timeline.Stamp), strings.Join(o.HitLines(), "; "), o.Why())
			return []value{{"outage", line + emptyIf(o.By == "", ", by "+o.By)}, {"start", o.Start.At.Format(time.RFC3339Nano)}, {"object id", o.Object.ID.String()}}
		},
	)...)
}
