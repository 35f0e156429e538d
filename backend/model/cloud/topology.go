package cloud

import (
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// topology indexes the rows that a path crosses and that no listed object holds. Each snapshot keeps a view of it.
// Rows stay as they came, and are parsed when they are looked up: there are too many to hold twice.
type topology struct {
	ports      sharedMap[row.UUID, portRows]
	portByName sharedMap[api.ID, *row.SwitchPort]
	bindings   sharedMap[api.ID, *row.PortBinding]
	chassis    sharedMap[row.UUID, text.Name]
	// neighbours holds each router port's MAC bindings.
	neighbours sharedMap[string, []neighbour]

	groups      sharedMap[string, *groupRows]
	addressSets sharedMap[string, *row.AddressSet]
	ruleIDs     sharedMap[row.UUID, api.ID]

	// served lists the load balancer rows by where they are attached and what they answer on.
	served    sharedMap[place, []*parsedRow]
	byVIPPort sharedMap[api.ID, []*parsedRow]
	// routersAt lists the routers by the addresses that they answer on outside.
	routersAt    sharedMap[netip.Addr, []api.ID]
	routerOfPort sharedMap[string, api.ID]
	// labelled lists the ports by Neutron's name. It is empty until row.PartNames has loaded.
	labelled sharedMap[string, []row.UUID]
}

func (t *topology) share() topology {
	return topology{
		t.ports.share(), t.portByName.share(), t.bindings.share(), t.chassis.share(), t.neighbours.share(),
		t.groups.share(), t.addressSets.share(), t.ruleIDs.share(), t.served.share(), t.byVIPPort.share(), t.routersAt.share(),
		t.routerOfPort.share(), t.labelled.share(),
	}
}

// portRows is what the rows say of one switch port. They arrive in any order, so any part may be missing.
type portRows struct {
	raw     *row.SwitchPort
	detail  *row.PortDetail
	label   *row.PortLabel
	network api.ID
	groups  []string
}

// place is an address on a network, a router or a group of load balancers.
type place struct {
	holder  api.ID
	address netip.Addr
}

func (p place) topic(kind index) topic { return about(kind, p.holder) ^ aboutAddress(p.address) }

type neighbour struct {
	address netip.Addr
	reach.Neighbour
}

// changePort edits what is known of a switch port, and stirs whatever has read it.
func (b *Builder) changePort(id row.UUID, change func(*portRows)) portRows {
	port := b.topology.ports.get(id)
	change(&port)
	if port.raw == nil && port.detail == nil && port.label == nil && port.network == "" && len(port.groups) == 0 {
		b.topology.ports.remove(id)
	} else {
		b.topology.ports.set(id, port)
	}
	b.touchPort(port.raw)
	return port
}

func (b *Builder) touchPort(port *row.SwitchPort) {
	if port == nil {
		return
	}
	b.touch(about(aboutSwitchPort, port.Name))
	if port.Options.RouterPort != "" {
		b.touch(about(aboutHosting, port.Options.RouterPort))
	}
}

func (b *Builder) networkOfPort(id row.UUID) api.ID { return b.topology.ports.get(id).network }

func (b *Builder) indexSwitchPort(id row.UUID, old, now *row.SwitchPort) {
	b.touchPort(old)
	rekey(&b.topology.portByName, old, now, func(port *row.SwitchPort) api.ID { return api.ID(port.Name) }, func(api.ID) {})
	if old != nil && b.north.plugs[old.Options.RouterPort] == old {
		delete(b.north.plugs, old.Options.RouterPort)
	}
	if now != nil && now.Options.RouterPort != "" {
		b.north.plugs[now.Options.RouterPort] = now
	}
	port := b.changePort(id, func(port *portRows) { port.raw = now })
	if old == nil || now == nil || !slices.Equal(old.Addresses, now.Addresses) || old.Dynamic != now.Dynamic {
		for _, group := range port.groups {
			b.touchGroupAddresses(group)
		}
	}
	b.portsChanged(port.network, false)
}

func (b *Builder) indexDetail(id row.UUID, old, now *row.PortDetail) {
	b.noteExternal(old, now)
	b.portsChanged(b.changePort(id, func(port *portRows) { port.detail = now }).network, true)
}

func (b *Builder) indexLabel(id row.UUID, old, now *row.PortLabel) {
	for _, label := range []*row.PortLabel{old, now} {
		if name := (portRows{label: label}).notes().Name; name != "" {
			relist(&b.topology.labelled, name, id, label == now)
		}
	}
	port := b.changePort(id, func(port *portRows) { port.label = now })
	if port.network != "" && (portRows{label: old}).notes().CIDRs != (portRows{label: now}).notes().CIDRs {
		b.stir(KindNetwork, port.network)
	}
}

// indexMembership notes the ports that have joined or left a switch.
func (b *Builder) indexMembership(old, now *row.Switch) {
	var was, is row.Switch
	if old != nil {
		was = *old
	}
	if now != nil {
		is = *now
	}
	move := func(id row.UUID, joined bool) {
		b.changePort(id, func(port *portRows) {
			if joined {
				port.network = neutronID(is.Name)
			} else if port.network == neutronID(was.Name) {
				port.network = ""
			}
		})
	}
	if was.Name != is.Name {
		eachDifference(was.Ports, nil, row.UUID.Compare, move)
		was.Ports = nil
	}
	eachDifference(sortedIDs(was.Ports), sortedIDs(is.Ports), row.UUID.Compare, move)
}

// sortedIDs costs nothing for a set that a database has sent.
func sortedIDs(ids []row.UUID) []row.UUID {
	if slices.IsSortedFunc(ids, row.UUID.Compare) {
		return ids
	}
	return slices.SortedFunc(slices.Values(ids), row.UUID.Compare)
}

// replug stirs the network that a router port is plugged into.
func (b *Builder) replug(port *row.RouterPort) {
	if port == nil || b.north.plugs[port.Name] == nil {
		return
	}
	if network := b.networkOfPort(b.north.plugs[port.Name].UUID); network != "" {
		b.stir(KindNetwork, network)
	}
}

// indexRouterPorts notes the ports that have joined or left a router.
func (b *Builder) indexRouterPorts(old, now *row.Router) {
	if old != nil && now != nil && old.Name == now.Name && slices.Equal(old.Ports, now.Ports) {
		return
	}
	if old != nil {
		for _, id := range old.Ports {
			if b.north.routerOfPort[id] == routerID(old) {
				delete(b.north.routerOfPort, id)
			}
			b.replug(b.north.routerPorts[id])
		}
	}
	if now != nil {
		for _, id := range now.Ports {
			b.north.routerOfPort[id] = routerID(now)
			b.replug(b.north.routerPorts[id])
		}
	}
}

func (b *Builder) indexPortBinding(_ row.UUID, old, now *row.PortBinding) {
	rekey(&b.topology.bindings, old, now, func(binding *row.PortBinding) api.ID { return api.ID(binding.Port) },
		func(port api.ID) { b.touch(about(aboutSwitchPort, port)) })
	b.countBound(now, 1)
	b.countBound(old, -1)
}

func (b *Builder) indexChassisName(id row.UUID, now *row.Chassis) {
	if now == nil {
		b.topology.chassis.remove(id)
	} else {
		b.topology.chassis.set(id, text.Name(now.Name))
	}
}

func (b *Builder) indexNeighbour(_ row.UUID, old, now *row.MACBinding) {
	for _, binding := range []*row.MACBinding{old, now} {
		if binding == nil {
			continue
		}
		address, _ := parseAddress(binding.IP)
		mac, _ := reach.ParseMAC(binding.MAC)
		relist(&b.topology.neighbours, binding.Port, neighbour{address, reach.Neighbour{Row: binding.UUID, MAC: mac}}, binding == now)
		b.touch(about(aboutNeighbours, binding.Port))
	}
}

// serve lists a row under a holder at each of its addresses, or takes it off.
func (b *Builder) serve(holder api.ID, parsed *parsedRow, present bool) {
	if parsed == nil {
		return
	}
	for _, address := range parsed.addresses() {
		at := place{holder, address}
		relist(&b.topology.served, at, parsed, present)
		b.touch(at.topic(aboutServed))
	}
}

// indexServed lists a row wherever it is attached, or takes it off.
func (b *Builder) indexServed(parsed *parsedRow, present bool) {
	for _, h := range b.north.holders[parsed.raw.UUID] {
		b.serve(h.id, parsed, present)
	}
	for _, vip := range parsed.vips {
		if vip.Port != "" {
			relist(&b.topology.byVIPPort, vip.Port, parsed, present)
			b.touch(about(aboutSwitchPort, vip.Port))
		}
	}
}

func (b *Builder) indexBalancerGroup(id row.UUID, old, now *row.BalancerGroup) {
	for _, group := range []*row.BalancerGroup{old, now} {
		if group != nil {
			b.attach(holder{id: api.ID(id.String())}, group.LoadBalancers, group == now)
		}
	}
}

// addresses lists those of its frontends, in order.
func (p *parsedRow) addresses() []netip.Addr {
	addresses := make([]netip.Addr, len(p.frontends))
	for i, frontend := range p.frontends {
		addresses[i] = frontend.vip.Addr()
	}
	return slices.Compact(addresses)
}
