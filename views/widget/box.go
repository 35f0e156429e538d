package widget

import (
	"strings"

	"charm.land/lipgloss/v2"

	"ovnsight/themes"
)

// Rule is a horizontal line.
func Rule(width int) Line { return Repeated(themes.Border, "─", width) }

// BoxMargin is the width that a box's borders and padding take, and BoxBorders the height.
const BoxMargin, BoxBorders = 4, 2

// Box frames lines of a given inner width, under a title.
func (p *Painter) Box(title string, lines []Line, width int) string {
	// Lip Gloss has no titled border, so the top edge is made of its parts.
	border, edge := p.pane.GetBorderStyle(), lipgloss.NewStyle().Foreground(p.pane.GetBorderTopForeground())
	heading := In(themes.Accent, " "+title+" ").Clip(width)
	top := edge.Render(border.TopLeft+border.Top) + p.Paint(heading) +
		edge.Render(strings.Repeat(border.Top, width-heading.Width()+1)+border.TopRight)
	return top + "\n" + p.pane.BorderTop(false).Render(p.Paint(fitted(lines, width)...))
}

// Beside puts a box to the right of as many lines of a given width.
// Lip Gloss's JoinHorizontal would measure every line again, which doubles the cost of a frame.
func (p *Painter) Beside(lines []Line, width int, box string) string {
	rows := strings.Split(box, "\n")
	for i, line := range fitted(lines, width) {
		rows[i] = p.Paint(line) + rows[i]
	}
	return strings.Join(rows, "\n")
}

// Overlay dims the lines, and lays a box over them near the top, where it stays put as its height changes.
func (p *Painter) Overlay(lines []Line, width int, box string) string {
	rows := strings.Split(box, "\n")
	boxWidth := lipgloss.Width(rows[0])
	x, y := (width-boxWidth)/2, min(len(lines)/10, max(0, len(lines)-len(rows)))
	out := make([]string, len(lines))
	for i, line := range lines {
		line = line.Clip(width).As(themes.Muted)
		if i < y || i >= y+len(rows) {
			out[i] = p.Paint(line)
			continue
		}
		// A few letters beside a wide box are only noise.
		if x < BoxMargin*2 {
			line = nil
		}
		left, right := line.Slice(0, x-1).Fit(x), Concat(Spaces(1), line.Slice(x+boxWidth+1, width))
		out[i] = p.Paint(left) + rows[i-y] + p.Paint(right)
	}
	return strings.Join(out, "\n")
}

func fitted(lines []Line, width int) []Line {
	out := make([]Line, len(lines))
	for i, line := range lines {
		out[i] = line.Fit(width)
	}
	return out
}
