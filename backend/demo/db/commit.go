package db

import (
	"fmt"
	"maps"
)

const (
	constraintViolation = "constraint violation"
	integrityViolation  = "referential integrity violation"
	syntaxError         = "syntax error"
)

// protocolError is an error as OVSDB reports it.
type protocolError struct {
	Kind    string `json:"error"`
	Details string `json:"details"`
}

func (e *protocolError) Error() string { return e.Kind + ": " + e.Details }

func failure(kind, format string, args ...any) error {
	return &protocolError{Kind: kind, Details: fmt.Sprintf(format, args...)}
}

func (d *Database) begin() {
	d.before, d.released = map[*Row]Columns{}, nil
}

func (d *Database) rollback() {
	for row, columns := range d.before {
		row.replace(columns)
	}
	d.before = nil
}

func (d *Database) commit() error {
	if err := d.checkStrongRefs(); err != nil {
		d.rollback()
		return err
	}
	d.collectGarbage()
	d.dropWeakRefs()
	if err := d.checkIndexes(); err != nil {
		d.rollback()
		return err
	}
	changed := d.before
	d.before = nil
	maps.DeleteFunc(changed, func(row *Row, before Columns) bool { return maps.EqualFunc(before, row.columns, maps.Equal) })
	if len(changed) == 0 {
		return nil
	}
	d.version++
	for _, m := range d.monitors {
		m.notify(changed)
	}
	for _, watcher := range d.watchers {
		select {
		case watcher <- struct{}{}:
		default:
		}
	}
	return nil
}

// checkStrongRefs runs before garbage collection, as in ovsdb-server: a row cannot be deleted outright while
// anything still refers to it, even if that referrer is about to be collected.
func (d *Database) checkStrongRefs() error {
	for row := range d.before {
		if count := d.strongRefs[row.ID]; row.columns == nil && count > 0 {
			return failure(integrityViolation,
				"cannot delete %s row %s because of %d remaining reference(s)", row.table.name, row.ID, count)
		}
		for name, c := range row.table.columns {
			if c.key.refTable == "" || c.key.weak {
				continue
			}
			for id := range row.columns[name] {
				if d.tables[c.key.refTable].rows[id] == nil {
					return failure(integrityViolation, "Table %s column %s row %s references nonexistent row %s in table %s.",
						row.table.name, name, row.ID, id, c.key.refTable)
				}
			}
		}
	}
	return nil
}

func (d *Database) collectGarbage() {
	for len(d.released) > 0 {
		ref := d.released[0]
		d.released = d.released[1:]
		t := d.tables[ref.table]
		if row := t.rows[ref.id]; row != nil && !t.root && d.strongRefs[ref.id] == 0 {
			row.Delete()
		}
	}
}

func (d *Database) dropWeakRefs() {
	shrunk := map[string]bool{}
	for row := range d.before {
		if row.columns == nil {
			shrunk[row.table.name] = true
		}
	}
	for _, t := range d.tables {
		for name, c := range t.columns {
			if c.key.weak && shrunk[c.key.refTable] {
				for _, row := range t.rows {
					d.dropDangling(row, name)
				}
			}
		}
	}
	for row := range d.before {
		for name, c := range row.table.columns {
			if c.key.weak {
				d.dropDangling(row, name)
			}
		}
	}
}

func (d *Database) dropDangling(row *Row, column string) {
	target := d.tables[row.table.columns[column].key.refTable]
	for id := range row.Get(column) {
		if target.rows[id] == nil {
			row.Remove(column, id)
		}
	}
}

func (d *Database) checkIndexes() error {
	for row := range d.before {
		t := row.table
		if t.unique && row.columns != nil && len(t.byKey[t.keyOf(row.columns)]) > 1 {
			return failure(constraintViolation,
				"Transaction causes multiple rows in %q table to have identical values for index on %q.", t.name, t.key)
		}
	}
	return nil
}
