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
	report *check.Report
	parts  map[api.ID][]explanation
}

type explanation struct {
	check.Part
	finding *check.Finding
	held    bool
}

// of prefers a finding about the path's own parts, then one that names its address, then any critical one of its object.
func (x *explainer) of(lost *loss) (finding *check.Finding, held bool) {
	if x.parts == nil {
		x.parts = map[api.ID][]explanation{}
		for i, list := range [][]*check.Finding{x.report.Findings, x.report.Held} {
			for _, f := range list {
				for part := range f.Parts() {
					if f.Severity.AtLeast(check.Warning) {
						x.parts[part.Owner] = append(x.parts[part.Owner], explanation{part, f, i > 0})
					}
				}
			}
		}
	}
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
		if at := slices.IndexFunc(x.parts[lost.owner.ID], fits); at >= 0 {
			found := x.parts[lost.owner.ID][at]
			return found.finding, found.held
		}
	}
	return nil, false
}

// Standing tells what is wrong at a moment as events, for the outages that are older than the events at hand,
// and for those whose end no event tells. It returns nil only if the moment has no verdict.
func Standing(moment *Moment) (events []Event) {
	if moment == nil || moment.State == nil || moment.Report == nil {
		return nil
	}
	events = []Event{}
	var closed losses
	closed.observe(nil, moment.State, observation{at: moment.At}, nil)
	explained := closed.relink(&explainer{report: moment.Report})
	starts := Starts{} // of the findings that have lasted
	for _, finding := range moment.Report.Findings {
		start, known := moment.Starts[finding.Key()]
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
