package cmd_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/test/cloudtest"
	"ovnsight/test/ovsdbtest"
)

type checkReport struct {
	Findings []struct {
		Code, Severity, Summary, Remedy string
		Object                          struct{ Kind, ID, Name string }
		Evidence, Fix                   []string
		Owner                           string `json:"owner_id"`
		Hides                           int
	}
	NotRun []struct{ Code, Reason string } `json:"not_run"`
	Error  string
}

func (a answer) report() (report checkReport) {
	a.t.Helper()
	a.into(&report)
	return report
}

// finds compares the findings with "severity code: words of the summary".
func (a answer) finds(want ...string) checkReport {
	a.t.Helper()
	report := a.report()
	if len(report.Findings) != len(want) {
		a.t.Fatalf("want %q, got:\n%s", want, a.out)
	}
	for i, finding := range report.Findings {
		rating, words, _ := strings.Cut(want[i], ": ")
		if rating != finding.Severity+" "+finding.Code || !strings.Contains(finding.Summary, words) {
			a.t.Errorf("want %q, got %+v", want[i], finding)
		}
	}
	return report
}

func TestEverySavedCloudGetsItsVerdict(t *testing.T) {
	t.Parallel()
	verdicts := map[string]struct {
		findings []string
		// fix starts the first finding's plan; it is empty if there must be none.
		fix, evidence string
	}{
		"healthy": {},
		"shared-ip-delete": {
			[]string{"critical mapping-missing: 10.0.0.11"}, "ovnsight repair", "10.0.0.11 = 2f15be31-7998-46a5-9d35-535365052662:10.0.0.173",
		},
		"batch-port-change": {
			[]string{"critical mapping-missing: 10.0.0.11", "critical mapping-missing: 10.0.0.12"}, "ovnsight repair", ":10.0.0.173",
		},
		"port-security-off": {
			[]string{"critical member-port-security-off: 10.0.0.11", "critical member-port-security-off: 10.0.0.12"}, "", "lists no address",
		},
		"uplink-down":           {[]string{"warning bfd-down: 198.51.100.1"}, "", "down"},
		"chassis-gone":          {[]string{"critical chassis-down: gw1", "critical chassis-down: gw2"}, "", "is stale"},
		"removed-first-gateway": {[]string{"critical gateway-leftover: 192.0.2.39"}, "ovnsight router clean", "says up"},
	}
	// A file shows another moment, from another place, and nothing of its servers.
	setting := regexp.MustCompile(`"(time|cloud|since)": .*|(?s:"not_run": \[.*?\]|"ovn": .*)`)
	// Each live check waits out a possible edit, so they wait together.
	var checks sync.WaitGroup
	defer checks.Wait()
	for name, want := range verdicts {
		live := served(ovsdbtest.Case(t, name))
		checks.Go(func() {
			t.Run(name, func(t *testing.T) {
				exit := 2 * min(1, len(want.findings))
				fromFiles := savedFiles(name).run(t, "check -o json").exits(exit)
				if fromServers := live.run(t, "check -o json").exits(exit); setting.ReplaceAllString(fromServers.out, "") != setting.ReplaceAllString(fromFiles.out, "") {
					t.Errorf("from servers:\n%s\nfrom files:\n%s", fromServers.out, fromFiles.out)
				}
				for _, first := range fromFiles.finds(want.findings...).Findings[:exit/2] {
					fix := strings.Join(first.Fix, "")
					if (fix == "") != (want.fix == "") || !strings.HasPrefix(fix, want.fix) || first.Object.ID == "" || first.Remedy == "" ||
						!strings.Contains(strings.Join(first.Evidence, "\n"), want.evidence) {
						t.Errorf("got %+v", first)
					}
				}
			})
		})
	}
}

func TestTheGeneratedCloudGivesExactlyItsLostMappings(t *testing.T) {
	t.Parallel()
	nb, sb := cloudtest.Generate(t, 300)
	const lost = "critical mapping-missing: 10.0.0.11"
	found := cloudEnv{"OVN_NB_DB": nb, "OVN_SB_DB": sb}.run(t, "check -o json").exits(2).finds(lost, lost, lost).Findings
	if found[0].Object.ID == found[1].Object.ID || found[1].Object.ID == found[2].Object.ID {
		t.Errorf("a load balancer is named twice: %+v", found)
	}
}

