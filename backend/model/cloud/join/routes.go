package join

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/ovn/row"
)

func (r *routerJoin) session(bfd row.UUID) *cloud.Session {
	for _, session := range r.router.Sessions {
		if session.North != nil && session.North.UUID == bfd {
			return session
		}
	}
	return nil
}

func (r *routerJoin) addRoutes() {
	router := r.router
	if router.Raw != nil && r.loaded.routers.north.Has(row.PartGateways) {
		for _, session := range router.Sessions {
			session.Used = cloud.No
		}
		for _, raw := range store.Rows(r.Store, r.North.Routes, router.Raw.Routes) {
			r.addRoute(raw)
		}
		router.Policies = store.Rows(r.Store, r.North.Policies, router.Raw.Policies)
		for _, policy := range router.Policies {
			for _, bfd := range policy.BFDs {
				if session := r.session(bfd); session != nil {
					session.Used = cloud.Yes
				}
			}
		}
	}
	if router.Asked != nil {
		listed := make(map[api.Route]bool, len(router.Routes))
		for _, route := range router.Routes {
			listed[api.Route{Destination: route.Prefix, NextHop: route.NextHop}] = true
		}
		for _, asked := range router.Asked.Routes {
			if !listed[asked] {
				listed[asked], router.Routes = true, append(router.Routes, &cloud.Route{Prefix: asked.Destination, NextHop: asked.NextHop})
			}
		}
	}
	slices.SortStableFunc(router.Routes, func(a, b *cloud.Route) int { return cmp.Or(a.Prefix.Compare(b.Prefix), a.NextHop.Compare(b.NextHop)) })
}

func (r *routerJoin) addRoute(raw *row.Route) {
	r.noteUnreadable(raw.Meta)
	prefix, ok := row.ParsePrefix(raw.Prefix)
	nextHop, hasHop := row.ParseAddress(raw.NextHop)
	if !ok || (!hasHop && raw.NextHop != "discard" && raw.NextHop != "") {
		r.router.Unreadable = append(r.router.Unreadable, cloud.CannotRead("the route", raw.Prefix+" via "+raw.NextHop))
		return
	}
	route := &cloud.Route{
		Prefix: prefix, NextHop: nextHop, Raw: raw, Session: r.session(raw.BFD),
		Managed: isManaged(raw),
	}
	if route.Session != nil {
		route.Session.Used = cloud.Yes
	}
	route.Gateway = r.exit(route)
	if route.Gateway != nil && route.Default() {
		route.Gateway.Routes = append(route.Gateway.Routes, route)
	}
	r.judgePeer(route)
	r.router.Routes = append(r.router.Routes, route)
}

func isManaged(route *row.Route) bool {
	return strings.EqualFold(route.ExternalIDs["neutron:is_ext_gw"], "true")
}

// exit finds the gateway that a route leaves through. Gateways on one subnet have identical routes, and get one each.
func (r *routerJoin) exit(route *cloud.Route) *cloud.Gateway {
	var found *cloud.Gateway
	for _, gateway := range r.router.Gateways {
		switch {
		case gateway.Raw == nil:
		case route.Raw.OutputPort != "":
			if gateway.Raw.Name == route.Raw.OutputPort {
				return gateway
			}
		case onLink(gateway, route):
			if !slices.ContainsFunc(gateway.Routes, func(other *cloud.Route) bool { return other.NextHop == route.NextHop }) {
				return gateway
			}
			found = cmp.Or(found, gateway)
		}
	}
	return found
}

// onLink reports whether a route's next hop is on the gateway's link. A link-local one is on every link, so
// Neutron's tag decides; a route that lacks it may be on any with IPv6.
func onLink(g *cloud.Gateway, route *cloud.Route) bool {
	if !route.NextHop.Is6() || !route.NextHop.IsLinkLocalUnicast() {
		return slices.ContainsFunc(g.Addresses, func(prefix netip.Prefix) bool { return prefix.Contains(route.NextHop) })
	}
	if subnet := api.ID(route.Raw.ExternalIDs["neutron:subnet_id"]); subnet != "" {
		return slices.Contains(g.Subnets(), subnet)
	}
	return slices.ContainsFunc(g.Addresses, func(prefix netip.Prefix) bool { return prefix.Addr().Is6() })
}
