package provider

import (
	"slices"
	"strconv"
	"strings"

	"ovnsight/backend/demo/db"
)

// Keys of a health check's external_ids.
const (
	checkMonitorKey = "octavia:healthmonitor"
	checkPoolKey    = "octavia:pool_id"
	checkVIPKey     = "octavia:vip"
)

// Monitor is a health monitor. Whether it is enabled makes no difference to OVN.
type Monitor struct {
	ID                                   string
	Pool                                 Pool
	Enabled                              bool
	Delay, Timeout, Retries, RetriesDown int
}

func (m Monitor) options() db.Datum {
	return db.Datum{
		"interval": strconv.Itoa(m.Delay), "timeout": strconv.Itoa(m.Timeout),
		"success_count": strconv.Itoa(m.Retries), "failure_count": strconv.Itoa(m.RetriesDown),
	}
}

func (m Monitor) checks(row *db.Row) []*db.Row {
	return slices.DeleteFunc(row.Refs(checksColumn), func(check *db.Row) bool { return check.IDs()[checkMonitorKey] != m.ID })
}

// port is that of the pool's first listener, if it has one.
func (m Monitor) port(s state) (port string) {
	if listeners := listenersOf(s.ids, m.Pool.key()); len(listeners) > 0 {
		port, _, _ = strings.Cut(s.ids[listeners[0]], ":")
	}
	return port
}

// checkTarget is empty while the pool has no listener, and so no port.
func checkTarget(address, port string) db.Datum {
	if port == "" {
		return db.Of("")
	}
	return db.Of(bracketed(address) + ":" + port)
}

func addCheck(tx db.Tx, row *db.Row, address, port string, options, ids db.Datum) {
	row.Link(checksColumn, tx.Insert(db.HealthCheck, db.Columns{
		"vip": checkTarget(address, port), "options": options, idsColumn: ids.With(checkVIPKey, address),
	}))
}

// monitoredRow is rowWith for a monitor, on which the provider raises an exception if the pool is disabled.
func (p *Provider) monitoredRow(m Monitor) (state, bool) {
	s, key, _ := p.rowWith(m.Pool.BalancerID, m.Pool.key())
	return s, key == m.Pool.key()
}

// CreateMonitor adds the checks before any mapping, and caches every member as ONLINE, disabled or not.
func (p *Provider) CreateMonitor(m Monitor) Job {
	if p.release == Zed {
		return p.zedCreateMonitor(m)
	}
	return func() []Status {
		s, usable := p.monitoredRow(m)
		if !usable {
			return nil
		}
		port := m.port(s)
		p.write(&s, func(tx db.Tx, row *db.Row) {
			for _, address := range frontAddresses(row.IDs()) {
				addCheck(tx, row, address, port, m.options(), db.Datum{checkMonitorKey: m.ID, checkPoolKey: m.Pool.ID})
			}
			writeJSON(row, monitorsKey, append(readJSON(row.IDs(), monitorsKey, []string{}), m.ID))
		})
		for _, member := range parseMembers(s.ids[m.Pool.key()]) {
			p.cacheStatus(&s, member.ID, p.addMapping(&s, member))
		}
		if statuses := p.currentStatuses(s, nil); statuses != nil {
			return append(statuses, Status{m.ID, Active, onlineIf(m.Enabled)})
		}
		return nil
	}
}

// UpdateMonitor sets the timers.
func (p *Provider) UpdateMonitor(m Monitor) Job {
	return func() []Status {
		s, _, found := p.rowWith(m.Pool.BalancerID, m.Pool.key())
		if !found {
			return []Status{{m.ID, Failed, Error}}
		}
		p.write(&s, func(_ db.Tx, row *db.Row) {
			for _, check := range m.checks(row) {
				check.Set("options", m.options())
			}
		})
		// The listeners are forgotten, and stay pending until a probe's event frees them.
		return append(m.Pool.report(nil, Active, ""), Status{m.ID, Active, onlineIf(m.Enabled)})
	}
}

// DeleteMonitor deletes the mappings before the checks, and caches every member as NO_MONITOR, disabled or not.
func (p *Provider) DeleteMonitor(m Monitor) Job {
	if p.release == Zed {
		return p.zedDeleteMonitor(m)
	}
	return func() []Status {
		s, usable := p.monitoredRow(m)
		if !usable {
			return nil
		}
		statuses := append(m.Pool.report(s.ids, Active, ""), Status{m.ID, Deleted, NoMonitor})
		members := parseMembers(s.ids[m.Pool.key()])
		for _, member := range members {
			p.cacheStatus(&s, member.ID, NoMonitor)
			statuses = append(statuses, Status{member.ID, Active, NoMonitor})
		}
		for _, member := range members {
			if !neededElsewhere(s.ids, m.Pool.key(), member) {
				p.write(&s, func(_ db.Tx, row *db.Row) { row.Remove(mappingsColumn, mappingKey(member)) })
			}
		}
		p.write(&s, func(_ db.Tx, row *db.Row) {
			for _, check := range m.checks(row) {
				row.Remove(checksColumn, check.ID)
			}
			monitors := readJSON(row.IDs(), monitorsKey, []string{})
			writeJSON(row, monitorsKey, slices.DeleteFunc(monitors, func(id string) bool { return id == m.ID }))
		})
		p.releaseProbePorts(members)
		return statuses
	}
}
