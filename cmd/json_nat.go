package cmd

import (
	"net/netip"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/service"
)

type floatingIPJSON struct {
	ID          api.ID     `json:"id"`
	Address     netip.Addr `json:"address"`
	Fixed       netip.Addr `json:"fixed_address"`
	NetworkID   api.ID     `json:"network_id"`
	PortID      api.ID     `json:"port_id"`
	BalancerID  api.ID     `json:"loadbalancer_id"`
	Distributed bool       `json:"distributed"`
	Health      string     `json:"health"`
	Summary     string     `json:"summary"`
}

type forwardingJSON struct {
	Protocol api.Protocol   `json:"protocol"`
	Outside  netip.AddrPort `json:"outside"`
	Inside   netip.AddrPort `json:"inside"`
	Health   string         `json:"health"`
}

type snatJSON struct {
	Subnet  netip.Prefix `json:"subnet"`
	Address netip.Addr   `json:"address"`
}

func floatingIPOf(state *check.State, ip *service.FloatingIP) floatingIPJSON {
	return floatingIPJSON{
		ID: ip.ID, Address: ip.Address, Fixed: ip.Fixed, NetworkID: ip.Network, PortID: ip.Port, BalancerID: ip.Balancer,
		Distributed: ip.Distributed, Health: state.FloatingIPHealth(ip).String(), Summary: ip.Summary,
	}
}

func forwardingsOf(state *check.State, r *check.Router) []forwardingJSON {
	shapes := []forwardingJSON{}
	for forwarding := range state.Forwardings(r.Facts()) {
		shapes = append(shapes, forwardingJSON{forwarding.Protocol, forwarding.Outside, forwarding.Inside, state.Balancer(forwarding.Balancer.ID).Health.String()})
	}
	return shapes
}
