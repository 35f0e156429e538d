package cloud

import (
	"maps"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// northTables holds the northbound rows, and the indexes that derivation reads.
type northTables struct {
	global         row.Table[row.Global]
	balancerRows   row.Table[row.LoadBalancer]
	checks         row.Table[row.HealthCheck]
	routers        row.Table[row.Router]
	bfds           row.Table[row.BFD]
	routerPorts    row.Table[row.RouterPort]
	routes         row.Table[row.Route]
	policies       row.Table[row.Policy]
	nats           row.Table[row.NAT]
	ranks          row.Table[row.RankedChassis] // both Gateway_Chassis and HA_Chassis
	groups         row.Table[row.ChassisGroup]
	qos            row.Table[row.QoS]
	switches       row.Table[row.Switch]
	switchPorts    row.Table[row.SwitchPort]
	details        row.Table[row.PortDetail]
	labels         row.Table[row.PortLabel]
	portGroups     row.Table[row.PortGroup]
	acls           row.Table[row.ACL]
	aclLabels      row.Table[row.ACLLabel]
	addressSets    row.Table[row.AddressSet]
	balancerGroups row.Table[row.BalancerGroup]

	// loadedAt is when the last of the parts that the API is compared with arrived.
	loadedAt time.Time

	parsed           row.Table[parsedRow]
	rowsByBalancer   map[api.ID][]*parsedRow
	routerByID       map[api.ID]*row.Router
	routerPortNames  map[string]int
	routerPortByName map[string]*row.RouterPort
	switchByNetwork  map[api.ID]*row.Switch
	// plugs holds the switch port that each router port, by name, is plugged into.
	plugs        map[string]*row.SwitchPort
	routerOfPort map[row.UUID]api.ID
	groupsOfACL  map[row.UUID][]string
	// staleGroups holds the latest rows of the port groups that the update at hand has changed; nil for one that is gone.
	staleGroups map[string]*row.PortGroup
	// holders lists the networks, routers and groups of load balancers that each load balancer row is attached to.
	holders map[row.UUID][]holder
	// subnetNetworks lists the networks that router ports place each subnet on.
	subnetNetworks map[api.ID]map[api.ID]int
	// probedSubnets counts the members of checked rows by subnet, or where a member names none, by network.
	probedSubnets map[api.ID]int
	routedSubnets map[api.ID]int
	networks      map[api.ID]*networkPorts
}

type holder struct {
	kind Kind // empty for a group
	id   api.ID
}

func newNorthTables() northTables {
	return northTables{
		parsed: row.Table[parsedRow]{}, rowsByBalancer: map[api.ID][]*parsedRow{}, routerByID: map[api.ID]*row.Router{},
		routerPortNames: map[string]int{}, routerPortByName: map[string]*row.RouterPort{},
		switchByNetwork: map[api.ID]*row.Switch{}, plugs: map[string]*row.SwitchPort{},
		routerOfPort: map[row.UUID]api.ID{}, groupsOfACL: map[row.UUID][]string{}, staleGroups: map[string]*row.PortGroup{},
		holders: map[row.UUID][]holder{}, subnetNetworks: map[api.ID]map[api.ID]int{},
		probedSubnets: map[api.ID]int{}, routedSubnets: map[api.ID]int{}, networks: map[api.ID]*networkPorts{},
	}
}

// North applies an update from the northbound database.
func (b *Builder) North(update row.Update, now time.Time) {
	b.now, b.changed = now, true
	changes, t := &update.Changes, &b.north
	store(b, &t.global, changes.Global, b.indexGlobal)
	store(b, &t.balancerRows, changes.LoadBalancers, b.indexBalancerRow)
	store(b, &t.balancerGroups, changes.BalancerGroups, b.indexBalancerGroup)
	store(b, &t.checks, changes.HealthChecks, func(id row.UUID, _, _ *row.HealthCheck) { b.edit(id, KindBalancer) })
	store(b, &t.routers, changes.Routers, b.indexRouter)
	store(b, &t.routerPorts, changes.RouterPorts, b.indexRouterPort)
	store(b, &t.bfds, changes.BFDs, b.trackNorth)
	store(b, &t.routes, changes.Routes, b.indexRoute)
	store(b, &t.policies, changes.Policies, nil)
	store(b, &t.nats, changes.NATs, nil)
	store(b, &t.ranks, changes.GatewayChassis, b.indexRank)
	store(b, &t.ranks, changes.GroupChassis, b.indexRank)
	store(b, &t.groups, changes.ChassisGroups, b.indexChassisGroup)
	store(b, &t.qos, changes.QoS, nil)
	store(b, &t.switches, changes.Switches, b.indexSwitch)
	store(b, &t.switchPorts, changes.SwitchPorts, b.indexSwitchPort)
	store(b, &t.details, changes.PortDetails, b.indexDetail)
	store(b, &t.labels, changes.PortLabels, b.indexLabel)
	store(b, &t.portGroups, changes.PortGroups, b.indexGroup)
	store(b, &t.acls, changes.ACLs, b.indexACL)
	store(b, &t.aclLabels, changes.ACLLabels, b.indexRuleID)
	store(b, &t.addressSets, changes.AddressSets, b.indexAddressSet)
	b.refreshGroups()
	update.Link.Loaded |= b.sources.NB.Loaded & row.PartNames // they may have come by a connection of their own
	if arrived := update.Link.Loaded &^ b.sources.NB.Loaded; arrived&(row.PartBalancers|row.PartBFD) != 0 {
		t.loadedAt = now
		b.markAll(KindBalancer)
		b.markAll(KindRouter)
	}
	b.noteWatched(update.Link)
	b.sources.NB = update.Link
}

// noteWatched relies on a source reporting the server's schema just before it asks for the rows.
func (b *Builder) noteWatched(link row.Link) {
	asking := func(link row.Link) bool { return link.State == row.Connecting && link.Schema != "" }
	was := b.sources.NB
	answered := asking(was) && link.State == row.Live
	if asking(link) || (link.State != was.State && !answered) {
		b.sources.Watched = b.now
	}
}

// edit notes a change to the configuration of the objects of one kind that read a row.
func (b *Builder) edit(id row.UUID, kind Kind) {
	for n := range b.readers.of(aboutRow(id)) {
		if n.kind == kind {
			b.edited(n, row.PartsNorth)
		}
	}
}

// edited notes a change to an object's configuration, unless its rows are only now loading.
func (b *Builder) edited(n *node, part row.Part) {
	if b.sources.NB.Loaded.Has(part) {
		n.changed, n.edited = b.now, true
	}
}

func (b *Builder) indexGlobal(row.UUID, *row.Global, *row.Global) {
	for _, global := range b.north.global {
		b.northd = parseVersion(global.Options["northd_internal_version"])
	}
}

func (b *Builder) indexBalancerRow(id row.UUID, old, now *row.LoadBalancer) {
	t := &b.north
	var before *parsedRow
	if old != nil {
		parsed := t.parsed[id]
		b.indexServed(parsed, false)
		delete(t.parsed, id)
		unlist(t.rowsByBalancer, parsed.owner, parsed)
		defer b.countProbed(parsed, -1) // after the new row is counted, so that no count passes through zero
		b.edited(b.stir(KindBalancer, parsed.owner), row.PartBalancers)
		before = parsed
	}
	if now != nil {
		parsed := parseRow(now)
		t.parsed[id] = parsed
		b.indexServed(parsed, true)
		t.rowsByBalancer[parsed.owner] = append(t.rowsByBalancer[parsed.owner], parsed)
		b.countProbed(parsed, 1)
		b.edited(b.stir(KindBalancer, parsed.owner), row.PartBalancers)
		if old != nil {
			b.noteMappings(parsed.owner, old.Mappings, now.Mappings)
		}
		if before != nil && before.owner == parsed.owner && slices.Equal(before.addresses(), parsed.addresses()) {
			return
		}
	}
	for _, h := range t.holders[id] {
		if h.kind == KindRouter {
			b.stir(h.kind, h.id)
		}
	}
}

func (b *Builder) countProbed(parsed *parsedRow, delta int) {
	if len(parsed.raw.HealthChecks) == 0 {
		return
	}
	for _, pool := range parsed.pools {
		for _, member := range pool.members {
			places := []api.ID{member.subnet}
			if member.subnet == "" {
				places = parsed.networks // it may be on any subnet of them
			}
			for _, place := range places {
				if tally(b.north.probedSubnets, place, delta) {
					b.touch(about(aboutSubnet, place))
				}
			}
		}
	}
}

func routerID(router *row.Router) api.ID {
	if strings.HasPrefix(router.Name, neutronPrefix) {
		return neutronID(router.Name)
	}
	return api.ID(router.UUID.String())
}

func (b *Builder) indexRouter(_ row.UUID, old, now *row.Router) {
	b.indexRouterPorts(old, now)
	for _, router := range []*row.Router{old, now} {
		if router == nil {
			continue
		}
		id := routerID(router)
		if router == now {
			b.north.routerByID[id] = now
		} else if b.north.routerByID[id] == old {
			delete(b.north.routerByID, id)
		}
		b.attach(holder{KindRouter, id}, router.LoadBalancers, router == now)
		b.touch(about(aboutRouter, id))
		b.edited(b.stir(KindRouter, id), row.PartBFD)
	}
}

func (b *Builder) attach(h holder, rows []row.UUID, attached bool) {
	for _, id := range rows {
		if attached {
			b.north.holders[id] = append(b.north.holders[id], h)
		} else {
			unlist(b.north.holders, id, h)
		}
		b.serve(h.id, b.north.parsed[id], attached)
		b.touch(aboutRow(id) + topic(aboutAttachment))
	}
}

func (b *Builder) indexRouterPort(id row.UUID, old, now *row.RouterPort) {
	if old != nil && b.north.routerPortByName[old.Name] == old {
		delete(b.north.routerPortByName, old.Name)
	}
	if now != nil {
		b.north.routerPortByName[now.Name] = now
	}
	if old == nil || now == nil || old.Name != now.Name || !slices.Equal(old.Networks, now.Networks) || isGatewayPort(old) != isGatewayPort(now) {
		b.replug(old)
		b.replug(now)
	}
	b.chassis.placementChanged = b.chassis.placementChanged || (old != nil && isGatewayPort(old)) || (now != nil && isGatewayPort(now))
	if old != nil && now != nil {
		if !slices.Equal(old.Networks, now.Networks) {
			b.edit(id, KindRouter)
		}
		if from, to := text.Name(old.Status[hostingChassisKey]), text.Name(now.Status[hostingChassisKey]); from != to && b.sources.SB.State == row.Absent {
			b.noteMove(now.Name, from, to)
			b.restartSessions(now.Name, from, to)
		}
		if old.Name == now.Name && maps.Equal(old.ExternalIDs, now.ExternalIDs) {
			return
		}
	}
	b.countRouterPort(old, -1)
	b.countRouterPort(now, 1)
}

func (b *Builder) countRouterPort(port *row.RouterPort, delta int) {
	if port == nil {
		return
	}
	if tally(b.north.routerPortNames, port.Name, delta) {
		b.checkStray(port.Name)
	}
	for subnet := range strings.FieldsSeq(port.ExternalIDs["neutron:subnet_ids"]) {
		networks := b.north.subnetNetworks[api.ID(subnet)]
		if networks == nil {
			networks = map[api.ID]int{}
			b.north.subnetNetworks[api.ID(subnet)] = networks
		}
		if tally(networks, neutronID(port.ExternalIDs["neutron:network_name"]), delta) {
			b.touch(about(aboutSubnet, subnet))
		}
		if len(networks) == 0 {
			delete(b.north.subnetNetworks, api.ID(subnet))
		}
	}
}

func (b *Builder) indexRoute(id row.UUID, old, now *row.Route) {
	b.edit(id, KindRouter)
	count := func(route *row.Route, delta int) {
		if route == nil {
			return
		}
		if subnet := api.ID(route.ExternalIDs["neutron:subnet_id"]); tally(b.north.routedSubnets, subnet, delta) {
			b.touch(about(aboutSubnet, subnet))
		}
	}
	count(now, 1)
	count(old, -1)
}

func (b *Builder) indexSwitch(_ row.UUID, old, now *row.Switch) {
	t := &b.north
	b.indexMembership(old, now)
	if old != nil {
		id := neutronID(old.Name)
		if t.switchByNetwork[id] == old {
			delete(t.switchByNetwork, id)
		}
		b.attach(holder{KindNetwork, id}, old.LoadBalancers, false)
		b.portsChanged(id, now == nil || now.Name != old.Name || !maps.Equal(old.ExternalIDs, now.ExternalIDs) || b.detailsMoved(old, now))
	}
	if now != nil {
		id := neutronID(now.Name)
		t.switchByNetwork[id] = now
		b.attach(holder{KindNetwork, id}, now.LoadBalancers, true)
		b.portsChanged(id, old == nil || now.Name != old.Name)
	}
}

// detailsMoved reports whether a port with details joined or left a switch, as when its localnet port is removed.
func (b *Builder) detailsMoved(old, now *row.Switch) bool {
	detailed := func(ports []row.UUID) []row.UUID {
		return slices.DeleteFunc(slices.Clone(ports), func(id row.UUID) bool { return b.north.details[id] == nil })
	}
	return !slices.Equal(detailed(old.Ports), detailed(now.Ports))
}

// portsChanged drops what is known of a network's ports. An external network has thousands of routers,
// which read only its identity, so that is touched apart.
func (b *Builder) portsChanged(network api.ID, identity bool) {
	if network == "" {
		return
	}
	delete(b.north.networks, network)
	b.stir(KindNetwork, network)
	b.touch(about(aboutPorts, network))
	if identity {
		b.touch(about(aboutNetwork, network))
	}
}
