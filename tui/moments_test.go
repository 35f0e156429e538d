package tui

import (
	"slices"
	"testing"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/timeline"
)

func TestMomentsAreKeptOnlyWhileTheyCostLittle(t *testing.T) {
	for name, test := range map[string]struct{ routers, findings, want int }{
		"a quiet cloud":      {routers: 1, want: momentsKept},
		"many changes":       {routers: 300, want: 3},
		"many findings":      {findings: 30000, want: 3},
		"everything at once": {routers: 5000, want: 1},
	} {
		var seen moments
		var present *timeline.Moment
		for range 40 {
			present = &timeline.Moment{State: &check.State{Snapshot: &cloud.Snapshot{}, Report: &check.Report{Findings: make([]*check.Finding, test.findings)}}}
			for range test.routers {
				present.Snapshot.Routers = append(present.Snapshot.Routers, &cloud.Router{})
			}
			seen = append(seen, present).trimmed(present)
		}
		if len(seen) != test.want || slices.Index(seen, present) != len(seen)-1 {
			t.Errorf("%s: %d moments are kept, want the last %d", name, len(seen), test.want)
		}
	}
}
