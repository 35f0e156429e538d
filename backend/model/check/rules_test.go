package check

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
	"ovnsight/backend/model/text"
	"ovnsight/test/cloudtest"
)

type change = func(c *cloudtest.Cloud)

// trial is a fault that fires a rule, and a near miss that fires none.
type trial struct {
	rule *Rule
	name string
	// given, if set, prepares the cloud for both the fault and the near miss.
	given, fault, nearMiss change
	// watched has the fault happen after a first look at the cloud.
	watched bool
	// want is every finding of the fault, as "severity code". The default is one, of the rule's usual severity.
	want []string
	// spared is every finding of the near miss.
	spared []string
	// says holds words of the first finding's summary, evidence or remedy.
	says []string
	// fix is the edit of the first finding's plan, if it has one.
	fix plan.Name
}

func allTrials() []trial {
	return slices.Concat(mappingTrials(), memberTrials(), healthCheckTrials(), balancerDriftTrials(), gatewayTrials(),
		routerDriftTrials(), insideDriftTrials(), sessionTrials(), cloudTrials(), balancerPathTrials(), routerPathTrials(), comparedTrials(),
		databaseTrials(), hostTrials())
}

// settled is the verdict once every wait is over.
func settled(changes ...change) *Report {
	c := cloudtest.Healthy()
	for _, change := range changes {
		if change != nil {
			change(c)
		}
	}
	return NewJudge().Check(c.Snapshot(), cloudtest.Start.Add(LongestWait)).Report
}

// run is the verdict on the trial's cloud after a change.
func (t trial) run(change change) *Report {
	if !t.watched {
		return settled(t.given, change)
	}
	c, judge := cloudtest.Healthy(), NewJudge()
	feed := cloudtest.NewFeed(c)
	for i, step := range []func(*cloudtest.Cloud){t.given, change} {
		step(c)
		now := cloudtest.Start.Add(time.Duration(i) * time.Minute)
		judge.Check(feed.Snapshot(now), now)
	}
	end := cloudtest.Start.Add(time.Minute + LongestWait)
	return judge.Check(feed.Snapshot(end), end).Report
}

func briefly(findings []*Finding) []string {
	var lines []string
	for _, finding := range findings {
		lines = append(lines, finding.Severity.String()+" "+string(finding.Code))
	}
	return lines
}

func wording(f *Finding) string {
	return strings.Join(append([]string{f.Summary, f.Remedy}, f.Evidence...), "\n")
}

func expect(t *testing.T, report *Report, want ...string) {
	t.Helper()
	if got := briefly(report.Findings); !slices.Equal(got, want) {
		for _, finding := range report.Findings {
			t.Log(wording(finding))
		}
		t.Fatalf("findings are %q, want %q; held are %q", got, want, briefly(report.Held))
	}
}

func useAPI(c *cloudtest.Cloud) { c.UseAPI() }

func TestEachFaultFiresItsRule(t *testing.T) {
	for _, trial := range allTrials() {
		t.Run(string(trial.rule.Code)+"/"+trial.name, func(t *testing.T) {
			report := trial.run(trial.fault)
			if trial.want == nil {
				trial.want = []string{trial.rule.Severity.String() + " " + string(trial.rule.Code)}
			}
			expect(t, report, trial.want...)
			if !slices.ContainsFunc(report.Findings, func(f *Finding) bool { return f.StandsFor(trial.rule.Code) }) {
				t.Errorf("no finding stands for %s", trial.rule.Code)
			}
			first := report.Findings[0]
			for _, words := range trial.says {
				if !strings.Contains(wording(first), words) {
					t.Errorf("the finding does not say %q:\n%s", words, wording(first))
				}
			}
			if (len(first.Fix) == 0) != (trial.fix == "") || (trial.fix != "" && first.Fix[0].Edit != trial.fix) {
				t.Errorf("the fix is %v, want %q", first.Fix, trial.fix)
			}
			wellFormed(t, report)
		})
	}
}

