package join

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/provider"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/ovn/row"
)

// deriveMappings counts each address's references in one row, and compares the row's entries with what they should be.
func (j *balancerJoin) deriveMappings(r *cloud.Row, source *provider.Row) {
	byAddress := map[netip.Addr]*cloud.Mapping{}
	entry := func(address netip.Addr) *cloud.Mapping {
		if byAddress[address] == nil {
			byAddress[address] = &cloud.Mapping{Address: address, Need: cloud.Surplus, Want: cloud.Target{Obstacle: cloud.UnknownNetwork}}
			r.Mappings = append(r.Mappings, byAddress[address])
		}
		return byAddress[address]
	}
	for _, key := range slices.Sorted(maps.Keys(r.Raw.Mappings)) {
		if address, ok := row.ParseAddress(key); ok {
			entry(address).Keys = append(entry(address).Keys, key)
		} else {
			j.lb.Unreadable = append(j.lb.Unreadable, cloud.CannotRead("the mapping key", key))
		}
	}
	for _, frontend := range r.Frontends {
		for _, backend := range frontend.Backends {
			if frontend.Check != nil {
				entry(backend.Address.Addr()).Need = cloud.Required
			}
		}
	}
	var members []*cloud.Member
	for member := range j.lb.AllMembers() {
		if member.Pool.Row != r || !member.InOVN {
			continue
		}
		members = append(members, member)
		member.Backend = j.backendOf(member)
		if member.Pool.Probed() || j.underCheck(member) {
			mapping := entry(member.Address.Addr())
			mapping.Refs = append(mapping.Refs, member)
			if mapping.Need == cloud.Surplus {
				mapping.Need = cloud.Reserved
			}
		}
	}
	for _, member := range members {
		member.Mapping = byAddress[member.Address.Addr()]
		member.Target = j.target(member, source)
		for _, listener := range member.Pool.Listeners {
			for backend := range j.lb.BackendsOf(member, listener) {
				backend.Port = member.Target.Port
			}
		}
		if member.Mapping != nil {
			member.Mapping.Sharers++
		}
	}
	slices.SortFunc(r.Mappings, func(a, b *cloud.Mapping) int { return a.Address.Compare(b.Address) })
	for _, mapping := range r.Mappings {
		if mapping.Need == cloud.Surplus && !r.Legible {
			mapping.Need = cloud.Reserved // the member that could not be read may be the one that needs it
		}
		j.judgeMapping(mapping, r, source)
	}
}

func (j *balancerJoin) judgeMapping(m *cloud.Mapping, r *cloud.Row, source *provider.Row) {
	var present bool
	var form provider.Form
	m.Value, present = r.Raw.Mappings[cloud.MappingKey(m.Address)]
	if present {
		m.Have, form = provider.ParseMapping(m.Value)
	}
	chooseTarget(m)
	var port *row.SwitchPort
	if present && j.loaded.balancers.ports {
		port = j.SwitchPort(m.Have.Port)
		m.PortDisabled = port != nil && port.Enabled != nil && !*port.Enabled
	}
	switch {
	case !present && len(m.Keys) > 0:
		m.State, m.Value = cloud.MappingBadKey, r.Raw.Mappings[m.Keys[0]]
	case !present:
		m.State = cloud.MappingMissing
	case form == provider.FormOVN || (form == provider.FormBare && r.Raw.Options["distributed"] == "true"):
		m.State = cloud.MappingUnverified
	case form != provider.FormOctavia:
		m.State = cloud.MappingMalformed
	case m.Need == cloud.Surplus:
		m.State = cloud.MappingOK
	case !j.loaded.balancers.ports:
		m.State = cloud.MappingUnverified
	case port == nil:
		m.State = cloud.MappingPortGone
	case m.Want.Port != "" && m.Want.Port != m.Have.Port, m.Want.Obstacle == cloud.NoPort && !j.holds(port, m.Address):
		m.State = cloud.MappingWrongPort
	default:
		m.State = j.judgeSource(m, port, source)
	}
}

// chooseTarget takes the target of a member that gets traffic, and of those the one that the row already names.
func chooseTarget(m *cloud.Mapping) {
	if len(m.Refs) == 0 {
		return
	}
	named := func(member *cloud.Member) bool { return m.Have.Port != "" && member.Target.Port == m.Have.Port }
	m.Want = slices.MinFunc(m.Refs, func(a, b *cloud.Member) int {
		return cmp.Or(cloud.TrueFirst(a.Backend != nil, b.Backend != nil), cloud.TrueFirst(named(a), named(b)),
			cloud.TrueFirst(a.Target.Obstacle == "", b.Target.Obstacle == ""))
	}).Target
	m.Contested = slices.ContainsFunc(m.Refs, func(member *cloud.Member) bool {
		return member.Target.Port != "" && m.Want.Port != "" && member.Target.Port != m.Want.Port
	})
}

// holds reports whether a port has an address, on whichever network it is.
func (j *balancerJoin) holds(port *row.SwitchPort, address netip.Addr) bool {
	ports := j.readPorts(j.NetworkOfPort(port.UUID))
	return ports != nil && slices.Contains(ports.hostsAt(address), host{address: address, port: api.ID(port.Name)})
}

// judgeSource looks on the member's own network where that is known, since a port can be on two switches.
func (j *balancerJoin) judgeSource(m *cloud.Mapping, port *row.SwitchPort, source *provider.Row) cloud.MappingState {
	network := j.NetworkOfPort(port.UUID)
	if i := slices.IndexFunc(m.Refs, func(member *cloud.Member) bool { return member.Target.Port == m.Have.Port }); i >= 0 {
		network = m.Refs[i].Network
	}
	ports := j.readPorts(network)
	switch {
	case ports == nil:
		return cloud.MappingUnverified
	case slices.ContainsFunc(ports.probes, func(probe probeSource) bool { return probe.prefix.Addr() == m.Have.Source }):
		return cloud.MappingOK
	case !slices.ContainsFunc(ports.metadata, func(prefix netip.Prefix) bool { return prefix.Addr() == m.Have.Source }):
		return cloud.MappingSourceGone
	case m.Want.Obstacle == "" && m.Want.Source != m.Have.Source && len(source.Monitors) > 0:
		return cloud.MappingOldSource
	}
	return cloud.MappingOK
}

func (j *balancerJoin) readPorts(network api.ID) *networkPorts {
	j.Reads.Add(store.KeyPorts.Of(network))
	return j.portsOf(network)
}
