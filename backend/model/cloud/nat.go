package cloud

import (
	"cmp"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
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
	Raw         *row.NAT
}

// SNAT is a subnet whose servers go out under one address.
type SNAT struct {
	Subnet  netip.Prefix
	Address netip.Addr
}

// FloatingIP returns the floating IP with this id, or nil.
func (r *Router) FloatingIP(id api.ID) *FloatingIP { return WithID(r.FloatingIPs, id) }

// SNATs lists what it translates on the way out.
func (r *Router) SNATs() []SNAT {
	var list []SNAT
	for _, raw := range r.NATs {
		if nat := r.ParseNAT(raw); nat.Type == reach.SNAT {
			list = append(list, SNAT{nat.Logical, nat.External})
		}
	}
	slices.SortFunc(list, func(a, b SNAT) int { return cmp.Or(a.Subnet.Compare(b.Subnet), a.Address.Compare(b.Address)) })
	return list
}

// GatewayOn returns the gateway whose subnet holds an address, or nil.
func (r *Router) GatewayOn(address netip.Addr) *Gateway {
	for _, gateway := range r.Gateways {
		if gateway.Raw != nil && slices.ContainsFunc(gateway.Addresses, func(prefix netip.Prefix) bool { return prefix.Contains(address) }) {
			return gateway
		}
	}
	return nil
}

// OutsideNetwork places an outside address: by the gateway that its row names, by subnet, or on the only gateway,
// whose network may have more subnets than the router is on.
func (r *Router) OutsideNetwork(address netip.Addr, gatewayPort string) api.ID {
	gateway := r.GatewayOn(address)
	for _, other := range r.Gateways {
		if other.Raw != nil && (other.Raw.Name == gatewayPort || (gateway == nil && len(r.Gateways) == 1)) {
			gateway = other
		}
	}
	if gateway == nil {
		return ""
	}
	return r.NetworkOf(gateway.Raw)
}

// Translates reports whether OVN has a SNAT row for the router.
func (r *Router) Translates() bool {
	return slices.ContainsFunc(r.NATs, func(nat *row.NAT) bool { return nat.Type == string(reach.SNAT) })
}

// NetworkAround returns the network of the router's port whose subnet holds an address, if there is one.
func (r *Router) NetworkAround(address netip.Addr) api.ID {
	for _, inside := range r.Interfaces {
		if slices.ContainsFunc(inside.Addresses, func(prefix netip.Prefix) bool { return prefix.Contains(address) }) {
			return r.NetworkOf(inside.Raw)
		}
	}
	if gateway := r.GatewayOn(address); gateway != nil {
		return r.NetworkOf(gateway.Raw)
	}
	return ""
}
