// Package paths traces a cloud as it is and as an edit or a remedy would leave it, and says who loses or gains a path.
package paths

import (
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/service"
)

// WhatIf is a cloud with some parts replaced. Now is the cloud as it is.
type WhatIf struct {
	Now
	snapshot *cloud.Snapshot
	rows     map[api.ID][]Row // by load balancer
	probed   map[probe]bool
	routers  map[api.ID]*reach.Router
	hosts    map[string]reach.Host // by router port
	plugs    map[api.ID]*reach.Port
}

// Now names the embedded cloud.
type Now = service.View

// Row is a load balancer's row, with the networks and routers that it is attached to.
type Row struct {
	*reach.Balancer
	VIPPort api.ID
	Holders []api.ID
}

type probe struct {
	balancer api.ID
	protocol reach.Protocol
	backend  netip.AddrPort
}

// Suppose starts with nothing replaced.
func Suppose(snapshot *cloud.Snapshot) *WhatIf {
	return &WhatIf{
		Now: snapshot.View(), snapshot: snapshot, rows: map[api.ID][]Row{}, probed: map[probe]bool{},
		routers: map[api.ID]*reach.Router{}, hosts: map[string]reach.Host{}, plugs: map[api.ID]*reach.Port{},
	}
}

// RowsOf returns copies of a load balancer's rows as they are.
func (w *WhatIf) RowsOf(lb *cloud.Balancer) []Row {
	if len(lb.VIPs) == 0 {
		return nil
	}
	var rows []Row
	for _, balancer := range w.Now.Rows(lb.ID) {
		r := lb.Row(balancer.Row)
		rows = append(rows, Row{new(*balancer), lb.VIPs[0].Port, slices.Concat(r.Networks, r.Routers)})
	}
	return rows
}

// SetRows replaces all the rows of a load balancer.
func (w *WhatIf) SetRows(id api.ID, rows []Row) { w.rows[id] = rows }

// ProbeAfresh has a backend judged by its port's state, as a probe that has yet to start would judge it.
func (w *WhatIf) ProbeAfresh(id api.ID, protocol api.Protocol, backend netip.AddrPort) {
	w.probed[probe{id, reach.ProtocolNamed(protocol), backend}] = true
}

// SetRouter replaces a router. Ports that it does not have today are plugged in.
func (w *WhatIf) SetRouter(router *reach.Router) {
	w.routers[router.ID] = router
	for _, port := range router.Ports {
		if port.Peer != "" && w.Now.Port(port.Peer) == nil {
			w.plugs[port.Peer] = &reach.Port{ID: port.Peer, Network: port.Network, Type: reach.PortRouter}
		}
	}
}

// SetHost moves a gateway.
func (w *WhatIf) SetHost(routerPort string, host reach.Host) { w.hosts[routerPort] = host }

func (w *WhatIf) replaced(now []*reach.Balancer, fits func(Row) bool) []*reach.Balancer {
	balancers := slices.DeleteFunc(slices.Clone(now), func(balancer *reach.Balancer) bool {
		_, replaced := w.rows[balancer.ID]
		return replaced
	})
	for _, rows := range w.rows {
		for _, r := range rows {
			if fits(r) {
				balancers = append(balancers, r.Balancer)
			}
		}
	}
	return balancers
}

// Rows implements service.View.
func (w *WhatIf) Rows(id api.ID) []*reach.Balancer {
	return w.replaced(w.Now.Rows(id), func(r Row) bool { return r.ID == id })
}

// Balancers implements reach.Cloud.
func (w *WhatIf) Balancers(holder api.ID, address netip.Addr) []*reach.Balancer {
	return w.replaced(w.Now.Balancers(holder, address), func(r Row) bool { return slices.Contains(r.Holders, holder) })
}

// BalancersOf implements reach.Cloud.
func (w *WhatIf) BalancersOf(vipPort api.ID) []*reach.Balancer {
	return w.replaced(w.Now.BalancersOf(vipPort), func(r Row) bool { return r.VIPPort == vipPort })
}

// Probe implements reach.Cloud.
func (w *WhatIf) Probe(balancer *reach.Balancer, backend reach.Backend) reach.Probe {
	if !w.probed[probe{balancer.ID, balancer.Protocol, backend.Address}] {
		return w.Now.Probe(balancer, backend)
	}
	switch port, host := w.Port(backend.Port), w.Host(backend.Port).State; {
	case port == nil:
		return reach.ProbeUnmapped
	case port.Disabled || host == reach.HostNone || host == reach.HostDown:
		return reach.ProbeOffline
	}
	return reach.ProbeAbsent
}

// Port implements reach.Cloud.
func (w *WhatIf) Port(id api.ID) *reach.Port {
	if plug := w.plugs[id]; plug != nil {
		return plug
	}
	return w.Now.Port(id)
}

// Router implements reach.Cloud.
func (w *WhatIf) Router(id api.ID) *reach.Router {
	if router := w.routers[id]; router != nil {
		return router
	}
	return w.Now.Router(id)
}

// GatewaysAt implements reach.Cloud.
func (w *WhatIf) GatewaysAt(network api.ID, address netip.Addr) []*reach.Router {
	routers := slices.DeleteFunc(slices.Clone(w.Now.GatewaysAt(network, address)), func(router *reach.Router) bool { return w.routers[router.ID] != nil })
	for _, router := range w.routers {
		if slices.ContainsFunc(router.Ports, func(port *reach.RouterPort) bool { return port.Gateway && port.Network == network }) {
			routers = append(routers, router)
		}
	}
	return routers
}

// GatewayHost implements reach.Cloud.
func (w *WhatIf) GatewayHost(router api.ID, port string) reach.Host {
	if host, moved := w.hosts[port]; moved {
		return host
	}
	return w.Now.GatewayHost(router, port)
}

// Session implements reach.Cloud. Nothing shows whether a session that does not exist yet will come up.
func (w *WhatIf) Session(routerPort string, peer netip.Addr) reach.BFDState {
	if bfd := w.Now.Session(routerPort, peer); bfd != reach.BFDNone || len(w.routers) == 0 {
		return bfd
	}
	return reach.BFDUnknown
}
