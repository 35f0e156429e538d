package cloud

import (
	"cmp"
	"iter"
)

// Changed walks one of the lists of two snapshots, and yields each object whose pointer differs, as it was and as it is.
// The first is nil for a new object, and the second for one that has gone.
func Changed[T identified](before, after []T) iter.Seq2[T, T] {
	return func(yield func(was, is T) bool) {
		if len(before) > 0 && len(before) == len(after) && &before[0] == &after[0] {
			return
		}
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
			if was != is && !yield(was, is) {
				return
			}
		}
	}
}
