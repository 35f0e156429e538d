package join

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/google/uuid"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// comparePorts compares every port of the network but the segments', which it returns. A router compares its own.
func (c *networkComparer) comparePorts() (localnets []cloud.PortRows) {
	p := &comparedPort{wiring: &c.network.Wiring}
	c.odd = odditiesOf(p.wiring)
	var ranged []*row.SwitchPort
	var unbound []comparedPort
	for _, id := range c.network.Raw.Ports {
		if !c.load(p, id) {
			continue
		}
		switch {
		case row.IsSegmentPort(p.Raw.Name):
			localnets = append(localnets, p.PortRows)
			c.compareTrusted(p, c.Subject)
			if p.secured() {
				c.differ(cloud.Difference{Kind: cloud.LocalnetDiffers, Object: c.Subject, Blocks: true, Cure: nbctl("lsp-set-port-security", p.Raw.UUID.String())},
					"network %s has port security on its localnet port, which drops what comes in", c.Name)
			}
		case p.is(reach.PortLocalnet) && p.Raw.Name == "":
			c.differ(cloud.Difference{
				Kind: cloud.LocalnetDiffers, Object: c.Subject, Unclear: true, Cure: nbctl("set", "Logical_Switch_Port", id.String(), "name="+row.SegmentPortName(c.ID)),
			}, "the localnet port of network %s has no name", c.Name)
		case p.Raw.Name == "" && !p.is(reach.PortRouter) && c.tree == nil:
			c.differ(cloud.Difference{Kind: cloud.PortDiffers, Object: c.Subject}, "port %s of network %s has no name, so no chassis can bind it", id, c.Name)
		case p.is("vtep"), p.is(reach.PortLocalnet) && !p.secured() && p.record == nil:
		case p.record != nil && p.record.OfRouter(), p.is(reach.PortRouter) && !p.secured() && p.record == nil:
			c.compareRouterPeer(p)
		default:
			c.comparePort(p)
			if p.up() && slices.ContainsFunc(p.Raw.PortSecurity, func(entry string) bool { return strings.Contains(entry, "/") }) {
				ranged = append(ranged, p.Raw)
			}
			if p.is(reach.PortVirtual) || (p.is("") && !p.inUse() && len(p.Raw.Addresses) > 0) {
				unbound = append(unbound, *p)
			}
		}
	}
	c.compareParents(unbound, ranged)
	if c.tree != nil {
		c.findLostPorts()
	}
	return localnets
}

// load fills p, and reports whether the port's row has arrived.
func (c *networkComparer) load(p *comparedPort, id row.UUID) bool {
	p.PortRows, p.record, p.notes = c.Topology.Ports.Get(id), nil, row.PortIDs{}
	if p.Raw == nil {
		return false
	}
	p.claimed = len(p.Raw.Addresses) == 0 && p.up() && c.BoundTo(api.ID(p.Raw.Name)) != ""
	if c.tree != nil {
		p.record = c.tree.Port(api.ID(p.Raw.Name))
	}
	if p.Detail != nil || c.loaded.compared.names {
		p.notes = p.Notes()
	}
	return true
}

// readNotes returns Neutron's notes on a port, and has them fetched and kept current from now on.
func (c *networkComparer) readNotes(p *comparedPort) row.PortIDs {
	c.Noted = append(c.Noted, p.Raw.UUID)
	return p.Notes()
}

func (c *networkComparer) portRef(p *comparedPort) cloud.Ref {
	id := api.ID(p.Raw.Name)
	if p.record != nil {
		return cloud.Ref{Kind: cloud.KindPort, ID: id, Name: cmp.Or(p.record.Name, text.Name(id.Short()))}
	}
	return cloud.Ref{Kind: cloud.KindPort, ID: id, Name: text.Name(cmp.Or(c.readNotes(p).Name, id.Short()))}
}

