package views

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/themes"
	"ovnsight/views/report"
	"ovnsight/views/widget"
)

// look is how a state is drawn: a shape, as well as a colour.
type look struct {
	role  themes.Role
	glyph string
}

var (
	lookGood    = look{themes.Good, widget.Up}
	lookBad     = look{themes.Bad, widget.Cross}
	lookWarning = look{themes.Warning, widget.Caution}
	lookUnknown = look{themes.Warning, "?"}
	lookIdle    = look{themes.Muted, widget.Hollow}

	healthLooks = [...]look{
		cloud.Down: lookBad, cloud.Degraded: lookWarning, cloud.Unknown: lookUnknown, cloud.Good: lookGood, cloud.Idle: lookIdle,
	}
	sessionLooks = [...]look{
		cloud.SessionDown: lookBad, cloud.SessionStale: lookUnknown, cloud.SessionInit: lookWarning,
		cloud.SessionUnproven: lookUnknown, cloud.SessionUnknown: lookUnknown, cloud.SessionAdminDown: lookIdle, cloud.SessionUp: lookGood,
	}
	severityLooks = [...]look{check.Critical: lookBad, check.Warning: lookWarning, check.Info: lookIdle}
)

func (l look) say(words string) widget.Line { return widget.In(l.role, l.glyph+" "+words) }

func healthCell(health cloud.Health) widget.Line { return healthLooks[health].say(health.String()) }

func sessionCell(state cloud.SessionState) widget.Line {
	return sessionLooks[state].say(state.String())
}

func nameCell(name text.Name) widget.Line { return widget.Plain(string(name)) }

func addressText(address netip.Addr) string {
	if !address.IsValid() {
		return ""
	}
	return address.String()
}

func joined[T any](items []T, gap string) string {
	return strings.Join(each(items, func(item T) string { return fmt.Sprint(item) }), gap)
}

// fact is a labelled value; it is empty if the value is.
func fact(label, value string) widget.Line {
	if value == "" {
		return nil
	}
	return widget.Concat(widget.Muted(label+" "), widget.Plain(value))
}

func facts(parts ...widget.Line) widget.Line { return widget.Join("   ", parts...) }

// lines drops the empty ones.
func lines(all ...widget.Line) []widget.Line {
	var out []widget.Line
	for _, line := range all {
		if len(line) > 0 {
			out = append(out, line)
		}
	}
	return out
}

func worstFirst(a, b *check.Status) int {
	if a.Health != b.Health {
		return cmp.Compare(a.Health, b.Health)
	}
	return widget.Natural(a.Name, b.Name)
}

// summaryCell gives the reason for an object's health.
func summaryCell(status *check.Status, reason string) widget.Line {
	summary := widget.Muted(reason)
	if status.Health.Faulty() {
		summary = widget.Plain(reason)
	}
	if len(status.Unreadable) > 0 {
		summary = widget.Join(", ", widget.In(themes.Warning, "unreadable rows"), summary)
	}
	if status.Pending {
		summary = widget.Join(", ", widget.In(themes.Warning, "pending"), summary)
	}
	return summary
}

func projectWords(status *check.Status) string {
	return string(status.ProjectName) + " " + string(status.Project)
}

// troubles lists an object's other findings, and the rows of it that could not be read.
func (s *State) troubles(status *check.Status) []widget.Line {
	var out []widget.Line
	if s.Cloud.Report != nil {
		for _, finding := range s.Cloud.Report.Findings {
			if !finding.Concerns(status.ID) {
				continue
			}
			// The one that is the object's summary shows already.
			if words := report.Beside(status.Name, finding.Summary); words != status.Summary {
				out = append(out, widget.Concat(severityLooks[finding.Severity].say(""), widget.Plain(words)))
			}
		}
	}
	for _, problem := range status.Unreadable {
		out = append(out, lookWarning.say("unreadable: "+problem))
	}
	return out
}

// Toned colours a line of a report.
func Toned(line report.Line) widget.Line {
	roles := [...]themes.Role{
		report.Plain: themes.Text, report.Heading: themes.Heading, report.Muted: themes.Muted,
		report.Good: themes.Good, report.Warning: themes.Warning, report.Bad: themes.Bad,
	}
	return widget.In(roles[line.Tone], line.Text)
}

// cell is Toned for a table, where an empty cell shows a dash.
func cell(words report.Line) widget.Line {
	if words.Text == "" {
		return widget.Muted(widget.Dash)
	}
	return Toned(words)
}

func errorLines(err error) []widget.Line {
	return each(strings.Split(err.Error(), "\n"), func(line string) widget.Line { return widget.In(themes.Bad, line) })
}
