package balancer

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
)

// part identifies an object of a load balancer. A cure may make a member or a monitor anew, so they go by their pool's id.
type part struct {
	kind     cloud.Kind
	id       api.ID
	endpoint netip.AddrPort
}

// settings is what an edit can ask of a part.
type settings struct {
	name    text.Name
	enabled bool
	front   front
	pool    api.ID
	timing  api.Timing
}

// front is a listener's protocol and port, or a pool's protocol.
type front struct {
	protocol api.Protocol
	port     uint16
}

func frontOf(listener api.Listener) front { return front{listener.Protocol, listener.Port} }

func (f front) String() string { return fmt.Sprintf("%s %d", f.protocol, f.port) }

// configured is a part with its settings. It is a plan.Fact.
type configured struct {
	part
	settings
	// object is its own id, and poolName names the pool that it belongs or leads to. Neither is a setting.
	object   api.ID
	poolName text.Name
}

func (c configured) String() string {
	_, state := switchWords(c.enabled)
	name := cmp.Or(c.name, text.Name(c.id.Short()))
	switch c.kind {
	case cloud.KindBalancer:
		return fmt.Sprintf("load balancer %s, %s", name, state)
	case cloud.KindListener:
		target := "no pool"
		if c.pool != "" {
			target = "pool " + c.poolName.String()
		}
		if c.name != "" {
			target += ", named " + c.name.String()
		}
		return fmt.Sprintf("listener %s, %s, to %s", c.front, state, target)
	case cloud.KindPool:
		return fmt.Sprintf("pool %s: %s, %s", name, c.front.protocol, state)
	case cloud.KindMonitor:
		return fmt.Sprintf("pool %s: monitor %s", c.poolName, timingLabel(c.timing))
	default:
		return fmt.Sprintf("pool %s: member %s, %s", c.poolName, endpointLabel(c.name, c.endpoint), state)
	}
}

type configuration map[part]configured

// configurationOf reads a tree, which may be nil. Objects that have been created go by their real ids.
func configurationOf(tree *api.BalancerTree, created plan.Created) configuration {
	all := configuration{}
	if tree == nil {
		return all
	}
	poolName := func(id api.ID) text.Name {
		if pool := poolIn(tree, id); pool != nil {
			return cmp.Or(pool.Name, text.Name(created.ID(id).Short()))
		}
		return ""
	}
	add := func(kind cloud.Kind, id api.ID, endpoint netip.AddrPort, object api.ID, s settings) {
		p := part{kind, created.ID(id), endpoint}
		name := cmp.Or(poolName(s.pool), poolName(id))
		s.pool = created.ID(s.pool)
		all[p] = configured{p, s, object, name}
	}
	var none netip.AddrPort
	add(cloud.KindBalancer, tree.ID, none, tree.ID, settings{name: tree.Name, enabled: tree.Enabled})
	for _, listener := range tree.Listeners {
		add(cloud.KindListener, listener.ID, none, listener.ID, settings{name: listener.Name, enabled: listener.Enabled, front: frontOf(listener), pool: listener.DefaultPool})
	}
	for _, pool := range tree.Pools {
		add(cloud.KindPool, pool.ID, none, pool.ID, settings{name: pool.Name, enabled: pool.Enabled, front: front{protocol: pool.Protocol}})
		if pool.Monitor != nil {
			add(cloud.KindMonitor, pool.ID, none, pool.ID, settings{timing: pool.Monitor.Timing})
		}
		for _, member := range pool.Details {
			add(cloud.KindMember, pool.ID, member.Endpoint(), member.ID, settings{name: member.Name, enabled: member.Enabled})
		}
	}
	return all
}

func (c configuration) sorted() []configured {
	return slices.SortedFunc(maps.Values(c), func(a, b configured) int { return cmp.Compare(a.String(), b.String()) })
}

func (c configuration) facts() []plan.Fact {
	var facts []plan.Fact
	for _, fact := range c.sorted() {
		facts = append(facts, fact)
	}
	return facts
}

// holds reports whether it has the part, with these settings.
func (c configuration) holds(wanted configured) bool {
	found, present := c[wanted.part]
	return present && found.settings == wanted.settings
}
