package ovn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/ovn-org/libovsdb/ovsdb"

	"ovnsight/ovn/row"
)

// The ways in which a write can fail. Test for them with errors.Is.
var (
	// ErrChanged means that a guard failed and nothing was written. Derive the write again from the new rows.
	ErrChanged = errors.New("the rows changed after they were read")
	// ErrNoWrites means that the server lets this connection only read.
	ErrNoWrites = errors.New("the server takes no writes on this connection")
	// ErrNotConnected means that nothing was sent.
	ErrNotConnected = errors.New("not connected")
	// ErrUnknownOutcome means that the write was sent, and may have taken effect or may still do so.
	ErrUnknownOutcome = errors.New("it is unknown whether the write took effect")
)

// Writer is the only way to change a database.
type Writer struct {
	source *Source
	user   string
}

// Writer returns a writer whose transactions name user in the database's log.
func (s *Source) Writer(user string) *Writer { return &Writer{source: s, user: user} }

// Write applies all the writes or none. Any goroutine may call it, also from within deliver.
func (w *Writer) Write(ctx context.Context, reason string, writes ...row.Write) error {
	n, err := w.source.live()
	if err != nil || len(writes) == 0 {
		return err
	}
	t := transaction{schema: &n.schema}
	for _, write := range writes {
		if err := t.add(write); err != nil {
			return fmt.Errorf("nothing was written: %w", err)
		}
	}
	operations := t.operations(Comment(w.user, reason))
	params := []any{w.source.config.Database.facts().schema}
	for _, operation := range operations {
		params = append(params, onWire(operation))
	}

	ctx, cancel := w.source.replyContext(ctx)
	defer cancel()
	var reply []byte
	request, err := n.conn.send(ctx, "transact", func(d *decoder) (err error) {
		reply, err = d.raw()
		return err
	}, params...)
	if err != nil {
		return fmt.Errorf("%s is %w: %w", w.source.config.Database, ErrNotConnected, err)
	}
	var results []ovsdb.OperationResult
	err = n.conn.await(ctx, request)
	if err == nil {
		err = json.Unmarshal(reply, &results)
	}
	if err != nil {
		return fmt.Errorf("%w (%s: %w); look at the rows before trying again", ErrUnknownOutcome, n.remote, err)
	}
	return checkResults(operations, results)
}

func checkResults(operations []ovsdb.Operation, results []ovsdb.OperationResult) error {
	for i, result := range results {
		switch {
		case result.Error == "":
		case result.Error == "timed out" && i < len(operations):
			return fmt.Errorf("%w (in %s), so nothing was written", ErrChanged, operations[i].Table)
		case result.Error == "not allowed" || result.Error == "permission error":
			return fmt.Errorf("%w (%s); use its read-write address", ErrNoWrites, printable(result.Details))
		case result.Error == "cluster error" || result.Error == "I/O error":
			return fmt.Errorf("%w (%s: %s); look at the rows before trying again",
				ErrUnknownOutcome, result.Error, printable(result.Details))
		default:
			return fmt.Errorf("the server refused the write, so nothing was written: %s",
				printable(result.Error+": "+result.Details))
		}
	}
	if _, err := ovsdb.CheckOperationResults(results, operations); err != nil {
		return fmt.Errorf("%w: %w", ErrUnknownOutcome, err)
	}
	for i, operation := range operations {
		counted := operation.Op != ovsdb.OperationWait && operation.Where != nil
		if counted && results[i].Count != 1 {
			return fmt.Errorf("the write was committed, but its %s of %s matched %d rows in place of one; look at the rows",
				operation.Op, operation.Table, results[i].Count)
		}
	}
	return nil
}

// Comment is what a write says of itself in the database's log.
func Comment(user, reason string) string {
	return printable(fmt.Sprintf("ovnsight (%s): %s", user, reason))
}
