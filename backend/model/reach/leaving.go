package reach

import (
	"cmp"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
)

// detour is a request's way out of the cloud, by which its reply is taken to come in.
type detour struct {
	earlier *detour
	header  header
	network *Switch
	router  api.ID
}

// entrance is a provider network, and the router on it to which the outside routes an address that is not the network's.
type entrance struct {
	network *Switch
	router  api.ID
}

// leave takes a packet out of the cloud, and brings the reply to a request back in the same way.
func (w *walk) leave(pkt *packetState, network *Switch, from attachment) {
	if cause := w.whyUnserved(pkt, network); cause != nil {
		w.stop(pkt, *cause)
		return
	}
	hop := Hop{Step: StepLeave, Object: network.ref()}
	var router api.ID
	if from.router != nil {
		router, hop.NextHop, hop.Untranslated = from.router.ID, pkt.visits.nextHop(), !w.outsideKnowsSource(pkt, from)
		hop.On = from.router.ref()
		if w.recording {
			hop.Learnt = w.cloud.Neighbour(from.routerPort.Name, cmp.Or(hop.NextHop, pkt.Destination.Addr()))
		}
	}
	if left := pkt.detour; left != nil && pkt.leg == Reply && pkt.header == left.header.reversed() {
		pkt.detour = left.earlier
		w.record(pkt, hop)
		w.enter(pkt, left.network, left.router)
		return
	}
	if back := w.wayBack(pkt, network); back.network != nil {
		pkt.detour = &detour{pkt.detour, pkt.header, network, router}
		w.record(pkt, hop)
		w.enter(pkt, back.network, back.router)
		return
	}
	if pkt.leg == Reply && (!w.question.From.Outside || pkt.header != pkt.asked.reversed()) {
		cause := Cause{Reason: ReplyAstray, Object: network.ref(), Address: pkt.Source.Addr()}
		if from.router != nil {
			cause.Other = from.router.ref()
		}
		w.stop(pkt, cause)
		return
	}
	if !w.reachesGoal(pkt, network.ref()) {
		return
	}
	if b := pkt.balanced; pkt.leg == Request && b != nil {
		if b.backend.Port != "" {
			w.stop(pkt, w.memberUnrouted(pkt, network, from))
			return
		}
		pkt.noteDoubt(Cause{Reason: UnlistedAddress, Object: network.ref(), Address: pkt.Destination.Addr()})
	}
	w.record(pkt, hop)
	if pkt.leg == Reply {
		w.succeed(pkt)
		return
	}
	pkt.becomeReply()
	w.enter(pkt, network, router)
}

// outsideKnowsSource reports whether the packet's source is one that the outside finds without a route to the router.
func (w *walk) outsideKnowsSource(pkt *packetState, from attachment) bool {
	return from.routerPort.subnetOf(pkt.Source.Addr()).IsValid() || w.answers(from.router, from.routerPort, pkt.Source.Addr())
}

// memberUnrouted explains why a packet for a member with a port was about to leave the cloud.
func (w *walk) memberUnrouted(pkt *packetState, network *Switch, from attachment) Cause {
	if from.router != nil {
		return Cause{Reason: NoRoute, Object: from.router.ref(), Address: pkt.Destination.Addr()}
	}
	return Cause{Reason: NoRouter, Object: from.port.refOn(network), Other: network.ref(), Address: pkt.Source.Addr()}
}

// wayBack finds where a request that leaves for an address of ours comes in again. The outside is taken to route
// between the provider networks. The network is nil if the request stays out.
func (w *walk) wayBack(pkt *packetState, left *Switch) entrance {
	if !w.recording || pkt.leg != Request || pkt.balanced != nil || left.Physnet == "" {
		return entrance{}
	}
	address := pkt.Destination.Addr()
	onLink := subnetAround(left.Subnets, address).IsValid()
	var found []entrance
	var names []text.Name
	for _, id := range w.cloud.NetworksWith(address) {
		network := w.cloud.Switch(id)
		if network == nil || (onLink && id != left.ID) {
			continue
		}
		if way := w.entranceTo(network, address); way.network != nil {
			found, names = append(found, way), append(names, network.Name)
		}
	}
	switch len(found) {
	case 0:
		return entrance{}
	case 1:
		return found[0]
	}
	pkt.noteDoubt(Cause{Reason: Unseen, Object: left.ref(), Detail: "nothing shows to which of " + text.List(names) + " the outside routes " + address.String()})
	return entrance{}
}

// entranceTo says how the outside reaches an address on a network. Tenants' private addresses overlap, so behind a
// router it knows only those that are public and have no SNAT.
func (w *walk) entranceTo(network *Switch, address netip.Addr) entrance {
	_, ofRouter := w.routerAt(network, address, nil)
	if !ofRouter && !slices.ContainsFunc(w.cloud.PortsAt(network.ID, address), func(port *Port) bool { return slices.Contains(port.Addresses, address) }) {
		return entrance{}
	}
	router := w.routerOn(network, address)
	if router == nil && network.isProvider() {
		return entrance{network: network}
	}
	if router != nil && !address.IsPrivate() && !router.hasSNATFor(address) {
		for _, port := range router.gatewayPorts() {
			if outside := w.cloud.Switch(port.Network); port.Gateway && outside != nil && outside.isProvider() {
				return entrance{outside, router.ID}
			}
		}
	}
	return entrance{}
}
