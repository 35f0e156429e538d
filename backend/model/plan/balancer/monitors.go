package balancer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/ovn/row"
)

// defaultTiming notices a dead member in about 15 s.
var defaultTiming = api.Timing{Delay: 5, Timeout: 3, RetriesUp: 2, RetriesDown: 3}

// timingField is one number of a monitor's timing.
type timingField struct {
	name        plan.Field
	label, help string
	most        int
	of          func(*api.Timing) *int
}

var timingFields = []timingField{
	{plan.FieldDelay, "Interval", "seconds between probes", 86400, func(t *api.Timing) *int { return &t.Delay }},
	{plan.FieldTimeout, "Timeout", "seconds to wait for an answer; at most the interval", 86400, func(t *api.Timing) *int { return &t.Timeout }},
	{plan.FieldRetriesUp, "Up after", "answers in a row that bring a member up, 1 to 10", 10, func(t *api.Timing) *int { return &t.RetriesUp }},
	{plan.FieldRetriesDown, "Down after", "failures in a row that take a member down, 1 to 10", 10, func(t *api.Timing) *int { return &t.RetriesDown }},
}

func (f timingField) parse(word string) (int, error) {
	number, err := strconv.Atoi(word)
	if err != nil || number < 1 || number > f.most {
		return 0, fmt.Errorf("%s must be a whole number from 1 to %d, not %q", f.name, f.most, word)
	}
	return number, nil
}

func timingSpecs() []plan.FieldSpec {
	var timing []plan.FieldSpec
	for _, field := range timingFields {
		timing = append(timing, plan.FieldSpec{
			Name: field.name, Label: field.label, Hint: "N", Help: field.help, Check: plan.CheckWith(field.parse),
			Current: ofPool(func(pool *cloud.Pool, _ plan.Request) []string {
				current := defaultTiming
				if pool.Monitor != nil {
					current = pool.Monitor.Timing
				}
				return []string{strconv.Itoa(*field.of(&current))}
			}),
		})
	}
	return timing
}

func monitorEdits() []*plan.Edit {
	timing := timingSpecs()
	name := plan.FieldSpec{Name: plan.FieldName, Label: "Name", Hint: "NAME", Help: "the monitor's name"}
	return []*plan.Edit{{
		Name: plan.MonitorCreate, Summary: "Give a pool a health monitor", Needs: plan.NeedsOctavia, Build: build(createMonitor),
		Details: "OVN probes TCP by connecting, and UDP by listening for an ICMP error. Left out, the timing is " + timingLabel(defaultTiming) + ".",
		Fields:  poolFields(slices.Concat(timing, []plan.FieldSpec{name})...),
	}, {
		Name: plan.MonitorSet, Summary: "Change a pool's monitor", Needs: plan.NeedsOctavia, Build: build(setMonitor), Fields: poolFields(timing...),
	}, {
		Name: plan.MonitorDelete, Summary: "Delete a pool's monitor", Needs: plan.NeedsOctavia, Build: build(deleteMonitor), Fields: poolFields(),
	}, {
		Name: plan.MonitorRecreate, Summary: "Recreate a pool's monitor", Needs: plan.NeedsOctavia, Build: build(recreateMonitor), Fields: poolFields(),
		Details: "The provider then writes its health checks, its probe port and its mappings afresh.",
	}}
}

func parseTiming(request plan.Request, timing api.Timing) (api.Timing, error) {
	for _, field := range timingFields {
		word := strings.TrimSpace(request.Value(field.name))
		if word == "" {
			continue
		}
		number, err := field.parse(word)
		if err != nil {
			return timing, err
		}
		*field.of(&timing) = number
	}
	if request.Value(plan.FieldTimeout) == "" {
		timing.Timeout = min(timing.Timeout, timing.Delay)
	}
	if timing.Timeout > timing.Delay && !request.Resumed {
		return timing, fmt.Errorf("the timeout (%d s) is longer than the interval (%d s); shorten it", timing.Timeout, timing.Delay)
	}
	return timing, nil
}

