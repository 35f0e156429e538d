package api

import (
	"net/netip"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/model/text"
)

// NetworkTree is a network with its ports. Those of floating IPs are left out, since OVN has no row for them.
type NetworkTree struct {
	ID   ID
	Name text.Name
	// Segments is empty unless the token may see them.
	Segments []Segment
	// Ports is ordered by id. Without the admin role it may lack other projects' ports.
	Ports []PortSettings
	// Partial is whether some ports were not asked for, or could not be decoded.
	Partial bool
	Read    time.Time
}

// Port returns the port with this id, or nil.
func (t *NetworkTree) Port(id ID) *PortSettings {
	if i, found := slices.BinarySearchFunc(t.Ports, id, func(port PortSettings, id ID) int { return strings.Compare(string(port.ID), string(id)) }); found {
		return &t.Ports[i]
	}
	return nil
}

// Segment is how a network is carried.
type Segment struct {
	Type    string    `json:"provider:network_type"`
	Physnet text.Name `json:"provider:physical_network"`
	// Tag is the VLAN of a segment that has a Physnet; it is zero for a flat one.
	Tag int `json:"provider:segmentation_id"`
}

// PortSettings is all of a Neutron port that its switch port is made from.
type PortSettings struct {
	ID       ID            `json:"id"`
	Name     text.Name     `json:"name"`
	Device   ID            `json:"device_id"`
	Owner    text.Name     `json:"device_owner"`
	Enabled  bool          `json:"admin_state_up"`
	MAC      string        `json:"mac_address"`
	FixedIPs []PortAddress `json:"fixed_ips"`
	// Secured is nil on a Neutron without the port security extension.
	Secured *bool  `json:"port_security_enabled"`
	Pairs   []Pair `json:"allowed_address_pairs"`
	Groups  []ID   `json:"security_groups"`
	NIC     string `json:"binding:vnic_type"`
	// Binding and Host are shown only to an admin.
	Binding string    `json:"binding:vif_type"`
	Host    text.Name `json:"binding:host_id"`
}

// PortAddress is a fixed IP without its subnet.
type PortAddress struct {
	Address netip.Addr `json:"ip_address"`
}

// Pair is an allowed address pair. Its address may be a range.
type Pair struct {
	MAC     string `json:"mac_address"`
	Address string `json:"ip_address"`
}

// Trusted reports whether it is one of Neutron's own ports, which get neither port security nor groups.
func (p *PortSettings) Trusted() bool { return strings.HasPrefix(string(p.Owner), "network:") }

// Filtered reports whether port security and the default drop apply to it.
func (p *PortSettings) Filtered() bool { return p.Secured != nil && *p.Secured && !p.Trusted() }

// OfRouter reports whether it is a router's gateway or interface.
func (p *PortSettings) OfRouter() bool {
	return p.Owner == GatewayOwner || slices.Contains(InterfaceOwners, string(p.Owner))
}

// GroupTree is a security group with its rules.
type GroupTree struct {
	ID   ID        `json:"id"`
	Name text.Name `json:"name"`
	// Stateful is nil on a Neutron that has only stateful groups.
	Stateful *bool       `json:"stateful"`
	Rules    []GroupRule `json:"security_group_rules"`
}

// GroupRule is a security group rule.
type GroupRule struct {
	Direction string `json:"direction"`
	EtherType string `json:"ethertype"`
	Protocol  string `json:"protocol"`
	// For ICMP, Low is the type and High the code.
	Low                *int   `json:"port_range_min"`
	High               *int   `json:"port_range_max"`
	Remote             string `json:"remote_ip_prefix"`
	RemoteGroup        ID     `json:"remote_group_id"`
	RemoteAddressGroup ID     `json:"remote_address_group_id"`
}
