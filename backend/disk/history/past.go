package history

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/timeline"
	"ovnsight/ovn/row"
)

const (
	// A span with no more segments and changes than these is judged again, although its events were recorded. That dates
	// them more exactly, and by the rules of this release.
	fewSegments, fewChanges = 2, 3000
	// leadTime is how long before and after its start a change must be watched to be told as it would be in mid-history.
	leadTime = timeline.Settle + time.Second
	// latestTelling is the longest that a change waits to be told.
	latestTelling = time.Minute
)

// Choice picks events, whatever their times. It is told how the cloud stands after them.
type Choice func(end *cloud.Snapshot) func(timeline.Event) bool

// EveryEvent is the Choice of all.
func EveryEvent(*cloud.Snapshot) func(timeline.Event) bool {
	return func(timeline.Event) bool { return true }
}

// Past returns the events between two times that a choice picks. It refuses the times only if they leave out
// all that the archive covers.
func (a *Archive) Past(ctx context.Context, since, until time.Time, choice Choice) (*timeline.Past, error) {
	segments, err := a.segments()
	if err != nil {
		return nil, err
	}
	recorded := recordedSpans(segments, Span{since, until})
	tail := Span{since, until}
	if len(recorded) > 0 {
		tail.From = recorded[len(recorded)-1].Until.Add(time.Microsecond)
	}
	var last []timeline.Event
	k, wanted := newKeeper(), EveryEvent(nil)
	keep := func(e timeline.Event) {
		if wanted(e) {
			k.add(occurrenceOf(e))
		}
	}
	// The end comes first, since the choice rests on it.
	past, err := a.replayEvents(ctx, tail, len(recorded) == 0, func(e timeline.Event) {
		last = append(last, e)
		if len(last) > eventsKept && len(recorded) == 0 { // too many to hold until the choice can be made
			keep(last[0])
			last = last[1:]
		}
	})
	if err != nil {
		return nil, err
	}
	wanted = choice(past.End.Snapshot)
	past.From = later(past.From, since)
	decoder := eventDecoder{wanted: wanted}
	for _, span := range recorded {
		if later(since, segments[0].start.Add(time.Millisecond)).Before(span.From) {
			if _, err := a.replayEvents(ctx, Span{since, span.From.Add(-time.Microsecond)}, false, keep); err != nil {
				return nil, err
			}
		}
		if err := a.recordedEvents(ctx, segments, span, &decoder, k.add); err != nil {
			return nil, err
		}
		since = span.Until.Add(time.Microsecond)
	}
	for _, e := range append(last, clockEvents(segments, Span{past.From, until})...) {
		keep(e)
	}
	past.Events, past.Dropped = k.events()
	past.Incomplete = k.incomplete
	return past, nil
}

// recordedSpans lists the parts of a span whose events are to be read, and not derived again.
func recordedSpans(segments []segment, asked Span) (spans []Span) {
	count, changes := 0, 0
	unbroken := segments[0].start
	for _, s := range segments {
		if !s.continues {
			unbroken = s.start
		}
		if !s.start.After(asked.Until) && !s.end().Before(asked.From) {
			count, changes = count+1, changes+s.Changes
		}
		// What a segment's events carry on from may have been dropped.
		span := Span{later(later(s.Events.From, unbroken).Add(time.Millisecond), asked.From), earlier(s.Events.Until, asked.Until)}
		switch {
		case !span.From.Before(span.Until):
		case len(spans) > 0 && !span.From.After(spans[len(spans)-1].Until.Add(time.Millisecond)):
			spans[len(spans)-1].Until = span.Until
		default:
			spans = append(spans, span)
		}
	}
	if count <= fewSegments && changes <= fewChanges {
		return nil
	}
	return spans
}

// recordedEvents reads a span's events. They are in the segments in which they came to count.
func (a *Archive) recordedEvents(ctx context.Context, segments []segment, span Span, decoder *eventDecoder, each func(occurrence)) error {
	from, until := span.From.UnixMicro(), span.Until.UnixMicro()
	for _, s := range segments {
		if s.Events.Size == 0 || s.end().Before(span.From) || s.Events.From.Add(-latestTelling).After(span.Until) {
			continue
		}
		err := decoder.read(ctx, a, s, func(o occurrence) {
			if o.times[0] >= from && o.times[0] <= until {
				each(o)
			}
		})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			each(occurrenceOf(gapEvent(later(span.From, s.start), true, "events are missing from here: "+err.Error())))
			each(occurrenceOf(gapEvent(earlier(span.Until, s.end()), false, "events are known again")))
		}
	}
	return nil
}

// replayEvents derives a span's events. With strict, it refuses one that begins after the archive's end.
func (a *Archive) replayEvents(ctx context.Context, span Span, strict bool, each func(timeline.Event)) (*timeline.Past, error) {
	keep := func(events []timeline.Event) {
		for _, event := range events {
			if !event.At.Before(span.From) && !event.At.After(span.Until) {
				each(event)
			}
		}
	}
	p, err := a.Play(ctx, Options{Parts: row.PartsNorth | row.PartsSouth, From: shifted(span.From, -leadTime), OnEvents: keep})
	if err != nil {
		return nil, err
	}
	defer p.Close()
	// No change is judged together with one on the other side of either end.
	for _, end := range []time.Time{shifted(span.From, -time.Microsecond), span.Until} {
		if p.advance(end) && !p.now.Before(p.options.From) {
			p.judgeNow()
		}
	}
	// What began before the end counts only if it lasted, so the player plays a little further. In a storm that is costly.
	more, played := p.advance(span.Until.Add(leadTime)), p.played
	for further := leadTime; more && further < latestTelling && p.played-played < fewChanges/4; further += time.Second {
		more = p.advance(span.Until.Add(further + time.Second))
	}
	switch err := cmp.Or(ctx.Err(), p.failure()); {
	case err != nil:
		return nil, err
	case span.Until.Before(p.span.From.Truncate(time.Second)):
		return nil, &OutsideError{At: span.Until, Kind: a.Kind, Span: p.wholeSpan()}
	case strict && !more && span.From.After(p.span.Until):
		return nil, p.Seek(span.From)
	}
	past := &timeline.Past{From: p.span.From, Until: span.Until, Identity: p.builder.Identity(), End: p.Moment()}
	if !more && p.span.Until.Before(span.Until) {
		past.Until = p.span.Until
	}
	p.tracker.Flush()
	keep(p.tracker.Take(p.now))
	return past, nil
}

func gapEvent(at time.Time, bad bool, words string) timeline.Event {
	e := timeline.Event{Event: cloud.Event{At: at, Kind: timeline.KindCoverage, Object: cloud.Ref{Kind: cloud.KindCloud, Name: "cloud"}, Text: words, Bad: bad}}
	cleanText(&e)
	return e
}

// clockEvents tells where the recorder's clock was set.
func clockEvents(segments []segment, span Span) (events []timeline.Event) {
	for i := 1; i < len(segments); i++ {
		if s, before := segments[i], segments[i-1]; s.shift != before.shift && before.shift != 0 {
			way := map[bool]string{true: "earlier", false: "later"}[before.shift < 0]
			words := fmt.Sprintf("the recorder's clock was set here, so what came before is dated %v %s than that clock said", before.shift.Abs().Round(time.Second), way)
			events = append(events, gapEvent(s.start, false, words))
			events[len(events)-1].Kind = timeline.KindClock
		}
	}
	return slices.DeleteFunc(events, func(e timeline.Event) bool { return e.At.Before(span.From) || e.At.After(span.Until) })
}