func wellFormed(t *testing.T, report *Report) {
	t.Helper()
	keys := map[string]bool{}
	for _, f := range report.Findings {
		if f.Explanation == "" || f.Remedy == "" || len(f.Evidence) == 0 || f.Object.ID == "" || f.Object.Name == "" || keys[f.Key()] {
			t.Errorf("the finding is incomplete, or its key is taken: %+v", f)
		}
		keys[f.Key()] = true
		if words := strings.ReplaceAll(wording(f), "\n", ""); strings.ContainsFunc(words, text.Unsafe) || strings.Contains(words, "%!") {
			t.Errorf("the finding is not fit to print: %q", words)
		}
		for _, request := range f.Fix {
			fitsCatalog(t, request)
		}
	}
}

func fitsCatalog(t *testing.T, request plan.Request) {
	t.Helper()
	edit, used := catalog.Lookup(request.Edit), 0
	if edit == nil {
		t.Fatalf("the catalog has no %s", request.Edit)
	}
	for _, field := range edit.Fields {
		if request.Value(field.Name) != "" {
			used++
		} else if field.Required {
			t.Errorf("%s lacks %s", catalog.Command(request), field.Name)
		}
	}
	if used != len(request.Values) {
		t.Errorf("%s does not take all of %v", request.Edit, request.Values)
	}
}

func TestEachNearMissIsSpared(t *testing.T) {
	for _, trial := range allTrials() {
		if trial.nearMiss == nil {
			continue
		}
		t.Run(string(trial.rule.Code)+"/"+trial.name, func(t *testing.T) {
			report := trial.run(trial.nearMiss)
			expect(t, report, trial.spared...)
			if report.Unsettled > 0 || slices.ContainsFunc(report.Findings, func(f *Finding) bool { return f.StandsFor(trial.rule.Code) }) {
				t.Errorf("%s is hidden or held: %q", trial.rule.Code, briefly(report.Held))
			}
		})
	}
}

func TestEveryRuleHasAFaultAndANearMiss(t *testing.T) {
	codes := map[Code]bool{}
	for _, rule := range Rules() {
		tried := slices.ContainsFunc(allTrials(), func(trial trial) bool { return trial.rule == rule && trial.nearMiss != nil })
		if !tried && rule != bfdFlapping && rule != gatewayFlapping { // it takes time to flap: see TestFlapping and TestClaimStorm
			t.Errorf("%s has no trial with both a fault and a near miss", rule.Code)
		}
		if codes[rule.Code] || rule.Title == "" || rule.Explanation == "" || rule.Cure == "" || rule.needs == 0 {
			t.Errorf("%s is incomplete, or its code is taken", rule.Code)
		}
		codes[rule.Code] = true
	}
	for _, trial := range allTrials() {
		if !codes[trial.rule.Code] {
			t.Errorf("%s is in no family", trial.rule.Code)
		}
	}
}

func TestHealthyCloudHasNoFinding(t *testing.T) {
	expect(t, settled())
	report := settled(useAPI)
	expect(t, report)
	if len(report.NotRun) > 0 || report.Unsettled > 0 || report.RecheckAt != (time.Time{}) {
		t.Errorf("with every source, the report is %+v", report)
	}
}

func TestHostileNamesAreSpelledOut(t *testing.T) {
	const hostile = "a\x1b[2J\n\u202e'$(b)"
	rename := func(c *cloudtest.Cloud) {
		c.Router("edge").ExternalIDs["neutron:router_name"], c.Switch("ext-b").ExternalIDs["neutron:network_name"] = hostile, hostile
		c.Routers["edge"].Name, c.Balancers["shop"].Name, c.Pool("http").Name = hostile, hostile, hostile
		c.Pool("http").Details[0].Name, c.Switch("app").ExternalIDs["neutron:network_name"] = hostile, hostile
	}
	for _, trial := range allTrials() {
		report := settled(rename, trial.given, trial.fault)
		wellFormed(t, report)
		for _, finding := range report.Findings {
			if strings.Contains(finding.Summary+strings.Join(finding.Evidence, ""), "\n") {
				t.Errorf("%s lets a newline through", finding.Code)
			}
		}
	}
}

func TestParseCodeSuggestsTheNearest(t *testing.T) {
	if code, err := ParseCode("bfd-down"); code != "bfd-down" || err != nil {
		t.Errorf("got %q, %v", code, err)
	}
	if _, err := ParseCode("maping-missing"); err == nil || !strings.Contains(err.Error(), "mapping-missing") {
		t.Errorf("got %v", err)
	}
}
