package router

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

const (
	// listsPerTransaction bounds the work that one transaction gives ovsdb-server and ovn-northd.
	listsPerTransaction = 200
	// listsShown is how many lists a preview or a record shows one by one.
	listsShown = 20
)

// finishPlacing turns the lists that are to change into guarded writes.
func (m *maker) finishPlacing(p *placing) error {
	var stuck []*chassisList
	for _, index := range p.planner.Evacuate(p.evacuated...) {
		// The indexes after the lists' are the pinned routers'.
		if index < len(p.lists) && !p.lists[index].foreign() && p.evacuates(p.lists[index].active()) && !p.fallBack(p.lists[index]) {
			stuck = append(stuck, p.lists[index])
		}
	}
	var changed, written, awaited []*chassisList
	var following []groupMove
	for _, list := range p.lists {
		order := m.withLastResorts(p, list, p.planner.Order(list.index))
		concerned := list.named || p.rebalanced || slices.ContainsFunc(order, p.evacuates)
		switch {
		case list.given != nil:
			list.want = *list.given
		case !slices.Equal(order, list.have.order()), list.have.tied() && len(list.plannable()) > 0 && concerned:
			list.want = rankInOrder(order)
		default:
			list.want = list.have // hand-set numbers stay where the order does
		}
		if list.given == nil || !list.named {
			list.want = m.withoutFatalStandbys(p, list)
		}
		if !slices.Equal(list.want, list.have) {
			changed, m.decided.tuned[list.router.ID] = append(changed, list), true
		}
		differingFollowers := list.want.differingFollowers(m.Cloud, list.gateways[0])
		listsEvacuated := func(group *cloud.ExternalGroup) bool {
			return slices.ContainsFunc(ranked(group.Ranks).order(), p.evacuates)
		}
		edited := !slices.Equal(list.want, list.have) || (len(differingFollowers) > 0 && concerned) || slices.ContainsFunc(differingFollowers, listsEvacuated)
		if edited {
			written = append(written, list)
			for _, group := range differingFollowers {
				following = append(following, groupMove{group, list.want})
			}
		}
		if edited || list.named || (p.evacuates(list.active()) && !list.foreign()) {
			awaited = append(awaited, list)
		}
	}
	stuckGroups := m.evacuateGroups(p)
	futile := p.insists && len(written)+len(p.groups) == 0
	if futile && len(stuckGroups) > 0 && len(stuck) == 0 {
		return fmt.Errorf("%s cannot be moved off %s, since no other running chassis is listed", groupLabel(stuckGroups[0]), text.List(p.evacuated))
	}
	if futile && len(stuck) > 0 {
		return fmt.Errorf("no gateway can be moved off %s, since no other chassis is eligible for %s",
			text.List(p.evacuated), text.List(stuck))
	}
	m.describePlacing(p, changed)
	m.describeGroups(slices.Concat(following, p.groups))
	m.warnOfPlacing(p, changed, stuck)
	m.warnOfDestinations(p, changed)
	m.warnOfDeadUplinks(changed)
	m.warnOfGivingUp(changed)
	m.warnOfForeignLists(p, changed)
	m.tracePlacing(changed)
	m.Plan.Before = append(m.Plan.Before, listFacts(changed, func(l *chassisList) ranking { return l.have })...)
	m.Plan.After = append(m.Plan.After, listFacts(changed, func(l *chassisList) ranking { return l.want })...)

	m.moveGateways(p, written)
	m.Goal(func(state plan.State) []string { return m.placingDifferences(state, awaited) })
	m.moveGroups(p, stuckGroups)
	m.undoPlacing(p, changed, len(following) > 0)
	m.markAsPlaced(p, changed)
	return nil
}

func (m *maker) undoPlacing(p *placing, changed []*chassisList, followersMove bool) {
	var lists []string
	for _, list := range changed {
		lists = append(lists, string(list.gateways[0].ID)+"="+list.have.encode())
	}
	for _, move := range p.groups {
		lists = append(lists, move.group.Raw.Name+"="+ranked(move.group.Ranks).encode())
	}
	if len(lists) > 0 {
		m.Undo(plan.Ask(plan.GatewaySetPriorities).With(plan.FieldPriorities, lists...).With(fieldSkipMissing, "true"))
	} else if followersMove && len(p.evacuated) == 0 { // an evacuation has more to undo
		m.Plan.NoUndo = "external ports work only on the chassis of their router's gateway"
	}
}

// listFacts describes lists for the record. Those that are not shown share one digest, so that a change to any is noticed.
func listFacts(lists []*chassisList, pick func(*chassisList) ranking) []plan.Fact {
	var facts []plan.Fact
	digest := sha256.New()
	for i, list := range lists {
		if i < listsShown {
			facts = append(facts, pick(list).fact(list.gateways[0].ID, list.String()))
		} else {
			digest.Write([]byte(string(list.gateways[0].ID) + "=" + pick(list).encode() + "\n"))
		}
	}
	if len(lists) > listsShown {
		sum := [sha256.Size]byte(digest.Sum(nil))
		facts = append(facts, plan.Has[[sha256.Size]byte]{Value: sum, Words: fmt.Sprintf("%d more chassis lists, with digest %.8x", len(lists)-listsShown, sum[:])})
	}
	return facts
}

func (r ranking) fact(holder api.ID, label string) plan.Fact {
	return plan.Has[string]{Object: holder, Value: r.encode(), Words: fmt.Sprintf("%s: %s", label, r)}
}

// priorityWrites passes over a gateway that has been deleted, but does not overrule a list that someone else has changed.
func priorityWrites(state plan.State, lists []*chassisList) ([]row.Write, error) {
	var writes []row.Write
	for _, list := range lists {
		gateways := list.in(state)
		if len(gateways) == 0 {
			continue
		}
		switch now := rankingOf(gateways[0]); {
		case slices.Equal(now, list.want), slices.Equal(now, list.have):
			writes = append(writes, list.want.writes(state.Cloud, gateways[0])...)
		default:
			return nil, fmt.Errorf("someone else has given %s the list %s meanwhile; make the plan again", list, now)
		}
	}
	return writes, nil
}

func (m *maker) placingDifferences(state plan.State, lists []*chassisList) []string {
	if len(lists) > 0 && !state.SeesOVN() {
		return []string{"OVN's northbound database is no longer connected"}
	}
	if len(lists) > 0 && m.Cloud.Sources.SB.Current(row.PartHosting) && !state.Cloud.Sources.SB.Current(row.PartHosting) {
		return []string{"OVN's southbound database is no longer connected, so nothing shows where the gateways run"}
	}
	differences := unmoved(state, lists)
	for _, list := range lists {
		for _, gateway := range list.in(state) {
			for _, session := range gateway.Sessions {
				if list.hadUp(m.Cloud, session) && list.want.winner(state.Cloud) != "" && !sessionUp(state.Cloud, session) {
					differences = append(differences, fmt.Sprintf("%s of router %s was up, and is %s",
						sessionLabel(session), gateway.RouterName, session.State))
				}
			}
		}
	}
	return differences
}

// unmoved lists the gateways that OVN does not yet run as their wanted lists say.
func unmoved(state plan.State, lists []*chassisList) []string {
	var differences []string
	for _, list := range lists {
		for _, gateway := range list.in(state) {
			differences = append(differences, list.want.differences(state.Cloud, gateway)...)
		}
	}
	return differences
}
