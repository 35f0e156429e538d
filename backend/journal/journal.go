// Package journal keeps the account of applied plans in a JSON Lines file that only grows.
//
// Each line is {"version": 1, "record": {...}}. A plan writes its record when it starts, after each call and when it
// ends; the last line with an id counts. While it runs it holds a lock, which tells it from one that was killed.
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
	"path/filepath"
	"slices"
	"syscall"

	"ovnsight/backend/plan"
	"ovnsight/backend/text"
)

// Version is the format that this release writes, and the newest that it reads.
const Version = 1

// longestLine is far above the record of a plan over 10,000 gateways.
const longestLine = 256 << 20

type line struct {
	Version int         `json:"version"`
	Record  plan.Record `json:"record"`
}

// Journal is the journal in one directory, which is made at the first write.
type Journal struct{ directory string }

// In returns the journal of a state directory.
func In(directory string) *Journal { return &Journal{directory} }

// Path is where the journal is.
func (j *Journal) Path() string { return filepath.Join(j.directory, "journal.jsonl") }

func (j *Journal) lockPath(id string) string {
	return filepath.Join(j.directory, "running", filepath.Base(id)+".lock")
}

// Begin marks a plan as running, until release is called or the process ends.
func (j *Journal) Begin(id string) (release func(), err error) {
	path := j.lockPath(id)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return func() { _, _ = os.Remove(path), lock.Close() }, nil
}

func (j *Journal) running(id string) bool {
	lock, err := os.Open(j.lockPath(id))
	if err != nil {
		return false
	}
	defer func() { _ = lock.Close() }()
	return errors.Is(syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// Append adds a record's present state, and waits until it is on disk.
func (j *Journal) Append(record plan.Record) (err error) {
	encoded, err := json.Marshal(line{Version, record})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(j.directory, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(j.Path(), os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	if !endsLine(file) { // a writer was killed in mid-line
		encoded = append([]byte{'\n'}, encoded...)
	}
	if _, err := file.Write(append(encoded, '\n')); err != nil {
		return err
	}
	return file.Sync()
}

func endsLine(file *os.File) bool {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil || size == 0 {
		return true
	}
	var last [1]byte
	_, err = file.ReadAt(last[:], size-1)
	return err == nil && last[0] == '\n'
}

// SkippedError lists the lines that Read passed over. The other records are returned with it.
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

// Read returns every record, newest first. One that is running in no process is Unfinished.
func (j *Journal) Read() ([]plan.Record, error) {
	file, err := os.Open(j.Path())
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the journal: %w", err)
	}
	defer func() { _ = file.Close() }()
	// Writers wait meanwhile, so a plan cannot end between the reading of its line and the look at its lock.
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_SH)
	records, err := j.parse(file)
	for i, record := range records {
		if record.Outcome == plan.Running && !j.running(record.ID) {
			records[i].Outcome = plan.Unfinished
		}
	}
	slices.Reverse(records)
	return records, err
}

func (j *Journal) parse(file io.Reader) ([]plan.Record, error) {
	var records []plan.Record
	places := map[string]int{}
	skipped := &SkippedError{Path: j.Path()}
	scanner := bufio.NewScanner(file)
	scanner.Buffer(nil, longestLine)
	for number := 1; scanner.Scan(); number++ {
		content := bytes.TrimSpace(bytes.TrimPrefix(scanner.Bytes(), []byte("\ufeff")))
		if len(content) == 0 {
			continue
		}
		var entry line
		err := json.Unmarshal(content, &entry)
		place, known := places[entry.Record.ID]
		switch {
		case entry.Version > Version:
			skipped.Newer = append(skipped.Newer, number)
		case err != nil || entry.Version < 1 || entry.Record.ID == "":
			skipped.Damaged = append(skipped.Damaged, number)
		case known:
			records[place] = entry.Record
		default:
			places[entry.Record.ID], records = len(records), append(records, entry.Record)
		}
	}
	if err := scanner.Err(); err != nil {
		return records, fmt.Errorf("cannot read the journal %s: %w; move it away to start a new one", j.Path(), err)
	}
	if len(skipped.Damaged)+len(skipped.Newer) > 0 {
		return records, skipped
	}
	return records, nil
}
