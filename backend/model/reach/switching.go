package reach

import (
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
)

// send starts a request or a reply at a guest. The port is nil for an unnamed server.
func (w *walk) send(pkt *packetState, network *Switch, port *Port) {
	holder, host, ok := w.holder(pkt, port)
	pkt.on = host
	if holder.isExternal() {
		pkt.on = Host{}
	}
	if pkt.leg == Request {
		w.record(pkt, Hop{Step: StepSend, Object: port.refOn(network), On: network.ref(), Host: host, Unenforced: holder.unenforced()})
	}
	if !ok || !w.passesPortSecurity(pkt, holder, source) {
		return
	}
	to, ok := w.firstHop(pkt, network, holder)
	if !ok {
		return
	}
	from := attachment{port: holder}
	if !w.filter(pkt, network, from, to, beforeBalancing) {
		return
	}
	if pkt.leg == Request && pkt.client != stateless {
		if balancer, frontend := w.frontendAt(pkt, network.ID); frontend != nil {
			pkt.client = tracked
			w.balance(pkt, balancer, frontend, network.ref(), func(pkt *packetState) { w.leaveBalancer(pkt, network, from, to) })
			return
		}
	}
	w.crossSwitch(pkt, network, from, to)
}

// leaveBalancer goes on from a switch's load balancer, which has changed the address but not where the frame goes.
func (w *walk) leaveBalancer(pkt *packetState, network *Switch, from, to attachment) {
	vip := pkt.asked.Destination.Addr()
	switch {
	case from.port != nil && pkt.Destination.Addr() == pkt.Source.Addr():
		pkt.balanced.hairpin, pkt.header = true, pkt.with(source, sameFamily(pkt.balanced.balancer.Options.HairpinSources, vip))
		w.record(pkt, Hop{Step: StepHairpin, Object: pkt.balanced.balancer.ref(), Was: pkt.Destination.Addr()})
		w.crossSwitch(pkt, network, from, from)
	case to.port != nil:
		w.stop(pkt, Cause{Reason: VIPAnswered, Object: to.port.ref(), Other: pkt.balanced.balancer.ref(), Address: vip})
	default:
		w.crossSwitch(pkt, network, from, to)
	}
}

// enter starts a request or a reply outside the cloud. It goes to the router if no one on the network has the address.
func (w *walk) enter(pkt *packetState, network *Switch, router api.ID) {
	pkt.on = Host{}
	if pkt.leg == Request {
		w.record(pkt, Hop{Step: StepEnter, Object: network.ref()})
	}
	if !w.needsBridge(pkt, pkt.on, network) {
		return
	}
	to, found := w.resolve(pkt, network, pkt.Destination.Addr(), nil)
	if !found || to.outside {
		to, found = w.gatewayOn(network, router)
		if !found {
			w.stop(pkt, w.whyUnanswered(pkt, network))
			return
		}
		if address := pkt.Destination.Addr(); pkt.leg == Request && to.router.hasSNATFor(address) {
			w.stop(pkt, Cause{Reason: NoFloatingIP, Object: to.router.ref(), Other: network.ref(), Address: address})
			return
		}
	}
	if from := (attachment{outside: true}); w.filter(pkt, network, from, to, beforeBalancing) {
		w.crossSwitch(pkt, network, from, to)
	}
}

// crossSwitch takes a frame over a switch, from just after its load balancing.
func (w *walk) crossSwitch(pkt *packetState, network *Switch, from, to attachment) {
	if !w.filter(pkt, network, from, to, afterBalancing) {
		return
	}
	switch {
	case to.router != nil:
		if w.filter(pkt, network, from, to, onDelivery) {
			w.route(pkt, to.router, to.routerPort, network)
		}
	case to.outside || (to.port != nil && to.port.Type == PortRemote):
		if w.filter(pkt, network, from, to, onDelivery) && w.needsBridge(pkt, pkt.on, network) {
			w.leave(pkt, network, from)
		}
	default:
		// A server on the external network replies by the upstream router, which is taken to have a route back.
		if pkt.leg == Request && from.router != nil && from.routerPort.Gateway && !w.outsideKnowsSource(pkt, from) {
			pkt.detour = &detour{pkt.detour, pkt.header, network, from.router.ID}
		}
		w.deliver(pkt, network, from, to.port)
	}
}

