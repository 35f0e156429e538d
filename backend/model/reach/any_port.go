package reach

import (
	"net/netip"
	"slices"
)

// clientsOnAnyPort tries what the rules of a floating IP's server mention, until something is open.
func (w *walk) clientsOnAnyPort(network *Switch, address netip.Addr) (best Audience) {
	for _, next := range w.openings(network, address) {
		audience := w.clients(network, netip.AddrPortFrom(address, next.port), next.protocol)
		switch open := audience.Open(); {
		case open == Delivered:
			return audience
		// A doubt, or a fault behind the rules, says more than the rules' refusal.
		case best == nil, open == Unknown, audience.Fault() != nil && best.Open() != Unknown:
			best = audience
		}
	}
	return best
}

// openings lists a protocol and port for each ingress rule of the ports behind a floating IP, and one for no rule at all.
func (w *walk) openings(network *Switch, address netip.Addr) (found []opening) {
	anything := opening{TCP, 1}
	for _, name := range w.groupsBehind(network, address) {
		group := w.cloud.Group(name)
		if group == nil {
			continue
		}
		for _, rule := range group.Rules {
			if rule.Direction != Ingress || rule.Action.refuses() {
				continue
			}
			if next := openingOf(rule.Match.parsed(), anything); next != anything && !slices.Contains(found, next) {
				found = append(found, next)
			}
		}
	}
	return append(found, anything)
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
