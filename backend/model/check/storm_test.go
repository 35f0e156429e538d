package check

import (
	"testing"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/test/cloudtest"
)

func TestClaimStorm(t *testing.T) {
	c := cloudtest.Healthy()
	feed, judge, now := cloudtest.NewFeed(c), NewJudge(), cloudtest.Start
	after := func(wait time.Duration) *Report {
		now = now.Add(wait)
		return judge.Check(feed.Snapshot(now), now).Report
	}
	after(0)
	for range 5 {
		c.Place("edge-a", "gw2", "gw1")
		c.Place("edge-b", "gw1", "gw2")
		expect(t, after(time.Second))
		c.Place("edge-a", "gw1", "gw2")
		c.Place("edge-b", "gw2", "gw1")
		expect(t, after(time.Second)) // an operator's moves are no flaps
	}
	for range 3 {
		for _, chassis := range [][2]string{{"gw2", "gw1"}, {"gw1", "gw2"}} {
			c.Claim("edge-a", chassis[0])
			c.Claim("edge-b", chassis[1])
			after(100 * time.Millisecond)
		}
	}
	report := after(time.Second)
	expect(t, report, "warning gateway-flapping")
	if report.Findings[0].Summary != "2 gateways flap between gw1 and gw2" {
		t.Error(wording(report.Findings[0]))
	}
	expect(t, after(cloud.FlapWindow), "info bfd-unproven", "info bfd-unproven")
}
