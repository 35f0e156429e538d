package placement_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"ovnsight/backend/model/plan/placement"
	"ovnsight/backend/model/text"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

type cloud struct {
	chassis []placement.Chassis
	names   []text.Name
	lists   []placement.List
}

func withChassis(count int) cloud {
	var c cloud
	for i := range count {
		name := text.Name(fmt.Sprintf("gw%d", i+1))
		c.chassis, c.names = append(c.chassis, placement.Chassis{Name: name}), append(c.names, name)
	}
	return c
}

func (c *cloud) add(router string, order ...text.Name) {
	list := placement.List{Router: router, Gateways: 1, Order: order, Eligible: c.names}
	if len(order) > 0 {
		list.Active = order[0]
	}
	c.lists = append(c.lists, list)
}

func (c cloud) planner() *placement.Planner { return placement.New(c.chassis, c.lists) }

// after is the cloud once OVN has followed the planner.
func (c cloud) after(p *placement.Planner) cloud {
	c.lists = slices.Clone(c.lists)
	for i := range c.lists {
		if order := p.Order(i); len(order) > 0 && len(c.lists[i].Eligible) > 0 {
			c.lists[i].Order, c.lists[i].Active = order, order[0]
		}
	}
	return c
}

func (c cloud) load(place int) map[text.Name]int {
	load := map[text.Name]int{}
	for _, list := range c.lists {
		if place < len(list.Order) {
			load[list.Order[place]] += list.Gateways
		}
	}
	return load
}

// rivals counts the other lists of a router that have a chassis at a place.
func (c cloud) rivals(index, place int, name text.Name) int {
	count := 0
	for i, other := range c.lists {
		if i != index && other.Router == c.lists[index].Router && place < len(other.Order) && other.Order[place] == name {
			count++
		}
	}
	return count
}

func (c cloud) zones(name text.Name) []text.Name { return c.chassis[slices.Index(c.names, name)].Zones }

func some(t *rapid.T, names []text.Name, least int) []text.Name {
	return rapid.Permutation(names).Draw(t, "chassis")[:rapid.IntRange(least, len(names)).Draw(t, "count")]
}

// anyCloud has zones, shared lists, uneven eligibility, and lists that are empty, too long or name a lost chassis.
func anyCloud(t *rapid.T) cloud {
	c := withChassis(rapid.IntRange(1, 8).Draw(t, "chassis"))
	for i := range c.chassis {
		c.chassis[i].Zones = rapid.SampledFrom([][]text.Name{nil, {"east"}, {"west"}}).Draw(t, "zones")
	}
	for range rapid.IntRange(1, 25).Draw(t, "lists") {
		c.add(fmt.Sprint(rapid.IntRange(0, 12).Draw(t, "router")), some(t, append(slices.Clone(c.names), "lost"), 0)...)
		list := &c.lists[len(c.lists)-1]
		list.Gateways, list.Eligible = rapid.SampledFrom([]int{1, 1, 1, 2, 3}).Draw(t, "gateways"), some(t, c.names, 0)
		if list.Active == "lost" {
			list.Active = append(slices.Clone(list.Order), "")[1]
		}
	}
	return c
}

// evenCloud has routers of one gateway, which any chassis may host.
func evenCloud(t *rapid.T) cloud {
	c := withChassis(rapid.IntRange(2, 8).Draw(t, "chassis"))
	for i := range rapid.IntRange(1, 40).Draw(t, "lists") {
		c.add(fmt.Sprint(i), some(t, c.names, 1)...)
	}
	return c
}

func requireWellFormed(t *rapid.T, list placement.List) {
	if want := min(placement.MaxChassis, len(list.Eligible)); len(list.Order) != want {
		t.Fatalf("%v should have %d chassis", list.Order, want)
	}
	for place, name := range list.Order {
		if !slices.Contains(list.Eligible, name) || slices.Contains(list.Order[:place], name) {
			t.Fatalf("%v has %s, which is repeated or not among %v", list.Order, name, list.Eligible)
		}
	}
}

func TestRebalanceLeavesNothingToImprove(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := anyCloud(t)
		p := before.planner()
		p.Rebalance()
		after := before.after(p)
		again := after.planner()
		again.Rebalance()
		load := after.load(0)
		for i, list := range after.lists {
			if len(list.Eligible) == 0 {
				if !slices.Equal(p.Order(i), before.lists[i].Order) {
					t.Fatalf("list %d has no eligible chassis, yet became %v", i, p.Order(i))
				}
				continue
			}
			requireWellFormed(t, list)
			if !slices.Equal(again.Order(i), list.Order) {
				t.Fatalf("a second rebalance turns %v into %v", list.Order, again.Order(i))
			}
			for _, other := range list.Eligible {
				here, there := after.rivals(i, 0, list.Active), after.rivals(i, 0, other)
				if there < here || (there == here && load[list.Active]-load[other] > list.Gateways) {
					t.Fatalf("list %d is on %s, but %s is better; load %v", i, list.Active, other, load)
				}
			}
		}
	})
}

func TestRebalanceMovesTheFewestActiveGateways(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := evenCloud(t)
		p := before.planner()
		p.Rebalance()
		after, moved := before.after(p), 0
		for i, list := range after.lists {
			if list.Active != before.lists[i].Active {
				moved++
			}
		}
		// Each chassis keeps its share, and the remainder stays on those that had more.
		share, spare, fewest := len(before.lists)/len(before.names), len(before.lists)%len(before.names), 0
		for _, name := range before.names {
			excess := max(0, before.load(0)[name]-share)
			if excess > 0 && spare > 0 {
				excess, spare = excess-1, spare-1
			}
			fewest += excess
			if held := after.load(0)[name]; held < share || held > share+1 {
				t.Fatalf("%s holds %d, and its share is %d", name, held, share)
			}
		}
		if moved != fewest {
			t.Fatalf("%d gateways moved, where %d would do", moved, fewest)
		}
	})
}

