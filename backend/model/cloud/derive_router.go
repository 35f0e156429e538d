package cloud

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

const (
	routerPortPrefix  = "lrp-"
	hostingChassisKey = "hosting-chassis"
)

// routing is the derivation of one router.
type routing struct {
	*Builder
	router *Router
}

func routerName(raw *row.Router) text.Name {
	if !strings.HasPrefix(raw.Name, neutronPrefix) {
		return text.Name(raw.Name)
	}
	return cmp.Or(text.Name(raw.ExternalIDs["neutron:router_name"]), text.Name(neutronID(raw.Name).Short()))
}

// isGatewayPort falls back on chassis references, because Neutron says so itself only since 2024.1.
func isGatewayPort(port *row.RouterPort) bool {
	if said, ok := port.ExternalIDs["neutron:is_ext_gw"]; ok {
		return strings.EqualFold(said, "true")
	}
	return len(port.GatewayChassis) > 0 || !port.ChassisGroup.IsZero()
}

func portNetwork(port *row.RouterPort) api.ID {
	return neutronID(port.ExternalIDs["neutron:network_name"])
}

func (b *Builder) deriveRouter(n *node) *Router {
	tree, raw := b.asked.routers[n.id], b.north.routerByID[n.id]
	if tree == nil && raw == nil {
		return nil
	}
	r := routing{b, &Router{Asked: tree, Raw: raw, Standing: b.standing(n, "", b.lastRead(n))}}
	router := r.router
	if tree != nil {
		router.Standing = b.standing(n, tree.Project, n.read)
		r.addAsked(tree)
	}
	if raw != nil {
		r.addRows(raw)
	}
	router.markForeign()
	r.markFirst()
	router.Name = cmp.Or(router.Name, text.Name(n.id.Short()))
	slices.SortFunc(router.Gateways, func(a, b *Gateway) int {
		return cmp.Or(trueFirst(a.First, b.First), cmp.Compare(a.Name, b.Name), a.Address().Compare(b.Address()), cmp.Compare(a.ID, b.ID))
	})
	for _, gateway := range router.Gateways {
		gateway.RouterName = router.Name
		r.findSegment(gateway)
		r.place(gateway)
	}
	r.addSessions()
	r.addRoutes()
	r.addNATs()
	r.inferFlags()
	r.compare()
	r.judge()
	return router
}

func (r *routing) addGateway(port, network api.ID) *Gateway {
	gateway := &Gateway{Ref: Ref{Kind: KindGateway, ID: port, Owner: r.router.ID}, Network: network}
	gateway.Name, gateway.Physnet = r.networkIdentity(network)
	r.router.Gateways = append(r.router.Gateways, gateway)
	return gateway
}

func (r *routing) addAsked(tree *api.RouterTree) {
	router := r.router
	router.Name, router.Zones, router.Unreadable = tree.Name, tree.Zones, slices.Clone(tree.Unreadable)
	router.ECMP, router.BFD = AnswerOf(tree.ECMP), AnswerOf(tree.BFD)
	router.Headless = tree.First == nil && len(tree.Gateways) > 0
	if tree.First != nil && tree.First.SNAT != nil {
		router.SNAT = AnswerOf(*tree.First.SNAT)
	}
	for i := range tree.GatewayPorts {
		port := &tree.GatewayPorts[i]
		gateway := r.addGateway(port.ID, port.Network)
		gateway.Asked, gateway.Addresses = port, r.prefixes(port.FixedIPs)
	}
}

func (r *routing) prefixes(ips []api.FixedIP) []netip.Prefix {
	var prefixes []netip.Prefix
	for _, ip := range ips {
		bits := ip.Address.BitLen()
		if subnet := r.asked.directory.Subnet(ip.Subnet); subnet != nil {
			bits = subnet.CIDR.Bits()
		}
		prefixes = append(prefixes, netip.PrefixFrom(ip.Address, bits))
	}
	return prefixes
}

func (r *routing) noteUnreadable(meta row.Meta) {
	if meta.Unreadable != "" {
		r.router.Unreadable = append(r.router.Unreadable, meta.Unreadable)
	}
}

func (r *routing) addRows(raw *row.Router) {
	router := r.router
	r.noteUnreadable(raw.Meta)
	router.Name, router.Pinned = cmp.Or(router.Name, routerName(raw)), text.Name(raw.Options["chassis"])
	if router.Asked == nil {
		router.Zones = names(commaList(raw.ExternalIDs["neutron:availability_zone_hints"]))
	}
	for _, port := range readRows(&r.graph, r.north.routerPorts, raw.Ports) {
		r.addPort(port)
		r.addPlug(port)
	}
	router.NATs = readRows(&r.graph, r.north.nats, raw.NATs)
	for _, id := range raw.LoadBalancers {
		if parsed := r.north.parsed[id]; parsed != nil && parsed.origin == OVNProvider && !slices.Contains(router.Balancers, parsed.owner) {
			router.Balancers = append(router.Balancers, parsed.owner)
		}
	}
}

