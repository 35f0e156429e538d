package scenario_test

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"ovnsight/backend/demo"
	"ovnsight/test/scenario"
)

// These are the faults that the labs of Zed and 2026.2 showed, on the demo's copies of their providers.

func onZed(t *testing.T) *scenario.Cloud {
	t.Parallel()
	return scenario.Demo(t, demo.Options{Provider: demo.ProviderZed, NoMultihoming: true})
}

func withoutOVN(c *scenario.Cloud) {
	delete(c.Env, "OVN_NB_DB")
	delete(c.Env, "OVN_SB_DB")
}

// plainCall sends a change to a named object as another tool would, and waits for the provider.
func plainCall(t *testing.T, c *scenario.Cloud, method, collection, name, body string) {
	c.Call(scenario.Octavia, method, collection+"/"+c.Named(scenario.Octavia, collection, name).ID, body)
	if err := c.Demo.Idle(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func TestOnZedAListenerIsMadeWithTheMonitorsOutOfTheWay(t *testing.T) {
	c := onZed(t)
	c.Apply(words("pool create shop spare --member web3:8080")...)
	stop := c.Traffic(443)
	result := c.Want(0, words("listener create shop 81 --pool spare --yes"), "monitors-remade", "Done and verified")
	wantNoLoss(t, stop)
	if strings.Contains(result.All(), "probe-port-gap") {
		t.Errorf("the metadata port stays, yet:\n%s", result.All())
	}
	c.WantNothingPending("shop")
	c.WantAnswers("shop", 81, "web3:8080")
	wantShopOn(c, "8080")
	if checks := c.North("Load_Balancer_Health_Check"); len(checks) != 2 {
		t.Errorf("%d health checks are left of 2", len(checks))
	}
	c.Want(0, words("check"))

	if plan := c.Want(0, words("listener create shop 54 --protocol UDP --dry-run")).All(); strings.Contains(plan, "monitor") {
		t.Errorf("the UDP row has no health check, yet:\n%s", plan)
	}
}

func TestWithoutOVNTheProbePortTellsWhetherAListenerIsSafe(t *testing.T) {
	t.Parallel()
	for provider, crashes := range map[demo.Provider]bool{demo.ProviderZed: true, demo.ProviderLab: false} {
		c := scenario.Demo(t, demo.Options{Provider: provider})
		withoutOVN(c)
		if plan := c.Want(0, words("listener create shop 81 --dry-run")).All(); strings.Contains(plan, "monitors-remade") != crashes {
			t.Errorf("the provider crashes: %t, and the plan is\n%s", crashes, plan)
		}
	}
}

func TestOnZedAPoolsHealthCheckGoesWithItOrBarsNewListeners(t *testing.T) {
	c := onZed(t)
	c.Apply(words("pool delete shop-http")...)
	if checks := c.North("Load_Balancer_Health_Check"); len(checks) != 1 {
		t.Fatalf("%d health checks are left for one pool", len(checks))
	}
	plainCall(t, c, "DELETE", "lbaas/pools", "shop-https", "")
	c.Want(1, words("listener create shop 81 --yes"), "ovn-nbctl remove Load_Balancer", c.North("Load_Balancer_Health_Check")[0].Text("_uuid"))
}

func TestOnZedDisablingAMemberIsRefusedWithTheWayThatWorks(t *testing.T) {
	c := onZed(t)
	for _, line := range []string{"member disable shop-http web1", "member disable shop-dns web1", "member add shop-http web3 --disabled"} {
		c.Want(1, words(line+" --yes"), "cannot be disabled", "ovnsight member remove")
	}
	if writes := c.Demo.Writes(); writes > 0 {
		t.Errorf("%d writes were sent", writes)
	}
}

func TestOnZedAMemberThatIsServedDisabledIsRemovedAndNotResynced(t *testing.T) {
	t.Parallel()
	for name, disable := range map[string]func(*testing.T, *scenario.Cloud){
		"by another tool": func(t *testing.T, c *scenario.Cloud) {
			plainCall(t, c, "PUT", "lbaas/pools/"+c.Named(scenario.Octavia, "lbaas/pools", "shop-http").ID+"/members", "web1",
				`{"member": {"admin_state_up": false}}`)
		},
		"with no health check to tell the provider by": func(_ *testing.T, c *scenario.Cloud) {
			c.Apply(words("monitor delete shop-http")...)
			c.Apply(words("monitor delete shop-https")...)
			c.Want(1, words("member disable shop-http web1 --yes --patience 2s"), "still in the VIP's backends", "ovnsight member remove")
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := onZed(t)
			disable(t, c)
			c.Want(0, words("lb resync shop --dry-run"), "A resync does not fix this", "ovnsight member remove")
			applyFix(t, c, "disabled-but-served")
			c.WantAnswers("shop", 80, "web2:8080")
			c.Want(0, words("check"))
		})
	}
}

func applyFix(t *testing.T, c *scenario.Cloud, code string) {
	t.Helper()
	var report struct{ Findings []finding }
	if err := json.Unmarshal([]byte(c.Want(2, words("check -o json")).Out), &report); err != nil {
		t.Fatal(err)
	}
	i := slices.IndexFunc(report.Findings, func(f finding) bool { return f.Code == code && len(f.Fix) > 0 })
	if i < 0 {
		t.Fatalf("no %s finding has a plan: %+v", code, report.Findings)
	}
	for _, fix := range report.Findings[i].Fix {
		c.Apply(words(strings.TrimPrefix(fix, "ovnsight "))...)
	}
}

// The provider frees the pool whose id sorts first, so one of the two is left pending as well as its listener.
func TestOnZedAMonitorsEndLeavesNothingPendingAndNoMappingLost(t *testing.T) {
	t.Parallel()
	for pool, other := range map[string]uint16{"shop-http": 443, "shop-https": 80} {
		t.Run(pool, func(t *testing.T) {
			c := onZed(t)
			c.Apply("pool", "set-members", pool, "web3:8080")
			stop := c.Traffic(other)
			c.Want(0, []string{"monitor", "delete", pool, "--yes"}, "10.0.0.11  1 -> 1  kept for", "Done and verified")
			wantNoLoss(t, stop)
			c.WantNothingPending("shop")
			c.WantRightMappings("shop")
		})
	}
}

func TestOnZedWhatAnotherToolLeftPendingIsFreed(t *testing.T) {
	t.Parallel()
	for _, edit := range []string{"lb resync shop", "member add POOL web3"} {
		t.Run(edit, func(t *testing.T) {
			c := onZed(t)
			last := slices.MaxFunc(c.List(scenario.Octavia, "lbaas/pools?protocol=TCP"), func(a, b scenario.Object) int { return strings.Compare(a.ID, b.ID) })
			plainCall(t, c, "DELETE", "lbaas/healthmonitors", last.Name, "")
			if status := c.Named(scenario.Octavia, "lbaas/pools", last.Name).Provisioning; status != "PENDING_UPDATE" {
				t.Fatalf("the pool is %s", status)
			}
			c.Apply(words(strings.Replace(edit, "POOL", last.ID, 1))...)
			c.WantNothingPending("shop")
		})
	}
}

func TestOnZedAMonitorOnASubnetWithoutDHCPIsAnOutage(t *testing.T) {
	c := onZed(t)
	c.Demo.AddMachine("till", "dmz", netip.MustParseAddr("10.0.1.9"), 8080)
	c.Apply(words("pool set-members shop-dns till:8080 --accept member-unreachable")...)
	c.Want(0, words("monitor create shop-dns --dry-run"), "OUTAGE", "member-cannot-be-probed", "DHCP")
}

func vipPort(c *scenario.Cloud, lb string) scenario.Object {
	return c.Named(scenario.Neutron, "ports", "ovn-lb-vip-"+c.Named(scenario.Octavia, "lbaas/loadbalancers", lb).ID)
}

func answersARP(c *scenario.Cloud, port scenario.Object) bool {
	return slices.ContainsFunc(c.North("Logical_Switch_Port"), func(row scenario.Row) bool {
		return row.Text("name") == port.ID && row.Text("addresses") != ""
	})
}

func TestOn2026AVIPsPortIsKeptFromAnsweringARP(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{Provider: demo.ProviderMaster})
	c.Want(0, words("lb create fresh app --yes"), "Done and verified")
	port := vipPort(c, "fresh")
	if answersARP(c, port) {
		t.Fatal("the new load balancer's port answers ARP")
	}

	own := func(owner string) {
		c.Call(scenario.Neutron, "PUT", "ports/"+port.ID, fmt.Sprintf(`{"port": {"device_owner": %q}}`, owner))
	}
	own("compute:nova")
	c.Want(0, words("lb resync fresh --yes"), "is not the provider's own")
	if vipPort(c, "fresh").Owner != "compute:nova" {
		t.Fatal("another's port was changed")
	}
	own("ovn-lb:vip")
	c.Want(0, words("lb resync fresh --yes"), "stops answering ARP", "Done and verified")
	if answersARP(c, port) {
		t.Error("the port still answers ARP")
	}
}

// With one address, the port drops until its mapping is back, and so the demo's provider waits for that.
func TestOn2026ALonePoolsMoveDropsNoMemberOnTheWay(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{Provider: demo.ProviderMaster})
	c.Apply(words("pool set-members shop-http web3:8080 web3:8443")...)
	c.Demo.SetProbePace(500 * time.Millisecond)
	stop := c.Traffic(80)
	c.Want(0, words("pool set-port shop-http 9090 --yes"), "Done and verified")
	wantNoLoss(t, stop)
	c.WantAnswers("shop", 80, "web3:9090")
}
