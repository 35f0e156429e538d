package balancer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
)

func listenerEdits() []*plan.Edit {
	pool := plan.FieldSpec{Name: plan.FieldPool, Label: "Pool", Hint: "POOL", Choices: poolChoices, Help: "its default pool"}
	return []*plan.Edit{{
		Name: plan.ListenerCreate, Summary: "Create a listener", Needs: plan.NeedsOctavia, Build: build(createListener),
		Fields: []plan.FieldSpec{
			balancerArgument(), portArgument(), protocolField(), pool,
			{Name: plan.FieldName, Label: "Name", Hint: "NAME", Help: "the listener's name"}, replacesField(),
		},
	}, {
		Name: plan.ListenerSetPool, Summary: "Change a listener's default pool", Needs: plan.NeedsOctavia, Build: build(setListenerPool),
		Details: "The provider leaves health checks where they were, so both pools' monitors are recreated.",
		Fields:  listenerFields(positional(pool)),
	}, {
		Name: plan.ListenerRename, Summary: "Rename a listener", Needs: plan.NeedsOctavia, Build: build(renameListener),
		Fields: listenerFields(newNameArgument(currentListenerName)),
	}, {
		Name: plan.ListenerEnable, Summary: "Enable a listener", Needs: plan.NeedsOctavia, Build: build(switchListener(true)), Fields: listenerFields(),
	}, {
		Name: plan.ListenerDisable, Summary: "Disable a listener", Needs: plan.NeedsOctavia, Build: build(switchListener(false)), Fields: listenerFields(),
	}, {
		Name: plan.ListenerDelete, Summary: "Delete a listener; its pool stays", Needs: plan.NeedsOctavia, Build: build(deleteListener), Fields: listenerFields(),
	}}
}

func listenerRequest(edit plan.Name, listener api.Listener) plan.Request {
	return plan.Ask(edit).With(plan.FieldListener, string(listener.ID))
}

func sameProtocol(listener api.Listener, pool api.Pool) error {
	if listener.Protocol != pool.Protocol {
		return fmt.Errorf("the OVN provider needs one protocol on a listener and its pool, but %s is not %s", listenerLabel(listener), pool.Protocol)
	}
	return nil
}

// poolFor resolves the pool that a listener is to serve.
func (d *draft) poolFor(word string) (*api.PoolTree, error) {
	id, err := plan.Pick(d.m.Maker, "pool", word, poolCandidates(d.tree))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d.ref.Name, err)
	}
	return poolIn(d.tree, id), nil
}

func (d *draft) shareable(pool *api.PoolTree) error {
	if others := listenersOf(d.tree, pool.ID); pool.Monitor != nil && len(others) > 0 {
		return fmt.Errorf("pool %s already serves %s, and the provider probes a pool for only one listener; make another pool",
			nameOf(pool.Common), listenerLabel(others[0]))
	}
	return nil
}

// serve notes that a pool's members come under a listener.
func (d *draft) serve(pool *api.PoolTree) {
	d.touched[pool.ID], d.misbuilt[pool.Protocol] = true, true
	for _, member := range pool.Details {
		d.touch(pool, member)
		d.returning[member.ID] = member.Enabled && running(d.lb, member.ID) != nil
	}
}

func createListener(m *maker, request plan.Request) error {
	d, err := m.findBalancer(request)
	if err != nil {
		return err
	}
	listener := api.Listener{Common: api.Common{Enabled: true}}
	listener.Port, err = parsePort(request.Value(plan.FieldPort))
	if err != nil {
		return err
	}
	listener.Name, err = parseName(request.Value(plan.FieldName))
	if err != nil {
		return err
	}
	var pool *api.PoolTree
	if word := request.Value(plan.FieldPool); word != "" {
		pool, err = d.poolFor(word)
		if err != nil {
			return err
		}
		listener.Protocol, listener.DefaultPool = pool.Protocol, pool.ID
	}
	listener.Protocol, err = parseProtocol(cmp.Or(request.Value(plan.FieldProtocol), string(listener.Protocol), string(api.TCP)))
	if err != nil {
		return err
	}
	if listenerOn(d.tree, frontOf(listener)) != nil {
		return plan.AlreadyDone("%s already listens on %s", d.ref.Name, listenerLabel(listener))
	}
	if pool != nil {
		if err := cmp.Or(sameProtocol(listener, pool.Pool), d.shareable(pool)); err != nil {
			return err
		}
	}
	m.Title("create listener %s on %s", listenerLabel(listener), d.ref.Name)
	return d.addListener(listener, pool, api.ID(request.Value(fieldReplaces)))
}

func (d *draft) addListener(listener api.Listener, pool *api.PoolTree, replaces api.ID) error {
	restoreMonitors, err := d.suspendMonitors(listener.Protocol)
	if err != nil {
		return err
	}
	if err := d.clearChecks(listener.Protocol, listener.Port); err != nil {
		return err
	}
	if pool != nil {
		d.serve(pool)
		// The provider moves the pool's health checks to the new port, but mangles an IPv6 address that they already hold.
		if now := d.lb.Pool(pool.ID); now != nil && now.Probed() && pool.Monitor != nil && now.Monitor.ID == pool.Monitor.ID &&
			slices.ContainsFunc(now.Monitor.Checks, func(check *cloud.Check) bool { return check.VIP.Addr().Is6() }) {
			if err := d.remakeMonitor(pool); err != nil {
				return err
			}
		}
	}
	d.rebuilds(listener.Protocol)
	listener.ID = cmp.Or(replaces, d.m.Placeholder(cloud.KindListener))
	d.tree.Listeners, d.touched[listener.ID] = append(d.tree.Listeners, listener), true
	d.m.Change(plan.Add, "listener %s", listenerLabel(listener))
	d.m.Undo(listenerRequest(plan.ListenerDelete, listener))
	d.call(api.CreateListener(d.ref.ID, listener), plan.Step{Text: "create listener " + listenerLabel(listener), Creates: plan.NewObject{Kind: cloud.KindListener, ID: listener.ID}},
		"the listener", agreed(listener.ID))
	return restoreMonitors()
}

