package plan

import (
	"fmt"
	"slices"

	"ovnsight/backend/api"
	"ovnsight/backend/cloud"
)

// addCures appends the follow-up calls for what the provider accepts and then gets wrong. Each runs only if OVN shows the need.
// Calls on members are left out while their row is shut: see lift.
func (d *draft) addCures() {
	doubted := slices.DeleteFunc([]api.Protocol{api.TCP, api.UDP, api.SCTP}, func(protocol api.Protocol) bool { return !d.doubted[protocol] })
	for _, protocol := range doubted {
		for _, pool := range d.tree.Pools {
			for _, member := range pool.Details {
				if pool.Protocol == protocol && !member.Enabled && d.touched[member.ID] && len(d.shut(protocol)) == 0 {
					d.disableAgain(pool.ID, member)
				}
			}
		}
		if len(d.lifted) == 0 {
			d.rebuildVIPs(protocol)
		}
	}
	if (State{Cloud: d.m.cloud}).SeesOVN() {
		d.wakeAll()
	}
	if len(d.lifted) > 0 {
		d.lower()
		for _, protocol := range doubted {
			d.rebuildVIPs(protocol)
		}
	}
}

func (d *draft) wakeAll() {
	for _, pool := range d.allPools() {
		for _, member := range pool.Details {
			if d.woken[member.ID] && wanted(d.tree, pool, member) && len(d.shut(pool.Protocol)) == 0 {
				d.wake(pool, member)
			}
		}
	}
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

// rebuildVIPs repeats a listener's admin state, which changes nothing, and makes the provider rebuild the row's vips.
func (d *draft) rebuildVIPs(protocol api.Protocol) {
	i := slices.IndexFunc(d.tree.Listeners, func(listener api.Listener) bool { return listener.Protocol == protocol })
	if i < 0 {
		return
	}
	listener := d.tree.Listeners[i]
	d.call(api.Listeners.Update(listener.ID, api.Settings{Enabled: new(listener.Enabled)}), Step{
		Text: fmt.Sprintf("Make the provider rebuild the %s backends, by touching listener %d", protocol, listener.Port),
		OnlyIf: func(state State) bool {
			lb := d.seen(state)
			return lb == nil || misserved(lb, protocol)
		},
		Lenient: true, Patience: probeEventWait,
	}, "the rebuilt backends", func(lb *cloud.Balancer, _ State) bool { return !misserved(lb, protocol) })
}

// wake gets a member back in whose cached status is stuck at OFFLINE. Newer providers clear that when the member is
// enabled again; older ones never do, so it has to be made anew. It gets no traffic meanwhile either way.
func (d *draft) wake(pool *api.PoolTree, member api.Member) {
	stuck := func(state State) bool {
		now := running(d.seen(state), state.ID(member.ID))
		return now != nil && now.InOVN && now.Wanted && now.Backend == nil
	}
	absent := func(state State) bool {
		lb := d.seen(state)
		return lb != nil && running(lb, state.ID(member.ID)) == nil
	}
	label, members := memberLabel(member), api.MembersOf(pool.ID)
	now := running(d.lb, member.ID)
	if now != nil && now.Enabled == cloud.Yes {
		d.call(members.Update(member.ID, api.Settings{Enabled: new(true)}), Step{Text: "Enable " + label + " again", OnlyIf: stuck}, "", nil)
	}
	d.touch(pool, member)
	d.call(members.Delete(member.ID), Step{Text: "Remove " + label + ", if the provider keeps it out", OnlyIf: stuck},
		"the removal of "+label, inOVN(member.ID, false))
	d.call(api.CreateMember(pool.ID, member), Step{Text: "Add " + label + " anew", OnlyIf: absent, Creates: member.ID},
		label, inOVN(member.ID, true))
	again := addRequest(pool, member)
	again.Resumed = true
	d.m.plan.Resume = append(d.m.plan.Resume, again)
}
