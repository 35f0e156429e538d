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
	bfd     BFDState
}

// route takes a packet that has come in by one of a router's ports.
func (w *walk) route(pkt *packetState, router *Router, in *RouterPort, from *Switch) {
	passed := 0
	for v := pkt.visits; v != nil; v = v.earlier {
		passed++
		if v.in.is(in) && v.arrived == pkt.Packet {
			cause := loopFrom(pkt, v)
			if pkt.asksWayOut() && pkt.visits.passedAggregate() {
				cause = Cause{Reason: behindRouter}
			}
			w.stop(pkt, cause)
			return
		}
	}
	if passed+1 == mostRouters {
		w.stop(pkt, Cause{Reason: TooLarge, Object: router.ref(), Detail: fmt.Sprintf("it is router %d on the path, where the usual TTL runs out", mostRouters)})
		return
	}
	v := visit{earlier: pkt.visits, router: router, in: in, from: from, arrived: pkt.Packet}
	if !w.usable(pkt, router, in) || !w.admitAtGateway(pkt, v) {
		return
	}
	if !in.Gateway && !router.Pinned {
		if w.passesRouterRows(pkt, v) {
			w.forward(pkt, v, nil)
		}
		return
	}
	if pkt.leg == Request && router.Pinned && len(router.Routes) > 1 {
		w.noteRewrite(pkt, rewrite{router: router, gateway: in})
	}
	if pkt.leg == Reply {
		w.undoRewrite(pkt, router, in, destination)
	} else if balancer, frontend := w.frontendAt(pkt, router.ID); frontend != nil {
		if router.ForcedSource != "" && !balancer.Options.SkipSNAT {
			pkt.noteDoubt(Cause{Reason: UnreadableNAT, Object: router.ref(), Detail: "a trace does not follow lb_force_snat_ip"})
		}
		asked := pkt.header
		w.balance(pkt, balancer, frontend, router.ref(), func(pkt *packetState) {
			w.noteRewrite(pkt, rewrite{router: router, gateway: in, of: destination, before: asked, balancer: balancer})
			w.forward(pkt, v, nil)
		})
		return
	}
	w.forward(pkt, v, w.translateDestination(pkt, router, in))
}

// loopFrom blames the most specific route of a loop that began with a visit. The others mostly serve other traffic well.
func loopFrom(pkt *packetState, first *visit) Cause {
	bits := func(route *Route) int { return cmp.Or(route, &Route{}).Prefix.Bits() }
	cause, next := Cause{Reason: RoutingLoop, Address: pkt.Destination.Addr()}, first.router
	for v := pkt.visits; v != first.earlier; v, next = v.earlier, v.router {
		if v == pkt.visits || cmp.Or(bits(v.way.route)-bits(cause.Route), cmp.Compare(v.router.ID, cause.Other.ID)) > 0 {
			cause.Object, cause.Other, cause.Route = next.ref(), v.router.ref(), v.way.route
		}
	}
	return cause
}

func (w *walk) usable(pkt *packetState, router *Router, port *RouterPort) bool {
	if port.Ambiguous && !router.Disabled {
		pkt.noteChoice(Cause{Reason: Unseen, Object: router.ref(), Detail: "nothing shows to which switch port OVN links its port " + port.Name})
	}
	switch {
	case router.Disabled:
		return w.stop(pkt, Cause{Reason: RouterDisabled, Object: router.ref()})
	case port.Disabled:
		return w.stop(pkt, Cause{Reason: RouterDisabled, Object: router.ref(), Detail: port.Name})
	}
	if peer := w.cloud.Port(port.Peer); peer != nil && peer.Disabled {
		return w.stop(pkt, Cause{Reason: RouterDisabled, Object: router.ref(), Other: peer.ref(), Detail: port.Name})
	}
	return true
}

// forward takes a packet to the router itself, or onwards. nat is the row that has just translated the destination, if one has.
func (w *walk) forward(pkt *packetState, v visit, nat *NAT) {
	router, target := v.router, pkt.Destination.Addr()
	// A reply from inside to the SNAT address goes on to the gateway, which undoes the translation.
	own := func(p *RouterPort) bool { return p.has(target) && (pkt.leg != Reply || !p.Gateway || p.is(v.in)) }
	switch {
	case pkt.classSide != destination && slices.ContainsFunc(router.portsFor(target, nil), own):
		w.reachRouter(pkt, v)
	case pkt.split != nil && v.earlier != nil:
		w.forwardOnce(pkt, v, nat)
	default:
		w.chooseWays(pkt, v, nat)
	}
}

