package views

import (
	"fmt"
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/find"
	"ovnsight/themes"
	"ovnsight/views/report"
	"ovnsight/views/widget"
)

// sheetScreen is one port or network: facts, of which most lead to another object. Neither is ever edited.
type sheetScreen struct {
	table[*glance]
	chores
	tab    Tab
	object cloud.Ref
	// read is whether the facts have been gathered. There are none once the object is gone.
	read bool
}

func newSheetScreen(state *State, tab Tab, object cloud.Ref) *sheetScreen {
	s := &sheetScreen{tab: tab, object: object}
	listGlances(&s.table, state)
	return s
}

func (s *sheetScreen) refresh() {}

func (s *sheetScreen) chore() *Chore {
	state, object := s.state.Cloud, s.object
	return s.next(state, 5, func(func()) func() {
		var facts []report.Fact
		if port := state.Port(object.ID); port != nil {
			object, facts = port.Ref, report.PortFacts(state, find.Surround(state, port)[0])
		} else if network := state.Network(object.ID); network != nil {
			object, facts = network.Ref, report.NetworkFacts(state, network)
		}
		glances := glancesOf(facts)
		return func() {
			s.object = object
			s.Set(slices.Values(glances))
			if !s.read {
				s.Select(func(g *glance) bool { return g.heading == report.UsedBy })
			}
			s.read = true
		}
	})
}

func glancesOf(facts []report.Fact) []*glance {
	glances := make([]*glance, len(facts))
	for i, fact := range facts {
		g := &glance{id: fmt.Sprint(fact.Heading, fact.Object.ID, fact.Text), text: widget.Plain(fact.Text), object: fact.Object}
		if i == 0 || fact.Heading != facts[i-1].Heading {
			g.heading = fact.Heading
		}
		if fact.Judged {
			g.text = widget.Concat(healthLooks[fact.Health].say(""), g.text)
		}
		glances[i] = g
	}
	return glances
}

func (s *sheetScreen) page() page {
	noun, heading := "port", "Port"
	if s.object.Kind == cloud.KindNetwork {
		noun, heading = "network", "Network"
	}
	p := page{
		tab: s.tab, title: trailOf(heading, string(s.object.Name)), summary: widget.Muted(s.object.ID.String()),
		intro: s.state.namesNote(), empty: gone(noun), growing: true,
	}
	if !s.read {
		p.empty = lines(widget.Muted("Looking" + widget.Ellipsis))
	}
	if g, ok := s.Selected(); ok && s.state.wide {
		p.detail, p.picture = s.state.about(g.object)
	}
	return p
}

// namesNote says why ports go by their ids, while they do.
func (s *State) namesNote() []widget.Line {
	switch {
	case s.Cloud.NamesLoaded():
		return nil
	case s.NamesProblem != "":
		return lines(lookWarning.say(s.NamesProblem))
	}
	return lines(widget.Muted("Reading the ports' names" + widget.Ellipsis))
}

// about is the details and the picture of whatever a line leads to.
func (s *State) about(object cloud.Ref) ([]widget.Line, func() report.Path) {
	port := s.Cloud.Port(object.ID)
	if port == nil || object.Kind != cloud.KindPort {
		return nil, s.pictureOf(object)
	}
	out := lines(facts(widget.In(themes.Heading, string(port.Name)), widget.Plain(report.Words(port.Addresses)), fact("on", string(port.Network.Name))))
	for _, g := range glancesOf(report.GroupFacts(s.Cloud, port)) {
		if g.heading != "" {
			out = append(out, nil, widget.Muted(g.heading))
		}
		out = append(out, widget.Concat(widget.Spaces(2), g.text))
	}
	return out, nil
}

func (s *sheetScreen) actions() []Action {
	g, _ := s.Selected()
	var selected cloud.Ref
	if g != nil {
		selected = g.object
	}
	// A member or a floating IP has a connection of its own. Any other line stands for the port.
	traced := s.object
	if selected.Kind == cloud.KindMember || selected.Kind == cloud.KindFloatingIP || s.object.Kind == cloud.KindNetwork {
		traced = selected
	}
	return append([]Action{s.state.visit(selected), s.state.trace(traced)}, s.inspectActions(
		func(*glance) []record { return s.state.recordsOf(s.object) },
		func(g *glance) []value {
			return []value{{"id", s.object.ID.String()}, {"name", s.object.Name.String()}, {"line", g.text.String()}}
		},
	)...)
}

// visit makes the action that goes to an object.
func (s *State) visit(object cloud.Ref) Action {
	return Action{Key: keyOpen, Label: "go to it", Unavailable: emptyIf(s.hasScreen(object), "this line has nothing to open"), Run: func() Intent { return Visit{object} }}
}
