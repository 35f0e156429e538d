package join

import (
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/provider"
	"ovnsight/backend/model/cloud/store"
)

// target finds the member's port on the member's own network, since tenants' addresses overlap, and that subnet's probe port.
func (j *balancerJoin) target(member *cloud.Member, source *provider.Row) cloud.Target {
	if !j.loaded.balancers.ports {
		return cloud.Target{Obstacle: cloud.NotLoaded}
	}
	address := member.Address.Addr()
	ports := j.networkOf(member, source)
	if ports == nil {
		return cloud.Target{Obstacle: cloud.UnknownNetwork}
	}
	member.Network = cloud.NetworkID(ports.raw)
	target := cloud.Target{Obstacle: cloud.NoPort}
	for _, h := range ports.hostsAt(address) {
		switch {
		case h.unaddressed && target.Port == "":
			target = cloud.Target{Port: h.port, Obstacle: cloud.PortUnaddressed}
		case !h.unaddressed && (target.Obstacle != "" || h.port == mappedPort(source, address)):
			target = cloud.Target{Port: h.port}
		}
	}
	if target.Obstacle != "" {
		return target
	}
	target.Source = ports.sourceFor(member, source)
	if !target.Source.IsValid() {
		target.Obstacle = cloud.NoProbePort
		if i := slices.IndexFunc(ports.metadata, func(prefix netip.Prefix) bool { return prefix.Contains(address) }); i >= 0 {
			target.Source = ports.metadata[i].Addr()
		}
	}
	return target
}

func mappedPort(source *provider.Row, address netip.Addr) api.ID {
	target, _ := provider.ParseMapping(source.Raw.Mappings[cloud.MappingKey(address)])
	return target.Port
}

// networkOf places a member's subnet. It guesses only for a member that names none, and only if one network fits.
func (j *balancerJoin) networkOf(member *cloud.Member, source *provider.Row) *networkPorts {
	if subnet := j.Directory.Subnet(member.Subnet); subnet != nil {
		return j.readPorts(subnet.Network)
	}
	j.Reads.Add(store.KeySubnet.Of(member.Subnet))
	if networks := j.North.SubnetNetworks[member.Subnet]; len(networks) == 1 {
		for network := range networks {
			return j.readPorts(network)
		}
	}
	if ports := j.readPorts(member.Subnet); ports != nil {
		return ports // some providers stored the network's id (LP 2079813)
	}
	var fits []*networkPorts
	for _, network := range j.attachedNetworks(source) {
		ports := j.readPorts(network)
		switch {
		case ports == nil:
		case slices.ContainsFunc(ports.probes, func(probe probeSource) bool { return probe.subnet == member.Subnet }):
			return ports
		case len(ports.hostsAt(member.Address.Addr())) > 0:
			fits = append(fits, ports)
		}
	}
	if len(fits) != 1 {
		return nil
	}
	// A probe port of another subnet that covers the address shows that this is another tenant's range.
	if member.Subnet != "" && slices.ContainsFunc(fits[0].probes, func(probe probeSource) bool { return probe.prefix.Contains(member.Address.Addr()) }) {
		return nil
	}
	return fits[0]
}

// attachedNetworks lists the networks that the row counts, or if it counts none, those that hold it.
func (j *balancerJoin) attachedNetworks(source *provider.Row) []api.ID {
	if len(source.Networks) > 0 {
		return source.Networks
	}
	return j.Holders(source.Raw.UUID, cloud.KindNetwork)
}

// sourceFor returns the address from which the provider would probe a member, and never one that it would not.
func (n *networkPorts) sourceFor(member *cloud.Member, source *provider.Row) netip.Addr {
	address := member.Address.Addr()
	namesNoSubnet := member.Subnet == "" || member.Subnet == cloud.NeutronID(n.raw.Name)
	var candidates []netip.Addr
	for _, probe := range n.probes {
		if probe.prefix.Addr().Is4() == address.Is4() && (probe.subnet == member.Subnet || (namesNoSubnet && probe.prefix.Contains(address))) {
			candidates = append(candidates, probe.prefix.Addr())
		}
	}
	if len(candidates) == 1 {
		return candidates[0]
	}
	inUse := func(candidate netip.Addr) bool {
		for _, value := range source.Raw.Mappings {
			if target, _ := provider.ParseMapping(value); target.Source == candidate {
				return true
			}
		}
		return false
	}
	if len(candidates) > 1 { // a race left duplicates
		return candidates[max(0, slices.IndexFunc(candidates, inUse))]
	}
	// Providers before 2023.1 probe from the metadata port, and do not list their monitors in the row.
	old := len(source.Monitors) == 0 && len(source.Raw.HealthChecks) > 0
	for _, prefix := range n.metadata {
		if prefix.Contains(address) && (old || inUse(prefix.Addr())) {
			return prefix.Addr()
		}
	}
	return netip.Addr{}
}
