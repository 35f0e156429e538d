package history

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"
	"unique"

	"github.com/go-json-experiment/json"

	"ovnsight/backend/model/timeline"
)

// Judging a storm again takes a large part of the time that it lasted, so the recorder keeps the events too.
//
// A line is "AT AFTER SINCE SHAPE". The times are in milliseconds: AT after the line before, or the segment's start, and the
// others before AT, or "-". SHAPE is the event without its times: the number of an earlier such line, from 0, or else its
// two halves with a tab between. Each half is JSON, or the number of an earlier one. A storm says few things about many
// subjects, so it has far fewer halves than shapes.

// longestEvent bounds a line.
const longestEvent = 1 << 20

// told is the events that have come to count, and the time for which they are all there.
type told struct {
	events []timeline.Event
	Span
}

func timesOf(e *timeline.Event) [3]*time.Time {
	return [...]*time.Time{&e.At, &e.After, &e.Trouble.Since.At}
}

// eventEncoder writes one segment's events.
type eventEncoder struct {
	numbers, halves map[timeline.Event]int
	last            time.Time
}

func (w *eventEncoder) encode(events []timeline.Event, start time.Time) (lines []byte) {
	if w.numbers == nil {
		w.numbers, w.halves, w.last = map[timeline.Event]int{}, map[timeline.Event]int{}, start
	}
	for _, e := range events {
		lines, w.last = strconv.AppendInt(lines, e.At.UnixMilli()-w.last.UnixMilli(), 10), e.At
		for i, at := range timesOf(&e) {
			switch {
			case i == 0:
			case at.IsZero():
				lines = append(lines, " -"...)
			default:
				lines = strconv.AppendInt(append(lines, ' '), w.last.UnixMilli()-at.UnixMilli(), 10)
			}
			*at = time.Time{}
		}
		if number, known := w.numbers[e]; known {
			lines = append(strconv.AppendInt(append(lines, ' '), int64(number), 10), '\n')
			continue
		}
		w.numbers[e] = len(w.numbers)
		var subject timeline.Event
		swapSubjects(&subject, &e)
		lines = append(w.appendHalf(append(lines, ' '), subject), '\t')
		lines = append(w.appendHalf(lines, e), '\n')
	}
	return lines
}

func (w *eventEncoder) appendHalf(line []byte, half timeline.Event) []byte {
	if number, known := w.halves[half]; known {
		return strconv.AppendInt(line, int64(number), 10)
	}
	w.halves[half] = len(w.halves)
	return bytes.TrimSuffix(appendLine(line, half), []byte("\n"))
}

// swapSubjects exchanges the fields that say what two events are about.
func swapSubjects(a, b *timeline.Event) {
	a.Object, b.Object = b.Object, a.Object
	x, y := &a.Trouble, &b.Trouble
	x.Key, x.Link, x.Project, x.Culprit, y.Key, y.Link, y.Project, y.Culprit = y.Key, y.Link, y.Project, y.Culprit, x.Key, x.Link, x.Project, x.Culprit
}

// shape is an event without its times, or nothing but read for one that was not asked for. It repeats what is asked of every occurrence, so that those of a storm stay in
// the processor's cache.
type shape struct {
	event   *timeline.Event
	run     *run
	culprit unique.Handle[timeline.Culprit]
	role    role
	// harm orders the degrees of loss.
	harm uint8
	// read is the decoder's count of segments when it last met this shape.
	read int32
}

func newShape(e timeline.Event) *shape {
	harm := slices.Index([]timeline.Loss{timeline.LossSome, timeline.LossAll}, e.Trouble.Loss) + 1
	return &shape{event: &e, culprit: unique.Make(e.Trouble.Culprit), role: roleOf(&e), harm: uint8(harm)}
}

// occurrence is an event, in little memory. The times are in microseconds, and zero where the event has none.
type occurrence struct {
	shape *shape
	times [3]int64
}

func occurrenceOf(e timeline.Event) (o occurrence) {
	for i, at := range timesOf(&e) {
		if !at.IsZero() {
			o.times[i] = at.UnixMicro()
		}
	}
	o.shape = newShape(e)
	return o
}

func (o occurrence) event() timeline.Event {
	e := *o.shape.event
	for i, at := range timesOf(&e) {
		if o.times[i] != 0 {
			*at = time.UnixMicro(o.times[i])
		}
	}
	return e
}

// eventDecoder reads one segment's events after another's. Most shapes of a storm were in the segment before.
type eventDecoder struct {
	wanted   func(timeline.Event) bool
	halves   map[string]*half
	segments int32
	// The buffers serve every segment.
	unpacked, line []byte
	// The segment's halves and shapes are in the order of their numbers. A shape that is not wanted is nil.
	numberedHalves []*half
	numbered       []*shape
}

