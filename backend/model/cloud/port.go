package cloud

import (
	"cmp"
	"iter"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Port is a switch port. There are too many to list in a snapshot, so each is made when it is looked up.
// Its Name is the start of its id, and Device, DeviceOwner and Project are empty, until row.PartNames has loaded.
type Port struct {
	Ref
	// Named is whether Name is Neutron's.
	Named   bool
	Network Ref
	Type    reach.PortType
	Enabled bool
	MAC     reach.MAC
	// Addresses are its fixed IPs, wherever the rows tell them; a router's port has its router's.
	Addresses []netip.Addr
	// Pairs lists the other addresses that it may use: its allowed address pairs.
	Pairs []netip.Prefix
	// Secured is whether port security is on.
	Secured bool
	Host    reach.Host
	// Groups lists its security groups, and any port groups that are not Neutron's.
	Groups          []Ref
	DeviceOwner     text.Name
	Device, Project api.ID
	Raw             *row.SwitchPort
}

// SecurityGroup is a port group with its rules. Its ID is Neutron's, or else the port group's name.
type SecurityGroup struct {
	Ref
	Rules []*reach.Rule
	// Ports counts the ports that it holds.
	Ports int
}

// NamesLoaded reports whether ports have their names, and rules their ids.
func (s *Snapshot) NamesLoaded() bool { return s.Sources.NB.Loaded.Has(row.PartNames) }

// Port returns the port with this id, or nil.
func (s *Snapshot) Port(id api.ID) *Port {
	rows := s.Topology.PortNamed(string(id))
	if rows.Raw == nil {
		return nil
	}
	notes := rows.Notes()
	port := &Port{
		Ref: rows.ref(), Named: notes.Name != "", Network: s.networkRef(rows.Network), Type: reach.PortType(rows.Raw.Type),
		Enabled: !isOff(rows.Raw.Enabled), Secured: len(rows.Raw.PortSecurity) > 0, Host: s.View().Host(id),
		DeviceOwner: text.Name(notes.Owner), Device: api.ID(notes.Device), Project: api.ID(notes.Project), Raw: rows.Raw,
	}
	port.MAC, port.Addresses, port.Pairs = s.addressesOf(rows)
	for _, group := range slices.Sorted(slices.Values(rows.Groups)) {
		if group != reach.DropGroup {
			port.Groups = append(port.Groups, s.Directory.GroupRef(group))
		}
	}
	return port
}

func (p PortRows) ref() Ref {
	id := api.ID(p.Raw.Name)
	return Ref{Kind: KindPort, ID: id, Name: text.Name(cmp.Or(p.Notes().Name, id.Short()))}
}

func (s *Snapshot) networkRef(id api.ID) Ref {
	if network := s.Network(id); network != nil {
		return network.Ref
	}
	return Ref{Kind: KindNetwork, ID: id, Name: text.Name(id.Short())}
}

// addressesOf prefers what Neutron noted. A VIP's port has its address in port_security alone, or nowhere else.
func (s *Snapshot) addressesOf(rows PortRows) (mac reach.MAC, fixed []netip.Addr, pairs []netip.Prefix) {
	mac, fixed, pairs = ParseAddresses(rows.Raw)
	if p, ok := s.routerPortAt(rows.Raw); ok {
		port := p.forPaths()
		return port.MAC, AddressesOf(port.Networks), nil
	}
	if noted := rows.CIDRs(); len(noted) > 0 {
		fixed = AddressesOf(noted)
	} else if len(fixed) == 0 && len(pairs) > 0 && pairs[0].IsSingleIP() {
		fixed = []netip.Addr{pairs[0].Addr()}
	}
	return mac, fixed, slices.DeleteFunc(pairs, func(pair netip.Prefix) bool { return pair.IsSingleIP() && slices.Contains(fixed, pair.Addr()) })
}

func (s *Snapshot) routerAt(peer *row.SwitchPort) *Router {
	if peer.Options.RouterPort == "" || peer.Type != string(reach.PortRouter) {
		return nil
	}
	return s.Router(s.Topology.RouterOfPort.Get(peer.Options.RouterPort))
}

func (s *Snapshot) routerPortAt(peer *row.SwitchPort) (RouterPort, bool) {
	if router := s.routerAt(peer); router != nil {
		if i := slices.IndexFunc(router.Ports, func(p RouterPort) bool { return p.Raw.Name == peer.Options.RouterPort }); i >= 0 {
			return router.Ports[i], true
		}
	}
	return RouterPort{}, false
}

// Ports yields every port, in no order. Making each costs about a microsecond.
func (s *Snapshot) Ports() iter.Seq[*Port] {
	return func(yield func(*Port) bool) {
		for id := range s.Topology.PortByName.All() {
			if !yield(s.Port(id)) {
				return
			}
		}
	}
}

// portsWhere lists ports by network, name and id.
func (s *Snapshot) portsWhere(wanted func(PortRows) bool) []*Port {
	var ports []*Port
	for _, rows := range s.Topology.Ports.All() {
		if rows.Raw != nil && wanted(rows) {
			ports = append(ports, s.Port(api.ID(rows.Raw.Name)))
		}
	}
	return inOrder(ports)
}

func inOrder(ports []*Port) []*Port {
	ports = slices.DeleteFunc(ports, func(port *Port) bool { return port == nil })
	slices.SortFunc(ports, func(a, b *Port) int {
		return cmp.Or(cmp.Compare(a.Network.Name, b.Network.Name), cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
	})
	return ports
}

// PortsAt lists the ports that have an address, or may use it as a pair, on any network: tenants' addresses overlap.
func (s *Snapshot) PortsAt(address netip.Addr) []*Port {
	var ids []api.ID
	for _, network := range s.Networks {
		for _, o := range slices.Concat(network.Wiring.Owners.Of(address), network.Wiring.Indirect.Of(address)) {
			ids = append(ids, api.ID(o.Port.Name))
		}
	}
	for _, lb := range s.Balancers {
		for _, vip := range lb.VIPs {
			if vip.Address == address && vip.Port != "" {
				ids = append(ids, vip.Port)
			}
		}
	}
	slices.Sort(ids)
	var ports []*Port
	for _, id := range slices.Compact(ids) {
		ports = append(ports, s.Port(id))
	}
	return inOrder(ports)
}

// RoutersAt lists the routers that answer on an outside address.
func (s *Snapshot) RoutersAt(address netip.Addr) (routers []*Router) {
	for _, id := range slices.Sorted(slices.Values(s.Topology.RoutersAt.Get(address))) {
		if router := s.Router(id); router != nil {
			routers = append(routers, router)
		}
	}
	return routers
}

// PortsWithMAC lists the ports that have a MAC, or may use it.
func (s *Snapshot) PortsWithMAC(mac reach.MAC) []*Port {
	begins := func(entry string) bool {
		first, _, _ := strings.Cut(entry, " ")
		found, ok := reach.ParseMAC(first)
		return ok && found == mac
	}
	return s.portsWhere(func(rows PortRows) bool {
		p, ofRouter := s.routerPortAt(rows.Raw)
		return (ofRouter && begins(p.Raw.MAC)) || begins(rows.Raw.Dynamic) ||
			slices.ContainsFunc(rows.Raw.Addresses, begins) || slices.ContainsFunc(rows.Raw.PortSecurity, begins)
	})
}

// PortsNamed lists the ports with exactly this name. It finds few until NamesLoaded.
func (s *Snapshot) PortsNamed(name text.Name) []*Port {
	if !s.NamesLoaded() {
		return s.portsWhere(func(rows PortRows) bool { return name != "" && rows.Notes().Name == string(name) })
	}
	var ports []*Port
	for _, id := range s.Topology.PortsByLabel.Get(string(name)) {
		if raw := s.Topology.Ports.Get(id).Raw; raw != nil {
			ports = append(ports, s.Port(api.ID(raw.Name)))
		}
	}
	return inOrder(ports)
}

// PortsWithPrefix lists the ports whose id starts with a word.
func (s *Snapshot) PortsWithPrefix(word string) []*Port {
	return s.portsWhere(func(rows PortRows) bool { return word != "" && strings.HasPrefix(rows.Raw.Name, word) })
}

// PortsCalled lists the ports whose id and name, or whose server's id, pass a test.
func (s *Snapshot) PortsCalled(matches func(api.ID, text.Name) bool) []*Port {
	return s.portsWhere(func(rows PortRows) bool {
		notes := rows.Notes()
		return matches(api.ID(rows.Raw.Name), text.Name(notes.Name)) || (notes.Device != "" && matches(api.ID(notes.Device), ""))
	})
}

// PortsOn lists a network's ports by address.
func (s *Snapshot) PortsOn(network *Network) []*Port {
	var ports []*Port
	for _, id := range network.Raw.Ports {
		if raw := s.Topology.Ports.Get(id).Raw; raw != nil {
			if port := s.Port(api.ID(raw.Name)); port != nil {
				ports = append(ports, port)
			}
		}
	}
	slices.SortFunc(ports, func(a, b *Port) int {
		return cmp.Or(slices.CompareFunc(a.Addresses, b.Addresses, netip.Addr.Compare), cmp.Compare(a.ID, b.ID))
	})
	return ports
}

// RoutersOn lists the routers that have an interface on a network. Those with a gateway on it are left out.
func (s *Snapshot) RoutersOn(id api.ID) []*Router {
	var routers []*Router
	if network := s.Network(id); network != nil {
		for _, inside := range network.Wiring.Outline.Interfaces {
			if router := s.Router(inside.Router); router != nil && !slices.Contains(routers, router) {
				routers = append(routers, router)
			}
		}
	}
	return routers
}

// GroupRef names the security group of a port group.
func (d *Directory) GroupRef(portGroup string) Ref {
	group, ours := reach.SecurityGroupID(portGroup)
	if !ours {
		return Ref{Kind: KindSecurityGroup, ID: api.ID(portGroup), Name: text.Name(portGroup)}
	}
	return Ref{Kind: KindSecurityGroup, ID: group, Name: d.SecurityGroupName(group)}
}

// SecurityGroup returns the group with the id of a GroupRef, or nil.
func (s *Snapshot) SecurityGroup(id api.ID) *SecurityGroup {
	for _, name := range []string{row.PortGroupName(id), string(id)} {
		if rows := s.Topology.Groups.Get(name); rows != nil {
			return &SecurityGroup{Ref: s.Directory.GroupRef(name), Rules: s.View().Group(name).Rules, Ports: len(rows.Raw.Ports)}
		}
	}
	return nil
}

// AddressesOf returns the addresses of some prefixes, in order.
func AddressesOf(prefixes []netip.Prefix) []netip.Addr {
	addresses := make([]netip.Addr, len(prefixes))
	for i, prefix := range prefixes {
		addresses[i] = prefix.Addr()
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	return addresses
}
