package cloud

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/ovn/row"
)

// deriveMappings counts each address's references in one row, and compares the row's entries with what they should be.
func (j *joining) deriveMappings(r *Row, source *parsedRow) {
	byAddress := map[netip.Addr]*Mapping{}
	entry := func(address netip.Addr) *Mapping {
		if byAddress[address] == nil {
			byAddress[address] = &Mapping{Address: address, Need: Surplus, Want: Target{Obstacle: UnknownNetwork}}
			r.Mappings = append(r.Mappings, byAddress[address])
		}
		return byAddress[address]
	}
	for _, key := range slices.Sorted(maps.Keys(r.Raw.Mappings)) {
		if address, ok := parseAddress(key); ok {
			entry(address).Keys = append(entry(address).Keys, key)
		} else {
			j.lb.Unreadable = append(j.lb.Unreadable, unreadable("the mapping key", key))
		}
	}
	for _, frontend := range r.Frontends {
		for _, backend := range frontend.Backends {
			if frontend.Check != nil {
				entry(backend.Address.Addr()).Need = Required
			}
		}
	}
	var members []*Member
	for member := range j.lb.AllMembers() {
		if member.Pool.Row != r || !member.InOVN {
			continue
		}
		members = append(members, member)
		member.Backend = j.backendOf(member)
		if member.Pool.Probed() || j.underCheck(member) {
			mapping := entry(member.Address.Addr())
			mapping.Refs = append(mapping.Refs, member)
			if mapping.Need == Surplus {
				mapping.Need = Reserved
			}
		}
	}
	for _, member := range members {
		member.Mapping = byAddress[member.Address.Addr()]
		member.Target = j.target(member, source)
		for _, listener := range member.Pool.Listeners {
			for backend := range j.backendsOf(member, listener) {
				backend.Port = member.Target.Port
			}
		}
		if member.Mapping != nil {
			member.Mapping.Sharers++
		}
	}
	slices.SortFunc(r.Mappings, func(a, b *Mapping) int { return a.Address.Compare(b.Address) })
	for _, mapping := range r.Mappings {
		if mapping.Need == Surplus && !r.Legible {
			mapping.Need = Reserved // the member that could not be read may be the one that needs it
		}
		j.judgeMapping(mapping, r, source)
	}
}

func (j *joining) judgeMapping(m *Mapping, r *Row, source *parsedRow) {
	var present bool
	var form valueForm
	if m.Value, present = r.Raw.Mappings[MappingKey(m.Address)]; present {
		m.Have, form = parseMappingValue(m.Value)
	}
	m.chooseTarget()
	var port *row.SwitchPort
	if present && j.loaded.balancers.ports {
		port = j.switchPort(m.Have.Port)
		m.PortDisabled = port != nil && port.Enabled != nil && !*port.Enabled
	}
	switch {
	case !present && len(m.Keys) > 0:
		m.State, m.Value = MappingBadKey, r.Raw.Mappings[m.Keys[0]]
	case !present:
		m.State = MappingMissing
	case form == formOVN || (form == formBare && r.Raw.Options["distributed"] == "true"):
		m.State = MappingUnverified
	case form != formOctavia:
		m.State = MappingMalformed
	case m.Need == Surplus:
		m.State = MappingOK
	case !j.loaded.balancers.ports:
		m.State = MappingUnverified
	case port == nil:
		m.State = MappingPortGone
	case m.Want.Port != "" && m.Want.Port != m.Have.Port, m.Want.Obstacle == NoPort && !j.holds(port, m.Address):
		m.State = MappingWrongPort
	default:
		m.State = j.judgeSource(m, j.networkOfPort(port.UUID), source)
	}
}

// chooseTarget takes the target of a member that gets traffic, and of those the one that the row already names.
func (m *Mapping) chooseTarget() {
	if len(m.Refs) == 0 {
		return
	}
	named := func(member *Member) bool { return m.Have.Port != "" && member.Target.Port == m.Have.Port }
	m.Want = slices.MinFunc(m.Refs, func(a, b *Member) int {
		return cmp.Or(trueFirst(a.Backend != nil, b.Backend != nil), trueFirst(named(a), named(b)),
			trueFirst(a.Target.Obstacle == "", b.Target.Obstacle == ""))
	}).Target
	m.Contested = slices.ContainsFunc(m.Refs, func(member *Member) bool {
		return member.Target.Port != "" && m.Want.Port != "" && member.Target.Port != m.Want.Port
	})
}