func monitorRequest(edit plan.Name, pool *api.PoolTree, monitor api.Monitor) plan.Request {
	request := poolRequest(edit, pool)
	for _, field := range timingFields {
		request = request.With(field.name, strconv.Itoa(*field.of(&monitor.Timing)))
	}
	if edit == plan.MonitorCreate {
		request = request.With(plan.FieldName, string(monitor.Name))
	}
	return request
}

func createMonitor(m *maker, request plan.Request) error {
	d, pool, err := m.findPool(request)
	if err != nil {
		return err
	}
	if pool.Monitor == nil {
		m.Title("monitor pool %s", nameOf(pool.Common))
	}
	return d.monitor(request, pool)
}

// monitor gives a pool the monitor that a request describes.
func (d *draft) monitor(request plan.Request, pool *api.PoolTree) (err error) {
	monitor := api.Monitor{Type: api.MonitorTCP}
	switch {
	case pool.Monitor != nil:
		return plan.AlreadyDone("pool %s already has a monitor; change it with monitor set", nameOf(pool.Common))
	case pool.Protocol == api.SCTP:
		return fmt.Errorf("OVN does not probe SCTP, so pool %s cannot have a monitor", nameOf(pool.Common))
	case len(listenersOf(d.tree, pool.ID)) > 1 && !request.Resumed:
		return fmt.Errorf("pool %s serves several listeners, and the provider would probe for only one; give each its own pool", nameOf(pool.Common))
	case pool.Protocol == api.UDP:
		monitor.Type = api.MonitorUDP
	}
	monitor.Timing, err = parseTiming(request, defaultTiming)
	if err != nil {
		return err
	}
	monitor.Name, err = parseName(request.Value(plan.FieldName))
	if err != nil {
		return err
	}
	d.m.Change(plan.Add, "monitor of %s: %s", nameOf(pool.Common), timingLabel(monitor.Timing))
	d.m.Undo(poolRequest(plan.MonitorDelete, pool))
	return d.addMonitor(pool, monitor)
}

func (m *maker) findMonitored(request plan.Request) (*draft, *api.PoolTree, error) {
	d, pool, err := m.findPool(request)
	if err == nil && pool.Monitor == nil {
		err = plan.AlreadyDone("pool %s has no monitor; make one with monitor create", nameOf(pool.Common))
	}
	return d, pool, err
}

func setMonitor(m *maker, request plan.Request) error {
	d, pool, err := m.findMonitored(request)
	if err != nil {
		return err
	}
	monitor := *pool.Monitor
	monitor.Timing, err = parseTiming(request, monitor.Timing)
	if err != nil {
		return err
	}
	m.Title("change the monitor of %s", nameOf(pool.Common))
	if monitor.Timing == pool.Monitor.Timing && !d.checksDiffer(pool) {
		return nil
	}
	m.Change(plan.Update, "monitor of %s: %s", nameOf(pool.Common), timingLabel(monitor.Timing))
	m.Undo(monitorRequest(plan.MonitorSet, pool, *pool.Monitor))
	pool.Monitor, d.touched[monitor.ID] = &monitor, true
	// All four are sent, because some providers spoil those that are left out (LP 1997416).
	d.call(api.Monitors.Update(monitor.ID, api.Settings{Timing: &monitor.Timing}),
		plan.Step{Text: fmt.Sprintf("change the monitor of %s", nameOf(pool.Common))}, "the new timing", agreed(monitor.ID))
	d.releasePending()
	return nil
}

func (d *draft) checksDiffer(pool *api.PoolTree) bool {
	now := d.lb.Pool(pool.ID)
	return now != nil && now.Probed() && slices.ContainsFunc(now.Monitor.Checks, func(check *cloud.Check) bool {
		return check.Timing != pool.Monitor.Timing || len(check.BadOptions) > 0
	})
}

func deleteMonitor(m *maker, request plan.Request) error {
	d, pool, err := m.findMonitored(request)
	if err != nil {
		return err
	}
	m.Title("stop monitoring pool %s", nameOf(pool.Common))
	m.Change(plan.Remove, "monitor of %s", nameOf(pool.Common))
	m.Undo(monitorRequest(plan.MonitorCreate, pool, *pool.Monitor))
	d.removeMonitor(pool)
	return nil
}

