package drill

import (
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// view is the evaluator's cloud after a failure and OVN's answer to it. It notes what a walk depends on.
type view struct {
	*cloud.View
	cloud   *cloud.Snapshot
	failure Failure
	tunnels *cloud.Tunnels
	// groups holds the group of each external port.
	groups map[api.ID]*cloud.ExternalGroup
	// upstreams lists the next hops of the default routes on each external network.
	upstreams map[api.ID][]netip.Addr

	dependencies
	// movedTo lists the chassis that took over something on the paths just walked.
	movedTo []text.Name
}

func newView(snapshot *cloud.Snapshot) *view {
	v := &view{View: snapshot.View(), cloud: snapshot, tunnels: snapshot.Tunnels(), groups: map[api.ID]*cloud.ExternalGroup{}, upstreams: map[api.ID][]netip.Addr{}}
	for _, group := range snapshot.External {
		for _, port := range group.Ports {
			v.groups[port.ID] = group
		}
	}
	for gateway := range snapshot.Gateways() {
		for _, route := range gateway.Routes {
			v.upstreams[gateway.Network] = including(v.upstreams[gateway.Network], route.NextHop)
		}
	}
	return v
}

func including[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// dependencies is what an answer depended on.
type dependencies struct {
	peers []netip.Addr
	// gateways and ports are those that a chassis was asked for.
	gateways, ports []hosted
}

type hosted struct {
	chassis text.Name
	// id is the switch port's, or that of the router whose port is named.
	id   api.ID
	port string
}

func (l dependencies) dependencyList() (all []dependency) {
	for _, peer := range l.peers {
		all = append(all, dependency{peer: peer})
	}
	for _, on := range slices.Concat(l.gateways, l.ports) {
		all = append(all, dependency{chassis: on.chassis})
	}
	return all
}

// record asks a question, and returns what the answer depended on.
func (v *view) record(ask func(*view) answer) (answer, dependencies) {
	v.dependencies = dependencies{}
	told := ask(v)
	return told, v.dependencies
}

func (v *view) dependOnPeer(peer netip.Addr) (lost bool) {
	if peer.IsValid() {
		v.peers = including(v.peers, peer)
	}
	return peer.IsValid() && peer == v.failure.Peer
}

func (v *view) dependOnHost(list *[]hosted, host reach.Host, id api.ID, port string) (lost bool) {
	if host.State == reach.HostUp || host.State == reach.HostUnknown {
		*list = including(*list, hosted{host.Chassis, id, port})
	}
	return v.failure.takes(host.Chassis)
}

func (v *view) Host(port api.ID) reach.Host {
	host := v.View.Host(port)
	if host.Parent != "" { // the walk asks next about the port that holds the address
		return host
	}
	lost := v.dependOnHost(&v.ports, host, port, "")
	switch group := v.groups[port]; {
	case group != nil:
		router := v.cloud.Router(group.Router)
		if router != nil && !slices.ContainsFunc(router.Gateways, func(g *cloud.Gateway) bool { return g.Group == group.Raw }) {
			router = nil // OVN watches tunnels to compute hosts only for a router's own group
		}
		return v.place(host, router, group.Ranks, &v.ports, hosted{id: port})
	case lost:
		host.State = reach.HostDown
	}
	return host
}

func (v *view) GatewayHost(id api.ID, port string) reach.Host {
	host := v.View.GatewayHost(id, port)
	v.dependOnHost(&v.gateways, host, id, port)
	if host.Chassis == "" {
		return host
	}
	router := v.cloud.Router(id)
	gateway := router.Gateways[slices.IndexFunc(router.Gateways, func(g *cloud.Gateway) bool { return g.Raw != nil && g.Raw.Name == port })]
	ranks := gateway.Ranks
	if router.Pinned != "" {
		ranks = nil // Neutron moves it, but only once the chassis has been deleted
	} else if v.failure.Moved != nil && v.failure.Moved(gateway) != "" {
		ranks = []cloud.Rank{{Chassis: v.failure.Moved(gateway)}}
	}
	host = v.place(host, router, ranks, &v.gateways, hosted{id: id, port: port})
	switch {
	case host.State != reach.HostUp || host.Chassis == gateway.Active:
	case !v.cloud.HostNamed(host.Chassis).Reaches(gateway):
		host.State = reach.HostIsolated
	case v.cloud.CutOff(gateway.Network, host.Chassis) != nil:
		host.State = reach.HostCutOff
	}
	return host
}

// place says where what a list places runs after the failure. It adds to used the chassis whose tunnel the holder needs.
func (v *view) place(host reach.Host, router *cloud.Router, ranks []cloud.Rank, used *[]hosted, what hosted) reach.Host {
	lost := v.failure.takes(host.Chassis)
	if lost {
		next := v.cloud.Successor(ranks, v.failure.Chassis...)
		switch {
		case next == nil:
			return reach.Host{State: reach.HostDown, Chassis: host.Chassis}
		case !next.Running():
			return reach.Host{State: reach.HostUnknown, Chassis: next.Name}
		}
		host = reach.Host{State: reach.HostUp, Chassis: next.Name}
	}
	// An evacuation takes its chassis off the lists in which another would be left without a tunnel.
	if host.State == reach.HostUp && v.failure.Moved == nil {
		_, what.chassis = v.tunnels.Keeps(router, ranks, host.Chassis)
		if what.chassis != "" {
			*used = including(*used, what)
		}
		if lost || v.failure.takes(what.chassis) {
			host.State = v.stateWithoutTunnels(router, ranks, host.Chassis)
		}
	}
	if lost && host.State == reach.HostUp {
		v.movedTo = including(v.movedTo, host.Chassis)
	}
	return host
}

func (v *view) stateWithoutTunnels(router *cloud.Router, ranks []cloud.Rank, holder text.Name) reach.HostState {
	switch keeps, _ := v.tunnels.Keeps(router, ranks, holder, v.failure.Chassis...); keeps {
	case cloud.Yes:
		return reach.HostUp
	case cloud.No:
		return reach.HostReleased
	default:
		return reach.HostUnknown
	}
}

// Session leaves the status of a session whose gateway is lost as it was, as OVN does: nothing is left to change it.
func (v *view) Session(port string, peer netip.Addr) reach.BFDState {
	if v.dependOnPeer(peer) {
		return reach.BFDDown
	}
	return v.View.Session(port, peer)
}

func (v *view) Peer(network api.ID, address netip.Addr) reach.BFDState {
	if v.dependOnPeer(address) {
		return reach.BFDDown
	}
	return v.View.Peer(network, address)
}

// cutOff reports whether no upstream router is left to bring a network its traffic from outside. A walk starts after that.
func (v *view) cutOff(network api.ID, six bool) bool {
	left, lost := 0, 0
	for _, hop := range v.upstreams[network] {
		switch {
		case hop.Is6() != six:
		case v.dependOnPeer(hop):
			lost++
		default:
			left++
		}
	}
	return lost > 0 && left == 0
}

// ruleless is a view without security groups. A floating IP that admits no one is still its server's way out.
type ruleless struct{ *view }

func (ruleless) Group(name string) *reach.Group { return &reach.Group{Name: name} }
