package provider

import (
	"ovnsight/backend/demo/db"
)

// Provider 3.0.0 probes from the network's metadata port, writes a whole pool's mappings at once, and never deletes one alone.

// mapPool writes nothing unless every member can be mapped.
func (p *Provider) mapPool(s *state, poolKey string) Operating {
	values := db.Datum{}
	for _, m := range parseMembers(s.ids[poolKey]) {
		value, found := p.mappingValue(m)
		if !found {
			return Error
		}
		values[mappingKey(m)] = value
	}
	p.write(s, func(_ db.Tx, row *db.Row) {
		for key, value := range values {
			row.Put(mappingsColumn, key, value)
		}
	})
	return Online
}

// memberJob runs change in the pool's row, caches the status that it returns, and reports on the member and its pool.
func (p *Provider) memberJob(pool Pool, m Member, outcome Provisioning, change func(s *state, poolKey string) Operating) Job {
	return func() []Status {
		s, key, found := p.rowWith(pool.BalancerID, pool.key())
		if !found {
			return nil
		}
		status := change(&s, key)
		p.cacheStatus(&s, m.ID, status)
		return append(pool.report(s.ids, Active, ""), Status{m.ID, outcome, status})
	}
}

func (p *Provider) zedCreateMember(pool Pool, m Member) Job {
	return p.memberJob(pool, m, Active, func(s *state, poolKey string) Operating {
		p.enlist(s, poolKey, m, true)
		if s.monitored {
			return p.mapPool(s, poolKey)
		}
		return NoMonitor
	})
}

func (p *Provider) zedDeleteMember(pool Pool, m Member) Job {
	return p.memberJob(pool, m, Deleted, func(s *state, poolKey string) Operating {
		p.delist(s, poolKey, m)
		if s.monitored {
			p.mapPool(s, poolKey)
		}
		return ""
	})
}

// zedUpdateMember changes the cached status alone.
func (p *Provider) zedUpdateMember(pool Pool, m Member, enabled *bool) Job {
	return p.memberJob(pool, m, Active, func(s *state, _ string) Operating {
		switch {
		case enabled != nil && !*enabled:
			return Offline
		case enabled == nil || s.monitored:
			return cachedStatus(s.ids, m.ID)
		}
		return NoMonitor
	})
}

// zedCreateMonitor leaves its check in place even if it cannot map the members, and forgets the listeners.
func (p *Provider) zedCreateMonitor(m Monitor) Job {
	return func() []Status {
		s, key, found := p.rowWith(m.Pool.BalancerID, m.Pool.key())
		if !found {
			return nil
		}
		for _, member := range parseMembers(s.ids[key]) {
			p.cacheStatus(&s, member.ID, Online)
		}
		target := checkTarget(s.ids[vipKey], m.port(s))
		p.write(&s, func(tx db.Tx, row *db.Row) {
			row.Link(checksColumn, tx.Insert(db.HealthCheck, db.Columns{"vip": target, "options": m.options(), idsColumn: {checkMonitorKey: m.ID}}))
		})
		status := Status{m.ID, Active, onlineIf(m.Enabled)}
		if p.mapPool(&s, key) == Error {
			status = Status{m.ID, Failed, Error}
		}
		return append(m.Pool.report(nil, Active, Online), status)
	}
}

// zedDeleteMonitor clears the mappings of every pool. It then frees the row's first pool, whichever was the monitor's, and no listener.
func (p *Provider) zedDeleteMonitor(m Monitor) Job {
	return func() []Status {
		s, _, found := p.rowWith(m.Pool.BalancerID, m.Pool.key())
		if !found {
			return []Status{{m.ID, Deleted, NoMonitor}}
		}
		first := Pool{ID: idIn(keysWith(s.ids, poolPrefix)[0]), BalancerID: m.Pool.BalancerID}
		p.write(&s, func(_ db.Tx, row *db.Row) {
			row.Set(mappingsColumn, nil)
			for _, check := range m.checks(row) {
				row.Remove(checksColumn, check.ID)
			}
		})
		return append(first.report(nil, Active, ""), Status{m.ID, Deleted, NoMonitor})
	}
}
