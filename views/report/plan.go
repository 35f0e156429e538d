package report

import (
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
)

// Plan returns a plan's preview. The risks come first, so that they are on the first page.
func Plan(p *plan.Plan) []Line {
	out := page(Risks(p))
	switch {
	case !p.Empty():
		out.forecastStop(p.Stop)
	case p.Stop != nil && p.Stop.Safe == plan.Unsafe:
		out.add(Plain, "Nothing to do that this plan could do.")
	default:
		out.add(Plain, "Nothing to do: the cloud is already as requested.")
	}
	out.cures(p.Risks)
	out.paths(p)
	out.changes(p.Changes)
	out.counts(p.Counts)
	out.section("Notes", Plain, p.Notes)
	if p.Empty() {
		out.stop(p.Stop)
		return out
	}
	out.steps(p.Steps)
	if p.NoUndo != "" {
		out.section("No undo", Plain, []string{p.NoUndo})
	}
	out.section("As a command", Muted, commands(p.Requests))
	return out
}

// commands leaves out resumed requests, which have no command line.
func commands(requests []plan.Request) []string {
	var lines []string
	for _, request := range requests {
		if !request.Resumed {
			lines = append(lines, catalog.Command(request))
		}
	}
	return lines
}

// Risks returns a plan's title and its risks. They are the first lines of Plan.
func Risks(p *plan.Plan) []Line {
	var out page
	out.add(Heading, "Plan: %s", p.Title)
	out.heading("Risks", len(p.Risks))
	for _, risk := range p.Risks {
		tone, mark, label := Warning, "", string(risk.Name)
		if risk.Outage != "" {
			tone, mark = Bad, "OUTAGE: "
		}
		if risk.MustAccept {
			tone, label = Bad, label+", must be accepted"
		}
		out.add(tone, "  ! %s%s [%s]", mark, risk.Text, label)
	}
	return out
}

// cures follow all the risks, so that a long command pushes no risk off the first page.
func (p *page) cures(risks []plan.Risk) {
	var lines []string
	for _, risk := range risks {
		if risk.Advice != "" {
			lines = append(lines, risk.Advice+".")
		}
		if risk.Command != "" {
			lines = append(lines, risk.Command)
		}
	}
	p.section("To remove a risk", Plain, lines)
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
	p.heading("Members that use each port mapping, before -> after", len(counts))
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
		case step.Writes != nil && step.South:
			p.add(Muted, "     write to OVN's southbound database, if the rows are unchanged")
		case step.Writes != nil:
			p.add(Muted, "     write to OVN's northbound database, if the rows are unchanged")
		}
	}
}

func (p *page) paths(traced *plan.Plan) {
	if !traced.Traced || traced.Empty() {
		return
	}
	if len(traced.Paths) == 0 {
		p.add(Plain, "")
		p.add(Muted, "Paths: traced before and after. No client loses or gains access.")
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