// holder returns the port that really sends and receives for a port, such as a virtual port's parent. It stops the
// packet if that port is not running.
func (w *walk) holder(pkt *packetState, port *Port) (*Port, Host, bool) {
	if port == nil {
		return nil, Host{}, true
	}
	if port.Disabled {
		return nil, Host{}, w.stop(pkt, Cause{Reason: PortDisabled, Object: port.ref()})
	}
	switch port.Type {
	case PortLocal:
		return port, Host{State: HostUp}, true
	case PortRouter: // one that is linked is reached as its router
		return nil, Host{}, w.stop(pkt, Cause{Reason: PortUnlinked, Object: port.ref()})
	case PortVIF, PortExternal:
		host := w.cloud.Host(port.ID)
		return port, host, w.running(pkt, port.ref(), host, Cause{Reason: PortUnbound})
	case PortVirtual:
		host := w.cloud.Host(port.ID)
		if parent := w.cloud.Port(host.Parent); parent != nil && parent.Type != PortVirtual {
			return w.holder(pkt, parent)
		}
		if host.State == HostNone {
			address := sameFamily(port.Addresses, pkt.Destination.Addr())
			return nil, host, w.stop(pkt, Cause{Reason: VirtualUnclaimed, Object: port.ref(), Address: address})
		}
		return nil, host, w.stop(pkt, Cause{Reason: Unseen, Object: port.ref(), Detail: "nothing shows which port holds this virtual address"})
	}
	return nil, Host{}, w.stop(pkt, Cause{Reason: UnknownPortType, Object: port.ref(), Detail: string(port.Type)})
}

// passesPortSecurity applies port security to one of the packet's addresses.
func (w *walk) passesPortSecurity(pkt *packetState, port *Port, of side) bool {
	if port == nil || len(port.Allowed) == 0 || port.isExternal() ||
		slices.ContainsFunc(port.Allowed, func(allowed netip.Prefix) bool { return w.within(pkt.header, of, allowed) }) {
		return true
	}
	return w.stop(pkt, Cause{Reason: PortSecurity, Object: port.ref(), Address: pkt.address(of)})
}

// deliver hands a packet to a guest. The port is nil for the question's unnamed server.
func (w *walk) deliver(pkt *packetState, network *Switch, from attachment, port *Port) {
	if pkt.leg == Request && pkt.balanced == nil && port != nil {
		if balancer, _ := w.frontendAt(pkt, network.ID); balancer != nil {
			w.stop(pkt, Cause{Reason: VIPAnswered, Object: port.ref(), Other: balancer.ref(), Address: pkt.Destination.Addr()})
			return
		}
	}
	if !w.reachesGoal(pkt, port.refOn(network)) {
		return
	}
	holder, host, ok := w.holder(pkt, port)
	if !ok || !w.reachServer(pkt, network, holder, host) {
		return
	}
	if pkt.leg == Reply {
		w.deliverReply(pkt, network, from, holder)
		return
	}
	if !w.filter(pkt, network, from, attachment{port: holder}, onDelivery) || !w.passesPortSecurity(pkt, holder, destination) {
		return
	}
	w.record(pkt, Hop{Step: StepDeliver, Object: holder.refOn(network), On: network.ref(), Host: host, Unenforced: holder.unenforced()})
	pkt.becomeReply()
	if pkt.balanced != nil && pkt.balanced.hairpin {
		w.deliverReply(pkt, network, from, holder)
	} else {
		w.send(pkt, network, holder)
	}
}

// reachServer takes a frame to a server's chassis, or for an external port to the physical network.
func (w *walk) reachServer(pkt *packetState, network *Switch, port *Port, host Host) bool {
	switch {
	case !port.isExternal():
		return host.Chassis == "" || w.travel(pkt, network, host)
	case network.Physnet == "":
		return w.stop(pkt, Cause{Reason: NoLocalnet, Object: network.ref()})
	}
	return w.needsBridge(pkt, pkt.on, network)
}

// reachesGoal stops a request that ends somewhere other than the question's goal.
func (w *walk) reachesGoal(pkt *packetState, end Ref) bool {
	goal := w.question.Goal
	if b := pkt.balanced; b != nil && goal.Kind == KindBalancer {
		end = b.balancer.ref()
	}
	return pkt.leg != Request || goal.ID == "" || goal.ID == end.ID ||
		w.stop(pkt, Cause{Reason: Elsewhere, Object: end, Other: goal, Address: pkt.asked.Destination.Addr()})
}

func (w *walk) deliverReply(pkt *packetState, network *Switch, from attachment, port *Port) {
	origin, to := w.question.From, attachment{port: port}
	isClient := !origin.Outside && origin.Network == network.ID && (port == nil) == (origin.Port == "")
	if b := pkt.balanced; isClient && b != nil && b.onSwitch && (b.hairpin || pkt.header == b.chosen.reversed()) && !w.skipsTracking(pkt, network, from, to) {
		was := pkt.Source.Addr()
		pkt.header = pkt.asked.reversed()
		w.record(pkt, Hop{Step: StepTranslate, Object: b.balancer.ref(), Balancer: b.balancer, Was: was})
	}
	if !isClient || pkt.header != pkt.asked.reversed() {
		w.stop(pkt, Cause{Reason: ReplyAstray, Object: port.refOn(network), Address: pkt.Source.Addr()})
		return
	}
	if !w.filter(pkt, network, from, to, onDelivery) || !w.passesPortSecurity(pkt, port, destination) {
		return
	}
	w.record(pkt, Hop{Step: StepDeliver, Object: port.refOn(network), On: network.ref()})
	if b := pkt.balanced; b != nil && b.onSwitch {
		pkt.header, pkt.leg = b.chosen, Later
		if !w.filter(pkt, network, to, from, beforeBalancing) {
			return
		}
	}
	w.succeed(pkt)
}
