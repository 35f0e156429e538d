package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Status is the health of a load balancer or a router, with what the two have in common.
type Status struct {
	*cloud.Common
	Health cloud.Health
	// Summary gives the reason for Health in a few words.
	Summary string
}

// Balancer is a load balancer with its health.
type Balancer struct {
	*service.Balancer
	Status
}

// Router is a router with its health.
type Router struct {
	*service.Router
	Status
}

// lower gives the object a worse health than it has, for a reason. A better or equal one changes nothing.
func (s *Status) lower(health cloud.Health, reason string) {
	if health < min(s.Health, cloud.Good) {
		s.Health, s.Summary = health, reason
	}
}

func (s *Status) lowerForFaults(faults service.Faults) {
	if len(faults) > 0 {
		s.lower(faults.Worst().Health, faults.Worst().Text)
	}
}

func (s *Status) lowerForDifferences(midEdit bool) {
	if i := slices.IndexFunc(s.Differences, s.Counts); i >= 0 && !midEdit {
		s.lower(cloud.Degraded, s.Differences[i].Text)
	} else if len(s.Unreadable) > 0 && s.Health > cloud.Degraded {
		s.Health, s.Summary = cloud.Unknown, "a part of it cannot be read"
	}
}

// lowerForWarning counts what is left unprotected, which only the rules see. warning is the summary of a finding, or empty.
func (s *Status) lowerForWarning(warning string) {
	if warning != "" {
		s.lower(cloud.Degraded, strings.TrimPrefix(warning, s.Name.String()+": "))
	}
}

func routerStatus(r *service.Router, sources *cloud.Sources, warning string) Status {
	s := Status{&r.Common, r.Uplinks, r.Why}
	if r.Headless && !r.OtherDrivers() {
		s.Health, s.Summary = min(s.Health, cloud.Degraded), "no first gateway"
	}
	if sources.RoutersCurrent() && !r.OtherDrivers() {
		s.lowerForDifferences(false)
	}
	s.lowerForFaults(r.Faults)
	if shut := r.Shut(); shut != nil {
		s.lower(cloud.Down, shut.Text)
	}
	s.lowerForWarning(warning)
	return s
}

// balancerStatus takes whether its differences are held back as part of an edit.
func balancerStatus(b *service.Balancer, sources *cloud.Sources, warning string, midEdit bool) Status {
	s := Status{Common: &b.Common, Health: cloud.Idle}
	switch {
	case b.Origin == cloud.OtherProvider || b.Origin == cloud.NotOpenStack:
		s.Summary = b.Whose() + ": left alone"
	case b.Origin == cloud.PortForwarding:
		s.Health, s.Summary = forwardingHealth(b, sources)
	case sources.NB.State == row.Stale:
		s.Health, s.Summary = cloud.Unknown, "OVN's data is stale"
	case !sources.BalancersCurrent():
		s.Health, s.Summary = cloud.Unknown, "OVN not read"
	default:
		s.Health, s.Summary = trafficHealth(b)
		if lost := lostMappings(b); lost > 0 {
			s.lower(cloud.Degraded, text.Count(lost, "wrong mapping"))
		}
		if hasError(b.Asked) {
			s.lower(cloud.Degraded, "a part of it is in ERROR")
		}
		s.lowerForFaults(b.Faults)
		s.lowerForDifferences(midEdit)
	}
	s.lowerForWarning(warning)
	return s
}

// trafficHealth is that of the worst listener.
func trafficHealth(b *service.Balancer) (cloud.Health, string) {
	worst := cmp.Or(b.WorstListener(), &service.Listener{Health: cloud.Idle})
	switch health, lost := worst.Health, lostMappings(b); {
	case health == cloud.Down && (worst.Backends == 0 || len(b.Faults) == 0):
		return health, fmt.Sprintf("%s %d has no backend", worst.Protocol, worst.Port)
	case health == cloud.Degraded && lost > 0:
		return health, text.Count(lost, "lost mapping")
	case health <= cloud.Degraded && len(b.Faults) > 0:
		return health, b.Faults.Worst().Text
	case health == cloud.Degraded && countMembers(b, (*service.Member).Drops) > 0:
		return health, "connections to " + text.Count(countMembers(b, (*service.Member).Drops), "member") + " fail"
	case health == cloud.Degraded:
		silent := countMembers(b, func(m *service.Member) bool { return m.Traffic == cloud.No })
		return health, text.Count(max(1, silent), "member") + " out of rotation"
	case health == cloud.Unknown && worst.Members == 0 && worst.Pool != nil:
		return health, fmt.Sprintf("Octavia is changing %s %d", worst.Protocol, worst.Port)
	case health == cloud.Unknown && countMembers(b, func(m *service.Member) bool { return m.Backend != nil && m.Backend.Sent == cloud.Unsure }) > 0:
		return health, "probes unknown"
	case health == cloud.Unknown:
		return health, "path unknown"
	case !b.Enabled():
		return health, "disabled"
	case health == cloud.Idle:
		return health, "no enabled member"
	}
	return cloud.Good, ""
}

// countMembers counts among those that should get traffic.
func countMembers(b *service.Balancer, counted func(*service.Member) bool) (count int) {
	for member := range b.AllMembers() {
		if member.Wanted && counted(member) {
			count++
		}
	}
	return count
}

func forwardingHealth(b *service.Balancer, sources *cloud.Sources) (cloud.Health, string) {
	switch {
	case !sources.PathsCurrent():
		return cloud.Unknown, "path unknown"
	case b.Members == 0:
		return cloud.Idle, "forwards no port"
	case len(b.Faults) > 0 && b.Serving == 0 && b.Faults.Worst().Health == cloud.Degraded:
		return cloud.Down, b.Faults.Worst().Text
	case len(b.Faults) > 0:
		return b.Faults.Worst().Health, b.Faults.Worst().Text
	case b.Serving < b.Members:
		return cloud.Unknown, "path unknown"
	}
	return cloud.Good, "forwards " + text.Count(b.Members, "port")
}

// lostMappings leaves out those that only members which are being changed need.
func lostMappings(b *service.Balancer) (lost int) {
	atRest := func(m *cloud.Member) bool { return !beingChanged(b, m.ID) }
	for _, r := range b.Rows {
		for _, mapping := range r.Mappings {
			if mapping.Lost() && (len(mapping.Refs) == 0 || slices.ContainsFunc(mapping.Refs, atRest)) {
				lost++
			}
		}
	}
	return lost
}

func hasError(tree *api.BalancerTree) bool {
	if tree == nil {
		return false
	}
	for object := range tree.Objects() {
		if object.Provisioning == api.Errored {
			return true
		}
	}
	return false
}
