package near

import (
	"bytes"
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// names is what the subject's words have been found to name.
type names struct {
	// leftFor is the address for which a trace leaves the cloud. Some port may have it, and bring the packet back.
	leftFor netip.Addr
	// byPrefix is whether a word may be the start of an id too. That takes lists of all ids, so it is tried second.
	byPrefix bool
	records  cloud.Records
	// balancers and routers hold OpenStack's that the words may name; networks, those that their records mention.
	balancers, routers []api.ID
	networks           map[api.ID]bool
	networkOf          map[api.ID]api.ID // by subnet
	// partErr is why the subject's pool or listener is not one of Octavia's.
	partErr error
}

// Recall takes in OpenStack's records, whose names OVN may not have.
func (s *Survey) Recall(records cloud.Records) {
	s.records, s.networkOf, s.balancers, s.routers = records, map[api.ID]api.ID{}, nil, nil
	for _, subnet := range records.Directory.Subnets {
		s.networkOf[subnet.ID] = subnet.Network
	}
	var owner api.ID
	if s.subject.part != "" {
		owner, s.partErr = cloud.Pick(string(s.subject.partField), s.subject.part, s.parts())
	}
	for id, record := range records.Balancers {
		if tree := record.Tree; tree != nil && (id == owner || s.isNamed(s.subject.balancers, id, tree.Name)) {
			s.balancers, s.networks[tree.VIPNetwork] = append(s.balancers, id), true
		}
	}
	for id, record := range records.Routers {
		if tree := record.Tree; tree != nil && s.isNamed(s.subject.routers, id, tree.Name) {
			s.routers = append(s.routers, id)
			for _, port := range tree.InterfacePorts {
				s.networks[port.Network] = true
			}
		}
	}
}

func (s *Survey) isNamed(words []string, id api.ID, name text.Name) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return word == string(name) || word == string(id) || (s.byPrefix && len(word) >= shortestPrefix && strings.HasPrefix(string(id), word))
	})
}

// parts lists Octavia's pools or listeners, each with its load balancer's id as the value.
func (s *Survey) parts() (parts []cloud.Candidate[api.ID]) {
	for id, record := range s.records.Balancers {
		if record.Tree == nil {
			continue
		}
		add := func(part api.Common, aliases ...text.Name) {
			where := "load balancer " + cmp.Or(record.Tree.Name, text.Name(id.Short())).String()
			parts = append(parts, cloud.Candidate[api.ID]{Value: id, ID: part.ID, Names: append([]text.Name{part.Name}, aliases...), Where: where})
		}
		if s.subject.partField == plan.FieldPool {
			for _, pool := range record.Tree.Pools {
				add(pool.Common)
			}
			continue
		}
		for _, listener := range record.Tree.Listeners {
			add(listener.Common, text.Name(strconv.Itoa(int(listener.Port))))
		}
	}
	slices.SortFunc(parts, func(a, b cloud.Candidate[api.ID]) int {
		return cmp.Or(cmp.Compare(a.Where, b.Where), cmp.Compare(a.ID, b.ID))
	})
	return parts
}

// Include adds the networks whose subnets a plan's calls mention, and reports whether any is new.
func (s *Survey) Include(p *plan.Plan) (grown bool) {
	var bodies []byte
	for _, step := range p.Steps {
		if step.Call != nil {
			bodies = append(bodies, step.Call.Body...)
		}
	}
	atHand := map[api.ID]bool{}
	for _, network := range s.rows.Switches {
		atHand[neutronID(network.Name)] = true
	}
	for subnet, network := range s.networkOf {
		if !atHand[network] && !s.networks[network] && bytes.Contains(bodies, []byte(subnet)) {
			s.networks[network], grown = true, true
		}
	}
	return grown
}

// IncludeRouter adds a router, and reports whether it is new.
func (s *Survey) IncludeRouter(id api.ID) (grown bool) {
	grown = !s.Objects()[id]
	s.routers = append(s.routers, id)
	return grown
}

// seed asks for everything that a word may name, so that an ambiguous one is seen to be.
func (s *Survey) seed() {
	// What is not OpenStack's goes by its row's name and id.
	for _, word := range s.subject.balancers {
		s.want(row.InLoadBalancers, is("name", word))
		s.wantRows(row.InLoadBalancers, parseUUID(word))
		s.seedByPrefix(row.InLoadBalancers, word)
	}
	for _, word := range s.subject.routers {
		s.wantNamed(row.InRouters, api.ID(word))
		s.wantRows(row.InRouters, parseUUID(word))
		s.want(row.InRouters, noted("neutron:router_name", word))
		s.seedByPrefix(row.InRouters, word)
	}
	for _, word := range s.subject.ports {
		s.want(row.InSwitchPorts, is("name", word))
		s.wantFound(row.InSwitchPorts, noted("neutron:port_name", word))
		s.seedByPrefix(row.InSwitchPorts, word)
	}
	for _, word := range s.subject.networks {
		s.wantNamed(row.InSwitches, api.ID(word))
		s.want(row.InSwitches, noted("neutron:network_name", word))
		s.seedByPrefix(row.InSwitches, word)
	}
	for _, id := range s.balancers {
		s.want(row.InLoadBalancers, is("name", string(id)))
	}
	for _, id := range s.routers {
		s.wantNamed(row.InRouters, id)
	}
	for id := range s.networks {
		s.wantNamed(row.InSwitches, id)
	}
}

// A shorter word is never taken for the start of an id, or of a port's id.
const shortestPrefix, shortestPortPrefix = 2, 4

var startOfUUID = regexp.MustCompile(`^[0-9a-f-]{1,35}$`)

func (s *Survey) seedByPrefix(slot row.Slot, word string) {
	// The id of a port or a network is its row's name, which may be anything. That of the others is a UUID.
	byName := slot == row.InSwitchPorts || slot == row.InSwitches
	tooShort := len(word) < shortestPrefix || (slot == row.InSwitchPorts && len(word) < shortestPortPrefix)
	if !s.byPrefix || tooShort || (!byName && !startOfUUID.MatchString(word)) {
		return
	}
	for _, found := range s.ask(row.Query{Slot: slot, Columns: [2]string{"_uuid", "name"}}) {
		if strings.HasPrefix(string(neutronID(found[1])), word) || (!byName && strings.HasPrefix(found[0], word)) {
			id := parseUUID(found[0])
			s.wantRows(slot, id)
			s.found[id] = true
		}
	}
}

// named reports whether a port is one that a word names.
func (s *Survey) named(port *row.SwitchPort) bool {
	return slices.ContainsFunc(s.subject.ports, func(word string) bool { return s.isPort(word, port) })
}

// BalancerWords lists the words that Octavia is to be asked about: those that may name a load balancer, and name no port.
// With anyPrefix, only its list of all load balancers will do.
func (s *Survey) BalancerWords() (words []string, anyPrefix bool) {
	words = slices.DeleteFunc(slices.Clone(s.subject.balancers), func(word string) bool {
		for _, port := range s.rows.SwitchPorts {
			if slices.Contains(s.subject.ports, word) && s.isPort(word, port) {
				return true
			}
		}
		return false
	})
	return words, s.byPrefix && len(words) > 0
}

func (s *Survey) isPort(word string, port *row.SwitchPort) bool {
	found := s.answers[idsOf(row.InSwitchPorts, noted("neutron:port_name", word))]
	return word == port.Name || slices.Contains(found, [2]string{port.UUID.String()})
}
