// Package widget holds the parts that screens are drawn from: lines of text with roles, tables, inputs and boxes.
// Nothing here does I/O. All text is cleaned on its way in, so a name can neither act on the terminal nor shift a column.
package widget

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"ovnsight/backend/model/text"
	"ovnsight/themes"
)

// span is clean text in one role.
type span struct {
	text     string
	width    int
	role     themes.Role
	selected bool
}

// Line is a row of the screen, or a part of one. The zero value is empty.
type Line []span

// In returns text in a role.
func In(role themes.Role, s string) Line {
	if s == "" {
		return nil
	}
	s = text.Clean(s)
	if isASCII(s) {
		return Line{{text: s, width: len(s), role: role}}
	}
	s = unambiguous(s)
	return Line{{text: s, width: ansi.StringWidth(s), role: role}}
}

// Inf formats text in a role.
func Inf(role themes.Role, format string, arguments ...any) Line {
	return In(role, fmt.Sprintf(format, arguments...))
}

// Plain returns ordinary text.
func Plain(s string) Line { return In(themes.Text, s) }

// Muted returns dimmed text.
func Muted(s string) Line { return In(themes.Muted, s) }

// Spaces returns n blanks.
func Spaces(n int) Line { return Repeated(themes.Text, " ", n) }

// Repeated returns a blank, or one of this package's glyphs, n times.
func Repeated(role themes.Role, glyph string, n int) Line {
	if n <= 0 {
		return nil
	}
	return Line{{text: strings.Repeat(glyph, n), width: n, role: role}}
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// unambiguous replaces the clusters whose width terminals disagree on, and those that would join the cell before them.
func unambiguous(s string) string {
	var out strings.Builder
	for s != "" {
		cluster, width := ansi.FirstGraphemeCluster(s, ansi.GraphemeWidth)
		s = s[len(cluster):]
		switch {
		case len(cluster) == 1:
		case width == 0:
			cluster = "?"
		case width != ansi.StringWidthWc(cluster):
			cluster = "?"
		}
		out.WriteString(cluster)
	}
	return out.String()
}

// Concat runs parts together.
func Concat(parts ...Line) Line { return slices.Concat(parts...) }

// Join puts a gap between the parts that are not empty.
func Join(gap string, parts ...Line) Line {
	var line Line
	spans := 0
	for _, part := range parts {
		spans += len(part) + min(len(part), 1)
	}
	line = slices.Grow(line, spans)
	for _, part := range parts {
		if len(line) > 0 && len(part) > 0 {
			line = append(line, Muted(gap)...)
		}
		line = append(line, part...)
	}
	return line
}

// Width is the number of cells that the line takes.
func (l Line) Width() int {
	width := 0
	for _, s := range l {
		width += s.width
	}
	return width
}

// String returns the text alone.
func (l Line) String() string {
	var out strings.Builder
	for _, s := range l {
		out.WriteString(s.text)
	}
	return out.String()
}

// Slice returns the cells from one column up to another. Half a wide character becomes a blank.
func (l Line) Slice(from, to int) Line {
	var out Line
	at := 0
	for _, s := range l {
		start, end := max(from-at, 0), min(to-at, s.width)
		at += s.width
		if start >= end {
			continue
		}
		if end-start < s.width {
			s.text, s.width = cut(s.text, start, end), end-start
		}
		out = append(out, s)
	}
	return out
}

func cut(s string, from, to int) string {
	if isASCII(s) {
		return s[from:to]
	}
	var out strings.Builder
	for at := 0; s != "" && at < to; {
		cluster, width := ansi.FirstGraphemeCluster(s, ansi.GraphemeWidth)
		if at >= from && at+width <= to {
			out.WriteString(cluster)
		} else {
			out.WriteString(strings.Repeat(" ", max(0, min(at+width, to)-max(at, from))))
		}
		s, at = s[len(cluster):], at+width
	}
	return out.String()
}

// Clip shortens the line to a width, and shows that it did.
func (l Line) Clip(width int) Line {
	if l.Width() <= width {
		return l
	}
	if width < 1 {
		return nil
	}
	return append(l.Slice(0, width-1), Muted(Ellipsis)...)
}

// ClipLeft is Clip for a line whose end matters most.
func (l Line) ClipLeft(width int) Line {
	excess := l.Width() - width
	if excess <= 0 {
		return l
	}
	return Concat(Muted(Ellipsis), l.Slice(excess+1, l.Width()))
}

// Fit clips or pads the line to exactly a width.
func (l Line) Fit(width int) Line {
	l = l.Clip(width)
	return Concat(l, Spaces(width-l.Width()))
}

// Between puts left and right at the two ends of a width. Left gives way first.
func Between(left, right Line, width int) Line {
	right = right.Clip(width)
	return Concat(left.Clip(width-right.Width()-1).Fit(width-right.Width()), right)
}

// As returns the line in one role.
func (l Line) As(role themes.Role) Line {
	out := slices.Clone(l)
	for i := range out {
		out[i].role, out[i].selected = role, false
	}
	return out
}

// Selected returns the line as the selected row.
func (l Line) Selected() Line {
	out := slices.Clone(l)
	for i := range out {
		out[i].selected = true
	}
	return out
}
