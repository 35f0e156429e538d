package history

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// openSegment is the segment that is being written.
type openSegment struct {
	segment
	// state is the size of the full copy that it starts with.
	state    int64
	logs     [sides]*os.File
	markFile *os.File
}

// createSegment returns a segment to close, even with an error.
func createSegment(folder string, start time.Time) (s *openSegment, err error) {
	s = &openSegment{segment: segment{name: start.UTC().Format(segmentLayout), start: start}}
	create := func(name string) (file *os.File) {
		if err == nil {
			file, err = os.OpenFile(filepath.Join(folder, name), os.O_CREATE|os.O_WRONLY|os.O_EXCL, 0o600)
		}
		return file
	}
	for log, name := range sideFiles {
		s.logs[log] = create(name)
	}
	s.markFile = create(markFile)
	return s, err
}

// add moves the mark only once all is written, so a reader never meets half a record, and a failure leaves none.
func (s *openSegment) add(added chunk, until time.Time) error {
	for log, content := range added {
		if len(content) == 0 {
			continue
		}
		if _, err := s.logs[log].Write(content); err != nil {
			return err
		}
		s.Sizes[log] += int64(len(content))
	}
	// The mark keeps its length, so that it is replaced in one write, which needs no room on a full disk.
	const markSize = 128
	s.Until = until.UTC()
	_, err := s.markFile.WriteAt(fmt.Appendf(nil, "%-*s", markSize, appendLine(nil, s.mark)), 0)
	return err
}

func (s *openSegment) close() {
	if s == nil {
		return
	}
	for _, file := range append(s.logs[:], s.markFile) {
		_, _ = file.Sync(), file.Close() // nothing is left to do about a failure
	}
}
