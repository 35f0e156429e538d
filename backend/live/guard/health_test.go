package guard_test

import (
	"fmt"
	"testing"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/test/cloudtest"
	"ovnsight/test/ovsdbtest"
)

// In the first cloud the model lowers a load balancer's health, and in the second only a rule lowers a router's.
func TestMetricsCountTheHealthThatListShows(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"member-port-blocked", "next-external-port-left"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			listed, counts := check.Look(cloudtest.Case(t, name), cloudtest.Start), map[string]int{}
			for _, lb := range listed.Balancers {
				counts[fmt.Sprintf("ovnsight_load_balancers{health=%q}", lb.Health)]++
			}
			for _, router := range listed.Routers {
				counts[fmt.Sprintf("ovnsight_routers{health=%q}", router.Health)]++
			}
			if counts[fmt.Sprintf("ovnsight_load_balancers{health=%q}", cloud.Down)]+counts[fmt.Sprintf("ovnsight_routers{health=%q}", cloud.Degraded)] == 0 {
				t.Fatalf("nothing is in trouble: %v", counts)
			}
			nb, sb := ovsdbtest.Case(t, name)
			guard := start(t, nb.Remote(), sb.Remote())
			for series, count := range counts {
				guard.awaitMetrics(fmt.Sprint(series, " ", count))
			}
		})
	}
}
