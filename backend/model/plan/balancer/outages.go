package balancer

import (
	"fmt"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/reach"
)

// closesOnRequest notes that a request deletes or disables this load balancer, listener or pool.
func (d *draft) closesOnRequest(request plan.Request, id api.ID) {
	if !request.Resumed {
		d.closedOnRequest = append(d.closedOnRequest, id)
	}
}

// requested reports whether a request names a listener's outage: it closes the listener, its pool or its load balancer.
func (d *draft) requested(listener api.Listener) bool {
	return slices.ContainsFunc(d.closedOnRequest, func(id api.ID) bool {
		return id == d.ref.ID || id == listener.ID || id == listener.DefaultPool
	})
}

// warnOfOutages names each listener that may be answering now and will not afterwards: by its settings and its members'
// health, or else by the paths that the trace found lost.
func (d *draft) warnOfOutages(lost []plan.Path) {
	for _, was := range d.before.Listeners {
		var own []plan.Path
		lost = slices.DeleteFunc(lost, func(path plan.Path) bool {
			mine := path.Target.Protocol == reach.ProtocolNamed(was.Protocol) && path.Target.Address.Port() == was.Port
			if mine {
				own = append(own, path)
			}
			return mine
		})
		risk, stops := d.stops(was)
		if !stops && len(own) == 0 {
			continue
		}
		if !stops {
			risk = cutOff(own[0])
		}
		risk.Outage, risk.Requested = d.ref.Name, d.requested(was)
		d.m.Risk(risk)
		d.m.Plan.Stopped = append(d.m.Plan.Stopped, was.ID)
	}
	for _, path := range lost { // OVN serves these ports, and Octavia has no listener on them
		risk := cutOff(path)
		risk.Outage, risk.Requested = d.ref.Name, slices.Contains(d.closedOnRequest, d.ref.ID)
		d.m.Risk(risk)
	}
}

func cutOff(path plan.Path) plan.Risk {
	return plan.Risk{Name: plan.RiskClientsCutOff, Text: "Clients at " + path.String() + "."}
}

// stops reports whether a listener has a member that may be answering, and is left with none.
func (d *draft) stops(was api.Listener) (plan.Risk, bool) {
	mayAnswer := func(member api.Member) bool {
		now := running(d.lb, member.ID)
		return now == nil || !now.Wanted || d.traffic(now) != cloud.No || (now.Mapping != nil && now.Mapping.Restorable()) || d.returning[member.ID]
	}
	listener := listenerOn(d.tree, frontOf(was))
	if !slices.ContainsFunc(backends(d.before, was), d.serves) || (listener != nil && slices.ContainsFunc(backends(d.tree, *listener), mayAnswer)) {
		return plan.Risk{}, false
	}
	risk := plan.Risk{Name: plan.RiskPortCloses, Text: fmt.Sprintf("%s of %s stops answering.", listenerLabel(was), d.ref.Name)}
	if listener != nil && d.tree.Enabled && listener.Enabled {
		if pool := poolIn(d.tree, listener.DefaultPool); pool != nil && pool.Enabled {
			risk.Name, risk.Text = plan.RiskLastMember, fmt.Sprintf("Pool %s is left with no healthy member: %s", nameOf(pool.Common), risk.Text)
		}
	}
	return risk, true
}
