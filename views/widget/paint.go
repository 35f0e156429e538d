package widget

import (
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"ovnsight/themes"
)

// The glyphs. Each takes one cell, and has a stand-in in ASCII.
const (
	Up       = "●"
	Cross    = "✖"
	Tick     = "✔"
	Caution  = "▲"
	Hollow   = "○"
	Dash     = "–"
	Pointer  = "▸"
	Mark     = "◆"
	Crumb    = "›"
	Arrow    = "→"
	Dot      = "·"
	Ellipsis = "…"
	High     = "▆"
	Middle   = "▃"
	Low      = "▁"
	Hazy     = "░"
	Rising   = "↑"
	Falling  = "↓"
)

var standIns = map[string]string{
	Up: "*", Cross: "x", Tick: "+", Caution: "!", Hollow: "o", Dash: "-", Pointer: ">", Mark: "#", Crumb: ">", Arrow: ">",
	Dot: ".", Ellipsis: "~", High: "#", Middle: "=", Low: "_", Hazy: "?", Rising: "^", Falling: "v",
	"─": "-", "│": "|", "╭": "+", "├": "+", "╰": "+",
}

// Painter turns lines into what the terminal is sent.
type Painter struct {
	sequences *themes.Sequences
	pane      lipgloss.Style
	onlyASCII bool
}

// NewPainter paints in a theme.
func NewPainter(theme themes.Theme, onlyASCII bool) *Painter {
	border := lipgloss.RoundedBorder()
	if onlyASCII {
		border = lipgloss.ASCIIBorder()
	}
	return &Painter{theme.Sequences(), theme.Pane(border), onlyASCII}
}

// Paint paints lines, one under the other.
func (p *Painter) Paint(lines ...Line) string {
	sequences := p.sequences
	var out strings.Builder
	out.Grow(len(lines) * 256)
	plain := sequences.Plain[themes.Text]
	current := ""
	for y, line := range lines {
		if y > 0 {
			out.WriteByte('\n')
		}
		for _, s := range line {
			wanted := sequences.Plain[s.role]
			if s.selected {
				wanted = sequences.Selected[s.role]
			}
			if wanted != current {
				out.WriteString(wanted)
				current = wanted
			}
			if p.onlyASCII {
				s.text = toASCII(s.text)
			}
			out.WriteString(s.text)
		}
		if current != plain {
			out.WriteString(plain)
			current = plain
		}
	}
	return out.String()
}

func toASCII(s string) string {
	if isASCII(s) {
		return s
	}
	var out strings.Builder
	for s != "" {
		cluster, width := ansi.FirstGraphemeCluster(s, ansi.GraphemeWidth)
		s = s[len(cluster):]
		switch {
		case len(cluster) == 1:
			out.WriteString(cluster)
		case standIns[cluster] != "":
			out.WriteString(standIns[cluster])
		default:
			out.WriteString(strings.Repeat("?", width))
		}
	}
	return out.String()
}
