package router

import (
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/placement"
	"ovnsight/backend/model/text"
)

// workingPlaces is how many places at the top of a list are kept for chassis that are in service.
const workingPlaces = 2

// drained reports whether the planner must keep off a chassis.
func (m *maker) drained(name text.Name) bool {
	chassis := m.Cloud.ChassisNamed(name)
	return chassis != nil && chassis.Drained && !slices.Contains(m.decisions().included, name)
}

// withLastResorts moves the drained, cut-off and evacuated chassis that the list had to the end of a planned order.
// They stay even in a full list.
func (m *maker) withLastResorts(p *placing, list *chassisList, order []text.Name) []text.Name {
	if slices.Equal(order, list.have.order()) && !slices.ContainsFunc(order, p.evacuates) || len(list.plannable()) == 0 {
		return order
	}
	var drained, evacuated []text.Name
	for _, name := range list.have.order() {
		switch {
		case !slices.Contains(list.eligible, name) || name == order[0]:
		case p.evacuates(name):
			evacuated = append(evacuated, name)
		case !slices.Contains(list.preferred, name):
			drained = append(drained, name)
		}
	}
	last := slices.Concat(drained, evacuated)
	if len(last) == 0 && len(order) == 1 { // a drained standby is better than none
		last = slices.DeleteFunc(slices.Clone(list.eligible), func(name text.Name) bool { return name == order[0] || !m.drained(name) })
	}
	order = slices.DeleteFunc(order, func(name text.Name) bool { return slices.Contains(last, name) })
	order = order[:min(len(order), max(workingPlaces, placement.MaxChassis-len(last)))]
	return append(order, last[max(0, len(order)+len(last)-placement.MaxChassis):]...)
}

// fallBack puts a list on the drained chassis, when no other can take it, and reports whether there are any.
func (p *placing) fallBack(list *chassisList) bool {
	left := slices.DeleteFunc(slices.Clone(list.eligible), p.evacuates)
	if len(left) == 0 {
		return false
	}
	turn := list.index % len(left)
	list.putFirst(slices.Concat(left[turn:], left[:turn])...)
	return true
}

// warnOfDestinations names the chassis that are to take gateways, and may not be ready to.
func (m *maker) warnOfDestinations(p *placing, changed []*chassisList) {
	heads := map[text.Name]int{}
	for _, list := range changed {
		if len(list.want) > 0 && list.want[0].chassis != list.active() {
			heads[list.want[0].chassis] += len(list.gateways)
		}
	}
	for _, chassis := range m.Cloud.Chassis {
		gateways := text.Count(heads[chassis.Name], "gateway")
		switch {
		case heads[chassis.Name] == 0 && p.rebalanced && m.drained(chassis.Name):
			m.Note("Left empty, since it is drained: %s. To use it again, add --%s.", chassis.Name, text.Command(string(fieldInclude), string(chassis.Name)))
		case heads[chassis.Name] == 0:
		case chassis.State == cloud.ChassisSilent || chassis.State == cloud.ChassisSuspect:
			m.routerRisk(plan.RiskUnsuitedChassis, "%s is %s, and is put first for %s. The other chassis may hand over to it, and traffic may stop.",
				chassis.Name, chassis.State, gateways)
		case chassis.Awaited:
			m.routerRisk(plan.RiskUnprovenChassis, "%s would get %s, but has not acknowledged the latest nb_cfg. If its controller is dead, traffic stops.",
				chassis.Name, gateways)
		case m.drained(chassis.Name):
			m.routerRisk(plan.RiskDrainedChassis, "%s is drained, and would get %s. Check that its maintenance is over.", chassis.Name, gateways)
		case chassis.Unused && p.rebalanced:
			m.Note("%s runs no gateway now, and would get %s. If it was emptied for maintenance, check that this is over.", chassis.Name, gateways)
		}
	}
}