func TestCheckPrintsFindingsAndSaysWhatDidNotRun(t *testing.T) {
	t.Parallel()
	savedFiles("shared-ip-delete").run(t, "check").exits(2).has("CRITICAL mapping-missing", "Remedy: ovnsight repair 619307cd").
		remarks("did not run, because no OpenStack credentials").remarks("1 critical, 0 warning")
	onlyNB := savedFiles("healthy").with("OVN_SB_DB", "")
	if got := onlyNB.run(t, "check").exits(0).remarks("(--sb): member-host-down, backend-offline").remarks("no findings"); got.out != "" {
		t.Errorf("the result is %q", got.out)
	}
	notRun := onlyNB.run(t, "check -o json").exits(0).report().NotRun
	if !slices.ContainsFunc(notRun, func(n struct{ Code, Reason string }) bool {
		return n.Code == "chassis-down" && strings.Contains(n.Reason, "--sb")
	}) {
		t.Errorf("got %+v", notRun)
	}
}

func TestCheckFilters(t *testing.T) {
	t.Parallel()
	down, gone := savedFiles("uplink-down"), savedFiles("chassis-gone")
	down.run(t, "check -o json --severity critical").exits(0).finds()
	down.run(t, "check -o json --severity warning edge").exits(2).finds("warning bfd-down")
	down.run(t, "check -o json plain 10.0.0.100").exits(0).finds()
	down.run(t, "check -o json --code mapping-missing,bfd-stale").exits(0).finds()
	// A filter that matches a symptom shows its cause.
	gone.run(t, "check -o json plain").exits(2).finds("critical chassis-down: gw1")
	gone.run(t, "check -o json --code probe-stale").exits(2).finds("critical chassis-down: gw1")
	gone.run(t, "check -o json gw2").exits(2).finds("critical chassis-down: gw2")
	gone.run(t, "check -o json tenant").exits(0).finds()
}

func TestAFailedSourceExits1WithWhatWasFound(t *testing.T) {
	t.Parallel()
	cloud := savedFiles("shared-ip-delete").with("OVN_SB_DB", "unix:"+filepath.Join(t.TempDir(), "absent.sock"))
	if report := cloud.run(t, "check -o json").exits(1).finds("critical mapping-missing"); !strings.Contains(report.Error, "absent.sock") {
		t.Errorf("the error is %q", report.Error)
	}
}

func TestAFilesWarningGoesToStandardError(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "nb.db")
	content := append(ovsdbtest.ReadDatabase(t, ovsdbtest.CaseFile("healthy", "nb")), "OVSDB JSON 99 "+strings.Repeat("0", 40)+"\n{"...)
	if err := os.WriteFile(file, content, 0o600); err != nil {
		t.Fatal(err)
	}
	cloud := savedFiles("healthy").with("OVN_NB_DB", file)
	cloud.run(t, "check -o json").exits(0).remarks("warning: ").finds()
	cloud.run(t, "list lbs").exits(0).remarks("warning: ")
}

func TestCheckWithOpenStack(t *testing.T) {
	t.Parallel()
	cloud, lab := demoEnv(t, demo.Lab)
	if notRun := lab.run(t, "check -o json --severity warning").exits(0).finds().NotRun; len(notRun) > 0 {
		t.Errorf("with every source, these did not run: %+v", notRun)
	}
	if notRun := lab.with("OS_USERNAME", demo.Reader).run(t, "check -o json --severity warning").exits(0).report().NotRun; len(notRun) != 4 {
		t.Errorf("for a reader, these did not run: %+v", notRun)
	}
	lab.with("OVN_NB_DB", "", "OVN_SB_DB", "").run(t, "check --code octavia-error").exits(0)
	other := savedFiles("healthy")
	mixed := lab.with("OVN_NB_DB", other["OVN_NB_DB"], "OVN_SB_DB", other["OVN_SB_DB"])
	mixed.run(t, "check -o json").exits(2).finds("warning cloud-mismatch")
	mixed.run(t, "check shop").exits(1).remarks("not the same cloud")

	cloud.SetMachine("web2", false)
	if err := cloud.Idle(t.Context()); err != nil {
		t.Fatal(err)
	}
	lab.run(t, "check -o json shop").exits(2).finds("warning backend-offline: web2 10.0.0.12:8080")
	if writes := cloud.Writes(); writes != 0 {
		t.Errorf("check wrote %d times", writes)
	}
}
