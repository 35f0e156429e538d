package guard

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"ovnsight/backend/disk/history"
	"ovnsight/backend/model/text"
	"ovnsight/backend/model/timeline"
)

// recordingPace is how often a busy cloud is judged for its events. A replay judges it as often.
const recordingPace = 250 * time.Millisecond

// record keeps the history on a goroutine of its own, so that a slow or full disk delays no repair.
func (g *guard) record(ctx context.Context) {
	var recording atomic.Int32
	gauge := func(name, help string, value func() float64) {
		g.metrics.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, value))
	}
	seconds := func(at time.Time) float64 { return float64(max(0, at.Unix())) }
	gauge("ovnsight_recording", "1 while the history is being written. There is no series without --record.",
		func() float64 { return float64(recording.Load()) })
	gauge("ovnsight_recording_start_timestamp_seconds", "How far back the history reaches; 0 until it is being written.",
		func() float64 { return seconds(g.Recorder.Extent().Start) })
	gauge("ovnsight_recording_unbroken_timestamp_seconds", "Since when nothing of the history was dropped, and the recorder did not stop.",
		func() float64 { return seconds(g.Recorder.Extent().Unbroken) })
	_, _ = g.cloud.Load(ctx) // a source's failure is recorded as such
	g.Tape.Await(ctx)
	if ctx.Err() != nil {
		return
	}
	// The recorder stops last, so that it writes the last events.
	recorderCtx, stopRecorder := context.WithCancel(context.WithoutCancel(ctx))
	var telling sync.WaitGroup
	defer telling.Wait()
	telling.Go(func() {
		defer stopRecorder()
		g.tellEvents(ctx)
	})
	g.Recorder.Run(recorderCtx, g.Tape, g.cloud, func(err error) {
		if err != nil {
			recording.Store(0)
			g.Log.Warn("not recording; trying again", "error", text.Clean(err.Error()))
			return
		}
		recording.Store(1)
		g.Log.Info("recording", "folder", text.Clean(g.Recorder.Folder()), "reaches_back_to", timeline.Stamp(g.Recorder.Extent().Start))
	}, func(d history.Dropped) {
		g.Log.Warn("dropped history "+string(d.Reason), "covered", d.Span.String(), "bytes", d.Bytes)
	})
}

// tellEvents gives the tape the events of the guard's own judgements, until ctx ends.
func (g *guard) tellEvents(ctx context.Context) {
	g.cloud.Watch(recordingPace)
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	tracker := timeline.NewTracker()
	var complete history.Span
	// judged holds the times of the judgements whose changes may yet have to last.
	var judged []time.Time
	for last := (time.Time{}); ctx.Err() == nil; {
		status := g.cloud.Latest()
		if status.State != nil && !status.At.Equal(last) {
			tracker.Observe(status.State, status.At, "")
			last, judged = status.At, append(judged, status.At)
		}
		if complete.From.IsZero() && tracker.Sees() {
			complete.From = last
		}
		// The events are complete up to a judgement, since a change is dated by the first one after it.
		known := status.Known()
		settled := known.Add(-timeline.Settle - time.Second)
		for len(judged) > 0 && judged[0].Before(settled) {
			complete.Until, judged = judged[0], judged[1:]
		}
		if len(judged) == 0 && settled.After(complete.Until) {
			complete.Until = settled
		}
		if events := tracker.Take(known); !complete.From.IsZero() {
			g.Tape.Tell(events, complete)
		}
		select {
		case <-status.Replaced:
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
	if !complete.From.IsZero() {
		tracker.Flush()
		g.Tape.Tell(tracker.Take(time.Now()), complete)
	}
}
