package router

import (
	"cmp"
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/proof"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// destination is where the list's gateways will run, as far as can be told.
func (m *maker) destination(list *chassisList) text.Name {
	if len(list.want) > 0 && !m.Cloud.Sources.SB.Current(row.PartHosting) {
		return list.want[0].chassis
	}
	return list.want.winner(m.Cloud)
}

func (m *maker) describePlacing(p *placing, changed []*chassisList) {
	if len(changed) == 0 {
		return
	}
	// Gateways that move matter more than standbys that do, so they are the ones shown.
	var moving, staying []*chassisList
	for _, list := range changed {
		if m.destination(list) != list.active() {
			moving = append(moving, list)
		} else {
			staying = append(staying, list)
		}
	}
	ordered := slices.Concat(moving, staying)
	for i, list := range ordered[:min(len(ordered), listsShown)] {
		effect := "stays on " + list.active().String()
		if i < len(moving) {
			effect = "moves to " + cmp.Or(m.destination(list), "no chassis").String()
		}
		m.Change(plan.Update, "%s %s: %s -> %s", list, effect, list.have, list.want)
	}
	if len(ordered) > listsShown {
		m.Change(plan.Update, "and %d more; in all, %s change chassis and %s only standbys", countGateways(ordered[listsShown:]),
			text.Count(countGateways(moving), "gateway"), text.Count(countGateways(staying), "gateway"))
		m.Plan.Changes[len(m.Plan.Changes)-1].Summarises = len(ordered) - listsShown
	}
	before, after := map[text.Name]int{}, map[text.Name]int{}
	for _, list := range p.lists {
		before[list.active()] += len(list.gateways)
		after[list.active()] += len(list.gateways)
	}
	for _, list := range moving {
		after[list.active()] -= len(list.gateways)
		after[m.destination(list)] += len(list.gateways)
	}
	for _, chassis := range m.Cloud.Chassis {
		if len(changed) > 1 && before[chassis.Name] != after[chassis.Name] {
			m.Note("Active gateways on %s: %d -> %d.", chassis.Name, before[chassis.Name], after[chassis.Name])
		}
	}
	if slices.ContainsFunc(changed, func(list *chassisList) bool { return len(list.gateways) > 1 }) {
		m.Note("Gateways in one HA_Chassis_Group share a list, and move together.")
	}
	m.Note("ovnsight carries priorities across its own gateway edits. At a gateway edit made elsewhere, " +
		"Neutron places that router's gateways afresh.")
}

// warnOfDeadUplinks calls it an outage to move a gateway to a chassis that is known to be cut off from its network.
func (m *maker) warnOfDeadUplinks(changed []*chassisList) {
	var doomed []*chassisList
	var uplinks []string
	witness := "BFD"
	for _, list := range changed {
		to := m.destination(list)
		if gateway := m.cutOff(list, to); gateway != nil && to != list.active() && list.active() != "" && m.cutOff(list, list.active()) == nil {
			doomed, uplinks = append(doomed, list), appendNew(uplinks, proof.Uplink(to, gateway.Name))
			if !m.Cloud.CutOff(gateway.Network, to).Peer.IsValid() {
				witness = "Its host"
			}
			if m.Cloud.HostNamed(to).Unreached(gateway.Network) != nil {
				witness = "A probe"
			}
		}
	}
	if len(doomed) > 0 {
		m.routerOutage(doomed[0].router.Name, plan.RiskUplinkDead, "%s shows %s to be dead, so %s would carry nothing there.",
			witness, text.List(uplinks), text.List(doomed))
	}
}

// cutOff returns a gateway of the list whose network a chassis is known not to reach, or nil.
func (m *maker) cutOff(list *chassisList, chassis text.Name) *cloud.Gateway {
	for _, gateway := range list.gateways {
		if m.Cloud.CutOff(gateway.Network, chassis) != nil {
			return gateway
		}
	}
	return nil
}

func (m *maker) warnOfPlacing(p *placing, changed, stuck []*chassisList) {
	var moving, lost, unsuited, onlyEvacuatedStandby, alone []*chassisList
	var together []text.Name
	for _, list := range changed {
		to := m.destination(list)
		switch {
		case to == "" && list.active() != "":
			lost = append(lost, list)
		case to != list.active() && list.active() != "":
			moving = append(moving, list)
		}
		chassis := m.Cloud.ChassisNamed(to)
		if chassis.Running() && !slices.Contains(list.eligible, to) {
			unsuited = append(unsuited, list)
		}
		if len(p.evacuated) > 0 && len(list.want) == 1 {
			alone = append(alone, list)
		} else if len(list.want) > 1 && p.evacuates(list.want[1].chassis) {
			onlyEvacuatedStandby = append(onlyEvacuatedStandby, list)
		}
		if to != "" && to != list.active() && m.sharesChassis(p, list) {
			together = append(together, list.router.Name)
		}
	}
	if len(lost) > 0 {
		m.routerOutage(lost[0].router.Name, plan.RiskGatewayUnhosted, "No running chassis is left to host %s.", text.List(lost))
	}
	if len(unsuited) > 0 {
		list := unsuited[0]
		m.routerRisk(plan.RiskUnsuitedChassis, "Neutron would not put %s there, and traffic may stop: %s.", text.List(unsuited),
			ineligibleFor(m.Cloud.ChassisNamed(m.destination(list)), list.router, list.gateways))
	}
	if len(moving) > 0 {
		m.routerRisk(plan.RiskGatewayMoves,
			"Moving %s interrupts traffic for a moment: connections through SNAT break, and BFD sessions restart.",
			text.Count(countGateways(moving), "active gateway"))
	}
	together = slices.Compact(together)
	if len(together) > 0 {
		m.routerRisk(plan.RiskSharedChassis, "Gateways of one router end up on the same chassis, and fail together: %s.",
			text.List(together))
	}
	if len(onlyEvacuatedStandby) > 0 {
		m.routerRisk(plan.RiskNoStandby, "No other chassis can stand by for %s. The evacuated one stays as the last resort, "+
			"and while it is down there is none.", text.Count(countGateways(onlyEvacuatedStandby), "gateway"))
	}
	if len(alone) > 0 {
		m.routerRisk(plan.RiskNoStandby, "No chassis is left to stand by for %s. The evacuated one leaves their lists: "+
			"a chassis gives its gateways up if it has a standby, and no tunnel that works.",
			text.Count(countGateways(alone), "gateway"))
	}
	for _, chassis := range m.Cloud.Chassis {
		if chassis.State == cloud.ChassisSilent && slices.ContainsFunc(moving, func(list *chassisList) bool { return list.active() == chassis.Name }) {
			m.Note("The controller of %s is dead, so its switch keeps its old flows, and may go on answering for these gateways. "+
				"Start the controller, or stop the host.", chassis.Name)
		}
	}
	m.warnOfImmovable(p, stuck)
}

func (m *maker) sharesChassis(p *placing, list *chassisList) bool {
	return slices.ContainsFunc(list.router.Gateways, func(gateway *cloud.Gateway) bool {
		other := p.byGateway[gateway.ID]
		return other != nil && other != list && other.foreign() == list.foreign() && m.destination(other) == m.destination(list)
	})
}

func (m *maker) warnOfImmovable(p *placing, stuck []*chassisList) {
	var pinned []text.Name
	for _, router := range p.pinned {
		if !router.Foreign && (p.rebalanced || p.evacuates(router.Pinned)) {
			pinned = append(pinned, router.Name)
		}
	}
	if len(stuck) > 0 {
		m.routerRisk(plan.RiskGatewayStuck, "No other chassis is eligible for %s. Nothing changes there, and traffic stops when %s does.",
			text.List(stuck), text.List(p.evacuated))
		// An evacuation that leaves a gateway behind must not read as done.
		m.Goal(func(state plan.State) []string {
			var left []*chassisList
			for _, list := range stuck {
				if slices.ContainsFunc(list.in(state), func(g *cloud.Gateway) bool { return p.evacuates(g.Active) }) {
					left = append(left, list)
				}
			}
			if len(left) == 0 {
				return nil
			}
			return []string{"still active on the evacuated chassis, since no other is eligible: " + text.List(left)}
		})
	}
	if len(pinned) > 0 {
		m.Note("Left alone, since Neutron pins them to one chassis and moves them itself when it fails: %s (%s).",
			text.Count(len(pinned), "router"), text.List(pinned))
	}
	if len(p.evacuated) > 0 {
		m.Note("Neutron may still place new gateways on %s while it has enable-chassis-as-gw.", text.List(p.evacuated))
	}
	unplaced := slices.DeleteFunc(slices.Clone(p.lists), func(list *chassisList) bool { return len(list.eligible) > 0 || list.foreign() })
	if p.rebalanced && len(unplaced) > 0 {
		m.Note("Left alone, since no chassis is eligible: %s.", text.List(unplaced))
	}
}
