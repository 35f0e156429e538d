package check

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
)

// census keeps the totals that rules about the whole cloud read. An object is counted out and in again
// when it changes, so that no rule has to walk the cloud.
type census struct {
	// carriers lists the routers that each load balancer is attached to.
	carriers map[api.ID][]api.ID
	// sought holds, by load balancer, the members' addresses that are looked for on other networks.
	sought map[api.ID][]netip.Addr
	// staleProbes counts, by chassis, the probes whose result is not known.
	staleProbes map[text.Name]int
	// relievable counts, by lost host, its members that still get requests, in pools that could do without them.
	relievable map[text.Name]int
	// gateways counts those that need a gateway chassis.
	gateways int
	// flapping counts the gateways that flap, and claimants counts them by each chassis that claims them.
	flapping  int
	claimants map[text.Name]int
	// frozen counts, by chassis, the gateways that run on old flows.
	frozen map[text.Name]int
	// cutOff counts the gateways on each dead uplink, and unguarded those of them that have no BFD.
	cutOff, unguarded map[causeKey]int
	// released counts, by chassis, the gateways that list it with others and that none has claimed. held counts those that it runs.
	released, held map[text.Name]int
	// standbys counts, by first standby, the gateways that could have had another.
	standbys map[text.Name]int
	// sessions counts the sessions that routes use by uplink, and down those of them that are down.
	sessions, down map[uplink]int
	// unproven counts, by chassis, those of them that say up without proof.
	unproven map[text.Name]int
	// hosted counts the sessions that a chassis runs; up and nameless count some of them.
	hosted, up, nameless int
	// unbuilt counts what northd should have made a southbound row for, and has not.
	unbuilt struct{ gateways, sessions, probes int }
}

// uplink is a BFD peer on an external network.
type uplink struct {
	network api.ID
	name    text.Name
	peer    netip.Addr
}

func uplinkOf(session *cloud.Session) uplink {
	return uplink{session.Gateway.Network, session.Gateway.Name, session.Peer}
}

func (u uplink) key() causeKey { return causeKeyOf("peer "+u.peer.String(), u.network) }

func newCensus() *census {
	return &census{
		carriers: map[api.ID][]api.ID{}, sought: map[api.ID][]netip.Addr{}, staleProbes: map[text.Name]int{}, standbys: map[text.Name]int{},
		sessions: map[uplink]int{}, down: map[uplink]int{}, claimants: map[text.Name]int{}, frozen: map[text.Name]int{},
		cutOff: map[causeKey]int{}, unguarded: map[causeKey]int{}, unproven: map[text.Name]int{},
		released: map[text.Name]int{}, held: map[text.Name]int{}, relievable: map[text.Name]int{},
	}
}

// countBalancer counts a load balancer in (+1) or out (-1). It may be nil.
func (c *census) countBalancer(b *service.Balancer, delta int) {
	if b == nil {
		return
	}
	if delta < 0 {
		delete(c.sought, b.ID)
	} else if addresses := SoughtElsewhere(b.Facts()); len(addresses) > 0 {
		c.sought[b.ID] = addresses
	}
	for member := range b.AllMembers() {
		if member.ProbeUnbuilt() {
			c.unbuilt.probes += delta
		}
		if member.Stranded && member.Wanted && hasRelief(member.Pool) {
			add(c.relievable, member.Host, delta)
		}
		if member.Wanted && member.Probe == cloud.ProbeUnknown && member.Backend != nil && member.Backend.ProbeRow != nil {
			add(c.staleProbes, member.Backend.Prober, delta)
		}
	}
}

// countRouter counts a router in (+1) or out (-1). It may be nil.
func (c *census) countRouter(r *service.Router, delta int) {
	if r == nil || !r.Running() {
		return
	}
	for _, id := range r.Balancers {
		if delta > 0 {
			c.carriers[id] = append(c.carriers[id], r.ID)
			continue
		}
		c.carriers[id] = slices.DeleteFunc(c.carriers[id], func(other api.ID) bool { return other == r.ID })
		if len(c.carriers[id]) == 0 {
			delete(c.carriers, id)
		}
	}
	for _, gateway := range carrying(r.Facts()) {
		if r.Pinned == "" {
			c.gateways += delta
		}
		if gateway.Unbuilt {
			c.unbuilt.gateways += delta
		}
		for _, name := range gateway.Flapping {
			add(c.claimants, name, delta)
		}
		if gateway.Frozen {
			add(c.frozen, gateway.Active, delta)
		}
		if gateway.Host.State == reach.HostCutOff {
			add(c.cutOff, uplinkDown(gateway), delta)
			if !hasBFD(gateway) {
				add(c.unguarded, uplinkDown(gateway), delta)
			}
		}
		if released(r.Facts(), gateway) {
			for _, rank := range gateway.Ranks {
				add(c.released, rank.Chassis, delta)
			}
		} else if r.Pinned == "" && len(gateway.Ranks) > 1 && gateway.Active != "" {
			add(c.held, gateway.Active, delta)
		}
		if len(gateway.Flapping) > 0 {
			c.flapping += delta
		}
		if len(gateway.Ranks) > 2 {
			add(c.standbys, gateway.Ranks[1].Chassis, delta)
		}
		for _, session := range gateway.Sessions {
			if session.Used == cloud.Yes && gateway.Hosted != cloud.No && !gateway.Frozen {
				c.countSession(session, delta)
			}
		}
	}
}

func (c *census) countSession(session *cloud.Session, delta int) {
	if session.South == nil {
		c.unbuilt.sessions += delta
	} else if session.South.Chassis == "" {
		c.nameless += delta
	}
	c.hosted += delta
	if session.State == cloud.SessionUp || session.Unheard || unprovenUp(session) {
		c.up += delta
	}
	if state := session.Gateway.Host.State; state == reach.HostDown || state == reach.HostCutOff {
		return // it says nothing of the peer
	}
	add(c.sessions, uplinkOf(session), delta)
	if down(session) {
		add(c.down, uplinkOf(session), delta)
	}
	if unprovenUp(session) {
		add(c.unproven, session.Chassis, delta)
	}
}

func (c *census) uplinksDown() []uplink {
	return slices.SortedFunc(maps.Keys(c.down), func(a, b uplink) int {
		return cmp.Or(cmp.Compare(a.network, b.network), a.peer.Compare(b.peer))
	})
}

func add[Key comparable](counts map[Key]int, key Key, delta int) {
	counts[key] += delta
	if counts[key] == 0 {
		delete(counts, key)
	}
}