// half is an event's subject, or what it says.
type half struct {
	event timeline.Event
	// shapes holds those of a subject, by what they say.
	shapes map[*half]*shape
	read   int32
}

// forget drops what the last few segments have not had. It looks only now and then, since that costs as much as a segment.
func (d *eventDecoder) forget() {
	const remembered = 8
	d.segments++
	if d.segments%remembered != 0 {
		return
	}
	maps.DeleteFunc(d.halves, func(_ string, h *half) bool {
		maps.DeleteFunc(h.shapes, func(_ *half, s *shape) bool { return s.read < d.segments-remembered })
		return h.read < d.segments-remembered
	})
}

func (d *eventDecoder) read(ctx context.Context, a *Archive, s segment, each func(occurrence)) error {
	name := path.Join(s.name, eventsFile)
	file, err := a.openFile(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if d.halves == nil {
		d.halves, d.unpacked, d.line = map[string]*half{}, make([]byte, longestEvent/2), make([]byte, longestEvent)
	}
	d.forget()
	d.numberedHalves, d.numbered = d.numberedHalves[:0], d.numbered[:0]
	content := &io.LimitedReader{R: file, N: s.Events.Size}
	// Unpacking takes about as long as the rest, so it runs ahead on another core.
	unpacked, unpacking := io.Pipe()
	var tasks sync.WaitGroup
	defer tasks.Wait()
	defer unpacked.Close()
	tasks.Go(func() {
		_, err := io.CopyBuffer(unpacking, content, d.unpacked)
		unpacking.CloseWithError(err)
	})
	lines := bufio.NewScanner(unpacked)
	lines.Buffer(d.line, longestEvent)
	damaged := fmt.Errorf("%s is cut off or damaged", filepath.Join(a.Path, name))
	for at := s.start.UnixMicro(); lines.Scan(); {
		var o occurrence
		rest := lines.Bytes()
		for i := range o.times {
			milliseconds, length := leadingInteger(rest)
			switch {
			case length == 0 || length == len(rest) || rest[length] != ' ':
				return damaged
			case i == 0:
				at += 1000 * milliseconds
				o.times[i] = at
			case rest[length-1] != '-':
				o.times[i] = at - 1000*milliseconds
			}
			rest = rest[length+1:]
		}
		number, length := leadingInteger(rest)
		if length < len(rest) && d.addShape(rest) {
			number, length = int64(len(d.numbered)-1), len(rest)
		}
		if length == 0 || length < len(rest) || number < 0 || number >= int64(len(d.numbered)) {
			return damaged
		}
		o.shape = d.numbered[number]
		if o.shape != nil {
			each(o)
		}
	}
	if lines.Err() != nil || content.N > 0 {
		return damaged
	}
	return ctx.Err()
}

// leadingInteger reads a minus sign and digits, and says how many bytes they were. A night has a hundred million of
// these, and strconv would need each found and cut out first.
func leadingInteger(text []byte) (value int64, length int) {
	sign := int64(1)
	if len(text) > 0 && text[0] == '-' {
		sign, length = -1, 1
	}
	for ; length < len(text) && text[length]-'0' <= 9; length++ {
		value = 10*value + int64(text[length]-'0')
	}
	return sign * value, length
}

// addShape reports false for what is no event.
func (d *eventDecoder) addShape(encoded []byte) bool {
	first, second, _ := bytes.Cut(encoded, []byte("\t"))
	subject, said := d.halfOf(first), d.halfOf(second)
	if subject == nil || said == nil {
		return false
	}
	s := subject.shapes[said]
	if s == nil {
		e, about := said.event, subject.event
		swapSubjects(&e, &about)
		s = &shape{}
		if d.wanted(e) {
			s = newShape(e)
		}
		subject.shapes[said] = s
	}
	s.read = d.segments
	if s.event == nil {
		s = nil
	}
	d.numbered = append(d.numbered, s)
	return true
}

func (d *eventDecoder) halfOf(encoded []byte) *half {
	number, length := leadingInteger(encoded)
	if length > 0 && length == len(encoded) && number >= 0 && number < int64(len(d.numberedHalves)) {
		return d.numberedHalves[number]
	}
	h := d.halves[string(encoded)]
	if h == nil {
		h = &half{shapes: map[*half]*shape{}}
		if json.Unmarshal(encoded, &h.event, jsonOptions) != nil {
			return nil
		}
		cleanText(&h.event)
		d.halves[string(encoded)] = h
	}
	h.read, d.numberedHalves = d.segments, append(d.numberedHalves, h)
	return h
}
