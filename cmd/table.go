package cmd

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"ovnsight/backend/model/text"
)

const (
	columnGap = 2
	// widestColumn keeps one long name from pushing every other row apart. A longer cell is printed whole.
	widestColumn = 64
)

// table aligns cells by their width on a terminal, and lets no control character through.
type table struct{ rows [][]string }

func newTable(headings ...any) *table {
	t := &table{}
	if len(headings) > 0 {
		t.add(headings...)
	}
	return t
}

// tableOf is a table with a row for each item, or nothing if there are none.
func tableOf[Item any](items []Item, cells func(Item) []any, headings ...any) string {
	if len(items) == 0 {
		return ""
	}
	t := newTable(headings...)
	for _, item := range items {
		t.add(cells(item)...)
	}
	return t.String()
}

// add appends a row. An empty cell prints as a dash, so that a script can count columns.
func (t *table) add(cells ...any) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = text.Clean(fmt.Sprint(cell))
		if row[i] == "" {
			row[i] = "-"
		}
	}
	t.rows = append(t.rows, row)
}

func (t *table) String() string {
	var widths []int
	for _, row := range t.rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			if width := widthOf(cell); width <= widestColumn {
				widths[i] = max(widths[i], width)
			}
		}
	}
	var out strings.Builder
	for _, row := range t.rows {
		for i, cell := range row {
			out.WriteString(cell)
			if i < len(row)-1 {
				out.WriteString(strings.Repeat(" ", max(0, widths[i]-widthOf(cell))+columnGap))
			}
		}
		out.WriteByte('\n')
	}
	return out.String()
}

// widthOf spares clean ASCII, which is nearly every cell, the search for grapheme clusters.
func widthOf(cell string) int {
	if utf8.RuneCountInString(cell) == len(cell) {
		return len(cell)
	}
	return ansi.StringWidth(cell)
}

// printSections writes the sections that are not empty, with a blank line between them.
func printSections(out io.Writer, sections ...string) error {
	var filled []string
	for _, section := range sections {
		if section != "" {
			filled = append(filled, section)
		}
	}
	if _, err := io.WriteString(out, strings.Join(filled, "\n")); err != nil {
		return fmt.Errorf("cannot write the result: %w", err)
	}
	return nil
}

// titledLines is a heading with lines under it, or nothing if there are none.
func titledLines(title string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	section := title + "\n"
	for _, line := range lines {
		section += "  " + text.Clean(line) + "\n"
	}
	return section
}

// commaList joins values with commas and no spaces, to fill one cell.
func commaList[T any](values []T) string {
	return strings.Join(mapped(values, func(value T) string { return fmt.Sprint(value) }), ",")
}

// mapped converts each item. The result is never nil, so that JSON shows an empty list as [].
func mapped[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// neverNil makes an absent list an empty one, for JSON.
func neverNil[T any](items []T) []T { return append([]T{}, items...) }
