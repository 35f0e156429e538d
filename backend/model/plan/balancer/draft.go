package balancer

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
)

// draft is a load balancer as the plan's steps so far will leave it. Counts, risks, cures and goals all come
// from comparing it with the original, so they hold for any mix of requests.
type draft struct {
	// followed is the load balancer's paths as they are now. It is made when first needed.
	followed *service.Balancer
	m        *maker
	ref      cloud.Ref
	// lb is the load balancer as it is; it is empty for one that the plan creates.
	lb           *cloud.Balancer
	before, tree *api.BalancerTree
	deleted      bool
	provider     cloud.Generation
	// released is whether a step already frees what earlier edits have left pending.
	released bool
	// refusal is why the plan cannot be carried out, where a step has found that out.
	refusal error

	// touched holds the objects that the plan answers for, and slots the mappings that it may disturb.
	touched map[api.ID]bool
	slots   map[slot]bool
	// closedOnRequest lists the objects that the operator's command deletes or disables.
	closedOnRequest []api.ID
	// leaving holds the members that the plan deletes. Their mappings are the provider's to remove.
	leaving map[api.ID]bool
	// rebuilt holds the protocols whose vips the provider rebuilds, and misbuilt those where it is known to get that wrong.
	rebuilt, misbuilt map[api.Protocol]bool
	// endedProbes lists the probes that may have ended since the last step that put the cached statuses right.
	endedProbes []probe
	// returning holds the members that should get traffic again, and that the provider may leave out.
	returning map[api.ID]bool
	// endangered holds the mappings that some provider release deletes along the way.
	endangered map[slot]bool
	// probePortAtRisk holds the monitored pools that may lose their probe port on the way.
	probePortAtRisk map[api.ID]bool
	// brieflyEnabled holds the disabled listeners and pools that are enabled for the time being.
	brieflyEnabled map[api.ID]bool
}

// slot is an address in one protocol's row.
type slot struct {
	protocol api.Protocol
	address  netip.Addr
}

func cloneTree(tree *api.BalancerTree) *api.BalancerTree {
	clone := *tree
	clone.Listeners, clone.Pools = slices.Clone(tree.Listeners), slices.Clone(tree.Pools)
	for i := range clone.Pools {
		clone.Pools[i].Details = slices.Clone(clone.Pools[i].Details)
	}
	return &clone
}

func (m *maker) newDraft(lb *cloud.Balancer, before, tree *api.BalancerTree) *draft {
	d := &draft{
		m: m, lb: lb, before: before, tree: tree, provider: m.Cloud.Generation(),
		ref:     cloud.Ref{Kind: cloud.KindBalancer, ID: tree.ID, Name: cmp.Or(lb.Name, tree.Name), Owner: tree.ID},
		touched: map[api.ID]bool{}, slots: map[slot]bool{}, leaving: map[api.ID]bool{}, returning: map[api.ID]bool{},
		rebuilt: map[api.Protocol]bool{}, misbuilt: map[api.Protocol]bool{}, endangered: map[slot]bool{}, brieflyEnabled: map[api.ID]bool{},
		probePortAtRisk: map[api.ID]bool{},
	}
	m.drafts = append(m.drafts, d)
	m.Finally(d.finish)
	return d
}

// unread reports whether a load balancer has to be read before it can be planned on.
func (m *maker) unread(lb *cloud.Balancer) bool {
	return lb.Asked != nil && (!lb.Asked.Detailed || lb.Asked.Read.Before(m.Fresh))
}

// draftOf returns the plan's draft of a load balancer.
func (m *maker) draftOf(lb *cloud.Balancer) (*draft, error) {
	for _, d := range m.drafts {
		if d.ref.ID == lb.ID {
			if d.deleted {
				return nil, fmt.Errorf("load balancer %s is deleted earlier in this plan", lb.Name)
			}
			return d, nil
		}
	}
	switch {
	case lb.Origin != cloud.OVNProvider:
		return nil, fmt.Errorf("%s is not a load balancer of Octavia's OVN provider (%s)", lb.Name, lb.Whose())
	case lb.Asked == nil:
		return nil, fmt.Errorf("load balancer %s is in OVN, but Octavia does not show it to this user", lb.Name)
	case m.unread(lb):
		return nil, &plan.Unread{Objects: []cloud.Ref{lb.Ref()}}
	case len(lb.Asked.Unreadable) > 0:
		return nil, fmt.Errorf("a part of %s cannot be read, so no edit of it is safe: %s", lb.Name, lb.Asked.Unreadable[0])
	}
	m.Subject(lb.Ref())
	return m.newDraft(lb, lb.Asked, cloneTree(lb.Asked)), nil
}

