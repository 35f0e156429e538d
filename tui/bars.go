package tui

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"ovnsight/backend/live/watch"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
	"ovnsight/themes"
	"ovnsight/views"
	"ovnsight/views/widget"
)

// tabStyle is how much the tab bar says. short abbreviates the longest name; bare names only the current tab.
type tabStyle struct {
	gap         int
	short, bare bool
}

func (m *model) tabBar() widget.Line {
	const brand = "ovnsight "
	var bar widget.Line
	// Each style is terser than the last. The first that fits is used.
	for _, style := range []tabStyle{{gap: 3}, {gap: 2}, {gap: 1}, {gap: 2, short: true}, {gap: 1, short: true}, {gap: 3, bare: true}} {
		bar = nil
		for tab := range views.Tabs {
			bar = widget.Concat(bar, widget.Spaces(min(style.gap, 1+int(tab)*style.gap)), m.tabLabel(tab, style))
			m.frame.tabEnds[tab] = bar.Width()
		}
		if bar.Width() <= m.width {
			break
		}
	}
	if bar.Width()+len(brand)+2 > m.width {
		return bar
	}
	return widget.Between(bar, widget.Muted(brand), m.width)
}

func (m *model) tabLabel(tab views.Tab, style tabStyle) widget.Line {
	name := " " + tab.String()
	switch {
	case style.bare && tab != m.browser.Tab():
		name = ""
	case style.short && tab == views.BalancersTab:
		name = " LBs"
	}
	label := widget.Concat(widget.In(themes.Accent, strconv.Itoa(int(tab))), widget.Plain(name))
	if tab == m.browser.Tab() {
		label = label.As(themes.Heading).Selected()
	}
	_, report := m.forBars()
	if count := faults(report); tab == views.FindingsTab && count > 0 {
		role := themes.Warning
		if report.Findings[0].Severity == check.Critical {
			role = themes.Bad
		}
		label = widget.Concat(label, widget.Inf(role, " (%d)", count))
	}
	return label
}

// banners lists the reasons why the screen may be wrong or out of date.
func (m *model) banners(clock *views.Clock) []widget.Line {
	snapshot, report := m.forBars()
	var banners []widget.Line
	alarm := func(format string, arguments ...any) {
		line := widget.Inf(themes.Text, " "+format, arguments...)
		if line.Width() > m.width {
			line = widget.Between(line, widget.Plain(" "+views.KeySources.Presses[0]+" more "), m.width)
		}
		banners = append(banners, line.Fit(m.width).As(themes.Alarm))
	}
	if banner := m.pastBanner(); banner != "" {
		alarm("%s", banner)
	} else if !m.frozen.IsZero() {
		alarm("FROZEN %s ago. Press %s to go live.", clock.Age(m.frozen), views.KeyFreeze.Presses[0])
	}
	// The first judgement of a large cloud takes a few seconds, and the status bar says that it is loading.
	switch latest := m.cloud.latest; {
	case !m.behind():
	case latest.failure != nil:
		alarm("BEHIND: this is the cloud of %s ago, because %v", text.Age(time.Since(latest.behind)), latest.failure)
	case !views.Loading(latest.Sources) || time.Since(latest.behind) >= watch.LongLag:
		alarm("BEHIND: this is the cloud of %s ago. Newer changes are still being checked.", text.Age(time.Since(latest.behind)))
	}
	if snapshot.Mismatch != "" {
		alarm("Edits are refused: %s", snapshot.Mismatch)
	}
	told := map[string]bool{} // a gap in a recording is one problem of every source
	for _, source := range views.Sources(snapshot.Sources) {
		if told[source.Problem] {
			continue
		}
		told[source.Problem] = source.Problem != ""
		switch {
		case source.State == row.Stale:
			alarm("%s is stale, and its data is %s old: %s", source.Name, clock.Age(source.Since), source.Problem)
		case source.State == row.Failed:
			alarm("%s is not answering: %s", source.Name, source.Problem)
		case source.Problem != "":
			alarm("%s: %s", source.Name, source.Problem)
		}
	}
	if report != nil && report.NorthdStalled() {
		banners = append(banners, widget.Plain(" "+check.NorthdWarning).Fit(m.width).As(themes.Alarm))
	}
	return banners[:min(len(banners), m.height-minHeight+2)]
}

func (m *model) statusBar(clock *views.Clock) widget.Line {
	c := m.cloud
	left := []widget.Line{widget.Plain(" " + c.name() + " ").ClipLeft(m.width / 3).As(themes.Badge)}
	snapshot, _ := m.forBars()
	if c.ReadOnly() || m.past.shown != nil {
		left = append(left, widget.In(themes.Warning, "read-only"))
	}
	if running := len(c.running()); running > 0 {
		left = append(left, widget.Inf(themes.Warning, "%s %d running", widget.Pointer, running))
	} else if last := len(c.jobs) - 1; last >= 0 && !c.jobs[last].Succeeded() {
		left = append(left, widget.Inf(themes.Bad, "%s last edit %s: press 7", widget.Cross, c.jobs[last].Outcome))
	}
	var right []widget.Line
	for _, source := range views.Sources(snapshot.Sources) {
		right = append(right, source.Status(clock, m.behind()))
	}
	return widget.Concat(widget.Spaces(1), widget.Between(widget.Join("  ", left...), widget.Join("  ", right...), m.width-2))
}

// messages is the progress of running edits, then the notice.
func (m *model) messages(most int) []widget.Line {
	var lines []widget.Line
	for _, job := range m.cloud.running() {
		lines = append(lines, widget.In(themes.Warning, widget.Pointer+" Running: "+job.Title), widget.Muted("  "+progress(job)))
	}
	if len(m.notice) > 0 {
		lines = append(lines, widget.Wrap([]widget.Line{m.notice}, m.width-2)...)
	}
	return lines[max(0, len(lines)-max(most, 1)):]
}

func progress(job plan.Record) string {
	at := slices.IndexFunc(job.Steps, func(step plan.StepRecord) bool {
		return step.State == plan.StepRunning || step.State == plan.StepWaiting
	})
	if at < 0 {
		return "verifying"
	}
	words := fmt.Sprintf("step %d of %d: %s", at+1, len(job.Steps), job.Steps[at].Text)
	if detail := job.Steps[at].Detail; detail != "" {
		words += " (" + detail + ")"
	}
	return words
}
