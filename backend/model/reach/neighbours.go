package reach

import (
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
)

// station is where a frame on a switch comes from or goes to. With nothing set, it is the question's unnamed server.
type station struct {
	port    *Port
	router  *Router
	plug    *RouterPort
	outside bool
}

func (s station) refOn(network *Switch) Ref {
	if s.router != nil {
		return s.router.ref()
	}
	return s.port.refOn(network)
}

// resolve plays ARP or neighbour discovery: it finds who answers for an address. asker is nil unless a router asks.
func (w *walk) resolve(f *flight, network *Switch, address netip.Addr, asker *RouterPort) (station, bool) {
	from := w.question.From
	if address == f.Destination.Addr() {
		if f.leg == Reply && from.Port == "" && from.Network == network.ID && address == w.question.Source {
			return station{outside: from.Outside}, true
		}
		if f.subject == destination {
			return station{outside: true}, network.Physnet != "" // a class of addresses is no one's own
		}
	}
	ports := w.cloud.PortsAt(network.ID, address)
	for _, port := range ports {
		if port.Type != PortRouter && slices.Contains(port.Addresses, address) {
			return station{port: port}, true
		}
	}
	if at, found := w.routerAt(network, address, asker); found {
		return at, true
	}
	if port := w.unlistedHolder(f, network, address, ports, asker); port != nil {
		return station{port: port}, true
	}
	if len(ports) > 0 || (network.Physnet == "" && !network.Transit) {
		return station{}, false
	}
	return station{outside: true}, true
}

// routerAt finds the router that answers for an address: its own, a NAT's or a VIP.
func (w *walk) routerAt(network *Switch, address netip.Addr, asker *RouterPort) (station, bool) {
	for _, face := range network.Interfaces {
		if at := w.interfaceAt(face); at.plug != nil && !at.plug.is(asker) && w.answers(at.router, at.plug, address) {
			return at, true
		}
	}
	for _, router := range w.cloud.GatewaysAt(network.ID, address) {
		for _, plug := range router.Ports {
			if plug.Network == network.ID && !plug.is(asker) && w.answers(router, plug, address) {
				return station{router: router, plug: plug}, true
			}
		}
	}
	return station{}, false
}

func (w *walk) interfaceAt(face Interface) station {
	router := w.cloud.Router(face.Router)
	if router == nil {
		return station{}
	}
	return station{router: router, plug: router.port(face.Port)}
}

func (w *walk) answers(router *Router, plug *RouterPort, address netip.Addr) bool {
	if plug.has(address) {
		return true
	}
	for _, nat := range router.natsAt(address) {
		if nat.External == address && router.applies(nat, plug) {
			return true
		}
	}
	return plug.subnetOf(address).IsValid() && anyServes(w.cloud.Balancers(router.ID, address), address)
}

// unlistedHolder finds a guest that answers for itself: by an allowed address pair, or with port security off.
func (w *walk) unlistedHolder(f *flight, network *Switch, address netip.Addr, allowed []*Port, asker *RouterPort) *Port {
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
	var blank *Port
	for _, id := range network.Flooded {
		switch port := w.cloud.Port(id); {
		case port == nil:
		case ownSubnet(port.Subnets, address), learnt != nil && learnt.MAC == port.MAC:
			return port
		case len(port.Subnets)+len(port.Addresses) == 0:
			blank = port
		}
	}
	for _, port := range holders {
		if len(holders) == 1 || (learnt != nil && learnt.MAC == port.MAC) {
			return port
		}
	}
	if len(holders) > 0 {
		blank = holders[0]
	} else if len(allowed) > 0 {
		return nil
	}
	if blank != nil {
		f.suspect(Cause{Reason: UnlistedAddress, Object: network.ref(), Other: blank.ref(), Address: address})
	}
	return blank
}

func ownSubnet(subnets []netip.Prefix, address netip.Addr) bool {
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

// is goes by name, which OVN keeps unique, since a Cloud may parse a router anew for each call.
func (p *RouterPort) is(other *RouterPort) bool { return other != nil && p.Name == other.Name }

func (p *RouterPort) has(address netip.Addr) bool { return ownSubnet(p.Networks, address) }

func (p *RouterPort) subnetOf(address netip.Addr) netip.Prefix {
	return subnetAround(p.Networks, address)
}

// firstHop plays a guest's routing table, which OVN does not hold: its own subnet, and a default route.
func (w *walk) firstHop(f *flight, network *Switch, port *Port) (station, bool) {
	own, target := f.Source.Addr(), f.Destination.Addr()
	var subnet netip.Prefix
	if port != nil {
		if subnet = subnetAround(port.Subnets, own); !subnet.IsValid() && len(port.Addresses) > 0 && !subnetAround(network.Subnets, own).IsValid() {
			own = sameFamily(port.Addresses, own) // it forwards for another address
		}
	}
	if !subnet.IsValid() {
		subnet = subnetAround(network.Subnets, own)
	}
	if subnet.IsValid() && !w.within(f.header, destination, subnet) {
		return w.defaultGateway(f, network, port, own)
	}
	to, found := w.resolve(f, network, target, nil)
	switch {
	case found && !subnet.IsValid() && to.port != nil && !slices.Contains(to.port.Addresses, target) && !adjacent(own, target):
		// No row tells the subnet. A neighbour's own address is taken to be in it, and one far off that it may use is not.
	case found:
		return to, true
	case subnet.IsValid() || len(w.cloud.PortsAt(network.ID, target)) > 0:
		return to, w.stop(f, w.unanswered(f, network))
	}
	return w.defaultGateway(f, network, port, own)
}

// adjacent reports whether two addresses share a subnet of the usual size.
func adjacent(one, other netip.Addr) bool {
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
func (w *walk) defaultGateway(f *flight, network *Switch, port *Port, own netip.Addr) (station, bool) {
	var gateway station
	var lowest netip.Addr
	for _, face := range network.Interfaces {
		at := w.interfaceAt(face)
		if at.plug == nil {
			continue
		}
		if port == nil && face.Router == w.question.From.Router {
			return at, true
		}
		if subnet := at.plug.subnetOf(own); subnet.IsValid() && (gateway.plug == nil || subnet.Addr().Less(lowest)) {
			gateway, lowest = at, subnet.Addr()
		}
	}
	switch {
	case gateway.plug != nil:
		return gateway, true
	case network.Physnet != "":
		return station{outside: true}, true
	}
	return gateway, w.stop(f, Cause{Reason: NoRouter, Object: port.refOn(network), Other: network.ref(), Address: own})
}

// routerOn returns a router that has an interface on the address's subnet.
func (w *walk) routerOn(network *Switch, address netip.Addr) *Router {
	for _, face := range network.Interfaces {
		if at := w.interfaceAt(face); at.plug != nil && at.plug.subnetOf(address).IsValid() {
			return at.router
		}
	}
	return nil
}

// gatewayOn returns a router's port on a network, for an address that the outside routes to it.
func (w *walk) gatewayOn(network *Switch, id api.ID) (station, bool) {
	if router := w.cloud.Router(id); router != nil {
		for _, plug := range router.Ports {
			if plug.Network == network.ID {
				return station{router: router, plug: plug}, true
			}
		}
	}
	return station{}, false
}
