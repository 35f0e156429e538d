package check

import (
	"slices"

	"ovnsight/backend/model/cloud"
)

var (
	balancerMultihomed = &Rule{
		Code: "lb-multiple-gateways", Severity: Warning, needs: north, wait: editWait,
		Title: "A load balancer is on a router with several gateways",
		Explanation: "Before 25.03, OVN balances outside traffic on only one gateway of a router. From 25.03 it does so on all, " +
			"but gateways on different chassis need use_stateless_nat on the row, which Octavia does not set.",
		Varies: "info before 25.03 for a load balancer without a floating IP",
		Cure: "Upgrade OVN to 25.03, and keep the router's gateways on one chassis; or give the load balancer " +
			"a router with one gateway.",
		Reference: "Ubuntu LP 2054322",
	}

	attachmentRules = []*Rule{balancerMultihomed}
)

// attachments judges a router's load balancers. The engine judges the router again when one of them changes.
func (j *judge) attachments(r *cloud.Router) {
	for _, id := range r.Balancers {
		if b := j.cloud.Balancer(id); b != nil {
			j.multihomed(r, b)
		}
	}
}

func (j *judge) multihomed(r *cloud.Router, b *cloud.Balancer) {
	gateways := carrying(r)
	if len(gateways) < 2 {
		return
	}
	floating := slices.ContainsFunc(b.VIPs, func(vip cloud.VIP) bool { return vip.Role == cloud.FloatingVIP })
	stateful := slices.ContainsFunc(b.Rows, func(row *cloud.Row) bool { return row.Raw.Options["use_stateless_nat"] != "true" })
	apart := slices.ContainsFunc(gateways, func(g *cloud.Gateway) bool { return g.Active != "" && g.Active != gateways[0].Active })
	var s *suspect
	switch {
	case j.cloud.Northd.Before(25, 3):
		s = j.suspect(balancerMultihomed, b.Ref(), "%s answers through only one of the %d gateways of %s", b.Name, len(gateways), r.Name).
			because("OVN is %s", j.cloud.Northd)
		if !floating {
			s.rated(Info)
		}
	case floating && stateful && apart && gateways[0].Active != "":
		s = j.suspect(balancerMultihomed, b.Ref(), "%s has a floating IP, and the gateways of %s are on different chassis", b.Name, r.Name).
			advise("Make one chassis active for all of the router's gateways, or set options:use_stateless_nat=true on the rows.")
		for _, gateway := range gateways {
			s.because("gateway %s is on %s", gateway.Label(), gateway.Active)
		}
	default:
		return
	}
	s.about("%s", r.ID)
}
