package scenario_test

import (
	"slices"
	"strings"
	"testing"

	"ovnsight/test/scenario"
)

// site is a load balancer of a scenario's own, whose port 80 goes to the pool NAME-main.
type site struct {
	*scenario.Cloud
	t          *testing.T
	name, main string
}

// newSite builds through ovnsight's own edits, which makes it the scenario of each of them.
func newSite(t *testing.T, name string, members ...string) site {
	c := scenario.Open(t, scenario.OwnBalancers)
	s := site{c, t, name, name + "-main"}
	c.Apply("lb", "create", name, "app", "--project", "guest")
	t.Cleanup(s.delete)
	if c.Named(scenario.Octavia, "lbaas/loadbalancers", name).Project == c.Named(scenario.Neutron, "subnets", "app").Project {
		t.Fatalf("%s was made in the admin's own project", name)
	}
	c.Apply("listener", "create", name, "80", "--name", name+"-80")
	create := []string{"pool", "create", name, s.main, "--listener", "80"}
	for _, member := range members {
		create = append(create, "--member", member)
	}
	c.Apply(create...)
	c.Apply("monitor", "create", s.main, "--delay", "1", "--timeout", "1", "--retries-up", "1")
	s.WantMembers(s.main, members...)
	s.serves(members...)
	return s
}

func (s site) serves(members ...string) {
	s.t.Helper()
	s.WantRightMappings(s.name)
	s.WantNothingPending(s.name)
	s.WantAnswers(s.name, 80, members...)
}

func (s site) delete() {
	id := s.Named(scenario.Octavia, "lbaas/loadbalancers", s.name).ID
	s.Want(0, words("lb delete "+id+" --yes"), "OUTAGE", "No undo")
	left := slices.ContainsFunc(s.North("Load_Balancer"), func(row scenario.Row) bool { return row.Text("name") == id })
	if left || len(s.List(scenario.Octavia, "lbaas/loadbalancers?id="+id)) > 0 {
		s.t.Errorf("%s is still there", s.name)
	}
}

func TestMemberEdits(t *testing.T) {
	s := newSite(t, "members", "web1:8080")

	s.Apply("member", "add", s.main, "10.0.0.12") // the name, the subnet and the port are filled in
	s.WantMembers(s.main, "web1:8080", "web2:8080")
	s.serves("web1:8080", "web2:8080")

	if s.Has(scenario.MemberSwitches) {
		s.Want(0, words("member disable "+s.main+" web2 --yes"), "disabled-may-return")
		s.WantMembers(s.main, "web1:8080", "web2:8080 disabled")
		s.serves("web1:8080")

		// This rebuilds the backends twice, which would bring web2 back had it been disabled by a plain call.
		s.Apply("member", "set-port", s.main, "10.0.0.11:8080", "9090")
		s.WantMembers(s.main, "web1:9090", "web2:8080 disabled")
		s.serves("web1:9090")
		s.Apply("member", "enable", s.main, "web2")
	} else {
		s.Want(1, words("member disable "+s.main+" web2 --yes"), "member remove")
		s.Apply("member", "set-port", s.main, "10.0.0.11:8080", "9090")
	}
	s.serves("web1:9090", "web2:8080")

	s.Apply("member", "rename", s.main, "web1", "first")
	s.WantMembers(s.main, "first:9090", "web2:8080")
	if status := s.Named(scenario.Octavia, "lbaas/pools/"+s.Named(scenario.Octavia, "lbaas/pools", s.main).ID+"/members", "first").Operating; status != "ONLINE" {
		t.Errorf("the renamed member is %s", status)
	}

	s.Apply("pool", "set-port", s.main, "8443") // no other pool shares these mappings, so newer providers delete them too
	s.serves("web1:8443", "web2:8443")

	s.Want(0, words("member remove "+s.main+" first --yes"), "10.0.0.11  1 -> 0  mapping removed")
	s.WantMembers(s.main, "web2:8443")
	s.serves("web2:8443")
}

