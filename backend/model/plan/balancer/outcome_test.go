package balancer_test

import (
	"slices"
	"testing"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

func planned(t *testing.T, c *cloudtest.Cloud, request plan.Request) *plan.Plan {
	t.Helper()
	made, err := catalog.Make(c.Snapshot(), cloudtest.Start, request)
	if err != nil {
		t.Fatal(err)
	}
	return made
}

// Two pools of one name read alike, and so must be told apart by more than their words.
func TestVerificationGoesByTheObject(t *testing.T) {
	c := cloudtest.Healthy()
	c.UseAPI()
	c.NB, c.SB = row.Link{}, row.Link{}
	c.Pool("http").Name, c.Pool("https").Name = "web", "web"
	made := planned(t, c, plan.Ask(plan.PoolDisable).With(plan.FieldPool, string(c.Pool("http").ID)))

	c.Pool("https").Enabled = false
	if left := made.Differences(plan.State{Cloud: c.Snapshot()}); !slices.Contains(left, "Octavia does not have: pool web: TCP, disabled") {
		t.Errorf("with the other pool disabled: %q", left)
	}
	c.Pool("http").Enabled = false
	if left := made.Differences(plan.State{Cloud: c.Snapshot()}); len(left) > 0 {
		t.Errorf("with its own pool disabled: %q", left)
	}
}

func TestAPlanDepartsWhenANamesakeTakesAnObjectsPlace(t *testing.T) {
	c := cloudtest.Healthy()
	c.UseAPI()
	request := plan.Ask(plan.ListenerDelete).With(plan.FieldListener, "80")
	confirmed := planned(t, c, request)
	if departures := planned(t, c, request).Departs(confirmed); len(departures) > 0 {
		t.Errorf("with nothing changed: %q", departures)
	}
	listeners := c.Balancers["shop"].Listeners
	listeners[slices.IndexFunc(listeners, func(listener api.Listener) bool { return listener.Port == 80 })].ID = "another"
	if len(planned(t, c, request).Departs(confirmed)) == 0 {
		t.Error("the plan holds for another listener")
	}
}
