package reach

import (
	"net/netip"
	"slices"

	"go4.org/netipx"

	"ovnsight/backend/model/api"
)

// Exits says which addresses beyond a router's own subnets the servers on each of them can reach. In an address family
// for which the router has no gateway, it asks only about the routes' prefixes. The servers' own rules are not considered,
// nor are the subnets of other routers inside.
func Exits(cloud Cloud, id api.ID) (shares Shares) {
	router := cloud.Router(id)
	if router == nil {
		return nil
	}
	w := pooledWalk(cloud)
	defer w.release()
	var destinations [2]ranges
	for _, port := range router.Ports {
		if port.Gateway || port.Network == "" {
			continue
		}
		for _, subnet := range port.Networks {
			set := &destinations[subnet.Addr().BitLen()/128]
			if *set == nil {
				*set = router.destinations(subnet.Addr().Is6())
			}
			// No port has a subnet's first address, so no floating IP applies to it.
			w.question = Question{
				From: Origin{Network: port.Network, Router: id}, Source: subnet.Masked().Addr(),
				To: netip.AddrPortFrom(netip.Addr{}, 443), Protocol: TCP,
			}
			shares = w.appendShares(shares, *set, destination)
		}
	}
	return slices.DeleteFunc(shares, func(share Share) bool { return share.Cause != nil && share.Cause.Reason == behindRouter })
}

func (pkt *packetState) asksWayOut() bool { return pkt.leg == Request && pkt.classSide == destination }

// passedAggregate reports whether a router sent the packet on by a route around some of the next router's subnets.
// The addresses of such a route that no subnet has yet come back by a default route, and no one misses them.
func (v *visit) passedAggregate() bool {
	for ; v.earlier != nil; v = v.earlier {
		route := v.earlier.way.route
		if route == nil || route.BySource || route.Prefix.Bits() <= 1 {
			continue
		}
		for _, port := range v.router.Ports {
			if !port.is(v.in) && slices.ContainsFunc(port.Networks, route.Prefix.Overlaps) {
				return true
			}
		}
	}
	return false
}

func (r *Router) destinations(six bool) ranges {
	inFamily := func(subnet netip.Prefix) bool { return subnet.Addr().Is6() == six }
	if slices.ContainsFunc(r.Ports, func(port *RouterPort) bool { return port.Gateway && slices.ContainsFunc(port.Networks, inFamily) }) {
		return beyond(r, netip.Prefix{}, six)
	}
	var routed netipx.IPSetBuilder
	for _, route := range r.Routes {
		if !route.BySource && !route.Discard {
			routed.AddPrefix(route.Prefix.Masked())
		}
	}
	return beyond(r, netip.Prefix{}, six).appendCommon(ranges{}, built(&routed).Ranges())
}