func setListenerPool(m *maker, request plan.Request) error {
	d, listener, err := m.findListener(request)
	if err != nil {
		return err
	}
	pool, err := d.poolFor(request.Value(plan.FieldPool))
	if err != nil {
		return err
	}
	m.Title("send %s of %s to pool %s", listenerLabel(*listener), d.ref.Name, nameOf(pool.Common))
	if listener.DefaultPool == pool.ID {
		return nil
	}
	if err := cmp.Or(sameProtocol(*listener, pool.Pool), d.shareable(pool)); err != nil {
		return err
	}
	old := poolIn(d.tree, listener.DefaultPool)
	if old == nil {
		m.Plan.NoUndo = "the provider cannot take a default pool off a listener; delete the listener and make it again"
		if err := d.clearChecks(listener.Protocol, listener.Port); err != nil {
			return err
		}
	} else {
		m.Undo(listenerRequest(plan.ListenerSetPool, *listener).With(plan.FieldPool, string(old.ID)))
	}
	// The old check goes before the switch, or OVN would drop the new pool's members for want of mappings.
	var suspended *api.Monitor
	if old != nil && old.Monitor != nil {
		suspended = new(d.suspendMonitor(old))
	}
	d.attach(listener, pool)
	if suspended != nil {
		if err := d.addMonitor(old, *suspended); err != nil {
			return err
		}
	}
	if pool.Monitor != nil {
		return d.remakeMonitor(pool)
	}
	return nil
}

func (d *draft) attach(listener *api.Listener, pool *api.PoolTree) {
	d.serve(pool)
	d.rebuilds(pool.Protocol)
	listener.DefaultPool, d.touched[listener.ID] = pool.ID, true
	d.m.Change(plan.Update, "listener %s: pool %s", listenerLabel(*listener), nameOf(pool.Common))
	d.call(api.Listeners.Update(listener.ID, api.Settings{DefaultPool: new(pool.ID)}),
		plan.Step{Text: fmt.Sprintf("send %s to %s", listenerLabel(*listener), nameOf(pool.Common))}, "the new pool", agreed(listener.ID))
}

func currentListenerName(snapshot *cloud.Snapshot, request plan.Request) []string {
	if lb, _ := selection(snapshot, request); lb != nil {
		if listener := lb.Listener(api.ID(request.Value(plan.FieldListener))); listener != nil && listener.Asked != nil {
			return []string{string(listener.Asked.Name)}
		}
	}
	return nil
}

func renameListener(m *maker, request plan.Request) error {
	d, listener, err := m.findListener(request)
	if err != nil {
		return err
	}
	m.resumeBy(request, plan.FieldListener, listener.ID)
	return d.rename(request, "listener", &listener.Common, api.Listeners, api.Settings{}, listenerRequest(plan.ListenerRename, *listener))
}

// poolsBehind lists a listener's pool, if it has one.
func (d *draft) poolsBehind(listener *api.Listener) []*api.PoolTree {
	if pool := poolIn(d.tree, listener.DefaultPool); pool != nil {
		return []*api.PoolTree{pool}
	}
	return nil
}

func switchListener(enabled bool) func(*maker, plan.Request) error {
	return func(m *maker, request plan.Request) error {
		d, listener, err := m.findListener(request)
		if err != nil {
			return gone(err)
		}
		if listener.Enabled != enabled || d.drifted(listener.ID) {
			d.rebuilds(listener.Protocol) // even if it has no pool
		}
		if !enabled {
			d.closesOnRequest(request, listener.ID)
		}
		d.flip("listener "+listenerLabel(*listener), &listener.Common, api.Listeners, enabled, d.poolsBehind(listener),
			listenerRequest(either(enabled, plan.ListenerDisable, plan.ListenerEnable), *listener))
		return nil
	}
}

func deleteListener(m *maker, request plan.Request) error {
	d, listener, err := m.findListener(request)
	if err != nil {
		return gone(err)
	}
	id, label := listener.ID, "listener "+listenerLabel(*listener)
	m.Title("delete %s of %s", label, d.ref.Name)
	d.closesOnRequest(request, id)
	m.resumeBy(request, plan.FieldListener, id)
	m.Change(plan.Remove, "%s", label)
	inverse := []plan.Request{plan.Ask(plan.ListenerCreate).With(plan.FieldBalancer, string(d.ref.ID)).With(plan.FieldPort, strconv.Itoa(int(listener.Port))).
		With(plan.FieldProtocol, string(listener.Protocol)).With(plan.FieldName, string(listener.Name)).
		With(plan.FieldPool, string(listener.DefaultPool)).With(fieldReplaces, string(id))}
	d.rebuilds(listener.Protocol)
	if !listener.Enabled {
		inverse = append(inverse, listenerRequest(plan.ListenerDisable, *listener))
		d.enableListenerBriefly(*listener, "the provider would leave a disabled listener behind in OVN")
	}
	m.Undo(inverse...)
	d.touched[id] = true
	d.call(api.Listeners.Delete(id), plan.Step{Text: "delete " + label}, "the listener's removal",
		func(lb *cloud.Balancer, _ plan.State) bool { return lb.Listener(id) == nil })
	d.tree.Listeners = slices.DeleteFunc(d.tree.Listeners, func(other api.Listener) bool { return other.ID == id })
	return nil
}
