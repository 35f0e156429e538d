package check

import (
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

var (
	floatingIPNotInOVN = &Rule{
		Code: "floating-ip-missing-in-ovn", Severity: Critical, needs: north | neutron, wait: editWait,
		Title:       "A floating IP is in Neutron, but OVN lacks it or points it elsewhere",
		Explanation: "Neutron's write failed, or the NAT row was changed by hand. The address does not reach its server, while Neutron says ACTIVE.",
		Cure:        "Disassociate the floating IP and associate it again, which has Neutron write the row again.",
	}
	floatingIPNotInAPI = &Rule{
		Code: "floating-ip-missing-in-api", Severity: Warning, needs: north | neutron | everyProject, wait: editWait,
		Title: "A floating IP is in OVN but not in Neutron",
		Explanation: "Its deletion did not reach OVN, or the NAT row was added by hand. The server behind it can still be reached from " +
			"outside, and Neutron may give the address to someone else.",
		Cure: "If nobody relies on it, delete the NAT row.",
	}
	interfaceNotInOVN = &Rule{
		Code: "interface-missing-in-ovn", Severity: Critical, needs: north | neutron, wait: editWait,
		Title:       "A router's interface is in Neutron, but OVN lacks it or has other addresses",
		Explanation: "Nothing answers at the subnet's gateway address, so its servers reach only each other.",
		Cure:        syncCure,
	}
	interfaceNotInAPI = &Rule{
		Code: "interface-missing-in-api", Severity: Warning, needs: north | neutron | everyProject, wait: editWait,
		Title:       "A router's interface is in OVN but not in Neutron",
		Explanation: "A removal did not reach OVN, which may still route to a subnet that was meant to be cut off.",
		Cure:        syncCure,
	}
	routeNotInAPI = &Rule{
		Code: "route-missing-in-api", Severity: Warning, needs: north | neutron, wait: editWait,
		Title: "An extra route is in OVN but not in Neutron",
		Explanation: "It steers traffic, but the tenant cannot see it, and before 2026.1 Neutron deletes it at the router's next update. " +
			"Routes of the interconnect and of VPNaaS are ignored.",
		Cure: "Add it to the router through Neutron if it is wanted, and otherwise delete it.",
	}

	insideDriftRules = []*Rule{floatingIPNotInOVN, floatingIPNotInAPI, interfaceNotInOVN, interfaceNotInAPI, routeNotInAPI}
)

var insideDrifts = map[cloud.Drift]*Rule{
	cloud.FloatingIPNotInOVN: floatingIPNotInOVN, cloud.FloatingIPNotInAPI: floatingIPNotInAPI,
	cloud.InterfaceNotInOVN: interfaceNotInOVN, cloud.InterfaceNotInAPI: interfaceNotInAPI, cloud.RouteNotInAPI: routeNotInAPI,
}

func (j *judge) insideDrift(r *cloud.Router) {
	for _, d := range r.Differences {
		if insideDrifts[d.Kind] != nil {
			stopsInside(j.difference(insideDrifts[d.Kind], r.Ref(), d, neutron).advise("%s", insideCure(r, d)), r, d)
		}
	}
}

// stopsInside says which paths a difference stops.
func stopsInside(s *suspect, r *cloud.Router, d cloud.Difference) {
	switch d.Kind {
	case cloud.FloatingIPNotInOVN:
		s.stoppingAt(r.ID, d.Address, reach.FloatingIPMissing)
	case cloud.RouteNotInAPI:
		s.blamed(blame{site: site{id: r.ID}, row: d.Row})
	case cloud.InterfaceNotInOVN:
		for _, port := range r.Asked.InterfacePorts {
			if slices.ContainsFunc(port.FixedIPs, func(ip api.FixedIP) bool { return ip.Address == d.Address }) {
				s.stopping(port.Network, reach.NoRouter).stopping(r.ID, reach.RouterPortMissing)
			}
		}
	default:
	}
}

func insideCure(r *cloud.Router, d cloud.Difference) string {
	switch insideDrifts[d.Kind] {
	case floatingIPNotInOVN:
		asked := r.Asked.FloatingIPs[slices.IndexFunc(r.Asked.FloatingIPs, func(ip api.FloatingIP) bool { return ip.Address == d.Address })]
		return reach.Reassociate(d.Address, asked.Port, asked.FixedAddress).Command
	case floatingIPNotInAPI:
		return "This cuts off whoever uses it: " + text.Command("ovn-nbctl", "lr-nat-del", r.Raw.Name, "dnat_and_snat", d.Address.String())
	case routeNotInAPI:
		route := r.Routes[slices.IndexFunc(r.Routes, func(route *cloud.Route) bool { return route.Raw != nil && route.Raw.UUID == d.Row })]
		remove := text.Command("ovn-nbctl", "remove", "Logical_Router", r.Raw.Name, "static_routes", d.Row.String())
		if !route.NextHop.IsValid() {
			return "If it is not wanted: " + remove
		}
		return "To keep it, delete it and then run " +
			text.Command("openstack", "router", "add", "route", "--route", "destination="+route.Prefix.String()+",gateway="+route.NextHop.String(), string(r.ID)) +
			". To delete it: " + remove
	}
	return syncCure
}
