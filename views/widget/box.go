package widget

import (
	"strings"

	"ovnsight/themes"
)

// Rule is a horizontal line.
func Rule(width int) Line {
	if width <= 0 {
		return nil
	}
	return Line{{text: strings.Repeat("─", width), width: width, role: themes.Border}}
}

// BoxMargin is the width that a box's borders and padding take.
const BoxMargin = 4

// Box frames lines of a given inner width, under a title.
func Box(title string, lines []Line, width int) []Line {
	border := func(s string) Line { return In(themes.Border, s) }
	heading := In(themes.Accent, " "+title+" ").Clip(width)
	left, right := border("│ "), border(" │")
	out := []Line{Concat(border("╭─"), heading, Rule(width-heading.Width()+1), border("╮"))}
	for _, line := range lines {
		out = append(out, Concat(left, line.Fit(width), right))
	}
	return append(out, Concat(border("╰"), Rule(width+2), border("╯")))
}

// Overlay dims the lines, and lays a box over them near the top, where it stays put as its height changes.
func Overlay(lines, box []Line, width int) []Line {
	boxWidth := box[0].Width()
	x, y := (width-boxWidth)/2, min(len(lines)/10, max(0, len(lines)-len(box)))
	out := make([]Line, len(lines))
	for i, line := range lines {
		out[i] = line.As(themes.Muted)
		if i < y || i >= y+len(box) {
			continue
		}
		// A few letters beside a wide box are only noise.
		if x < BoxMargin*2 {
			out[i] = nil
		}
		out[i] = Concat(out[i].Slice(0, x-1).Fit(x), box[i-y], Spaces(1), out[i].Slice(x+boxWidth+1, width))
	}
	return out
}
