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
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"ovnsight/backend/model/timeline"
)

// Judging a storm again takes a large part of the time that it lasted, so the recorder keeps the events too.
//
// A line is "AT AFTER SINCE SHAPE". The times are in milliseconds: AT after the line before, or the segment's start, and the
// others before AT, or "-". SHAPE is the event without its times as JSON, or the number of an earlier such line, from 0.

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
	numbers map[timeline.Event]int
	last    time.Time
}

func (w *eventEncoder) encode(events []timeline.Event, start time.Time) (lines []byte) {
	if w.numbers == nil {
		w.numbers, w.last = map[timeline.Event]int{}, start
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
		} else {
			w.numbers[e], lines = len(w.numbers), appendLine(append(lines, ' '), e)
		}
	}
	return lines
}

// shape is an event without its times.
type shape struct {
	timeline.Event
	// wanted is whether it was asked for.
	wanted bool
	run    *run
	// read is the decoder's count of segments when it last met this shape.
	read int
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
	o.shape = &shape{Event: e, wanted: true}
	return o
}

func (o occurrence) event() timeline.Event {
	e := o.shape.Event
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
	shapes   map[string]*shape
	segments int
}

func (d *eventDecoder) read(ctx context.Context, a *Archive, s segment, each func(occurrence)) error {
	name := path.Join(s.name, eventsFile)
	file, err := a.openFile(name)
	if err != nil {
		return err
	}
	defer file.Close()
	content := &io.LimitedReader{R: file, N: s.Events.Size}
	// Unpacking takes about as long as the rest, so it runs ahead on another core.
	unpacked, unpacking := io.Pipe()
	var tasks sync.WaitGroup
	defer tasks.Wait()
	defer unpacked.Close()
	tasks.Go(func() {
		_, err := io.CopyBuffer(unpacking, content, make([]byte, longestEvent/2))
		unpacking.CloseWithError(err)
	})
	lines := bufio.NewScanner(unpacked)
	lines.Buffer(make([]byte, longestEvent), longestEvent)
	if d.shapes == nil {
		d.shapes = map[string]*shape{}
	}
	maps.DeleteFunc(d.shapes, func(_ string, s *shape) bool { return s.read < d.segments-1 })
	d.segments++
	var numbered []*shape
	damaged := fmt.Errorf("%s is cut off or damaged", filepath.Join(a.Path, name))
	for at := s.start.UnixMicro(); lines.Scan(); {
		var o occurrence
		rest := lines.Bytes()
		for i := range o.times {
			word, after, _ := bytes.Cut(rest, []byte(" "))
			milliseconds, ok := parseInteger(word)
			switch {
			case ok && i == 0:
				at += 1000 * milliseconds
				o.times[i] = at
			case ok:
				o.times[i] = at - 1000*milliseconds
			case i == 0 || string(word) != "-":
				return damaged
			}
			rest = after
		}
		if number, ok := parseInteger(rest); !ok {
			o.shape = d.shapeOf(rest)
			numbered = append(numbered, o.shape)
		} else if number >= 0 && number < int64(len(numbered)) {
			o.shape = numbered[number]
		}
		if o.shape == nil {
			return damaged
		}
		if o.shape.wanted {
			each(o)
		}
	}
	if lines.Err() != nil || content.N > 0 {
		return damaged
	}
	return ctx.Err()
}

// parseInteger is strconv.ParseInt without the cost of an error, which most lines would have twice.
func parseInteger(word []byte) (int64, bool) {
	if len(word) == 0 || word[len(word)-1] > '9' || word[len(word)-1] < '0' {
		return 0, false
	}
	n, err := strconv.Atoi(string(word))
	return int64(n), err == nil
}

// shapeOf returns nil for what is no event.
func (d *eventDecoder) shapeOf(encoded []byte) *shape {
	s := d.shapes[string(encoded)]
	if s == nil {
		s = &shape{}
		if json.Unmarshal(encoded, &s.Event, jsonOptions) != nil {
			return nil
		}
		cleanText(&s.Event)
		s.wanted, d.shapes[string(encoded)] = d.wanted(s.Event), s
	}
	s.read = d.segments
	return s
}
