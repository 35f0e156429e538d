package widget

import "ovnsight/themes"

// gutter is the width of the mark and the pointer before a row.
const gutter = 3

// Draw returns the heading, then as many rows as fit a height. A row may take several lines.
func (l *List[Row]) Draw(width, height int) []Line {
	var out []Line
	l.drawn = l.drawn[:0]
	if l.Lines == nil {
		height--
	}
	from, to := l.cursor.Window(len(l.shown), height)
	heading, blocks := l.blocks(l.shown[from:to], width-gutter-1)
	if l.Lines == nil {
		out, l.drawn = append(out, Concat(Spaces(gutter), heading)), append(l.drawn, -1)
	}
	// The cursor assumes one line for each row. With taller rows, scroll further until the selection shows.
	for from < l.cursor.Index && (heightOf(blocks[:l.cursor.Index-from+1]) > height || (from < l.top && heightOf(blocks) > height)) {
		from, blocks, l.cursor.page = from+1, blocks[1:], len(blocks)-1
	}
	l.top = from
	for i, block := range blocks {
		for n, line := range block[:max(0, min(len(block), height))] {
			out, l.drawn = append(out, l.withGutter(line, from+i, n == 0, width)), append(l.drawn, from+i)
		}
		height -= len(block)
		if height < 0 {
			l.cursor.page = max(i, 1)
			break
		}
	}
	return out
}

func heightOf(blocks [][]Line) int {
	height := 0
	for _, block := range blocks {
		height += len(block)
	}
	return height
}

func (l *List[Row]) blocks(entries []*entry[Row], width int) (heading Line, blocks [][]Line) {
	rows := make([]Row, len(entries))
	for i, e := range entries {
		rows[i] = e.row
	}
	if l.Lines != nil {
		for _, row := range rows {
			blocks = append(blocks, l.Lines(row, width))
		}
		return nil, blocks
	}
	sorted, flag := "", Rising
	if l.sortedBy != nil {
		sorted = l.sortedBy.Title
	}
	if l.descending {
		flag = Falling
	}
	return l.draw(rows, width, sorted, flag)
}

func (l *List[Row]) withGutter(line Line, index int, first bool, width int) Line {
	mark, pointer := Spaces(1), Spaces(gutter-1)
	if first && l.marks[l.shown[index].id] {
		mark = In(themes.Accent, Mark)
	}
	if index != l.cursor.Index || len(line) == 0 {
		return Concat(mark, pointer, line)
	}
	if first {
		pointer = Plain(Pointer + " ")
	}
	if l.Lines != nil && !first {
		return Concat(mark, pointer, line)
	}
	return Concat(mark, pointer, line).Fit(width).Selected()
}

// Height is the number of lines that the heading and all rows would take, or the limit if that is less.
func (l *List[Row]) Height(width, limit int) int {
	if len(l.all) >= limit {
		return limit
	}
	_, blocks := l.blocks(l.all, width-gutter-1)
	return min(heightOf(blocks)+1, limit)
}

// Click selects the row on a line of the last frame, and reports whether it was selected already.
func (l *List[Row]) Click(line int) bool {
	if line < 0 || line >= len(l.drawn) || l.drawn[line] < 0 {
		return false
	}
	again := l.drawn[line] == l.cursor.Index
	l.steered = true
	l.settle(l.drawn[line])
	return again
}
