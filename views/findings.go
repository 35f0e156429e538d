package views

import (
	"cmp"
	"slices"
	"strings"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/themes"
	"ovnsight/views/report"
	"ovnsight/views/widget"
)

// findings is the list of what is wrong.
type findings struct {
	table[*check.Finding]
	report   *check.Report
	silenced map[*check.Finding]bool
}

func newFindings(state *State) *findings {
	type finding = *check.Finding
	s := &findings{}
	s.state = state
	s.ID = func(f finding) string { return f.Key() }
	silenced := func(f finding) bool { return s.silenced[f] }
	s.Faulty = func(f finding) bool { return f.Severity.AtLeast(check.Warning) && !silenced(f) }
	s.Describe = func(f finding) widget.Words {
		return widget.Words{
			Name: string(state.ownerName(f.Object) + " " + f.Object.Name), Project: state.projectOf(f.Object),
			Rest: strings.Join([]string{f.Severity.String(), string(f.Code), f.Summary, string(f.Object.ID), string(f.Object.Owner)}, " "),
		}
	}
	s.Columns = []widget.Column[finding]{
		{Title: "SEVERITY", Cell: func(f finding) widget.Line {
			if silenced(f) {
				return widget.Muted(widget.Dash + " silenced")
			}
			return severityLooks[f.Severity].say(f.Severity.String())
		}},
		{Title: "OBJECT", Shrink: 12, Cell: func(f finding) widget.Line { return nameCell(state.ownerName(f.Object)) }},
		{Title: "FOR", Right: true, Cell: state.sinceCell},
		{Title: "CODE", Spare: 1, Cell: func(f finding) widget.Line { return widget.Muted(string(f.Code)) }},
		{Title: "FIX", Cell: func(f finding) widget.Line {
			return widget.In(themes.Accent, emptyIf(len(f.Fix) == 0, keyFix.Presses[0]))
		}},
		{Title: "SUMMARY", Shrink: 44, Whole: s.Faulty, Cell: func(f finding) widget.Line { return widget.Plain(state.besideName(f)) }},
	}
	return s
}

// projectOf returns the words for the project of the load balancer or router that an object belongs to.
func (s *State) projectOf(object cloud.Ref) string {
	if balancer := s.Cloud.Balancer(object.Owner); balancer != nil {
		return projectWords(&balancer.Status)
	}
	if router := s.Cloud.Router(object.Owner); router != nil {
		return projectWords(&router.Status)
	}
	return ""
}

func (s *State) ownerName(object cloud.Ref) text.Name {
	if balancer := s.Cloud.Balancer(object.Owner); balancer != nil {
		return report.BalancerName(balancer)
	}
	if router := s.Cloud.Router(object.Owner); router != nil {
		return router.Name
	}
	return object.Name
}

func (s *findings) refresh() {
	if s.report == s.state.Cloud.Report {
		return
	}
	s.report = s.state.Cloud.Report
	var listed []*check.Finding
	s.silenced = map[*check.Finding]bool{}
	if s.report != nil {
		listed = slices.Clip(s.report.Findings)
		for _, silenced := range s.report.Silenced {
			listed, s.silenced[silenced.Finding] = append(listed, silenced.Finding), true
		}
	}
	s.Set(slices.Values(listed))
}

func (s *findings) page() page {
	p := page{tab: FindingsTab, title: crumbs(FindingsTab, ""), summary: s.state.findingTally(), detailShare: 2, empty: lines(s.state.noFindings())}
	if s.report != nil && len(s.report.NotRun) > 0 {
		p.intro = lines(widget.Concat(lookUnknown.say(text.Count(len(s.report.NotRun), "rule")+" did not run: "), hint(keyNotRun.Presses[0], "says why")))
	}
	if finding, ok := s.Selected(); ok {
		p.detail, p.vital, p.picture = s.state.explainFinding(finding), 1, s.state.pictureOf(finding.Object)
	}
	return p
}

