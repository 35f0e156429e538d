package history

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// segment is a period of a recording. It starts with a full copy of the cloud.
type segment struct {
	name  string
	start time.Time
	// number orders the segments, whatever the clock did. It is zero for those of version 1, which are not compressed.
	number int
	// shift is added to the times in its files. Those here and in its mark have it already.
	shift time.Duration
	// continues is whether it starts where the one before it ends.
	continues bool
	// unheardAtEnd is for how many milliseconds a server had not been heard at its end, as the next segment tells.
	unheardAtEnd [sources]int64
	// mark is the zero value if it is lost. The segment then ends with its last entry.
	mark
}

// size is that of its logs before compression, and so is what reading it costs.
func (s segment) size() int64 { return s.Sizes[north] + s.Sizes[south] + s.Sizes[sources] }

func (s segment) end() time.Time { return later(s.start, s.Until) }

// file is the name of one of its logs.
func (s segment) file(log side) string {
	if s.number > 0 {
		return sideFiles[log] + compressed
	}
	return sideFiles[log]
}

func segmentNamed(name string) (s segment, ok bool) {
	stamp, number, numbered := strings.Cut(name, "-")
	start, err := time.Parse(segmentLayout, stamp)
	s = segment{name: name, start: start}
	s.number, _ = strconv.Atoi(number)
	return s, err == nil && numbered == (s.number > 0)
}

// listSegments returns the segments in the order of their writing, which is also that of their times.
func listSegments(files fs.FS) ([]segment, error) {
	entries, err := fs.ReadDir(files, ".")
	var segments []segment
	for _, entry := range entries {
		s, ok := segmentNamed(entry.Name())
		if !ok || !entry.IsDir() {
			continue
		}
		if m, err := readSmall[mark](files, path.Join(s.name, markFile)); err == nil && !m.Until.Before(s.start) {
			s.mark = m
		}
		// A folder of the user's may have such a name, and so has one in which the recorder left the user's files.
		if _, err := fs.Stat(files, path.Join(s.name, s.file(sources))); err == nil || !s.Until.IsZero() {
			segments = append(segments, s)
		}
	}
	slices.SortStableFunc(segments, func(a, b segment) int { return cmp.Compare(a.number, b.number) })
	for i := 1; i < len(segments); i++ {
		segments[i].continues = segments[i-1].Until.Add(-time.Duration(segments[i].SetBack) * time.Millisecond).Equal(segments[i].start)
	}
	passSilencesBack(segments)
	moveLaterWhatWasSlow(segments)
	moveEarlierWhatWasFast(segments)
	return segments, err
}

// passSilencesBack tells each segment of the silences that began in it, and were noticed only after it had ended.
func passSilencesBack(segments []segment) {
	for i := len(segments) - 1; i > 0; i-- {
		before := &segments[i-1]
		if !segments[i].continues {
			continue
		}
		before.unheardAtEnd = segments[i].Unheard
		for database, length := range before.unheardAtEnd {
			before.Unheard[database] = max(before.Unheard[database], length-before.end().Sub(before.start).Milliseconds())
		}
	}
}

// Once the clock has been set back, segments overlap. The clock as it now runs is taken to be right, and those that were
// dated by another are moved, each as a whole. So the order and the lengths stay true, and so does "2h ago".

// moveLaterWhatWasSlow moves the segments of a clock that was set back and then forward again, as after a boot without
// the time.
func moveLaterWhatWasSlow(segments []segment) {
	for i := 1; i < len(segments); i++ {
		reached := segments[i-1].end()
		if !segments[i].start.Before(reached) {
			continue
		}
		count := slices.IndexFunc(segments[i:], func(s segment) bool { return s.end().After(reached) })
		if count <= 0 || !segments[i+count].start.After(reached) {
			continue
		}
		room := segments[i+count].start.Sub(segments[i+count-1].end()) - time.Millisecond
		if segments[i].continues {
			room = min(room, reached.Sub(segments[i].start))
		}
		for slow := i; slow < i+count; slow++ {
			segments[slow].move(room)
		}
	}
}

func moveEarlierWhatWasFast(segments []segment) {
	for i := len(segments) - 2; i >= 0; i-- {
		next := segments[i+1]
		switch overlap := segments[i].end().Sub(next.start); {
		case overlap > 0 && next.continues:
			segments[i].move(-overlap)
		case overlap > 0:
			segments[i].move(-overlap - unknownPause)
		}
	}
}

// unknownPause stands for the time that passed, unrecorded, while a clock was set back.
const unknownPause = time.Second

func (s *segment) move(by time.Duration) {
	s.shift += by
	for _, at := range []*time.Time{&s.start, &s.Until, &s.Events.From, &s.Events.Until} {
		*at = shifted(*at, by)
	}
}

func shifted(at time.Time, by time.Duration) time.Time {
	if at.IsZero() {
		return at
	}
	return at.Add(by)
}
