package reach

import (
	"fmt"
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
	// rival is another router that announces the address that was asked for.
	rival *Router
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
			return attachment{outside: true}, network.isProvider() // a set of destinations is never looked up among the ports
		}
	}
	ports := w.cloud.PortsAt(network.ID, address)
	lists := func(port *Port) bool { return port.Type != PortRouter && slices.Contains(port.Addresses, address) }
	if i := slices.IndexFunc(ports, lists); i >= 0 {
		if k := slices.IndexFunc(ports[i+1:], lists); k >= 0 {
			pkt.noteChoice(claimedTwice(network, address, ports[i].ref(), ports[i+1+k].ref()))
		}
		return attachment{port: ports[i]}, true
	}
	if at, found := w.routerAt(network, address, asker); found {
		if at.rival != nil {
			pkt.noteChoice(claimedTwice(network, address, at.router.ref(), at.rival.ref()))
		}
		return at, true
	}
	if port := w.unlistedHolder(pkt, network, address, ports, asker); port != nil {
		return attachment{port: port}, true
	}
	if len(ports) > 0 || (!network.isProvider() && !network.Transit) {
		return attachment{}, false
	}
	return attachment{outside: true}, true
}

func claimedTwice(network *Switch, address netip.Addr, one, other Ref) Cause {
	return Cause{Reason: Unseen, Object: network.ref(), Address: address, Detail: fmt.Sprintf("both %s and %s answer for %s", one, other, address)}
}

// routerAt finds the router that answers for an address: its own, a NAT's or a VIP. A row may be on several routers, and
// then all answer. The one with the NAT row announces the address, so it wins; among the others, the subnet's gateway does.
func (w *walk) routerAt(network *Switch, address netip.Addr, asker *RouterPort) (attachment, bool) {
	var best attachment
	owns := func(at attachment) bool {
		if at.routerPort == nil || at.routerPort.is(asker) {
			return false
		}
		if at.router.announces(at.routerPort, address) {
			best = at
			return true
		}
		if w.answersForVIP(at.router, at.routerPort, address) &&
			(best.router == nil || at.routerPort.subnetOf(address).Addr().Less(best.routerPort.subnetOf(address).Addr())) {
			best = at
		}
		return false
	}
	for _, iface := range network.Interfaces {
		if owns(w.interfaceAt(iface)) {
			return best, true
		}
	}
	routers := w.cloud.GatewaysAt(network.ID, address)
	for i, router := range routers {
		for _, routerPort := range router.Ports {
			if routerPort.Network == network.ID && owns(attachment{router: router, routerPort: routerPort}) {
				best.rival = announcer(routers[i+1:], network, address)
				return best, true
			}
		}
	}
	return best, best.router != nil
}

// announcer returns the first of some routers that announces an address on a network, or nil.
func announcer(routers []*Router, network *Switch, address netip.Addr) *Router {
	for _, router := range routers {
		if slices.ContainsFunc(router.Ports, func(port *RouterPort) bool { return port.Network == network.ID && router.announces(port, address) }) {
			return router
		}
	}
	return nil
}

func (w *walk) interfaceAt(iface Interface) attachment {
	router := w.cloud.Router(iface.Router)
	if router == nil {
		return attachment{}
	}
	return attachment{router: router, routerPort: router.port(iface.Port)}
}

func (w *walk) answers(router *Router, routerPort *RouterPort, address netip.Addr) bool {
	return router.announces(routerPort, address) || w.answersForVIP(router, routerPort, address)
}

// announces reports whether an address is a port's own, or that of a NAT row on it.
func (r *Router) announces(port *RouterPort, address netip.Addr) bool {
	return port.has(address) || slices.ContainsFunc(r.natsAt(address), func(nat *NAT) bool { return nat.External == address && r.applies(nat, port) })
}

func (w *walk) answersForVIP(router *Router, port *RouterPort, address netip.Addr) bool {
	return port.subnetOf(address).IsValid() &&
		slices.ContainsFunc(w.cloud.Balancers(router.ID, address), func(b *Balancer) bool { return !b.Options.Unanswered && b.serves(address) })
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