func recreateMonitor(m *maker, request plan.Request) error {
	d, pool, err := m.findMonitored(request)
	if err != nil {
		return err
	}
	m.Title("recreate the monitor of %s", nameOf(pool.Common))
	return d.remakeMonitor(pool)
}

func (d *draft) remakeMonitor(pool *api.PoolTree) error {
	return d.addMonitor(pool, d.suspendMonitor(pool))
}

// suspendMonitor removes a monitor that a later step makes again. After an interruption, that is still to do.
func (d *draft) suspendMonitor(pool *api.PoolTree) api.Monitor {
	d.m.Change(plan.Update, "monitor of %s: deleted and recreated, with a new id", nameOf(pool.Common))
	d.m.Resume = append(d.m.Resume, monitorRequest(plan.MonitorCreate, pool, *pool.Monitor))
	return d.removeMonitor(pool)
}

// resetsStatuses notes that the provider rewrites the cached status of the pool's members, disabled ones included.
func (d *draft) resetsStatuses(pool *api.PoolTree) {
	d.touched[pool.ID] = true
	for _, member := range pool.Details {
		d.touch(pool, member)
	}
}

// keepStatuses follows a change of monitor at once, before another step's rebuild could go by the rewritten statuses.
func (d *draft) keepStatuses(pool *api.PoolTree) {
	if len(pool.Details) > 0 {
		d.repeatSettings([]api.Protocol{pool.Protocol}, false)
	}
}

func probed(pool api.ID, wanted bool) func(*cloud.Balancer, plan.State) bool {
	return func(lb *cloud.Balancer, state plan.State) bool {
		now := lb.Pool(state.ID(pool))
		return now != nil && now.Probed() == wanted
	}
}

func (d *draft) removeMonitor(pool *api.PoolTree) api.Monitor {
	monitor := *pool.Monitor
	d.enableBriefly(pool.Protocol)
	for _, member := range pool.Details {
		d.endangered[slot{pool.Protocol, member.Address}] = true
		if now := running(d.lb, member.ID); now != nil && (now.Probe == cloud.ProbeOffline || now.Probe == cloud.ProbeError) {
			d.m.Risk(plan.Risk{Name: plan.RiskDeadServed, Text: fmt.Sprintf("%s fails its probe, and gets traffic while its pool has no monitor.", now.Label())})
		}
	}
	// The provider spares a shared mapping only if its cache says that the other member is monitored.
	for other := range d.lb.AllMembers() {
		if other.Pool.ID != pool.ID && other.Cached == api.NoMonitor && other.Pool.Probed() && d.endangered[slot{other.Pool.Protocol, other.Address.Addr()}] {
			d.probePortAtRisk[other.Pool.ID] = true
		}
	}
	pool.Monitor = nil
	d.resetsStatuses(pool)
	d.call(api.Monitors.Delete(monitor.ID), plan.Step{Text: fmt.Sprintf("delete the monitor of %s", nameOf(pool.Common))},
		"the health check's removal", probed(pool.ID, false))
	if d.mayBeEarly() {
		d.endangerRow(pool.Protocol)
		d.releasePending()
	}
	d.keepStatuses(pool)
	return monitor
}

func (d *draft) addMonitor(pool *api.PoolTree, monitor api.Monitor) error {
	d.enableBriefly(pool.Protocol)
	for _, member := range pool.Details {
		if err := d.uncontested(pool, member); err != nil {
			return err
		}
	}
	d.resetsStatuses(pool)
	d.mapAhead(pool)
	monitor.ID = d.m.Placeholder(cloud.KindMonitor)
	pool.Monitor, d.touched[monitor.ID] = &monitor, true
	d.call(api.CreateMonitor(pool.ID, monitor), plan.Step{Text: fmt.Sprintf("create the monitor of %s", nameOf(pool.Common)), Creates: plan.NewObject{Kind: cloud.KindMonitor, ID: monitor.ID}},
		"the health check", probed(pool.ID, true))
	if d.mayBeEarly() {
		d.releasePending()
	}
	d.keepStatuses(pool)
	return nil
}

