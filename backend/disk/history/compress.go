package history

import (
	"errors"
	"io"
	"os"
	"sync"

	"github.com/klauspost/compress/zstd"
)

const (
	compressed = ".zst"
	// ownFrame starts each compressed file, and shows that a recorder wrote it. It is a frame that zstd's readers skip.
	ownFrame = "\x50\x2a\x4d\x18\x12\x00\x00\x00ovnsight recording"
	// window is how far back a repeated id or record is found. It bounds the memory of a writer, and of a reader.
	window = 8 << 20
)

// compressedLog is a file that is being written. It is one zstd stream, so that each change is compressed against those
// before it. Each write ends a block, so a reader can follow it, and a crash loses nothing that was written.
type compressedLog struct {
	file    *os.File
	encoder *zstd.Encoder
	// written counts the bytes in the file. unsynced is whether some may not be on the disk yet.
	written  int64
	unsynced bool
}

func createLog(path string) (*compressedLog, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	l := &compressedLog{file: file}
	l.encoder, err = zstd.NewWriter(l, zstd.WithWindowSize(window), zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true))
	if err == nil {
		_, err = io.WriteString(l, ownFrame)
	}
	return l, err
}

// Write takes the encoder's output.
func (l *compressedLog) Write(p []byte) (int, error) {
	n, err := l.file.Write(p)
	l.written, l.unsynced = l.written+int64(n), true
	return n, err
}

func (l *compressedLog) add(content []byte) error {
	if len(content) == 0 {
		return nil
	}
	if _, err := l.encoder.Write(content); err != nil {
		return err
	}
	return l.encoder.Flush()
}

func (l *compressedLog) close() {
	if l != nil {
		_, _, _ = l.encoder.Close(), l.file.Sync(), l.file.Close() // nothing is left to do about a failure
	}
}

// decompressing reads a compressedLog, which may not have been closed.
type decompressing struct {
	decoder *zstd.Decoder
	file    io.Closer
}

// decoders spares each file the making of a window, which costs more than unpacking most.
var decoders sync.Pool

func decompress(file io.ReadCloser) (_ io.ReadCloser, err error) {
	decoder, reused := decoders.Get().(*zstd.Decoder)
	if reused {
		err = decoder.Reset(file)
	} else {
		decoder, err = zstd.NewReader(file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(window), zstd.WithDecoderLowmem(false))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return decompressing{decoder, file}, nil
}

// Read takes the end of the file for that of the stream. The segment's mark tells whether it is too soon.
func (d decompressing) Read(p []byte) (int, error) {
	n, err := d.decoder.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return n, err
}

func (d decompressing) Close() error {
	decoders.Put(d.decoder)
	return d.file.Close()
}
