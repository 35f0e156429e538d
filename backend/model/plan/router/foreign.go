package router

import (
	"fmt"
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/placement"
	"ovnsight/backend/model/text"
)

// foreign reports whether writing the list would move a port that is not Neutron's.
func (l *chassisList) foreign() bool {
	return slices.ContainsFunc(l.gateways, func(gateway *cloud.Gateway) bool { return gateway.Foreign })
}

// plannable lists the chassis that the planner may choose among. With none, it counts the list as load and leaves it.
func (l *chassisList) plannable() []text.Name {
	if l.foreign() {
		return nil
	}
	return l.preferred
}

// putFirst orders a list without the planner: these chassis, then the ones that it has.
func (l *chassisList) putFirst(first ...text.Name) {
	order := slices.Clone(first[:min(len(first), placement.MaxChassis)])
	for _, name := range l.have.order() {
		if !slices.Contains(order, name) {
			order = append(order, name)
		}
	}
	if !slices.Equal(order, l.have.order()) || l.have.tied() {
		l.given = new(rankInOrder(order))
	}
}

// warnOfForeignLists names the foreign lists that a request changes outright, and those that an evacuation or a rebalance leaves.
func (m *maker) warnOfForeignLists(p *placing, changed []*chassisList) {
	var written, left, staying []string
	for _, router := range p.pinned {
		if router.Foreign && (p.rebalanced || p.evacuates(router.Pinned)) {
			left = append(left, "router "+router.Name.String())
		}
	}
	for _, list := range p.lists {
		switch {
		case !list.foreign():
		case slices.Contains(changed, list):
			written = append(written, list.String())
		case p.evacuates(list.active()):
			staying, left = append(staying, list.String()), append(left, list.String())
		case p.rebalanced || slices.ContainsFunc(list.have.order(), p.evacuates):
			left = append(left, list.String())
		}
	}
	m.warnOfForeign(written)
	m.LeaveAlone(left)
	if len(staying) > 0 {
		m.routerRisk(plan.RiskForeignStays, "Still active on %s afterwards, and not OpenStack's to move: %s. Name it in %s to move it.",
			text.List(p.evacuated), text.List(staying), plan.GatewayActivate)
	}
}

func (m *maker) warnOfForeign(written []string) {
	if len(written) > 0 {
		m.routerRisk(plan.RiskForeign, "This changes what is not OpenStack's: %s. Its owner may rely on it, or undo the edit.", text.List(written))
	}
}

// ownSessions leaves the foreign sessions out of an edit of all of a router's, unless it has no others.
func (m *maker) ownSessions(request plan.Request, sessions []*cloud.Session) []*cloud.Session {
	own, foreign := splitSessions(sessions)
	if len(own) == 0 || request.Value(plan.FieldGateway)+request.Value(plan.FieldPeer) != "" {
		m.warnOfForeign(foreign)
		return sessions
	}
	m.LeaveAlone(foreign)
	return own
}

// splitSessions returns Neutron's sessions, and the labels of the others.
func splitSessions(sessions []*cloud.Session) (own []*cloud.Session, foreign []string) {
	for _, session := range sessions {
		switch {
		case session.North == nil:
		case session.Foreign:
			foreign = append(foreign, sessionLabel(session))
		default:
			own = append(own, session)
		}
	}
	return own, foreign
}

// foreignParts names what a clean-up of the router leaves alone.
func foreignParts(router *cloud.Router) []string {
	if router.Foreign {
		return []string{fmt.Sprintf("all of router %s", router.Name)}
	}
	var parts []string
	for _, gateway := range router.Gateways {
		if gateway.Foreign {
			parts = append(parts, "port "+gateway.Label())
		}
	}
	_, sessions := splitSessions(router.Sessions)
	return append(parts, sessions...)
}
