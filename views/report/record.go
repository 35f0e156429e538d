package report

import (
	"slices"
	"time"

	"ovnsight/backend/model/plan"
)

// Record describes an applied plan: what was and was not done, and how to take it back.
func Record(r plan.Record) []Line {
	out := page{Verdict(r)}
	if r.Problem != "" {
		out.add(Bad, "%s", r.Problem)
	}
	for _, warning := range r.Warnings {
		out.add(Warning, "! %s", warning)
	}
	out.provenance(r)
	if r.Stop != nil { // a record is read from the top
		out.stopAnswer(r.Stop)
		out.servers(r.Stop.Servers)
	}
	out.heading("Steps", len(r.Steps))
	for i, step := range r.Steps {
		out = append(out, Step(i+1, step))
	}
	out.section("Not as requested", Bad, r.Differences)
	out.section("Mappings put back", Plain, r.Kept)
	out.difference(r.Before, r.After)
	if r.NoUndo != "" {
		out.section("No undo", Plain, []string{r.NoUndo})
	}
	return out
}

// Verdict says in one line how far a plan got.
func Verdict(r plan.Record) Line {
	var out page
	switch r.Outcome {
	case plan.Running:
		out.add(Heading, "Running: %s", r.Title)
	case plan.Done:
		out.add(Good, "Done and verified: %s", r.Title)
	case plan.Unverified:
		out.add(Warning, "Done, but not verified in OVN: %s", r.Title)
	case plan.Differs:
		out.add(Bad, "Every step ran, but the cloud is not as requested: %s", r.Title)
	case plan.Failed:
		out.add(Bad, "Failed: %s", r.Title)
	case plan.Refused:
		out.add(Bad, "Refused, and nothing was sent: %s", r.Title)
	case plan.Unfinished:
		out.add(Bad, "Unfinished, because its process ended first: %s", r.Title)
	case plan.Recovered:
		out.add(Plain, "Interrupted, and dealt with by a later plan: %s", r.Title)
	default:
		out.add(Warning, "%s: %s", r.Outcome, r.Title)
	}
	return out[0]
}

// Step describes one step of a record. Steps are numbered from 1.
func Step(number int, step plan.StepRecord) Line {
	tones := map[plan.StepState]Tone{
		plan.StepWaiting: Muted, plan.StepSkipped: Muted, plan.StepRunning: Warning, plan.StepFailed: Bad, plan.StepUnknown: Bad,
	}
	words := step.Text
	if step.Detail != "" {
		words += ": " + step.Detail
	}
	if step.RequestID != "" {
		words += " (" + step.RequestID + ")"
	}
	var out page
	out.add(tones[step.State], "  %d. [%s] %s", number, step.State, words)
	return out[0]
}

func (p *page) provenance(r plan.Record) {
	who, took := r.User, ""
	if r.APIUser != "" {
		who += " as " + r.APIUser
	}
	if !r.Ended.IsZero() {
		took = ", took " + r.Ended.Sub(r.Started).Round(time.Millisecond).String()
	}
	p.add(Muted, "%s, by %s on %s%s; record %s", r.Started.Local().Format(time.DateTime), who, r.Cloud.Name, took, r.ID)
}

// difference lists only the lines of the configuration that changed.
func (p *page) difference(before, after []string) {
	p.section("Before", Plain, without(before, after))
	p.section("After", Plain, without(after, before))
}

func without(lines, others []string) []string {
	known := make(map[string]bool, len(others))
	for _, line := range others {
		known[line] = true
	}
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return known[line] })
}
