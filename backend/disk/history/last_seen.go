package history

import (
	"cmp"
	"context"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
)

// LastSeen is the routers and their BFD sessions as a recording last had them.
type LastSeen struct {
	Snapshot *cloud.Snapshot
	Until    time.Time
	// Identity tells which cloud it is.
	Identity cloud.Identity
}

// LastSeen plays the segment that holds a time, or else the last before it, as far as that time.
func (a *Archive) LastSeen(ctx context.Context, before time.Time) (LastSeen, error) {
	p, err := a.Play(ctx, Options{Parts: row.PartBFD | row.PartHosting, From: before})
	if err != nil {
		return LastSeen{}, err
	}
	defer p.Close()
	p.segments = p.segments[:1] // the gap before the next would only make everything stale
	p.advance(before)
	until := cmp.Or(p.segments[0].Until, p.now)
	return LastSeen{p.builder.Snapshot(p.clock()), until, p.builder.Identity()}, ctx.Err()
}
