package guard

import (
	"context"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"ovnsight/backend/disk/history"
	"ovnsight/backend/model/text"
)

// record keeps the history on a goroutine of its own, so that a slow or full disk delays no repair.
func (g *guard) record(ctx context.Context) {
	var recording atomic.Int32
	g.metrics.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "ovnsight_recording", Help: "1 while the history is being written. There is no series without --record.",
	}, func() float64 { return float64(recording.Load()) }))
	_, _ = g.cloud.Load(ctx) // a source's failure is recorded as such
	g.Tape.Await(ctx)
	if ctx.Err() != nil {
		return
	}
	g.Recorder.Run(ctx, g.Tape, g.cloud, func(err error) {
		if err != nil {
			recording.Store(0)
			g.Log.Warn("not recording; trying again", "error", text.Clean(err.Error()))
			return
		}
		recording.Store(1)
		g.Log.Info("recording", "folder", text.Clean(g.Recorder.Folder()))
	}, func(d history.Dropped) {
		g.Log.Warn("dropped the oldest history to keep room on the disk", "covered", d.Span.String(), "bytes", d.Bytes, "reserve", d.Reserve)
	})
}
