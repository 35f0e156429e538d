package guard_test

import (
	"strings"
	"testing"

	"ovnsight/test/judgetest"
	"ovnsight/test/ovsdbtest"
)

func TestAStuckJudgeDelaysNoRestoreOrStopAndShowsInTheMetrics(t *testing.T) {
	t.Parallel()
	const healthy, caughtUp = `ovnsight_bfd_sessions{state="up"} 2`, "ovnsight_model_behind_seconds 0"
	var gate judgetest.Gate
	t.Cleanup(gate.Open) // after the guard has stopped
	nb, sb := ovsdbtest.Case(t, "healthy")
	want := mappings(t, nb)
	g := start(t, nb.Remote(), sb.Remote(), gate.Fit)
	g.awaitMetrics(healthy, caughtUp)

	gate.Shut()
	nb.Transact(t, loseWeb1)
	g.awaitLog(restored, 1).awaitLog("the model is behind", 1)
	if got := mappings(t, nb); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	served := g.scrape()
	for _, stale := range []string{caughtUp, "ovnsight_bfd_sessions{", "ovnsight_findings{", "ovnsight_load_balancers{"} {
		if strings.Contains(served, "\n"+stale) {
			t.Errorf("a model that is behind serves %s", stale)
		}
	}

	gate.Open()
	g.awaitLog("caught up", 1).awaitMetrics(healthy, caughtUp)
	gate.Shut()
	nb.Transact(t, loseWeb1)
	g.awaitLog(restored, 2)
}
