package cloud

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
)

// placeVIPs finds the network that each address of the load balancer lives on.
func (f following) placeVIPs() {
	var networks, routers []api.ID
	for _, r := range f.lb.Rows {
		source := f.north.parsed[r.Raw.UUID]
		networks, routers = slices.Concat(networks, source.networks, r.Networks), slices.Concat(routers, r.Routers, source.routers)
	}
	for i := range f.lb.VIPs {
		vip := &f.lb.VIPs[i]
		if vip.Role == FloatingVIP || f.lb.Origin == PortForwarding {
			vip.Network = f.outsideNetwork(vip.Address, routers)
			continue
		}
		vip.Network = f.insideNetwork(*vip, networks)
		if network := f.paths.Switch(vip.Network); network != nil && network.Physnet == "" {
			for _, inside := range network.Interfaces {
				routers = append(routers, inside.Router)
			}
		}
	}
}

func (f following) insideNetwork(vip VIP, candidates []api.ID) api.ID {
	if port := f.paths.Port(vip.Port); port != nil && port.Network != "" {
		return port.Network
	}
	if main := f.lb.VIPs[0]; main.Network != "" {
		return main.Network // additional VIPs share its network
	}
	for _, id := range candidates {
		if network := f.paths.Switch(id); network != nil && slices.ContainsFunc(network.Subnets, func(subnet netip.Prefix) bool { return subnet.Contains(vip.Address) }) {
			return id
		}
	}
	if slices.Sort(candidates); len(slices.Compact(slices.Clone(candidates))) == 1 {
		return candidates[0]
	}
	return ""
}

func (f following) outsideNetwork(address netip.Addr, routers []api.ID) api.ID {
	var guess api.ID
	for _, id := range routers {
		router := f.paths.router(id)
		if router == nil {
			continue
		}
		if i := slices.IndexFunc(router.FloatingIPs, func(ip *FloatingIP) bool { return ip.Address == address }); i >= 0 {
			return router.FloatingIPs[i].Network
		}
		guess = cmp.Or(guess, router.outsideNetwork(address, ""))
	}
	return guess
}

// checkVIPPorts notes a VIP whose port is gone. Traffic goes on until Neutron gives the address away.
func (f following) checkVIPPorts() {
	for _, vip := range f.lb.VIPs {
		if vip.Port != "" && f.paths.Port(vip.Port) == nil {
			f.lb.note(Fault{
				Kind: VIPPortGone, Object: f.lb.Ref(), Health: Degraded, Address: vip.Address,
				Text: fmt.Sprintf("the port of VIP %s is gone", vip.Address), Evidence: []string{fmt.Sprintf("OVN has no port %s", vip.Port)},
			})
		}
	}
}
