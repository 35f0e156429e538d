package cloud

import (
	"cmp"
	"net/netip"
	"strings"

	"ovnsight/backend/api"
	"ovnsight/backend/text"
)

// Peer is an upstream router: a next hop on an external network.
type Peer struct {
	Network api.ID
	Address netip.Addr
}

// peerTable knows the peers that BFD shows to be down: some session to them is down, and none hears them.
type peerTable struct {
	// fallen holds the sessions that are down, other than those which were made while watching and have never been up.
	fallen map[*track]bool
	// witnesses names, for each peer that is down, a router whose session says so.
	witnesses map[Peer]text.Name
	changed   bool
}

func (b *Builder) notePeer(t *track) {
	p, state := &b.peers, b.reported(t)
	p.changed = p.changed || len(p.fallen) > 0
	t.untried = t.untried && state != SessionUp
	if state == SessionDown && !t.untried {
		p.fallen[t], p.changed = true, true
	} else {
		delete(p.fallen, t)
	}
}

// surveyPeers costs nothing while every session is up.
func (b *Builder) surveyPeers(hostingChanged bool) {
	p := &b.peers
	if len(p.fallen)+len(p.witnesses) == 0 || (!p.changed && !hostingChanged) {
		return
	}
	witnesses := map[Peer]text.Name{}
	if access := b.south.access(); !access.Restricted || access.BFDWritable {
		witnesses = b.peersDown()
	}
	for _, peers := range []map[Peer]text.Name{witnesses, p.witnesses} {
		for peer := range peers {
			if witnesses[peer] != p.witnesses[peer] {
				b.touch(about(aboutPeer, peer.Address.String()))
			}
		}
	}
	p.witnesses, p.changed = witnesses, false
}

func (b *Builder) peersDown() map[Peer]text.Name {
	witnesses, inQuestion := map[Peer]text.Name{}, map[string]bool{}
	for t := range b.peers.fallen {
		if peer, router, ok := b.witness(t); ok && b.reported(t) == SessionDown {
			witnesses[peer], inQuestion[t.peer] = min(cmp.Or(witnesses[peer], router), router), true
		}
	}
	for _, tracks := range b.tracks.byPort {
		for _, t := range tracks {
			if !inQuestion[t.peer] || b.peers.fallen[t] {
				continue
			}
			if state := b.reported(t); state == SessionUp || state == SessionInit {
				if peer, _, ok := b.witness(t); ok {
					delete(witnesses, peer)
				}
			}
		}
	}
	return witnesses
}

// witness returns a session's peer and its router's name, if a running controller vouches for its status.
func (b *Builder) witness(t *track) (Peer, text.Name, bool) {
	port, binding := b.north.routerPortByName[t.port], b.south.bindingByPort[t.port]
	address, _ := parseAddress(t.peer)
	if port == nil || binding == nil || portNetwork(port) == "" || !b.chassis.derived[b.chassisName(binding.Chassis)].Running() {
		return Peer{}, "", false
	}
	name := text.Name(t.port)
	if router := b.north.routerByID[api.ID(strings.TrimPrefix(port.ExternalIDs["neutron:router_name"], neutronPrefix))]; router != nil {
		name = routerName(router)
	}
	return Peer{portNetwork(port), address}, name, address.IsValid()
}

// judgePeer lends a route without BFD the evidence of other routers' sessions.
func (r *routing) judgePeer(route *Route) {
	if route.Session != nil || route.Gateway == nil || !route.NextHop.IsValid() {
		return
	}
	r.read(about(aboutPeer, route.NextHop.String()))
	route.Witness, route.PeerDown = r.peers.witnesses[Peer{route.Gateway.Network, route.NextHop}]
}