func (s *State) findingTally() widget.Line {
	if s.Cloud.Report == nil {
		return nil
	}
	counts := tally(slices.Values(s.Cloud.Report.Findings), severityLooks[:], func(f *check.Finding) check.Severity { return f.Severity })
	if n := len(s.Cloud.Report.Silenced); n > 0 {
		counts = widget.Join("  ", counts, widget.Inf(themes.Muted, "%d silenced", n))
	}
	if n := s.Cloud.Report.Unsettled; n > 0 {
		return widget.Join("  ", counts, widget.Inf(themes.Muted, "%d being rechecked", n))
	}
	return counts
}

// noFindings says how much an empty list of findings proves.
func (s *State) noFindings() widget.Line {
	switch {
	case s.Cloud.Report == nil || Loading(s.Cloud.Sources):
		return widget.Muted("Checking, as the sources load" + widget.Ellipsis)
	case s.Cloud.Report.Unsettled > 0:
		return widget.Plain("Something looks wrong, but may be an edit in progress. It is listed here if it lasts.")
	case len(s.Cloud.Report.Silenced) > 0:
		return widget.Plain("No findings, apart from " + text.Count(len(s.Cloud.Report.Silenced), "silenced finding") + ".")
	case len(s.Cloud.Report.NotRun) > 0 || anyBroken(s.Cloud.Sources):
		return widget.Plain("No fault was found, but some rules could not run.")
	}
	return lookGood.say("Every rule ran, and found nothing wrong.")
}

// besideName is a finding's summary for a row that names its object already.
func (s *State) besideName(f *check.Finding) string {
	return report.Beside(s.ownerName(f.Object), f.Summary)
}

func (s *State) explainFinding(f *check.Finding) []widget.Line {
	remedy := fact("Remedy:", f.Remedy)
	if len(f.Fix) > 0 && s.Unavailable(f.Fix[0].Edit) == "" {
		remedy = widget.Concat(widget.In(themes.Accent, "Press r to preview the repair.  "), remedy)
	}
	out := slices.Concat(lines(widget.In(themes.Heading, f.Summary)), s.findingPast(f), lines(widget.Plain(f.Explanation), remedy))
	for _, evidence := range f.Evidence {
		out = append(out, widget.Muted("  "+widget.Dot+" "+evidence))
	}
	hides := emptyIf(f.Hides == 0, text.Count(f.Hides, "symptom"))
	return append(out, facts(fact("code", string(f.Code)), fact(report.Noun(f.Object.Kind), string(f.Object.Name)), fact("also covers", hides)))
}

func (s *findings) actions() []Action {
	finding, selected := s.Selected()
	someNotRun := s.report != nil && len(s.report.NotRun) > 0
	fix := s.state.fix(keyFix, s.Chosen(), "ovnsight has no safe repair for this; follow the remedy")
	if !selected {
		fix.Unavailable = nothingSelected
	}
	return append([]Action{
		s.onSelected(keyOpen, func(f *check.Finding) Intent { return Visit{f.Object} }).named("go to object"),
		fix, s.state.trace(cmp.Or(finding, &check.Finding{}).Object),
		s.state.silenceAction(s.Chosen()),
		{Key: keyNotRun, Unavailable: emptyIf(someNotRun, "no rule was skipped"), Run: s.showNotRun},
	}, s.inspectActions(
		func(f *check.Finding) []record { return s.state.recordsOf(f.Object) },
		func(f *check.Finding) []value {
			return []value{{"object id", f.Object.ID.String()}, {"remedy", f.Remedy}, {"summary", f.Summary}, {"code", string(f.Code)}}
		},
	)...)
}

func (s *findings) showNotRun() Intent {
	reasons, codes := check.ByReason(s.report.NotRun)
	var out []widget.Line
	for _, reason := range reasons {
		out = append(out, nil, lookUnknown.say(reason), widget.Muted("  "+joined(codes[reason], ", ")))
	}
	return Show{NewText("Rules that did not run", slices.Delete(out, 0, 1))}
}
