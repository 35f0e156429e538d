package widget

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"ovnsight/backend/model/deps"
)

// List is a table that can be filtered, sorted and marked, and whose selection follows its object.
// Rows are immutable, so only those that it has not seen before cost any sorting.
type List[Row comparable] struct {
	Grid[Row]
	// ID tells an object from the others, across updates.
	ID func(Row) string
	// Order is the default order. Without it, rows stay in the order given.
	Order func(a, b Row) int
	// Describe gives the words that a filter looks through.
	Describe func(Row) Words
	// Faulty, when set, lets the list show faults only.
	Faulty func(Row) bool
	// Lines, when set, draws each row in place of the columns and their heading.
	Lines func(row Row, width int) []Line

	known map[Row]*entry[Row]
	// shown is all, or else sifted.
	all, sifted, shown []*entry[Row]
	generation         int
	// described is how far Prepare has come through all.
	described int

	filter     Filter
	similar    bool
	faultsOnly bool
	sortedBy   *Column[Row]
	descending bool

	cursor   Cursor
	selected *entry[Row]
	// steered is whether the operator has chosen the selection.
	steered bool
	marks   map[string]bool
	// drawn holds, for each line of the last frame, the index of its row. The heading's is -1.
	drawn []int
	// top is the first row of the last frame.
	top int
}

type entry[Row any] struct {
	row        Row
	id         string
	words      Words // in lower case; zero until it is asked for
	generation int
}

// Set replaces the rows.
func (l *List[Row]) Set(rows iter.Seq[Row]) {
	l.generation++
	compare := l.comparison()
	var fresh []*entry[Row]
	for row := range rows {
		e, seen := l.known[row]
		if !seen {
			e = &entry[Row]{row: row, id: l.ID(row)}
			l.enter(e)
		}
		if !seen || compare == nil {
			fresh = append(fresh, e)
		}
		e.generation = l.generation
	}
	l.all = slices.DeleteFunc(l.all, func(e *entry[Row]) bool {
		gone := e.generation != l.generation
		if gone {
			delete(l.known, e.row)
		}
		return gone
	})
	if compare == nil {
		l.all, fresh = fresh, nil
	}
	l.add(fresh)
}

// Replace is Set for a long list in which few rows have changed. It looks at no others, and needs an Order.
func (l *List[Row]) Replace(gone, come []Row) {
	compare := l.comparison()
	fresh := make(map[string][]*entry[Row], len(come))
	for _, row := range come {
		e := &entry[Row]{row: row, id: l.ID(row)}
		fresh[e.id] = append(fresh[e.id], e)
	}
	var places []int
	for _, row := range gone {
		e := l.known[row]
		delete(l.known, row)
		// Most rows that change keep their place, and so need no search.
		if next := fresh[e.id]; len(next) > 0 && compare(e, next[0]) == 0 {
			*e, fresh[e.id] = *next[0], next[1:]
			l.known[e.row] = e
			continue
		}
		at, found := slices.BinarySearchFunc(l.all, e, compare)
		if !found || l.all[at] != e { // two rows may have one ID
			at = slices.Index(l.all, e)
		}
		places = append(places, at)
	}
	slices.Sort(places)
	l.all = without(l.all, places)
	added := slices.Concat(slices.Collect(maps.Values(fresh))...)
	for _, e := range added {
		l.enter(e)
	}
	l.add(added)
}

// without takes out the items at some places, which are in order.
func without[T any](list []T, places []int) []T {
	for i, at := range places {
		end := len(list)
		if i+1 < len(places) {
			end = places[i+1]
		}
		copy(list[at-i:], list[at+1:end])
	}
	return slices.Delete(list, len(list)-len(places), len(list))
}

func (l *List[Row]) enter(e *entry[Row]) {
	if l.known == nil {
		l.known = map[Row]*entry[Row]{}
	}
	l.known[e.row] = e
}

func (l *List[Row]) add(fresh []*entry[Row]) {
	l.all = deps.Merge(l.all, fresh, l.comparison())
	if len(fresh) > len(l.all)/2 {
		l.described = 0
	}
	l.sift()
}

