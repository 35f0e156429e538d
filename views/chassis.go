package views

import (
	"cmp"
	"slices"
	"strings"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
	"ovnsight/themes"
	"ovnsight/views/report"
	"ovnsight/views/widget"
)

// chassisScreen is one chassis: the gateways whose list names it, and where each goes if it fails.
type chassisScreen struct {
	table[*service.Gateway]
	name text.Name
	// chassis is nil once it is gone.
	chassis  *cloud.Chassis
	external []cloud.ExternalPort
	// told is what its host has said.
	told []report.Fact
}

func newChassisScreen(state *State, name text.Name) *chassisScreen {
	type gateway = *service.Gateway
	s := &chassisScreen{name: name}
	s.state = state
	s.ID = func(g gateway) string { return string(g.ID) }
	s.Faulty = func(g gateway) bool { return g.Health.Faulty() }
	s.Order = func(a, b gateway) int {
		return cmp.Or(cmp.Compare(s.place(a), s.place(b)), widget.Natural(a.RouterName, b.RouterName), cmp.Compare(a.Name, b.Name))
	}
	s.Describe = func(g gateway) widget.Words {
		return widget.Words{
			Name: string(g.RouterName), Rest: g.Label() + " " + string(g.ID) + " " + g.Health.String(),
			Project: state.projectOf(g.Ref),
		}
	}
	s.Columns = []widget.Column[gateway]{
		{Title: "ROUTER", Shrink: 12, Cell: func(g gateway) widget.Line { return nameCell(g.RouterName) },
			Compare: func(a, b gateway) int { return widget.Natural(a.RouterName, b.RouterName) }},
		{Title: "GATEWAY", Shrink: 14, Cell: func(g gateway) widget.Line { return widget.Plain(g.Label()) },
			Compare: func(a, b gateway) int { return widget.Natural(a.Name, b.Name) }},
		{Title: "STATE", Cell: func(g gateway) widget.Line { return healthCell(g.Health) }},
		{Title: "ROLE", Cell: s.roleCell},
		{Title: "IF IT FAILS", Shrink: 11, Cell: s.failoverCell},
		{Title: "PRIORITIES", Shrink: 12, Spare: 1, Cell: ranksCell},
	}
	return s
}

// place is 0 where the chassis is active, else its place in the gateway's list from 1, or -1 if it has none.
func (s *chassisScreen) place(g *service.Gateway) int {
	if g.Active == s.name {
		return 0
	}
	if at := slices.IndexFunc(g.Ranks, func(rank cloud.Rank) bool { return rank.Chassis == s.name }); at >= 0 {
		return at + 1
	}
	return -1
}

func (s *chassisScreen) roleCell(g *service.Gateway) widget.Line {
	place := s.place(g)
	if place == 0 {
		return widget.In(themes.Heading, "active")
	}
	return widget.Muted(strings.ToLower(ordinals[min(place, len(ordinals))-1]))
}

func (s *chassisScreen) failoverCell(g *service.Gateway) widget.Line {
	switch to := s.state.Cloud.Successor(g.Ranks, s.name); {
	case g.Active != s.name:
		return nil
	case to == nil || to.State == cloud.ChassisSilent:
		return lookBad.say("no standby")
	default:
		return widget.Plain(widget.Arrow + " " + string(to.Name))
	}
}

func (s *chassisScreen) refresh() {
	if !s.outdated() {
		return
	}
	snapshot := s.state.Cloud
	s.Set(func(yield func(*service.Gateway) bool) {
		for gateway := range snapshot.Gateways() {
			if s.place(gateway) >= 0 && !yield(gateway) {
				return
			}
		}
	})
	s.chassis, s.external = snapshot.HostNamed(s.name), snapshot.Holdings()[s.name].External
	if s.chassis != nil {
		s.told = report.HostFacts(snapshot.Snapshot, s.chassis, snapshot.Misfits())
	}
}

func (s *chassisScreen) page() page {
	p := page{tab: ChassisTab, title: crumbs(ChassisTab, string(s.name)), detailShare: 4, empty: gone("chassis")}
	if s.chassis != nil {
		p.summary, p.intro, p.detail = chassisCell(s.chassis), lines(s.state.chassisFacts(s.chassis)), s.state.outlook(s.chassis)
		if len(s.told) > 0 {
			p.intro, p.detail = hostLines(s.told), append(p.detail, p.intro...)
		}
		if len(s.external) > 0 {
			p.intro = append(p.intro, widget.Plain(text.Count(len(s.external), "external port")+": "+text.List(s.external)))
		}
		p.empty = s.state.nothing("gateways on it", "To give it some, go back and press b to rebalance.")
		if s.state.Cloud.ChassisNamed(s.name) == nil {
			p.empty = lines(widget.Muted("It is a compute host. To take its members out of their pools, press o."))
		}
	}
	return p
}

func (s *chassisScreen) actions() []Action {
	chassis, gateway := chassisSubject(including(nil, s.chassis)...), gatewaySubject(s.Chosen()...)
	return append([]Action{
		s.state.edit(keyTakeHostOut, plan.ChassisTakeOut, chassis),
		s.onSelected(keyOpen, func(g *service.Gateway) Intent { return Visit{g.Ref} }).named("open router"),
		s.state.editMenu(gateway, chassis, placementSubject()),
		s.state.edit(keyActivate, plan.GatewayActivate, gateway),
		s.state.probe(),
	}, s.inspectActions(gatewayRecords, gatewayValues)...)
}