func (r *routing) addPort(port *row.RouterPort) {
	r.noteUnreadable(port.Meta)
	addresses := parsePrefixes(port.Networks)
	if len(addresses) < len(port.Networks) {
		r.router.Unreadable = append(r.router.Unreadable, unreadable("the port's networks", strings.Join(port.Networks, " ")))
	}
	slices.SortFunc(addresses, func(a, b netip.Prefix) int { return a.Addr().Compare(b.Addr()) })
	id := api.ID(strings.TrimPrefix(port.Name, routerPortPrefix))
	gateway := r.router.Gateway(id)
	if gateway == nil && !isGatewayPort(port) {
		name, _ := r.networkIdentity(portNetwork(port))
		r.router.Interfaces = append(r.router.Interfaces, Interface{portNetwork(port), name, addresses, port})
		return
	}
	if gateway == nil {
		gateway = r.addGateway(id, portNetwork(port))
	}
	gateway.Raw, gateway.Addresses = port, addresses
	if r.loaded.routers.ports {
		gateway.Peered = AnswerOf(r.switchPort(id) != nil)
	}
}

// markFirst finds the first gateway by network and address. A tenant cannot see gateway ports, so OVN's addresses serve too.
func (r *routing) markFirst() {
	if r.router.Asked == nil || r.router.Asked.First == nil {
		return
	}
	first := r.router.Asked.First
	for _, gateway := range r.router.Gateways {
		addresses := gateway.Addresses
		if gateway.Asked != nil {
			addresses = r.prefixes(gateway.Asked.FixedIPs)
		}
		gateway.First = gateway.Network == first.Network && gateway.Peered != No && (len(first.FixedIPs) == 0 ||
			slices.ContainsFunc(addresses, func(prefix netip.Prefix) bool { return prefix.Addr() == first.FixedIPs[0].Address }))
	}
}

// place finds a gateway's chassis list, and the chassis that runs it.
func (r *routing) place(gateway *Gateway) {
	port := gateway.Raw
	if port == nil {
		return
	}
	members := port.GatewayChassis
	if gateway.Group = readRow(&r.graph, r.north.groups, port.ChassisGroup); gateway.Group != nil {
		members = gateway.Group.Members // northd prefers the group where both are set
	}
	readRows(&r.graph, r.north.ranks, members)
	gateway.Ranks, gateway.Flapping = r.ranksOf(members), r.flapping(port.Name)
	if gateway.Active, gateway.Hosted = r.host(port); gateway.Hosted == No && r.router.Pinned == "" {
		r.judgeStillForwarding(gateway)
	}
	r.judgeHost(gateway)
	gateway.Unbuilt = r.loaded.routers.hosts && r.router.Pinned == "" && len(gateway.Ranks) > 0 && r.south.bindingByPort[port.Name] == nil
}

// host returns the chassis that claims a router port, and whether it is known to run it.
func (r *routing) host(port *row.RouterPort) (text.Name, Answer) {
	r.read(about(aboutHosting, port.Name))
	active := r.router.Pinned
	if r.sources.SB.State == row.Absent {
		claimed := text.Name(port.Status[hostingChassisKey])
		switch {
		case active != "" || !r.loaded.routers.current:
			return cmp.Or(active, claimed), Unsure
		case claimed == "" && !r.northd.ReportsHosting():
			return "", Unsure
		}
		return claimed, AnswerOf(claimed != "")
	}
	if binding := r.south.bindingByPort[port.Name]; binding != nil && active == "" {
		if chassis := readRow(&r.graph, r.south.chassis, binding.Chassis); chassis != nil {
			active = text.Name(chassis.Name)
		}
	}
	if !r.loaded.routers.hosts {
		return active, Unsure
	}
	return active, AnswerOf(active != "" && r.alive(active))
}

func (r *routing) addSessions() {
	router := r.router
	for _, gateway := range router.Gateways {
		if gateway.Raw != nil {
			hosted := gateway.Hosted
			if gateway.Frozen {
				hosted = No // BFD runs in the controller, and not in the switch
			}
			gateway.Sessions = r.sessionsOf(gateway.Raw.Name, router, gateway.Active, hosted)
			for _, session := range gateway.Sessions {
				session.Gateway = gateway
			}
			router.Sessions = append(router.Sessions, gateway.Sessions...)
		}
	}
	for _, inside := range router.Interfaces {
		active, hosted := r.host(inside.Raw)
		router.Sessions = append(router.Sessions, r.sessionsOf(inside.Raw.Name, router, active, hosted)...)
	}
}

