package near_test

import (
	"slices"
	"testing"

	"ovnsight/backend/model/near"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

// followed is a survey of the load balancer shop, to which every monitor has delivered.
type followed struct {
	*near.Survey
	cloud *cloudtest.Cloud
}

func follow(t *testing.T) followed {
	t.Helper()
	f := followed{near.NewSurvey(near.Balancers("shop"), 0), cloudtest.Healthy()}
	f.Follow(near.North)
	f.Follow(near.South)
	f.Apply(near.North, f.cloud.North)
	for !f.round().None() {
	}
	f.Release()
	return f
}

// round sends what is needed next to a server that finds nothing more.
func (f followed) round() near.Needs {
	needs := f.Next()
	for side, request := range needs {
		results := make([]row.Selection, len(request.Transactions))
		for i, queries := range request.Transactions {
			results[i].Answers = make([]row.Answer, len(queries))
		}
		f.Fetched(near.Side(side), request, results)
	}
	return needs
}

// join lists a new port on the load balancer's network.
func (f followed) join(name string) row.UUID {
	id := cloudtest.ID("port", name)
	for uuid, old := range f.cloud.North.Switches {
		if slices.Contains(old.LoadBalancers, f.cloud.Shop().UUID) {
			network := *old
			network.Ports = append(slices.Clone(old.Ports), id)
			f.cloud.North.Switches[uuid] = &network
			f.Apply(near.North, row.Changes{Switches: row.Table[row.Switch]{uuid: &network}})
		}
	}
	return id
}

func asksFor(needs near.Needs, port row.UUID) bool {
	return needs[near.North].Monitor[row.InSwitchPorts][row.Match{Column: "_uuid", UUID: port}]
}

func TestAPortThatJoinsDuringAFetchWaitsForTheNext(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ refresh, putOff bool }{"by itself": {false, true}, "before a refresh": {true, false}} {
		f := follow(t)
		if first := f.join("first"); !asksFor(f.round(), first) {
			t.Fatalf("%s: a port that joined in a quiet moment is not fetched", name)
		}
		second := f.join("second")
		if c.refresh {
			f.Refresh()
		}
		needs := f.round()
		if needs.None() != c.putOff {
			t.Fatalf("%s: put off is %t, want %t", name, needs.None(), c.putOff)
		}
		if c.putOff {
			if _, more := f.Release(); !more {
				t.Errorf("%s: the release does not say that more is to come", name)
			}
			needs = f.round()
		}
		if !asksFor(needs, second) {
			t.Errorf("%s: the second port is never fetched", name)
		}
	}
}

func TestWhichChangesOfALoadBalancerDoNotWaitForAFetch(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		change func(*row.LoadBalancer)
		early  bool
	}{
		"its mappings go":            {func(lb *row.LoadBalancer) { lb.Mappings = nil }, true},
		"a mapping names a new port": {func(lb *row.LoadBalancer) { lb.Mappings = map[string]string{"10.0.0.11": "new:10.0.0.2"} }, false},
		"it gains a health check":    {func(lb *row.LoadBalancer) { lb.HealthChecks = []row.UUID{cloudtest.ID("check", "new")} }, false},
	} {
		f := follow(t)
		f.join("first")
		f.round()
		lb := *f.cloud.Shop()
		c.change(&lb)
		ready := f.Apply(near.North, row.Changes{LoadBalancers: row.Table[row.LoadBalancer]{lb.UUID: &lb}})
		for !f.round().None() {
		}
		later, _ := f.Release()
		if early, late := ready.LoadBalancers[lb.UUID] == &lb, later[near.North].LoadBalancers[lb.UUID] == &lb; early != c.early || late == c.early {
			t.Errorf("%s: released at once %t and afterwards %t, want at once %t", name, early, late, c.early)
		}
	}
}
