package history

import (
	"cmp"
	"context"
	"time"

	"ovnsight/backend/model/timeline"
	"ovnsight/ovn/row"
)

// eventsKept bounds the memory that the events of a long and busy history take.
const eventsKept = 200_000

// Past returns the events between two times. It refuses them only if they leave out all that the archive covers.
func (a *Archive) Past(ctx context.Context, since, until time.Time) (*timeline.Past, error) {
	past := &timeline.Past{}
	keep := func(events []timeline.Event) {
		for _, event := range events {
			if !event.At.Before(since) && !event.At.After(until) {
				past.Events = append(past.Events, event)
			}
		}
		excess := max(0, len(past.Events)-eventsKept)
		past.Events, past.Dropped = past.Events[excess:], past.Dropped+excess
	}
	p, err := a.Play(ctx, Options{Parts: row.PartsNorth | row.PartsSouth, From: since, OnEvents: keep})
	if err != nil {
		return nil, err
	}
	defer p.Close()
	// What began before the end counts only if it lasted, so the player plays a little further.
	more := p.advance(until.Add(time.Minute))
	switch err := cmp.Or(ctx.Err(), p.failure()); {
	case err != nil:
		return nil, err
	case until.Before(p.span.From):
		return nil, p.Seek(until)
	case !more && since.After(p.span.Until):
		return nil, p.Seek(since)
	}
	past.From, past.Until, past.Identity = later(p.span.From, since), until, p.builder.Identity()
	if !more && p.span.Until.Before(until) {
		past.Until = p.span.Until
	}
	past.End = p.Moment()
	p.tracker.Flush()
	keep(p.tracker.Take(p.now))
	timeline.Sort(past.Events)
	return past, nil
}
