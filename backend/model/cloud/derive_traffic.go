package cloud

import (
	"fmt"
	"iter"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// keysOf yields the keys of vips under which a listener should serve an address: one for each VIP of its family.
func (j *joining) keysOf(listener *Listener, address netip.Addr) iter.Seq[netip.AddrPort] {
	return func(yield func(netip.AddrPort) bool) {
		for _, vip := range j.lb.VIPs {
			if vip.Address.Is4() == address.Is4() && !yield(netip.AddrPortFrom(vip.Address, listener.Port)) {
				return
			}
		}
	}
}

// backendsOf yields a member's entries under one listener.
func (j *joining) backendsOf(member *Member, listener *Listener) iter.Seq[*Backend] {
	return func(yield func(*Backend) bool) {
		if member.Pool.Row == nil {
			return
		}
		for key := range j.keysOf(listener, member.Address.Addr()) {
			if frontend := member.Pool.Row.Frontend(key); frontend != nil {
				if backend := frontend.Backend(member.Address); backend != nil && !yield(backend) {
					return
				}
			}
		}
	}
}

func (j *joining) backendOf(member *Member) *Backend {
	for _, listener := range member.Pool.Listeners {
		for backend := range j.backendsOf(member, listener) {
			return backend
		}
	}
	return nil
}

// underCheck reports whether a member is behind a monitored key, as it can be in an unmonitored pool after a change of default pool.
func (j *joining) underCheck(member *Member) bool {
	for _, listener := range member.Pool.Listeners {
		for backend := range j.backendsOf(member, listener) {
			if backend.Frontend.Check != nil {
				return true
			}
		}
	}
	return false
}

// judgeBackends applies northd's rules to each backend of a row.
func (j *joining) judgeBackends(r *Row) {
	for _, frontend := range r.Frontends {
		for _, backend := range frontend.Backends {
			backend.Traffic = Yes
			if frontend.Check != nil {
				j.judgeProbed(backend, r.Mapping(backend.Address.Addr()), r.Protocol)
			}
			if !j.loaded.balancers.current {
				backend.Traffic = Unsure
			}
		}
	}
}

func (j *joining) judgeProbed(backend *Backend, mapping *Mapping, protocol api.Protocol) {
	unusable := slices.Contains([]MappingState{MappingMissing, MappingBadKey, MappingMalformed, MappingPortGone}, mapping.State)
	if unusable || (backend.Address.Addr().Is6() && !j.northd.ProbesIPv6()) {
		backend.Probe, backend.Traffic = NoProbe, AnswerOf(!j.northd.DropsUnmapped())
		return
	}
	if mapping.PortDisabled && j.northd.DropsUnmapped() {
		backend.Probe, backend.Traffic = NoProbe, No
		return
	}
	probe := j.probe(mapping.Have.Port, backend.Address, protocol)
	if backend.ProbeRow = probe; probe != nil {
		if backend.Prober = text.Name(probe.Chassis); backend.Prober == "" { // the column came with OVN 24.03
			j.read(about(aboutSwitchPort, mapping.Have.Port))
			backend.Prober = j.boundTo(mapping.Have.Port)
		}
	}
	switch {
	case !j.loaded.balancers.probes:
		backend.Probe, backend.Traffic = ProbeUnknown, Unsure
	case probe == nil:
		backend.Probe, backend.Traffic = ProbePending, Unsure
	case probe.Status == "":
		backend.Probe = ProbePending
	case probe.Status == string(ProbeOffline):
		backend.Probe, backend.Traffic = ProbeOffline, No
	case probe.Status != string(ProbeOnline):
		backend.Probe, backend.Traffic = ProbeError, No
	case len(j.chassis.rows) == 0 || (backend.Prober != "" && !j.alive(backend.Prober)):
		backend.Probe, backend.Traffic = ProbeUnknown, Unsure // nobody is left to turn it offline
	default:
		backend.Probe = ProbeOnline
	}
}

func (j *joining) judgeMembers() {
	for _, pool := range j.lb.Pools {
		switched := j.switched(pool)
		for _, member := range pool.Members {
			member.Switched = switched
			if member.Asked == nil && member.Cached != api.Offline && (member.Backend != nil || switched != "") {
				member.Enabled = Yes
			}
			member.Wanted = member.Enabled == Yes && switched == ""
			switch {
			case member.Backend != nil:
				member.Probe, member.Traffic = member.Backend.Probe, member.Backend.Traffic
			case j.loaded.balancers.current:
				member.Traffic = No
			}
			if member.Backend == nil && pool.Monitor != nil {
				member.Probe = NoProbe
				if !j.loaded.balancers.current {
					member.Probe = ProbeUnknown
				}
			}
		}
	}
}

func (j *joining) switched(pool *Pool) string {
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

func (j *joining) judgeListener(listener *Listener) {
	listener.Health = Idle
	if listener.Pool == nil || !listener.Enabled {
		return
	}
	unsure := 0
	for _, member := range listener.Pool.Members {
		if !member.Wanted {
			continue
		}
		traffic := Unsure
		if j.loaded.balancers.current {
			traffic = No
		}
		for backend := range j.backendsOf(member, listener) {
			traffic = backend.Traffic
			break
		}
		listener.Members, listener.Backends = listener.Members+1, listener.Backends+countIf(traffic != No)
		switch both(traffic, member.Path) {
		case Yes:
			listener.Serving++
		case Unsure:
			unsure++
		case No:
		}
	}
	switch {
	case j.loaded.balancers.current && j.lb.Enabled() && listener.Deserted():
		listener.Health = Down
	case listener.Members == 0:
	case listener.Serving+unsure == 0:
		listener.Health = Down
	case listener.Serving+unsure < listener.Members:
		listener.Health = Degraded
	case unsure > 0:
		listener.Health = Unknown
	default:
		listener.Health = Good
	}
}

// judge sums the load balancer up.
func (j *joining) judge() {
	lb := j.lb
	if lb.Origin == PortForwarding {
		j.judgeForwardings()
		return
	}
	lb.Health = Idle
	switch lb.Origin {
	case OtherProvider:
		lb.Summary = fmt.Sprintf("provider %s: left alone", lb.Asked.Provider)
		return
	case NotOpenStack:
		lb.Summary = "not OpenStack's: left alone"
		return
	case OVNProvider, PortForwarding:
	}
	var worst *Listener
	for _, listener := range lb.Listeners {
		j.judgeListener(listener)
		if listener.Health < lb.Health {
			lb.Health, worst = listener.Health, listener
		}
	}
	silent := 0
	for member := range lb.AllMembers() {
		if member.Traffic = both(member.Traffic, member.Path); member.Wanted {
			lb.Members++
			lb.Serving += countIf(member.Traffic == Yes)
			silent += countIf(member.Traffic == No)
		}
	}
	lb.Summary = j.summary(worst, silent)
	if !j.loaded.balancers.current {
		lb.Health = Unknown
		return
	}
	if lb.Health > Degraded && j.faultyMappings() > 0 {
		lb.Health, lb.Summary = Degraded, text.Count(j.faultyMappings(), "wrong mapping")
	}
	if lb.Health > Degraded && j.errored() {
		lb.Health, lb.Summary = Degraded, "a part of it is in ERROR"
	}
	lb.weighFaults()
	lb.weigh()
}

func (j *joining) summary(worst *Listener, silent int) string {
	lb := j.lb
	switch {
	case j.sources.NB.State == row.Stale:
		return "OVN's data is stale"
	case !j.loaded.balancers.current:
		return "OVN not read"
	case lb.Health == Down && worst.Backends > 0 && len(lb.Faults) > 0:
		return lb.worstFault().Text
	case lb.Health == Down:
		return fmt.Sprintf("%s %d has no backend", worst.Protocol, worst.Port)
	case lb.Health == Degraded && j.faultyMappings() > 0:
		return text.Count(j.faultyMappings(), "lost mapping")
	case lb.Health == Degraded && len(lb.Faults) > 0:
		return lb.worstFault().Text
	case lb.Health == Degraded:
		return text.Count(max(1, silent), "member") + " without traffic"
	case lb.Health == Unknown:
		return j.whyUnknown()
	case !lb.Enabled():
		return "disabled"
	case lb.Health == Idle:
		return "no enabled member"
	}
	return ""
}

func (j *joining) whyUnknown() string {
	for member := range j.lb.AllMembers() {
		if member.Wanted && member.Backend != nil && member.Backend.Traffic == Unsure {
			return "probes unknown"
		}
	}
	return "path unknown"
}

func (j *joining) faultyMappings() int {
	faulty := 0
	for _, r := range j.lb.Rows {
		for _, mapping := range r.Mappings {
			faulty += countIf(mapping.Lost())
		}
	}
	return faulty
}

func (j *joining) errored() bool {
	if j.lb.Asked == nil {
		return false
	}
	for object := range j.lb.Asked.Objects() {
		if object.Provisioning == api.Errored {
			return true
		}
	}
	return false
}

func countIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
