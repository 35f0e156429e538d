package cloud

import (
	"cmp"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// Peer is an upstream router: a next hop on an external network.
type Peer struct {
	Network api.ID
	Address netip.Addr
}

// DeadUplink is a chassis that BFD shows to be cut off from an external network: it hears no peer there, and a peer
// that it has lost is not down for every chassis.
type DeadUplink struct {
	Network api.ID
	Chassis text.Name
	Peer    netip.Addr
	// HeardFrom lists the chassis that hear the peer. It is empty if the sessions elsewhere are all unproven.
	HeardFrom []text.Name
}

func (u *DeadUplink) compare(network api.ID, chassis text.Name) int {
	return cmp.Or(cmp.Compare(u.Network, network), cmp.Compare(u.Chassis, chassis))
}

// CutOff returns the evidence that a chassis does not reach an external network, or nil.
func (s *Snapshot) CutOff(network api.ID, chassis text.Name) *DeadUplink {
	return deadUplinkIn(s.DeadUplinks, network, chassis)
}

func deadUplinkIn(list []*DeadUplink, network api.ID, chassis text.Name) *DeadUplink {
	i, found := slices.BinarySearchFunc(list, chassis, func(u *DeadUplink, chassis text.Name) int { return u.compare(network, chassis) })
	if !found {
		return nil
	}
	return list[i]
}

// Uplink says whether a route that leaves by a gateway carries traffic. Of any other, only its session tells.
func (r *Route) Uplink() reach.Uplink {
	host, session, peer := reach.Host{}, reach.PulseNone, reach.PulseNone
	if r.Gateway != nil {
		host = r.Gateway.Host
	}
	if r.Session != nil {
		session = r.Session.Pulse()
	}
	if r.PeerDown {
		peer = reach.PulseDown
	}
	return reach.JudgeUplink(host, session, peer)
}

// Pulse is what a path may conclude from the session. Only a proven up shows that packets pass both ways.
func (s *Session) Pulse() reach.Pulse {
	switch {
	case s.Withdrawn:
		return reach.PulseDown
	case s.State == SessionUp:
		return reach.PulseUp
	}
	return reach.PulseUnknown
}

// ForwardsLike reports whether a path finds the same in two versions of a router. Either may be nil.
// A session's timers and history, and northd's copy of its status, make no difference.
func (r *Router) ForwardsLike(other *Router) bool {
	if r == nil || other == nil {
		return r == other
	}
	return r.Raw == other.Raw && r.Name == other.Name &&
		slices.Equal(r.plugs, other.plugs) && slices.Equal(r.policies, other.policies) && slices.Equal(r.NATs, other.NATs) &&
		slices.EqualFunc(r.Routes, other.Routes, func(a, b *Route) bool { return a.Raw == b.Raw && a.guarded() == b.guarded() }) &&
		slices.EqualFunc(r.Gateways, other.Gateways, func(a, b *Gateway) bool { return a.Raw == b.Raw && a.Host == b.Host }) &&
		slices.EqualFunc(r.Sessions, other.Sessions, func(a, b *Session) bool { return a.ID == b.ID && a.Pulse() == b.Pulse() })
}

// guarded reports whether the route has a session to its own next hop. northd ignores any other.
func (r *Route) guarded() bool { return r.Session != nil && r.Session.Peer == r.NextHop }
