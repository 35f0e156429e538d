package check

import (
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
)

var (
	gatewayLeftover = &Rule{
		Code: "gateway-leftover", Severity: Critical, Varies: "warning if no default route uses it", needs: north, wait: editWait,
		Title: "A removed gateway is still in OVN",
		Explanation: "Removing a router's first gateway deletes its switch port, and leaves its router port, default route and " +
			"BFD session. The session can stay up, and traffic that takes the route is lost.",
		Cure: "Run `ovnsight router clean`, or `ovnsight router recover` if Neutron has no first gateway for the router.",
	}
	routerHeadless = &Rule{
		Code: "router-no-first-gateway", Severity: Warning, needs: neutron, wait: editWait,
		Title: "A router has gateways, but no first gateway",
		Explanation: "Neutron does not promote another when the first is removed. From then on it refuses to add gateways. " +
			"Where the removed gateway is left over in OVN, as on 2025.1, no edit of the router reaches OVN any more. " +
			"Where it is gone, as on 2026.2, edits do, and the removal has switched SNAT on.",
		Cure: "Run `ovnsight router recover`, with `--snat off` if SNAT was off before.",
	}
	routerPinConflict = &Rule{
		Code: "router-pin-conflict", Severity: Critical, needs: north, wait: editWait,
		Title: "A router is pinned to a chassis, and also has distributed gateways",
		Explanation: "A router with options:chassis must have no chassis on its ports and no gateway_port on its NAT rows. " +
			"With both, OVN ignores one: floating IPs or failover do not work.",
		Cure:      "Upgrade Neutron. Then set the gateway again, and associate the floating IPs again.",
		Reference: "LP 2083527, LP 2150866, LP 2158987",
	}

	gatewayRules = []*Rule{gatewayLeftover, routerHeadless, routerPinConflict}
)

// carrying lists the gateways that OVN has and that are no leftovers.
func carrying(r *cloud.Router) []*cloud.Gateway {
	absent := func(g *cloud.Gateway) bool { return g.Raw == nil || g.Peered == cloud.No }
	if !slices.ContainsFunc(r.Gateways, absent) {
		return r.Gateways
	}
	return slices.DeleteFunc(slices.Clone(r.Gateways), absent)
}

func (j *judge) gateways(r *cloud.Router) {
	for _, gateway := range r.Gateways {
		if gateway.Peered == cloud.No {
			j.leftover(r, gateway)
		}
	}
	if r.Headless {
		s := j.suspect(routerHeadless, r.Ref(), "%s has no first gateway", r.Name).
			because("external_gateway_info is null, and external_gateways lists %d", len(r.Asked.Gateways)).
			fixedBy(onRouter(plan.RouterRecover, r.ID)).following(causeKeyOf("leftover", r.ID))
		if r.SNATMayBeReset() {
			s.because("OVN translates its addresses, which the removal switches on: if SNAT was off before, recover with --snat off")
		}
	}
	if r.Pinned != "" {
		j.pinConflict(r)
	}
}

func (j *judge) leftover(r *cloud.Router, gateway *cloud.Gateway) {
	s := j.suspect(gatewayLeftover, gateway.Ref, "%s: gateway %s is left over, with no switch port", r.Name, gateway.Label()).
		because("router port %s has no peer switch port", gateway.Raw.Name).causing(gatewayLost(gateway.ID), causeKeyOf("leftover", r.ID)).
		stopping(gateway.ID)
	for _, route := range gateway.Routes {
		s.because("the default route via %s still uses it", route.Via())
	}
	for _, session := range gateway.Sessions {
		s.because("its BFD session to %s says %s", session.Peer, session.Reported)
	}
	if len(gateway.Routes) == 0 {
		s.rated(Warning)
	}
	switch {
	case r.Headless:
		s.fixedBy(onRouter(plan.RouterRecover, r.ID))
	case gateway.Asked != nil:
		s.advise("Neutron still has the port: remove the gateway, and add it again.")
	default:
		s.fixedBy(onRouter(plan.RouterClean, r.ID))
	}
}

func (j *judge) pinConflict(r *cloud.Router) {
	var conflicts []string
	for _, gateway := range r.Gateways {
		if len(gateway.Ranks) > 0 {
			conflicts = append(conflicts, "gateway "+gateway.Label()+" lists "+text.Count(len(gateway.Ranks), "chassis"))
		}
	}
	for _, nat := range r.NATs {
		if !nat.GatewayPort.IsZero() {
			conflicts = append(conflicts, "the NAT row of "+nat.ExternalIP+" has a gateway_port")
		}
	}
	if len(conflicts) > 0 {
		j.suspect(routerPinConflict, r.Ref(), "%s is pinned to %s, and also has distributed gateways", r.Name, r.Pinned).
			because("%s", text.List(conflicts))
	}
}
