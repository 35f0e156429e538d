package cloud

import (
	"cmp"
	"net/netip"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
)

// Peer is an upstream router: a next hop on an external network.
type Peer struct {
	Network api.ID
	Address netip.Addr
}

// peerTable knows the peers that BFD shows to be down: some session to them is down, and none hears them.
type peerTable struct {
	// said holds what each session was last counted as saying, and opinions the sums.
	said     map[*track]testimony
	opinions map[Peer]*opinion
	// changed holds the sessions to count again.
	changed map[*track]bool
	// witnesses names, for each peer that is down, a router whose session says so. Snapshots share it.
	witnesses map[Peer]text.Name
}

// testimony is what one session says of its peer. The zero value says nothing.
type testimony struct {
	peer   Peer
	router text.Name
	heard  bool
}

// opinion counts the sessions that hear a peer, and by router, those that do not.
type opinion struct {
	hearing int
	missing map[text.Name]int
}

func newPeerTable() peerTable {
	return peerTable{said: map[*track]testimony{}, opinions: map[Peer]*opinion{}, changed: map[*track]bool{}}
}

func (b *Builder) notePeer(t *track) {
	t.untried = t.untried && b.reported(t) != SessionUp
	b.peers.changed[t] = true
}

// surveyPeers costs only what has changed, so that the fall of a peer of thousands does not slow every snapshot.
func (b *Builder) surveyPeers(hostingChanged bool) {
	p := &b.peers
	if hostingChanged {
		for _, tracks := range b.tracks.byPort {
			for _, t := range tracks {
				p.count(t, b.testimonyOf(t))
			}
		}
	}
	for t := range p.changed {
		p.count(t, b.testimonyOf(t))
	}
	if len(p.changed) > 0 {
		p.changed = map[*track]bool{}
	}
	witnesses, access := map[Peer]text.Name{}, b.south.access()
	for peer, o := range p.opinions {
		if o.hearing > 0 || (access.Restricted && !access.BFDWritable) {
			continue
		}
		for router := range o.missing {
			witnesses[peer] = min(cmp.Or(witnesses[peer], router), router)
		}
	}
	for _, peers := range []map[Peer]text.Name{witnesses, p.witnesses} {
		for peer := range peers {
			if witnesses[peer] != p.witnesses[peer] {
				b.touch(about(aboutPeer, peer.Address.String()))
			}
		}
	}
	p.witnesses = witnesses
}

func (p *peerTable) count(t *track, now testimony) {
	old := p.said[t]
	if old == now {
		return
	}
	p.add(old, -1)
	p.add(now, +1)
	if p.said[t] = now; now == (testimony{}) {
		delete(p.said, t)
	}
}

func (p *peerTable) add(said testimony, delta int) {
	if said == (testimony{}) {
		return
	}
	o := remembered(p.opinions, said.peer, func() *opinion { return &opinion{missing: map[text.Name]int{}} })
	if said.heard {
		o.hearing += delta
	} else {
		tally(o.missing, said.router, delta)
	}
	if o.hearing+len(o.missing) == 0 {
		delete(p.opinions, said.peer)
	}
}

// testimonyOf counts a session only if a running controller vouches for its status. One that was made while watching,
// and has never been up, says nothing.
func (b *Builder) testimonyOf(t *track) testimony {
	state := b.reported(t)
	heard := state.Heard()
	port, binding := b.north.routerPortByName[t.port], b.south.bindingByPort[t.port]
	address, _ := parseAddress(t.peer)
	if (!heard && (state != SessionDown || t.untried)) || !address.IsValid() ||
		port == nil || binding == nil || portNetwork(port) == "" || !b.chassis.derived[b.chassisName(binding.Chassis)].Running() {
		return testimony{}
	}
	said := testimony{peer: Peer{portNetwork(port), address}, heard: heard}
	if !heard {
		said.router = text.Name(t.port)
		if router := b.north.routerByID[neutronID(port.ExternalIDs["neutron:router_name"])]; router != nil {
			said.router = routerName(router)
		}
	}
	return said
}

// judgePeer lends a route without BFD the evidence of other routers' sessions.
func (r *routing) judgePeer(route *Route) {
	if route.Session != nil || route.Gateway == nil || !route.NextHop.IsValid() {
		return
	}
	r.read(about(aboutPeer, route.NextHop.String()))
	route.Witness, route.PeerDown = r.peers.witnesses[Peer{route.Gateway.Network, route.NextHop}]
}
