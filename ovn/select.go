package ovn

import (
	"context"
	"fmt"
	"slices"

	"github.com/ovn-org/libovsdb/ovsdb"

	"ovnsight/ovn/row"
)

// Select answers a query. A table that the server lacks has no rows, and a column no value.
func (s *Source) Select(ctx context.Context, query row.Query) (row.Answer, error) {
	n, err := s.live()
	if err != nil {
		return nil, err
	}
	operation := ovsdb.Operation{Op: ovsdb.OperationSelect, Table: query.Slot.Table(), Where: []ovsdb.Condition{}}
	operation.Columns = slices.DeleteFunc(slices.Concat(query.Columns[:], query.Within[:]), func(column string) bool {
		return column != "_uuid" && !n.schema.has(operation.Table, column)
	})
	for _, match := range query.Where {
		if match.Column == "" {
			continue
		} else if !n.schema.has(operation.Table, match.Column) {
			return nil, nil
		}
		operation.Where = append(operation.Where, conditionOf(match))
	}
	if len(n.schema.Tables[operation.Table].Columns) == 0 {
		return nil, nil
	}
	ctx, cancel := s.replyContext(ctx)
	defer cancel()
	reply := &selection{query: query}
	if err = n.conn.roundTrip(ctx, "transact", reply.read, s.config.Database.facts().schema, operation); err == nil {
		err = reply.refusal
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s's %s table: %w", s.config.Database, operation.Table, err)
	}
	return reply.answer, nil
}

// selection reads the reply to a select as it streams in, since a search passes over every row of a table.
type selection struct {
	query   row.Query
	answer  row.Answer
	refusal error
}

func (s *selection) read(d *decoder) error {
	return d.array(func() error {
		return d.object(func(name []byte) error {
			switch string(name) {
			case "rows":
				return d.array(func() error { return s.readRow(d) })
			case "error":
				words, err := d.text()
				s.refusal = fmt.Errorf("the server says: %s", printable(words))
				return err
			}
			return d.SkipValue()
		})
	})
}

func (s *selection) readRow(d *decoder) error {
	var found [2]string
	wanted := s.query.Within[0] == ""
	err := d.object(func(name []byte) (err error) {
		if at := slices.Index(s.query.Columns[:], string(name)); at >= 0 {
			found[at], err = d.atom()
			return err
		}
		value, err := d.ReadValue()
		wanted = wanted || s.query.Mention.In(string(value))
		return err
	})
	if wanted {
		s.answer = append(s.answer, found)
	}
	return err
}

// atom reads a string, a number or an optional UUID as text.
func (d *decoder) atom() (string, error) {
	switch d.PeekKind() {
	case '"':
		return d.text()
	case '[':
		var id row.UUID
		if err := d.reference(&id); err != nil || id.IsZero() {
			return "", err
		}
		return id.String(), nil
	}
	value, err := d.ReadValue()
	return string(value), err
}
