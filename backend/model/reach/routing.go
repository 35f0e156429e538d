package reach

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
)

// visit is a packet's pass through a router, on the current leg.
type visit struct {
	earlier *visit
	router  *Router
	in      *RouterPort
	// from is the network that the packet came in by.
	from    *Switch
	arrived Packet
	way     way
}

func (v *visit) nextHop() netip.Addr {
	if v == nil {
		return netip.Addr{}
	}
	return v.way.nextHop
}

// way is a choice of port and next hop. A connected subnet has neither route nor next hop.
type way struct {
	out     *RouterPort
	route   *Route
	policy  *Policy
	nextHop netip.Addr
	pulse   Pulse
}

// route takes a packet that has come in by one of a router's ports.
func (w *walk) route(f *flight, router *Router, in *RouterPort, from *Switch) {
	passed := 0
	for v := f.visits; v != nil; v = v.earlier {
		passed++
		if v.in.is(in) && v.arrived == f.Packet {
			w.stop(f, Cause{Reason: RoutingLoop, Object: router.ref(), Other: f.visits.router.ref(), Route: f.visits.way.route, Address: f.Destination.Addr()})
			return
		}
	}
	if passed+1 == mostRouters {
		w.stop(f, Cause{Reason: TooLarge, Object: router.ref(), Detail: fmt.Sprintf("it is router %d on the path, where the usual TTL runs out", mostRouters)})
		return
	}
	v := visit{earlier: f.visits, router: router, in: in, from: from, arrived: f.Packet}
	if !w.usable(f, router, in) || !w.admitAtGateway(f, v) {
		return
	}
	if !in.Gateway && !router.Pinned {
		if w.passesRouterRows(f, v) {
			w.forward(f, v, nil)
		}
		return
	}
	if f.leg == Reply {
		w.restore(f, router, in, destination)
	} else if balancer, frontend := w.frontendAt(f, router.ID); frontend != nil {
		if router.ForcedSource != "" {
			f.suspect(Cause{Reason: UnreadableNAT, Object: router.ref(), Detail: "a trace does not follow lb_force_snat_ip"})
		}
		asked := f.header
		w.balance(f, balancer, frontend, router.ref(), func(f *flight) {
			w.noteRewrite(f, rewrite{router: router, gateway: in, of: destination, before: asked, balancer: balancer})
			w.forward(f, v, nil)
		})
		return
	}
	w.forward(f, v, w.translateDestination(f, router, in))
}

func (w *walk) usable(f *flight, router *Router, port *RouterPort) bool {
	switch {
	case router.Disabled:
		return w.stop(f, Cause{Reason: RouterDisabled, Object: router.ref()})
	case port.Disabled:
		return w.stop(f, Cause{Reason: RouterDisabled, Object: router.ref(), Detail: port.Name})
	}
	if peer := w.cloud.Port(port.Peer); peer != nil && peer.Disabled {
		return w.stop(f, Cause{Reason: RouterDisabled, Object: router.ref(), Detail: port.Name})
	}
	return true
}

// forward takes a packet to the router itself, or onwards. nat is the row that has just translated the destination, if one has.
func (w *walk) forward(f *flight, v visit, nat *NAT) {
	router, target := v.router, f.Destination.Addr()
	// A reply from inside to the SNAT address goes on to the gateway, which remembers whose it is.
	own := func(p *RouterPort) bool { return p.has(target) && (f.leg != Reply || !p.Gateway || p.is(v.in)) }
	switch {
	case f.subject != destination && slices.ContainsFunc(router.portsFor(target, nil), own):
		w.reachRouter(f, v)
	case f.split != nil && v.earlier != nil:
		w.forwardOnce(f, v, nat)
	default:
		w.chooseWays(f, v, nat)
	}
}

