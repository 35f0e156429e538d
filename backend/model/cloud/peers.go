package cloud

import (
	"cmp"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// peerSkew is how far apart two chassis may notice that a peer has failed or come back. Until they have disagreed
// for that long, neither's uplink is blamed.
const peerSkew = 3 * time.Second

// peerTable puts the sessions together, to tell a peer that is down from a chassis whose uplink is.
type peerTable struct {
	// reports holds what each session was last counted as, and counts the sums, by peer and chassis.
	reports map[*track]peerReport
	counts  map[Peer]map[text.Name]*peerCount
	// changed holds the sessions to count again.
	changed map[*track]bool

	// witnesses names, for each peer that is down, a router whose session says so. Snapshots share it, and deadUplinks.
	witnesses   map[Peer]text.Name
	deadUplinks []*DeadUplink
}

// peerReport is what one session says of its peer, as seen from one chassis. The zero value says nothing.
type peerReport struct {
	peer    Peer
	chassis text.Name
	// pulse is unknown for a session that says up or init without proof.
	pulse reach.Pulse
	// router is set if the session is down.
	router text.Name
}

// peerCount sums up the sessions from one chassis to one peer.
type peerCount struct {
	up, unsure int
	down       map[text.Name]int // by router
	// since is when pulse last changed; it is zero if that was before watching began.
	since time.Time
}

// pulse takes one session that is up as proof of the link, and one that is down over any that are unproven.
func (c *peerCount) pulse() reach.Pulse {
	switch {
	case c.up > 0:
		return reach.PulseUp
	case len(c.down) > 0:
		return reach.PulseDown
	case c.unsure > 0:
		return reach.PulseUnknown
	}
	return reach.PulseNone
}

func newPeerTable() peerTable {
	return peerTable{reports: map[*track]peerReport{}, counts: map[Peer]map[text.Name]*peerCount{}, changed: map[*track]bool{}}
}

// surveyPeers counts only the sessions that have changed, so that the fall of a peer of thousands does not slow every snapshot.
func (b *Builder) surveyPeers(hostingChanged bool) {
	p := &b.peers
	if !hostingChanged && len(p.changed) == 0 {
		return
	}
	if hostingChanged {
		for _, tracks := range b.tracks.byPort {
			for _, t := range tracks {
				p.count(t, b.reportOf(t))
			}
		}
	}
	for t := range p.changed {
		p.count(t, b.reportOf(t))
	}
	p.changed = map[*track]bool{}

	witnesses, dead := map[Peer]text.Name{}, []*DeadUplink(nil)
	if access := b.south.access(); !access.Restricted || access.BFDWritable {
		witnesses = p.peersDown()
		dead = b.findDeadUplinks(witnesses)
	}
	for _, peers := range []map[Peer]text.Name{witnesses, p.witnesses} {
		for peer := range peers {
			if witnesses[peer] != p.witnesses[peer] {
				b.touch(about(aboutPeer, peer.Address.String()))
			}
		}
	}
	for _, u := range slices.Concat(dead, p.deadUplinks) {
		if deadUplinkIn(dead, u.Network, u.Chassis) == nil || deadUplinkIn(p.deadUplinks, u.Network, u.Chassis) == nil {
			b.touch(aboutUplink(u.Network, u.Chassis))
		}
	}
	p.witnesses, p.deadUplinks = witnesses, dead
}

func aboutUplink(network api.ID, chassis text.Name) topic {
	return about(aboutPeer, string(network)+" "+string(chassis))
}

// peersDown finds the peers that are down from every chassis which has a session to them.
func (p *peerTable) peersDown() map[Peer]text.Name {
	witnesses := map[Peer]text.Name{}
	for peer, counts := range p.counts {
		if len(chassisWith(counts, reach.PulseDown)) < len(counts) {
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

func chassisWith(counts map[text.Name]*peerCount, pulse reach.Pulse) (names []text.Name) {
	for name, count := range counts {
		if count.pulse() == pulse {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (b *Builder) findDeadUplinks(peersDown map[Peer]text.Name) (dead []*DeadUplink) {
	p := &b.peers
	for peer, counts := range p.counts {
		if _, down := peersDown[peer]; down {
			continue
		}
		for _, chassis := range chassisWith(counts, reach.PulseDown) {
			if !p.hearsAnyPeer(peer.Network, chassis) && b.over(disputedSince(counts, chassis).Add(peerSkew)) {
				dead = append(dead, &DeadUplink{peer.Network, chassis, peer.Address, chassisWith(counts, reach.PulseUp)})
			}
		}
	}
	slices.SortFunc(dead, func(a, b *DeadUplink) int { return cmp.Or(a.compare(b.Network, b.Chassis), a.Peer.Compare(b.Peer)) })
	return slices.CompactFunc(dead, func(a, b *DeadUplink) bool { return a.compare(b.Network, b.Chassis) == 0 })
}

// disputedSince is since when a peer has been down from a chassis, and not from some other.
func disputedSince(counts map[text.Name]*peerCount, chassis text.Name) time.Time {
	var others []time.Time
	for _, count := range counts {
		if count.pulse() != reach.PulseDown {
			others = append(others, count.since)
		}
	}
	return latest(counts[chassis].since, slices.MinFunc(others, time.Time.Compare))
}

func (p *peerTable) hearsAnyPeer(network api.ID, chassis text.Name) bool {
	for peer, counts := range p.counts {
		if count := counts[chassis]; peer.Network == network && count != nil && count.up > 0 {
			return true
		}
	}
	return false
}

func (p *peerTable) count(t *track, now peerReport) {
	old := p.reports[t]
	if old == now {
		return
	}
	at := latest(t.written, t.moved)
	p.add(now, +1, at)
	p.add(old, -1, at)
	if now == (peerReport{}) {
		delete(p.reports, t)
	} else {
		p.reports[t] = now
	}
}

func (p *peerTable) add(report peerReport, delta int, at time.Time) {
	if report == (peerReport{}) {
		return
	}
	counts := remembered(p.counts, report.peer, func() map[text.Name]*peerCount { return map[text.Name]*peerCount{} })
	count := remembered(counts, report.chassis, func() *peerCount { return &peerCount{down: map[text.Name]int{}} })
	before := count.pulse()
	switch report.pulse {
	case reach.PulseUp:
		count.up += delta
	case reach.PulseDown:
		tally(count.down, report.router, delta)
	default:
		count.unsure += delta
	}
	if count.pulse() != before {
		count.since = latest(count.since, at)
	}
	if count.pulse() == reach.PulseNone {
		delete(counts, report.chassis)
	}
	if len(counts) == 0 {
		delete(p.counts, report.peer)
	}
}

// reportOf counts a session only if a running controller stands behind its status. One that was made while watching,
// and has never been up, says nothing: its peer may not be set up for it yet.
func (b *Builder) reportOf(t *track) peerReport {
	port, binding := b.north.routerPortByName[t.port], b.south.bindingByPort[t.port]
	address, _ := parseAddress(t.peer)
	if !address.IsValid() || port == nil || binding == nil || portNetwork(port) == "" {
		return peerReport{}
	}
	report := peerReport{peer: Peer{portNetwork(port), address}, chassis: b.chassisName(binding.Chassis)}
	switch state := b.state(t); {
	case state == SessionUp:
		report.pulse = reach.PulseUp
	case state == SessionInit || state == SessionUnproven:
		report.pulse = reach.PulseUnknown
	case state == SessionDown && !t.neverUp:
		report.pulse, report.router = reach.PulseDown, text.Name(t.port)
		if router := b.north.routerByID[neutronID(port.ExternalIDs["neutron:router_name"])]; router != nil {
			report.router = routerName(router)
		}
		// A session that was down when it moved says nothing of its new chassis until it has had time to come up.
		if t.downOn != "" && !b.over(t.moved.Add(ProofWait)) {
			report.chassis = t.downOn
		}
	default:
		return peerReport{}
	}
	if !b.chassis.derived[report.chassis].Running() {
		return peerReport{}
	}
	return report
}

// judgePeer counts a route without BFD as down when every other router's session to its next hop is.
func (r *routing) judgePeer(route *Route) {
	if route.Session != nil || route.Gateway == nil || !route.NextHop.IsValid() {
		return
	}
	r.read(about(aboutPeer, route.NextHop.String()))
	route.Witness, route.PeerDown = r.peers.witnesses[Peer{route.Gateway.Network, route.NextHop}]
}

// judgeHost says what a path finds at the gateway's chassis.
func (r *routing) judgeHost(gateway *Gateway) {
	r.read(aboutUplink(gateway.Network, gateway.Active))
	gateway.Host = reach.Host{Chassis: gateway.Active}
	switch chassis := r.chassisNamed(gateway.Active); {
	case gateway.Hosted == Unsure:
	case gateway.Hosted == No && gateway.Active == "":
		gateway.Host.State = reach.HostNone
	case gateway.Hosted == No:
		gateway.Host.State = reach.HostDown
	case chassis != nil && chassis.Raw != nil && !chassis.Reaches(gateway):
		gateway.Host.State = reach.HostIsolated
	case deadUplinkIn(r.peers.deadUplinks, gateway.Network, gateway.Active) != nil:
		gateway.Host.State = reach.HostCutOff
	default:
		gateway.Host.State = reach.HostUp
	}
}
