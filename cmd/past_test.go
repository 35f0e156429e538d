package cmd_test

import (
	"archive/zip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ovnsight/backend/demo"
	"ovnsight/test/ovsdbtest"
)

type datedReport struct {
	Time, Cloud        string
	Findings, Silenced []struct {
		Code, Summary, Since string
		Exact                bool `json:"since_exact"`
	}
}

func (a answer) dated() (report datedReport) {
	a.t.Helper()
	a.into(&report)
	return report
}

func TestTheNightsMoments(t *testing.T) {
	t.Parallel()
	night := savedFiles("night")
	moments, err := os.ReadFile(filepath.Join(filepath.Dir(night["OVN_NB_DB"]), "moments.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	began := map[string]string{"mapping-missing": "2026-12-25T14:05:19.7", "bfd-down": "2026-12-25T14:06:10.2"}
	for line := range strings.Lines(string(moments)) {
		at, code, _ := strings.Cut(strings.TrimSpace(line), "\t")
		result := night.run(t, "check -o json --at "+at).remarks("PAST")
		report := result.dated()
		if found := report.Findings; code == "none" && len(found) == 0 {
			result.exits(0)
		} else if result.exits(2); len(found) != 1 || found[0].Code != code || !found[0].Exact || !strings.HasPrefix(found[0].Since, began[code]) {
			t.Errorf("at %s: got %+v, want %s", at, found, code)
		}
		if report.Time != strings.Replace(at, "Z", ".000Z", 1) {
			t.Errorf("the time is %s, want %s", report.Time, at)
		}
	}
	night.run(t, "list bfd --at 2026-12-25T14:06:23Z").exits(0).has("down")
	night.run(t, "show lb 10.0.0.100 --at", "2026-12-25 14:05:43 UTC").exits(0).has("degraded")
	for _, outside := range []string{"2026-12-25T13:00:00Z", "2126-01-01T00:00:00Z"} {
		night.run(t, "check --at "+outside).exits(1).remarks("outside the database log, which covers 2026-12-2")
	}
	night.run(t, "check --at 2020-01-01").exits(1).remarks("taken as local")
	night.run(t, "check --at teatime").exits(1).remarks("is not a time")
	night.run(t, "repair --yes --at 2026-12-25T14:05:43Z").exits(1)
	served(ovsdbtest.Case(t, "healthy")).run(t, "check --at 03:00").exits(1).remarks("a server does not tell its past")
}

func TestTheNightsEvents(t *testing.T) {
	t.Parallel()
	night := savedFiles("night")
	events := night.run(t, "events").exits(0).has(
		"member 10.0.0.11:8080 of TCP 80 removed", "! 10.0.0.11 lost its mapping; TCP 443 went from 2/2 to 1/2", "! went from ok to degraded",
		"got its mapping back; TCP 443 went from 1/2 to 2/2 [by ovnsight (root@vm): repair", "mapping-missing ended after 31s",
		"! BFD to 198.51.100.1 went from up to down; uplinks went from 2/2 to 1/2", "bfd-down ended after 17s")
	if lines := strings.Count(events.out, "\n"); lines > 28 {
		t.Errorf("the events take %d lines:\n%s", lines, events.out)
	}
	var chosen struct{ Events []struct{ Kind string } }
	night.run(t, "events edge -o json --since 2026-12-25T14:06:00Z --until 2026-12-25T14:06:20Z").exits(0).into(&chosen)
	if len(chosen.Events) != 4 {
		t.Errorf("got %+v", chosen)
	}
	night.run(t, "events nobody").exits(1)
	night.run(t, "diff 2026-12-25T14:05:09Z 2026-12-25T14:05:43Z").exits(2).has("of TCP 80 removed", "+ critical mapping-missing", "Paths", "TCP 443")
	night.run(t, "diff 2026-12-25T14:06:23Z").exits(0).has("- warning bfd-down")
}

func TestASnapshotKeepsNamesAndDriftButNoSecret(t *testing.T) {
	t.Parallel()
	_, showcase := demoEnv(t, demo.Showcase)
	other, _ := demoEnv(t, demo.Lab)
	file := filepath.Join(t.TempDir(), "cloud.snap")
	showcase.run(t, "snapshot", file).exits(0)
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
	zipped, err := zip.OpenReader(file)
	if err != nil {
		t.Fatal(err)
	}
	defer zipped.Close()
	for _, member := range zipped.File {
		reader, _ := member.Open()
		if content, _ := io.ReadAll(reader); strings.Contains(string(content), `"`+demo.Password+`"`) || strings.Contains(strings.ToLower(string(content)), "token") {
			t.Errorf("%s holds a secret", member.Name)
		}
	}
	// The environment names another cloud, which must not be asked.
	anywhere := cloudEnv{"OVN_NB_DB": other.NB()}
	for _, line := range []string{"list lbs", "show lb shop", "show router edge"} {
		if live, saved := showcase.run(t, line+" -o json").out, anywhere.run(t, line+" -o json --from", file).exits(0).out; line != "list lbs" && live != saved {
			t.Errorf("%s: live\n%s\nsaved\n%s", line, live, saved)
		}
	}
	if report := anywhere.run(t, "check -o json --from", file).exits(2).report(); len(report.NotRun) > 0 {
		t.Errorf("these did not run: %+v", report.NotRun)
	}
	anywhere.run(t, "trace web1 web2:8080 --from", file).has("web2")
	anywhere.run(t, "diff", file, file).exits(0).remarks("0 changes of objects")
	showcase.run(t, "snapshot", ovsdbtest.CaseFile("healthy", "nb")).exits(1).remarks("is not a snapshot")
}

func TestTheDemoHasAnHourOfPast(t *testing.T) {
	t.Parallel()
	cloudEnv{}.run(t, "events --demo").exits(0).has("web1 10.0.0.11 lost its mapping; shop-https went from 2/2 to 1/2", "moved from", "[by ovnsight")
	cloudEnv{}.run(t, "check shop --demo --at", "1h ago").exits(0)
}

func TestSilences(t *testing.T) {
	t.Parallel()
	state := t.TempDir()
	down := savedFiles("uplink-down").with("XDG_STATE_HOME", state)
	down.run(t, "silence add bfd-down edge").exits(1).remarks("needs a --reason")
	down.run(t, "silence add bfd-down --reason unset", "").exits(1).remarks("OBJECT is empty")
	down.run(t, "silence add bfd-down plain --reason elsewhere").exits(0).remarks("covers 0 findings")
	down.run(t, "check").exits(2)
	down.run(t, "silence add bfd-down edge --reason moving --until 2h").exits(0).remarks("covers 1 finding")
	down.run(t, "check").exits(0).remarks("1 finding silenced")
	down.run(t, "check --silenced").exits(0).has("bfd-down", ": moving")
	if report := down.run(t, "check -o json").dated(); len(report.Findings) != 0 || len(report.Silenced) != 1 {
		t.Errorf("got %+v", report)
	}
	down.run(t, "silence add bfd-down --reason all").exits(0).remarks("does not cover a finding that turns critical")
	down.run(t, "silence remove bfd-down").exits(0)
	savedFiles("night").with("XDG_STATE_HOME", state).run(t, "silence list").exits(0).remarks("there are no silences")
	down.run(t, "silence remove bfd-down edge").exits(0)
	down.run(t, "check").exits(2)

	write := func(file, content string) string {
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return file
	}
	config := func(until string) string {
		return write(filepath.Join(t.TempDir(), "c.yaml"), "version: 1\nsilences:\n- {code: bfd-down, object: edge, reason: known, until: "+until+"}\n")
	}
	down.run(t, "check --config", config("2999-01-01")).exits(0)
	down.run(t, "check --config", config("2001-01-01")).exits(2)
	down.run(t, "check --config", config("soon")).exits(1).remarks("is not a date")
	on := func(object string) string {
		return write(filepath.Join(t.TempDir(), "c.yaml"), "version: 1\nsilences:\n- code: bfd-down\n  reason: known\n  object: "+object+"\n")
	}
	for object, why := range map[string]string{"": "its object is empty", `""`: "its object is empty", "egde": "there is no such finding on egde"} {
		down.run(t, "check --config", on(object)).exits(2).remarks("covers nothing: " + why)
	}
	nb, sb := ovsdbtest.Case(t, "uplink-down")
	nb.Transact(t, `{"op":"insert","table":"Logical_Router","row":{"name":"neutron-0b7e3a52-5c0e-4a53-8f43-1f0f3c0c9d11",
		"external_ids":["map",[["neutron:router_name","edge"]]]}}`)
	served(nb, sb).run(t, "check --config", on("edge")).exits(2).remarks("2 objects are called edge; give an id")
	for content, want := range map[string]string{`{"version":2}`: "upgrade ovnsight", `{"version":1,"sil`: "is damaged"} {
		write(filepath.Join(state, "ovnsight", "silences.json"), content)
		down.run(t, "check").exits(1).has("bfd-down").remarks(want)
		down.run(t, "silence add bfd-down --reason x").exits(1).remarks(want)
	}
}

func TestARestoreEndsNoFinding(t *testing.T) {
	t.Parallel()
	nb, sb := ovsdbtest.Case(t, "shared-ip-delete")
	before, since := filepath.Join(t.TempDir(), "before.snap"), time.Now().Format(time.RFC3339Nano)
	served(nb, sb).run(t, "snapshot", before).exits(0)
	for database, server := range map[string]*ovsdbtest.Server{"OVN_Northbound": nb, "OVN_Southbound": sb} {
		ovsdbtest.Run(t, "sh", "-c", `ovsdb-client backup "$1" "$2" >"$3" && ovsdb-client restore "$1" "$2" <"$3"`,
			"sh", server.Remote(), database, filepath.Join(t.TempDir(), "backup"))
	}
	cloudEnv{"OVN_NB_DB": nb.File(), "OVN_SB_DB": sb.File()}.run(t, "events --since "+since).exits(0).remarks("0 events")
	served(nb, sb).run(t, "diff", before).exits(0).remarks("0 changes of objects, 0 findings began, 0 ended, 0 paths")
}
