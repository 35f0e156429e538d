package cmd_test

import (
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/backend/model/plan"
)

// node3 runs members of plain, Kubernetes' and Amphora load balancers, in several projects.
func TestAComputeHostsPlanCoversEveryKindOfLoadBalancer(t *testing.T) {
	t.Parallel()
	_, cloud := demoEnv(t, demo.Showcase)
	cloud.run(t, "chassis evacuate node3 --dry-run").exits(1).remarks("ovnsight chassis take-out node3")
	cloud.run(t, "drill chassis node3").has("half of the requests fail", "a third of the requests fail")
	cloud.run(t, "chassis take-out node3 --dry-run").exits(0).has(
		"Kubernetes owns", "dashboards (provider amphora), which ovnsight cannot edit", "[briefly-served, must be accepted]", "Servers left to migrate",
	)

	var applied struct {
		Plan   struct{ Stop plan.StopVerdict }
		Record plan.Record
	}
	cloud.run(t, "chassis take-out node3 --yes --accept briefly-served -o json").exits(2).into(&applied)
	forecast, verdict := applied.Plan.Stop, applied.Record.Stop
	if applied.Record.Outcome != plan.Done || verdict.Safe != plan.Unsafe || !slices.Equal(verdict.Reasons, forecast.Reasons) || len(verdict.Servers) == 0 {
		t.Errorf("%s, with the forecast\n%+v\nand the verdict\n%+v", applied.Record.Outcome, forecast, verdict)
	}
	if reasons := strings.Join(verdict.Reasons, "\n"); strings.Contains(reasons, "of the requests fail") || !strings.Contains(reasons, "dashboards") {
		t.Errorf("the reasons are\n%s", reasons)
	}
	// The disabled pool of mail is open only while its own load balancer is edited.
	step := func(words string) int {
		return slices.IndexFunc(applied.Record.Steps, func(step plan.StepRecord) bool { return strings.Contains(step.Text, words) })
	}
	for _, between := range applied.Record.Steps[step("temporarily"):step("disable ")] {
		if strings.HasPrefix(between.Text, "remove") && !strings.Contains(between.Text, "mail-") {
			t.Errorf("it is open during %q", between.Text)
		}
	}
}
