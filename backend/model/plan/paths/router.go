package paths

import (
	"net/netip"
	"slices"

	"go4.org/netipx"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/reach"
)

// Through says who loses or gains a path through a router: out of its subnets, and in to its floating IPs,
// port forwardings and load balancers.
func (w *WhatIf) Through(router *cloud.Router) []plan.Path {
	// The gateways' own subnets are asked about on one side only when a gateway comes or goes.
	var builder netipx.IPSetBuilder
	for _, c := range []reach.Cloud{w.Now, w} {
		if r := c.Router(router.ID); r != nil {
			for _, port := range r.Ports {
				for _, subnet := range port.Networks {
					builder.AddPrefix(subnet.Masked())
				}
			}
		}
	}
	attached := built(&builder)
	beyond := func(audience reach.Audience, all bool) reach.Audience {
		audience = slices.Clone(audience)
		for i, share := range audience {
			if all || (share.From.Outside && !share.From.Adjacent) {
				audience[i].Addresses = except(share.Addresses, attached)
			}
		}
		return audience
	}

	var found []plan.Path
	for _, s := range compare(beyond(reach.Exits(w.Now, router.ID), true), beyond(reach.Exits(w, router.ID), true)) {
		found = append(found, plan.Path{
			Effect: s.effect, From: "servers on " + w.networkName(s.from).String(), Why: s.why(),
			To: reach.Describe(s.addresses) + ", through " + router.Name.String(),
		})
	}
	into := func(label string, service reach.Service) {
		found = append(found, w.toService(label, compare(beyond(reach.Clients(w.Now, service), false), beyond(reach.Clients(w, service), false)))...)
	}
	for _, floating := range router.FloatingIPs {
		if floating.Balancer == "" {
			into("floating IP "+floating.Address.String(), reach.Service{Network: floating.Network, Address: netip.AddrPortFrom(floating.Address, 0)})
		}
	}
	for _, id := range slices.Concat(router.Balancers, router.Forwardings) {
		if lb := w.snapshot.Balancer(id); lb != nil {
			for _, service := range services(lb) {
				into(label(lb.Name, lb.VIPs, service), service)
			}
		}
	}
	return found
}

// services lists what a load balancer or a port forwarding answers on today.
func services(lb *cloud.Balancer) []reach.Service {
	var all []reach.Service
	for _, r := range lb.Rows {
		for _, frontend := range r.Frontends {
			if at := slices.IndexFunc(lb.VIPs, func(vip cloud.VIP) bool { return vip.Address == frontend.VIP.Addr() }); at >= 0 {
				all = append(all, reach.Service{Network: lb.VIPs[at].Network, Address: frontend.VIP, Protocol: reach.ProtocolNamed(r.Protocol)})
			}
		}
	}
	return all
}
