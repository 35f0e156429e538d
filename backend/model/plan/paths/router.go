package paths

import (
	"net/netip"
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/service"
)

// Through says who loses or gains a path through a router: out of its subnets, and in to its floating IPs,
// port forwardings and load balancers.
func (w *WhatIf) Through(router *cloud.Router) []plan.Path {
	// The gateways' own subnets are asked about on one side only when a gateway comes or goes.
	var subnets []netip.Prefix
	for _, c := range []reach.Cloud{w.Now, w} {
		if r := c.Router(router.ID); r != nil {
			for _, port := range r.Ports {
				subnets = append(subnets, port.Networks...)
			}
		}
	}
	attached := service.SetOf(subnets...)
	beyond := func(shares reach.Shares, all bool) reach.Shares {
		shares = slices.Clone(shares)
		for i, share := range shares {
			if all || (share.From.Outside && !share.From.Adjacent) {
				shares[i].Addresses = service.Except(share.Addresses, attached)
			}
		}
		return shares
	}

	var found []plan.Path
	for _, s := range service.Through(w.Now, w.snapshot, router) {
		out := s.Kind == service.KindWayOut
		changes := service.Compare(beyond(s.Follow(w.Now), out), beyond(s.Follow(w), out))
		switch s.Kind {
		case service.KindWayOut:
			for _, c := range changes {
				found = append(found, plan.Path{
					Effect: c.Effect, From: "servers on " + w.networkName(c.From).String(), Why: c.Why(),
					To: reach.Describe(c.Addresses) + ", through " + router.Name.String(),
				})
			}
		case service.KindFloatingIP:
			found = append(found, w.toService("floating IP "+s.FloatingIP.Address.String(), s.Target, changes)...)
		default:
			lb := w.snapshot.Balancer(s.Owner)
			found = append(found, w.toService(label(lb.Name, lb.VIPs, s.Target), s.Target, changes)...)
		}
	}
	return found
}