func (l *List[Row]) comparison() func(a, b *entry[Row]) int {
	order, sign := l.Order, 1
	if order == nil {
		return nil
	}
	if l.descending {
		sign = -1
	}
	column := l.sortedBy
	return func(a, b *entry[Row]) int {
		result := 0
		if column != nil {
			result = column.Compare(a.row, b.row)
		}
		if result == 0 {
			result = order(a.row, b.row)
		}
		if result == 0 {
			result = strings.Compare(a.id, b.id)
		}
		return sign * result
	}
}

// sift applies the filter, and finds the selected object again.
func (l *List[Row]) sift() {
	l.similar = false
	if l.filter.Empty() {
		l.keep(l.all, nil)
	} else if !l.keep(l.all, l.filter.matches) && l.filter.loose() {
		l.similar = l.keep(l.all, l.filter.resembles)
	}
	l.reselect()
}

// keep shows those of the candidates whose words pass a test, if there is one, and reports whether any does.
// It allocates nothing, and the candidates may be the rows that are shown.
func (l *List[Row]) keep(candidates []*entry[Row], passes func(*Words) bool) bool {
	l.shown = candidates
	if l.faultsOnly || passes != nil {
		l.sifted = l.sifted[:0]
		for _, e := range candidates {
			if (!l.faultsOnly || l.Faulty(e.row)) && (passes == nil || passes(l.words(e))) {
				l.sifted = append(l.sifted, e)
			}
		}
		l.shown = l.sifted
	}
	return len(l.shown) > 0
}

func (l *List[Row]) reselect() {
	if at := l.findSelected(); at >= 0 {
		l.cursor.Index = at
	}
	// Until the operator moves the selection, it stays at the top, where the faulty rows are.
	if !l.steered && l.cursor.Index >= l.cursor.page {
		l.cursor.Index = 0
	}
	l.settle(l.cursor.Index)
}

func (l *List[Row]) words(e *entry[Row]) *Words {
	if e.words.Rest == "" {
		e.words = l.Describe(e.row).lower()
	}
	return &e.words
}

// findSelected looks for the same row first, which is far quicker than to read every row's id.
func (l *List[Row]) findSelected() int {
	if l.selected == nil {
		return -1
	}
	if at := slices.Index(l.shown, l.selected); at >= 0 {
		return at
	}
	return slices.IndexFunc(l.shown, func(e *entry[Row]) bool { return e.id == l.selected.id })
}

func (l *List[Row]) settle(index int) {
	l.cursor.Index = max(0, min(index, len(l.shown)-1))
	if len(l.shown) > 0 {
		l.selected = l.shown[l.cursor.Index]
	}
}

// Selected returns the selected row, if there is one.
func (l *List[Row]) Selected() (row Row, ok bool) {
	if len(l.shown) == 0 {
		return row, false
	}
	return l.shown[l.cursor.Index].row, true
}

// Select selects the first row that meets a condition, lifting the filters if they hide it.
func (l *List[Row]) Select(wanted func(Row) bool) bool {
	at := slices.IndexFunc(l.all, func(e *entry[Row]) bool { return wanted(e.row) })
	if at < 0 {
		return false
	}
	l.selected, l.steered = l.all[at], true
	if l.findSelected() < 0 {
		l.filter, l.faultsOnly = Filter{}, false
	}
	l.sift()
	return true
}

// Move moves the selection.
func (l *List[Row]) Move(motion Motion) {
	l.cursor.Move(motion, len(l.shown))
	l.steered = motion != ToTop
	l.settle(l.cursor.Index)
}

// Rewind returns the selection to the top, unless the operator has chosen it.
func (l *List[Row]) Rewind() {
	if !l.steered {
		l.settle(0)
	}
}

// Natural compares names as people do: lb-2 comes before lb-10.
func Natural[S ~string](a, b S) int {
	i := 0
	for i < len(a) && i < len(b) && a[i] == b[i] {
		i++
	}
	digits := func(s S) int {
		n := 0
		for i+n < len(s) && s[i+n] >= '0' && s[i+n] <= '9' {
			n++
		}
		return n
	}
	inNumber := i > 0 && a[i-1] >= '0' && a[i-1] <= '9'
	if x, y := digits(a), digits(b); x != y && (inNumber || (x > 0 && y > 0)) {
		return cmp.Compare(x, y)
	}
	return cmp.Compare(a[i:], b[i:])
}
