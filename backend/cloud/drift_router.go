package cloud

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/api"
	"ovnsight/backend/text"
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
		if subnet != nil && subnet.Gateway.IsValid() && !slices.ContainsFunc(gateway.Routes, func(route *Route) bool { return route.NextHop == subnet.Gateway }) {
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
		case !route.Managed:
		case route.Gateway == nil:
			r.differf(RouteUnwanted, router.Ref(), false, "the default route via %s has no gateway", route.NextHop)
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

func (r *routing) judgeGateway(gateway *Gateway) (Health, string) {
	worst, down := SessionUp, 0
	for _, session := range gateway.Sessions {
		if session.Used != No {
			worst, down = min(worst, session.State), down+countIf(session.State == SessionDown)
		}
	}
	switch {
	case r.sources.NB.State == row.Stale:
		return Unknown, "OVN's data is stale"
	case !r.loaded.routers.current:
		return Unknown, "OVN not read"
	case gateway.Raw == nil:
		return Down, "not in OVN"
	case gateway.Peered == No:
		return Down, "left over in OVN"
	case gateway.Hosted == No:
		return Down, "no chassis hosts it"
	case down > 0 && down < len(gateway.Sessions):
		return Degraded, "BFD down"
	case down > 0:
		return Down, "BFD down"
	case worst != SessionUp:
		return Unknown, "BFD " + worst.String()
	case gateway.Hosted == Unsure:
		return Unknown, "chassis unknown"
	}
	return Good, ""
}

// judge sums the router up. It is down when no gateway with a default route is left.
func (r *routing) judge() {
	router := r.router
	router.Health, router.Summary = Idle, "no gateway"
	routed := slices.ContainsFunc(router.Gateways, func(gateway *Gateway) bool { return len(gateway.Routes) > 0 })
	carries := false
	for _, gateway := range router.Gateways {
		gateway.Health, gateway.Summary = r.judgeGateway(gateway)
		carries = carries || (gateway.Health != Down && (len(gateway.Routes) > 0 || !routed))
		if gateway.Health < router.Health {
			router.Health, router.Summary = gateway.Health, gateway.Summary
			if gateway.Health < Unknown {
				router.Summary = gateway.Name.String() + ": " + gateway.Summary
			}
		}
	}
	switch {
	case router.Asked != nil && router.Asked.Flavor != "" && router.Raw == nil:
		router.Health, router.Summary = Idle, "another driver's: left alone"
		return
	case !router.enabled():
		router.Health, router.Summary = Idle, "disabled"
	case router.Health == Down && carries:
		router.Health = Degraded
	}
	if router.Headless {
		router.Health, router.Summary = min(router.Health, Degraded), "no first gateway"
	}
	if r.loaded.routers.current {
		router.weigh()
	}
}

func (r *Router) enabled() bool {
	if r.Asked != nil {
		return r.Asked.Enabled
	}
	return r.Running()
}
