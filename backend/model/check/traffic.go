package check

import (
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
)

var (
	listenerEmpty = &Rule{
		Code: "listener-no-backend", Severity: Critical, needs: north, wait: editWait,
		Title:       "A listener has no backend left",
		Explanation: "The pool of the listener has no member left, or none that gets traffic, so OVN drops every connection to it.",
		Cure:        "Bring a member back: check that each server runs, and its service. Probes skip security groups.",
	}
	backendOffline = &Rule{
		Code: "backend-offline", Severity: Warning, needs: north | south, wait: editWait,
		Title: "A backend does not answer its probe",
		Explanation: "OVN sends it no traffic until it answers again. The pool's other members carry its share. " +
			"When probing has only just begun, as after a repair, a healthy member can be offline for about a minute: " +
			"it asked for the probe address's MAC before OVN was ready, and keeps the wrong one until its ARP entry expires.",
		Cure: "Check that the server runs, its service, and its own firewall. Probes skip security groups.",
	}
	probeStale = &Rule{
		Code: "probe-stale", Severity: Warning, needs: north | south, wait: editWait,
		Title: "No running chassis probes a backend",
		Explanation: "The chassis that holds a member's port sends its probes. That chassis is not running, so the status stays " +
			"online and OVN goes on sending traffic there.",
		Cure: "Start ovn-controller on the members' host, or remove the members.",
	}

	trafficRules = []*Rule{listenerEmpty, backendOffline, probeStale}
)

func (j *judge) traffic(b *service.Balancer) {
	for _, listener := range b.Listeners {
		if listener.Health == cloud.Down && listener.Backends == 0 {
			j.emptyListener(b, listener).blamed(blame{
				site: site{id: b.ID}, reasons: []reach.Reason{reach.NoBackend, reach.NoListener}, port: listener.Port, protocol: reach.ProtocolNamed(listener.Protocol),
			})
		}
	}
	for member := range b.AllMembers() {
		j.unbuiltProbe(b.Facts(), member.Member)
		if !member.Wanted || member.Backend == nil || member.Backend.ProbeRow == nil {
			continue
		}
		probe := member.Backend.ProbeRow
		switch member.Probe {
		case cloud.ProbeOffline, cloud.ProbeError:
			j.offline(b, member)
		case cloud.ProbeUnknown:
			j.suspect(probeStale, member.Ref, "%s: nothing probes %s, whose status is stale", b.Name, member.Label()).
				because("Service_Monitor %s still says %s", probe.UUID, probe.Status).
				following(chassisDown(member.Backend.Prober))
		default:
		}
	}
}

func (j *judge) offline(b *service.Balancer, member *service.Member) {
	probe := member.Backend.ProbeRow
	s := j.suspect(backendOffline, member.Ref, "%s: %s in pool %s does not answer its probe", b.Name, member.Label(), member.Pool.Name).
		because("Service_Monitor %s is %s", probe.UUID, probe.Status).
		advise("Check the service at %s, and that the server's own firewall lets in %s port %d from %s. Probes skip security groups.",
			member.Address, member.Pool.Protocol, member.Address.Port(), member.Mapping.Have.Source).
		following(memberSilent(member.ID), causeKeyOf("empty", member.Pool.ID)).
		blamed(blame{
			site: site{b.ID, member.Address.Addr()}, reasons: []reach.Reason{reach.BackendOffline},
			port: member.Address.Port(), protocol: reach.ProtocolNamed(member.Pool.Protocol),
		})
	if cause := member.ProbeFault(); cause != nil {
		s.Summary += ": " + cause.Text()
		s.stoppedBy(cause).following(serverDown(member, cause)).causing(serverDown(member, cause)).curedAs(cause)
	}
}

func (j *judge) emptyListener(b *service.Balancer, listener *service.Listener) *suspect {
	pool := listener.Pool
	if listener.Deserted() {
		return j.suspect(listenerEmpty, listener.Ref, "%s: %s %d has no member left", b.Name, listener.Protocol, listener.Port).
			because("pool %s is empty", pool.Name).
			advise("Add a member to pool %s. If the port is meant to be closed, disable the listener.", pool.Name).
			following(poolStarved(pool.ID), poolStarved(b.ID))
	}
	s := j.suspect(listenerEmpty, listener.Ref, "%s: %s %d has no backend left", b.Name, listener.Protocol, listener.Port).
		because("none of the %s of pool %s gets traffic", text.Count(listener.Members, "enabled member"), pool.Name).
		following(poolStarved(pool.ID), poolStarved(b.ID)).causing(causeKeyOf("empty", pool.ID))
	if b.Asked != nil && !slices.ContainsFunc(pool.Members, func(member *service.Member) bool { return member.Backend != nil }) {
		s.needing(octavia) // only the record says that there should be any
	}
	for _, member := range pool.Members {
		if cause := member.ProbeFault(); cause != nil && member.Wanted {
			return s.stoppedBy(cause)
		}
	}
	return s
}
