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
	// failure ends a side early. It is fatal unless warning is set.
	failure error
	warning bool
}

// reader merges a segment's logs by time. Each is decoded on a goroutine of its own.
type reader struct {
	logs  [sides]chan entry
	heads [sides]*entry
	stop  context.CancelFunc
	tasks sync.WaitGroup
}

// read starts on a segment. The logs go on from the rows of the segment before; a nil one is left out.
func (a *Archive) read(ctx context.Context, s segment, logs [sources]*ovn.Log) *reader {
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
				if a.Kind == Recording && count > 0 {
					end.at = last.Add(time.Millisecond) // its last entry still holds for its own moment
				}
				_ = send(end)
			}
		})
	}
	return r
}

func (a *Archive) readSide(ctx context.Context, s segment, log side, logs [sources]*ovn.Log, send func(entry) error) (warning, err error) {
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
	var remark string
	if log == sources {
		err = readNotes(content, send)
	} else {
		remark, err = logs[log].Read(content, func(t ovn.Transaction) error {
			t.Link.Remote = name
			return send(entry{at: t.At, transaction: &t})
		})
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	case a.Kind != Files && (remark != "" || marked && content.N > 0):
		return nil, fmt.Errorf("%s is cut off", name)
	case remark != "":
		return errors.New(name + ": " + remark), nil
	}
	return nil, nil
}

func readNotes(content io.Reader, send func(entry) error) error {
	lines := bufio.NewScanner(content)
	lines.Buffer(make([]byte, 64<<10), maxNoteSize)
	for number := 1; lines.Scan(); number++ {
		n := &note{}
		if err := json.Unmarshal(lines.Bytes(), n, jsonOptions); err != nil {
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
