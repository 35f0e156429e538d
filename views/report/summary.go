package report

import (
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
)

// Summary words the end of a command's edit, whose steps have been shown as they ran.
func Summary(r plan.Record) []Line {
	out := page{{}, Verdict(r)}
	if r.Problem != "" {
		out.add(Bad, "%s", r.Problem)
	}
	for i, step := range r.Steps {
		if step.State == plan.StepWaiting {
			out = append(out, Step(i+1, step))
		}
	}
	out.section("Not as requested", Bad, r.Differences)
	out.section("Warnings", Warning, r.Warnings)
	if len(r.Kept) > 0 {
		out.add(Plain, "Kept the mapping of %s.", text.List(r.Kept))
	}
	if r.Resumable() && !r.Unsaved {
		out.add(Muted, "To finish it: ovnsight journal resume %s", r.ID)
	}
	if len(r.Undo) > 0 && r.Outcome != plan.Refused && !r.Unsaved {
		out.add(Muted, "To take it back: ovnsight journal undo %s", r.ID)
	}
	out.stop(r.Stop)
	return out
}
