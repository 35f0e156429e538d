package balancer

import (
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/plan"
)

// releasePending adds the step that repeats a setting of each pool and listener that the provider has forgotten to
// report on. Octavia takes no call on the members or the monitor of such a pool.
func (d *draft) releasePending() {
	step := plan.Step{Text: "update any pool or listener that the provider leaves PENDING", Subject: d.ref}
	step.Cures = func(state plan.State) []plan.Cure {
		lb := state.Cloud.Balancer(state.ID(d.ref.ID))
		if lb == nil || lb.Asked == nil {
			return nil
		}
		var calls []plan.Cure
		for _, pool := range lb.Asked.Pools {
			if lb.Asked.LeftPending(pool.Common) {
				calls = append(calls, plan.Cure{Call: api.Pools.Update(pool.ID, api.Settings{Enabled: new(pool.Enabled)})})
			}
		}
		for _, listener := range lb.Asked.Listeners {
			if lb.Asked.LeftPending(listener.Common) {
				calls = append(calls, plan.Cure{Call: api.Listeners.Update(listener.ID, api.Settings{Name: new(listener.Name)})})
			}
		}
		return calls
	}
	step.OnlyIf = func(state plan.State) bool { return len(step.Cures(state)) > 0 }
	d.m.Step(step)
	d.released = true
}

// foundPending lists what earlier edits have left pending, unless the plan releases it already.
func (d *draft) foundPending() (found []api.Common) {
	if d.before == nil || d.released {
		return nil
	}
	for object := range d.before.Objects() {
		if d.before.LeftPending(object) {
			found = append(found, object)
		}
	}
	return found
}