// holds reports whether a port has an address, on whichever network it is.
func (j *joining) holds(port *row.SwitchPort, address netip.Addr) bool {
	ports := j.readPorts(j.networkOfPort(port.UUID))
	return ports != nil && slices.Contains(ports.hosts, host{address: address, port: api.ID(port.Name)})
}

func (j *joining) judgeSource(m *Mapping, network api.ID, source *parsedRow) MappingState {
	ports := j.readPorts(network)
	switch {
	case ports == nil:
		return MappingUnverified
	case slices.ContainsFunc(ports.probes, func(probe probeSource) bool { return probe.prefix.Addr() == m.Have.Source }):
		return MappingOK
	case !slices.ContainsFunc(ports.metadata, func(prefix netip.Prefix) bool { return prefix.Addr() == m.Have.Source }):
		return MappingSourceGone
	case m.Want.Obstacle == "" && m.Want.Source != m.Have.Source && len(source.monitors) > 0:
		return MappingOldSource
	}
	return MappingOK
}

func (j *joining) readPorts(network api.ID) *networkPorts {
	j.read(about(aboutPorts, network))
	return j.portsOf(network)
}

// target finds the member's port on the member's own network, since tenants' addresses overlap, and that subnet's probe port.
func (j *joining) target(member *Member, source *parsedRow) Target {
	if !j.loaded.balancers.ports {
		return Target{Obstacle: NotLoaded}
	}
	address := member.Address.Addr()
	ports := j.networkOf(member, source)
	if ports == nil {
		return Target{Obstacle: UnknownNetwork}
	}
	member.Network = neutronID(ports.raw.Name)
	target := Target{Obstacle: NoPort}
	for _, h := range ports.hosts {
		switch {
		case h.address != address:
		case h.unaddressed && target.Port == "":
			target = Target{Port: h.port, Obstacle: PortUnaddressed}
		case !h.unaddressed && (target.Obstacle != "" || h.port == mappedPort(source, address)):
			target = Target{Port: h.port}
		}
	}
	if target.Obstacle != "" {
		return target
	}
	if target.Source = ports.sourceFor(member, source); !target.Source.IsValid() {
		target.Obstacle = NoProbePort
		if i := slices.IndexFunc(ports.metadata, func(prefix netip.Prefix) bool { return prefix.Contains(address) }); i >= 0 {
			target.Metadata = ports.metadata[i].Addr()
		}
	}
	return target
}

func mappedPort(source *parsedRow, address netip.Addr) api.ID {
	target, _ := parseMappingValue(source.raw.Mappings[MappingKey(address)])
	return target.Port
}

// networkOf places a member's subnet. It guesses only for a member that names none, and only if one network fits.
func (j *joining) networkOf(member *Member, source *parsedRow) *networkPorts {
	if subnet := j.asked.directory.Subnet(member.Subnet); subnet != nil {
		return j.readPorts(subnet.Network)
	}
	j.read(about(aboutSubnet, member.Subnet))
	if networks := j.north.subnetNetworks[member.Subnet]; len(networks) == 1 {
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
		case slices.ContainsFunc(ports.hosts, func(h host) bool { return h.address == member.Address.Addr() }):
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
func (j *joining) attachedNetworks(source *parsedRow) []api.ID {
	if len(source.networks) > 0 {
		return source.networks
	}
	return j.holdersOf(source, KindNetwork)
}

func (j *joining) holdersOf(source *parsedRow, kind Kind) []api.ID {
	j.read(aboutRow(source.raw.UUID) + topic(aboutAttachment))
	var ids []api.ID
	for _, h := range j.north.holders[source.raw.UUID] {
		if h.kind == kind {
			ids = append(ids, h.id)
		}
	}
	slices.Sort(ids)
	return ids
}

// sourceFor returns the address from which the provider would probe a member, and never one that it would not.
func (n *networkPorts) sourceFor(member *Member, source *parsedRow) netip.Addr {
	address := member.Address.Addr()
	namesNoSubnet := member.Subnet == "" || member.Subnet == neutronID(n.raw.Name)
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
		for _, value := range source.raw.Mappings {
			if target, _ := parseMappingValue(value); target.Source == candidate {
				return true
			}
		}
		return false
	}
	if len(candidates) > 1 { // a race left duplicates
		return candidates[max(0, slices.IndexFunc(candidates, inUse))]
	}
	// Providers before 2023.1 probe from the metadata port, and do not list their monitors in the row.
	old := len(source.monitors) == 0 && len(source.raw.HealthChecks) > 0
	for _, prefix := range n.metadata {
		if prefix.Contains(address) && (old || inUse(prefix.Addr())) {
			return prefix.Addr()
		}
	}
	return netip.Addr{}
}
