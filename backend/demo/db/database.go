// Package db is the demo's OVSDB server: an in-memory store with the integrity rules of RFC 7047,
// served over JSON-RPC with monitor_cond and update2.
//
// The demo's own services use the store through View and Update; clients reach the same rows through
// a Server. It differs from ovsdb-server in that a wait never blocks, rows have no _version, and there
// are no locks, arithmetic mutations but +=, or older kinds of monitor.
package db

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"
)

// Database holds the rows of one schema. It is safe for concurrent use.
type Database struct {
	schema Schema

	mu         sync.Mutex
	tables     map[string]*table
	strongRefs map[string]int
	inserted   int
	version    int
	refused    error
	monitors   []*monitor
	watchers   []chan<- struct{}

	// The open transaction: the rows that it touched as they were before (nil for new ones), and
	// those that it may have left without a reference.
	before   map[*Row]Columns
	released []rowRef
}

type table struct {
	tableSchema
	name  string
	rows  map[string]*Row
	byKey map[string][]*Row
}

type rowRef struct{ table, id string }

// New returns an empty database.
func New(schema Schema) *Database {
	d := &Database{schema: schema, tables: map[string]*table{}, strongRefs: map[string]int{}}
	for name, t := range schema.tables {
		d.tables[name] = &table{tableSchema: t, name: name, rows: map[string]*Row{}, byKey: map[string][]*Row{}}
	}
	return d
}

// Tx gives access to rows. Neither it nor its rows may be used once View or Update has returned.
type Tx struct{ d *Database }

// View runs read on a consistent state.
func (d *Database) View(read func(Tx)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	read(Tx{d})
}

// Update runs change as one transaction. If that breaks a constraint, nothing changes and Err says why.
func (d *Database) Update(change func(Tx)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.begin()
	change(Tx{d})
	if err := d.commit(); err != nil && d.refused == nil {
		d.refused = fmt.Errorf("%s refused a transaction of the demo's own: %w", d.schema.name, err)
	}
}

// Err returns the reason for the first refusal of an Update, if there was one.
func (d *Database) Err() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.refused
}

// Version counts the transactions that changed something.
func (d *Database) Version() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.version
}

// Watch signals on changed after each change, without ever waiting for the receiver.
func (d *Database) Watch(changed chan<- struct{}) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.watchers = append(d.watchers, changed)
}

// All yields a table's rows in no particular order.
func (tx Tx) All(table string) iter.Seq[*Row] { return maps.Values(tx.d.tables[table].rows) }

// Rows returns a table's rows, oldest first.
func (tx Tx) Rows(table string) []*Row { return slices.SortedFunc(tx.All(table), byAge) }

func byAge(a, b *Row) int { return cmp.Compare(a.serial, b.serial) }

// Get returns the row with that id, or nil.
func (tx Tx) Get(table, id string) *Row { return tx.d.tables[table].rows[id] }

// FindAll returns the rows whose key columns (for most tables, the name) have these values, oldest first.
func (tx Tx) FindAll(table string, key ...string) []*Row {
	return slices.SortedFunc(slices.Values(tx.d.tables[table].byKey[joinKey(key)]), byAge)
}

// Find returns the first row of FindAll, or nil.
func (tx Tx) Find(table string, key ...string) *Row {
	if rows := tx.FindAll(table, key...); len(rows) > 0 {
		return rows[0]
	}
	return nil
}

// Insert adds a row. Unless its table is a root, something must refer to it by the end of the transaction.
func (tx Tx) Insert(table string, columns Columns) *Row {
	return tx.d.insert(tx.d.tables[table], uuid.NewString(), columns)
}

func (d *Database) insert(t *table, id string, columns Columns) *Row {
	d.inserted++
	row := &Row{ID: id, db: d, table: t, serial: d.inserted}
	complete := make(Columns, len(t.columns))
	for name, c := range t.columns {
		complete[name] = c.zero()
	}
	maps.Copy(complete, columns)
	row.replace(complete)
	d.released = append(d.released, rowRef{t.name, id})
	return row
}

func joinKey(parts []string) string { return strings.Join(parts, "\x00") }

func (t *table) keyOf(columns Columns) string {
	parts := make([]string, len(t.key))
	for i, name := range t.key {
		parts[i] = columns[name].scalar()
	}
	return joinKey(parts)
}
