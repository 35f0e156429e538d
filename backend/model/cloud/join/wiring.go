package join

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/backend/model/reach"
	"ovnsight/ovn/row"
)

// wire surveys a network's ports.
func (j *Joiner) wire(network *cloud.Network) {
	raw, w := network.Raw, &network.Wiring
	w.Outline = reach.Switch{ID: network.ID, Name: network.Name, Physnet: network.Physnet, Transit: raw.Config.Transit != ""}
	for _, acl := range store.Rows(j.Store, j.North.ACLs, raw.ACLs) {
		w.Rules = append(w.Rules, cloud.SwitchRule{RuleRows: cloud.RuleRows{ACL: acl, Label: j.North.ACLLabels[acl.UUID]}})
	}
	var groups []string
	kind := raw.ExternalIDs["neutron:provnet-network-type"]
	w.Outline.CutOff = kind == "flat" || kind == "vlan" || network.Physnet != ""
	w.Owners = make([]cloud.Owner, 0, len(raw.Ports))
	for _, id := range raw.Ports {
		if port := j.Topology.Ports.Get(id); port.Raw != nil {
			addOwners(w, port)
			j.addInterface(w, port.Raw)
			groups = append(groups, port.Groups...)
			w.Outline.CutOff = w.Outline.CutOff && !leadsOut(port.Raw)
			if len(port.Groups) > 0 && leadsOut(port.Raw) {
				w.Outline.GroupedLocalnet = api.ID(port.Raw.Name)
			}
		}
	}
	w.Filtered = len(raw.ACLs)+len(groups) > 0
	if segments := j.portsOf(network.ID).segments; len(segments) > 1 {
		w.Outline.Segments = slices.Compact(slices.Sorted(maps.Values(segments)))
	}
	slices.Sort(groups)
	for _, name := range slices.Compact(groups) {
		if group := j.Topology.Groups.Get(name); group != nil {
			for _, rule := range group.SwitchWide {
				w.Rules = append(w.Rules, cloud.SwitchRule{RuleRows: rule, Group: name})
			}
		}
	}
	slices.SortFunc(w.Owners, cloud.Owner.Compare)
	slices.SortFunc(w.Indirect, cloud.Owner.Compare)
	w.Owners = slices.Compact(w.Owners)
	if len(w.Owners) < cap(w.Owners)/2 {
		w.Owners = slices.Clone(w.Owners)
	}
	slices.Sort(w.Outline.Flooded)
	slices.SortStableFunc(w.Outline.Ranges, func(a, b reach.RangePair) int { return cmp.Compare(a.Port, b.Port) })
	slices.SortFunc(w.Outline.Subnets, netip.Prefix.Compare)
	slices.SortFunc(w.Outline.Interfaces, func(a, b reach.Interface) int { return cmp.Compare(a.Port, b.Port) })
	if kind == "" && network.Physnet == "" && !w.Outline.Transit {
		w.Outline.CutOff = j.nextHopIsOutside(w)
	}
}

// nextHopIsOutside tells a provider network from before Neutron noted the type: a gateway's next hop is no port's.
func (j *Joiner) nextHopIsOutside(w *cloud.Wiring) bool {
	for _, owner := range w.Indirect {
		port := j.North.RouterPortByName[owner.Port.RouterPort()]
		if port == nil || !port.IsGateway() || !neutronsPort(port) {
			continue
		}
		router := j.RouterRow(j.North.RouterOfPort[port.UUID])
		if router == nil {
			continue
		}
		for _, route := range store.Rows(j.Store, j.North.Routes, router.Routes) {
			hop, _ := row.ParseAddress(route.NextHop)
			if isManaged(route) && slices.ContainsFunc(row.ParsePrefixes(port.Networks), func(subnet netip.Prefix) bool { return subnet.Contains(hop) }) {
				return len(w.Owners.Of(hop))+len(w.Indirect.Of(hop))+len(w.Outline.Flooded) == 0
			}
		}
	}
	return false
}

func leadsOut(port *row.SwitchPort) bool {
	return port.Type == string(reach.PortLocalnet) && (port.Enabled == nil || *port.Enabled) && slices.Contains(port.Addresses, "unknown")
}

func addOwners(w *cloud.Wiring, port cloud.PortRows) {
	_, addresses, allowed := cloud.ParseAddresses(port.Raw)
	for _, prefix := range allowed {
		if prefix.IsSingleIP() {
			addresses = append(addresses, prefix.Addr())
		} else if !prefix.Addr().IsLinkLocalUnicast() {
			w.Outline.Ranges = append(w.Outline.Ranges, reach.RangePair{Prefix: prefix, Port: api.ID(port.Raw.Name)})
		}
	}
	for _, address := range addresses {
		w.Owners = append(w.Owners, cloud.Owner{Address: address, Port: port.Raw})
	}
	for _, noted := range port.CIDRs() {
		if !slices.Contains(addresses, noted.Addr()) {
			w.Indirect = append(w.Indirect, cloud.Owner{Address: noted.Addr(), Port: port.Raw})
		}
	}
	if port.Raw.Type != string(reach.PortLocalnet) && slices.Contains(port.Raw.Addresses, "unknown") {
		w.Outline.Flooded = append(w.Outline.Flooded, api.ID(port.Raw.Name))
	}
	// Labels are left out, so that a verdict does not depend on whether names were asked for.
	if port.Detail != nil {
		addSubnets(w, port.CIDRs())
	}
}

func addSubnets(w *cloud.Wiring, prefixes []netip.Prefix) {
	for _, prefix := range prefixes {
		if subnet := prefix.Masked(); !prefix.IsSingleIP() && !slices.Contains(w.Outline.Subnets, subnet) {
			w.Outline.Subnets = append(w.Outline.Subnets, subnet)
		}
	}
}

func (j *Joiner) addInterface(w *cloud.Wiring, peer *row.SwitchPort) {
	port := j.North.RouterPortByName[peer.RouterPort()]
	if port == nil || j.North.RouterOfPort[port.UUID] == "" {
		return
	}
	networks := row.ParsePrefixes(port.Networks)
	addSubnets(w, networks)
	for _, own := range networks {
		w.Indirect = append(w.Indirect, cloud.Owner{Address: own.Addr(), Port: peer})
	}
	if !port.IsGateway() {
		w.Outline.Interfaces = append(w.Outline.Interfaces, reach.Interface{Router: j.North.RouterOfPort[port.UUID], Port: port.Name})
	}
}
