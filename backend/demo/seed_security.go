package demo

import (
	"net/netip"

	"ovnsight/backend/demo/neutron"
)

const anyone = "0.0.0.0/0"

// securityGroup makes a group that lets clients in on some TCP ports, and lets anyone ping.
func (s *seeder) securityGroup(name, clients string, ports ...uint16) string {
	id := s.neutron.CreateSecurityGroup(s.projectID, name)
	s.admit(neutron.Rule{GroupID: id, Protocol: "icmp"})
	for _, port := range ports {
		s.admit(neutron.Rule{GroupID: id, Protocol: "tcp", FirstPort: port, LastPort: port, Remote: netip.MustParsePrefix(clients)})
	}
	return id
}

func (s *seeder) admit(rule neutron.Rule) {
	rule.Direction = "ingress"
	_, err := s.neutron.AddRule(rule)
	s.keep(err)
}

func (s *seeder) secure(group string, machines ...neutron.Port) {
	for _, machine := range machines {
		s.keep(s.neutron.SetSecurityGroups(machine.ID, group))
	}
}
