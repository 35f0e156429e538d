package check

import (
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// Tenants reuse ranges, and Octavia takes any subnet for a member. If no member that names a subnet has a port there,
// the subnet may be the wrong one of two with the same range.

// SoughtElsewhere lists the members' addresses that are looked for on every network, which takes the whole cloud.
func SoughtElsewhere(b *cloud.Balancer) (addresses []netip.Addr) {
	var placed map[api.ID]bool
	for member := range b.AllMembers() {
		if member.Target.Obstacle != cloud.NoPort {
			continue
		}
		if placed == nil {
			placed = placedSubnets(b)
		}
		if !placed[member.Subnet] {
			addresses = append(addresses, member.Address.Addr())
		}
	}
	return addresses
}

func placedSubnets(b *cloud.Balancer) map[api.ID]bool {
	placed := map[api.ID]bool{}
	for member := range b.AllMembers() {
		placed[member.Subnet] = placed[member.Subnet] || member.Target.Port != ""
	}
	return placed
}

func hasServerAt(network *cloud.Network, address netip.Addr) bool {
	return network != nil && slices.ContainsFunc(network.Wiring.Owners.Of(address), func(owner cloud.Owner) bool {
		return reach.PortType(owner.Port.Type) == reach.PortVIF
	})
}

// likelyNetworks lists the networks that have a server at each of the addresses. Many prove nothing.
func (j *judge) likelyNetworks(b *cloud.Balancer, addresses []netip.Addr) (likely []*cloud.Network) {
	const most = 3
	if len(addresses) == 0 || len(b.VIPs) == 0 {
		return nil
	}
	for _, network := range j.cloud.Networks {
		if slices.ContainsFunc(addresses, func(address netip.Addr) bool { return !hasServerAt(network, address) }) {
			continue
		}
		if network.ID == b.VIPs[0].Network {
			return []*cloud.Network{network}
		}
		if record := j.cloud.Directory.Network(network.ID); record == nil || b.Project == "" || record.Project == b.Project {
			likely = append(likely, network)
		}
	}
	if len(likely) > most {
		return nil
	}
	return likely
}

// adviseOtherSubnet makes one finding of the members that name the wrong subnet.
func adviseOtherSubnet(s *suspect, b *cloud.Balancer, member *cloud.Member, likely []*cloud.Network) {
	names := make([]text.Name, len(likely))
	for i, network := range likely {
		names[i] = network.Name
		s.because("network %s has the same range, and a server at each member's address", network.Name)
	}
	wrong := causeKeyOf("wrong subnet", member.Subnet)
	s.following(wrong).causing(wrong)
	if member.Network == b.VIPs[0].Network { // no router can join two subnets of one range
		s.advise("If the members are the servers on %s, make the load balancer again with its VIP and its members on that network's subnet. "+
			"If their servers are gone, remove them.", text.List(names))
	} else {
		s.advise("If the members are the servers on %s, remove them and add them again with that network's subnet.", text.List(names))
	}
}

// soughtAnew lists the load balancers with such an address that a network has gained or lost.
func (p *pass) soughtAnew() (ids []api.ID) {
	if len(p.census.sought) == 0 || p.report == nil {
		return nil
	}
	for was, is := range cloud.Changed(p.snapshot.Networks, p.next.Networks) {
		for id, addresses := range p.census.sought {
			if slices.ContainsFunc(addresses, func(address netip.Addr) bool { return hasServerAt(was, address) != hasServerAt(is, address) }) {
				ids = append(ids, id)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
