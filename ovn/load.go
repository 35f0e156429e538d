package ovn

import (
	"context"
	"fmt"
	"slices"

	"github.com/ovn-org/libovsdb/ovsdb"

	"ovnsight/ovn/row"
)

// ovsdb-server has one thread, so every other client waits while it composes an answer. The rows are therefore asked
// for in many short requests, which also lets us decode one answer while it composes the next.
//
// The session's monitors ask for no first rows, only for changes. Each has a reader: a second monitor that starts
// with no rows, and whose conditions are changed to bring one piece of one table at a time. The server sends all
// pending changes before it takes up a request, so a piece is as new as the changes before it, and no newer.

const (
	// maxUnanswered leaves room in the connection's queue for echoes and writes.
	maxUnanswered = 48
	// rowsInAPiece is how many rows of a table with costlyRows the server composes in about half a second.
	rowsInAPiece = 5000
)

// loader sends the requests of one load. The server answers them in order.
type loader struct {
	*session
	calls []*call
	// readerIDs holds the present id of each monitor's reader.
	readerIDs map[*monitor]string
}

// readerID is the id that a reader takes with a request. What it sends under that id before the reply is the piece
// that was asked for. Anything later repeats what its monitor sends.
func readerID(request int) string { return fmt.Sprint("ovnsight-read-", request) }

// load brings every part. Each is delivered once it is whole.
func (n *session) load(ctx context.Context) error {
	if n.source.config.Narrow {
		return n.loadNarrow(ctx)
	}
	l := &loader{session: n, readerIDs: map[*monitor]string{}}
	if err := l.openMonitors(ctx); err != nil {
		return err
	}
	tables := n.source.replica
	for i, t := range tables {
		if err := l.readTable(ctx, t); err != nil {
			return err
		}
		if part := t.spec().part; i == len(tables)-1 || tables[i+1].spec().part != part {
			if err := l.finishPart(ctx, part); err != nil {
				return err
			}
		}
	}
	for _, id := range l.readerIDs {
		if err := l.send(ctx, "monitor_cancel", endLoad, id); err != nil {
			return err
		}
	}
	return l.awaitAllBut(ctx, 0)
}

func endLoad(d *decoder) error {
	d.ids = nil
	return d.SkipValue()
}

// send passes the result to handle, unless an earlier request was refused.
func (l *loader) send(ctx context.Context, method string, handle func(*decoder) error, params ...any) error {
	if err := l.awaitAllBut(ctx, maxUnanswered); err != nil {
		return err
	}
	number := len(l.calls)
	request, err := l.conn.send(ctx, method, func(d *decoder) error {
		if l.answered != number {
			return d.SkipValue()
		}
		l.answered++
		if handle == nil {
			return d.SkipValue()
		}
		return handle(d)
	}, params...)
	l.calls = append(l.calls, request)
	return err
}

func (l *loader) awaitAllBut(ctx context.Context, newest int) error {
	for i, request := range l.calls[:max(0, len(l.calls)-newest)] {
		if request == nil {
			continue
		}
		if err := l.conn.await(ctx, request); err != nil {
			return err
		}
		l.calls[i] = nil
	}
	return nil
}

func (l *loader) openMonitors(ctx context.Context) error {
	database := l.source.config.Database.facts().schema
	for _, m := range l.monitors {
		changes, noRows := m.requests(&l.schema), map[string]ovsdb.MonitorRequest{}
		for name, request := range changes {
			request.Select, request.Where = ovsdb.NewMonitorSelect(false, true, true, true), alsoTestingUUID(request.Where)
			changes[name] = request
			request.Select, request.Where = ovsdb.NewMonitorSelect(false, true, false, false), matchesNoRow
			noRows[name] = request
		}
		if err := l.send(ctx, "monitor_cond", m.stageDump, database, m.id, changes); err != nil {
			return err
		}
		l.readerIDs[m] = readerID(len(l.calls))
		if err := l.send(ctx, "monitor_cond", nil, database, l.readerIDs[m], noRows); err != nil {
			return err
		}
	}
	// The server tells of a conversion only by cancelling monitors, and until now there were none.
	return l.send(ctx, "get_schema", func(d *decoder) error {
		d.ids = holdIDs()
		var now schema
		if err := d.unmarshal(&now); err != nil {
			return err
		}
		if now.Version != l.schema.Version || now.Cksum != l.schema.Cksum {
			return errCanceled
		}
		return nil
	}, database)
}

// The server shares one monitor among clients that ask for the same columns, and some versions crash if one of them
// later tests a column that it does not have. So each of ours tests _uuid from the start.
var matchesNoRow = byUUID(row.UUID{})

