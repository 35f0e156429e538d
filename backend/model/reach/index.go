package reach

import (
	"cmp"
	"net/netip"
	"runtime"
	"slices"
	"sort"
	"sync"
	"weak"

	"go4.org/netipx"
)

// longList is the length from which a search costs less with an index than without.
const longList = 16

// indexes keeps an index for each long list of a Cloud's rows, for as long as that list is in use. It goes by the list
// and not by its owner, so a changed copy of a router shares the indexes of the lists that it has left alone.
// Several goroutines may use it.
type indexes[Row, Index any] struct {
	build func([]Row) *Index
	built sync.Map
}

type listID[Row any] struct {
	first  weak.Pointer[Row]
	length int
}

// of returns nil for a short list.
func (x *indexes[Row, Index]) of(rows []Row) *Index {
	if len(rows) < longList {
		return nil
	}
	id := listID[Row]{weak.Make(&rows[0]), len(rows)}
	found, known := x.built.Load(id)
	if !known {
		found, known = x.built.LoadOrStore(id, x.build(rows))
	}
	if !known {
		runtime.AddCleanup(&rows[0], func(id listID[Row]) { x.built.Delete(id) }, id)
	}
	index, _ := found.(*Index)
	return index
}

// positions are places in a list, in order.
type positions []int

func pick[Row any](rows []Row, at positions) []Row {
	picked := make([]Row, len(at))
	for i, position := range at {
		picked[i] = rows[position]
	}
	return picked
}

func (p positions) and(other positions) positions {
	if len(p) == 0 {
		return other
	}
	if len(other) == 0 {
		return p
	}
	both := slices.Concat(p, other)
	slices.Sort(both)
	return slices.Compact(both)
}

// prefixIndex finds the rows whose prefix holds an address.
type prefixIndex struct {
	// prefixes are sorted by start, the wider first. For each, rows has its rows, and parents the next wider one or -1.
	prefixes ranges
	rows     []positions
	parents  []int
}

type prefixAt struct {
	prefix   netip.Prefix
	position int
}

func newPrefixIndex(entries []prefixAt) (x prefixIndex) {
	entries = slices.DeleteFunc(entries, func(e prefixAt) bool { return !e.prefix.IsValid() })
	for i := range entries {
		entries[i].prefix = entries[i].prefix.Masked()
	}
	slices.SortFunc(entries, func(a, b prefixAt) int {
		return cmp.Or(a.prefix.Addr().Compare(b.prefix.Addr()), a.prefix.Bits()-b.prefix.Bits(), a.position-b.position)
	})
	for i, e := range entries {
		last := len(x.prefixes) - 1
		if i > 0 && e.prefix == entries[i-1].prefix {
			x.rows[last] = append(x.rows[last], e.position)
			continue
		}
		x.parents = append(x.parents, x.around(last, e.prefix.Addr()))
		x.prefixes, x.rows = append(x.prefixes, netipx.RangeOfPrefix(e.prefix)), append(x.rows, positions{e.position})
	}
	return x
}

// around returns the narrowest prefix that holds an address, or -1. i is the last that does not start after it.
func (x *prefixIndex) around(i int, address netip.Addr) int {
	for i >= 0 && x.prefixes[i].To().Less(address) {
		i = x.parents[i]
	}
	return i
}

// holding finds the rows for an address. If it stands for a class, that is narrowed to the addresses with the same rows.
func (x *prefixIndex) holding(address netip.Addr, c *class) (found positions) {
	after := sort.Search(len(x.prefixes), func(i int) bool { return address.Less(x.prefixes[i].From()) })
	narrowest := x.around(after-1, address)
	if c != nil {
		c.remove(x.prefixes[after:])
		if narrowest >= 0 {
			c.last = lower(c.last, x.prefixes[narrowest].To())
		}
	}
	for i := narrowest; i >= 0; i = x.parents[i] {
		found = found.and(x.rows[i])
	}
	return found
}
