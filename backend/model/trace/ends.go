package trace

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// shortestPrefix keeps a mistyped name from being taken for the start of one of a cloud's many ids.
const shortestPrefix = 4

// NotFoundError reports a word that names no end.
type NotFoundError struct{ Word string }

func (e *NotFoundError) Error() string {
	return fmt.Sprintf("no port or load balancer matches %q; give a name, an id or an address, which ovnsight find can look for", e.Word)
}

// endsNamed lists what a word names: by id, else by name, else by the start of an id.
func (r resolver) endsNamed(word string) (ends []end) {
	if port := r.Port(api.ID(word)); port != nil {
		return []end{r.portEnd(port)}
	}
	if lb := r.Balancer(api.ID(word)); lb != nil {
		return []end{balancerEnd(lb)}
	}
	collect := func(ports []*cloud.Port, matches func(*cloud.Balancer) bool) {
		for _, port := range ports {
			ends = append(ends, r.portEnd(port))
		}
		for _, lb := range r.Balancers {
			if matches(lb) {
				ends = append(ends, balancerEnd(lb))
			}
		}
	}
	collect(r.PortsNamed(text.Name(word)), func(lb *cloud.Balancer) bool { return string(lb.Name) == word })
	if len(ends) == 0 && len(word) >= shortestPrefix {
		collect(r.PortsWithPrefix(word), func(lb *cloud.Balancer) bool { return strings.HasPrefix(string(lb.ID), word) })
	}
	return ends
}

// endsAt lists the ports that have an address, on any network, or else the one behind it if it is a floating IP.
func (r resolver) endsAt(address netip.Addr) (ends []end) {
	add := func(port *cloud.Port, address netip.Addr) {
		e := r.portEnd(port)
		e.addresses = []netip.Addr{address}
		ends = append(ends, e)
	}
	ports := r.PortsAt(address)
	for _, port := range ports {
		// A port that has the address only as an allowed pair is left out if another on its network owns it.
		if slices.Contains(port.Addresses, address) || !slices.ContainsFunc(ports, func(owner *cloud.Port) bool {
			return owner.Network.ID == port.Network.ID && slices.Contains(owner.Addresses, address)
		}) {
			add(port, address)
		}
	}
	if len(ends) > 0 {
		return ends
	}
	for _, router := range r.RoutersAt(address) {
		for _, ip := range router.FloatingIPs {
			if ip.Address == address {
				if port := r.Port(ip.Port); port != nil {
					add(port, ip.Fixed)
				}
			}
		}
	}
	return ends
}

func (r resolver) portEnd(port *cloud.Port) end {
	if rows := r.view.BalancersOf(port.ID); len(rows) > 0 && r.Balancer(rows[0].ID) != nil {
		e := balancerEnd(r.Balancer(rows[0].ID))
		e.addresses = port.Addresses
		return e
	}
	e := end{Ref: port.Ref, network: port.Network.ID, addresses: port.Addresses, hasGuest: port.Type != reach.PortRouter}
	if e.hasGuest {
		e.goal = reach.Ref{Kind: reach.KindPort, ID: port.ID, Name: port.Name}
	}
	return e
}

func balancerEnd(lb *cloud.Balancer) end {
	e := end{Ref: lb.Ref(), goal: reach.Ref{Kind: reach.KindBalancer, ID: lb.ID, Name: lb.Name}}
	for _, vip := range lb.VIPs {
		if e.network == "" {
			e.network = vip.Network
		}
		if vip.Role != cloud.FloatingVIP || len(e.addresses) == 0 {
			e.addresses = append(e.addresses, vip.Address)
		}
	}
	return e
}
