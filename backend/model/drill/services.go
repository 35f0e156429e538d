package drill

import (
	"cmp"
	"fmt"
	"iter"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Service is one thing that a tenant can lose.
type Service struct {
	Kind service.Kind
	ID   api.ID
	Name text.Name
	// Owner is its load balancer or router, if it has one.
	Owner api.ID
	// Address is that of a listener, or with port 0, of a floating IP.
	Address     netip.AddrPort
	Project     api.ID
	ProjectName text.Name

	// partNoun is what its parts are called.
	partNoun string
	parts    []*part
}

func (s *Service) String() string { return s.Name.String() }

// catalog names a snapshot's services, and cuts each into the parts that carry it.
type catalog struct{ cloud *cloud.Snapshot }

func servicesOf(snapshot *cloud.Snapshot, now service.View) iter.Seq[*Service] {
	return func(yield func(*Service) bool) {
		for offered := range service.All(now, snapshot) {
			for _, s := range (catalog{snapshot}).describe(offered) {
				if !yield(s) {
					return
				}
			}
		}
	}
}

func (c catalog) describe(offered service.Service) []*Service {
	switch offered.Kind {
	case service.KindListener:
		return []*Service{c.listener(offered)}
	case service.KindFloatingIP:
		return []*Service{c.floatingIP(offered)}
	case service.KindExternalPort:
		return []*Service{c.externalPort(offered.Group, offered.Port)}
	default:
		return c.waysOut(offered)
	}
}

// owned gives a service its project: the API's word, or else what Neutron noted on one of its ports.
func (c catalog) owned(s *Service, project, port api.ID) *Service {
	if project == "" && port != "" && c.cloud.NamesLoaded() {
		if found := c.cloud.Port(port); found != nil {
			project = found.Project
		}
	}
	s.Project = project
	if project != "" {
		s.ProjectName = c.cloud.Directory.ProjectName(project)
	}
	return s
}

func (c catalog) listener(offered service.Service) *Service {
	lb, address := c.cloud.Balancer(offered.Owner), offered.Target.Address
	s := &Service{Kind: offered.Kind, ID: lb.ID, Owner: lb.ID, Address: address, partNoun: "member"}
	s.Name = text.Name(fmt.Sprintf("%s %s", lb.Row(offered.Row).Protocol, address))
	if string(lb.Name) != lb.VIPs[0].Address.String() {
		s.Name = lb.Name + " " + s.Name
	}
	if listener := offered.Listener(lb); listener != nil {
		s.ID = listener.ID
	}
	for _, backend := range offered.InService() {
		s.parts = append(s.parts, &part{label: backend.String(), member: backend, ask: func(v *view) answer {
			return v.answerOf(offered.FollowBackend(v, backend, reach.AllClients), address.Addr().Is6())
		}})
	}
	return c.owned(s, lb.Project, lb.VIPs[0].Port)
}

func (c catalog) floatingIP(offered service.Service) *Service {
	ip := offered.FloatingIP
	s := &Service{Kind: offered.Kind, ID: ip.ID, Owner: offered.Owner, Address: offered.Target.Address}
	s.Name = text.Name(fmt.Sprintf("%s to %s", ip.Address, ip.Fixed))
	// Without rules, one port tells as much as all of them.
	offered.Target.Address, offered.Target.Protocol = netip.AddrPortFrom(ip.Address, 1), reach.TCP
	s.parts = []*part{{whole: true, ask: func(v *view) answer { return v.answerOf(offered.Follow(ruleless{v}), ip.Address.Is6()) }}}
	return c.owned(s, c.cloud.Router(offered.Owner).Project, ip.Port)
}

// waysOut has a part for each default route, since a path that only loses one of several still delivers everything.
func (c catalog) waysOut(offered service.Service) (services []*Service) {
	router := c.cloud.Router(offered.Owner)
	for _, six := range []bool{false, true} {
		s := &Service{Kind: offered.Kind, ID: router.ID, Owner: router.ID, Name: router.Name, partNoun: "uplink"}
		if six {
			s.Name += " (IPv6)"
		}
		for _, route := range router.Routes {
			if gateway := route.Gateway; gateway != nil && route.Default() && route.Prefix.Addr().Is6() == six && gateway.Peered != cloud.No {
				s.parts = append(s.parts, &part{label: gateway.Name.String(), ask: func(v *view) answer { return v.uplink(router, route) }})
			}
		}
		var port api.ID
		if at := slices.IndexFunc(router.Interfaces, func(inside cloud.Interface) bool {
			return inside.Raw != nil && slices.ContainsFunc(inside.Addresses, func(subnet netip.Prefix) bool { return subnet.Addr().Is6() == six })
		}); at >= 0 && len(router.Gateways) > 0 {
			id, _ := row.RouterPortID(router.Interfaces[at].Raw.Name)
			port = api.ID(id)
			s.parts = append(s.parts, &part{whole: true, ask: func(v *view) answer { return v.answerOf(offered.Follow(v), six) }})
		}
		services = append(services, c.owned(s, router.Project, port))
	}
	return services
}

func (c catalog) externalPort(group *cloud.ExternalGroup, port *cloud.ExternalPort) *Service {
	s := &Service{Kind: service.KindExternalPort, ID: port.ID, Owner: group.Router, Name: port.Name + " on " + group.NetworkName}
	s.parts = []*part{{whole: true, ask: func(v *view) answer {
		switch host := v.Host(port.ID); host.State {
		case reach.HostUp:
			return only(reach.Delivered, "")
		case reach.HostUnknown:
			return only(reach.Unknown, fmt.Sprintf("nothing shows that %s would take it over", cmp.Or(host.Chassis, "a chassis")))
		case reach.HostReleased:
			return only(reach.Dropped, fmt.Sprintf("%s is left with no live tunnel, and releases it", host.Chassis))
		default:
			return only(reach.Dropped, fmt.Sprintf("it has no standby for %s", host.Chassis))
		}
	}}}
	return c.owned(s, port.Project, "")
}
