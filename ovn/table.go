package ovn

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/ovn-org/libovsdb/ovsdb"

	"ovnsight/ovn/row"
)

// table is the replica of one OVSDB table, whatever its row type. Changes are staged, and then committed or
// discarded together, so that a message or a record that breaks off leaves no trace.
type table interface {
	spec() *tableSpec
	blank() table
	// stage decodes a row's columns: onto the present row, or onto an empty one.
	stage(d *decoder, id row.UUID, how update) error
	stageDelete(id row.UUID)
	// stageRestart deletes every row that is not staged again before the commit.
	stageRestart()
	restarting() bool
	has(id row.UUID) bool
	// commit reports whether any row changed, and records those that did in changes unless that is nil.
	commit(changes *row.Changes) bool
	discard()
	// export records every row in changes.
	export(changes *row.Changes)
	// exportReplaced records in changes the rows that the commit would change or delete.
	exportReplaced(changes *row.Changes)
	// reduceToChanges turns after, which holds whole rows, into what has changed since before.
	reduceToChanges(before, after *row.Changes)
	// encode commits the table's rows of changes, and appends them to a transaction as differences.
	encode(to []byte, changes *row.Changes) []byte
	// keepColumns stages every row with the fields of all other columns cleared.
	keepColumns(columns []string)
	overlaps(a, b *row.Changes) bool
	merge(into, from *row.Changes)
}

// update says how columns relate to the row that is already there.
type update uint8

const (
	newRow     update = iota // they are all of it
	newColumns               // they replace its own
	columnDiff               // sets and maps hold only what changed
)

// tableSpec says what is asked of the server.
type tableSpec struct {
	name   string
	part   row.Part
	where  []ovsdb.Condition // a row is wanted if it meets any
	fields map[string][]int  // by column
	order  []string          // the columns, for a LogWriter
	row    reflect.Type
	meta   []int

	// A large table is loaded in pieces. firstPiece is a condition that a good share of its rows meet. With costlyRows
	// the rows are asked for by UUID, which doubles the server's work and bounds each request.
	firstPiece *ovsdb.Condition
	costlyRows bool
}

// columns lists the wanted columns that the schema has.
func (t *tableSpec) columns(s *schema) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.fields)), func(column string) bool { return !s.has(t.name, column) })
}

// tableOf implements table for a struct with row.Meta and ovsdb tags.
type tableOf[Row identified] struct {
	tableSpec
	slot    func(*row.Changes) *row.Table[Row]
	rows    sortedRows[Row]
	staged  row.Table[Row]
	restart bool
}

func newTable[Row identified](
	name string, part row.Part, slot func(*row.Changes) *row.Table[Row], where ...ovsdb.Condition,
) *tableOf[Row] {
	t := &tableOf[Row]{tableSpec: tableSpec{name: name, part: part, where: where, fields: map[string][]int{}}, slot: slot}
	t.row = reflect.TypeFor[Row]()
	for _, field := range reflect.VisibleFields(t.row) {
		if column := field.Tag.Get("ovsdb"); column != "" {
			t.fields[column] = field.Index
		} else if field.Type == reflect.TypeFor[row.Meta]() {
			t.meta = field.Index
		}
	}
	return t
}

func (t *tableOf[Row]) startingWith(column string, value any) *tableOf[Row] {
	t.firstPiece = new(ovsdb.NewCondition(column, ovsdb.ConditionEqual, value))
	return t
}

func (t *tableOf[Row]) costly() *tableOf[Row] {
	t.costlyRows = true
	return t
}

func (t *tableOf[Row]) spec() *tableSpec { return &t.tableSpec }

func (t *tableOf[Row]) current(id row.UUID) *Row {
	if staged, found := t.staged[id]; found || t.restart {
		return staged
	}
	return t.rows.get(id)
}

func (t *tableOf[Row]) has(id row.UUID) bool { return t.current(id) != nil }

