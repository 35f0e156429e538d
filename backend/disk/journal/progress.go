package journal

import (
	"maps"
	"reflect"
	"slices"

	"ovnsight/backend/model/plan"
)

// progress is how a running plan's record has changed: the items of its lists that differ or are new, by index.
type progress struct {
	ID       string                  `json:"id"`
	Steps    map[int]plan.StepRecord `json:"steps,omitempty"`
	Kept     map[int]string          `json:"kept,omitempty"`
	Warnings map[int]string          `json:"warnings,omitempty"`
	Undo     map[int]plan.Request    `json:"undo,omitempty"`
	Resume   map[int]plan.Request    `json:"resume,omitempty"`
}

// progressSince returns nil if progress cannot say how the record has changed, as when it starts and when it ends.
func progressSince(saved *plan.Record, now plan.Record) *progress {
	if saved == nil {
		return nil
	}
	change := &progress{
		ID: now.ID, Steps: changed(saved.Steps, now.Steps), Kept: changed(saved.Kept, now.Kept),
		Warnings: changed(saved.Warnings, now.Warnings), Undo: changed(saved.Undo, now.Undo), Resume: changed(saved.Resume, now.Resume),
	}
	replayed := *saved
	change.apply(&replayed)
	if !reflect.DeepEqual(replayed, now) {
		return nil
	}
	return change
}

func (p *progress) apply(record *plan.Record) {
	record.Steps, record.Kept = patched(record.Steps, p.Steps), patched(record.Kept, p.Kept)
	record.Warnings = patched(record.Warnings, p.Warnings)
	record.Undo, record.Resume = patched(record.Undo, p.Undo), patched(record.Resume, p.Resume)
}

func changed[T any](was, now []T) map[int]T {
	items := map[int]T{}
	for i, item := range now {
		if i >= len(was) || !reflect.DeepEqual(was[i], item) {
			items[i] = item
		}
	}
	return items
}

// patched returns a changed copy. An item beyond the end is appended, so a lost line costs only its own items.
func patched[T any](list []T, items map[int]T) []T {
	if len(items) > 0 {
		list = slices.Clone(list)
	}
	for _, i := range slices.Sorted(maps.Keys(items)) {
		if i >= 0 && i < len(list) {
			list[i] = items[i]
		} else {
			list = append(list, items[i])
		}
	}
	return list
}
