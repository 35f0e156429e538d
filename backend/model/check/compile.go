package check

import (
	"fmt"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/deps"
	"ovnsight/backend/model/service"
)

// symptomsShown is how many of a cause's symptoms are spelled out in its evidence.
const symptomsShown = 4

// compiler makes the reports. In a storm there are thousands of suspects, and a report follows each change, so it
// looks again only at those whose place in the report may differ. The zero value is ready.
type compiler struct {
	links links
	// byParty lists the suspects under their load balancer or router, and under each object on the path that they were made from.
	byParty map[api.ID][]*suspect
	// blamed holds the objects that suspects have begun to blame since the last report.
	blamed map[api.ID]bool
	last   moment
}

// replace takes in one object's new verdict.
func (c *compiler) replace(earlier, verdict []*suspect) {
	if c.byParty == nil {
		c.byParty, c.blamed = map[api.ID][]*suspect{}, map[api.ID]bool{}
	}
	for _, s := range earlier {
		c.links.forget(s)
		for _, id := range s.parties() {
			deps.Unlist(c.byParty, id, s)
		}
	}
	for _, s := range verdict {
		c.links.note(s)
		for _, id := range s.parties() {
			c.byParty[id] = append(c.byParty[id], s)
		}
		for b := range s.allBlames {
			c.blamed[b.id] = true
		}
	}
}

func (s *suspect) parties() []api.ID {
	ids := []api.ID{s.Object.Owner}
	if len(s.endings) > 0 {
		ids = append(ids, s.endings[0].parties...)
	}
	return slices.DeleteFunc(ids, func(id api.ID) bool { return id == "" })
}

// unsettled returns, in order, the suspects that may not be listed as they were.
func (c *compiler) unsettled(ordered, wide []*suspect, names *namer, at moment) (open []*suspect) {
	all := c.links.noteCauses(wide) || names.all || at.stopped != c.last.stopped || at.now.Before(c.last.now)
	c.last = at
	for _, ids := range []map[api.ID]bool{names.changed, c.blamed} {
		for id := range ids {
			for _, s := range c.byParty[id] {
				s.listed.settled = false
			}
		}
	}
	c.blamed = map[api.ID]bool{}
	for _, s := range ordered {
		if all || !s.listed.settled || s.expired(at) || slices.ContainsFunc(s.listed.others, names.renamed) {
			s.listed.settled, open = false, append(open, s)
		}
	}
	return open
}

// compile makes the report from the objects' suspects, which are ordered, and those of the cloud as a whole.
func (c *compiler) compile(ordered, wide []*suspect, names *namer, at moment) *Report {
	open := c.unsettled(ordered, wide, names, at)
	causes, standIns := c.links.link(open)
	report := &Report{Findings: make([]*Finding, 0, len(ordered)+len(wide)+len(standIns))}
	symptoms := map[*suspect][]*suspect{}
	for i, s := range open {
		s.listed.isSymptom = causes[i] != nil || s.excuse == service.Meant
		if cause := causes[i]; cause != nil {
			cause.listed.settled, symptoms[cause] = false, append(symptoms[cause], s)
		}
	}
	var added []*Finding // those that are not in the order of the suspects
	list := func(s *suspect, inOrder bool) {
		if s.listed.isSymptom || s.expired(at) {
			s.listed = listing{} // it would miss the changes of names
			return
		}
		report.recheck(s.expires)
		switch finding := s.show(symptoms[s], names); {
		case report.holds(s, at):
			report.Held = append(report.Held, finding)
			if s.hold.midEdit {
				report.midEdit = append(report.midEdit, s.Object.Owner)
			}
		case inOrder && finding.Severity == s.Severity:
			report.Findings = append(report.Findings, finding)
			s.listed.settled = len(s.listed.linked) == 0 && s.culprit == nil && c.links.causeOf(s) == nil
		default:
			added = append(added, finding)
		}
	}
	for _, s := range ordered {
		if s.listed.settled {
			report.recheck(s.expires)
			report.Findings = append(report.Findings, s.listed.finding)
		} else {
			list(s, true)
		}
	}
	for _, cause := range slices.Concat(wide, standIns) {
		list(cause, false)
	}
	report.Findings = slices.Clip(deps.Merge(report.Findings, added, worstFirst))
	names.reported()
	report.Unsettled = len(report.Held)
	return report
}

