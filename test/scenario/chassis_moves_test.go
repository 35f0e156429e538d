package scenario_test

import (
	"flag"
	"strings"
	"sync"
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/test/ovsdbtest"
	"ovnsight/test/scenario"
	"ovnsight/test/terminal"
)

var soundMoves = flag.Int("moves", 2, "how many sound gateway moves to make in a row")

// cutUplink unplugs one chassis from ext-a or ext-b, and returns what plugs it in again. That also runs when the test ends.
func cutUplink(t *testing.T, c *scenario.Cloud, chassis, side string) (mend func()) {
	if c.Demo == nil {
		return c.Break("wiring", chassis, side)
	}
	c.Demo.ChassisUplink(chassis, "ext-"+side, false)
	mend = sync.OnceFunc(func() { c.Demo.ChassisUplink(chassis, "ext-"+side, true) })
	t.Cleanup(mend)
	return mend
}

// powerOff ends a chassis as a power cut would: it stays registered, and its tunnel goes down.
func powerOff(t *testing.T, c *scenario.Cloud, chassis string) (powerOn func()) {
	if c.Demo != nil {
		c.Demo.PowerOffChassis(chassis)
		return func() { c.Demo.StartChassis(chassis) }
	}
	start := stopController(t, c, chassis, true)
	mends := []func(){c.Break("tunnel", chassis), cutUplink(t, c, chassis, "a"), cutUplink(t, c, chassis, "b")}
	return func() {
		for _, mend := range mends {
			mend()
		}
		start()
	}
}

// impatient keeps a demo from waiting 15 s for a session that will never come up.
func impatient(c *scenario.Cloud, line string) []string {
	if c.Demo != nil {
		line += " --patience 2s"
	}
	return words(line)
}

// allOnGW2 puts every gateway of the seeded routers on gw2, with gw1 as its standby.
func allOnGW2(c *scenario.Cloud) {
	edge := "gateway set-priorities --router edge ext-a=" + onGW2
	if c.Has(scenario.Multihoming) {
		edge += " ext-b=" + onGW2
	}
	c.Apply(words(edge)...)
	c.Apply(words("gateway set-priorities --router plain ext-a=" + onGW2)...)
}

func (r seenRouter) status(address string) string {
	return r.sessions(r.c.South("BFD"))[address].Text("status")
}

// officeTraffic is steady traffic through edge in the lab, and none in the demo.
func officeTraffic(c *scenario.Cloud) (stop func() (failed, sent int)) {
	if c.Demo != nil {
		return func() (failed, sent int) { return 0, 0 }
	}
	return c.TenantTraffic()
}

// bothLayouts runs a scenario on the lab as it is, or on a demo with each way of listing chassis.
func bothLayouts(t *testing.T, use scenario.Use, run func(*testing.T, *scenario.Cloud)) {
	if scenario.InLab {
		run(t, scenario.Open(t, use))
		return
	}
	t.Parallel()
	for name, options := range map[string]demo.Options{"lists": {}, "groups": {ChassisGroups: true}} {
		t.Run(name, func(t *testing.T) { run(t, scenario.OpenAs(t, use, options)) })
	}
}

func TestAnEvacuationOntoADeadUplinkIsTakenBack(t *testing.T) {
	bothLayouts(t, scenario.Routers, func(t *testing.T, c *scenario.Cloud) {
		c.Need(scenario.Multihoming)
		edge, found := borrowRouter(t, c, "edge")
		plain, single := borrowRouter(t, c, "plain")
		allOnGW2(c)
		edge.want(found)
		cutUplink(t, c, "gw1", "a")

		stop := officeTraffic(c)
		c.Want(1, impatient(c, "chassis evacuate gw2 --yes"), "check the uplink of gw1 to ext-a", "[done] put back the chassis priorities")
		if a := found.gateways[0]; edge.hosts()[a] != "gw2" || edge.priorities()[a] != onGW2 || edge.status(a) != "up" {
			t.Errorf("the gateway is on %s, with %s, and its session is %s", edge.hosts()[a], edge.priorities()[a], edge.status(a))
		}
		plain.wantPriorities(map[string]string{single.gateways[0]: onGW2})
		edge.want(found)
		stop()
		c.Want(0, words("check --code bfd-flapping"))
	})
}

func TestTheGuardWithdrawsARouteThatFailedOverOntoADeadUplink(t *testing.T) {
	c := labOnly(t, scenario.Everything) // the guard's own tests do this to the demo, on a clock of their own
	c.Need(scenario.Multihoming)
	edge, found := borrowRouter(t, c, "edge")
	borrowRouter(t, c, "plain")
	allOnGW2(c)
	edge.want(found)
	dead, sound := found.gateways[0], found.gateways[1]
	guard := terminal.Start(t, c.Command("guard"), 250, 50)
	guard.Await("watching BFD sessions")

	mend := cutUplink(t, c, "gw1", "a")
	stop := c.TenantTraffic()
	registered := len(c.South("Chassis"))
	start := stopController(t, c, "gw2", false)
	c.Await("the guard to ask for proof", func() bool { return edge.status(dead) == "init" })
	c.Await("the guard to set the session down", func() bool { return edge.status(dead) == "down" })
	guard.Await("action=withdrawn")
	c.Await("the other session", func() bool { return edge.status(sound) == "up" })
	c.WantWaysOut("isp-b/" + scenario.Office)
	stop()

	mend()
	edge.want(found)
	start()
	c.Await("gw2 to be listed", func() bool {
		return len(c.South("Chassis")) == registered && strings.Contains(edge.priorities()[dead], "gw2")
	})
}

