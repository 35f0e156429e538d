package trace_test

import (
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/trace"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

func TestRowsThatContradictEachOtherMakeATraceUnknown(t *testing.T) {
	t.Parallel()
	for says, damage := range map[string]func(*cloudtest.Cloud){
		"answer for 10.0.0.11": func(c *cloudtest.Cloud) { c.Port("web2").Addresses = c.Port("web1").Addresses },
		"to which switch port": func(c *cloudtest.Cloud) { c.Port("edge-a").Options.RouterPort = "lrp-tenant-a" },
		"has its MAC":          func(c *cloudtest.Cloud) { c.Gateway("edge-a").MAC = c.Gateway("tenant-a").MAC },
		"two switches":         func(c *cloudtest.Cloud) { c.Switch("dmz").Name = "neutron-app" },
		"two routers":          func(c *cloudtest.Cloud) { c.Router("edge").Name = "neutron-tenant" },
		"cannot use its external_mac": func(c *cloudtest.Cloud) {
			c.AddNAT("tenant", row.NAT{Type: "dnat_and_snat", ExternalIP: "192.0.2.111", LogicalIP: "10.0.0.11", ExternalMAC: "x"})
		},
	} {
		c := cloudtest.Healthy()
		c.Publish()
		if got := told(t, c.Snapshot(), "web1", "203.0.113.9:443"); !strings.HasPrefix(got, "delivered") {
			t.Fatalf("before the damage it is %q", got)
		}
		damage(c)
		if got := told(t, c.Snapshot(), "web1", "203.0.113.9:443"); !strings.HasPrefix(got, "unknown") || !strings.Contains(got, says) {
			t.Errorf("it is %q, want unknown and %q", got, says)
		}
	}
}

func TestADeliveredTraceTellsOfAGroupThatIsNotEnforced(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]bool{"acls-wiped": true, "published": false} {
		traced, err := trace.Ask(cloudtest.Case(t, name), trace.Words{From: "client", To: "web3:8080"})
		if err != nil {
			t.Fatal(err)
		}
		said := slices.ContainsFunc(traced.Hops, func(hop reach.Hop) bool { return traced.Unenforced(hop) != "" })
		if traced.Verdict != reach.Delivered || said != want {
			t.Errorf("%s: it is %s, and tells of a group: %v", name, traced.Verdict, said)
		}
	}
}

// Zed does not note a network's type.
func TestAMissingLocalnetPortIsFoundFromOutsideWithoutNotes(t *testing.T) {
	t.Parallel()
	c := cloudtest.Healthy()
	c.Publish()
	delete(c.Switch("ext-a").ExternalIDs, "neutron:provnet-network-type")
	c.DropPort("ext-a", "provnet-ext-a")
	if got := told(t, c.Snapshot(), "203.0.113.9", "192.0.2.200:80"); !strings.HasPrefix(got, "dropped") || !strings.Contains(got, "localnet") {
		t.Errorf("it is %q", got)
	}
}
