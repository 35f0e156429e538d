package cloud

import (
	"cmp"
	"iter"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/deps"
)

// Identified is an object that is listed by id: one of a snapshot's, or something that embeds one.
type Identified interface {
	comparable
	identity() api.ID
}

func (r *Ref) identity() api.ID    { return r.ID }
func (c *Common) identity() api.ID { return c.ID }

func search[T Identified](list []T, id api.ID) (int, bool) {
	return slices.BinarySearchFunc(list, id, func(item T, id api.ID) int { return cmp.Compare(item.identity(), id) })
}

// ByID returns an object of a list that is ordered by id, or nil.
func ByID[T Identified](list []T, id api.ID) (object T) {
	if i, found := search(list, id); found {
		return list[i]
	}
	return object
}

// WithID is ByID for a short list in any order.
func WithID[T Identified](list []T, id api.ID) (object T) {
	if i := slices.IndexFunc(list, func(item T) bool { return item.identity() == id }); i >= 0 {
		return list[i]
	}
	return object
}

// TrueFirst compares two conditions, for sorting.
func TrueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// Patch returns a list that is ordered by id, with the given objects replaced, added or, where nil, removed.
func Patch[T Identified](list []T, changes map[api.ID]T) []T {
	if len(changes) == 0 {
		return list
	}
	var none T
	var added []T
	next, removed := slices.Clone(list), false
	for id, object := range changes {
		if i, found := search(list, id); found {
			next[i], removed = object, removed || object == none
		} else if object != none {
			added = append(added, object)
		}
	}
	if removed {
		next = slices.DeleteFunc(next, func(object T) bool { return object == none })
	}
	return deps.Merge(next, added, func(a, b T) int { return cmp.Compare(a.identity(), b.identity()) })
}

// Paired walks one of the lists of two snapshots, and yields each object as it was and as it is.
// The first is nil for a new object, and the second for one that has gone.
func Paired[T Identified](before, after []T) iter.Seq2[T, T] {
	return func(yield func(was, is T) bool) {
		for before, after := before, after; len(before)+len(after) > 0; {
			var was, is T
			order := cmp.Compare(min(len(after), 1), min(len(before), 1))
			if order == 0 && before[0] != after[0] {
				order = cmp.Compare(before[0].identity(), after[0].identity())
			}
			if order <= 0 {
				was, before = before[0], before[1:]
			}
			if order >= 0 {
				is, after = after[0], after[1:]
			}
			if !yield(was, is) {
				return
			}
		}
	}
}

// Changed is Paired for the objects whose pointers differ.
func Changed[T Identified](before, after []T) iter.Seq2[T, T] {
	return func(yield func(was, is T) bool) {
		if len(before) > 0 && len(before) == len(after) && &before[0] == &after[0] {
			return
		}
		for was, is := range Paired(before, after) {
			if was != is && !yield(was, is) {
				return
			}
		}
	}
}
