package views

import (
	"fmt"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/service"
	"ovnsight/themes"
	"ovnsight/views/report"
	"ovnsight/views/widget"
)

// balancerScreen is one load balancer: its listeners, their pools, and the members.
type balancerScreen struct {
	table[part]
	id api.ID
	// balancer is the last that was seen of it.
	balancer *check.Balancer
	deleted  bool
	// clients is who can reach it, as of its last chore.
	clients []service.Clients
	chores
}

// part is a row: a member, or else a listener with its pool, of which either may be missing.
// A load balancer that is not Octavia's has only OVN's frontends and backends.
type part struct {
	listener *service.Listener
	pool     *service.Pool
	member   *service.Member
	frontend *cloud.Frontend
	backend  *cloud.Backend
	protocol api.Protocol
}

// refs lists the objects on the row, the most particular first.
func (p part) refs() []cloud.Ref {
	var refs []cloud.Ref
	if p.member != nil {
		refs = append(refs, p.member.Ref)
	}
	if p.pool != nil {
		refs = append(refs, p.pool.Ref)
	}
	if p.listener != nil {
		refs = append(refs, p.listener.Ref)
	}
	if p.pool != nil && p.pool.Monitor != nil && p.member == nil {
		refs = append(refs, p.pool.Monitor.Ref)
	}
	return refs
}

func (p part) holds(object cloud.Ref) bool {
	return slices.ContainsFunc(p.refs(), func(ref cloud.Ref) bool { return ref.ID == object.ID })
}

func (p part) id() string {
	if p.frontend != nil {
		return fmt.Sprint(p.protocol, p.frontend.VIP, partName(p))
	}
	var listener, below api.ID
	switch {
	case p.member != nil:
		below = p.member.ID
	case p.listener == nil:
		below = p.pool.ID
	}
	if p.listener != nil {
		listener = p.listener.ID
	}
	return string(listener + " " + below)
}

func (p part) faulty() bool {
	switch {
	case p.member != nil:
		m := p.member
		return m.Traffic != cloud.AnswerOf(m.Wanted) || (m.Mapping != nil && m.Mapping.Lost())
	case p.listener != nil:
		return p.listener.Health.Faulty()
	}
	return false
}

func newBalancerScreen(state *State, object cloud.Ref) *balancerScreen {
	s := &balancerScreen{id: object.Owner}
	s.state, s.ID, s.Faulty = state, part.id, part.faulty
	s.Describe = func(p part) widget.Words {
		return widget.Words{Name: partName(p).String(), Rest: fmt.Sprint(p.refs(), partProbe(p), partMapping(p), partNotes(p))}
	}
	s.Columns = []widget.Column[part]{
		{Title: "LISTENER / MEMBER", Shrink: 26, Cell: partName},
		{Title: "OCTAVIA", Shrink: 8, Spare: 1, Cell: partOctavia},
		{Title: "PROBE", Cell: partProbe},
		{Title: "TRAFFIC", Cell: partTraffic},
		{Title: "MAPPING", Shrink: 13, Cell: partMapping},
		{Title: "NOTES", Shrink: 8, Spare: 2, Cell: partNotes},
	}
	s.refresh()
	if s.balancer.Origin != cloud.OVNProvider {
		s.Columns, s.Faulty = s.Columns[:2], nil // the others are OVN's verdict
	}
	// A visit to a whole load balancer or a listener lands on what is wrong there.
	whole, listener := object.Kind == cloud.KindBalancer, object.Kind == cloud.KindListener
	troubled := func(p part) bool { return p.member != nil && p.faulty() && (whole || (listener && p.holds(object))) }
	if !s.CanShowFaults() || !s.Select(troubled) {
		s.point(object)
	}
	return s
}

func (s *balancerScreen) refresh() {
	balancer := s.state.Cloud.Balancer(s.id)
	switch {
	case balancer == nil:
		s.deleted = true
		s.Set(slices.Values([]part{}))
	case balancer != s.balancer || s.deleted:
		s.balancer, s.deleted = balancer, false
		s.Set(slices.Values(partsOf(balancer)))
	}
}

func (s *balancerScreen) chore() *Chore {
	state, balancer := s.state.Cloud, s.state.Cloud.Balancer(s.id)
	if balancer == nil {
		return nil
	}
	return s.next(state, 10, func(func()) func() {
		clients := service.ClientsOf(state.Snapshot, balancer.Facts())
		return func() { s.clients = clients }
	})
}

// whoCanReach says who can reach a listener, at each of its addresses. The listener may be nil.
func (s *balancerScreen) whoCanReach(listener *service.Listener) (out []widget.Line) {
	for _, c := range s.clients {
		if listener != nil && c.Listener.ID == listener.ID {
			look := [...]look{cloud.Unsure: lookUnknown, cloud.Yes: lookGood, cloud.No: lookBad}[c.Reachable()]
			if len(c.Sometimes.Ranges()) > 0 {
				look = lookWarning
			}
			out = append(out, widget.Concat(look.say(""), widget.Muted(report.Service(c)+" can be reached by "), widget.Plain(c.String())))
		}
	}
	return out
}

func partsOf(b *check.Balancer) []part {
	var parts []part
	add := func(listener *service.Listener, pool *service.Pool) {
		parts = append(parts, part{listener: listener, pool: pool})
		if pool != nil {
			for _, member := range pool.Members {
				parts = append(parts, part{listener: listener, pool: pool, member: member})
			}
		}
	}
	for _, listener := range b.Listeners {
		add(listener, listener.Pool)
	}
	for _, pool := range b.Pools {
		if len(pool.Listeners) == 0 {
			add(nil, pool)
		}
	}
	if len(parts) > 0 {
		return parts
	}
	for _, row := range b.Rows {
		for _, frontend := range row.Frontends {
			parts = append(parts, part{protocol: row.Protocol, frontend: frontend})
			for _, backend := range frontend.Backends {
				parts = append(parts, part{protocol: row.Protocol, frontend: frontend, backend: backend})
			}
		}
	}
	return parts
}

