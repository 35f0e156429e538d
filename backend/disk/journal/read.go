package journal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
)

// longestLine is far above the record of a plan over 10,000 gateways.
const longestLine = 256 << 20

// SkippedError lists the lines that Read passed over. The other records, if there are any, are returned with it.
type SkippedError struct {
	Path           string
	Damaged, Newer []int
}

func (e *SkippedError) Error() string {
	if len(e.Newer) > 0 {
		return fmt.Sprintf("%s: line %s was written by a newer ovnsight, and is passed over; upgrade to see it", e.Path, text.List(e.Newer))
	}
	return fmt.Sprintf("%s: line %s is cut off or damaged, and is passed over; delete it to end this warning", e.Path, text.List(e.Damaged))
}

// OnlySkipped reports whether an error of Read is no more than a warning.
func OnlySkipped(err error) bool { return errors.As(err, new(*SkippedError)) }

// Read returns every record, newest first. One that is running in no process is Unfinished.
func (j *Journal) Read() ([]plan.Record, error) {
	file, err := os.Open(j.Path())
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the journal: %w", err)
	}
	defer func() { _ = file.Close() }()
	// Writers wait meanwhile, so a plan cannot end between the reading of its line and the look at its marker.
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_SH)
	read := reading{places: map[string]place{}, skipped: SkippedError{Path: j.Path()}}
	err = read.all(file)
	unfinished := map[string]int64{}
	for i, record := range read.records {
		if record.Outcome == plan.Running && !j.running(record.ID) {
			read.records[i].Outcome, unfinished[record.ID] = plan.Unfinished, read.places[record.ID].offset
		}
	}
	slices.Reverse(read.records)
	if err != nil {
		return read.records, fmt.Errorf("cannot read the journal %s: %w; move it away to start a new one", j.Path(), err)
	}
	j.remark(unfinished)
	if len(read.skipped.Damaged)+len(read.skipped.Newer) > 0 {
		return read.records, &read.skipped
	}
	return read.records, nil
}

// reading gathers records, oldest first.
type reading struct {
	records []plan.Record
	places  map[string]place
	skipped SkippedError
}

// place is a record's index, and the offset of its first line.
type place struct {
	index  int
	offset int64
}

func (r *reading) all(file io.Reader) error {
	var end int64
	scanner := bufio.NewScanner(file)
	scanner.Buffer(nil, longestLine)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, token, err := bufio.ScanLines(data, atEOF)
		end += int64(advance)
		return advance, token, err
	})
	for number, start := 1, int64(0); scanner.Scan(); number, start = number+1, end {
		content := bytes.TrimPrefix(scanner.Bytes(), []byte("\ufeff"))
		if len(bytes.TrimSpace(content)) > 0 {
			r.add(content, number, start+int64(len(scanner.Bytes())-len(content)))
		}
	}
	return scanner.Err()
}

func (r *reading) add(content []byte, number int, offset int64) {
	var next line
	err := json.Unmarshal(content, &next)
	switch {
	case next.Version > Version:
		r.skipped.Newer = append(r.skipped.Newer, number)
	case err == nil && next.Progress != nil:
		if at, known := r.places[next.Progress.ID]; known { // otherwise its first line was damaged, and has been reported
			next.Progress.apply(&r.records[at.index])
		}
	case err != nil || next.Version < recordVersion || next.Record == nil || next.Record.ID == "":
		r.skipped.Damaged = append(r.skipped.Damaged, number)
	default:
		if at, known := r.places[next.Record.ID]; known {
			r.records[at.index] = *next.Record
		} else {
			r.places[next.Record.ID], r.records = place{len(r.records), offset}, append(r.records, *next.Record)
		}
	}
}
