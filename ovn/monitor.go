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
	tables replica
}

// monitors puts the tables in as few monitors as it can, so that a transaction arrives in one piece.
// A table that is wanted again, with other columns and rows, needs another.
func (r replica) monitors() (all []*monitor) {
	for _, t := range r {
		at := slices.IndexFunc(all, func(m *monitor) bool { return m.tables.named([]byte(t.spec().name)) == nil })
		if at < 0 {
			at, all = len(all), append(all, &monitor{id: fmt.Sprint("ovnsight-", len(all))})
		}
		all[at].tables = append(all[at].tables, t)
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
func (m *monitor) stageUpdates(d *decoder) error { return m.eachUpdate(d, stageUpdate) }

// stagePiece stages the rows that come into a reader's view. Those that leave it are still there.
func (m *monitor) stagePiece(d *decoder) error {
	return m.eachUpdate(d, func(d *decoder, t table, id row.UUID, verb []byte) error {
		if string(verb) != "insert" {
			return d.SkipValue()
		}
		return t.stage(d, id, newRow)
	})
}

func (m *monitor) eachUpdate(d *decoder, each func(d *decoder, t table, id row.UUID, verb []byte) error) error {
	return d.object(func(name []byte) error {
		t := m.tables.named(name)
		if t == nil {
			return d.SkipValue()
		}
		return eachRow(d, func(id row.UUID) error {
			return d.object(func(verb []byte) error { return each(d, t, id, verb) })
		})
	})
}

func stageUpdate(d *decoder, t table, id row.UUID, verb []byte) error {
	switch string(verb) {
	case "initial", "insert":
		return t.stage(d, id, newRow)
	case "modify":
		// During a load, a row that has not been read yet will come with this change in it.
		if t.has(id) || !t.restarting() {
			return t.stage(d, id, columnDiff)
		}
	case "delete":
		t.stageDelete(id)
	}
	return d.SkipValue()
}
