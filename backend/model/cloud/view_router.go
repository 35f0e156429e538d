package cloud

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
	"ovnsight/ovn/row"
)

// router returns a router that OVN has, or nil.
func (v *View) router(id api.ID) *Router {
	v.reads.Add(keyRouter.Of(id))
	if router := v.cloud.Router(id); router != nil && router.Raw != nil {
		return router
	}
	return nil
}

// Router implements reach.Cloud.
func (v *View) Router(id api.ID) *reach.Router {
	v.reads.Add(keyRouter.Of(id))
	return v.routers.get(id, func() (*reach.Router, int) {
		source := v.router(id)
		if source == nil {
			return nil, 0
		}
		router := &reach.Router{ID: id, Name: source.Name, Disabled: !source.Running(), Pinned: source.Pinned != "", ForcedSource: source.Raw.Options["lb_force_snat_ip"]}
		for _, port := range source.Ports {
			router.Ports = append(router.Ports, port.forPaths())
		}
		for _, route := range source.Routes {
			if raw := route.Raw; raw != nil {
				router.Routes = append(router.Routes, &reach.Route{
					Row: raw.UUID, Prefix: route.Prefix.Masked(), NextHop: route.NextHop, Discard: raw.NextHop == "discard",
					OutputPort: raw.OutputPort, BySource: raw.Policy == "src-ip", Table: raw.Table, BFD: route.guarded(),
					Connected: raw.Options["origin"] == "connected", Symmetric: isTrue(raw.Options["ecmp_symmetric_reply"]),
				})
			}
		}
		for _, policy := range source.Policies {
			if policy.Chain == "" { // only a jump leads to the others, and a walk follows none
				router.Policies = append(router.Policies, parsePolicy(policy))
			}
		}
		for _, nat := range source.NATs {
			router.NATs = append(router.NATs, source.ParseNAT(nat))
		}
		router.Lacks = source.lacking()
		return router, len(router.Ports) + len(router.Routes) + len(router.Policies) + len(router.NATs)
	})
}

// lacking is empty until the record is known to be no older than the rows.
func (r *Router) lacking() []*reach.NAT {
	if !r.Confirmed {
		return nil
	}
	return r.Lacks
}

func (p RouterPort) forPaths() *reach.RouterPort {
	mac, _ := reach.ParseMAC(p.Raw.MAC)
	return &reach.RouterPort{
		Name: p.Raw.Name, MAC: mac, Networks: row.ParsePrefixes(p.Raw.Networks), Network: p.Network, Peer: p.Peer, Ambiguous: p.Ambiguous,
		Disabled: isOff(p.Raw.Enabled), Gateway: p.Raw.IsGateway(), Bridged: p.Raw.Options.RedirectType == "bridged",
		RouteTable: p.Raw.Options.RouteTable, Resident: isTrue(p.Raw.Options.ResideOnRedirect),
		Unplaced: len(p.Raw.GatewayChassis) == 0 && p.Raw.ChassisGroup.IsZero(),
	}
}

func parsePolicy(raw *row.Policy) *reach.Policy {
	policy := &reach.Policy{Row: raw.UUID, Priority: raw.Priority, Match: reach.ParseMatch(raw.Match), Action: reach.Action(raw.Action)}
	if len(raw.BFDs) > 0 && policy.Action == reach.Reroute {
		policy.Action = "reroute with BFD"
	}
	words := raw.NextHops
	if len(words) == 0 {
		words = []string{raw.NextHop}
	}
	for _, word := range words {
		if address, ok := row.ParseAddress(word); ok {
			policy.NextHops = append(policy.NextHops, address)
		}
	}
	return policy
}

