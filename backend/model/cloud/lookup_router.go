package cloud

import (
	"cmp"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
	"ovnsight/ovn/row"
)

// router returns a router that OVN has, or nil.
func (l *lookup) router(id api.ID) *Router {
	l.read(about(aboutDerivedRouter, id))
	if router := l.cloud.Router(id); router != nil && router.Raw != nil {
		return router
	}
	return nil
}

func (l *lookup) Router(id api.ID) *reach.Router {
	return remembered(l.routers, id, func() *reach.Router {
		source := l.router(id)
		if source == nil {
			return nil
		}
		router := &reach.Router{ID: id, Name: source.Name, Disabled: !source.Running(), Pinned: source.Pinned != "", ForcedSource: source.Raw.Options["lb_force_snat_ip"]}
		for _, plug := range source.plugs {
			router.Ports = append(router.Ports, plug.routerPort())
		}
		for _, route := range source.Routes {
			if raw := route.Raw; raw != nil {
				router.Routes = append(router.Routes, &reach.Route{
					Row: raw.UUID, Prefix: route.Prefix.Masked(), NextHop: route.NextHop, Discard: raw.NextHop == "discard",
					OutputPort: raw.OutputPort, BySource: raw.Policy == "src-ip", Table: raw.Table,
					BFD: route.guarded(),
				})
			}
		}
		for _, policy := range source.policies {
			router.Policies = append(router.Policies, parsePolicy(policy))
		}
		for _, nat := range source.NATs {
			router.NATs = append(router.NATs, source.parseNAT(nat))
		}
		return router
	})
}

func (p plug) routerPort() *reach.RouterPort {
	mac, _ := reach.ParseMAC(p.raw.MAC)
	return &reach.RouterPort{
		Name: p.raw.Name, MAC: mac, Networks: parsePrefixes(p.raw.Networks), Network: p.network, Peer: p.peer,
		Disabled: isOff(p.raw.Enabled), Gateway: isGatewayPort(p.raw), Bridged: p.raw.Options.RedirectType == "bridged",
		RouteTable: p.raw.Options.RouteTable,
	}
}

func parsePolicy(raw *row.Policy) *reach.Policy {
	policy := &reach.Policy{Row: raw.UUID, Priority: raw.Priority, Match: reach.ParseMatch(raw.Match), Action: reach.Action(raw.Action)}
	words := raw.NextHops
	if len(words) == 0 {
		words = []string{raw.NextHop}
	}
	for _, word := range words {
		if address, ok := parseAddress(word); ok {
			policy.NextHops = append(policy.NextHops, address)
		}
	}
	return policy
}

func (r *Router) parseNAT(raw *row.NAT) *reach.NAT {
	nat := &reach.NAT{
		Row: raw.UUID, ID: api.ID(raw.ExternalIDs.FloatingIP), Type: reach.NATType(raw.Type), Port: api.ID(raw.LogicalPort),
		Conditional: raw.Match != "" || !raw.Allowed.IsZero() || !raw.Exempted.IsZero(),
	}
	nat.External, _ = parseAddress(raw.ExternalIP)
	nat.Logical, _ = parsePrefix(raw.LogicalIP)
	nat.MAC, _ = reach.ParseMAC(raw.ExternalMAC)
	if nat.Type == reach.FloatingIP {
		nat.ID = cmp.Or(nat.ID, api.ID(raw.UUID.String()))
	}
	for _, plug := range r.plugs {
		if plug.raw.UUID == raw.GatewayPort {
			nat.GatewayPort = plug.raw.Name
		}
	}
	return nat
}

func (l *lookup) GatewaysAt(network api.ID, address netip.Addr) []*reach.Router {
	l.read(aboutAddress(address))
	var routers []*reach.Router
	for _, id := range slices.Sorted(slices.Values(l.topology.routersAt.get(address))) {
		if router := l.router(id); router != nil && slices.ContainsFunc(router.plugs, func(p plug) bool { return p.network == network }) {
			routers = append(routers, l.Router(id))
		}
	}
	return routers
}

func (l *lookup) GatewayHost(id api.ID, port string) reach.Host {
	router := l.router(id)
	if router == nil {
		return reach.Host{}
	}
	i := slices.IndexFunc(router.Gateways, func(g *Gateway) bool { return g.Raw != nil && g.Raw.Name == port })
	if i < 0 {
		return reach.Host{}
	}
	return router.Gateways[i].Host
}

func (l *lookup) Session(routerPort string, peer netip.Addr) reach.Pulse {
	if router := l.router(l.topology.routerOfPort.get(routerPort)); router != nil {
		for _, session := range router.Sessions {
			if string(session.Port) == routerPort && session.Peer == peer {
				return session.Pulse()
			}
		}
	}
	return reach.PulseNone
}

func (l *lookup) Peer(network api.ID, address netip.Addr) reach.Pulse {
	l.read(about(aboutPeer, address.String()))
	if _, down := l.cloud.peersDown[Peer{network, address}]; down {
		return reach.PulseDown
	}
	return reach.PulseNone
}
