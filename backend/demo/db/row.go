package db

import (
	"maps"
	"slices"
	"strconv"
)

// Row is a live row. It may be read inside View or Update, and changed inside Update.
type Row struct {
	ID string

	db      *Database
	table   *table
	serial  int
	columns Columns // replaced on every change, never edited; nil once the row is deleted
}

// Get returns a column's value.
func (r *Row) Get(column string) Datum { return r.columns[column] }

// Text returns a scalar or optional column as text, which is empty if the column is.
func (r *Row) Text(column string) string { return r.columns[column].scalar() }

// Int returns an integer column, or zero if it is empty.
func (r *Row) Int(column string) int {
	n, _ := strconv.Atoi(r.Text(column))
	return n
}

// Name returns the name column.
func (r *Row) Name() string { return r.Text("name") }

// IDs returns the external_ids column.
func (r *Row) IDs() Datum { return r.columns["external_ids"] }

// Refs returns the rows that a column refers to, oldest first.
func (r *Row) Refs(column string) []*Row {
	target := r.db.tables[r.table.columns[column].key.refTable]
	var rows []*Row
	for id := range r.columns[column] {
		if row := target.rows[id]; row != nil {
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, byAge)
	return rows
}

// Set replaces a column's value. The caller must not change value afterwards.
func (r *Row) Set(column string, value Datum) {
	if r.columns == nil || maps.Equal(r.columns[column], value) {
		return
	}
	changed := maps.Clone(r.columns)
	changed[column] = value
	r.replace(changed)
}

// Put sets one key of a map column.
func (r *Row) Put(column, key, value string) { r.Set(column, r.Get(column).With(key, value)) }

// Link adds target to a column of references.
func (r *Row) Link(column string, target *Row) { r.Put(column, target.ID, "") }

// Remove takes one key out of a map column, or one element out of a set.
func (r *Row) Remove(column, key string) { r.Set(column, r.Get(column).Without(key)) }

// Delete deletes the row.
func (r *Row) Delete() { r.replace(nil) }

// replace is the only place where rows change, so it alone keeps the undo log, the index and the reference counts.
func (r *Row) replace(after Columns) {
	d, t, before := r.db, r.table, r.columns
	if _, touched := d.before[r]; !touched {
		d.before[r] = before
	}
	r.columns = after
	if after == nil {
		delete(t.rows, r.ID)
	} else {
		t.rows[r.ID] = r
	}
	r.reindex(before, after)
	for name, c := range t.columns {
		if c.key.refTable == "" || c.key.weak {
			continue
		}
		for id := range diff(before[name], after[name]) {
			if after[name].Has(id) {
				d.strongRefs[id]++
				continue
			}
			d.strongRefs[id]--
			if d.strongRefs[id] == 0 {
				delete(d.strongRefs, id)
				d.released = append(d.released, rowRef{c.key.refTable, id})
			}
		}
	}
}

func (r *Row) reindex(before, after Columns) {
	t := r.table
	if t.key == nil {
		return
	}
	if before != nil {
		key := t.keyOf(before)
		t.byKey[key] = slices.DeleteFunc(t.byKey[key], func(other *Row) bool { return other == r })
		if len(t.byKey[key]) == 0 {
			delete(t.byKey, key)
		}
	}
	if after != nil {
		key := t.keyOf(after)
		t.byKey[key] = append(t.byKey[key], r)
	}
}

// value reads a column from one version of the row; unlike Get, it also knows _uuid.
func (r *Row) value(version Columns, column string) Datum {
	if column == uuidColumn {
		return Of(r.ID)
	}
	return version[column]
}
