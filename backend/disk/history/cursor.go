package history

import (
	"context"
	"maps"
	"sync"
	"time"

	"ovnsight/backend/model/timeline"
)

// Cursor opens one moment after another. A step forwards costs only the changes between, and one backwards nothing
// while the moment is remembered. The zero value is ready, and safe for concurrent use.
type Cursor struct {
	mu      sync.Mutex
	player  *Player
	moments map[int64]*timeline.Moment
}

// momentsKept bounds the memory: each holds its own lists of the cloud's objects.
const momentsKept = 128

// Moment returns the cloud at the last of some times, which are in order. It remembers those that it passes on its way.
func (c *Cursor) Moment(ctx context.Context, archive *Archive, times []time.Time) (*timeline.Moment, error) {
	c.mu.Lock()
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
		if err := c.player.Seek(at); err != nil {
			c.drop()
			return nil, err
		}
		if len(c.moments) >= momentsKept {
			oldest := at.UnixNano()
			for key := range maps.Keys(c.moments) {
				oldest = min(oldest, key)
			}
			delete(c.moments, oldest)
		}
		c.moments[at.UnixNano()] = c.player.Moment()
	}
	return c.moments[goal.UnixNano()], nil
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
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drop()
}
