package reach

import (
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
)

// balancing is a load balancer's choice on one branch.
type balancing struct {
	balancer *Balancer
	backend  Backend
	// chosen is the request with the backend's address.
	chosen header
	// onSwitch says that the client's own switch did the balancing, and hairpin that the backend is the client itself.
	onSwitch, hairpin bool
}

// frontend returns the frontend that takes a packet, or nil.
func (b *Balancer) frontend(packet Packet) (found *Frontend) {
	frontends := b.frontendsFor(packet.Destination)
	for i := range frontends {
		switch frontend := &frontends[i]; {
		case frontend.Address.Addr() != packet.Destination.Addr():
		case frontend.Address.Port() == 0:
			found = frontend
		case frontend.Address == packet.Destination && b.Protocol == packet.Protocol:
			return frontend
		}
	}
	return found
}

func anyServes(balancers []*Balancer, address netip.Addr) bool {
	return slices.ContainsFunc(balancers, func(b *Balancer) bool { return b.serves(address) })
}

// neighbourAddsRoute reports whether another router on one of a router's networks has a row that gives it a route to its VIP.
func (w *walk) neighbourAddsRoute(router *Router, address netip.Addr) bool {
	adds := func(b *Balancer) bool { return b.Options.AddRoute && b.serves(address) }
	for _, port := range router.Ports {
		network := w.cloud.Switch(port.Network)
		if network == nil || port.subnetOf(address).IsValid() {
			continue
		}
		for _, other := range network.Interfaces {
			if other.Router != router.ID && slices.ContainsFunc(w.cloud.Balancers(other.Router, address), adds) {
				return true
			}
		}
	}
	return false
}

func frontendAmong(balancers []*Balancer, packet Packet) (*Balancer, *Frontend) {
	for _, balancer := range balancers {
		if frontend := balancer.frontend(packet); frontend != nil {
			return balancer, frontend
		}
	}
	return nil, nil
}

func (w *walk) frontendAt(pkt *packetState, holder api.ID) (*Balancer, *Frontend) {
	if pkt.classSide == destination {
		return nil, nil
	}
	return frontendAmong(w.cloud.Balancers(holder, pkt.Destination.Addr()), pkt.Packet)
}

// balance forks at each backend of a frontend.
func (w *walk) balance(pkt *packetState, balancer *Balancer, frontend *Frontend, on Ref, follow func(*packetState)) {
	w.record(pkt, Hop{Step: StepBalance, Object: balancer.ref(), On: on, Balancer: balancer})
	if option := balancer.Options.Unfollowed; option != "" {
		w.stop(pkt, Cause{Reason: UnreadableNAT, Object: balancer.ref(), Row: balancer.Row, Detail: "a trace does not follow its option " + option})
		return
	}
	for _, backend := range frontend.backendsAt(w.onlyBackend) {
		if !w.onlyBackend.IsValid() || w.onlyBackend == backend.Address {
			w.fork(pkt, balancer.ref(), func(pkt *packetState) {
				if w.choose(pkt, balancer, frontend, backend) {
					pkt.balanced, pkt.split = w.scratch.balancings.take(), nil // the ways to different members never merge
					*pkt.balanced = balancing{balancer: balancer, backend: backend, chosen: pkt.header, onSwitch: on.Kind == KindNetwork}
					follow(pkt)
				}
			})
		}
	}
	if pkt.path.Verdict == "" || pkt.path.Verdict == Unused {
		w.fork(pkt, balancer.ref(), func(pkt *packetState) {
			w.stop(pkt, Cause{Reason: NoBackend, Object: balancer.ref(), Row: balancer.Row})
		})
	}
}

