package views

import (
	"cmp"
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

// routerScreen is one router: its gateways, the routes through each, its interfaces and its NAT.
type routerScreen struct {
	table[path]
	id api.ID
	// router is the last that was seen of it.
	router  *check.Router
	deleted bool
}

// path is a row: a gateway, a route with its session, a session that no route uses, an interface, or a translation.
type path struct {
	gateway *service.Gateway
	route   *cloud.Route
	session *cloud.Session
	inside  *cloud.Interface
	nat     *report.Translation
}

func (p path) isGateway() bool { return p.gateway != nil && p.route == nil && p.session == nil }

// id goes by network and address, because a gateway edit remakes ports.
func (p path) id() string {
	var id string
	if p.gateway != nil {
		id = p.gateway.Label()
	}
	if p.isGateway() {
		return id
	}
	return fmt.Sprint(id, " ", pathName(p), " ", pathAddress(p))
}

func (p path) faulty() bool {
	if p.isGateway() {
		return p.gateway.Health.Faulty()
	}
	return (p.nat != nil && p.nat.Health.Faulty()) || (p.session != nil && p.session.State.Faulty()) || (p.route != nil && p.route.Raw == nil)
}

func newRouterScreen(state *State, object cloud.Ref) *routerScreen {
	s := &routerScreen{id: object.Owner}
	s.state, s.ID, s.Faulty = state, path.id, path.faulty
	s.Describe = func(p path) widget.Words {
		return widget.Words{Name: p.id(), Rest: fmt.Sprint(s.pathState(p), pathRanks(p))}
	}
	s.Columns = []widget.Column[path]{
		{Title: "GATEWAY / ROUTE / NAT", Shrink: 28, Cell: pathName},
		{Title: "ADDRESS", Shrink: 19, Cell: pathAddress},
		{Title: "STATE", Cell: s.pathState},
		{Title: "ACTIVE", Shrink: 8, Cell: pathActive},
		{Title: "PRIORITIES", Shrink: 12, Spare: 1, Cell: pathRanks},
	}
	s.refresh()
	if !s.point(object) {
		s.Select(path.faulty)
	}
	return s
}

func (s *routerScreen) point(object cloud.Ref) bool {
	return s.Select(func(p path) bool { return p.ref().ID == object.ID })
}

// ref names the object of a row. It is the zero Ref for a route without BFD, and for SNAT.
func (p path) ref() cloud.Ref {
	switch {
	case p.isGateway():
		return p.gateway.Ref
	case p.session != nil:
		return p.session.Ref
	case p.inside != nil:
		return report.NetworkOf(*p.inside)
	case p.nat != nil:
		return p.nat.Object
	}
	return cloud.Ref{}
}

func (s *routerScreen) refresh() {
	router := s.state.Cloud.Router(s.id)
	switch {
	case router == nil:
		s.deleted = true
		s.Set(slices.Values([]path{}))
	case s.outdated():
		s.router, s.deleted = router, false
		s.Set(slices.Values(pathsOf(s.state.Cloud, router)))
	}
}

func pathsOf(state *check.State, r *check.Router) []path {
	var paths []path
	// The last turn gathers what leaves through no gateway.
	for _, gateway := range append(slices.Clone(r.Gateways), nil) {
		var facts *cloud.Gateway
		if gateway != nil {
			facts, paths = gateway.Gateway, append(paths, path{gateway: gateway})
		}
		for _, route := range r.Routes {
			if route.Gateway == facts {
				paths = append(paths, path{gateway: gateway, route: route, session: route.Session})
			}
		}
		for _, session := range r.Sessions {
			if session.Gateway == facts && !slices.ContainsFunc(r.Routes, func(route *cloud.Route) bool { return route.Session == session }) {
				paths = append(paths, path{gateway: gateway, session: session})
			}
		}
	}
	for inside := range pointers(r.Interfaces) {
		paths = append(paths, path{inside: inside})
	}
	for nat := range pointers(report.Translations(state, r)) {
		paths = append(paths, path{nat: nat})
	}
	return paths
}

func pathName(p path) widget.Line {
	indent := emptyIf(p.gateway == nil, "  ")
	switch {
	case p.isGateway():
		return widget.Concat(widget.In(themes.Heading, string(p.gateway.Name)), widget.Muted(emptyIf(!p.gateway.First, " first")))
	case p.inside != nil:
		return widget.Concat(widget.Muted("interface "), nameCell(p.inside.NetworkName))
	case p.nat != nil:
		return fact(p.nat.What, p.nat.Outside)
	case p.route == nil:
		return widget.Muted(indent + "no route")
	case p.route.Default():
		return widget.Plain(indent + "default route")
	}
	return widget.Plain(indent + p.route.Prefix.String())
}

func pathAddress(p path) widget.Line {
	switch {
	case p.isGateway():
		return widget.Plain(joined(p.gateway.Addresses, " "))
	case p.inside != nil:
		return widget.Plain(report.Words(p.inside.Addresses))
	case p.nat != nil:
		return fact("for", p.nat.Inside)
	case p.route == nil:
		return fact("peer", p.session.Peer.String())
	case !p.route.NextHop.IsValid():
		return widget.Muted(p.route.Via())
	}
	return fact("via", p.route.NextHop.String())
}

func (s *routerScreen) pathState(p path) widget.Line {
	switch {
	case p.isGateway():
		return healthCell(p.gateway.Health)
	case p.nat != nil && p.nat.Object.ID != "":
		return healthCell(p.nat.Health)
	case p.nat != nil || p.inside != nil:
		return nil
	case p.session != nil:
		return widget.Concat(sessionLooks[p.session.State].say("BFD "+p.session.State.String()+" "), s.state.timeInState(p.session))
	case p.route.Raw == nil && s.router.Raw != nil:
		return lookBad.say("not in OVN")
	case p.route.Raw == nil:
		return lookUnknown.say("unknown")
	}
	return widget.Muted("no BFD")
}

func pathActive(p path) widget.Line {
	if !p.isGateway() {
		return nil
	}
	return hostCell(p.gateway)
}

func hostCell(g *service.Gateway) widget.Line {
	switch g.Hosted {
	case cloud.Yes:
		return nameCell(g.Active)
	case cloud.No:
		return lookBad.say("none")
	default:
		return lookUnknown.say(string(g.Active))
	}
}

func pathRanks(p path) widget.Line {
	if !p.isGateway() {
		return nil
	}
	return ranksCell(p.gateway)
}

func ranksCell(g *service.Gateway) widget.Line {
	return widget.Join(" ", each(g.Ranks, func(rank cloud.Rank) widget.Line {
		return widget.Concat(nameCell(rank.Chassis), widget.Inf(themes.Muted, ":%d", rank.Priority))
	})...)
}

func (s *routerScreen) page() page {
	r := s.router
	p := page{tab: RoutersTab, title: crumbs(RoutersTab, string(r.Name)), detailShare: 4}
	if s.deleted {
		p.empty = gone("router")
		return p
	}
	p.summary = facts(summaryCell(&r.Status, report.RouterSummary(r)), routerState(r))
	p.intro = lines(routerFacts(r), headless(r))
	p.empty = s.state.nothing("gateways", "Press a to add one.")
	switch selected, ok := s.Selected(); {
	case selected.session != nil:
		p.detail = s.state.explainSession(selected.session)
	case selected.nat != nil:
		nat := selected.nat
		p.detail = lines(facts(widget.Inf(themes.Heading, "%s %s for %s", nat.What, nat.Outside, nat.Inside), s.pathState(selected), widget.Plain(nat.Note)))
	case ok && selected.gateway != nil:
		p.detail = explainGateway(selected.gateway)
	}
	p.vital, p.picture = min(len(p.detail), 2), s.state.pictureOf(r.Ref())
	if troubles := s.state.troubles(&r.Status); len(troubles) > 0 {
		p.detail = slices.Concat(p.detail, []widget.Line{nil, widget.In(themes.Heading, "Findings on this router")}, troubles)
	}
	return p
}

func explainGateway(g *service.Gateway) []widget.Line {
	ranks := ranksCell(g)
	if len(ranks) > 0 {
		ranks = widget.Concat(widget.Muted("priorities "), ranks)
	}
	if g.Group != nil {
		ranks = facts(ranks, fact("group", g.Group.Name))
	}
	return lines(
		facts(widget.In(themes.Heading, g.Label()), healthCell(g.Health), widget.Plain(g.Summary)),
		facts(fact("addresses", joined(g.Addresses, " ")), fact("physical network", string(g.Physnet))),
		ranks,
	)
}

func (s *routerScreen) actions() []Action {
	if s.deleted {
		return nil
	}
	var gateways []*service.Gateway
	var sessions []*cloud.Session
	for _, p := range s.Chosen() {
		gateways, sessions = including(gateways, p.gateway), including(sessions, p.session)
		if p.isGateway() {
			for _, session := range p.gateway.Sessions {
				sessions = including(sessions, session)
			}
		}
	}
	state, router, gateway, session := s.state, routerSubject(s.router), gatewaySubject(gateways...), sessionSubject(sessions...)
	selected, _ := s.Selected()
	traced, leads := s.router.Ref(), cloud.Ref{}
	switch {
	case selected.nat != nil:
		traced, leads = cmp.Or(selected.nat.Object, traced), selected.nat.Behind
	case selected.inside != nil:
		leads = selected.ref()
	}
	return append([]Action{
		state.trace(traced), state.visit(leads), state.showPicture(s.router.Ref()),
		state.editMenu(gateway, session, router),
		state.edit(keyAddGateway, plan.GatewayAdd, router),
		state.repairRouters([]*check.Router{s.router}),
		state.edit(keyFlags, plan.RouterSet, router),
		state.edit(keyRemoveGateway, plan.GatewayRemove, gateway),
		state.edit(keyActivate, plan.GatewayActivate, gateway),
		state.edit(keyTimers, plan.BFDSetTimers, session),
	}, s.inspectActions(s.records, s.values)...)
}

func (s *routerScreen) values(p path) []value {
	if p.nat != nil {
		return append([]value{{"id", cmp.Or(p.nat.Object.ID, s.id).String()}, {"outside", p.nat.Outside}, {"inside", p.nat.Inside}}, routerValues(s.router)...)
	}
	if p.gateway == nil {
		return routerValues(s.router)
	}
	return append(gatewayValues(p.gateway), routerValues(s.router)...)
}

func gatewayValues(g *service.Gateway) []value {
	return []value{{"gateway port id", g.ID.String()}, {"gateway address", addressText(g.Address())}, {"network id", g.Network.String()}}
}
