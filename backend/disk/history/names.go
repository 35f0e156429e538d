package history

import (
	"context"
	"time"

	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

// northRows adds up the northbound updates.
type northRows struct{ row.Update }

func (g *northRows) South(row.Update, time.Time) {}

func (g *northRows) North(update row.Update, _ time.Time) {
	g.Link = update.Link
	ovn.Merge(&g.Changes, &update.Changes)
}

// Names returns the rows of row.PartNames at a time, as one update. Its link tells of a failure.
func (a *Archive) Names(ctx context.Context, at time.Time) row.Update {
	var names northRows
	player, err := a.Play(ctx, Options{Parts: row.PartNames, From: at, Tap: &names})
	if err == nil {
		defer player.Close()
		player.advance(at)
	}
	switch {
	case err != nil:
		names.Link = row.Link{State: row.Failed, Problem: err.Error()}
	case !names.Link.Loaded.Has(row.PartNames):
		names.Link = row.Link{State: row.Failed, Problem: "they were not recorded"}
	}
	return names.Update
}
