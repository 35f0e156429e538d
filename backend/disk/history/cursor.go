package history

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"ovnsight/backend/model/timeline"
)

// Cursor opens one moment after another. A step forwards costs only the changes between, and one backwards nothing
// while the moment is remembered. The zero value is ready, and safe for concurrent use.
type Cursor struct {
	mu      sync.Mutex
	player  *Player
	moments map[int64]*timeline.Moment
	// asked counts the calls of Moment and Close that wait for the lock.
	asked atomic.Int32
}

// StepsAhead is how many moments are worth preparing.
const StepsAhead = 16

// momentsKept bounds the memory: each holds its own lists of the cloud's objects.
const momentsKept = 128

// Moment returns the cloud at the last of some times, which are in order. It remembers those that it passes on its way.
func (c *Cursor) Moment(ctx context.Context, archive *Archive, times []time.Time) (*timeline.Moment, error) {
	c.lock()
	defer c.mu.Unlock()
	goal := times[len(times)-1]
	if moment := c.moments[goal.UnixNano()]; moment != nil {
		return moment, nil
	}
	if c.player == nil || !c.player.reaches(goal) {
		c.drop()
		player, err := archive.Play(ctx, Options{Parts: Parts, From: goal})
		if err != nil {
			return nil, err
		}
		c.player, c.moments = player, map[int64]*timeline.Moment{}
	}
	for _, at := range times {
		if at.Before(c.player.now) && !at.Equal(goal) {
			continue
		}
		if err := c.open(at); err != nil {
			return nil, err
		}
	}
	return c.moments[goal.UnixNano()], nil
}

func (c *Cursor) lock() {
	c.asked.Add(1)
	c.mu.Lock()
	c.asked.Add(-1)
}

func (c *Cursor) open(at time.Time) error {
	if err := c.player.Seek(at); err != nil {
		c.drop()
		return err
	}
	if len(c.moments) >= momentsKept {
		delete(c.moments, slices.Min(slices.Collect(maps.Keys(c.moments))))
	}
	c.moments[at.UnixNano()] = c.player.Moment()
	return nil
}

// Prepare opens moments that follow the last one, while the operator looks at that. It gives way to a call of Moment.
func (c *Cursor) Prepare(times []time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, at := range times {
		if c.moments[at.UnixNano()] != nil {
			continue
		}
		if c.asked.Load() > 0 || c.player == nil || !c.player.reaches(at) || c.open(at) != nil {
			return
		}
	}
}

// reaches reports whether playing on is the quickest way to a time.
func (p *Player) reaches(at time.Time) bool {
	const segmentsAhead = 2
	far := len(p.segments) > segmentsAhead && !at.Before(p.segments[segmentsAhead].start)
	return p.ctx.Err() == nil && !at.Before(p.now) && !far && (p.span.Until.IsZero() || !at.After(p.span.Until))
}

func (c *Cursor) drop() {
	if c.player != nil {
		c.player.Close()
	}
	c.player, c.moments = nil, nil
}

// Close stops reading ahead.
func (c *Cursor) Close() {
	c.lock()
	defer c.mu.Unlock()
	c.drop()
}
