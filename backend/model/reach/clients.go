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
	if len(routers) == 0 && network.Physnet != "" {
		if w.among == RoutedOutsiders {
			return nil
		}
		owner, _ := w.routerAt(network, address, nil)
		return w.appendOutsiders(nil, Origin{Network: network.ID, Outside: true}, subnet, owner.router)
	}
	if !subnet.IsValid() {
		subnet = netip.PrefixFrom(address, address.BitLen())
	}
	inside(network.ID, subnet)
	for _, at := range routers {
		for _, port := range at.router.Ports {
			for _, other := range port.Networks {
				switch {
				case port.Network == "" || other.Addr().Is6() != address.Is6() || other.Contains(address):
				case !port.Gateway:
					inside(port.Network, other)
				case w.among != ExpectedClients && !at.router.hasSNATFor(address):
					shares = w.appendOutsiders(shares, Origin{Network: port.Network, Outside: true, Router: at.router.ID}, other, at.router)
				}
			}
		}
	}
	return shares
}

// hasSNATFor reports whether the router translates an address, so that the outside would not use it.
func (r *Router) hasSNATFor(address netip.Addr) bool {
	return slices.ContainsFunc(r.natsFor(address, nil), func(nat *NAT) bool { return nat.Type == SNAT && nat.Logical.Contains(address) })
}

// appendOutsiders appends the shares of the clients beyond an external network, and then of those on its subnet.
func (w *walk) appendOutsiders(shares Shares, from Origin, subnet netip.Prefix, router *Router) Shares {
	start := len(shares)
	w.question.From = from
	shares = w.appendShares(shares, beyond(router, subnet, w.question.To.Addr().Is6()), source)
	if subnet.IsValid() {
		w.question.From.Adjacent = true
		shares = w.appendShares(shares, ranges{netipx.RangeOfPrefix(subnet)}, source)
	}
	// An address whose reply is routed to a port is inside the cloud after all.
	return shares[:start+len(slices.DeleteFunc(shares[start:], func(share Share) bool {
		return share.Verdict == Dropped && share.Cause.Reason == ReplyAstray && share.Cause.Object.Kind == KindPort
	}))]
}
