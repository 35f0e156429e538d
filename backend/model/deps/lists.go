package deps

import (
	"iter"
	"slices"
)

// Differences yields what only one of two sorted lists has, and whether that is the second.
func Differences[Item any](before, after []Item, compare func(a, b Item) int) iter.Seq2[Item, bool] {
	return func(yield func(item Item, added bool) bool) {
		before, after := before, after
		for len(before)+len(after) > 0 {
			order := len(after) - len(before)
			if len(before) > 0 && len(after) > 0 {
				order = compare(before[0], after[0])
			}
			if order < 0 && !yield(before[0], false) || order > 0 && !yield(after[0], true) {
				return
			}
			if order <= 0 {
				before = before[1:]
			}
			if order >= 0 {
				after = after[1:]
			}
		}
	}
}

// Unlist takes one item off the list under a key, in place, and drops the key with its last item.
func Unlist[K, Item comparable](lists map[K][]Item, key K, item Item) {
	list := lists[key]
	switch i := slices.Index(list, item); {
	case i < 0:
	case i < len(list)/2: // the oldest tend to go first, and a list may have thousands
		copy(list[1:], list[:i])
		clear(list[:1])
		list = list[1:]
	default:
		list = slices.Delete(list, i, i+1)
	}
	if len(list) == 0 {
		delete(lists, key)
	} else {
		lists[key] = list
	}
}

// Toggled returns a list with one more of an item, or one fewer. It leaves the original as it is.
func Toggled[Item comparable](list []Item, item Item, present bool) []Item {
	if present {
		return slices.Concat(list, []Item{item})
	}
	if i := slices.Index(list, item); i >= 0 {
		return slices.Concat(list[:i], list[i+1:])
	}
	return list
}

// Count adds delta to the count under a key, and reports whether it rose from zero or fell to it.
func Count[K comparable](counts map[K]int, key K, delta int) bool {
	counts[key] += delta
	if counts[key] == 0 {
		delete(counts, key)
		return true
	}
	return counts[key] == delta
}

// Merge adds a few items to a long ordered list without sorting it again. It changes both slices in place.
func Merge[T any](ordered, added []T, compare func(a, b T) int) []T {
	slices.SortFunc(added, compare)
	end := len(ordered)
	ordered = append(ordered, added...)
	for i, item := range slices.Backward(added) {
		place, _ := slices.BinarySearchFunc(ordered[:end], item, compare)
		copy(ordered[place+i+1:], ordered[place:end])
		ordered[place+i], end = item, place
	}
	return ordered
}
