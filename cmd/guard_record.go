package cmd

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"ovnsight/backend"
	"ovnsight/backend/disk/config"
	"ovnsight/backend/disk/history"
	"ovnsight/backend/model/timeline"
)

type recordFlags struct{ folder, age, size string }

func (f *recordFlags) add(c *cobra.Command) {
	c.Flags().StringVar(&f.folder, "record", "", "keep the cloud's history in this `DIR`, for --history to read")
	c.Flags().StringVar(&f.age, "record-age", "14d", "drop what is older than this `AGE` from the recording")
	c.Flags().StringVar(&f.size, "record-size", "1GiB", "keep the recording within this `SIZE`, by dropping the middle of a burst of changes, and then the oldest")
}

func (f *recordFlags) open(settings config.Settings) (*history.Recorder, error) {
	if backend.IsFile(settings.NB) || backend.IsFile(settings.SB) {
		return nil, errors.New("a database file never changes, and holds its own past; give the servers' addresses, or leave out --record")
	}
	age, err := timeline.ParseLength(f.age)
	if err != nil || age < time.Second {
		return nil, fmt.Errorf("--record-age is a length of time, such as 36h or 14d, not %q", f.age)
	}
	const smallest = 64 << 10
	size, err := humanize.ParseBytes(f.size)
	if err != nil || size < smallest || size > math.MaxInt64 {
		return nil, fmt.Errorf("--record-size is a size of 64KiB or more, such as 500MB or 2GiB, not %q", f.size)
	}
	return history.NewRecorder(f.folder, history.Limits{Age: age, Size: int64(size)})
}

// recall tells a guard that has restarted of the gateways that moved while it was away, or that it left unproven.
// That runs beside the guard, so that no repair waits for it. The function that it returns stops it.
func (f *recordFlags) recall(ctx context.Context, b *backend.Backend, log *slog.Logger) (stop func()) {
	recording, err := history.OpenRecording(f.folder)
	if f.folder == "" || err != nil { // nothing has been recorded yet
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	started := time.Now()
	var running sync.WaitGroup
	running.Go(func() {
		if err := b.RecallMoves(ctx, recording, started); err != nil && ctx.Err() == nil {
			log.Debug("earlier gateway moves are not known", "reason", err)
		}
	})
	return func() { cancel(); running.Wait() }
}
