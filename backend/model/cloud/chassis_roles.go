package cloud

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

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
}

// placement is one gateway's list, and where it runs.
type placement struct {
	router *row.Router
	port   string
	ranks  []Rank
	active text.Name
}

func (b *Builder) ranksOf(members []row.UUID) []Rank {
	var ranks []Rank
	for _, id := range members {
		if rank := b.north.ranks[id]; rank != nil {
			ranks = append(ranks, Rank{text.Name(rank.Chassis), rank.Priority, rank})
		}
	}
	slices.SortFunc(ranks, func(a, b Rank) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Chassis, b.Chassis))
	})
	return ranks
}

// placements yields the gateways that northd has made a binding for, and those that list no chassis. It
// reads rows, since routers depend on its outcome.
func (b *Builder) placements() iter.Seq[placement] {
	return func(yield func(placement) bool) {
		for _, router := range b.north.routers {
			for _, id := range router.Ports {
				port := b.north.routerPorts[id]
				if port == nil || !isGatewayPort(port) {
					continue
				}
				members := port.GatewayChassis
				if group := b.north.groups[port.ChassisGroup]; group != nil {
					members = group.Members
				}
				found, binding := placement{router: router, port: port.Name, ranks: b.ranksOf(members)}, b.south.bindingByPort[port.Name]
				if binding != nil {
					found.active = b.chassisName(binding.Chassis)
				}
				if router.Options["chassis"] == "" && (binding != nil || len(found.ranks) == 0) && !yield(found) {
					return
				}
			}
		}
	}
}

// surveyRoles walks every gateway, so it runs only when a list or a gateway's binding has changed.
func (b *Builder) surveyRoles(external []*ExternalGroup) {
	t, roles := &b.chassis, map[text.Name]role{}
	t.moving = false
	unplaced := false
	misplacedSince, spares := map[string]time.Time{}, spares{}
	if b.loaded.routers.hosts && b.loaded.routers.north.Has(row.PartBFD|row.PartGateways) {
		for p := range b.placements() {
			spares.count(p, t.rows)
			unplaced = unplaced || len(p.ranks) == 0
			above := t.passedOverBy(p)
			if b.flaps(p) || len(above) == 0 {
				continue
			}
			since, known := t.misplacedSince[p.port]
			if !known && t.misplacedSince != nil {
				since = b.now
			}
			if misplacedSince[p.port] = since; b.over(since.Add(passOverWait)) {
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
	t.allChanged = t.allChanged || !maps.Equal(roles, t.roles)
	t.roles = roles
}

// passedOverBy lists the registered chassis that a gateway ranks above the one that runs it.
func (t *chassisTable) passedOverBy(p placement) []text.Name {
	at := slices.IndexFunc(p.ranks, func(rank Rank) bool { return rank.Chassis == p.active })
	var above []text.Name
	for _, rank := range p.ranks[:max(at, 0)] {
		if rank.Priority > p.ranks[at].Priority && t.rows[rank.Chassis] != nil {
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
		if c.working = c.working || rank.Priority == p.ranks[0].Priority || rank.Chassis == p.active; c.working {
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

// drained keeps those that are followed only by their like. With too few gateways, Neutron's scheduler leaves a
// chassis idle too; with enough, it has each head a list. A list that has been lost may have been the one.
func (s spares) drained(listLost bool) spares {
	maps.DeleteFunc(s, func(_ text.Name, c *spare) bool {
		return c.working || !c.severalRouters || c.gateways < c.longest+countIf(listLost)
	})
	for before := -1; before != len(s); {
		before = len(s)
		maps.DeleteFunc(s, func(_ text.Name, c *spare) bool {
			return slices.ContainsFunc(slices.Collect(maps.Keys(c.below)), func(lower text.Name) bool { return s[lower] == nil })
		})
	}
	return s
}
