package scenario_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"ovnsight/test/scenario"
)

func labOnly(t *testing.T, use scenario.Use) *scenario.Cloud {
	t.Helper()
	if !scenario.InLab {
		t.Skip("lab only: make lab-test runs it")
	}
	return scenario.Open(t, use)
}

// stopController ends a chassis's ovn-controller, and returns what starts it again. That also runs when the test ends.
func stopController(t *testing.T, c *scenario.Cloud, chassis string, kill bool) (start func()) {
	t.Helper()
	if kill {
		return c.Break("controller", chassis)
	}
	c.Lab("on", chassis, "ovn-appctl", "-t", "ovn-controller", "exit")
	// Neutron adds a chassis that registers to every gateway's list. It takes southbound events in turn, and each gateway
	// move costs it seconds, so that write could land in a later scenario. Just before it, Neutron notes the host's segments.
	known := func() bool {
		return strings.Contains(c.Lab("run", "mariadb", "neutron", "-e", "select host from segmenthostmappings"), chassis+".lab")
	}
	start = sync.OnceFunc(func() {
		c.Await("Neutron to see that "+chassis+" has gone", func() bool { return !known() })
		c.Lab("mend", "controller", chassis)
		c.Await("Neutron to see that "+chassis+" is back", known)
	})
	t.Cleanup(start)
	c.Await("the controller of "+chassis+" to end", func() bool {
		return scenario.LabCommand("on", chassis, "test", "-e", "/run/ovn/ovn-controller.pid").Run() != nil
	})
	return start
}

func TestExternalPortsLeaveAnEvacuatedChassis(t *testing.T) {
	c := labOnly(t, scenario.Routers)
	edge, found := borrowRouter(t, c, "edge")
	borrowRouter(t, c, "plain")
	var made struct{ Port scenario.Object }
	body := fmt.Sprintf(`{"port": {"name": "metal", "network_id": %q, "binding:vnic_type": "baremetal"}}`, c.Named(scenario.Neutron, "networks", "dmz").ID)
	if err := json.Unmarshal(c.Call(scenario.Neutron, http.MethodPost, "ports", body), &made); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Call(scenario.Neutron, http.MethodDelete, "ports/"+made.Port.ID, "") })
	host := func() string {
		for _, binding := range c.South("Port_Binding") {
			if chassis := rowsAmong(c.South("Chassis"), binding.Set("chassis")); binding.Text("logical_port") == made.Port.ID && len(chassis) > 0 {
				return chassis[0].Text("name")
			}
		}
		return ""
	}
	// Zed's Neutron looks for enable-chassis-as-gw in a column that OVN 23.03 no longer fills.
	if len(c.North("HA_Chassis")) == 0 {
		c.NotApplicable("this Neutron gives external ports no chassis")
	}
	c.Await("a chassis to claim the port", func() bool { return host() != "" })
	from := host()
	wantOn := func(chassis string, there bool) {
		t.Helper()
		// The old chassis's release can undo the new one's first claim, which leaves the port unbound for a moment.
		var now string
		c.Await("the port to be bound", func() bool { now = host(); return now != "" })
		if (now == chassis) != there {
			t.Fatalf("the port is on %q", now)
		}
	}

	c.Want(0, words("chassis evacuate --yes "+from), "1 external port of network dmz", "external-ports-move")
	wantOn(from, false)
	c.Apply("journal", "undo")
	wantOn(from, true)
	if c.Has(scenario.ChassisGroups) {
		other := map[string]string{"gw1": "gw2", "gw2": "gw1"}[from]
		c.Apply("gateway", "activate", "edge", "ext-a", other)
		wantOn(other, true)
		c.Want(0, words("check --code external-ports-apart --severity info"))
	}
	edge.want(found)
}

