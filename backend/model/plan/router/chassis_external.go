package router

import (
	"cmp"
	"fmt"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// groupMove is a new list for the external ports of one HA_Chassis_Group.
type groupMove struct {
	group *cloud.ExternalGroup
	want  ranking
}

func groupLabel(group *cloud.ExternalGroup) string {
	return fmt.Sprintf("%s of network %s", text.Count(len(group.Ports), "external port"), group.NetworkName)
}

func (r ranking) writeGroup(group *cloud.ExternalGroup) row.Write {
	return r.replace(group.Ranks, row.SetPriorities{Group: group.Raw})
}

// followersOf lists the groups that Neutron means to be copies of a gateway's list. It copies the list when a chassis
// joins or leaves it, but not when a priority changes, so whoever writes one must write the others.
func followersOf(snapshot *cloud.Snapshot, gateway *cloud.Gateway) []*cloud.ExternalGroup {
	router := snapshot.Router(gateway.Owner)
	if gateway.Group == nil || router == nil || router.GroupedGateway() == nil || router.GroupedGateway().Group != gateway.Group {
		return nil
	}
	return snapshot.ExternalGroupsOf(router.ID)
}

// differingFollowers lists the followers that do not have this list.
func (r ranking) differingFollowers(snapshot *cloud.Snapshot, gateway *cloud.Gateway) []*cloud.ExternalGroup {
	return slices.DeleteFunc(slices.Clone(followersOf(snapshot, gateway)), func(group *cloud.ExternalGroup) bool {
		return slices.Equal(ranked(group.Ranks), r)
	})
}

// groupDifferences says how a group differs from this list, or which port is not on the chassis that the list chooses.
func (r ranking) groupDifferences(snapshot *cloud.Snapshot, group *cloud.ExternalGroup) []string {
	if now := ranked(group.Ranks); !slices.Equal(now, r) {
		return []string{fmt.Sprintf("the list for %s is %s, and should be %s", groupLabel(group), now, r)}
	}
	for _, port := range group.Ports {
		switch winner := r.expected(snapshot); {
		case winner == "" || port.Active == winner || !snapshot.Sources.SB.Current(row.PartPorts):
		case port.Active == "":
			return []string{fmt.Sprintf("external port %s has not been claimed by %s", port, winner)}
		case !r.tied():
			return []string{fmt.Sprintf("external port %s is still on %s, and not on %s", port, port.Active, winner)}
		}
	}
	return nil
}

func groupNamed(snapshot *cloud.Snapshot, name string) *cloud.ExternalGroup {
	if at := slices.IndexFunc(snapshot.External, func(group *cloud.ExternalGroup) bool { return group.Raw.Name == name }); at >= 0 {
		return snapshot.External[at]
	}
	return nil
}

// evacuateGroups reorders the groups that follow no router. Which chassis are in them is for Neutron to choose.
func (m *maker) evacuateGroups(p *placing) (stuck []*cloud.ExternalGroup) {
	var foreign []string
	for _, group := range m.Cloud.External {
		have := ranked(group.Ranks)
		if !slices.ContainsFunc(have.order(), p.evacuates) || m.followsList(p, group) {
			continue
		}
		want := m.withoutFatalGroupStandbys(p, m.evacuated(p, have))
		switch held := slices.ContainsFunc(group.Ports, func(port cloud.ExternalPort) bool { return p.evacuates(port.Active) }); {
		case group.Foreign():
			foreign = append(foreign, groupLabel(group))
		case held && (want.winner(m.Cloud) == "" || p.evacuates(want.winner(m.Cloud))):
			stuck = append(stuck, group)
		case !slices.Equal(want, have):
			p.groups = append(p.groups, groupMove{group, want})
		}
	}
	m.LeaveAlone(foreign)
	return stuck
}

func (m *maker) followsList(p *placing, group *cloud.ExternalGroup) bool {
	router := m.Cloud.Router(group.Router)
	return router != nil && router.GroupedGateway() != nil && p.byGateway[router.GroupedGateway().ID] != nil
}

// evacuated keeps a list's priority numbers, and gives the lowest to the evacuated chassis, and the next to the drained.
func (m *maker) evacuated(p *placing, have ranking) ranking {
	lastResort := func(name text.Name) int {
		return slices.Index([]bool{!p.evacuates(name) && !m.drained(name), !p.evacuates(name), true}, true)
	}
	order := have.order()
	slices.SortStableFunc(order, func(a, b text.Name) int { return cmp.Compare(lastResort(a), lastResort(b)) })
	if have.tied() {
		return rankInOrder(order)
	}
	want := slices.Clone(have)
	for place, name := range order {
		want[place].chassis = name
	}
	return want
}

func (m *maker) describeGroups(moves []groupMove) {
	moving, told := 0, 0
	for _, move := range moves {
		to, have := move.want.winner(m.Cloud), ranked(move.group.Ranks)
		ports := len(slices.DeleteFunc(slices.Clone(move.group.Ports), func(port cloud.ExternalPort) bool { return port.Active == "" || port.Active == to }))
		moving += ports
		told++
		if told > listsShown {
			continue
		}
		effect := "only the standbys change"
		if ports > 0 {
			effect = "moved to " + cmp.Or(to, "no chassis").String()
		}
		m.Change(plan.Update, "%s, %s: %s -> %s", groupLabel(move.group), effect, have, move.want)
		id, label := api.ID(move.group.Raw.UUID.String()), "group "+text.Clean(move.group.Raw.Name)
		m.Plan.Before, m.Plan.After = append(m.Plan.Before, have.fact(id, label)), append(m.Plan.After, move.want.fact(id, label))
	}
	if more := told - listsShown; more > 0 {
		m.Change(plan.Update, "and %s of external ports", text.Count(more, "more group"))
		m.Plan.Changes[len(m.Plan.Changes)-1].Summarises = more
	}
	if moving > 0 {
		m.routerRisk(plan.RiskExternalMoves, "Moving %s interrupts their DHCP, metadata and routed traffic for a moment.", text.Count(moving, "external port"))
	}
}

// moveGroups writes the groups that follow no router.
func (m *maker) moveGroups(p *placing, stuck []*cloud.ExternalGroup) {
	for batch := range slices.Chunk(p.groups, listsPerTransaction) {
		differences := func(state plan.State) (found []string) {
			for _, move := range batch {
				if group := groupNamed(state.Cloud, move.group.Raw.Name); group != nil {
					found = append(found, move.want.groupDifferences(state.Cloud, group)...)
				}
			}
			return found
		}
		m.Step(plan.Step{
			Text:   "set the chassis priorities of " + text.Count(len(batch), "group") + " of external ports",
			Writes: func(state plan.State) ([]row.Write, error) { return groupWrites(state, batch) }, Until: differences,
		})
		m.Goal(differences)
	}
	if len(stuck) == 0 {
		return
	}
	var labels []string
	for _, group := range stuck {
		labels = append(labels, groupLabel(group))
	}
	m.routerRisk(plan.RiskGatewayStuck, "No other running chassis is listed for %s. They stop when %s does.", text.List(labels), text.List(p.evacuated))
	m.Goal(func(state plan.State) (left []string) {
		holdings := state.Cloud.Holdings()
		for _, name := range p.evacuated {
			if ports := holdings[name].External; len(ports) > 0 {
				left = append(left, fmt.Sprintf("still on %s, since no other chassis is listed: external port %s", name, text.List(ports)))
			}
		}
		return left
	})
}

func groupWrites(state plan.State, moves []groupMove) ([]row.Write, error) {
	var writes []row.Write
	for _, move := range moves {
		group := groupNamed(state.Cloud, move.group.Raw.Name)
		if group == nil {
			continue
		}
		if now := ranked(group.Ranks); slices.Equal(now, ranked(move.group.Ranks)) {
			writes = append(writes, move.want.writeGroup(group))
		} else if !slices.Equal(now, move.want) {
			return nil, fmt.Errorf("someone else has given %s the list %s meanwhile; make the plan again", groupLabel(group), now)
		}
	}
	return writes, nil
}
