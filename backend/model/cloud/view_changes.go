package cloud

import (
	"cmp"
	"maps"
	"net/netip"
	"reflect"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/deps"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// The things that a View reads. They are cut so that a common change concerns few paths: every path reads the rules of
// neutron_pg_drop, so a port that joins it changes only that port's key.
var (
	keySources    = deps.NewKeys[bool]().Of(true)
	keyTenants    = deps.NewKeys[bool]().Of(true) // the subnets of all tunnelled networks
	keySwitch     = deps.NewKeys[api.ID]()        // a network's subnets, interfaces and rules
	keyOwners     = deps.NewKeys[Place]()         // the ports that have an address on a network
	keyPort       = deps.NewKeys[api.ID]()        // its rows, groups and binding, and the load balancers whose VIP it reserves
	keyChassis    = deps.NewKeys[row.UUID]()
	keyReport     = deps.NewKeys[text.Name]()
	keyRules      = deps.NewKeys[string]()
	keyAddresses  = deps.NewKeys[string]() // an address set, or the addresses of a port group's ports
	keyRowsAt     = deps.NewKeys[Place]()
	keyBalancer   = deps.NewKeys[api.ID]() // its name, frontends and backends
	keyProbes     = deps.NewKeys[api.ID]()
	keyRouter     = deps.NewKeys[api.ID]() // its ports, routes, policies and NAT
	keyRoutersAt  = deps.NewKeys[netip.Addr]()
	keyUplinks    = deps.NewKeys[string]() // a router port's chassis and sessions
	keyPeer       = deps.NewKeys[Peer]()
	keyNeighbours = deps.NewKeys[string]()
)

// ChangedKeys lists the keys about which the Views of two snapshots answer differently, and perhaps a few more.
// Between snapshots of one builder, it costs little more than what has changed.
func ChangedKeys(before, after *Snapshot) []deps.Key {
	c := comparison{before: before, after: after}
	c.sources()
	c.networks()
	c.ports()
	c.groups()
	c.balancers()
	c.routers()
	addChanged(&c, keyReport, before.Reports, after.Reports, (*host.Report).Like)
	return c.keys
}

type comparison struct {
	before, after *Snapshot
	keys          []deps.Key
}

func (c *comparison) add(key deps.Key) { c.keys = append(c.keys, key) }

func addChanged[K comparable, Value any](c *comparison, keys deps.Keys[K], before, after deps.Map[K, Value], same func(a, b Value) bool) {
	for name := range after.ChangedSince(before, same) {
		c.add(keys.Of(name))
	}
}

func (c *comparison) sources() {
	condition := func(s *Sources) [5]bool {
		return [...]bool{s.PathsCurrent(), s.BalancersCurrent(), s.NB.State == row.Stale, s.SB.Current(row.PartHosting | row.PartPorts), s.SB.State == row.Stale}
	}
	if condition(&c.before.Sources) != condition(&c.after.Sources) || c.before.DefaultACLDrop != c.after.DefaultACLDrop || c.before.Northd != c.after.Northd {
		c.add(keySources)
	}
}

func (c *comparison) networks() {
	for was, is := range Changed(c.before.Networks, c.after.Networks) {
		id, none := cmp.Or(is, was).ID, &Network{Raw: &row.Switch{}}
		was, is = cmp.Or(was, none), cmp.Or(is, none)
		if !reflect.DeepEqual(was.Wiring.Outline, is.Wiring.Outline) || !slices.Equal(was.Wiring.Rules, is.Wiring.Rules) ||
			!slices.Equal(was.Raw.BalancerGroups, is.Raw.BalancerGroups) || (c.after.DefaultACLDrop && was.Wiring.Filtered != is.Wiring.Filtered) {
			c.add(keySwitch.Of(id))
		}
		if !slices.Equal(was.tenantSubnets(), is.tenantSubnets()) {
			c.add(keyTenants)
		}
		for owner := range deps.Differences(was.Wiring.Owners, is.Wiring.Owners, Owner.Compare) {
			c.add(keyOwners.Of(Place{id, owner.Address}))
		}
	}
}

func (c *comparison) ports() {
	before, after := &c.before.Topology, &c.after.Topology
	for id := range after.Ports.ChangedSince(before.Ports, PortRows.same) {
		was, is := before.Ports.Get(id), after.Ports.Get(id)
		readdressed := was.Raw == nil || is.Raw == nil || !slices.Equal(was.Raw.Addresses, is.Raw.Addresses) || was.Raw.Dynamic != is.Raw.Dynamic
		for _, port := range []PortRows{was, is} {
			if port.Raw != nil {
				c.add(keyPort.Of(api.ID(port.Raw.Name)))
			}
			for _, group := range port.Groups {
				if readdressed || slices.Contains(was.Groups, group) != slices.Contains(is.Groups, group) {
					c.add(keyAddresses.Of(group))
				}
			}
		}
	}
	addChanged(c, keyPort, before.Bindings, after.Bindings, deps.Equal)
	addChanged(c, keyChassis, before.ChassisNames, after.ChassisNames, deps.Equal)
	if slices.Equal(c.before.Hosts, c.after.Hosts) {
		return
	}
	for _, is := range c.after.Hosts {
		if was := c.before.HostNamed(is.Name); is.Raw != nil && (was == nil || !is.forwardsLike(was)) {
			c.add(keyChassis.Of(is.Raw.UUID))
		}
	}
}

func (c *Chassis) forwardsLike(other *Chassis) bool {
	return c.Running() == other.Running() && c.PathDoubt() == other.PathDoubt() && c.Contested == other.Contested && slices.Equal(c.Physnets, other.Physnets) &&
		c.faultyLike(other)
}

func (c *comparison) groups() {
	before, after := &c.before.Topology, &c.after.Topology
	for name := range after.Groups.ChangedSince(before.Groups, func(was, is *GroupRows) bool { return was == is || slices.Equal(was.Rules, is.Rules) }) {
		c.add(keyRules.Of(name))
		if before.Groups.Get(name) == nil || after.Groups.Get(name) == nil {
			c.add(keyAddresses.Of(name))
		}
	}
	addChanged(c, keyAddresses, before.AddressSets, after.AddressSets, deps.Equal)
}

func (c *comparison) balancers() {
	before, after := &c.before.Topology, &c.after.Topology
	// A row's mappings change often, and the list that holds the row tells a path nothing of them.
	sameRows := func(was, is []*row.LoadBalancer) bool {
		return slices.EqualFunc(was, is, func(a, b *row.LoadBalancer) bool {
			return a == b || (a.UUID == b.UUID && Identify(a).Owner == Identify(b).Owner && a.Protocol == b.Protocol &&
				maps.Equal(a.VIPs, b.VIPs) && maps.Equal(a.Options, b.Options) && slices.Equal(a.HealthChecks, b.HealthChecks))
		})
	}
	addChanged(c, keyRowsAt, before.RowsAt, after.RowsAt, sameRows)
	addChanged(c, keyPort, before.RowsByVIPPort, after.RowsByVIPPort, sameRows)
	for was, is := range Changed(c.before.Balancers, c.after.Balancers) {
		id := cmp.Or(is, was).ID
		c.add(keyProbes.Of(id))
		if was == nil || is == nil || !reflect.DeepEqual(c.before.View().Rows(id), c.after.View().Rows(id)) {
			c.add(keyBalancer.Of(id))
		}
	}
}

func (c *comparison) routers() {
	before, after := &c.before.Topology, &c.after.Topology
	addChanged(c, keyRoutersAt, before.RoutersAt, after.RoutersAt, slices.Equal)
	addChanged(c, keyUplinks, before.RouterOfPort, after.RouterOfPort, deps.Equal)
	addChanged(c, keyNeighbours, before.Neighbours, after.Neighbours, slices.Equal)
	for _, peers := range []map[Peer]text.Name{c.before.PeersDown, c.after.PeersDown} {
		for peer := range peers {
			_, was := c.before.PeersDown[peer]
			if _, is := c.after.PeersDown[peer]; was != is {
				c.add(keyPeer.Of(peer))
			}
		}
	}
	for was, is := range Changed(c.before.Routers, c.after.Routers) {
		if was == nil || is == nil || !is.ForwardsLike(was) {
			c.add(keyRouter.Of(cmp.Or(is, was).ID))
			continue
		}
		for i, gateway := range is.Gateways {
			if gateway.Raw != nil && gateway.Host != was.Gateways[i].Host {
				c.add(keyUplinks.Of(gateway.Raw.Name))
			}
		}
		for i, session := range is.Sessions {
			if session.BFDState() != was.Sessions[i].BFDState() {
				c.add(keyUplinks.Of(string(session.Port)))
			}
		}
	}
}

// ForwardsLike reports whether two versions of a router have the same ports, routes, NAT and sessions. Where its
// gateways run, and what state its sessions are in, make no difference.
func (r *Router) ForwardsLike(other *Router) bool {
	return r.Raw == other.Raw && r.Name == other.Name &&
		slices.Equal(r.Ports, other.Ports) && slices.Equal(r.Policies, other.Policies) && slices.Equal(r.NATs, other.NATs) &&
		slices.EqualFunc(r.lacking(), other.lacking(), func(a, b *reach.NAT) bool { return *a == *b }) &&
		slices.EqualFunc(r.Routes, other.Routes, func(a, b *Route) bool { return a.Raw == b.Raw && a.guarded() == b.guarded() }) &&
		slices.EqualFunc(r.Gateways, other.Gateways, func(a, b *Gateway) bool { return a.Raw == b.Raw }) &&
		slices.EqualFunc(r.Sessions, other.Sessions, func(a, b *Session) bool { return a.ID == b.ID })
}
