package cloud

import (
	"cmp"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// VLAN returns the tag that a network has on a physical network, or 0.
func (s *Snapshot) VLAN(network *Network, physnet text.Name) int {
	if network.Raw == nil {
		return 0
	}
	for _, id := range network.Raw.Ports {
		if port := s.Topology.Ports.Get(id).Detail; port != nil && port.Type == string(reach.PortLocalnet) && port.Options["network_name"] == string(physnet) {
			return *cmp.Or(port.Tag, new(0))
		}
	}
	return 0
}

// Upstream is an external network as its gateways use it.
type Upstream struct {
	*Network
	// Peers holds the next hops of their default routes, each with the MAC that a router has learnt last, if any has.
	Peers map[netip.Addr]reach.Neighbour
	// Listed names the chassis that host its gateways, or stand by for them.
	Listed []text.Name
}

// Upstreams lists the provider networks that a default route leads to, by name.
func (s *Snapshot) Upstreams() (all []*Upstream) {
	byID := map[api.ID]*Upstream{}
	for _, router := range s.Routers {
		for _, gateway := range router.Gateways {
			network := s.Network(gateway.Network)
			if network == nil || network.Physnet == "" || gateway.Raw == nil || len(gateway.Routes) == 0 {
				continue
			}
			if byID[network.ID] == nil {
				byID[network.ID] = &Upstream{Network: network, Peers: map[netip.Addr]reach.Neighbour{}}
				all = append(all, byID[network.ID])
			}
			byID[network.ID].add(gateway, s.Topology.Neighbours.Get(gateway.Raw.Name))
		}
	}
	slices.SortFunc(all, func(a, b *Upstream) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return all
}

func (u *Upstream) add(gateway *Gateway, learnt []Neighbour) {
	for _, route := range gateway.Routes {
		if !route.NextHop.IsValid() {
			continue
		}
		known := u.Peers[route.NextHop]
		for _, neighbour := range learnt {
			if neighbour.Address == route.NextHop && neighbour.Stamp >= known.Stamp {
				known = neighbour.Neighbour
			}
		}
		u.Peers[route.NextHop] = known
	}
	for _, rank := range append(slices.Clip(gateway.Ranks), Rank{Chassis: gateway.Active}) {
		if rank.Chassis != "" && !slices.Contains(u.Listed, rank.Chassis) {
			u.Listed = append(u.Listed, rank.Chassis)
		}
	}
}

// Unreached returns the fault of a chassis whose probe of a network has failed, or nil.
func (c *Chassis) Unreached(network api.ID) *HostFault {
	return c.Fault(text.Name(network), PeerUnreached)
}
