package near

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"ovnsight/backend/model/cloud/provider"
	"ovnsight/backend/model/reach"
	"ovnsight/ovn/row"
)

const (
	// smallSwitch is how many ports an external network may have, and still have all of them fetched.
	smallSwitch = 16
	// mostCandidates is where asking whether each port is on a switch costs as much as the switch's list of ports.
	mostCandidates = 500
)

// follow asks for all that the rows at hand refer to. It must cover what the model reads:
// saved_test.go compares the result with the whole cloud's.
func (s *Survey) follow() {
	s.seed()
	s.search()
	s.followBalancers()
	s.followRouters()
	s.followSwitches()
	s.followRules()
	s.followAddresses()
	s.askAboutOthers()
	s.followCompared()
}

func (s *Survey) followBalancers() {
	mentioned := map[string]bool{}
	for _, lb := range s.rows.LoadBalancers {
		s.want(row.InLoadBalancers, is("name", lb.Name))
		s.wantRows(row.InHealthChecks, lb.HealthChecks...)
		for _, slot := range []row.Slot{row.InSwitches, row.InRouters} {
			s.wantHolders(slot, "load_balancer", lb.UUID)
			for _, group := range s.rows.BalancerGroups {
				if slices.Contains(group.LoadBalancers, lb.UUID) {
					s.wantHolders(slot, "load_balancer_group", group.UUID)
				}
			}
		}
		mentions := provider.MentionsOf(lb)
		for _, network := range mentions.Networks {
			s.wantNamed(row.InSwitches, network)
		}
		for _, router := range mentions.Routers {
			s.wantNamed(row.InRouters, router)
		}
		for _, subnet := range mentions.Subnets {
			s.wantNamed(row.InSwitches, s.networkOf[subnet])
			s.wantNamed(row.InSwitches, subnet) // some providers stored the network's id
			s.want(row.InRouterPorts, noted("neutron:subnet_ids", string(subnet)))
		}
		for _, port := range mentions.Ports {
			mentioned[string(port)] = true
			s.want(row.InSwitchPorts, is("name", string(port)))
			s.want(row.InProbes, is("logical_port", string(port)))
		}
	}
	placed := s.placedPorts()
	for _, port := range s.rows.SwitchPorts {
		if !placed[port.UUID] && (mentioned[port.Name] || s.named(port) || s.found[port.UUID] || port.Options.RouterPort != "") {
			s.wantSwitchOf(port.UUID)
		}
	}
}

// wantSwitchOf tries the external networks at hand first, so that their lists of ports need not be fetched.
func (s *Survey) wantSwitchOf(port row.UUID) {
	elsewhere := true
	for _, network := range s.rows.Switches {
		if on, known := s.isOn(network, port); on || !known {
			elsewhere = false
		}
	}
	if elsewhere {
		s.wantHolders(row.InSwitches, "ports", port)
	}
}

// isOn reports whether a switch has a port. If its list of ports was left out, the server is asked.
func (s *Survey) isOn(network *row.Switch, port row.UUID) (on, known bool) {
	if !s.partial[network.UUID] {
		_, on = slices.BinarySearchFunc(network.Ports, port, row.UUID.Compare)
		return on, true
	}
	query := row.Query{Slot: row.InSwitches, Columns: [2]string{"_uuid"}, Where: [3]row.Match{holding("ports", port), byUUID(network.UUID)}}
	_, known = s.answers[query]
	return len(s.ask(query)) > 0, known
}

// placedPorts holds the ports at hand whose switch is at hand too.
func (s *Survey) placedPorts() map[row.UUID]bool {
	placed := map[row.UUID]bool{}
	for _, network := range s.rows.Switches {
		for _, id := range network.Ports {
			if s.rows.SwitchPorts[id] != nil {
				placed[id] = true
			}
		}
	}
	return placed
}

func (s *Survey) wantBalancers(rows, groups []row.UUID) {
	s.wantListed(row.InLoadBalancers, rows)
	for _, id := range groups {
		if group := s.rows.BalancerGroups[id]; group != nil {
			s.wantListed(row.InLoadBalancers, group.LoadBalancers)
		}
	}
}

