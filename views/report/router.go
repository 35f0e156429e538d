package report

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
)

// OnlyNeutron reports whether Neutron's word is all that there is to judge a router by.
func OnlyNeutron(r *check.Router) bool {
	return r.Health == cloud.Unknown && r.Raw == nil && r.Asked != nil
}

// Neutron is a router's state there.
func Neutron(r *check.Router) string {
	if !r.Asked.Enabled {
		return "disabled"
	}
	return "enabled"
}

// RouterSummary gives the reason for its health, or failing that, what Neutron says.
func RouterSummary(r *check.Router) string {
	if !OnlyNeutron(r) {
		return r.Summary
	}
	return fmt.Sprintf("Neutron says %s, with %s (%s)", Neutron(r), text.Count(len(r.Gateways), "gateway"), Unconfirmed)
}

// Flag is one of a router's switches.
type Flag struct {
	Name string
	On   cloud.Answer
}

// Flags lists a router's switches.
func Flags(r *check.Router) []Flag { return []Flag{{"ECMP", r.ECMP}, {"BFD", r.BFD}, {"SNAT", r.SNAT}} }

// Setting is on, off or unknown.
func (f Flag) Setting() string {
	return [...]string{cloud.Unsure: "unknown", cloud.Yes: "on", cloud.No: "off"}[f.On]
}

func (f Flag) String() string { return f.Name + " " + f.Setting() }

// Timers formats a session's intervals and multiplier.
func Timers(t cloud.Timers) string { return fmt.Sprintf("%d/%d/%d", t.MinTx, t.MinRx, t.Multiplier) }

// SessionHealth is what a session's state means for the route that it guards.
func SessionHealth(state cloud.SessionState) cloud.Health {
	return [...]cloud.Health{
		cloud.SessionDown: cloud.Down, cloud.SessionStale: cloud.Unknown, cloud.SessionInit: cloud.Degraded,
		cloud.SessionUnproven: cloud.Unknown, cloud.SessionUnknown: cloud.Unknown, cloud.SessionAdminDown: cloud.Idle, cloud.SessionUp: cloud.Good,
	}[state]
}

// RouterPicture draws a router between its networks, with their load balancers, and its gateways, with their peers.
func RouterPicture(s *check.State, r *check.Router) Path {
	var flags []string
	for _, flag := range Flags(r) {
		if flag.On == cloud.Yes {
			flags = append(flags, flag.Name)
		}
	}
	router := Hop{Health: r.Health, Text: "router " + r.Name.String(), Note: strings.Join(flags, " "), Object: r.Ref()}
	for _, i := range r.Interfaces {
		network := Hop{Health: cloud.Idle, Text: "network " + i.NetworkName.String(), Note: Words(i.Addresses), Object: NetworkOf(i)}
		for _, id := range r.Balancers {
			b := s.Balancer(id)
			if b != nil && slices.ContainsFunc(i.Addresses, func(subnet netip.Prefix) bool { return subnet.Contains(b.VIP()) }) {
				network.Feeders = append(network.Feeders, Path{balancerHop(b)})
			}
		}
		for _, ip := range r.FloatingIPs {
			if ip.Balancer == "" && slices.ContainsFunc(i.Addresses, func(subnet netip.Prefix) bool { return subnet.Contains(ip.Fixed) }) {
				network.Feeders = append(network.Feeders, Path{{Health: ip.Health, Text: ip.Fixed.String(), Note: "floating IP " + ip.Address.String(), Object: ip.Ref}})
			}
		}
		router.Feeders = append(router.Feeders, Path{network})
	}
	for _, g := range r.Gateways {
		router.Branches = append(router.Branches, Path{gatewayHop(s, r, g)})
	}
	return Path{router}
}

// NetworkOf names the network of a router's interface.
func NetworkOf(i cloud.Interface) cloud.Ref {
	return cloud.Ref{Kind: cloud.KindNetwork, ID: i.Network, Name: i.NetworkName}
}

func gatewayHop(s *check.State, r *check.Router, g *service.Gateway) Hop {
	hop := Hop{Health: g.Health, Text: "gateway " + g.Label(), Note: hosting(g), Object: g.Ref}
	var peers []netip.Addr
	for _, session := range g.Sessions {
		peers = append(peers, session.Peer)
		hop.Branches = append(hop.Branches, Path{{
			Health: SessionHealth(session.State), Text: "peer " + session.Name.String(), Note: "BFD " + session.State.String(), Object: session.Ref,
		}})
	}
	for _, route := range r.Routes {
		if route.Gateway == g.Gateway && route.NextHop.IsValid() && !slices.Contains(peers, route.NextHop) {
			peers = append(peers, route.NextHop)
			peer := Hop{Health: cloud.Idle, Text: "peer " + route.NextHop.String(), Note: "no BFD", Object: g.Ref}
			if words := NextHopMAC(s.Snapshot, route); words != "" {
				peer.Under = []Line{{Text: words, Tone: Muted}}
			}
			hop.Branches = append(hop.Branches, Path{peer})
		}
	}
	return hop
}

// NextHopMAC tells of the MAC that a router has learnt for a next hop outside. It is empty if there is none.
func NextHopMAC(snapshot *cloud.Snapshot, route *cloud.Route) string {
	if route.Gateway == nil || route.Gateway.Raw == nil {
		return ""
	}
	return learntWords(snapshot, snapshot.View().Neighbour(route.Gateway.Raw.Name, route.NextHop))
}

// hosting says which chassis runs a gateway, and which stand by.
func hosting(g *service.Gateway) string {
	var standbys []text.Name
	for _, rank := range g.Ranks {
		if rank.Chassis != g.Active {
			standbys = append(standbys, rank.Chassis)
		}
	}
	switch {
	case g.Hosted == cloud.No && g.Active != "":
		return "last seen on " + g.Active.String()
	case g.Hosted == cloud.No:
		return "on no chassis"
	case g.Host.State == reach.HostCutOff:
		return "on " + g.Active.String() + ", whose uplink is down"
	case g.Frozen:
		return "on " + g.Active.String() + ", on old flows"
	case g.Active == "":
		return "chassis unknown"
	case g.Hosted == cloud.Unsure:
		return "last seen on " + g.Active.String()
	case len(standbys) == 0:
		return "on " + g.Active.String() + " alone"
	}
	return fmt.Sprintf("on %s, then %s", g.Active, text.List(standbys))
}
