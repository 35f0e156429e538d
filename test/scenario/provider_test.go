package scenario_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ovnsight/backend/demo"
	"ovnsight/test/scenario"
)

var providers = map[string]demo.Provider{
	"lab": demo.ProviderLab, "zed": demo.ProviderZed, "master": demo.ProviderMaster,
}

// Each case is one in which some release of the provider loses a mapping, or leaves one behind.
func TestMappingsStayRightWithEveryProvider(t *testing.T) {
	t.Parallel()
	both := []string{"web1:8443", "web2:8443"}
	unmonitor := "monitor delete shop-http"
	cases := map[string]struct {
		edits []string
		https []string
	}{
		"another monitored pool has the address":   {[]string{"member remove shop-http web1"}, both},
		"the same pool has it on another port":     {[]string{"member remove shop-http web1", "member add shop-https web1:9090", "member remove shop-https 10.0.0.11:9090"}, both},
		"the port changes":                         {[]string{"pool delete shop-http", "pool set-port shop-https 9090"}, []string{"web1:9090", "web2:9090"}},
		"removed from an unmonitored pool":         {[]string{unmonitor, "member remove shop-http web1"}, both},
		"the only other user is unmonitored":       {[]string{unmonitor, "member remove shop-https web1"}, both[1:]},
		"added to an unmonitored pool":             {[]string{unmonitor, "member add shop-http web3"}, both},
		"a monitor goes":                           {[]string{unmonitor}, both},
		"a monitor goes beside NO_MONITOR":         {[]string{"forget", unmonitor}, both},
		"a pool goes":                              {[]string{"pool delete shop-http"}, both},
		"disabled beside a sibling":                {[]string{"member remove shop-http web1", "member add shop-https web1:9090", "member disable shop-https 10.0.0.11:9090"}, both},
		"disabled beside another pool":             {[]string{"member disable shop-http web1"}, both},
		"removed after its machine":                {[]string{"unplug", "member take-out 10.0.0.11 --accept last-healthy-member"}, both[1:]},
		"a deleted pool comes back":                {[]string{"pool delete shop-https", "journal undo"}, both},
		"a deleted listener comes back":            {[]string{"listener delete 443", "journal undo"}, both},
		"a disabled member comes back":             {[]string{"member disable shop-https web1", "journal undo"}, both},
		"the last monitor is made again":           {[]string{unmonitor, "monitor recreate shop-https"}, both},
		"a disabled load balancer comes back":      {[]string{"lb disable shop", "journal undo"}, both},
		"a monitor's end wakes no disabled member": {[]string{"member disable shop-https web1", "monitor delete shop-https", "member add shop-http web3"}, both[1:]},
	}
	for release, provider := range providers {
		for name, test := range cases {
			if provider == demo.ProviderZed && strings.Contains(strings.Join(test.edits, ""), "member disable") {
				continue // refused there
			}
			t.Run(release+"/"+name, func(t *testing.T) {
				t.Parallel()
				c := scenario.Demo(t, demo.Options{Provider: provider})
				for _, edit := range test.edits {
					switch edit {
					case "unplug":
						c.Demo.DeletePort("web1")
					case "forget":
						forgetStatuses(c)
					default:
						c.Apply(words(edit)...)
						c.WantRightMappings("shop")
					}
				}
				c.WantAnswers("shop", 443, test.https...)
			})
		}
	}
}

// forgetStatuses makes the provider's cache say that no member is monitored.
func forgetStatuses(c *scenario.Cloud) { rewriteStatuses(c, "ONLINE", "NO_MONITOR") }

const statusCache = "neutron:member_status"

func rewriteStatuses(c *scenario.Cloud, from, to string) {
	for _, row := range c.Rows("shop") {
		c.WriteNorth(fmt.Sprintf(`{"op": "mutate", "table": "Load_Balancer", "where": [["_uuid", "==", ["uuid", %q]]], "mutations": [
			["external_ids", "delete", ["set", [%q]]], ["external_ids", "insert", ["map", [[%q, %q]]]]]}`,
			row.Text("_uuid"), statusCache, statusCache, strings.ReplaceAll(row.Map("external_ids")[statusCache], from, to)))
	}
}

func TestResyncCuresWhatPlainCallsGetWrong(t *testing.T) {
	c := scenario.Open(t, scenario.Shop)
	c.Need(scenario.MemberSwitches)
	pool := c.Named(scenario.Octavia, "lbaas/pools", "shop-https").ID
	member := "lbaas/pools/" + pool + "/members/" + c.Named(scenario.Octavia, "lbaas/pools/"+pool+"/members", "web1").ID
	c.Call(scenario.Octavia, "PUT", member, `{"member": {"admin_state_up": false}}`)
	settled := func() bool { return c.Named(scenario.Octavia, "lbaas/loadbalancers", "shop").Provisioning == "ACTIVE" }
	served := func() bool {
		return slices.ContainsFunc(c.Rows("shop"), func(row scenario.Row) bool { return strings.Contains(row.Map("vips")["10.0.0.100:443"], "10.0.0.11:") })
	}
	c.Await("the member to be taken out", func() bool { return !served() && settled() })
	// A provider with the fault writes this by itself, once the probe has gone. Nothing would tell that one without it never will.
	rewriteStatuses(c, "OFFLINE", "ERROR")
	c.Call(scenario.Octavia, "PUT", member, `{"member": {"admin_state_up": true}}`)
	c.Await("Octavia to finish", settled)
	if served() {
		c.WantAnswers("shop", 443, "web1:8443", "web2:8443")
		awaitShopAtRest(c)
		c.NotApplicable("this provider serves a member that is enabled again")
	}
	c.Await("the finding", func() bool { return c.Run("check", "shop").Code == 2 })
	c.WantAnswers("shop", 443, "web2:8443")

	c.Apply("lb", "resync", "shop")
	c.WantAnswers("shop", 443, "web1:8443", "web2:8443")
	c.Want(0, words("check shop"))
	awaitShopAtRest(c)
}

