package service

import (
	"fmt"
	"strings"
	"testing"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/test/cloudtest"
)

func TestARouterPastALimitIsUnknownAndTheRestAreJudged(t *testing.T) {
	c := cloudtest.Healthy()
	for n := range 20_000 {
		c.AddRoute("edge", fmt.Sprintf("20.%d.%d.0/24", n/256, n%256), "192.0.2.1")
	}
	followed := new(Follower).Follow(c.Snapshot())
	faults := followed.Router("edge").Faults
	if len(faults) != 1 || faults[0].Health != cloud.Unknown || !strings.Contains(faults[0].String(), "20002 routes, and the limit is 20000") {
		t.Errorf("edge has the faults %v", faults)
	}
	if shop := followed.Balancer("shop"); len(shop.Faults) > 0 || shop.Serving != 4 {
		t.Errorf("shop has %d members serving, and the faults %v", shop.Serving, shop.Faults)
	}
}

func TestAnUnreadablePathIsNeverBlamedOnADrop(t *testing.T) {
	drop := &reach.Cause{Reason: reach.NoPort}
	for doubt, want := range map[reach.Reason]int{reach.Unseen: 0, reach.UnreadableRule: 1, reach.TooLarge: 1} {
		var faults Faults
		faults.addUnreadable(cloud.Ref{}, reach.Shares{{Verdict: reach.Unknown, Cause: drop, Doubt: &reach.Cause{Reason: doubt}}})
		if len(faults) != want || (want > 0 && faults[0].Reason() != doubt) {
			t.Errorf("%s gives %v", doubt, faults)
		}
	}
}
