package reach

import (
	"net/netip"
	"slices"

	"go4.org/netipx"
)

// anyPort is tried for the rules that name no protocol, and for a port with no rules.
var anyPort = protocolPort{TCP, 1}

// clientsOnAnyPort tries what the ingress rules of a floating IP's server mention, until something is open.
func (w *walk) clientsOnAnyPort(network *Switch, address netip.Addr) (best Shares) {
	try := func(next protocolPort) (done bool) {
		shares := w.clients(network, netip.AddrPortFrom(address, next.port), next.protocol)
		for _, share := range shares {
			if share.Cause != nil && next.port == anyPort.port {
				share.Cause.AnyPort = true
			}
		}
		open := shares.Open()
		// A port that the rules let through, and that is then unknown or broken, tells more than one that they refuse.
		if best == nil || open == Delivered || open == Unknown || (shares.Fault() != nil && best.Open() != Unknown) {
			best = shares
		}
		return open == Delivered || w.gaveUp != nil
	}
	tried := map[protocolPort]bool{anyPort: true}
	var clients *netipx.IPSet // every outside address; it is known after the first try
	for _, name := range w.groupsBehind(network, address) {
		group := w.cloud.Group(name)
		if group == nil {
			continue
		}
		for _, rule := range group.Rules {
			if rule.Direction != Ingress || rule.Action.refuses() {
				continue
			}
			match := rule.Match.parsed().term
			next := portNamedBy(match, anyPort)
			if tried[next] || (clients != nil && !w.mayAdmit(match, clients)) {
				continue
			}
			tried[next] = true
			if try(next) || best.TooLarge() != nil {
				return best
			}
			if clients == nil {
				clients = best.Addresses(Dropped, Unknown)
			}
		}
	}
	try(anyPort)
	return best
}

// mayAdmit is false for a match that names only other sources than the clients.
func (w *walk) mayAdmit(match term, clients *netipx.IPSet) bool {
	switch t := match.(type) {
	case allOf:
		return !slices.ContainsFunc(t, func(part term) bool { return !w.mayAdmit(part, clients) })
	case prefixTest:
		return t.side != source || t.negate || clients.OverlapsPrefix(t.prefix)
	case setTest:
		if set := w.cloud.AddressSet(t.name); t.side == source && !t.negate && set != nil {
			return Overlapping(clients)(set)
		}
	}
	return true
}

func (w *walk) groupsBehind(network *Switch, address netip.Addr) (groups []string) {
	at, found := w.routerAt(network, address, nil)
	if !found {
		return nil
	}
	nat := at.router.inbound(at.routerPort, address)
	if nat == nil {
		return nil
	}
	fixed := nat.Logical.Addr()
	if inside := at.router.portTowards(fixed, ""); inside != nil {
		for _, port := range w.cloud.PortsAt(inside.Network, fixed) {
			groups = append(groups, port.Groups...) // for a virtual address, these include its parents' groups
		}
	}
	if port := w.cloud.Port(nat.Port); port != nil && groups == nil {
		return port.Groups
	}
	return groups
}

// protocolPort is a protocol and port that a rule may let in.
type protocolPort struct {
	protocol Protocol
	port     uint16
}

func portNamedBy(t term, found protocolPort) protocolPort {
	switch t := t.(type) {
	case allOf:
		for _, part := range t {
			found = portNamedBy(part, found)
		}
	case anyOf:
		return portNamedBy(t[0], found)
	case numberTest:
		switch {
		case t.field.part == partProtocol && Protocol(t.low) == icmp6:
			found.protocol = ICMP
		case t.field.part == partProtocol:
			found.protocol = Protocol(t.low)
		case t.field.part == partDestinationPort && !t.negate:
			found = protocolPort{t.field.protocol, max(found.port, t.low)}
		}
	}
	return found
}
