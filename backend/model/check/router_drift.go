package check

import (
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

const (
	routerResyncCure = "Run `ovnsight router resync`, which has Neutron write the router's gateways again. Its BFD sessions restart."
	syncCure         = "Run `neutron-ovn-db-sync-util --ovn-neutron_sync_mode repair`."
)

var (
	routerNotInOVN = &Rule{
		Code: "router-missing-in-ovn", Severity: Critical, Varies: otherVaries, needs: north | neutron, wait: editWait,
		Title: "A router or a gateway is in Neutron but not in OVN",
		Explanation: "Neutron's write failed, or the northbound database was restored from an older copy. What OVN " +
			"lacks carries nothing.",
		Cure: "For a gateway, run `ovnsight router resync`. For a router, run `neutron-ovn-db-sync-util` in repair mode.",
	}
	routerNotInAPI = &Rule{
		Code: "router-missing-in-api", Severity: Warning, needs: north | neutron | everyProject, wait: editWait,
		Title:       "A router or a gateway is in OVN but not in Neutron",
		Explanation: "A delete did not reach OVN, which still answers for the addresses. Neutron may give them to another port.",
		Cure:        "For a gateway, run `ovnsight router resync`. For a router, run `neutron-ovn-db-sync-util` in repair mode.",
	}
	routerSettingDiffers = &Rule{
		Code: "router-setting-differs", Severity: Warning, Varies: "critical if OVN has it disabled",
		needs: north | neutron, wait: editWait,
		Title:       "A router is enabled on one side and disabled on the other",
		Explanation: "An update did not reach OVN, which runs with the old value.",
		Cure:        "Set the router's admin state again through Neutron.",
	}
	gatewayAddressDiffers = &Rule{
		Code: "gateway-address-differs", Severity: Warning, needs: north | neutron, wait: editWait,
		Title: "A gateway has another address in OVN than in Neutron",
		Explanation: "Neutron does not tell OVN when an update changes a gateway's address. OVN goes on using the old one, " +
			"which Neutron may give to another port.",
		Cure: routerResyncCure,
	}
	routeMissing = &Rule{
		Code: "route-missing", Severity: Warning, Varies: "critical if the router has no default route left",
		needs: north, wait: editWait,
		Title: "A gateway lacks its default route, or an extra route is not in OVN",
		Explanation: "No traffic leaves by a route that OVN lacks. Neutron can miss that ECMP was turned on. Without Neutron, " +
			"this is found only for a router with no default route on a subnet that other routers route through.",
		Cure: routerResyncCure,
	}
	routeUnwanted = &Rule{
		Code: "route-unwanted", Severity: Warning, needs: north, wait: editWait,
		Title: "A default route has no gateway, or should have gone with ECMP",
		Explanation: "Neutron can leave a route behind when its gateway goes, and misses that ECMP was turned off. " +
			"Traffic that takes the route is lost, or leaves by an uplink that should be idle.",
		Cure: "Run `ovnsight router clean` for a route without a gateway, and `ovnsight router resync` otherwise.",
	}
	routeWrong = &Rule{
		Code: "route-wrong", Severity: Warning, needs: north, wait: editWait,
		Title: "A default route has the wrong next hop",
		Explanation: "Its next hop is empty, is of the other address family, or is no longer its subnet's gateway. When an IPv6 " +
			"subnet's gateway changes, Neutron keeps the old ::/0 and adds 0.0.0.0/0 by the new address. Traffic that takes " +
			"such a route is lost. An outdated next hop is found only with Neutron.",
		Cure: routerResyncCure, Reference: "LP 2100294",
	}
	routeUntagged = &Rule{
		Code: "route-untagged", Severity: Info, needs: north, wait: editWait,
		Title: "A gateway's default route lacks Neutron's tags",
		Explanation: "An older neutron-ovn-db-sync-util made the route. It works, but Neutron does not know it as the gateway's, " +
			"and leaves it behind when the gateway changes.",
		Cure: "Unless it is an extra route that a user added, set the router's gateway again.", Reference: "LP 1902888",
	}
	bfdMissing = &Rule{
		Code: "bfd-missing", Severity: Warning, needs: north, wait: editWait,
		Title: "A default route should have BFD, and has none",
		Explanation: "The route stays in use when its uplink fails. Deleting a BFD row silently leaves its route without BFD, " +
			"and neutron-ovn-db-sync-util makes routes without BFD.",
		Cure: routerResyncCure,
	}
	bfdUnwanted = &Rule{
		Code: "bfd-unwanted", Severity: Warning, needs: north | neutron, wait: editWait,
		Title:       "A default route has BFD, although it is off",
		Explanation: "OVN withdraws the route as soon as the peer stops speaking BFD, which Neutron gives no reason to expect.",
		Cure:        routerResyncCure,
	}
	snatDiffers = &Rule{
		Code: "snat-differs", Severity: Warning, Varies: "critical if SNAT is on and OVN lacks it",
		needs: north | neutron, wait: editWait,
		Title: "SNAT differs between Neutron and OVN",
		Explanation: "Servers without a floating IP either cannot reach the outside, or reach it under an address " +
			"that they should not have.",
		Cure: routerResyncCure, Reference: "LP 1922089",
	}

	routerDriftRules = []*Rule{
		routerNotInOVN, routerNotInAPI, routerSettingDiffers, gatewayAddressDiffers,
		routeMissing, routeUnwanted, routeWrong, routeUntagged, bfdMissing, bfdUnwanted, snatDiffers,
	}
)

var routerDrifts = map[cloud.Drift]*Rule{
	cloud.OnlyInAPI: routerNotInOVN, cloud.OnlyInOVN: routerNotInAPI, cloud.SettingDiffers: routerSettingDiffers,
	cloud.AddressDiffers: gatewayAddressDiffers, cloud.RouteMissing: routeMissing, cloud.RouteUnwanted: routeUnwanted,
	cloud.RouteWrong: routeWrong, cloud.RouteHopless: routeWrong,
	cloud.BFDMissing: bfdMissing, cloud.BFDUnwanted: bfdUnwanted, cloud.SNATDiffers: snatDiffers,
}

func (j *judge) routerDrift(r *cloud.Router) {
	for _, d := range r.GatewayDifferences() {
		if routerDrifts[d.Kind] == nil {
			continue // see routerLinks
		}
		s := j.difference(routerDrifts[d.Kind], r.Ref(), d, neutron).following(gatewayLost(d.Object.ID))
		ofRouter := d.Object.Kind == cloud.KindRouter
		if !ofRouter && (d.Kind == cloud.OnlyInAPI || d.Kind == cloud.OnlyInOVN) {
			s.waiting(restartWait) // Neutron commits each gateway before it tells OVN of any, and shows no pending state meanwhile
		}
		switch {
		case ofRouter && (d.Kind == cloud.OnlyInAPI || d.Kind == cloud.OnlyInOVN):
			s.advise(syncCure)
		case d.Kind == cloud.SettingDiffers:
			setAdminState(s, r)
		case ofRouter && d.Kind == cloud.RouteUnwanted:
			s.fixedBy(onRouter(plan.RouterClean, r.ID))
		case ofRouter && d.Kind == cloud.RouteMissing:
			s.advise("Remove the route and add it again, with openstack router remove route and openstack router add route.")
		case d.Kind == cloud.RouteHopless:
			s.advise("Give the external subnet a gateway, with openstack subnet set --gateway, if it has none. Then: %s",
				catalog.Command(onRouter(plan.RouterResync, r.ID)))
		case r.Headless:
			s.fixedBy(onRouter(plan.RouterRecover, r.ID))
		default:
			s.fixedBy(onRouter(plan.RouterResync, r.ID))
		}
		stopsOfRouter(s, r, d)
		routed := slices.ContainsFunc(r.Routes, func(route *cloud.Route) bool { return route.Default() && route.Raw != nil })
		switch {
		case d.Kind == cloud.OnlyInAPI && !ofRouter && !j.routerDown(r):
			s.rated(Warning)
		case d.Kind == cloud.RouteMissing && !ofRouter && !routed, d.Kind == cloud.SNATDiffers && r.SNAT == cloud.Yes:
			s.rated(Critical)
		}
	}
}

// stopsOfRouter says which paths a difference stops.
func stopsOfRouter(s *suspect, r *cloud.Router, d cloud.Difference) {
	switch {
	case d.Kind == cloud.OnlyInAPI && r.Raw == nil:
		for _, port := range r.Asked.InterfacePorts {
			s.stopping(port.Network, reach.NoRouter)
		}
		for _, ip := range r.Asked.FloatingIPs {
			s.stoppingAt(ip.Network, ip.Address)
		}
	case d.Kind == cloud.OnlyInAPI, d.Kind == cloud.RouteMissing, d.Kind == cloud.RouteWrong, d.Kind == cloud.RouteHopless:
		s.stopping(r.ID, reach.NoRoute)
	case d.Kind == cloud.SettingDiffers && r.Asked.Enabled:
		s.stopping(r.ID, reach.RouterDisabled)
	case d.Kind == cloud.SNATDiffers:
		s.stopping(r.ID, reach.SNATMissing)
	}
}

func setAdminState(s *suspect, r *cloud.Router) {
	flag := "--disable"
	if r.Asked.Enabled {
		flag = "--enable"
		s.rated(Critical)
	}
	s.advise("%s", text.Command("openstack", "router", "set", flag, string(r.ID)))
}

// untaggedRoutes passes over a router that has a tagged default route: another one is then a user's.
func (j *judge) untaggedRoutes(r *cloud.Router) {
	if slices.ContainsFunc(r.Routes, func(route *cloud.Route) bool { return route.Managed }) {
		return
	}
	for _, gateway := range carrying(r) {
		for _, route := range gateway.Routes {
			usersOwn := r.Asked != nil && slices.Contains(r.Asked.Routes, api.Route{Destination: route.Prefix, NextHop: route.NextHop})
			if len(route.Raw.ExternalIDs) == 0 && !usersOwn && gateway.Peered == cloud.Yes {
				j.suspect(routeUntagged, gateway.Ref, "%s: the default route via %s lacks Neutron's tags", r.Name, route.Via()).
					about("%s", route.NextHop).because("route %s has no external_ids", route.Raw.UUID)
			}
		}
	}
}
