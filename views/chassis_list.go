package views

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
	"ovnsight/themes"
	"ovnsight/views/report"
	"ovnsight/views/widget"
)

// chassisList is the list of gateway chassis.
type chassisList struct {
	table[load]
	// told holds what each host has said.
	told map[text.Name][]report.Fact
}

// load is a chassis, and how many gateways it holds.
type load struct {
	*cloud.Chassis
	active, external int
	// troubled is whether its host shows a fault, or is unknown.
	troubled bool
	// places counts the gateways whose list it heads, those for which it is second, and so on. Neutron lists five at most.
	places [5]int
}

var chassisLooks = map[cloud.ChassisState]look{
	cloud.ChassisAlive: lookGood, cloud.ChassisSilent: lookBad, cloud.ChassisGone: lookBad, cloud.ChassisUnknown: lookUnknown,
	cloud.ChassisUnproven: lookUnknown, cloud.ChassisSuspect: lookBad,
}

func chassisCell(c *cloud.Chassis) widget.Line { return chassisLooks[c.State].say(c.Condition()) }

// lastSeen words the age of a chassis's latest proof of life.
func (s *State) lastSeen(c *cloud.Chassis) string {
	if c.LastSeen.IsZero() {
		return "never"
	}
	if then := s.Cloud.Sources.Clock(s.Clock.Now); !then.Equal(s.Clock.Now) {
		return text.Age(then.Sub(c.LastSeen)) + " ago"
	}
	return s.Clock.age(c.LastSeen, 10*time.Second) + " ago"
}

var ordinals = [...]string{"1ST", "2ND", "3RD", "4TH", "5TH"}

func newChassisList(state *State) *chassisList {
	s := &chassisList{}
	s.state = state
	s.ID = func(l load) string { return string(l.Name) }
	s.Faulty = func(l load) bool { return !l.Running() || l.troubled }
	s.Order = func(a, b load) int {
		return cmp.Or(cmp.Compare(cloud.AnswerOf(s.Faulty(a)), cloud.AnswerOf(s.Faulty(b))), widget.Natural(a.Name, b.Name))
	}
	s.Describe = func(l load) widget.Words {
		return widget.Words{Name: string(l.Name + " " + l.Hostname), Rest: fmt.Sprint(l.Condition(), l.Physnets, l.Zones)}
	}
	s.Columns = []widget.Column[load]{
		{Title: "CHASSIS", Shrink: 12, Cell: func(l load) widget.Line { return nameCell(l.Name) },
			Compare: func(a, b load) int { return widget.Natural(a.Name, b.Name) }},
		{Title: "HOST", Shrink: 10, Spare: 1, Cell: func(l load) widget.Line {
			return widget.Plain(emptyIf(l.Hostname == l.Name, string(l.Hostname)))
		}},
		{Title: "STATE", Cell: func(l load) widget.Line { return chassisCell(l.Chassis) }},
		{Title: "HOST SAYS", Shrink: 6, Cell: func(l load) widget.Line { return hostSaysCell(s.told[l.Name]) }},
		{Title: "SEEN", Right: true, Cell: func(l load) widget.Line { return widget.Muted(state.lastSeen(l.Chassis)) }},
		{Title: "ACTIVE", Right: true, Cell: func(l load) widget.Line { return widget.In(themes.Heading, strconv.Itoa(l.active)) },
			Compare: func(a, b load) int { return cmp.Compare(b.active, a.active) }},
		{Title: "EXTERNAL", Right: true, Cell: func(l load) widget.Line { return widget.Plain(strconv.Itoa(l.external)) },
			Compare: func(a, b load) int { return cmp.Compare(b.external, a.external) }},
	}
	for place, title := range ordinals {
		s.Columns = append(s.Columns, widget.Column[load]{Title: title, Right: true, Spare: 2 * place, Cell: func(l load) widget.Line {
			return widget.Plain(emptyIf(l.places[place] == 0, strconv.Itoa(l.places[place])))
		}})
	}
	s.Columns = append(s.Columns,
		widget.Column[load]{Title: "ZONES", Shrink: 6, Spare: 3, Cell: func(l load) widget.Line { return widget.Plain(joined(l.Zones, " ")) }},
		widget.Column[load]{Title: "PHYSICAL NETWORKS", Shrink: 12, Spare: 5, Cell: func(l load) widget.Line {
			return widget.Plain(joined(l.Physnets, " "))
		}},
	)
	return s
}