// chooseWays sends a packet on by each way that the router's routes and policies give it.
func (w *walk) chooseWays(f *flight, v visit, nat *NAT) {
	router, target := v.router, f.Destination.Addr()
	if cause := cmp.Or(w.pastRowLimit(router.ref(), len(router.Routes), "routes"), w.pastRowLimit(router.ref(), len(router.Policies), "policies")); cause != nil {
		w.stop(f, *cause)
		return
	}
	var room [4]way
	ways, withdrawn := w.bestWays(f, v, room[:0])
	switch {
	case nat != nil && (len(ways) == 0 || (ways[0].out != nil && ways[0].out.Gateway && ways[0].route != nil)):
		w.stop(f, Cause{Reason: RouterPortMissing, Object: router.ref(), Row: nat.Row, NAT: nat, Address: target})
		return
	case len(ways) == 0 && len(withdrawn) > 0:
		w.stop(f, Cause{Reason: RoutesWithdrawn, Object: router.ref(), Route: withdrawn[0].route, Address: withdrawn[0].nextHop})
		return
	case len(ways) == 0:
		w.stop(f, Cause{Reason: NoRoute, Object: router.ref(), Address: target})
		return
	case ways[0].out == nil:
		w.stop(f, Cause{Reason: NoRoute, Object: router.ref(), Route: ways[0].route, Row: ways[0].route.Row, Address: target})
		return
	}
	if len(router.Policies) > 0 {
		if ways = w.applyPolicies(f, v, ways); ways == nil {
			return
		}
	}
	if len(ways) == 1 && len(withdrawn) == 0 {
		w.depart(f, v, ways[0])
		return
	}
	w.note(f, Hop{Step: StepRouter, Object: router.ref(), On: v.from.ref()})
	outermost, earlier := f.split == nil, len(w.candidates)
	if outermost {
		f.split = f.path
	}
	for _, list := range [...][]way{ways, withdrawn} {
		for _, way := range list {
			w.fork(f, router.ref(), func(f *flight) { w.depart(f, v, way) })
		}
	}
	if outermost && w.recording {
		listJunctions(f.path, w.candidates[earlier:])
		w.candidates = w.candidates[:earlier]
	}
}

// reachRouter handles a packet for one of a router's own addresses. It answers only pings.
func (w *walk) reachRouter(f *flight, v visit) {
	target := f.Destination.Addr()
	switch {
	case f.leg == Reply:
		w.stop(f, Cause{Reason: ReplyAstray, Object: v.router.ref(), Address: f.Source.Addr()})
	case !w.meant(f, v.router.ref()):
	case f.Protocol != ICMP:
		w.stop(f, Cause{Reason: NotForwarded, Object: v.router.ref(), Address: target})
	default:
		w.note(f, Hop{Step: StepDeliver, Object: v.router.ref()})
		f.turn()
		w.forward(f, visit{router: v.router, in: v.in, from: v.from, arrived: f.Packet}, nil)
	}
}

// bestWays appends the ways of the longest prefix, and returns apart those that would be as good but for BFD.
func (w *walk) bestWays(f *flight, v visit, ways []way) (_, withdrawn []way) {
	// At one length, a connected subnet beats a route by destination, which beats a route by source.
	rank := func(route *Route) int {
		if route.BySource {
			return 3 * route.Prefix.Bits()
		}
		return 3*route.Prefix.Bits() + 1
	}
	best := -1
	offer := func(rank int, next way) {
		if rank > best {
			best, ways = rank, ways[:0]
		}
		if rank == best && !slices.ContainsFunc(ways, func(have way) bool { return have.out == next.out && have.nextHop == next.nextHop }) {
			ways = append(ways, next)
		}
	}
	for _, port := range v.router.portsFor(f.Destination.Addr(), w.classOf(f.header, destination)) {
		for _, subnet := range port.Networks {
			if connected := 3*subnet.Bits() + 2; connected > best && w.within(f.header, destination, subnet) {
				offer(connected, way{out: port})
			}
		}
	}
	for _, route := range w.routesFor(f.header, v.router) {
		by := destination
		if route.BySource {
			by = source
		}
		if route.Table != v.in.RouteTable || rank(route) < best || !w.within(f.header, by, route.Prefix) {
			continue
		}
		next := way{route: route, nextHop: route.NextHop}
		if !route.Discard {
			if next.out = v.router.portTowards(route.NextHop, route.OutputPort); next.out == nil {
				continue // northd ignores it
			}
			if route.BFD {
				next.pulse = w.cloud.Session(next.out.Name, route.NextHop)
			}
		}
		if next.pulse == PulseDown {
			withdrawn = append(withdrawn, next)
		} else {
			offer(rank(route), next)
		}
	}
	return ways, slices.DeleteFunc(withdrawn, func(lost way) bool { return rank(lost.route) < best })
}