// ParseNAT reads one of the router's NAT rows.
func (r *Router) ParseNAT(raw *row.NAT) *reach.NAT {
	nat := &reach.NAT{
		Row: raw.UUID, ID: api.ID(raw.ExternalIDs.FloatingIP), Type: reach.NATType(raw.Type), Port: api.ID(raw.LogicalPort),
		Conditional: raw.Match != "" || !raw.Allowed.IsZero() || !raw.Exempted.IsZero(),
	}
	nat.External, _ = row.ParseAddress(raw.ExternalIP)
	nat.Logical, _ = row.ParsePrefix(raw.LogicalIP)
	nat.MAC, _ = reach.ParseMAC(raw.ExternalMAC)
	if nat.Type == reach.FloatingIP {
		nat.ID = cmp.Or(nat.ID, api.ID(raw.UUID.String()))
	}
	for _, port := range r.Ports {
		if port.Raw.UUID == raw.GatewayPort {
			nat.GatewayPort = port.Raw.Name
		}
	}
	nat.Malformed = r.malformedColumn(raw, nat)
	return nat
}

var portRange = regexp.MustCompile(`^[1-9]\d{0,4}(-[1-9]\d{0,4})?$`)

// malformedColumn makes the tests that northd makes of a NAT row, and that a controller makes of its flows.
func (r *Router) malformedColumn(raw *row.NAT, nat *reach.NAT) string {
	switch {
	case !nat.External.IsValid():
		return "external_ip"
	case !nat.Logical.IsValid(), nat.Logical.Addr().Is6() != nat.External.Is6(), nat.Type != reach.SNAT && !nat.Logical.IsSingleIP():
		return "logical_ip"
	case raw.ExternalMAC != "" && nat.MAC == reach.MAC{}:
		return "external_mac"
	case raw.PortRange != "" && !portRange.MatchString(raw.PortRange):
		return "external_port_range"
	case !raw.GatewayPort.IsZero() && (nat.GatewayPort == "" || r.GatewayAt(nat.GatewayPort) == nil):
		return "gateway_port"
	}
	return ""
}

// GatewaysAt implements reach.Cloud.
func (v *View) GatewaysAt(network api.ID, address netip.Addr) []*reach.Router {
	v.reads.Add(keyRoutersAt.Of(address))
	var routers []*reach.Router
	for _, id := range v.cloud.Topology.RoutersAt.Get(address) {
		belongs := func(p RouterPort) bool {
			return p.Network == network || (p.Network == "" && api.ID(p.Raw.NetworkID()) == network)
		}
		if router := v.router(id); router != nil && slices.ContainsFunc(router.Ports, belongs) {
			routers = append(routers, v.Router(id))
		}
	}
	slices.SortFunc(routers, func(a, b *reach.Router) int { return cmp.Compare(a.ID, b.ID) })
	return routers
}

// GatewayHost implements reach.Cloud.
func (v *View) GatewayHost(id api.ID, port string) reach.Host {
	v.reads.Add(keyUplinks.Of(port))
	if router := v.router(id); router != nil && router.GatewayAt(port) != nil {
		return router.GatewayAt(port).Host
	}
	return reach.Host{}
}

// Session implements reach.Cloud.
func (v *View) Session(routerPort string, peer netip.Addr) reach.BFDState {
	v.reads.Add(keyUplinks.Of(routerPort))
	if router := v.router(v.cloud.Topology.RouterOfPort.Get(routerPort)); router != nil {
		for _, session := range router.Sessions {
			if string(session.Port) == routerPort && session.Peer == peer {
				return session.BFDState()
			}
		}
	}
	return reach.BFDNone
}

// Peer implements reach.Cloud.
func (v *View) Peer(network api.ID, address netip.Addr) reach.BFDState {
	v.reads.Add(keyPeer.Of(Peer{network, address}))
	if _, down := v.cloud.PeersDown[Peer{network, address}]; down {
		return reach.BFDDown
	}
	return reach.BFDNone
}

// Neighbour implements reach.Cloud.
func (v *View) Neighbour(routerPort string, address netip.Addr) *reach.Neighbour {
	for _, learnt := range v.Neighbours(routerPort) {
		if learnt.Address == address {
			return &learnt.Neighbour
		}
	}
	return nil
}

// Neighbours lists all that a router port has learnt. The result must not be changed.
func (v *View) Neighbours(routerPort string) []Neighbour {
	v.reads.Add(keyNeighbours.Of(routerPort))
	return v.cloud.Topology.Neighbours.Get(routerPort)
}