// alsoTestingUUID returns conditions that choose the same rows.
func alsoTestingUUID(where []ovsdb.Condition) []ovsdb.Condition {
	if len(where) == 0 {
		return []ovsdb.Condition{ovsdb.NewCondition("_uuid", ovsdb.ConditionNotEqual, wireUUID(row.UUID{}))}
	}
	return slices.Concat(where, matchesNoRow)
}

func (l *loader) readTable(ctx context.Context, t table) error {
	m := l.monitors[slices.IndexFunc(l.monitors, func(m *monitor) bool { return slices.Contains(m.tables, t) })]
	request, onServer := m.requests(&l.schema)[t.spec().name]
	if !onServer {
		return nil
	}
	pieces, err := l.pieces(ctx, t.spec(), request.Where)
	if err != nil {
		return err
	}
	for _, where := range pieces {
		old, id := l.readerIDs[m], readerID(len(l.calls))
		l.readerIDs[m] = id
		l.source.mu.Lock()
		l.readers[id] = reader{monitor: m, request: len(l.calls)}
		l.source.mu.Unlock()
		change := map[string][]map[string][]ovsdb.Condition{t.spec().name: {{"where": append([]ovsdb.Condition{}, where...)}}}
		if err := l.send(ctx, "monitor_cond_change", nil, old, id, change); err != nil {
			return err
		}
	}
	return nil
}

// reader says whose piece comes under an id, and with which request.
type reader struct {
	monitor *monitor
	request int
}

// pieces returns a table's conditions, one after the other. Each brings the rows that meet it and not the one before.
func (l *loader) pieces(ctx context.Context, t *tableSpec, whole []ovsdb.Condition) ([][]ovsdb.Condition, error) {
	if t.firstPiece != nil && l.schema.has(t.name, t.firstPiece.Column) {
		return [][]ovsdb.Condition{{*t.firstPiece}, whole}, nil
	}
	if !t.costlyRows {
		return [][]ovsdb.Condition{whole}, nil
	}
	ids, err := l.listRows(ctx, t.name)
	if err != nil || len(ids) <= rowsInAPiece {
		return [][]ovsdb.Condition{whole}, err
	}
	var pieces [][]ovsdb.Condition
	for some := range slices.Chunk(ids, rowsInAPiece) {
		var where []ovsdb.Condition
		for _, id := range some {
			where = append(where, byUUID(id)...)
		}
		pieces = append(pieces, where)
	}
	return pieces, nil
}

func (l *loader) listRows(ctx context.Context, table string) (ids []row.UUID, err error) {
	var refused error
	readResult := func(d *decoder) error {
		return d.object(func(member []byte) error {
			switch string(member) {
			case "rows":
				return d.array(func() error {
					return d.object(func([]byte) (err error) {
						ids, err = d.uuids(ids, false)
						return err
					})
				})
			case "error":
				reason, err := d.text()
				refused = refusal(printable(reason))
				return err
			}
			return d.SkipValue()
		})
	}
	list := ovsdb.Operation{Op: ovsdb.OperationSelect, Table: table, Where: []ovsdb.Condition{}, Columns: []string{"_uuid"}}
	err = l.conn.roundTrip(ctx, "transact", func(d *decoder) error {
		return d.array(func() error { return readResult(d) })
	}, l.source.config.Database.facts().schema, list)
	if err != nil {
		return nil, err
	}
	return ids, refused
}

// finishPart delivers a part once the requests before have been answered.
func (l *loader) finishPart(ctx context.Context, part row.Part) error {
	return l.send(ctx, "echo", func(d *decoder) error {
		l.deliverLoaded(part)
		return d.SkipValue()
	})
}

func (n *session) deliverLoaded(parts row.Part) {
	var changes row.Changes
	n.source.replica.commit(parts, &changes)
	n.report(&changes, func() { n.fresh, n.silent = n.fresh|parts, false })
}

func (n *session) loadNarrow(ctx context.Context) error {
	var calls []*call
	for _, m := range n.monitors {
		request, err := n.openNarrow(ctx, m)
		if err != nil {
			return err
		}
		calls = append(calls, request)
	}
	for _, request := range calls {
		if err := n.conn.await(ctx, request); err != nil {
			return err
		}
	}
	return nil
}

// dumped delivers the rows of a narrow load, once the last monitor has its own.
func (n *session) dumped(m *monitor) {
	if m == n.monitors[len(n.monitors)-1] {
		n.deliverLoaded(n.source.config.parts())
	}
}
