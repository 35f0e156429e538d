package ovn

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"ovnsight/ovn/row"
)

// fileLog replays a database file. The server logs a transaction after it has collected garbage and cleared
// weak references, so those effects are in the log and need no repeating.
type fileLog struct {
	db      Database
	records *recordReader
	tables  *fileTables
	schema  schema
	warning string

	// A transaction says whether it holds diffs only somewhere among its tables, so changes of existing rows wait.
	modified []modification
	isDiff   bool
}

type modification struct {
	table   table
	id      row.UUID
	columns []byte
}

func readLog(r io.Reader, db Database, parts row.Part) (*fileLog, error) {
	content, err := unpack(r)
	if err != nil {
		return nil, err
	}
	l := &fileLog{db: db, tables: newFileTables(parts), records: &recordReader{in: content, decoder: newDecoder(content)}}
	if start, _ := content.Peek(len("OVSDB CLUSTER")); string(start) == "OVSDB CLUSTER" {
		err = l.replayClustered()
	} else {
		err = l.replayStandalone()
	}
	// The first record with rows is the whole database as of its last compaction.
	hasRows := l.records.count > 2 || l.records.clustered && l.records.count > 1
	switch {
	case errors.Is(err, errCutOff) && !hasRows:
		return nil, fail(StageFile, cureCopy, "it is cut off in record %d, before any rows are complete", l.records.count)
	case errors.Is(err, errCutOff):
		l.warning = fmt.Sprintf("the last record (%d) is cut off, so the latest changes are missing; "+
			"what precedes it is shown", l.records.count)
	case !errors.Is(err, io.EOF):
		return nil, err
	}
	return l, nil
}

// replayStandalone reads a schema and then transactions. Like replayClustered, it ends with io.EOF.
func (l *fileLog) replayStandalone() error {
	err := l.records.next(l.readSchema)
	for err == nil {
		if err = l.records.next(l.stageTransaction); err == nil {
			err = l.records.invalid(l.commit())
		}
	}
	return err
}

func (l *fileLog) readSchema(d *decoder) error {
	l.schema = schema{}
	if err := d.unmarshal(&l.schema); err != nil {
		return err
	}
	want, other := l.db.facts(), l.db.other().facts()
	switch l.schema.Name {
	case want.schema:
		return nil
	case other.schema:
		return fail(StageFile, "are --nb and --sb swapped?", "it holds the %s database, not the %s one", other.long, want.long)
	}
	return fail(StageFile, cureWhichFile, "it holds the database %.80q, not %s", l.schema.Name, want.schema)
}

func (l *fileLog) stageTransaction(d *decoder) error {
	return d.object(func(name []byte) (err error) {
		if string(name) == "_is_diff" {
			l.isDiff, err = d.boolean()
			return err
		}
		t := l.tables.named(name)
		if t == nil {
			return d.SkipValue()
		}
		return eachRow(d, func(id row.UUID) error { return l.stageRow(d, t, id) })
	})
}

func (l *fileLog) stageRow(d *decoder, t table, id row.UUID) error {
	switch {
	case d.PeekKind() == 'n':
		t.stageDelete(id)
		return d.SkipValue()
	case !t.has(id):
		return t.stage(d, id, newRow)
	}
	columns, err := d.raw()
	l.modified = append(l.modified, modification{t, id, columns})
	return err
}

func (l *fileLog) commit() error {
	how := newColumns
	if l.isDiff {
		how = columnDiff
	}
	d := l.records.decoder
	for _, m := range l.modified {
		d.Reset(bytes.NewBuffer(m.columns), lenient)
		if err := m.table.stage(d, m.id, how); err != nil {
			return err
		}
	}
	l.modified, l.isDiff = l.modified[:0], false
	l.tables.commit(l.db.facts().parts, nil)
	return nil
}
