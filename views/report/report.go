// Package report holds the wording that the console and the commands share: plans, accounts, cells and pictures,
// as plain text with a tone. It is pure, and every line is safe for a terminal.
package report

import (
	"fmt"

	"ovnsight/backend/model/text"
)

// Tone is what a line means, for whoever wants to colour it. The text says the same without.
type Tone uint8

// The tones.
const (
	Plain Tone = iota
	Heading
	Muted
	Good    // an addition, or a success
	Warning // an update, or a risk
	Bad     // a removal, an outage or a failure
)

// Line is one line, not wrapped, and indented with spaces.
type Line struct {
	Text string
	Tone Tone
}

func (l Line) String() string { return l.Text }

type page []Line

func (p *page) add(tone Tone, format string, arguments ...any) {
	*p = append(*p, Line{Text: text.Clean(fmt.Sprintf(format, arguments...)), Tone: tone})
}

// heading starts a section, if it has any entries.
func (p *page) heading(title string, entries int) {
	if entries > 0 {
		*p = append(*p, Line{}, Line{Text: title, Tone: Heading})
	}
}

func (p *page) section(title string, tone Tone, entries []string) {
	p.heading(title, len(entries))
	for _, entry := range entries {
		p.add(tone, "  %s", entry)
	}
}
