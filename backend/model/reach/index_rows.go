package reach

import "net/netip"

// Each search here returns the rows that may fit, in their own order: a short list whole, and a long one by its index.
// The caller tests each row.

type portIndex struct {
	bySubnet prefixIndex
	byName   map[string]*RouterPort
	gateways []*RouterPort
}

var portIndexes = indexes[*RouterPort, portIndex]{build: func(ports []*RouterPort) *portIndex {
	x := &portIndex{byName: make(map[string]*RouterPort, len(ports))}
	var subnets []prefixAt
	for i, port := range ports {
		for _, subnet := range port.Networks {
			subnets = append(subnets, prefixAt{subnet, i})
		}
		x.byName[port.Name] = port
		if port.Gateway {
			x.gateways = append(x.gateways, port)
		}
	}
	x.bySubnet = newPrefixIndex(subnets)
	return x
}}

func (r *Router) port(name string) *RouterPort {
	if x := portIndexes.of(r.Ports); x != nil {
		return x.byName[name]
	}
	for _, port := range r.Ports {
		if port.Name == name {
			return port
		}
	}
	return nil
}

// portsFor finds the ports with a subnet that holds the address. The class may be nil.
func (r *Router) portsFor(address netip.Addr, c *class) []*RouterPort {
	if x := portIndexes.of(r.Ports); x != nil {
		return pick(r.Ports, x.bySubnet.holding(address, c))
	}
	return r.Ports
}

func (r *Router) gatewayPorts() []*RouterPort {
	if x := portIndexes.of(r.Ports); x != nil {
		return x.gateways
	}
	return r.Ports
}

type routeIndex struct{ byDestination, bySource prefixIndex }

var routeIndexes = indexes[*Route, routeIndex]{build: func(routes []*Route) *routeIndex {
	var destinations, sources []prefixAt
	for i, route := range routes {
		if route.BySource {
			sources = append(sources, prefixAt{route.Prefix, i})
		} else {
			destinations = append(destinations, prefixAt{route.Prefix, i})
		}
	}
	return &routeIndex{newPrefixIndex(destinations), newPrefixIndex(sources)}
}}

func (w *walk) routesFor(h header, r *Router) []*Route {
	if x := routeIndexes.of(r.Routes); x != nil {
		byDestination := x.byDestination.holding(h.Destination.Addr(), w.classOf(h, destination))
		return pick(r.Routes, byDestination.and(x.bySource.holding(h.Source.Addr(), w.classOf(h, source))))
	}
	return r.Routes
}

type natIndex struct {
	byExternal map[netip.Addr][]*NAT
	byLogical  prefixIndex
}

var natIndexes = indexes[*NAT, natIndex]{build: func(nats []*NAT) *natIndex {
	x := &natIndex{byExternal: map[netip.Addr][]*NAT{}}
	logical := make([]prefixAt, len(nats))
	for i, nat := range nats {
		x.byExternal[nat.External], logical[i] = append(x.byExternal[nat.External], nat), prefixAt{nat.Logical, i}
	}
	x.byLogical = newPrefixIndex(logical)
	return x
}}

// natsAt finds the rows with this external address.
func (r *Router) natsAt(external netip.Addr) []*NAT {
	if x := natIndexes.of(r.NATs); x != nil {
		return x.byExternal[external]
	}
	return r.NATs
}

// natsFor finds the rows whose logical prefix holds the address. The class may be nil.
func (r *Router) natsFor(logical netip.Addr, c *class) []*NAT {
	if x := natIndexes.of(r.NATs); x != nil {
		return pick(r.NATs, x.byLogical.holding(logical, c))
	}
	return r.NATs
}

type backendIndex map[netip.AddrPort]positions

var backendIndexes = indexes[Backend, backendIndex]{build: func(backends []Backend) *backendIndex {
	x := make(backendIndex, len(backends))
	for i, backend := range backends {
		x[backend.Address] = append(x[backend.Address], i)
	}
	return &x
}}

// backendsAt finds the backends with this address, or all of them for an address that is not set.
func (f *Frontend) backendsAt(address netip.AddrPort) []Backend {
	if !address.IsValid() {
		return f.Backends
	}
	if x := backendIndexes.of(f.Backends); x != nil {
		return pick(f.Backends, (*x)[address])
	}
	return f.Backends
}

type frontendIndex struct {
	byEndpoint map[netip.AddrPort]positions
	addresses  map[netip.Addr]bool
}

var frontendIndexes = indexes[Frontend, frontendIndex]{build: func(frontends []Frontend) *frontendIndex {
	x := &frontendIndex{map[netip.AddrPort]positions{}, map[netip.Addr]bool{}}
	for i, frontend := range frontends {
		x.byEndpoint[frontend.Address], x.addresses[frontend.Address.Addr()] = append(x.byEndpoint[frontend.Address], i), true
	}
	return x
}}

// frontendsFor finds the frontends for an address and port, and for every port of that address.
func (b *Balancer) frontendsFor(to netip.AddrPort) []Frontend {
	if x := frontendIndexes.of(b.Frontends); x != nil {
		return pick(b.Frontends, x.byEndpoint[to].and(x.byEndpoint[netip.AddrPortFrom(to.Addr(), 0)]))
	}
	return b.Frontends
}

// serves reports whether the row has a frontend at the address, on any port.
func (b *Balancer) serves(address netip.Addr) bool {
	if x := frontendIndexes.of(b.Frontends); x != nil {
		return x.addresses[address]
	}
	for i := range b.Frontends {
		if b.Frontends[i].Address.Addr() == address {
			return true
		}
	}
	return false
}
