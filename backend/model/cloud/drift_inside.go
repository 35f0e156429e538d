package cloud

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// The differences in what a router does for its own networks. No edit of its gateways causes or cures them.
const (
	FloatingIPNotInOVN Drift = "floating-ip-only-in-api"
	FloatingIPNotInAPI Drift = "floating-ip-only-in-ovn"
	InterfaceNotInOVN  Drift = "interface-only-in-api"
	InterfaceNotInAPI  Drift = "interface-only-in-ovn"
	RouteNotInAPI      Drift = "route-only-in-ovn"
)

var insideDrifts = []Drift{FloatingIPNotInOVN, FloatingIPNotInAPI, InterfaceNotInOVN, InterfaceNotInAPI, RouteNotInAPI}

// Inside reports whether the difference is about a router's floating IPs, interfaces or a route that Neutron does not know.
func (d Difference) Inside() bool { return slices.Contains(insideDrifts, d.Kind) }

// GatewayDifferences lists the differences that an edit of the router's gateways answers for.
func (r *Router) GatewayDifferences() []Difference {
	return slices.DeleteFunc(slices.Clone(r.Differences), Difference.Inside)
}

// compareInside finds nothing to be only in OVN without the admin role, or beside a record that could not be read:
// a floating IP or a port on this router may be another project's.
func (r *routing) compareInside() {
	seesAll := r.loaded.routers.admin && len(r.router.Asked.Unreadable) == 0
	r.compareFloatingIPs(seesAll)
	r.compareInterfaces(seesAll)
	if len(r.router.Asked.Unreadable) == 0 {
		r.compareExtraRoutes()
	}
}

func (r *routing) differAt(kind Drift, address netip.Addr, raw row.UUID, format string, arguments ...any) {
	r.router.add(Difference{Kind: kind, Object: r.router.Ref(), FromAPI: true, Address: address, Row: raw, Text: fmt.Sprintf(format, arguments...)})
}

func (r *routing) compareFloatingIPs(seesAll bool) {
	running := map[netip.Addr]*row.NAT{}
	for _, nat := range r.router.NATs {
		if address, ok := parseAddress(nat.ExternalIP); ok && nat.Type == "dnat_and_snat" {
			running[address] = nat
		}
	}
	for _, asked := range r.router.Asked.FloatingIPs {
		if asked.Port == "" {
			continue // it forwards single ports, which OVN does with a load balancer
		}
		nat := running[asked.Address]
		delete(running, asked.Address)
		if nat == nil {
			r.differAt(FloatingIPNotInOVN, asked.Address, row.UUID{}, "floating IP %s is in Neutron but not in OVN", asked.Address)
		} else if inside, _ := parseAddress(nat.LogicalIP); asked.FixedAddress.IsValid() && inside != asked.FixedAddress {
			r.differAt(FloatingIPNotInOVN, asked.Address, nat.UUID, "floating IP %s leads to %s in Neutron and to %s in OVN",
				asked.Address, asked.FixedAddress, text.Clean(nat.LogicalIP))
		}
	}
	for _, nat := range r.router.NATs {
		if address, _ := parseAddress(nat.ExternalIP); seesAll && running[address] == nat {
			r.differAt(FloatingIPNotInAPI, address, nat.UUID, "floating IP %s leads to %s in OVN, but not in Neutron", address, text.Clean(nat.LogicalIP))
		}
	}
}

func (r *routing) compareInterfaces(seesAll bool) {
	router := r.router
	for _, asked := range router.Asked.InterfacePorts {
		addresses := addressesOf(r.prefixes(asked.FixedIPs))
		if len(addresses) == 0 {
			continue
		}
		network, _ := r.networkIdentity(asked.Network)
		at := slices.IndexFunc(router.Interfaces, func(inside Interface) bool { return inside.Raw.Name == routerPortPrefix+string(asked.ID) })
		if at < 0 {
			r.differAt(InterfaceNotInOVN, addresses[0], row.UUID{}, "interface %s %s is in Neutron but not in OVN", network, text.List(addresses))
		} else if running := addressesOf(router.Interfaces[at].Addresses); !slices.Equal(addresses, running) {
			r.differAt(InterfaceNotInOVN, addresses[0], router.Interfaces[at].Raw.UUID, "interface %s is %s in Neutron and %s in OVN",
				network, text.List(addresses), text.List(running))
		}
	}
	for _, inside := range router.Interfaces {
		id, neutrons := strings.CutPrefix(inside.Raw.Name, routerPortPrefix)
		if seesAll && neutrons && inside.Network != "" && len(inside.Addresses) > 0 &&
			!slices.ContainsFunc(router.Asked.InterfacePorts, func(asked api.Port) bool { return string(asked.ID) == id }) {
			r.differAt(InterfaceNotInAPI, inside.Addresses[0].Addr(), inside.Raw.UUID, "interface %s %s is in OVN but not in Neutron",
				inside.NetworkName, text.List(addressesOf(inside.Addresses)))
		}
	}
}

func (r *routing) compareExtraRoutes() {
	for _, route := range r.router.Routes {
		asked := api.Route{Destination: route.Prefix, NextHop: route.NextHop}
		// An untagged default route through a gateway is that gateway's, and has a finding of its own.
		if route.Raw == nil || route.Managed || route.Default() && route.Gateway != nil || slices.Contains(r.router.Asked.Routes, asked) || r.othersRoute(route) {
			continue
		}
		r.differAt(RouteNotInAPI, route.NextHop, route.Raw.UUID, "the route to %s via %s is in OVN but not in Neutron",
			route.Prefix, text.Clean(cmp.Or(route.Raw.NextHop, route.Raw.OutputPort)))
	}
}

// othersRoute reports whether a route belongs to a system that Neutron's record says nothing of: the interconnect,
// whatever owns the port that it leaves by, or VPNaaS with its link-local transit network.
func (r *routing) othersRoute(route *Route) bool {
	if route.Raw.ExternalIDs["ic-learned-route"] != "" || route.NextHop.Is4() && route.NextHop.IsLinkLocalUnicast() {
		return true
	}
	return slices.ContainsFunc(readRows(&r.graph, r.north.routerPorts, r.router.Raw.Ports), func(port *row.RouterPort) bool {
		return portNetwork(port) == "" && (port.Name == route.Raw.OutputPort ||
			slices.ContainsFunc(parsePrefixes(port.Networks), func(prefix netip.Prefix) bool { return prefix.Contains(route.NextHop) }))
	})
}
