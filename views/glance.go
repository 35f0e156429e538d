package views

import (
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/themes"
	"ovnsight/views/widget"
)

// glance is a line of the overview, or of a port's or a network's facts.
type glance struct {
	// heading stands before the first line of each section.
	id, heading string
	text        widget.Line
	// It leads to its object if that has a screen, and else where leads says.
	object  cloud.Ref
	leads   Intent
	finding *check.Finding
	detail  []widget.Line
	// worst is the most troubled of the objects that it counts, if any is.
	worst cloud.Ref
	// spaced is whether a blank line follows.
	spaced bool
}

func listGlances(list *table[*glance], state *State) {
	list.state = state
	list.ID = func(g *glance) string { return g.id }
	list.Describe = func(g *glance) widget.Words { return widget.Words{Rest: g.heading + " " + g.text.String()} }
	list.Lines = (*glance).lines
}

func (g *glance) lines(width int) []widget.Line {
	const headingWidth, glyphWidth = 16, 2
	heading, text := widget.In(themes.Heading, g.heading), widget.Wrap([]widget.Line{g.text}, width-headingWidth-glyphWidth)
	out := []widget.Line{widget.Concat(heading.Fit(headingWidth), text[0])}
	if heading.Width() >= headingWidth {
		out = []widget.Line{heading, widget.Concat(widget.Spaces(headingWidth), text[0])}
	}
	out = append(out, widget.Indent(text[1:], headingWidth+glyphWidth)...)
	if g.spaced {
		out = append(out, nil)
	}
	return out
}
