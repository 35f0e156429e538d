package check

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ovnsight/test/cloudtest"
)

func TestManyRoutesWithOneFaultMakeAShortFinding(t *testing.T) {
	c := cloudtest.Healthy()
	for n := range 200 {
		c.AddRoute("tenant", fmt.Sprintf("20.0.%d.0/24", n), "10.0.0.99")
	}
	findings := Look(c.Snapshot(), cloudtest.Start).Report.Findings
	i := slices.IndexFunc(findings, func(f *Finding) bool { return f.Code == nextHopMissing.Code })
	if i < 0 {
		t.Fatalf("got %v", findings)
	}
	if evidence := findings[i].Evidence; len(evidence) != mostCauses+1 || !strings.HasPrefix(evidence[mostCauses], "and 150 more") {
		t.Errorf("got %q", evidence)
	}
}
