package balancer

import (
	"fmt"
	"strconv"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
)

// disabledParts lists the disabled listeners and pools of one protocol's row.
func (d *draft) disabledParts(protocol api.Protocol) []api.ID {
	var ids []api.ID
	for _, listener := range d.tree.Listeners {
		if listener.Protocol == protocol && !listener.Enabled && !d.brieflyEnabled[listener.ID] {
			ids = append(ids, listener.ID)
		}
	}
	for _, pool := range d.tree.Pools {
		if pool.Protocol == protocol && !pool.Enabled && !d.brieflyEnabled[pool.ID] {
			ids = append(ids, pool.ID)
		}
	}
	return ids
}

// enableBriefly comes before any call on a member or a monitor. While a row has a disabled listener or pool, the provider
// crashes on those calls, and leaves the load balancer pending for good. So they are enabled until the plan's end.
func (d *draft) enableBriefly(protocol api.Protocol) {
	const why = "the provider would leave the load balancer stuck in PENDING after this edit while it is disabled"
	if len(d.foundPending()) > 0 {
		d.releasePending()
	}
	if err := leftBehindListener(d.lb, protocol); err != nil {
		d.refusal = err
	}
	for _, id := range d.disabledParts(protocol) {
		if pool := poolIn(d.tree, id); pool != nil {
			exposed := len(pool.Details) > 0 && len(listenersOf(d.tree, id)) > 0
			d.enableObjectBriefly("pool "+nameOf(pool.Common).String(), id, api.Pools, exposed, why, poolRequest(plan.PoolDisable, pool))
		} else {
			d.enableListenerBriefly(*d.listener(id), why)
		}
	}
}

func leftBehindListener(lb *cloud.Balancer, protocol api.Protocol) error {
	for _, listener := range lb.Listeners {
		if listener.Protocol == protocol && listener.Asked == nil && !listener.Enabled {
			return fmt.Errorf("a deleted listener was left behind disabled, and the provider would leave the load balancer stuck in PENDING after this edit; "+
				"remove it first: %s", text.Command("ovn-nbctl", "remove", "Load_Balancer", listener.Row.Raw.UUID.String(),
				"external_ids", strconv.Quote("listener_"+string(listener.ID)+":D")))
		}
	}
	return nil
}

func (d *draft) enableListenerBriefly(listener api.Listener, why string) {
	pool := poolIn(d.tree, listener.DefaultPool)
	exposed := pool != nil && len(pool.Details) > 0
	d.enableObjectBriefly("listener "+listenerLabel(listener), listener.ID, api.Listeners, exposed, why, listenerRequest(plan.ListenerDisable, listener))
}

func (d *draft) enableObjectBriefly(label string, id api.ID, collection api.Collection, exposed bool, why string, disable plan.Request) {
	if d.brieflyEnabled[id] {
		return
	}
	d.brieflyEnabled[id], d.touched[id] = true, true
	d.m.Resume = append(d.m.Resume, disable)
	if exposed && d.tree.Enabled {
		d.m.Risk(plan.Risk{Name: plan.RiskBrieflyServed, MustAccept: true, Text: fmt.Sprintf("Disabled %s is enabled, and answers, while %s is edited: %s.", label, d.ref.Name, why)})
	}
	d.call(collection.Update(id, api.Settings{Enabled: new(true)}), plan.Step{Text: "enable " + label + " temporarily"}, label+" as enabled", agreed(id))
}

// disableAgain disables again what was enabled briefly, unless the plan has deleted it.
func (d *draft) disableAgain() {
	again := func(label string, id api.ID, collection api.Collection) {
		if d.brieflyEnabled[id] {
			d.call(collection.Update(id, api.Settings{Enabled: new(false)}), plan.Step{Text: "disable " + label + " again"}, label+" as disabled", agreed(id))
		}
	}
	for _, listener := range d.tree.Listeners {
		again("listener "+listenerLabel(listener), listener.ID, api.Listeners)
	}
	for _, pool := range d.tree.Pools {
		again("pool "+nameOf(pool.Common).String(), pool.ID, api.Pools)
	}
	clear(d.brieflyEnabled)
}
