package check

import (
	"fmt"
	"slices"
	"time"

	"ovnsight/backend/model/service"
)

// symptomsShown is how many of a cause's symptoms are spelled out in its evidence.
const symptomsShown = 4

// compile makes the report from the objects' suspects, which are ordered, and those of the cloud as a whole.
func compile(ordered, wide []*suspect, names *namer, at moment) *Report {
	report := &Report{Findings: make([]*Finding, 0, len(ordered))}
	links, standIns := link(ordered, wide)
	symptoms := map[*suspect][]*suspect{}
	for _, s := range ordered {
		cause := links.rootOf(s)
		s.listed.isSymptom = cause != nil || s.excuse == service.Meant
		if cause != nil {
			symptoms[cause] = append(append(symptoms[cause], s), s.hidden...)
		}
	}
	var added []*Finding // those that are not in the order of the suspects
	list := func(s *suspect, inOrder bool) {
		hidden := s.hidden
		if more := symptoms[s]; len(more) > 0 {
			hidden = slices.Concat(hidden, more)
		}
		if s.listed.isSymptom || !s.expires.IsZero() && !s.expires.After(at.now) {
			s.listed = listing{} // it would miss the changes of names
			return
		}
		report.recheck(s.expires)
		switch finding := s.show(hidden, names); {
		case report.holds(s, hidden, at):
			report.Held = append(report.Held, finding)
		case inOrder && finding.Severity == s.Severity:
			report.Findings = append(report.Findings, finding)
		default:
			added = append(added, finding)
		}
	}
	for _, s := range ordered {
		list(s, true)
	}
	for _, cause := range slices.Concat(wide, standIns) {
		list(cause, false)
	}
	report.Findings = slices.Clip(merge(report.Findings, added, worstFirst))
	names.reported()
	report.Unsettled = len(report.Held)
	return report
}

// listing is a suspect's finding as a report shows it. In a storm there are thousands, and a report follows each change,
// so it is made again only when its symptoms or the names in it may differ.
type listing struct {
	finding  *Finding
	symptoms []*suspect
	// namesOthers is whether it has the id of something outside its own load balancer or router.
	namesOthers bool
	isSymptom   bool
}

func (s *suspect) show(symptoms []*suspect, names *namer) *Finding {
	l := &s.listed
	current := l.finding != nil && slices.Equal(l.symptoms, symptoms)
	if current && !l.namesOthers && !names.renamed(s.Object.Owner) {
		return l.finding
	}
	finding := s.standingFor(symptoms)
	l.symptoms, l.namesOthers = symptoms, names.write(&finding)
	if !current || finding.Remedy != l.finding.Remedy || !slices.Equal(finding.Evidence, l.finding.Evidence) {
		finding.key = finding.Key()
		l.finding = new(finding)
	}
	return l.finding
}

// holds reports whether it is too early to list a cause. A symptom that has lasted is proof of its cause,
// so that a cause which comes and goes cannot hide it.
func (r *Report) holds(cause *suspect, symptoms []*suspect, at moment) bool {
	if at.ends(cause.hold) || slices.ContainsFunc(symptoms, func(s *suspect) bool { return s.excuse != service.Meant && at.ends(s.hold) }) {
		return false
	}
	for _, s := range append([]*suspect{cause}, symptoms...) {
		if !s.hold.unconfirmed && s.excuse != service.Meant {
			r.recheck(s.hold.due)
		}
	}
	return true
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
		finding.Severity = min(finding.Severity, hidden.severityUnder(s))
		finding.symptoms[i] = symptom{hidden.Code, hidden.Object.Owner, hidden.severityUnder(s), hidden.blames, hidden.endings}
		if i < symptomsShown {
			finding.Evidence = append(finding.Evidence, "as a result, "+hidden.Summary)
		}
	}
	if more := len(symptoms) - symptomsShown; more > 0 {
		finding.Evidence = append(finding.Evidence, fmt.Sprintf("and %d more", more))
	}
	return finding
}