func (s *Survey) followRouters() {
	owned := map[row.UUID]bool{}
	for _, router := range s.rows.Routers {
		s.wantRows(row.InRouterPorts, router.Ports...)
		s.wantListed(row.InRoutes, router.Routes)
		s.wantRows(row.InPolicies, router.Policies...)
		s.wantListed(row.InNATs, router.NATs)
		s.wantBalancers(router.LoadBalancers, router.BalancerGroups)
		ofRouter := noted("neutron:router_id", string(neutronID(router.Name)))
		s.want(row.InChassisGroups, ofRouter)
		s.want(row.InQoS, ofRouter)
		for _, id := range slices.Concat(router.Ports, router.NATs) {
			owned[id] = true
		}
	}
	for _, port := range s.rows.RouterPorts {
		if !owned[port.UUID] {
			s.wantHolders(row.InRouters, "ports", port.UUID)
		}
		s.followRouterPort(port)
	}
	for _, nat := range s.rows.NATs {
		if !owned[nat.UUID] {
			s.wantHolders(row.InRouters, "nat", nat.UUID)
		}
		s.want(row.InSwitchPorts, is("name", nat.LogicalPort))
		s.wantRows(row.InAddressSets, nat.Allowed, nat.Exempted)
	}
	for _, route := range s.rows.Routes {
		s.wantRows(row.InBFDs, route.BFD)
	}
	for _, group := range s.rows.ChassisGroups {
		s.wantRows(row.InGroupChassis, group.Members...)
	}
}

func (s *Survey) followRouterPort(port *row.RouterPort) {
	s.wantRows(row.InGatewayChassis, port.GatewayChassis...)
	s.wantRows(row.InChassisGroups, port.ChassisGroup)
	s.want(row.InRouterPorts, is("name", port.Peer))
	if port.IsGateway() || len(port.GatewayChassis) > 0 || !port.ChassisGroup.IsZero() {
		s.want(row.InBindings, is("logical_port", "cr-"+port.Name))
	}
	for _, slot := range []row.Slot{row.InBFDs, row.InSessions, row.InMACBindings} {
		s.want(slot, is("logical_port", port.Name))
	}
	s.want(row.InSwitchPorts, is("name", strings.TrimPrefix(port.Name, "lrp-")))
	switch network := port.ExternalIDs.Network; {
	case network == "":
		s.wantFound(row.InSwitchPorts, row.Match{Column: "options", Test: row.Has, Key: "router-port", Text: port.Name})
	case port.IsGateway() && (!s.subject.anyPort || !s.isSmall(network)):
		s.wantWithoutPorts(row.InSwitches, is("name", network))
		s.askOfExternal(network) // need not wait for the switch
	default:
		s.want(row.InSwitches, is("name", network))
	}
}

// isSmall reports whether a switch is known to have few ports. A long list is thus read once, and not with each row.
func (s *Survey) isSmall(name string) bool {
	return slices.ContainsFunc(s.ask(row.Query{Slot: row.InSwitches, Columns: [2]string{"ports"}, Where: [3]row.Match{is("name", name)}}),
		func(found [2]string) bool { return strings.Count(found[0], " ") < smallSwitch })
}

// externalSwitches names the switches that a gateway at hand is on.
func (s *Survey) externalSwitches() map[string]bool {
	names := map[string]bool{}
	for _, port := range s.rows.RouterPorts {
		if port.IsGateway() {
			names[port.ExternalIDs.Network] = true
		}
	}
	return names
}

