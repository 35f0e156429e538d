package scenario_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/test/scenario"
	"ovnsight/test/terminal"
)

func TestWithoutMultihomingTheSingleGatewayIsEdited(t *testing.T) {
	c := scenario.OpenAs(t, scenario.Routers, demo.Options{NoMultihoming: true})
	if c.Has(scenario.Multihoming) {
		c.NotApplicable("this release has multihoming")
	}
	edge, found := borrowRouter(t, c, "edge")
	c.Apply(words("gateway activate edge ext-a gw1")...)
	c.Apply(words("chassis evacuate gw1")...)
	edge.wantPriorities(map[string]string{found.gateways[0]: aloneOnGW2})
	edge.want(found)
	c.Apply("journal", "undo")
	c.Apply("chassis", "rebalance")
	c.Apply(words("router set edge --snat on")...)
	for _, line := range []string{"gateway add edge ext-b", "router set edge --bfd on", "gateway set-first edge ext-a", "router recover edge"} {
		c.Want(1, words(line+" --yes"), "lacks the external-gateway-multihoming extension")
	}
	moved := edge.spareAddress()
	c.Want(1, words("gateway set-address edge ext-a --yes "+moved), "may stop for some seconds")
	c.Apply(words("gateway set-address edge ext-a --accept outage-between-steps " + moved)...)
	edge.want(uplinks{gateways: []string{moved}, snat: true})
	c.Apply(words("router set edge --snat off --accept snat-off")...)
	edge.want(uplinks{gateways: []string{moved}})
	c.Apply(words("gateway set-address edge ext-a --accept outage-between-steps " + found.gateways[0])...)
	c.Apply(words("router resync edge --accept outage-between-steps")...)
	edge.want(uplinks{gateways: found.gateways})
	c.Apply(words("gateway remove edge ext-a")...)
	edge.want(uplinks{})
	c.Apply(words("gateway add edge ext-b --address 198.51.100.20")...)
	edge.want(uplinks{gateways: []string{"198.51.100.20"}, snat: true})
}

func TestAFailedGatewayCallIsReportedThenFinishedOrUndone(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		fault demo.Fault
		says  []string
	}{
		"412":              {demo.Fault{PathContains: "remove_external", Status: 412}, []string{"someone else changed edge"}},
		"500":              {demo.Fault{PathContains: "add_external", Status: 500}, []string{"lacks gateway ext-a"}},
		"500 half applied": {demo.Fault{PathContains: "remove_external", Status: 500, Applied: true}, []string{"not sent again", "lacks gateway ext-b"}},
		"500 applied":      {demo.Fault{PathContains: "add_external", Status: 500, Applied: true}, []string{"not sent again"}},
	} {
		for _, cure := range []string{"resume", "undo"} {
			t.Run(name+" "+cure, func(t *testing.T) {
				t.Parallel()
				c := scenario.Demo(t, demo.Options{})
				edge, want := borrowRouter(t, c, "edge")
				a, b := want.gateways[0], want.gateways[1]
				c.Apply(words("bfd set-timers edge --multiplier 9")...)
				c.Apply(words("gateway set-priorities --router edge ext-a=gw2:70,gw1:7 ext-b=gw1:50,gw2:5")...)
				c.Demo.Inject(test.fault)
				c.Want(1, words("gateway set-first edge ext-b --yes --accept outage-between-steps"), test.says...)

				c.Apply("journal", cure, "--accept", "outage-between-steps")
				if cure == "resume" {
					want = want.on(b, a)
				}
				edge.want(want)
				edge.wantPriorities(map[string]string{a: "gw2:70,gw1:7", b: "gw1:50,gw2:5"})
				edge.wantTimers(a, "1000/1000/9")
				edge.wantTimers(b, "1000/1000/9")
			})
		}
	}
}