func TestStoppingAnEvacuatedChassisCostsNothingMore(t *testing.T) {
	bothLayouts(t, scenario.Everything, func(t *testing.T, c *scenario.Cloud) {
		edge, found := borrowRouter(t, c, "edge")
		plain, single := borrowRouter(t, c, "plain")
		allOnGW2(c)
		edge.want(found)
		before := edge.priorities()

		stop := officeTraffic(c)
		c.Want(0, words("chassis evacuate gw2 --yes"), "gateway-no-standby", "leaves their lists")
		edge.want(found)
		stop()
		c.Want(0, words("list chassis"), "drained")
		c.Want(0, words("chassis rebalance --yes"), "Nothing to do")

		stop = officeTraffic(c)
		powerOn := powerOff(t, c, "gw2")
		if c.Demo == nil {
			c.Await("gw1 to have no tunnel", func() bool {
				return !strings.Contains(c.Lab(words("on gw1 ovs-vsctl --columns=bfd_status find Interface type=geneve")...), " state=up")
			})
			edge.want(found)
			plain.want(single)
		} else if err := c.Demo.Idle(t.Context()); err != nil {
			t.Fatal(err)
		}
		if failed, sent := stop(); failed > 0 || edge.hosts()[found.gateways[0]] != "gw1" || plain.hosts()[single.gateways[0]] != "gw1" {
			t.Errorf("%d of %d requests were lost, and the gateways are on %v and %v", failed, sent, edge.hosts(), plain.hosts())
		}

		powerOn()
		c.Await("gw2 to answer", func() bool { return !strings.Contains(c.Run(words("list chassis --faults")...).Out, "gw2") })
		stop = officeTraffic(c)
		c.Apply("journal", "undo")
		edge.wantPriorities(before)
		plain.wantPriorities(map[string]string{single.gateways[0]: onGW2})
		edge.want(found)
		stop()
	})
}

func TestSoundMovesInARowAreAllProven(t *testing.T) {
	c := scenario.Open(t, scenario.Routers)
	c.Need(scenario.Multihoming)
	edge, found := borrowRouter(t, c, "edge")
	if c.Demo != nil {
		c.Demo.SetQuickHandshakes(true)
	}
	edge.want(found)
	stop := officeTraffic(c)
	for i := range *soundMoves {
		address := found.gateways[i/2%2]
		to := map[string]string{"gw1": "gw2", "gw2": "gw1"}[edge.hosts()[address]]
		c.Want(0, []string{"gateway", "activate", "edge", address, to, "--yes"}, "Done and verified")
		if a, b := edge.status(found.gateways[0]), edge.status(found.gateways[1]); a != "up" || b != "up" {
			t.Fatalf("after move %d the sessions are %s and %s", i+1, a, b)
		}
	}
	stop()
	edge.want(found)
}

func TestProofIsAskedForByHand(t *testing.T) {
	c := scenario.Open(t, scenario.Routers)
	c.Need(scenario.Multihoming)
	edge, found := borrowRouter(t, c, "edge")
	c.Want(0, words("bfd prove edge --yes"), "Done and verified: prove 2 BFD sessions")
	if c.Demo == nil {
		return // the guard's scenario has the lab's dead uplink
	}
	c.Want(1, words("bfd prove --yes"), "needs a router")
	allOnGW2(c)
	mend := cutUplink(t, c, "gw1", "a")
	c.Demo.StopChassis("gw2")
	c.Await("the failover", func() bool { return edge.hosts()[found.gateways[0]] == "gw1" })
	c.Want(1, impatient(c, "bfd prove --chassis gw1 --yes"), "check the uplink of gw1 to ext-a")
	if a, b := edge.status(found.gateways[0]), edge.status(found.gateways[1]); a != "down" || b != "up" {
		t.Errorf("the sessions are %s and %s", a, b)
	}
	mend()
	edge.want(found)
}

