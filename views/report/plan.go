package report

import (
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
)

// Plan words a plan for its preview. Risks come first, so that they never scroll out of a small window.
func Plan(p *plan.Plan) []Line {
	var out page
	out.add(Heading, "Plan: %s", p.Title)
	if p.Empty() {
		out.add(Plain, "Nothing to do: the cloud is already as asked.")
	}
	out.risks(p.Risks)
	out.paths(p)
	out.changes(p.Changes)
	out.counts(p.Counts)
	out.section("Notes", Plain, p.Notes)
	if p.Empty() {
		return out
	}
	out.steps(p.Steps)
	if p.NoUndo != "" {
		out.section("No undo", Plain, []string{p.NoUndo})
	}
	out.section("As a command", Muted, commands(p.Requests))
	return out
}

// commands leaves out resumed requests, which no command line spells.
func commands(requests []plan.Request) []string {
	var lines []string
	for _, request := range requests {
		if !request.Resumed {
			lines = append(lines, catalog.Command(request))
		}
	}
	return lines
}

func (p *page) risks(risks []plan.Risk) {
	p.heading("Risks", len(risks))
	for _, risk := range risks {
		switch {
		case risk.Outage != "":
			p.add(Bad, "  ! OUTAGE: %s [%s]", risk.Text, risk.Name)
		case risk.MustAccept:
			p.add(Bad, "  ! %s [%s, must be accepted]", risk.Text, risk.Name)
		default:
			p.add(Warning, "  ! %s [%s]", risk.Text, risk.Name)
		}
		if risk.Advice != "" {
			p.add(Plain, "    %s.", risk.Advice)
		}
		if risk.Command != "" {
			p.add(Plain, "    %s", risk.Command)
		}
	}
}

func (p *page) changes(changes []plan.Change) {
	if len(changes) == 0 {
		return
	}
	total := map[plan.Op]int{}
	for _, change := range changes {
		total[change.Op] += max(1, change.Summarises)
	}
	p.add(Plain, "")
	p.add(Heading, "Changes: %d to add, %d to change, %d to remove", total[plan.Add], total[plan.Update], total[plan.Remove])
	tones := map[plan.Op]Tone{plan.Add: Good, plan.Update: Warning, plan.Remove: Bad}
	for _, change := range changes {
		p.add(tones[change.Op], "  %s %s", change.Op, change.Text)
	}
}

func (p *page) counts(counts []plan.Count) {
	p.heading("Mapping references", len(counts))
	width := 0
	for _, count := range counts {
		width = max(width, len(count.Address))
	}
	for _, count := range counts {
		p.add(Plain, "  %-*s  %d -> %d  %s", width, count.Address, count.Before, count.After, count.Fate)
	}
}

func (p *page) steps(steps []plan.Step) {
	p.heading("Steps", len(steps))
	for i, step := range steps {
		if step.OnlyIf != nil {
			p.add(Plain, "  %d. only if needed: %s", i+1, step.Text)
		} else {
			p.add(Plain, "  %d. %s", i+1, step.Text)
		}
		switch {
		case step.Call != nil:
			p.add(Muted, "     %s %s %s", step.Call.Service, step.Call.Method, step.Call.Path)
		case step.Writes != nil:
			p.add(Muted, "     guarded write to OVN's northbound database")
		}
	}
}

func (p *page) paths(traced *plan.Plan) {
	if !traced.Traced || traced.Empty() {
		return
	}
	if len(traced.Paths) == 0 {
		p.add(Plain, "")
		p.add(Muted, "Paths: traced before and after; no one loses or gains one.")
		return
	}
	const most = 20
	p.heading("Paths", len(traced.Paths))
	for _, path := range traced.Paths[:min(len(traced.Paths), most)] {
		if path.Lost() {
			p.add(Bad, "  - %s", path)
		} else {
			p.add(Good, "  + %s", path)
		}
	}
	if more := len(traced.Paths) - most; more > 0 {
		p.add(Plain, "  and %d more, which -o json lists", more)
	}
}
