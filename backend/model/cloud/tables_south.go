package cloud

import (
	"net/netip"
	"strings"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// southTables holds the southbound rows, and the indexes that derivation reads.
type southTables struct {
	global       row.Table[row.SouthGlobal]
	chassis      row.Table[row.Chassis]
	heartbeats   row.Table[row.Heartbeat]
	bindings     row.Table[row.Binding]
	portBindings row.Table[row.PortBinding]
	macBindings  row.Table[row.MACBinding]
	sessions     row.Table[row.Session]
	probes       row.Table[row.Probe]
	connections  row.Table[row.Connection]
	permissions  row.Table[row.Permission]

	bindingByPort map[string]*row.Binding
	probesByPort  map[api.ID][]*row.Probe
}

func newSouthTables() southTables {
	return southTables{
		bindingByPort: map[string]*row.Binding{}, probesByPort: map[api.ID][]*row.Probe{},
	}
}

// South applies an update from the southbound database.
func (b *Builder) South(update row.Update, now time.Time) {
	b.now, b.changed = now, true
	changes, t := &update.Changes, &b.south
	store(b, &t.global, changes.SouthGlobal, b.indexSouthGlobal)
	store(b, &t.chassis, changes.Chassis, b.indexChassis)
	store(b, &t.heartbeats, changes.Heartbeats, b.indexHeartbeat)
	store(b, &t.bindings, changes.Bindings, b.indexBinding)
	store(b, &t.portBindings, changes.PortBindings, b.indexPortBinding)
	store(b, &t.macBindings, changes.MACBindings, b.indexNeighbour)
	store(b, &t.sessions, changes.Sessions, b.trackSouth)
	store(b, &t.probes, changes.Probes, b.indexProbe)
	store(b, &t.connections, changes.Connections, nil)
	store(b, &t.permissions, changes.Permissions, nil)
	b.sources.SB = update.Link
}

func (t *southTables) access() Access {
	var access Access
	for _, connection := range t.connections {
		access.Restricted = access.Restricted || connection.Role != ""
	}
	for _, permission := range t.permissions {
		access.BFDWritable = access.BFDWritable || permission.Table == "BFD"
	}
	return access
}

func (b *Builder) indexBinding(_ row.UUID, old, now *row.Binding) {
	b.chassis.placementChanged = true
	for _, binding := range []*row.Binding{old, now} {
		if binding == nil {
			continue
		}
		port := strings.TrimPrefix(binding.Port, "cr-")
		if binding == now {
			b.south.bindingByPort[port] = now
		} else if b.south.bindingByPort[port] == old {
			delete(b.south.bindingByPort, port)
			if now == nil {
				delete(b.chassis.moves, port)
				b.restartSessions(port, b.chassisName(old.Chassis), "")
			}
		}
		b.touch(about(aboutHosting, port))
		if binding == now && old != nil && old.Chassis != now.Chassis {
			b.noteMove(port, b.lastActive(port, old.Chassis), b.chassisName(now.Chassis))
			b.restartSessions(port, b.chassisName(old.Chassis), b.chassisName(now.Chassis))
			b.noteClaim(port, b.chassisName(now.Chassis))
		}
	}
}

// boundTo names the chassis that has claimed a switch port, if any has. The caller notes the dependency.
func (b *Builder) boundTo(port api.ID) text.Name {
	if binding := b.topology.bindings.get(port); binding != nil {
		return b.chassisName(binding.Chassis)
	}
	return ""
}

func (b *Builder) chassisName(id row.UUID) text.Name {
	if chassis := b.south.chassis[id]; chassis != nil {
		return text.Name(chassis.Name)
	}
	return ""
}

func (b *Builder) indexProbe(_ row.UUID, old, now *row.Probe) {
	if old != nil {
		unlist(b.south.probesByPort, api.ID(old.SwitchPort), old)
		b.touch(about(aboutProbes, old.SwitchPort))
	}
	if now != nil {
		port := api.ID(now.SwitchPort)
		b.south.probesByPort[port] = append(b.south.probesByPort[port], now)
		b.touch(about(aboutProbes, port))
	}
	if old != nil && now != nil && old.Status != now.Status {
		b.noteProbe(now)
	}
}

// probe returns the Service_Monitor row of a backend, or nil.
func (b *Builder) probe(port api.ID, backend netip.AddrPort, protocol api.Protocol) *row.Probe {
	b.read(about(aboutProbes, port))
	for _, probe := range b.south.probesByPort[port] {
		if probe.Port != int(backend.Port()) {
			continue
		}
		sameProtocol := strings.EqualFold(probe.Protocol, string(protocol)) || (probe.Protocol == "" && protocol == api.TCP)
		if address, _ := parseAddress(probe.IP); sameProtocol && address == backend.Addr() {
			return probe
		}
	}
	return nil
}
