package report_test

import (
	"strings"
	"testing"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/plan"
	"ovnsight/views/report"
)

func inOrder(t *testing.T, lines []report.Line, wanted ...string) {
	t.Helper()
	var all strings.Builder
	for _, line := range lines {
		all.WriteString(line.Text + "\n")
	}
	rest := all.String()
	for _, want := range wanted {
		var found bool
		_, rest, found = strings.Cut(rest, want)
		if !found {
			t.Fatalf("%q is missing or out of order in:\n%s", want, all.String())
		}
	}
}

func TestPlanLeadsWithRisksAndMarksCures(t *testing.T) {
	inOrder(t, report.Plan(&plan.Plan{
		Title:   "remove web\x1b[2J",
		Risks:   []plan.Risk{{Name: "last-member", Text: "nothing is left", Outage: "shop"}},
		Changes: []plan.Change{{Op: plan.Remove, Text: "member web"}, {Op: plan.Update, Text: "and 7 more", Summarises: 7}},
		Counts:  []plan.Count{{Address: "10.0.0.11", Before: 2, After: 1, Fate: "kept for shop-https"}},
		Steps: []plan.Step{
			{Text: "delete it", Call: &api.Call{Service: api.Octavia, Method: "DELETE", Path: "lbaas/x"}},
			{Text: "rebuild", OnlyIf: func(plan.State) bool { return true }},
		},
	}), `remove web\x1b[2J`, "OUTAGE: nothing is left [last-member]", "0 to add, 7 to change, 1 to remove", "- member web",
		"10.0.0.11  2 -> 1  kept for shop-https", "1. delete it", "Octavia DELETE lbaas/x", "2. only if needed: rebuild")
}

func TestRecordTellsWhatWasAndWasNotDone(t *testing.T) {
	inOrder(t, report.Record(plan.Record{
		Title: "move pool", Outcome: plan.Failed, Problem: "Octavia answered 500",
		Steps:  []plan.StepRecord{{Text: "add", State: plan.StepDone, RequestID: "req-1"}, {Text: "remove", State: plan.StepWaiting}},
		Before: []string{"same", "port 80"}, After: []string{"same", "port 90"},
	}), "Failed: move pool", "Octavia answered 500", "1. [done] add (req-1)", "2. [not run] remove",
		"Before\n  port 80\n", "After\n  port 90\n")
}