func (s *chassisList) refresh() {
	if !s.outdated() {
		return
	}
	holdings, misfits := s.state.Cloud.Holdings(), s.state.Cloud.Misfits()
	s.told = map[text.Name][]report.Fact{}
	for _, chassis := range s.state.Cloud.Chassis {
		s.told[chassis.Name] = report.HostFacts(s.state.Cloud.Snapshot, chassis, misfits)
	}
	s.Set(slices.Values(each(s.state.Cloud.Chassis, func(chassis *cloud.Chassis) load {
		holding := holdings[chassis.Name]
		l := load{Chassis: chassis, active: len(holding.Active), external: len(holding.External), troubled: len(hostTrouble(s.told[chassis.Name])) > 0}
		for place, gateways := range holding.ByPlace {
			l.places[min(place, len(l.places)-1)] += len(gateways)
		}
		return l
	})))
}

func (s *chassisList) page() page {
	p := page{
		tab: ChassisTab, title: crumbs(ChassisTab, ""), detailShare: 3,
		summary: widget.Muted("gateways held, by place in their list"),
		empty:   s.state.nothingInOVN("gateway chassis", "A chassis offers itself with enable-chassis-as-gw in ovn-cms-options."),
	}
	if s.state.Cloud.Sources.SB.State == row.Absent {
		p.intro = lines(lookUnknown.say("Only the southbound database knows which chassis run. Give --sb."))
	}
	if selected, ok := s.Selected(); ok {
		p.detail = slices.Concat(lines(hostTrouble(s.told[selected.Name])), s.state.outlook(selected.Chassis), lines(s.state.chassisFacts(selected.Chassis)))
	}
	return p
}

func (s *State) chassisFacts(c *cloud.Chassis) widget.Line {
	withdrawn := c.Raw != nil && !c.Offered && s.Cloud.ChassisNamed(c.Name) != nil
	return facts(
		fact("host", string(c.Hostname)), fact("last proof of life", s.lastSeen(c)),
		fact("physical networks", joined(c.Physnets, " ")), fact("zones", joined(c.Zones, " ")),
		widget.In(themes.Warning, emptyIf(!withdrawn, "lacks enable-chassis-as-gw")),
	)
}

// outlook words what follows if a chassis fails, or what has followed.
func (s *State) outlook(c *cloud.Chassis) []widget.Line {
	if c.Doubt != "" {
		return lines(lookBad.say(fmt.Sprintf("%s is %s: %s.", c.Name, c.State, c.Doubt)), widget.Plain(chassisAdvice[c.State]))
	}
	out := lines(widget.Inf(themes.Heading, "If %s fails", c.Name))
	switch {
	case c.State == cloud.ChassisUnknown:
		return append(out, lookUnknown.say("That is not known: it needs the southbound database, live."))
	case s.Weaknesses == nil || s.Weaknesses.ofChassis[c.Name] == nil:
		return append(out, widget.Muted("working it out"+widget.Ellipsis))
	}
	return append(out, each(s.Weaknesses.ofChassis[c.Name], Toned)...)
}

var chassisAdvice = map[cloud.ChassisState]string{
	cloud.ChassisGone:    "Start its ovn-controller, or press o to take it out.",
	cloud.ChassisSilent:  "What is still on it runs on old flows, and without BFD. Start its ovn-controller, or press o to take it out.",
	cloud.ChassisSuspect: "Check the host and its tunnels. No plan chooses it meanwhile.",
}

func (s *chassisList) actions() []Action {
	subject := chassisSubject(each(s.Chosen(), func(l load) *cloud.Chassis { return l.Chassis })...)
	return append([]Action{
		s.onSelected(keyOpen, func(l load) Intent { return Visit{l.Ref()} }).named("gateways"),
		s.state.edit(keyTakeHostOut, plan.ChassisTakeOut, subject),
		s.state.edit(keyRebalance, plan.ChassisRebalance, placementSubject()),
		s.state.editMenu(subject, placementSubject()),
		s.state.probe(),
	}, s.inspectActions(
		func(l load) []record { return []record{southRow("Chassis", l.Raw)} },
		func(l load) []value { return []value{{"name", l.Name.String()}, {"host", l.Hostname.String()}} },
	)...)
}
