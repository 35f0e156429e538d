package reach

import (
	"net/netip"
	"slices"

	"go4.org/netipx"
)

// anything is tried for the rules that name no protocol, and for a port with no rules.
var anything = opening{TCP, 1}

// clientsOnAnyPort tries what the ingress rules of a floating IP's server mention, until something is open.
func (w *walk) clientsOnAnyPort(network *Switch, address netip.Addr) (best Audience) {
	try := func(next opening) (done bool) {
		audience := w.clients(network, netip.AddrPortFrom(address, next.port), next.protocol)
		open := audience.Open()
		// A doubt, or a fault behind the rules, says more than the rules' refusal.
		if best == nil || open == Delivered || open == Unknown || (audience.Fault() != nil && best.Open() != Unknown) {
			best = audience
		}
		return open == Delivered || w.gaveUp != nil
	}
	tried := map[opening]bool{anything: true}
	var clients *netipx.IPSet // all that are asked about, once a try has shown them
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
			next := openingOf(match, anything)
			if tried[next] || (clients != nil && !w.mayAdmit(match, clients)) {
				continue
			}
			tried[next] = true
			if try(next) || best.tooLarge() {
				return best
			}
			if clients == nil {
				clients = best.Addresses(Dropped, Unknown)
			}
		}
	}
	try(anything)
	return best
}

func (a Audience) tooLarge() bool { return a.Doubt() != nil && a.Doubt().Reason == TooLarge }

// mayAdmit is false for a match that names only other sources than the clients.
func (w *walk) mayAdmit(match term, clients *netipx.IPSet) bool {
	switch t := match.(type) {
	case allOf:
		return !slices.ContainsFunc(t, func(part term) bool { return !w.mayAdmit(part, clients) })
	case prefixTest:
		return t.side != source || t.negate || clients.OverlapsPrefix(t.prefix)
	case setTest:
		if set := w.cloud.AddressSet(t.name); t.side == source && !t.negate && set != nil {
			return Overlap(clients, set)
		}
	}
	return true
}

func (w *walk) groupsBehind(network *Switch, address netip.Addr) (groups []string) {
	at, found := w.routerAt(network, address, nil)
	if !found {
		return nil
	}
	nat := at.router.inbound(at.plug, address)
	if nat == nil {
		return nil
	}
	fixed := nat.Logical.Addr()
	if inside := at.router.portTowards(fixed, ""); inside != nil {
		for _, port := range w.cloud.PortsAt(inside.Network, fixed) {
			groups = append(groups, port.Groups...) // a virtual address has its parents' too
		}
	}
	if port := w.cloud.Port(nat.Port); port != nil && groups == nil {
		return port.Groups
	}
	return groups
}

// opening is a protocol and port that a rule may let in.
type opening struct {
	protocol Protocol
	port     uint16
}

func openingOf(t term, found opening) opening {
	switch t := t.(type) {
	case allOf:
		for _, part := range t {
			found = openingOf(part, found)
		}
	case anyOf:
		return openingOf(t[0], found)
	case numberTest:
		switch {
		case t.field.part == partProtocol && Protocol(t.low) == icmp6:
			found.protocol = ICMP
		case t.field.part == partProtocol:
			found.protocol = Protocol(t.low)
		case t.field.part == partDestinationPort && !t.negate:
			found = opening{t.field.protocol, max(found.port, t.low)}
		}
	}
	return found
}
