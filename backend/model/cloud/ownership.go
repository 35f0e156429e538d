package cloud

import (
	"regexp"
	"slices"
	"strings"

	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// OVN is shared: interconnect, the BGP and EVPN plugins and other systems keep routers and ports in it that look like
// Neutron's. A row is OpenStack's only if an API lists it or it bears Neutron's marks. For load balancers, see Origin.

// neutronPortName is all that tells Neutron's BFD rows from others once their port is gone: they bear no marks.
var neutronPortName = regexp.MustCompile(`^` + routerPortPrefix + `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

func neutronsRouter(raw *row.Router) bool {
	_, named := raw.ExternalIDs["neutron:router_name"]
	_, revised := raw.ExternalIDs["neutron:revision_number"]
	return strings.HasPrefix(raw.Name, neutronPrefix) && (named || revised)
}

func neutronsPort(raw *row.RouterPort) bool {
	return strings.HasPrefix(raw.Name, routerPortPrefix) && portNetwork(raw) != ""
}

// markForeign decides whose the router and its ports are, once it has them all.
func (r *Router) markForeign() {
	r.Foreign = r.Asked == nil && !neutronsRouter(r.Raw)
	for _, gateway := range r.Gateways {
		if gateway.Foreign = gateway.Asked == nil && r.foreignPort(gateway.Raw); gateway.Foreign {
			// Only Neutron names a switch port after its router port, and says which network it is on.
			gateway.Peered = Unsure
			if gateway.Network == "" {
				gateway.Name = text.Name(gateway.Raw.Name)
			}
		}
	}
}

func (r *Router) foreignPort(raw *row.RouterPort) bool { return r.Foreign || !neutronsPort(raw) }

// foreignSession goes by the session's port. The router is nil if the port is on none.
func foreignSession(router *Router, port string) bool {
	if router == nil {
		return !neutronPortName.MatchString(port)
	}
	return slices.ContainsFunc(router.Gateways, func(g *Gateway) bool { return g.Foreign && g.Raw.Name == port }) ||
		slices.ContainsFunc(router.Interfaces, func(i Interface) bool { return i.Raw != nil && i.Raw.Name == port && router.foreignPort(i.Raw) })
}

// OwnGateways lists the gateways that are Neutron's. The result must not be changed.
func (r *Router) OwnGateways() []*Gateway {
	foreign := func(g *Gateway) bool { return g.Foreign }
	if !slices.ContainsFunc(r.Gateways, foreign) {
		return r.Gateways
	}
	return slices.DeleteFunc(slices.Clone(r.Gateways), foreign)
}
