package neutron

import (
	"cmp"
	"slices"
	"strings"

	"ovnsight/backend/demo/db"
)

const maxChassisPerPort = 5

type candidate struct {
	name, zone string
	physnets   []string
}

// gatewayChassis reads the chassis that offer to be gateways from the southbound database.
func (s *Service) gatewayChassis() []candidate {
	var found []candidate
	s.sb.View(func(tx db.Tx) {
		for chassis := range tx.All(db.Chassis) {
			config := chassis.Get("other_config")
			if !strings.Contains(config["ovn-cms-options"], "enable-chassis-as-gw") {
				continue
			}
			c := candidate{name: chassis.Name()}
			_, c.zone, _ = strings.Cut(config["ovn-cms-options"], "availability-zones=")
			for mapping := range strings.SplitSeq(config["ovn-bridge-mappings"], ",") {
				physnet, _, _ := strings.Cut(mapping, ":")
				c.physnets = append(c.physnets, physnet)
			}
			found = append(found, c)
		}
	})
	return found
}

// schedule gives a gateway port its chassis, on the port itself or through the router's one group.
func (s *Service) schedule(tx db.Tx, router, port *db.Row, physnet string, all []candidate) {
	eligible := slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return !slices.Contains(c.physnets, physnet) })
	if !s.options.ChassisGroups {
		ranking := rank(tx, db.GatewayChassis, eligible, primaries(router))
		for i, name := range ranking {
			port.Link("gateway_chassis", tx.Insert(db.GatewayChassis, db.Columns{
				"name": db.Of(port.Name() + "_" + name), "chassis_name": db.Of(name), "priority": db.Int(len(ranking) - i),
			}))
		}
		return
	}
	group := tx.Find(db.HAChassisGroup, router.Name())
	if group == nil {
		group = tx.Insert(db.HAChassisGroup, db.Columns{"name": db.Of(router.Name()), "external_ids": {
			"neutron:router_id": port.IDs()["neutron:router_name"], "neutron:availability_zone_hints": "",
		}})
		ranking := rank(tx, db.HAChassis, eligible, nil)
		for i, name := range ranking {
			group.Link("ha_chassis", tx.Insert(db.HAChassis, db.Columns{
				"chassis_name": db.Of(name), "priority": db.Int(len(ranking) - i),
			}))
		}
	}
	port.Link("ha_chassis_group", group)
}

// primaries counts, by chassis, the router's gateways that have it at the top.
func primaries(router *db.Row) map[string]int {
	counts := map[string]int{}
	for _, port := range gatewayPorts(router) {
		if entries := port.Refs("gateway_chassis"); len(entries) > 0 {
			top := slices.MaxFunc(entries, func(a, b *db.Row) int { return cmp.Compare(a.Int("priority"), b.Int("priority")) })
			counts[top.Text("chassis_name")]++
		}
	}
	return counts
}

// rank fills priorities from the top with the least loaded chassis at each. It avoids the router's other
// primaries at the top, and below that the zone of the chassis just above.
func rank(tx db.Tx, table string, eligible []candidate, avoided map[string]int) []string {
	type slot struct {
		chassis  string
		priority int
	}
	load := map[slot]int{}
	for entry := range tx.All(table) {
		load[slot{entry.Text("chassis_name"), entry.Int("priority")}]++
	}
	var ranking []string
	for priority := min(len(eligible), maxChassisPerPort); priority > 0; priority-- {
		best := slices.MinFunc(eligible, func(a, b candidate) int {
			return cmp.Or(
				cmp.Compare(avoided[a.name], avoided[b.name]),
				cmp.Compare(load[slot{a.name, priority}], load[slot{b.name, priority}]),
				cmp.Compare(a.name, b.name))
		})
		ranking = append(ranking, best.name)
		eligible = slices.DeleteFunc(eligible, func(c candidate) bool { return c.name == best.name })
		avoided = map[string]int{}
		for _, c := range eligible {
			if c.zone == best.zone {
				avoided[c.name] = 1
			}
		}
	}
	return ranking
}
