package timeline

import (
	"fmt"

	"ovnsight/backend/cloud"
)

func comparePaths(before, after *cloud.Snapshot) (changes []PathChange) {
	for was, is := range subjects(before, after) {
		for _, next := range is.shares {
			for _, old := range was.shares {
				if old.key == next.key && (old.serving != next.serving || old.all != next.all) {
					changes = append(changes, PathChange{
						Object: is.ref, Path: next.name, Before: fmt.Sprintf("%d/%d", old.serving, old.all), After: fmt.Sprintf("%d/%d", next.serving, next.all),
						Worse: next.all-next.serving > old.all-old.serving || next.serving == 0 && old.serving > 0,
					})
				}
			}
		}
	}
	return changes
}
