package drill

import (
	"net/netip"
	"slices"

	"ovnsight/backend/api"
	"ovnsight/backend/cloud"
	"ovnsight/backend/reach"
	"ovnsight/backend/text"
)

// view is the evaluator's cloud after a failure and OVN's answer to it. It notes what a walk leans on.
type view struct {
	reach.Cloud
	cloud   *cloud.Snapshot
	failure Failure
	// groups holds the group of each external port.
	groups map[api.ID]*cloud.ExternalGroup
	// upstreams lists the next hops of the default routes on each external network.
	upstreams map[api.ID][]netip.Addr

	supports []support
	// movedTo lists the chassis that took over something on the paths just walked.
	movedTo []text.Name
}

func newView(snapshot *cloud.Snapshot) *view {
	v := &view{Cloud: snapshot.Reach(), cloud: snapshot, groups: map[api.ID]*cloud.ExternalGroup{}, upstreams: map[api.ID][]netip.Addr{}}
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

// record asks a question, and returns what the answer leaned on.
func (v *view) record(ask func(*view) answer) (answer, []support) {
	v.supports = v.supports[:0]
	return ask(v), slices.Clone(v.supports)
}

func (v *view) leanOnPeer(peer netip.Addr) (lost bool) {
	if peer.IsValid() {
		v.supports = including(v.supports, support{peer: peer})
	}
	return peer.IsValid() && peer == v.failure.Peer
}

func (v *view) leanOnHost(host reach.Host) (lost bool) {
	if host.State == reach.HostUp || host.State == reach.HostUnknown {
		v.supports = including(v.supports, support{chassis: host.Chassis})
	}
	return v.failure.takes(host.Chassis)
}

func (v *view) Host(port api.ID) reach.Host {
	host := v.Cloud.Host(port)
	switch {
	case host.Parent != "": // the walk asks next about the port that holds the address
	case !v.leanOnHost(host):
	case v.groups[port] != nil:
		return v.failOver(host, v.groups[port].Ranks)
	default:
		host.State = reach.HostDown
	}
	return host
}

func (v *view) GatewayHost(id api.ID, port string) reach.Host {
	host := v.Cloud.GatewayHost(id, port)
	if !v.leanOnHost(host) {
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
	if host = v.failOver(host, ranks); host.State == reach.HostUp && !v.cloud.HostNamed(host.Chassis).Reaches(gateway) {
		host.State = reach.HostIsolated
	}
	return host
}

func (v *view) failOver(from reach.Host, ranks []cloud.Rank) reach.Host {
	next := v.cloud.Successor(ranks, v.failure.Chassis...)
	switch {
	case next == nil:
		return reach.Host{State: reach.HostDown, Chassis: from.Chassis}
	case !next.Running():
		return reach.Host{State: reach.HostUnknown, Chassis: next.Name}
	}
	v.movedTo = including(v.movedTo, next.Name)
	return reach.Host{State: reach.HostUp, Chassis: next.Name}
}

// Session leaves the status of a session whose gateway is lost as it was, as OVN does: nothing is left to change it.
func (v *view) Session(port string, peer netip.Addr) reach.Pulse {
	if v.leanOnPeer(peer) {
		return reach.PulseDown
	}
	return v.Cloud.Session(port, peer)
}

func (v *view) Peer(network api.ID, address netip.Addr) reach.Pulse {
	if v.leanOnPeer(address) {
		return reach.PulseDown
	}
	return v.Cloud.Peer(network, address)
}

// cutOff reports whether no upstream router is left to bring a network its traffic from outside. A walk starts after that.
func (v *view) cutOff(network api.ID, six bool) bool {
	left, lost := 0, 0
	for _, hop := range v.upstreams[network] {
		switch {
		case hop.Is6() != six:
		case v.leanOnPeer(hop):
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
