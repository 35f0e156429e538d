package balancer

import (
	"cmp"
	"fmt"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
)

func poolEdits() []*plan.Edit {
	wholeList := positional(newMembersField())
	wholeList.Current = ofPool(func(pool *cloud.Pool, _ plan.Request) []string {
		var endpoints []string
		for _, member := range pool.Members {
			endpoints = append(endpoints, member.Address.String())
		}
		return endpoints
	})
	currentName := ofPool(func(pool *cloud.Pool, _ plan.Request) []string { return []string{string(pool.Name)} })
	return []*plan.Edit{{
		Name: plan.PoolCreate, Summary: "Create a pool", Needs: plan.NeedsOctavia, Build: build(createPool),
		Fields: []plan.FieldSpec{
			balancerArgument(), {Name: plan.FieldName, Label: "Name", Hint: "NAME", Positional: true},
			{Name: plan.FieldListener, Label: "Listener", Hint: "LISTENER", Choices: freeListenerChoices, Help: "a listener without a pool, to serve"},
			protocolField(), newMembersField(), memberPortField(), memberSubnetField(), replacesField(),
		},
	}, {
		Name: plan.PoolSetPort, Summary: "Move every member of a pool to another port", Needs: plan.NeedsOctavia, Build: build(setPoolPort),
		Details: "New members are added first. The old ones are removed once the new ones answer their probes.",
		Fields:  poolFields(portArgument(), noWaitField()),
	}, {
		Name: plan.PoolSetMembers, Summary: "Replace a pool's member list", Needs: plan.NeedsOctavia, Build: build(setPoolMembers),
		Details: "New members are added first. Those not listed are removed once a listed member answers its probe.",
		Fields:  poolFields(wholeList, memberPortField(), memberSubnetField(), noWaitField()),
	}, {
		Name: plan.PoolRename, Summary: "Rename a pool", Needs: plan.NeedsOctavia, Build: build(renamePool), Fields: poolFields(newNameArgument(currentName)),
	}, {
		Name: plan.PoolEnable, Summary: "Enable a pool", Needs: plan.NeedsOctavia, Build: build(switchPool(true)), Fields: poolFields(),
	}, {
		Name: plan.PoolDisable, Summary: "Disable a pool", Needs: plan.NeedsOctavia, Build: build(switchPool(false)), Fields: poolFields(),
	}, {
		Name: plan.PoolDelete, Summary: "Delete a pool, with its members and monitor", Needs: plan.NeedsOctavia, Build: build(deletePool), Fields: poolFields(),
	}}
}

func createPool(m *maker, request plan.Request) error {
	d, err := m.findBalancer(request)
	if err != nil {
		return err
	}
	name, err := parseName(request.Value(plan.FieldName))
	if err != nil {
		return err
	}
	replaces := api.ID(request.Value(fieldReplaces))
	if name == "" && replaces == "" {
		return fmt.Errorf("%s needs a name for the pool", request.Edit)
	}
	i := slices.IndexFunc(d.tree.Pools, func(pool api.PoolTree) bool { return pool.ID == replaces || (name != "" && pool.Name == name) })
	if i >= 0 && !request.Resumed {
		return fmt.Errorf("%s already has a pool named %s; choose another name", d.ref.Name, name)
	}
	if i < 0 {
		pool := api.Pool{Common: api.Common{ID: cmp.Or(replaces, m.Placeholder(cloud.KindPool)), Name: name, Enabled: true}, Algorithm: api.Algorithm}
		if err := d.addPool(request, pool); err != nil {
			return err
		}
		i = len(d.tree.Pools) - 1
	}
	pool := &d.tree.Pools[i]
	m.Title("create pool %s in %s", nameOf(pool.Common), d.ref.Name)
	return d.addNewcomers(request, pool)
}

// addNewcomers adds those of a request's members that the pool lacks.
func (d *draft) addNewcomers(request plan.Request, pool *api.PoolTree) error {
	for _, word := range request.Values[plan.FieldMember] {
		member, err := d.newcomer(request, pool, word)
		if err != nil {
			return err
		}
		if member.ID == "" {
			d.addMember(pool, member)
		}
	}
	return nil
}

