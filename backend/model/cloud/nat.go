package cloud

import (
	"cmp"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// FloatingIP is a floating IP that a router translates. Its Name is its address, and its ID Neutron's, or else its row's.
type FloatingIP struct {
	Ref
	Address, Fixed netip.Addr
	// Network is the external network that it is on; it is empty if no gateway fits.
	Network api.ID
	// Port is the port behind it, where the row says.
	Port api.ID
	// Distributed is whether it lives on its port's chassis, and not on the gateway's.
	Distributed bool
	// Balancer is set if Fixed is a load balancer's VIP, which then answers for its health.
	Balancer api.ID
	Health   Health
	Summary  string
	Raw      *row.NAT
}

// SNAT is a subnet whose servers go out under one address.
type SNAT struct {
	Subnet  netip.Prefix
	Address netip.Addr
}

// plug is a router's port, with the switch port that it is plugged into, if any.
type plug struct {
	raw           *row.RouterPort
	network, peer api.ID
}

// FloatingIP returns the floating IP with this id, or nil.
func (r *Router) FloatingIP(id api.ID) *FloatingIP { return withID(r.FloatingIPs, id) }

// SNATs lists what it translates on the way out.
func (r *Router) SNATs() []SNAT {
	var list []SNAT
	for _, raw := range r.NATs {
		if nat := r.parseNAT(raw); nat.Type == reach.SNAT {
			list = append(list, SNAT{nat.Logical, nat.External})
		}
	}
	slices.SortFunc(list, func(a, b SNAT) int { return cmp.Or(a.Subnet.Compare(b.Subnet), a.Address.Compare(b.Address)) })
	return list
}

func (r *routing) addPlug(port *row.RouterPort) {
	r.read(about(aboutHosting, port.Name))
	p := plug{raw: port}
	if peer := r.north.plugs[port.Name]; peer != nil && r.networkOfPort(peer.UUID) != "" {
		p.network, p.peer = r.networkOfPort(peer.UUID), api.ID(peer.Name)
	}
	r.router.plugs = append(r.router.plugs, p)
}

// addNATs lists the floating IPs and port forwardings, and all the addresses that the router answers on outside.
func (r *routing) addNATs() {
	router := r.router
	if router.Raw == nil {
		return
	}
	for _, gateway := range router.Gateways {
		router.outside = append(router.outside, addressesOf(gateway.Addresses)...)
	}
	for _, raw := range router.NATs {
		r.noteUnreadable(raw.Meta)
		nat := router.parseNAT(raw)
		if !nat.External.IsValid() || !nat.Logical.IsValid() {
			router.Unreadable = append(router.Unreadable, unreadable("the NAT rule", raw.ExternalIP+" to "+raw.LogicalIP))
			continue
		}
		router.outside = append(router.outside, nat.External)
		if nat.Type == reach.FloatingIP {
			router.FloatingIPs = append(router.FloatingIPs, &FloatingIP{
				Ref:     Ref{Kind: KindFloatingIP, ID: nat.ID, Name: text.Name(nat.External.String()), Owner: router.ID},
				Address: nat.External, Fixed: nat.Logical.Addr(), Network: router.outsideNetwork(nat.External, nat.GatewayPort), Port: nat.Port,
				Distributed: nat.MAC != reach.MAC{} && nat.Port != "", Health: Unknown, Raw: raw,
			})
		}
	}
	slices.SortFunc(router.FloatingIPs, func(a, b *FloatingIP) int { return cmp.Or(a.Address.Compare(b.Address), cmp.Compare(a.ID, b.ID)) })
	r.addFrontends()
	slices.SortFunc(router.outside, netip.Addr.Compare)
	router.outside = slices.Compact(router.outside)
}

func (r *routing) addFrontends() {
	router := r.router
	for _, id := range router.Raw.LoadBalancers {
		parsed := r.north.parsed[id]
		if parsed == nil {
			continue
		}
		if parsed.origin == PortForwarding {
			router.Forwardings = append(router.Forwardings, parsed.owner)
		}
		for _, address := range parsed.addresses() {
			if parsed.origin == PortForwarding || router.gatewayOn(address) != nil {
				router.outside = append(router.outside, address)
			}
		}
	}
}

// gatewayOn returns the gateway whose subnet holds an address, or nil.
func (r *Router) gatewayOn(address netip.Addr) *Gateway {
	for _, gateway := range r.Gateways {
		if gateway.Raw != nil && slices.ContainsFunc(gateway.Addresses, func(prefix netip.Prefix) bool { return prefix.Contains(address) }) {
			return gateway
		}
	}
	return nil
}

// outsideNetwork places an outside address: by the gateway that its row names, by subnet, or on the only gateway,
// whose network may have more subnets than the router is on.
func (r *Router) outsideNetwork(address netip.Addr, gatewayPort string) api.ID {
	gateway := r.gatewayOn(address)
	for _, other := range r.Gateways {
		if other.Raw != nil && (other.Raw.Name == gatewayPort || (gateway == nil && len(r.Gateways) == 1)) {
			gateway = other
		}
	}
	if gateway == nil {
		return ""
	}
	return r.plugOf(gateway.Raw).network
}

func (r *Router) plugOf(port *row.RouterPort) plug {
	return r.plugs[slices.IndexFunc(r.plugs, func(p plug) bool { return p.raw == port })]
}

// rerouted brings the indexes of routers up to date, and stirs what has followed a path through this one.
func (b *Builder) rerouted(id api.ID, old, now *Router) {
	if !old.ForwardsLike(now) {
		b.touch(about(aboutDerivedRouter, id))
	}
	was, is := cmp.Or(old, &Router{}), cmp.Or(now, &Router{})
	eachDifference(was.outside, is.outside, netip.Addr.Compare, func(address netip.Addr, present bool) {
		relist(&b.topology.routersAt, address, id, present)
		b.touch(aboutAddress(address))
	})
	if slices.EqualFunc(was.plugs, is.plugs, func(a, b plug) bool { return a.raw.Name == b.raw.Name }) {
		return
	}
	for _, p := range was.plugs {
		if b.topology.routerOfPort.get(p.raw.Name) == id {
			b.topology.routerOfPort.remove(p.raw.Name)
		}
	}
	for _, p := range is.plugs {
		b.topology.routerOfPort.set(p.raw.Name, id)
	}
}
