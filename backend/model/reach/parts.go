package reach

import (
	"encoding/hex"
	"fmt"
	"net/netip"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// MAC is an Ethernet address. The zero value means that it is not known.
type MAC [6]byte

// ParseMAC reads the form that OVN writes.
func ParseMAC(s string) (mac MAC, ok bool) {
	if len(s) != 17 {
		return MAC{}, false
	}
	for i := range mac {
		if _, err := hex.Decode(mac[i:i+1], []byte(s[3*i:3*i+2])); err != nil || (i > 0 && s[3*i-1] != ':') {
			return MAC{}, false
		}
	}
	return mac, true
}

func (m MAC) String() string { return strings.ReplaceAll(fmt.Sprintf("% x", m[:]), " ", ":") }

// Switch is a network, without its ports.
type Switch struct {
	ID   api.ID
	Name text.Name
	// Physnet is the physical network behind its localnet port. It is empty on a tunnelled network.
	Physnet text.Name
	// Segments lists every physical network of a routed network. It is empty where Physnet is the only one.
	Segments []text.Name
	// CutOff marks a flat or VLAN network whose localnet port is gone, disabled, or takes no unknown addresses.
	CutOff bool
	// Transit marks an interconnect switch.
	Transit bool
	// Subnets are those that can be seen: the Networks of its router ports, masked, gateways included.
	Subnets []netip.Prefix
	// Interfaces are its router ports that are not gateways. Gateways, which may be thousands, are found by address.
	Interfaces []Interface
	// Rules are the switch's own ACLs, and those of its ports' groups that are not [Anchored].
	Rules []*Rule
	// Flooded are the ports other than localnet that list "unknown", and so may hold any address.
	Flooded []api.ID
	// Ranges are its ports' allowed pairs of more than one address.
	Ranges []RangePair
	// GroupedLocalnet is its localnet port, if that is in a port group. Neutron puts it in none.
	GroupedLocalnet api.ID
	// DropsByDefault is NB_Global's default_acl_drop, on a switch that has ACLs.
	DropsByDefault bool
}

func (s *Switch) isProvider() bool { return s.Physnet != "" || s.CutOff }

// RangePair lets a port take any address of a prefix.
type RangePair struct {
	Prefix netip.Prefix
	Port   api.ID
}

// Interface names a router's port.
type Interface struct {
	Router api.ID
	Port   string
}

// PortType is a Logical_Switch_Port's type.
type PortType string

// The types that a walk understands.
const (
	PortVIF      PortType = ""
	PortVirtual  PortType = "virtual"
	PortLocal    PortType = "localport"
	PortExternal PortType = "external"
	PortRouter   PortType = "router"
	PortLocalnet PortType = "localnet"
	PortRemote   PortType = "remote"
)

// Port is a Logical_Switch_Port.
type Port struct {
	ID       api.ID
	Name     text.Name // empty unless it has been fetched
	Network  api.ID
	Type     PortType
	Disabled bool
	MAC      MAC
	// Addresses are those in the addresses column, for which OVN answers ARP. A VIP's port normally has none.
	Addresses []netip.Addr
	// Allowed is port_security: the addresses and allowed pairs that it may use. Empty means any.
	Allowed []netip.Prefix
	// Subnets is neutron:cidrs, not masked, where that has been fetched. A flooded port has no other record of its addresses.
	Subnets []netip.Prefix
	// Groups names the port groups that hold it.
	Groups []string
}

// Group is a Port_Group, without its ports.
type Group struct {
	Name  string
	Rules []*Rule
}

// Direction is an ACL's direction, as a port sees it.
type Direction string

// The directions.
const (
	Egress  Direction = "from-lport"
	Ingress Direction = "to-lport"
)

// Action is what an ACL or a policy does. One that is not listed here makes the branches that it matches unknown.
type Action string

// The actions that a walk understands.
const (
	Allow          Action = "allow"
	AllowRelated   Action = "allow-related"
	AllowStateless Action = "allow-stateless"
	Drop           Action = "drop"
	Reject         Action = "reject"
	Pass           Action = "pass"
	Reroute        Action = "reroute"
)

// Rule is an ACL.
type Rule struct {
	Row       row.UUID
	ID        api.ID // the security group rule's id, if it has one
	Group     string // the port group that holds it; empty on a switch
	Direction Direction
	Tier      int
	Priority  int
	Action    Action
	// AfterBalancing is options:apply-after-lb.
	AfterBalancing bool
	Match          *Match
}

// Router is a Logical_Router with its rows.
type Router struct {
	ID       api.ID
	Name     text.Name
	Disabled bool
	Ports    []*RouterPort
	Routes   []*Route
	Policies []*Policy
	NATs     []*NAT
	// Lacks holds the NAT rows that Neutron asks for, and that OVN does not have.
	Lacks []*NAT
	// Pinned is options:chassis: the whole router runs on one chassis.
	Pinned bool
	// ForcedSource is options:lb_force_snat_ip, which hides clients from members.
	ForcedSource string
}

// RouterPort is a Logical_Router_Port.
type RouterPort struct {
	Name string
	MAC  MAC
	// Networks are its addresses with their subnets' lengths, not masked.
	Networks []netip.Prefix
	// Network and Peer are the switch and the switch port that it is plugged into. Both are empty if there is none.
	Network, Peer api.ID
	Disabled      bool
	// Ambiguous says that a second switch port leads to it, or that Peer has no name to be found by.
	Ambiguous bool
	// Gateway marks a port that is bound to one chassis, or should be: it has chassis, or Neutron calls it a gateway.
	Gateway bool
	// Unplaced marks a gateway that lists no chassis, and so is none to northd.
	Unplaced bool
	// Resident is options:reside-on-redirect-chassis, which Neutron sets on VLAN interfaces.
	Resident bool
	// Bridged is options:redirect-type=bridged.
	Bridged bool
	// RouteTable is options:route_table.
	RouteTable string
}

// Route is a static route.
type Route struct {
	Row     row.UUID
	Prefix  netip.Prefix // invalid if it cannot be read, and then northd ignores it too
	NextHop netip.Addr
	// Discard is a next hop of "discard".
	Discard    bool
	OutputPort string
	// BySource is policy=src-ip.
	BySource bool
	Table    string
	// Connected marks a subnet learnt over an interconnect. It counts as the router's own: in every table, and ahead of routes.
	Connected bool
	// Symmetric is options:ecmp_symmetric_reply, which works only on a pinned router.
	Symmetric bool
	// BFD says that a session with the next hop guards it.
	BFD bool
}

// Policy is a Logical_Router_Policy.
type Policy struct {
	Row      row.UUID
	Priority int
	Match    *Match
	Action   Action
	NextHops []netip.Addr
}

// NATType is a NAT row's type.
type NATType string

// The types of NAT.
const (
	SNAT       NATType = "snat"
	DNAT       NATType = "dnat"
	FloatingIP NATType = "dnat_and_snat"
)

// NAT is a NAT row.
type NAT struct {
	Row      row.UUID
	ID       api.ID // the floating IP's id, if it has one
	Type     NATType
	External netip.Addr
	Logical  netip.Prefix
	// MAC and Port together make a floating IP distributed: it then lives on the port's chassis.
	MAC  MAC
	Port api.ID
	// GatewayPort names the router port that it is tied to, if any.
	GatewayPort string
	// Conditional marks a row with match, allowed_ext_ips or exempted_ext_ips, which a walk does not read.
	Conditional bool
	// Malformed names a column whose value makes northd ignore the row, or write flows that no controller can use.
	Malformed string
}

// Balancer is a Load_Balancer row.
type Balancer struct {
	Row  row.UUID
	ID   api.ID // Octavia's load balancer, or whatever the model files the row under
	Name text.Name
	// Forwarding marks a floating IP's port forwarding.
	Forwarding bool
	Protocol   Protocol
	Frontends  []Frontend
	Options    BalancerOptions
}

// BalancerOptions holds the options of a row that change a path. Octavia sets none of them.
type BalancerOptions struct {
	// Unanswered is neighbor_responder=none: no router answers ARP for its VIPs.
	Unanswered bool
	// HairpinSources is hairpin_snat_ip.
	HairpinSources []netip.Addr
	// SkipSNAT is skip_snat, StatelessNAT use_stateless_nat, and AddRoute add_route.
	SkipSNAT, StatelessNAT, AddRoute bool
	// Unfollowed names an option that a walk does not follow, if the row has one.
	Unfollowed string
}

// Frontend is a key of vips. Its port is 0 if it takes every port and protocol.
type Frontend struct {
	Address   netip.AddrPort
	Monitored bool
	Backends  []Backend
}

// Backend is an address that a frontend sends connections to.
type Backend struct {
	Address netip.AddrPort
	// Port is the member's switch port, if its mapping or its subnet shows one.
	Port api.ID
}
