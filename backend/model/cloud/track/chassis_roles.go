package track

import (
	"iter"
	"maps"
	"slices"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// passOverWait is how long a gateway may take to follow its priorities after an edit, or after a chassis has come back.
const passOverWait = 10 * time.Second

// role is what the gateways' lists and bindings tell of a chassis.
type role struct {
	// passedOver counts the gateways that run on a chassis which they rank below it.
	passedOver int
	drained    bool
	// contested is whether a gateway flaps between it and another.
	contested bool
}

// placement is one gateway's list, and where it runs.
type placement struct {
	router *row.Router
	port   string
	ranks  []cloud.Rank
	active text.Name
}

// placements yields the gateways that northd has made a binding for, and those that list no chassis. It
// reads rows, since routers depend on its outcome.
func (t *Moves) placements() iter.Seq[placement] {
	return func(yield func(placement) bool) {
		for _, router := range t.store.North.Routers {
			for _, id := range router.Ports {
				port := t.store.North.RouterPorts[id]
				if port == nil || !port.IsGateway() {
					continue
				}
				members := port.GatewayChassis
				if group := t.store.North.ChassisGroups[port.ChassisGroup]; group != nil {
					members = group.Members
				}
				found, binding := placement{router: router, port: port.Name, ranks: t.store.RanksOf(members)}, t.store.South.BindingOf[port.Name]
				if binding != nil {
					found.active = t.store.ChassisName(binding.Chassis)
				}
				if router.Options["chassis"] == "" && (binding != nil || len(found.ranks) == 0) && !yield(found) {
					return
				}
			}
		}
	}
}

// survey finds each chassis's role. It walks every gateway, so it runs only when a list or a gateway's binding has changed.
func (t *Moves) survey(registered map[text.Name]*row.Chassis, external []*cloud.ExternalGroup) map[text.Name]role {
	roles := map[text.Name]role{}
	t.justMoved = false
	unplaced := false
	var contested []text.Name
	misplacedSince, spares := map[string]time.Time{}, spares{}
	if t.clock.watching() && t.store.Sources.NB.Loaded.Has(row.PartBFD|row.PartGateways) {
		standIns := map[text.Name][]text.Name{}
		for p := range t.placements() {
			spares.count(p, registered)
			spares.countAbsent(p, registered, standIns)
			unplaced = unplaced || len(p.ranks) == 0
			above := p.passesOver(registered)
			if t.flaps(p) {
				contested = append(contested, t.Flapping(p.port)...)
				continue
			}
			if len(above) == 0 {
				continue
			}
			since, known := t.misplacedSince[p.port]
			if !known && t.misplacedSince != nil {
				since = t.store.Now
			}
			misplacedSince[p.port] = since
			if t.clock.past(since.Add(passOverWait)) {
				for _, name := range above {
					roles[name] = role{passedOver: roles[name].passedOver + 1}
				}
			}
		}
		t.misplacedSince = misplacedSince
	}
	for _, group := range external {
		for _, port := range group.Ports {
			delete(spares, port.Active)
		}
	}
	for name := range spares.drained(unplaced) {
		roles[name] = role{drained: true}
	}
	for _, name := range contested {
		known := roles[name]
		known.contested = true
		roles[name] = known
	}
	return roles
}

// passesOver lists the registered chassis that a gateway ranks above the one that runs it.
func (p placement) passesOver(registered map[text.Name]*row.Chassis) []text.Name {
	at := slices.IndexFunc(p.ranks, func(rank cloud.Rank) bool { return rank.Chassis == p.active })
	var above []text.Name
	for _, rank := range p.ranks[:max(at, 0)] {
		if rank.Priority > p.ranks[at].Priority && registered[rank.Chassis] != nil {
			above = append(above, rank.Chassis)
		}
	}
	return above
}

// spares finds the chassis that are only ever a last resort, as an evacuation leaves them. Nothing in OVN marks one.
type spares map[text.Name]*spare

type spare struct {
	// working is whether it heads a list or runs a gateway.
	working bool
	// gateways counts those that list it, and longest is the length of the longest of their lists.
	gateways, longest int
	router            *row.Router
	severalRouters    bool
	// below holds the chassis that some list ranks under it.
	below map[text.Name]bool
}

func (s spares) count(p placement, registered map[text.Name]*row.Chassis) {
	for place, rank := range p.ranks {
		c := s[rank.Chassis]
		if c == nil {
			c = &spare{router: p.router, below: map[text.Name]bool{}}
			s[rank.Chassis] = c
		}
		c.working = c.working || rank.Priority == p.ranks[0].Priority || rank.Chassis == p.active
		if c.working {
			continue
		}
		c.gateways, c.longest, c.severalRouters = c.gateways+1, max(c.longest, len(p.ranks)), c.severalRouters || c.router != p.router
		for _, lower := range p.ranks[place+1:] {
			if registered[lower.Chassis] != nil {
				c.below[lower.Chassis] = true
			}
		}
	}
}

// countAbsent takes the chassis that a list of one could have had for last in it. An evacuated chassis leaves a list
// in which it would be the only standby. standIns remembers them by the listed chassis.
func (s spares) countAbsent(p placement, registered map[text.Name]*row.Chassis, standIns map[text.Name][]text.Name) {
	if len(p.ranks) != 1 || registered[p.ranks[0].Chassis] == nil {
		return
	}
	only := p.ranks[0]
	if _, known := standIns[only.Chassis]; !known {
		standIns[only.Chassis] = standInsFor(only.Chassis, registered)
	}
	for _, name := range standIns[only.Chassis] {
		p.ranks = []cloud.Rank{only, {Chassis: name, Priority: -1}}
		s.count(p, registered)
	}
}

// standInsFor lists the other gateway chassis that have all of one's bridge mappings.
func standInsFor(name text.Name, registered map[text.Name]*row.Chassis) (others []text.Name) {
	listed := &cloud.Chassis{Raw: registered[name]}
	readSettings(listed)
	for other, raw := range registered {
		candidate := &cloud.Chassis{Raw: raw}
		readSettings(candidate)
		lacks := func(physnet text.Name) bool { return !slices.Contains(candidate.Physnets, physnet) }
		if other != name && candidate.Offered && !slices.ContainsFunc(listed.Physnets, lacks) {
			others = append(others, other)
		}
	}
	return others
}

// drained keeps those that are followed only by their like. With too few gateways, Neutron's scheduler leaves a
// chassis idle too; with enough, it has each head a list. A list that has been lost may have been the one.
func (s spares) drained(listLost bool) spares {
	maps.DeleteFunc(s, func(_ text.Name, c *spare) bool {
		return c.working || !c.severalRouters || c.gateways < c.longest || (listLost && c.gateways == c.longest)
	})
	for before := -1; before != len(s); {
		before = len(s)
		maps.DeleteFunc(s, func(_ text.Name, c *spare) bool {
			return slices.ContainsFunc(slices.Collect(maps.Keys(c.below)), func(lower text.Name) bool { return s[lower] == nil })
		})
	}
	return s
}
