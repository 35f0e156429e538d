package ovn

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// raftRecord is a record of a clustered file. The first holds a snapshot; the others hold a log entry,
// the index up to which entries are committed, or something that does not bear on the rows.
type raftRecord struct {
	snapshot  bool
	index     int // of the entry, or of the last entry in the snapshot
	committed int
	data      []byte
}

// replayClustered applies the snapshot and the committed entries, as the member itself would serve them.
// An entry waits until it is committed, because a new leader may overwrite it.
func (l *fileLog) replayClustered() error {
	first, err := l.nextRaftRecord()
	if err != nil {
		return err
	}
	if !first.snapshot {
		return fail(StageFile, "use the file of another member", "its server has not joined its cluster yet, so it holds no data")
	}
	applied := first.index
	var waiting [][]byte // the entries after applied
	for err = l.commit(); err == nil; {
		var record raftRecord
		record, err = l.nextRaftRecord()
		if err != nil {
			break
		}
		if record.index > applied+len(waiting)+1 || record.index != 0 && record.index <= applied {
			return l.records.invalid(fmt.Errorf("log entry %d does not follow entry %d", record.index, applied+len(waiting)))
		}
		if record.index != 0 {
			waiting = append(waiting[:record.index-applied-1], record.data)
		}
		for ; applied < record.committed && len(waiting) > 0 && err == nil; applied++ {
			err = l.applyEntry(waiting[0])
			waiting[0], waiting = nil, waiting[1:]
		}
	}
	if errors.Is(err, io.EOF) && slices.ContainsFunc(waiting, func(data []byte) bool { return data != nil }) {
		l.warning = "its log ends with changes that this member had not seen its cluster confirm; they are left out"
	}
	return err
}

func (l *fileLog) nextRaftRecord() (record raftRecord, err error) {
	err = l.records.next(func(d *decoder) error {
		return d.object(func(name []byte) (err error) {
			switch first := l.records.count == 1; {
			case first && string(name) == "prev_data":
				record.snapshot = true
				return l.stageEntry(d)
			case first && string(name) == "prev_index", string(name) == "index":
				record.index, err = d.integer()
			case string(name) == "commit_index":
				record.committed, err = d.integer()
			case string(name) == "data":
				l.records.longest = maxEntrySize
				record.data, err = d.raw()
			default:
				err = d.SkipValue()
			}
			return err
		})
	})
	return record, err
}

func (l *fileLog) applyEntry(data []byte) error {
	if data == nil {
		return nil
	}
	l.records.decoder.Reset(bytes.NewBuffer(data), lenient)
	if err := l.stageEntry(l.records.decoder); err != nil {
		return l.records.invalid(err)
	}
	return l.commit()
}

// stageEntry reads [schema, transaction]. With a schema, the transaction holds the whole database anew;
// or, from Open vSwitch 3.2, it is null and the rows that are there are converted.
func (l *fileLog) stageEntry(d *decoder) error {
	if err := d.token('['); err != nil {
		return err
	}
	converts := d.PeekKind() != 'n'
	readSchema := (*decoder).SkipValue
	if converts {
		readSchema = l.readSchema
	}
	if err := readSchema(d); err != nil {
		return err
	}
	if l.tables == nil {
		return errors.New("the snapshot has no schema")
	}
	hasRows := d.PeekKind() != 'n'
	for _, t := range l.tables.replica {
		_, tableStays := l.schema.Tables[t.spec().name]
		if converts && (hasRows || !tableStays) {
			t.stageRestart()
		} else if converts {
			t.keepColumns(t.spec().columns(&l.schema))
		}
	}
	readRows := (*decoder).SkipValue
	if hasRows {
		readRows = l.stageTransaction
	}
	if err := readRows(d); err != nil {
		return err
	}
	return d.token(']')
}
