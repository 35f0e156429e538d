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
	// onSwitch says that the client's own switch chose, and hairpin that it chose the client.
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

func frontendAmong(balancers []*Balancer, packet Packet) (*Balancer, *Frontend) {
	for _, balancer := range balancers {
		if frontend := balancer.frontend(packet); frontend != nil {
			return balancer, frontend
		}
	}
	return nil, nil
}

func (w *walk) frontendAt(f *flight, holder api.ID) (*Balancer, *Frontend) {
	if f.subject == destination {
		return nil, nil
	}
	return frontendAmong(w.cloud.Balancers(holder, f.Destination.Addr()), f.Packet)
}

// balance forks at each backend of a frontend.
func (w *walk) balance(f *flight, balancer *Balancer, frontend *Frontend, on Ref, follow func(*flight)) {
	w.note(f, Hop{Step: StepBalance, Object: balancer.ref(), On: on, Balancer: balancer})
	for _, backend := range frontend.backendsAt(w.only) {
		if !w.only.IsValid() || w.only == backend.Address {
			w.fork(f, balancer.ref(), func(f *flight) {
				if w.choose(f, balancer, frontend, backend) {
					f.balanced, f.split = w.scratch.balancings.take(), nil // the ways to different members never merge
					*f.balanced = balancing{balancer: balancer, backend: backend, chosen: f.header, onSwitch: on.Kind == KindNetwork}
					follow(f)
				}
			})
		}
	}
	if f.path.Verdict == "" || f.path.Verdict == Unused {
		w.fork(f, balancer.ref(), func(f *flight) { w.stop(f, Cause{Reason: NoBackend, Object: balancer.ref(), Row: balancer.Row}) })
	}
}

// choose sends a packet to a backend, and reports whether OVN would.
func (w *walk) choose(f *flight, balancer *Balancer, frontend *Frontend, backend Backend) bool {
	if backend.Address.Port() == 0 {
		f.header = f.with(destination, backend.Address.Addr())
	} else {
		f.Destination = backend.Address
	}
	hop := Hop{Step: StepBackend, Object: balancer.ref(), Balancer: balancer, Monitored: frontend.Monitored && !w.only.IsValid()}
	if !hop.Monitored {
		w.note(f, hop)
		return true
	}
	hop.Probe = w.cloud.Probe(balancer, backend)
	w.note(f, hop)
	cause := Cause{Object: balancer.ref(), Row: balancer.Row, Address: backend.Address.Addr()}
	if backend.Port != "" {
		cause.Other = Ref{Kind: KindPort, ID: backend.Port}
	}
	switch hop.Probe {
	case ProbeOffline:
		cause.Reason = BackendOffline
		if w.recording {
			aside := &flight{header: f.header, path: &Path{}, leg: Request}
			if _, _, up := w.holder(aside, w.cloud.Port(backend.Port)); !up {
				cause.Detail = aside.path.Cause.Text()
			}
		}
		return w.stop(f, cause)
	case ProbeUnmapped:
		cause.Reason = BackendUnmapped
		return w.stop(f, cause)
	case ProbeUnknown:
		cause.Reason, cause.Detail = Unseen, "nothing shows the state of this member's probe"
		f.suspect(cause)
	case ProbeOnline, ProbeAbsent:
	}
	return true
}

// unanswered explains why no one on a network answers for a packet's destination. Often it is a VIP.
func (w *walk) unanswered(f *flight, network *Switch) Cause {
	address := f.Destination.Addr()
	var rows []*Balancer
	if f.leg == Request {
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
	balancer, frontend := frontendAmong(rows, f.Packet)
	if frontend == nil {
		return Cause{Reason: NoListener, Object: rows[0].ref(), Address: address}
	}
	return w.detached(f, network, balancer)
}

// detached explains why a row that has a frontend for the packet did not take it. The network is the VIP's.
func (w *walk) detached(f *flight, network *Switch, balancer *Balancer) Cause {
	address := f.Destination.Addr()
	cause := Cause{Reason: BalancerDetached, Object: balancer.ref(), Row: balancer.Row, Address: address}
	origin := w.cloud.Switch(w.question.From.Network)
	_, onOrigin := frontendAmong(w.cloud.Balancers(origin.ID, address), f.Packet)
	router := w.routerOn(network, address)
	switch inside := !w.question.From.Outside; {
	case inside && onOrigin == nil:
		cause.Other = origin.ref()
	case inside && f.client == stateless:
		cause.Reason = StatelessClient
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
func (w *walk) passesRouterRows(f *flight, v visit) bool {
	if f.leg != Request || f.balanced != nil || f.chassis == "" || v.earlier != nil {
		return true
	}
	balancer, _ := w.frontendAt(f, v.router.ID)
	return balancer == nil || !slices.ContainsFunc(v.router.gatewayPorts(), func(port *RouterPort) bool {
		return port.Gateway && w.cloud.GatewayHost(v.router.ID, port.Name).Chassis == f.chassis
	}) || w.stop(f, w.detached(f, v.from, balancer))
}
