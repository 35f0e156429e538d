package provider

import (
	"cmp"
	"fmt"
	"strconv"

	"ovnsight/backend/demo/db"
)

// Listener identifies a listener.
type Listener struct {
	ID       string
	Balancer Balancer
	Protocol string
	Port     uint16
}

func (l Listener) key() string { return listenerPrefix + l.ID }

func (l Listener) report(provisioning Provisioning, operating Operating) []Status {
	return []Status{{l.ID, provisioning, operating}, {ID: l.Balancer.ID, Provisioning: Active}}
}

// CreateListener takes the id of a default pool, or none.
func (p *Provider) CreateListener(l Listener, poolID string, enabled bool) Job {
	return func() []Status {
		s, found := p.rowFor(l.Balancer, l.Protocol, enabled)
		if !found {
			return nil
		}
		value := fmt.Sprintf("%d:", l.Port)
		if poolID != "" {
			value += poolPrefix + poolID
		}
		p.write(&s, func(_ db.Tx, row *db.Row) {
			row.Put(idsColumn, keyFor(l.key(), enabled), value)
			p.refreshVIPs(row)
		})
		if p.release == Zed && s.monitored {
			return nil // it looks the row's checks up as if they were a monitor's id
		}
		// The pool's checks move to this port, even from another listener of the pool.
		p.note(&s, func(_ db.Tx, row *db.Row) {
			for _, check := range row.Refs(checksColumn) {
				if check.IDs()[checkPoolKey] == poolID {
					check.Set("vip", checkTarget(check.IDs()[checkVIPKey], strconv.Itoa(int(l.Port))))
				}
			}
		})
		return l.report(Active, onlineIf(enabled))
	}
}

// UpdateListener changes what is not nil; an empty pool id means no pool. Either change rebuilds
// vips, and neither touches a health check.
func (p *Provider) UpdateListener(l Listener, poolID *string, enabled *bool) Job {
	return func() []Status {
		s, key, found := p.rowWith(l.Balancer.ID, l.key())
		if !found || (poolID == nil && enabled == nil) {
			return l.report(Active, "")
		}
		value, newKey, operating := s.ids[key], key, Operating("")
		if enabled != nil {
			newKey, operating = keyFor(l.key(), *enabled), onlineIf(*enabled)
		}
		if poolID != nil {
			value = fmt.Sprintf("%d:%s%s", l.Port, poolPrefix, cmp.Or(*poolID, "None"))
		}
		p.write(&s, func(_ db.Tx, row *db.Row) {
			row.Set(idsColumn, row.IDs().Without(key).With(newKey, value))
			p.refreshVIPs(row)
		})
		if poolID != nil && *poolID == "" {
			return nil // the report names a pool without an id, and Octavia rejects all of it
		}
		return l.report(Active, operating)
	}
}

// DeleteListener overlooks the key of a disabled listener, which so stays in the row.
func (p *Provider) DeleteListener(l Listener) Job {
	return func() []Status {
		if s, key, _ := p.rowWith(l.Balancer.ID, l.key()); key == l.key() {
			p.write(&s, func(tx db.Tx, row *db.Row) {
				row.Remove(idsColumn, key)
				p.refreshVIPs(row)
				retireIfEmpty(tx, row)
			})
		}
		return l.report(Deleted, Offline)
	}
}
