package reach

// numberField is a field of the match language that holds a number.
type numberField struct {
	part     headerPart
	protocol Protocol // that the packet must have; 0 for any
}

type headerPart uint8

const (
	partEtherType headerPart = iota
	partProtocol
	partSourcePort
	partDestinationPort
	partICMPType
	partICMPCode
)

const (
	etherIPv4          = 0x0800
	etherIPv6          = 0x86dd
	icmp6     Protocol = 58
)

var numberFields = map[string]numberField{
	"eth.type": {partEtherType, 0}, "ip.proto": {partProtocol, 0},
	"tcp.src": {partSourcePort, TCP}, "tcp.dst": {partDestinationPort, TCP},
	"udp.src": {partSourcePort, UDP}, "udp.dst": {partDestinationPort, UDP},
	"sctp.src": {partSourcePort, SCTP}, "sctp.dst": {partDestinationPort, SCTP},
	"icmp4.type": {partICMPType, ICMP}, "icmp4.code": {partICMPCode, ICMP},
	"icmp6.type": {partICMPType, icmp6}, "icmp6.code": {partICMPCode, icmp6},
}

// equalityOnly reports whether OVN allows the field to be tested only for equality.
func (f numberField) equalityOnly() bool {
	return f.part != partSourcePort && f.part != partDestinationPort
}

func (f numberField) of(input *matchInput) (value uint16, has bool) {
	protocol, etherType, request, reply := input.Protocol, uint16(etherIPv4), uint16(8), uint16(0)
	if input.six {
		etherType, request, reply = etherIPv6, 128, 129
		if protocol == ICMP {
			protocol = icmp6
		}
	}
	switch f.part {
	case partEtherType:
		value = etherType
	case partProtocol:
		value = uint16(protocol)
	case partSourcePort:
		value = input.Source.Port()
	case partDestinationPort:
		value = input.Destination.Port()
	case partICMPType:
		value = request
		if input.reply {
			value = reply
		}
	case partICMPCode:
	}
	return value, f.protocol == 0 || f.protocol == protocol
}

var addressFields = map[string]addressField{
	"ip4.src": {side: source}, "ip4.dst": {side: destination},
	"ip6.src": {side: source, six: true}, "ip6.dst": {side: destination, six: true},
}

func equal(part headerPart, value uint16) term {
	return numberTest{field: numberField{part: part}, low: value, high: value, mask: 0xffff}
}

// predicates are the names that stand alone. OVN refuses to negate any of these.
var predicates = map[string]term{
	"ip": constant(true), "ip4": equal(partEtherType, etherIPv4), "ip6": equal(partEtherType, etherIPv6),
	"tcp": equal(partProtocol, uint16(TCP)), "udp": equal(partProtocol, uint16(UDP)), "sctp": equal(partProtocol, uint16(SCTP)),
	"icmp4": equal(partProtocol, uint16(ICMP)), "icmp6": equal(partProtocol, uint16(icmp6)),
	"icmp": anyOf{equal(partProtocol, uint16(ICMP)), equal(partProtocol, uint16(icmp6))},

	// A walk's packet is whole, unicast, and carries a connection.
	"arp": constant(false), "rarp": constant(false), "igmp": constant(false), "mldv1": constant(false), "mldv2": constant(false),
	"nd": constant(false), "nd_ns": constant(false), "nd_na": constant(false), "nd_rs": constant(false), "nd_ra": constant(false),
	"eth.bcast": constant(false),
}

// flags are the names that stand alone, may be negated, and never hold for a walk's packet.
var flags = map[string]bool{"eth.mcast": true, "ip.is_frag": true, "ip.later_frag": true, "ip.first_frag": true}
