package cmd_test

import (
	"archive/zip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// shift is a recording and a journal of the lab, in which five outages were made among ten healthy edits: an uplink
// was unplugged, meanwhile a rule was deleted, a server was unplugged, a controller exited, and a member was deleted.
func shift(t *testing.T) (env cloudEnv, recording string) {
	folder := t.TempDir()
	zipped, err := zip.OpenReader("testdata/shift.zip")
	if err != nil {
		t.Fatal(err)
	}
	defer zipped.Close()
	if err := os.CopyFS(folder, zipped); err != nil {
		t.Fatal(err)
	}
	return cloudEnv{"XDG_STATE_HOME": filepath.Join(folder, "state")}, filepath.Join(folder, "recording")
}

func (a answer) outages() (lines []string) {
	a.t.Helper()
	var result struct {
		Outages []struct {
			Start, End, State, Cause, Who string
			Hits                          []struct {
				Object                 struct{ Name string }
				Service, Project, Loss string
			}
		}
	}
	a.exits(0).into(&result)
	clock := func(at string) string { return at[min(len(at), 11):min(len(at), 19)] }
	for _, o := range result.Outages {
		lines = append(lines, fmt.Sprintf("%s-%s %s %v %s [%s]", clock(o.Start), clock(o.End), o.State, o.Hits, o.Cause, o.Who))
	}
	return lines
}

func TestAShiftWithFiveOutagesHasFiveLines(t *testing.T) {
	t.Parallel()
	env, recording := shift(t)
	want := []string{
		"05:35:50-05:35:59 ended [{{edge} outbound access admin some}] BFD to 198.51.100.1 on ext-b is down []",
		"05:35:50-05:36:03 ended [{{plain} floating IP 192.0.2.41 admin all}] rule (TCP 8080 from anywhere) removed [Neutron]",
		"05:36:35-05:36:44 ended [{{shop} TCP 80 admin some} {{shop} TCP 443 admin some}] web2 10.0.0.12:8080 in pool shop-http does not answer its probe []",
		"05:37:07-05:37:24 ended [{{edge} outbound access admin failover} {{plain} outbound access admin failover}] chassis gw2 left the southbound database, as when its controller stops []",
		"05:37:41-05:37:57 ended [{{shop} TCP 443 admin some}] member web1 10.0.0.11:8080 of shop-http removed, and web1 10.0.0.11 lost its mapping [Octavia]",
	}
	if got := env.run(t, "outages -o json --history", recording).outages(); !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
	if got := env.run(t, "outages gw2 -o json --history", recording).outages(); !slices.Equal(got, want[3:4]) {
		t.Errorf("of gw2, got %q", got)
	}
	// A span that holds neither its start nor its end.
	within := env.run(t, "outages -o json --since 2026-12-31T05:37:46Z --until 2026-12-31T05:37:50Z --history", recording).outages()
	if len(within) != 1 || within[0] != strings.Replace(want[4], "05:37:57 ended", " ongoing", 1) {
		t.Errorf("within the last, got %q", within)
	}
	env.run(t, "outages admin -o markdown --history", recording).exits(0).has("5 outages from", "| Start | End |", "| plain floating IP 192.0.2.41 down | admin |")
}

func TestAShiftsHealthyEditsAreNoFaultsAndHaveTheirAuthors(t *testing.T) {
	t.Parallel()
	env, recording := shift(t)
	var result struct {
		Events []struct {
			Time        time.Time
			Change, Who string
			Object      struct{ Name string }
			Bad         bool
		}
	}
	env.run(t, "events -o json --history", recording).exits(0).into(&result)
	var moves []string
	for _, e := range result.Events {
		at := e.Time.Format(time.TimeOnly)
		if e.Bad && (at < "05:35:50" || e.Object.Name == "shop" && !strings.HasPrefix(at, "05:36:35") && !strings.HasPrefix(at, "05:37:41")) {
			t.Errorf("%s: %s", at, e.Change)
		}
		if at == "05:35:43" && strings.HasPrefix(e.Who, "ovnsight (root@vm): make gw2 active") {
			moves = append(moves, e.Change[strings.Index(e.Change, ".56 ")+4:])
		}
	}
	if want := []string{"went from gw1 > gw2 to gw2 > gw1", "left gw1", "is now on gw2"}; !slices.Equal(moves, want) {
		t.Errorf("our gateway move is told as %q", moves)
	}
	// While Octavia deletes a member, and while it still lists one that it has deleted.
	for _, at := range []string{"05:35:30", "05:36:10", "05:36:14", "05:36:18", "05:36:28"} {
		if listed := env.run(t, "list lbs --at 2026-12-31T"+at+"Z --history", recording).exits(0).out; !strings.Contains(listed, " ok ") {
			t.Errorf("at %s:\n%s", at, listed)
		}
	}
	env.run(t, "list lbs --at 2026-12-31T05:37:42Z --history", recording).has("degraded")
}

func TestTheNightsAndTheDemosOutages(t *testing.T) {
	t.Parallel()
	want := []string{
		"14:05:19-14:05:50 ended [{{10.0.0.100} TCP 443  some}] member 10.0.0.11:8080 of TCP 80 removed, and 10.0.0.11 lost its mapping [Octavia]",
		"14:06:10-14:06:26 ended [{{edge} outbound access  some}] BFD to 198.51.100.1 on ext-b is down []",
	}
	night := savedFiles("night")
	if got := night.run(t, "outages -o json").outages(); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	night.run(t, "outages nobody").exits(1)
	night.run(t, "outages -o yaml").exits(1).remarks("table, json and markdown")
	cloudEnv{}.run(t, "outages --demo").exits(0).has("ongoing", "is down (3 times)", "removed [by ovn-nbctl").remarks("7 outages")
}
