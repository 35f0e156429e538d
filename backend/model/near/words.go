package near

import (
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/ovn/row"
)

// Fit reports whether the words say where to start. An address in place of a name does not: it may be any tenant's VIP.
func (w Words) Fit() bool {
	all := slices.Concat(w.Balancers, w.Routers, w.Ports, w.Parts)
	return len(all)+len(w.Mentions) > 0 && !slices.ContainsFunc(all, func(word string) bool {
		_, err := netip.ParseAddr(strings.Trim(word, "[]"))
		return err == nil || word == ""
	})
}

var startOfID = regexp.MustCompile(`^[0-9a-f-]{2,35}$`)

func (s *Survey) mayStartID(word string) bool { return !s.words.Whole && startOfID.MatchString(word) }

func (s *Survey) names(words []string, object api.Common) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return word == string(object.Name) || word == string(object.ID) || (s.mayStartID(word) && strings.HasPrefix(string(object.ID), word))
	})
}

func (s *Survey) namesPart(tree *api.BalancerTree) bool {
	return slices.ContainsFunc(tree.Pools, func(pool api.PoolTree) bool { return s.names(s.words.Parts, pool.Common) }) ||
		slices.ContainsFunc(tree.Listeners, func(listener api.Listener) bool {
			return s.names(s.words.Parts, listener.Common) || slices.Contains(s.words.Parts, strconv.Itoa(int(listener.Port)))
		})
}

// seed asks for everything that a word may name, so that an ambiguous one is seen to be.
func (s *Survey) seed() {
	for _, word := range s.words.Balancers {
		s.want(row.InLoadBalancers, is("name", word))
		s.wantRows(row.InLoadBalancers, parseUUID(word))
		s.seedByPrefix(row.InLoadBalancers, word)
	}
	for _, word := range s.words.Routers {
		s.wantNamed(row.InRouters, api.ID(word))
		s.want(row.InRouters, noted("neutron:router_name", word))
		s.seedByPrefix(row.InRouters, word)
	}
	for _, word := range s.words.Ports {
		s.want(row.InSwitchPorts, is("name", word))
		s.wantFound(row.InSwitchPorts, noted("neutron:port_name", word))
	}
	for _, word := range s.words.Networks {
		s.wantNamed(row.InSwitches, api.ID(word))
		s.want(row.InSwitches, noted("neutron:network_name", word))
	}
	for id := range s.balancers {
		s.want(row.InLoadBalancers, is("name", string(id)))
	}
	for id := range s.routers {
		s.wantNamed(row.InRouters, id)
	}
	for id := range s.networks {
		s.wantNamed(row.InSwitches, id)
	}
}

func (s *Survey) seedByPrefix(slot row.Slot, word string) {
	if !s.mayStartID(word) {
		return
	}
	for _, found := range s.ask(row.Query{Slot: slot, Columns: [2]string{"_uuid", "name"}}) {
		// A load balancer that is not Octavia's goes by its row's id.
		if strings.HasPrefix(string(neutronID(found[1])), word) || (slot == row.InLoadBalancers && strings.HasPrefix(found[0], word)) {
			s.wantRows(slot, parseUUID(found[0]))
		}
	}
}

// named reports whether a port is one that a word names.
func (s *Survey) named(port *row.SwitchPort) bool {
	return slices.ContainsFunc(s.words.Ports, func(word string) bool { return s.isPort(word, port) })
}

// BalancerWords lists the words that Octavia is to be asked about: those that may name a load balancer, and name no port.
func (s *Survey) BalancerWords() []string {
	return slices.DeleteFunc(slices.Clone(s.words.Balancers), func(word string) bool {
		for _, port := range s.rows.SwitchPorts {
			if slices.Contains(s.words.Ports, word) && s.isPort(word, port) {
				return true
			}
		}
		return false
	})
}

func (s *Survey) isPort(word string, port *row.SwitchPort) bool {
	found := s.answers[row.Query{Slot: row.InSwitchPorts, Columns: [2]string{"_uuid"}, Where: [3]row.Match{noted("neutron:port_name", word)}}]
	return word == port.Name || slices.Contains(found, [2]string{port.UUID.String()})
}
