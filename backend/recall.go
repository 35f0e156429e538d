package backend

import (
	"cmp"
	"context"
	"time"

	"ovnsight/backend/disk/history"
)

// RecallMoves tells a live cloud of the gateway moves that a recording knows of, so that their sessions are not taken
// to be up. It waits for the cloud to load.
func (b *Backend) RecallMoves(ctx context.Context, recording *history.Archive, before time.Time) error {
	seen, err := recording.LastSeen(ctx, before)
	if err != nil {
		return err
	}
	_, _ = b.Load(ctx) // whoever uses the cloud meets the same error
	if err := cmp.Or(ctx.Err(), b.sameCloud(seen.Identity)); err != nil {
		return err
	}
	b.Recall(seen.Snapshot, seen.Until)
	return nil
}

// RecallHistory is RecallMoves for the recording that was given beside a live cloud, if one was.
func (b *Backend) RecallHistory(ctx context.Context) error {
	if b.settings.History == "" || b.past.kind != "" {
		return nil
	}
	recording, err := b.openArchive()
	if err != nil {
		return err
	}
	return b.RecallMoves(ctx, recording, history.End)
}
