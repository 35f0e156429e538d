package views

import (
	"slices"

	"ovnsight/themes"
	"ovnsight/views/widget"
)

// Draw returns exactly height lines: the title, the rows, and the pane of details.
func (b *Browser) Draw(width, height int) []widget.Line {
	current := b.current()
	page, list := current.page(), current.rows()
	b.tab = page.tab
	inner := width - 2
	status := widget.Join("  ", page.title, list.Status())
	if len(list.Status()) > 0 && status.Width()+page.summary.Width() >= inner {
		page.summary = nil
	}
	lines := []widget.Line{widget.Between(status, page.summary.ClipLeft(max(inner-status.Width()-2, inner/2)), inner)}
	lines = widget.Indent(append(lines, clipped(widget.Wrap(page.intro, inner), max(height/5, 1))...), 1)
	if height > 24 {
		lines = append(lines, nil)
	}
	b.firstRow = len(lines) + 1

	const fewestRows, tallestPane = 4, 18
	shown, all := list.Counts()
	room := height - len(lines) - 1
	paneHeight := max(0, min(max(height/page.detailShare, 4), tallestPane, room-fewestRows))
	// A short list leaves its room to the details. The split rests on all rows, so that filtering does not move it.
	if !page.growing {
		paneHeight = max(paneHeight, min(room-all-2, room-fewestRows-3))
	}
	var body []widget.Line
	switch {
	case all == 0:
		body = widget.Indent(widget.Wrap(append([]widget.Line{nil}, page.empty...), width-6), 3)
		paneHeight = max(0, min(paneHeight, room-len(body)-1))
	case shown == 0:
		body = []widget.Line{nil, widget.Muted("   Nothing matches. Esc shows everything again.")}
	default:
		body = list.Draw(width, room-paneHeight)
	}
	lines = append(lines, widget.Fill(body, room-paneHeight)...)
	position := list.Position()
	if len(page.detail)+len(position) > 0 {
		lines = append(lines, widget.Concat(widget.Rule(width-position.Width()-2), position, widget.Rule(2)))
	}
	const widestProse = 140
	detail := clipped(widget.Wrap(page.detail, min(inner, widestProse)), paneHeight)
	return widget.Fill(append(lines, widget.Indent(detail, 1)...), height)
}

// clipped cuts lines to a height, and says how to read the rest.
func clipped(lines []widget.Line, height int) []widget.Line {
	if len(lines) <= height || height == 0 {
		return lines[:min(len(lines), height)]
	}
	more := widget.Concat(widget.Inf(themes.Muted, "%s %d more lines: ", widget.Ellipsis, len(lines)-height+1), keyView.Hint())
	return append(lines[:height-1:height-1], more)
}

// Hints is the line of keys under the screen, or the filter while it is typed.
func (b *Browser) Hints(width int) widget.Line {
	if b.Typing() {
		advice := widget.Join("  ", widget.Muted("words, or project:NAME"), hint("enter", "keep"), hint("esc", "clear"))
		return widget.Between(widget.Concat(widget.In(themes.Accent, "/"), b.filter.Draw(width-advice.Width()-2)), advice, width)
	}
	var line widget.Line
	always := widget.Join("  ", KeyGoTo.Hint(), KeyHelp.Hint())
	if len(b.trail) > 1 {
		line = keyBack.Hint()
	} else {
		always = widget.Join("  ", keyFilter.Hint(), always)
	}
	for _, action := range b.hinted() {
		if action.Unavailable != "" {
			continue
		}
		longer := widget.Join("  ", line, hint(action.Key.Presses[0], action.Caption()))
		if longer.Width()+always.Width()+2 > width {
			break
		}
		line = longer
	}
	return widget.Between(line, always, width)
}

// hinted lists the actions that are worth a hint. An empty list has nothing to sort or mark.
func (b *Browser) hinted() []Action {
	current := b.current()
	if _, all := current.rows().Counts(); all == 0 {
		return current.actions()
	}
	return slices.Concat(current.actions(), current.rows().arrangeActions())
}

// crumbs is a screen's title: its tab, then the object that is open.
func crumbs(tab Tab, name string) widget.Line {
	if name == "" {
		return widget.In(themes.Heading, tab.String())
	}
	return widget.Concat(widget.Muted(tab.String()+" "+widget.Crumb+" "), widget.In(themes.Heading, name))
}
