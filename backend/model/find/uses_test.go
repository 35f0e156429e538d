package find

import (
	"net/netip"
	"slices"
	"testing"

	"ovnsight/backend/model/check"
	"ovnsight/test/cloudtest"
)

func TestAnAddressLeadsToAllThatUsesIt(t *testing.T) {
	s := check.Look(cloudtest.Case(t, "security-groups"), cloudtest.Start)
	for address, want := range map[string][]Role{
		"10.0.0.12":  {AsMember, AsMember},
		"10.0.0.13":  {AsFloatingIP},
		"10.0.0.100": {AsVIP, AsFloatingIP},
		"10.0.0.1":   {AsInterface},
		"192.0.2.51": {AsGateway},
		"10.0.3.5":   nil,
	} {
		ports := s.PortsAt(netip.MustParseAddr(address))
		if len(ports) != 1 {
			t.Fatalf("%d ports have %s", len(ports), address)
		}
		var got []Role
		for _, use := range usesOf(s, ports...)[ports[0].ID] {
			got = append(got, use.Role)
		}
		if !slices.Equal(got, want) {
			t.Errorf("the port at %s is used as %v, want %v", address, got, want)
		}
	}
	uses := usesAt(s, netip.MustParseAddr("192.0.2.113"))
	if len(uses) != 1 || s.Port(uses[0].Port).Name != "web3" {
		t.Errorf("the floating IP leads to %+v", uses)
	}
}
