package join

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// compareInside finds nothing to be only in OVN without the admin role, or beside a record that could not be read:
// a floating IP or a port on this router may be another project's.
func (r *routerJoin) compareInside() {
	seesAll := r.loaded.routers.admin && len(r.router.Asked.Unreadable) == 0
	r.compareFloatingIPs(seesAll)
	r.compareInterfaces(seesAll)
	if len(r.router.Asked.Unreadable) == 0 {
		r.compareExtraRoutes()
	}
}

func (r *routerJoin) differAt(kind cloud.Drift, address netip.Addr, raw row.UUID, format string, arguments ...any) {
	differ(&r.router.Common, cloud.Difference{Kind: kind, Object: r.router.Ref(), FromAPI: true, Address: address, Row: raw, Text: fmt.Sprintf(format, arguments...)})
}

func (r *routerJoin) compareFloatingIPs(seesAll bool) {
	running := map[netip.Addr]*row.NAT{}
	for _, nat := range r.router.NATs {
		if address, ok := row.ParseAddress(nat.ExternalIP); ok && nat.Type == "dnat_and_snat" {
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
			r.lackFloatingIP(asked)
			r.differAt(cloud.FloatingIPNotInOVN, asked.Address, row.UUID{}, "floating IP %s is in Neutron but not in OVN", asked.Address)
		} else if inside, _ := row.ParseAddress(nat.LogicalIP); asked.FixedAddress.IsValid() && inside != asked.FixedAddress {
			r.differAt(cloud.FloatingIPNotInOVN, asked.Address, nat.UUID, "floating IP %s leads to %s in Neutron and to %s in OVN",
				asked.Address, asked.FixedAddress, text.Clean(nat.LogicalIP))
		}
	}
	for _, nat := range r.router.NATs {
		if address, _ := row.ParseAddress(nat.ExternalIP); seesAll && running[address] == nat {
			r.differAt(cloud.FloatingIPNotInAPI, address, nat.UUID, "floating IP %s leads to %s in OVN, but not in Neutron", address, text.Clean(nat.LogicalIP))
		}
	}
}

func (r *routerJoin) lackFloatingIP(asked api.FloatingIP) {
	router := r.router
	router.Lacks = append(router.Lacks, &reach.NAT{
		ID: asked.ID, Type: reach.FloatingIP, External: asked.Address, Port: asked.Port,
		Logical: netip.PrefixFrom(asked.FixedAddress, asked.FixedAddress.BitLen()),
	})
	if at, listed := slices.BinarySearchFunc(router.Outside, asked.Address, netip.Addr.Compare); !listed {
		router.Outside = slices.Insert(router.Outside, at, asked.Address)
	}
}

func (r *routerJoin) compareInterfaces(seesAll bool) {
	router := r.router
	for _, asked := range router.Asked.InterfacePorts {
		addresses := cloud.AddressesOf(r.prefixes(asked.FixedIPs))
		if len(addresses) == 0 {
			continue
		}
		network, _ := r.networkIdentity(asked.Network)
		at := slices.IndexFunc(router.Interfaces, func(inside cloud.Interface) bool { return inside.Raw.Name == row.RouterPortName(asked.ID) })
		if at < 0 {
			r.differAt(cloud.InterfaceNotInOVN, addresses[0], row.UUID{}, "interface %s %s is in Neutron but not in OVN", network, text.List(addresses))
		} else if running := cloud.AddressesOf(router.Interfaces[at].Addresses); !slices.Equal(addresses, running) {
			r.differAt(cloud.InterfaceNotInOVN, addresses[0], router.Interfaces[at].Raw.UUID, "interface %s is %s in Neutron and %s in OVN",
				network, text.List(addresses), text.List(running))
		}
	}
	for _, inside := range router.Interfaces {
		id, neutrons := row.RouterPortID(inside.Raw.Name)
		if seesAll && neutrons && inside.Network != "" && len(inside.Addresses) > 0 &&
			!slices.ContainsFunc(router.Asked.InterfacePorts, func(asked api.Port) bool { return string(asked.ID) == id }) {
			r.differAt(cloud.InterfaceNotInAPI, inside.Addresses[0].Addr(), inside.Raw.UUID, "interface %s %s is in OVN but not in Neutron",
				inside.NetworkName, text.List(cloud.AddressesOf(inside.Addresses)))
		}
	}
}

func (r *routerJoin) compareExtraRoutes() {
	listed := map[api.Route]bool{}
	for _, route := range r.router.Asked.Routes {
		listed[route] = true
	}
	for _, route := range r.router.Routes {
		asked := listed[api.Route{Destination: route.Prefix, NextHop: route.NextHop}]
		// An untagged default route through a gateway is that gateway's, and has a finding of its own.
		if route.Raw == nil || route.Managed || route.Default() && route.Gateway != nil || asked || r.othersRoute(route) {
			continue
		}
		r.differAt(cloud.RouteNotInAPI, route.NextHop, route.Raw.UUID, "the route to %s via %s is in OVN but not in Neutron",
			route.Prefix, text.Clean(cmp.Or(route.Raw.NextHop, route.Raw.OutputPort)))
	}
}

// othersRoute reports whether a route belongs to a system that Neutron's record says nothing of: the interconnect,
// whatever owns the port that it leaves by, or VPNaaS with its link-local transit network.
func (r *routerJoin) othersRoute(route *cloud.Route) bool {
	if route.Raw.ExternalIDs["ic-learned-route"] != "" || route.NextHop.Is4() && route.NextHop.IsLinkLocalUnicast() {
		return true
	}
	return slices.ContainsFunc(store.Rows(r.Store, r.North.RouterPorts, r.router.Raw.Ports), func(port *row.RouterPort) bool {
		return port.NetworkID() == "" && (port.Name == route.Raw.OutputPort ||
			slices.ContainsFunc(row.ParsePrefixes(port.Networks), func(prefix netip.Prefix) bool { return prefix.Contains(route.NextHop) }))
	})
}
