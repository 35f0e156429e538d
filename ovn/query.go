package ovn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/ovn-org/libovsdb/ovsdb"
)

// ErrNoTable means that the server's schema lacks the table that was asked about.
var ErrNoTable = errors.New("the database has no such table")

// ask makes a request whose answer is small, and decodes that.
func (n *session) ask(ctx context.Context, method string, answer any, params ...any) error {
	ctx, cancel := n.source.replyContext(ctx)
	defer cancel()
	var reply []byte
	err := n.conn.roundTrip(ctx, method, func(d *decoder) (err error) {
		reply, err = d.raw()
		return err
	}, params...)
	if err != nil {
		return err
	}
	return json.Unmarshal(reply, answer)
}

// query runs one select.
func (n *session) query(ctx context.Context, operation ovsdb.Operation) ([]ovsdb.Row, error) {
	database := n.source.config.Database
	var results []ovsdb.OperationResult
	err := n.ask(ctx, "transact", &results, database.facts().schema, operation)
	if err == nil {
		_, err = ovsdb.CheckOperationResults(results, []ovsdb.Operation{operation})
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s's %s table: %w", database, operation.Table, err)
	}
	return results[0].Rows, nil
}

// rehearse offers the server a write and aborts it, to learn whether this connection may write.
func (n *session) rehearse(ctx context.Context) error {
	database := n.source.config.Database
	// It matches a row and leaves it as it is, since access control is by the row.
	operations := []ovsdb.Operation{{
		Op: ovsdb.OperationMutate, Table: database.String() + "_Global", Where: theGlobalRow(),
		Mutations: []ovsdb.Mutation{deleting("options", "ovnsight")},
	}, {Op: ovsdb.OperationAbort}}
	var results []ovsdb.OperationResult
	if err := n.ask(ctx, "transact", &results, database.facts().schema, operations[0], operations[1]); err != nil {
		return fmt.Errorf("%s is %w: %w", database, ErrNotConnected, err)
	}
	if len(results) == len(operations) && results[1].Error == "aborted" {
		return nil
	}
	return checkResults(operations, results)
}

// Rehearse reports why the server would refuse a write, if it would. It changes nothing.
func (w *Writer) Rehearse(ctx context.Context) error {
	n, err := w.source.live()
	if err != nil {
		return err
	}
	return n.rehearse(ctx)
}

// CompiledVIPs returns the vips column of each southbound Load_Balancer row of that name: what northd last made of
// the northbound rows. The table is not monitored, because only the end of an edit needs it.
func (s *Source) CompiledVIPs(ctx context.Context, name string) ([]map[string]string, error) {
	n, err := s.live()
	if err != nil {
		return nil, err
	}
	if !n.schema.has("Load_Balancer", "vips") {
		return nil, ErrNoTable
	}
	rows, err := n.query(ctx, ovsdb.Operation{
		Op: ovsdb.OperationSelect, Table: "Load_Balancer", Columns: []string{"_uuid", "vips"},
		Where: []ovsdb.Condition{ovsdb.NewCondition("name", ovsdb.ConditionEqual, name)},
	})
	if err != nil {
		return nil, err
	}
	var compiled []map[string]string
	for _, found := range rows {
		column, _ := found["vips"].(ovsdb.OvsMap)
		vips := map[string]string{}
		for vip, backends := range column.GoMap {
			vips[fmt.Sprint(vip)] = fmt.Sprint(backends)
		}
		compiled = append(compiled, vips)
	}
	return compiled, nil
}
