package check

import (
	"cmp"
	"slices"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

const (
	northdStalled causeKey = "northd"
	// fileLag is how far nb_cfg may move between the saving of one database and of the other.
	fileLag    = 2
	slowChange = 10 * time.Second
)

var (
	northdBehind = &Rule{
		Code: "northd-behind", Severity: Warning, Varies: "critical if a router has no uplink left",
		needs: north | south, wait: restartWait,
		Title: "ovn-northd is not running, or is far behind",
		Explanation: "The southbound database lacks what the northbound one asks for. Until northd catches up, no edit takes effect, " +
			"and no probe or BFD result changes where traffic goes, whatever the lists show.",
		Cure: "Check that ovn-northd is running, and that `ovn-appctl -t ovn-northd status` says active on one host.",
	}
	probeUnbuilt = &Rule{
		Code: "probe-not-compiled", Severity: Critical, needs: north | south, wait: restartWait,
		Title: "ovn-northd has not compiled a backend",
		Explanation: "The backend is monitored and has its mapping, but there is no Service_Monitor for it. So the flows are those from " +
			"before it was added or repaired, and it gets no traffic.",
		Cure: northdBehind.Cure,
	}
	changesSlow = &Rule{
		Code: "changes-slow", Severity: Info, needs: north | south,
		Title: "The last change took over 10 seconds to take effect",
		Explanation: "A new port, a rule and a BFD or probe result all take as long. " +
			"ovn-northd or a chassis's ovn-controller is overloaded, or works everything out afresh at each change.",
		Cure: "Look for `Unreasonably long` in that daemon's log, and for recomputes in `ovn-appctl -t DAEMON inc-engine/show-stats`.",
	}

	northdRules = []*Rule{northdBehind, probeUnbuilt, changesSlow}
)

// NorthdWarning goes with any view of the objects while northd is stalled, since they go on looking healthy.
const NorthdWarning = "ovn-northd is not running, or is far behind: what looks healthy may not be"

// NorthdStalled reports whether the report holds that finding.
func (r *Report) NorthdStalled() bool {
	// Each frame asks, and a storm has thousands of findings. They are ordered by severity and code.
	return slices.ContainsFunc([]Severity{Critical, Warning, Info}, func(severity Severity) bool {
		_, found := slices.BinarySearchFunc(r.Findings, northdBehind.Code, func(f *Finding, code Code) int {
			return cmp.Or(cmp.Compare(f.Severity, severity), cmp.Compare(f.Code, code))
		})
		return found
	})
}

// NorthdFarBehind is for a single look, which cannot wait to see whether a small lag lasts.
func NorthdFarBehind(s *cloud.Snapshot) bool {
	return s.Sources.SB.State != row.Absent && s.NorthdLag > fileLag
}

// northd does not rely on nb_cfg, which moves only when something asks for that.
func (j *judge) northd(counts *census) {
	sources, lag, unbuilt := j.cloud.Sources, j.cloud.NorthdLag, counts.unbuilt
	if lag <= fileLag && (sources.NB.State == row.File || sources.SB.State == row.File) {
		lag = 0
	}
	if lag+unbuilt.gateways+unbuilt.sessions+unbuilt.probes == 0 {
		return
	}
	s := j.suspect(northdBehind, wholeCloud, "ovn-northd is not running, or is far behind").causing(northdStalled)
	if lag > 0 {
		s.because("nb_cfg in SB_Global is %s behind NB_Global's", text.Count(lag, "step"))
	}
	if unbuilt.gateways > 0 {
		s.because("there is no Port_Binding for %s with chassis", text.Count(unbuilt.gateways, "gateway"))
	}
	if unbuilt.sessions > 0 {
		s.because("there is no southbound row for %s", text.Count(unbuilt.sessions, "BFD session"))
	}
	if unbuilt.probes > 0 {
		s.because("there is no Service_Monitor for %s with a mapping", text.Count(unbuilt.probes, "monitored backend"))
	}
}

// slowChanges does not go by the chassis's own stamps, since their clocks may differ from northd's.
func (j *judge) slowChanges() {
	p := j.cloud.Propagation
	slowest, took := "ovn-northd", p.Northd
	if took <= slowChange && p.Watched {
		slowest, took = "chassis "+p.Slowest.String(), p.Chassis
	}
	if took > slowChange {
		j.suspect(changesSlow, wholeCloud, "the last change took %s to reach %s", took.Round(time.Second), slowest).
			because("nb_cfg was raised at %s, and reached the southbound database %s later", p.At.UTC().Format(time.RFC3339), p.Northd.Round(time.Millisecond)).
			following(northdStalled)
	}
}

func (j *judge) unbuiltProbe(b *cloud.Balancer, member *cloud.Member) {
	if member.ProbeUnbuilt() {
		j.suspect(probeUnbuilt, member.Ref, "%s: ovn-northd has not compiled %s", b.Name, member.Label()).
			because("there is no Service_Monitor for %s on port %s", member.Address, member.Mapping.Have.Port).following(northdStalled)
	}
}
