package sweep

import (
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"ovnsight/test/repo"
)

// limit is a kind of damage that ovnsight misjudges. The manual's table is the only list of them.
type limit struct {
	// entry is a damage's place, and may go on " where COLUMN=VALUE" about the row as it was.
	entry, sources string
	// wrong names the answers that may be wrong, as the sweep's report does.
	wrong string
	used  atomic.Bool
}

var quoted = regexp.MustCompile("`([^`]+)`")

// readLimits reads the rows of the table under "What is not found": places, sources, what is wrong, and why.
func readLimits(t *testing.T) (limits []*limit) {
	manual, err := os.ReadFile(repo.Path("docs", "health.md"))
	must(t, err)
	_, section, _ := strings.Cut(string(manual), "### What is not found\n")
	section, _, _ = strings.Cut(section, "\n#")
	for line := range strings.Lines(section) {
		cells := strings.Split(line, " | ")
		if len(cells) != 4 {
			continue
		}
		for _, place := range quoted.FindAllStringSubmatch(cells[0], -1) {
			limits = append(limits, &limit{entry: place[1], sources: cells[1], wrong: cells[2]})
		}
	}
	return limits
}

func (l *limit) covers(d damage) bool {
	place, condition, _ := strings.Cut(l.entry, " where ")
	column, value, _ := strings.Cut(condition, "=")
	return d.place == place && d.sound[column].text() == value
}

// excused reports whether the manual owns up to a wrong answer. What credentials cannot show, OVN alone cannot either.
func excused(limits []*limit, d damage, source, kind string) (found bool) {
	for _, l := range limits {
		if l.covers(d) && (source == ovnAlone || l.sources != ovnAlone) && strings.Contains(l.wrong, kind) {
			found = true
			if source == withCredentials || l.sources == ovnAlone {
				l.used.Store(true)
			}
		}
	}
	return found
}
