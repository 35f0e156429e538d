package guard_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"ovnsight/test/ovsdbtest"
)

const (
	guarding = `"msg":"guarding"`
	restored = `"action":"restored"`
	loseWeb1 = `{"op":"mutate","table":"Load_Balancer","where":[],"mutations":[["ip_port_mappings","delete",["set",["10.0.0.11"]]]]}`
)

func mappings(t *testing.T, server *ovsdbtest.Server) string {
	return server.Transact(t, `{"op":"select","table":"Load_Balancer","where":[["protocol","==","tcp"]],"columns":["ip_port_mappings"]}`)
}

func serve(t *testing.T, name string) *ovsdbtest.Server {
	return ovsdbtest.Serve(t, ovsdbtest.CaseFile(name, "nb"))
}

func TestRepairsWhatIsAlreadyLost(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]int{"batch-port-change": 2, "shared-ip-delete": 1} {
		nb := serve(t, name)
		start(t, nb.Remote(), "").awaitLog(restored, want)
		if got := mappings(t, nb); !strings.Contains(got, `"10.0.0.11"`) || !strings.Contains(got, `"10.0.0.12"`) {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestOutlivesItsDatabaseAndCatchesUp(t *testing.T) {
	t.Parallel()
	nb := serve(t, "healthy")
	want := mappings(t, nb)
	nb.Stop()
	g := start(t, nb.Remote(), "").awaitLog("not connected", 1)
	for round := 1; round <= 2; round++ {
		ovsdbtest.Run(t, "ovsdb-tool", "transact", nb.File(), `["OVN_Northbound",`+loseWeb1+`]`)
		nb.Start()
		g.awaitLog(guarding, round).awaitLog(restored, round)
		if got := mappings(t, nb); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		nb.Stop()
	}
}

func TestTwoGuardsRestoreEachLossOnce(t *testing.T) {
	t.Parallel()
	nb := serve(t, "healthy")
	want := mappings(t, nb)
	a, b := start(t, nb.Remote(), "").awaitLog(guarding, 1), start(t, nb.Remote(), "").awaitLog(guarding, 1)
	const losses = 8
	for round := 1; round <= losses; round++ {
		nb.Transact(t, loseWeb1)
		eventually(t, "it is restored", func() bool { return a.did("restored")+b.did("restored") >= round })
	}
	if got, actions := mappings(t, nb), a.count(`"action"`)+b.count(`"action"`); got != want || actions != losses {
		t.Errorf("after %d actions: %s, want %s", actions, got, want)
	}
}

func TestBacksOffFromAnotherWriter(t *testing.T) {
	t.Parallel()
	nb, sb := ovsdbtest.Case(t, "healthy")
	g := start(t, nb.Remote(), sb.Remote()).awaitLog(guarding, 1)
	for round := 1; g.did("backed_off") == 0; round++ {
		if round > 20 {
			t.Fatal("the guard fights on")
		}
		nb.Transact(t, loseWeb1)
		g.awaitLog(`"action"`, round)
	}
	g.awaitMetrics(`ovnsight_guard_lost_mappings{reason="backed_off"} 1`, `ovnsight_guard_repairs_total{action="restored"} 10`)
}

func TestTwoGuardsBothBackOff(t *testing.T) {
	t.Parallel()
	nb := serve(t, "healthy")
	a, b := start(t, nb.Remote(), "").awaitLog(guarding, 1), start(t, nb.Remote(), "").awaitLog(guarding, 1)
	restores := func() int { return a.did("restored") + b.did("restored") }
	bothPause := func() bool { return a.did("backed_off") > 0 && b.did("backed_off") > 0 }
	for round := 1; !bothPause(); round++ {
		// A guard that is too slow to see any of the other's ten rounds has ten of its own.
		if restores() > 20 {
			t.Fatalf("the guards fight on after %d restores", restores())
		}
		nb.Transact(t, loseWeb1)
		eventually(t, "one restores it, or both pause", func() bool { return restores() >= round || bothPause() })
	}
}

func TestMetricsNeverShowTheUnknownAsGood(t *testing.T) {
	t.Parallel()
	nb, sb := ovsdbtest.Case(t, "uplink-down")
	g := start(t, nb.Remote(), sb.Remote())
	g.awaitMetrics(`ovnsight_bfd_sessions{state="up"} 1`, `ovnsight_bfd_sessions{state="down"} 1`, `ovnsight_database_up{database="sb"} 1`)
	finding := regexp.MustCompile(`(?m)^ovnsight_findings\{code="bfd-[a-z-]+",severity="(warning|critical)"\} 1$`)
	eventually(t, "the session is a finding", func() bool { return finding.MatchString(g.scrape()) })
	if strings.Contains(g.scrape(), `code="tunnel-down"`) {
		t.Error("tunnels are counted, although no host was asked")
	}

	sb.Stop()
	g.awaitMetrics(`ovnsight_bfd_sessions{state="up"} 0`, `ovnsight_database_up{database="sb"} 0`,
		`ovnsight_database_disconnects_total{database="sb"} 1`)
	nb.Transact(t, loseWeb1)
	g.awaitMetrics(`ovnsight_guard_repairs_total{action="restored"} 1`)

	nb.Stop()
	g.awaitMetrics(`ovnsight_database_up{database="nb"} 0`)
	eventually(t, "no rule claims to have found nothing", func() bool { return !strings.Contains(g.scrape(), "ovnsight_findings{") })
}

func TestAlertsAndManualNameTheRealMetrics(t *testing.T) {
	t.Parallel()
	nb, sb := ovsdbtest.Case(t, "healthy")
	g := start(t, nb.Remote(), sb.Remote())
	g.awaitMetrics(`ovnsight_bfd_sessions{state="up"} 2`, `ovnsight_database_up{database="nb"} 1`)
	served := g.scrape()

	var file struct {
		Groups []struct {
			Rules []struct{ Alert, Expr string }
		}
	}
	if err := yaml.Unmarshal(must(os.ReadFile("../../../packaging/alerts.yml")), &file); err != nil {
		t.Fatal(err)
	}
	selector := regexp.MustCompile(`(ovnsight_\w+)(?:\{(\w+)=~?"([^"]+)"\})?`)
	for _, rule := range file.Groups[0].Rules {
		parts := selector.FindStringSubmatch(rule.Expr)
		if parts == nil {
			t.Fatalf("%s uses no metric of ovnsight", rule.Alert)
		}
		for value := range strings.SplitSeq(parts[3], "|") {
			series := `(?m)^` + parts[1] + `[{ ]`
			if value != "" {
				series += `.*` + parts[2] + `="` + value + `"`
			}
			if !regexp.MustCompile(series).MatchString(served) {
				t.Errorf("%s: nothing is served that matches %s", rule.Alert, series)
			}
		}
	}
	manual := string(must(os.ReadFile("../../../docs/reference/metrics.md")))
	for _, name := range regexp.MustCompile(`(?m)^# TYPE (ovnsight_\w+)`).FindAllStringSubmatch(served, -1) {
		if !strings.Contains(manual, "`"+name[1]+"`") {
			t.Errorf("docs/reference/metrics.md lacks %s", name[1])
		}
	}
}
