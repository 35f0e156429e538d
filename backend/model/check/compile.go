package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// symptomsShown is how many of a cause's symptoms are spelled out in its evidence.
const symptomsShown = 4

// compile makes the report from the objects' suspects, which are ordered, and those of the cloud as a whole,
// which may be the cause of any of them. So may a router's, of those of the load balancers behind it.
func compile(ordered, wide []*suspect, at moment) *Report {
	report := &Report{}
	causes := map[topic]*suspect{}
	for _, cause := range wide {
		for _, t := range cause.causes {
			causes[t] = cause
		}
	}
	causeOf := func(s *suspect) *suspect {
		if i := slices.IndexFunc(s.follows, func(t topic) bool { return causes[t] != nil }); i >= 0 {
			return causes[s.follows[i]]
		}
		return nil
	}
	for _, s := range ordered {
		if s.explains != "" && causes[s.explains] == nil {
			causes[s.explains] = cmp.Or(causeOf(s), s)
		}
	}
	symptoms := map[*suspect][]*suspect{}
	standing := slices.DeleteFunc(slices.Clone(ordered), func(s *suspect) bool {
		cause := causeOf(s)
		if cause != nil {
			symptoms[cause] = append(append(symptoms[cause], s), s.hidden...)
		}
		return cause != nil
	})
	for _, s := range standing {
		if finding, ripe := report.weigh(s, append(slices.Clip(s.hidden), symptoms[s]...), at); ripe {
			report.Findings = append(report.Findings, finding)
		}
	}
	var added []Finding
	for _, cause := range wide {
		if finding, ripe := report.weigh(cause, slices.Concat(cause.hidden, symptoms[cause]), at); ripe {
			added = append(added, finding)
		}
	}
	report.Findings = merge(report.Findings, added, worstFirst)
	report.Unsettled = len(report.Held)
	return report
}

// weigh returns a cause's finding, and whether it is to be listed; if it is too early to tell, it is held.
// A symptom that has lasted vouches for its cause, so that a cause which comes and goes cannot hide it.
func (r *Report) weigh(cause *suspect, symptoms []*suspect, at moment) (Finding, bool) {
	if !cause.expires.IsZero() && !cause.expires.After(at.now) {
		return Finding{}, false
	}
	r.recheck(cause.expires)
	finding := cause.standingFor(symptoms)
	if at.ends(cause.hold) || slices.ContainsFunc(symptoms, func(s *suspect) bool { return at.ends(s.hold) }) {
		return finding, true
	}
	r.Held = append(r.Held, finding)
	for _, s := range append([]*suspect{cause}, symptoms...) {
		if !s.hold.unconfirmed {
			r.recheck(s.hold.due)
		}
	}
	return Finding{}, false
}

func (r *Report) recheck(at time.Time) {
	if !at.IsZero() && (r.RecheckAt.IsZero() || at.Before(r.RecheckAt)) {
		r.RecheckAt = at
	}
}

// standingFor returns the suspect's finding, as bad as its worst symptom and with the first few as evidence.
func (s *suspect) standingFor(symptoms []*suspect) Finding {
	finding := s.Finding
	if len(symptoms) == 0 {
		return finding
	}
	finding.Hides = len(symptoms)
	finding.Evidence = slices.Clip(finding.Evidence)
	finding.symptoms = make([]symptom, len(symptoms))
	for i, hidden := range symptoms {
		finding.Severity = min(finding.Severity, hidden.Severity)
		finding.symptoms[i] = symptom{hidden.Code, hidden.Object.Owner, hidden.Severity}
		if i < symptomsShown {
			finding.Evidence = append(finding.Evidence, "as a result, "+hidden.Summary)
		}
	}
	if more := len(symptoms) - symptomsShown; more > 0 {
		finding.Evidence = append(finding.Evidence, fmt.Sprintf("and %d more", more))
	}
	return finding
}
