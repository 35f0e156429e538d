package provider

import (
	"slices"
	"strings"

	"ovnsight/backend/demo/db"
)

// CreateMember puts the member in vips first, and writes its mapping afterwards: also in a pool
// without a monitor, if another pool of the row has one.
func (p *Provider) CreateMember(pool Pool, m Member, enabled bool) Job {
	if p.release == Zed {
		return p.zedCreateMember(pool, m)
	}
	return func() []Status {
		s, key, found := p.rowWith(pool.BalancerID, pool.key())
		if !found {
			return nil
		}
		p.enlist(&s, key, m, enabled)
		status := NoMonitor
		if !enabled {
			status = Offline
		} else if s.monitored {
			status = p.addMapping(&s, m)
		}
		p.cacheStatus(&s, m.ID, status)
		return p.currentStatuses(s, nil)
	}
}

// DeleteMember deletes the mapping one transaction before it takes the member out of its pool.
func (p *Provider) DeleteMember(pool Pool, m Member) Job {
	if p.release == Zed {
		return p.zedDeleteMember(pool, m)
	}
	return func() []Status {
		s, key, found := p.rowWith(pool.BalancerID, pool.key())
		if !found {
			return nil
		}
		if slices.Contains(parseMembers(s.ids[key]), m) {
			if s.monitored {
				p.dropMapping(&s, key, m)
			}
			p.delist(&s, key, m)
		}
		if s.monitored && !slices.ContainsFunc(allMembers(s.ids), func(other Member) bool { return other.SubnetID == m.SubnetID }) {
			p.releaseProbePorts([]Member{m})
		}
		p.cacheStatus(&s, m.ID, "")
		return p.currentStatuses(s, &Status{ID: m.ID, Provisioning: Deleted})
	}
}

// UpdateMember enables or disables, if asked to. Its only record of which it did is the cached status,
// and a probe's event can overwrite that.
func (p *Provider) UpdateMember(pool Pool, m Member, enabled *bool) Job {
	if p.release == Zed {
		return p.zedUpdateMember(pool, m, enabled)
	}
	return func() []Status {
		s, key, found := p.rowWith(pool.BalancerID, pool.key())
		if !found {
			return nil
		}
		if enabled == nil {
			return p.currentStatuses(s, &Status{m.ID, Active, NoMonitor})
		}
		last, status := cachedStatus(s.ids, m.ID), NoMonitor
		switch {
		case !*enabled:
			status = Offline
		case s.monitored && last == Offline && p.release == Master:
			status = Online
		case s.monitored:
			status = last
		}
		p.cacheStatus(&s, m.ID, status)
		if (last == Offline) != (status == Offline) {
			p.write(&s, func(_ db.Tx, row *db.Row) { p.refreshVIPs(row) })
		}
		if s.monitored && p.release == Master {
			if *enabled {
				p.addMapping(&s, m)
			} else {
				p.dropMapping(&s, key, m)
			}
		}
		return p.currentStatuses(s, &Status{m.ID, Active, status})
	}
}

func (p *Provider) enlist(s *state, poolKey string, m Member, served bool) {
	subnet, _ := p.neutron.Subnet(m.SubnetID)
	p.write(s, func(tx db.Tx, row *db.Row) {
		row.Put(idsColumn, poolKey, strings.Join(commaList(row.IDs()[poolKey], m.String()), ","))
		if served {
			p.refreshVIPs(row)
		}
		countSwitch(tx, row, subnet, +1)
		attachToRouter(tx, row, subnet)
	})
}

func (p *Provider) delist(s *state, poolKey string, m Member) {
	subnet, _ := p.neutron.Subnet(m.SubnetID)
	p.write(s, func(tx db.Tx, row *db.Row) {
		others := slices.DeleteFunc(commaList(row.IDs()[poolKey]), func(entry string) bool { return entry == m.String() })
		row.Put(idsColumn, poolKey, strings.Join(others, ","))
		p.refreshVIPs(row)
		countSwitch(tx, row, subnet, -1)
	})
}
