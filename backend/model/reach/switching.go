package reach

import (
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
)

// send starts a request or a reply at a guest. The port is nil for an unnamed server.
func (w *walk) send(f *flight, network *Switch, port *Port) {
	holder, host, ok := w.holder(f, port)
	if f.leg == Request {
		f.chassis = host.Chassis
		w.note(f, Hop{Step: StepSend, Object: port.refOn(network), On: network.ref(), Host: host})
	}
	if !ok || !w.secured(f, holder, source) {
		return
	}
	to, ok := w.firstHop(f, network, holder)
	if !ok {
		return
	}
	from := station{port: holder}
	if !w.filter(f, network, from, to, beforeBalancing) {
		return
	}
	if f.leg == Request && f.client != stateless {
		if balancer, frontend := w.frontendAt(f, network.ID); frontend != nil {
			f.client = tracked
			w.balance(f, balancer, frontend, network.ref(), func(f *flight) { w.leaveBalancer(f, network, from, to) })
			return
		}
	}
	w.cross(f, network, from, to)
}

// leaveBalancer goes on from a switch's load balancer, which has changed the address but not where the frame goes.
func (w *walk) leaveBalancer(f *flight, network *Switch, from, to station) {
	vip := f.asked.Destination.Addr()
	switch {
	case from.port != nil && f.Destination.Addr() == f.Source.Addr():
		f.balanced.hairpin, f.header = true, f.with(source, vip)
		w.note(f, Hop{Step: StepHairpin, Object: f.balanced.balancer.ref(), Was: f.Destination.Addr()})
		w.cross(f, network, from, from)
	case to.port != nil:
		w.stop(f, Cause{Reason: VIPAnswered, Object: to.port.ref(), Other: f.balanced.balancer.ref(), Address: vip})
	default:
		w.cross(f, network, from, to)
	}
}

// enter starts a request or a reply outside the cloud. It goes to the router if no one on the network has the address.
func (w *walk) enter(f *flight, network *Switch, router api.ID) {
	if f.leg == Request {
		w.note(f, Hop{Step: StepEnter, Object: network.ref()})
	}
	to, found := w.resolve(f, network, f.Destination.Addr(), nil)
	if !found || to.outside {
		if to, found = w.gatewayOn(network, router); !found {
			w.stop(f, w.unanswered(f, network))
			return
		}
		if address := f.Destination.Addr(); f.leg == Request && to.router.hides(address) {
			w.stop(f, Cause{Reason: NoFloatingIP, Object: to.router.ref(), Other: network.ref(), Address: address})
			return
		}
	}
	if from := (station{outside: true}); w.filter(f, network, from, to, beforeBalancing) {
		w.cross(f, network, from, to)
	}
}

// cross takes a frame over a switch, from just after its load balancing.
func (w *walk) cross(f *flight, network *Switch, from, to station) {
	if !w.filter(f, network, from, to, afterBalancing) {
		return
	}
	switch {
	case to.router != nil:
		if w.filter(f, network, from, to, onDelivery) {
			w.route(f, to.router, to.plug, network)
		}
	case to.outside || (to.port != nil && to.port.Type == PortRemote):
		if w.filter(f, network, from, to, onDelivery) {
			w.leave(f, network, from)
		}
	default:
		w.deliver(f, network, from, to.port)
	}
}

// holder returns the port that really sends and receives for a port, if it is in a state to.
func (w *walk) holder(f *flight, port *Port) (*Port, Host, bool) {
	if port == nil {
		return nil, Host{}, true
	}
	if port.Disabled {
		return nil, Host{}, w.stop(f, Cause{Reason: PortDisabled, Object: port.ref()})
	}
	switch port.Type {
	case PortLocal:
		return port, Host{State: HostUp}, true
	case PortVIF, PortExternal:
		host := w.cloud.Host(port.ID)
		return port, host, w.running(f, port.ref(), host, Cause{Reason: PortUnbound})
	case PortVirtual:
		host := w.cloud.Host(port.ID)
		if parent := w.cloud.Port(host.Parent); parent != nil && parent.Type != PortVirtual {
			return w.holder(f, parent)
		}
		if host.State == HostNone {
			address := sameFamily(port.Addresses, f.Destination.Addr())
			return nil, host, w.stop(f, Cause{Reason: VirtualUnclaimed, Object: port.ref(), Address: address})
		}
		return nil, host, w.stop(f, Cause{Reason: Unseen, Object: port.ref(), Detail: "nothing shows which port holds this virtual address"})
	}
	return nil, Host{}, w.stop(f, Cause{Reason: UnknownPortType, Object: port.ref(), Detail: string(port.Type)})
}

// secured applies port security to one of the packet's addresses.
func (w *walk) secured(f *flight, port *Port, of side) bool {
	if port == nil || len(port.Allowed) == 0 ||
		slices.ContainsFunc(port.Allowed, func(allowed netip.Prefix) bool { return w.within(f.header, of, allowed) }) {
		return true
	}
	return w.stop(f, Cause{Reason: PortSecurity, Object: port.ref(), Address: f.address(of)})
}