func (t *tableOf[Row]) stage(d *decoder, id row.UUID, how update) error {
	next := new(Row)
	if how != newRow {
		old := t.current(id)
		if old == nil {
			return fmt.Errorf("row %s of %s was changed but never added", id, t.name)
		}
		*next = *old
	}
	fields := reflect.ValueOf(next).Elem()
	meta, _ := reflect.TypeAssert[*row.Meta](fields.FieldByIndex(t.meta).Addr())
	meta.UUID = id
	err := d.object(func(column []byte) error {
		index, wanted := t.fields[string(column)]
		if !wanted {
			return d.SkipValue()
		}
		err := d.column(fields.FieldByIndex(index).Addr().Interface(), how == columnDiff)
		if problem, ok := errors.AsType[mismatch](err); ok {
			meta.Unreadable = fmt.Sprintf("column %s: %v", fields.Type().FieldByIndex(index).Tag.Get("ovsdb"), problem)
			return nil
		}
		return err
	})
	if err == nil {
		put(&t.staged, id, next)
	}
	return err
}

func (t *tableOf[Row]) stageDelete(id row.UUID) { put(&t.staged, id, nil) }
func (t *tableOf[Row]) stageRestart()           { t.staged, t.restart = nil, true }
func (t *tableOf[Row]) restarting() bool        { return t.restart }
func (t *tableOf[Row]) discard()                { t.staged, t.restart = nil, false }

// keepRealChanges leaves staged only what differs from the present rows. A transaction that changes only columns
// that are not read stages an equal row.
func (t *tableOf[Row]) keepRealChanges() {
	if t.restart {
		for id := range t.rows.all {
			if _, kept := t.staged[id]; !kept {
				t.stageDelete(id)
			}
		}
		t.restart = false
	}
	for id, next := range t.staged {
		if old := t.rows.get(id); old == next || old != nil && reflect.DeepEqual(old, next) {
			delete(t.staged, id)
		}
	}
}

func (t *tableOf[Row]) commit(changes *row.Changes) bool {
	t.keepRealChanges()
	changed := t.staged
	t.discard()
	if len(changed) == 0 {
		return false
	}
	t.rows.apply(changed)
	if changes != nil {
		*t.slot(changes) = changed
	}
	return true
}

func (t *tableOf[Row]) export(changes *row.Changes) {
	if len(t.rows) > 0 {
		*t.slot(changes) = make(row.Table[Row], len(t.rows))
		maps.Insert(*t.slot(changes), t.rows.all)
	}
}

func (t *tableOf[Row]) exportReplaced(changes *row.Changes) {
	t.keepRealChanges()
	for id := range t.staged {
		if old := t.rows.get(id); old != nil {
			put(t.slot(changes), id, old)
		}
	}
}

func (t *tableOf[Row]) reduceToChanges(before, after *row.Changes) {
	for id, old := range *t.slot(before) {
		if next := (*t.slot(after))[id]; next == nil {
			put(t.slot(after), id, nil)
		} else if reflect.DeepEqual(old, next) {
			delete(*t.slot(after), id)
		}
	}
}

func (t *tableOf[Row]) keepColumns(columns []string) {
	for id, old := range t.rows.all {
		next := *old
		for column, index := range t.fields {
			if !slices.Contains(columns, column) {
				reflect.ValueOf(&next).Elem().FieldByIndex(index).SetZero()
			}
		}
		put(&t.staged, id, &next)
	}
}

func (t *tableOf[Row]) overlaps(a, b *row.Changes) bool {
	earlier := *t.slot(a)
	for id := range *t.slot(b) {
		if _, found := earlier[id]; found {
			return true
		}
	}
	return false
}

func (t *tableOf[Row]) merge(into, from *row.Changes) {
	for id, r := range *t.slot(from) {
		put(t.slot(into), id, r)
	}
}

func put[Row any](rows *row.Table[Row], id row.UUID, r *Row) {
	if *rows == nil {
		*rows = row.Table[Row]{}
	}
	(*rows)[id] = r
}
