package join

import (
	"cmp"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
)

func (j *balancerJoin) backendOf(member *cloud.Member) *cloud.Backend {
	for _, listener := range member.Pool.Listeners {
		for backend := range j.lb.BackendsOf(member, listener) {
			return backend
		}
	}
	return nil
}

// underCheck reports whether a member is behind a monitored key, as it can be in an unmonitored pool after a change of default pool.
func (j *balancerJoin) underCheck(member *cloud.Member) bool {
	for _, listener := range member.Pool.Listeners {
		for backend := range j.lb.BackendsOf(member, listener) {
			if backend.Frontend.Check != nil {
				return true
			}
		}
	}
	return false
}

// judgeBackends applies northd's rules to each backend of a row.
func (j *balancerJoin) judgeBackends(r *cloud.Row) {
	for _, frontend := range r.Frontends {
		for _, backend := range frontend.Backends {
			backend.Sent = cloud.Yes
			if frontend.Check != nil {
				j.judgeProbed(backend, r.Mapping(backend.Address.Addr()), r.Protocol)
			}
			if !j.loaded.balancers.current {
				backend.Sent = cloud.Unsure
			}
		}
	}
}

func (j *balancerJoin) judgeProbed(backend *cloud.Backend, mapping *cloud.Mapping, protocol api.Protocol) {
	unusable := slices.Contains([]cloud.MappingState{cloud.MappingMissing, cloud.MappingBadKey, cloud.MappingMalformed, cloud.MappingPortGone}, mapping.State)
	if unusable || (backend.Address.Addr().Is6() && !j.Northd.ProbesIPv6()) {
		backend.Probe, backend.Sent = cloud.NoProbe, cloud.AnswerOf(!j.Northd.DropsUnmapped())
		return
	}
	if mapping.PortDisabled && j.Northd.DropsUnmapped() {
		backend.Probe, backend.Sent = cloud.NoProbe, cloud.No
		return
	}
	probe := j.Probe(mapping.Have.Port, backend.Address, protocol)
	if probe != nil {
		backend.ProbeRow, backend.Prober = probe, text.Name(probe.Chassis)
		if backend.Prober == "" { // the column came with OVN 24.03
			backend.Prober = j.BoundTo(mapping.Have.Port)
		}
	}
	switch {
	case !j.loaded.balancers.probes:
		backend.Probe, backend.Sent = cloud.ProbeUnknown, cloud.Unsure
	case probe == nil:
		backend.Probe, backend.Sent = cloud.ProbePending, cloud.Unsure
	case probe.Status == "":
		backend.Probe = cloud.ProbePending
	case probe.Status == string(cloud.ProbeOffline):
		backend.Probe, backend.Sent = cloud.ProbeOffline, cloud.No
	case probe.Status != string(cloud.ProbeOnline):
		backend.Probe, backend.Sent = cloud.ProbeError, cloud.No
	case j.tracker.Chassis.None() || (backend.Prober != "" && !j.running(backend.Prober)):
		backend.Probe, backend.Sent = cloud.ProbeUnknown, cloud.Unsure // nobody is left to turn it offline
	default:
		backend.Probe = cloud.ProbeOnline
	}
}

func (j *balancerJoin) judgeMembers() {
	for _, pool := range j.lb.Pools {
		switched := j.switched(pool)
		for _, member := range pool.Members {
			member.Switched = switched
			if member.Asked == nil && member.Cached != api.Offline && (member.Backend != nil || switched != "") {
				member.Enabled = cloud.Yes
			}
			member.Wanted = member.Enabled == cloud.Yes && switched == ""
			switch {
			case member.Backend != nil:
				member.Probe, member.Sent = member.Backend.Probe, member.Backend.Sent
			case j.loaded.balancers.current:
				member.Sent = cloud.No
			}
			j.locate(member)
			if member.Backend == nil && pool.Monitor != nil {
				member.Probe = cloud.NoProbe
				if !j.loaded.balancers.current {
					member.Probe = cloud.ProbeUnknown
				}
			}
		}
	}
}

func (j *balancerJoin) locate(member *cloud.Member) {
	if member.Target.Port != "" {
		member.Host = j.BoundTo(member.Target.Port)
	}
	if member.Backend == nil || member.Sent == cloud.No {
		return
	}
	member.Host = cmp.Or(member.Host, member.Backend.Prober)
	if member.Host != "" && j.loaded.balancers.probes {
		host := j.tracker.Chassis.Named(member.Host)
		member.Stranded = host == nil || host.Lost()
	}
}

func (j *balancerJoin) switched(pool *cloud.Pool) string {
	switch {
	case !j.lb.Enabled():
		return "its load balancer is disabled"
	case !pool.Enabled:
		return "its pool is disabled"
	case len(pool.Listeners) == 0:
		return "its pool has no listener"
	}
	for _, listener := range pool.Listeners {
		if listener.Enabled {
			return ""
		}
	}
	return "its listener is disabled"
}
