package balancer

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
)

// finish judges the combined effect of all requests on the load balancer.
func (d *draft) finish() error {
	made := d.m.Plan
	requested, opened := len(made.Steps), len(d.brieflyEnabled) > 0
	d.addCures()
	if d.refusal != nil {
		return d.refusal
	}
	if opened {
		d.bringForward(requested)
	}
	if !slices.ContainsFunc(made.Steps, func(step plan.Step) bool { return step.Subject.ID == d.ref.ID }) {
		return nil
	}
	after := d.tree
	if d.deleted {
		after = nil
	}
	made.Before = append(made.Before, configurationOf(d.before, nil).facts()...)
	made.After = append(made.After, configurationOf(after, nil).facts()...)
	d.m.Goal(func(state plan.State) []string { return d.askedDifferences(state, after) })
	d.m.Goal(d.runningDifferences)
	if d.lb.Manager != "" {
		d.m.Risk(plan.Risk{Name: plan.RiskManaged, Text: fmt.Sprintf("%s owns %s, and will undo this edit.", d.lb.Manager, d.ref.Name)})
	}
	lost := d.trace()
	if !d.deleted {
		d.showBackends()
	}
	if !d.deleted && d.before != nil {
		d.warnOfOutages(lost)
		d.guardMappings()
	}
	return nil
}

// bringForward moves the steps from an index on to just after the load balancer's others. What was enabled briefly
// would otherwise stay open while the plan edits every other load balancer.
func (d *draft) bringForward(from int) {
	steps, at := d.m.Plan.Steps, from
	for at > 0 && steps[at-1].Subject.ID != d.ref.ID {
		at--
	}
	d.m.Plan.Steps = slices.Concat(steps[:at], steps[from:], steps[at:from])
}

// backends lists whom a tree's listener sends to.
func backends(tree *api.BalancerTree, listener api.Listener) []api.Member {
	pool := poolIn(tree, listener.DefaultPool)
	if pool == nil || !listener.Enabled {
		return nil
	}
	members := slices.DeleteFunc(slices.Clone(pool.Details), func(member api.Member) bool { return !wanted(tree, pool, member) })
	slices.SortFunc(members, func(a, b api.Member) int { return a.Endpoint().Compare(b.Endpoint()) })
	return members
}

func backendsByListener(tree *api.BalancerTree) map[front][]netip.AddrPort {
	byListener := map[front][]netip.AddrPort{}
	for _, listener := range tree.Listeners {
		for _, member := range backends(tree, listener) {
			byListener[frontOf(listener)] = append(byListener[frontOf(listener)], member.Endpoint())
		}
	}
	return byListener
}

// showBackends lists the changes expected in OVN's vips.
func (d *draft) showBackends() {
	before, after := backendsByListener(cmp.Or(d.before, &api.BalancerTree{})), backendsByListener(d.tree)
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, label := range slices.SortedFunc(maps.Keys(all), func(a, b front) int { return cmp.Or(cmp.Compare(a.protocol, b.protocol), cmp.Compare(a.port, b.port)) }) {
		switch {
		case len(after[label]) == 0:
			d.m.Change(plan.Remove, "in OVN: %s of %s has no backend", label, d.ref.Name)
		case len(before[label]) == 0:
			d.m.Change(plan.Add, "in OVN: %s of %s goes to %s", label, d.ref.Name, text.List(after[label]))
		case !slices.Equal(before[label], after[label]):
			d.m.Change(plan.Update, "in OVN: %s of %s goes to %s", label, d.ref.Name, text.List(after[label]))
		}
	}
}

// askedDifferences holds Octavia's record to the objects that the plan touches, and leaves the rest to other operators.
func (d *draft) askedDifferences(state plan.State, after *api.BalancerTree) []string {
	var tree *api.BalancerTree
	if lb := state.Cloud.Balancer(state.ID(d.ref.ID)); lb != nil {
		tree = lb.Asked
	}
	before, wanted, have := configurationOf(d.before, nil), configurationOf(after, state.Created), configurationOf(tree, nil)
	var differences []string
	for _, asked := range wanted.sorted() {
		if (d.touched[asked.object] || !before.holds(asked)) && !have.holds(asked) {
			differences = append(differences, "Octavia does not have: "+asked.String())
		}
	}
	for _, old := range before.sorted() {
		_, stays := wanted[old.part]
		if left, present := have[old.part]; present && !stays {
			differences = append(differences, "Octavia still has: "+left.String())
		}
	}
	if tree == nil {
		return differences
	}
	for object := range tree.Objects() {
		if object.Provisioning == api.Errored && !d.wasInError(object.ID) {
			differences = append(differences, fmt.Sprintf("%s is in ERROR in Octavia", nameOf(object)))
		}
	}
	return differences
}

func (d *draft) wasInError(id api.ID) bool {
	if d.before != nil {
		for object := range d.before.Objects() {
			if object.ID == id {
				return object.Provisioning == api.Errored
			}
		}
	}
	return false
}

// runningDifferences holds OVN to Octavia's record. What was already wrong with other objects is not this plan's failure.
func (d *draft) runningDifferences(state plan.State) []string {
	lb := d.seen(state)
	switch {
	case lb == nil:
		return nil
	case d.deleted:
		return []string{fmt.Sprintf("%s still exists", d.ref.Name)}
	}
	var differences []string
	for _, difference := range lb.Differences {
		old := slices.ContainsFunc(d.lb.Differences, func(was cloud.Difference) bool {
			return was.Kind == difference.Kind && was.Object.ID == difference.Object.ID
		})
		served := difference.Kind == cloud.DisabledButServed || difference.Kind == cloud.EnabledNotServed
		if !old || (d.touched[difference.Object.ID] && (served || difference.Kind == cloud.SettingDiffers) && d.cures(lb, difference)) {
			if member := running(lb, difference.Object.ID); member != nil && d.provider.IgnoresDisabling(member) {
				difference.Text += "; " + removalAdvice(member.Pool.ID, member.Address.String())
			}
			differences = append(differences, difference.Text)
		}
	}
	return append(differences, d.mappingDifferences(lb)...)
}

// cures reports whether the plan carries a cure for a difference that it found.
func (d *draft) cures(lb *cloud.Balancer, difference cloud.Difference) bool {
	member := running(lb, difference.Object.ID)
	return member == nil || d.returning[member.ID] || (member.Enabled == cloud.No && d.rebuilt[member.Pool.Protocol])
}
