package find

import (
	"fmt"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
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
	Object, Owner cloud.Ref
	// Text is a clause that names the object: "member 10.0.0.11:8080 of shop, pool shop-http".
	Text   string
	Health cloud.Health
	// Port is the port behind a floating IP.
	Port api.ID
}

// spot is an address on a network.
type spot struct {
	network api.ID
	address netip.Addr
}

// usesOf lists all that relies on each of the ports. It walks every load balancer and router, once.
func usesOf(s *check.State, ports ...*cloud.Port) map[api.ID][]Use {
	holders := map[spot][]api.ID{}
	for _, port := range ports {
		addresses := slices.Clone(port.Addresses)
		for _, pair := range port.Pairs {
			if pair.IsSingleIP() {
				addresses = append(addresses, pair.Addr())
			}
		}
		for _, address := range addresses {
			if at := (spot{port.Network.ID, address}); !slices.Contains(holders[at], port.ID) {
				holders[at] = append(holders[at], port.ID)
			}
		}
	}
	u, uses := gatherUses(s, func(at spot) bool { return holders[at] != nil }), map[api.ID][]Use{}
	for i, use := range u.found {
		for _, id := range holders[u.spots[i]] {
			uses[id] = append(uses[id], use)
		}
	}
	return uses
}

// usesAt lists all that relies on an address, on any network, whether or not a port has it.
func usesAt(s *check.State, address netip.Addr) []Use {
	return gatherUses(s, func(at spot) bool { return at.address == address }).found
}

// usage collects the uses of the addresses that it wants.
type usage struct {
	wanted func(spot) bool
	found  []Use
	// spots holds the address of each use, and last the one that was last asked about.
	spots []spot
	last  spot
}

func (u *usage) wants(network api.ID, address netip.Addr) bool {
	u.last = spot{network, address}
	return u.wanted(u.last)
}

func (u *usage) add(role Role, object, owner cloud.Ref, health cloud.Health, format string, arguments ...any) *Use {
	u.found = append(u.found, Use{Role: role, Object: object, Owner: owner, Health: health, Text: text.Clean(fmt.Sprintf(format, arguments...))})
	u.spots = append(u.spots, u.last)
	return &u.found[len(u.found)-1]
}

func gatherUses(s *check.State, wanted func(spot) bool) *usage {
	u := &usage{wanted: wanted}
	for _, lb := range s.Balancers {
		u.balancer(lb)
	}
	for _, router := range s.Routers {
		if router.Raw != nil {
			u.router(router)
			u.translations(s, router)
		}
	}
	return u
}

func (u *usage) balancer(lb *check.Balancer) {
	for _, vip := range lb.VIPs {
		if lb.Origin != cloud.PortForwarding && u.wants(vip.Network, vip.Address) {
			u.add(AsVIP, lb.Ref(), lb.Ref(), lb.Health, "VIP %s of load balancer %s", vip.Address, lb.Name)
		}
	}
	for member := range lb.AllMembers() {
		if u.wants(member.Network, member.Address.Addr()) {
			u.add(AsMember, member.Ref, lb.Ref(), member.Health(), "member %s of load balancer %s, pool %s", member.Label(), lb.Name, member.Pool.Name)
		}
	}
}

func (u *usage) router(router *check.Router) {
	self := router.Ref()
	for _, inside := range router.Interfaces {
		for _, prefix := range inside.Addresses {
			if u.wants(router.NetworkOf(inside.Raw), prefix.Addr()) {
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
		if route.NextHop.IsValid() && u.wants(router.NetworkAround(route.NextHop), route.NextHop) {
			u.add(AsNextHop, self, self, router.Health, "next hop of router %s's route to %s", router.Name, route.Prefix)
		}
	}
}

func (u *usage) translations(s *check.State, router *check.Router) {
	self := router.Ref()
	for _, ip := range router.FloatingIPs {
		if u.wants(ip.Network, ip.Address) || u.wants(router.NetworkAround(ip.Fixed), ip.Fixed) {
			u.add(AsFloatingIP, ip.Ref, self, s.FloatingIPHealth(ip), "floating IP %s to %s on router %s", ip.Address, ip.Fixed, router.Name).Port = ip.Port
		}
	}
	for f := range s.Forwardings(router.Facts()) {
		if from, to := f.Outside.Addr(), f.Inside.Addr(); u.wants(router.NetworkAround(from), from) || u.wants(router.NetworkAround(to), to) {
			u.add(AsForwarding, f.Balancer.Ref(), f.Balancer.Ref(), s.Balancer(f.Balancer.ID).Health, "port forwarding %s to %s on router %s", f.Outside, f.Inside, router.Name)
		}
	}
}