// listing is a suspect's finding as a report shows it. It is made again only when its symptoms or the names in it may differ.
type listing struct {
	finding *Finding
	// settled is whether it has lasted, and has no cause or symptom on another object.
	settled   bool
	isSymptom bool
	// others lists the ids in its words that are outside its own load balancer or router.
	others []api.ID
	// linked lists its symptoms on other objects.
	linked []*suspect
}

func (s *suspect) expired(at moment) bool { return !s.expires.IsZero() && !s.expires.After(at.now) }

func (s *suspect) show(linked []*suspect, names *namer) *Finding {
	l := &s.listed
	current := l.finding != nil && slices.Equal(l.linked, linked)
	if current && !names.renamed(s.Object.Owner) && !slices.ContainsFunc(l.others, names.renamed) {
		return l.finding
	}
	symptoms := slices.Grow(symptomsOf(s, s.hidden), len(linked))
	for _, other := range linked {
		symptoms = append(symptoms, other.filedUnder(s)...)
	}
	finding := s.standingFor(symptoms)
	l.linked, l.others = linked, names.write(&finding)
	if !current || finding.Remedy != l.finding.Remedy || !slices.Equal(finding.Evidence, l.finding.Evidence) {
		finding.key = finding.Key()
		l.finding = new(finding)
	}
	return l.finding
}

func symptomsOf(cause *suspect, hidden []*brief) (symptoms []*symptom) {
	for _, s := range hidden {
		symptoms = append(symptoms, s.under(cause))
	}
	return symptoms
}

// filedUnder returns the suspect and those that it hides, as symptoms. They keep their pointers, so that two reports
// can be compared quickly although a cause has thousands.
func (s *suspect) filedUnder(cause *suspect) []*symptom {
	if s.filed.symptoms == nil || s.filed.underStandIn != cause.isStandIn {
		s.filed = filing{symptomsOf(cause, append([]*brief{s.brief()}, s.hidden...)), cause.isStandIn}
	}
	return s.filed.symptoms
}

type filing struct {
	symptoms     []*symptom
	underStandIn bool
}

// holds reports whether it is too early to list a cause. A symptom that has lasted is proof of its cause,
// so that a cause which comes and goes cannot hide it.
func (r *Report) holds(cause *suspect, at moment) bool {
	if at.ends(cause.hold) {
		return false
	}
	var holds []hold
	note := func(h hold, excuse service.Excuse) {
		if excuse != service.Meant {
			holds = append(holds, h)
		}
	}
	for _, s := range append([]*suspect{cause}, cause.listed.linked...) {
		note(s.hold, s.excuse)
		for _, hidden := range s.hidden {
			note(hidden.hold, hidden.excuse)
		}
	}
	if slices.ContainsFunc(holds, at.ends) {
		return false
	}
	for _, h := range holds {
		if !h.unconfirmed {
			r.recheck(h.due)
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
func (s *suspect) standingFor(symptoms []*symptom) Finding {
	finding := s.Finding
	if len(symptoms) == 0 {
		return finding
	}
	finding.Hides = len(symptoms)
	finding.Evidence = slices.Clip(finding.Evidence)
	finding.symptoms = symptoms
	for i, hidden := range symptoms {
		finding.Severity = min(finding.Severity, hidden.severity)
		if i < symptomsShown {
			finding.Evidence = append(finding.Evidence, "as a result, "+hidden.summary)
		}
	}
	if more := len(symptoms) - symptomsShown; more > 0 {
		finding.Evidence = append(finding.Evidence, fmt.Sprintf("and %d more", more))
	}
	return finding
}
