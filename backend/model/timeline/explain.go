package timeline

import (
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
)

// explainer finds the finding that a closed path is due to. It indexes a report only when it is first asked.
type explainer struct {
	report  *check.Report
	indexed bool
	// parts holds those of the report's warnings, and last the place after each owner's last. In a storm there are tens
	// of thousands, so the next report uses the same memory.
	parts []explanation
	last  map[api.ID]int
}

type explanation struct {
	check.Part
	finding *check.Finding
	held    bool
	// earlier is the place after its owner's part before it.
	earlier int
}

// use returns the explainer, for another report or the same.
func (x *explainer) use(report *check.Report) *explainer {
	if report != x.report {
		clear(x.parts)
		clear(x.last)
		x.report, x.indexed, x.parts = report, false, x.parts[:0]
	}
	return x
}

func (x *explainer) index() {
	x.indexed = true
	if x.last == nil {
		x.last = map[api.ID]int{}
	}
	for i, list := range [][]*check.Finding{x.report.Findings, x.report.Held} {
		for _, f := range list {
			if !f.Severity.AtLeast(check.Warning) {
				continue
			}
			for part := range f.Parts() {
				x.parts = append(x.parts, explanation{part, f, i > 0, x.last[part.Owner]})
				x.last[part.Owner] = len(x.parts)
			}
		}
	}
}

// of prefers a finding about the path's own parts, then one that names its address, then any critical one of its object.
func (x *explainer) of(lost *loss) (finding *check.Finding, held bool) {
	if !x.indexed {
		x.index()
	}
	last := x.last[lost.owner.ID]
	for _, fits := range []func(explanation) bool{
		func(e explanation) bool { return e.Object != e.Owner && slices.Contains(lost.parts, e.Object) },
		func(e explanation) bool { return e.Object == e.Owner && mentions(e.Summary, lost.culprit.Word) },
		func(e explanation) bool {
			return e.Severity == check.Critical && lost.extent == LossAll && lost.culprit.Why != whyRules
		},
		func(e explanation) bool {
			return e.Severity == check.Critical && e.Object == e.Owner && lost.culprit.Word == ""
		},
	} {
		for at := last; at > 0; at = x.parts[at-1].earlier {
			if part := x.parts[at-1]; fits(part) {
				finding, held = part.finding, part.held // the first in the report is met last
			}
		}
		if finding != nil {
			break
		}
	}
	return finding, held
}

// Standing tells what is wrong at a moment as events, for the outages that are older than the events at hand,
// and for those whose end no event tells. It returns nil only if the moment has no verdict.
func Standing(moment *Moment) (events []Event) {
	if moment == nil || moment.State == nil || moment.Report == nil {
		return nil
	}
	events = []Event{}
	var closed losses
	closed.observe(nil, moment.State, sighting{at: moment.At}, nil)
	explained := closed.relink(&explainer{report: moment.Report})
	starts := map[string]Start{} // of the findings that have lasted
	for _, finding := range moment.Report.Findings {
		start, known := moment.Starts.Find(finding.Key())
		if known && finding.Severity.AtLeast(check.Warning) {
			s := lifetime{Finding: finding, owner: moment.Owner(finding.Object), project: projectOf(moment.Snapshot, finding.Object)}
			e := s.beginning(explained)
			e.At, e.Trouble.Since = start.At, start
			starts[finding.Key()], events = start, append(events, e)
		}
	}
	for _, ofObject := range closed.present {
		for _, lost := range ofObject {
			e := lost.closing()
			start, known := starts[lost.link]
			if !known {
				e.Trouble.Loss = "" // nothing shows that it ever was open
			}
			e.At, e.Trouble.Since = start.At, start
			events = append(events, e)
		}
	}
	for _, chassis := range moment.Chassis {
		if chassis.Running() {
			events = append(events, Event{Trouble: chassisTrouble(chassis.Ref(), fact{value: "running"})})
		}
	}
	Sort(events)
	return events
}

func projectOf(snapshot *cloud.Snapshot, object cloud.Ref) text.Name {
	if balancer := snapshot.Balancer(object.Owner); balancer != nil {
		return balancer.ProjectName
	}
	if router := snapshot.Router(object.Owner); router != nil {
		return router.ProjectName
	}
	return ""
}
