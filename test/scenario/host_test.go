package scenario_test

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/test/scenario"
)

// migrate moves a machine, and in the lab moves it back when the test ends.
func migrate(t *testing.T, c *scenario.Cloud, machine, chassis string) {
	t.Helper()
	if c.Demo == nil {
		t.Cleanup(func() { c.Lab("move", machine, "gw1") })
		c.Lab("move", machine, chassis)
		return
	}
	c.Demo.MoveMachine(machine, chassis)
	if err := c.Demo.Idle(t.Context()); err != nil {
		t.Fatal(err)
	}
}

// web2OnAComputeHost returns a demo in which cmp1 has one of two members in shop-http and in shop-https.
func web2OnAComputeHost(t *testing.T, options demo.Options) *scenario.Cloud {
	t.Parallel()
	c := scenario.Demo(t, options)
	c.Demo.AddComputeHost("cmp1", "172.31.0.3")
	migrate(t, c, "web2", "cmp1")
	return c
}

func wantShopWhole(c *scenario.Cloud) {
	c.WantMembers("shop-http", "web1:8080", "web2:8080")
	c.WantAnswers("shop", 80, "web1:8080", "web2:8080")
	c.WantAnswers("shop", 443, "web1:8443", "web2:8443")
	c.WantRightMappings("shop")
}

func TestAHostIsTakenOutStoppedAndPutBackWithoutALostRequest(t *testing.T) {
	c := scenario.Open(t, scenario.Everything)
	edge, found := borrowRouter(t, c, "edge")
	borrowRouter(t, c, "plain")
	allOnGW2(c)
	migrate(t, c, "web2", "gw2")
	c.WantAnswers("shop", 80, "web1:8080", "web2:8080")
	c.WantAnswers("shop", 443, "web1:8443", "web2:8443")
	before := edge.priorities()

	stopHTTP, stopHTTPS := c.Traffic(80), c.Traffic(443)
	if c.Has(scenario.Multihoming) {
		c.Want(0, words("chassis take-out gw2 --yes"), "gw2 can be stopped", "Servers left to migrate", "web2  10.0.0.12")
	} else { // no BFD proves the move
		c.Want(1, words("chassis take-out gw2 --yes"), "Cannot tell whether gw2 can be stopped")
	}
	powerOn := powerOff(t, c, "gw2")
	c.WantAnswers("shop", 80, "web1:8080")
	c.WantAnswers("shop", 443, "web1:8443")
	if c.Demo != nil { // too early, and before anything has missed gw2
		c.Want(1, words("journal undo --yes --patience 1s"), "gw2")
		c.WantMembers("shop-http", "web1:8080")
	}
	edge.want(found)

	powerOn()
	c.Await("gw2 to answer", func() bool { return !strings.Contains(c.Run(words("list chassis --faults")...).Out, "gw2") })
	c.Apply("journal", "undo")
	wantShopWhole(c)
	wantNoLoss(t, stopHTTP)
	wantNoLoss(t, stopHTTPS)
	edge.wantPriorities(before)
	edge.want(found)
	if listed := c.Want(0, words("list chassis")).Out; strings.Contains(listed, "drained") {
		t.Errorf("after the undo:\n%s", listed)
	}
	c.Want(1, words("journal undo --yes"), "was itself an undo")
}

func TestAPoolWithNoMemberElsewhereKeepsItsMembers(t *testing.T) {
	c := web2OnAComputeHost(t, demo.Options{Provider: demo.ProviderZed})
	migrate(t, c, "web2", "gw1")
	migrate(t, c, "web1", "cmp1")
	c.Want(2, words("chassis take-out cmp1 --yes"), "Left in pool shop-dns", "Do not stop cmp1 yet", "it takes down listener shop UDP 10.0.0.100:53")
	c.WantMembers("shop-dns", "web1:5353")
	c.WantMembers("shop-http", "web2:8080")
	c.Want(2, words("chassis take-out cmp1 --yes"), "Nothing to do", "Do not stop cmp1 yet")

	migrate(t, c, "web1", "gw1")
	c.Want(0, words("chassis take-out cmp1 --yes"), "cmp1 can be stopped: no server runs on it")
	c.Apply("journal", "undo")
	wantShopWhole(c)
}

func TestAnEvacuationStillLeavesMembersAloneAndSaysSo(t *testing.T) {
	c := web2OnAComputeHost(t, demo.Options{})
	allOnGW2(c)
	migrate(t, c, "web2", "gw2")
	c.Want(0, words("chassis evacuate gw2 --yes"), "ovnsight chassis take-out gw2", "Do not stop gw2 yet", "half of the requests fail")
	wantShopWhole(c)
}

func TestWithoutCredentialsAHostIsNeverCalledReady(t *testing.T) {
	c := web2OnAComputeHost(t, demo.Options{})
	for name := range c.Env {
		if strings.HasPrefix(name, "OS_") {
			delete(c.Env, name)
		}
	}
	c.Want(2, words("chassis take-out cmp1 --yes"), "it needs OpenStack credentials", "half of the requests fail")
	wantShopWhole(c)
}

func failRemovalFrom(c *scenario.Cloud, pool string) {
	c.Demo.Inject(demo.Fault{Method: http.MethodDelete, PathContains: c.Named(scenario.Octavia, "lbaas/pools", pool).ID, Status: http.StatusForbidden})
}

