package near

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
)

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
		mentions := cloud.MentionsOf(lb)
		for _, network := range mentions.Networks {
			s.wantNamed(row.InSwitches, network)
		}
		for _, router := range mentions.Routers {
			s.wantNamed(row.InRouters, router)
		}
		for _, subnet := range mentions.Subnets {
			s.wantNamed(row.InSwitches, s.directory[subnet])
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
			s.wantHolders(row.InSwitches, "ports", port.UUID)
		}
	}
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
	s.wantRows(row.InLoadBalancers, rows...)
	for _, id := range groups {
		if group := s.rows.BalancerGroups[id]; group != nil {
			s.wantRows(row.InLoadBalancers, group.LoadBalancers...)
		}
	}
}

func (s *Survey) followRouters() {
	owned := map[row.UUID]bool{}
	for _, router := range s.rows.Routers {
		s.wantRows(row.InRouterPorts, router.Ports...)
		s.wantRows(row.InRoutes, router.Routes...)
		s.wantRows(row.InPolicies, router.Policies...)
		s.wantRows(row.InNATs, router.NATs...)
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
	s.want(row.InBindings, is("logical_port", "cr-"+port.Name))
	for _, slot := range []row.Slot{row.InBFDs, row.InSessions, row.InMACBindings} {
		s.want(slot, is("logical_port", port.Name))
	}
	s.want(row.InSwitchPorts, is("name", strings.TrimPrefix(port.Name, "lrp-")))
	if network := port.ExternalIDs["neutron:network_name"]; network != "" {
		s.want(row.InSwitches, is("name", network))
	} else {
		s.wantFound(row.InSwitchPorts, row.Match{Column: "options", Test: row.Has, Key: "router-port", Text: port.Name})
	}
}

// externalSwitches names the switches that a gateway at hand is on.
func (s *Survey) externalSwitches() map[string]bool {
	names := map[string]bool{}
	for _, port := range s.rows.RouterPorts {
		if cloud.IsGatewayPort(port) {
			names[port.ExternalIDs["neutron:network_name"]] = true
		}
	}
	return names
}

func (s *Survey) followSwitches() {
	external := s.externalSwitches()
	for _, network := range s.rows.Switches {
		s.wantBalancers(network.LoadBalancers, network.BalancerGroups)
		s.wantACLs(network.ACLs)
		if external[network.Name] {
			s.followExternal(network)
			continue
		}
		// Whether it is external may be one round away, and asking for its thousands of ports would be final.
		if len(network.Ports) > smallSwitch && (s.pending(row.InRouterPorts, row.InRouters) > 0 || s.searching) {
			continue
		}
		s.wantRows(row.InQoS, network.QoS...)
		s.wantPorts(network.Ports...)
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

// pending counts the slots of which this pass has asked for more.
func (s *Survey) pending(slots ...row.Slot) (count int) {
	for _, slot := range slots {
		if _, asked := s.next.North[slot]; asked {
			count++
		}
	}
	return count
}

// followExternal leaves out the other routers' gateways, which is what makes the neighbourhood small.
func (s *Survey) followExternal(network *row.Switch) {
	onIt := noted("neutron:network_name", network.Name)
	s.wantFound(row.InRouterPorts, onIt, row.Match{Column: "gateway_chassis", Test: row.IsEmpty}, noted("neutron:is_ext_gw", "False"))
	if len(network.Ports) <= smallSwitch {
		s.wantPorts(network.Ports...)
		return
	}
	s.wantFound(row.InSwitchPorts, onIt, row.Match{Column: "type", Test: row.IsNot, Text: "router"})
	// Neutron does not note the network on the port that leads outside. Any port that takes unknown addresses shares its traffic.
	for _, match := range []row.Match{flooded, is("type", "localnet")} {
		query, leadsOut := row.Query{Slot: row.InSwitchPorts, Columns: [2]string{"_uuid", "type"}, Where: [3]row.Match{match}}, false
		for _, found := range s.ask(query) {
			if _, on := slices.BinarySearchFunc(network.Ports, parseUUID(found[0]), row.UUID.Compare); on {
				s.wantPorts(parseUUID(found[0]))
				leadsOut = leadsOut || found[1] == "localnet"
			}
		}
		if _, answered := s.answers[query]; leadsOut || !answered {
			return
		}
	}
}

// wantPorts asks for ports that traffic may start or end at, and so for their groups.
func (s *Survey) wantPorts(ids ...row.UUID) {
	s.wantRows(row.InPortLabels, ids...)
	for _, id := range ids {
		// One that has come by its name stays by it, and another condition would cost a walk of the largest table.
		if s.rows.SwitchPorts[id] == nil {
			s.wantRows(row.InSwitchPorts, id)
		}
		s.wantHolders(row.InPortGroups, "ports", id)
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
	s.wantRows(row.InACLs, ids...)
	s.wantRows(row.InACLLabels, ids...)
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
			s.wantRows(row.InSwitchPorts, group.Ports...)
		}
	}
}

// followAddresses asks for the routers that own, or have learnt, an outside address of interest.
func (s *Survey) followAddresses() {
	var subnets []netip.Prefix
	used := slices.Clone(s.words.Addresses)
	use := func(word string) {
		if address, err := netip.ParseAddr(word); err == nil {
			used = append(used, address)
		}
	}
	for _, port := range s.rows.RouterPorts {
		for _, word := range port.Networks {
			if prefix, err := netip.ParsePrefix(word); err == nil && cloud.IsGatewayPort(port) {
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
		use(learnt.IP)
		s.want(row.InRouterPorts, is("name", learnt.Port))
	}
	for _, lb := range s.rows.LoadBalancers {
		used = append(used, cloud.MentionsOf(lb).Addresses...)
	}
	for _, address := range used {
		if address.IsPrivate() && !slices.ContainsFunc(subnets, func(subnet netip.Prefix) bool { return subnet.Contains(address) }) &&
			!slices.Contains(s.words.Addresses, address) {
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
