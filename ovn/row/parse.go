package row

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
)

// ParseAddress reads an address with or without brackets. A zone is refused: it could carry any text to the screen.
func ParseAddress(word string) (netip.Addr, bool) {
	address, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(word, "["), "]"))
	if err != nil || address.Zone() != "" {
		return netip.Addr{}, false
	}
	return address, true
}

// ParsePrefix reads a CIDR, or a bare address as a host route.
func ParsePrefix(word string) (netip.Prefix, bool) {
	if strings.Contains(word, "/") {
		prefix, err := netip.ParsePrefix(word)
		return prefix, err == nil
	}
	address, ok := ParseAddress(word)
	return netip.PrefixFrom(address, address.BitLen()), ok
}

// ParsePrefixes returns those of the words that are prefixes.
func ParsePrefixes(words []string) []netip.Prefix {
	var prefixes []netip.Prefix
	for _, word := range words {
		if prefix, ok := ParsePrefix(word); ok {
			prefixes = append(prefixes, prefix)
		}
	}
	return prefixes
}

// ParseEndpoint reads a key or a backend of vips. One without a port gets port 0.
func ParseEndpoint(word string) (netip.AddrPort, bool) {
	if endpoint, err := netip.ParseAddrPort(word); err == nil {
		return endpoint, endpoint.Addr().Zone() == ""
	}
	address, ok := ParseAddress(word)
	return netip.AddrPortFrom(address, 0), ok
}

// CommaList returns the words of a list, without blanks.
func CommaList(list string) []string {
	if list == "" {
		return nil
	}
	words := strings.Split(list, ",")
	for i, word := range words {
		words[i] = strings.TrimSpace(word)
	}
	return slices.DeleteFunc(words, func(word string) bool { return word == "" })
}

// Frontend is one entry of a load balancer's vips.
type Frontend struct {
	Key      string
	VIP      netip.AddrPort
	Backends []netip.AddrPort
}

// Frontends reads vips, in the order of its keys. It also returns the keys and the backends that it cannot read.
func (lb *LoadBalancer) Frontends() (frontends []Frontend, badKeys, badBackends []string) {
	for key, value := range lb.VIPs {
		vip, ok := ParseEndpoint(key)
		if !ok {
			badKeys = append(badKeys, key)
			continue
		}
		words := CommaList(value)
		frontend := Frontend{Key: key, VIP: vip, Backends: make([]netip.AddrPort, 0, len(words))}
		for _, word := range words {
			if backend, ok := ParseEndpoint(word); ok {
				frontend.Backends = append(frontend.Backends, backend)
			} else {
				badBackends = append(badBackends, word)
			}
		}
		frontends = append(frontends, frontend)
	}
	slices.SortFunc(frontends, func(a, b Frontend) int { return cmp.Or(a.VIP.Compare(b.VIP), cmp.Compare(a.Key, b.Key)) })
	return frontends, badKeys, badBackends
}

// Addresses lists those that the row answers on, in order.
func (lb *LoadBalancer) Addresses() []netip.Addr {
	addresses := make([]netip.Addr, 0, len(lb.VIPs))
	for key := range lb.VIPs {
		if vip, ok := ParseEndpoint(key); ok {
			addresses = append(addresses, vip.Addr())
		}
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	return slices.Compact(addresses)
}
