// Package oracle compares the evaluator with a real ovn-northd and ovn-trace, on seeded random clouds.
//
// ovn-trace keeps no connections. So it judges each request, and the reply wherever no translation has to be undone.
// It cannot hairpin either. The lab's scenario covers the rest.
package oracle

import (
	"flag"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
	"ovnsight/test/cloudtest"
)

var (
	clouds    = flag.Int("clouds", 2, "how many random clouds to make; each gets 100 flows")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first cloud")
)

const flowsPerCloud = 100

// running puts every port on a live chassis, as ovn-trace assumes.
type running struct{ reach.Cloud }

func (running) Host(api.ID) reach.Host                { return reach.Host{State: reach.HostUp} }
func (running) GatewayHost(api.ID, string) reach.Host { return reach.Host{State: reach.HostUp} }

type trial struct {
	*plan
	t                 *testing.T
	view              reach.Cloud
	requests, replies *tracer
	tally             map[string]int
}

func TestTracesAgreeWithOVN(t *testing.T) {
	tally := map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+uint64(*clouds); seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			p := newPlan(seed)
			nb, sb := compile(t, p)
			view := running{cloudtest.Load(t, nb.File(), sb.File()).Snapshot(cloudtest.Start).View()}
			trial := trial{p, t, view, newTracer(t, sb, "new"), newTracer(t, sb, "est,rpl"), tally}
			for flows := 0; flows < flowsPerCloud && !t.Failed(); {
				if question, first, fair := p.newFlow(); fair {
					trial.compare(question, first)
					flows++
				}
			}
			trial.compareSets()
		})
	}
	t.Logf("%v", tally)
	for _, kind := range []string{"flows delivered", "flows dropped", "replies", "returns", "set members"} {
		if tally[kind] == 0 {
			t.Errorf("the sample has no %s", kind)
		}
	}
}

// firstFrame addresses a packet as a guest would, to its subnet's owner of the address or to its gateway.
func (g *guest) firstFrame(packet reach.Packet) frame {
	f := frame{network: g.network.id, port: g.id, fromMAC: g.mac, toMAC: g.network.gatewayMAC, Packet: packet}
	if g.metal {
		f.port = "provnet-" + g.network.id
	}
	if to := packet.Destination.Addr(); g.network.subnets[to.BitLen()/128].Contains(to) {
		f.toMAC = g.network.owners[to]
	}
	if f.toMAC == "" {
		f.toMAC = "02:00:00:00:00:99" // no one's
	}
	return f
}

// newFlow picks a question, and reports whether ovn-trace can answer it.
func (p *plan) newFlow() (q reach.Question, first frame, fair bool) {
	from, family, protocol, port := pick(p, p.guests), pick(p, []int{0, 0, 1}), pick(p, protocols), pick(p, ports)
	var to netip.Addr
	var target service
	switch p.IntN(10) {
	case 0, 1, 2, 3:
		target = pick(p, p.services)
		to = target.address.Addr()
		if target.protocol != "" && !p.oneIn(8) {
			protocol, port = target.protocol, target.address.Port()
		}
		for range 8 { // mostly from nearby
			if target.network.router != nil && from.network.router != target.network.router {
				from = pick(p, p.guests)
			}
		}
	case 4, 5, 6, 7:
		peer := pick(p, p.guests)
		for range 8 {
			if peer.network.router != from.network.router && !slices.Contains(p.external, peer.network) {
				peer = pick(p, p.guests)
			}
		}
		to = peer.addresses[family]
	default:
		to = netip.MustParseAddr(pick(p, []string{"203.0.113.9", "203.0.113.200", "172.16.5.5", "172.16.9.9", "192.0.2.1", "10.0.0.99", "2001:db8:f::9"}))
	}
	family = to.BitLen() / 128
	q = reach.Question{
		From: reach.Origin{Network: api.ID(from.network.id), Port: api.ID(from.id)}, Source: from.addresses[family],
		To: netip.AddrPortFrom(to, port), Protocol: reach.ProtocolNamed(protocol),
	}
	if q.Protocol == reach.ICMP {
		q.To = netip.AddrPortFrom(to, 0)
	}
	packet := reach.Packet{Source: netip.AddrPortFrom(q.Source, 50000), Destination: q.To, Protocol: q.Protocol}
	if slices.Contains(p.external, target.network) && p.oneIn(2) {
		outside := target.network
		q.From, q.Source = reach.Origin{Network: api.ID(outside.id), Outside: true}, netip.MustParseAddr(pick(p, []string{"203.0.113.9", "192.0.2.1", "8.8.8.8"}))
		packet.Source = netip.AddrPortFrom(q.Source, 50000)
		return q, frame{network: outside.id, port: "provnet-" + outside.id, fromMAC: outsideMAC, toMAC: outside.owners[to], Packet: packet}, true
	}
	hairpin := slices.ContainsFunc(p.services, func(s service) bool {
		return s.address == q.To && slices.ContainsFunc(s.backends, func(b netip.AddrPort) bool { return b.Addr() == q.Source })
	})
	// A stateless client's packet passes its switch's rows by. ovn-trace then applies the router's, as if every
	// client were on the gateway's chassis, and cannot see that the reply is lost.
	passesBy := from.stateless && target.protocol != ""
	return q, from.firstFrame(packet), to != q.Source && !hairpin && !passesBy && (!from.metal || target.network == from.network)
}

