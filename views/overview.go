package views

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/themes"
	"ovnsight/views/widget"
)

// overview is the whole cloud at a glance. Each line leads to its objects.
type overview struct {
	table[*glance]
	// health walks every object, so it is kept until the snapshot changes.
	health []*glance
}

func newOverview(state *State) *overview {
	s := &overview{}
	listGlances(&s.table, state)
	return s
}

func (s *overview) refresh() {
	if s.outdated() {
		s.health = s.state.healthGlances()
	}
	tall := s.state.height >= 34
	most := func(low, high int) int {
		if tall {
			return high
		}
		return low
	}
	var all []*glance
	for _, section := range [][]*glance{
		s.health, s.state.findingGlances(most(3, 8)), s.state.eventGlances(most(2, 6)), s.state.weakGlances(most(1, 5)),
		s.state.ovnGlances(), s.state.sourceGlances(),
	} {
		if len(section) > 0 {
			section[len(section)-1].spaced = tall
		}
		all = append(all, section...)
	}
	s.Set(slices.Values(all))
}

// section puts a heading before its lines, or before what stands in for them.
func section(heading string, glances []*glance, otherwise widget.Line, leads Intent) []*glance {
	if len(glances) == 0 {
		glances = []*glance{{id: heading, text: otherwise, leads: leads}}
	}
	glances[0].heading = heading
	return glances
}

func (s *State) healthGlances() []*glance {
	c := s.Cloud
	line := func(tab Tab, counts widget.Line) *glance {
		switch {
		case len(counts) > 0:
		case Loading(c.Sources):
			counts = widget.Muted("loading" + widget.Ellipsis)
		default:
			counts = widget.Muted("none found")
		}
		g := &glance{id: tab.String(), heading: tab.String(), text: counts, leads: Open{tab}}
		for _, t := range s.worstOn(tab) {
			g.worst = cmp.Or(g.worst, t.ref)
			g.detail = append(g.detail, widget.Concat(healthLooks[t.Health].say(""), facts(nameCell(t.Name), widget.Muted(t.Summary))))
		}
		return g
	}
	chassis := map[cloud.ChassisState]int{}
	for _, each := range c.Chassis {
		chassis[each.State]++
	}
	var hosts []widget.Line
	for _, state := range cloud.ChassisStates {
		if chassis[state] > 0 {
			hosts = append(hosts, chassisLooks[state].say(fmt.Sprint(chassis[state], " ", state)))
		}
	}
	return []*glance{
		line(BalancersTab, balancerTally(c)), line(RoutersTab, routerTally(c)),
		line(SessionsTab, sessionTally(c)), line(ChassisTab, widget.Join("  ", hosts...)),
	}
}

func (s *State) findingGlances(most int) []*glance {
	toList := Open{FindingsTab}
	if s.Cloud.Report == nil {
		return section("Findings", nil, widget.Muted("checking"+widget.Ellipsis), toList)
	}
	findings := s.Cloud.Report.Findings
	var out []*glance
	for _, f := range findings[:min(len(findings), most)] {
		out = append(out, &glance{
			id: f.Key(), text: widget.Concat(severityLooks[f.Severity].say(""), widget.Plain(f.Summary)), finding: f, object: f.Object, leads: toList,
		})
	}
	if rest := len(findings) - len(out); rest > 0 {
		out = append(out, &glance{id: "more findings", text: widget.Inf(themes.Muted, "and %d more", rest), leads: toList})
	}
	return section("Findings", out, s.noFindings(), toList)
}

func (s *State) eventGlances(most int) []*glance {
	var out []*glance
	events := s.Timeline.Events
	if !s.Past.IsZero() {
		events = events[:sort.Search(len(events), func(i int) bool { return events[i].At.After(s.Past) })]
	}
	for _, e := range slices.Backward(events[max(0, len(events)-most):]) {
		out = append(out, &glance{
			id:     eventID(e),
			text:   widget.Join("  ", widget.Muted(timeOfDay(e.At, s.Today)), nameCell(s.ownerName(e.Object)), eventCell(e)),
			object: e.Object, leads: Open{EventsTab},
		})
	}
	return section("Recent", out, widget.Muted("no change has been seen"), Open{EventsTab})
}

