package router

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"go4.org/netipx"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/paths"
	"ovnsight/backend/model/reach"
	"ovnsight/ovn/row"
)

// pathsWith compares the traffic through a router as it is, and as Neutron would write it for a setup.
func (m *maker) pathsWith(d *routerDraft, setup routerSetup) (changed []plan.Path, traced bool) {
	after := paths.Suppose(m.Cloud)
	now := after.Router(d.router.ID)
	if now == nil || after.Blind() != "" {
		return nil, false
	}
	var ports []string
	for _, gateway := range d.router.OwnGateways() {
		if gateway.Raw != nil {
			ports = append(ports, gateway.Raw.Name)
		}
	}
	var routes []row.UUID
	for _, route := range d.router.Routes {
		if route.Managed {
			routes = append(routes, route.Raw.UUID)
		}
	}
	router := without(now, ports, func(id row.UUID) bool { return slices.Contains(routes, id) })
	router.NATs = slices.DeleteFunc(slices.Clone(now.NATs), func(nat *reach.NAT) bool { return nat.Type == reach.SNAT })
	inside := slices.Clone(router.Ports)
	for i, u := range setup.uplinks {
		port := m.gatewayPort(after, d, u, fmt.Sprint("new gateway ", i+1))
		router.Ports = append(router.Ports, port)
		for _, subnet := range subnetsOn(m.Cloud, u.network) {
			at := slices.IndexFunc(port.Networks, func(own netip.Prefix) bool { return own.Masked() == subnet.CIDR })
			if at >= 0 && subnet.Gateway.IsValid() && slices.Contains(setup.routed(), u) {
				router.Routes = append(router.Routes, &reach.Route{
					Prefix: netip.PrefixFrom(subnet.Gateway, 0).Masked(), NextHop: subnet.Gateway, OutputPort: port.Name, BFD: setup.bfd,
				})
			}
		}
		if setup.snat != cloud.No {
			router.NATs = append(router.NATs, snatRows(inside, port)...)
		}
	}
	after.SetRouter(router)
	return after.Through(d.router), true
}

// gatewayPort foresees a gateway's router port. One that is new goes by the name given.
func (m *maker) gatewayPort(after *paths.WhatIf, d *routerDraft, u *uplink, name string) *reach.RouterPort {
	port := &reach.RouterPort{Name: name, Network: u.network, Peer: api.ID(name), Gateway: true}
	for _, old := range after.Now.Router(d.router.ID).Ports {
		if u.origin != nil && u.seen != nil && u.seen.Raw != nil && old.Name == u.seen.Raw.Name && old.Peer != "" {
			port.Name, port.Peer, port.MAC = old.Name, old.Peer, old.MAC
		}
	}
	if port.Name == name {
		after.SetHost(name, m.newHost(d.router, u))
	}
	for _, subnet := range subnetsOn(m.Cloud, u.network) {
		on := func(ip api.FixedIP) bool { return ip.Subnet == subnet.ID || subnet.CIDR.Contains(ip.Address) }
		taken := slices.ContainsFunc(port.Networks, func(own netip.Prefix) bool { return own.Addr().Is4() == subnet.CIDR.Addr().Is4() })
		unchosen := netipx.PrefixLastIP(subnet.CIDR).Prev() // stands in for the address that Neutron will choose
		if i := slices.IndexFunc(u.ips, on); i >= 0 {
			port.Networks = append(port.Networks, netip.PrefixFrom(cmp.Or(u.ips[i].Address, unchosen), subnet.CIDR.Bits()))
		} else if len(u.ips) == 0 && !taken {
			port.Networks = append(port.Networks, netip.PrefixFrom(unchosen, subnet.CIDR.Bits()))
		}
	}
	return port
}

func (m *maker) newHost(router *cloud.Router, u *uplink) reach.Host {
	network := m.Cloud.Network(u.network)
	switch {
	case network == nil || !m.Cloud.Sources.SB.Current(row.PartHosting):
		return reach.Host{}
	case m.noEligibleChassis(router, &cloud.Gateway{Physnet: network.Physnet}) != "":
		return reach.Host{State: reach.HostNone}
	}
	return reach.Host{State: reach.HostUp}
}

// snatRows lists the SNAT rows that put a router's IPv4 subnets behind a gateway.
func snatRows(inside []*reach.RouterPort, gateway *reach.RouterPort) []*reach.NAT {
	var nats []*reach.NAT
	for _, own := range gateway.Networks {
		for _, port := range inside {
			for _, subnet := range port.Networks {
				if !port.Gateway && own.Addr().Is4() && subnet.Addr().Is4() {
					nats = append(nats, &reach.NAT{Type: reach.SNAT, External: own.Addr(), Logical: subnet.Masked()})
				}
			}
		}
	}
	return nats
}

// without returns a copy of a router that lacks some ports and routes.
func without(now *reach.Router, ports []string, gone func(route row.UUID) bool) *reach.Router {
	router := *now
	router.Ports = slices.DeleteFunc(slices.Clone(now.Ports), func(port *reach.RouterPort) bool { return slices.Contains(ports, port.Name) })
	router.Routes = slices.DeleteFunc(slices.Clone(now.Routes), func(route *reach.Route) bool { return gone(route.Row) })
	return &router
}

// traceCleanup follows the traffic through a router with its leftovers, and without.
func (m *maker) traceCleanup(router *cloud.Router, removed leftovers) {
	after := paths.Suppose(m.Cloud)
	if now := after.Router(router.ID); now != nil {
		after.SetRouter(without(now, removed.ports, removed.holds))
		m.Trace(after.Through(router)...)
	}
}

// tracePlacing follows the traffic of the routers whose gateways move. Between chassis that both work, no path changes.
func (m *maker) tracePlacing(changed []*chassisList) {
	if len(changed) == 0 || !m.Cloud.Sources.SB.Current(row.PartHosting) {
		return
	}
	after := paths.Suppose(m.Cloud)
	var routers []*cloud.Router
	for _, list := range changed {
		to := m.Cloud.ChassisNamed(m.destination(list))
		for _, gateway := range list.gateways {
			host := reach.Host{State: reach.HostNone}
			switch {
			case to == nil:
			case !to.Reaches(gateway):
				host = reach.Host{State: reach.HostIsolated, Chassis: to.Name}
			case m.Cloud.CutOff(gateway.Network, to.Name) != nil:
				host = reach.Host{State: reach.HostCutOff, Chassis: to.Name}
			default:
				host = reach.Host{State: reach.HostUp, Chassis: to.Name}
			}
			// The router's VLAN interfaces move too, and need their own physical networks there.
			from := m.Cloud.HostNamed(gateway.Active)
			unlike := to != nil && from != nil && !slices.Equal(to.Physnets, from.Physnets)
			if unlike || host.State != after.Now.GatewayHost(gateway.Owner, gateway.Raw.Name).State {
				after.SetHost(gateway.Raw.Name, host)
				routers = append(routers, list.router)
			}
		}
	}
	m.Trace()
	for _, router := range slices.Compact(routers) {
		m.Trace(after.Through(router)...)
	}
}