func poolIn(tree *api.BalancerTree, id api.ID) *api.PoolTree {
	if i := slices.IndexFunc(tree.Pools, func(pool api.PoolTree) bool { return pool.ID == id }); i >= 0 {
		return &tree.Pools[i]
	}
	return nil
}

func listenersOf(tree *api.BalancerTree, pool api.ID) []api.Listener {
	return slices.DeleteFunc(slices.Clone(tree.Listeners), func(listener api.Listener) bool { return listener.DefaultPool != pool })
}

func memberAt(pool *api.PoolTree, endpoint netip.AddrPort) *api.Member {
	if i := slices.IndexFunc(pool.Details, func(member api.Member) bool { return member.Endpoint() == endpoint }); i >= 0 {
		return &pool.Details[i]
	}
	return nil
}

// nameOf is an object's name, or the start of its id.
func nameOf(object api.Common) text.Name { return cmp.Or(object.Name, text.Name(object.ID.Short())) }

func memberLabel(member api.Member) string { return endpointLabel(member.Name, member.Endpoint()) }

func endpointLabel(name text.Name, endpoint netip.AddrPort) string {
	if name == "" {
		return endpoint.String()
	}
	return fmt.Sprintf("%s %s", name, endpoint)
}

func listenerLabel(listener api.Listener) string { return frontOf(listener).String() }

func listenerOn(tree *api.BalancerTree, f front) *api.Listener {
	if i := slices.IndexFunc(tree.Listeners, func(listener api.Listener) bool { return frontOf(listener) == f }); i >= 0 {
		return &tree.Listeners[i]
	}
	return nil
}

func switchWords(enabled bool) (verb, state string) {
	if enabled {
		return "enable", "enabled"
	}
	return "disable", "disabled"
}

// running returns a member as the snapshot has it, or nil if it is new.
func running(lb *cloud.Balancer, id api.ID) *cloud.Member {
	if lb != nil {
		for member := range lb.AllMembers() {
			if member.ID == id {
				return member
			}
		}
	}
	return nil
}

// seen returns the load balancer as a running plan sees it. It is nil while OVN cannot be consulted, or once it is gone.
func (d *draft) seen(state plan.State) *cloud.Balancer {
	if !state.SeesOVN() {
		return nil
	}
	return state.Cloud.Balancer(state.ID(d.ref.ID))
}

// call adds a step that is done when shown holds in OVN. awaited describes that.
func (d *draft) call(call api.Call, step plan.Step, awaited string, shown func(*cloud.Balancer, plan.State) bool) {
	step.Subject, step.Call = d.ref, &call
	if shown != nil {
		step.Until = d.until(awaited, shown)
	}
	d.m.Step(step)
}

func (d *draft) until(awaited string, shown func(*cloud.Balancer, plan.State) bool) func(plan.State) []string {
	return func(state plan.State) []string {
		if lb := d.seen(state); lb != nil && !shown(lb, state) {
			return []string{"OVN does not show " + awaited}
		}
		return nil
	}
}

// agreed is the usual sign that an update has reached OVN.
func agreed(id api.ID) func(*cloud.Balancer, plan.State) bool {
	return func(lb *cloud.Balancer, state plan.State) bool {
		return !slices.ContainsFunc(lb.Differences, func(difference cloud.Difference) bool {
			return difference.Object.ID == state.ID(id) && (difference.Kind == cloud.SettingDiffers || difference.Kind == cloud.OnlyInAPI)
		})
	}
}

func timingLabel(t api.Timing) string {
	return fmt.Sprintf("every %d s, timeout %d s, up after %d, down after %d", t.Delay, t.Timeout, t.RetriesUp, t.RetriesDown)
}