func (r *Router) portTowards(nextHop netip.Addr, named string) *RouterPort {
	if named != "" {
		return r.port(named)
	}
	for _, port := range r.portsFor(nextHop, nil) {
		if port.subnetOf(nextHop).IsValid() {
			return port
		}
	}
	return nil
}

// depart sends a packet out of a router by one way.
func (w *walk) depart(f *flight, v visit, next way) {
	v.way, f.visits = next, w.scratch.visits.take()
	*f.visits = v
	router := v.router
	if next.out == nil {
		w.stop(f, Cause{Reason: NoRoute, Object: router.ref(), Route: next.route, Row: next.route.Row, Address: f.Destination.Addr()})
		return
	}
	network := w.cloud.Switch(next.out.Network)
	if network == nil {
		w.stop(f, Cause{Reason: RouterUnplugged, Object: router.ref(), Route: next.route, Detail: next.out.Name})
		return
	}
	w.note(f, Hop{Step: StepRoute, Object: router.ref(), On: network.ref(), Route: next.route, Policy: next.policy, NextHop: next.nextHop, Pulse: next.pulse})
	switch next.pulse {
	case PulseDown:
		w.stop(f, Cause{Reason: SessionDown, Object: router.ref(), Other: network.ref(), Route: next.route, Address: next.nextHop})
		return
	case PulseUnknown:
		f.suspect(Cause{Reason: Unseen, Object: router.ref(), Address: next.nextHop, Detail: "the state of BFD with " + next.nextHop.String() + " cannot be trusted"})
	case PulseNone, PulseUp:
	}
	if !w.usable(f, router, next.out) || (next.out.Gateway && !w.exitByGateway(f, v, network)) {
		return
	}
	if next.out.Gateway && f.subject != destination && w.answers(router, next.out, f.Destination.Addr()) {
		w.route(f, router, next.out, network) // one of its own floating IPs, reached from inside
		return
	}
	from := station{router: router, plug: next.out}
	if to, found := w.nextStation(f, v, network); found && w.filter(f, network, from, to, beforeBalancing) {
		w.cross(f, network, from, to)
	}
}

// nextStation finds who gets the frame that a router sends.
func (w *walk) nextStation(f *flight, v visit, network *Switch) (station, bool) {
	next, target := v.way, v.way.nextHop
	if !target.IsValid() {
		target = f.Destination.Addr()
	}
	to, found := w.resolve(f, network, target, next.out)
	cause := Cause{Object: v.router.ref(), Other: network.ref(), Route: next.route, Address: target}
	switch {
	case !found && !next.nextHop.IsValid():
		return to, w.stop(f, w.unanswered(f, network))
	case !found:
		cause.Reason = NextHopMissing
		return to, w.stop(f, cause)
	case to.outside && next.pulse == PulseNone && (next.nextHop.IsValid() || f.subject != destination) && w.cloud.Peer(network.ID, target) == PulseDown:
		cause.Reason = PeerDown
		return to, w.stop(f, cause)
	case to.router != nil:
		// northd fills in the MACs of switch ports. Those of other routers are learnt, and can go stale.
		if learnt := w.cloud.Neighbour(next.out.Name, target); learnt != nil && !to.router.owns(to.plug, target, learnt.MAC) {
			cause.Reason, cause.Other, cause.Row, cause.Detail = StaleMAC, to.router.ref(), learnt.Row, learnt.MAC.String()
			return to, w.stop(f, cause)
		}
	}
	return to, true
}
