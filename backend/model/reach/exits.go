package reach

import (
	"net/netip"
	"slices"

	"go4.org/netipx"

	"ovnsight/backend/model/api"
)

// Exits says which addresses beyond a router's own subnets the servers on each of them can reach. In an address family
// for which the router has no gateway, it asks only about the routes' prefixes. The servers' own rules are not considered.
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
	return shares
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
