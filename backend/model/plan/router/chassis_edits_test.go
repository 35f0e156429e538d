package router_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
	"ovnsight/ovn/row"
)

// priorityWrites returns the lists that a plan writes, by router port, and the size of its largest transaction.
func (c *routedCloud) priorityWrites(t *testing.T, p *plan.Plan) (lists map[string]map[string]int, largest int) {
	t.Helper()
	lists, state := map[string]map[string]int{}, plan.State{Cloud: c.snapshot()}
	for _, step := range p.Steps {
		writes, err := step.Writes(state)
		if err != nil {
			t.Fatal(err)
		}
		largest = max(largest, len(writes))
		for _, write := range writes {
			if set, ok := write.(row.SetPriorities); ok {
				lists[set.Port.Name] = set.Want
			}
		}
	}
	return lists, largest
}

func (c *routedCloud) setLists(lists map[string]map[string]int) {
	for _, port := range c.north.RouterPorts {
		if list, ok := lists[port.Name]; ok {
			port.GatewayChassis = nil
			for name, priority := range list {
				meta := c.meta()
				putRow(&c.north.GatewayChassis, meta, &row.RankedChassis{Meta: meta, Chassis: name, Priority: priority})
				port.GatewayChassis = append(port.GatewayChassis, meta.UUID)
			}
		}
	}
}

func crowdedChassis(routers int) *routedCloud {
	c := newRoutedCloud(20)
	for i := range routers {
		host := fmt.Sprintf("%d.%d", 1+i/250, 2+i%250)
		c.addRouter(fmt.Sprint("r", i), "a 10.1."+host+" gw1 gw2 gw3 gw4 gw5", "b 10.2."+host+" gw2 gw1 gw3 gw4 gw5")
	}
	return c
}

func TestALargeEvacuationIsShortToReadAndExactToUndo(t *testing.T) {
	c := crowdedChassis(500)
	p := c.plan(t, "chassis evacuate gw1")
	if lines := len(p.Changes) + len(p.Notes) + len(p.Steps) + len(p.Before); lines > 80 {
		t.Errorf("the plan has %d lines", lines)
	}
	if last := p.Changes[len(p.Changes)-2]; len(p.Changes)-2+last.Summarises != 1000 {
		t.Errorf("%d lines, of which the last before the mark is %+v, do not count 1000 changes", len(p.Changes), last)
	}
	if again := c.plan(t, "chassis evacuate gw1.example"); !slices.Equal(again.Before, p.Before) || !slices.Equal(again.After, p.After) {
		t.Error("the same cloud gives another plan")
	}
	lists, largest := c.priorityWrites(t, p)
	if len(lists) != 1000 || largest > 200 {
		t.Fatalf("%d lists are written, up to %d at once", len(lists), largest)
	}
	for port, list := range lists {
		if list["gw1"] != 1 || len(list) != 5 {
			t.Fatalf("%s gets %v", port, list)
		}
	}
	c.setLists(lists)
	undo, err := catalog.Make(c.snapshot(), routedAt, p.Undo...)
	if err != nil {
		t.Fatal(err)
	}
	restored, _ := c.priorityWrites(t, undo)
	for port := range lists {
		want := map[string]int{"gw1": 50, "gw2": 40, "gw3": 30, "gw4": 20, "gw5": 10}
		if strings.HasPrefix(port, "lrp-port-10.2.") {
			want["gw1"], want["gw2"] = 40, 50
		}
		if !maps.Equal(restored[port], want) {
			t.Fatalf("undo gives %s %v", port, restored[port])
		}
	}
}

func TestAChangeToAListThatIsNotSpelledOutStillMakesThePlanStale(t *testing.T) {
	c := crowdedChassis(50)
	before := c.plan(t, "chassis evacuate gw1").Before
	c.setLists(map[string]map[string]int{"lrp-port-10.2.1.11": {"gw2": 7, "gw1": 6}})
	if slices.Equal(c.plan(t, "chassis evacuate gw1").Before, before) {
		t.Error("Before is the same")
	}
}

