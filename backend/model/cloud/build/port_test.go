package build_test

import (
	"net/netip"
	"testing"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/test/cloudtest"
)

func onlyPort(t *testing.T, ports []*cloud.Port) *cloud.Port {
	t.Helper()
	if len(ports) != 1 {
		t.Fatalf("found %d ports", len(ports))
	}
	return ports[0]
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

func TestASnapshotKeepsItsPorts(t *testing.T) {
	c := cloudtest.Healthy()
	feed := cloudtest.NewFeed(c)
	before := feed.Snapshot(cloudtest.Start)
	c.DropPort("app", "web3")
	c.AddPort("app", "web4", "10.0.0.13")
	after := feed.Snapshot(cloudtest.Start)
	for s, want := range map[*cloud.Snapshot]string{before: "web3", after: "web4"} {
		if ports := s.View().PortsAt("app", netip.MustParseAddr("10.0.0.13")); len(ports) != 1 || string(ports[0].ID) != want {
			t.Errorf("found %v, want %s", ports, want)
		}
	}
	if before.Port("web4") != nil || after.Port("web3") != nil {
		t.Error("a port shows in the wrong snapshot")
	}
}
