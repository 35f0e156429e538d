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
// that it has lost is not down for every chassis. One that the hosts show has no Peer.
type DeadUplink struct {
	Network api.ID
	Chassis text.Name
	Peer    netip.Addr
	// HeardFrom lists the chassis that hear the peer. It is empty if the sessions elsewhere are all unproven.
	HeardFrom []text.Name
}

// Compare orders it against another network and chassis.
func (u *DeadUplink) Compare(network api.ID, chassis text.Name) int {
	return cmp.Or(cmp.Compare(u.Network, network), cmp.Compare(u.Chassis, chassis))
}

// CutOff returns the evidence that a chassis does not reach an external network, or nil.
func (s *Snapshot) CutOff(network api.ID, chassis text.Name) *DeadUplink {
	return cmp.Or(s.hostCutOff(network, chassis), s.DeadUplinks.At(network, chassis))
}

// DeadUplinks is ordered by network and chassis.
type DeadUplinks []*DeadUplink

// At returns that of one chassis and network, or nil.
func (list DeadUplinks) At(network api.ID, chassis text.Name) *DeadUplink {
	i, found := slices.BinarySearchFunc(list, chassis, func(u *DeadUplink, chassis text.Name) int { return u.Compare(network, chassis) })
	if !found {
		return nil
	}
	return list[i]
}

// Uplink says whether a route that leaves by a gateway carries traffic. Of any other, only its session tells.
func (r *Route) Uplink() reach.Uplink {
	host, session, peer := reach.Host{}, reach.BFDNone, reach.BFDNone
	if r.Gateway != nil {
		host = r.Gateway.Host
	}
	if r.Session != nil {
		session = r.Session.BFDState()
	}
	if r.PeerDown {
		peer = reach.BFDDown
	}
	return reach.JudgeUplink(host, session, peer)
}

// BFDState is what a path may conclude from the session. Only a proven up shows that packets pass both ways.
func (s *Session) BFDState() reach.BFDState {
	switch {
	case s.Withdrawn:
		return reach.BFDDown
	case s.Unheard:
		return reach.BFDUnheard
	case s.State == SessionUp:
		return reach.BFDUp
	}
	return reach.BFDUnknown
}

// guarded reports whether the route has a session to its own next hop. northd ignores any other.
func (r *Route) guarded() bool { return r.Session != nil && r.Session.Peer == r.NextHop }
