package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/text"
)

// UplinkProbe is what is known of one chassis's way to the peers on one external network.
type UplinkProbe struct {
	host.Probe
	Chassis, NetworkName text.Name
	// Listed is whether it hosts a gateway there, or stands by for one.
	Listed bool
}

// Probes lists one for each chassis that has been probed, and for each other that a gateway's list names.
func Probes(s *cloud.Snapshot) (all []UplinkProbe) {
	for _, upstream := range s.Upstreams() {
		for _, name := range s.GatewayChassis() {
			r := s.HostReport(name)
			probe := UplinkProbe{r.ProbeOf(upstream.ID), name, upstream.Name, slices.Contains(upstream.Listed, name)}
			if probe.At.IsZero() {
				probe.Network, probe.Doubt = upstream.ID, cmp.Or(r.Unknown(), "the chassis has no bridge for "+upstream.Physnet.String())
			}
			if probe.Listed || !probe.At.IsZero() {
				all = append(all, probe)
			}
		}
	}
	return all
}

func probeHealth(probe host.Probe) cloud.Health {
	switch {
	case probe.Answered:
		return cloud.Good
	case probe.Failed():
		return cloud.Down
	}
	return cloud.Unknown
}

// ProbeVerdict sums probes up in a sentence.
func ProbeVerdict(probes []UplinkProbe) Line {
	var dead, unknown []string
	for _, probe := range probes {
		uplink := fmt.Sprintf("%s to %s", probe.Chassis, probe.NetworkName)
		if probe.Failed() {
			dead = append(dead, uplink)
		} else if !probe.Answered {
			unknown = append(unknown, uplink)
		}
	}
	switch {
	case len(dead) > 0:
		return Line{Text: "No answer on the uplink of " + text.List(dead) + ".", Tone: ToneOf(cloud.Down)}
	case len(unknown) > 0:
		return Line{Text: "Nothing is known of the uplink of " + text.List(unknown) + ".", Tone: Warning}
	case len(probes) == 0:
		return Line{Text: "No gateway has an upstream router to probe.", Tone: Muted}
	}
	return Line{Text: "The peers answer on " + text.Count(len(probes), "uplink") + ".", Tone: ToneOf(cloud.Good)}
}

// probeFacts does not let a probe that tells nothing make the host unknown.
func probeFacts(s *cloud.Snapshot, r *host.Report) (facts []Fact) {
	for _, probe := range r.Probes {
		if network := s.Network(probe.Network); network != nil {
			health, age := probeHealth(probe), max(0, s.Sources.Clock(time.Now()).Sub(probe.At))
			if health == cloud.Unknown {
				health = cloud.Idle
			}
			facts = append(facts, judged("probe", health, fmt.Sprintf("%s, %s ago: %s", network.Name, text.Age(age), probe)))
		}
	}
	slices.SortFunc(facts, func(a, b Fact) int { return cmp.Compare(a.Text, b.Text) })
	return facts
}
