package check

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

// placedCloud is a random cloud of chassis and lists. It can be built again and again.
func placedCloud(t *rapid.T) change {
	names := []string{"gw1", "gw2", "gw3", "gw4"}[:rapid.IntRange(2, 4).Draw(t, "chassis")]
	var changes []change
	for _, name := range names {
		options := rapid.SampledFrom([]string{"", ",availability-zones=az1", ",availability-zones=az2"}).Draw(t, "zone")
		changes = append(changes, func(c *cloudtest.Cloud) { c.AddChassis(name, "enable-chassis-as-gw"+options) }, rapid.SampledFrom([]change{
			all(), all(), all(), all(),
			configure(name, "ovn-bridge-mappings", "physnet-a:br-a"), configure(name, "ovn-bridge-mappings", "physnet-b:br-b"),
			configure(name, "ovn-cms-options", ""), func(c *cloudtest.Cloud) { c.StopChassis(name) },
		}).Draw(t, "fault"))
	}
	list := func(least int) []string {
		return rapid.Permutation(names).Draw(t, "order")[:rapid.IntRange(least, len(names)).Draw(t, "length")]
	}
	routers := []string{"edge"}
	for i := range rapid.IntRange(0, 2).Draw(t, "routers") {
		routers = append(routers, fmt.Sprint("r", i))
	}
	changes = append(changes, addRouters(len(routers)-1))
	grouped := rapid.Bool().Draw(t, "grouped")
	for _, router := range routers {
		if !grouped {
			changes = append(changes, place(router+"-a", list(0)...), place(router+"-b", list(0)...))
			continue
		}
		chassis := list(1)
		changes = append(changes, func(c *cloudtest.Cloud) { c.Group(router, chassis...) })
		if router == "edge" {
			changes = append(changes, addBareMetal(list(1)...))
		}
	}
	return all(append(changes, (*cloudtest.Cloud).Elect)...)
}

func TestAFixClearsItsFindingAndRaisesNoWarning(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1")
	}
	applied := map[Code]int{}
	rapid.Check(t, func(t *rapid.T) {
		build := placedCloud(t)
		before := settled(build)
		for _, finding := range before.Findings {
			if len(finding.Fix) > 0 {
				applied[finding.Code]++
				wantCured(t, before, finding, settled(build, func(c *cloudtest.Cloud) { applyFix(t, c, finding) }))
			}
		}
	})
	for _, rule := range []*Rule{gatewayUnplaced, gatewayIneligible, gatewayAlone, gatewaysTogether, externalPortsApart} {
		if applied[rule.Code] == 0 && !t.Failed() {
			t.Errorf("no fix of %s was tried: %v", rule.Code, applied)
		}
	}
}

func applyFix(t *rapid.T, c *cloudtest.Cloud, finding *Finding) {
	snapshot := c.Snapshot()
	p, err := catalog.Make(snapshot, cloudtest.Start, finding.Fix...)
	if err != nil {
		t.Fatalf("%s\nis refused: %v", wording(finding), err)
	}
	for _, step := range p.Steps {
		if step.Writes == nil {
			continue
		}
		writes, err := step.Writes(plan.State{Cloud: snapshot})
		if err != nil {
			t.Fatal(err)
		}
		for _, write := range writes {
			if priorities, ok := write.(row.SetPriorities); ok { // the others have BFD prove the move
				c.SetPriorities(priorities)
			}
		}
	}
	c.Elect()
}

func wantCured(t *rapid.T, before *Report, finding *Finding, after *Report) {
	for _, left := range after.Findings {
		// A symptom that comes out from under its cause is not new.
		known := slices.ContainsFunc(before.Findings, func(f *Finding) bool {
			return f.Key() == left.Key() || (f.StandsFor(left.Code) && f.Concerns(left.Object.Owner))
		})
		if left.Key() == finding.Key() || (!known && left.Severity.AtLeast(Warning)) {
			t.Fatalf("after the fix of\n%s\nthere is\n%s\n(%s)", wording(finding), wording(left), strings.Join(briefly(before.Findings), ", "))
		}
	}
}