func TestAMoveThatNothingProvesIsUnverified(t *testing.T) {
	t.Parallel()
	const verified, unverified = "Done and verified", "nothing proves that the uplink of gw1 to ext-a works"
	for name, test := range map[string]struct {
		router      string
		quick, dead bool
		says        string
	}{
		"no BFD":                 {router: "plain", says: unverified},
		"a status is written":    {router: "edge", says: verified},
		"no status is written":   {router: "edge", quick: true, says: unverified},
		"the uplink is not live": {router: "edge", dead: true, says: unverified},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := scenario.Demo(t, demo.Options{})
			allOnGW2(c)
			delete(c.Env, "OVN_SB_DB")
			c.Demo.SetQuickHandshakes(test.quick)
			c.Demo.ChassisUplink("gw1", "ext-a", !test.dead)
			result := c.Want(0, impatient(c, "gateway set-priorities --yes --router "+test.router+" ext-a="+onGW1), test.says, "move-unproven")
			if test.says != verified && strings.Contains(result.All(), verified) {
				t.Error(result.All())
			}
		})
	}
}

func TestAReadOnlySouthboundListenerIsKnownBeforeTheMove(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	allOnGW2(c)
	_, c.Env["OVN_SB_DB"] = ovsdbtest.ServeReadOnly(t, ovsdbtest.Dump(t, c.Demo.SB(), "OVN_Southbound"))
	result := c.Want(0, words("gateway activate edge ext-a gw1 --dry-run"), "move-unproven", "takes no writes")
	if strings.Contains(result.All(), "to init") {
		t.Error(result.All())
	}
	c.Want(1, words("bfd prove edge --yes"), "takes no writes")
}

func TestAMoveThatIsNotTakenUpLeavesNoSessionStuck(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	edge, found := borrowRouter(t, c, "edge")
	a := found.gateways[0]
	c.Apply(words("gateway set-priorities --router edge ext-a=gw1:1")...)
	c.Demo.PowerOffChassis("gw2") // too lately for anything to show it
	c.Want(1, impatient(c, "gateway activate edge ext-a gw2 --yes --accept gateway-unhosted"), "put back")
	if edge.priorities()[a] != "gw1:1" || edge.hosts()[a] != "gw1" || edge.status(a) != "up" {
		t.Errorf("the gateway is on %s, with %s, and its session is %s", edge.hosts()[a], edge.priorities()[a], edge.status(a))
	}
}

func TestResumingAKilledEvacuationDoesNotTrustItsFirstMove(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	edge, found := borrowRouter(t, c, "edge")
	plain, single := borrowRouter(t, c, "plain")
	a := found.gateways[0]
	allOnGW2(c)
	cutUplink(t, c, "gw1", "a")
	evacuation := c.Command(words("chassis evacuate gw2 --yes")...)
	if err := evacuation.Start(); err != nil {
		t.Fatal(err)
	}
	c.Await("the first move onto ext-a", func() bool { return edge.hosts()[a] == "gw1" })
	_, _ = evacuation.Process.Kill(), evacuation.Wait()

	c.Want(1, impatient(c, "journal resume --yes"), "check the uplink of gw1 to ext-a")
	if edge.status(a) != "down" || plain.hosts()[single.gateways[0]] != "gw2" {
		t.Errorf("the session is %s, and plain is on %v", edge.status(a), plain.hosts())
	}
}

func TestAnUplinkThatIsKnownToBeDeadTakesNoGateway(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	edge, found := borrowRouter(t, c, "edge")
	c.Apply(words("router set plain --bfd on")...)
	allOnGW2(c)
	c.Apply(words("gateway activate edge ext-a gw1")...)
	cutUplink(t, c, "gw1", "a")
	c.Await("BFD to notice", func() bool { return edge.status(found.gateways[0]) == "down" })

	c.Want(1, words("chassis evacuate gw2 --yes"), "the uplink of gw1 to ext-a", "--accept chassis-uplink-dead")
	c.Want(0, words("gateway activate edge ext-a gw2 --yes"), "Done and verified")
	edge.want(found)
}

func TestAGatewayPlanIsTracedAtEveryStep(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	edge, found := borrowRouter(t, c, "edge")
	c.Want(1, words("gateway remove edge ext-a --yes"), "--accept outage-between-steps", "turn the first gateway")
	c.Apply(words("router set edge --snat on")...)
	c.Uplink("a", false)
	c.Await("BFD to notice", func() bool { return edge.status(found.gateways[0]) == "down" })

	writes := c.Demo.Writes()
	c.Want(1, words("gateway remove edge ext-a --yes"), "--accept outage-between-steps", "will temporarily lose access to", "which is down",
		"The SNAT address of router edge changes from "+found.gateways[0]+" and "+found.gateways[1]+" to "+found.gateways[1])
	if sent := c.Demo.Writes() - writes; sent > 1 { // the rehearsal
		t.Errorf("a refused edit sent %d writes", sent)
	}

	// A new gateway can take the first one's place while the working one is still there.
	result := c.Apply(words("gateway set edge ext-b=198.51.100.57")...)
	if turn, remove := strings.Index(result.Err, "turn the first gateway"), strings.Index(result.Err, "remove gateway ext-b"); turn < 0 || remove < turn {
		t.Errorf("the working gateway went first:\n%s", result.All())
	}
	edge.want(uplinks{gateways: []string{"198.51.100.57"}, ecmp: true, bfd: true, snat: true})
}