// mapAhead writes a pool's mappings before its health check. The provider does it the other way round,
// and OVN drops every backend in between.
func (d *draft) mapAhead(pool *api.PoolTree) {
	if len(listenersOf(d.tree, pool.ID)) == 0 || !slices.ContainsFunc(pool.Details, func(member api.Member) bool { return member.Enabled }) {
		return
	}
	d.warnOfUnprobeable(pool)
	if !d.m.Cloud.Sources.NB.Current(row.PartsNorth) {
		return
	}
	id := pool.ID
	d.m.Step(plan.Step{
		Text: fmt.Sprintf("write the port mappings of %s before its health check", nameOf(pool.Common)),
		Writes: func(state plan.State) ([]row.Write, error) {
			lb := d.seen(state)
			if lb == nil || lb.Pool(state.ID(id)) == nil || lb.Pool(state.ID(id)).Row == nil {
				return nil, nil
			}
			now := lb.Pool(state.ID(id))
			write := row.SetMappings{Row: now.Row.Raw, Set: map[string]string{}}
			for _, member := range now.Members {
				key := cloud.MappingKey(member.Address.Addr())
				if target := d.targetOf(member); member.InOVN && target.Obstacle == "" && write.Row.Mappings[key] == "" {
					write.Set[key] = target.Value()
				}
			}
			if len(write.Set) == 0 {
				return nil, nil
			}
			return []row.Write{write}, nil
		},
	})
}

// warnOfUnprobeable names the members that a monitor would cut off, for good or until the provider has made a probe port.
func (d *draft) warnOfUnprobeable(pool *api.PoolTree) {
	for _, member := range pool.Details {
		now := running(d.lb, member.ID)
		if now == nil || !member.Enabled {
			continue
		}
		switch obstacle := cmp.Or(d.targetOf(now).Obstacle, d.probePortFate(pool, member)); obstacle {
		case cloud.NoPort, cloud.PortUnaddressed, cloud.NoMetadataAddress:
			d.m.Risk(plan.Risk{Name: plan.RiskUnprobeable, Outage: d.ref.Name, Text: fmt.Sprintf("OVN will stop sending to %s: %s.", now.Label(), obstacle)})
		case cloud.NoProbePort, cloud.UnknownNetwork, cloud.NotLoaded:
			d.m.Risk(plan.Risk{Name: plan.RiskProbeGap, Text: fmt.Sprintf(
				"New connections to %s can fail for a second or two, while the provider makes a probe port.", nameOf(pool.Common))})
		}
	}
}

// probePortFate predicts that the probe port is deleted with a monitor that this plan deletes, unless another pool uses it.
func (d *draft) probePortFate(pool *api.PoolTree, member api.Member) cloud.Obstacle {
	if !running(d.lb, member.ID).InOVN {
		return cloud.NotLoaded
	}
	holds := func(other api.PoolTree) bool {
		return other.Monitor != nil && slices.ContainsFunc(other.Details, func(m api.Member) bool { return m.Subnet == member.Subnet })
	}
	if was := poolIn(d.before, pool.ID); was != nil && was.Monitor != nil && d.provider != cloud.EarlyProvider && !slices.ContainsFunc(d.tree.Pools, holds) {
		return cloud.NoProbePort
	}
	return ""
}

// clearChecks makes again the monitors whose health checks were left on a port, where they would apply to another pool.
func (d *draft) clearChecks(protocol api.Protocol, port uint16) error {
	for i := range d.tree.Pools {
		pool := &d.tree.Pools[i]
		now := d.lb.Pool(pool.ID)
		if pool.Protocol != protocol || pool.Monitor == nil || now == nil || !now.Probed() || now.Monitor.ID != pool.Monitor.ID {
			continue
		}
		if slices.ContainsFunc(now.Monitor.Checks, func(check *cloud.Check) bool { return check.VIP.Port() == port }) {
			if err := d.remakeMonitor(pool); err != nil {
				return err
			}
		}
	}
	return nil
}
