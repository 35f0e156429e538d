// Package reach answers whether a packet would get through. It walks what the northbound database intends, with the
// southbound database's state, and never reads a logical flow. It does no I/O, and several goroutines may use it.
//
// [Trace] follows one connection. [Clients] and [Exits] ask the same walk about sets of addresses.
// What cannot be read makes a branch unknown, never delivered.
//
// A walk answers one question, in one or more runs. A run follows one packet there and back, and forks at each member
// and at each of several equal routes. In a question about a set, the packet's source or destination stands for a class:
// all the addresses that every rule and route on the way treats alike. Further runs take the addresses that are left.
package reach

import (
	"net/netip"

	"go4.org/netipx"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Cloud is all that a walk sees. Every method looks up one thing, so a question costs what its path costs, and whoever
// notes the calls knows what the answer depends on. A thing that does not exist is nil. Results must never be
// changed: a walk keeps an index of each long list for as long as that list is in use.
//
// To ask "what if", embed a Cloud and override a method.
type Cloud interface {
	// Blind says why a missing row proves nothing now, such as "OVN's data is stale". Normally it is empty.
	Blind() string

	Switch(network api.ID) *Switch
	Port(id api.ID) *Port
	// PortsAt returns a network's ports that have the address in Addresses, or by itself in Allowed.
	PortsAt(network api.ID, address netip.Addr) []*Port
	// NetworksWith returns the networks on which a port lists the address, or a gateway answers for it. It may return
	// more. It searches the whole cloud, so only a trace asks, and only about a packet that leaves.
	NetworksWith(address netip.Addr) []api.ID
	// TenantAddresses returns the subnets of all tunnelled networks. It is asked only about a service that admits few outsiders.
	TenantAddresses() *netipx.IPSet
	Group(name string) *Group
	// AddressSet returns what $name holds: an Address_Set row, or GROUP_ip4 and GROUP_ip6, made from a group's ports.
	AddressSet(name string) *netipx.IPSet

	Router(id api.ID) *Router
	// GatewaysAt returns the routers with a gateway on a network that have the address on that port, or as a NAT's
	// External, or as a frontend inside one of that port's Networks. It may return more: the walk checks each.
	GatewaysAt(network api.ID, address netip.Addr) []*Router

	// Balancers returns the rows attached to a network or router that have a frontend at the address. It may return more.
	Balancers(holder api.ID, address netip.Addr) []*Balancer
	// BalancersOf returns the rows that name a port as their VIP's, attached or not. It is asked only to explain a drop.
	BalancersOf(vipPort api.ID) []*Balancer

	// Host says where a switch port is bound.
	Host(port api.ID) Host
	// GatewayHost says where a router's Gateway port is bound.
	GatewayHost(router api.ID, port string) Host
	// Bridges reports whether a chassis has a bridge mapping for a physical network, or is not known to lack one.
	Bridges(chassis, physnet text.Name) bool
	// UplinkDead reports whether a chassis's host shows that its link to a physical network passes nothing.
	UplinkDead(chassis, physnet text.Name) bool
	// TunnelBlame names the end that is to blame, if a host shows that the tunnel between two chassis is down. from may be empty.
	TunnelBlame(from, to text.Name) text.Name
	// Probe is asked about each backend of a monitored frontend.
	Probe(balancer *Balancer, backend Backend) Probe
	// Session is the state of a router port's own BFD session with a peer.
	Session(routerPort string, peer netip.Addr) BFDState
	// Peer is what all the BFD sessions on a network say about an address outside the cloud.
	Peer(network api.ID, address netip.Addr) BFDState
	// Neighbour returns the MAC binding that a router port has learnt for an address.
	Neighbour(routerPort string, address netip.Addr) *Neighbour
}

// HostState says whether a port can send and receive.
type HostState uint8

// The states of a port's host.
const (
	HostUnknown HostState = iota // no source says, or the chassis has stopped reporting
	HostUp
	HostNone     // bound nowhere; for a virtual port, no parent has claimed it
	HostDown     // bound to a chassis that forwards nothing
	HostIsolated // a gateway's chassis lacks the physical network
	HostCutOff   // BFD or its host shows that a gateway's chassis does not reach the external network
	HostReleased // in a forecast: its chassis is left with no live tunnel, and lets go of it
	HostTapDown  // its chassis runs, and shows that the port's interface is down or gone
)

// Host is where a port is bound.
type Host struct {
	State HostState
	// Doubt says why the state is unknown.
	Doubt HostDoubt
	// Contested marks a chassis that keeps taking gateways from another, as two do when the tunnel between them is down.
	Contested bool
	Chassis   text.Name // may be empty although the port is up
	Parent    api.ID    // the port that holds a virtual port's address
}

// HostDoubt is why nothing shows that a chassis forwards as the databases intend.
type HostDoubt uint8

// The doubts.
const (
	DoubtUnseen   HostDoubt = iota // no source says
	DoubtOldFlows                  // its controller has stopped following the database
	DoubtTunnels                   // gateways pass it over, or flap between it and another
)

// Probe is what northd does with a backend of a monitored frontend.
type Probe uint8

// The states of a backend.
const (
	ProbeUnknown  Probe = iota // it may or may not get connections
	ProbeOnline                // it gets connections, and something listens
	ProbeAbsent                // it gets connections, and is not probed
	ProbeOffline               // left out
	ProbeUnmapped              // left out, because it has no usable mapping
)

// BFDState is what BFD says.
type BFDState uint8

// What BFD can say.
const (
	BFDNone BFDState = iota // there is no session
	BFDUp
	BFDDown
	BFDUnknown // a session exists, and its state cannot be trusted
	BFDUnheard // the databases say up, so OVN keeps the route, and its chassis hears nothing
)

// Neighbour is a MAC_Binding row.
type Neighbour struct {
	Row row.UUID
	MAC MAC
	// Stamp is when it was learnt or last confirmed, in milliseconds since the epoch. It is 0 before OVN 22.09.
	Stamp int
}
