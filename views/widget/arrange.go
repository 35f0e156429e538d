package widget

import (
	"fmt"
	"slices"
	"strings"

	"ovnsight/themes"
)

// SetFilter shows only the rows that match, and selects the first of them. Lifting it keeps the selection.
func (l *List[Row]) SetFilter(query string) {
	// One more letter can only take rows away, unless it is part of a "project:", of which a row needs only one.
	narrower := !l.filter.Empty() && strings.HasPrefix(query, l.filter.query) && !strings.Contains(strings.ToLower(query), "project:")
	l.filter = ParseFilter(query)
	l.steered = l.filter.Empty()
	switch {
	case narrower && l.similar && l.filter.loose():
		l.similar = l.keep(l.shown, l.filter.resembles)
		l.reselect()
	case narrower && !l.similar && l.keep(l.shown, l.filter.matches):
		l.reselect()
	default:
		l.sift()
	}
	l.Rewind()
}

// describedAtOnce is as many rows as take well under a millisecond to describe.
const describedAtOnce = 200

// Unprepared reports whether so many rows lack their words that the first key of a filter would be late.
func (l *List[Row]) Unprepared() bool { return len(l.all)-l.described > describedAtOnce }

// Prepare describes some more rows. Call it between keys.
func (l *List[Row]) Prepare() {
	for end := min(len(l.all), l.described+describedAtOnce); l.described < end; l.described++ {
		l.words(l.all[l.described])
	}
}

// ForgetWords is for rows whose words can change while the rows do not. The next Set describes them again.
func (l *List[Row]) ForgetWords() {
	for _, e := range l.all {
		e.words = Words{}
	}
}

// Filter returns the filter as typed.
func (l *List[Row]) Filter() string { return l.filter.query }

// ToggleFaults switches between all rows and the faulty ones.
func (l *List[Row]) ToggleFaults() {
	l.faultsOnly = !l.faultsOnly
	l.sift()
}

// CanShowFaults reports whether the rows can be told apart by fault.
func (l *List[Row]) CanShowFaults() bool { return l.Faulty != nil }

// CanSort reports whether the rows may be reordered.
func (l *List[Row]) CanSort() bool { return l.Order != nil }

// SortNext sorts by the next column that can be sorted, and after the last, in the default order again.
func (l *List[Row]) SortNext() {
	passed := l.sortedBy == nil
	current := l.sortedBy
	l.sortedBy, l.descending = nil, false
	for i := range l.Columns {
		column := &l.Columns[i]
		if passed && column.Compare != nil {
			l.sortedBy = column
			break
		}
		passed = passed || column == current
	}
	slices.SortFunc(l.all, l.comparison())
	l.sift()
	l.Rewind()
}

// Reverse turns the order round.
func (l *List[Row]) Reverse() {
	l.descending = !l.descending
	slices.Reverse(l.all)
	l.sift()
	l.Rewind()
}

// ToggleMark marks or unmarks the selected row, and moves on.
func (l *List[Row]) ToggleMark() {
	if len(l.shown) > 0 {
		l.mark(l.selected.id, !l.marks[l.selected.id])
		l.Move(Motion{Rows: 1})
	}
}

// MarkAll marks every row that is shown, or unmarks them if all are marked.
func (l *List[Row]) MarkAll() {
	some := slices.ContainsFunc(l.shown, func(e *entry[Row]) bool { return !l.marks[e.id] })
	for _, e := range l.shown {
		l.mark(e.id, some)
	}
}

func (l *List[Row]) mark(id string, on bool) {
	switch {
	case !on:
		delete(l.marks, id)
	case l.marks == nil:
		l.marks = map[string]bool{id: true}
	default:
		l.marks[id] = true
	}
}

// Marked returns the marked rows that still exist.
func (l *List[Row]) Marked() []Row {
	if len(l.marks) == 0 {
		return nil
	}
	var rows []Row
	for _, e := range l.all {
		if l.marks[e.id] {
			rows = append(rows, e.row)
		}
	}
	return rows
}

// Chosen returns the marked rows, or else the selected one.
func (l *List[Row]) Chosen() []Row {
	rows := l.Marked()
	if row, ok := l.Selected(); ok && len(rows) == 0 {
		return []Row{row}
	}
	return rows
}

// Unmark clears the marks.
func (l *List[Row]) Unmark() { l.marks = nil }

// Relax clears one thing: the marks, else the filter, else faults only. It reports whether there was any.
func (l *List[Row]) Relax() bool {
	switch {
	case len(l.Marked()) > 0:
		l.Unmark()
	case !l.filter.Empty():
		l.SetFilter("")
	case l.faultsOnly:
		l.ToggleFaults()
	default:
		return false
	}
	return true
}

// Counts returns how many rows are shown, and how many there are.
func (l *List[Row]) Counts() (shown, all int) { return len(l.shown), len(l.all) }

// Status says how the list has been narrowed, sorted and marked.
func (l *List[Row]) Status() Line {
	var parts []string
	if !l.filter.Empty() {
		parts = append(parts, "/"+l.filter.query)
	}
	if l.similar {
		parts = append(parts, "similar names")
	}
	if l.faultsOnly {
		parts = append(parts, "faults only")
	}
	if len(parts) > 0 {
		parts = append(parts, fmt.Sprintf("%d of %d", len(l.shown), len(l.all)))
	}
	if l.sortedBy != nil {
		parts = append(parts, "by "+strings.ToLower(l.sortedBy.Title))
	}
	if l.descending {
		parts = append(parts, "reversed")
	}
	if marked := len(l.Marked()); marked > 0 {
		parts = append(parts, fmt.Sprintf("%d marked", marked))
	}
	return In(themes.Accent, strings.Join(parts, ", "))
}

// Position tells where the selection is, if the rows do not all fit.
func (l *List[Row]) Position() Line {
	if len(l.shown) <= l.cursor.page {
		return nil
	}
	return Inf(themes.Muted, " %d/%d ", l.cursor.Index+1, len(l.shown))
}
