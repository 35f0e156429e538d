package views

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
	"ovnsight/themes"
	"ovnsight/views/report"
	"ovnsight/views/widget"
)

// routers is the list of routers.
type routers struct {
	table[*check.Router]
	listed []*check.Router
	counts counts[cloud.Health]
}

func newRouters(state *State) *routers {
	type router = *check.Router
	s := &routers{}
	s.state = state
	s.ID = func(r router) string { return string(r.ID) }
	s.Order = func(a, b router) int { return worstFirst(&a.Status, &b.Status) }
	s.Faulty = func(r router) bool { return r.Health.Faulty() || len(r.Unreadable) > 0 }
	s.Describe = func(r router) widget.Words {
		rest := []string{string(r.ID), r.Health.String(), report.RouterSummary(r)}
		for _, gateway := range r.Gateways {
			rest = append(rest, string(gateway.Name), addressText(gateway.Address()), string(gateway.Active))
		}
		for _, i := range r.Interfaces {
			for _, address := range i.Addresses {
				rest = append(rest, address.String(), address.Masked().String())
			}
		}
		for _, ip := range r.FloatingIPs {
			rest = append(rest, ip.Address.String())
		}
		return widget.Words{Name: string(r.Name), Project: projectWords(&r.Status), Rest: strings.Join(rest, " ")}
	}
	s.Columns = []widget.Column[router]{
		{Title: "NAME", Shrink: 14, Cell: func(r router) widget.Line { return nameCell(r.Name) },
			Compare: func(a, b router) int { return widget.Natural(a.Name, b.Name) }},
		{Title: "PROJECT", Shrink: 8, Spare: 1, Cell: func(r router) widget.Line { return nameCell(r.ProjectName) },
			Compare: func(a, b router) int { return widget.Natural(a.ProjectName, b.ProjectName) }},
		{Title: "STATE", Cell: routerState},
		{Title: "GATEWAYS", Shrink: 16, Cell: gatewaysCell,
			Compare: func(a, b router) int { return cmp.Compare(len(a.Gateways), len(b.Gateways)) }},
		{Title: "FLAGS", Spare: 2, Cell: flagsCell},
		{Title: "ACTIVE ON", Shrink: 12, Spare: 3, Cell: activeCell},
		{Title: "WHY", Shrink: 18, Whole: func(r router) bool { return r.Health < cloud.Unknown },
			Cell: func(r router) widget.Line { return summaryCell(&r.Status, report.RouterSummary(r)) }},
	}
	return s
}

// routerState is its health, or with nothing else to go by, Neutron's word in doubt.
func routerState(r *check.Router) widget.Line {
	if report.OnlyNeutron(r) {
		return lookUnknown.say(report.Neutron(r))
	}
	return healthCell(r.Health)
}

func gatewaysCell(r *check.Router) widget.Line {
	if len(r.Gateways) == 0 {
		return widget.Muted("none")
	}
	return widget.Join("  ", each(r.Gateways, func(g *service.Gateway) widget.Line {
		return widget.Concat(healthLooks[g.Health].say(""), nameCell(g.Name))
	})...)
}

func flagsCell(r *check.Router) widget.Line {
	on := slices.DeleteFunc(report.Flags(r), func(f report.Flag) bool { return f.On != cloud.Yes })
	return widget.Plain(strings.Join(each(on, func(f report.Flag) string { return f.Name }), " "))
}

func activeCell(r *check.Router) widget.Line {
	return widget.Join(" ", each(r.Gateways, func(g *service.Gateway) widget.Line { return nameCell(g.Active) })...)
}

func (s *routers) refresh() {
	if s.outdated() {
		gone, come := goneAndCome(s.listed, s.state.Cloud.Routers)
		s.listed = s.state.Cloud.Routers
		replace(&s.List, &s.counts, gone, come, func(r *check.Router) cloud.Health { return r.Health })
	}
}

func routerTally(c *check.State) widget.Line {
	return tally(slices.Values(c.Routers), healthLooks[:], func(r *check.Router) cloud.Health { return r.Health })
}

func (s *routers) page() page {
	p := page{
		tab: RoutersTab, title: crumbs(RoutersTab, ""), summary: s.counts.line(healthLooks[:]), detailShare: 4,
		empty: s.state.nothing("routers", "Create one with: openstack router create NAME"),
	}
	if r, ok := s.Selected(); ok {
		p.detail = slices.Concat(
			lines(facts(widget.In(themes.Heading, string(r.Name)), widget.Plain(report.RouterSummary(r))), headless(r)),
			s.state.troubles(&r.Status), each(r.Gateways, gatewayLine), lines(routerFacts(r)),
		)
		p.vital, p.picture = 1, s.state.pictureOf(r.Ref())
	}
	return p
}

func routerFacts(r *check.Router) widget.Line {
	parts := each(report.Flags(r), func(f report.Flag) widget.Line { return fact(f.Name, f.Setting()) })
	parts = append(parts, fact("project", string(r.ProjectName)), fact("zones", text.List(r.Zones)), fact("pinned to", string(r.Pinned)))
	if r.Asked != nil && !r.Asked.Enabled {
		parts = append(parts, widget.In(themes.Warning, "disabled"))
	}
	return facts(parts...)
}

func headless(r *check.Router) widget.Line {
	if !r.Headless {
		return nil
	}
	return lookBad.say("It has no first gateway, so Neutron refuses to add any. Press r to recover it.")
}

func gatewayLine(g *service.Gateway) widget.Line {
	parts := []widget.Line{widget.Concat(healthLooks[g.Health].say(""), widget.Plain(g.Label())), fact("on", string(g.Active))}
	for _, session := range g.Sessions {
		parts = append(parts, widget.Concat(fact("BFD", fmt.Sprint(session.Peer, " ")), sessionCell(session.State)))
	}
	if len(g.Sessions) == 0 || g.Hosted == cloud.No {
		parts = append(parts, widget.Muted(g.Summary))
	}
	return facts(parts...)
}

func (s *routers) actions() []Action {
	chosen := s.Chosen()
	subject := routerSubject(chosen...)
	return append([]Action{
		s.onSelected(keyOpen, func(r *check.Router) Intent { return Visit{r.Ref()} }),
		s.state.trace(selectedRef(&s.table)), s.state.showPicture(selectedRef(&s.table)),
		s.state.editMenu(subject),
		s.state.edit(keyAddGateway, plan.GatewayAdd, subject),
		s.state.repairRouters(chosen),
		s.state.edit(keyFlags, plan.RouterSet, subject),
	}, s.inspectActions(routerRecords, routerValues)...)
}

func routerValues(r *check.Router) []value {
	values := []value{{"id", r.ID.String()}, {"name", r.Name.String()}}
	for _, gateway := range r.Gateways {
		values = append(values, value{"address on " + gateway.Name.String(), addressText(gateway.Address())})
	}
	return append(values, value{"project id", r.Project.String()})
}
