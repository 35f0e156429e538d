package ovn

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"ovnsight/ovn/row"
)

// fileLog replays a database file. The server logs a transaction after it has collected garbage and cleared
// weak references, so those effects are in the log and need no repeating.
type fileLog struct {
	db      Database
	parts   row.Part
	records *recordReader
	tables  *fileTables
	schema  schema
	warning string
	// each, if set, is given every transaction as it is committed.
	each func(Transaction) error

	// date is the latest of the dates so far, and written the last.
	date, written time.Time
	comment       string
	// _is_diff may come after the tables, so changes of existing rows are decoded once the whole transaction is read.
	modified []modification
	isDiff   bool
}

type modification struct {
	table   table
	id      row.UUID
	columns []byte
}

func readLog(r io.Reader, db Database, parts row.Part) (*fileLog, error) {
	l := &fileLog{db: db, parts: parts}
	return l, l.read(r)
}

// read replays a file. Rows that are there from an earlier file stay only if its first transaction has them too.
func (l *fileLog) read(r io.Reader) error {
	content, err := unpack(r)
	if err != nil {
		return err
	}
	l.records, l.warning, l.date = &recordReader{in: content, decoder: newDecoder(content)}, "", time.Time{}
	l.modified, l.isDiff, l.comment, l.written = nil, false, "", time.Time{}
	l.records.decoder.ids = holdIDs()
	if start, _ := content.Peek(len("OVSDB CLUSTER")); string(start) == "OVSDB CLUSTER" {
		err = l.replayClustered()
	} else {
		err = l.replayStandalone()
	}
	// The first record with rows is the whole database as of its last compaction.
	hasRows := l.records.count > 2 || l.records.clustered && l.records.count > 1
	switch {
	case errors.Is(err, errCutOff) && !hasRows:
		return fail(StageFile, cureCopy, "it is cut off in record %d, before any rows are complete", l.records.count)
	case errors.Is(err, errCutOff):
		l.warning = fmt.Sprintf("the last record (%d) is cut off, so the latest changes are missing; "+
			"what precedes it is shown", l.records.count)
	case !errors.Is(err, io.EOF):
		return err
	}
	return nil
}

func (l *fileLog) link(path string) row.Link {
	link := row.Link{
		State: row.File, Since: time.Now(), Remote: path, AsOf: l.date,
		Loaded: l.tables.parts, Schema: printable(l.schema.Version), SessionChassis: l.schema.hasSessionChassis(),
	}
	if l.warning != "" {
		link.Problem = printable(path) + ": " + l.warning
	}
	return link
}

// replayStandalone reads a schema and then transactions. Like replayClustered, it ends with io.EOF.
func (l *fileLog) replayStandalone() error {
	err := l.records.next(l.readSchema)
	if err == nil {
		for _, t := range l.tables.replica {
			t.stageRestart()
		}
	}
	for err == nil {
		err = l.records.next(l.stageTransaction)
		if err == nil {
			err = l.commit()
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
		l.chooseTables()
		return nil
	case other.schema:
		return fail(StageFile, "are --nb and --sb swapped?", "it holds the %s database, not the %s one", other.long, want.long)
	}
	return fail(StageFile, cureWhichFile, "it holds the database %.80q, not %s", l.schema.Name, want.schema)
}

// chooseTables keeps the tables, and so their rows, unless the schema calls for others.
func (l *fileLog) chooseTables() {
	switch {
	case l.schema.Cksum == recordedMark:
		if parts := recordedParts(&l.schema, l.parts); l.tables == nil || l.tables.parts != parts {
			l.tables = &fileTables{replica: recordedReplica(parts), parts: parts}
		}
	case l.tables == nil:
		l.tables = newFileTables(l.parts)
	}
}

// readDate keeps the dates in order, whatever the server's clock did: a log's order is that of its records.
func (l *fileLog) readDate(d *decoder) error {
	if d.PeekKind() != '0' {
		return d.SkipValue()
	}
	token, err := d.ReadToken()
	if err != nil {
		return err
	}
	stamp, _ := strconv.ParseInt(token.String(), 10, 64)
	if stamp > 0 {
		l.written = time.UnixMilli(stamp)
	}
	if l.written.After(l.date) {
		l.date = l.written
	}
	return nil
}

func (l *fileLog) stageTransaction(d *decoder) error {
	return d.object(func(name []byte) (err error) {
		switch key := string(name); {
		case key == "_is_diff":
			l.isDiff, err = d.boolean()
			return err
		case key == "_date":
			return l.readDate(d)
		case key == "_comment" && l.each != nil && d.PeekKind() == '"':
			l.comment, err = d.text()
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
	d.ids = nil // the first transaction holds nearly all rows, and a log can be far longer than its database is large
	for _, m := range l.modified {
		d.Reset(bytes.NewBuffer(m.columns), lenient)
		if err := m.table.stage(d, m.id, how); err != nil {
			return l.records.invalid(err)
		}
	}
	l.modified, l.isDiff = l.modified[:0], false
	if l.each == nil {
		l.tables.commit(l.db.facts().parts, nil)
		return nil
	}
	transaction := Transaction{At: l.date, Written: l.written, Comment: l.comment, Update: row.Update{Link: l.link(""), Changes: l.tables.take()}}
	l.comment = ""
	return l.each(transaction)
}
