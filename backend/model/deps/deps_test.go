package deps_test

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"ovnsight/backend/model/deps"
)

func TestAChangeMakesOnlyItsReadersStale(t *testing.T) {
	keys, random := deps.NewKeys[int](), rand.New(rand.NewPCG(1, 1))
	var graph deps.Graph[int]
	var reads deps.Reads
	read := map[int][]int{}
	for range 500 {
		id := random.IntN(8)
		read[id] = random.Perm(10)[:random.IntN(4)]
		for _, name := range slices.Concat(read[id], read[id]) {
			reads.Add(keys.Of(name))
		}
		graph.Record(id, reads.Take())
		if gone := random.IntN(40); read[gone] != nil {
			graph.Forget(gone)
			delete(read, gone)
		}

		changed := random.IntN(10)
		graph.Invalidate(keys.Of(changed))
		graph.Invalidate(keys.Of(changed))
		want := slices.DeleteFunc(slices.Sorted(maps.Keys(read)), func(id int) bool { return !slices.Contains(read[id], changed) })
		if got := slices.Sorted(slices.Values(graph.TakeStale())); !slices.Equal(got, want) {
			t.Fatalf("a change of %d made %v stale, want %v", changed, got, want)
		}
	}
}

func TestAViewStaysAsItWasAndKnowsWhatHasChangedSince(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var shared deps.Map[int, int]
	plain := map[int]int{}
	for range 100 {
		view, was := shared.View(), maps.Clone(plain)
		for range random.IntN(30) {
			if key, value := random.IntN(600), random.IntN(3); value == 0 {
				shared.Delete(key)
				delete(plain, key)
			} else {
				shared.Set(key, value)
				plain[key] = value
			}
		}
		var want []int
		for key := range 600 {
			if was[key] != plain[key] {
				want = append(want, key)
			}
		}
		if !maps.Equal(maps.Collect(view.All()), was) || !maps.Equal(maps.Collect(shared.All()), plain) {
			t.Fatal("a view or the map has the wrong entries")
		}
		if got := slices.Sorted(shared.ChangedSince(view, deps.Equal)); !slices.Equal(got, want) {
			t.Fatalf("changed: %v, want %v", got, want)
		}
	}
}

func TestDifferencesOfSortedLists(t *testing.T) {
	got := maps.Collect(deps.Differences([]int{1, 2, 4, 7, 8}, []int{0, 2, 5, 7}, cmp.Compare))
	if want := map[int]bool{0: true, 1: false, 4: false, 5: true, 8: false}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestUnlistKeepsTheOrderOfTheRest(t *testing.T) {
	whole := []int{1, 2, 3, 4, 5}
	for item := range 7 {
		lists := map[string][]int{"key": slices.Clone(whole)}
		deps.Unlist(lists, "key", item)
		if want := slices.DeleteFunc(slices.Clone(whole), func(other int) bool { return other == item }); !slices.Equal(lists["key"], want) {
			t.Errorf("without %d, got %v", item, lists["key"])
		}
	}
}