// endOf says where one leg of a branch ends, in the tracer's words, and returns the hop at which it does.
func (tr trial) endOf(branch reach.Branch, leg reach.Leg) (string, reach.Hop) {
	for _, hop := range branch.Hops {
		switch source := " from " + hop.Packet.Source.Addr().String(); {
		case hop.Leg != leg:
		case hop.Step == reach.StepDeliver && tr.guest(hop.Object.ID) != nil && tr.guest(hop.Object.ID).metal:
			return "provnet-" + string(hop.On.ID) + source, reach.Hop{}
		case hop.Step == reach.StepDeliver:
			return string(hop.Object.ID) + source, hop
		case hop.Step == reach.StepLeave:
			return "provnet-" + string(hop.Object.ID) + source, hop
		}
	}
	return nowhere, reach.Hop{}
}

func (tr trial) compare(q reach.Question, first frame) {
	result := reach.Trace(tr.view, q)
	tr.tally["flows"]++
	tr.tally["flows "+string(result.Verdict)]++
	ours := map[string]bool{}
	var causes []string
	for branch := range result.Branches() {
		end, arrival := tr.endOf(branch, reach.Request)
		ours[end] = true
		tr.tally["branches"]++
		if branch.Cause != nil {
			causes = append(causes, branch.Cause.Text())
			tr.tally[string(branch.Cause.Reason)]++
		}
		if branch.Verdict == reach.Unknown {
			if branch.Cause.Reason == reach.Unseen && branch.Cause.NAT != nil {
				continue // a server calls its own floating IP
			}
			// Only an ACL that is not Neutron's can refuse a reply where no rule shows whether connections are tracked.
			if branch.Cause.Reason == reach.Unseen && branch.Cause.Rule != nil && branch.Cause.Rule.Priority > 1002 {
				continue
			}
			if branch.Cause.Leg != reach.Request && strings.Contains(branch.Cause.Detail, "default_acl_drop") {
				continue
			}
			tr.t.Errorf("%s is unknown: %s", first.microflow(), branch.Cause.Text())
		}
		tr.compareReply(q, branch, arrival)
		tr.compareReturn(branch)
	}
	// A frontend has at most three backends and a router two ways out, so 200 tries miss one less than once in 10^15.
	theirs := map[string]bool{}
	least := 1
	if slices.ContainsFunc(tr.services, func(s service) bool { return s.address == q.To }) {
		least = 6
	}
	for tries := 0; tries < least || (tries < 200 && len(theirs) < len(ours)); tries++ {
		end, output := tr.requests.follow(first)
		theirs[end] = true
		if !ours[end] {
			tr.t.Fatalf("%s ends at %s, and we say %v %q:\n%s", first.microflow(), end, slices.Sorted(maps.Keys(ours)), causes, output)
		}
	}
	if len(theirs) < len(ours) {
		tr.t.Errorf("%s ends at %v, and we say %v", first.microflow(), theirs, ours)
	}
}

func (tr trial) guest(id api.ID) *guest {
	if i := slices.IndexFunc(tr.guests, func(g *guest) bool { return g.id == string(id) }); i >= 0 {
		return tr.guests[i]
	}
	return nil
}