// chooseWays sends a packet on by each way that the router's routes and policies give it.
func (w *walk) chooseWays(pkt *packetState, v visit, nat *NAT) {
	router, target := v.router, pkt.Destination.Addr()
	if cause := cmp.Or(w.pastRowLimit(router.ref(), len(router.Routes), "routes"), w.pastRowLimit(router.ref(), len(router.Policies), "policies")); cause != nil {
		w.stop(pkt, *cause)
		return
	}
	if w.recording && pkt.leg == Request && w.neighbourAddsRoute(router, target) {
		w.stop(pkt, Cause{Reason: UnreadableNAT, Object: router.ref(), Detail: "a trace does not follow the route that a load balancer's add_route gives it"})
		return
	}
	var room [4]way
	ways, withdrawn := w.bestWays(pkt, v, room[:0])
	switch {
	case nat != nil && (len(ways) == 0 || (ways[0].out != nil && ways[0].out.Gateway && ways[0].route != nil)):
		w.stop(pkt, Cause{Reason: RouterPortMissing, Object: router.ref(), Row: nat.Row, NAT: nat, Address: target})
		return
	case len(ways) == 0 && len(withdrawn) > 0:
		w.stop(pkt, Cause{Reason: RoutesWithdrawn, Object: router.ref(), Route: withdrawn[0].route, Address: withdrawn[0].nextHop})
		return
	case len(ways) == 0:
		w.stop(pkt, Cause{Reason: NoRoute, Object: router.ref(), Address: target})
		return
	case ways[0].out == nil:
		w.stop(pkt, Cause{Reason: NoRoute, Object: router.ref(), Route: ways[0].route, Row: ways[0].route.Row, Address: target})
		return
	}
	if back := pkt.symmetricWays(router, ways); back != nil {
		ways, withdrawn = back, nil // and no policy applies
	} else if len(router.Policies) > 0 {
		ways = w.applyPolicies(pkt, v, ways)
	}
	if ways == nil {
		return
	}
	if len(ways) == 1 && len(withdrawn) == 0 {
		w.depart(pkt, v, ways[0])
		return
	}
	w.record(pkt, Hop{Step: StepRouter, Object: router.ref(), On: v.from.ref()})
	outermost, earlier := pkt.split == nil, len(w.candidates)
	if outermost {
		pkt.split = pkt.path
	}
	for _, list := range [...][]way{ways, withdrawn} {
		for _, way := range list {
			w.fork(pkt, router.ref(), func(pkt *packetState) { w.depart(pkt, v, way) })
		}
	}
	if outermost && w.recording {
		listJunctions(pkt.path, w.candidates[earlier:])
		w.candidates = w.candidates[:earlier]
	}
}

// symmetricWays returns those of a reply's equal routes that lead back by the request's port, if they ask for that.
func (pkt *packetState) symmetricWays(router *Router, ways []way) (back []way) {
	if pkt.leg != Reply || !router.Pinned || len(ways) < 2 {
		return nil
	}
	for r := pkt.rewrites; r != nil && back == nil; r = r.earlier {
		for _, next := range ways {
			if r.of == neither && r.gateway.is(next.out) && next.route != nil && next.route.Symmetric {
				back = append(back, next)
			}
		}
	}
	return back
}

// reachRouter handles a packet for one of a router's own addresses. It answers only pings.
func (w *walk) reachRouter(pkt *packetState, v visit) {
	target := pkt.Destination.Addr()
	switch {
	case pkt.leg == Reply:
		w.stop(pkt, Cause{Reason: ReplyAstray, Object: v.router.ref(), Address: pkt.Source.Addr()})
	case !w.reachesGoal(pkt, v.router.ref()):
	case pkt.Protocol != ICMP:
		w.stop(pkt, Cause{Reason: NotForwarded, Object: v.router.ref(), Address: target})
	default:
		w.record(pkt, Hop{Step: StepDeliver, Object: v.router.ref()})
		pkt.becomeReply()
		w.forward(pkt, visit{router: v.router, in: v.in, from: v.from, arrived: pkt.Packet}, nil)
	}
}

