package cloud

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// compare lists where the router's rows differ from its record, and from each other.
func (r *routing) compare() {
	router := r.router
	switch {
	case !r.loaded.routers.north.Has(row.PartBFD | row.PartGateways):
		return
	case router.Raw == nil:
		if router.Asked.Flavor == "" { // a flavoured router belongs to another driver
			r.differf(OnlyInAPI, router.Ref(), true, "Neutron has %s, but OVN has no router for it", router.Name)
		}
		return
	case router.Foreign:
		return
	case router.Asked != nil:
		r.compareGateways()
		r.compareSNAT()
		defer r.compareInside() // last, since the first difference is the one that sums the router up
	case r.loaded.routers.admin && r.sources.API.Identity.Neutron && !r.lastRead(r.nodes[KindRouter][router.ID]).IsZero():
		r.differf(OnlyInOVN, router.Ref(), true, "OVN has %s, but Neutron does not", router.Name)
	}
	r.compareRoutes()
}

func (r *routing) differf(kind Drift, object Ref, fromAPI bool, format string, arguments ...any) {
	r.router.differ(kind, object, fromAPI, fmt.Sprintf(format, arguments...))
}

func addressesOf(prefixes []netip.Prefix) []netip.Addr {
	addresses := make([]netip.Addr, len(prefixes))
	for i, prefix := range prefixes {
		addresses[i] = prefix.Addr()
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	return addresses
}

func (r *routing) compareGateways() {
	router := r.router
	if running := router.Running(); running != router.Asked.Enabled {
		r.differf(SettingDiffers, router.Ref(), true, "%s is %s in Neutron and %s in OVN", router.Name, enabledWord(router.Asked.Enabled), enabledWord(running))
	}
	seesPorts := len(router.Asked.GatewayPorts) >= len(router.Asked.Gateways)
	for _, gateway := range router.OwnGateways() {
		switch {
		case gateway.Raw == nil:
			r.differf(OnlyInAPI, gateway.Ref, true, "gateway %s is in Neutron but not in OVN", gateway.Label())
		case gateway.Asked == nil && seesPorts:
			r.differf(OnlyInOVN, gateway.Ref, true, "gateway %s is in OVN but not in Neutron", gateway.Label())
		case gateway.Asked != nil:
			if asked := addressesOf(r.prefixes(gateway.Asked.FixedIPs)); !slices.Equal(asked, addressesOf(gateway.Addresses)) {
				r.differf(AddressDiffers, gateway.Ref, true, "gateway %s is %s in Neutron and %s in OVN",
					gateway.Name, text.List(asked), text.List(addressesOf(gateway.Addresses)))
			}
			r.compareDefaultRoutes(gateway)
		}
	}
}

// compareDefaultRoutes expects one route for each address whose subnet has a gateway IP, on the first gateway or with ECMP on all.
func (r *routing) compareDefaultRoutes(gateway *Gateway) {
	if r.router.Headless {
		return
	}
	if !gateway.First && !r.router.Asked.ECMP {
		if slices.ContainsFunc(gateway.Routes, func(route *Route) bool { return route.Managed }) {
			r.differf(RouteUnwanted, gateway.Ref, true, "gateway %s has a default route, although ECMP is off", gateway.Label())
		}
		return
	}
	for _, ip := range gateway.Asked.FixedIPs {
		subnet := r.asked.directory.Subnet(ip.Subnet)
		// A route that is the subnet's, but wrong, is reported as such.
		its := func(route *Route) bool {
			return route.Raw != nil && route.Default() && route.Prefix.Addr().Is4() == subnet.Gateway.Is4() &&
				((route.Gateway == gateway && route.NextHop == subnet.Gateway) || (r.subnetOf(route) == subnet && route.NextHop != subnet.Gateway))
		}
		if subnet != nil && subnet.Gateway.IsValid() && !slices.ContainsFunc(r.router.Routes, its) {
			r.differf(RouteMissing, gateway.Ref, true, "gateway %s has no default route via %s", gateway.Label(), subnet.Gateway)
		}
	}
}

func (r *routing) compareSNAT() {
	router := r.router
	hasIPv4 := func(prefixes []netip.Prefix) bool {
		return slices.ContainsFunc(prefixes, func(prefix netip.Prefix) bool { return prefix.Addr().Is4() })
	}
	translatable := slices.ContainsFunc(router.Interfaces, func(inside Interface) bool { return hasIPv4(inside.Addresses) }) &&
		slices.ContainsFunc(router.OwnGateways(), func(gateway *Gateway) bool { return gateway.Raw != nil && hasIPv4(gateway.Addresses) })
	switch {
	case router.SNAT == No && router.translates():
		r.differf(SNATDiffers, router.Ref(), true, "SNAT is off in Neutron, but OVN still translates")
	case router.SNAT == Yes && translatable && !router.translates():
		r.differf(SNATDiffers, router.Ref(), true, "SNAT is on in Neutron, but OVN does not translate")
	}
}

func (r *routing) compareRoutes() {
	router := r.router
	asked := router.Asked != nil
	for _, route := range router.Routes {
		switch {
		case route.Raw == nil:
			r.differf(RouteMissing, router.Ref(), true, "the route to %s via %s is in Neutron but not in OVN", route.Prefix, route.NextHop)
		case r.compareNextHop(route), !route.Managed:
		case route.Gateway == nil:
			r.differf(RouteUnwanted, router.Ref(), false, "the default route via %s has no gateway", route.Via())
		case route.Gateway.Peered == No:
		case route.Session != nil && route.Session.Peer != route.NextHop:
			r.differf(BFDMissing, route.Gateway.Ref, false, "the default route via %s has a BFD session to another peer", route.NextHop)
		// Neutron sets output_port only when BFD is on.
		case route.Session == nil && (router.BFD == Yes || (!asked && route.Raw.OutputPort != "")):
			r.differf(BFDMissing, route.Gateway.Ref, asked, "the default route via %s should have BFD, and has none", route.NextHop)
		case route.Session != nil && router.BFD == No:
			r.differf(BFDUnwanted, route.Gateway.Ref, true, "the default route via %s has BFD, although it is off", route.NextHop)
		}
	}
	if !asked && !slices.ContainsFunc(router.Routes, (*Route).Default) {
		r.compareWithNeighbours()
	}
}

// subnetOf returns the subnet that Neutron made a default route for, if it is still one of a gateway's.
func (r *routing) subnetOf(route *Route) *api.Subnet {
	id := api.ID(route.Raw.ExternalIDs["neutron:subnet_id"])
	if !route.Managed || !slices.ContainsFunc(r.router.Gateways, func(g *Gateway) bool { return g.Peered != No && slices.Contains(g.subnets(), id) }) {
		return nil
	}
	return r.asked.directory.Subnet(id)
}

// compareNextHop reports whether a default route of Neutron's leads nowhere, or to the wrong place.
func (r *routing) compareNextHop(route *Route) bool {
	router, subnet := r.router, r.subnetOf(route)
	usersOwn := router.Asked != nil && slices.Contains(router.Asked.Routes, api.Route{Destination: route.Prefix, NextHop: route.NextHop})
	switch {
	case !route.Default() || usersOwn:
		return false
	case route.Managed && route.Raw.NextHop == "":
		r.differf(RouteHopless, router.Ref(), false, "the default route %s has no next hop", route.Prefix)
	case route.NextHop.IsValid() && route.NextHop.Is4() != route.Prefix.Addr().Is4() && (route.Gateway == nil || !route.Gateway.Foreign):
		r.differf(RouteWrong, router.Ref(), false, "the default route %s goes via %s, which is of the other address family", route.Prefix, route.NextHop)
	case subnet != nil && subnet.Gateway.IsValid() && subnet.Gateway != route.NextHop:
		r.differf(RouteWrong, router.Ref(), true, "the default route %s goes via %s, but its subnet's gateway is %s", route.Prefix, route.Via(), subnet.Gateway)
	default:
		return false
	}
	return true
}

// compareWithNeighbours needs no API: a subnet may lack a gateway IP, but not if other routers route through it.
func (r *routing) compareWithNeighbours() {
	for _, gateway := range r.router.Gateways {
		for subnet := range strings.FieldsSeq(gateway.Raw.ExternalIDs["neutron:subnet_ids"]) {
			r.read(about(aboutSubnet, subnet))
			if gateway.Peered != No && r.north.routedSubnets[api.ID(subnet)] > 0 {
				r.differf(RouteMissing, gateway.Ref, false, "gateway %s has no default route", gateway.Label())
			}
		}
	}
}
