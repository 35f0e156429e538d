// Package find leads from any word on a ticket to the ports that it means, and to all that uses them. It is pure.
package find

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// Found is all that a word leads to.
type Found struct {
	Ports []Port
	// Uses lists what relies on an address that none of the ports has, such as a next hop or a member whose server is gone.
	Uses []Use
	// Objects lists the other things that go by the word.
	Objects []cloud.Ref
	// loose is whether the word is only a part of what they go by.
	loose bool
}

// Settled reports whether the whole word has led to a port, or to a use of an address. f may be nil.
func (f *Found) Settled() bool { return f != nil && !f.loose && len(f.Ports)+len(f.Uses) > 0 }

// Port is a port in its surroundings.
type Port struct {
	*cloud.Port
	Routers []*check.Router
	Uses    []Use
}

// NotFoundError reports a word that leads nowhere.
type NotFoundError struct {
	Word string
	// Networks lists those with a subnet around the word, if it is an address.
	Networks []text.Name
}

func (e *NotFoundError) Error() string {
	if len(e.Networks) > 0 {
		return fmt.Sprintf("no port has %s, and nothing uses it; it is in a subnet of %s", e.Word, text.List(e.Networks))
	}
	return fmt.Sprintf("nothing matches %q; give an address, a MAC, a port's name, or an id or its first %d characters", e.Word, shortestPrefix)
}

// shortestPrefix keeps a mistyped name from being taken for the start of one of a cloud's many ids.
const shortestPrefix = 4

// Word looks for an address, a MAC, a name or an id. Failing those, it takes the start of an id, then part of a port's name.
func Word(s *check.State, word string) (*Found, error) {
	word = strings.TrimSpace(word)
	if address, is := Address(word); is {
		return at(s, address)
	}
	found, lower := &Found{}, strings.ToLower(word)
	if mac, is := MAC(word); is {
		found.Ports = Surround(s, s.PortsWithMAC(mac)...)
	}
	for try, matches := range []func(id api.ID, name text.Name) bool{
		func(id api.ID, name text.Name) bool { return string(id) == lower || string(name) == word },
		func(id api.ID, _ text.Name) bool {
			return len(word) >= shortestPrefix && strings.HasPrefix(string(id), lower)
		},
		func(_ api.ID, name text.Name) bool { return strings.Contains(strings.ToLower(string(name)), lower) },
	} {
		if found.empty() && word != "" {
			found = named(s, matches)
			found.loose = try > 0
		}
	}
	if found.empty() {
		return nil, &NotFoundError{Word: word}
	}
	return found, nil
}

func (f *Found) empty() bool { return len(f.Ports)+len(f.Uses)+len(f.Objects) == 0 }

// Address reads an address as tickets give it: bare, in brackets, with a port, or with a prefix length.
func Address(word string) (netip.Addr, bool) {
	if endpoint, err := netip.ParseAddrPort(word); err == nil {
		return endpoint.Addr().Unmap().WithZone(""), true
	}
	if prefix, err := netip.ParsePrefix(word); err == nil {
		return prefix.Addr().Unmap(), true
	}
	address, err := netip.ParseAddr(strings.Trim(word, "[]"))
	return address.Unmap().WithZone(""), err == nil
}

// MAC reads a MAC with colons or dashes, or as a switch prints it: fa16.3e12.3456.
func MAC(word string) (reach.MAC, bool) {
	if d := strings.ReplaceAll(word, ".", ""); len(word) == 14 && len(d) == 12 {
		word = strings.Join([]string{d[:2], d[2:4], d[4:6], d[6:8], d[8:10], d[10:]}, ":")
	}
	return reach.ParseMAC(strings.ReplaceAll(word, "-", ":"))
}

func at(s *check.State, address netip.Addr) (*Found, error) {
	ports, uses := s.PortsAt(address), usesAt(s, address)
	for _, use := range uses {
		if behind := behind(s, use); behind != nil && use.Object.Name == text.Name(address.String()) {
			ports = append(ports, behind)
		}
	}
	found, covered := &Found{Ports: Surround(s, ports...)}, map[Use]bool{}
	for _, port := range found.Ports {
		for _, use := range port.Uses {
			covered[use] = true
		}
	}
	found.Uses = worstFirst(slices.DeleteFunc(uses, func(use Use) bool { return covered[use] }))
	if !found.empty() {
		return found, nil
	}
	missing := &NotFoundError{Word: address.String()}
	for _, network := range s.Networks {
		if slices.ContainsFunc(network.Subnets(), func(subnet netip.Prefix) bool { return subnet.Contains(address) }) {
			missing.Networks = append(missing.Networks, network.Name)
		}
	}
	return nil, missing
}

// behind returns the port that a use's floating IP leads to, or nil.
func behind(s *check.State, use Use) *cloud.Port {
	if use.Role != AsFloatingIP {
		return nil
	}
	return s.Port(use.Port)
}

func named(s *check.State, matches func(api.ID, text.Name) bool) *Found {
	found := &Found{}
	ports := s.PortsCalled(matches)
	note := func(ref cloud.Ref) {
		if matches(ref.ID, ref.Name) {
			found.Objects = append(found.Objects, ref)
		}
	}
	for _, lb := range s.Balancers {
		note(lb.Ref())
		for _, listener := range lb.Listeners {
			note(listener.Ref)
		}
		for _, pool := range lb.Pools {
			note(pool.Ref)
			for _, member := range pool.Members {
				if matches(member.ID, "") {
					found.Objects = append(found.Objects, member.Ref)
				}
			}
		}
	}
	for _, router := range s.Routers {
		note(router.Ref())
		for _, ip := range router.FloatingIPs {
			if !matches(ip.ID, "") {
				continue
			}
			found.Objects = append(found.Objects, ip.Ref)
			if s.Port(ip.Port) != nil {
				ports = append(ports, s.Port(ip.Port))
			}
		}
	}
	for _, network := range s.Networks {
		note(network.Ref)
	}
	for _, chassis := range s.Hosts {
		note(chassis.Ref())
	}
	found.Ports = Surround(s, ports...)
	return found
}

// Surround finds the routers and the users of ports, in one walk of the cloud.
func Surround(s *check.State, ports ...*cloud.Port) []Port {
	uses := usesOf(s, ports...)
	var found []Port
	seen := map[api.ID]bool{}
	for _, port := range ports {
		if !seen[port.ID] {
			seen[port.ID], found = true, append(found, Port{port, routersOf(s, port), worstFirst(uses[port.ID])})
		}
	}
	return found
}

func worstFirst(uses []Use) []Use {
	slices.SortFunc(uses, func(a, b Use) int { return cmp.Or(cmp.Compare(a.Health, b.Health), cmp.Compare(a.Text, b.Text)) })
	return uses
}

// routersOf lists the routers on a port's own subnets.
func routersOf(s *check.State, port *cloud.Port) (routers []*check.Router) {
	onSubnet := func(inside cloud.Interface) bool {
		return inside.Network == port.Network.ID &&
			slices.ContainsFunc(inside.Addresses, func(subnet netip.Prefix) bool { return slices.ContainsFunc(port.Addresses, subnet.Contains) })
	}
	for _, router := range s.RoutersOn(port.Network.ID) {
		if len(port.Addresses) == 0 || slices.ContainsFunc(router.Interfaces, onSubnet) {
			routers = append(routers, s.Router(router.ID))
		}
	}
	return routers
}
