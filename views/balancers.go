package views

import (
	"cmp"
	"slices"
	"strings"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/themes"
	"ovnsight/views/report"
	"ovnsight/views/widget"
)

// balancers is the list of load balancers.
type balancers struct {
	table[*check.Balancer]
	listed []*check.Balancer
	counts counts[cloud.Health]
}

func newBalancers(state *State) *balancers {
	type lb = *check.Balancer
	s := &balancers{}
	s.state = state
	s.ID = func(b lb) string { return string(b.ID) }
	s.Order = func(a, b lb) int { return worstFirst(&a.Status, &b.Status) }
	s.Faulty = func(b lb) bool { return b.Health.Faulty() || len(b.Unreadable) > 0 }
	s.Describe = func(b lb) widget.Words {
		rest := []string{string(b.ID), b.Health.String(), report.BalancerSummary(b), b.Manager}
		for _, vip := range b.VIPs {
			rest = append(rest, vip.Address.String())
		}
		for member := range b.AllMembers() {
			rest = append(rest, member.Address.String())
		}
		return widget.Words{Name: string(b.Name), Project: projectWords(&b.Status), Rest: strings.Join(rest, " ")}
	}
	s.Columns = []widget.Column[lb]{
		{Title: "NAME", Shrink: 14, Cell: func(b lb) widget.Line { return nameCell(report.BalancerName(b)) },
			Compare: func(a, b lb) int { return widget.Natural(a.Name, b.Name) }},
		{Title: "VIP", Shrink: 15, Cell: vipCell, Compare: func(a, b lb) int { return a.VIP().Compare(b.VIP()) }},
		{Title: "PROJECT", Shrink: 8, Spare: 1, Cell: func(b lb) widget.Line { return nameCell(b.ProjectName) },
			Compare: func(a, b lb) int { return widget.Natural(a.ProjectName, b.ProjectName) }},
		{Title: "STATE", Cell: balancerState},
		{Title: "SERVING", Right: true, Cell: func(b lb) widget.Line { return cell(report.Serving(b.Serving, b.Members, b.Health)) },
			Compare: func(a, b lb) int { return cmp.Compare(a.Members, b.Members) }},
		{Title: "LISTENERS", Shrink: 16, Spare: 2, Cell: func(b lb) widget.Line { return widget.Plain(listenerPorts(b)) }},
		{Title: "WHY", Shrink: 22, Whole: func(b lb) bool { return b.Health < cloud.Unknown }, Cell: func(b lb) widget.Line {
			return widget.Join(", ", summaryCell(&b.Status, report.BalancerSummary(b)), widget.Muted(b.Manager))
		}},
	}
	return s
}

func vipCell(b *check.Balancer) widget.Line {
	cell := widget.Plain(addressText(b.VIP()))
	if len(b.VIPs) > 1 {
		cell = widget.Concat(cell, widget.Inf(themes.Muted, " +%d", len(b.VIPs)-1))
	}
	return cell
}

// origin names what a load balancer is, if it is not the OVN provider's.
func origin(b *check.Balancer) string {
	switch b.Origin {
	case cloud.PortForwarding:
		return "port forwarding"
	case cloud.OtherProvider:
		if b.Asked != nil {
			return "provider " + b.Asked.Provider.String()
		}
		return "another provider"
	case cloud.NotOpenStack:
		return "not OpenStack's"
	default:
		return ""
	}
}

func (s *balancers) refresh() {
	if s.outdated() {
		gone, come := goneAndCome(s.listed, s.state.Cloud.Balancers)
		s.listed = s.state.Cloud.Balancers
		replace(&s.List, &s.counts, gone, come, func(b *check.Balancer) cloud.Health { return b.Health })
	}
}

func balancerTally(c *check.State) widget.Line {
	return tally(slices.Values(c.Balancers), healthLooks[:], func(b *check.Balancer) cloud.Health { return b.Health })
}

func (s *balancers) page() page {
	p := page{
		tab: BalancersTab, title: crumbs(BalancersTab, ""), summary: s.counts.line(healthLooks[:]), detailShare: 5,
		empty: s.state.nothing("load balancers", "Press a to create one."),
	}
	if b, ok := s.Selected(); ok {
		p.detail = slices.Concat(
			lines(facts(widget.In(themes.Heading, string(report.BalancerName(b))), widget.Plain(report.BalancerSummary(b)))),
			s.state.troubles(&b.Status),
			lines(facts(balancerFacts(b), fact("listens on", listenerPorts(b))), ownership(b)),
		)
		p.vital, p.picture = 1, s.state.pictureOf(b.Ref())
	}
	return p
}

func balancerFacts(b *check.Balancer) widget.Line {
	labels := map[cloud.VIPRole]string{cloud.MainVIP: "VIP", cloud.AdditionalVIP: "additional VIP", cloud.FloatingVIP: "floating IP"}
	parts := each(b.VIPs, func(vip cloud.VIP) widget.Line { return fact(labels[vip.Role], vip.Address.String()) })
	parts = append(parts, fact("project", string(b.ProjectName)))
	if b.Asked != nil {
		parts = append(parts, widget.Concat(widget.Muted("Octavia "), Toned(report.Octavia(&b.Asked.Common))))
	}
	if !b.Enabled() {
		parts = append(parts, widget.In(themes.Warning, "disabled"))
	}
	return facts(parts...)
}

func ownership(b *check.Balancer) widget.Line {
	switch {
	case b.Origin != cloud.OVNProvider:
		return widget.Muted("ovnsight does not check or edit it: " + origin(b) + ".")
	case b.Manager != "":
		return lookWarning.say(b.Manager + " manages it, and will undo edits.")
	}
	return nil
}

func (s *balancers) actions() []Action {
	chosen := s.Chosen()
	subject := balancerSubject(chosen...)
	return append([]Action{
		s.onSelected(keyOpen, func(b *check.Balancer) Intent { return Visit{b.Ref()} }),
		s.state.trace(selectedRef(&s.table)),
		s.state.editMenu(subject, cloudSubject()),
		s.state.repairBalancers(chosen),
		s.state.edit(keyCreateBalancer, plan.BalancerCreate, cloudSubject()),
		s.state.edit(keyDeleteBalancer, plan.BalancerDelete, subject),
	}, s.inspectActions(balancerRecords, balancerValues)...)
}

func (s *balancers) point(object cloud.Ref) bool {
	return s.Select(func(b *check.Balancer) bool { return b.ID == object.ID })
}

// selectedRef names a list's selected object. It is the zero Ref if there is none.
func selectedRef[Row interface {
	comparable
	Ref() cloud.Ref
}](list *table[Row]) cloud.Ref {
	if row, ok := list.Selected(); ok {
		return row.Ref()
	}
	return cloud.Ref{}
}

func balancerValues(b *check.Balancer) []value {
	values := []value{{"id", b.ID.String()}, {"name", b.Name.String()}}
	for _, vip := range b.VIPs {
		values = append(values, value{string(vip.Role), vip.Address.String()})
	}
	return append(values, value{"project id", b.Project.String()})
}

func listenerPorts(b *check.Balancer) string {
	return strings.Join(each(b.Listeners, report.ListenerPort), " ")
}

// balancerState is its health, or with nothing else to go by, Octavia's word in doubt.
func balancerState(b *check.Balancer) widget.Line {
	if report.OnlyOctavia(b) {
		return lookUnknown.say(report.Octavia(&b.Asked.Common).Text)
	}
	return healthCell(b.Health)
}
