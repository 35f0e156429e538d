package reach

import (
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
)

// attachment is where a frame on a switch comes from or goes to. With nothing set, it is the question's unnamed server.
type attachment struct {
	port       *Port
	router     *Router
	routerPort *RouterPort
	outside    bool
}

func (s attachment) refOn(network *Switch) Ref {
	if s.router != nil {
		return s.router.ref()
	}
	return s.port.refOn(network)
}

// resolve does what ARP or neighbour discovery would: it finds who answers for an address. asker is nil unless a router asks.
func (w *walk) resolve(pkt *packetState, network *Switch, address netip.Addr, asker *RouterPort) (attachment, bool) {
	from := w.question.From
	if address == pkt.Destination.Addr() {
		if pkt.leg == Reply && from.Port == "" && from.Network == network.ID && address == w.question.Source {
			return attachment{outside: from.Outside}, true
		}
		if pkt.classSide == destination {
			return attachment{outside: true}, network.Physnet != "" // a set of destinations is never looked up among the ports
		}
	}
	ports := w.cloud.PortsAt(network.ID, address)
	for _, port := range ports {
		if port.Type != PortRouter && slices.Contains(port.Addresses, address) {
			return attachment{port: port}, true
		}
	}
	if at, found := w.routerAt(network, address, asker); found {
		return at, true
	}
	if port := w.unlistedHolder(pkt, network, address, ports, asker); port != nil {
		return attachment{port: port}, true
	}
	if len(ports) > 0 || (network.Physnet == "" && !network.Transit) {
		return attachment{}, false
	}
	return attachment{outside: true}, true
}

// routerAt finds the router that answers for an address: its own, a NAT's or a VIP.
func (w *walk) routerAt(network *Switch, address netip.Addr, asker *RouterPort) (attachment, bool) {
	for _, iface := range network.Interfaces {
		if at := w.interfaceAt(iface); at.routerPort != nil && !at.routerPort.is(asker) && w.answers(at.router, at.routerPort, address) {
			return at, true
		}
	}
	for _, router := range w.cloud.GatewaysAt(network.ID, address) {
		for _, routerPort := range router.Ports {
			if routerPort.Network == network.ID && !routerPort.is(asker) && w.answers(router, routerPort, address) {
				return attachment{router: router, routerPort: routerPort}, true
			}
		}
	}
	return attachment{}, false
}

func (w *walk) interfaceAt(iface Interface) attachment {
	router := w.cloud.Router(iface.Router)
	if router == nil {
		return attachment{}
	}
	return attachment{router: router, routerPort: router.port(iface.Port)}
}

func (w *walk) answers(router *Router, routerPort *RouterPort, address netip.Addr) bool {
	if routerPort.has(address) {
		return true
	}
	for _, nat := range router.natsAt(address) {
		if nat.External == address && router.applies(nat, routerPort) {
			return true
		}
	}
	return routerPort.subnetOf(address).IsValid() && anyServes(w.cloud.Balancers(router.ID, address), address)
}

// unlistedHolder finds a guest that answers for itself: by an allowed address pair, or with port security off.
func (w *walk) unlistedHolder(pkt *packetState, network *Switch, address netip.Addr, allowed []*Port, asker *RouterPort) *Port {
	var holders []*Port
	for _, port := range allowed {
		if len(port.Addresses) > 0 && port.Type != PortRouter { // a VIP's port has none, and no guest
			holders = append(holders, port)
		}
	}
	var learnt *Neighbour
	if asker != nil && len(holders)+len(network.Flooded) > 0 {
		learnt = w.cloud.Neighbour(asker.Name, address)
	}
	var unaddressed *Port
	for _, id := range network.Flooded {
		switch port := w.cloud.Port(id); {
		case port == nil:
		case hasAddress(port.Subnets, address), learnt != nil && learnt.MAC == port.MAC:
			return port
		case len(port.Subnets)+len(port.Addresses) == 0:
			unaddressed = port
		}
	}
	for _, port := range holders {
		if len(holders) == 1 || (learnt != nil && learnt.MAC == port.MAC) {
			return port
		}
	}
	if len(holders) > 0 {
		unaddressed = holders[0]
	} else if len(allowed) > 0 {
		return nil
	}
	if unaddressed != nil {
		pkt.noteDoubt(Cause{Reason: UnlistedAddress, Object: network.ref(), Other: unaddressed.ref(), Address: address})
	}
	return unaddressed
}

