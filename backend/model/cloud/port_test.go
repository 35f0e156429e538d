package cloud_test

import (
	"net/netip"
	"slices"
	"testing"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/test/cloudtest"
)

func onlyPort(t *testing.T, ports []*cloud.Port) *cloud.Port {
	t.Helper()
	if len(ports) != 1 {
		t.Fatalf("found %d ports", len(ports))
	}
	return ports[0]
}

func roles(uses []cloud.Use) []cloud.Role {
	var found []cloud.Role
	for _, use := range uses {
		found = append(found, use.Role)
	}
	return found
}

func TestAPortIsFoundByAnyOfItsWords(t *testing.T) {
	s := cloudtest.Case(t, "security-groups")
	web2 := onlyPort(t, s.PortsNamed("web2"))
	for _, found := range [][]*cloud.Port{
		s.PortsAt(netip.MustParseAddr("10.0.0.12")), s.PortsWithMAC(web2.MAC), s.PortsWithPrefix(web2.ID.Short()), {s.Port(web2.ID)},
	} {
		if port := onlyPort(t, found); port.Ref != web2.Ref {
			t.Errorf("found %v", port.Ref)
		}
	}
	if web2.Host.State != reach.HostUp || web2.Host.Chassis == "" || len(web2.Groups) != 2 || len(web2.Pairs) != 0 {
		t.Errorf("web2 is %+v", web2)
	}
	if routers := s.RoutersOn(web2.Network.ID); len(routers) != 1 || routers[0].Name != "tenant" {
		t.Errorf("its routers are %v", routers)
	}
	if group := s.SecurityGroup(web2.Groups[0].ID); group == nil || len(group.Rules) != 3 || group.Rules[0].ID == "" {
		t.Errorf("its first group is %+v", group)
	}
}

func TestAnAddressLeadsToAllThatUsesIt(t *testing.T) {
	s := cloudtest.Case(t, "security-groups")
	for address, want := range map[string][]cloud.Role{
		"10.0.0.12":  {cloud.AsMember, cloud.AsMember},
		"10.0.0.13":  {cloud.AsFloatingIP},
		"10.0.0.100": {cloud.AsVIP, cloud.AsFloatingIP},
		"10.0.0.1":   {cloud.AsInterface},
		"192.0.2.51": {cloud.AsGateway},
		"10.0.3.5":   nil,
	} {
		port := onlyPort(t, s.PortsAt(netip.MustParseAddr(address)))
		if got := roles(s.UsesOf(port)[port.ID]); !slices.Equal(got, want) {
			t.Errorf("the port at %s is used as %v, want %v", address, got, want)
		}
	}
	uses := s.UsesAt(netip.MustParseAddr("192.0.2.113"))
	if len(uses) != 1 || s.Port(uses[0].Port).Name != text.Name("web3") {
		t.Errorf("the floating IP leads to %+v", uses)
	}
}

func TestASnapshotKeepsItsPorts(t *testing.T) {
	c := cloudtest.Healthy()
	feed := cloudtest.NewFeed(c)
	before := feed.Snapshot(cloudtest.Start)
	c.DropPort("app", "web3")
	c.AddPort("app", "web4", "10.0.0.13")
	after := feed.Snapshot(cloudtest.Start)
	for s, want := range map[*cloud.Snapshot]string{before: "web3", after: "web4"} {
		if ports := s.Reach().PortsAt("app", netip.MustParseAddr("10.0.0.13")); len(ports) != 1 || string(ports[0].ID) != want {
			t.Errorf("found %v, want %s", ports, want)
		}
	}
	if before.Port("web4") != nil || after.Port("web3") != nil {
		t.Error("a port shows in the wrong snapshot")
	}
}
