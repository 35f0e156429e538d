package trace

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"ovnsight/backend/model/reach"
)

// Target is TO[:PORT][/PROTOCOL], taken apart.
type Target struct {
	Host     string
	Port     uint16
	Protocol reach.Protocol
}

// ParseTarget reads TO. The protocol is TCP with a port and ICMP without, unless it is given.
func ParseTarget(word string) (Target, error) {
	target := Target{Host: word}
	if i := strings.LastIndex(word, "/"); i > strings.LastIndex(word, ":") {
		target.Host, target.Protocol = word[:i], reach.ProtocolNamed(word[i+1:])
		if target.Protocol == 0 {
			return Target{}, fmt.Errorf("%q in %q is not a protocol; give tcp, udp, sctp or icmp", word[i+1:], word)
		}
	}
	_, bare := parseAddress(target.Host)
	if i := strings.LastIndex(target.Host, ":"); i >= 0 && !bare {
		host, digits := target.Host[:i], target.Host[i+1:]
		port, err := strconv.ParseUint(digits, 10, 16)
		if err != nil || port == 0 {
			return Target{}, fmt.Errorf("the port %q in %q is out of range; give a number from 1 to 65535", digits, word)
		}
		target.Host, target.Port = host, uint16(port)
	}
	switch {
	case target.Host == "":
		return Target{}, fmt.Errorf("%q names no destination; give a port, a load balancer or an address", word)
	case target.Protocol == 0 && target.Port == 0:
		target.Protocol = reach.ICMP
	case target.Protocol == 0:
		target.Protocol = reach.TCP
	case target.Protocol == reach.ICMP && target.Port != 0:
		return Target{}, fmt.Errorf("ICMP has no ports; leave :%d out", target.Port)
	case target.Protocol != reach.ICMP && target.Port == 0:
		return Target{}, fmt.Errorf("%s needs a port, as in HOST:53/%[1]s, or [fd00::5]:53/%[1]s for IPv6", target.Protocol)
	}
	return target, nil
}

// parseAddress also takes an IPv6 address in brackets.
func parseAddress(word string) (netip.Addr, bool) {
	if inner, opens := strings.CutPrefix(word, "["); opens && strings.HasSuffix(inner, "]") {
		word = inner[:len(inner)-1]
	}
	address, err := netip.ParseAddr(word)
	return address.Unmap(), err == nil
}

func usable(address netip.Addr) bool {
	return address.Zone() == "" && address.IsGlobalUnicast()
}