func (d *draft) addPool(request plan.Request, pool api.Pool) error {
	var listener *api.Listener
	if word := request.Value(plan.FieldListener); word != "" {
		id, err := plan.Pick(d.m.Maker, "listener", word, listenerCandidates(d.tree))
		if err != nil {
			return err
		}
		listener = d.listener(id)
		if listener.DefaultPool != "" {
			return fmt.Errorf("listener %s already has a pool; create this one without it, then use listener set-pool", listenerLabel(*listener))
		}
		pool.Protocol = listener.Protocol
	}
	var err error
	pool.Protocol, err = parseProtocol(cmp.Or(request.Value(plan.FieldProtocol), string(pool.Protocol), string(api.TCP)))
	if err != nil {
		return err
	}
	var attachTo api.ID
	if listener != nil {
		if err := sameProtocol(*listener, pool); err != nil {
			return err
		}
		if err := d.clearChecks(listener.Protocol, listener.Port); err != nil {
			return err
		}
		if listener.Enabled || d.brieflyEnabled[listener.ID] { // the provider does not attach a new pool to a disabled listener
			attachTo, listener.DefaultPool = listener.ID, pool.ID
		}
	}
	d.tree.Pools, d.touched[pool.ID] = append(d.tree.Pools, api.PoolTree{Pool: pool}), true
	d.m.Change(plan.Add, "%s pool %s", pool.Protocol, nameOf(pool.Common))
	d.m.Undo(plan.Ask(plan.PoolDelete).With(plan.FieldPool, string(pool.ID)))
	d.call(api.CreatePool(d.ref.ID, attachTo, pool), plan.Step{Text: fmt.Sprintf("create pool %s", nameOf(pool.Common)), Creates: plan.NewObject{Kind: cloud.KindPool, ID: pool.ID}},
		"the pool", agreed(pool.ID))
	if listener != nil && attachTo == "" {
		d.attach(listener, poolIn(d.tree, pool.ID))
	}
	return nil
}

func setPoolPort(m *maker, request plan.Request) error {
	port, err := parsePort(request.Value(plan.FieldPort))
	if err != nil {
		return err
	}
	d, pool, err := m.findPool(request)
	if err != nil {
		return err
	}
	if len(pool.Details) == 0 {
		return fmt.Errorf("pool %s has no members to move; add them on port %d", nameOf(pool.Common), port)
	}
	m.Title("move pool %s to port %d", nameOf(pool.Common), port)
	d.moveMembers(request, pool, pool.Details, port)
	return nil
}

func setPoolMembers(m *maker, request plan.Request) error {
	d, pool, err := m.findPool(request)
	if err != nil {
		return err
	}
	m.Title("replace the members of %s", nameOf(pool.Common))
	// All are resolved against the pool as it is, so that a bare address gets its present port.
	var listed []api.Member
	for _, word := range request.Values[plan.FieldMember] {
		member, err := d.newcomer(request, pool, word)
		if err != nil {
			return err
		}
		if len(listed) > 0 && listed[0].Address.Is4() != member.Address.Is4() {
			return fmt.Errorf("the OVN provider takes no pool that mixes IPv4 and IPv6; make another pool for %s", member.Address)
		}
		listed = append(listed, member)
	}
	leaving := slices.DeleteFunc(slices.Clone(pool.Details), func(member api.Member) bool {
		return slices.ContainsFunc(listed, func(kept api.Member) bool { return kept.ID == member.ID })
	})
	var awaited []api.Member
	for _, member := range listed {
		if memberAt(pool, member.Endpoint()) == nil {
			awaited = append(awaited, d.addMember(pool, member))
			m.Undo(memberRequest(plan.MemberRemove, pool, member))
		}
	}
	if slices.ContainsFunc(leaving, d.serves) && !slices.ContainsFunc(listed, d.serves) {
		d.awaitBeforeRemoving(request, pool, awaited, true)
	}
	for _, member := range leaving {
		d.removeMember(pool, member)
		m.Undo(addRequest(pool, member))
	}
	return nil
}

func renamePool(m *maker, request plan.Request) error {
	d, pool, err := m.findPool(request)
	if err != nil {
		return err
	}
	m.resumeBy(request, plan.FieldPool, pool.ID)
	// Without admin_state_up, the provider leaves the pool's listener pending for good.
	return d.rename(request, "pool", &pool.Common, api.Pools, api.Settings{Enabled: new(pool.Enabled || d.brieflyEnabled[pool.ID])}, poolRequest(plan.PoolRename, pool))
}

// resumeBy makes a resumed request name its object by id, because its name may be gone, or another's, by then.
func (m *maker) resumeBy(request plan.Request, field plan.Field, id api.ID) {
	m.Resume = []plan.Request{request.With(field, string(id))}
}

func switchPool(enabled bool) func(*maker, plan.Request) error {
	return func(m *maker, request plan.Request) error {
		d, pool, err := m.findPool(request)
		if err != nil {
			return gone(err)
		}
		if !enabled {
			d.closesOnRequest(request, pool.ID)
		}
		d.flip("pool "+nameOf(pool.Common).String(), &pool.Common, api.Pools, enabled, []*api.PoolTree{pool},
			poolRequest(either(enabled, plan.PoolDisable, plan.PoolEnable), pool))
		return nil
	}
}

