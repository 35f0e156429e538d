package history

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// openSegment is the segment that is being written.
type openSegment struct {
	segment
	// state is the size of the full copy that it starts with, before compression.
	state    int64
	logs     [sides]*compressedLog
	events   *compressedLog
	shapes   eventEncoder
	markFile *os.File
}

// createSegment returns a segment to close, even with an error.
func createSegment(folder string, start time.Time, number int) (s *openSegment, err error) {
	s = &openSegment{segment: segment{name: fmt.Sprintf("%s-%d", start.UTC().Format(segmentLayout), number), start: start, number: number}}
	for log, name := range sideFiles {
		s.logs[log], err = createLog(filepath.Join(folder, name+compressed))
		if err != nil {
			return s, err
		}
	}
	s.events, err = createLog(filepath.Join(folder, eventsFile))
	if err == nil {
		s.markFile, err = os.OpenFile(filepath.Join(folder, markFile), os.O_CREATE|os.O_WRONLY|os.O_EXCL, 0o600)
	}
	return s, err
}

func (s *openSegment) files() []*compressedLog { return append(s.logs[:], s.events) }

// written is its size on the disk.
func (s *openSegment) written() (bytes int64) {
	for _, log := range s.files() {
		bytes += log.written
	}
	return bytes
}

// add moves the mark only once all is written, so a reader never meets half a record, and a failure leaves none.
func (s *openSegment) add(added chunk, news told, until time.Time) error {
	for log, content := range added {
		if err := s.logs[log].add(content); err != nil {
			return err
		}
		s.Sizes[log] += int64(len(content))
	}
	lines := s.shapes.encode(news.events, s.start)
	if err := s.events.add(lines); err != nil {
		return err
	}
	s.Events.Size += int64(len(lines))
	if !news.Until.IsZero() {
		s.Events.From, s.Events.Until = news.From.UTC(), news.Until.UTC()
	}
	if s.Copy == 0 {
		s.Copy = s.written()
	}
	// The mark keeps its length, so that it is replaced in one write, which needs no room on a full disk.
	const markSize = 512
	s.Until = until.UTC()
	_, err := s.markFile.WriteAt(fmt.Appendf(nil, "%-*s", markSize, appendLine(nil, s.mark)), 0)
	return err
}

// sync waits until the changes are on the disk. A mark that has moved by time alone is left to the kernel.
func (s *openSegment) sync() (err error) {
	changed := false
	for _, log := range s.files() {
		if log.unsynced {
			err, log.unsynced, changed = errors.Join(err, log.file.Sync()), false, true
		}
	}
	if changed && err == nil {
		return s.markFile.Sync()
	}
	return err
}

func (s *openSegment) close() {
	if s == nil {
		return
	}
	for _, log := range s.files() {
		log.close()
	}
	_, _ = s.markFile.Sync(), s.markFile.Close() // nothing is left to do about a failure
}
