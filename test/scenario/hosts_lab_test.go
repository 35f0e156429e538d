package scenario_test

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"testing"

	"ovnsight/test/scenario"
)

// hostWays are the two ways to the lab's hosts.
func hostWays(c *scenario.Cloud) map[string][]string {
	return map[string][]string{
		"--host-exec": {"--host-exec", scenario.LabCommand().Path + " on {chassis}"},
		"ssh":         {"--hosts", "packages", "--ssh-config", strings.TrimSpace(c.Lab("ssh-config"))},
	}
}

// wantFromHosts checks the cloud both ways at once. Each must give just these findings, as "code: words of its summary".
func wantFromHosts(t *testing.T, c *scenario.Cloud, want ...string) {
	t.Helper()
	var checks sync.WaitGroup
	for way, flags := range hostWays(c) {
		checks.Go(func() {
			var told struct {
				Findings []struct{ Code, Severity, Summary, Remedy string }
				Hosts    struct{ Answered int }
			}
			result := c.Run(append(words("check -o json --severity warning"), flags...)...)
			err := json.Unmarshal([]byte(result.Out), &told)
			missed := slices.Clone(want)
			for _, f := range told.Findings {
				t.Logf("by %s: %s %s: %s. %s", way, f.Severity, f.Code, f.Summary, f.Remedy)
				missed = slices.DeleteFunc(missed, func(wanted string) bool {
					code, summary, _ := strings.Cut(wanted, ": ")
					return f.Code == code && strings.Contains(f.Summary, summary)
				})
			}
			if err != nil || told.Hosts.Answered != 3 || len(missed) > 0 || len(told.Findings) != len(want) {
				t.Errorf("by %s, %d hosts answered, with %d findings; want 3, and %q (%v)\n%s", way, told.Hosts.Answered, len(told.Findings), want, err, result.Err)
			}
		})
	}
	checks.Wait()
}

func answers(machine, address string) bool {
	return scenario.LabCommand("run", "ip", "netns", "exec", machine, "curl", "-s", "-m", "1", address).Run() == nil
}

// Faults that do not hide each other are made together, to save time.
func TestWhatOnlyAHostShowsIsFoundAndNamed(t *testing.T) {
	c := labOnly(t, scenario.Everything)
	edge, found := borrowRouter(t, c, "edge")
	c.Move("office", "cmp1")
	c.Move("web3", "cmp1")
	edge.want(found) // it gives the upstream routers their routes back
	c.Await("BFD on both tunnels of cmp1", func() bool {
		return strings.Count(c.Lab(words("on cmp1 ovs-vsctl --columns=bfd_status find Interface type=geneve")...), " state=up") == 2
	})
	const web3, internet = "10.0.0.13:8080", "203.0.113.1"
	pings := func(size string) bool {
		return scenario.LabCommand(words("run ip netns exec client ping -c 2 -i 0.2 -W 1 -M do -s "+size+" 10.0.0.13")...).Run() == nil
	}
	judge := func(what string, holds bool) {
		t.Helper()
		if !holds {
			t.Errorf("real traffic does not show that %s", what)
		}
	}
	c.Await("all traffic to pass", func() bool { return answers("client", web3) && answers("office", internet) && pings("1372") })
	wantFromHosts(t, c)

	mends := []func(){c.Break("mtu", "cmp1"), c.Break("tap", "office")}
	judge("only full packets are lost", pings("56") && !pings("1372"))
	judge("the office is lost", !answers("office", internet))
	wantFromHosts(t, c, "mtu-too-small: on cmp1, the MTU of the tunnels is 1300", "tap-down: port office on cmp1")
	mends[0]()
	c.Lab(words("on cmp1 ip link set dev office up")...) // the remedy
	c.Await("the office to get out", func() bool { return answers("office", internet) })

	mend := c.Break("tunnel", "cmp1")
	c.Await("the tunnels of cmp1 to fall", func() bool {
		return strings.Count(c.Lab(words("on cmp1 ovs-vsctl --columns=bfd_status find Interface type=geneve")...), "forwarding=\"false\"") == 2
	})
	judge("the office is cut off", !answers("office", internet))
	wantFromHosts(t, c, "tunnel-down: chassis cmp1 is cut off")
	mend()
	c.Await("the office to get out", func() bool { return answers("office", internet) })

	mend = c.Break("flows", "cmp1")
	judge("the office is cut off", !answers("office", internet))
	wantFromHosts(t, c, "flows-lost: chassis cmp1 forwards nothing")
	mend() // it restarts the controller, which is the remedy
	c.Await("the office to get out", func() bool { return answers("office", internet) })

	gateway := found.gateways[0]
	active := edge.hosts()[gateway]
	mend = c.Break("carrier", active, "a")
	judge("the gateway is lost", scenario.LabCommand("run", "ip", "netns", "exec", "isp-a", "ping", "-c", "1", "-W", "1", gateway).Run() != nil)
	wantFromHosts(t, c, "chassis-uplink-down: the uplink of "+active+" to physnet-a is down")
	mend()
	edge.want(found)
	if c.Has(scenario.Multihoming) {
		staleUpIsDown(t, c, edge, found.gateways[1])
		edge.want(found)
	}
}

// staleUpIsDown moves a gateway to an uplink that has carrier and leads nowhere. Both databases go on saying up.
func staleUpIsDown(t *testing.T, c *scenario.Cloud, edge seenRouter, gateway string) {
	t.Helper()
	from := edge.hosts()[gateway]
	to := map[string]string{"gw1": "gw2", "gw2": "gw1"}[from]
	port := edge.sessions(c.South("BFD"))[gateway].Text("logical_port")
	rank := func(priority string) { c.Lab("run", "ovn-nbctl", "lrp-set-gateway-chassis", port, to, priority) }
	if c.Has(scenario.ChassisGroups) {
		t.Log("gateways share a group here, so none is moved alone")
		return
	}
	mend := c.Break("wiring", to, "b")
	var old string
	for line := range strings.Lines(c.Lab("run", "ovn-nbctl", "lrp-get-gateway-chassis", port)) {
		if fields := strings.Fields(line); len(fields) == 2 && strings.HasSuffix(fields[0], to) {
			old = fields[1]
		}
	}
	rank("100")
	c.Await("the move", func() bool { return edge.hosts()[gateway] == to })
	if scenario.LabCommand("run", "ip", "netns", "exec", "isp-b", "ping", "-c", "1", "-W", "1", gateway).Run() == nil || edge.status(gateway) != "up" {
		t.Errorf("the gateway should be lost while its session says up; it says %s", edge.status(gateway))
	}
	c.Await("its flow to stand still", func() bool {
		return strings.Contains(c.Run(append(words("list bfd --faults"), hostWays(c)["ssh"]...)...).Out, "hears nothing")
	})
	wantFromHosts(t, c, "chassis-uplink-down: the uplink of "+to+" to ext-b leads nowhere")
	unprobed := append(words("check --read-only"), hostWays(c)["ssh"]...)
	if told := c.Run(unprobed...); told.Code != 2 || !strings.Contains(told.Out, "OVN still uses its route") {
		t.Errorf("without a probe, the silent session should tell it:\n%s", told.All())
	}
	mend()
	rank(old)
	c.Await("the move back", func() bool { return edge.hosts()[gateway] == from })
}
