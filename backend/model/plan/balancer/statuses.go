package balancer

// The provider rebuilds a row's vips from its cache of the members' statuses, and leaves out only those that are OFFLINE.
// Disabling a member sets that status, but when the member's probe then goes, most releases overwrite it with ERROR.
// The next rebuild, for any member of the row, would serve it again. So it is disabled a second time before that.

import (
	"net/netip"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
)

// probeEventWait is how long the provider is given to react to a probe's removal.
const probeEventWait = 3 * time.Second

// probe is what OVN probes. All members with the same one share it, in any pool or load balancer.
type probe struct {
	protocol api.Protocol
	endpoint netip.AddrPort
}

// probeEnded is the sign that the provider has overwritten the status of a member that was disabled.
func probeEnded(id api.ID) func(*cloud.Balancer, plan.State) bool {
	return func(lb *cloud.Balancer, state plan.State) bool {
		now := running(lb, state.ID(id))
		return now == nil || (now.Backend == nil && now.Cached == api.InError)
	}
}

const awaitedProbeEnd = "the provider's status update after the probe stops"

// endsProbe notes a step that may end a probe, in each of the plan's load balancers that has a disabled member behind it.
func (m *maker) endsProbe(ended probe) {
	for _, d := range m.drafts {
		if slices.ContainsFunc(d.allPools(), func(pool *api.PoolTree) bool {
			member := memberAt(pool, ended.endpoint)
			return pool.Protocol == ended.protocol && member != nil && !member.Enabled
		}) {
			d.endedProbes = append(d.endedProbes, ended)
		}
	}
}

// rebuilds comes before any step at which the provider rebuilds a row's vips, and puts the cached statuses right first:
// those that were found wrong, and those that the plan's earlier steps may have spoilt.
func (d *draft) rebuilds(protocol api.Protocol) {
	if !d.rebuilt[protocol] && len(d.disabledParts(protocol)) == 0 && len(d.statusCures(d.lb, protocol, anyMember)) > 0 {
		d.repeatSettings([]api.Protocol{protocol}, false)
	}
	d.rebuilt[protocol] = true
	for _, other := range d.m.drafts {
		other.disableAgainAfterProbes()
	}
}

func (d *draft) disableAgainAfterProbes() {
	ended := d.endedProbes
	d.endedProbes = nil
	if len(ended) == 0 || d.deleted {
		return
	}
	d.cureStep("disable it again, if the provider has forgotten that", func(lb *cloud.Balancer, _ plan.State) (cures []plan.Cure) {
		for _, p := range ended {
			if !hasDisabledPart(lb, p.protocol) {
				cures = append(cures, d.statusCures(lb, p.protocol, func(member *cloud.Member) bool { return member.Address == p.endpoint })...)
			}
		}
		return cures
	})
}

// repeatSettings adds the step that repeats settings until the provider's cache, and with served its vips too, agree with Octavia.
func (d *draft) repeatSettings(protocols []api.Protocol, served bool) {
	if len(protocols) == 0 {
		return
	}
	title := "tell the provider again which members are enabled"
	if served {
		title = "resend the settings until OVN serves exactly the enabled members"
	}
	d.cureStep(title, func(lb *cloud.Balancer, state plan.State) (cures []plan.Cure) {
		for _, protocol := range protocols {
			if !hasDisabledPart(lb, protocol) {
				cures = append(cures, d.statusCures(lb, protocol, anyMember)...)
			}
			if served && ((state.SeesOVN() && needsRebuild(lb, protocol)) || (!state.SeesOVN() && d.misbuilt[protocol])) {
				cures = append(cures, rebuildCure(lb, protocol)...)
			}
		}
		return cures
	})
}

// cureStep adds a step that runs only if there are cures to send.
func (d *draft) cureStep(title string, list func(*cloud.Balancer, plan.State) []plan.Cure) {
	cures := func(state plan.State) []plan.Cure {
		if lb := state.Cloud.Balancer(state.ID(d.ref.ID)); lb != nil {
			return list(lb, state)
		}
		return nil
	}
	d.m.Step(plan.Step{Text: title, Subject: d.ref, Cures: cures, OnlyIf: func(state plan.State) bool { return len(cures(state)) > 0 }})
}

func hasDisabledPart(lb *cloud.Balancer, protocol api.Protocol) bool {
	return slices.ContainsFunc(lb.Listeners, func(listener *cloud.Listener) bool { return listener.Protocol == protocol && !listener.Enabled }) ||
		slices.ContainsFunc(lb.Pools, func(pool *cloud.Pool) bool { return pool.Protocol == protocol && !pool.Enabled })
}

func anyMember(*cloud.Member) bool { return true }

// statusCures repeats the admin state of each chosen member whose cached status contradicts it.
//
// Each call rebuilds vips, and so serves any other member that is still to be cured. They come to rest only one at a
// time: first those that are not served, since no probe ends for them. A served one loses its probe, and comes round again.
func (d *draft) statusCures(lb *cloud.Balancer, protocol api.Protocol, chosen func(*cloud.Member) bool) []plan.Cure {
	// Twice is enough, unless a probe's news arrives late.
	const mostRepeats = 3
	var unserved, served []plan.Cure
	for member := range lb.AllMembers() {
		if member.Pool.Protocol != protocol || member.Asked == nil || !chosen(member) {
			continue
		}
		enabled := member.Asked.Enabled
		forgotten := !enabled && !d.returning[member.ID] && member.Cached != api.Offline && (member.InOVN || d.touched[member.ID])
		if !forgotten && (!member.Wanted || member.Cached != api.Offline) {
			continue
		}
		cure := plan.Cure{Call: api.MembersOf(member.Pool.ID).Update(member.ID, api.Settings{Enabled: &enabled})}
		if forgotten && member.InOVN {
			cure.Repeats = mostRepeats
		}
		if forgotten && member.Backend != nil && member.Pool.Probed() {
			cure.Until, cure.Grace = d.until(awaitedProbeEnd, probeEnded(member.ID)), probeEventWait
			served = append(served, cure)
		} else {
			unserved = append(unserved, cure)
		}
	}
	return append(unserved, served...)
}

// rebuildCure repeats a listener's admin state, which changes nothing, and makes the provider rebuild the row's vips.
func rebuildCure(lb *cloud.Balancer, protocol api.Protocol) []plan.Cure {
	for _, listener := range lb.Listeners {
		if listener.Protocol == protocol && listener.Asked != nil {
			return []plan.Cure{{Call: api.Listeners.Update(listener.ID, api.Settings{Enabled: new(listener.Enabled)})}}
		}
	}
	return nil
}

// needsRebuild reports whether a rebuild of the row's vips would bring them closer to what is asked.
func needsRebuild(lb *cloud.Balancer, protocol api.Protocol) bool {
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
