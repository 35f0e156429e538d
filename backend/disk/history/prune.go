package history

import (
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Reason is why history was dropped before it was old.
type Reason string

// The reasons.
const (
	DiskReserve Reason = "to keep room on the disk"
	SizeLimit   Reason = "to stay within --record-size"
)

// Dropped is history that was deleted before it was old.
type Dropped struct {
	Span   Span
	Bytes  int64
	Reason Reason
}

// Extent is how much a recording holds.
type Extent struct {
	// Start is that of its oldest segment. Unbroken is since when no time is missing between its segments.
	Start, Unbroken time.Time
	Bytes           int64
}

// stored is a segment of the recorder's own, with its size on the disk.
type stored struct {
	segment
	bytes int64
}

func storedSegments(folder string) (segments []stored) {
	for _, s := range ownSegments(folder) {
		one := stored{segment: s}
		for _, name := range []string{s.file(north), s.file(south), s.file(sources), eventsFile} {
			if info, err := os.Lstat(filepath.Join(folder, s.name, name)); err == nil {
				one.bytes += info.Size()
			}
		}
		segments = append(segments, one)
	}
	return segments
}

// prune drops the segments that are past a limit. It leaves room for the last to grow.
func (r *Recorder) prune() {
	segments := storedSegments(r.folder)
	// A clock that has just been set, or has not been yet, may be years ahead.
	steady := r.clock.read.Sub(r.steadySince) >= min(time.Hour, r.limits.Age/limitShare)
	for steady && len(segments) > 1 && r.clock.now.Sub(segments[0].end()) > r.limits.Age {
		_ = removeSegment(r.folder, segments[0].segment)
		segments = segments[1:]
	}
	for len(segments) > 1 && bytesOf(segments)+r.limits.Size/limitShare > r.limits.Size {
		segments = r.dropOne(segments, SizeLimit)
	}
	extent := Extent{Bytes: bytesOf(segments)}
	for i, s := range segments {
		if i == 0 {
			extent.Start, extent.Unbroken = s.start, s.start
		} else if s.start.After(segments[i-1].end()) {
			extent.Unbroken = s.start
		}
	}
	r.extent.Store(&extent)
}

func bytesOf(segments []stored) (total int64) {
	for _, s := range segments {
		total += s.bytes
	}
	return total
}

// dropOne never drops the newest. A storm gives up its middle first, so that its beginning and what came before it stay.
// The newest quarter of the recording is no part of that middle.
func (r *Recorder) dropOne(segments []stored, reason Reason) []stored {
	victim, total := 0, bytesOf(segments)
	for i, older := 1, segments[0].bytes; i < len(segments)-1 && older+segments[i].bytes <= total-total/4; i++ {
		if r.isStorm(segments[i]) && r.isStorm(segments[i-1]) {
			victim = i
			break
		}
		older += segments[i].bytes
	}
	s := segments[victim]
	if removeSegment(r.folder, s.segment) == nil {
		r.dropped(Dropped{Span{s.start, s.end()}, s.bytes, reason})
	}
	return slices.Delete(segments, victim, victim+1)
}

// isStorm reports whether a segment's changes came at a rate that fills the recording in a small part of its age.
func (r *Recorder) isStorm(s stored) bool {
	const part = 4
	length := max(s.end().Sub(s.start), time.Second)
	return s.Copy > 0 && float64(s.bytes-s.Copy)/length.Seconds() > part*float64(r.limits.Size)/r.limits.Age.Seconds()
}

// Extent is as of the start of the current segment. Any goroutine may ask.
func (r *Recorder) Extent() Extent { return *r.extent.Load() }
