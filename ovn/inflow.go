package ovn

import (
	"bytes"
	"io"
	"sync/atomic"
	"time"
)

const (
	chunkSize   = 128 << 10
	chunksAhead = 512
)

// inflow reads a stream ahead of its decoder, and notes when bytes last came.
// ovsdb-server starts on a request only once its previous reply has left, so reading ahead lets it compose
// one dump while we decode another.
type inflow struct {
	chunks chan []byte
	err    error // set before chunks is closed
	rest   []byte
	opened time.Time
	heard  atomic.Int64 // nanoseconds after opened
}

func newInflow() *inflow {
	return &inflow{chunks: make(chan []byte, chunksAhead), opened: time.Now()}
}

// fill runs until the stream fails or closed is closed.
func (f *inflow) fill(stream io.Reader, closed <-chan struct{}) {
	defer close(f.chunks)
	buffer := make([]byte, chunkSize)
	for f.err == nil {
		var n int
		if n, f.err = stream.Read(buffer); n == 0 {
			continue
		}
		f.heard.Store(int64(time.Since(f.opened)))
		select {
		case f.chunks <- bytes.Clone(buffer[:n]):
		case <-closed:
			f.err = io.ErrClosedPipe
		}
	}
}

func (f *inflow) Read(p []byte) (int, error) {
	if len(f.rest) == 0 {
		var open bool
		if f.rest, open = <-f.chunks; !open {
			return 0, f.err
		}
	}
	n := copy(p, f.rest)
	f.rest = f.rest[n:]
	return n, nil
}

// quiet is how long it has been since the last byte.
func (f *inflow) quiet() time.Duration {
	return time.Since(f.opened) - time.Duration(f.heard.Load())
}