// compareReturn checks the rest of a request that has left the cloud, from where it comes back to a server.
func (tr trial) compareReturn(branch reach.Branch) {
	at := slices.IndexFunc(branch.Hops, func(hop reach.Hop) bool { return hop.Step == reach.StepEnter })
	if at <= 0 || branch.Backend().IsValid() {
		return
	}
	entry := branch.Hops[at]
	n := tr.networks[slices.IndexFunc(tr.networks, func(n *network) bool { return n.id == string(entry.Object.ID) })]
	again := frame{network: n.id, port: "provnet-" + n.id, fromMAC: outsideMAC, toMAC: n.owners[entry.Packet.Destination.Addr()], Packet: entry.Packet}
	ours, _ := tr.endOf(reach.Branch{Hops: branch.Hops[at:]}, reach.Request)
	tr.tally["returns"]++
	if theirs, output := tr.requests.follow(again); ours != theirs && !strings.HasPrefix(ours, "provnet-") {
		tr.t.Fatalf("%s comes back to %s, and we say %s (%+v):\n%s", again.microflow(), theirs, ours, branch.Cause, output)
	}
}

// compareReply checks the way back between two guests whose addresses no router has translated.
func (tr trial) compareReply(q reach.Question, branch reach.Branch, arrival reach.Hop) {
	client, server := tr.guest(q.From.Port), tr.guest(arrival.Object.ID)
	translated := slices.ContainsFunc(branch.Hops, func(hop reach.Hop) bool { return hop.NAT != nil })
	if client == nil || server == nil || client.metal || translated || !slices.Contains(server.addresses[:], arrival.Packet.Destination.Addr()) {
		return
	}
	// A stateless end's request left no connection, and one daemon cannot tell that of one end only.
	daemon := tr.replies
	if client.stateless != server.stateless || (client.stateless && arrival.Packet.Destination != q.To) {
		return
	} else if client.stateless {
		daemon = tr.requests
	}
	// Nor does ovn-trace forget a connection at a router, or call a reply without one invalid.
	if cause := branch.Cause; cause != nil && cause.Reason.Filtered() && (cause.Rule == nil || cause.Object.Kind == reach.KindRouter && cause.Reason == reach.EgressBlocked) {
		return
	}
	back := server.firstFrame(reach.Packet{Source: arrival.Packet.Destination, Destination: arrival.Packet.Source, Protocol: q.Protocol})
	back.reply = true
	theirs, output := daemon.follow(back)
	ours, _ := tr.endOf(branch, reach.Reply)
	tr.tally["replies"]++
	if strings.HasPrefix(ours, "provnet-") && ours == theirs {
		return
	}
	if (ours == nowhere) != (theirs != client.id+" from "+back.Source.Addr().String()) {
		tr.t.Fatalf("the reply %s ends at %s, and we say %s (%+v):\n%s", back.microflow(), theirs, ours, branch.Cause, output)
	}
}

// compareSets checks that the edges of each share of an answer get the share's verdict when they are traced alone.
func (tr trial) compareSets() {
	for _, s := range tr.services {
		service := reach.Service{Network: api.ID(s.network.id), Address: s.address, Protocol: reach.ProtocolNamed(s.protocol)}
		if s.protocol == "" {
			service.Address, service.Protocol = netip.AddrPortFrom(s.address.Addr(), 80), reach.TCP
		}
		for _, share := range reach.Clients(tr.view, service) {
			for _, addresses := range share.Addresses.Ranges() {
				for _, client := range []netip.Addr{addresses.From(), addresses.To()} {
					if tr.taken(client) {
						continue
					}
					q := reach.Question{From: share.From, Source: client, To: service.Address, Protocol: service.Protocol}
					tr.tally["set members"]++
					// A share that is partly dropped and otherwise unknown is unknown, since partial ones count as admitted.
					if alone := reach.Trace(tr.view, q); alone.Verdict != share.Verdict && (alone.Verdict != reach.Partial || share.Verdict != reach.Unknown) {
						tr.t.Errorf("%+v is %s alone, and %s among %s", q, alone.Verdict, share.Verdict, reach.Describe(share.Addresses))
					}
				}
			}
		}
	}
}

// taken reports whether an address is a router's, which no client can have.
func (tr trial) taken(address netip.Addr) bool {
	return slices.ContainsFunc(tr.networks, func(n *network) bool {
		return n.owners[address] != "" && !slices.ContainsFunc(tr.guests, func(g *guest) bool { return g.mac == n.owners[address] })
	})
}
