package join

import (
	"cmp"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

func (r *routerJoin) plugIn(port *row.RouterPort) {
	r.Reads.Add(store.KeyHosting.Of(port.Name))
	p := cloud.RouterPort{Raw: port}
	if peer := r.North.PeerOf[port.Name]; peer != nil && r.NetworkOfPort(peer.UUID) != "" {
		p.Network, p.Peer = r.NetworkOfPort(peer.UUID), api.ID(peer.Name)
		p.Ambiguous = peer.Name == "" || len(r.North.Twins.Peers[port.Name]) > 0
	}
	r.router.Ports = append(r.router.Ports, p)
}

// addNATs lists the floating IPs and port forwardings, and all the addresses that the router answers on outside.
func (r *routerJoin) addNATs() {
	router := r.router
	if router.Raw == nil {
		return
	}
	for _, gateway := range router.Gateways {
		router.Outside = append(router.Outside, cloud.AddressesOf(gateway.Addresses)...)
	}
	for _, raw := range router.NATs {
		r.noteUnreadable(raw.Meta)
		nat := router.ParseNAT(raw)
		if !nat.External.IsValid() || !nat.Logical.IsValid() {
			router.Unreadable = append(router.Unreadable, cloud.CannotRead("the NAT rule", raw.ExternalIP+" to "+raw.LogicalIP))
			continue
		}
		router.Outside = append(router.Outside, nat.External)
		if nat.Type == reach.FloatingIP {
			router.FloatingIPs = append(router.FloatingIPs, &cloud.FloatingIP{
				Ref:     cloud.Ref{Kind: cloud.KindFloatingIP, ID: nat.ID, Name: text.Name(nat.External.String()), Owner: router.ID},
				Address: nat.External, Fixed: nat.Logical.Addr(), Network: router.OutsideNetwork(nat.External, nat.GatewayPort), Port: nat.Port,
				Distributed: nat.MAC != reach.MAC{} && nat.Port != "", Raw: raw,
			})
		}
	}
	slices.SortFunc(router.FloatingIPs, func(a, b *cloud.FloatingIP) int { return cmp.Or(a.Address.Compare(b.Address), cmp.Compare(a.ID, b.ID)) })
	r.addFrontends()
	slices.SortFunc(router.Outside, netip.Addr.Compare)
	router.Outside = slices.Compact(router.Outside)
}

func (r *routerJoin) addFrontends() {
	router := r.router
	for _, id := range router.Raw.LoadBalancers {
		raw := r.North.BalancerRows[id]
		if raw == nil {
			continue
		}
		lb := cloud.Identify(raw)
		if lb.Origin == cloud.PortForwarding {
			router.Forwardings = append(router.Forwardings, lb.Owner)
		}
		for _, address := range raw.Addresses() {
			if lb.Origin == cloud.PortForwarding || router.GatewayOn(address) != nil {
				router.Outside = append(router.Outside, address)
			}
		}
	}
}
