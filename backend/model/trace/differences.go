package trace

import (
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
)

// doubtAt returns why a delivery by way of a hop cannot be believed, or "". A walk follows OVN's rows, and takes for
// granted that they fit each other, the guests and the physical network. A difference shows that they may not.
func (r resolver) doubtAt(hop reach.Hop, from end) string {
	switch hop.Step {
	case reach.StepSend:
		return r.blocking(from.ID, cloud.PortDiffers)
	case reach.StepDeliver:
		return r.blocking(hop.Object.ID, cloud.PortDiffers)
	case reach.StepEnter, reach.StepLeave:
		return r.blocking(hop.Object.ID, cloud.LocalnetDiffers)
	case reach.StepRoute:
		return r.doubtAtRouter(r.Router(hop.Object.ID), hop)
	default:
		return ""
	}
}

func (r resolver) blocking(id api.ID, kind cloud.Drift) string {
	if id == "" {
		return ""
	}
	for _, d := range r.DifferencesAbout(id) {
		if d.Kind == kind && d.Blocks {
			return d.Text
		}
	}
	return ""
}

// doubtAtRouter is about the network that a hop leads to. The reply's hop covers the one that it came from.
func (r resolver) doubtAtRouter(router *cloud.Router, hop reach.Hop) string {
	if router == nil {
		return ""
	}
	if router.Pinned != "" && slices.ContainsFunc(router.Gateways, func(gateway *cloud.Gateway) bool { return len(gateway.Ranks) > 0 }) {
		return "it is pinned to a chassis and its gateway lists chassis too, which OVN does not support"
	}
	byDefault := hop.Route != nil && hop.Route.Prefix.Bits() == 0
	if why := unusableRoute(r.view.Router(router.ID), hop.Route); why != "" {
		return why
	}
	for _, d := range router.Differences {
		unlinked := (d.Kind == cloud.RouterPortDiffers || d.Kind == cloud.GatewayUnlinked) && d.Holder.ID == hop.On.ID
		misrouted := d.Kind == cloud.RouteWrong && byDefault && hop.NextHop != r.gatewayOf(hop)
		moved := d.Kind == cloud.InterfaceNotInOVN && !d.Row.IsZero() && slices.ContainsFunc(router.Interfaces, func(inside cloud.Interface) bool {
			return inside.Raw.UUID == d.Row && inside.Network == hop.On.ID
		})
		if router.Counts(d) && (unlinked || misrouted || moved) {
			return d.Text
		}
	}
	return ""
}

// unusableRoute finds an IPv4 route, among those equal to the one taken, whose port does not lead to its next hop.
// OVN may still send it a share of the connections.
func unusableRoute(router *reach.Router, taken *reach.Route) string {
	if router == nil || taken == nil || !taken.Prefix.Addr().Is4() {
		return ""
	}
	for _, route := range router.Routes {
		if route.Prefix != taken.Prefix || route.Table != taken.Table || route.OutputPort == "" || route.NextHop.Is6() || route.NextHop.IsLinkLocalUnicast() {
			continue
		}
		if !slices.ContainsFunc(router.Ports, func(port *reach.RouterPort) bool {
			return port.Name == route.OutputPort && slices.ContainsFunc(port.Networks, func(subnet netip.Prefix) bool { return subnet.Contains(route.NextHop) })
		}) {
			return "a route to " + route.Prefix.String() + " has an output_port that does not lead to its next hop"
		}
	}
	return ""
}

// gatewayOf returns Neutron's gateway of the subnet that a hop's next hop is on. Without that record, it is the next hop.
func (r resolver) gatewayOf(hop reach.Hop) netip.Addr {
	for _, subnet := range r.Directory.Subnets {
		if subnet.Network == hop.On.ID && subnet.CIDR.Contains(hop.NextHop) {
			return subnet.Gateway
		}
	}
	return hop.NextHop
}
