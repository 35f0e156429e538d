package ovn

import (
	"bufio"
	"bytes"
	"crypto/sha1" //nolint:gosec // the file format's checksum
	"encoding/hex"
	"errors"
	"io"
	"strconv"
	"strings"
)

var (
	errCutOff    = errors.New("the file ends within a record")
	errLongValue = errors.New("a value is too long")
)

// recordReader splits a database file into records: a line "OVSDB JSON|CLUSTER length sha1", then that much JSON.
// Records are decoded as they stream by, so a length costs no memory.
type recordReader struct {
	in        *bufio.Reader
	decoder   *decoder
	size      int64 // of all that has been read, or announced by a header
	count     int
	clustered bool
	// longest is the size of the largest value that may be read next. The decoder holds each value whole.
	longest int64
}

// next passes a record to decode, which must not act on it yet: it is known to be whole only when next returns nil.
// It returns io.EOF after the last record.
func (r *recordReader) next(decode func(*decoder) error) error {
	length, checksum, err := r.header()
	if err != nil {
		return err
	}
	body, sum := &recordBody{in: r.in, left: length}, sha1.New() //nolint:gosec // see the import
	summed := io.TeeReader(body, sum)
	r.longest = MaxValueSize
	r.decoder.Reset(&valueLimiter{records: r, in: summed}, lenient)
	decodeErr := decode(r.decoder)
	if errors.Is(decodeErr, errLongValue) {
		return fail(StageFile, cureCopy, "record %d holds a value that is larger than the limit of %d MiB", r.count, r.longest>>20)
	}
	_, _ = io.Copy(io.Discard, summed) // body keeps the error
	switch {
	case body.err != nil:
		return r.explain(body.err)
	case strings.EqualFold(hex.EncodeToString(sum.Sum(nil)), checksum):
	case body.guessedEnd:
		return errCutOff
	default:
		return fail(StageFile, cureCopy, "record %d has a bad checksum, so the file was damaged or edited", r.count)
	}
	return r.invalid(decodeErr)
}

// invalid explains an error in the content of the record last read.
func (r *recordReader) invalid(err error) error {
	if _, explained := errors.AsType[*Failure](err); err == nil || explained {
		return err
	}
	return fail(StageFile, cureCopy, "record %d is not valid: %.200v", r.count, err)
}

func (r *recordReader) explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCutOff
	}
	return fail(StageFile, cureCopy, "it is damaged or unreadable near record %d: %v", r.count, rootCause(err))
}

func (r *recordReader) header() (length int64, checksum string, err error) {
	var line []byte
	for len(bytes.TrimSpace(line)) == 0 && err == nil && r.size <= MaxFileSize {
		line, err = r.in.ReadSlice('\n')
		r.size += int64(len(line))
	}
	if errors.Is(err, io.EOF) && len(bytes.TrimSpace(line)) == 0 {
		return 0, "", io.EOF
	}
	r.count++
	if r.size > MaxFileSize {
		return 0, "", tooLarge()
	}
	if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
		return 0, "", r.explain(err)
	}
	malformed := func() error { return fail(StageFile, cureCopy, "record %d has a damaged header", r.count) }
	words := strings.Fields(string(line))
	if len(words) != 4 || words[0] != "OVSDB" || words[1] != "JSON" && words[1] != "CLUSTER" {
		return 0, "", malformed()
	}
	if r.count == 1 {
		r.clustered = words[1] == "CLUSTER"
	}
	length, err = strconv.ParseInt(words[2], 10, 64)
	if length > MaxFileSize-r.size {
		return 0, "", tooLarge()
	}
	if err != nil || length <= 0 || r.clustered != (words[1] == "CLUSTER") {
		return 0, "", malformed()
	}
	r.size += length
	return length, words[3], nil
}

// valueLimiter stops a decoder from gathering a value that is too long.
type valueLimiter struct {
	records *recordReader
	in      io.Reader
	read    int64
}

func (v *valueLimiter) Read(p []byte) (int, error) {
	room := v.records.longest - (v.read - v.records.decoder.InputOffset())
	if room <= 0 {
		return 0, errLongValue
	}
	n, err := v.in.Read(p[:min(int64(len(p)), room)])
	v.read += int64(n)
	return n, err
}

// recordBody reads one record. It restores the closing newline, which a copy made as text turns into CRLF or drops.
type recordBody struct {
	in         *bufio.Reader
	left       int64
	guessedEnd bool
	err        error
}

func (b *recordBody) Read(p []byte) (n int, err error) {
	switch {
	case b.err != nil:
		return 0, b.err
	case b.left == 0:
		return 0, io.EOF
	case b.left > 1 || len(p) == 0:
		n, b.err = b.in.Read(p[:min(int64(len(p)), b.left-1)])
		b.left -= int64(n)
		return n, b.err
	}
	b.left = 0
	p[0], b.err = b.in.ReadByte()
	b.guessedEnd = errors.Is(b.err, io.EOF)
	if b.guessedEnd || p[0] == '\r' {
		p[0], b.err = '\n', nil
	}
	return 1, b.err
}