func (s *Survey) followSwitches() {
	external := s.externalSwitches()
	for _, network := range s.rows.Switches {
		s.wantBalancers(network.LoadBalancers, network.BalancerGroups)
		s.wantACLs(network.ACLs)
		if external[network.Name] || s.partial[network.UUID] {
			s.followExternal(network)
			continue
		}
		// The next round may show that it is external, and then its thousands of ports are not wanted.
		if len(network.Ports) > smallSwitch && (len(s.lacking[row.InRouterPorts])+len(s.lacking[row.InRouters]) > 0 || s.searching) {
			s.portsDue = true
			continue
		}
		s.wantListed(row.InQoS, network.QoS)
		lacked := len(s.lacking[row.InSwitchPorts])
		s.wantPorts(s.withoutLate(network.Ports)...)
		s.portsDue = s.portsDue || len(s.lacking[row.InSwitchPorts]) > lacked
		for _, id := range network.Ports {
			if port := s.rows.SwitchPorts[id]; port != nil {
				s.want(row.InRouterPorts, is("name", port.Options.RouterPort))
			}
		}
	}
	placed := s.placedPorts()
	for _, port := range s.rows.SwitchPorts {
		if placed[port.UUID] {
			s.wantPorts(port.UUID)
		}
		s.followPort(port)
	}
	for _, detail := range s.rows.PortDetails {
		s.wantRows(row.InChassisGroups, detail.ChassisGroup)
	}
}

func interfacesOn(network string) []row.Match {
	return []row.Match{noted("neutron:network_name", network), {Column: "gateway_chassis", Test: row.IsEmpty}, noted("neutron:is_ext_gw", "False")}
}

func othersOn(network string) []row.Match {
	return []row.Match{noted("neutron:network_name", network), {Column: "type", Test: row.IsNot, Text: "router"}}
}

func portsWithType(match row.Match) row.Query {
	return row.Query{Slot: row.InSwitchPorts, Columns: [2]string{"_uuid", "type"}, Where: [3]row.Match{match}}
}

// askOfExternal starts the walks that find an external network's ports, and reports whether they have been answered.
func (s *Survey) askOfExternal(network string) (answered bool) {
	others, outward := s.askWhenReady(idsOf(row.InSwitchPorts, othersOn(network)...)), s.askWhenReady(portsWithType(flooded))
	return others && outward
}

// followExternal leaves out the other routers' gateways, which is what makes the neighbourhood small.
func (s *Survey) followExternal(network *row.Switch) {
	s.wantFound(row.InRouterPorts, interfacesOn(network.Name)...)
	if !s.partial[network.UUID] && len(network.Ports) <= smallSwitch {
		s.wantPorts(s.withoutLate(network.Ports)...)
		return
	}
	if !s.askOfExternal(network.Name) {
		return
	}
	for _, id := range s.wantFound(row.InSwitchPorts, othersOn(network.Name)...) {
		s.isOn(network, id) // the answer puts the port on the switch
	}
	// Neutron does not note the network on the port that leads outside. Any port that takes unknown addresses shares its traffic.
	for _, match := range []row.Match{flooded, is("type", "localnet")} {
		query := portsWithType(match)
		candidates := s.ask(query)
		_, answered := s.answers[query]
		if s.partial[network.UUID] && len(candidates) > mostCandidates {
			s.wantRows(row.InSwitches, network.UUID)
			return
		}
		leadsOut := false
		for _, found := range candidates {
			on, known := s.isOn(network, parseUUID(found[0]))
			if on {
				s.wantPorts(parseUUID(found[0]))
			}
			leadsOut, answered = leadsOut || (on && found[1] == "localnet"), answered && known
		}
		if leadsOut || !answered {
			return
		}
	}
}

// wantPorts asks for ports that traffic may start or end at, and so for their groups.
func (s *Survey) wantPorts(ids ...row.UUID) {
	s.wantRows(row.InPortLabels, ids...)
	s.wantRows(row.InSwitchPorts, ids...)
	for _, id := range ids {
		s.wantGroupsOf(id)
	}
}

// wantGroupsOf leaves out the ports of the group that holds every port of the cloud.
func (s *Survey) wantGroupsOf(port row.UUID) {
	if s.following[North] {
		s.wantHolders(row.InPortGroups, "ports", port)
		return
	}
	for _, found := range s.ask(row.Query{Slot: row.InPortGroups, Columns: [2]string{"_uuid", "name"}, Where: [3]row.Match{holding("ports", port)}}) {
		if found[1] == reach.DropGroup {
			s.wantWithoutPorts(row.InPortGroups, byUUID(parseUUID(found[0])))
		} else {
			s.wantRows(row.InPortGroups, parseUUID(found[0]))
		}
	}
}