// about starts a difference that blames a port.
func (c *networkComparer) about(p *comparedPort, kind cloud.Drift, blocks bool, cure string) cloud.Difference {
	ref := c.portRef(p)
	d := cloud.Difference{Kind: kind, Object: ref, Port: ref.ID, FromAPI: p.record != nil, Blocks: blocks, Cure: cure, Holder: c.Subject}
	if p.record != nil {
		d.Address = firstAddress(p.record)
	} else if noted := p.CIDRs(); len(noted) > 0 {
		d.Address = noted[0].Addr()
	}
	return d
}

func firstAddress(record *api.PortSettings) netip.Addr {
	if len(record.FixedIPs) == 0 {
		return netip.Addr{}
	}
	return record.FixedIPs[0].Address
}

// rewrite has Neutron write all of a port's row again. Its client sends nothing for a value that is already so.
func rewrite(port string, enabled bool) string {
	first, second := "--disable", "--enable"
	if !enabled {
		first, second = second, first
	}
	return text.Command("openstack", "port", "set", first, port) + " && " + text.Command("openstack", "port", "set", second, port)
}

// remake is rewrite for a port that has no row on its network's switch. Neutron updates only a row that exists.
func remake(network api.ID, port string, stray *row.SwitchPort, enabled bool) string {
	cure := nbctl("lsp-add", row.NeutronName(network), port) + " && " + rewrite(port, enabled)
	if stray != nil {
		return nbctl("lsp-del", stray.UUID.String()) + " && " + cure
	}
	return cure
}

func (c *networkComparer) comparePort(p *comparedPort) {
	if p.record == nil && c.tree != nil && c.isUnasked(p) {
		return
	}
	if p.record == nil && slices.Contains(c.odd.ports, p.Raw) {
		p.notes = c.readNotes(p)
	}
	if c.tree == nil && c.hasMoved(p) {
		return
	}
	before := len(c.Differences)
	for i := range columns {
		c.compareColumn(p, &columns[i])
	}
	if len(c.Differences) == before { // a wrong type keeps a port from being bound
		c.compareBinding(p)
	}
	c.compareMembership(p)
}

func (c *networkComparer) compareColumn(p *comparedPort, column *column) {
	if p.record == nil {
		if why, blocks := column.impossible(p); why != "" && !isOff(p.Raw.Enabled) {
			d := c.about(p, cloud.PortDiffers, blocks, rewrite(p.Raw.Name, true))
			if p.is(reach.PortVirtual) && p.ofServer() { // Neutron would make it virtual again while a pair has its address
				d.Cure = nbctl("lsp-set-type", p.Raw.UUID.String(), "")
			}
			c.differ(d, "port %s %s", d.Object.Name, why)
		}
		return
	}
	has := column.has(p.Raw)
	asked, known := column.asked(p)
	if !known || slices.Equal(has, asked) || slices.Equal(terms(has), terms(asked)) {
		return
	}
	blocks := !within(terms(asked), terms(has)) && (column.lenient == nil || !column.lenient(has)) && (p.inUse() || p.ofServer())
	d := c.about(p, cloud.PortDiffers, blocks, nbctl(append([]string{column.command, p.Raw.UUID.String()}, asked...)...))
	c.differ(d, "port %s has %s %s in Neutron, and %s in OVN", d.Object.Name, column.what, valueWords(asked), valueWords(has))
}

// isUnasked reports a port that Neutron made on this network, and no longer has.
func (c *networkComparer) isUnasked(p *comparedPort) bool {
	if !c.loaded.compared.admin || c.tree.Partial || c.readNotes(p).Network != c.network.Raw.Name {
		return false
	}
	d := c.about(p, cloud.PortNotInAPI, false, nbctl("lsp-del", p.Raw.UUID.String()))
	d.FromAPI = true
	c.differ(d, "port %s of network %s is in OVN, but not in Neutron", d.Object.Name, c.Name)
	return true
}