// flip is the whole edit that enables or disables a pool, a listener or a load balancer. pools are those whose traffic depends on it.
func (d *draft) flip(label string, object *api.Common, collection api.Collection, enabled bool, pools []*api.PoolTree, inverse plan.Request) {
	verb, state := switchWords(enabled)
	d.m.Title("%s %s", verb, label)
	if object.Enabled != enabled {
		d.m.Change(plan.Update, "%s: %s", label, state)
		d.m.Undo(inverse)
		d.switchObject(label, object, collection, enabled, pools)
		return
	}
	d.m.Note("%s is already %s.", capital(label), state)
	if d.drifted(object.ID) {
		d.switchObject(label, object, collection, enabled, pools)
	}
}

// drifted reports whether OVN runs an object otherwise than Octavia says.
func (d *draft) drifted(id api.ID) bool {
	return slices.ContainsFunc(d.lb.Differences, func(difference cloud.Difference) bool { return difference.Object.ID == id })
}

func (d *draft) switchObject(label string, object *api.Common, collection api.Collection, enabled bool, pools []*api.PoolTree) {
	for _, pool := range pools {
		d.rebuilds(pool.Protocol)
		d.misbuilt[pool.Protocol] = true
		for _, member := range pool.Details {
			d.touch(pool, member)
			d.returning[member.ID] = enabled && member.Enabled
		}
	}
	verb, state := switchWords(enabled)
	object.Enabled, d.touched[object.ID] = enabled, true
	delete(d.brieflyEnabled, object.ID)
	d.call(collection.Update(object.ID, api.Settings{Enabled: &enabled}), plan.Step{Text: verb + " " + label}, label+" as "+state, agreed(object.ID))
}

func deletePool(m *maker, request plan.Request) error {
	d, pool, err := m.findPool(request)
	if err != nil {
		return gone(err)
	}
	id, label := pool.ID, "pool "+nameOf(pool.Common).String()
	m.Title("delete %s", label)
	d.closesOnRequest(request, id)
	m.resumeBy(request, plan.FieldPool, id)
	m.Undo(d.restorePool(pool)...)
	if pool.Monitor != nil || len(pool.Details) > 0 {
		d.enableBriefly(pool.Protocol)
	}
	m.Change(plan.Remove, "%s, with %s", label, poolContents(pool))
	if pool.Monitor != nil && d.mayBeEarly() { // it would leave the health check behind
		d.removeMonitor(pool)
	}
	for _, member := range slices.Clone(pool.Details) {
		d.forgetMember(pool, member)
	}
	d.rebuilds(pool.Protocol)
	d.touched[id] = true
	d.call(api.Pools.Delete(id), plan.Step{Text: "delete " + label}, "the pool's removal",
		func(lb *cloud.Balancer, _ plan.State) bool { return lb.Pool(id) == nil })
	for i := range d.tree.Listeners {
		if d.tree.Listeners[i].DefaultPool == id {
			d.tree.Listeners[i].DefaultPool = ""
		}
	}
	d.tree.Pools = slices.DeleteFunc(d.tree.Pools, func(other api.PoolTree) bool { return other.ID == id })
	return nil
}

func poolContents(pool *api.PoolTree) string {
	contents := "no member"
	if len(pool.Details) > 0 {
		contents = memberLabels(pool.Details)
	}
	if pool.Monitor != nil {
		contents += ", and its monitor"
	}
	return contents
}

// restorePool lists the requests that make a pool again as it is now.
func (d *draft) restorePool(pool *api.PoolTree) []plan.Request {
	requests := []plan.Request{plan.Ask(plan.PoolCreate).With(plan.FieldBalancer, string(d.ref.ID)).With(plan.FieldName, string(pool.Name)).
		With(plan.FieldProtocol, string(pool.Protocol)).With(fieldReplaces, string(pool.ID))}
	for _, listener := range listenersOf(d.tree, pool.ID) {
		requests = append(requests, listenerRequest(plan.ListenerSetPool, listener).With(plan.FieldPool, string(pool.ID)))
	}
	if pool.Monitor != nil {
		requests = append(requests, monitorRequest(plan.MonitorCreate, pool, *pool.Monitor))
	}
	if !pool.Enabled {
		requests = append(requests, poolRequest(plan.PoolDisable, pool))
	}
	for _, member := range pool.Details {
		requests = append(requests, addRequest(pool, member))
	}
	return requests
}
