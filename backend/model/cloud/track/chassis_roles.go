package track

import (
	"iter"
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
	// first is whether it heads a list, or runs an external port. unused is whether it does not, although there are enough lists.
	first, unused bool
	// contested is whether a gateway flaps between it and another.
	contested bool
}

// placement is one gateway's list, and where it runs.
type placement struct {
	router row.UUID
	port   string
	ranks  []cloud.Rank
	active text.Name
}

// placements yields the gateways that northd has made a binding for. It reads rows, since routers depend on its outcome.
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
				found, binding := placement{router: router.UUID, port: port.Name, ranks: t.store.RanksOf(members)}, t.store.South.BindingOf[port.Name]
				if binding != nil {
					found.active = t.store.ChassisName(binding.Chassis)
				}
				if router.Options["chassis"] == "" && binding != nil && !yield(found) {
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
	var contested []text.Name
	misplacedSince, first := map[string]time.Time{}, map[text.Name]bool{}
	routers, lists, longest := map[row.UUID]bool{}, 0, 0
	if t.clock.watching() && t.store.Sources.NB.Loaded.Has(row.PartBFD|row.PartGateways) {
		for p := range t.placements() {
			if len(p.ranks) > 0 {
				first[p.ranks[0].Chassis] = true
				routers[p.router], lists, longest = true, lists+1, max(longest, len(p.ranks))
			}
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
			first[port.Active] = true
		}
	}
	for name := range registered {
		known := roles[name]
		known.first, known.unused = first[name], !first[name] && len(routers) > 1 && lists >= longest
		roles[name] = known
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
