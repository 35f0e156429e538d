package cloud

import (
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/ovn/row"
)

// Need is how much a row needs an address's mapping. It is derived afresh from the members, and never stored.
type Need string

// The degrees of need.
const (
	Required Need = "required" // a backend under a monitored VIP has the address
	Reserved Need = "reserved" // another member of a monitored pool has it; older providers do not write it again on enable
	Surplus  Need = "surplus"
)

// MappingState compares an entry of ip_port_mappings with what it should be.
type MappingState string

// The states of a mapping.
const (
	MappingOK         MappingState = "ok"
	MappingMissing    MappingState = "missing"
	MappingBadKey     MappingState = "bad-key"     // present only under a spelling that northd does not look up
	MappingMalformed  MappingState = "malformed"   // the value is not PORT:SOURCE
	MappingPortGone   MappingState = "port-gone"   // it names a switch port that does not exist
	MappingWrongPort  MappingState = "wrong-port"  // it names another port than the member's
	MappingSourceGone MappingState = "source-gone" // no probe port has its source address
	MappingOldSource  MappingState = "old-source"  // its source is the metadata port, although a probe port exists
	MappingUnverified MappingState = "unverified"  // present, but the ports are not loaded, or it has a form that Octavia never writes
)

// Faulty reports whether the entry should be rewritten.
func (s MappingState) Faulty() bool { return s != MappingOK && s != MappingUnverified }

// Obstacle is why no mapping can be derived for a member.
type Obstacle string

// The obstacles. Each value completes the sentence "it cannot be probed: ...".
const (
	NotLoaded       Obstacle = "the switch ports are not loaded"
	UnknownNetwork  Obstacle = "its subnet is on no known network"
	NoPort          Obstacle = "no port on its network has that address"
	PortUnaddressed Obstacle = "its port has port security off, and so lists no address in OVN"
	NoProbePort     Obstacle = "its subnet has no probe port"
	// NoMetadataAddress is NoProbePort under a provider that makes none.
	NoMetadataAddress Obstacle = "this provider probes from the metadata port, which has an address only on a subnet with DHCP"
)

// Target is the two halves of a mapping's value.
type Target struct {
	Port api.ID // the member's Neutron port; also set for PortUnaddressed and NoProbePort
	// Source is the probe port's address. With NoProbePort it is the metadata port's, if an early provider could probe from that.
	Source netip.Addr
	// Obstacle is empty when both halves are known.
	Obstacle Obstacle
}

// Value spells the target as northd reads it.
func (t Target) Value() string { return string(t.Port) + ":" + MappingKey(t.Source) }

// MappingKey spells an address as northd looks it up.
func MappingKey(address netip.Addr) string {
	if address.Is6() {
		return "[" + address.String() + "]"
	}
	return address.String()
}

// Mapping is one address in one row: who uses it, what the row has, and what it should have.
type Mapping struct {
	Address netip.Addr
	Need    Need
	State   MappingState
	// Refs holds the members of monitored pools at this address. Its length is the reference count.
	Refs []*Member
	// Sharers counts all the row's members at this address, monitored or not.
	Sharers int
	// Keys lists the spellings of the address that the row has. Value belongs to the one that northd reads, if it is there.
	Keys  []string
	Value string
	Have  Target
	Want  Target
	// Contested is whether members on different networks share the address, so that one entry cannot serve them all.
	Contested bool
	// PortDisabled is whether Have's port is administratively down, which makes northd drop the backend.
	PortDisabled bool
}

// Lost reports whether traffic depends on an entry that is missing or wrong.
func (m *Mapping) Lost() bool { return m.Need == Required && m.State.Faulty() }

// Restorable reports whether the entry is needed, wrong, and can be written without inventing anything.
func (m *Mapping) Restorable() bool {
	return m.Need != Surplus && m.State.Faulty() && m.Want.Obstacle == ""
}

// Removable reports whether the entry is present, of no use, and in a form that Octavia writes.
func (m *Mapping) Removable() bool { return m.Need == Surplus && m.State != MappingUnverified }

// Mend returns the write that restores or removes the chosen mappings, and whether there is anything to write.
func (r *Row) Mend(chosen func(*Mapping) bool) (row.SetMappings, bool) {
	write := row.SetMappings{Row: r.Raw}
	for _, mapping := range r.Mappings {
		restore := mapping.Restorable()
		if (!restore && !mapping.Removable()) || !chosen(mapping) {
			continue
		}
		stale := slices.Clone(mapping.Keys)
		if restore {
			key := MappingKey(mapping.Address)
			if write.Set == nil {
				write.Set = map[string]string{}
			}
			write.Set[key] = mapping.Want.Value()
			stale = slices.DeleteFunc(stale, func(spelling string) bool { return spelling == key })
		}
		write.Delete = append(write.Delete, stale...)
	}
	return write, len(write.Set)+len(write.Delete) > 0
}
