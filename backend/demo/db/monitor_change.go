package db

import (
	"encoding/json"
	"slices"
)

// changeMonitor answers monitor_cond_change. The rows that come into view, or leave it, go out before the reply.
func (c *connection) changeMonitor(r request) error {
	var requests map[string][]monitorRequest
	if len(r.Params) != 3 || json.Unmarshal(r.Params[2], &requests) != nil {
		return failure(syntaxError, "invalid parameters")
	}
	for _, d := range c.server.databases {
		if found, err := d.changeMonitor(c, r, requests); found {
			return err
		}
	}
	return errUnknownMonitor
}

func (d *Database) changeMonitor(c *connection, r request, requests map[string][]monitorRequest) (found bool, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	at := slices.IndexFunc(d.monitors, func(m *monitor) bool { return m.is(c, r.Params[0]) })
	if at < 0 {
		return false, nil
	}
	m, updates := d.monitors[at], tableUpdates{}
	for name, parts := range requests {
		t := d.tables[name]
		old := m.tables[t]
		if old == nil || len(parts) != 1 {
			return true, failure(syntaxError, "no table named %s in the monitor", name)
		}
		changed := *old
		changed.where, err = (uuidNames{}).parseWhere(t, parts[0].Where)
		if err != nil {
			return true, err
		}
		for _, row := range t.rows {
			if was, is := old.shows(row, row.columns), changed.shows(row, row.columns); is && !was {
				updates.add(row, "insert", changed.whole(row))
			} else if was && !is {
				updates.add(row, "delete", nil)
			}
		}
		m.tables[t] = &changed
	}
	m.id = r.Params[1]
	if len(updates) > 0 {
		c.send(object{"id": nil, "method": "update2", "params": []any{m.id, updates}})
	}
	c.reply(r, object{})
	return true, nil
}