// deliver hands a packet to a guest. The port is nil for the question's unnamed server.
func (w *walk) deliver(f *flight, network *Switch, from station, port *Port) {
	if f.leg == Request && f.balanced == nil && port != nil {
		if balancer, _ := w.frontendAt(f, network.ID); balancer != nil {
			w.stop(f, Cause{Reason: VIPAnswered, Object: port.ref(), Other: balancer.ref(), Address: f.Destination.Addr()})
			return
		}
	}
	if !w.meant(f, port.refOn(network)) {
		return
	}
	holder, host, ok := w.holder(f, port)
	if !ok {
		return
	}
	if f.leg == Reply {
		w.deliverReply(f, network, from, holder)
		return
	}
	if !w.filter(f, network, from, station{port: holder}, onDelivery) || !w.secured(f, holder, destination) {
		return
	}
	w.note(f, Hop{Step: StepDeliver, Object: holder.refOn(network), On: network.ref(), Host: host})
	if f.turn(); f.balanced != nil && f.balanced.hairpin {
		w.deliverReply(f, network, from, holder)
	} else {
		w.send(f, network, holder)
	}
}

// meant stops a request that ends somewhere other than the question's goal.
func (w *walk) meant(f *flight, end Ref) bool {
	goal := w.question.Goal
	if b := f.balanced; b != nil && goal.Kind == KindBalancer {
		end = b.balancer.ref()
	}
	return f.leg != Request || goal.ID == "" || goal.ID == end.ID ||
		w.stop(f, Cause{Reason: Elsewhere, Object: end, Other: goal, Address: f.asked.Destination.Addr()})
}

func (w *walk) deliverReply(f *flight, network *Switch, from station, port *Port) {
	origin, to := w.question.From, station{port: port}
	isClient := !origin.Outside && origin.Network == network.ID && (port == nil) == (origin.Port == "")
	if b := f.balanced; isClient && b != nil && b.onSwitch && (b.hairpin || f.header == b.chosen.reversed()) && !w.skipsTracking(f, network, from, to) {
		was := f.Source.Addr()
		f.header = f.asked.reversed()
		w.note(f, Hop{Step: StepTranslate, Object: b.balancer.ref(), Balancer: b.balancer, Was: was})
	}
	if !isClient || f.header != f.asked.reversed() {
		w.stop(f, Cause{Reason: ReplyAstray, Object: port.refOn(network), Address: f.Source.Addr()})
		return
	}
	if !w.filter(f, network, from, to, onDelivery) || !w.secured(f, port, destination) {
		return
	}
	w.note(f, Hop{Step: StepDeliver, Object: port.refOn(network), On: network.ref()})
	if b := f.balanced; b != nil && b.onSwitch {
		f.header, f.leg = b.chosen, Later
		if !w.filter(f, network, to, from, beforeBalancing) {
			return
		}
	}
	w.succeed(f)
}

// leave takes a packet out of the cloud, and brings the reply to a request back in the same way.
func (w *walk) leave(f *flight, network *Switch, from station) {
	untranslated := from.router != nil && !w.cloudAddress(f, from)
	if f.leg == Reply && (!w.question.From.Outside || f.header != f.asked.reversed()) {
		w.stop(f, Cause{Reason: ReplyAstray, Object: network.ref(), Address: f.Source.Addr()})
		return
	}
	if !w.meant(f, network.ref()) {
		return
	}
	if b := f.balanced; f.leg == Request && b != nil {
		if b.backend.Port != "" {
			w.stop(f, w.memberUnrouted(f, network, from))
			return
		}
		f.suspect(Cause{Reason: UnlistedAddress, Object: network.ref(), Address: f.Destination.Addr()})
	}
	w.note(f, Hop{Step: StepLeave, Object: network.ref(), NextHop: f.visits.nextHop(), Untranslated: untranslated})
	if f.leg == Reply {
		w.succeed(f)
		return
	}
	var router api.ID
	if from.router != nil {
		router = from.router.ID
	}
	f.turn()
	w.enter(f, network, router)
}

// cloudAddress reports whether the packet's source is one that the outside finds without a route to the router.
func (w *walk) cloudAddress(f *flight, from station) bool {
	return from.plug.subnetOf(f.Source.Addr()).IsValid() || w.answers(from.router, from.plug, f.Source.Addr())
}

// memberUnrouted explains why a packet for a member with a port was about to leave the cloud.
func (w *walk) memberUnrouted(f *flight, network *Switch, from station) Cause {
	if from.router != nil {
		return Cause{Reason: NoRoute, Object: from.router.ref(), Address: f.Destination.Addr()}
	}
	return Cause{Reason: NoRouter, Object: from.port.refOn(network), Other: network.ref(), Address: f.Source.Addr()}
}
