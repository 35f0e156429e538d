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
			d.remakeIfStranded(pool)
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

// rebuilds comes before any step at which the provider rebuilds a row's vips. The rebuild goes by the members'
// cached statuses, so any that are wrong are put right first.
func (d *draft) rebuilds(protocol api.Protocol) {
	if !d.rebuilt[protocol] && len(d.disabledParts(protocol)) == 0 && len(d.statusCures(d.lb, protocol)) > 0 {
		d.repeatSettings([]api.Protocol{protocol}, false)
	}
	d.rebuilt[protocol] = true
}

// repeatSettings adds the step that repeats settings until the provider's cache, and with served its vips too, agree with Octavia.
func (d *draft) repeatSettings(protocols []api.Protocol, served bool) {
	if len(protocols) == 0 {
		return
	}
	step := plan.Step{Text: "tell the provider again which members are enabled", Subject: d.ref}
	if served {
		step.Text = "repeat settings until OVN serves exactly the enabled members"
	}
	step.Cures = func(state plan.State) []api.Call {
		lb := state.Cloud.Balancer(state.ID(d.ref.ID))
		if lb == nil {
			return nil
		}
		var calls []api.Call
		for _, protocol := range protocols {
			if !hasDisabledPart(lb, protocol) {
				calls = append(calls, d.statusCures(lb, protocol)...)
			}
			if served && ((state.SeesOVN() && misserved(lb, protocol)) || (!state.SeesOVN() && d.misbuilt[protocol])) {
				calls = append(calls, rebuildCure(lb, protocol)...)
			}
		}
		return calls
	}
	step.OnlyIf = func(state plan.State) bool { return len(step.Cures(state)) > 0 }
	d.m.Step(step)
}

func hasDisabledPart(lb *cloud.Balancer, protocol api.Protocol) bool {
	return slices.ContainsFunc(lb.Listeners, func(listener *cloud.Listener) bool { return listener.Protocol == protocol && !listener.Enabled }) ||
		slices.ContainsFunc(lb.Pools, func(pool *cloud.Pool) bool { return pool.Protocol == protocol && !pool.Enabled })
}

// statusCures repeats the admin state of each member whose cached status contradicts it. A rebuild serves all but
// OFFLINE members, and the provider overwrites that status whenever a probe or a monitor comes or goes.
func (d *draft) statusCures(lb *cloud.Balancer, protocol api.Protocol) []api.Call {
	var calls []api.Call
	for member := range lb.AllMembers() {
		if member.Pool.Protocol != protocol || member.Asked == nil {
			continue
		}
		enabled := member.Asked.Enabled
		forgotten := !enabled && !d.returning[member.ID] && member.Cached != api.Offline && (member.InOVN || d.touched[member.ID])
		if forgotten || (member.Wanted && member.Cached == api.Offline) {
			calls = append(calls, api.MembersOf(member.Pool.ID).Update(member.ID, api.Settings{Enabled: &enabled}))
		}
	}
	return calls
}

// rebuildCure repeats a listener's admin state, which changes nothing, and makes the provider rebuild the row's vips.
func rebuildCure(lb *cloud.Balancer, protocol api.Protocol) []api.Call {
	for _, listener := range lb.Listeners {
		if listener.Protocol == protocol && listener.Asked != nil {
			return []api.Call{api.Listeners.Update(listener.ID, api.Settings{Enabled: new(listener.Enabled)})}
		}
	}
	return nil
}

// wanted reports whether a tree asks for traffic to a member.
func wanted(tree *api.BalancerTree, pool *api.PoolTree, member api.Member) bool {
	return tree.Enabled && pool.Enabled && member.Enabled &&
		slices.ContainsFunc(listenersOf(tree, pool.ID), func(listener api.Listener) bool { return listener.Enabled })
}

// misserved reports whether a rebuild of the row's vips would bring them closer to what is asked.
func misserved(lb *cloud.Balancer, protocol api.Protocol) bool {
	for member := range lb.AllMembers() {
		if member.Pool.Protocol == protocol && member.InOVN && member.Wanted && member.Backend == nil && member.Cached != api.Offline {
			return true
		}
	}
	return slices.ContainsFunc(lb.Differences, func(difference cloud.Difference) bool {
		member := running(lb, difference.Object.ID)
		switch difference.Kind {
		case cloud.EnabledNotServed:
			return member != nil && member.Pool.Protocol == protocol && member.Cached != api.Offline
		case cloud.DisabledButServed, cloud.StrayBackend:
			return slices.ContainsFunc(lb.Rows, func(r *cloud.Row) bool { return r.Protocol == protocol && len(r.Frontends) > 0 })
		default:
			return false
		}
	})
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

// remakeIfStranded is the cure for a probe port that the provider deleted in the moment when no mapping named it.
// Only the provider makes one, and only for a new monitor or member.
func (d *draft) remakeIfStranded(pool *api.PoolTree) {
	id, monitor, name := pool.ID, *pool.Monitor, nameOf(pool.Common)
	when := func(condition func(*cloud.Pool) bool) func(plan.State) bool {
		return func(state plan.State) bool {
			lb := d.seen(state)
			return lb != nil && lb.Pool(id) != nil && condition(lb.Pool(id))
		}
	}
	stranded := func(now *cloud.Pool) bool {
		return slices.ContainsFunc(now.Members, func(member *cloud.Member) bool { return member.Target.Obstacle == cloud.NoProbePort })
	}
	d.resetsStatuses(pool)
	d.call(api.Monitors.Delete(monitor.ID), plan.Step{Text: fmt.Sprintf("delete the monitor of %s, if its probe port went", name), OnlyIf: when(stranded)},
		"the health check's removal", probed(id, false))
	d.call(api.CreateMonitor(id, monitor), plan.Step{
		Text: fmt.Sprintf("create the monitor of %s anew", name), OnlyIf: when(func(now *cloud.Pool) bool { return now.Monitor == nil }),
	}, "the health check", probed(id, true))
	d.resumeWith(monitorRequest(plan.MonitorCreate, pool, monitor))
}
