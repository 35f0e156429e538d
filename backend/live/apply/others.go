package apply

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/ovn"
)

// takeTurns locks the objects that the plan sends calls about, against every other ovnsight on the same northbound
// database. Octavia has no If-Match, so nothing else closes the gap between a read and the call that relies on it.
// It reports false, and the object, if one stays locked. Where there are no locks to be had, the reads must do.
func (j *Job) takeTurns() (held cloud.Ref, ok bool) {
	const poll = 25 * time.Millisecond
	deadline := time.Now().Add(j.editor.config.Patience)
	subjects := slices.DeleteFunc(calledSubjects(j.plan), func(subject cloud.Ref) bool { return !slices.Contains(j.plan.Subjects, subject) })
	// One order for all, or two edits could each hold what the other waits for.
	slices.SortFunc(subjects, func(a, b cloud.Ref) int { return cmp.Compare(a.ID, b.ID) })
	for _, subject := range subjects {
		unlock, err := j.cloud.TryLock(j.editor.ctx, subject.ID)
		for errors.Is(err, ovn.ErrLocked) {
			if time.Now().After(deadline) {
				return subject, false
			}
			time.Sleep(poll)
			unlock, err = j.cloud.TryLock(j.editor.ctx, subject.ID)
		}
		if err == nil {
			j.unlocks = append(j.unlocks, unlock)
		}
	}
	return cloud.Ref{}, true
}

// known is what a job knows of its subjects' configuration, to tell others' edits from its own.
type known struct {
	balancers map[api.ID]map[api.ID]setting
	routers   map[api.ID]api.Router
	// own holds the objects that the job's calls have been about since their load balancer was last looked at.
	own map[api.ID]bool
}

// setting is what decides whether an Octavia object carries traffic.
type setting struct {
	enabled bool
	// pool is a listener's default pool, or the pool of a member or monitor.
	pool api.ID
}

func newKnown(state plan.State, subjects []cloud.Ref) *known {
	k := &known{balancers: map[api.ID]map[api.ID]setting{}, routers: map[api.ID]api.Router{}, own: map[api.ID]bool{}}
	for _, subject := range subjects {
		k.learn(state, subject)
	}
	return k
}

// learn accepts a subject as it is now.
func (k *known) learn(state plan.State, subject cloud.Ref) {
	if tree := askedTree(state, subject); tree != nil && tree.Detailed {
		k.balancers[tree.ID] = settingsOf(tree)
		for id := range k.balancers[tree.ID] {
			delete(k.own, id)
		}
	} else if router := state.Cloud.Router(subject.ID); router != nil && router.Asked != nil {
		k.routers[subject.ID] = router.Asked.Router
	}
}

// sent notes a call that was accepted.
func (k *known) sent(call api.Call, reply api.Reply) {
	k.own[call.Item()] = true
	if reply.ID != "" {
		k.own[reply.ID] = true
	}
	if reply.Router != nil {
		k.routers[reply.Router.ID] = *reply.Router
	} else if call.Service == api.Neutron {
		clear(k.routers)
	}
}

// editedByOthers reports whether the subject has changed in a way that the job's calls do not explain.
// If it has not, it is learnt anew.
func (k *known) editedByOthers(state plan.State, subject cloud.Ref) (edited bool) {
	if tree := askedTree(state, subject); tree != nil && k.balancers[tree.ID] != nil {
		was, now := k.balancers[tree.ID], settingsOf(tree)
		edited = k.unexplained(was, now) || k.unexplained(now, was)
	} else if router := state.Cloud.Router(subject.ID); router != nil && router.Asked != nil {
		was, found := k.routers[subject.ID]
		edited = found && was.Revision != router.Asked.Revision && !reflect.DeepEqual(routingOf(was), routingOf(router.Asked.Router))
	}
	if !edited {
		k.learn(state, subject)
	}
	return edited
}

func (k *known) unexplained(these, those map[api.ID]setting) bool {
	for id, this := range these {
		if that, found := those[id]; (!found || this != that) && !k.own[id] && !k.own[this.pool] && !k.own[that.pool] {
			return true
		}
	}
	return false
}

func settingsOf(tree *api.BalancerTree) map[api.ID]setting {
	settings := map[api.ID]setting{tree.ID: {enabled: tree.Enabled}}
	for _, listener := range tree.Listeners {
		settings[listener.ID] = setting{listener.Enabled, listener.DefaultPool}
	}
	for _, pool := range tree.Pools {
		settings[pool.ID] = setting{enabled: pool.Enabled}
		if pool.Monitor != nil {
			settings[pool.Monitor.ID] = setting{pool.Monitor.Enabled, pool.ID}
		}
		for _, member := range pool.Details {
			settings[member.ID] = setting{member.Enabled, pool.ID}
		}
	}
	return settings
}

// routing is what a plan for a router relies on. Neutron lists the later gateways, and addresses, in no fixed order.
type routing struct {
	first           api.ID
	addresses       map[gatewayAddress]bool
	routes          map[api.Route]bool
	snat, ecmp, bfd bool
}

type gatewayAddress struct {
	network api.ID
	api.FixedIP
}

func routingOf(router api.Router) routing {
	r := routing{addresses: map[gatewayAddress]bool{}, routes: map[api.Route]bool{}, ecmp: router.ECMP, bfd: router.BFD}
	gateways := router.Gateways
	if first := router.First; first != nil {
		r.first, r.snat = first.Network, first.SNAT != nil && *first.SNAT
		gateways = append(slices.Clip(gateways), *first)
	}
	for _, gateway := range gateways {
		r.addresses[gatewayAddress{network: gateway.Network}] = true
		for _, address := range gateway.FixedIPs {
			r.addresses[gatewayAddress{gateway.Network, address}] = true
		}
	}
	for _, route := range router.Routes {
		r.routes[route] = true
	}
	return r
}
