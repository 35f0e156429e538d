package guard_test

import (
	"encoding/json"
	"fmt"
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

// Each rule splits the clients of the load balancer's members, so this is the costliest kind of change to judge.
func TestAThousandRulesInOneGroupDelayNoRestore(t *testing.T) {
	t.Parallel()
	nb, sb := ovsdbtest.Case(t, "security-groups")
	g := start(t, nb.Remote(), sb.Remote()).awaitLog(guarding, 1)
	var groups []struct {
		Rows []struct{ Name string }
	}
	if err := json.Unmarshal([]byte(nb.Transact(t, `{"op":"select","table":"Port_Group","where":[],"columns":["name"]}`)), &groups); err != nil {
		t.Fatal(err)
	}
	for _, group := range groups[0].Rows {
		if !strings.HasPrefix(group.Name, "pg_") {
			continue
		}
		var inserts, ids []string
		for i := range 1000 {
			match := fmt.Sprintf("outport == @%s && ip4 && ip4.src == 100.%d.%d.0/24 && tcp", group.Name, 64+i/128, i%128*2)
			inserts = append(inserts, fmt.Sprintf(`{"op":"insert","table":"ACL","uuid-name":"r%d","row":
				{"direction":"to-lport","priority":1002,"action":"allow-related","match":%q}}`, i, match))
			ids = append(ids, fmt.Sprintf(`["named-uuid","r%d"]`, i))
		}
		nb.Transact(t, fmt.Sprintf(`%s,{"op":"mutate","table":"Port_Group","where":[["name","==",%q]],"mutations":[["acls","insert",["set",[%s]]]]}`,
			strings.Join(inserts, ","), group.Name, strings.Join(ids, ",")))
	}
	nb.Transact(t, loseWeb1)
	g.awaitLog(restored, 1)
}
