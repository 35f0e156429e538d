package ovn

import (
	"slices"

	"ovnsight/ovn/row"
)

// identified is a struct with row.Meta.
type identified interface{ RowID() row.UUID }

// sortedRows holds a table's rows in the order of their UUIDs. A map would take five times the memory.
type sortedRows[Row identified] []*Row

func (s sortedRows[Row]) search(id row.UUID) (at int, found bool) {
	return slices.BinarySearchFunc(s, id, func(r *Row, id row.UUID) int { return (*r).RowID().Compare(id) })
}

func (s sortedRows[Row]) get(id row.UUID) *Row {
	if at, found := s.search(id); found {
		return s[at]
	}
	return nil
}

func (s sortedRows[Row]) all(yield func(row.UUID, *Row) bool) {
	for _, r := range s {
		if !yield((*r).RowID(), r) {
			return
		}
	}
}

// apply moves no row more than twice, however many come and go.
func (s *sortedRows[Row]) apply(changes row.Table[Row]) {
	rows := *s
	var added []row.UUID
	var deleted []int
	for id, next := range changes {
		switch at, found := rows.search(id); {
		case found && next != nil:
			rows[at] = next
		case found:
			deleted = append(deleted, at)
		case next != nil:
			added = append(added, id)
		}
	}
	for _, at := range deleted {
		rows[at] = nil
	}
	if len(deleted) > 0 {
		rows = slices.DeleteFunc(rows, func(r *Row) bool { return r == nil })
	}
	slices.SortFunc(added, row.UUID.Compare)
	end := len(rows)
	rows = append(rows, make([]*Row, len(added))...)
	for i, id := range slices.Backward(added) {
		at, _ := rows[:end].search(id)
		copy(rows[at+i+1:], rows[at:end])
		rows[at+i], end = changes[id], at
	}
	*s = rows
}