func TestTheUndoOfAHalfDoneHostPlanPutsBackOnlyWhatItTookOut(t *testing.T) {
	c := web2OnAComputeHost(t, demo.Options{})
	failRemovalFrom(c, "shop-https")
	c.Want(1, words("chassis take-out cmp1 --yes"), "Do not stop cmp1 yet")
	c.WantMembers("shop-http", "web1:8080")
	id := lastRecord(t, c).ID

	c.Apply(words("member remove shop-https web2")...) // its owner wants it gone
	c.Apply("journal", "undo", id)
	c.WantMembers("shop-http", "web1:8080", "web2:8080")
	c.WantMembers("shop-https", "web1:8443")
}

func TestOneUndoCoversAHostPlanAndItsResume(t *testing.T) {
	c := web2OnAComputeHost(t, demo.Options{})
	failRemovalFrom(c, "shop-https")
	c.Want(1, words("chassis take-out cmp1 --yes"))
	c.Want(0, words("journal resume --yes"), "cmp1 can be stopped")
	c.Apply("journal", "undo")
	wantShopWhole(c)
}

func TestManyLoadBalancersGoOutAndComeBackWhateverTenantsDoMeanwhile(t *testing.T) {
	c := web2OnAComputeHost(t, demo.Options{})
	for i := range 4 {
		server := fmt.Sprint("blog", i)
		c.Demo.AddMachine(server, "app", netip.AddrFrom4([4]byte{10, 0, 0, byte(30 + i)}), 8080)
		c.Apply(words(fmt.Sprintf("lb create %s app --port 80 --member %[1]s --member web3 --member-port 8080", server))...)
		migrate(t, c, server, "cmp1")
	}
	c.Want(0, words("chassis take-out cmp1 --yes"), "5 servers would stop with it")
	id := lastRecord(t, c).ID

	c.Apply(words("lb delete blog0")...)
	c.Demo.DeletePort("blog1")
	c.Demo.Inject(demo.Fault{Method: http.MethodPut, PathContains: "loadbalancers", Stick: "ERROR"})
	c.Call(scenario.Octavia, http.MethodPut, "lbaas/loadbalancers/"+c.Named(scenario.Octavia, "lbaas/loadbalancers", "blog2").ID, `{"loadbalancer": {"description": "x"}}`)
	if err := c.Demo.Idle(t.Context()); err != nil {
		t.Fatal(err)
	}
	c.Want(1, words("journal undo --yes "+id), "its pool has been deleted", "its server has been deleted", "stays out of blog2")
	c.Apply("journal", "undo", id, "--accept", "member-stays-out")
	c.WantMembers("blog1-80", "web3:8080")
	c.WantMembers("blog3-80", "blog3:8080", "web3:8080")
	wantShopWhole(c)
}

func TestADeadHostsMembersAreCriticalAndItsPlanCuresThat(t *testing.T) {
	c := web2OnAComputeHost(t, demo.Options{})
	// With a tunnel to cmp1, gw1 takes edge over, which shows at once that gw2 is dead.
	c.Demo.AddMachine("office", "dmz", netip.MustParseAddr(scenario.Office), 80)
	migrate(t, c, "office", "cmp1")
	migrate(t, c, "web2", "gw2")
	allOnGW2(c)
	c.Apply(words("gateway set-priorities --router plain ext-a=gw1:1")...)
	c.Demo.PowerOffChassis("gw2")
	if err := c.Demo.Idle(t.Context()); err != nil {
		t.Fatal(err)
	}

	c.Want(2, words("check shop --severity critical"), "half of the requests to pool shop-http go to gw2", "ovnsight chassis take-out gw2")
	c.Run(words("chassis take-out gw2 --yes")...)
	wantNoLoss(t, c.Traffic(80))
	c.Want(0, words("check --severity critical"))
	c.Want(1, words("journal undo --yes --patience 1s"))
	c.WantMembers("shop-http", "web1:8080")
}

func TestOnlyAnEvacuatedChassisIsDrained(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	drained := func() bool { return strings.Contains(c.Want(0, words("list chassis")).Out, "drained") }
	allOnGW2(c) // as Neutron leaves the lists when gw1 has registered again
	if drained() {
		t.Error("gw1 is drained, although nobody evacuated it")
	}
	c.Want(0, words("chassis rebalance --dry-run"), "moves to gw1")

	c.Apply(words("chassis evacuate gw1")...)
	c.Demo.StopChassis("gw1")
	c.Await("gw1 to leave", func() bool { return len(c.South("Chassis")) == 1 })
	c.Demo.StartChassis("gw1")
	c.Await("gw1 to come back", func() bool { return len(c.South("Chassis")) == 2 })
	allOnGW2(c)
	if drained() {
		t.Error("gw1 is drained, although it has come back")
	}
	c.Want(0, words("chassis rebalance --dry-run"), "moves to gw1")

	c.Apply(words("chassis evacuate gw1")...)
	c.Want(0, words("chassis rebalance --dry-run"), "Nothing to do", "--include gw1")
	c.Want(0, words("chassis evacuate gw2 --dry-run"), "moves to gw1", "[chassis-drained]")
	c.Want(0, words("gateway activate plain ext-a gw1 --dry-run"), "moves to gw1", "[chassis-drained]")
	c.Want(1, words("chassis set gw2 --drained on --yes"), "ovnsight chassis evacuate gw2")

	c.Apply(words("chassis rebalance --include gw1")...)
	if ids := c.North("NB_Global")[0].Map("external_ids"); drained() || ids["ovnsight:drained:gw1"] != "" {
		t.Errorf("gw1 is still drained: %v", ids)
	}
	c.Apply("journal", "undo")
	if !drained() || slices.Contains(strings.Fields(c.Want(0, words("chassis rebalance --dry-run")).Out), "moves") {
		t.Error("the undo has not drained gw1 again")
	}
}
