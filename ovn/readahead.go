package ovn

import (
	"bytes"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

const (
	chunkSize   = 128 << 10
	chunksAhead = 512
)

type chunkBuffer = [chunkSize]byte

var chunkBuffers = sync.Pool{New: func() any { return new(chunkBuffer) }}

// chunk is what one read gave. It is either a copy, or the start of a buffer that goes back to chunkBuffers.
type chunk struct {
	data   []byte
	buffer *chunkBuffer
}

// readAhead reads a stream ahead of its decoder, and notes when bytes last came.
// ovsdb-server starts on a request only once its previous reply has left, so reading ahead lets it compose
// one answer while we decode another.
type readAhead struct {
	chunks  chan chunk
	err     error // set before chunks is closed
	current chunk
	opened  time.Time
	heard   atomic.Int64 // nanoseconds after opened
	// longestPause is zero until echo requests bound the pauses. pauseBegan is zero unless one was longer.
	longestPause, pauseBegan atomic.Int64
}

func newReadAhead() *readAhead {
	return &readAhead{chunks: make(chan chunk, chunksAhead), opened: time.Now()}
}

// fill runs until the stream fails or closed is closed.
func (f *readAhead) fill(stream io.Reader, closed <-chan struct{}) {
	defer close(f.chunks)
	buffer := chunkBuffers.Get().(*chunkBuffer)
	for f.err == nil {
		var n int
		n, f.err = stream.Read(buffer[:])
		if n == 0 {
			continue
		}
		f.noteBytes()
		next := chunk{buffer[:n], buffer}
		if n < chunkSize/4 {
			next = chunk{data: bytes.Clone(next.data)}
		} else {
			buffer = chunkBuffers.Get().(*chunkBuffer)
		}
		select {
		case f.chunks <- next:
		case <-closed:
			f.err = io.ErrClosedPipe
		}
	}
}

func (f *readAhead) Read(p []byte) (int, error) {
	if len(f.current.data) == 0 {
		next, open := <-f.chunks
		if !open {
			return 0, f.err
		}
		f.current = next
	}
	n := copy(p, f.current.data)
	f.current.data = f.current.data[n:]
	if len(f.current.data) == 0 && f.current.buffer != nil {
		chunkBuffers.Put(f.current.buffer)
		f.current = chunk{}
	}
	return n, nil
}

// quiet is how long it has been since the last byte.
func (f *readAhead) quiet() time.Duration {
	return time.Since(f.opened) - time.Duration(f.heard.Load())
}