// hasMoved reports a port whose notes place it on another network's switch.
func (c *networkComparer) hasMoved(p *comparedPort) bool {
	home := cloud.NeutronID(p.notes.Network)
	if home == "" || home == c.ID {
		return false
	}
	name, _ := c.networkIdentity(home)
	if c.portsOf(home) == nil { // as where each segment has a switch
		return false
	}
	d := c.about(p, cloud.PortNotInOVN, p.inUse(), remake(home, p.Raw.Name, p.Raw, !isOff(p.Raw.Enabled)))
	d.Holder = cloud.Ref{Kind: cloud.KindNetwork, ID: home, Name: name}
	c.differ(d, "port %s is on network %s by Neutron's notes, and on %s in OVN", d.Object.Name, name, c.Name)
	return true
}

// compareTrusted is for a router's or a segment's port, which Neutron never filters. It blames the port's owner.
func (c *networkComparer) compareTrusted(p *comparedPort, owner cloud.Ref) {
	if slices.Contains(p.Groups, reach.DropGroup) {
		c.differ(cloud.Difference{
			Kind: cloud.MemberUnwanted, Object: c.Directory.GroupRef(reach.DropGroup), Port: api.ID(p.Raw.Name), Holder: owner, Blocks: true,
			Cure: nbctl("remove", "Port_Group", reach.DropGroup, "ports", p.Raw.UUID.String()),
		}, "the %s port of %s %s is in %s, which drops what passes it", p.Raw.Type, owner.Kind, owner.Name, reach.DropGroup)
	}
}

func (c *networkComparer) findLostPorts() {
	for i := range c.tree.Ports {
		record := &c.tree.Ports[i]
		rows := c.Topology.PortNamed(string(record.ID))
		if record.OfRouter() || rows.Network == c.ID {
			continue
		}
		d := cloud.Difference{
			Kind: cloud.PortNotInOVN, Object: cloud.Ref{Kind: cloud.KindPort, ID: record.ID, Name: cmp.Or(record.Name, text.Name(record.ID.Short()))},
			Port: record.ID, Holder: c.Subject, Address: firstAddress(record), FromAPI: true,
			Blocks: record.Enabled && (record.Device != "" || record.Host != "" || (rows.Raw != nil && rows.Raw.Up != nil && *rows.Raw.Up)),
			Cure:   remake(c.ID, string(record.ID), c.SwitchPort(record.ID), record.Enabled),
		}
		if rows.Raw == nil {
			c.differ(d, "port %s of network %s is in Neutron, but not in OVN", d.Object.Name, c.Name)
		} else {
			other, _ := c.networkIdentity(rows.Network)
			c.differ(d, "port %s is on network %s in Neutron, and on %s in OVN", d.Object.Name, c.Name, other)
		}
	}
}

func (c *networkComparer) compareBinding(p *comparedPort) {
	if !p.is("") || p.up() || isOff(p.Raw.Enabled) {
		return
	}
	host, _, _ := strings.Cut(p.Raw.Options.Chassis, ",")
	// A trunk's subport follows its parent, and other drivers bind other kinds of NIC.
	record := p.record
	if record != nil && (cmp.Or(record.NIC, "normal") != "normal" || record.Owner == "trunk:subport") {
		return
	}
	switch {
	case record != nil && record.Host != "" && host != "" && host != string(record.Host):
		d := c.about(p, cloud.PortDiffers, true, nbctl("set", "Logical_Switch_Port", p.Raw.UUID.String(), "options:requested-chassis="+string(record.Host)))
		c.differ(d, "port %s is bound to %s in Neutron, and to %s in OVN", d.Object.Name, record.Host, host)
	// Ironic gives a node's id as the host.
	case host != "" && c.loaded.compared.hosts && uuid.Validate(host) != nil && !c.IsHost(host):
		d := c.about(p, cloud.HostUnknown, true, text.Command("ovs-vsctl", "set", "Open_vSwitch", ".", "external_ids:hostname="+host))
		port := d.Object
		d.Object, d.FromAPI = cloud.Ref{Kind: cloud.KindChassis, ID: api.ID(host), Name: text.Name(host)}, false
		c.differ(d, "port %s cannot be bound: its requested-chassis is %s, and no chassis has that name or hostname", port.Name, host)
	case record != nil && record.Binding == "binding_failed" && !record.Trusted():
		id := string(record.ID)
		d := c.about(p, cloud.BindingFailed, true,
			text.Command("openstack", "port", "unset", "--host", id)+" && "+text.Command("openstack", "port", "set", "--host", string(record.Host), id))
		c.differ(d, "Neutron failed to bind port %s to host %s", d.Object.Name, record.Host)
	}
}

