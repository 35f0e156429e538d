package ovn

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"strconv"
	"sync"
	"time"

	"ovnsight/ovn/row"
)

// Transaction is one entry of a database's log. The first of a file holds all its rows.
type Transaction struct {
	// At is never before that of the entry before. It is zero until the log has given a date.
	At time.Time
	// Written is the date as the file has it, which is before At once the server's clock has been set back.
	Written time.Time
	// Comment is what the client said of itself, as it said it.
	Comment string
	row.Update
}

// Log reads a database's past from its files: a server's own, or those that a LogWriter made.
type Log struct{ file fileLog }

// NewLog returns a log that has read nothing. Parts of the other database are ignored.
func NewLog(db Database, parts row.Part) *Log {
	return &Log{fileLog{db: db, parts: parts & db.facts().parts}}
}

// Read passes each committed transaction of a file to each, and stops at the first error that it returns.
// After an earlier file, the first transaction holds only what differs from that file's end.
// The warning says why the file's last changes were left out, if they were.
func (l *Log) Read(r io.Reader, each func(Transaction) error) (warning string, err error) {
	l.file.each = each
	err = l.file.read(r)
	if err == nil && !l.file.records.clustered && l.file.records.count == 1 {
		err = l.file.commit() // a schema alone is an empty database
	}
	return l.file.warning, err
}

// FileDates lists the dates in a server's file, in milliseconds, at a small part of the cost of reading it.
// Read reports whatever is wrong with the file. A pipe has none, since it can be read only once.
func FileDates(path string) (dates []int64) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := OpenFile(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	content, err := unpack(file)
	if err != nil {
		return nil
	}
	const key, digits = `"_date":`, 13
	words := bufio.NewScanner(io.LimitReader(content, MaxFileSize))
	words.Split(func(data []byte, _ bool) (int, []byte, error) {
		at := bytes.Index(data, []byte(key))
		if end := at + len(key) + digits; at >= 0 && end <= len(data) {
			return end, data[end-digits : end], nil
		}
		return max(0, len(data)-len(key)-digits), nil, nil
	})
	for words.Scan() {
		if date, err := strconv.ParseInt(words.Text(), 10, 64); err == nil && date > 0 {
			dates = append(dates, date)
		}
	}
	return dates
}

var everyTable = sync.OnceValue(func() replica { return newReplica(^row.Part(0)) })

// Merge adds later changes to earlier ones.
func Merge(into, from *row.Changes) {
	for _, t := range everyTable() {
		t.merge(into, from)
	}
}

// Only returns the changes of some parts, and whether there are any.
func Only(changes *row.Changes, parts row.Part) (chosen row.Changes, some bool) {
	for _, t := range everyTable() {
		if parts.Has(t.spec().part) {
			t.merge(&chosen, changes)
			some = some || t.overlaps(changes, changes)
		}
	}
	return chosen, some
}
