package reach

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"ovnsight/backend/model/text"
)

// Describe words a rule as its security group would: "TCP 80-90 from 10.0.0.0/24". One that Neutron would not have
// written keeps its match. groupName names the security group behind a port group.
func (r *Rule) Describe(groupName func(portGroup string) string) string {
	d, ok := r.description(groupName)
	if !ok {
		return text.Clean(r.Match.Text)
	}
	preposition := " from "
	if r.Direction == Egress {
		preposition = " to "
	}
	what := cmp.Or(d.protocol, d.family, "everything")
	switch {
	case d.low == d.high:
		what += fmt.Sprintf(" %d", d.low)
	case d.low > 0 || d.high < math.MaxUint16:
		what += fmt.Sprintf(" %d-%d", d.low, d.high)
	}
	return text.Clean(what + d.detail + preposition + cmp.Or(d.remote, "anywhere"))
}

// FirstPort returns a protocol and a port that the rule is about. The protocol is 0 for a rule that names no port.
func (r *Rule) FirstPort() (Protocol, uint16) {
	if d, ok := r.description(func(name string) string { return name }); ok && d.low > 0 {
		return ProtocolNamed(d.protocol), d.low
	}
	return 0, 0
}

// description reports false for a rule that is not as Neutron writes them.
func (r *Rule) description(groupName func(portGroup string) string) (description, bool) {
	d := description{remoteSide: source, high: math.MaxUint16, groupName: groupName}
	if r.Direction == Egress {
		d.remoteSide = destination
	}
	terms, is := r.Match.parsed().term.(allOf)
	if !is || !Anchored(r.Group, r.Direction, r.Match.Text) {
		return d, false
	}
	for _, t := range terms[1:] {
		if !d.add(t) {
			return d, false
		}
	}
	return d, true
}

type description struct {
	remoteSide                       side
	groupName                        func(string) string
	family, protocol, detail, remote string
	low, high                        uint16
}

// add reports whether the term is one that Neutron writes.
func (d *description) add(t term) bool {
	switch t := t.(type) {
	case constant:
		return bool(t)
	case prefixTest:
		if t.prefix.Bits() > 0 {
			return d.setRemote(t.addressField, prefixWords(t.prefix))
		}
		return !t.negate
	case setTest:
		set := strings.TrimSuffix(strings.TrimSuffix(t.name, "_ip4"), "_ip6")
		if _, is := SecurityGroupID(set); is {
			return d.setRemote(t.addressField, "group "+d.groupName(set))
		}
		if id, is := strings.CutPrefix(set, "ag_"); is {
			return d.setRemote(t.addressField, fmt.Sprintf("address group %.8s", id))
		}
	case numberTest:
		return !t.negate && t.mask == math.MaxUint16 && d.addNumber(t)
	}
	return false
}

func (d *description) setRemote(field addressField, words string) bool {
	first := d.remote == ""
	d.remote = words
	return first && !field.negate && field.side == d.remoteSide
}

func (d *description) addNumber(t numberTest) bool {
	name := func(protocol Protocol) string {
		if protocol == icmp6 {
			protocol = ICMP
		}
		if known, is := protocolNames[protocol]; is {
			return strings.ToUpper(known)
		}
		return protocol.Title(0)
	}
	switch t.field.part {
	case partEtherType:
		d.family = map[uint16]string{etherIPv4: "all IPv4", etherIPv6: "all IPv6"}[t.low]
		return d.family != ""
	case partProtocol:
		d.protocol = name(Protocol(t.low))
	case partDestinationPort:
		d.protocol, d.low, d.high = name(t.field.protocol), max(d.low, t.low), min(d.high, t.high)
	case partICMPType:
		d.detail += fmt.Sprintf(" type %d", t.low)
	case partICMPCode:
		d.detail += fmt.Sprintf(" code %d", t.low)
	case partSourcePort:
		return false
	}
	return true
}
