// Package service has the one list of what a cloud offers its tenants: listeners, floating IPs, ways out and external
// ports. It follows them on any [View] of the cloud, and compares two answers. It is pure.
//
// A [Follower] keeps the answers for the cloud as it is. Previews and drills bring views of their own.
package service

import (
	"iter"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/ovn/row"
)

// View is a cloud as it is, or as an edit or a failure would leave it.
type View interface {
	reach.Cloud
	// Rows returns the rows of a load balancer, attached or not.
	Rows(balancer api.ID) []*reach.Balancer
}

// Kind is a kind of service. The values appear in JSON.
type Kind string

// The kinds of service.
const (
	KindListener     Kind = "listener" // at one address; a port forwarding counts as one
	KindFloatingIP   Kind = "floatingip"
	KindWayOut       Kind = "router"
	KindExternalPort Kind = "external-port"
)

// Kinds lists them all.
var Kinds = []Kind{KindListener, KindFloatingIP, KindWayOut, KindExternalPort}

// Noun names the kind in prose.
func (k Kind) Noun() string {
	return map[Kind]string{KindListener: "listener", KindFloatingIP: "floating IP", KindWayOut: "outbound access of router", KindExternalPort: "external port"}[k]
}

// Service is one thing that a tenant can lose.
type Service struct {
	Kind Kind
	// Owner is its load balancer or router, if it has one.
	Owner api.ID
	// Target is what the clients of a listener or a floating IP connect to.
	Target reach.Service

	// Row and Backends are a listener's.
	Row      row.UUID
	Backends []Backend
	// FloatingIP is set for that kind, and Port and Group for an external port.
	FloatingIP *cloud.FloatingIP
	Port       *cloud.ExternalPort
	Group      *cloud.ExternalGroup
}

// Backend is one destination of a listener.
type Backend struct {
	Address netip.AddrPort
	// LeftOut is whether northd sends it nothing, because its probe fails or it has no mapping.
	LeftOut bool
}

// All yields every service of a cloud.
func All(view View, snapshot *cloud.Snapshot) iter.Seq[Service] {
	return func(yield func(Service) bool) {
		each := func(services []Service) bool {
			return !slices.ContainsFunc(services, func(s Service) bool { return !yield(s) })
		}
		for _, lb := range snapshot.Balancers {
			if !each(OfBalancer(view, lb.ID, lb.VIPs)) {
				return
			}
		}
		for _, router := range snapshot.Routers {
			if !each(OfRouter(view, router)) {
				return
			}
		}
		for _, group := range snapshot.External {
			for i := range group.Ports {
				if !yield(Service{Kind: KindExternalPort, Owner: group.Router, Port: &group.Ports[i], Group: group}) {
					return
				}
			}
		}
	}
}

// OfBalancer lists what a load balancer or a port forwarding answers on in a view: each listener, at each address.
func OfBalancer(view View, id api.ID, vips []cloud.VIP) []Service {
	var services []Service
	for _, r := range view.Rows(id) {
		for _, frontend := range r.Frontends {
			at := slices.IndexFunc(vips, func(vip cloud.VIP) bool { return vip.Address == frontend.Address.Addr() })
			if at < 0 {
				continue
			}
			s := Service{
				Kind: KindListener, Owner: id, Row: r.Row, Backends: make([]Backend, len(frontend.Backends)),
				Target: reach.Service{Network: vips[at].Network, Address: frontend.Address, Protocol: r.Protocol},
			}
			for i, backend := range frontend.Backends {
				s.Backends[i] = Backend{backend.Address, frontend.Monitored && leftOut(view.Probe(r, backend))}
			}
			services = append(services, s)
		}
	}
	return services
}

func leftOut(probe reach.Probe) bool {
	return probe == reach.ProbeOffline || probe == reach.ProbeUnmapped
}

// OfRouter lists a router's way out and its floating IPs. Those of load balancers are listeners' addresses instead.
func OfRouter(view View, router *cloud.Router) []Service {
	if !router.Running() {
		return nil
	}
	services := []Service{{Kind: KindWayOut, Owner: router.ID}}
	for _, ip := range router.FloatingIPs {
		if BalancerBehind(view, ip) == "" {
			services = append(services, Service{Kind: KindFloatingIP, Owner: router.ID, Target: FloatingTarget(ip), FloatingIP: ip})
		}
	}
	return services
}

// Through lists all that crosses a router: its own services, and those of the load balancers that are attached to it.
func Through(view View, snapshot *cloud.Snapshot, router *cloud.Router) []Service {
	services := OfRouter(view, router)
	for _, id := range slices.Concat(router.Balancers, router.Forwardings) {
		if lb := snapshot.Balancer(id); lb != nil {
			services = append(services, OfBalancer(view, id, lb.VIPs)...)
		}
	}
	return services
}

// FloatingTarget asks whether any outside client gets through to a floating IP, on any port.
func FloatingTarget(ip *cloud.FloatingIP) reach.Service {
	return reach.Service{Network: ip.Network, Address: netip.AddrPortFrom(ip.Address, 0)}
}

// BalancerBehind returns the id of the load balancer whose VIP a floating IP leads to, if there is one.
func BalancerBehind(view reach.Cloud, ip *cloud.FloatingIP) api.ID {
	for _, balancer := range slices.Concat(view.BalancersOf(ip.Port), view.Balancers(ip.Owner, ip.Address)) {
		if !balancer.Forwarding {
			return balancer.ID
		}
	}
	return ""
}

// Follow says who gets through to a listener or a floating IP, or where a way out leads.
// An external port has no path of its own: ask the view for its host.
func (s Service) Follow(view reach.Cloud) reach.Shares {
	if s.Kind == KindWayOut {
		return reach.Exits(view, s.Owner)
	}
	return reach.Clients(view, s.Target)
}

// FollowBackend says who gets through to one backend of a listener, whatever its probe says.
func (s Service) FollowBackend(view reach.Cloud, backend netip.AddrPort, among reach.Among) reach.Shares {
	s.Target.Backend, s.Target.Among = backend, among
	return s.Follow(view)
}

// InService lists the backends of a listener that get connections.
func (s Service) InService() []netip.AddrPort {
	var addresses []netip.AddrPort
	for _, backend := range s.Backends {
		if !backend.LeftOut {
			addresses = append(addresses, backend.Address)
		}
	}
	return addresses
}

// Listener returns the listener of a load balancer that the service belongs to, or nil.
func (s Service) Listener(lb *cloud.Balancer) *cloud.Listener {
	for _, listener := range lb.Listeners {
		if s.isOf(listener.Row, listener.Port) {
			return listener
		}
	}
	return nil
}

func (s Service) isOf(r *cloud.Row, port uint16) bool {
	return r != nil && r.Raw.UUID == s.Row && s.Target.Address.Port() == port
}

// VIP returns the address of a load balancer that the service is at.
func (s Service) VIP(vips []cloud.VIP) cloud.VIP {
	return vips[slices.IndexFunc(vips, func(vip cloud.VIP) bool { return vip.Address == s.Target.Address.Addr() })]
}
