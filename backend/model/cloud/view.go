package cloud

import (
	"net/netip"
	"slices"
	"strings"

	"go4.org/netipx"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/deps"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// View is a snapshot as the evaluator sees it. It remembers what it has parsed, so each goroutine takes its own.
//
// Every answer notes the keys that it rests on, and ChangedKeys says which keys differ between two snapshots.
// A method that starts to read something new needs a key in both places.
type View struct {
	cloud *Snapshot
	reads *deps.Reads

	ports     cache[api.ID, *reach.Port]
	groups    cache[string, *reach.Group]
	sets      cache[string, *netipx.IPSet]
	switches  cache[api.ID, *reach.Switch]
	routers   cache[api.ID, *reach.Router]
	balancers cache[*row.LoadBalancer, *reach.Balancer]
	tenants   *netipx.IPSet
}

// View returns the snapshot as the evaluator sees it.
func (s *Snapshot) View() *View { return &View{cloud: s} }

// ViewNoting returns a view that notes what it reads.
func (s *Snapshot) ViewNoting(reads *deps.Reads) *View { return &View{cloud: s, reads: reads} }

// Trim forgets what is cheap to parse again. Call it between objects, or the view comes to hold the whole cloud, parsed.
func (v *View) Trim() {
	v.ports.trim()
	v.groups.trim()
	v.sets.trim()
	v.switches.trim()
	v.routers.trim()
	v.balancers.trim()
}

// cache remembers parsed values. It keeps the large ones for good: many objects of one tenant share them.
type cache[Key comparable, Value any] struct{ small, large map[Key]Value }

const (
	largeSize = 32
	smallKept = 512
)

// get parses a value unless it is known. parse also says how many parts the value has.
func (c *cache[Key, Value]) get(key Key, parse func() (value Value, size int)) Value {
	if value, known := c.small[key]; known {
		return value
	}
	if value, known := c.large[key]; known {
		return value
	}
	if c.small == nil {
		c.small, c.large = map[Key]Value{}, map[Key]Value{}
	}
	value, size := parse()
	if size < largeSize {
		c.small[key] = value
	} else {
		c.large[key] = value
	}
	return value
}

func (c *cache[Key, Value]) trim() {
	if len(c.small) > smallKept {
		clear(c.small)
	}
}

// Sources returns the condition of the snapshot's sources.
func (v *View) Sources() *Sources {
	v.reads.Add(keySources)
	return &v.cloud.Sources
}

// Blind implements reach.Cloud.
func (v *View) Blind() string {
	switch sources := v.Sources(); {
	case sources.PathsCurrent():
		return ""
	case sources.NB.State == row.Stale:
		return "OVN's data is stale"
	}
	return "OVN not read"
}

// Switch implements reach.Cloud.
func (v *View) Switch(id api.ID) *reach.Switch {
	v.reads.Add(keySwitch.Of(id))
	return v.switches.get(id, func() (*reach.Switch, int) {
		network := v.cloud.Network(id)
		if network == nil {
			return nil, 0
		}
		outline := network.Wiring.Outline
		for _, rule := range network.Wiring.Rules {
			outline.Rules = append(outline.Rules, rule.parse(rule.Group))
		}
		outline.DropsByDefault = v.cloud.DefaultACLDrop && network.Wiring.Filtered
		return &outline, len(outline.Rules)
	})
}

// Port implements reach.Cloud.
func (v *View) Port(id api.ID) *reach.Port {
	v.reads.Add(keyPort.Of(id))
	return v.ports.get(id, func() (*reach.Port, int) {
		rows := v.cloud.Topology.PortNamed(string(id))
		if rows.Raw == nil {
			return nil, 0
		}
		port := &reach.Port{
			ID: id, Name: text.Name(rows.Notes().Name), Network: rows.Network, Type: reach.PortType(rows.Raw.Type),
			Disabled: isOff(rows.Raw.Enabled), Groups: slices.Clone(rows.Groups), Subnets: rows.CIDRs(),
		}
		slices.Sort(port.Groups)
		port.MAC, port.Addresses, port.Allowed = ParseAddresses(rows.Raw)
		return port, len(port.Allowed)
	})
}

func isOff(enabled *bool) bool { return enabled != nil && !*enabled }

func isTrue(option string) bool { return strings.EqualFold(option, "true") }

// PortsAt implements reach.Cloud.
func (v *View) PortsAt(id api.ID, address netip.Addr) []*reach.Port {
	v.reads.Add(keyOwners.Of(Place{id, address}))
	network := v.cloud.Network(id)
	if network == nil {
		return nil
	}
	var ports []*reach.Port
	for _, owner := range network.Wiring.Owners.Of(address) {
		if port := v.Port(api.ID(owner.Port.Name)); port != nil {
			ports = append(ports, port)
		}
	}
	return ports
}

// Group implements reach.Cloud.
func (v *View) Group(name string) *reach.Group {
	v.reads.Add(keyRules.Of(name))
	return v.groups.get(name, func() (*reach.Group, int) {
		rows := v.cloud.Topology.Groups.Get(name)
		if rows == nil {
			return nil, 0
		}
		group := &reach.Group{Name: name, Rules: make([]*reach.Rule, len(rows.Rules))}
		for i, rule := range rows.Rules {
			group.Rules[i] = rule.parse(name)
		}
		return group, len(group.Rules)
	})
}

func (r RuleRows) parse(group string) *reach.Rule {
	acl, match := r.ACL, r.ACL.Match
	if acl.Unreadable != "" {
		match = "" // which cannot be read either, and so decides nothing
	}
	rule := &reach.Rule{
		Row: acl.UUID, Group: group, Direction: reach.Direction(acl.Direction), Tier: acl.Tier, Priority: acl.Priority, Action: reach.Action(acl.Action),
		AfterBalancing: isTrue(acl.Options.AfterBalancing), Match: reach.ParseMatch(match),
	}
	if r.Label != nil {
		rule.ID = api.ID(r.Label.ExternalIDs.Rule)
	}
	return rule
}

// AddressSet implements reach.Cloud.
func (v *View) AddressSet(name string) *netipx.IPSet {
	group, ofIPv4 := strings.CutSuffix(name, "_ip4")
	group, ofIPv6 := strings.CutSuffix(group, "_ip6")
	v.reads.Add(keyAddresses.Of(name))
	v.reads.Add(keyAddresses.Of(group))
	return v.sets.get(name, func() (*netipx.IPSet, int) {
		var prefixes []netip.Prefix
		if rows := v.cloud.Topology.Groups.Get(group); rows != nil && ofIPv4 != ofIPv6 {
			prefixes = v.groupAddresses(rows.Raw, ofIPv4)
		} else if raw := v.cloud.Topology.AddressSets.Get(name); raw != nil {
			prefixes = row.ParsePrefixes(raw.Addresses)
		} else {
			return nil, 0
		}
		var builder netipx.IPSetBuilder
		for _, prefix := range prefixes {
			builder.AddPrefix(prefix.Masked())
		}
		set, _ := builder.IPSet() // fails only for invalid input, and all was parsed
		return set, len(prefixes)
	})
}

func (v *View) groupAddresses(group *row.PortGroup, ipv4 bool) (prefixes []netip.Prefix) {
	for _, id := range group.Ports {
		if port := v.cloud.Topology.Ports.Get(id).Raw; port != nil {
			_, addresses, _ := ParseAddresses(port)
			for _, address := range addresses {
				if address.Is4() == ipv4 {
					prefixes = append(prefixes, netip.PrefixFrom(address, address.BitLen()))
				}
			}
		}
	}
	return prefixes
}

// Host implements reach.Cloud. It rests on the port's binding, or without one on the northbound database's copy of whether it is up.
func (v *View) Host(id api.ID) reach.Host {
	v.reads.Add(keyPort.Of(id))
	port, binding := v.cloud.Topology.PortByName.Get(id), v.cloud.Topology.Bindings.Get(id)
	switch sb := &v.Sources().SB; {
	case port == nil:
		return reach.Host{State: reach.HostNone}
	case slices.Contains([]reach.PortType{reach.PortLocal, reach.PortLocalnet, reach.PortRouter}, reach.PortType(port.Type)):
		return reach.Host{State: reach.HostUp} // these are on every chassis
	case binding != nil && sb.Current(row.PartHosting|row.PartPorts):
		return v.boundHost(binding)
	case port.Up == nil || sb.State == row.Stale || (*port.Up && port.Type == string(reach.PortVirtual)):
		return reach.Host{}
	case *port.Up:
		return reach.Host{State: reach.HostUp}
	}
	return reach.Host{State: reach.HostNone}
}

func (v *View) boundHost(binding *row.PortBinding) reach.Host {
	v.reads.Add(keyChassis.Of(binding.Chassis))
	host := reach.Host{Chassis: v.cloud.Topology.ChassisNames.Get(binding.Chassis), Parent: api.ID(binding.VirtualParent)}
	if host.Chassis == "" {
		host.State = reach.HostNone
		return host
	}
	chassis := v.cloud.HostNamed(host.Chassis)
	host.Doubt, host.Contested = chassis.PathDoubt(), chassis != nil && chassis.Contested
	// A switch whose controller has died may go on forwarding, and a port that is not up yet may be about to be.
	switch {
	case chassis.NotForwarding() != nil:
		host.State = reach.HostDown
	case chassis.Fault(text.Name(binding.Port), TapDown) != nil:
		host.State = reach.HostTapDown
	case chassis.Running() && host.Doubt == reach.DoubtUnseen && !isOff(binding.Up):
		host.State = reach.HostUp
	}
	return host
}

// Bridges implements reach.Cloud.
func (v *View) Bridges(name, physnet text.Name) bool {
	chassis := v.chassis(name)
	return chassis == nil || chassis.Raw == nil || slices.Contains(chassis.Physnets, physnet)
}
