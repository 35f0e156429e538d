package store

import (
	"iter"
	"net/netip"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/deps"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// South holds the southbound rows and their indexes.
type South struct {
	global       row.Table[row.SouthGlobal]
	Chassis      row.Table[row.Chassis]
	heartbeats   row.Table[row.Heartbeat]
	bindings     row.Table[row.Binding]
	portBindings row.Table[row.PortBinding]
	macBindings  row.Table[row.MACBinding]
	sessions     row.Table[row.Session]
	probes       row.Table[row.Probe]
	connections  row.Table[row.Connection]
	permissions  row.Table[row.Permission]

	// BindingOf holds each gateway's binding, by the name of its router port.
	BindingOf    map[string]*row.Binding
	probesByPort map[api.ID][]*row.Probe
	// hosts counts the chassis by their names and hostnames.
	hosts map[string]int
}

func newSouth() South {
	return South{BindingOf: map[string]*row.Binding{}, probesByPort: map[api.ID][]*row.Probe{}, hosts: map[string]int{}}
}

// SouthChanges is NorthChanges for the southbound database.
type SouthChanges struct {
	Global       []Change[row.SouthGlobal]
	Chassis      []Change[row.Chassis]
	Heartbeats   []Change[row.Heartbeat]
	Bindings     []Change[row.Binding]
	PortBindings []Change[row.PortBinding]
	Sessions     []Change[row.Session]
	Probes       []Change[row.Probe]
}

// ApplySouth stores the rows of a southbound update.
func (s *Store) ApplySouth(rows *row.Changes) (changes SouthChanges) {
	t := &s.South
	changes.Global = apply(s, &t.global, rows.SouthGlobal, nil)
	hadChassis := len(t.Chassis) > 0
	changes.Chassis = apply(s, &t.Chassis, rows.Chassis, s.indexChassis)
	if hadChassis != (len(t.Chassis) > 0) {
		s.Balancers.AllStale = true // with no chassis left, no probe runs
	}
	changes.Heartbeats = apply(s, &t.heartbeats, rows.Heartbeats, nil)
	changes.Bindings = apply(s, &t.bindings, rows.Bindings, s.indexBinding)
	changes.PortBindings = apply(s, &t.portBindings, rows.PortBindings, s.indexPortBinding)
	apply(s, &t.macBindings, rows.MACBindings, s.indexNeighbour)
	changes.Sessions = apply(s, &t.sessions, rows.Sessions, nil)
	changes.Probes = apply(s, &t.probes, rows.Probes, s.indexProbe)
	apply(s, &t.connections, rows.Connections, nil)
	apply(s, &t.permissions, rows.Permissions, nil)
	return changes
}

// Access says what the southbound database lets a chassis write.
func (t *South) Access() cloud.Access {
	var access cloud.Access
	for _, connection := range t.connections {
		access.Restricted = access.Restricted || connection.Role != ""
	}
	for _, permission := range t.permissions {
		access.BFDWritable = access.BFDWritable || permission.Table == "BFD"
	}
	return access
}

// Sequence is SB_Global's nb_cfg.
func (t *South) Sequence() int {
	for _, global := range t.global {
		return global.Sequence
	}
	return 0
}

// ChassisAnswer reports whether the controllers copy nb_cfg to Chassis_Private. A large cloud may turn that off.
func (t *South) ChassisAnswer() bool {
	for _, global := range t.global {
		return !strings.EqualFold(global.Options.ChassisAnswer, "false")
	}
	return true
}

// NorthdLag is how many steps of nb_cfg northd has yet to copy south.
func (s *Store) NorthdLag() int {
	for _, global := range s.North.Global {
		return max(0, global.Sequence-s.South.Sequence())
	}
	return 0
}

// ChassisName returns the name in a Chassis row; it is empty if there is no such row.
func (s *Store) ChassisName(id row.UUID) text.Name { return s.Topology.ChassisNames.Get(id) }

// BoundTo names the chassis that has claimed a switch port, if any has, and notes that it was read.
func (s *Store) BoundTo(port api.ID) text.Name {
	s.Reads.Add(keySwitchPort.Of(port))
	if binding := s.Topology.Bindings.Get(port); binding != nil {
		return s.ChassisName(binding.Chassis)
	}
	return ""
}

// Probe returns the Service_Monitor row of a backend, or nil, and notes that it was read.
func (s *Store) Probe(port api.ID, backend netip.AddrPort, protocol api.Protocol) *row.Probe {
	s.Reads.Add(keyProbes.Of(port))
	for _, probe := range s.South.probesByPort[port] {
		if probe.Port != int(backend.Port()) {
			continue
		}
		sameProtocol := strings.EqualFold(probe.Protocol, string(protocol)) || (probe.Protocol == "" && protocol == api.TCP)
		if address, _ := row.ParseAddress(probe.IP); sameProtocol && address == backend.Addr() {
			return probe
		}
	}
	return nil
}

// Probing yields the load balancers that read the probes of a switch port.
func (s *Store) Probing(port api.ID) iter.Seq[api.ID] {
	return s.Balancers.Graph.Readers(keyProbes.Of(port))
}

func (s *Store) indexChassis(c Change[row.Chassis]) {
	s.countHost(c)
	if c.New == nil {
		s.Topology.ChassisNames.Delete(c.ID)
	} else {
		s.Topology.ChassisNames.Set(c.ID, text.Name(c.New.Name))
	}
}

func (s *Store) indexBinding(c Change[row.Binding]) {
	port := func(binding *row.Binding) string { return row.BoundRouterPort(binding.Port) }
	Rekey(s.South.BindingOf, c, port)
	for binding := range c.Sides {
		s.Invalidate(KeyHosting.Of(port(binding)))
	}
}

func (s *Store) indexPortBinding(c Change[row.PortBinding]) {
	port := func(binding *row.PortBinding) api.ID { return api.ID(binding.Port) }
	rekeyShared(&s.Topology.Bindings, c, port)
	for binding := range c.Sides {
		s.Invalidate(keySwitchPort.Of(port(binding)))
	}
}

func (s *Store) indexNeighbour(c Change[row.MACBinding]) {
	for binding, isNew := range c.Sides {
		address, _ := row.ParseAddress(binding.IP)
		mac, _ := reach.ParseMAC(binding.MAC)
		deps.Relist(&s.Topology.Neighbours, binding.Port, cloud.Neighbour{Address: address, Neighbour: reach.Neighbour{Row: c.ID, MAC: mac, Stamp: binding.Stamp}}, isNew)
	}
}

func (s *Store) indexProbe(c Change[row.Probe]) {
	for probe, isNew := range c.Sides {
		port := api.ID(probe.SwitchPort)
		if isNew {
			s.South.probesByPort[port] = append(s.South.probesByPort[port], probe)
		} else {
			deps.Unlist(s.South.probesByPort, port, probe)
		}
		s.Invalidate(keyProbes.Of(port))
	}
}
