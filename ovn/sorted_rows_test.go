package ovn

import (
	"maps"
	"math/rand/v2"
	"testing"

	"ovnsight/ovn/row"
)

func TestSortedRowsHoldWhatAMapWould(t *testing.T) {
	random, want := rand.New(rand.NewPCG(1, 1)), row.Table[row.BFD]{}
	var rows sortedRows[row.BFD]
	for round := range 300 {
		changes := row.Table[row.BFD]{}
		for range random.IntN(20) {
			id := row.UUID{byte(random.IntN(64))}
			if random.IntN(3) == 0 {
				changes[id] = nil
				delete(want, id)
			} else {
				changes[id] = &row.BFD{Meta: row.Meta{UUID: id}}
				want[id] = changes[id]
			}
		}
		rows.apply(changes)
		if len(rows) != len(want) || !maps.Equal(maps.Collect(rows.all), want) {
			t.Fatalf("round %d left %d rows, which are not the map's %d", round, len(rows), len(want))
		}
		for first := range byte(64) {
			if id := (row.UUID{first}); rows.get(id) != want[id] {
				t.Fatalf("after round %d, row %s is %v, not %v", round, id, rows.get(id), want[id])
			}
		}
	}
}
