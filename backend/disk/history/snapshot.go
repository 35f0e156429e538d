package history

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"ovnsight/backend/model/cloud"
)

// CheckSnapshotPath refuses to put a snapshot in the place of anything but another, such as a database's file.
func CheckSnapshotPath(file string) error {
	if info, err := os.Lstat(file); errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		return nil
	}
	older, err := OpenSnapshot(file)
	if err != nil {
		return fmt.Errorf("%s is there already, and is not a snapshot that this ovnsight reads; give another name", file)
	}
	older.Close()
	return nil
}

// WriteSnapshot saves the cloud as it stands in one file, which only its owner can read. It replaces an older one
// only once the new one is whole.
func (t *Tape) WriteSnapshot(file, name string, records func() cloud.Records, at time.Time) error {
	t.drain(new(chunk))
	at = at.Truncate(time.Millisecond)
	whole := t.begin(records(), at)
	return replaceSnapshot(file, func(to io.Writer) error { return zipSegment(to, name, whole, Span{at, at}) })
}

func replaceSnapshot(file string, write func(io.Writer) error) error {
	pending, err := renameio.NewPendingFile(file, renameio.WithTempDir(filepath.Dir(file)), renameio.WithStaticPermissions(0o600))
	if err == nil {
		defer func() { _ = pending.Cleanup() }()
		err = write(pending)
	}
	if err == nil {
		err = pending.CloseAtomicallyReplace()
	}
	if err != nil {
		return unwritableSnapshot(file, err)
	}
	return nil
}

func unwritableSnapshot(file string, err error) error {
	return fmt.Errorf("cannot write the snapshot %s: %w; give a file in a folder that you can write to, and that has room", file, cause(err))
}

// cause strips a failure of the name of a temporary file.
func cause(err error) error {
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		return failure.Err
	}
	return err
}

func zipSegment(to io.Writer, name string, whole chunk, span Span) (err error) {
	zipped, folder, m := zip.NewWriter(to), span.From.UTC().Format(segmentLayout), mark{Until: span.Until}
	add := func(name string, content []byte) {
		var file io.Writer
		if err == nil {
			file, err = zipped.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: span.Until})
		}
		if err == nil {
			_, err = file.Write(content)
		}
	}
	add(manifestFile, appendLine(nil, manifest{Version: momentVersion, Cloud: name}))
	for log, content := range whole {
		m.Sizes[log] = int64(len(content))
		add(path.Join(folder, sideFiles[log]), content)
	}
	add(path.Join(folder, markFile), appendLine(nil, m))
	return errors.Join(err, zipped.Close())
}
