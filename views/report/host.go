package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/text"
)

// HostFacts says what a chassis's host told of its uplinks, tunnels and controller. It is empty if it was not asked.
// It shows the latest answer at once, before a fault has lasted long enough for a finding.
// misfits is the snapshot's.
func HostFacts(s *cloud.Snapshot, chassis *cloud.Chassis, misfits []*cloud.Misfit) []Fact {
	r := s.HostReport(chassis.Name)
	switch {
	case r == nil:
		return nil
	case !r.Answered():
		return []Fact{judged("host", cloud.Unknown, "unknown: "+r.Problem.String())}
	case r.Flows.Problem.Kind != "":
		return []Fact{judged("switch", cloud.Unknown, r.Flows.Problem.String()), controllerFact(r)}
	}
	var facts []Fact
	if r.Flows.Lost {
		facts = append(facts, judged("switch", cloud.Down, r.Switch.Integration.String()+" has lost its flows"))
	}
	fitted := func(fact Fact, physnet text.Name) Fact {
		if i := slices.IndexFunc(misfits, func(m *cloud.Misfit) bool { return m.Chassis == chassis.Name && m.Physnet == physnet }); i >= 0 {
			fact.Health, fact.Text = min(fact.Health, cloud.Degraded), fmt.Sprintf("%s; it needs %d", fact.Text, misfits[i].Needed())
		}
		return fact
	}
	for _, mapping := range r.Switch.Mappings {
		facts = append(facts, fitted(uplinkFact(r, chassis, mapping), mapping.Physnet))
	}
	facts = append(facts, probeFacts(s, r)...)
	facts = append(facts, fitted(tunnelsFact(r), ""), controllerFact(r))
	if len(r.Switch.Taps) > 0 {
		facts = append(facts, tapsFact(r, chassis))
	}
	return facts
}

func judged(heading string, health cloud.Health, words string) Fact {
	return Fact{Heading: heading, Text: text.Clean(words), Health: health, Judged: true}
}

// uplinkFact claims no more than a carrier: the link may still lead nowhere.
func uplinkFact(r *host.Report, chassis *cloud.Chassis, mapping host.Mapping) Fact {
	bridge := r.Switch.Bridge(mapping.Bridge)
	name := fmt.Sprintf("%s by %s: ", mapping.Physnet, mapping.Bridge)
	if bridge == nil {
		return judged("uplink", cloud.Down, name+"there is no such bridge")
	}
	health, clauses := cloud.Good, []string(nil)
	for _, nic := range bridge.NICs() {
		clause := nic.Trouble()
		switch {
		case clause != "":
			health = min(health, cloud.Degraded)
		case nic.LACPExpired:
			health, clause = min(health, cloud.Degraded), nic.Name.String()+" hears no LACP"
		case nic.Carrier == host.CarrierUp:
			clause = fmt.Sprintf("%s has carrier, MTU %d", nic.Name, nic.MTU)
		default:
			health, clause = min(health, cloud.Unknown), nic.Name.String()+" gives no state"
		}
		if counted := r.Errors[nic.Name]; counted != (host.Errors{}) {
			clause += ", " + text.Count(int(counted.Received+counted.Sent), "error")
		}
		clauses = append(clauses, clause)
	}
	if len(clauses) == 0 {
		return judged("uplink", cloud.Unknown, name+"it has no NIC")
	}
	if chassis.UplinkFault(mapping.Physnet) != nil {
		health = cloud.Down
	}
	return judged("uplink", health, name+strings.Join(clauses, "; "))
}

func tunnelsFact(r *host.Report) Fact {
	var down []text.Name
	up, unmonitored := 0, 0
	for _, tunnel := range r.Switch.Tunnels {
		switch {
		case !tunnel.BFD.Monitored:
			unmonitored++
		case tunnel.BFD.Forwarding:
			up++
		default:
			down = append(down, tunnel.Peer)
		}
	}
	health, clauses := cloud.Idle, []string(nil)
	if up > 0 {
		health, clauses = cloud.Good, []string{fmt.Sprint(up, " up")}
	}
	if len(down) > 0 {
		health, clauses = cloud.Degraded, slices.Insert(clauses, 0, "down to "+text.List(slices.Compact(down)))
	}
	if len(down) > 0 && up == 0 {
		health = cloud.Down
	}
	if unmonitored > 0 {
		clauses = append(clauses, fmt.Sprint(unmonitored, " not monitored"))
	}
	for _, link := range r.Egress {
		if link.MTU > 0 {
			clauses = append(clauses, fmt.Sprintf("sent through %s, with MTU %d", link.Name, link.MTU))
		}
	}
	return judged("tunnels", health, cmp.Or(strings.Join(clauses, "; "), "none"))
}

func controllerFact(r *host.Report) Fact {
	switch c := r.Controller; {
	case c.Stopped:
		return judged("controller", cloud.Down, "not running")
	case c.Problem.Kind != "":
		return judged("controller", cloud.Unknown, "unknown: "+c.Problem.String())
	case !c.Connected:
		return judged("controller", cloud.Down, "not connected to the southbound database")
	case r.Applied.Sequence > 0:
		return judged("controller", cloud.Good, fmt.Sprint("connected, has installed nb_cfg ", r.Applied.Sequence))
	}
	return judged("controller", cloud.Good, "connected")
}

func tapsFact(r *host.Report, chassis *cloud.Chassis) Fact {
	health, clauses := cloud.Good, []string{text.Count(len(r.Switch.Taps), "interface")}
	for _, kind := range []cloud.HostFaultKind{cloud.TapDown, cloud.TapNotInstalled, cloud.TapLeftBehind} {
		var devices []text.Name
		for _, fault := range chassis.Faults {
			if fault.Kind == kind {
				devices = append(devices, fault.Device)
			}
		}
		if len(devices) > 0 {
			words := strings.ReplaceAll(strings.TrimPrefix(string(kind), "tap-"), "-", " ")
			health, clauses = cloud.Degraded, append(clauses, words+": "+text.List(devices))
		}
	}
	return judged("ports", health, strings.Join(clauses, "; "))
}

// WorstHostFact returns the first of a host's worst facts, if any is not good.
func WorstHostFact(facts []Fact) (worst Fact, found bool) {
	for _, fact := range facts {
		if fact.Health != cloud.Good && fact.Health != cloud.Idle && (!found || fact.Health < worst.Health) {
			worst, found = fact, true
		}
	}
	return worst, found
}

// Heard says how long before its host's latest answer a session heard its peer. It is empty if no host tells.
func Heard(s *cloud.Snapshot, session *cloud.Session) string {
	switch heard, known := s.Heard(session); {
	case !known:
		return ""
	case !heard.Ever:
		return "never"
	case heard.Idle.Seconds() < host.SilentFrom:
		return "now"
	default:
		return text.Age(heard.Idle) + " ago"
	}
}
