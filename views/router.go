package views

import (
	"fmt"
	"slices"

	"ovnsight/backend/api"
	"ovnsight/backend/cloud"
	"ovnsight/backend/plan"
	"ovnsight/backend/text"
	"ovnsight/themes"
	"ovnsight/views/report"
	"ovnsight/views/widget"
)

// routerScreen is one router: its gateways, and the routes through each.
type routerScreen struct {
	table[path]
	id api.ID
	// router is the last that was seen of it.
	router  *cloud.Router
	deleted bool
}

// path is a row: a gateway, a route with its session, or a session that no route uses. Any but one may be nil.
type path struct {
	gateway *cloud.Gateway
	route   *cloud.Route
	session *cloud.Session
}

func (p path) isGateway() bool { return p.route == nil && p.session == nil }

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
	return (p.session != nil && p.session.State.Faulty()) || (p.route != nil && p.route.Raw == nil)
}

func newRouterScreen(state *State, object cloud.Ref) *routerScreen {
	s := &routerScreen{id: object.Owner}
	s.state, s.ID, s.Faulty = state, path.id, path.faulty
	s.Describe = func(p path) widget.Words {
		return widget.Words{Name: p.id(), Rest: fmt.Sprint(s.pathState(p), pathRanks(p))}
	}
	s.Columns = []widget.Column[path]{
		{Title: "GATEWAY / ROUTE", Shrink: 18, Cell: pathName},
		{Title: "ADDRESS", Shrink: 19, Cell: pathAddress},
		{Title: "STATE", Cell: s.pathState},
		{Title: "ACTIVE", Shrink: 8, Cell: pathActive},
		{Title: "PRIORITIES", Shrink: 12, Spare: 1, Cell: pathRanks},
	}
	s.refresh()
	found := s.Select(func(p path) bool {
		if object.Kind == cloud.KindSession {
			return p.session != nil && p.session.ID == object.ID
		}
		return p.isGateway() && p.gateway.ID == object.ID
	})
	if !found {
		s.Select(path.faulty)
	}
	return s
}

func (s *routerScreen) refresh() {
	router := s.state.Cloud.Router(s.id)
	switch {
	case router == nil:
		s.deleted = true
		s.Set(slices.Values([]path{}))
	case router != s.router || s.deleted:
		s.router, s.deleted = router, false
		s.Set(slices.Values(pathsOf(router)))
	}
}

func pathsOf(r *cloud.Router) []path {
	var paths []path
	// The last turn gathers what leaves through no gateway.
	for _, gateway := range append(slices.Clone(r.Gateways), nil) {
		if gateway != nil {
			paths = append(paths, path{gateway: gateway})
		}
		for _, route := range r.Routes {
			if route.Gateway == gateway {
				paths = append(paths, path{gateway, route, route.Session})
			}
		}
		for _, session := range r.Sessions {
			if session.Gateway == gateway && !slices.ContainsFunc(r.Routes, func(route *cloud.Route) bool { return route.Session == session }) {
				paths = append(paths, path{gateway: gateway, session: session})
			}
		}
	}
	return paths
}

func pathName(p path) widget.Line {
	indent := unless(p.gateway == nil, "  ")
	switch {
	case p.isGateway():
		return widget.Concat(widget.In(themes.Heading, string(p.gateway.Name)), widget.Muted(unless(!p.gateway.First, " first")))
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

func hostCell(g *cloud.Gateway) widget.Line {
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

func ranksCell(g *cloud.Gateway) widget.Line {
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
	p.summary = facts(summaryCell(&r.Standing, report.RouterSummary(r)), routerState(r))
	p.intro = lines(routerFacts(r), headless(r))
	p.empty = s.state.nothing("gateways", "Press a to add one.")
	switch selected, ok := s.Selected(); {
	case selected.session != nil:
		p.detail = s.state.explainSession(selected.session)
	case ok && selected.gateway != nil:
		p.detail = explainGateway(selected.gateway)
	}
	p.vital, p.picture = min(len(p.detail), 2), func() report.Path { return report.RouterPicture(s.state.Cloud, r) }
	networks := each(r.Interfaces, func(i cloud.Interface) string { return i.NetworkName.String() + " " + joined(i.Addresses, " ") })
	p.detail = append(p.detail, lines(fact("tenant networks", text.List(networks)))...)
	if troubles := s.state.troubles(&r.Standing); len(troubles) > 0 {
		p.detail = slices.Concat(p.detail, []widget.Line{nil, widget.In(themes.Heading, "Findings on this router")}, troubles)
	}
	return p
}

func explainGateway(g *cloud.Gateway) []widget.Line {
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
	var gateways []*cloud.Gateway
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
	return append([]Action{
		state.editMenu(gateway, session, router),
		state.edit(keyAddGateway, plan.GatewayAdd, router),
		state.repairRouters([]*cloud.Router{s.router}),
		state.edit(keyFlags, plan.RouterSet, router),
		state.edit(keyRemoveGateway, plan.GatewayRemove, gateway),
		state.edit(keyActivate, plan.GatewayActivate, gateway),
		state.edit(keyTimers, plan.BFDSetTimers, session),
	}, s.inspectActions(s.records, s.values)...)
}

func (s *routerScreen) values(p path) []value {
	if p.gateway == nil {
		return routerValues(s.router)
	}
	return append(gatewayValues(p.gateway), routerValues(s.router)...)
}

func gatewayValues(g *cloud.Gateway) []value {
	return []value{{"gateway port id", g.ID.String()}, {"gateway address", addressText(g.Address())}, {"network id", g.Network.String()}}
}
