package views

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ovnsight/backend/model/cloud"
	"ovnsight/themes"
	"ovnsight/views/report"
	"ovnsight/views/widget"
)

// GoTo finds any object by name, address or id.
type GoTo struct {
	state *State
	query *widget.Input
	index *Index
	// final is whether no better index is on its way.
	final bool
	// entered is whether Enter came before the final index, and waits for it.
	entered bool
	found   []*place
	// exact is whether the first of found matches a whole name or address.
	exact bool
	// searched is whether found answers the query.
	searched bool
	cursor   widget.Cursor
}

// NewGoTo returns the dialog. It finds nothing until it is given an index.
func NewGoTo(state *State) *GoTo { return &GoTo{state: state, query: widget.NewInput("")} }

// Use takes an index, and carries out an Enter that was waiting for it.
func (g *GoTo) Use(index *Index, final bool) Intent {
	if g.index != nil && g.index.portsNamed && !index.portsNamed {
		index = g.index // the index with the names came first
	}
	var selected cloud.Ref
	if g.cursor.Index > 0 && g.cursor.Index < len(g.found) {
		selected = g.found[g.cursor.Index].ref
	}
	g.index, g.final, g.searched = index, final, false
	g.search()
	g.cursor.Index = max(0, slices.IndexFunc(g.found, func(p *place) bool { return p.ref.ID == selected.ID }))
	if g.entered && g.settled() {
		return g.enter()
	}
	return nil
}

// WantsNames reports whether the query may be a port's name: it is a name, and not a part of a load balancer's or a router's.
func (g *GoTo) WantsNames() bool {
	query := strings.ToLower(strings.TrimSpace(g.query.Value()))
	g.search()
	if g.index == nil || !g.final || len(query) < 2 || !widget.LooksLikeName(query) {
		return false
	}
	if len(g.found) == 0 {
		return true
	}
	best := g.found[0].ref
	return best.Kind == cloud.KindMember || !strings.Contains(strings.ToLower(string(best.Name)+" "+string(best.ID)), query)
}

// settled reports whether no better answer is on its way.
func (g *GoTo) settled() bool {
	return g.final && (g.index.portsNamed || g.state.NamesProblem != "" || !g.WantsNames())
}

func (g *GoTo) search() {
	if !g.searched && g.index != nil {
		g.found, g.exact = g.index.search(g.query.Value())
		g.searched = true
	}
}

var placeColumns = []widget.Column[*place]{
	{Shrink: 18, Cell: func(p *place) widget.Line {
		return widget.Concat(healthLooks[p.health].say(""), nameCell(p.ref.Name))
	}},
	{Cell: func(p *place) widget.Line {
		return widget.Muted(report.Noun(p.ref.Kind))
	}},
	{Shrink: 21, Cell: func(p *place) widget.Line {
		return widget.Plain(emptyIf(p.address == string(p.ref.Name), p.address))
	}},
	{Shrink: 12, Cell: func(p *place) widget.Line { return widget.Muted(string(p.within)) }},
}

// Draw implements Dialog.
func (g *GoTo) Draw(width, height int) (string, []widget.Line) {
	const mostRows = 12
	g.search()
	room := max(1, min(mostRows, height-hintHeight-2))
	from, to := g.cursor.Window(len(g.found), room)
	grid := widget.Grid[*place]{Columns: placeColumns}
	_, rows := grid.Draw(g.found[from:to], width-2, "", "")
	rows = choices(rows, g.cursor.Index-from, width)
	switch {
	case len(rows) > 0:
	case !g.settled():
		rows = lines(widget.Muted("Looking" + widget.Ellipsis))
	case g.state.NamesProblem != "":
		rows = widget.Wrap(lines(widget.Plain("Nothing matches."), lookWarning.say(g.state.NamesProblem)), width)
	case g.index.Unread > 0:
		rows = lines(widget.Plain("Nothing matches."), widget.Muted("A member is known by its address until its load balancer is opened."))
	default:
		rows = lines(widget.Plain("Nothing matches."))
	}
	query := prompt(g.query, "a name, an address, address:port, a MAC, or part of an id", width)
	body := append([]widget.Line{query, nil}, widget.Fill(rows, room)...)
	waiting := widget.In(themes.Warning, emptyIf(!g.entered, "still looking"+widget.Ellipsis))
	return "Go to", withHints(body, hint("enter", "go"), keyCancel.Hint(), more(len(g.found)-to), waiting)
}

// Press implements Dialog.
func (g *GoTo) Press(press tea.KeyPressMsg) Intent {
	motion, moves := motionOf(press, true)
	switch pressed := press.String(); {
	case keyCancel.Matches(pressed):
		return Close{}
	case keyAccept.Matches(pressed):
		return g.enter()
	case moves:
		g.search()
		g.cursor.Move(motion, len(g.found))
	case g.query.Press(press):
		g.searched, g.entered, g.cursor.Index = false, false, 0
	}
	return nil
}

func (g *GoTo) enter() Intent {
	g.search()
	if len(g.found) == 0 {
		g.entered = !g.settled()
		return nil
	}
	// A loose match may only be the best so far, unless the operator picks it, or presses Enter again.
	if !g.settled() && !g.entered && g.cursor.Index == 0 && !g.exact {
		g.entered = true
		return nil
	}
	return Close{Then: Visit{g.found[g.cursor.Index].ref}}
}

// Typing implements Dialog.
func (*GoTo) Typing() bool { return true }
