package main

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"image/color"
	"slices"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/vt"
)

const (
	cellWidth, cellHeight, baseline = 9, 19, 14
	margin                          = 12
	width                           = columns*cellWidth + 2*margin
	height                          = rows*cellHeight + 2*margin
	paper, ink                      = "#16181d", "#d8dee9"
)

// picture is one screen.
type picture struct{ body bytes.Buffer }

func (p *picture) draw(screen *vt.Emulator) {
	fmt.Fprintf(&p.body, `<rect width="%d" height="%d" rx="8" fill="%s"/>`+"\n", width, height, paper)
	for y := range rows {
		for x := 0; x < columns; {
			style, cells := screen.CellAt(x, y).Style, []string{}
			for x+len(cells) < columns && screen.CellAt(x+len(cells), y).Style.Equal(&style) {
				cells = append(cells, screen.CellAt(x+len(cells), y).Content)
			}
			p.run(margin+x*cellWidth, margin+y*cellHeight, cells, style)
			x += len(cells)
		}
	}
}

// run draws cells of one style. Each word is placed by itself, so that no font can shift the grid.
func (p *picture) run(x, y int, cells []string, style uv.Style) {
	if style.Bg != nil {
		fmt.Fprintf(&p.body, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s" shape-rendering="crispEdges"/>`+"\n",
			x, y, len(cells)*cellWidth, cellHeight, hex(style.Bg))
	}
	fill := cmp.Or(hex(style.Fg), ink)
	cells = p.rails(x, y, cells, fill)
	weight := ""
	if style.Attrs&uv.AttrBold != 0 {
		weight = ` font-weight="bold"`
	}
	for from := 0; from < len(cells); from++ {
		length := slices.Index(append(cells[from:len(cells):len(cells)], " "), " ")
		if length > 0 {
			fmt.Fprintf(&p.body, `<text x="%d" y="%d" textLength="%d" fill="%s"%s>%s</text>`+"\n",
				x+from*cellWidth, y+baseline, length*cellWidth, fill, weight, html.EscapeString(strings.Join(cells[from:from+length], "")))
		}
		from += length
	}
}

// rails draws the box-drawing characters as lines, which a font would leave gaps in, and returns the other cells.
func (p *picture) rails(x, y int, cells []string, stroke string) []string {
	const w, h = cellWidth, cellHeight
	shapes := map[string]string{
		"─": fmt.Sprintf("m0 %dh%d", h/2, w), "│": fmt.Sprintf("m%d 0v%d", w/2, h), "├": fmt.Sprintf("m%d 0v%dm0 %dh%d", w/2, h, h/2-h, w-w/2),
		"╰": fmt.Sprintf("m%d 0v%dh%d", w/2, h/2, w-w/2), "╭": fmt.Sprintf("m%d %dv%dh%d", w/2, h, h/2-h, w-w/2),
	}
	var path strings.Builder
	for i, cell := range cells {
		if shape, ok := shapes[cell]; ok {
			fmt.Fprintf(&path, "M%d %d%s", x+i*w, y, shape)
			cells[i] = " "
		}
	}
	if path.Len() > 0 {
		fmt.Fprintf(&p.body, `<path d="%s" fill="none" stroke="%s" shape-rendering="crispEdges"/>`+"\n", &path, stroke)
	}
	return cells
}

func hex(c color.Color) string {
	if c == nil {
		return ""
	}
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}

func (p *picture) svg(title string) []byte {
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d"
 font-family="'DejaVu Sans Mono', Menlo, Consolas, monospace" font-size="15">
<title>ovnsight: %[4]s</title>
%[3]s</svg>
`, width, height, &p.body, html.EscapeString(title))
}
