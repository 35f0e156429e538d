package track

import (
	"cmp"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/backend/model/deps"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// peerSkew is how far apart two chassis may notice that a peer has failed or come back. Until they have disagreed
// for that long, neither's uplink is blamed.
const peerSkew = 3 * time.Second

var (
	keyPeer   = deps.NewKeys[cloud.Peer]()
	keyUplink = deps.NewKeys[uplink]()
)

// uplink is one chassis's link to an external network.
type uplink struct {
	network api.ID
	chassis text.Name
}

// Peers puts the sessions together, to tell a peer that is down from a chassis whose uplink is.
type Peers struct {
	store    *store.Store
	clock    *clock
	sessions *Sessions
	chassis  *Chassis
	// counts sums up the sessions by peer and chassis.
	counts map[cloud.Peer]map[text.Name]*peerCount
	// physnets holds those of the networks that this survey has asked about.
	physnets map[api.ID][]text.Name

	// witnesses names, for each peer that is down, a router whose session says so. Snapshots share it, and deadUplinks.
	witnesses   map[cloud.Peer]text.Name
	deadUplinks cloud.DeadUplinks
}

// peerReport is what one session says of its peer, as seen from one chassis. The zero value says nothing.
type peerReport struct {
	peer    cloud.Peer
	chassis text.Name
	// state is unknown for a session that says up or init without proof.
	state reach.BFDState
	// router is set if the session is down.
	router text.Name
}

// peerCount sums up the sessions from one chassis to one peer.
type peerCount struct {
	up, unsure int
	down       map[text.Name]int // by router
	// since is when state last changed; it is zero if that was before watching began.
	since time.Time
}

// state takes one session that is up as proof of the link, and one that is down over any that are unproven.
func (c *peerCount) state() reach.BFDState {
	switch {
	case c.up > 0:
		return reach.BFDUp
	case len(c.down) > 0:
		return reach.BFDDown
	case c.unsure > 0:
		return reach.BFDUnknown
	}
	return reach.BFDNone
}

func newPeers(s *store.Store, c *clock, sessions *Sessions, chassis *Chassis) *Peers {
	return &Peers{store: s, clock: c, sessions: sessions, chassis: chassis, counts: map[cloud.Peer]map[text.Name]*peerCount{}}
}

// Down reports whether every session to a peer is down, names a router that has one, and notes that it was read.
func (p *Peers) Down(peer cloud.Peer) (witness text.Name, down bool) {
	p.store.Reads.Add(keyPeer.Of(peer))
	witness, down = p.witnesses[peer]
	return witness, down
}

// CutOff reports whether a chassis does not reach an external network, and notes that it was read.
func (p *Peers) CutOff(network api.ID, chassis text.Name) bool {
	p.store.Reads.Add(keyUplink.Of(uplink{network, chassis}))
	return p.deadUplinks.At(network, chassis) != nil
}

// survey counts only the sessions that have changed, so that the fall of a peer of thousands does not slow every snapshot.
func (p *Peers) survey(hostingChanged bool) {
	if !hostingChanged && len(p.sessions.uncounted) == 0 {
		return
	}
	p.physnets = map[api.ID][]text.Name{}
	if hostingChanged {
		for _, sessions := range p.sessions.byPort {
			for _, s := range sessions {
				p.count(s)
			}
		}
	}
	for s := range p.sessions.uncounted {
		p.count(s)
	}
	p.sessions.uncounted = map[*session]bool{}

	witnesses, dead := map[cloud.Peer]text.Name{}, cloud.DeadUplinks(nil)
	if access := p.store.South.Access(); !access.Restricted || access.BFDWritable {
		witnesses = p.peersDown()
		dead = p.findDeadUplinks(witnesses)
	}
	for _, peers := range []map[cloud.Peer]text.Name{witnesses, p.witnesses} {
		for peer := range peers {
			if witnesses[peer] != p.witnesses[peer] {
				p.store.Invalidate(keyPeer.Of(peer))
			}
		}
	}
	for _, u := range slices.Concat(dead, p.deadUplinks) {
		if dead.At(u.Network, u.Chassis) == nil || p.deadUplinks.At(u.Network, u.Chassis) == nil {
			p.store.Invalidate(keyUplink.Of(uplink{u.Network, u.Chassis}))
		}
	}
	p.witnesses, p.deadUplinks = witnesses, dead
}

// peersDown finds the peers that are down from every chassis which has a session to them.
func (p *Peers) peersDown() map[cloud.Peer]text.Name {
	witnesses := map[cloud.Peer]text.Name{}
	for peer, counts := range p.counts {
		if len(chassisWith(counts, reach.BFDDown)) < len(counts) {
			continue
		}
		for _, count := range counts {
			for router := range count.down {
				witnesses[peer] = min(cmp.Or(witnesses[peer], router), router)
			}
		}
	}
	return witnesses
}

func chassisWith(counts map[text.Name]*peerCount, state reach.BFDState) (names []text.Name) {
	for name, count := range counts {
		if count.state() == state {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (p *Peers) findDeadUplinks(peersDown map[cloud.Peer]text.Name) (dead cloud.DeadUplinks) {
	for peer, counts := range p.counts {
		if _, down := peersDown[peer]; down {
			continue
		}
		for _, chassis := range chassisWith(counts, reach.BFDDown) {
			if !p.hearsAnyPeer(peer.Network, chassis) && p.clock.past(disputedSince(counts, chassis).Add(peerSkew)) {
				dead = append(dead, &cloud.DeadUplink{Network: peer.Network, Chassis: chassis, Peer: peer.Address, HeardFrom: chassisWith(counts, reach.BFDUp)})
			}
		}
	}
	slices.SortFunc(dead, func(a, b *cloud.DeadUplink) int {
		return cmp.Or(a.Compare(b.Network, b.Chassis), a.Peer.Compare(b.Peer))
	})
	return slices.CompactFunc(dead, func(a, b *cloud.DeadUplink) bool { return a.Compare(b.Network, b.Chassis) == 0 })
}

// disputedSince is since when a peer has been down from a chassis, and not from some other.
func disputedSince(counts map[text.Name]*peerCount, chassis text.Name) time.Time {
	var others []time.Time
	for _, count := range counts {
		if count.state() != reach.BFDDown {
			others = append(others, count.since)
		}
	}
	return latest(counts[chassis].since, slices.MinFunc(others, time.Time.Compare))
}

func (p *Peers) hearsAnyPeer(network api.ID, chassis text.Name) bool {
	for peer, counts := range p.counts {
		if count := counts[chassis]; peer.Network == network && count != nil && count.up > 0 {
			return true
		}
	}
	return false
}

func (p *Peers) count(s *session) {
	old, now := s.counted, p.reportOf(s)
	if old == now {
		return
	}
	at := latest(s.written, s.moved)
	p.add(now, +1, at)
	p.add(old, -1, at)
	s.counted = now
}

func (p *Peers) add(report peerReport, delta int, at time.Time) {
	if report == (peerReport{}) {
		return
	}
	if p.counts[report.peer] == nil {
		p.counts[report.peer] = map[text.Name]*peerCount{}
	}
	counts := p.counts[report.peer]
	if counts[report.chassis] == nil {
		counts[report.chassis] = &peerCount{down: map[text.Name]int{}}
	}
	count := counts[report.chassis]
	before := count.state()
	switch report.state {
	case reach.BFDUp:
		count.up += delta
	case reach.BFDDown:
		deps.Count(count.down, report.router, delta)
	default:
		count.unsure += delta
	}
	if count.state() != before {
		count.since = latest(count.since, at)
	}
	if count.state() == reach.BFDNone {
		delete(counts, report.chassis)
	}
	if len(counts) == 0 {
		delete(p.counts, report.peer)
	}
}

// reportOf counts a session only if a running controller stands behind its status. One that was made while watching,
// and has never been up, says nothing: its peer may not be set up for it yet.
func (p *Peers) reportOf(s *session) peerReport {
	port, binding := p.store.North.RouterPortByName[s.port], p.store.South.BindingOf[s.port]
	address, _ := row.ParseAddress(s.peer)
	if !address.IsValid() || port == nil || binding == nil || port.NetworkID() == "" {
		return peerReport{}
	}
	report := peerReport{peer: cloud.Peer{Network: api.ID(port.NetworkID()), Address: address}, chassis: p.store.ChassisName(binding.Chassis)}
	switch state := p.sessions.state(s); {
	case state == cloud.SessionUp:
		report.state = reach.BFDUp
	case state == cloud.SessionInit || state == cloud.SessionUnproven:
		report.state = reach.BFDUnknown
	case state == cloud.SessionDown && !s.neverUp:
		report.state, report.router = reach.BFDDown, text.Name(s.port)
		if router := p.store.North.RouterByID[cloud.NeutronID(port.ExternalIDs.Router)]; router != nil {
			report.router = cloud.RouterName(router)
		}
		// A session that was down when it moved says nothing of its new chassis until it has had time to come up.
		if s.downOn != "" && !p.clock.past(s.moved.Add(cloud.ProofWait)) {
			report.chassis = s.downOn
		}
	default:
		return peerReport{}
	}
	if chassis := p.chassis.judged[report.chassis]; !chassis.Running() || p.hostAtFault(chassis, report.peer.Network) {
		return peerReport{}
	}
	return report
}

// hostAtFault reports whether a chassis's own host shows why it would hear no peer on a network.
func (p *Peers) hostAtFault(chassis *cloud.Chassis, network api.ID) bool {
	raw := p.store.North.SwitchByNetwork[network]
	if len(chassis.Faults) == 0 || raw == nil {
		return false
	}
	physnets, known := p.physnets[network]
	if !known {
		for _, id := range raw.Ports {
			if detail := p.store.Topology.Ports.Get(id).Detail; detail != nil && detail.Type == string(reach.PortLocalnet) {
				physnets = append(physnets, text.Name(detail.Options["network_name"]))
			}
		}
		p.physnets[network] = physnets
	}
	return chassis.NotForwarding() != nil || chassis.Unreached(network) != nil || chassis.UplinkFault(physnets...) != nil
}