func (s *State) weakGlances(most int) []*glance {
	const heading = "Weak points"
	if s.Weaknesses == nil {
		return section(heading, nil, widget.Muted("calculating"+widget.Ellipsis), Open{ChassisTab})
	}
	all := s.Weaknesses.Worst
	var out []*glance
	for _, weakness := range all[:min(len(all), most)] {
		out = append(out, &glance{
			id: "weak " + string(weakness.ID), text: widget.Concat(lookWarning.say(""), widget.Plain(weakness.Text)),
			object: weakness.Object, leads: Open{ChassisTab}, detail: each(weakness.Detail, Toned),
		})
	}
	if rest := len(all) - len(out); rest > 0 {
		out = append(out, &glance{id: "more weaknesses", text: widget.Inf(themes.Muted, "and %d more", rest), leads: Open{ChassisTab}})
	}
	return section(heading, out, Toned(s.Weaknesses.Otherwise), Open{ChassisTab})
}

func (s *State) sourceGlances() []*glance {
	states := each(Sources(s.Cloud.Sources), func(source Source) widget.Line { return source.Status(&s.Clock, s.Behind) })
	if s.Cloud.Report != nil && len(s.Cloud.Report.NotRun) > 0 && !Loading(s.Cloud.Sources) {
		states = append(states, lookUnknown.say(text.Count(len(s.Cloud.Report.NotRun), "rule")+" did not run"))
	}
	return section("Sources", nil, widget.Join("  ", states...), nil)
}

func (s *overview) page() page {
	p := page{tab: OverviewTab, title: crumbs(OverviewTab, ""), summary: s.state.findingTally()}
	g, _ := s.Selected()
	switch {
	case g == nil:
	case g.finding != nil:
		p.detail = s.state.explainFinding(g.finding)[1:]
	case g.leads == nil && g.detail == nil:
		p.detail = sourceLines(s.state.Cloud.Snapshot, s.state.Clock.Now, s.state.Behind)
	default:
		p.detail = g.detail
	}
	if g != nil {
		p.picture = s.state.pictureOf(g.object)
	}
	return p
}

type troubled struct {
	*check.Status
	ref cloud.Ref
}

// worstOn lists the worst of a tab's load balancers or routers.
func (s *State) worstOn(tab Tab) (worst []troubled) {
	const most = 30
	note := func(status *check.Status, ref cloud.Ref) {
		if status.Health < cloud.Unknown {
			worst = append(worst, troubled{status, ref})
		}
	}
	switch tab {
	case BalancersTab:
		for _, b := range s.Cloud.Balancers {
			note(&b.Status, b.Ref())
		}
	case RoutersTab:
		for _, r := range s.Cloud.Routers {
			note(&r.Status, r.Ref())
		}
	}
	slices.SortFunc(worst, func(a, b troubled) int { return worstFirst(a.Status, b.Status) })
	return worst[:min(len(worst), most)]
}

func (s *overview) actions() []Action {
	selected, _ := s.Selected()
	selected = cmp.Or(selected, &glance{})
	tracing := s.state.trace(cmp.Or(selected.object, selected.worst))
	if selected.worst.ID != "" {
		tracing.Label = "trace " + selected.worst.Name.String()
	}
	var findings []*check.Finding
	for _, g := range s.Chosen() {
		findings = including(findings, g.finding)
	}
	return []Action{
		s.onSelected(keyOpen, func(g *glance) Intent {
			switch {
			case s.state.hasScreen(g.object):
				return Visit{g.object}
			case g.leads == nil:
				return Show{NewSources(s.state.Cloud.Snapshot, s.state.Clock.Now, s.state.Behind)}
			}
			return g.leads
		}),
		tracing,
		s.state.fix(keyFix, findings, "no finding with a safe plan is selected"),
	}
}