// awaitShopAtRest is for the next scenario's sake. Until a new probe answers, Octavia's status can still turn to ERROR,
// for a forged status or for the old probe's end.
func awaitShopAtRest(c *scenario.Cloud) {
	c.Await("the probes' reports", func() bool {
		if slices.ContainsFunc(c.South("Service_Monitor"), func(probe scenario.Row) bool { return probe.Text("status") != "online" }) {
			return false
		}
		lb := c.Named(scenario.Octavia, "lbaas/loadbalancers", "shop")
		return lb.Provisioning == "ACTIVE" && lb.Operating == "ONLINE"
	})
}

// playPool is a pool of the random edits, and the machines that it may use.
type playPool struct {
	lb, name string
	listener uint16
	machines []string
}

// playground adds IPv6, a second protocol, and a tenant whose addresses overlap shop's.
func playground(t *testing.T, provider demo.Provider) (*scenario.Cloud, []playPool) {
	c := scenario.Demo(t, demo.Options{Provider: provider})
	c.Demo.AddNetwork("twin", netip.MustParsePrefix("10.0.0.0/24"))
	c.Demo.AddNetwork("six", netip.MustParsePrefix("fd00::/64"))
	for n := 1; n <= 2; n++ {
		c.Demo.AddMachine(fmt.Sprint("twin", n), "twin", netip.MustParseAddr(fmt.Sprint("10.0.0.1", n)), 8080, 8443, 9090)
		c.Demo.AddMachine(fmt.Sprint("six", n), "six", netip.MustParseAddr(fmt.Sprint("fd00::1", n)), 8080, 8443, 9090)
	}
	web := []string{"web1", "web2", "web3"}
	pools := []playPool{{"shop", "shop-http", 80, web}, {"shop", "shop-https", 443, web}, {"shop", "shop-dns", 53, web}}
	c.Apply(words("pool set-port shop-dns 9090")...)
	for _, lb := range []string{"twin", "six"} {
		c.Apply("lb", "create", lb, lb)
		for _, port := range []uint16{80, 443} {
			pool := playPool{lb, fmt.Sprint(lb, port), port, []string{lb + "1", lb + "2"}}
			c.Apply("pool", "create", lb, pool.name, "--member", lb+"1:8080")
			c.Apply("listener", "create", lb, fmt.Sprint(port), "--pool", pool.name)
			c.Apply("monitor", "create", pool.name)
			pools = append(pools, pool)
		}
	}
	return c, pools
}

func randomEdit(t *rapid.T, c *scenario.Cloud, pool playPool) string {
	endpoint := func(label string) string {
		return rapid.SampledFrom(pool.machines).Draw(t, label) + rapid.SampledFrom([]string{":8080", ":8443", ":9090"}).Draw(t, "port")
	}
	edits := []string{"member add POOL " + endpoint("newcomer"), "pool set-members POOL " + endpoint("first") + " " + endpoint("second")}
	if members := c.Members(pool.name); len(members) > 0 {
		member := members[rapid.IntRange(0, len(members)-1).Draw(t, "member")]
		edits = append(edits, "member remove POOL "+member.ID, "member disable POOL "+member.ID, "member enable POOL "+member.ID,
			"member set-port POOL "+member.ID+" 8443", "pool set-port POOL 9090", "member take-out "+member.Address+" --subnet "+member.Subnet)
	}
	edits = append(edits, "monitor create POOL", "monitor delete POOL", "pool disable POOL", "pool enable POOL", "journal undo")
	return strings.ReplaceAll(rapid.SampledFrom(edits).Draw(t, "edit"), "POOL", pool.name)
}

func TestRandomEditsKeepEveryMappingRight(t *testing.T) {
	t.Parallel()
	const sequences, length = 2, 25
	for release, provider := range providers {
		for sequence := range sequences {
			t.Run(fmt.Sprint(release, "/", sequence), func(t *testing.T) {
				t.Parallel()
				c, pools := playground(t, provider)
				applied := 0
				for step := range length {
					seed := (int(provider)*sequences+sequence)*length + step
					pool := rapid.SampledFrom(pools).Example(seed)
					edit := rapid.Custom(func(t *rapid.T) string { return randomEdit(t, c, pool) }).Example(seed)
					t.Log(edit)
					writes := c.Demo.Writes()
					// An edit that makes no sense by now is refused, and must then have sent nothing.
					if result := c.Run(words(edit + " --yes --accept briefly-served,last-healthy-member,port-closes,clients-cut-off --patience 10s")...); result.Code != 0 && c.Demo.Writes() != writes {
						t.Fatalf("exit %d\n%s", result.Code, result.All())
					}
					if c.Demo.Writes() != writes {
						applied++
					}
					for _, lb := range []string{"shop", "twin", "six"} {
						c.WantRightMappings(lb)
					}
					wantServedAsAsked(c, pool)
				}
				if applied < length/3 {
					t.Errorf("only %d of %d edits changed anything", applied, length)
				}
			})
		}
	}
}

func wantServedAsAsked(c *scenario.Cloud, pool playPool) {
	var want []string
	for _, member := range c.Members(pool.name) {
		if member.Enabled && c.Named(scenario.Octavia, "lbaas/pools", pool.name).Enabled {
			want = append(want, fmt.Sprintf("%s:%d", member.Name, member.Port))
		}
	}
	slices.Sort(want)
	c.WantAnswers(pool.lb, pool.listener, want...)
}
