package ovn

import (
	"context"
	"slices"
	"sync"

	"ovnsight/ovn/row"
)

// maxWaiting bounds how far a slow consumer can fall behind.
const maxWaiting = 16

// outbox hands updates to the consumer, so that the connection never waits for it. Updates that wait are merged,
// except where that would hide a state of a row or of the link, such as a flap. Past maxWaiting they are merged anyway.
type outbox struct {
	tables replica
	wake   chan struct{}

	mu      sync.Mutex
	waiting []*queuedUpdate
	last    chan struct{} // the newest queuedUpdate's delivered
}

type queuedUpdate struct {
	row.Update
	delivered chan struct{}
}

func newOutbox(tables replica) *outbox {
	return &outbox{tables: tables, wake: make(chan struct{}, 1)}
}

func (o *outbox) add(update row.Update) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if n := len(o.waiting); n >= maxWaiting || n > 0 && !o.mergeWouldHide(&o.waiting[n-1].Update, &update) {
		newest := o.waiting[n-1]
		newest.Link = update.Link
		for _, t := range o.tables {
			t.merge(&newest.Changes, &update.Changes)
		}
		return
	}
	o.last = make(chan struct{})
	o.waiting = append(o.waiting, &queuedUpdate{update, o.last})
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

func (o *outbox) mergeWouldHide(earlier, later *row.Update) bool {
	return earlier.Link.State != later.Link.State || earlier.Link.Loaded != later.Link.Loaded ||
		slices.ContainsFunc(o.tables, func(t table) bool { return t.overlaps(&earlier.Changes, &later.Changes) })
}

func (o *outbox) next() *queuedUpdate {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.waiting) == 0 {
		return nil
	}
	first := o.waiting[0]
	o.waiting = slices.Delete(o.waiting, 0, 1)
	return first
}

// run delivers until ctx ends.
func (o *outbox) run(ctx context.Context, deliver func(row.Update)) {
	for ctx.Err() == nil {
		if p := o.next(); p != nil {
			deliver(p.Update)
			close(p.delivered)
			continue
		}
		select {
		case <-o.wake:
		case <-ctx.Done():
		}
	}
}

// flushed returns a channel that is closed once all that has been added so far is delivered.
func (o *outbox) flushed() <-chan struct{} {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.last
}
