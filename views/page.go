package views

import (
	"slices"

	"ovnsight/themes"
	"ovnsight/views/widget"
)

// Body is a screen, drawn.
type Body struct {
	// Main has exactly the height that was asked for: the title, the rows, and the details unless they are at the side.
	Main []widget.Line
	// Side is nil unless the window is wide.
	Side *Pane
}

// Pane is lines to be framed under a title. Width is that of the lines.
type Pane struct {
	Title string
	Lines []widget.Line
	Width int
}

// Draw draws the screen that shows.
func (b *Browser) Draw(width, height int) Body {
	const wide, widestSide = 160, 84
	b.state.height, b.state.wide = height, width >= wide
	current := b.current()
	page, list := current.page(), current.rows()
	b.tab, b.state.tab = page.tab, page.tab
	var side *Pane
	if b.state.wide {
		side = &Pane{Title: "Details", Width: min(width*2/5, widestSide) - widget.BoxMargin}
		side.Lines = clipped(page.details(side.Width), height-widget.BoxBorders)
		width, page.detail, page.picture = width-side.Width-widget.BoxMargin, nil, nil
	}
	lines := page.head(list.Status(), width, height)
	b.firstRow = len(lines)

	room, pane := height-len(lines)-1, []widget.Line(nil)
	if side == nil {
		pane = page.pane(list, width, height, room)
	}
	lines = append(lines, widget.Fill(page.rows(list, width, room-len(pane)), room-len(pane))...)
	if position := list.Position(); min(len(page.detail), len(pane))+len(position) > 0 {
		lines = append(lines, widget.Concat(widget.Rule(width-position.Width()-2), position, widget.Rule(2)))
	}
	return Body{widget.Fill(append(lines, widget.Indent(pane, 1)...), height), side}
}

// head is the title and the introduction. A summary that does not fit beside the title goes under it.
func (p *page) head(status widget.Line, width, height int) []widget.Line {
	inner := width - 2
	title, intro := widget.Join("  ", p.title, status), clipped(widget.Wrap(p.intro, inner), max(height/5, 1))
	switch {
	case title.Width()+p.summary.Width()+2 <= inner:
		title = widget.Between(title, p.summary, inner)
	case len(status) == 0:
		intro = slices.Concat(clipped(widget.Wrap(lines(p.summary), inner), max(height/5, 1)), intro)
	}
	head := widget.Indent(append([]widget.Line{title.Clip(inner)}, intro...), 1)
	if height > 24 {
		head = append(head, nil)
	}
	return head
}

func (p *page) rows(list rows, width, height int) []widget.Line {
	switch shown, all := list.Counts(); {
	case all == 0:
		return p.emptiness(width)
	case shown == 0:
		return []widget.Line{nil, widget.Muted("   Nothing matches. Esc shows everything again.")}
	}
	return list.Draw(width, height)
}

func (p *page) emptiness(width int) []widget.Line {
	return widget.Indent(widget.Wrap(append([]widget.Line{nil}, p.empty...), width-6), 3)
}

// pane is the details under the rows, at the height that it takes of their common room.
func (p *page) pane(list rows, width, height, room int) []widget.Line {
	const fewestRows, tallestPane, widestProse = 4, 18, 140
	prose := min(width-2, widestProse)
	detail, tall := widget.Wrap(p.detail, prose), 0
	if p.detailShare > 0 {
		tall = min(max(height/p.detailShare, 4), tallestPane)
	}
	if vital := len(widget.Wrap(p.detail[:min(p.vital, len(p.detail))], prose)); vital > 0 {
		tall = max(tall, min(vital+1, len(detail))) // the line after them may have to say that there are more
	}
	tall = max(0, min(tall, room-fewestRows))
	// A short list leaves its room to the details. The split rests on all rows, so that filtering does not move it.
	if !p.growing {
		tall = max(tall, min(room-list.Height(width, room)-1, room-fewestRows-3))
	}
	if _, all := list.Counts(); all == 0 {
		tall = max(0, min(tall, room-len(p.emptiness(width))-1))
	}
	if len(detail)+2 < tall {
		if whole := p.details(prose); len(whole) <= tall {
			detail = whole
		}
	}
	return widget.Fill(clipped(detail, tall), tall)
}

// details is the details and the picture.
func (p *page) details(width int) []widget.Line {
	if p.picture == nil {
		return widget.Wrap(p.detail, width)
	}
	return illustrated(p.detail, p.picture(), width)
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
	return trailOf(tab.String(), name)
}

func trailOf(heading, name string) widget.Line {
	if name == "" {
		return widget.In(themes.Heading, heading)
	}
	return widget.Concat(widget.Muted(heading+" "+widget.Crumb+" "), widget.In(themes.Heading, name))
}
