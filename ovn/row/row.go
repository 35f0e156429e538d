// Package row holds the OVN rows that ovnsight reads, as plain values, and the writes that it may ask for.
// It does no I/O. A row is immutable once it has been handed on: a change makes a new one.
// Rows share equal maps and sets, so to modify one would change other rows too.
//
// The ovsdb tags name the monitored columns. A column or table that the server lacks reads as its zero value,
// and so do an unset optional column and a column that refers to rows of a part that was not asked for.
// A map column may be read into a struct, whose key tags name the only keys that are kept: a map for each row of
// a large table would cost more memory than all the rest. One that embeds OtherKeys keeps every key.
package row

import (
	"bytes"
	"maps"
	"reflect"

	"github.com/google/uuid"
)

// UUID identifies a row. The zero value means no row.
type UUID [16]byte

func (u UUID) String() string { return uuid.UUID(u).String() }

// IsZero reports whether u refers to no row.
func (u UUID) IsZero() bool { return u == UUID{} }

// Compare orders rows as ovsdb-server does.
func (u UUID) Compare(other UUID) int { return bytes.Compare(u[:], other[:]) }

// Meta is embedded in every row.
type Meta struct {
	UUID UUID
	// Unreadable says which column could not be decoded, and why. The other columns are still set.
	Unreadable string
}

// RowID returns the UUID, for code that takes rows of any type.
func (m Meta) RowID() UUID { return m.UUID }

// OtherKeys holds the keys of a map column that no key tag names. It is nil on nearly every row.
type OtherKeys map[string]string

// KeysOf returns the map column that a struct with key tags stands for.
func KeysOf(keys reflect.Value) map[string]string {
	whole := map[string]string{}
	for field, value := range keys.Fields() {
		if others, ok := reflect.TypeAssert[OtherKeys](value); ok {
			maps.Copy(whole, others)
		} else if value.String() != "" {
			whole[field.Tag.Get("key")] = value.String()
		}
	}
	return whole
}

// Table holds changed rows by UUID. A nil row was deleted.
type Table[Row any] map[UUID]*Row

// Part is a set of tables that load together, so that a command waits only for what it needs.
type Part uint16

// The parts, in loading order within each database.
const (
	PartBalancers Part = 1 << iota // NB: LoadBalancers, BalancerGroups, HealthChecks; Global, which otherwise comes with PartBFD
	PartBFD                        // NB: Routers, RouterPorts, BFDs
	PartGateways                   // NB: Routes, Policies, NATs, GatewayChassis, ChassisGroups, GroupChassis, QoS
	PartSwitches                   // NB: Switches, SwitchPorts, PortDetails
	PartSecurity                   // NB: PortGroups, ACLs, AddressSets
	PartHosting                    // SB: SouthGlobal, Chassis, Heartbeats, Bindings, Sessions, Connections, Permissions
	PartProbes                     // SB: Probes
	PartPorts                      // SB: PortBindings, MACBindings
	// PartNames is NB's PortLabels and ACLLabels. They cost as much as all the rest, so it loads only when asked for by name.
	PartNames

	PartsNorth = PartBalancers | PartBFD | PartGateways | PartSwitches | PartSecurity
	PartsSouth = PartHosting | PartProbes | PartPorts
)

// Has reports whether p includes all of other.
func (p Part) Has(other Part) bool { return p&other == other }

// Changes is what one or more transactions did to a database.
type Changes struct {
	Global         Table[Global]
	LoadBalancers  Table[LoadBalancer]
	BalancerGroups Table[BalancerGroup]
	HealthChecks   Table[HealthCheck]
	Routers        Table[Router]
	BFDs           Table[BFD]
	RouterPorts    Table[RouterPort]
	Routes         Table[Route]
	Policies       Table[Policy]
	NATs           Table[NAT]
	GatewayChassis Table[RankedChassis] // Gateway_Chassis
	ChassisGroups  Table[ChassisGroup]
	GroupChassis   Table[RankedChassis] // HA_Chassis
	QoS            Table[QoS]
	Switches       Table[Switch]
	SwitchPorts    Table[SwitchPort]
	PortDetails    Table[PortDetail]
	PortGroups     Table[PortGroup]
	ACLs           Table[ACL]
	AddressSets    Table[AddressSet]
	PortLabels     Table[PortLabel]
	ACLLabels      Table[ACLLabel]

	SouthGlobal  Table[SouthGlobal]
	Chassis      Table[Chassis]
	Heartbeats   Table[Heartbeat]
	Bindings     Table[Binding]
	Sessions     Table[Session]
	Connections  Table[Connection]
	Permissions  Table[Permission]
	Probes       Table[Probe]
	PortBindings Table[PortBinding]
	MACBindings  Table[MACBinding]
}
