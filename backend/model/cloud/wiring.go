package cloud

import (
	"cmp"
	"net/netip"
	"reflect"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
	"ovnsight/ovn/row"
)

// wiring is what a path sees of a network.
type wiring struct {
	outline reach.Switch // without its rules
	rules   []switchRule
	// owners lists its ports by address, and indirect those of their addresses that only a router's port or Neutron's note tells.
	owners, indirect owners
}

// switchRule is an ACL that applies to a whole switch. The group is empty for the switch's own.
type switchRule struct {
	acl   *row.ACL
	group string
}

type owner struct {
	address netip.Addr
	port    *row.SwitchPort
}

func (o owner) compare(other owner) int {
	return cmp.Or(o.address.Compare(other.address), cmp.Compare(o.port.Name, other.port.Name))
}

// owners is ordered by address.
type owners []owner

func (all owners) of(address netip.Addr) owners {
	first, _ := slices.BinarySearchFunc(all, address, func(o owner, address netip.Addr) int { return o.address.Compare(address) })
	end := first
	for end < len(all) && all[end].address == address {
		end++
	}
	return all[first:end]
}

// wire surveys a network's ports.
func (b *Builder) wire(network *Network) {
	raw, w := network.Raw, &network.wiring
	w.outline = reach.Switch{ID: network.ID, Name: network.Name, Physnet: network.Physnet, Transit: raw.Config.Transit != ""}
	for _, acl := range readRows(&b.graph, b.north.acls, raw.ACLs) {
		w.rules = append(w.rules, switchRule{acl: acl})
	}
	var groups []string
	w.owners = make([]owner, 0, len(raw.Ports))
	for _, id := range raw.Ports {
		if port := b.topology.ports.get(id); port.raw != nil {
			w.addPort(port)
			b.addInterface(w, port.raw)
			groups = append(groups, port.groups...)
		}
	}
	slices.Sort(groups)
	for _, name := range slices.Compact(groups) {
		if group := b.topology.groups.get(name); group != nil {
			for _, acl := range group.loose {
				w.rules = append(w.rules, switchRule{acl, name})
			}
		}
	}
	slices.SortFunc(w.owners, owner.compare)
	slices.SortFunc(w.indirect, owner.compare)
	w.owners = slices.Compact(w.owners)
	if len(w.owners) < cap(w.owners)/2 {
		w.owners = slices.Clone(w.owners)
	}
	slices.Sort(w.outline.Flooded)
	slices.SortFunc(w.outline.Subnets, netip.Prefix.Compare)
	slices.SortFunc(w.outline.Interfaces, func(a, b reach.Interface) int { return cmp.Compare(a.Port, b.Port) })
}

func (w *wiring) addPort(port portRows) {
	_, addresses, allowed := parseAddresses(port.raw)
	for _, prefix := range allowed {
		if prefix.IsSingleIP() {
			addresses = append(addresses, prefix.Addr())
		}
	}
	for _, address := range addresses {
		w.owners = append(w.owners, owner{address, port.raw})
	}
	for _, noted := range port.cidrs() {
		if !slices.Contains(addresses, noted.Addr()) {
			w.indirect = append(w.indirect, owner{noted.Addr(), port.raw})
		}
	}
	if port.raw.Type != string(reach.PortLocalnet) && slices.Contains(port.raw.Addresses, "unknown") {
		w.outline.Flooded = append(w.outline.Flooded, api.ID(port.raw.Name))
	}
	// Labels are left out, so that a verdict does not depend on whether names were asked for.
	if port.detail != nil {
		w.addSubnets(port.cidrs())
	}
}

func (w *wiring) addSubnets(prefixes []netip.Prefix) {
	for _, prefix := range prefixes {
		if subnet := prefix.Masked(); !prefix.IsSingleIP() && !slices.Contains(w.outline.Subnets, subnet) {
			w.outline.Subnets = append(w.outline.Subnets, subnet)
		}
	}
}

func (b *Builder) addInterface(w *wiring, peer *row.SwitchPort) {
	port := b.north.routerPortByName[peer.Options.RouterPort]
	if port == nil || b.north.routerOfPort[port.UUID] == "" {
		return
	}
	networks := parsePrefixes(port.Networks)
	w.addSubnets(networks)
	for _, own := range networks {
		w.indirect = append(w.indirect, owner{own.Addr(), peer})
	}
	if !isGatewayPort(port) {
		w.outline.Interfaces = append(w.outline.Interfaces, reach.Interface{Router: b.north.routerOfPort[port.UUID], Port: port.Name})
	}
}

// rewired stirs only what has read the part of a network that changed: thousands of paths cross an external one.
func (b *Builder) rewired(id api.ID, old, now *Network) {
	var was, is wiring
	if old != nil {
		was = old.wiring
	}
	if now != nil {
		is = now.wiring
	}
	if !reflect.DeepEqual(was.outline, is.outline) || !slices.Equal(was.rules, is.rules) {
		b.touch(about(aboutWiring, id))
	}
	eachDifference(was.owners, is.owners, owner.compare, func(o owner, _ bool) { b.touch(place{id, o.address}.topic(aboutOwners)) })
}

// parseAddresses reads the columns addresses and port_security, whose entries are a MAC and any addresses.
func parseAddresses(port *row.SwitchPort) (mac reach.MAC, addresses []netip.Addr, allowed []netip.Prefix) {
	each := func(entry string, visit func(word string)) {
		first, rest, _ := strings.Cut(entry, " ")
		if found, ok := reach.ParseMAC(first); ok && mac == (reach.MAC{}) {
			mac = found
		}
		for word := range strings.FieldsSeq(rest) {
			visit(strings.TrimSuffix(word, ","))
		}
	}
	answer := func(word string) {
		word, _, _ = strings.Cut(word, "/")
		if address, ok := parseAddress(word); ok {
			addresses = append(addresses, address)
		}
	}
	for _, entry := range port.Addresses {
		each(entry, answer)
	}
	each(port.Dynamic, answer)
	for _, entry := range port.PortSecurity {
		each(entry, func(word string) {
			prefix, ok := parsePrefix(word)
			if ok && prefix != prefix.Masked() { // with host bits, it stands for that one address
				prefix = netip.PrefixFrom(prefix.Addr(), prefix.Addr().BitLen())
			}
			if ok {
				allowed = append(allowed, prefix)
			}
		})
	}
	return mac, addresses, allowed
}

// notes returns what Neutron has noted on the port, if that has been fetched.
func (p portRows) notes() row.PortIDs {
	if p.label != nil {
		return p.label.ExternalIDs
	}
	if p.detail == nil {
		return row.PortIDs{}
	}
	ids := p.detail.ExternalIDs
	return row.PortIDs{
		Name: ids["neutron:port_name"], Owner: ids["neutron:device_owner"], Device: ids["neutron:device_id"],
		Project: ids["neutron:project_id"], CIDRs: ids["neutron:cidrs"],
	}
}

func (p portRows) cidrs() []netip.Prefix { return parsePrefixes(strings.Fields(p.notes().CIDRs)) }