func TestUndoBringsARemovedGatewayBackWithItsTuning(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	edge, found := borrowRouter(t, c, "edge")
	a, b := found.gateways[0], found.gateways[1]
	c.Apply(words("bfd set-timers edge ext-a --min-tx 400")...)
	c.Apply(words("gateway set-priorities --router edge ext-a=gw2:70,gw1:7 ext-b=gw1:50,gw2:5")...)
	moved := "gateway set-address edge ext-a " + edge.spareAddress()
	for _, line := range []string{"gateway remove edge ext-a", "router set edge --bfd off", moved} {
		c.Apply(words(line + " --accept outage-between-steps")...)
		c.Apply(words("journal undo --accept outage-between-steps")...)
		edge.want(found)
		edge.wantPriorities(map[string]string{a: "gw2:70,gw1:7", b: "gw1:50,gw2:5"})
		edge.wantTimers(a, "400/1000/5")
	}
}

func TestAnAddThatMayHaveWorkedIsNotMadeTwice(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	edge, found := borrowRouter(t, c, "edge")
	c.Demo.Inject(demo.Fault{PathContains: "add_external", Status: 500, Applied: true})
	c.Want(1, words("gateway add edge ext-a --yes"), "may have been carried out")
	c.Apply("journal", "resume")
	if now := edge.asked(); len(now.gateways) != len(found.gateways)+1 {
		t.Errorf("edge has %s", now)
	}
}

func TestAGatewayPlanIsRefusedAfterAnotherOperatorsEdit(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	edge, found := borrowRouter(t, c, "edge")
	term := terminal.Start(t, c.Command(words("gateway remove edge ext-b")...), 160, 60)
	term.Await("Apply? [y/N]")
	c.Call(scenario.Neutron, http.MethodPut, "routers/"+edge.id, `{"router": {"enable_default_route_bfd": false}}`)
	term.Keys("y", "enter")
	term.Await("Refused, and nothing was sent")
	if code := term.Wait(); code != 1 {
		t.Errorf("exit %d", code)
	}
	edge.want(uplinks{gateways: found.gateways, ecmp: true})
}

func TestASessionThatDoesNotComeUpIsSaidPlainly(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	c.Uplink("b", false)
	c.Want(0, words("gateway add plain ext-b --ecmp on --bfd on --yes --patience 1s"), "check that 198.51.100.1 answers BFD")
	c.Want(0, words("gateway remove plain ext-a --dry-run"), "OUTAGE", "last-working-gateway")
	c.Apply(words("gateway set plain ext-b --bfd off --accept last-working-gateway")...)
	c.Want(1, words("router set plain --bfd on --yes --patience 1s"), "router plain has no default route")
}

func TestWithoutOVNGatewaysStillEndAsAsked(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	edge, found := borrowRouter(t, c, "edge")
	delete(c.Env, "OVN_NB_DB")
	delete(c.Env, "OVN_SB_DB")
	c.Want(0, words("router set edge --ecmp off --yes"), "not verified in OVN")
	edge.want(uplinks{gateways: found.gateways, bfd: true})
	moved := edge.spareAddress()
	c.Apply("gateway", "set-address", "edge", "ext-a", moved)
	edge.want(uplinks{gateways: []string{moved, found.gateways[1]}, bfd: true})
	edge.behead()
	c.Want(0, words("router recover edge --dry-run"), "snat-unknown")
	c.Apply(words("router recover edge --snat off --accept outage-between-steps")...)
	edge.want(uplinks{gateways: found.gateways[1:], bfd: true})
}

func TestFloatingIPsStopAnEditBeforeItStarts(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	c.Apply(words("gateway set tenant ext-a ext-b")...)
	address, err := c.Demo.AddFloatingIP("shop", "ext-a")
	if err != nil {
		t.Fatal(err)
	}
	writes := c.Demo.Writes()
	c.Want(1, words("gateway remove tenant ext-a --yes"), "floating IP", address.String())
	c.Want(1, []string{"gateway", "add", "plain", "ext-a", "--address", address.String(), "--yes"}, "is in use by")
	if c.Demo.Writes() != writes {
		t.Error("a refused edit sent a write")
	}
	c.Want(0, words("gateway remove tenant ext-b --yes"), "floating-ips")
}