// parents lists the other ports that have an address as an allowed pair.
func (p *comparedPort) parents(address netip.Addr) (parents []string) {
	for _, owner := range p.wiring.Owners.Of(address) {
		if owner.Port == p.Raw {
			continue
		}
		if _, own, _ := cloud.ParseAddresses(owner.Port); len(own) > 0 && !slices.Contains(own, address) {
			parents = append(parents, owner.Port.Name)
		}
	}
	return parents
}

// compareParents expects a port that only reserves an address to be virtual, with each port that may hold it as a parent.
func (c *networkComparer) compareParents(unbound []comparedPort, ranged []*row.SwitchPort) {
	for i := range unbound {
		p := &unbound[i]
		_, addresses, _ := cloud.ParseAddresses(p.Raw)
		var listed []string
		if p.is(reach.PortVirtual) && p.Detail != nil {
			listed = row.CommaList(p.Detail.Options["virtual-parents"])
			if address, _ := row.ParseAddress(p.Detail.Options["virtual-ip"]); slices.Contains(addresses, address) {
				addresses = []netip.Addr{address} // OVN takes only one
			} else {
				listed = nil
			}
		}
		for _, address := range addresses {
			if c.compareParentsOf(p, address, listed, ranged) {
				break
			}
		}
	}
}

// compareParentsOf reports whether any port may hold the address.
func (c *networkComparer) compareParentsOf(p *comparedPort, address netip.Addr, listed []string, ranged []*row.SwitchPort) bool {
	reserves := func() bool {
		if p.record == nil {
			p.notes = c.readNotes(p)
		}
		return !p.ofServer()
	}
	if parents := p.parents(address); len(parents) > 0 {
		if slices.ContainsFunc(parents, func(parent string) bool { return !slices.Contains(listed, parent) }) && reserves() {
			d := c.about(p, cloud.NotVirtual, false, nbctl("set", "Logical_Switch_Port", p.Raw.UUID.String(), "type=virtual",
				`options:virtual-ip="`+address.String()+`"`, `options:virtual-parents="`+strings.Join(parents, ",")+`"`))
			d.FromAPI, d.Address = false, address
			c.differ(d, "port %s does not have as its virtual parent every port with %s as an allowed pair", d.Object.Name, address)
		}
		return true
	}
	// A spare port often lies inside a range, so it takes a floating IP to show that its address is meant to be used.
	covering := slices.DeleteFunc(slices.Clone(ranged), func(port *row.SwitchPort) bool {
		_, _, allowed := cloud.ParseAddresses(port)
		return !slices.ContainsFunc(allowed, func(pair netip.Prefix) bool { return pair.Bits() > 0 && pair.Contains(address) })
	})
	if len(covering) == 0 || !p.is("") || !c.hasFloatingIP(address) || !reserves() {
		return false
	}
	var cures []string
	for _, port := range covering {
		cures = append(cures, text.Command("openstack", "port", "set", "--allowed-address", "ip-address="+address.String(), port.Name))
	}
	slices.Sort(cures)
	d := c.about(p, cloud.NotVirtual, true, strings.Join(cures, " && "))
	d.FromAPI, d.Address = false, address
	c.differ(d, "port %s has a floating IP, but is not virtual: %s is allowed to other ports only as part of a range", d.Object.Name, address)
	return true
}