func TestDisablingAndEnablingEachLevel(t *testing.T) {
	s := newSite(t, "levels", "web1:8080")
	for _, level := range []struct{ noun, collection, name string }{
		{"pool", "lbaas/pools", s.main}, {"listener", "lbaas/listeners", s.name + "-80"}, {"lb", "lbaas/loadbalancers", s.name},
	} {
		s.Want(0, words(level.noun+" disable "+level.name+" --yes"), "OUTAGE")
		if s.Named(scenario.Octavia, level.collection, level.name).Enabled || len(s.Rows(s.name)[0].Map("vips")) > 0 {
			t.Fatalf("the %s is not disabled", level.noun)
		}
		s.serves()
		s.Apply(level.noun, "enable", level.name)
		if !s.Named(scenario.Octavia, level.collection, level.name).Enabled {
			t.Fatalf("the %s is not enabled", level.noun)
		}
		s.serves("web1:8080")
	}

	s.Apply("pool", "rename", s.main, "levels-renamed")
	s.WantMembers("levels-renamed", "web1:8080")
	s.Apply("lb", "rename", s.name, "storeys")
	s.Named(scenario.Octavia, "lbaas/loadbalancers", "storeys")
	s.Apply("journal", "undo")
	s.serves("web1:8080")

	// A plain call on a member would now leave the load balancer pending for good.
	s.Apply("listener", "disable", s.name+"-80")
	s.Want(1, words("member add levels-renamed web2 --yes"), "--accept briefly-served")
	s.Apply(words("member add levels-renamed web2 --accept briefly-served")...)
	s.WantMembers("levels-renamed", "web1:8080", "web2:8080")
	s.serves()

	s.Apply("listener", "delete", s.name+"-80", "--accept", "briefly-served")
	for key := range s.Rows(s.name)[0].Map("external_ids") {
		if strings.HasPrefix(key, "listener_") {
			t.Errorf("%s is left in OVN", key)
		}
	}
}

func TestPoolAndMonitorEdits(t *testing.T) {
	s := newSite(t, "pools", "web1:8080")
	const spare = "pools-spare"

	// The provider would leave the old pool's check on the VIP, and so drop every member of the new one.
	s.Apply("pool", "create", s.name, spare, "--member", "web2:9090")
	s.Apply("listener", "set-pool", s.name+"-80", spare)
	if s.Named(scenario.Octavia, "lbaas/listeners", s.name+"-80").DefaultPool != s.Named(scenario.Octavia, "lbaas/pools", spare).ID {
		t.Fatal("the listener has its old pool")
	}
	s.serves("web2:9090")

	s.Apply("journal", "undo")
	s.serves("web1:8080")
	s.wantCheck(":80", "1")
	s.Apply("monitor", "set", s.main, "--delay", "2")
	s.wantCheck(":80", "2")
	s.WantNothingPending(s.name)

	s.Apply("pool", "set-members", s.main, "web2:8443")
	s.WantMembers(s.main, "web2:8443")
	s.serves("web2:8443")

	s.Apply("pool", "delete", spare) // the provider deletes web2's mapping, which the main pool needs
	if pools := s.List(scenario.Octavia, "lbaas/pools?name="+spare); len(pools) > 0 {
		t.Fatalf("%s is still there", spare)
	}
	s.serves("web2:8443")

	s.Apply("monitor", "delete", s.main)
	if len(s.Rows(s.name)[0].Set("health_check")) > 0 || s.Named(scenario.Octavia, "lbaas/pools", s.main).Monitor != "" {
		t.Fatal("the monitor is still there")
	}
	s.serves("web2:8443")
}

func (s site) wantCheck(port, interval string) {
	s.t.Helper()
	vip := s.Named(scenario.Octavia, "lbaas/loadbalancers", s.name).VIP + port
	if !slices.ContainsFunc(s.North("Load_Balancer_Health_Check"), func(check scenario.Row) bool {
		return check.Text("vip") == vip && check.Map("options")["interval"] == interval
	}) {
		s.t.Fatalf("%s has no health check with interval %s", vip, interval)
	}
}

func TestTakingAnAddressOutAndPuttingItBack(t *testing.T) {
	s := newSite(t, "upkeep", "web1:8080", "web3:8080") // no other scenario uses web3
	const second = "upkeep-second"
	s.Apply("pool", "create", s.name, second, "--member", "web2:8443")
	s.Apply("listener", "create", s.name, "443", "--pool", second) // beside a monitor, on which early providers crash
	s.Apply("member", "add", second, "web3:8443", "web3:9090")
	s.Apply("monitor", "create", second, "--delay", "1", "--timeout", "1", "--retries-up", "1")

	s.Want(0, words("member take-out 10.0.0.13 --yes"), "10.0.0.13  3 -> 0")
	s.WantMembers(s.main, "web1:8080")
	s.serves("web1:8080")
	s.WantAnswers(s.name, 443, "web2:8443")

	s.Apply("journal", "undo")
	s.Apply("monitor", "recreate", second)
	s.WantMembers(second, "web2:8443", "web3:8443", "web3:9090")
	s.serves("web1:8080", "web3:8080")
	s.WantAnswers(s.name, 443, "web2:8443", "web3:8443", "web3:9090")
}
