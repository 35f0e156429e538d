package balancer

import (
	"fmt"
	"maps"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
)

// addCures appends the follow-up calls for what the provider accepts and then gets wrong. Each runs only if OVN shows the need.
func (d *draft) addCures() {
	if d.deleted {
		return
	}
	for _, pool := range d.allPools() {
		if d.probePortAtRisk[pool.ID] && pool.Monitor != nil {
			d.remakeIfProbePortGone(pool)
		}
	}
	protocols := slices.Sorted(maps.Keys(d.rebuilt))
	d.repeatSettings(protocols, true)
	for _, pool := range d.allPools() {
		for _, member := range pool.Details {
			if d.returning[member.ID] && wanted(d.tree, pool, member) && len(d.disabledParts(pool.Protocol)) == 0 && (plan.State{Cloud: d.m.Cloud}).SeesOVN() {
				d.remakeIfLeftOut(pool, member)
			}
		}
	}
	if len(d.brieflyEnabled) > 0 {
		d.disableAgain()
		d.repeatSettings(protocols, true)
	}
}

// wanted reports whether a tree asks for traffic to a member.
func wanted(tree *api.BalancerTree, pool *api.PoolTree, member api.Member) bool {
	return tree.Enabled && pool.Enabled && member.Enabled &&
		slices.ContainsFunc(listenersOf(tree, pool.ID), func(listener api.Listener) bool { return listener.Enabled })
}

// remakeIfLeftOut makes a member anew whose cached status is stuck at OFFLINE, which providers before LP 2112110 never clear.
// It gets no traffic meanwhile either way.
func (d *draft) remakeIfLeftOut(pool *api.PoolTree, member api.Member) {
	stuck := func(state plan.State) bool {
		now := running(d.seen(state), state.ID(member.ID))
		return now != nil && now.InOVN && now.Wanted && now.Backend == nil
	}
	absent := func(state plan.State) bool {
		lb := d.seen(state)
		return lb != nil && running(lb, state.ID(member.ID)) == nil
	}
	label := memberLabel(member)
	d.touch(pool, member)
	d.call(api.MembersOf(pool.ID).Delete(member.ID), plan.Step{Text: "remove " + label + ", if the provider keeps it out", OnlyIf: stuck},
		"the removal of "+label, inOVN(member.ID, false))
	d.call(api.CreateMember(pool.ID, member), plan.Step{Text: "add " + label + " anew", OnlyIf: absent, Creates: plan.NewObject{Kind: cloud.KindMember, ID: member.ID}},
		label, inOVN(member.ID, true))
	d.resumeWith(addRequest(pool, member))
}

// resumeWith adds what is still to do if the plan is interrupted between the two halves of a cure.
func (d *draft) resumeWith(request plan.Request) {
	d.m.Plan.Resume = append(d.m.Plan.Resume, request)
}

// remakeIfProbePortGone is the cure for a probe port that the provider deleted in the moment when no mapping named it.
// Only the provider makes one, and only for a new monitor or member.
func (d *draft) remakeIfProbePortGone(pool *api.PoolTree) {
	id, monitor, name := pool.ID, *pool.Monitor, nameOf(pool.Common)
	when := func(condition func(*cloud.Pool) bool) func(plan.State) bool {
		return func(state plan.State) bool {
			lb := d.seen(state)
			return lb != nil && lb.Pool(id) != nil && condition(lb.Pool(id))
		}
	}
	noProbePort := func(now *cloud.Pool) bool {
		return slices.ContainsFunc(now.Members, func(member *cloud.Member) bool { return member.Target.Obstacle == cloud.NoProbePort })
	}
	d.resetsStatuses(pool)
	d.call(api.Monitors.Delete(monitor.ID), plan.Step{Text: fmt.Sprintf("delete the monitor of %s, if its probe port went", name), OnlyIf: when(noProbePort)},
		"the health check's removal", probed(id, false))
	d.call(api.CreateMonitor(id, monitor), plan.Step{
		Text: fmt.Sprintf("create the monitor of %s anew", name), OnlyIf: when(func(now *cloud.Pool) bool { return now.Monitor == nil }),
	}, "the health check", probed(id, true))
	d.resumeWith(monitorRequest(plan.MonitorCreate, pool, monitor))
}
