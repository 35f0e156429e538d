package history

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"ovnsight/backend/model/timeline"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

// entry is one thing that happened, on one side.
type entry struct {
	at   time.Time
	side side
	// first is whether it is the first of its segment, which holds the whole of its side.
	first       bool
	transaction *ovn.Transaction
	note        *note
	// unseen says why a database is not to be trusted from here on, and seen that it is again.
	unseen string
	seen   bool
	// failure ends a side early. It is fatal unless warning is set.
	failure error
	warning bool
}

// databaseLog reads one database's files, one segment's after another's.
type databaseLog struct {
	*ovn.Log
	dates *fileDates
}

// entriesOf sends what a transaction of a segment tells.
func (l *databaseLog) entriesOf(t ovn.Transaction, kind Kind, s segment, send func(entry) error) error {
	at := shifted(t.At, s.shift)
	switch {
	case kind != Files && t.Comment == notHeard:
		return send(entry{at: at, unseen: timeline.NotHeard})
	case kind != Files && t.Comment == heardAgain:
		return send(entry{at: at, seen: true})
	case l.dates == nil:
		return send(entry{at: at, transaction: &t})
	}
	at, step := l.dates.tell(t.Written)
	if step == "" {
		return send(entry{at: at, transaction: &t})
	}
	return cmp.Or(send(entry{at: at.Add(-unknownPause * 9 / 10), unseen: step}), send(entry{at: at, transaction: &t}), send(entry{at: at, seen: true}))
}

// reader merges a segment's logs by time. Each is decoded on a goroutine of its own.
type reader struct {
	logs  [sides]chan entry
	heads [sides]*entry
	stop  context.CancelFunc
	tasks sync.WaitGroup
}

// read starts on a segment. The logs go on from the rows of the segment before; a nil one is left out.
func (a *Archive) read(ctx context.Context, s segment, logs [sources]*databaseLog) *reader {
	const readAhead = 64
	r := &reader{}
	ctx, r.stop = context.WithCancel(ctx)
	for log := range sides {
		if log == sources && a.Kind == Files || log != sources && logs[log] == nil {
			continue
		}
		entries, last, count := make(chan entry, readAhead), s.start, 0
		send := func(e entry) error {
			if e.at.After(last) {
				last = e.at
			}
			e.at, e.side, e.first = last, log, count == 0
			count++
			select {
			case entries <- e:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		r.logs[log] = entries
		r.tasks.Go(func() {
			defer close(entries)
			warning, err := a.readSide(ctx, s, log, logs, send)
			if failure := cmp.Or(err, warning); failure != nil && ctx.Err() == nil {
				end := entry{failure: failure, warning: err == nil}
				if a.Kind != Files && count > 0 {
					end.at = last.Add(time.Millisecond) // its last entry still holds for its own moment
				}
				_ = send(end)
			}
		})
	}
	return r
}

func (a *Archive) readSide(ctx context.Context, s segment, log side, logs [sources]*databaseLog, send func(entry) error) (warning, err error) {
	file, name, err := a.open(s, log)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	defer file.Close()
	if a.Kind == Files { // it may be a pipe, which only closing interrupts
		defer context.AfterFunc(ctx, func() { _ = file.Close() })()
	}
	marked := !s.Until.IsZero()
	content := &io.LimitedReader{R: file, N: 2 * ovn.MaxFileSize}
	if marked {
		content.N = s.Sizes[log]
	}
	var plain io.Reader = content
	if a.Kind == Snapshot { // a Log would undo gzip, and so get past the limit on what a snapshot unpacks to
		buffered := bufio.NewReader(content)
		if start, _ := buffered.Peek(2); string(start) == "\x1f\x8b" {
			return nil, fmt.Errorf("%s is compressed once more than ovnsight writes it", name)
		}
		plain = buffered
	}
	var remark string
	if log == sources {
		err = readNotes(plain, s.shift, func(e entry) error {
			for database, link := range [sources]*link{north: e.note.NB, south: e.note.SB} {
				if link != nil && s.Unheard[database] > 0 { // only the first note's is read
					link.Silent = true
				}
			}
			return send(e)
		})
	} else {
		remark, err = logs[log].Read(plain, func(t ovn.Transaction) error {
			t.Link.Remote = name
			return logs[log].entriesOf(t, a.Kind, s, send)
		})
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	case a.Kind != Files && (remark != "" || marked && content.N > 0):
		return nil, fmt.Errorf("%s is cut off", name)
	case remark != "":
		return errors.New(name + ": " + remark), nil
	case log != sources && s.unheardAtEnd[log] > 0:
		return nil, send(entry{at: s.Until.Add(-time.Duration(s.unheardAtEnd[log]) * time.Millisecond), unseen: timeline.NotHeard})
	}
	return nil, nil
}

func readNotes(content io.Reader, shift time.Duration, send func(entry) error) error {
	options := jsonOptions
	if shift != 0 {
		options = json.JoinOptions(options, json.WithUnmarshalers(json.UnmarshalFunc(func(encoded []byte, at *time.Time) error {
			err := at.UnmarshalJSON(encoded)
			*at = shifted(*at, shift)
			return err
		})))
	}
	lines := bufio.NewScanner(content)
	lines.Buffer(make([]byte, 64<<10), maxNoteSize)
	for number := 1; lines.Scan(); number++ {
		n := &note{}
		if err := json.Unmarshal(lines.Bytes(), n, options); err != nil {
			return fmt.Errorf("line %d is cut off or damaged", number)
		}
		if err := send(entry{at: n.At, note: n}); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("it has a line that is larger than the limit of %d MiB", maxNoteSize>>20)
	}
	return lines.Err()
}

// peek returns the earliest entry that has not been taken, or nil at the end.
func (r *reader) peek() (earliest *entry) {
	for log := range sides {
		if r.heads[log] == nil && r.logs[log] != nil {
			if e, more := <-r.logs[log]; more {
				r.heads[log] = &e
			}
		}
		if head := r.heads[log]; head != nil && (earliest == nil || head.at.Before(earliest.at)) {
			earliest = head
		}
	}
	return earliest
}

func (r *reader) take(e *entry) { r.heads[e.side] = nil }

// starting reports whether some side has yet to give its first entry.
func (r *reader) starting() bool {
	r.peek()
	for _, head := range r.heads {
		if head != nil && head.first {
			return true
		}
	}
	return false
}

func (r *reader) close() {
	r.stop()
	r.tasks.Wait()
}

var databaseParts = [sources]row.Part{north: row.PartsNorth | row.PartNames, south: row.PartsSouth}