func TestAKilledControllerIsFlaggedNoLaterThanNeutronFlagsIt(t *testing.T) {
	c := labOnly(t, scenario.Everything)
	edge, found := borrowRouter(t, c, "edge")
	plain, single := borrowRouter(t, c, "plain")
	c.Apply(words("gateway activate plain ext-a gw2")...)
	c.Want(0, words("check gw2"))

	start := stopController(t, c, "gw2", true)
	c.Await("Neutron to call gw2 dead", func() bool {
		var listed struct{ Agents []struct{ Alive bool } }
		c.Get(scenario.Neutron, "agents?host=gw2.lab&binary=ovn-controller", &listed)
		return !listed.Agents[0].Alive
	})
	c.Want(2, words("check gw2"), "chassis-down", "on old flows")
	c.Want(0, words("list chassis --faults"), "silent")
	if host := plain.hosts()[single.gateways[0]]; host != "gw2" {
		t.Errorf("plain has failed over to %s", host)
	}

	start()
	c.Await("gw2 to be cleared", func() bool { return !strings.Contains(c.Run(words("list chassis --faults")...).Out, "gw2") })
	edge.want(found)
}

// forecast returns the outcome of each service that a drill names, and holds the exit code to them.
func forecast(t *testing.T, c *scenario.Cloud, failure string) map[string]string {
	t.Helper()
	type effects []struct{ Name string }
	var told struct{ Dark, Unknown, Degraded, Moves effects }
	result := c.Run(words("drill -o json " + failure)...)
	if err := json.Unmarshal([]byte(result.Out), &told); err != nil || result.Code != 2*min(1, len(told.Dark)) {
		t.Fatalf("drill %s: %v, exit %d\n%s", failure, err, result.Code, result.All())
	}
	outcomes := map[string]string{}
	for outcome, list := range map[string]effects{"dark": told.Dark, "unknown": told.Unknown, "degraded": told.Degraded, "moves": told.Moves} {
		for _, effect := range list {
			outcomes[effect.Name] = outcome
		}
	}
	t.Logf("drill %s: %v", failure, outcomes)
	return outcomes
}

// renewSessions has the upstream routers shake hands with the chassis that now host these gateways. Until then, a session's
// "up" may be left over from another chassis, and would stay if the link were cut.
func renewSessions(c *scenario.Cloud, gateways []string) {
	bird := func(gateway, command string) string {
		return c.Lab("run", "birdc", "-s", "/run/"+upstreamOf(gateway)+".ctl", command)
	}
	for _, gateway := range gateways {
		bird(gateway, "restart bfd1")
	}
	for _, gateway := range gateways {
		up := regexp.MustCompile(regexp.QuoteMeta(gateway) + ` +uplink +Up`)
		c.Await(upstreamOf(gateway)+" to hear "+gateway, func() bool { return up.MatchString(bird(gateway, "show bfd sessions")) })
	}
}

