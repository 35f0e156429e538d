package doctor

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// String lays the report out for a terminal: the settings with their origins, then each check with its detail below.
func (r Report) String() string {
	var page strings.Builder
	if len(r.Settings) > 0 {
		table := tabwriter.NewWriter(&page, 0, 0, 2, ' ', 0)
		_, _ = fmt.Fprintln(table, "SETTING\tVALUE\tFROM")
		for _, origin := range r.Settings {
			_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", origin.Setting, origin.Value, origin.From)
		}
		_ = table.Flush() // a Builder does not fail
		page.WriteString("\n")
	}
	const indent, width = 9, 80
	for _, c := range r.Checks {
		status := string(c.Status)
		if c.Status == Failed {
			status = strings.ToUpper(status)
		}
		page.WriteString(strings.TrimSpace(fmt.Sprintf("%-*s%s  %s", indent, status, c.Hop, c.Target)) + "\n")
		for _, line := range wrap(c.Detail, width-indent) {
			fmt.Fprintf(&page, "%*s%s\n", indent, "", line)
		}
	}
	return page.String()
}

// wrap breaks at spaces only, so that a flag, a path or a URL can be copied whole.
func wrap(sentence string, width int) (lines []string) {
	for word := range strings.FieldsSeq(sentence) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
