package check

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write docs/reference/findings.md from the rules")

const manualPath = "../../../docs/reference/findings.md"

const manualHead = `<!-- Generated from the rules by: go generate ./backend/model/check -->
# Findings

~ovnsight check~ and the console's Findings screen apply the rules on this page. A finding has a code, which never
changes, a severity, evidence and a remedy. [Scripting](scripting.md) has the filters, exit codes and JSON fields.

| Severity | Meaning |
|---|---|
| critical | OVN drops traffic that it should carry |
| warning | redundancy or monitoring is lost, or traffic goes where it should not |
| info | advice, and leftovers that harm nothing |

**One cause hides its symptoms.** A chassis that stops is one finding, however many gateways it held. That finding is as
severe as its worst symptom, and a filter that matches a symptom shows it.

**An edit in progress is no fault.** On a live cloud, most findings are held back until they have lasted. Database files
need no wait, and a BFD session that falls from up shows at once.

| Situation | Wait |
|---|---|
| usually, counted from the object's last change | %[1]s |
| a BFD session that is starting, a gateway that is being added, removed or rebuilt, or northd catching up | %[2]s |
| Octavia reports work in progress, or the object keeps changing | up to %[3]s |

A difference between OpenStack and OVN also waits until the API has been read again.

**A rule without its sources does not run,** and says so. Each rule below names what it needs; NB and SB are OVN's
northbound and southbound databases. Rules that need only NB see more with OpenStack: OVN's rows alone do not always
tell whether a member is disabled, or which routes a router should have.

**Not judged:** load balancers of other providers. **Not detectable:** a BFD status that stays ~up~
after ovn-controller restarts on a dead path (OVN issue 322). Without ~--hosts~, a killed ovn-controller is noticed only once
~nb_cfg~ rises: see [Is a chassis running?](../gateways.md#is-a-chassis-running).
`

func manual() string {
	var page strings.Builder
	fmt.Fprintf(&page, strings.ReplaceAll(manualHead, "~", "`"), editWait, restartWait, LongestWait)
	paragraph := func(format string, arguments ...any) {
		page.WriteString("\n" + wrap(fmt.Sprintf(format, arguments...)) + "\n")
	}
	page.WriteString("\n## All codes\n\n| Code | Severity | Fault |\n|---|---|---|\n")
	for _, rule := range Rules() {
		fmt.Fprintf(&page, "| [`%s`](#%[1]s) | %s | %s |\n", rule.Code, rule.Severity, rule.Title)
	}
	for _, family := range Families() {
		paragraph("## %s", family.Name)
		for _, rule := range family.Rules {
			paragraph("### %s", rule.Code)
			paragraph("%s. %s", rule.Title, rule.Explanation)
			severity := rule.Severity.String()
			if rule.Varies != "" {
				severity += "; " + rule.Varies
			}
			fmt.Fprintf(&page, "\n- Severity: %s\n- Needs: %s\n- Remedy: %s\n", severity, strings.Join(rule.Needs(), ", "), rule.Cure)
			if rule.Reference != "" {
				fmt.Fprintf(&page, "- Upstream: %s\n", rule.Reference)
			}
		}
	}
	return page.String()
}

// wrap breaks lines at spaces only, because Markdown reads a break as one.
func wrap(paragraph string) string {
	const width = 120
	var lines []string
	for word := range strings.FieldsSeq(paragraph) {
		if last := len(lines) - 1; last >= 0 && len(lines[last]+word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n")
}

func TestManualIsCurrent(t *testing.T) {
	if *update {
		if err := os.WriteFile(manualPath, []byte(manual()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if page, err := os.ReadFile(manualPath); err != nil || string(page) != manual() {
		t.Errorf("docs/reference/findings.md is out of date (%v); run: go generate ./backend/model/check", err)
	}
}
