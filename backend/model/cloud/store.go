package cloud

import (
	"maps"
	"slices"

	"ovnsight/ovn/row"
)

// store applies a table's changes, and calls index with each row as it was and as it is. Either may be nil.
//
// An update has no order of its own, so it is given one: new rows, changed rows, and deleted rows last. A row that
// is remade in one transaction is then never absent, and the same update always tells the same story.
func store[Row any](b *Builder, table *row.Table[Row], changes row.Table[Row], index func(id row.UUID, old, now *Row)) {
	if len(changes) == 0 {
		return
	}
	if *table == nil {
		*table = make(row.Table[Row], len(changes))
	}
	var changed, deleted []row.UUID
	apply := func(id row.UUID) {
		old, now := (*table)[id], changes[id]
		if now == nil {
			delete(*table, id)
		} else {
			(*table)[id] = now
		}
		b.touch(aboutRow(id))
		if index != nil {
			index(id, old, now)
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(changes), row.UUID.Compare) {
		switch existed, exists := (*table)[id] != nil, changes[id] != nil; {
		case existed && exists:
			changed = append(changed, id)
		case existed:
			deleted = append(deleted, id)
		case exists:
			apply(id)
		}
	}
	for _, id := range append(changed, deleted...) {
		apply(id)
	}
}