// choose sends a packet to a backend, and reports whether OVN would.
func (w *walk) choose(pkt *packetState, balancer *Balancer, frontend *Frontend, backend Backend) bool {
	if backend.Address.Port() == 0 {
		pkt.header = pkt.with(destination, backend.Address.Addr())
	} else {
		pkt.Destination = backend.Address
	}
	hop := Hop{Step: StepBackend, Object: balancer.ref(), Balancer: balancer, Monitored: frontend.Monitored && !w.onlyBackend.IsValid()}
	if !hop.Monitored {
		w.record(pkt, hop)
		return true
	}
	hop.Probe = w.cloud.Probe(balancer, backend)
	w.record(pkt, hop)
	cause := Cause{Object: balancer.ref(), Row: balancer.Row, Address: backend.Address.Addr()}
	if backend.Port != "" {
		cause.Other = Ref{Kind: KindPort, ID: backend.Port}
	}
	switch hop.Probe {
	case ProbeOffline:
		cause.Reason = BackendOffline
		if w.recording {
			aside := &packetState{header: pkt.header, path: &Path{}, leg: Request}
			if _, _, up := w.holder(aside, w.cloud.Port(backend.Port)); !up {
				cause.Detail = aside.path.Cause.Text()
			}
		}
		return w.stop(pkt, cause)
	case ProbeUnmapped:
		cause.Reason = BackendUnmapped
		return w.stop(pkt, cause)
	case ProbeUnknown:
		cause.Reason, cause.Detail = Unseen, "nothing shows the state of this member's probe"
		pkt.noteDoubt(cause)
	case ProbeOnline, ProbeAbsent:
	}
	return true
}

// whyUnanswered explains why no one on a network answers for a packet's destination. Often it is a VIP.
func (w *walk) whyUnanswered(pkt *packetState, network *Switch) Cause {
	if cause := w.whyUnserved(pkt, network); cause != nil {
		return *cause
	}
	address := pkt.Destination.Addr()
	var rows []*Balancer
	if pkt.leg == Request {
		for _, port := range w.cloud.PortsAt(network.ID, address) {
			rows = append(rows, w.cloud.BalancersOf(port.ID)...)
		}
		if len(rows) == 0 {
			if attached := w.cloud.Balancers(network.ID, address); anyServes(attached, address) {
				rows = attached
			}
		}
	}
	if len(rows) == 0 {
		return Cause{Reason: NoPort, Object: network.ref(), Address: address}
	}
	balancer, frontend := frontendAmong(rows, pkt.Packet)
	if frontend == nil {
		return Cause{Reason: NoListener, Object: rows[0].ref(), Address: address}
	}
	return w.whyDetached(pkt, network, balancer)
}

// whyDetached explains why a row that has a frontend for the packet did not take it. The network is the VIP's.
func (w *walk) whyDetached(pkt *packetState, network *Switch, balancer *Balancer) Cause {
	address := pkt.Destination.Addr()
	cause := Cause{Reason: BalancerDetached, Object: balancer.ref(), Row: balancer.Row, Address: address}
	origin := w.cloud.Switch(w.question.From.Network)
	_, onOrigin := frontendAmong(w.cloud.Balancers(origin.ID, address), pkt.Packet)
	router := w.routerOn(network, address)
	inside := !w.question.From.Outside && pkt.detour == nil
	for v := pkt.visits; v != nil && !inside; v = v.earlier {
		if v.in.Gateway { // of the routers on the VIP's subnet, the one that the request came in by needs the row
			router = v.router
			break
		}
	}
	switch {
	case inside && onOrigin == nil:
		cause.Other = origin.ref()
	case inside && pkt.client == stateless:
		cause.Reason = StatelessClient
	case balancer.Options.Unanswered && (inside || pkt.visits == nil):
		cause.Reason = VIPUnanswered
	case router != nil:
		cause.Other = router.ref()
	case network.Physnet == "":
		// Only a router answers ARP for a VIP.
		return Cause{Reason: NoRouter, Object: network.ref(), Other: network.ref(), Address: address}
	}
	return cause
}

// passesRouterRows stops a request from inside that its switch did not balance, if it starts on the gateway's chassis.
// The router's row takes it there at once, and only a reply that leaves by the gateway is translated back.
func (w *walk) passesRouterRows(pkt *packetState, v visit) bool {
	if pkt.leg != Request || pkt.balanced != nil || pkt.on.Chassis == "" || v.earlier != nil {
		return true
	}
	balancer, _ := w.frontendAt(pkt, v.router.ID)
	return balancer == nil || !slices.ContainsFunc(v.router.gatewayPorts(), func(port *RouterPort) bool {
		return port.Gateway && w.cloud.GatewayHost(v.router.ID, port.Name).Chassis == pkt.on.Chassis
	}) || w.stop(pkt, w.whyDetached(pkt, v.from, balancer))
}
