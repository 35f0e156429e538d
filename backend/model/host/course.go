package host

import (
	"net/netip"

	"ovnsight/backend/model/text"
)

// Frame is a packet's headers. Nothing in it is text, so it can be put in a command.
type Frame struct {
	SourceMAC, DestinationMAC [6]byte
	// VLAN is 0 without a tag.
	VLAN                int
	Source, Destination netip.AddrPort
	// Protocol is the IP protocol's number, where 1 stands for an echo request in either family.
	Protocol uint8
	TTL      int
	// Hash stands for the datapath's hash of the packet, by which a group may choose.
	Hash int
	// TunnelID and TunnelPorts are what OVN sends with it through a tunnel: the datapath's key, and those of its two ports.
	TunnelID, TunnelPorts uint64
}

// Entry is a frame as it comes into a bridge.
type Entry struct {
	Chassis, Bridge text.Name
	OFPort          int
	Frame
}

// Course is what a host's installed flows would do with the first packet of a connection.
type Course struct {
	Problem Problem
	Outputs []Output
	// Last is the last flow that the packet met. Without an output or a Doubt, the packet was dropped there.
	Last Flow
	// Doubt is a clause that says why the packet may go further than the host shows.
	Doubt string
	// Chose is whether a group took one of several buckets.
	Chose bool
	// LacksPort is whether a flow read the port from conntrack, as OVN 26.03 does for load balancers. A lookup leaves that zero.
	LacksPort bool
	// Destination is the packet's, after the last translation.
	Destination netip.AddrPort
	// Datapaths lists the keys of the logical switches and routers that it entered, in order.
	Datapaths []uint64
	// Leaving is whether the last of them had chosen a port for it.
	Leaving bool
}

// Output is a frame as it leaves a host: by a tunnel to Remote, or else by a port.
type Output struct {
	Remote netip.Addr
	// Port is empty for a bond that chooses its member later.
	Bridge, Port text.Name
	Frame
}

// Flow is a place in a bridge's tables.
type Flow struct {
	Bridge text.Name
	Table  int
	// Match is the flow's match, priority and cookie as the host prints them. It is empty if no flow matched, or only the table's default.
	Match string
}