func TestADrillForecastsWhatTrafficDoes(t *testing.T) {
	c := labOnly(t, scenario.Everything)
	c.Need(scenario.Multihoming)
	edge, found := borrowRouter(t, c, "edge")
	borrowRouter(t, c, "plain")
	c.Apply(words("gateway activate edge ext-b gw2")...)
	renewSessions(c, found.gateways)
	edge.want(found)
	ways := []string{"isp-a/" + scenario.Office, "isp-b/" + scenario.Office}
	// holds takes something away, and compares the ways out that the office is left with to the forecast for edge.
	holds := func(failure, want string, takeAway func(), left ...string) {
		t.Helper()
		outcomes := forecast(t, c, failure)
		if outcomes["edge"] != want || slices.ContainsFunc([]string{"80", "443"}, func(port string) bool { return outcomes["shop TCP 10.0.0.100:"+port] != "" }) {
			t.Errorf("drill %s forecasts %v, want edge %s and nothing of shop", failure, outcomes, want)
		}
		stop := c.Traffic(80)
		takeAway()
		c.WantWaysOut(left...)
		if failed, sent := stop(); failed > 0 {
			t.Errorf("without %s, shop lost %d of %d requests", failure, failed, sent)
		}
	}
	// A link that came back before BFD had noticed its loss would have its session fall later, under the next forecast.
	cut := func(side string, sessionsLeft int) func() {
		return func() {
			c.Uplink(side, false)
			c.Await("BFD to notice", func() bool {
				sessions := edge.sessions(c.South("BFD"))
				maps.DeleteFunc(sessions, func(_ string, session scenario.Row) bool { return session.Text("status") != "up" })
				return len(sessions) == sessionsLeft
			})
		}
	}
	t.Cleanup(func() { c.Uplink("a", true); c.Uplink("b", true) })

	holds("peer 198.51.100.1", "degraded", cut("b", 1), ways[0])
	holds("peer 192.0.2.1", "dark", cut("a", 0))
	c.Uplink("a", true)
	c.Uplink("b", true)
	edge.want(found)
	holds("peer 192.0.2.1", "degraded", cut("a", 1), ways[1])
	c.Uplink("a", true)
	edge.want(found)

	// No compute host has a port behind edge. So when gw2 crashes, gw1 has no tunnel with live BFD, and releases its gateways too.
	tunnel := func(state string) { c.Lab("run", "ip", "-n", "gw2", "link", "set", "eth-tun", state) }
	t.Cleanup(func() { tunnel("up") })
	var start func()
	holds("chassis gw2", "dark", func() {
		start = stopController(t, c, "gw2", true)
		tunnel("down")
		c.Await("gw1 to release its gateway", func() bool { return edge.hosts()[found.gateways[0]] != "gw1" })
	})
	tunnel("up")
	start()
	c.Await("the chassis to claim their gateways", func() bool { return edge.hosts()[found.gateways[0]] != "" })
	renewSessions(c, found.gateways)
	edge.want(found)

	// A controller that exits cleanly deletes its chassis, and the other one then needs no tunnel.
	start = stopController(t, c, "gw2", false)
	c.Await("the failover", func() bool { return edge.hosts()[found.gateways[1]] == "gw1" })
	c.WantWaysOut(ways...)
	if c.Has(scenario.ChassisGroups) { // Neutron takes gw2 out of the group a moment after the failover, and puts it back last
		listed := func() bool { return strings.Contains(edge.priorities()[found.gateways[1]], "gw2") }
		c.Await("Neutron to take gw2 out", func() bool { return !listed() })
		start()
		c.Await("gw2 to be listed again", listed)
		c.Apply(words("gateway activate edge ext-b gw2")...)
	}
	start()
	c.Await("gw2 to take its gateway back", func() bool { return edge.hosts()[found.gateways[1]] == "gw2" })
	edge.want(found)
}

// With a port behind edge on a compute host, gw1 keeps a live tunnel when gw2 crashes.
func TestWithAThirdChassisACrashFailsOver(t *testing.T) {
	c := labOnly(t, scenario.Everything)
	edge, found := borrowRouter(t, c, "edge")
	plain, single := borrowRouter(t, c, "plain")
	c.Move("office", "cmp1")
	c.Await("BFD on both tunnels of cmp1", func() bool {
		return strings.Count(c.Lab(words("on cmp1 ovs-vsctl --columns=bfd_status find Interface type=geneve")...), " state=up") == 2
	})
	allOnGW2(c)
	edge.want(found)
	if outcomes := forecast(t, c, "chassis gw2"); outcomes["edge"] != "moves" {
		t.Errorf("the drill forecasts %v, want that edge moves", outcomes)
	}

	powerOn := powerOff(t, c, "gw2")
	allOn := func(chassis string) func() bool {
		return func() bool {
			hosts := edge.hosts()
			return plain.hosts()[single.gateways[0]] == chassis &&
				!slices.ContainsFunc(found.gateways, func(gateway string) bool { return hosts[gateway] != chassis })
		}
	}
	c.Await("the failover", allOn("gw1"))
	edge.want(found)
	powerOn()
	c.Await("gw2 to take its gateways back", allOn("gw2"))
	edge.want(found)
}
