package widget

import (
	"slices"

	"ovnsight/themes"
)

// Column is one column of a table.
type Column[Row any] struct {
	Title string
	Cell  func(Row) Line
	// Shrink, when set, is the width down to which its text may be clipped to make room for other columns.
	Shrink int
	// Spare, when set, lets a narrow window drop it. The highest goes first.
	Spare int
	Right bool
	// Compare, when set, lets the table be sorted by it.
	Compare func(a, b Row) int
	// Whole, which only the last column may set, says of a row that its cell must be read in full, on more lines if need be.
	Whole func(Row) bool
}

// Grid lays out the visible rows of a table. Columns keep the width that they have had, so that scrolling does not shake them,
// unless that would push another column out. A column that has only ever been empty is left out.
type Grid[Row any] struct {
	Columns []Column[Row]
	natural []int
}

const (
	columnGap = 2
	// widest bounds every column that can shrink but the last, so that one long name does not push the rest away.
	widest = 44
)

// Draw returns the heading and the rows' lines. sorted is the title of the column to flag.
func (g *Grid[Row]) Draw(rows []Row, width int, sorted, flag string) (heading Line, lines []Line) {
	heading, blocks := g.draw(rows, width, sorted, flag)
	return heading, slices.Concat(blocks...)
}

func (g *Grid[Row]) draw(rows []Row, width int, sorted, flag string) (heading Line, blocks [][]Line) {
	if len(g.natural) != len(g.Columns) {
		g.natural = make([]int, len(g.Columns))
	}
	titles, needed := make([]Line, len(g.Columns)), make([]int, len(g.Columns))
	cells := make([][]Line, len(rows))
	for y := range cells {
		cells[y] = make([]Line, len(g.Columns))
	}
	for x, column := range g.Columns {
		titles[x] = Muted(column.Title)
		if sorted != "" && column.Title == sorted {
			titles[x] = In(themes.Accent, column.Title+flag)
		}
		for y, row := range rows {
			cells[y][x] = column.Cell(row)
			if len(cells[y][x]) > 0 {
				needed[x] = max(needed[x], cells[y][x].Width(), titles[x].Width())
			}
		}
		g.natural[x] = max(g.natural[x], needed[x])
	}
	widths := g.layOut(g.natural, width)
	if fresh := g.layOut(needed, width); bringsBack(fresh, widths) {
		g.natural, widths = needed, fresh
	}
	last := len(widths) - 1
	for y, row := range cells {
		var rest []Line
		if whole := g.Columns[last].Whole; whole != nil && row[last].Width() > widths[last] && whole(rows[y]) {
			row[last], rest = spill(row[last], widths[last], total(widths), width)
		}
		blocks = append(blocks, append([]Line{g.join(row, widths)}, rest...))
	}
	return g.join(titles, widths), blocks
}

// spill wraps a cell within its column, which ends the row. If that is too narrow to read in, it goes under the row.
func spill(cell Line, column, rowWidth, width int) (kept Line, under []Line) {
	const readable = 40
	if column < readable {
		return nil, Indent(Wrap([]Line{cell}, width-columnGap), columnGap)
	}
	wrapped := Wrap([]Line{cell}, column)
	return wrapped[0], Indent(wrapped[1:], rowWidth-column)
}

// bringsBack reports whether one layout shows a column that another leaves out.
func bringsBack(layout, other []int) bool {
	for x := range layout {
		if layout[x] > 0 && other[x] == 0 {
			return true
		}
	}
	return false
}

func (g *Grid[Row]) layOut(natural []int, width int) []int {
	wanted, widths := slices.Clone(natural), slices.Clone(natural)
	for x, column := range g.Columns {
		if column.Shrink == 0 {
			continue
		}
		widths[x] = min(widths[x], column.Shrink)
		if x < len(widths)-1 {
			wanted[x] = min(wanted[x], max(widest, column.Shrink))
		}
	}
	for total(widths) > width {
		drop := g.leastNeeded(widths)
		if drop < 0 {
			return squeeze(widths, width)
		}
		widths[drop], wanted[drop] = 0, 0
	}
	for room, grew := width-total(widths), true; grew; {
		grew = false
		for x := range widths {
			if room > 0 && widths[x] < wanted[x] {
				widths[x]++
				room, grew = room-1, true
			}
		}
	}
	return widths
}

// leastNeeded returns the shown column to drop first, or -1 if all are needed.
func (g *Grid[Row]) leastNeeded(widths []int) int {
	found, spare := -1, 0
	for x, column := range g.Columns {
		if widths[x] > 0 && column.Spare > spare {
			found, spare = x, column.Spare
		}
	}
	return found
}

// squeeze takes from the widest columns until all fit.
func squeeze(widths []int, width int) []int {
	for total(widths) > max(width, 0) {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	return widths
}

func total(widths []int) int {
	sum := -columnGap
	for _, width := range widths {
		if width > 0 {
			sum += width + columnGap
		}
	}
	return sum
}

func (g *Grid[Row]) join(cells []Line, widths []int) Line {
	spans := 1
	for _, cell := range cells {
		spans += len(cell) + min(len(cell), 1)
	}
	line := make(Line, 0, spans)
	gap := 0
	for x, cell := range cells {
		if widths[x] == 0 {
			continue
		}
		cell = cell.Clip(widths[x])
		before, after := 0, widths[x]-cell.Width()
		if g.Columns[x].Right {
			before, after = after, before
		}
		if len(cell) == 0 {
			gap += widths[x] + columnGap
			continue
		}
		line = append(append(line, Spaces(gap+before)...), cell...)
		gap = after + columnGap
	}
	return append(line, Spaces(gap-columnGap)...)
}