func (c *networkComparer) hasFloatingIP(fixed netip.Addr) bool {
	return slices.ContainsFunc(c.network.Wiring.Outline.Interfaces, func(inside reach.Interface) bool {
		router := c.routerAt(inside.Router)
		return router != nil && slices.ContainsFunc(router.FloatingIPs, func(ip *cloud.FloatingIP) bool { return ip.Fixed == fixed })
	})
}

// askedGroups returns the port groups that a port should be in, but for the default drop. Without a record, Neutron's
// notes are consulted only for a port that is in fewer groups than they name, or in none: they are costly to fetch.
func (c *networkComparer) askedGroups(p *comparedPort) (names []string) {
	if p.record != nil {
		if p.record.Trusted() {
			return nil
		}
		for _, id := range p.record.Groups {
			names = append(names, row.PortGroupName(id))
		}
		return names
	}
	noted := p.notes.Groups
	if p.secured() && p.groupCount() == 0 && p.up() {
		noted = c.readNotes(p).Groups
	}
	if noted == "" || !p.secured() || strings.Count(noted, " ") < p.groupCount() {
		return nil
	}
	for id := range strings.FieldsSeq(noted) {
		names = append(names, row.PortGroupName(id))
	}
	return names
}

func (c *networkComparer) compareMembership(p *comparedPort) {
	asked, filtered := c.askedGroups(p), p.secured()
	if p.record != nil {
		filtered = p.record.Filtered()
	}
	blame := func(kind cloud.Drift, group, verb string, blocks bool, format string) {
		d := c.about(p, kind, blocks, "")
		port := d.Object
		d.Object = c.Directory.GroupRef(group)
		if verb != "" {
			d.Cure = nbctl(verb, "Port_Group", group, "ports", p.Raw.UUID.String())
		}
		c.differ(d, format, port.Name, d.Object.Name)
	}
	switch dropped := slices.Contains(p.Groups, reach.DropGroup); {
	case filtered && !dropped && !p.inUse(): // nothing stands open yet
	case filtered && !dropped && c.hasGroup(reach.DropGroup):
		blame(cloud.DropMissing, reach.DropGroup, "add", false, "port %s has port security, but is not in %s, so its security groups close nothing")
	case filtered && !dropped && c.lacks(reach.DropGroup):
		c.differ(cloud.Difference{Kind: cloud.DropMissing, Object: c.Directory.GroupRef(reach.DropGroup)},
			"no security group is enforced: OVN lacks the port group %s", reach.DropGroup)
	case !filtered && dropped && p.record != nil:
		blame(cloud.MemberUnwanted, reach.DropGroup, "remove", p.inUse(), "port %s has no port security, but is in %s")
	}
	for _, name := range asked {
		if slices.Contains(p.Groups, name) {
			continue
		}
		if !c.hasGroup(name) && c.lacks(name) {
			c.groupAbsent(name, p.record != nil)
		}
		blame(cloud.MemberMissing, name, "add", p.inUse(), "port %s has security group %s in Neutron, but not in OVN")
	}
	for _, name := range p.Groups {
		// The firewall service names its port groups alike.
		if p.record != nil && !slices.Contains(asked, name) && name != reach.DropGroup && c.groupRecord(name) != nil {
			blame(cloud.MemberUnwanted, name, "remove", false, "port %s has security group %s in OVN, but not in Neutron")
		}
	}
}

// lacks reports whether this is the first time that the network misses a port group.
func (c *networkComparer) lacks(group string) bool {
	first := !slices.Contains(c.lacked, group)
	if first {
		c.lacked = append(c.lacked, group)
	}
	return first
}
