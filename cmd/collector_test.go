package cmd

import (
	"testing"
	"time"
)

func TestGarbageIsCollectedWhenItCostsMoreThanThat(t *testing.T) {
	const large = 250 << 20
	for name, c := range map[string]struct {
		heap        heapUse
		cost, since time.Duration
		want        bool
	}{
		"a quiet cloud":                  {heapUse{live: large, waste: 1 << 20}, time.Second, time.Hour, false},
		"slow changes, in the end":       {heapUse{live: large, waste: large / 8}, time.Second, time.Minute, true},
		"a storm, just after the last":   {heapUse{live: large, waste: large / 5}, time.Second, time.Second, false},
		"a storm, before Go's own limit": {heapUse{live: large, waste: large * 3 / 5}, time.Second, 4 * time.Second, true},
		"the first":                      {heapUse{waste: leastWaste}, 0, heapLookPace, true},
	} {
		if got := c.heap.worthCollecting(usualWeight, c.cost, c.since); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
	tenth := heapUse{live: large, waste: large / 10}
	if tenth.worthCollecting(usualWeight, time.Second, time.Minute) || !tenth.worthCollecting(guardWeight, time.Second, time.Minute) {
		t.Error("a tenth more is for the guard alone to collect")
	}
}
