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
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"ovnsight/backend/model/timeline"
	"ovnsight/ovn"
)

// Kind is where a past comes from.
type Kind string

// The kinds of archive.
const (
	Files     Kind = "database log"
	Recording Kind = "recording"
	Snapshot  Kind = "snapshot"
)

// Archive is a cloud's past. It is safe for concurrent use.
type Archive struct {
	Kind Kind
	// Path is the recording's or the snapshot's, and Cloud the name of the cloud that it was made of.
	Path, Cloud string

	databases [sources]string // the servers' own files
	files     fs.FS
	closer    io.Closer
}

// OpenFiles returns the past that the servers' own files hold. Either path may be empty.
func OpenFiles(nb, sb string) *Archive {
	return &Archive{Kind: Files, databases: [sources]string{nb, sb}}
}

// OpenRecording opens a recording's folder, which may still be growing.
func OpenRecording(folder string) (*Archive, error) {
	switch info, err := os.Stat(folder); {
	case err != nil:
		return nil, fmt.Errorf("cannot open the recording %s: %w; give --history the folder of guard --record", folder, errors.Unwrap(err))
	case !info.IsDir():
		return nil, fmt.Errorf("%s is a file, and a recording is a folder; open a snapshot with --from, or a database with --nb", folder)
	}
	files := os.DirFS(folder)
	m, err := readManifest(files, folder, string(Recording))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a recording: it has no %s; give --history the folder of guard --record", folder, manifestFile)
	}
	return &Archive{Kind: Recording, Path: folder, Cloud: m.Cloud, files: files}, err
}

// OpenSnapshot opens a file that Tape.WriteSnapshot or WriteExcerpt wrote.
func OpenSnapshot(file string) (*Archive, error) {
	info, err := os.Stat(file)
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot open the snapshot %s: %w; make one with ovnsight snapshot FILE", file, errors.Unwrap(err))
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder, and a snapshot is one file; open a recording with --history", file)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file; save the snapshot first", file)
	}
	wrong := fmt.Errorf("%s is not an ovnsight snapshot, or is cut off; copy it again, or open a database file with --nb or --sb", file)
	zipped, err := zip.OpenReader(file)
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("cannot read the snapshot %s: permission denied; only its owner may", file)
	} else if err != nil {
		return nil, wrong
	}
	m, err := readManifest(zipped, file, string(Snapshot))
	if errors.Is(err, fs.ErrNotExist) {
		err = wrong
	}
	if err == nil {
		err = checkExpansion(file, info.Size(), &zipped.Reader)
	}
	if err != nil {
		return nil, errors.Join(err, zipped.Close())
	}
	return &Archive{Kind: Snapshot, Path: file, Cloud: m.Cloud, files: zipped, closer: zipped}, nil
}

// Close closes a snapshot's file.
func (a *Archive) Close() {
	if a.closer != nil {
		_ = a.closer.Close()
	}
}

// segments lists what there is now, oldest first.
func (a *Archive) segments() ([]segment, error) {
	if a.Kind == Files {
		return []segment{{}}, nil
	}
	segments, err := listSegments(a.files)
	if err != nil {
		return nil, fmt.Errorf("cannot read the %s %s: %w", a.Kind, a.Path, err)
	}
	if len(segments) == 0 {
		return nil, fmt.Errorf("the %s %s holds nothing yet; see that guard --record runs, and reaches the databases", a.Kind, a.Path)
	}
	return segments, nil
}

// Span returns the time that a recording or a snapshot covers, gaps included.
func (a *Archive) Span() (Span, error) {
	segments, err := a.segments()
	if err != nil {
		return Span{}, err
	}
	return Span{segments[0].start, segments[len(segments)-1].end()}, nil
}

// Reach says in words how far back a recording or a snapshot reaches, and how much of that time it lacks.
func (a *Archive) Reach() (string, error) {
	segments, err := a.segments()
	if err != nil {
		return "", err
	}
	var missing time.Duration
	for i := 1; i < len(segments); i++ {
		if end := segments[i-1].Until; !end.IsZero() {
			missing += segments[i].start.Sub(end)
		}
	}
	words := Span{segments[0].start, segments[len(segments)-1].end()}.String()
	if missing >= time.Second {
		words += fmt.Sprintf(", but for %v", missing.Round(time.Second))
	}
	return words, nil
}

// earlierBytes is how many bytes of earlier segments are read to find when the present findings began.
const earlierBytes = 4 << 20

// from drops the segments before the one that holds a time, but for the few that cost little.
func from(segments []segment, at time.Time) []segment {
	first := slices.IndexFunc(segments, func(s segment) bool { return s.start.After(at) })
	if first < 0 {
		first = len(segments)
	}
	first = max(0, first-1)
	for spent := int64(0); first > 0; first-- {
		spent += segments[first-1].size()
		if spent > earlierBytes || segments[first-1].Until.IsZero() {
			break
		}
	}
	return segments[first:]
}

// copyGrace is how long after its last change a copy of a database is taken to hold. Nothing in it says when it was made.
const copyGrace = 5 * time.Minute

// served reports whether an ovsdb-server is running on one of the files, which are then current.
func (a *Archive) served() bool {
	return slices.ContainsFunc(a.databases[:], func(database string) bool {
		lock, err := os.Open(filepath.Join(filepath.Dir(database), "."+filepath.Base(database)+".~lock~"))
		if err != nil {
			return false
		}
		defer lock.Close()
		holder := unix.Flock_t{Type: unix.F_WRLCK}
		return unix.FcntlFlock(lock.Fd(), unix.F_GETLK, &holder) == nil && holder.Type != unix.F_UNLCK
	})
}

// open returns one of a segment's logs, and what to call it.
func (a *Archive) open(s segment, log side) (io.ReadCloser, string, error) {
	if a.Kind == Files {
		file, err := ovn.OpenFile(a.databases[log])
		return file, a.databases[log], err
	}
	name := path.Join(s.name, s.file(log))
	file, err := a.openFile(name)
	return file, filepath.Join(a.Path, name), err
}

func (a *Archive) openFile(name string) (io.ReadCloser, error) {
	file, err := a.files.Open(name)
	if err != nil || path.Ext(name) != compressed {
		return file, err
	}
	return decompress(file)
}

// Span is the time that an archive covers.
type Span struct{ From, Until time.Time }

func (s Span) String() string {
	if s.From.Equal(s.Until) {
		return "only " + timeline.Stamp(s.From)
	}
	return timeline.Stamp(s.From) + " to " + timeline.Stamp(s.Until)
}

// OutsideError refuses a time that an archive does not cover.
type OutsideError struct {
	At   time.Time
	Kind Kind
	Span Span
}

func (e *OutsideError) Error() string {
	if e.Span.From.IsZero() {
		return "the database files have no dates, so they have no past; give the servers' own files, or --history"
	}
	words := fmt.Sprintf("%s is outside the %s, which covers %s", timeline.Stamp(e.At), e.Kind, e.Span)
	if e.Kind == Files && e.At.Before(e.Span.From) {
		words += "; a backup, or a file that was compacted, has no earlier past"
	}
	return words
}