func hasAddress(subnets []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(subnets, func(subnet netip.Prefix) bool { return subnet.Addr() == address })
}

// subnetAround returns the first of the subnets that holds the address, or an invalid prefix.
func subnetAround(subnets []netip.Prefix, address netip.Addr) netip.Prefix {
	for _, subnet := range subnets {
		if subnet.Contains(address) {
			return subnet
		}
	}
	return netip.Prefix{}
}

// is compares names, which OVN keeps unique, since a Cloud may parse a router anew for each call.
func (p *RouterPort) is(other *RouterPort) bool { return other != nil && p.Name == other.Name }

func (p *RouterPort) has(address netip.Addr) bool { return hasAddress(p.Networks, address) }

func (p *RouterPort) subnetOf(address netip.Addr) netip.Prefix {
	return subnetAround(p.Networks, address)
}

// firstHop routes as a guest would. OVN does not hold its table, so this assumes its own subnet and a default route.
func (w *walk) firstHop(pkt *packetState, network *Switch, port *Port) (attachment, bool) {
	own, target := pkt.Source.Addr(), pkt.Destination.Addr()
	var subnet netip.Prefix
	if port != nil {
		if subnet = subnetAround(port.Subnets, own); !subnet.IsValid() && len(port.Addresses) > 0 && !subnetAround(network.Subnets, own).IsValid() {
			own = sameFamily(port.Addresses, own) // it forwards for another address
		}
	}
	if !subnet.IsValid() {
		subnet = subnetAround(network.Subnets, own)
	}
	if subnet.IsValid() && !w.within(pkt.header, destination, subnet) {
		return w.defaultGateway(pkt, network, port, own)
	}
	to, found := w.resolve(pkt, network, target, nil)
	switch {
	case found && !subnet.IsValid() && to.port != nil && !slices.Contains(to.port.Addresses, target) && !likelyOneSubnet(own, target):
		// No row gives the subnet. A distant address that a port has only as an allowed pair is taken to be outside it.
	case found:
		return to, true
	case subnet.IsValid() || len(w.cloud.PortsAt(network.ID, target)) > 0:
		return to, w.stop(pkt, w.whyUnanswered(pkt, network))
	}
	return w.defaultGateway(pkt, network, port, own)
}

// likelyOneSubnet reports whether two addresses share a subnet of the usual size.
func likelyOneSubnet(one, other netip.Addr) bool {
	usual := 24
	if one.Is6() {
		usual = 64
	}
	return netip.PrefixFrom(one, usual).Contains(other)
}

func sameFamily(addresses []netip.Addr, like netip.Addr) netip.Addr {
	for _, address := range addresses {
		if address.Is6() == like.Is6() {
			return address
		}
	}
	return like
}

// defaultGateway takes the router on a subnet's first address, as Neutron does unless told otherwise, or else its lowest.
func (w *walk) defaultGateway(pkt *packetState, network *Switch, port *Port, own netip.Addr) (attachment, bool) {
	var gateway attachment
	var lowest netip.Addr
	for _, iface := range network.Interfaces {
		at := w.interfaceAt(iface)
		if at.routerPort == nil {
			continue
		}
		if port == nil && iface.Router == w.question.From.Router {
			return at, true
		}
		if subnet := at.routerPort.subnetOf(own); subnet.IsValid() && (gateway.routerPort == nil || subnet.Addr().Less(lowest)) {
			gateway, lowest = at, subnet.Addr()
		}
	}
	switch {
	case gateway.routerPort != nil:
		return gateway, true
	case network.Physnet != "":
		return attachment{outside: true}, true
	}
	return gateway, w.stop(pkt, Cause{Reason: NoRouter, Object: port.refOn(network), Other: network.ref(), Address: own})
}

// routerOn returns a router that has an interface on the address's subnet.
func (w *walk) routerOn(network *Switch, address netip.Addr) *Router {
	for _, iface := range network.Interfaces {
		if at := w.interfaceAt(iface); at.routerPort != nil && at.routerPort.subnetOf(address).IsValid() {
			return at.router
		}
	}
	return nil
}

// gatewayOn returns a router's port on a network, for an address that the outside routes to it.
func (w *walk) gatewayOn(network *Switch, id api.ID) (attachment, bool) {
	if router := w.cloud.Router(id); router != nil {
		for _, routerPort := range router.Ports {
			if routerPort.Network == network.ID {
				return attachment{router: router, routerPort: routerPort}, true
			}
		}
	}
	return attachment{}, false
}