func TestEvacuateEmptiesTheChassisAndMovesNothingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := anyCloud(t)
		leaving := some(t, before.names, 1)
		leaving = leaving[:min(2, len(leaving))]
		leaves := func(name text.Name) bool { return slices.Contains(leaving, name) }
		p := before.planner()
		stuck := p.Evacuate(leaving...)
		for i, was := range before.lists {
			others := len(slices.DeleteFunc(slices.Clone(was.Eligible), leaves))
			named := slices.ContainsFunc(was.Order, leaves)
			if slices.Contains(stuck, i) != (named && others == 0) {
				t.Fatalf("stuck is %v, and list %d has %d other chassis", stuck, i, others)
			}
			now := was
			now.Order = p.Order(i)
			if !named || others == 0 {
				if !slices.Equal(now.Order, was.Order) {
					t.Fatalf("%v became %v for no reason", was.Order, now.Order)
				}
				continue
			}
			requireWellFormed(t, now)
			if first := slices.IndexFunc(now.Order, leaves); first >= 0 && first != others {
				t.Fatalf("%v has one of %v above an eligible chassis", now.Order, leaving)
			}
			if !leaves(was.Active) && slices.Contains(was.Eligible, was.Active) && now.Order[0] != was.Active {
				t.Fatalf("list %d moved from %s, which is not being evacuated", i, was.Active)
			}
		}
	})
}

func TestEvacuateCountsItsOwnChoices(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := evenCloud(t)
		p := before.planner()
		p.Evacuate("gw1")
		was, now := before.load(0), before.after(p).load(0)
		for _, taker := range before.names[1:] {
			for _, other := range before.names[1:] {
				if now[taker] > was[taker] && now[taker] > now[other]+1 {
					t.Fatalf("%s took gateways while %s had fewer: %v became %v", taker, other, was, now)
				}
			}
		}
	})
}

func TestHostPrefersAnotherChassisThenAnotherZoneThenTheLeastLoaded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := anyCloud(t)
		before.lists[0].Order, before.lists[0].Active = nil, ""
		p := before.planner()
		p.Host(0)
		list := before.after(p).lists[0]
		requireWellFormed(t, list)
		for place, chosen := range list.Order {
			cost := func(name text.Name) []int {
				sameZone := 0
				if place > 0 && before.zones(name) != nil && slices.Equal(before.zones(name), before.zones(list.Order[place-1])) {
					sameZone = 1
				}
				return []int{before.rivals(0, place, name), sameZone, before.load(place)[name]}
			}
			for _, other := range list.Eligible {
				if !slices.Contains(list.Order[:place], other) && slices.Compare(cost(other), cost(chosen)) < 0 {
					t.Fatalf("place %d went to %s %v, and not to %s %v", place, chosen, cost(chosen), other, cost(other))
				}
			}
		}
	})
}

func TestEvacuateKeepsARoutersGatewaysApart(t *testing.T) {
	c := withChassis(3)
	c.add("edge", "gw1", "gw2", "gw3")
	c.add("edge", "gw2", "gw1", "gw3")
	c.add("one", "gw3")
	c.add("two", "gw3")
	p := c.planner()
	p.Evacuate("gw1")
	if got := fmt.Sprint(p.Order(0), p.Order(1)); got != "[gw3 gw2 gw1] [gw2 gw3 gw1]" {
		t.Errorf("got %s", got)
	}
}

func TestActivateKeepsTheOthersInOrder(t *testing.T) {
	c := withChassis(7)
	c.add("edge", "gw3", "gw1", "gw5", "gw2", "gw4")
	p := c.planner()
	p.Activate(0, "lost")
	p.Activate(0, "gw7")
	if got := fmt.Sprint(p.Order(0)); got != "[gw7 gw3 gw1 gw5 gw2]" {
		t.Errorf("got %s", got)
	}
}

func TestGatewaysOfOneChassisFailOverToSeveral(t *testing.T) {
	c := withChassis(4)
	for i := range 24 {
		c.add(fmt.Sprint(i))
	}
	p := c.planner()
	p.Rebalance()
	standbys := map[text.Name]bool{}
	for _, list := range c.after(p).lists {
		if list.Active == "gw1" {
			standbys[list.Order[1]] = true
		}
	}
	if len(standbys) != 3 {
		t.Errorf("the gateways of gw1 fail over to %v only", standbys)
	}
}

// crowded has 10,000 gateways, two to a router, all on the first five of 20 chassis.
func crowded() cloud {
	c := withChassis(20)
	for i := range c.chassis {
		c.chassis[i].Zones = []text.Name{text.Name(fmt.Sprint("zone", i%3))}
	}
	for i := range 10_000 {
		c.add(fmt.Sprint(i/2), c.names[:placement.MaxChassis]...)
	}
	return c
}

func BenchmarkRebalance(b *testing.B) {
	c := crowded()
	for b.Loop() {
		c.planner().Rebalance()
	}
}

func BenchmarkEvacuate(b *testing.B) {
	c := crowded()
	for b.Loop() {
		c.planner().Evacuate("gw1")
	}
}