func (s *balancerScreen) page() page {
	b := s.balancer
	p := page{tab: BalancersTab, title: crumbs(BalancersTab, string(report.BalancerName(b))), detailShare: 4}
	if s.deleted {
		p.empty = gone("load balancer")
		return p
	}
	p.summary = facts(summaryCell(&b.Status, report.BalancerSummary(b)), balancerState(b))
	p.intro = lines(balancerFacts(b), ownership(b))
	p.empty = s.state.nothing("listeners or pools", emptyIf(b.Origin != cloud.OVNProvider, "Press a to create a listener."))
	if selected, ok := s.Selected(); ok && b.Origin == cloud.OVNProvider {
		p.detail = s.explain(selected)
		p.vital = min(len(p.detail), 3)
		p.detail = append(p.detail, s.whoCanReach(selected.listener)...)
	}
	if troubles := s.state.troubles(&b.Status); len(troubles) > 0 {
		p.detail = slices.Concat(p.detail, []widget.Line{nil, widget.In(themes.Heading, "Findings on this load balancer")}, troubles)
	}
	return p
}

func (s *balancerScreen) actions() []Action {
	if s.deleted {
		return nil
	}
	b, state := s.balancer, s.state
	selected, _ := s.Selected()
	var members []*service.Member
	var pools []*service.Pool
	var listeners []*service.Listener
	for _, p := range s.Chosen() {
		members, pools, listeners = including(members, p.member), including(pools, p.pool), including(listeners, p.listener)
	}
	member, pool, listener := memberSubject(b, members), poolSubject(b, pools), listenerSubject(b, listeners)
	balancer := balancerSubject(b)

	add := state.edit(keyAddPart, plan.MemberAdd, pool).named("add member")
	remove := state.edit(keyRemovePart, plan.MemberRemove, member)
	port := state.edit(keySetPort, plan.MemberSetPort, member)
	var flip Action
	switch {
	case len(members) > 0:
		flip = state.flip(members[0].Enabled != cloud.No, plan.MemberEnable, plan.MemberDisable, member)
	case len(pools) > 0:
		remove = state.edit(keyRemovePart, plan.PoolDelete, pool).named("delete pool")
		port = state.edit(keySetPort, plan.PoolSetPort, pool)
		flip = state.flip(pools[0].Enabled, plan.PoolEnable, plan.PoolDisable, pool)
	case len(listeners) > 0:
		add = state.edit(keyAddPart, plan.PoolCreate, listener).named("create pool")
		remove = state.edit(keyRemovePart, plan.ListenerDelete, listener).named("delete listener")
		flip = state.flip(listeners[0].Enabled, plan.ListenerEnable, plan.ListenerDisable, listener)
	default:
		add = state.edit(keyAddPart, plan.ListenerCreate, balancer).named("create listener")
		flip = state.flip(b.Enabled(), plan.BalancerEnable, plan.BalancerDisable, balancer)
	}
	monitor := state.edit(keyMonitor, plan.MonitorCreate, pool)
	if selected.pool != nil && selected.pool.Monitor != nil {
		monitor = state.edit(keyMonitor, plan.MonitorSet, pool)
	}
	traced := b.Ref()
	if refs := selected.refs(); selected.member != nil || selected.listener == nil && len(refs) > 0 {
		traced = refs[0]
	} else if selected.listener != nil {
		traced = selected.listener.Ref
	}
	return append([]Action{
		state.trace(traced), state.editMenu(member, pool, listener, balancer), state.repairBalancers([]*check.Balancer{b}),
		state.edit(keyTakeOut, plan.MemberTakeOut, member), add, remove, port, flip, monitor,
		state.visit(s.portOf(selected.member)).named("its port"),
	}, s.inspectActions(s.records, s.values)...)
}

// portOf names the port that has a member's address. It is the zero Ref if there is none.
func (s *balancerScreen) portOf(member *service.Member) cloud.Ref {
	if member != nil {
		if ports := s.state.Cloud.View().PortsAt(member.Network, member.Address.Addr()); len(ports) > 0 {
			return cloud.Ref{Kind: cloud.KindPort, ID: ports[0].ID, Name: member.Name}
		}
	}
	return cloud.Ref{}
}

func (s *balancerScreen) point(object cloud.Ref) bool {
	return s.Select(func(p part) bool { return p.holds(object) })
}

func (s *State) flip(enabled bool, enable, disable plan.Name, of subject) Action {
	if enabled {
		return s.edit(keySwitch, disable, of).named("disable")
	}
	return s.edit(keySwitch, enable, of)
}

// including adds an object to a set, unless it is nil.
func including[T any](set []*T, object *T) []*T {
	if object == nil || slices.Contains(set, object) {
		return set
	}
	return append(set, object)
}

func (s *balancerScreen) values(p part) []value {
	var values []value
	for _, ref := range p.refs() {
		values = append(values, value{string(ref.Kind) + " id", ref.ID.String()}, value{string(ref.Kind) + " name", ref.Name.String()})
	}
	if p.member != nil {
		values = append(values, value{"member address", p.member.Address.String()}, value{"member port id", p.member.Target.Port.String()})
	}
	return append(values, balancerValues(s.balancer)...)
}
