package join

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"go4.org/netipx"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// compare lists where the router's rows differ from its record, and from each other.
func (r *routerJoin) compare() {
	router := r.router
	switch {
	case !r.loaded.routers.north.Has(row.PartBFD | row.PartGateways):
		return
	case router.Raw == nil:
		if router.Asked.Flavor == "" { // a flavoured router belongs to another driver
			r.differf(cloud.OnlyInAPI, router.Ref(), true, "Neutron has %s, but OVN has no router for it", router.Name)
		}
		return
	case router.Foreign:
		return
	}
	r.compareLinks()
	r.compareRows()
	switch {
	case router.Asked != nil:
		r.compareGateways()
		r.compareSNAT()
		defer r.compareInside() // last, since the first difference is the one that sums the router up
	case r.loaded.routers.admin && r.Sources.API.Identity.Neutron && !r.Routers.LastRead(router.ID).IsZero():
		r.differf(cloud.OnlyInOVN, router.Ref(), true, "OVN has %s, but Neutron does not", router.Name)
	}
	r.compareRoutes()
}

func (r *routerJoin) differf(kind cloud.Drift, object cloud.Ref, fromAPI bool, format string, arguments ...any) {
	differ(&r.router.Common, cloud.Difference{Kind: kind, Object: object, FromAPI: fromAPI, Text: fmt.Sprintf(format, arguments...)})
}

func (r *routerJoin) compareGateways() {
	router := r.router
	if running := router.Running(); running != router.Asked.Enabled {
		r.differf(cloud.SettingDiffers, router.Ref(), true, "%s is %s in Neutron and %s in OVN", router.Name, enabledWord(router.Asked.Enabled), enabledWord(running))
	}
	seesPorts := len(router.Asked.GatewayPorts) >= len(router.Asked.Gateways)
	for _, gateway := range router.OwnGateways() {
		switch {
		case gateway.Raw == nil:
			r.differf(cloud.OnlyInAPI, gateway.Ref, true, "gateway %s is in Neutron but not in OVN", gateway.Label())
		case gateway.Asked == nil && seesPorts:
			r.differf(cloud.OnlyInOVN, gateway.Ref, true, "gateway %s is in OVN but not in Neutron", gateway.Label())
		case gateway.Asked != nil:
			if asked := cloud.AddressesOf(r.prefixes(gateway.Asked.FixedIPs)); !slices.Equal(asked, cloud.AddressesOf(gateway.Addresses)) {
				r.differf(cloud.AddressDiffers, gateway.Ref, true, "gateway %s is %s in Neutron and %s in OVN",
					gateway.Name, text.List(asked), text.List(cloud.AddressesOf(gateway.Addresses)))
			}
			r.compareDefaultRoutes(gateway)
		}
	}
}

// compareDefaultRoutes expects one route for each address whose subnet has a gateway IP, on the first gateway or with ECMP on all.
func (r *routerJoin) compareDefaultRoutes(gateway *cloud.Gateway) {
	if r.router.Headless {
		return
	}
	if !gateway.First && !r.router.Asked.ECMP {
		if slices.ContainsFunc(gateway.Routes, func(route *cloud.Route) bool { return route.Managed }) {
			r.differf(cloud.RouteUnwanted, gateway.Ref, true, "gateway %s has a default route, although ECMP is off", gateway.Label())
		}
		return
	}
	for _, ip := range gateway.Asked.FixedIPs {
		subnet := r.Directory.Subnet(ip.Subnet)
		// A route that is the subnet's, but wrong, is reported as such.
		its := func(route *cloud.Route) bool {
			if route.Raw != nil && route.NextHop == subnet.Gateway && r.rowDiffers(route.Raw.UUID) {
				return true
			}
			return route.Raw != nil && route.Default() && route.Prefix.Addr().Is4() == subnet.Gateway.Is4() &&
				((route.Gateway == gateway && route.NextHop == subnet.Gateway) || (r.subnetOf(route) == subnet && route.NextHop != subnet.Gateway))
		}
		if subnet != nil && subnet.Gateway.IsValid() && !slices.ContainsFunc(r.router.Routes, its) {
			r.differf(cloud.RouteMissing, gateway.Ref, true, "gateway %s has no default route via %s", gateway.Label(), subnet.Gateway)
		}
	}
}

func (r *routerJoin) compareSNAT() {
	router := r.router
	var untranslated []netip.Prefix
	for _, gateway := range router.OwnGateways() {
		if router.SNAT == cloud.Yes && gateway.Raw != nil && gateway.Peered != cloud.No {
			untranslated = append(untranslated, r.lackSNAT(gateway)...)
		}
	}
	slices.SortFunc(untranslated, netip.Prefix.Compare)
	switch {
	case router.SNAT == cloud.No && router.Translates():
		r.differf(cloud.SNATDiffers, router.Ref(), true, "SNAT is off in Neutron, but OVN still translates")
	case len(untranslated) > 0:
		r.differf(cloud.SNATDiffers, router.Ref(), true, "SNAT is on in Neutron, but OVN does not translate %s", text.List(slices.Compact(untranslated)))
	case router.SNAT == cloud.Yes:
		r.compareSNATAddresses()
	}
}

// compareSNATAddresses finds a subnet that goes out under an address which Neutron may give to someone else.
func (r *routerJoin) compareSNATAddresses() {
	for _, snat := range r.router.SNATs() {
		if r.isAnothersAddress(snat.Address) {
			r.differf(cloud.SNATDiffers, r.router.Ref(), true, "OVN translates %s to %s, which is no gateway's address", snat.Subnet, snat.Address)
			return
		}
	}
}