// bestWays appends the ways of the longest prefix, and also returns those at least as good that BFD has withdrawn.
func (w *walk) bestWays(pkt *packetState, v visit, ways []way) (_, withdrawn []way) {
	// At one length, a connected subnet beats a route by destination, which beats a route by source.
	rank := func(route *Route) int {
		switch {
		case route.BySource:
			return 3 * route.Prefix.Bits()
		case route.Connected:
			return 3*route.Prefix.Bits() + 2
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
	for _, port := range v.router.portsFor(pkt.Destination.Addr(), w.classOf(pkt.header, destination)) {
		for _, subnet := range port.Networks {
			if connected := 3*subnet.Bits() + 2; connected > best && w.within(pkt.header, destination, subnet) {
				offer(connected, way{out: port})
			}
		}
	}
	for _, route := range w.routesFor(pkt.header, v.router) {
		by := destination
		if route.BySource {
			by = source
		}
		inTable := route.Table == v.in.RouteTable || (route.Connected && route.Table == "")
		if !inTable || rank(route) < best || !w.within(pkt.header, by, route.Prefix) {
			continue
		}
		next := way{route: route, nextHop: route.NextHop}
		if !route.Discard {
			next.out = v.router.portTowards(route.NextHop, route.OutputPort)
			if next.out == nil {
				continue // northd ignores it
			}
			if route.BFD {
				next.bfd = w.cloud.Session(next.out.Name, route.NextHop)
			}
		}
		if next.bfd == BFDDown {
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
func (w *walk) depart(pkt *packetState, v visit, next way) {
	v.way, pkt.visits = next, w.scratch.visits.take()
	*pkt.visits = v
	router := v.router
	if next.out == nil {
		w.stop(pkt, Cause{Reason: NoRoute, Object: router.ref(), Route: next.route, Row: next.route.Row, Address: pkt.Destination.Addr()})
		return
	}
	network := w.cloud.Switch(next.out.Network)
	if network == nil {
		w.stop(pkt, Cause{Reason: RouterUnplugged, Object: router.ref(), Route: next.route, Detail: next.out.Name})
		return
	}
	w.record(pkt, Hop{Step: StepRoute, Object: router.ref(), On: network.ref(), Route: next.route, Policy: next.policy, NextHop: next.nextHop, BFD: next.bfd})
	switch next.bfd {
	case BFDDown:
		w.stop(pkt, Cause{Reason: SessionDown, Object: router.ref(), Other: network.ref(), Route: next.route, Address: next.nextHop})
		return
	case BFDUnknown:
		pkt.noteDoubt(Cause{Reason: Unseen, Object: router.ref(), Address: next.nextHop, Detail: "the state of BFD with " + next.nextHop.String() + " cannot be trusted"})
	case BFDNone, BFDUp, BFDUnheard:
	}
	if !w.usable(pkt, router, next.out) || (next.out.Gateway && !w.exitByGateway(pkt, v, network)) {
		return
	}
	if next.out.Gateway && pkt.classSide != destination && w.answers(router, next.out, pkt.Destination.Addr()) {
		w.route(pkt, router, next.out, network) // one of its own floating IPs, reached from inside
		return
	}
	from := attachment{router: router, routerPort: next.out}
	if to, found := w.nextAttachment(pkt, v, network); found && w.filter(pkt, network, from, to, beforeBalancing) {
		w.crossSwitch(pkt, network, from, to)
	}
}

// nextAttachment finds who gets the frame that a router sends.
func (w *walk) nextAttachment(pkt *packetState, v visit, network *Switch) (attachment, bool) {
	next, target := v.way, v.way.nextHop
	if !target.IsValid() {
		target = pkt.Destination.Addr()
	}
	to, found := w.resolve(pkt, network, target, next.out)
	cause := Cause{Object: v.router.ref(), Other: network.ref(), Route: next.route, Address: target}
	switch {
	case !found && !next.nextHop.IsValid() && pkt.asksWayOut() && v.earlier != nil:
		return to, w.stop(pkt, Cause{Reason: behindRouter})
	case !found && !next.nextHop.IsValid():
		return to, w.stop(pkt, w.whyUnanswered(pkt, network))
	case !found:
		cause.Reason = NextHopMissing
		if next.out.Gateway {
			cause.Detail = next.out.Name
		}
		return to, w.stop(pkt, cause)
	case next.bfd == BFDUnheard,
		to.outside && next.bfd == BFDNone && (next.nextHop.IsValid() || pkt.classSide != destination) && w.cloud.Peer(network.ID, target) == BFDDown:
		cause.Reason = PeerDown
		return to, w.stop(pkt, cause)
	case to.router != nil:
		// northd fills in the MACs of switch ports. Those of other routers are learnt, and can go stale.
		if learnt := w.cloud.Neighbour(next.out.Name, target); learnt != nil && !to.router.owns(to.routerPort, target, learnt.MAC) {
			cause.Reason, cause.Other, cause.Row, cause.Detail = StaleMAC, to.router.ref(), learnt.Row, learnt.MAC.String()
			return to, w.stop(pkt, cause)
		}
	}
	return to, true
}
