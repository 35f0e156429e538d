package service

import (
	"fmt"
	"slices"

	"go4.org/netipx"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
)

// checkFloatingVIPs notes a floating IP that the rows still serve, although no NAT row leads it to the VIP. Neutron
// removes that row when it releases the address. If Neutron still has the address, the lost row is the router's fault.
func (w balancerWalk) checkFloatingVIPs() {
	leadsToVIP := func(nat *reach.NAT) bool {
		return slices.ContainsFunc(w.lb.VIPs, func(vip cloud.VIP) bool { return vip.Address == nat.Logical.Addr() })
	}
	for _, vip := range w.lb.VIPs {
		if vip.Role != cloud.FloatingVIP || (w.lb.Asked != nil && slices.ContainsFunc(w.lb.Asked.FloatingIPs, func(ip api.FloatingIP) bool { return ip.Address == vip.Address })) {
			continue
		}
		served, translated := false, false
		for _, router := range w.view.GatewaysAt(vip.Network, vip.Address) {
			served = served || slices.ContainsFunc(w.view.Balancers(router.ID, vip.Address), func(r *reach.Balancer) bool { return r.ID == w.lb.ID })
			translated = translated || slices.ContainsFunc(router.NATs, func(nat *reach.NAT) bool { return nat.External == vip.Address && leadsToVIP(nat) })
		}
		if served && !translated {
			w.lb.Faults.add(Fault{
				Kind: FloatingReleased, Object: w.lb.Ref(), Health: cloud.Degraded, Address: vip.Address,
				Text:     fmt.Sprintf("it still serves floating IP %s, which is no longer its own", vip.Address),
				Evidence: []string{fmt.Sprintf("no NAT row leads %s to its VIP", vip.Address)},
			})
		}
	}
}

// tenantWatch is a view that notes whether it was asked about all tenants.
type tenantWatch struct {
	*cloud.View
	asked bool
}

func (v *tenantWatch) TenantAddresses() *netipx.IPSet {
	v.asked = true
	return v.View.TenantAddresses()
}

// RestsOnAllTenants reports whether an outside address admits so few clients that it matters whether other tenants
// have them. A part of the cloud cannot tell.
func RestsOnAllTenants(snapshot *cloud.Snapshot) bool {
	view := &tenantWatch{View: snapshot.View()}
	for s := range All(view, snapshot) {
		if network := snapshot.Network(s.Target.Network); network == nil || !network.LeadsOut() {
			continue
		}
		if s.Kind == KindFloatingIP {
			s.Follow(view)
		}
		for _, backend := range s.Backends {
			s.FollowBackend(view, backend.Address, reach.ExpectedClients)
		}
		if view.asked {
			return true
		}
	}
	return false
}
