package cloud

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Router is a router: Neutron's record joined with its OVN rows. Either side may be missing.
type Router struct {
	Common
	Asked *api.RouterTree
	Raw   *row.Router
	// Foreign is whether it belongs to something other than Neutron's L3. No sweep touches it.
	Foreign bool
	// Gateways lists the first gateway first, where the API tells which it is.
	Gateways []*Gateway
	// Interfaces lists its ports on tenant networks.
	Interfaces []Interface
	Routes     []*Route
	NATs       []*row.NAT
	// Lacks lists the NAT rows that Neutron asks for, and that OVN does not have.
	Lacks []*reach.NAT
	// FloatingIPs is ordered by address. Forwardings lists the load balancers that are its port forwardings.
	FloatingIPs []*FloatingIP
	Forwardings []api.ID
	Sessions    []*Session
	// ECMP, BFD and SNAT are the API's flags, or without the API, what OVN's rows show.
	ECMP, BFD, SNAT Answer
	// Pinned is options:chassis: the one chassis that runs a router whose external network is tunnelled.
	Pinned text.Name
	Zones  []text.Name
	// Balancers lists the Octavia load balancers that are attached to it.
	Balancers []api.ID
	// Headless is whether Neutron lists gateways but no first gateway. It then refuses to add any.
	Headless bool

	// Ports lists all its ports that OVN has.
	Ports    []RouterPort
	Policies []*row.Policy
	// Outside lists, in order, the addresses that it answers on outside, or should.
	Outside []netip.Addr
}

// RouterPort is a router's port, with the switch port that it is plugged into, if any, and that port's network.
type RouterPort struct {
	Raw           *row.RouterPort
	Network, Peer api.ID
	// Ambiguous is as in reach.RouterPort.
	Ambiguous bool
}

// Interface is a router's port on a tenant network.
type Interface struct {
	Network     api.ID
	NetworkName text.Name
	Addresses   []netip.Prefix
	Raw         *row.RouterPort
}

// Gateway is an external gateway. Its ID is its Neutron port's, and its Name its network's.
type Gateway struct {
	Ref
	RouterName text.Name
	Network    api.ID
	// Physnet is empty on a tunnelled network. So it is on a routed one while nothing tells the gateway's segment,
	// and Segments then lists those that it may be on.
	Physnet  text.Name
	Segments []text.Name
	// Addresses are OVN's, or the API's if OVN lacks the gateway.
	Addresses []netip.Prefix
	First     bool
	Asked     *api.Port
	Raw       *row.RouterPort
	// Foreign is whether it only looks like a gateway, as an interconnect port does. No sweep touches it.
	Foreign bool
	// Peered is whether its switch port exists. A gateway without one is a leftover that carries nothing.
	Peered Answer
	// Group is set where an HA_Chassis_Group places the gateway; several gateways may share it.
	Group *row.ChassisGroup
	// Ranks lists its chassis, highest priority first.
	Ranks []Rank
	// Hosted is whether a chassis forwards for it, and Active is the chassis that claims to.
	Hosted Answer
	Active text.Name
	// Host is what a path finds there.
	Host reach.Host
	// Frozen is whether Active forwards on old flows, its controller having stopped following. Its BFD status is then stale.
	Frozen bool
	// Flapping lists the chassis that keep taking it from each other.
	Flapping []text.Name
	// Unbuilt is whether it lists chassis, but northd has not made the binding that they would claim.
	Unbuilt bool
	// Routes lists its default routes.
	Routes   []*Route
	Sessions []*Session
}

// Rank is a chassis's place in a gateway's list.
type Rank struct {
	Chassis  text.Name
	Priority int
	Raw      *row.RankedChassis
}

// Route is a static route.
type Route struct {
	Prefix  netip.Prefix
	NextHop netip.Addr // invalid for a discard route, and where the row has none
	// Managed is whether Neutron tagged it as a gateway's default route.
	Managed bool
	// Gateway is the gateway that it leaves through, or nil.
	Gateway *Gateway
	// Session is the BFD session that guards it, or nil.
	Session *Session
	// PeerDown is whether, with no session of its own, it leads to a peer that the BFD of router Witness shows to be down.
	PeerDown bool
	Witness  text.Name
	Raw      *row.Route // nil if only the API has it
}

