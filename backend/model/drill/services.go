package drill

import (
	"cmp"
	"fmt"
	"iter"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// ServiceKind is a kind of thing that a tenant can lose. The values appear in JSON.
type ServiceKind string

// The kinds of service.
const (
	Listener     ServiceKind = "listener" // at one address; a port forwarding counts as one
	FloatingIP   ServiceKind = "floatingip"
	WayOut       ServiceKind = "router" // in one address family
	ExternalPort ServiceKind = "external-port"
)

// Noun names the kind in prose.
func (k ServiceKind) Noun() string {
	return map[ServiceKind]string{Listener: "listener", FloatingIP: "floating IP", WayOut: "way out", ExternalPort: "external port"}[k]
}

// Service is one thing that a tenant can lose.
type Service struct {
	Kind ServiceKind
	ID   api.ID
	Name text.Name
	// Owner is its load balancer or router, if it has one.
	Owner api.ID
	// Address is that of a listener, or with port 0, of a floating IP.
	Address     netip.AddrPort
	Project     api.ID
	ProjectName text.Name

	// part is the noun for its strands.
	part    string
	strands []*strand
}

func (s *Service) String() string { return s.Name.String() }

// catalog lists a snapshot's services.
type catalog struct{ cloud *cloud.Snapshot }

func servicesOf(snapshot *cloud.Snapshot) iter.Seq[*Service] {
	c := catalog{snapshot}
	return func(yield func(*Service) bool) {
		each := func(services []*Service) bool {
			return !slices.ContainsFunc(services, func(s *Service) bool { return !yield(s) })
		}
		for _, lb := range snapshot.Balancers {
			if !each(c.listeners(lb)) {
				return
			}
		}
		for _, router := range snapshot.Routers {
			if router.Running() && (!each(c.waysOut(router)) || !each(c.floatingIPs(router))) {
				return
			}
		}
		for _, group := range snapshot.External {
			if !each(c.externalPorts(group)) {
				return
			}
		}
	}
}

// owned gives a service its project: the API's word, or else what Neutron noted on one of its ports.
func (c catalog) owned(s *Service, project, port api.ID) *Service {
	if project == "" && port != "" && c.cloud.NamesLoaded() {
		if found := c.cloud.Port(port); found != nil {
			project = found.Project
		}
	}
	if s.Project = project; project != "" {
		s.ProjectName = c.cloud.Directory.ProjectName(project)
	}
	return s
}

func (c catalog) listeners(lb *cloud.Balancer) (services []*Service) {
	for _, r := range lb.Rows {
		for _, frontend := range r.Frontends {
			at := slices.IndexFunc(lb.VIPs, func(vip cloud.VIP) bool { return vip.Address == frontend.VIP.Addr() })
			if at < 0 {
				continue
			}
			s := &Service{Kind: Listener, ID: lb.ID, Owner: lb.ID, Address: frontend.VIP, part: "member"}
			if s.Name = text.Name(fmt.Sprintf("%s %s %s", string(lb.Name), r.Protocol, frontend.VIP)); string(lb.Name) == lb.VIPs[0].Address.String() {
				s.Name = text.Name(fmt.Sprintf("%s %s", r.Protocol, frontend.VIP))
			}
			for _, listener := range lb.Listeners {
				if listener.Row == r && listener.Port == frontend.VIP.Port() {
					s.ID = listener.ID
				}
			}
			for _, backend := range frontend.Backends {
				question := reach.Service{
					Network: lb.VIPs[at].Network, Address: frontend.VIP, Protocol: reach.ProtocolNamed(r.Protocol), Backend: backend.Address,
				}
				if backend.Traffic != cloud.No {
					s.strands = append(s.strands, &strand{label: backend.Address.String(), ask: func(v *view) answer {
						return v.answerOf(reach.Clients(v, question), question.Address.Addr().Is6())
					}})
				}
			}
			services = append(services, c.owned(s, lb.Project, lb.VIPs[0].Port))
		}
	}
	return services
}

// floatingIPs leaves out those of load balancers, which are listeners' addresses.
func (c catalog) floatingIPs(router *cloud.Router) (services []*Service) {
	for _, ip := range router.FloatingIPs {
		if ip.Balancer != "" {
			continue
		}
		s := &Service{Kind: FloatingIP, ID: ip.ID, Owner: router.ID, Address: netip.AddrPortFrom(ip.Address, 0)}
		s.Name = text.Name(fmt.Sprintf("%s to %s", ip.Address, ip.Fixed))
		question := reach.Service{Network: ip.Network, Address: netip.AddrPortFrom(ip.Address, 1), Protocol: reach.TCP}
		s.strands = []*strand{{whole: true, ask: func(v *view) answer { return v.answerOf(reach.Clients(ruleless{v}, question), ip.Address.Is6()) }}}
		services = append(services, c.owned(s, router.Project, ip.Port))
	}
	return services
}

// waysOut has a strand for each default route, since a path that only loses one of several still delivers everything.
func (c catalog) waysOut(router *cloud.Router) (services []*Service) {
	for _, six := range []bool{false, true} {
		s := &Service{Kind: WayOut, ID: router.ID, Owner: router.ID, Name: router.Name, part: "uplink"}
		if six {
			s.Name += " (IPv6)"
		}
		for _, route := range router.Routes {
			if gateway := route.Gateway; gateway != nil && route.Default() && route.Prefix.Addr().Is6() == six && gateway.Peered != cloud.No {
				s.strands = append(s.strands, &strand{label: gateway.Name.String(), ask: func(v *view) answer { return v.uplink(router, route) }})
			}
		}
		var port api.ID
		if at := slices.IndexFunc(router.Interfaces, func(inside cloud.Interface) bool {
			return inside.Raw != nil && slices.ContainsFunc(inside.Addresses, func(subnet netip.Prefix) bool { return subnet.Addr().Is6() == six })
		}); at >= 0 && len(router.Gateways) > 0 {
			port = api.ID(strings.TrimPrefix(router.Interfaces[at].Raw.Name, "lrp-"))
			s.strands = append(s.strands, &strand{whole: true, ask: func(v *view) answer { return v.answerOf(reach.Exits(v, router.ID), six) }})
		}
		services = append(services, c.owned(s, router.Project, port))
	}
	return services
}

func (c catalog) externalPorts(group *cloud.ExternalGroup) (services []*Service) {
	for _, port := range group.Ports {
		s := &Service{Kind: ExternalPort, ID: port.ID, Owner: group.Router, Name: port.Name + " on " + group.NetworkName}
		s.strands = []*strand{{whole: true, ask: func(v *view) answer {
			switch host := v.Host(port.ID); host.State {
			case reach.HostUp:
				return only(reach.Delivered, "")
			case reach.HostUnknown:
				return only(reach.Unknown, fmt.Sprintf("nothing shows that %s would take it over", cmp.Or(host.Chassis, "a chassis")))
			default:
				return only(reach.Dropped, fmt.Sprintf("it has no standby for %s", host.Chassis))
			}
		}}}
		services = append(services, c.owned(s, port.Project, ""))
	}
	return services
}
