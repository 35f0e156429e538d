package join

import (
	"net/netip"
	"slices"

	"go4.org/netipx"

	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
)

// mostOdd bounds the ports of one network whose notes are fetched for looking odd. More are a custom of that cloud.
const mostOdd = 20

// oddities is what looks wrong in a network's addresses. It may be right, so it only says whose notes are worth fetching.
type oddities struct {
	// ports are those whose address is on none of the subnets, or is another port's too.
	ports []*row.SwitchPort
	// stray is whether there is any of the first kind, and overlap whether two subnets overlap.
	stray, overlap bool
	// routerPorts counts those that have been found odd.
	routerPorts int
}

func odditiesOf(w *cloud.Wiring) (odd oddities) {
	subnets := w.Outline.Subnets
	for i, subnet := range subnets {
		odd.overlap = odd.overlap || slices.ContainsFunc(subnets[:i], subnet.Overlaps)
	}
	lists := func(owner cloud.Owner) bool {
		_, own, _ := cloud.ParseAddresses(owner.Port)
		return slices.Contains(own, owner.Address)
	}
	for i, owner := range w.Owners {
		if i > 0 && w.Owners[i-1].Address == owner.Address && lists(owner) && lists(w.Owners[i-1]) {
			odd.ports = append(odd.ports, w.Owners[i-1].Port, owner.Port)
		}
		if !slices.ContainsFunc(subnets, func(subnet netip.Prefix) bool { return subnet.Contains(owner.Address) }) &&
			slices.ContainsFunc(subnets, func(subnet netip.Prefix) bool { return subnet.Addr().Is6() == owner.Address.Is6() }) && lists(owner) {
			odd.ports, odd.stray = append(odd.ports, owner.Port), true
		}
		if len(odd.ports) > mostOdd {
			odd.ports = nil
			break
		}
	}
	return odd
}

// looksOdd reports whether a router port's addresses look wrong. An interface mostly has a subnet's first or last.
func (c *networkComparer) looksOdd(port *row.RouterPort) bool {
	odd, gateway := &c.odd, port.IsGateway()
	if odd.routerPorts == mostOdd {
		return false
	}
	found := len(port.Networks) == 0 || slices.ContainsFunc(port.Networks, func(word string) bool {
		own, readable := row.ParsePrefix(word)
		switch {
		case !readable:
			return true
		case gateway:
			return len(c.Topology.RoutersAt.Get(own.Addr())) > 1 ||
				slices.ContainsFunc(c.network.Subnets(), func(subnet netip.Prefix) bool { return subnet.Bits() < own.Bits() && subnet.Overlaps(own) })
		}
		usual := own.Addr().Is6() || own.Addr() == own.Masked().Addr().Next() || own.Addr() == netipx.PrefixLastIP(own).Prev()
		return !usual || odd.stray || odd.overlap
	})
	odd.routerPorts += countIf(found)
	return found
}
