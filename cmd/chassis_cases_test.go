package cmd_test

import (
	"slices"
	"strings"
	"testing"
)

func TestEverySavedCloudOfChassisAndRoutesGetsItsVerdict(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]struct {
		findings []string
		// chassis holds phrases of the list of chassis, and shunned is a chassis that no fix may name.
		chassis []string
		shunned string
	}{
		"v6-gateway-changed": {findings: []string{"warning route-wrong: six: the default route 0.0.0.0/0 goes via 2001:db8:b::3"}},
		"shared-peer-down": {findings: []string{
			"critical bfd-down: edge", // it has a floating IP on that uplink
			"critical route-peer-down: plain sends traffic to 192.0.2.1 on ext-a, which is down; this hits 2 floating IPs: 192.0.2.100 and 192.0.2.112",
		}},
		"floating-ip-ecmp": {},
		"interconnect":     {},
		"controller-killed": {
			[]string{"warning chassis-down: gw2 has stopped following the database; nothing has failed over, so it runs 2 gateways on old flows"},
			[]string{"gw2.lab silent", "gw1.lab alive", "0 5s"}, "gw2",
		},
		"last-chassis": {findings: []string{"critical last-chassis-gave-up: gw2", "info chassis-down: gw2"}},
		"chassis-uplink-down": {findings: []string{
			"critical chassis-uplink-down: the uplink of gw1 to ext-a is down, with 1 router on it without BFD", "info gateways-share-chassis: edge",
		}},
		"chassis-crashed": {[]string{"warning chassis-passed-over: gw2"}, []string{"gw2.lab suspect"}, "gw2"},
		"chassis-drained": {nil, []string{"gw1.lab unproven", "never"}, "gw1"},
		"claim-storm":     {findings: []string{"warning gateway-flapping: flap between gw1 and gw2"}},
		"next-external-port-left": {
			[]string{"warning external-ports-apart: stayed on gw2"}, []string{"gw2.lab unproven physnet-a,physnet-b - 0 0,3 1"}, "gw2",
		},
		"next-shared-group-physnet": {findings: []string{"info gateway-no-standby: plain"}, shunned: "gw1"},
		"next-healthy":              {},
		"zed-healthy":               {chassis: []string{"gw1.lab alive", "40s"}},
	} {
		t.Run(name, func(t *testing.T) {
			// Several of these clouds also hold broken load balancers.
			saved := savedFiles(name)
			found := saved.run(t, "check -o json --severity info").report().Findings
			var told []string
			for _, finding := range found {
				if slices.Contains([]string{"loadbalancer", "listener", "pool", "member", "network"}, finding.Object.Kind) {
					continue
				}
				told = append(told, finding.Severity+" "+finding.Code+": "+finding.Summary)
				if want.shunned != "" && strings.Contains(strings.Join(finding.Fix, " "), want.shunned) {
					t.Errorf("the fix names %s: %q", want.shunned, finding.Fix)
				}
			}
			if !slices.EqualFunc(told, want.findings, func(got, want string) bool {
				rating, words, _ := strings.Cut(want, ": ")
				return strings.HasPrefix(got, rating) && strings.Contains(got, words)
			}) {
				t.Errorf("got %q, want %q", told, want.findings)
			}
			saved.run(t, "list chassis").exits(0).has(want.chassis...)
		})
	}
}

func TestPlansRespectWhatBecameOfAChassis(t *testing.T) {
	t.Parallel()
	killed := savedFiles("controller-killed")
	killed.run(t, "show router plain").exits(0).has("on gw2, on old flows")
	if plan := killed.run(t, "chassis evacuate gw2 --dry-run").exits(0).has("gateway-moves", "leaves their lists"); strings.Contains(plan.out, "last resort") {
		t.Errorf("the dead chassis is called a last resort:\n%s", plan.out)
	}
	savedFiles("chassis-crashed").run(t, "gateway activate plain ext-a gw2 --dry-run").exits(1).remarks("gw2 is suspect")

	// Without a mark, gw1 looks like a chassis that has just come back.
	savedFiles("chassis-drained").run(t, "chassis rebalance --dry-run").exits(0).has("moves to gw1", "If it was emptied for maintenance")

	savedFiles("next-external-port-left").run(t, "chassis evacuate gw2 --dry-run").exits(0).has("1 external port of network dmz, moved to gw1")
	savedFiles("next-shared-group-physnet").run(t, "gateway activate plain ext-a gw1 --dry-run").exits(1).remarks("no bridge mapping for physnet-b")
	savedFiles("last-chassis").run(t, "chassis evacuate gw2 --dry-run").exits(0).has("leaves their lists", "set the chassis priorities of 3 gateways write to OVN's northbound")
	savedFiles("healthy").run(t, "chassis evacuate gw1 --dry-run").exits(0).has("Risks ! Even after this plan, stopping gw1 takes down 3 listeners")
}
