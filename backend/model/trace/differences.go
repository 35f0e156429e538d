package trace

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
)

// A walk follows OVN's rows, and takes for granted that they fit each other, the guests and the physical network.
// A difference shows that they may not.

// differences lists those that count, under each object that has a part in them.
type differences map[api.ID][]cloud.Difference

func differencesOf(snapshot *cloud.Snapshot) differences {
	all := differences{}
	add := func(owner *cloud.Common) {
		for _, d := range owner.Differences {
			for _, id := range slices.Compact([]api.ID{owner.ID, d.Object.ID, d.Port, d.Holder.ID}) {
				if id != "" && owner.Counts(d) {
					all[id] = append(all[id], d)
				}
			}
		}
	}
	for _, comparison := range snapshot.Compared {
		add(&comparison.Common)
	}
	for _, router := range snapshot.Routers {
		add(&router.Common)
	}
	return all
}

// first returns the text of the first of an object's differences that fits, or "".
func (all differences) first(id api.ID, fits func(cloud.Difference) bool) string {
	if i := slices.IndexFunc(all[id], fits); i >= 0 {
		return all[id][i].Text
	}
	return ""
}

// Unenforced returns why the security groups of the port at a hop do not work as asked, or "".
func (t *Trace) Unenforced(hop reach.Hop) string {
	switch {
	case hop.Step == reach.StepSend || hop.Step == reach.StepDeliver:
		port := t.Cloud.Topology.PortNamed(string(hop.Object.ID)).Raw
		if port == nil || hop.Leg != reach.Request || hop.Unenforced {
			return ""
		}
		return cmp.Or(t.differences.first(hop.Object.ID, func(d cloud.Difference) bool {
			return d.Kind == cloud.DropMissing || d.Kind == cloud.MemberMissing || d.Kind == cloud.MemberUnwanted
		}), t.differences.first(reach.DropGroup, func(d cloud.Difference) bool {
			return d.Kind == cloud.DropMissing && d.Port == "" && len(port.PortSecurity) > 0
		}))
	case hop.Rule != nil:
		return t.differences.first(api.ID(hop.Rule.Group), func(d cloud.Difference) bool { return d.Kind == cloud.RuleUnwanted && d.Row == hop.Rule.Row })
	}
	return ""
}

// doubtAt says why the verdict of a path by way of a hop cannot be believed.
func (r resolver) doubtAt(hop reach.Hop, from end) reach.Doubt {
	unclear := func(d cloud.Difference) bool { return d.Unclear }
	if why := cmp.Or(r.differences.first(hop.Object.ID, unclear), r.differences.first(hop.On.ID, unclear)); why != "" {
		return reach.Doubt{Why: why, EitherWay: true}
	}
	ofPort := func(d cloud.Difference) bool {
		return d.Blocks && (d.Kind == cloud.PortDiffers || d.Kind == cloud.PortNotInOVN)
	}
	var why string
	switch {
	case hop.Step == reach.StepSend && from.Kind == cloud.KindPort:
		why = r.differences.first(from.ID, ofPort)
	case hop.Step == reach.StepDeliver && hop.Object.Kind == reach.KindPort:
		why = r.differences.first(hop.Object.ID, ofPort)
	case hop.Step == reach.StepEnter, hop.Step == reach.StepLeave:
		why = r.doubtAtEdge(hop)
	case hop.Step == reach.StepTranslate && hop.NAT != nil:
		why = r.differences.first(hop.On.ID, func(d cloud.Difference) bool {
			return (d.Kind == cloud.NATRowDiffers || d.Kind == cloud.FloatingIPNotInOVN) && d.Row == hop.NAT.Row
		})
	case hop.Step == reach.StepRoute:
		why = r.doubtAtRouter(r.Router(hop.Object.ID), hop)
	}
	return reach.Doubt{Why: why}
}

// doubtAtEdge is about what a walk assumes of the outside: that it has a gateway, and a route back if there is no SNAT.
func (r resolver) doubtAtEdge(hop reach.Hop) string {
	why := r.differences.first(hop.Object.ID, func(d cloud.Difference) bool {
		return d.Blocks && (d.Kind == cloud.LocalnetDiffers || (d.Kind == cloud.RouterPortDiffers && d.Object.Kind == cloud.KindRouter && hop.On.ID == ""))
	})
	router := r.Router(hop.On.ID)
	switch {
	case why != "" || router == nil || !hop.Untranslated || hop.Leg != reach.Request:
		return why
	case slices.ContainsFunc(r.view.Router(router.ID).NATs, func(nat *reach.NAT) bool { return !nat.Logical.IsValid() }):
		return "it leaves without SNAT, and a NAT row of " + router.Name.String() + " cannot be read"
	}
	return r.differences.first(router.ID, func(d cloud.Difference) bool { return d.Kind == cloud.NATRowDiffers })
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
	return cmp.Or(r.differences.first(router.ID, func(d cloud.Difference) bool {
		switch d.Kind {
		case cloud.RouterPortDiffers, cloud.GatewayUnlinked, cloud.PortRowDiffers:
			return d.Holder.ID == hop.On.ID
		case cloud.RouteRowDiffers:
			return byDefault
		case cloud.RouteWrong:
			return byDefault && (!d.FromAPI || hop.NextHop != r.gatewayOf(hop))
		case cloud.InterfaceNotInOVN:
			return slices.ContainsFunc(router.Interfaces, func(inside cloud.Interface) bool { return inside.Raw.UUID == d.Row && inside.Network == hop.On.ID })
		default:
			return false
		}
	}), unusableRoute(r.view.Router(router.ID), hop.Route), otherPeer(router, hop.Route), r.sharedMAC(router, hop.On.ID))
}

// otherPeer finds a route whose BFD session is with another address than its next hop. Neutron writes the same in both.
func otherPeer(router *cloud.Router, taken *reach.Route) string {
	for _, route := range router.Routes {
		if taken != nil && route.Managed && route.Raw.UUID == taken.Row && route.Session != nil && route.Session.Peer != route.NextHop {
			return "its route goes via " + route.Via() + ", and that route's BFD session is with " + route.Session.Peer.String()
		}
	}
	return ""
}

// sharedMAC finds another router's port with the same MAC on a network. The switch sends frames to only one of them.
func (r resolver) sharedMAC(router *cloud.Router, network api.ID) string {
	for _, own := range router.Ports {
		if mac, _ := reach.ParseMAC(own.Raw.MAC); own.Network != network || own.Raw.MAC == "" || r.Topology.RouterMACs.Get(mac) < 2 {
			continue
		}
		for _, other := range r.Routers {
			if other != router && slices.ContainsFunc(other.Ports, func(port cloud.RouterPort) bool {
				return port.Network == network && strings.EqualFold(port.Raw.MAC, own.Raw.MAC)
			}) {
				return "router " + other.Name.String() + " has its MAC " + own.Raw.MAC + " too"
			}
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