// isAnothersAddress reports whether an address is on a gateway's subnet, and is no gateway's own.
func (r *routerJoin) isAnothersAddress(address netip.Addr) bool {
	onSubnet, own := false, false
	for _, gateway := range r.router.Gateways {
		for _, subnet := range gateway.Addresses {
			onSubnet, own = onSubnet || subnet.Contains(address), own || subnet.Addr() == address
		}
	}
	return onSubnet && !own
}

// lackSNAT expects a row for each IPv4 subnet of the router, with an address on one of the gateway's subnets.
func (r *routerJoin) lackSNAT(gateway *cloud.Gateway) (untranslated []netip.Prefix) {
	if !gateway.Address().Is4() { // they are in order, IPv4 first
		return nil
	}
	var translated netipx.IPSetBuilder
	for _, snat := range r.router.SNATs() {
		if slices.ContainsFunc(gateway.Addresses, func(subnet netip.Prefix) bool { return subnet.Contains(snat.Address) }) {
			translated.AddPrefix(snat.Subnet.Masked())
		}
	}
	covered, _ := translated.IPSet() // it fails only for what could not be parsed, which is left out
	for _, inside := range r.router.Interfaces {
		for _, subnet := range inside.Addresses {
			if subnet.Addr().Is4() && inside.Network != "" && !covered.ContainsPrefix(subnet.Masked()) {
				untranslated = append(untranslated, subnet.Masked())
				r.router.Lacks = append(r.router.Lacks, &reach.NAT{Type: reach.SNAT, External: gateway.Address(), Logical: subnet.Masked(), GatewayPort: gateway.Raw.Name})
			}
		}
	}
	return untranslated
}

func (r *routerJoin) compareRoutes() {
	router := r.router
	asked := router.Asked != nil
	for _, route := range router.Routes {
		switch {
		case route.Raw == nil:
			r.differf(cloud.RouteMissing, router.Ref(), true, "the route to %s via %s is in Neutron but not in OVN", route.Prefix, route.NextHop)
		case r.rowDiffers(route.Raw.UUID), r.compareNextHop(route), !route.Managed:
		case route.Gateway == nil:
			r.differf(cloud.RouteUnwanted, router.Ref(), false, "the default route via %s has no gateway", route.Via())
		case route.Gateway.Peered == cloud.No:
		case route.Session != nil && route.Session.Peer != route.NextHop:
			r.differf(cloud.BFDMissing, route.Gateway.Ref, false, "the default route via %s has a BFD session to another peer", route.NextHop)
		// Neutron sets output_port only when BFD is on.
		case route.Session == nil && (router.BFD == cloud.Yes || (!asked && route.Raw.OutputPort != "")):
			r.differf(cloud.BFDMissing, route.Gateway.Ref, asked, "the default route via %s should have BFD, and has none", route.NextHop)
		case route.Session != nil && router.BFD == cloud.No:
			r.differf(cloud.BFDUnwanted, route.Gateway.Ref, true, "the default route via %s has BFD, although it is off", route.NextHop)
		}
	}
	if !asked && !slices.ContainsFunc(router.Routes, func(route *cloud.Route) bool { return route.Default() || route.Managed }) {
		r.compareWithNeighbours()
	}
}

// subnetOf returns the subnet that Neutron made a default route for, if it is still one of a gateway's.
func (r *routerJoin) subnetOf(route *cloud.Route) *api.Subnet {
	id := api.ID(route.Raw.ExternalIDs["neutron:subnet_id"])
	if !route.Managed || !slices.ContainsFunc(r.router.Gateways, func(g *cloud.Gateway) bool { return g.Peered != cloud.No && slices.Contains(g.Subnets(), id) }) {
		return nil
	}
	return r.Directory.Subnet(id)
}

// compareNextHop reports whether a default route of Neutron's leads nowhere, or to the wrong place.
func (r *routerJoin) compareNextHop(route *cloud.Route) bool {
	router, subnet := r.router, r.subnetOf(route)
	usersOwn := route.Default() && router.Asked != nil && slices.Contains(router.Asked.Routes, api.Route{Destination: route.Prefix, NextHop: route.NextHop})
	switch {
	case !route.Default() || usersOwn:
		return false
	case route.Managed && route.Raw.NextHop == "":
		r.differf(cloud.RouteHopless, router.Ref(), false, "the default route %s has no next hop", route.Prefix)
	case route.NextHop.IsValid() && route.NextHop.Is4() != route.Prefix.Addr().Is4() && (route.Gateway == nil || !route.Gateway.Foreign):
		r.differf(cloud.RouteWrong, router.Ref(), false, "the default route %s goes via %s, which is of the other address family", route.Prefix, route.NextHop)
	case subnet != nil && subnet.Gateway.IsValid() && subnet.Gateway != route.NextHop:
		r.differf(cloud.RouteWrong, router.Ref(), true, "the default route %s goes via %s, but its subnet's gateway is %s", route.Prefix, route.Via(), subnet.Gateway)
	default:
		return false
	}
	return true
}

// compareWithNeighbours needs no API: a subnet may lack a gateway IP, but not if other routers route through it.
func (r *routerJoin) compareWithNeighbours() {
	for _, gateway := range r.router.Gateways {
		for subnet := range strings.FieldsSeq(gateway.Raw.ExternalIDs.Subnets) {
			r.Reads.Add(store.KeySubnet.Of(api.ID(subnet)))
			if gateway.Peered != cloud.No && r.North.RoutedSubnets[api.ID(subnet)] > 0 {
				r.differf(cloud.RouteMissing, gateway.Ref, false, "gateway %s has no default route", gateway.Label())
			}
		}
	}
}
