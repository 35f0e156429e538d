package store

import (
	"strings"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// North holds the northbound rows and their indexes. Switch ports are in the topology.
type North struct {
	Global         row.Table[row.Global]
	BalancerRows   row.Table[row.LoadBalancer]
	balancerGroups row.Table[row.BalancerGroup]
	Checks         row.Table[row.HealthCheck]
	Routers        row.Table[row.Router]
	bfds           row.Table[row.BFD]
	RouterPorts    row.Table[row.RouterPort]
	Routes         row.Table[row.Route]
	Policies       row.Table[row.Policy]
	NATs           row.Table[row.NAT]
	Ranks          row.Table[row.RankedChassis] // both Gateway_Chassis and HA_Chassis
	ChassisGroups  row.Table[row.ChassisGroup]
	QoS            row.Table[row.QoS]
	switches       row.Table[row.Switch]
	Details        row.Table[row.PortDetail]
	portGroups     row.Table[row.PortGroup]
	ACLs           row.Table[row.ACL]
	ACLLabels      row.Table[row.ACLLabel]
	addressSets    row.Table[row.AddressSet]

	// LoadedAt is when the last of the parts that the API is compared with arrived.
	LoadedAt time.Time
	// WholeAt is when the last of all parts arrived.
	WholeAt time.Time

	RowsByBalancer   map[api.ID][]*row.LoadBalancer
	RouterByID       map[api.ID]*row.Router
	RouterPortByName map[string]*row.RouterPort
	RouterOfPort     map[row.UUID]api.ID
	SwitchByNetwork  map[api.ID]*row.Switch
	// PeerOf holds the switch port that each router port, by name, is plugged into.
	PeerOf map[string]*row.SwitchPort
	// holders lists the networks, routers and groups of load balancers that each load balancer row is attached to.
	holders     map[row.UUID][]holder
	groupsOfACL map[row.UUID][]string
	// staleGroups holds the latest rows of the port groups that the update at hand has changed; nil for one that is gone.
	staleGroups map[string]*row.PortGroup
	// SubnetNetworks lists the networks that router ports place each subnet on, once for each port.
	SubnetNetworks map[api.ID]map[api.ID]int
	// ProbedSubnets counts the rows with health checks that have a member on a subnet, or that name only its network.
	ProbedSubnets map[api.ID]int
	// RoutedSubnets counts the default routes that Neutron made for each subnet.
	RoutedSubnets map[api.ID]int
	// SubnetHops counts the same by their next hops.
	SubnetHops map[api.ID]map[string]int
	Twins      Twins
}

func newNorth() North {
	return North{
		RowsByBalancer: map[api.ID][]*row.LoadBalancer{}, RouterByID: map[api.ID]*row.Router{}, RouterPortByName: map[string]*row.RouterPort{},
		RouterOfPort: map[row.UUID]api.ID{}, SwitchByNetwork: map[api.ID]*row.Switch{}, PeerOf: map[string]*row.SwitchPort{},
		holders: map[row.UUID][]holder{}, groupsOfACL: map[row.UUID][]string{}, staleGroups: map[string]*row.PortGroup{},
		SubnetNetworks: map[api.ID]map[api.ID]int{}, ProbedSubnets: map[api.ID]int{}, RoutedSubnets: map[api.ID]int{},
		SubnetHops: map[api.ID]map[string]int{}, Twins: newTwins(),
	}
}

// NorthChanges holds those changes of an update that mean something in themselves, beyond the state that they leave.
type NorthChanges struct {
	Global        []Change[row.Global]
	BalancerRows  []Change[row.LoadBalancer]
	RouterPorts   []Change[row.RouterPort]
	BFDs          []Change[row.BFD]
	Ranks         []Change[row.RankedChassis]
	ChassisGroups []Change[row.ChassisGroup]
	Details       []Change[row.PortDetail]
}

// ApplyNorth stores the rows of a northbound update.
func (s *Store) ApplyNorth(rows *row.Changes) (changes NorthChanges) {
	t := &s.North
	changes.Global = apply(s, &t.Global, rows.Global, s.indexGlobal)
	changes.BalancerRows = apply(s, &t.BalancerRows, rows.LoadBalancers, s.indexBalancerRow)
	apply(s, &t.balancerGroups, rows.BalancerGroups, s.indexBalancerGroup)
	apply(s, &t.Checks, rows.HealthChecks, func(c Change[row.HealthCheck]) { s.noteEditedReaders(&s.Balancers.List, c.ID) })
	apply(s, &t.Routers, rows.Routers, s.indexRouter)
	changes.RouterPorts = apply(s, &t.RouterPorts, rows.RouterPorts, s.indexRouterPort)
	changes.BFDs = apply(s, &t.bfds, rows.BFDs, nil)
	apply(s, &t.Routes, rows.Routes, s.indexRoute)
	apply(s, &t.Policies, rows.Policies, nil)
	apply(s, &t.NATs, rows.NATs, nil)
	changes.Ranks = append(apply(s, &t.Ranks, rows.GatewayChassis, nil), apply(s, &t.Ranks, rows.GroupChassis, nil)...)
	changes.ChassisGroups = apply(s, &t.ChassisGroups, rows.ChassisGroups, nil)
	apply(s, &t.QoS, rows.QoS, nil)
	apply(s, &t.switches, rows.Switches, s.indexSwitch)
	s.applySwitchPorts(rows.SwitchPorts)
	changes.Details = apply(s, &t.Details, rows.PortDetails, s.indexDetail)
	s.applyLabels(rows.PortLabels)
	apply(s, &t.portGroups, rows.PortGroups, s.indexGroup)
	apply(s, &t.ACLs, rows.ACLs, func(c Change[row.ACL]) { s.markGroupsOf(c.ID) })
	apply(s, &t.ACLLabels, rows.ACLLabels, func(c Change[row.ACLLabel]) { s.markGroupsOf(c.ID) })
	apply(s, &t.addressSets, rows.AddressSets, s.indexAddressSet)
	s.refreshGroups()
	return changes
}

// SetNorthLink records the condition of the northbound database, once the rows that came with it are stored.
func (s *Store) SetNorthLink(link row.Link) {
	was := s.Sources.NB
	link.Loaded |= was.Loaded & row.PartNames // they may have come by a connection of their own
	if arrived := link.Loaded &^ was.Loaded; arrived&(row.PartBalancers|row.PartBFD) != 0 {
		s.North.LoadedAt, s.Balancers.AllStale, s.Routers.AllStale = s.Now, true, true
	}
	if link.Loaded.Has(row.PartsNorth) && !was.Loaded.Has(row.PartsNorth) {
		s.North.WholeAt = s.Now
	}
	// A source reports the server's schema just before it asks for the rows.
	asking := func(link row.Link) bool { return link.State == row.Connecting && link.Schema != "" }
	answered := asking(was) && link.State == row.Live
	if asking(link) || (link.State != was.State && !answered) {
		s.Sources.Watched = s.Now
	}
	s.Sources.NB = link
}

// Identity is zero until the NB_Global row has loaded.
func (s *Store) Identity() (identity cloud.Identity) {
	for id, global := range s.North.Global {
		identity.NB = id.String()
		if mac := global.Options["svc_monitor_mac"]; mac != "" {
			identity.Mark = global.Options["mac_prefix"] + " " + mac
		}
	}
	return identity
}

// DefaultACLDrop reports whether NB_Global has switches drop what no ACL matches.
func (t *North) DefaultACLDrop() bool {
	for _, global := range t.Global {
		return strings.EqualFold(global.Options["default_acl_drop"], "true")
	}
	return false
}

// Evacuated returns the chassis that NB_Global marks as drained, each with the row that it had then.
func (t *North) Evacuated() map[text.Name]row.UUID {
	marks := map[text.Name]row.UUID{}
	for _, global := range t.Global {
		for name, then := range global.Drained() {
			marks[text.Name(name)] = then
		}
	}
	return marks
}

func (s *Store) indexGlobal(Change[row.Global]) {
	for _, global := range s.North.Global {
		s.Northd = cloud.ParseVersion(global.Options["northd_internal_version"])
	}
}

// noteEdited notes a change to an object's configuration, unless the part that holds its rows is only now loading.
func (s *Store) noteEdited(object *Object, part row.Part) {
	if s.Sources.NB.Loaded.Has(part) {
		object.Changed, object.Edited = s.Now, true
	}
}

// noteEditedReaders does so for the objects of a list that read a row.
func (s *Store) noteEditedReaders(list *List, id row.UUID) {
	for reader := range list.Graph.Readers(keyRow.Of(id)) {
		s.noteEdited(list.Objects[reader], row.PartsNorth)
	}
}