func (r *routing) session(bfd row.UUID) *Session {
	for _, session := range r.router.Sessions {
		if session.North != nil && session.North.UUID == bfd {
			return session
		}
	}
	return nil
}

func (r *routing) addRoutes() {
	router := r.router
	if router.Raw != nil && r.loaded.routers.north.Has(row.PartGateways) {
		for _, session := range router.Sessions {
			session.Used = No
		}
		for _, raw := range readRows(&r.graph, r.north.routes, router.Raw.Routes) {
			r.addRoute(raw)
		}
		router.policies = readRows(&r.graph, r.north.policies, router.Raw.Policies)
		for _, policy := range router.policies {
			for _, bfd := range policy.BFDs {
				if session := r.session(bfd); session != nil {
					session.Used = Yes
				}
			}
		}
	}
	if router.Asked != nil {
		for _, asked := range router.Asked.Routes {
			if !slices.ContainsFunc(router.Routes, func(route *Route) bool { return route.Prefix == asked.Destination && route.NextHop == asked.NextHop }) {
				router.Routes = append(router.Routes, &Route{Prefix: asked.Destination, NextHop: asked.NextHop})
			}
		}
	}
	slices.SortStableFunc(router.Routes, func(a, b *Route) int { return cmp.Or(a.Prefix.Compare(b.Prefix), a.NextHop.Compare(b.NextHop)) })
}

func (r *routing) addRoute(raw *row.Route) {
	r.noteUnreadable(raw.Meta)
	prefix, ok := parsePrefix(raw.Prefix)
	nextHop, hasHop := parseAddress(raw.NextHop)
	if !ok || (!hasHop && raw.NextHop != "discard" && raw.NextHop != "") {
		r.router.Unreadable = append(r.router.Unreadable, unreadable("the route", raw.Prefix+" via "+raw.NextHop))
		return
	}
	route := &Route{
		Prefix: prefix, NextHop: nextHop, Raw: raw, Session: r.session(raw.BFD),
		Managed: strings.EqualFold(raw.ExternalIDs["neutron:is_ext_gw"], "true"),
	}
	if route.Session != nil {
		route.Session.Used = Yes
	}
	if route.Gateway = r.exit(route); route.Gateway != nil && route.Default() {
		route.Gateway.Routes = append(route.Gateway.Routes, route)
	}
	r.judgePeer(route)
	r.router.Routes = append(r.router.Routes, route)
}

// exit finds the gateway that a route leaves through. Gateways on one subnet have identical routes, and get one each.
func (r *routing) exit(route *Route) *Gateway {
	var found *Gateway
	for _, gateway := range r.router.Gateways {
		switch {
		case gateway.Raw == nil:
		case route.Raw.OutputPort != "":
			if gateway.Raw.Name == route.Raw.OutputPort {
				return gateway
			}
		case gateway.neighbours(route):
			if !slices.ContainsFunc(gateway.Routes, func(other *Route) bool { return other.NextHop == route.NextHop }) {
				return gateway
			}
			found = cmp.Or(found, gateway)
		}
	}
	return found
}

// neighbours reports whether a route's next hop is on the gateway's link. A link-local one is on every link, so
// Neutron's tag decides; a route that lacks it may be on any with IPv6.
func (g *Gateway) neighbours(route *Route) bool {
	if !route.NextHop.Is6() || !route.NextHop.IsLinkLocalUnicast() {
		return slices.ContainsFunc(g.Addresses, func(prefix netip.Prefix) bool { return prefix.Contains(route.NextHop) })
	}
	if subnet := api.ID(route.Raw.ExternalIDs["neutron:subnet_id"]); subnet != "" {
		return slices.Contains(g.subnets(), subnet)
	}
	return slices.ContainsFunc(g.Addresses, func(prefix netip.Prefix) bool { return prefix.Addr().Is6() })
}

// inferFlags reads ECMP, BFD and SNAT off the rows, where the API has not told.
func (r *routing) inferFlags() {
	router := r.router
	if router.Raw == nil || !r.loaded.routers.north.Has(row.PartGateways) || len(router.Gateways) == 0 {
		return
	}
	if router.SNAT == Unsure && (router.translates() || len(router.Interfaces) > 0) {
		router.SNAT = AnswerOf(router.translates())
	}
	if router.Asked != nil {
		return
	}
	routed := 0
	for _, gateway := range router.OwnGateways() {
		routed += countIf(len(gateway.Routes) > 0)
	}
	if len(router.OwnGateways()) > 1 {
		router.ECMP = AnswerOf(routed > 1)
	}
	router.BFD = AnswerOf(slices.ContainsFunc(router.Routes, func(route *Route) bool { return route.Managed && route.Session != nil }))
}

func (r *Router) translates() bool {
	return slices.ContainsFunc(r.NATs, func(nat *row.NAT) bool { return nat.Type == "snat" })
}
