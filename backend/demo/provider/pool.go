package provider

import (
	"strconv"
	"strings"

	"ovnsight/backend/demo/db"
)

const affinityOption = "affinity_timeout"

// Pool identifies a pool.
type Pool struct{ ID, BalancerID string }

func (pool Pool) key() string { return poolPrefix + pool.ID }

// report also frees the pool's listeners and its load balancer.
func (pool Pool) report(ids db.Datum, provisioning Provisioning, operating Operating) []Status {
	statuses := []Status{{pool.ID, provisioning, operating}, {ID: pool.BalancerID, Provisioning: Active}}
	for _, key := range listenersOf(ids, pool.key()) {
		statuses = append(statuses, Status{ID: idIn(key), Provisioning: Active})
	}
	return statuses
}

// Persistence is a pool's session persistence.
type Persistence struct {
	Type        string  `json:"type"`
	CookieName  *string `json:"cookie_name"`
	Timeout     *int    `json:"persistence_timeout"`
	Granularity *string `json:"persistence_granularity"`
}

// NewPool is a request for a pool.
type NewPool struct {
	ID, Protocol string
	Balancer     Balancer
	ListenerID   string // may be empty
	Enabled      bool
	Persistence  *Persistence
}

// CreatePool hooks the pool to its listener only if that is enabled.
func (p *Provider) CreatePool(asked NewPool) Job {
	return func() []Status {
		s, found := p.rowFor(asked.Balancer, asked.Protocol, asked.Enabled)
		if !found {
			return nil
		}
		pool := Pool{ID: asked.ID, BalancerID: asked.Balancer.ID}
		key, listener := keyFor(pool.key(), asked.Enabled), listenerPrefix+asked.ListenerID
		p.write(&s, func(_ db.Tx, row *db.Row) {
			row.Put(idsColumn, key, "")
			if row.IDs().Has(listener) {
				row.Put(idsColumn, listener, row.IDs()[listener]+key)
			}
			if asked.Persistence != nil && asked.Persistence.Timeout != nil {
				row.Put("options", affinityOption, strconv.Itoa(*asked.Persistence.Timeout))
			}
		})
		return append(pool.report(nil, Active, onlineIf(asked.ListenerID != "")), Status{ID: asked.ListenerID, Provisioning: Active})
	}
}

// PoolChange is what an update of a pool asks of the provider.
type PoolChange struct {
	Enabled          *bool
	PersistenceGiven bool
	Persistence      *Persistence
}

// UpdatePool fails on a change of persistence that comes without admin_state_up, and never clears the option.
func (p *Provider) UpdatePool(pool Pool, change PoolChange) Job {
	return func() []Status {
		if change.Enabled == nil && !change.PersistenceGiven {
			return pool.report(nil, Active, "") // the listeners are forgotten, and stay pending
		}
		s, key, found := p.rowWith(pool.BalancerID, pool.key())
		if !found {
			return []Status{{ID: pool.ID, Provisioning: Failed}, {ID: pool.BalancerID, Provisioning: Failed}}
		}
		p.write(&s, func(_ db.Tx, row *db.Row) {
			if change.Enabled != nil && keyFor(pool.key(), *change.Enabled) != key {
				row.Set(idsColumn, row.IDs().Without(key).With(keyFor(pool.key(), *change.Enabled), row.IDs()[key]))
				p.refreshVIPs(row)
			}
			if change.Persistence != nil {
				timeout := "None"
				if change.Persistence.Timeout != nil {
					timeout = strconv.Itoa(*change.Persistence.Timeout)
				}
				row.Put("options", affinityOption, timeout)
			}
		})
		if change.Enabled == nil {
			return pool.report(s.ids, Failed, "")
		}
		return pool.report(s.ids, Active, onlineIf(*change.Enabled))
	}
}

// DeletePool is the last step of a pool's deletion, after those of its monitor and its members.
func (p *Provider) DeletePool(pool Pool) Job {
	return func() []Status {
		s, key, found := p.rowWith(pool.BalancerID, pool.key())
		statuses := pool.report(s.ids, Deleted, "")
		if !found {
			return statuses
		}
		p.write(&s, func(tx db.Tx, row *db.Row) {
			row.Remove(idsColumn, key)
			row.Remove("options", affinityOption)
			for _, listener := range keysWith(row.IDs(), listenerPrefix) {
				if port, target, _ := strings.Cut(row.IDs()[listener], ":"); strings.Contains(target, pool.key()) {
					row.Put(idsColumn, listener, port+":")
				}
			}
			if key == pool.key() {
				p.refreshVIPs(row)
				retireIfEmpty(tx, row)
			}
		})
		return statuses
	}
}
