package check

import (
	"fmt"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

const (
	repairCure = "Run `ovnsight repair`. If the subnet's probe port has gone too, `ovnsight monitor recreate` brings back both."
	dropVaries = "warning on an OVN that serves such a backend unprobed (up to 22.03.1, and 22.06.0); " +
		"info while no served backend needs the mapping"
)

var (
	mappingMissing = &Rule{
		Code: "mapping-missing", Severity: Critical, needs: north, wait: editWait,
		Title: "A monitored backend has no port mapping",
		Explanation: "OVN drops a monitored backend that has no entry in ip_port_mappings, while Octavia goes on " +
			"showing it ONLINE. " +
			"Members at one address share the entry, and the provider deletes it when any of them goes.",
		Varies: "warning on an OVN that serves such a backend unprobed (up to 22.03.1, and 22.06.0)",
		Cure:   repairCure + " `ovnsight guard` prevents it.", Reference: "LP 2051172, LP 2072754",
	}
	mappingMisspelled = &Rule{
		Code: "mapping-misspelled", Severity: Critical, Varies: dropVaries, needs: north, wait: editWait,
		Title: "A mapping's key is spelled in a way that OVN does not look up",
		Explanation: "OVN looks an IPv6 mapping up in its shortest form, in brackets. Some providers left the brackets out, " +
			"so the backend counts as having no mapping.",
		Cure: repairCure, Reference: "LP 2055876",
	}
	mappingMalformed = &Rule{
		Code: "mapping-malformed", Severity: Critical, Varies: dropVaries, needs: north, wait: editWait,
		Title: "A mapping's value is not PORT:SOURCE",
		Explanation: "OVN ignores a mapping that it cannot split into a port and a source address, so the backend " +
			"counts as having none.",
		Cure: repairCure,
	}
	mappingPortGone = &Rule{
		Code: "mapping-port-gone", Severity: Critical, Varies: dropVaries, needs: north, wait: editWait,
		Title: "A mapping names a port that no longer exists",
		Explanation: "The member's port was deleted, and another port now has its address. The mapping still names the old one, " +
			"so OVN drops the backend.",
		Cure: repairCure, Reference: "LP 1989460",
	}
	mappingWrongPort = &Rule{
		Code: "mapping-wrong-port", Severity: Critical, needs: north, wait: editWait,
		Title: "A mapping sends the probes to another port",
		Explanation: "The probes go to a port that does not have the member's address. A TCP member turns offline " +
			"although it is healthy; " +
			"a UDP member stays online although it may be dead.",
		Varies: "warning for UDP; info while no served backend needs the mapping", Cure: repairCure,
	}
	mappingSourceGone = &Rule{
		Code: "mapping-source-gone", Severity: Warning, needs: north, wait: editWait,
		Title: "A mapping's probe port is gone",
		Explanation: "Probes still leave from the deleted port's address, and OVN answers ARP for it. " +
			"Neutron may give that address to a new port, whose traffic OVN would then hijack.",
		Varies: "info while no served backend needs the mapping", Cure: repairCure,
	}
	mappingOldSource = &Rule{
		Code: "mapping-old-source", Severity: Info, needs: north, wait: editWait,
		Title: "Probes share the metadata port's address",
		Explanation: "The subnet has a probe port, but this mapping predates it. Sharing the address can disturb " +
			"the metadata service.",
		Cure: "Run `ovnsight repair`.", Reference: "LP 2004238",
	}
	mappingContested = &Rule{
		Code: "mapping-contested", Severity: Warning, needs: north, wait: editWait,
		Title: "Members on different networks share one address",
		Explanation: "A row has one mapping for each address, so only one of these members is probed, " +
			"and its result decides the traffic of all of them.",
		Cure: "Give one of the members another address, or move it to another load balancer.",
	}
	mappingSurplus = &Rule{
		Code: "mapping-surplus", Severity: Info, needs: north, wait: editWait,
		Title:       "No monitored member uses a mapping",
		Explanation: "It does not affect traffic. It keeps the provider from deleting the subnet's probe port.",
		Cure:        "Run `ovnsight repair`.",
	}

	mappingRules = []*Rule{
		mappingMissing, mappingMisspelled, mappingMalformed, mappingPortGone, mappingWrongPort,
		mappingSourceGone, mappingOldSource, mappingContested, mappingSurplus,
	}
)

// mappingFaults gives each faulty state its rule, and the words for an address in that state.
var mappingFaults = map[cloud.MappingState]struct {
	rule  *Rule
	words string
}{
	cloud.MappingMissing:    {mappingMissing, "has no port mapping"},
	cloud.MappingBadKey:     {mappingMisspelled, "has a misspelled port mapping"},
	cloud.MappingMalformed:  {mappingMalformed, "has a malformed port mapping"},
	cloud.MappingPortGone:   {mappingPortGone, "is mapped to a deleted port"},
	cloud.MappingWrongPort:  {mappingWrongPort, "is mapped to the wrong port"},
	cloud.MappingSourceGone: {mappingSourceGone, "is probed from a deleted probe port"},
	cloud.MappingOldSource:  {mappingOldSource, "is probed from the metadata port"},
}

// entry is one mapping in its place.
type entry struct {
	*cloud.Mapping
	balancer *cloud.Balancer
	row      *cloud.Row
}

func (j *judge) mappings(b *cloud.Balancer, r *cloud.Row) {
	for _, m := range r.Mappings {
		e := entry{m, b, r}
		switch {
		case m.Removable():
			j.onEntry(mappingSurplus, e, "has a port mapping that no monitored member uses").fixedBy(onBalancer(plan.Repair, b))
		case m.Need == cloud.Surplus:
		case !m.State.Faulty():
			j.soundMapping(e)
		case e.unmappable() && e.Want.Obstacle == cloud.PortUnaddressed:
			j.unsecured(e)
		case e.unmappable(): // see membersWithoutPort
		case m.Need == cloud.Required:
			j.faultyMapping(e)
		case m.State != cloud.MappingMissing && m.Restorable():
			fault := mappingFaults[m.State]
			j.onEntry(fault.rule, e, fault.words).rated(Info).fixedBy(onBalancer(plan.Repair, b))
		}
	}
}

func (j *judge) soundMapping(e entry) {
	if e.Need != cloud.Required {
		return
	}
	if e.Contested {
		s := j.onEntry(mappingContested, e, "belongs to members on different networks")
		for _, member := range e.Refs {
			s.because("member %s is port %s on subnet %s", member.Label(), member.Target.Port, member.Subnet)
		}
	}
}

func (j *judge) faultyMapping(e entry) {
	fault := mappingFaults[e.State]
	s := j.onEntry(fault.rule, e, fault.words)
	switch {
	case e.State == cloud.MappingWrongPort && e.row.Protocol == api.UDP:
		s.rated(Warning)
	case e.State == cloud.MappingWrongPort:
		e.starves(s)
	case fault.rule.Severity == Critical:
		j.dropped(s, e)
	}
	monitored := slices.IndexFunc(e.Refs, func(member *cloud.Member) bool { return member.Pool.Probed() })
	switch {
	case e.Restorable():
		s.because("it should be %s = %s", cloud.MappingKey(e.Address), e.Want.Value()).fixedBy(onBalancer(plan.Repair, e.balancer))
	case e.Want.Obstacle == cloud.NoProbePort && monitored >= 0:
		s.because("it cannot be written: %s", e.Want.Obstacle).fixedBy(onPool(plan.MonitorRecreate, e.Refs[monitored].Pool.ID))
	default:
		s.because("it cannot be written: %s", e.Want.Obstacle).
			advise("Remove the member, and add it again with the subnet that it is on.")
	}
}

// onEntry records a finding about one address of a row, with the row's entry and its users as evidence.
func (j *judge) onEntry(rule *Rule, e entry, words string) *suspect {
	s := j.suspect(rule, e.balancer.Ref(), "%s: %s %s", e.balancer.Name, e.Address, words).about("%s %s", e.row.Raw.UUID, e.Address)
	held := "no entry for it"
	if len(e.Keys) > 0 {
		held = fmt.Sprintf("%s = %s", text.List(e.Keys), e.Value)
	}
	s.because("the %s row %s has %s", e.row.Protocol, e.row.Raw.UUID, held)
	for _, member := range e.Refs {
		if member.Asked != nil {
			s.because("pool %s has member %s, which Octavia shows %s", member.Pool.Name, member.Label(), member.Asked.Operating)
		} else {
			s.because("pool %s has member %s", member.Pool.Name, member.Label())
		}
	}
	// Under a check that belongs to another pool, a mapping is needed only by mistake.
	if len(e.Refs) > 0 && !slices.ContainsFunc(e.Refs, func(member *cloud.Member) bool { return member.Pool.Probed() }) {
		s.following(underWrongCheck(e.Refs[0].Pool.ID))
	}
	return s
}

// dropped says what becomes of a backend whose mapping OVN cannot use.
func (j *judge) dropped(s *suspect, e entry) {
	var ports []uint16
	for _, frontend := range e.row.Frontends {
		holds := slices.ContainsFunc(frontend.Backends, func(backend *cloud.Backend) bool { return backend.Address.Addr() == e.Address })
		if holds && frontend.Check != nil && !slices.Contains(ports, frontend.VIP.Port()) {
			ports = append(ports, frontend.VIP.Port())
		}
	}
	if !j.cloud.Northd.DropsUnmapped() {
		s.rated(Warning).Summary += clean(", and is served unprobed on %s %s", e.row.Protocol, text.List(ports))
		return
	}
	s.Summary += clean(", and gets no traffic from %s %s", e.row.Protocol, text.List(ports))
	e.starves(s)
}

// starves makes s the cause of whatever else is seen of the entry's members and their pools.
func (e entry) starves(s *suspect) {
	for _, member := range e.Refs {
		if member.Backend != nil {
			s.causing(poolStarved(member.Pool.ID), memberSilent(member.ID)).stoppingAt(e.balancer.ID, e.Address, reach.BackendUnmapped, reach.BackendOffline)
		}
	}
}
