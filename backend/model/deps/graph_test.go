package deps

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestKeysThatShareAHalfKeepTheirOwnReaders(t *testing.T) {
	keys := []Key{1, 2, 1<<32 | 1, 1<<32 | 2, 2<<32 | 1}
	var graph Graph[int]
	var reads [4][]Key
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		id := random.IntN(len(reads))
		reads[id] = slices.DeleteFunc(slices.Clone(keys), func(Key) bool { return random.IntN(2) == 0 })
		if len(reads[id]) == 0 {
			graph.Forget(id)
		} else {
			graph.Record(id, reads[id])
		}
		for _, key := range keys {
			want := slices.DeleteFunc([]int{0, 1, 2, 3}, func(id int) bool { return !slices.Contains(reads[id], key) })
			if got := slices.Sorted(graph.Readers(key)); !slices.Equal(got, want) {
				t.Fatalf("key %x has the readers %v, not %v", key, got, want)
			}
		}
	}
}
