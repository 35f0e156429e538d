package ovn

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/ovn-org/libovsdb/ovsdb"

	"ovnsight/ovn/row"
)

// With Config.Narrow, the tables of row.Slots start with no rows, and Widen adds to them. Source.Select reads rows once instead.

func (t *tableSpec) slot() row.Slot { return row.Slot(t.name + "/" + t.row.Name()) }

func (t *tableSpec) narrows() bool {
	_, found := row.Slots[t.slot()]
	return found
}

// narrowRequests asks for no first rows, since the server would copy each table whole before it tested any.
func (m *monitor) narrowRequests(s *schema) map[string]ovsdb.MonitorRequest {
	requests := m.requests(s)
	for _, t := range m.tables {
		if request, found := requests[t.spec().name]; found && t.spec().narrows() {
			request.Where, request.Select = matchesNoRow, ovsdb.NewMonitorSelect(false, true, true, true)
			requests[t.spec().name] = request
		}
	}
	return requests
}

type conditions struct {
	Where []ovsdb.Condition `json:"where"`
}

// changeConditions sends what is wanted of a monitor's tables. The rows arrive as an update, before the reply.
func (n *session) changeConditions(ctx context.Context, m *monitor, wanted row.Wanted, result func(*decoder) error) (*call, error) {
	changes := map[string][]conditions{}
	for _, t := range m.tables {
		spec := t.spec()
		var where []ovsdb.Condition
		for match := range wanted[spec.slot()] {
			switch {
			case match.Column != "_uuid" && spec.fields[match.Column] == nil:
				return nil, fmt.Errorf("column %s of %s is not monitored, so it cannot choose rows", match.Column, spec.name)
			case n.schema.has(spec.name, match.Column) || (match.Column == "_uuid" && len(spec.columns(&n.schema)) > 0):
				where = append(where, conditionOf(match))
			}
		}
		if len(where) > 0 {
			changes[spec.name] = []conditions{{where}}
		}
	}
	return n.conn.send(ctx, "monitor_cond_change", result, m.id, m.id, changes)
}

// openNarrow is the narrow form of one monitor_cond. Nothing is committed until the wanted rows are all in.
func (n *session) openNarrow(ctx context.Context, m *monitor) (*call, error) {
	s := n.source
	// If this is refused, so is the change that follows.
	_, err := n.conn.send(ctx, "monitor_cond", m.stageDump, s.config.Database.facts().schema, m.id, m.narrowRequests(&n.schema))
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	wanted := s.wanted
	s.mu.Unlock()
	return n.changeConditions(ctx, m, wanted, func(d *decoder) error {
		n.dumped(m)
		return d.SkipValue()
	})
}

// Widen replaces what is wanted of some slots, and returns once the new rows have been delivered.
// Only one call may run at a time, and the matches must not be changed afterwards. A new connection asks for them too.
func (s *Source) Widen(ctx context.Context, wanted row.Wanted) error {
	if len(wanted) == 0 {
		return nil
	}
	all := row.Wanted{}
	s.mu.Lock()
	maps.Copy(all, s.wanted)
	maps.Copy(all, wanted)
	s.wanted = all
	s.mu.Unlock()
	n, err := s.live()
	if err != nil {
		return err
	}
	s.mu.Lock()
	monitors := n.monitors
	s.mu.Unlock()

	replyCtx, cancel := s.replyContext(ctx)
	defer cancel()
	var calls []*call
	for _, m := range monitors {
		if slices.ContainsFunc(m.tables, func(t table) bool { return len(wanted[t.spec().slot()]) > 0 }) {
			request, err := n.changeConditions(replyCtx, m, wanted, nil)
			if err != nil {
				return err
			}
			calls = append(calls, request)
		}
	}
	for _, request := range calls {
		if err := n.conn.await(replyCtx, request); err != nil {
			return fmt.Errorf("%s: %w", s.config.Database, err)
		}
	}
	return s.flush(ctx)
}

func conditionOf(match row.Match) ovsdb.Condition {
	var value any = match.Text
	switch {
	case match.Test == row.IsEmpty:
		value = ovsdb.OvsSet{GoSet: []any{}}
	case match.Test == row.AtLeast:
		value = match.Number
	case match.Key != "":
		value = wireMap(map[string]string{match.Key: match.Text})
	case !match.UUID.IsZero():
		value = wireUUID(match.UUID)
	}
	functions := [...]ovsdb.ConditionFunction{
		row.Is: ovsdb.ConditionEqual, row.IsNot: ovsdb.ConditionNotEqual, row.Has: ovsdb.ConditionIncludes, row.IsEmpty: ovsdb.ConditionEqual,
		row.AtLeast: ovsdb.ConditionGreaterThanOrEqual,
	}
	return ovsdb.NewCondition(match.Column, functions[match.Test], value)
}