// Default reports whether it is a default route.
func (r *Route) Default() bool { return r.Prefix.Bits() == 0 }

// Via names the next hop.
func (r *Route) Via() string {
	switch {
	case r.NextHop.IsValid():
		return r.NextHop.String()
	case r.Raw != nil && r.Raw.NextHop == "":
		return "no next hop"
	}
	return "discard"
}

func (g *Gateway) physnets() []text.Name {
	if g.Physnet != "" {
		return []text.Name{g.Physnet}
	}
	return g.Segments
}

// Ref names the router.
func (r *Router) Ref() Ref { return Ref{Kind: KindRouter, ID: r.ID, Name: r.Name, Owner: r.ID} }

// Gateway returns the gateway with this port id, or nil.
func (r *Router) Gateway(id api.ID) *Gateway { return WithID(r.Gateways, id) }

// Address is the gateway's first address; it is invalid if there is none.
func (g *Gateway) Address() netip.Addr {
	if len(g.Addresses) == 0 {
		return netip.Addr{}
	}
	return g.Addresses[0].Addr()
}

// Label names a gateway as "ext-a 192.0.2.39".
func (g *Gateway) Label() string {
	if len(g.Addresses) == 0 {
		return g.Name.String()
	}
	return g.Name.String() + " " + g.Address().String()
}

// Running reports whether northd builds the router. A disabled one has no bindings, and that is no fault.
func (r *Router) Running() bool { return r.Raw != nil && (r.Raw.Enabled == nil || *r.Raw.Enabled) }

// SNATMayBeReset reports whether the router translates only because its first gateway was removed, for all that can be
// told. Neutron then switches SNAT on, and OVN hears of it unless the removed gateway is left over there.
func (r *Router) SNATMayBeReset() bool {
	return r.Headless && r.SNAT == Yes && !slices.ContainsFunc(r.Gateways, func(g *Gateway) bool { return g.Peered == No })
}

// OtherDrivers reports whether Neutron has given it to another driver than OVN's, by its flavor.
func (r *Router) OtherDrivers() bool { return r.Asked != nil && r.Asked.Flavor != "" && r.Raw == nil }

// OwnGateways lists the gateways that are Neutron's. The result must not be changed.
func (r *Router) OwnGateways() []*Gateway {
	foreign := func(g *Gateway) bool { return g.Foreign }
	if !slices.ContainsFunc(r.Gateways, foreign) {
		return r.Gateways
	}
	return slices.DeleteFunc(slices.Clone(r.Gateways), foreign)
}

// Subnets lists the ids of the subnets that it is on.
func (g *Gateway) Subnets() []api.ID {
	var ids []api.ID
	if g.Raw != nil {
		for id := range strings.FieldsSeq(g.Raw.ExternalIDs.Subnets) {
			ids = append(ids, api.ID(id))
		}
	} else {
		for _, ip := range g.Asked.FixedIPs {
			ids = append(ids, ip.Subnet)
		}
	}
	return ids
}

// GatewayAt returns the gateway whose router port has this name, or nil.
func (r *Router) GatewayAt(port string) *Gateway {
	for _, gateway := range r.Gateways {
		if gateway.Raw != nil && gateway.Raw.Name == port {
			return gateway
		}
	}
	return nil
}

// NetworkOf returns the network that one of its ports is plugged into, if it is plugged in.
func (r *Router) NetworkOf(port *row.RouterPort) api.ID {
	return r.Ports[slices.IndexFunc(r.Ports, func(p RouterPort) bool { return p.Raw == port })].Network
}

// Enabled is the router's own flag: the API's where known, else OVN's.
func (r *Router) Enabled() bool {
	if r.Asked != nil {
		return r.Asked.Enabled
	}
	return r.Running()
}

// RouterID is Neutron's id for the router of a row, or for another system's router, the row's UUID.
func RouterID(raw *row.Router) api.ID {
	if id, neutrons := row.NeutronID(raw.Name); neutrons {
		return api.ID(id)
	}
	return api.ID(raw.UUID.String())
}

// RouterName is what a router's row tells of its name.
func RouterName(raw *row.Router) text.Name {
	if id, neutrons := row.NeutronID(raw.Name); neutrons {
		return cmp.Or(text.Name(raw.ExternalIDs["neutron:router_name"]), text.Name(api.ID(id).Short()))
	}
	return text.Name(raw.Name)
}
