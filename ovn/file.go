package ovn

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"strings"
	"syscall"
	"time"

	"ovnsight/ovn/row"
)

// MaxFileSize is the size of the largest database file that is read, before and after decompression.
const MaxFileSize int64 = 16 << 30

// MaxValueSize is the size of the longest string in a database file.
const MaxValueSize = 64 << 20

const (
	// maxEntrySize bounds an entry of a cluster's log, which is held whole until it is known to be committed.
	maxEntrySize   = 256 << 20
	readBufferSize = 256 << 10
	cureCopy       = "copy it again, or take a backup with `ovsdb-client backup`"
	cureWhichFile  = "give the server's ovnnb_db.db or ovnsb_db.db, or the output of `ovsdb-client backup`"
)

func tooLarge() *Failure {
	return fail(StageFile, "compact it with `ovsdb-tool compact`, or connect to a server",
		"it is larger than the limit of %d GiB, which also holds after decompression", MaxFileSize>>30)
}

// checkPath catches a path that leads nowhere, and a remote that lacks its method.
func checkPath(path string, db Database) error {
	info, err := os.Stat(path)
	first, _, _ := strings.Cut(strings.TrimSpace(path), ",")
	_, _, notHostPort := net.SplitHostPort(first)
	switch {
	case err == nil && info.Mode()&fs.ModeSocket != 0:
		return fmt.Errorf("%s: %q is a socket; write %q", db, path, "unix:"+path)
	case err == nil:
		return nil
	case !strings.Contains(first, "/") && (notHostPort == nil || net.ParseIP(first) != nil):
		return fmt.Errorf("%s: %q is neither a file nor a remote; a remote starts with tcp: or ssl:, as in tcp:HOST:%s",
			db, path, db.facts().port)
	}
	return fmt.Errorf("%s: cannot open the database file %q: %w; give %s a file, or a remote such as tcp:HOST:%s",
		db, path, rootCause(err), db.facts().flag, db.facts().port)
}

func (s *Source) readFile(ctx context.Context) row.Update {
	path, parts := s.config.Source, s.config.parts()
	log, err := readLogFile(ctx, path, s.config.Database, parts)
	if err != nil {
		return row.Update{Link: FailedFile(path, err)}
	}
	return row.Update{Link: log.link(path), Changes: log.tables.export()}
}

// FailedFile is the link of a file that could not be read.
func FailedFile(path string, err error) row.Link {
	return row.Link{State: row.Failed, Since: time.Now(), Remote: path, Problem: printable(path + ": " + err.Error())}
}

func readLogFile(ctx context.Context, path string, db Database, parts row.Part) (*fileLog, error) {
	file, err := OpenFile(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()
	return readLog(file, db, parts)
}

// OpenFile opens a database file for a Log, unless it plainly is none.
func OpenFile(path string) (*os.File, error) {
	// Without O_NONBLOCK, opening a pipe that has no writer never returns.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, fail(StageFile, "run as a user who may read it, or use a copy", "cannot open it: %v", rootCause(err))
	}
	info, err := file.Stat()
	switch {
	case err != nil:
		err = fail(StageFile, cureCopy, "cannot read it: %v", rootCause(err))
	case info.IsDir():
		err = fail(StageFile, cureWhichFile, "it is a directory")
	case info.Size() > MaxFileSize:
		err = tooLarge()
	default:
		return file, nil
	}
	_ = file.Close()
	return nil, err
}

// unpack undoes gzip, and makes sure that what is left starts like a database.
func unpack(r io.Reader) (*bufio.Reader, error) {
	content := bufio.NewReaderSize(r, readBufferSize)
	if start, _ := content.Peek(2); bytes.Equal(start, []byte{0x1f, 0x8b}) {
		unzipped, err := gzip.NewReader(content)
		if err != nil {
			return nil, fail(StageFile, cureCopy, "its gzip header is damaged: %v", err)
		}
		content = bufio.NewReaderSize(unzipped, readBufferSize)
	}
	start, err := content.Peek(512)
	if bytes.HasPrefix(start, byteOrderMark) {
		start = start[len(byteOrderMark):]
		_, _ = content.Discard(len(byteOrderMark))
	}
	switch {
	case bytes.HasPrefix(start, []byte("OVSDB ")):
		return content, nil
	case err != nil && !errors.Is(err, io.EOF):
		return nil, fail(StageFile, cureCopy, "it is damaged or cut off at its start: %v", rootCause(err))
	case len(bytes.TrimSpace(start)) == 0:
		return nil, fail(StageFile, cureCopy, "it is empty")
	}
	return nil, otherKind(start)
}

func otherKind(start []byte) *Failure {
	const tarMagicOffset = 257
	begins := func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }
	switch {
	case len(start) > tarMagicOffset && bytes.HasPrefix(start[tarMagicOffset:], []byte("ustar")), begins("PK\x03\x04"):
		return fail(StageFile, "unpack it, and give the database file inside; open a snapshot with --from", "it is an archive, not an OVSDB database file")
	case begins("\xfd7zXZ"), begins("BZh"), begins("\x28\xb5\x2f\xfd"), begins("\x1f\x8b"):
		return fail(StageFile, "decompress it first", "it is compressed with xz, bzip2 or zstd, or with gzip twice")
	case begins("{"):
		return fail(StageFile, cureWhichFile, "it is plain JSON, such as a schema or a dump, not an OVSDB database file")
	}
	return fail(StageFile, cureWhichFile, "it is not an OVSDB database file")
}
