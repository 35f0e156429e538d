package history

import (
	"archive/zip"
	"bytes"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

// Step is one made-up transaction.
type Step struct {
	At       time.Time
	Database ovn.Database
	Comment  string
	Changes  row.Changes
}

// Script returns a recording, in memory, of what the tape holds with made-up steps around it. The steps before from
// lead to its first state, and the others are its past.
func (t *Tape) Script(name string, records cloud.Records, from, until time.Time, steps []Step) (*Archive, error) {
	t.drain(new(chunk))
	from = from.Truncate(time.Millisecond)
	play := func(to *chunk, wanted func(time.Time) bool) {
		for _, step := range steps {
			if wanted(step.At) {
				to[step.Database] = t.writers[step.Database].Append(to[step.Database], &step.Changes, step.At, step.Comment)
			}
		}
	}
	play(new(chunk), from.After)
	content := t.begin(records, from)
	play(&content, from.Before)
	var file bytes.Buffer
	if err := zipSegment(&file, name, content, Span{from, until}); err != nil {
		return nil, err
	}
	files, err := zip.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	return &Archive{Kind: Recording, Path: name, Cloud: name, files: files}, err
}

// Rows returns the rows that the tape has been told of, before anything is made of it.
func (t *Tape) Rows() (rows row.Changes) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := range t.queue {
		ovn.Merge(&rows, &t.queue[i].Changes)
	}
	return rows
}
