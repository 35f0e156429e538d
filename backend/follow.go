package backend

import (
	"cmp"
	"context"
	"errors"
	"time"

	"ovnsight/backend/disk/history"
	"ovnsight/backend/model/timeline"
)

// FollowEvents emits the events since a time, as far as there is a past, and then each new one until ctx ends.
func (b *Backend) FollowEvents(ctx context.Context, since time.Time, emit func(timeline.Event) error) error {
	if b.Origin() != "" {
		return b.followArchive(ctx, since, emit)
	}
	// The tracker starts first, so that nothing falls between the past and the present.
	const pace = 200 * time.Millisecond
	tracker, began := timeline.NewTracker(), time.Now()
	state, err := b.Judge(ctx, began)
	if err != nil {
		return err
	}
	tracker.Observe(state, began, "")
	b.Watch(pace)
	events, err := b.eventsBetween(ctx, since, began)
	for err == nil {
		if err := cmp.Or(emitEach(events, emit), sleep(ctx, pace)); err != nil {
			return err
		}
		status := b.Latest()
		tracker.Observe(status.State, status.Known(), "")
		events, err = b.withAuthors(tracker.TakeInOrder(status.Known())), status.Failure
	}
	return err
}

// followArchive reads a growing archive again and again, and takes only a small share of a core for it.
func (b *Backend) followArchive(ctx context.Context, since time.Time, emit func(timeline.Event) error) error {
	const restPerWork, overlap = 5, 2 * time.Minute
	type identity struct {
		at           int64
		object, text string
	}
	var emitted map[identity]bool
	for {
		began := time.Now()
		events, err := b.eventsBetween(ctx, since, time.Time{})
		seen := map[identity]bool{}
		for _, e := range events {
			// A change that has only just begun may yet turn out to mean nothing.
			if id := (identity{e.At.UnixMilli(), string(e.Object.ID), e.Text}); err == nil && began.Sub(e.At) > timeline.Settle+time.Second {
				seen[id] = true
				if !emitted[id] {
					err = emit(e)
				}
			}
		}
		if err == nil {
			err = sleep(ctx, max(time.Second, restPerWork*time.Since(began)))
		}
		if err != nil {
			return err
		}
		emitted = seen
		if began.Add(-overlap).After(since) {
			since = began.Add(-overlap)
		}
	}
}

// eventsBetween is Past for a caller to whom no past means no events.
func (b *Backend) eventsBetween(ctx context.Context, since, until time.Time) ([]timeline.Event, error) {
	past, err := b.Past(ctx, since, until)
	if _, outside := errors.AsType[*history.OutsideError](err); outside || errors.Is(err, ErrNoPast) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return past.Events, nil
}

func emitEach(events []timeline.Event, emit func(timeline.Event) error) error {
	for _, event := range events {
		if err := emit(event); err != nil {
			return err
		}
	}
	return nil
}

func sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// withAuthors names the authors of events from the journal. A journal that cannot be read names none.
func (b *Backend) withAuthors(events []timeline.Event) []timeline.Event {
	if len(events) > 0 {
		journal, _ := b.Journal()
		for i, event := range events {
			events[i] = timeline.Credit(event, journal)
		}
	}
	return events
}
