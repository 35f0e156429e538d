package reach

import (
	"net/netip"
	"slices"

	"go4.org/netipx"

	"ovnsight/backend/model/api"
)

// Clients says who can reach a service, for each place that its clients can be in: its own subnet, the other subnets
// of that subnet's routers, and outside. A floating IP's are all outside. A client's own rules are not considered.
func Clients(cloud Cloud, service Service) Shares {
	network := cloud.Switch(service.Network)
	if network == nil {
		return nil
	}
	w := pooledWalk(cloud)
	defer w.release()
	w.onlyBackend, w.among = service.Backend, service.Among
	if service.Protocol != 0 {
		return w.clients(network, service.Address, service.Protocol)
	}
	return w.clientsOnAnyPort(network, service.Address.Addr())
}

func (w *walk) clients(network *Switch, service netip.AddrPort, protocol Protocol) (shares Shares) {
	address := service.Addr()
	w.question = Question{To: service, Protocol: protocol}
	inside := func(network api.ID, subnet netip.Prefix) {
		if w.among != RoutedOutsiders {
			w.question.From = Origin{Network: network}
			shares = w.appendShares(shares, ranges{netipx.RangeOfPrefix(subnet)}, source)
		}
	}
	subnet := subnetAround(network.Subnets, address)
	routers := make([]attachment, 0, 4)
	for _, iface := range network.Interfaces {
		if at := w.interfaceAt(iface); at.routerPort != nil && at.routerPort.subnetOf(address).IsValid() {
			routers = append(routers, at)
		}
	}
	if len(routers) == 0 && network.isProvider() {
		if w.among == RoutedOutsiders {
			return nil
		}
		owner, _ := w.routerAt(network, address, nil)
		return w.withoutTenants(w.appendOutsiders(nil, Origin{Network: network.ID, Outside: true}, subnet, owner.router))
	}
	if !subnet.IsValid() {
		subnet = netip.PrefixFrom(address, address.BitLen())
	}
	inside(network.ID, subnet)
	slices.SortStableFunc(routers, func(a, b attachment) int {
		return a.routerPort.subnetOf(address).Addr().Compare(b.routerPort.subnetOf(address).Addr())
	})
	for i, at := range routers {
		start := len(shares)
		for _, port := range at.router.Ports {
			for _, other := range port.Networks {
				switch {
				case port.Network == "" || other.Addr().Is6() != address.Is6() || other.Contains(address):
				case !port.Gateway:
					inside(port.Network, other)
				case w.among != ExpectedClients && !at.router.hasSNATFor(address) && at.router.lackingSNAT(port, address) == nil:
					shares = w.appendOutsiders(shares, Origin{Network: port.Network, Outside: true, Router: at.router.ID}, other, at.router)
				}
			}
		}
		if i > 0 { // servers reply by the first router, unless they have routes of their own, which no row shows
			shares = deleteFrom(shares, start, func(cause *Cause) bool { return cause.Leg == Reply && !cause.Reason.Filtered() })
		}
	}
	return shares
}

// deleteFrom deletes the dropped shares, from start on, whose cause passes a test.
func deleteFrom(shares Shares, start int, unwanted func(*Cause) bool) Shares {
	return shares[:start+len(slices.DeleteFunc(shares[start:], func(share Share) bool { return share.Verdict == Dropped && unwanted(share.Cause) }))]
}

// hasSNATFor reports whether the router translates an address, so that the outside would not use it.
func (r *Router) hasSNATFor(address netip.Addr) bool {
	return slices.ContainsFunc(r.natsFor(address, nil), func(nat *NAT) bool { return nat.Type == SNAT && nat.Logical.Contains(address) })
}

// appendOutsiders appends the shares of the clients beyond an external network, and then of those on its subnet.
func (w *walk) appendOutsiders(shares Shares, from Origin, subnet netip.Prefix, router *Router) Shares {
	start := len(shares)
	w.question.From = from
	shares = w.appendShares(shares, outside(router, subnet, w.question.To.Addr().Is6()), source)
	if subnet.IsValid() {
		w.question.From.Adjacent = true
		shares = w.appendShares(shares, ranges{netipx.RangeOfPrefix(subnet)}, source)
	}
	// An address whose reply is routed to a port is inside the cloud after all.
	return deleteFrom(shares, start, func(cause *Cause) bool { return cause.Reason == ReplyAstray && cause.Object.Kind == KindPort })
}

// outside is beyond, without the prefixes that the router routes inward, and the private ones that it discards.
// A default route or half of one stays, as do routes that would leave no address: they are what keeps the outside out,
// and the walk must meet them.
func outside(router *Router, subnet netip.Prefix, six bool) ranges {
	all := beyond(router, subnet, six)
	if router == nil {
		return all
	}
	var inward ranges
	for _, route := range router.Routes {
		if route.BySource || route.Table != "" || route.Prefix.Bits() <= 1 || route.Prefix.Addr().Is6() != six {
			continue
		}
		out := router.portTowards(route.NextHop, route.OutputPort)
		if (route.Discard && route.Prefix.Addr().IsPrivate()) || (!route.Discard && out != nil && !out.Gateway) {
			inward = append(inward, netipx.RangeOfPrefix(route.Prefix))
		}
	}
	if len(inward) == 0 {
		return all
	}
	slices.SortFunc(inward, byStart)
	if left := all.appendWithout(nil, inward); len(left) > 0 {
		return left
	}
	return all
}

// WidestTenantSubnet keeps one tenant's 10.0.0.0/8 from hiding a company's private network, which is outside.
const WidestTenantSubnet = 16

// withoutTenants takes out the admitted clients if all of them are in tenants' private subnets: none of those is outside.
func (w *walk) withoutTenants(shares Shares) Shares {
	admitted := func(share Share) bool { return share.Verdict != Dropped }
	for _, share := range shares {
		if admitted(share) && (!share.selective || share.From.Adjacent || slices.ContainsFunc(share.Addresses.Ranges(), notOnlyTenants)) {
			return shares
		}
	}
	if !slices.ContainsFunc(shares, admitted) {
		return shares
	}
	tenants := w.cloud.TenantAddresses()
	for _, share := range shares {
		if admitted(share) && slices.ContainsFunc(share.Addresses.Ranges(), func(r netipx.IPRange) bool { return !tenants.ContainsRange(r) }) {
			return shares
		}
	}
	return slices.DeleteFunc(shares, admitted)
}

func notOnlyTenants(r netipx.IPRange) bool {
	return !r.From().IsPrivate() || !netip.PrefixFrom(r.From(), WidestTenantSubnet).Contains(r.To())
}
