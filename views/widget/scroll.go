package widget

import "ovnsight/themes"

// Motion is a move through rows: so many rows, and so many pages.
type Motion struct{ Rows, Pages int }

// far is more rows than any list has.
const far = 1 << 30

// The moves to either end.
var (
	ToTop    = Motion{Rows: -far}
	ToBottom = Motion{Rows: far}
)

func (m Motion) from(position, page, last int) int {
	return max(0, min(position+m.Rows+m.Pages*max(page, 1), last))
}

// Cursor is a selected row and the window around it.
type Cursor struct {
	Index        int
	offset, page int
}

// Move moves the selection among a number of rows.
func (c *Cursor) Move(motion Motion, rows int) { c.Index = motion.from(c.Index, c.page, rows-1) }

// Window returns the rows to draw, having scrolled as little as it takes to show the selection.
func (c *Cursor) Window(rows, height int) (from, to int) {
	c.page = max(height, 1)
	c.Index = max(0, min(c.Index, rows-1))
	c.offset = max(0, min(c.offset, c.Index, rows-c.page), c.Index-c.page+1)
	return c.offset, min(rows, c.offset+c.page)
}

// Pager scrolls text that may not fit.
type Pager struct{ offset, page, last int }

// Move scrolls.
func (p *Pager) Move(motion Motion) { p.offset = motion.from(p.offset, p.page, p.last) }

// Shown returns which of so many lines the last Draw showed.
func (p *Pager) Shown(lines int) (from, to int) {
	if p.page == 0 {
		return 0, lines
	}
	return p.offset, p.offset + p.page
}

// Draw returns the visible lines. If there are more, the last one says so.
func (p *Pager) Draw(lines []Line, height int) []Line {
	if len(lines) <= height {
		*p = Pager{}
		return lines
	}
	p.page = max(height-1, 1)
	p.last = len(lines) - p.page
	p.offset = min(p.offset, p.last)
	position := Inf(themes.Accent, "%s %d more lines", Falling, p.last-p.offset)
	if p.offset == p.last {
		position = Inf(themes.Muted, "%s %d lines above", Rising, p.offset)
	}
	return append(Fill(lines[p.offset:], p.page), position)
}
