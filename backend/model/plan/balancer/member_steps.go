package balancer

import (
	"fmt"
	"slices"
	"strconv"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/service"
	"ovnsight/ovn/row"
)

func inOVN(id api.ID, wanted bool) func(*cloud.Balancer, plan.State) bool {
	return func(lb *cloud.Balancer, state plan.State) bool {
		member := running(lb, state.ID(id))
		return (member != nil && member.InOVN) == wanted
	}
}

func (d *draft) touch(pool *api.PoolTree, member api.Member) {
	d.touched[member.ID], d.slots[slot{pool.Protocol, member.Address}] = true, true
}

func (d *draft) addMember(pool *api.PoolTree, member api.Member) api.Member {
	d.enableBriefly(pool.Protocol)
	d.rebuilds(pool.Protocol)
	member.ID = d.m.Placeholder(cloud.KindMember)
	pool.Details = append(pool.Details, member)
	d.touch(pool, member)
	if !member.Enabled {
		d.refuseDisabled(pool, member)
	}
	d.misbuilt[pool.Protocol] = d.misbuilt[pool.Protocol] || !member.Enabled
	d.m.Change(plan.Add, "member %s in pool %s", memberLabel(member), nameOf(pool.Common))
	d.call(api.CreateMember(pool.ID, member),
		plan.Step{Text: fmt.Sprintf("add %s to %s", memberLabel(member), nameOf(pool.Common)), Creates: plan.NewObject{Kind: cloud.KindMember, ID: member.ID}},
		memberLabel(member), inOVN(member.ID, true))
	return member
}

func (d *draft) removeMember(pool *api.PoolTree, member api.Member) {
	d.forgetMember(pool, member)
	d.enableBriefly(pool.Protocol)
	d.rebuilds(pool.Protocol)
	d.m.Change(plan.Remove, "member %s from pool %s", memberLabel(member), nameOf(pool.Common))
	grace, shown := d.awaitSharers(pool, member)
	d.call(api.MembersOf(pool.ID).Delete(member.ID),
		plan.Step{Text: fmt.Sprintf("remove %s from %s", memberLabel(member), nameOf(pool.Common)), Grace: grace},
		"the removal of "+memberLabel(member), shown)
}

func (d *draft) forgetMember(pool *api.PoolTree, member api.Member) {
	d.touch(pool, member)
	d.leaving[member.ID], d.endangered[slot{pool.Protocol, member.Address}] = true, true
	pool.Details = slices.DeleteFunc(pool.Details, func(other api.Member) bool { return other.ID == member.ID })
}

func (d *draft) switchMember(pool *api.PoolTree, member api.Member, enabled bool) {
	verb, state := switchWords(enabled)
	if !enabled {
		d.refuseDisabled(pool, member)
	}
	d.returning[member.ID] = enabled
	d.enableBriefly(pool.Protocol)
	d.rebuilds(pool.Protocol)
	memberAt(pool, member.Endpoint()).Enabled = enabled
	d.touch(pool, member)
	d.misbuilt[pool.Protocol] = true
	d.m.Change(plan.Update, "member %s in pool %s: %s", memberLabel(member), nameOf(pool.Common), state)
	call := api.MembersOf(pool.ID).Update(member.ID, api.Settings{Enabled: &enabled})
	step := plan.Step{Text: fmt.Sprintf("%s %s in %s", verb, memberLabel(member), nameOf(pool.Common))}
	if now := running(d.lb, member.ID); enabled || pool.Monitor == nil || (now != nil && now.InOVN && now.Backend == nil) {
		d.call(call, step, "", nil)
		return
	}
	d.endangered[slot{pool.Protocol, member.Address}] = true
	step.Grace = probeEventWait
	d.call(call, step, awaitedProbeEnd, probeEnded(member.ID))
	d.m.endsProbe(probe{pool.Protocol, member.Endpoint()})
}

