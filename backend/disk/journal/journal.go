// Package journal keeps the account of applied plans in a JSON Lines file that only grows.
//
// A plan writes its whole record when it starts and when it ends, and in between only what has changed. While it runs
// it holds the lock of a marker file. A marker that nobody holds is a plan that was killed, so those can be found
// without reading the journal.
package journal

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"ovnsight/backend/model/plan"
)

// Version is the newest format that this release reads.
const Version = progressVersion

// A whole record keeps the version that it first had, so that every release can read it.
const (
	recordVersion   = 1
	progressVersion = 2
)

// line holds a record or its progress.
type line struct {
	Version  int          `json:"version"`
	Record   *plan.Record `json:"record,omitempty"`
	Progress *progress    `json:"progress,omitempty"`
}

// Journal is the journal in one directory, which is made at the first write.
type Journal struct{ directory string }

// In returns the journal of a state directory.
func In(directory string) *Journal { return &Journal{directory} }

// Path is where the journal is.
func (j *Journal) Path() string { return filepath.Join(j.directory, "journal.jsonl") }

// Entry writes the account of one running plan. It is not safe for concurrent use.
type Entry struct {
	journal *Journal
	id      string
	marker  *os.File // nil until one could be made
	saved   *plan.Record
}

// Begin starts a plan's entry. The plan counts as running from its first Save until Close, or the end of the process.
func (j *Journal) Begin(id string) *Entry { return &Entry{journal: j, id: id} }

// Save adds the record's present state, and waits until it is on disk. The record's lists must not be changed afterwards.
func (e *Entry) Save(record plan.Record) (err error) {
	if e.marker == nil {
		e.marker, err = e.journal.mark(e.id)
		if err != nil {
			return err
		}
	}
	next := line{Version: recordVersion, Record: &record}
	if change := progressSince(e.saved, record); change != nil {
		next = line{Version: progressVersion, Progress: change}
	}
	offset, err := e.journal.append(next)
	if err != nil {
		return err
	}
	if e.saved == nil {
		point(e.marker, offset)
	}
	e.saved = &record
	return nil
}

// Close ends the entry. If its last saved state is still running, it stays marked as unfinished.
func (e *Entry) Close() {
	if e.marker == nil {
		return
	}
	if e.saved == nil || e.saved.Outcome != plan.Running {
		e.journal.unmark(e.id)
	}
	_ = e.marker.Close()
}

// MarkRecovered closes the record of a plan that a later one has taken over.
func (j *Journal) MarkRecovered(id string) error {
	records, err := j.Read()
	for _, record := range records {
		if record.ID == id {
			record.Outcome = plan.Recovered
			_, err = j.append(line{Version: recordVersion, Record: &record})
			if err == nil {
				j.unmark(id)
			}
			break
		}
	}
	if OnlySkipped(err) {
		return nil
	}
	return err
}

// append returns the offset at which the line starts.
func (j *Journal) append(next line) (offset int64, err error) {
	encoded, err := json.Marshal(next)
	if err != nil {
		return 0, err
	}
	file, err := os.OpenFile(j.Path(), os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return 0, err
	}
	offset, err = file.Seek(0, io.SeekEnd)
	if err != nil {
		return 0, err
	}
	if !startsLine(file, offset) { // a writer was killed in mid-line
		encoded, offset = append([]byte{'\n'}, encoded...), offset+1
	}
	if _, err := file.Write(append(encoded, '\n')); err != nil {
		return 0, err
	}
	return offset, file.Sync()
}

func startsLine(file *os.File, offset int64) bool {
	if offset == 0 {
		return true
	}
	var last [1]byte
	_, err := file.ReadAt(last[:], offset-1)
	return err == nil && last[0] == '\n'
}
