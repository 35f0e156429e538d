package router

import (
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
)

// A chassis that has lost its tunnels takes itself for the one that is cut off. It releases every gateway whose list
// names another registered chassis. So where there is nobody else to have a tunnel to, stopping a standby takes the
// gateway down, unless the standby has left the list.

// givesUp reports whether a list's chassis might release it once those that are lost had stopped.
// list is nil for external ports that follow no router.
func (m *maker) givesUp(list *chassisList, ranks ranking, lost func(text.Name) bool) bool {
	var router *cloud.Router
	hasPorts := func(group *cloud.ExternalGroup) bool { return len(group.Ports) > 0 }
	// The hosts behind a router count for its own list, but not for the copies that place its external ports.
	if list != nil && !slices.ContainsFunc(followersOf(m.Cloud, list.gateways[0]), hasPorts) {
		router = list.router
	}
	var listed []cloud.Rank
	var gone []text.Name
	for _, rank := range ranks {
		listed = append(listed, cloud.Rank{Chassis: rank.chassis, Priority: rank.priority})
	}
	for _, chassis := range m.Cloud.Chassis {
		if lost(chassis.Name) {
			gone = append(gone, chassis.Name)
		}
	}
	holder := ranks.without(lost).winner(m.Cloud)
	keeps, _ := m.place().tunnels.Keeps(router, listed, holder, gone...)
	return holder != "" && keeps != cloud.Yes
}

func (r ranking) without(chosen func(text.Name) bool) ranking {
	return slices.DeleteFunc(slices.Clone(r), func(rank chassisRank) bool { return chosen(rank.chassis) })
}

// withoutFatalStandbys returns the wanted list without the standbys whose maintenance would take its gateways down.
func (m *maker) withoutFatalStandbys(p *placing, list *chassisList) ranking {
	evacuating := slices.ContainsFunc(list.have.order(), p.evacuates)
	if list.foreign() || (!evacuating && slices.Equal(list.want, list.have)) {
		return list.want
	}
	return m.withoutFatal(list, list.want, func(name text.Name) bool {
		// Outside an evacuation, being drained is no reason to take a standby away.
		return p.evacuates(name) || (m.drained(name) && (evacuating || !slices.Contains(list.have.order(), name)))
	})
}

func (m *maker) withoutFatalGroupStandbys(p *placing, want ranking) ranking {
	return m.withoutFatal(nil, want, func(name text.Name) bool { return p.evacuates(name) || m.drained(name) })
}

func (m *maker) withoutFatal(list *chassisList, want ranking, mayStop func(text.Name) bool) ranking {
	if !slices.ContainsFunc(want.order(), mayStop) {
		return want
	}
	holder := want.winner(m.Cloud)
	lost := func(name text.Name) bool {
		return name != holder && (mayStop(name) || !m.Cloud.ChassisNamed(name).Running())
	}
	if holder == "" || m.place().evacuates(holder) || !m.givesUp(list, want, lost) {
		return want
	}
	return want.without(lost)
}

// warnOfGivingUp calls it an outage to list a chassis that is down, where that makes the running one give up.
func (m *maker) warnOfGivingUp(changed []*chassisList) {
	down := func(name text.Name) bool {
		chassis := m.Cloud.ChassisNamed(name)
		return chassis != nil && chassis.Raw != nil && (chassis.Awaited || chassis.State == cloud.ChassisSilent || chassis.State == cloud.ChassisSuspect)
	}
	var released []*chassisList
	var culprits []text.Name
	for _, list := range changed {
		at := slices.IndexFunc(list.want.order(), down)
		if at >= 0 && m.givesUp(list, list.want, down) && !m.givesUp(list, list.have, down) {
			released, culprits = append(released, list), appendNew(culprits, list.want[at].chassis)
		}
	}
	if len(released) > 0 {
		m.routerOutage(released[0].router.Name, plan.RiskGatewayUnhosted, "%s does not answer. If it is off, listing it makes the "+
			"other chassis give up %s, since they then have no working tunnel. Start it first.", text.List(culprits), text.List(released))
	}
}
