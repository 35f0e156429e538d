package reach

import (
	"net/netip"
	"slices"
)

// firstHop routes as a guest would. OVN does not hold its table, so this assumes its own subnet and a default route.
func (w *walk) firstHop(pkt *packetState, network *Switch, port *Port) (attachment, bool) {
	own, target := pkt.Source.Addr(), pkt.Destination.Addr()
	var subnet netip.Prefix
	if port != nil {
		subnet = subnetAround(port.Subnets, own)
		if !subnet.IsValid() && len(port.Addresses) > 0 && !subnetAround(network.Subnets, own).IsValid() {
			own = sameFamily(port.Addresses, own) // it forwards for another address
		}
	}
	if !subnet.IsValid() {
		subnet = subnetAround(network.Subnets, own)
	}
	if subnet.IsValid() && !w.within(pkt.header, destination, subnet) {
		return w.defaultGateway(pkt, network, port, own)
	}
	doubt, guessed := pkt.doubt, pkt.guessed
	to, found := w.resolve(pkt, network, target, nil)
	switch {
	case found && !subnet.IsValid() && to.port != nil && !slices.Contains(to.port.Addresses, target) && !likelyOneSubnet(own, target):
		// No row gives the subnet. A distant address that a port has only as an allowed pair is taken to be outside it.
		pkt.doubt, pkt.guessed = doubt, guessed
	case found:
		return to, true
	case subnet.IsValid() || len(w.cloud.PortsAt(network.ID, target)) > 0:
		return to, w.stop(pkt, w.whyUnanswered(pkt, network))
	}
	return w.defaultGateway(pkt, network, port, own)
}

// likelyOneSubnet reports whether two addresses share a subnet of the usual size.
func likelyOneSubnet(one, other netip.Addr) bool { return UsualSubnet(one).Contains(other) }

// UsualSubnet stands in for the subnet of an address where no row gives it.
func UsualSubnet(address netip.Addr) netip.Prefix {
	if address.Is6() {
		return netip.PrefixFrom(address, 64).Masked()
	}
	return netip.PrefixFrom(address, 24).Masked()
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
// Without a router, a server may stand in.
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
	if gateway.routerPort != nil {
		return gateway, true
	}
	if server := w.serverAsGateway(pkt, network, port, own); server != nil {
		return attachment{port: server}, true
	}
	if network.isProvider() {
		return attachment{outside: true}, true
	}
	return gateway, w.stop(pkt, Cause{Reason: NoRouter, Object: port.refOn(network), Other: network.ref(), Address: own})
}

// serverAsGateway finds the server, such as a firewall, that forwards for a subnet with no router. The one on the
// subnet's first address is the gateway. On a tunnelled network, any other that may take the packet may be.
func (w *walk) serverAsGateway(pkt *packetState, network *Switch, sender *Port, own netip.Addr) *Port {
	var forwarders []*Port
	add := func(port *Port) {
		if port != nil && (sender == nil || port.ID != sender.ID) && w.mayAnswer(port) {
			forwarders = including(forwarders, port)
		}
	}
	for _, id := range network.Flooded {
		add(w.cloud.Port(id))
	}
	for _, pair := range network.Ranges {
		if w.within(pkt.header, destination, pair.Prefix) {
			add(w.cloud.Port(pair.Port))
		}
	}
	if len(forwarders) == 0 {
		return nil
	}
	subnet := subnetAround(network.Subnets, own)
	if !subnet.IsValid() {
		subnet = UsualSubnet(own)
	}
	first := subnet.Masked().Addr().Next()
	for _, port := range w.cloud.PortsAt(network.ID, first) {
		if port.Type == PortVirtual {
			return port
		}
	}
	for _, port := range forwarders {
		if slices.Contains(port.Addresses, first) || hasAddress(port.Subnets, first) {
			return port
		}
	}
	if network.isProvider() {
		return nil
	}
	pkt.guess(forwarders, Cause{Reason: Unseen, Object: network.ref(), Detail: "no router is on it, and nothing shows whether a server is its gateway"})
	return forwarders[0]
}

// unlistedHolder finds a guest that answers for an address that its port does not list: by an allowed pair, or with port
// security off. The MAC that a router has learnt tells which. listed holds the ports that name the address itself.
func (w *walk) unlistedHolder(pkt *packetState, network *Switch, address netip.Addr, listed []*Port, asker *RouterPort) *Port {
	var paired []*Port
	for _, port := range listed {
		if len(port.Addresses) > 0 && port.Type != PortRouter { // a VIP's port has none, and no guest
			paired = append(paired, port)
		}
	}
	if len(paired)+len(network.Flooded)+len(network.Ranges) == 0 {
		return nil
	}
	// On a provider network, an address is the outside's unless a port is more likely to have it.
	var others, likely []*Port
	add := func(port *Port, isLikely bool) {
		others = append(others, port)
		if (isLikely || !network.isProvider()) && w.mayAnswer(port) {
			likely = including(likely, port)
		}
	}
	for _, id := range network.Flooded {
		switch port := w.cloud.Port(id); {
		case port == nil || port.Type == PortRouter: // no guest is behind a router's port, even if it is not linked
		case hasAddress(port.Subnets, address):
			return port
		default:
			add(port, len(port.Subnets)+len(port.Addresses) == 0)
		}
	}
	for _, pair := range network.Ranges {
		if !pair.Prefix.Contains(address) {
			continue
		}
		if port := w.cloud.Port(pair.Port); port != nil {
			add(port, pair.Prefix.Bits() > subnetAround(network.Subnets, address).Bits() && pair.Prefix.Bits() > 1)
		}
	}
	if len(paired)+len(others) == 0 {
		return nil
	}
	if learnt := w.learntOn(network, address, asker); learnt != nil {
		for _, port := range slices.Concat(paired, others) {
			if port.MAC == learnt.MAC {
				return port
			}
		}
	}
	switch {
	case len(paired) == 1:
		return paired[0]
	case len(paired) > 1:
		likely = paired
	case len(likely) == 0, len(listed) > 0, anyServes(w.cloud.Balancers(network.ID, address), address):
		return nil // a VIP is no guest's
	}
	pkt.guess(likely, Cause{Reason: UnlistedAddress, Object: network.ref(), Other: likely[0].ref(), Address: address})
	return likely[0]
}

// learntOn returns the binding of the router that asks, or for a guest that of any router on its network.
func (w *walk) learntOn(network *Switch, address netip.Addr, asker *RouterPort) *Neighbour {
	if asker != nil {
		return w.cloud.Neighbour(asker.Name, address)
	}
	for _, iface := range network.Interfaces {
		if learnt := w.cloud.Neighbour(iface.Port, address); learnt != nil {
			return learnt
		}
	}
	return nil
}

func (w *walk) mayAnswer(port *Port) bool {
	return !port.Disabled && w.cloud.Host(port.ID).State != HostNone
}

func including(ports []*Port, port *Port) []*Port {
	if len(ports) > 0 && ports[len(ports)-1].ID == port.ID {
		return ports
	}
	return append(ports, port)
}

// guess sends a packet on to the first of the ports that may take it. What that one drops, another may not.
func (pkt *packetState) guess(ports []*Port, cause Cause) {
	pkt.noteDoubt(cause)
	pkt.guessed = pkt.guessed || len(ports) > 1
}