func TestAReaderIsToldWhyNoGatewayEditIsOpen(t *testing.T) {
	c := scenario.Open(t, scenario.Routers)
	edge, found := borrowRouter(t, c, "edge")
	c.Env["OS_USERNAME"] = "reader"
	defer func() { c.Env["OS_USERNAME"] = "admin" }()
	for _, line := range []string{
		"gateway add edge ext-a", "gateway remove edge ext-a", "router set edge --ecmp off", "bfd set-timers edge --min-tx 500",
		"chassis evacuate gw1",
	} {
		c.Want(1, words(line+" --yes"), "user reader may only read")
	}
	edge.wantRows(found)
}

const deletedPort = "lrp-5c0e1d0e-7a52-4f0b-9d55-3d1f6a2b8c47"

const insertSession = `{"op": "insert", "table": "BFD", "row": {"logical_port": %q, "dst_ip": "198.51.100.2"}}`

func TestASessionWhosePortIsGoneIsCleaned(t *testing.T) {
	c := scenario.Open(t, scenario.Everything)
	sessions := len(c.North("BFD"))
	if c.Demo == nil { // ovn-northd 25.03.0 would crash on the row
		c.Lab("run", "ovn-appctl", "-t", "ovn-northd", "pause")
		defer c.Lab("run", "ovn-appctl", "-t", "ovn-northd", "resume")
		defer c.WriteNorth(`{"op": "delete", "table": "BFD", "where": [["dst_ip", "==", "198.51.100.2"]]}`)
	}
	c.WriteNorth(fmt.Sprintf(insertSession, deletedPort))
	c.Want(0, words("bfd clean --yes"), deletedPort)
	if left := len(c.North("BFD")); left != sessions {
		t.Errorf("%d sessions are left, want the %d of the routers", left, sessions)
	}
}

func TestNoEditLeavesABFDRowWithoutItsPort(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	edge, found := borrowRouter(t, c, "edge")
	c.WriteNorth(fmt.Sprintf(insertSession, edge.ports()[found.gateways[1]].Text("name")))
	c.Want(1, words("gateway remove edge ext-b --yes"), "198.51.100.2 is not Neutron's", "router clean")
	c.Apply(words("router clean edge")...)
	c.Apply(words("gateway remove edge ext-b")...)
	edge.want(found.on(found.gateways[0]))
}

// The setups share addresses and networks in every way, so the walk meets each of Neutron's pitfalls.
func TestAnySetupIsReachedFromAnyOther(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]demo.Options{"lists": {}, "groups": {ChassisGroups: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := scenario.Demo(t, options)
			edge, before := borrowRouter(t, c, "edge")
			random := rand.New(rand.NewPCG(1, uint64(len(name))))
			addresses := []string{"192.0.2.57", "192.0.2.58", "198.51.100.57", "198.51.100.58"}
			word := map[bool]string{true: "on", false: "off"}
			for range 30 {
				random.Shuffle(len(addresses), func(i, j int) { addresses[i], addresses[j] = addresses[j], addresses[i] })
				want := uplinks{slices.Clone(addresses[:random.IntN(4)]), random.IntN(2) == 0, random.IntN(2) == 0, random.IntN(2) == 0}
				line := fmt.Sprintf("gateway set edge --ecmp %s --bfd %s", word[want.ecmp], word[want.bfd])
				for _, address := range want.gateways {
					line += " " + networkOf(address) + "=" + address
				}
				if len(want.gateways) == 0 {
					line += " none"
				} else {
					line += " --snat " + word[want.snat]
				}
				beheaded := len(before.gateways) > 1 && random.IntN(4) == 0
				if beheaded {
					c.Call(scenario.Neutron, http.MethodPut, "routers/"+edge.id, `{"router": {"external_gateway_info": {}}}`)
				}
				t.Logf("from %s (first removed: %t): %s", before, beheaded, line)
				result := c.Apply(words(line + " --accept outage-between-steps,snat-off")...)
				edge.want(want)
				if !beheaded && !strings.Contains(result.Out, "Nothing to do") && random.IntN(3) == 0 {
					c.Apply("journal", "undo", "--accept", "outage-between-steps,snat-off,last-gateway")
					edge.want(before)
				} else {
					before = want
				}
			}
		})
	}
}
