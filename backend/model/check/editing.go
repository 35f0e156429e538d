package check

import (
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/service"
	"ovnsight/ovn/row"
)

// BeingChanged is why a member is not expected to get traffic while Octavia adds, removes or switches it.
const BeingChanged = "Octavia is changing it"

// withoutEdits returns a load balancer in which the members that an edit has yet to finish with are not counted as faults.
// Every other member is judged as ever. An edit that does not end becomes a finding, which lowers the health again.
// lagging is whether its record has only just come to rest, and may not have caught up with OVN.
func withoutEdits(b *service.Balancer, sources *cloud.Sources, lagging bool) *service.Balancer {
	if b.Asked == nil || sources.API.State != row.Live {
		return b
	}
	busy := b.Asked.Busy()
	lagging = lagging || busy || b.Edited && !b.Confirmed
	changing := func(m *service.Member) bool {
		if !m.Wanted || m.Traffic == cloud.Yes {
			return false
		}
		// Only the provider takes a member off its list, or marks it as offline there.
		withdrawn := m.Backend == nil && (!m.InOVN || m.Cached == api.Offline)
		return lagging && withdrawn || m.Asked != nil && m.Asked.Provisioning.Pending()
	}
	empty := func(l *service.Listener) bool { return busy && l.Deserted() }
	if countMembers(b, changing) == 0 && !slices.ContainsFunc(b.Listeners, empty) {
		return b
	}
	rest := *b
	rest.Members -= countMembers(b, changing)
	rest.Pools, rest.Listeners = slices.Clone(b.Pools), slices.Clone(b.Listeners)
	for i, pool := range b.Pools {
		rest.Pools[i] = &service.Pool{Pool: pool.Pool, Members: slices.Clone(pool.Members)}
		for k, member := range pool.Members {
			if changing(member) {
				followed, facts := *member, *member.Member
				followed.Member, facts.Wanted, facts.Switched = &facts, false, BeingChanged
				rest.Pools[i].Members[k] = &followed
			}
		}
	}
	for i, listener := range b.Listeners {
		if listener.Pool != nil && listener.Health != cloud.Idle && (empty(listener) || slices.ContainsFunc(listener.Pool.Members, changing)) {
			rest.Listeners[i] = recounted(*listener, rest.Pool(listener.Pool.ID))
		}
	}
	return &rest
}

// recounted judges a listener by those of its members that are still wanted. With none, nothing is known of it.
func recounted(listener service.Listener, pool *service.Pool) *service.Listener {
	listener.Pool, listener.Members, listener.Health = pool, 0, cloud.Good
	unsure := 0
	for _, member := range pool.Members {
		if member.Wanted {
			listener.Members++
		}
		if member.Wanted && member.Traffic == cloud.Unsure {
			unsure++
		}
	}
	switch {
	case listener.Members > 0 && listener.Serving+unsure == 0:
		listener.Health = cloud.Down
	case listener.Serving+unsure < listener.Members:
		listener.Health = cloud.Degraded
	case unsure > 0 || listener.Members == 0:
		listener.Health = cloud.Unknown
	}
	return &listener
}

// atWork reports whether Octavia is editing a load balancer of a running cloud, or is stuck at it.
func atWork(b *service.Balancer, sources *cloud.Sources) bool {
	return b.Origin == cloud.OVNProvider && b.Asked != nil && b.Asked.Busy() && sources.API.State == row.Live && sources.NB.State == row.Live
}

// statusAtWork is for a single look, which cannot tell an edit from one that is stuck. What stops traffic counts, and
// the warnings do not, since every edit passes through some.
func statusAtWork(b *service.Balancer, sources *cloud.Sources) Status {
	s := balancerStatus(b, sources, "", true)
	s.lower(cloud.Unknown, "Octavia is editing it; check tells whether that is stuck")
	return s
}

// onlyRestarting reports whether a running cloud's router has no warning but for BFD sessions that have yet to come up,
// as after every move of a gateway. A single look cannot tell whether they will, so their gateways stay unknown.
func onlyRestarting(r *service.Router, sources *cloud.Sources, warnings []warning) bool {
	other := func(w warning) bool { return w.code != bfdNotUp.Code && w.code != bfdUnproven.Code }
	return sources.NB.State == row.Live && r.Uplinks == cloud.Unknown && len(warnings) > 0 && !slices.ContainsFunc(warnings, other)
}

// beingChanged reports whether withoutEdits has set a member aside.
func beingChanged(b *service.Balancer, id api.ID) bool {
	member := b.Member(id)
	return member != nil && member.Switched == BeingChanged
}
