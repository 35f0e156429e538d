package ovn

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/ovn-org/libovsdb/ovsdb"

	"ovnsight/ovn/row"
)

// Select answers queries in one transaction, so that all of them see the database at the same moment.
// A table that the server lacks has no rows, and a column no value. The rows are not kept current.
func (s *Source) Select(ctx context.Context, queries ...row.Query) (row.Selection, error) {
	n, err := s.live()
	if err != nil {
		return row.Selection{}, err
	}
	database := s.config.Database
	reply := &selection{queries: queries, answers: make([]row.Answer, len(queries)), tables: map[slotForm]table{}}
	params := []any{database.facts().schema}
	for i, query := range queries {
		if operation, possible := reply.operation(&n.schema, query); possible {
			params, reply.sent = append(params, operation), append(reply.sent, i)
		}
	}
	if len(reply.sent) > 0 {
		ctx, cancel := s.replyContext(ctx)
		defer cancel()
		err = n.conn.roundTrip(ctx, "transact", reply.read, params...)
	}
	if err == nil {
		err = reply.refusal
	}
	if err != nil {
		return row.Selection{}, fmt.Errorf("cannot read from %s: %w", database, err)
	}
	found := row.Selection{Answers: reply.answers}
	for key, t := range reply.tables {
		if key.form == row.WithoutPorts {
			t.commit(&found.WithoutPorts)
		} else {
			t.commit(&found.WholeRows)
		}
	}
	return found, nil
}

// slotTables holds an empty table of each slot, with all its columns.
var slotTables = sync.OnceValue(func() map[row.Slot]table {
	tables := map[row.Slot]table{}
	for _, t := range newReplica(North.facts().parts | South.facts().parts) {
		tables[t.spec().slot()] = t
	}
	return tables
})

// blank returns a table of the same kind with no rows.
func (t *tableOf[Row]) blank() table { return &tableOf[Row]{tableSpec: t.tableSpec, slot: t.slot} }

type slotForm struct {
	slot row.Slot
	form row.Form
}

// selection reads the reply to some selects as it streams in, since a search passes over every row of a table.
type selection struct {
	queries []row.Query
	// sent holds the index of each operation's query.
	sent    []int
	answers []row.Answer
	tables  map[slotForm]table
	refusal error
}

func (s *selection) tableOf(query row.Query) table {
	key := slotForm{query.Slot, query.Form}
	if s.tables[key] == nil {
		s.tables[key] = slotTables()[query.Slot].blank()
	}
	return s.tables[key]
}

// operation reports false for a query that can find nothing in this schema.
func (s *selection) operation(schema *schema, query row.Query) (ovsdb.Operation, bool) {
	name := query.Slot.Table()
	lacks := func(column string) bool { return column != "_uuid" && !schema.has(name, column) }
	operation := ovsdb.Operation{Op: ovsdb.OperationSelect, Table: name, Where: []ovsdb.Condition{}}
	if query.Form == row.Values {
		operation.Columns = slices.DeleteFunc(slices.Concat(query.Columns[:], query.Within[:]), lacks)
	} else {
		operation.Columns = slices.DeleteFunc(append(s.tableOf(query).spec().columns(schema), "_uuid"), func(column string) bool {
			return query.Form == row.WithoutPorts && column == "ports"
		})
	}
	for _, match := range query.Where {
		if match.Column == "" {
			continue
		}
		if lacks(match.Column) {
			return operation, false
		}
		operation.Where = append(operation.Where, conditionOf(match))
	}
	return operation, len(schema.Tables[name].Columns) > 0
}

func (s *selection) read(d *decoder) error {
	results := 0
	err := d.array(func() error {
		results++
		if d.PeekKind() == 'n' { // the operations after one that failed
			return d.SkipValue()
		}
		return d.object(func(name []byte) error {
			switch {
			case string(name) == "rows" && results <= len(s.sent):
				return d.array(func() error { return s.readRow(d, s.sent[results-1]) })
			case string(name) == "error":
				words, err := d.text()
				s.refusal = fmt.Errorf("the server says: %s", printable(words))
				return err
			}
			return d.SkipValue()
		})
	})
	if s.refusal == nil && results < len(s.sent) {
		s.refusal = fmt.Errorf("the server answered %d of %d selects", results, len(s.sent))
	}
	return err
}

func (s *selection) readRow(d *decoder, index int) error {
	query := s.queries[index]
	if query.Form == row.Values {
		return s.readValues(d, index)
	}
	// A table needs the row's id before its columns, and the server puts it anywhere among them.
	columns, err := d.raw()
	if err != nil {
		return err
	}
	var id row.UUID
	first := d.over(bytes.NewBuffer(columns))
	err = first.object(func(name []byte) error {
		if string(name) == "_uuid" {
			return first.reference(&id)
		}
		return first.SkipValue()
	})
	if err != nil {
		return err
	}
	s.answers[index] = append(s.answers[index], [2]string{id.String()})
	return s.tableOf(query).stage(d.over(bytes.NewBuffer(columns)), id, newRow)
}

func (s *selection) readValues(d *decoder, index int) error {
	query := &s.queries[index]
	var found [2]string
	wanted := query.Within[0] == ""
	err := d.object(func(name []byte) (err error) {
		if at := slices.Index(query.Columns[:], string(name)); at >= 0 {
			found[at], err = d.atom()
			return err
		}
		value, err := d.ReadValue()
		wanted = wanted || query.Mention.In(string(value))
		return err
	})
	if wanted {
		s.answers[index] = append(s.answers[index], found)
	}
	return err
}

// atom reads a string, a number or a set of UUIDs as text.
func (d *decoder) atom() (string, error) {
	switch d.PeekKind() {
	case '"':
		return d.text()
	case '[':
		ids, err := d.uuids(nil, false)
		words := make([]string, len(ids))
		for i, id := range ids {
			words[i] = id.String()
		}
		return strings.Join(words, " "), err
	}
	value, err := d.ReadValue()
	return string(value), err
}
