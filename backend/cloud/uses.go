package cloud

import (
	"fmt"
	"net/netip"
	"slices"

	"ovnsight/backend/api"
	"ovnsight/backend/text"
)

// Role is how an object uses a port or an address. The values appear in JSON.
type Role string

// The roles.
const (
	AsMember     Role = "member"
	AsVIP        Role = "vip"
	AsFloatingIP Role = "floating-ip"
	AsForwarding Role = "port-forwarding"
	AsInterface  Role = "interface"
	AsGateway    Role = "gateway"
	AsNextHop    Role = "next-hop"
)

// Use is one thing that relies on a port or an address.
type Use struct {
	Role Role
	// Object is what uses it, and Owner that object's load balancer or router.
	Object, Owner Ref
	// Text is a clause that names the object: "member 10.0.0.11:8080 of shop, pool shop-http".
	Text   string
	Health Health
	// Port is the port behind a floating IP.
	Port api.ID
}

// UsesOf lists all that relies on a port. It walks every load balancer and router.
func (s *Snapshot) UsesOf(port *Port) []Use {
	held := func(network api.ID, address netip.Addr) bool {
		return network == port.Network.ID && (slices.Contains(port.Addresses, address) ||
			slices.Contains(port.Pairs, netip.PrefixFrom(address, address.BitLen())))
	}
	return s.uses(held)
}

// UsesAt lists all that relies on an address, on any network, whether or not a port has it.
func (s *Snapshot) UsesAt(address netip.Addr) []Use {
	return s.uses(func(_ api.ID, other netip.Addr) bool { return other == address })
}

// usage collects the uses of the addresses that it wants.
type usage struct {
	wants func(network api.ID, address netip.Addr) bool
	found []Use
}

func (u *usage) add(role Role, object, owner Ref, health Health, format string, arguments ...any) *Use {
	u.found = append(u.found, Use{Role: role, Object: object, Owner: owner, Health: health, Text: text.Clean(fmt.Sprintf(format, arguments...))})
	return &u.found[len(u.found)-1]
}

func (s *Snapshot) uses(wants func(api.ID, netip.Addr) bool) []Use {
	u := usage{wants: wants}
	for _, lb := range s.Balancers {
		u.balancer(lb)
	}
	for _, router := range s.Routers {
		if router.Raw != nil {
			u.router(router)
			u.translations(s, router)
		}
	}
	return u.found
}

func (u *usage) balancer(lb *Balancer) {
	for _, vip := range lb.VIPs {
		if lb.Origin != PortForwarding && u.wants(vip.Network, vip.Address) {
			u.add(AsVIP, lb.Ref(), lb.Ref(), lb.Health, "VIP %s of load balancer %s", vip.Address, lb.Name)
		}
	}
	for member := range lb.AllMembers() {
		if u.wants(member.Network, member.Address.Addr()) {
			u.add(AsMember, member.Ref, lb.Ref(), member.Health(), "member %s of load balancer %s, pool %s", member.Label(), lb.Name, member.Pool.Name)
		}
	}
}

func (u *usage) router(router *Router) {
	self := router.Ref()
	for _, inside := range router.Interfaces {
		for _, prefix := range inside.Addresses {
			if u.wants(router.plugOf(inside.Raw).network, prefix.Addr()) {
				u.add(AsInterface, self, self, router.Health, "interface %s of router %s", prefix, router.Name)
			}
		}
	}
	for _, gateway := range router.Gateways {
		if slices.ContainsFunc(gateway.Addresses, func(prefix netip.Prefix) bool { return u.wants(gateway.Network, prefix.Addr()) }) {
			u.add(AsGateway, gateway.Ref, self, gateway.Health, "gateway %s of router %s", gateway.Label(), router.Name)
		}
	}
	for _, route := range router.Routes {
		if route.NextHop.IsValid() && u.wants(router.networkOf(route.NextHop), route.NextHop) {
			u.add(AsNextHop, self, self, router.Health, "next hop of router %s's route to %s", router.Name, route.Prefix)
		}
	}
}

func (u *usage) translations(s *Snapshot, router *Router) {
	self := router.Ref()
	for _, ip := range router.FloatingIPs {
		if u.wants(ip.Network, ip.Address) || u.wants(router.networkOf(ip.Fixed), ip.Fixed) {
			u.add(AsFloatingIP, ip.Ref, self, s.FloatingIPHealth(ip), "floating IP %s to %s on router %s", ip.Address, ip.Fixed, router.Name).Port = ip.Port
		}
	}
	for _, id := range router.Forwardings {
		lb := s.Balancer(id)
		if lb == nil {
			continue
		}
		for backend := range lb.backends() {
			from, to := backend.Frontend.VIP, backend.Address
			if u.wants(router.networkOf(from.Addr()), from.Addr()) || u.wants(router.networkOf(to.Addr()), to.Addr()) {
				u.add(AsForwarding, lb.Ref(), lb.Ref(), lb.Health, "port forwarding %s to %s on router %s", from, to, router.Name)
			}
		}
	}
}

// networkOf returns the network of the router's port whose subnet holds an address, if there is one.
func (r *Router) networkOf(address netip.Addr) api.ID {
	for _, inside := range r.Interfaces {
		if slices.ContainsFunc(inside.Addresses, func(prefix netip.Prefix) bool { return prefix.Contains(address) }) {
			return r.plugOf(inside.Raw).network
		}
	}
	if gateway := r.gatewayOn(address); gateway != nil {
		return r.plugOf(gateway.Raw).network
	}
	return ""
}

// FloatingIPHealth is a floating IP's own, or that of the load balancer behind it.
func (s *Snapshot) FloatingIPHealth(ip *FloatingIP) Health {
	if lb := s.Balancer(ip.Balancer); lb != nil {
		return lb.Health
	}
	return ip.Health
}
