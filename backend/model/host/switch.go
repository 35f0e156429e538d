package host

import (
	"cmp"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
)

// Switch is what a host's Open vSwitch database holds.
type Switch struct {
	Version text.Name `json:"version,omitempty"`
	// Integration names the bridge that OVN programs, normally br-int.
	Integration text.Name    `json:"integration"`
	EncapIPs    []netip.Addr `json:"encap_ips,omitempty"`
	Mappings    []Mapping    `json:"mappings,omitempty"`
	// Bridges is ordered by name, Tunnels by peer, and Taps by port. The last two are those of the integration bridge.
	Bridges []Bridge `json:"bridges,omitempty"`
	Tunnels []Tunnel `json:"tunnels,omitempty"`
	Taps    []Tap    `json:"taps,omitempty"`
}

// Mapping is an entry of ovn-bridge-mappings. Its bridge may not exist.
type Mapping struct {
	Physnet text.Name `json:"physnet"`
	Bridge  text.Name `json:"bridge"`
}

// Carrier is an interface's link_state.
type Carrier string

// The states of a link. It is unknown for an interface that could not be opened.
const (
	CarrierUnknown Carrier = ""
	CarrierUp      Carrier = "up"
	CarrierDown    Carrier = "down"
)

// Link is what all interfaces have.
type Link struct {
	Name text.Name `json:"name"`
	// Type is empty for a kernel device.
	Type    text.Name `json:"type,omitempty"`
	Carrier Carrier   `json:"carrier,omitempty"`
	// Disabled is whether it has been set down.
	Disabled bool `json:"disabled,omitempty"`
	// MTU is 0 if it is unknown.
	MTU int `json:"mtu,omitempty"`
	// OFPort is -1 if the interface could not be opened, and 0 until that has been tried.
	OFPort int `json:"ofport,omitempty"`
	// Error is why it could not be opened: "could not open network device tap1 (No such device)".
	Error string `json:"error,omitempty"`
}

// Bridge is one bridge.
type Bridge struct {
	Name text.Name `json:"name"`
	// Uplinks lists the ports that are no patch, tunnel, tap or internal port.
	Uplinks []Uplink `json:"uplinks,omitempty"`
	// Internal lists the host's own interfaces on it, the one of the bridge's name among them.
	Internal []Link  `json:"internal,omitempty"`
	Patches  []Patch `json:"patches,omitempty"`
}

// Uplink is a port with one NIC, or a bond of Open vSwitch's with several. A kernel bond is one NIC, whose Driver is "bonding".
type Uplink struct {
	Name     text.Name `json:"name"`
	BondMode text.Name `json:"bond_mode,omitempty"`
	NICs     []NIC     `json:"nics"`
}

// NIC is one interface of an uplink.
type NIC struct {
	Link   `json:"link"`
	Driver text.Name `json:"driver,omitempty"`
	// Active marks the member that a bond has chosen.
	Active bool `json:"active,omitempty"`
	// LACPExpired is whether LACP is on, and the partner has stopped answering.
	LACPExpired bool `json:"lacp_expired,omitempty"`
}

// Patch is one end of a link between two bridges.
type Patch struct {
	Link `json:"link"`
	Peer text.Name `json:"peer"`
	// Localnet is the switch port that OVN made it for, if OVN did.
	Localnet text.Name `json:"localnet,omitempty"`
}

// Tunnel leads to another chassis.
type Tunnel struct {
	Link   `json:"link"`
	Peer   text.Name  `json:"peer"`
	Remote netip.Addr `json:"remote"`
	// Egress names the interface that the host routes it by. Report.EgressOf has its MTU.
	Egress text.Name `json:"egress,omitempty"`
	BFD    TunnelBFD `json:"bfd,omitzero"`
}

// TunnelBFD is the session that decides failover. Only tunnels to and among the chassis of a list have one.
type TunnelBFD struct {
	// Monitored is whether there is a session with a status. Without one, Forwarding means nothing.
	Monitored  bool `json:"monitored"`
	Forwarding bool `json:"forwarding"`
	// State and RemoteState are admin_down, down, init or up.
	State       text.Name `json:"state,omitempty"`
	RemoteState text.Name `json:"remote_state,omitempty"`
	// The diagnostics are empty where there is none. They tell of the last failure, even after it is over.
	Diagnostic       string `json:"diagnostic,omitempty"`
	RemoteDiagnostic string `json:"remote_diagnostic,omitempty"`
	// Flaps counts the changes of Forwarding, so it is 1 for a session that came up and stayed.
	Flaps int `json:"flaps,omitempty"`
}

// Tap is an interface that claims a switch port, by its iface-id.
type Tap struct {
	Link `json:"link"`
	Port api.ID `json:"port"`
	// Installed is ovn-installed. It stays true when the device goes away.
	Installed bool `json:"installed,omitempty"`
}

// Bridge returns the bridge with this name, or nil.
func (s *Switch) Bridge(name text.Name) *Bridge {
	if found := withKey(s.Bridges, name, func(b *Bridge) text.Name { return b.Name }); len(found) > 0 {
		return &found[0]
	}
	return nil
}

// BridgeFor returns the name that a physical network is mapped to, if it is, and that bridge, if it exists.
func (s *Switch) BridgeFor(physnet text.Name) (text.Name, *Bridge) {
	for _, mapping := range s.Mappings {
		if mapping.Physnet == physnet {
			return mapping.Bridge, s.Bridge(mapping.Bridge)
		}
	}
	return "", nil
}

// TunnelsTo returns the tunnels to a chassis. There are several if either end has several addresses.
func (s *Switch) TunnelsTo(peer text.Name) []Tunnel {
	return withKey(s.Tunnels, peer, func(t *Tunnel) text.Name { return t.Peer })
}

// TapsOf returns the interfaces that claim a switch port. There are several if one was left behind.
func (s *Switch) TapsOf(port api.ID) []Tap {
	return withKey(s.Taps, port, func(t *Tap) api.ID { return t.Port })
}

func withKey[Item any, Key cmp.Ordered](ordered []Item, key Key, keyOf func(*Item) Key) []Item {
	first, _ := slices.BinarySearchFunc(ordered, key, func(item Item, key Key) int { return cmp.Compare(keyOf(&item), key) })
	last := first
	for last < len(ordered) && keyOf(&ordered[last]) == key {
		last++
	}
	return ordered[first:last:last]
}
