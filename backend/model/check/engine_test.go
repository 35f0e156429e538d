package check

import (
	"flag"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

// watch is a judge of a cloud that changes as time passes.
type watch struct {
	*cloudtest.Cloud
	feed  *cloudtest.Feed
	judge *Judge
	now   time.Time
}

func startWatching(changes ...change) *watch {
	w := &watch{Cloud: cloudtest.Healthy(), judge: NewJudge(), now: cloudtest.Start}
	w.feed = cloudtest.NewFeed(w.Cloud)
	w.after(0, changes...)
	return w
}

// after lets time pass, then makes the changes.
func (w *watch) after(wait time.Duration, changes ...change) *Report {
	w.now = w.now.Add(wait)
	all(changes...)(w.Cloud)
	return w.judge.Check(w.feed.Snapshot(w.now), w.now).Report
}

func (w *watch) reread() *Report { return w.judge.Check(w.feed.Reread(w.now), w.now).Report }

func expectHeld(t *testing.T, report *Report, until time.Time) {
	t.Helper()
	expect(t, report)
	if report.Unsettled != 1 || !report.RecheckAt.Equal(until) {
		t.Fatalf("%q are held until %v, want one until %v", briefly(report.Held), report.RecheckAt, until)
	}
}

func TestAnEditInProgressIsNoFault(t *testing.T) {
	w := startWatching()
	report := w.after(time.Minute, loseWeb1)
	expectHeld(t, report, w.now.Add(editWait))
	report = w.after(2*time.Second, mapWeb1("web1:10.0.0.2"))
	expect(t, report)
	if report.Unsettled != 0 || !report.RecheckAt.IsZero() {
		t.Errorf("the report still waits: %+v", report)
	}
	expectHeld(t, w.after(time.Second, loseWeb1), w.now.Add(editWait))
}

func TestAFaultShowsWhenItHasLastedAlthoughNothingChanges(t *testing.T) {
	w := startWatching()
	held := w.after(time.Minute, loseWeb1)
	snapshot := w.feed.Snapshot(w.now)
	if w.judge.Check(snapshot, held.RecheckAt.Add(-time.Millisecond)).Report != held {
		t.Error("the report changed before its time")
	}
	shown := w.judge.Check(snapshot, held.RecheckAt).Report
	expect(t, shown, "critical mapping-missing")
	if shown.Findings[0].Key() != held.Held[0].Key() || w.judge.Check(snapshot, w.now.Add(time.Hour)).Report != shown {
		t.Error("the key or the report changed")
	}
}

func TestTheWaitForWhatWasThereAtLoadStartsWhenTheRowsWereAskedFor(t *testing.T) {
	for loading, held := range map[time.Duration]int{time.Second: 1, 3 * time.Second: 0} {
		c := cloudtest.Healthy()
		loseWeb1(c)
		rows, link := c.North, c.NB
		c.North, c.NB = row.Changes{}, row.Link{State: row.Connecting, Schema: "7.11.0"}
		feed, loaded := cloudtest.NewFeed(c), cloudtest.Start.Add(loading)
		feed.Snapshot(cloudtest.Start)
		c.North, c.NB = rows, link
		if report := NewJudge().Check(feed.Snapshot(loaded), loaded).Report; report.Unsettled != held || len(report.Findings) != 1-held {
			t.Errorf("after loading for %s: %+v", loading, report)
		}
	}
}

func TestFilesNeedNoWait(t *testing.T) {
	w := startWatching(loseWeb1, setBFD("down", "edge-b"), func(c *cloudtest.Cloud) { c.NB.State, c.SB.State = row.File, row.File })
	expect(t, w.after(0), "critical mapping-missing", "warning bfd-down")
}

func TestChurnCannotHideAFaultForEver(t *testing.T) {
	w := startWatching()
	report := w.after(time.Minute, loseWeb1)
	appeared := w.now
	for len(report.Findings) == 0 && w.now.Sub(appeared) < 2*LongestWait {
		report = w.after(time.Second, setID("churn", w.now.String()))
	}
	if waited := w.now.Sub(appeared); waited != LongestWait {
		t.Errorf("it showed after %s", waited)
	}
	expect(t, w.after(time.Second, setID("churn", "more")), "critical mapping-missing")
}

func TestPendingHoldsLongerButNotForEver(t *testing.T) {
	w := startWatching(useAPI, loseWeb1, func(c *cloudtest.Cloud) { c.Pool("http").Provisioning = "PENDING_UPDATE" })
	expect(t, w.after(LongestWait-time.Second))
	expect(t, w.after(time.Second), "critical mapping-missing", "warning octavia-stuck")
}

func TestInThePastAnEditIsStuckOnlyOnceItHasLasted(t *testing.T) {
	pending := func(c *cloudtest.Cloud) { c.Balancers["shop"].Provisioning = "PENDING_UPDATE" }
	w := startWatching(useAPI)
	w.now = w.now.Add(time.Minute)
	all(pending, loseWeb1)(w.Cloud)
	snapshot := w.feed.Reread(w.now)
	expect(t, w.judge.Conclude(snapshot, w.now).Report, "critical mapping-missing")
	expect(t, w.judge.Conclude(snapshot, w.now.Add(LongestWait)).Report, "critical mapping-missing", "warning octavia-stuck")
	// Where the start was not seen, it may have lasted for hours.
	expect(t, NewJudge().Conclude(snapshot, w.now).Report, "critical mapping-missing", "warning octavia-stuck")
}

func TestADifferenceCountsOnlyOnceTheAPIWasReadAgain(t *testing.T) {
	disableInOVN := all(disableShop, emptyVIPs)
	w := startWatching(useAPI)
	w.after(time.Minute, disableInOVN)
	expectHeld(t, w.after(time.Hour), time.Time{})
	w.Balancers["shop"].Enabled = false
	if report := w.reread(); len(report.Findings)+report.Unsettled > 0 {
		t.Errorf("the API only lagged, but: %+v", report)
	}

	w = startWatching(useAPI)
	w.after(time.Minute, disableInOVN)
	w.after(editWait)
	expect(t, w.reread(), "critical lb-setting-differs")
}

func TestAFallShowsAtOnceAndARestartDoesNot(t *testing.T) {
	expect(t, startWatching().after(time.Minute, setBFD("down", "edge-b")), "warning bfd-down")

	w := startWatching()
	w.after(time.Minute, func(c *cloudtest.Cloud) { c.DropRoute("edge", "edge-b") })
	w.after(0, func(c *cloudtest.Cloud) {
		c.AddGateway("edge", "edge-c", "ext-b", 60, "gw2", "gw1")
		c.SetBFD("edge-c", "down")
	})
	expectHeld(t, w.after(10*time.Second), w.now.Add(restartWait-10*time.Second))
	expect(t, w.after(restartWait-10*time.Second), "warning bfd-down")
}

func TestAGatewayThatNeutronIsStillAddingIsNoFault(t *testing.T) {
	w := startWatching(useAPI, func(c *cloudtest.Cloud) {
		c.DropRoute("edge", "edge-b")
		cloudtest.Drop(c.North.RouterPorts, "edge-b", &c.Router("edge").Ports)
	})
	expectHeld(t, w.after(editWait), cloudtest.Start.Add(restartWait))
	expect(t, w.after(restartWait), "warning router-missing-in-ovn")
}

func TestFlapping(t *testing.T) {
	flap := func(w *watch, every time.Duration) *Report {
		w.after(every, setBFD("down", "edge-b"))
		return w.after(time.Second, setBFD("up", "edge-b"))
	}
	w := startWatching()
	for range 5 {
		expect(t, flap(w, 3*time.Minute))
	}

	w = startWatching()
	expect(t, flap(w, time.Minute))
	firstFall := w.now.Add(-time.Second)
	expect(t, flap(w, time.Minute))
	report := flap(w, time.Minute)
	expect(t, report, "warning bfd-flapping")
	wellFormed(t, report)
	if !report.RecheckAt.Equal(firstFall.Add(flapWindow)) {
		t.Fatalf("it asks again at %v", report.RecheckAt)
	}
	expect(t, w.judge.Check(w.feed.Snapshot(w.now), report.RecheckAt).Report)
}

func TestACauseIsFoundByItsSymptoms(t *testing.T) {
	finding := settled(addRouters(3), func(c *cloudtest.Cloud) { c.StopChassis("gw2") }).Findings[0]
	// Each of four routers has one gateway without a standby, and one unhosted with its stale session. edge has servers, too.
	if finding.Hides != 13 || !finding.Concerns("r2") || !finding.StandsFor("bfd-stale") {
		t.Errorf("it hides %d: %+v", finding.Hides, finding)
	}
	if finding.Concerns("shop") || finding.StandsFor("bfd-down") {
		t.Error("it stands for what it does not cause")
	}
}

func TestARouterIsJudgedAgainWhenItsLoadBalancerChanges(t *testing.T) {
	w := startWatching(func(c *cloudtest.Cloud) {
		c.AddGateway("tenant", "tenant-a", "ext-a", 50, "gw1", "gw2")
		c.AddGateway("tenant", "tenant-b", "ext-b", 50, "gw2", "gw1")
	})
	w.after(time.Minute, all((*cloudtest.Cloud).AddFloatingIP, floatOn("tenant", "192.0.2.200", "10.0.0.100")))
	expect(t, w.after(editWait), "warning lb-multiple-gateways")
}

func TestARuleWithoutItsSourceSaysSo(t *testing.T) {
	for name, test := range map[string]struct {
		change   change
		code     Code
		reason   string
		stillRun Code
	}{
		"no SB":       {func(c *cloudtest.Cloud) { c.SB = row.Link{} }, "backend-offline", "--sb", "bfd-down"},
		"stale SB":    {func(c *cloudtest.Cloud) { c.SB.State = row.Stale }, "bfd-down", "stale", "mapping-missing"},
		"stale NB":    {func(c *cloudtest.Cloud) { c.NB.State = row.Stale }, "mapping-missing", "stale", "octavia-error"},
		"loading NB":  {func(c *cloudtest.Cloud) { c.NB.Loaded = row.PartBalancers }, "mapping-missing", "not been loaded", "octavia-error"},
		"no API":      {func(c *cloudtest.Cloud) { c.API = cloud.APILink{} }, "snat-differs", "--os-cloud", "route-missing"},
		"failed API":  {func(c *cloudtest.Cloud) { c.API.State = row.Failed }, "octavia-error", "not answering", "mapping-missing"},
		"no Octavia":  {func(c *cloudtest.Cloud) { c.API.Identity.Octavia = false }, "lb-missing-in-api", "no Octavia", "snat-differs"},
		"a tenant":    {asTenant, "router-missing-in-api", "admin role", "router-missing-in-ovn"},
		"other cloud": {func(c *cloudtest.Cloud) { c.Directory.Networks = []api.Network{{ID: "x"}} }, "snat-differs", "same cloud", "bfd-down"},
	} {
		t.Run(name, func(t *testing.T) {
			report := settled(useAPI, test.change)
			reasons := map[Code]string{}
			for _, n := range report.NotRun {
				reasons[n.Code] = n.Reason
			}
			if !strings.Contains(reasons[test.code], test.reason) || reasons[test.stillRun] != "" {
				t.Errorf("%s: %q; %s: %q", test.code, reasons[test.code], test.stillRun, reasons[test.stillRun])
			}
			if slices.ContainsFunc(report.Findings, func(f *Finding) bool { return f.Code != cloudMismatch.Code }) || report.Unsettled > 0 {
				t.Errorf("a missing source raised an alarm: %q %q", briefly(report.Findings), briefly(report.Held))
			}
		})
	}
}

func TestAChangeThatAltersNoFindingKeepsTheReport(t *testing.T) {
	w := startWatching(loseWeb1, func(c *cloudtest.Cloud) { c.StopChassis("gw2") })
	report := w.after(time.Minute)
	expect(t, report, "critical mapping-missing", "warning chassis-down")
	if w.after(time.Second, setID("unrelated", "x"), func(c *cloudtest.Cloud) { c.AddRouter("new") }) != report {
		t.Error("the report was made again")
	}
}

// TestTheCacheAgreesWithAFreshJudge goes from one trial's cloud to another's, which also cures each fault.
func TestTheCacheAgreesWithAFreshJudge(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1")
	}
	trials := allTrials()
	rapid.Check(t, func(t *rapid.T) {
		w := startWatching()
		for range 3 {
			trial := trials[rapid.IntRange(0, len(trials)-1).Draw(t, "trial")]
			*w.Cloud = *cloudtest.Healthy()
			if trial.given != nil {
				trial.given(w.Cloud)
			}
			w.after(time.Hour, trial.fault)
			snapshot := w.feed.Reread(w.now)
			fresh := NewJudge()
			fresh.Check(snapshot, w.now)
			w.judge.Check(snapshot, w.now)
			got, want := w.judge.Check(snapshot, w.now.Add(LongestWait)), fresh.Check(snapshot, w.now.Add(LongestWait))
			if !reflect.DeepEqual(got.Report, want.Report) {
				t.Fatalf("after %s %s:\ncached %+v\nfresh  %+v", trial.rule.Code, trial.name, got.Report, want.Report)
			}
			if !slices.Equal(statuses(got), statuses(want)) {
				t.Fatalf("after %s %s:\ncached %v\nfresh  %v", trial.rule.Code, trial.name, statuses(got), statuses(want))
			}
		}
	})
}

func statuses(state *State) (all []Status) {
	for _, lb := range state.Balancers {
		all = append(all, lb.Status)
	}
	for _, router := range state.Routers {
		all = append(all, router.Status)
	}
	return all
}
