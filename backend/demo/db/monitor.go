package db

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

// monitor is one monitor_cond of one connection.
type monitor struct {
	id     json.RawMessage
	owner  *connection
	tables map[*table]*monitoredTable
}

type monitoredTable struct {
	columns []namedColumn
	where   []condition     // a row is shown if any holds, or if there are none
	tested  []string        // the columns of where; ovsdb-server sends a modify, even an empty one, when they change
	muted   map[string]bool // kinds of update that the client does not want
}

type monitorRequest struct {
	Columns []string        `json:"columns"`
	Where   []any           `json:"where"`
	Select  map[string]bool `json:"select"`
}

// tableUpdates holds row updates by table name and row id.
type tableUpdates map[string]map[string]object

func (d *Database) newMonitor(owner *connection, id json.RawMessage, requests map[string]json.RawMessage) (*monitor, error) {
	m := &monitor{id: id, owner: owner, tables: map[*table]*monitoredTable{}}
	for name, raw := range requests {
		t := d.tables[name]
		if t == nil {
			return nil, failure(syntaxError, "no table named %s", name)
		}
		if !bytes.HasPrefix(raw, []byte("[")) {
			raw = slices.Concat([]byte("["), raw, []byte("]"))
		}
		var parts []monitorRequest
		if err := json.Unmarshal(raw, &parts); err != nil {
			return nil, failure(syntaxError, "%v", err)
		}
		m.tables[t] = &monitoredTable{muted: map[string]bool{}}
		for _, part := range parts {
			if err := m.tables[t].add(t, part); err != nil {
				return nil, err
			}
		}
	}
	return m, nil
}

func (mt *monitoredTable) add(t *table, request monitorRequest) error {
	columns, err := t.project(request.Columns)
	if err != nil {
		return err
	}
	where, err := uuidNames{}.parseWhere(t, request.Where)
	if err != nil {
		return err
	}
	mt.columns, mt.where = append(mt.columns, columns...), append(mt.where, where...)
	for _, clause := range request.Where {
		if column, _, _, err := triple(clause); err == nil {
			mt.tested = append(mt.tested, column)
		}
	}
	for kind, wanted := range request.Select {
		mt.muted[kind] = !wanted
	}
	return nil
}

// startMonitor sends the first rows and registers m in one step, so that no change falls between the two.
func (d *Database) startMonitor(m *monitor, reply func(tableUpdates)) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if slices.ContainsFunc(d.monitors, func(other *monitor) bool { return other.is(m.owner, m.id) }) {
		return failure(syntaxError, "duplicate monitor ID")
	}
	updates := tableUpdates{}
	for t, mt := range m.tables {
		for _, row := range t.rows {
			if mt.shows(row, row.columns) && !mt.muted["initial"] {
				updates.add(row, "initial", mt.whole(row))
			}
		}
	}
	reply(updates)
	d.monitors = append(d.monitors, m)
	return nil
}

// stopMonitors ends those that match, and reports whether there were any.
func (d *Database) stopMonitors(match func(*monitor) bool) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	count := len(d.monitors)
	d.monitors = slices.DeleteFunc(d.monitors, match)
	return len(d.monitors) < count
}

func (m *monitor) is(owner *connection, id json.RawMessage) bool {
	return m.owner == owner && bytes.Equal(m.id, id)
}

func (m *monitor) notify(changed map[*Row]Columns) {
	updates := tableUpdates{}
	for row, before := range changed {
		mt := m.tables[row.table]
		if mt == nil {
			continue
		}
		switch was, is := mt.shows(row, before), mt.shows(row, row.columns); {
		case !was && is && !mt.muted["insert"]:
			updates.add(row, "insert", mt.whole(row))
		case was && !is && !mt.muted["delete"]:
			updates.add(row, "delete", nil)
		case was && is && !mt.muted["modify"]:
			retested := slices.ContainsFunc(mt.tested, func(c string) bool { return !maps.Equal(before[c], row.columns[c]) })
			if changes := mt.changes(before, row.columns); len(changes) > 0 || retested {
				updates.add(row, "modify", changes)
			}
		}
	}
	if len(updates) > 0 {
		m.owner.send(object{"id": nil, "method": "update2", "params": []any{m.id, updates}})
	}
}

func (u tableUpdates) add(row *Row, kind string, fields object) {
	if u[row.table.name] == nil {
		u[row.table.name] = map[string]object{}
	}
	u[row.table.name][row.ID] = object{kind: fields}
}

func (mt *monitoredTable) shows(row *Row, version Columns) bool {
	if version == nil {
		return false
	}
	return len(mt.where) == 0 || slices.ContainsFunc(mt.where, func(holds condition) bool { return holds(row, version) })
}

// whole leaves out columns that have their default value, as update2 does.
func (mt *monitoredTable) whole(row *Row) object {
	fields := object{}
	for _, c := range mt.columns {
		if value := row.value(row.columns, c.name); !maps.Equal(value, c.zero()) {
			fields[c.name] = formatDatum(c.columnType, value)
		}
	}
	return fields
}

func (mt *monitoredTable) changes(before, after Columns) object {
	fields := object{}
	for _, c := range mt.columns {
		switch {
		case maps.Equal(before[c.name], after[c.name]):
		case c.many:
			fields[c.name] = formatDatum(c.columnType, diff(before[c.name], after[c.name]))
		default:
			fields[c.name] = formatDatum(c.columnType, after[c.name])
		}
	}
	return fields
}
