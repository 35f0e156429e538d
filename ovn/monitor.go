package ovn

import (
	"fmt"
	"slices"

	"github.com/ovn-org/libovsdb/ovsdb"

	"ovnsight/ovn/row"
)

// monitor is one monitor_cond request: some tables, each at most once.
type monitor struct {
	id     string
	parts  row.Part
	tables replica
}

// monitors groups the tables by part, or all together.
// A table that is wanted twice, with other columns and rows, needs a second monitor either way.
func (r replica) monitors(together bool) []*monitor {
	var all []*monitor
	var last *monitor
	for _, t := range r {
		spec := t.spec()
		if last == nil || last.parts != spec.part && !together || last.tables.named([]byte(spec.name)) != nil {
			last = &monitor{id: fmt.Sprint("ovnsight-", len(all))}
			all = append(all, last)
		}
		last.tables, last.parts = append(last.tables, t), last.parts|spec.part
	}
	return all
}

// requests leaves out the tables and columns that the server lacks.
func (m *monitor) requests(s *schema) map[string]ovsdb.MonitorRequest {
	requests := map[string]ovsdb.MonitorRequest{}
	for _, t := range m.tables {
		spec := t.spec()
		columns := spec.columns(s)
		where := slices.DeleteFunc(slices.Clone(spec.where), func(c ovsdb.Condition) bool { return !s.has(spec.name, c.Column) })
		// Some servers crash on a condition whose column is not monitored, if another client shares the monitor.
		for _, condition := range where {
			if !slices.Contains(columns, condition.Column) {
				columns = append(columns, condition.Column)
			}
		}
		if len(columns) > 0 && (len(where) > 0 || len(spec.where) == 0) {
			requests[spec.name] = ovsdb.MonitorRequest{Columns: columns, Where: where}
		}
	}
	return requests
}

// stageDump stages the monitor's reply in place of all that its tables hold.
func (m *monitor) stageDump(d *decoder) error {
	for _, t := range m.tables {
		t.stageRestart()
	}
	return m.stageUpdates(d)
}

// stageUpdates stages a table-updates2 object.
func (m *monitor) stageUpdates(d *decoder) error {
	return d.object(func(name []byte) error {
		t := m.tables.named(name)
		if t == nil {
			return d.SkipValue()
		}
		return eachRow(d, func(id row.UUID) error {
			return d.object(func(verb []byte) error { return stageUpdate(d, t, id, string(verb)) })
		})
	})
}

func stageUpdate(d *decoder, t table, id row.UUID, verb string) error {
	switch verb {
	case "initial", "insert":
		return t.stage(d, id, newRow)
	case "modify":
		return t.stage(d, id, columnDiff)
	case "delete":
		t.stageDelete(id)
	}
	return d.SkipValue()
}
