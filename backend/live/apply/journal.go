package apply

import (
	"errors"
	"fmt"
	"slices"

	"ovnsight/backend/model/plan"
)

// Journal returns this cloud's records, newest first. With an error, it still returns those that could be read.
func (e *Editor) Journal() ([]plan.Record, error) {
	if e.journal == nil {
		records := slices.DeleteFunc(e.Jobs(), func(record plan.Record) bool { return record.Outcome == plan.Refused })
		slices.Reverse(records)
		return records, nil
	}
	records, err := e.journal.Read()
	return e.ofThisCloud(records), err
}

// Unfinished returns this cloud's edits whose process was killed. It costs the same however long the journal is.
func (e *Editor) Unfinished() []plan.Record {
	if e.journal == nil {
		return nil
	}
	return e.ofThisCloud(e.journal.Unfinished())
}

func (e *Editor) ofThisCloud(records []plan.Record) []plan.Record {
	id := e.config.CloudID()
	return slices.DeleteFunc(records, func(record plan.Record) bool { return !record.Cloud.Same(id) })
}

// save appends to the journal. A failure does not stop the edit: a full disk must not prevent a repair.
func (j *Job) save() {
	var err error
	if j.entry != nil {
		j.mu.Lock()
		record := j.account(nil)
		j.mu.Unlock()
		err = j.entry.Save(record)
	} else if !j.editor.config.Disposable {
		err = errors.New("there is no home directory")
	}
	j.note(func(*plan.Record) { j.unsaved = err })
}

// markRecovered closes the record that this job took over. Should this one have failed too, it is the one to resume.
func (j *Job) markRecovered() {
	if journal := j.editor.journal; j.plan.Recovers != "" && journal != nil {
		if err := journal.MarkRecovered(j.plan.Recovers); err != nil {
			j.warn(fmt.Sprintf("the journal still lists %s as unfinished: %v", j.plan.Recovers, err))
		}
	}
}
