package join

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/ovn/row"
)

// placeVIPs finds the network that each address of the load balancer lives on.
func (j *balancerJoin) placeVIPs() {
	var networks, routers []api.ID
	for i, r := range j.lb.Rows {
		networks, routers = slices.Concat(networks, j.parsed[i].Networks, r.Networks), slices.Concat(routers, r.Routers, j.parsed[i].Routers)
	}
	for i := range j.lb.VIPs {
		vip := &j.lb.VIPs[i]
		if vip.Role == cloud.FloatingVIP || j.lb.Origin == cloud.PortForwarding {
			vip.Network = j.outsideNetwork(vip.Address, routers)
			continue
		}
		vip.Network = j.insideNetwork(*vip, networks)
		if outline := j.outline(vip.Network); outline.Physnet == "" {
			for _, inside := range outline.Interfaces {
				routers = append(routers, inside.Router)
			}
		}
	}
}

// outline is empty for a network that OVN lacks.
func (j *balancerJoin) outline(id api.ID) reach.Switch {
	j.Reads.Add(keyOutline.Of(id))
	if network := j.Cloud.Network(id); network != nil {
		return network.Wiring.Outline
	}
	return reach.Switch{}
}

func (j *balancerJoin) insideNetwork(vip cloud.VIP, candidates []api.ID) api.ID {
	if port := j.SwitchPort(vip.Port); port != nil && j.NetworkOfPort(port.UUID) != "" {
		return j.NetworkOfPort(port.UUID)
	}
	if main := j.lb.VIPs[0]; main.Network != "" {
		return main.Network // additional VIPs share its network
	}
	for _, id := range candidates {
		if slices.ContainsFunc(j.outline(id).Subnets, func(subnet netip.Prefix) bool { return subnet.Contains(vip.Address) }) {
			return id
		}
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(candidates))); len(distinct) == 1 {
		return distinct[0]
	}
	return ""
}

func (j *balancerJoin) outsideNetwork(address netip.Addr, routers []api.ID) api.ID {
	var guess api.ID
	for _, id := range routers {
		j.Reads.Add(keyAddresses.Of(id))
		router := j.Cloud.Router(id)
		if router == nil {
			continue
		}
		if i, found := slices.BinarySearchFunc(router.FloatingIPs, address, func(ip *cloud.FloatingIP, address netip.Addr) int { return ip.Address.Compare(address) }); found {
			return router.FloatingIPs[i].Network
		}
		guess = cmp.Or(guess, router.OutsideNetwork(address, ""))
	}
	return guess
}

// findAnsweringVIPPorts notes the VIPs' ports that list an address in OVN, which then answers ARP for it.
func (j *balancerJoin) findAnsweringVIPPorts() {
	if !j.loaded.balancers.ports {
		return
	}
	for _, vip := range j.lb.VIPs {
		if vip.Port == "" || slices.Contains(j.lb.AnsweringVIPPorts, vip.Port) {
			continue
		}
		listsIt := func(entry string) bool {
			return slices.ContainsFunc(strings.Fields(entry), func(word string) bool {
				address, _ := row.ParseAddress(word)
				return address == vip.Address
			})
		}
		if port := j.SwitchPort(vip.Port); port != nil && slices.ContainsFunc(port.Addresses, listsIt) {
			j.lb.AnsweringVIPPorts = append(j.lb.AnsweringVIPPorts, vip.Port)
		}
	}
}
