package check

import (
	"iter"
	"strconv"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
)

var (
	octaviaError = &Rule{
		Code: "octavia-error", Severity: Warning, needs: octavia,
		Title:       "An object's provisioning status is ERROR",
		Explanation: "The provider failed at its last edit of the object, which may be half applied in OVN.",
		Cure:        "Find the cause in the log of Octavia's driver agent or API. Then delete the object, and create it again.",
	}
	octaviaStuck = &Rule{
		Code: "octavia-stuck", Severity: Warning, needs: octavia, wait: LongestWait,
		Title: "An object is stuck in a PENDING state",
		Explanation: "The provider takes seconds for an edit. It has crashed in this one, or its report was lost, " +
			"and Octavia refuses further edits until the state changes.",
		Cure: "Find the cause in the log of Octavia's driver agent or API. If the work is not going on, " +
			"run the finding's SQL statements in Octavia's database; the API has no such call. For a pool alone, run `ovnsight lb resync`.",
	}
	persistenceBroken = &Rule{
		Code: "persistence-broken", Severity: Warning, needs: north, wait: editWait,
		Title: "Session persistence in OVN is not what was asked",
		Explanation: "The provider writes affinity_timeout=None when persistence is turned on without a timeout, " +
			"and clients do not " +
			"stick. The option covers every pool of a protocol, goes when any of them is deleted, and stays when persistence is turned off.",
		Varies: "info where no pool asks for persistence",
		Cure:   "Set or remove `options:affinity_timeout` with `ovn-nbctl`. The provider's next edit of a pool may undo that.",
	}

	octaviaRules = []*Rule{octaviaError, octaviaStuck, persistenceBroken}
)

func inError(id api.ID) causeKey { return causeKeyOf("error", id) }

// records yields each part of a load balancer that Octavia has a record of, from the top down.
func records(b *cloud.Balancer) iter.Seq2[cloud.Ref, api.Common] {
	return func(yield func(cloud.Ref, api.Common) bool) {
		more := b.Asked != nil && yield(b.Ref(), b.Asked.Common)
		for _, listener := range b.Listeners {
			more = more && (listener.Asked == nil || yield(listener.Ref, listener.Asked.Common))
		}
		for _, pool := range b.Pools {
			more = more && (pool.Asked == nil || yield(pool.Ref, pool.Asked.Common))
			more = more && (pool.Monitor == nil || pool.Monitor.Asked == nil || yield(pool.Monitor.Ref, pool.Monitor.Asked.Common))
			for _, member := range pool.Members {
				more = more && (member.Asked == nil || yield(member.Ref, member.Asked.Common))
			}
		}
	}
}

// provisioning gives one finding for all that is pending in a load balancer: one edit locks every object above its own.
func (j *judge) provisioning(b *cloud.Balancer) {
	var stuck *suspect
	for object, record := range records(b) {
		switch {
		case record.Provisioning == api.Errored:
			j.suspect(octaviaError, object, "%s: %s %s is in ERROR", b.Name, object.Kind, object.Name).
				because("%s %s has provisioning_status ERROR", object.Kind, object.ID).causing(inError(object.ID))
		case record.Provisioning.Pending() && b.Pending && b.Asked.Busy():
			if stuck == nil {
				stuck = j.suspect(octaviaStuck, b.Ref(), "%s: %s %s is still in %s", b.Name, object.Kind, object.Name, record.Provisioning)
				if statements := b.Asked.UnlockSQL(); statements != "" {
					stuck.advise("Unless the provider's log shows that it is still at work, run this in Octavia's database: %s", statements)
				}
			}
			stuck.because("%s %s has provisioning_status %s", object.Kind, object.ID, record.Provisioning)
		case object.Kind == cloud.KindPool && b.Asked.LeftPending(record): // a listener in that state blocks nothing
			j.suspect(octaviaStuck, object, "%s: pool %s is still in %s", b.Name, object.Name, record.Provisioning).
				because("Octavia refuses edits of its members and monitor, although the load balancer is not PENDING").
				fixedBy(onBalancer(plan.BalancerResync, b))
		}
	}
}

func (j *judge) persistence(b *cloud.Balancer) {
	const option, usualTimeout = "affinity_timeout", "360"
	for _, r := range b.Rows {
		var asking *cloud.Pool
		for _, pool := range b.Pools {
			if pool.Row == r && pool.Asked != nil && pool.Asked.Persistence != nil {
				asking = pool
			}
		}
		value, set := r.Raw.Options[option]
		seconds, err := strconv.Atoi(value)
		sticks := err == nil && seconds > 0
		var s *suspect
		switch {
		case b.Asked != nil && asking == nil && set:
			s = j.suspect(persistenceBroken, b.Ref(), "%s: no %s pool asks for session persistence, but OVN has the option", b.Name, r.Protocol).
				rated(Info).advise("%s", text.Command("ovn-nbctl", "remove", "Load_Balancer", r.Raw.UUID.String(), "options", option))
		case !sticks && (set || asking != nil):
			s = j.suspect(persistenceBroken, b.Ref(), "%s: session persistence is on for %s, but clients do not stick", b.Name, r.Protocol).
				advise("%s", text.Command("ovn-nbctl", "set", "Load_Balancer", r.Raw.UUID.String(), "options:"+option+"="+usualTimeout))
		default:
			continue
		}
		s.about("%s", r.Raw.UUID).because("options:%s of row %s is %q", option, r.Raw.UUID, value)
		if b.Asked != nil {
			s.needing(octavia)
		}
	}
}