// followPort asks for the same details and bindings as a whole load would.
func (s *Survey) followPort(port *row.SwitchPort) {
	if slices.Contains(row.DetailedTypes, port.Type) || slices.Contains(port.Addresses, "unknown") {
		s.wantRows(row.InPortDetails, port.UUID)
	}
	if slices.Contains(row.ClaimedTypes, port.Type) {
		s.want(row.InPortBindings, is("logical_port", port.Name))
		s.want(row.InProbes, is("logical_port", port.Name))
		// A VIP's port leads to its load balancer, even if that is attached to nothing. It is never bound.
		if port.Up == nil || !*port.Up || len(port.Addresses) == 0 {
			s.want(row.InLoadBalancers, noted("neutron:vip_port_id", port.Name))
		}
	}
}

func (s *Survey) wantACLs(ids []row.UUID) {
	s.wantListed(row.InACLs, ids)
	s.wantListed(row.InACLLabels, ids)
}

var reference = regexp.MustCompile(`[$@][\w.]+`)

// followRules asks for the sets that rules name. Of a group's ports only the addresses matter.
func (s *Survey) followRules() {
	var matches []string
	for _, acl := range s.rows.ACLs {
		matches = append(matches, acl.Match)
	}
	for _, policy := range s.rows.Policies {
		matches = append(matches, policy.Match)
		s.wantRows(row.InBFDs, policy.BFDs...)
	}
	addressed := map[string]bool{}
	for _, word := range reference.FindAllString(strings.Join(matches, " "), -1) {
		group := word[1:]
		if word[0] == '$' {
			s.want(row.InAddressSets, is("name", group))
			group = strings.TrimSuffix(strings.TrimSuffix(group, "_ip4"), "_ip6")
			addressed[group] = true
		}
		s.want(row.InPortGroups, is("name", group))
	}
	for _, group := range s.rows.PortGroups {
		s.wantACLs(group.ACLs)
		if addressed[group.Name] {
			s.wantRows(row.InPortGroups, group.UUID)
			s.wantListed(row.InSwitchPorts, group.Ports)
		}
	}
}

// followAddresses asks for the routers that own, or have learnt, an outside address of interest.
func (s *Survey) followAddresses() {
	var subnets []netip.Prefix
	used := slices.Clone(s.subject.addresses)
	use := func(word string) {
		if address, err := netip.ParseAddr(word); err == nil {
			used = append(used, address)
		}
	}
	for _, port := range s.rows.RouterPorts {
		for _, word := range port.Networks {
			if prefix, err := netip.ParsePrefix(word); err == nil && port.IsGateway() {
				subnets, used = append(subnets, prefix), append(used, prefix.Addr())
			}
		}
	}
	for _, nat := range s.rows.NATs {
		use(nat.ExternalIP)
		s.want(row.InMACBindings, is("ip", nat.ExternalIP))
	}
	for _, route := range s.rows.Routes {
		use(route.NextHop)
	}
	for _, learnt := range s.rows.MACBindings {
		if s.late[learnt.UUID] {
			continue
		}
		use(learnt.IP)
		s.want(row.InRouterPorts, is("name", learnt.Port))
	}
	for _, lb := range s.rows.LoadBalancers {
		used = append(used, provider.MentionsOf(lb).Addresses...)
	}
	for _, address := range used {
		if address.IsPrivate() && !slices.ContainsFunc(subnets, func(subnet netip.Prefix) bool { return subnet.Contains(address) }) &&
			!slices.Contains(s.subject.addresses, address) {
			continue
		}
		s.want(row.InNATs, is("external_ip", address.String()))
		for _, subnet := range subnets {
			if subnet.Contains(address) {
				s.want(row.InRouterPorts, row.Match{Column: "networks", Test: row.Has, Text: netip.PrefixFrom(address, subnet.Bits()).String()})
			}
		}
	}
}
