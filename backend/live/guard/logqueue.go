package guard

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"
)

const (
	// queuedLines holds the catch-up on a large cloud.
	queuedLines = 10_000
	// stopPatience is how long a guard that is stopping waits for an output that takes nothing.
	stopPatience = 2 * time.Second
)

// logQueue stands between the repairs and an output that may block or fail: a stopped terminal, a full pipe,
// a reader that has gone. A line that cannot wait is dropped, and counted.
type logQueue struct {
	output  slog.Handler
	lines   chan *queuedLine
	dropped atomic.Int64
	// progress ticks at each line that leaves, and is closed when the last has.
	progress chan struct{}
}

// queuedLine is a record for a handler. One without a handler ends the queue.
type queuedLine struct {
	handler slog.Handler
	record  slog.Record
}

func startLogQueue(output slog.Handler) *logQueue {
	q := &logQueue{output: output, lines: make(chan *queuedLine, queuedLines), progress: make(chan struct{}, 1)}
	go q.write()
	return q
}

func (q *logQueue) logger() *slog.Logger { return slog.New(queueHandler{q.output, q}) }

func (q *logQueue) write() {
	defer close(q.progress)
	var told int64
	for line := range q.lines {
		if dropped := q.dropped.Load(); dropped > told {
			notice := slog.NewRecord(time.Now(), slog.LevelWarn, "dropped log lines that the output did not take", 0)
			notice.AddAttrs(slog.Int64("dropped", dropped-told))
			if q.output.Handle(context.Background(), notice) == nil {
				told = dropped
			}
		}
		if line.handler == nil {
			return
		}
		if line.handler.Handle(context.Background(), line.record) != nil {
			q.dropped.Add(1)
		}
		select {
		case q.progress <- struct{}{}:
		default:
		}
	}
}

// stop writes what is queued, for as long as the output keeps taking it.
func (q *logQueue) stop() {
	for lines := q.lines; ; {
		select {
		case lines <- &queuedLine{}:
			lines = nil
		case _, writing := <-q.progress:
			if !writing {
				return
			}
		case <-time.After(stopPatience):
			return
		}
	}
}

type queueHandler struct {
	slog.Handler
	queue *logQueue
}

func (h queueHandler) Handle(_ context.Context, record slog.Record) error {
	select {
	case h.queue.lines <- &queuedLine{h.Handler, record.Clone()}:
	default:
		h.queue.dropped.Add(1)
	}
	return nil
}

func (h queueHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return queueHandler{h.Handler.WithAttrs(attrs), h.queue}
}

func (h queueHandler) WithGroup(name string) slog.Handler {
	return queueHandler{h.Handler.WithGroup(name), h.queue}
}
