package reach

import (
	"net/netip"
	"slices"
)

// The functions of this file find the addresses that are a router's by Neutron's word, and for which OVN does nothing.
// Without them, such a packet would seem to leave the cloud in good order.

// lackingSNAT returns the row that should have translated a request on its way out by a gateway, or nil.
func (r *Router) lackingSNAT(out *RouterPort, source netip.Addr) *NAT {
	for _, nat := range r.Lacks {
		if nat.Type == SNAT && nat.GatewayPort == out.Name && nat.Logical.Contains(source) {
			return nat
		}
	}
	return nil
}

// whyUnserved returns why a router does not answer on a network for an address that is its own, or nil.
func (w *walk) whyUnserved(pkt *packetState, network *Switch) *Cause {
	address := pkt.Destination.Addr()
	if pkt.leg != Request || pkt.classSide == destination {
		return nil
	}
	for _, router := range w.cloud.GatewaysAt(network.ID, address) {
		if i := slices.IndexFunc(router.Lacks, func(nat *NAT) bool { return nat.Type == FloatingIP && nat.External == address }); i >= 0 {
			return &Cause{Reason: FloatingIPMissing, Object: router.ref(), NAT: router.Lacks[i], Address: address}
		}
		if cause := router.Unplugged(address); cause != nil {
			return cause
		}
	}
	return nil
}

// Unplugged returns the cause if the gateway that should answer for one of the router's addresses is on no network, or nil.
func (r *Router) Unplugged(address netip.Addr) *Cause {
	for _, port := range r.gatewayPorts() {
		serves := func(nat *NAT) bool { return nat.External == address && r.applies(nat, port) }
		if port.Gateway && port.Network == "" && (port.has(address) || slices.ContainsFunc(r.natsAt(address), serves)) {
			return &Cause{Reason: RouterUnplugged, Leg: Request, Object: r.ref(), Detail: port.Name}
		}
	}
	return nil
}