// awaitProbes holds the plan until the members answer, so that working ones are not removed in favour of dead ones.
// With anyOne, one answer is enough.
func (d *draft) awaitProbes(pool *api.PoolTree, members []api.Member, anyOne bool) {
	if len(members) == 0 {
		return
	}
	sources := d.m.Cloud.Sources
	if pool.Monitor == nil || !sources.NB.Current(row.PartsNorth) || !sources.SB.Current(row.PartsSouth) {
		d.m.Risk(plan.Risk{Name: plan.RiskUnprobed, Text: fmt.Sprintf(
			"Nothing shows that the new members of %s answer: that takes a monitor, and both OVN databases.", nameOf(pool.Common))})
		return
	}
	d.m.Step(plan.Step{
		Text:         fmt.Sprintf("wait until the new members of %s answer OVN's probes", nameOf(pool.Common)),
		Subject:      d.ref,
		ExpectedWait: probeTime(pool.Monitor.Timing),
		Until: func(state plan.State) []string {
			var silent []string
			for _, member := range members {
				if now := running(d.seen(state), state.ID(member.ID)); now == nil || now.Probe != cloud.ProbeOnline {
					silent = append(silent, memberLabel(member)+" does not answer its probe, so the old members stay")
				} else if anyOne {
					return nil
				}
			}
			return silent
		},
	})
}

// serves reports whether a member may be getting traffic now.
func (d *draft) serves(member api.Member) bool {
	now := running(d.lb, member.ID)
	return now != nil && now.Wanted && d.traffic(now) != cloud.No
}

func (d *draft) traffic(member *cloud.Member) cloud.Answer {
	if d.followed == nil {
		d.followed = service.FollowBalancer(d.m.Cloud, d.lb)
	}
	return d.followed.Pool(member.Pool.ID).Member(member.ID).Traffic
}

// moveMembers changes ports the only way that Octavia allows: it adds first, and removes once the new members answer.
func (d *draft) moveMembers(request plan.Request, pool *api.PoolTree, members []api.Member, port uint16) {
	members = slices.DeleteFunc(slices.Clone(members), func(member api.Member) bool { return member.Port == port })
	if len(members) == 0 {
		d.m.Note("Nothing to move: already on port %d.", port)
		return
	}
	var awaited []api.Member
	for _, member := range members {
		moved := member
		moved.Port = port
		if existing := memberAt(pool, moved.Endpoint()); existing != nil {
			moved = *existing
			d.m.Undo(addRequest(pool, member))
		} else {
			moved = d.addMember(pool, moved)
			d.m.Undo(memberRequest(plan.MemberSetPort, pool, moved).With(plan.FieldPort, strconv.Itoa(int(member.Port))).With(plan.FieldNoWait, strconv.FormatBool(!d.serves(member))))
		}
		if d.serves(member) && moved.Enabled {
			awaited = append(awaited, moved)
		}
	}
	d.awaitBeforeRemoving(request, pool, awaited, false)
	for _, member := range members {
		d.removeMember(pool, member)
	}
}

func (d *draft) awaitBeforeRemoving(request plan.Request, pool *api.PoolTree, awaited []api.Member, anyOne bool) {
	if !request.On(plan.FieldNoWait) {
		d.awaitProbes(pool, awaited, anyOne)
	} else if len(awaited) > 0 {
		d.m.Risk(plan.Risk{Name: plan.RiskUnprobed, Text: fmt.Sprintf("The old members of %s are removed whether or not the new ones answer.", nameOf(pool.Common))})
	}
}

func poolRequest(edit plan.Name, pool *api.PoolTree) plan.Request {
	return plan.Ask(edit).With(plan.FieldPool, string(pool.ID))
}

// memberRequest names a member by its address, which outlasts its id.
func memberRequest(edit plan.Name, pool *api.PoolTree, member api.Member) plan.Request {
	return poolRequest(edit, pool).With(plan.FieldMember, member.Endpoint().String())
}

// addRequest brings a member back as it was.
func addRequest(pool *api.PoolTree, member api.Member) plan.Request {
	request := memberRequest(plan.MemberAdd, pool, member).With(plan.FieldSubnet, string(member.Subnet)).
		With(plan.FieldName, string(member.Name)).With(fieldWeight, strconv.Itoa(member.Weight))
	if !member.Enabled {
		request = request.With(plan.FieldDisabled, "true")
	}
	return request
}

func capital(word string) string { return string(word[0]-'a'+'A') + word[1:] }
