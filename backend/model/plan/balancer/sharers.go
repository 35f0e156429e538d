package balancer

import (
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
)

// probeTime is how long a new probe takes to call a member online.
func probeTime(timing api.Timing) time.Duration {
	return time.Duration(timing.Delay*(timing.RetriesUp+1)+timing.Timeout) * time.Second
}

// awaitSharers makes a member's removal last until the members that stay at its address in its pool are safe.
//
// Every provider deletes their mapping. If northd sees that gap, it makes their probes anew, and providers with the fix
// for LP 2112110 mark them OFFLINE until those answer. The next removal would then drop them from vips.
func (d *draft) awaitSharers(pool *api.PoolTree, leaving api.Member) (grace time.Duration, shown func(*cloud.Balancer, plan.State) bool) {
	removed := inOVN(leaving.ID, false)
	sharers := slices.DeleteFunc(slices.Clone(pool.Details), func(other api.Member) bool { return other.Address != leaving.Address || !other.Enabled })
	if pool.Monitor == nil || len(sharers) == 0 || d.provider == cloud.EarlyProvider {
		return 0, removed
	}
	return probeTime(pool.Monitor.Timing) + probeEventWait, func(lb *cloud.Balancer, state plan.State) bool {
		return removed(lb, state) && !slices.ContainsFunc(sharers, func(sharer api.Member) bool {
			now := running(lb, state.ID(sharer.ID))
			// A new probe beside an ONLINE status means that the provider has not yet reacted to the old probe's end.
			return now != nil && now.Backend != nil && (now.Cached == api.Offline || (now.Probe == cloud.ProbePending && now.Cached == api.Online))
		})
	}
}
