package cloud

import (
	"net/netip"
	"slices"
	"strings"

	"go4.org/netipx"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Reach returns the snapshot as the evaluator sees it. It remembers what it has parsed, so each goroutine takes its own.
func (s *Snapshot) Reach() reach.Cloud { return newLookup(s, &s.topology, nil) }

// lookup implements reach.Cloud. Every read of a path goes through it, by key.
type lookup struct {
	cloud    *Snapshot
	topology *topology
	// reading is told what is read, while the builder derives an object. It is nil on a finished snapshot.
	reading *[]topic
	// judged is the load balancer that is being derived, and so is not in the snapshot yet.
	judged *Balancer

	ports     map[api.ID]*reach.Port
	groups    map[string]*reach.Group
	switches  map[api.ID]*reach.Switch
	routers   map[api.ID]*reach.Router
	balancers map[*parsedRow]*reach.Balancer
	served    map[place][]*reach.Balancer
	owners    map[place][]*reach.Port
	sets      map[string]*netipx.IPSet
	// large holds the groups with many ports, which many objects' paths cross.
	large map[string]*reach.Group
}

func newLookup(cloud *Snapshot, topology *topology, reading *[]topic) *lookup {
	return &lookup{
		cloud: cloud, topology: topology, reading: reading,
		ports: map[api.ID]*reach.Port{}, groups: map[string]*reach.Group{}, switches: map[api.ID]*reach.Switch{},
		routers: map[api.ID]*reach.Router{}, balancers: map[*parsedRow]*reach.Balancer{}, sets: map[string]*netipx.IPSet{},
		served: map[place][]*reach.Balancer{}, owners: map[place][]*reach.Port{}, large: map[string]*reach.Group{},
	}
}

// startOn forgets what was parsed for the last object, so that the next one's reads are all noted.
// Address sets and large groups stay, and are noted each time.
func (l *lookup) startOn(judged *Balancer) *lookup {
	l.judged = judged
	clear(l.ports)
	clear(l.groups)
	clear(l.switches)
	clear(l.routers)
	clear(l.balancers)
	clear(l.served)
	clear(l.owners)
	return l
}

func (l *lookup) read(t topic) {
	if l.reading != nil {
		*l.reading = append(*l.reading, t)
	}
}

func remembered[Key comparable, Value any](memory map[Key]Value, key Key, build func() Value) Value {
	value, known := memory[key]
	if !known {
		value = build()
		memory[key] = value
	}
	return value
}

func (l *lookup) Blind() string {
	switch nb := l.cloud.Sources.NB; {
	case nb.Current(row.PartsNorth):
		return ""
	case nb.State == row.Stale:
		return "OVN's data is stale"
	}
	return "OVN not read"
}

func (l *lookup) Switch(id api.ID) *reach.Switch {
	return remembered(l.switches, id, func() *reach.Switch {
		l.read(about(aboutWiring, id))
		network := l.cloud.Network(id)
		if network == nil {
			return nil
		}
		outline := network.wiring.outline
		for _, rule := range network.wiring.rules {
			outline.Rules = append(outline.Rules, l.rule(rule.acl, rule.group))
		}
		return &outline
	})
}

func (l *lookup) rows(id api.ID) portRows {
	l.read(about(aboutSwitchPort, id))
	if raw := l.topology.portByName.get(id); raw != nil {
		return l.topology.ports.get(raw.UUID)
	}
	return portRows{}
}

func (l *lookup) Port(id api.ID) *reach.Port {
	return remembered(l.ports, id, func() *reach.Port {
		rows := l.rows(id)
		if rows.raw == nil {
			return nil
		}
		port := &reach.Port{
			ID: id, Name: text.Name(rows.notes().Name), Network: rows.network, Type: reach.PortType(rows.raw.Type),
			Disabled: isOff(rows.raw.Enabled), Groups: slices.Sorted(slices.Values(rows.groups)),
		}
		if rows.detail != nil || rows.label != nil {
			port.Subnets = rows.cidrs()
		}
		port.MAC, port.Addresses, port.Allowed = parseAddresses(rows.raw)
		return port
	})
}

func isOff(enabled *bool) bool { return enabled != nil && !*enabled }

func (l *lookup) PortsAt(id api.ID, address netip.Addr) []*reach.Port {
	return remembered(l.owners, place{id, address}, func() []*reach.Port { return l.portsAt(id, address) })
}

func (l *lookup) portsAt(id api.ID, address netip.Addr) []*reach.Port {
	l.read(place{id, address}.topic(aboutOwners))
	network := l.cloud.Network(id)
	if network == nil {
		return nil
	}
	var ports []*reach.Port
	for _, o := range network.wiring.owners.of(address) {
		if port := l.Port(api.ID(o.port.Name)); port != nil {
			ports = append(ports, port)
		}
	}
	return ports
}

const manyPorts = 32

func (l *lookup) Group(name string) *reach.Group {
	return remembered(l.groups, name, func() *reach.Group {
		l.read(about(aboutRules, name))
		rows := l.topology.groups.get(name)
		if rows == nil || l.large[name] != nil {
			return l.large[name]
		}
		group := &reach.Group{Name: name, Rules: make([]*reach.Rule, len(rows.acls))}
		for i, acl := range rows.acls {
			group.Rules[i] = l.rule(acl, name)
		}
		if len(rows.raw.Ports) >= manyPorts {
			l.large[name] = group
		}
		return group
	})
}

func (l *lookup) rule(acl *row.ACL, group string) *reach.Rule {
	match := acl.Match
	if acl.Unreadable != "" {
		match = "" // which cannot be read either, and so decides nothing
	}
	return &reach.Rule{
		Row: acl.UUID, ID: l.topology.ruleIDs.get(acl.UUID), Group: group, Direction: reach.Direction(acl.Direction),
		Tier: acl.Tier, Priority: acl.Priority, Action: reach.Action(acl.Action),
		AfterBalancing: strings.EqualFold(acl.Options.AfterBalancing, "true"), Match: reach.ParseMatch(match),
	}
}

func (l *lookup) AddressSet(name string) *netipx.IPSet {
	group, ofIPv4 := strings.CutSuffix(name, "_ip4")
	group, ofIPv6 := strings.CutSuffix(group, "_ip6")
	l.read(about(aboutAddressSet, name))
	l.read(about(aboutAddressSet, group))
	return remembered(l.sets, name, func() *netipx.IPSet {
		var set netipx.IPSetBuilder
		if rows := l.topology.groups.get(group); rows != nil && ofIPv4 != ofIPv6 {
			l.addGroup(&set, rows.raw, ofIPv4)
		} else if raw := l.topology.addressSets.get(name); raw != nil {
			for _, prefix := range parsePrefixes(raw.Addresses) {
				set.AddPrefix(prefix.Masked())
			}
		} else {
			return nil
		}
		built, _ := set.IPSet() // fails only for invalid input, and all was parsed
		return built
	})
}

func (l *lookup) addGroup(set *netipx.IPSetBuilder, group *row.PortGroup, ipv4 bool) {
	for _, id := range group.Ports {
		if port := l.topology.ports.get(id).raw; port != nil {
			_, addresses, _ := parseAddresses(port)
			for _, address := range addresses {
				if address.Is4() == ipv4 {
					set.Add(address)
				}
			}
		}
	}
}

// Host rests on the port's binding, or without one on the northbound database's copy of whether it is up.
func (l *lookup) Host(id api.ID) reach.Host {
	port := l.rows(id).raw
	switch sb := l.cloud.Sources.SB; {
	case port == nil:
		return reach.Host{State: reach.HostNone}
	case slices.Contains([]reach.PortType{reach.PortLocal, reach.PortLocalnet, reach.PortRouter}, reach.PortType(port.Type)):
		return reach.Host{State: reach.HostUp} // these are on every chassis
	case sb.Current(row.PartHosting|row.PartPorts) && l.topology.bindings.get(id) != nil:
		return l.boundHost(l.topology.bindings.get(id))
	case port.Up == nil || sb.State == row.Stale || (*port.Up && port.Type == string(reach.PortVirtual)):
		return reach.Host{}
	case *port.Up:
		return reach.Host{State: reach.HostUp}
	}
	return reach.Host{State: reach.HostNone}
}

func (l *lookup) boundHost(binding *row.PortBinding) reach.Host {
	host := reach.Host{Chassis: l.topology.chassis.get(binding.Chassis), Parent: api.ID(binding.VirtualParent)}
	if host.Chassis == "" {
		host.State = reach.HostNone
		return host
	}
	l.read(about(aboutChassis, host.Chassis))
	// A switch whose controller has died may go on forwarding, and a port that is not up yet may be about to be.
	if l.cloud.HostNamed(host.Chassis).Running() && !isOff(binding.Up) {
		host.State = reach.HostUp
	}
	return host
}

func (l *lookup) Neighbour(routerPort string, address netip.Addr) *reach.Neighbour {
	for _, learnt := range l.neighbours(routerPort) {
		if learnt.address == address {
			return &learnt.Neighbour
		}
	}
	return nil
}

func (l *lookup) neighbours(routerPort string) []neighbour {
	l.read(about(aboutNeighbours, routerPort))
	return l.topology.neighbours.get(routerPort)
}
