package cmd

import "testing"

func TestTheCollectorsMarginFollowsItsCost(t *testing.T) {
	const large = 250 << 20
	for name, c := range map[string]struct {
		last  int
		share float64
		live  uint64
		want  int
	}{
		"a quiet cloud":      {50, 0.01, large, leastGCPercent},
		"steady changes":     {20, gcShare, large, 20},
		"twice the changes":  {20, 2 * gcShare, large, 40},
		"a storm":            {12, 1.5, large, mostGCPercent},
		"a small cloud":      {50, 0.01, 4 << 20, 100},
		"nothing loaded yet": {50, 0, 0, 100},
	} {
		if got := nextGCPercent(c.last, mostGCPercent, c.share, c.live); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
