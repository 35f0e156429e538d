package join

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// routerJoin is the join of one router.
type routerJoin struct {
	*Joiner
	router *cloud.Router
}

// Router joins a router. It returns nil for one that neither side has.
func (j *Joiner) Router(id api.ID) *cloud.Router {
	tree, raw, object := j.Routers.Trees[id], j.North.RouterByID[id], j.Routers.Objects[id]
	if tree == nil && raw == nil {
		return nil
	}
	r := routerJoin{j, &cloud.Router{Asked: tree, Raw: raw, Common: j.common(id, object, "", j.Routers.LastRead(id))}}
	router := r.router
	if tree != nil {
		router.Common = j.common(id, object, tree.Project, object.Read)
		r.addAsked(tree)
	}
	if raw != nil {
		r.addRows(raw)
	}
	markForeign(router)
	r.markFirst()
	router.Name = cmp.Or(router.Name, text.Name(id.Short()))
	slices.SortFunc(router.Gateways, func(a, b *cloud.Gateway) int {
		return cmp.Or(cloud.TrueFirst(a.First, b.First), cmp.Compare(a.Name, b.Name), a.Address().Compare(b.Address()), cmp.Compare(a.ID, b.ID))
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
	return router
}

func (r *routerJoin) addGateway(port, network api.ID) *cloud.Gateway {
	gateway := &cloud.Gateway{Ref: cloud.Ref{Kind: cloud.KindGateway, ID: port, Owner: r.router.ID}, Network: network}
	gateway.Name, gateway.Physnet = r.networkIdentity(network)
	r.router.Gateways = append(r.router.Gateways, gateway)
	return gateway
}

func (r *routerJoin) addAsked(tree *api.RouterTree) {
	router := r.router
	router.Name, router.Zones, router.Unreadable = tree.Name, tree.Zones, slices.Clone(tree.Unreadable)
	router.ECMP, router.BFD = cloud.AnswerOf(tree.ECMP), cloud.AnswerOf(tree.BFD)
	router.Headless = tree.First == nil && len(tree.Gateways) > 0
	if tree.First != nil && tree.First.SNAT != nil {
		router.SNAT = cloud.AnswerOf(*tree.First.SNAT)
	}
	for i := range tree.GatewayPorts {
		port := &tree.GatewayPorts[i]
		gateway := r.addGateway(port.ID, port.Network)
		gateway.Asked, gateway.Addresses = port, r.prefixes(port.FixedIPs)
	}
}

func (r *routerJoin) prefixes(ips []api.FixedIP) []netip.Prefix {
	var prefixes []netip.Prefix
	for _, ip := range ips {
		bits := ip.Address.BitLen()
		if subnet := r.Directory.Subnet(ip.Subnet); subnet != nil {
			bits = subnet.CIDR.Bits()
		}
		prefixes = append(prefixes, netip.PrefixFrom(ip.Address, bits))
	}
	return prefixes
}

func (r *routerJoin) noteUnreadable(meta row.Meta) {
	if meta.Unreadable != "" {
		r.router.Unreadable = append(r.router.Unreadable, meta.Unreadable)
	}
}

func (r *routerJoin) addRows(raw *row.Router) {
	router := r.router
	r.noteUnreadable(raw.Meta)
	router.Name, router.Pinned = cmp.Or(router.Name, cloud.RouterName(raw)), text.Name(raw.Options["chassis"])
	if router.Asked == nil {
		router.Zones = text.Names(row.CommaList(raw.ExternalIDs["neutron:availability_zone_hints"]))
	}
	for _, port := range store.Rows(r.Store, r.North.RouterPorts, raw.Ports) {
		r.addPort(port)
		r.plugIn(port)
	}
	router.NATs = store.Rows(r.Store, r.North.NATs, raw.NATs)
	for _, id := range raw.LoadBalancers {
		if lb := r.North.BalancerRows[id]; lb != nil && cloud.Identify(lb).Origin == cloud.OVNProvider && !slices.Contains(router.Balancers, cloud.Identify(lb).Owner) {
			router.Balancers = append(router.Balancers, cloud.Identify(lb).Owner)
		}
	}
}

func (r *routerJoin) addPort(port *row.RouterPort) {
	r.noteUnreadable(port.Meta)
	addresses := row.ParsePrefixes(port.Networks)
	if len(addresses) < len(port.Networks) {
		r.router.Unreadable = append(r.router.Unreadable, cloud.CannotRead("the port's networks", strings.Join(port.Networks, " ")))
	}
	slices.SortFunc(addresses, func(a, b netip.Prefix) int { return a.Addr().Compare(b.Addr()) })
	word, _ := row.RouterPortID(port.Name)
	id := api.ID(word)
	gateway := r.router.Gateway(id)
	if gateway == nil && !port.IsGateway() {
		name, _ := r.networkIdentity(api.ID(port.NetworkID()))
		r.router.Interfaces = append(r.router.Interfaces, cloud.Interface{Network: api.ID(port.NetworkID()), NetworkName: name, Addresses: addresses, Raw: port})
		return
	}
	if gateway == nil {
		gateway = r.addGateway(id, api.ID(port.NetworkID()))
	}
	gateway.Raw, gateway.Addresses = port, addresses
	if r.loaded.routers.ports {
		gateway.Peered = cloud.AnswerOf(r.SwitchPort(id) != nil)
	}
}

// markFirst finds the first gateway by network and address. A tenant cannot see gateway ports, so OVN's addresses serve too.
func (r *routerJoin) markFirst() {
	if r.router.Asked == nil || r.router.Asked.First == nil {
		return
	}
	first := r.router.Asked.First
	for _, gateway := range r.router.Gateways {
		addresses := gateway.Addresses
		if gateway.Asked != nil {
			addresses = r.prefixes(gateway.Asked.FixedIPs)
		}
		gateway.First = gateway.Network == first.Network && gateway.Peered != cloud.No && (len(first.FixedIPs) == 0 ||
			slices.ContainsFunc(addresses, func(prefix netip.Prefix) bool { return prefix.Addr() == first.FixedIPs[0].Address }))
	}
}

// inferFlags reads ECMP, BFD and SNAT off the rows, where the API has not told.
func (r *routerJoin) inferFlags() {
	router := r.router
	if router.Raw == nil || !r.loaded.routers.north.Has(row.PartGateways) || len(router.Gateways) == 0 {
		return
	}
	if router.SNAT == cloud.Unsure && (router.Translates() || len(router.Interfaces) > 0) {
		router.SNAT = cloud.AnswerOf(router.Translates())
	}
	if router.Asked != nil {
		return
	}
	routed := 0
	for _, gateway := range router.OwnGateways() {
		routed += countIf(len(gateway.Routes) > 0)
	}
	if len(router.OwnGateways()) > 1 {
		router.ECMP = cloud.AnswerOf(routed > 1)
	}
	router.BFD = cloud.AnswerOf(slices.ContainsFunc(router.Routes, func(route *cloud.Route) bool { return route.Managed && route.Session != nil }))
}
