package reach

import (
	"net/netip"
	"strconv"
	"strings"

	"ovnsight/backend/model/api"
)

// Protocol is an IP protocol's number. ICMP stands for an echo request in either address family.
type Protocol uint8

// The protocols that have names.
const (
	ICMP Protocol = 1
	TCP  Protocol = 6
	UDP  Protocol = 17
	SCTP Protocol = 132
)

var protocolNames = map[Protocol]string{ICMP: "icmp", TCP: "tcp", UDP: "udp", SCTP: "sctp"}

// ProtocolNamed reads a name in any case, such as Octavia's or OVN's. It returns 0 for any other.
func ProtocolNamed[Name ~string](name Name) Protocol {
	for _, protocol := range [...]Protocol{TCP, UDP, SCTP, ICMP} {
		if strings.EqualFold(string(name), protocolNames[protocol]) {
			return protocol
		}
	}
	return 0
}

func (p Protocol) String() string {
	if name, ok := protocolNames[p]; ok {
		return name
	}
	return strconv.Itoa(int(p))
}

// HasPorts reports whether the protocol has port numbers.
func (p Protocol) HasPorts() bool { return p == TCP || p == UDP || p == SCTP }

// Origin is where a packet enters OVN: by a port, or from outside by a network. With neither Port nor Outside, it is
// any server on the network, with no rules of its own.
type Origin struct {
	Network api.ID
	Port    api.ID
	Outside bool
	// Adjacent marks, in Shares, the outside addresses of the network's own subnet, which need no next hop.
	Adjacent bool
	// Router is the one to which the outside is assumed to route an address that is not the network's,
	// or that an unnamed server uses as its gateway.
	Router api.ID
}

// Question asks about one connection.
type Question struct {
	From     Origin
	Source   netip.Addr
	To       netip.AddrPort // the port is 0 for ICMP
	Protocol Protocol
	// Goal, if set, is the port, router or load balancer that To is meant to be. Another tenant may have the same address.
	Goal Ref
}

// Packet is what the headers say at one hop.
type Packet struct {
	Source, Destination netip.AddrPort
	Protocol            Protocol
}

// Service is an address that clients connect to: a listener's VIP or floating IP, a port forwarding, or a server's floating IP.
type Service struct {
	// Network is where Address lives: the VIP's own network, or the floating IP's external one.
	Network api.ID
	Address netip.AddrPort
	// Protocol 0 asks whether any protocol and port is open.
	Protocol Protocol
	// Backend, if set, follows only this backend, whatever its probe says.
	Backend netip.AddrPort
	Among   Among
}

// Among narrows a question to some of the places that clients can be in.
type Among uint8

// The choices. RoutedOutsiders are the outside clients of a tenant's address that has no SNAT: they cost the most to ask
// about, and nothing shows that they have a route to it. ExpectedClients are all the others.
const (
	AllClients Among = iota
	ExpectedClients
	RoutedOutsiders
)
