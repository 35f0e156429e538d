package cmd

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/plan/catalog"
	"ovnsight/backend/model/text"
)

type verdictJSON struct {
	Time      timeJSON      `json:"time"`
	Cloud     string        `json:"cloud"`
	Findings  []findingJSON `json:"findings"`
	Silenced  []findingJSON `json:"silenced"`
	Hosts     hostsJSON     `json:"hosts"`
	NotRun    []notRunJSON  `json:"not_run"`
	Unsettled int           `json:"unsettled"`
	Error     string        `json:"error"`
	OVN       *ovnJSON      `json:"ovn,omitempty"`
}

type findingJSON struct {
	Code        check.Code   `json:"code"`
	Severity    string       `json:"severity"`
	Object      objectJSON   `json:"object"`
	OwnerID     api.ID       `json:"owner_id"`
	Summary     string       `json:"summary"`
	Explanation string       `json:"explanation"`
	Evidence    []string     `json:"evidence"`
	Remedy      string       `json:"remedy"`
	Fix         []string     `json:"fix"`
	Hides       int          `json:"hides"`
	Since       timeJSON     `json:"since"`
	SinceExact  bool         `json:"since_exact"`
	Silence     *silenceJSON `json:"silence,omitempty"`
}

type notRunJSON struct {
	Code   check.Code `json:"code"`
	Reason string     `json:"reason"`
}

type ruleJSON struct {
	Code     check.Code `json:"code"`
	Severity string     `json:"severity"`
	Title    string     `json:"title"`
}

func findingOf(f *check.Finding) findingJSON {
	return findingJSON{
		Code: f.Code, Severity: f.Severity.String(), Object: objectOf(f.Object), OwnerID: f.Object.Owner,
		Summary: f.Summary, Explanation: f.Explanation, Evidence: neverNil(f.Evidence), Remedy: f.Remedy,
		Fix: mapped(f.Fix, catalog.Command), Hides: f.Hides,
	}
}

func (a *app) printVerdict(v verdict, format outputFormat) error {
	if format == formatJSON {
		shape := verdictJSON{
			Time: timeJSON(v.at), Cloud: v.cloud,
			Findings: mapped(v.findings, v.dated), Silenced: mapped(v.silenced, v.silencedOf), Unsettled: v.unsettled, OVN: v.ovn,
			NotRun: mapped(v.notRun, func(n check.NotRun) notRunJSON { return notRunJSON{n.Code, n.Reason} }),
		}
		shape.Hosts = hostsOf(v.facts)
		if v.failure != nil {
			shape.Error = v.failure.Error()
		}
		return a.printJSON(shape)
	}
	sections, explained := make([]string, len(v.findings)), map[check.Code]bool{}
	for i, finding := range v.findings {
		sections[i] = findingSection(finding, !explained[finding.Code], v.sinceLine(finding)...)
		explained[finding.Code] = true
	}
	if err := printSections(a.out, append(sections, v.silencedSections()...)...); err != nil {
		return err
	}
	if v.failure == nil { // a failure is the one thing to say
		a.sumUp(v)
	}
	return nil
}

// findingSection explains a code only the first time that it appears.
func findingSection(f *check.Finding, explain bool, more ...string) string {
	const width = 96
	lines := mapped(f.Evidence, func(evidence string) string { return "- " + evidence })
	if explain {
		lines = append(strings.Split(ansi.Wordwrap(f.Explanation, width, ""), "\n"), lines...)
	}
	lines = append(lines, more...)
	return titledLines(fmt.Sprintf("%s  %s  %s", strings.ToUpper(f.Severity.String()), f.Code, f.Summary), append(lines, "Remedy: "+f.Remedy))
}

func (a *app) sumUp(v verdict) {
	a.remarkOnDatabases(v.facts)
	a.warnOfHosts(v.facts)
	reasons, codes := check.ByReason(v.notRun)
	for _, reason := range reasons {
		a.remark("%s did not run, because %s: %s", text.Count(len(codes[reason]), "rule"), reason, text.List(codes[reason]))
	}
	if v.unsettled > 0 {
		a.remark("%s had only just begun, and may be an edit in progress; check a little later to see", text.Count(v.unsettled, "change"))
	}
	if len(v.silenced) > 0 && !v.listSilenced {
		a.remark("%s silenced; check --silenced lists them", text.Count(len(v.silenced), "finding"))
	} else if len(v.silenced) > 0 {
		a.remark("%s silenced", text.Count(len(v.silenced), "finding"))
	}
	var counts [check.Info + 1]int
	for _, finding := range v.findings {
		counts[finding.Severity]++
	}
	if len(v.findings) == 0 {
		others := ""
		if len(v.silenced) > 0 {
			others = "other "
		}
		a.remark("no %sfindings from %s", others, text.Count(v.ran, "rule"))
	} else {
		a.remark("%d critical, %d warning, %d info, from %s", counts[check.Critical], counts[check.Warning], counts[check.Info], text.Count(v.ran, "rule"))
	}
}

func (a *app) printRules(format outputFormat) error {
	if format == formatJSON {
		rules := mapped(check.Rules(), func(r *check.Rule) ruleJSON { return ruleJSON{r.Code, r.Severity.String(), r.Title} })
		return a.printJSON(map[string][]ruleJSON{"rules": rules})
	}
	cells := func(r *check.Rule) []any { return []any{r.Code, r.Severity, r.Title} }
	return printSections(a.out, tableOf(check.Rules(), cells, "CODE", "SEVERITY", "FAULT"))
}