func TestPlacingDoesNotOverruleSomeoneElse(t *testing.T) {
	c, _, _ := edgeAndPlain()
	p := c.plan(t, "gateway activate edge a gw2")
	c.setLists(map[string]map[string]int{"lrp-port-10.1.0.5": {"gw1": 99}})
	if _, err := p.Steps[0].Writes(plan.State{Cloud: c.snapshot()}); err == nil || !strings.Contains(err.Error(), "someone else") {
		t.Errorf("got %v", err)
	}
}

func TestPlacingIsNotDoneUntilTheGatewayHasMoved(t *testing.T) {
	c, _, _ := edgeAndPlain()
	p := c.plan(t, "gateway activate edge a gw2")
	if namedRisk(p, plan.RiskSharedChassis) == nil || namedRisk(p, plan.RiskGatewayMoves) == nil {
		t.Errorf("risks: %v", p.Risks)
	}
	lists, _ := c.priorityWrites(t, p)
	c.setLists(lists)
	if got := p.Differences(plan.State{Cloud: c.snapshot()}); len(got) != 1 || !strings.Contains(got[0], "still active on gw1") {
		t.Errorf("got %v", got)
	}
}

func TestEvacuationSaysWhatItCannotMove(t *testing.T) {
	c, _, _ := edgeAndPlain()
	c.chassis("gw2").OtherConfig["ovn-bridge-mappings"] = "a:br-a,b:br-b"
	c.addRouter("lonely", "c 10.3.0.5 gw1")
	_, pinned := c.addRouter("tunnelled", "a 10.1.0.9")
	pinned.Options = map[string]string{"chassis": "gw1"}

	p := c.plan(t, "chassis evacuate gw1")
	lists, _ := c.priorityWrites(t, p)
	if got := slices.Sorted(maps.Keys(lists)); !slices.Equal(got, []string{"lrp-port-10.1.0.5", "lrp-port-10.1.0.6", "lrp-port-10.2.0.5"}) {
		t.Errorf("it writes %v", got)
	}
	if risk := namedRisk(p, plan.RiskGatewayStuck); risk == nil || !strings.Contains(risk.Text, "router lonely") {
		t.Errorf("risks: %v", p.Risks)
	}
	if !strings.Contains(strings.Join(p.Notes, " "), "1 router (tunnelled)") {
		t.Errorf("notes: %v", p.Notes)
	}
	if got := strings.Join(p.Differences(plan.State{Cloud: c.snapshot()}), " "); !strings.Contains(got, "no other is eligible") {
		t.Errorf("the evacuation could end as done: %s", got)
	}
	c.refuses(t, "chassis evacuate gw1 gw2", "no gateway can be moved")
	c.refuses(t, "gateway activate lonely c gw2", "gw2 has no bridge mapping for c")
	c.refuses(t, "gateway host tunnelled a", "pinned to chassis gw1")
}

func TestHostingKeepsToTheRoutersZones(t *testing.T) {
	c := newRoutedCloud(3)
	c.chassis("gw3").OtherConfig["ovn-cms-options"] += ",availability-zones=east"
	zoned, _ := c.addRouter("zoned", "a 10.1.0.5")
	zoned.Zones = append(zoned.Zones, "east")
	lists, _ := c.priorityWrites(t, c.plan(t, "gateway host zoned a"))
	if !maps.Equal(lists["lrp-port-10.1.0.5"], map[string]int{"gw3": 1}) {
		t.Errorf("got %v", lists)
	}
	zoned.Zones[0] = "west"
	c.refuses(t, "gateway host zoned a", "gw3 is outside zone west")
}

func TestRebalanceLeavesHandSetNumbersWhereTheOrderIsRight(t *testing.T) {
	c, _, _ := edgeAndPlain()
	if p := c.plan(t, "chassis rebalance"); !p.Empty() {
		t.Errorf("got %v", p.Changes)
	}
}

func BenchmarkPlanRebalanceOf10000Gateways(b *testing.B) {
	snapshot := crowdedChassis(5000).snapshot()
	for b.Loop() {
		if _, err := catalog.Make(snapshot, routedAt, plan.Ask(plan.ChassisRebalance)); err != nil {
			b.Fatal(err)
		}
	}
}
