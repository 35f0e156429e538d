package service

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
)

// balancerWalk follows the paths of one load balancer, and writes what it finds into it.
type balancerWalk struct {
	view *cloud.View
	lb   *Balancer
}

// memberPaths is what the clients of one listener meet on their way to one member.
type memberPaths struct {
	member *Member
	// sent is whether OVN sends the member connections.
	sent bool
	// byVIP holds an answer for each of the load balancer's VIPs, and all holds them together.
	byVIP []reach.Shares
	all   reach.Shares
}

// vipService is a listener at one of the load balancer's VIPs, with its backends by address.
type vipService struct {
	Service
	vip      int
	backends map[netip.AddrPort]Backend
}

func followBalancer(view *cloud.View, facts *cloud.Balancer) *Balancer {
	w, seen := balancerWalk{view, newBalancer(facts)}, view.Blind() == ""
	switch {
	case facts.Origin == cloud.PortForwarding && seen:
		w.followForwardings()
	case facts.Origin == cloud.OVNProvider:
		if seen {
			w.followListeners()
			w.checkVIPPorts()
			w.checkFloatingVIPs()
			w.checkGateways()
		}
		w.lb.countTraffic(view.Sources().BalancersCurrent())
	}
	return w.lb
}

func (w balancerWalk) followListeners() {
	byPort := map[uint16][]Service{}
	for _, s := range OfBalancer(w.view, w.lb.ID, w.lb.VIPs) {
		if s.Target.Network != "" {
			byPort[s.Target.Address.Port()] = append(byPort[s.Target.Address.Port()], s)
		}
	}
	for _, listener := range w.lb.Listeners {
		if listener.Pool == nil {
			continue
		}
		var services []vipService
		for _, s := range byPort[listener.Port] {
			if s.isOf(listener.Pool.Row, listener.Port) {
				services = append(services, w.atVIP(s))
			}
		}
		slices.SortStableFunc(services, func(a, b vipService) int { return a.vip - b.vip })
		w.followListener(listener, services)
	}
}

func (w balancerWalk) atVIP(s Service) vipService {
	backends := make(map[netip.AddrPort]Backend, len(s.Backends))
	for _, backend := range s.Backends {
		backends[backend.Address] = backend
	}
	return vipService{s, slices.Index(w.lb.VIPs, s.VIP(w.lb.VIPs)), backends}
}

func (w balancerWalk) followListener(listener *Listener, services []vipService) {
	members, restricted := make([]memberPaths, len(listener.Pool.Members)), false
	for i, member := range listener.Pool.Members {
		members[i] = memberPaths{member: member, byVIP: make([]reach.Shares, len(w.lb.VIPs))}
		w.ask(&members[i], services, reach.ExpectedClients)
		restricted = restricted || !members[i].all.Unrestricted()
	}
	var serving []memberPaths
	for _, paths := range members {
		if restricted { // otherwise more clients would change no verdict
			w.ask(&paths, services, reach.RoutedOutsiders)
		}
		if len(paths.all) == 0 {
			continue
		}
		w.setPath(paths)
		if paths.member.Wanted {
			w.checkWay(paths)
		}
		if paths.member.Wanted && paths.sent {
			serving = append(serving, paths)
			if paths.member.Path != cloud.Yes || paths.all.TooLarge() != nil {
				w.lb.Faults.addUnreadable(w.lb.Ref(), paths.all)
			}
		}
	}
	if len(serving) > 0 && w.checkRules(listener, serving) {
		w.checkFloatingRules(listener, serving)
		w.compareSiblings(listener, serving)
	}
}

// ask adds what some of the clients meet.
func (w balancerWalk) ask(paths *memberPaths, services []vipService, among reach.Among) {
	for _, s := range services {
		if backend, listed := s.backends[paths.member.Address]; listed {
			shares := s.FollowBackend(w.view, backend.Address, among)
			paths.sent = paths.sent || !backend.LeftOut
			paths.byVIP[s.vip], paths.all = extended(paths.byVIP[s.vip], shares), extended(paths.all, shares)
		}
	}
}

// extended is append without a copy for the first shares, which are mostly the only ones.
func extended(shares, more reach.Shares) reach.Shares {
	if len(shares) == 0 {
		return slices.Clip(more)
	}
	return append(shares, more...)
}

// setPath says whether anyone gets through to a member, and if not, why.
func (w balancerWalk) setPath(paths memberPaths) {
	member := paths.member
	if member.Path == cloud.Yes {
		return // by another listener
	}
	member.Path, member.Blocked = answerOf(paths.all.Open()), nil
	switch member.Path {
	case cloud.Yes:
	case cloud.Unsure:
		member.Blocked = causeOf(paths.all, reach.Unknown)
	case cloud.No:
		member.Blocked = cmp.Or(paths.ownFault(), paths.all.Fault(), causeOf(paths.all, reach.Dropped))
	}
}

// ownFault returns what is wrong with the member itself, if no one gets through to it.
func (p memberPaths) ownFault() *reach.Cause {
	if p.all.Open() != reach.Dropped {
		return nil
	}
	for _, share := range p.all {
		if share.Cause != nil && blamesServer(share.Cause, p.member.Address.Addr()) {
			return share.Cause
		}
	}
	return nil
}

// checkWay notes what stops packets other than a tenant's rules: in the member, or on the way from some clients.
func (w balancerWalk) checkWay(paths memberPaths) {
	member, own := paths.member, paths.ownFault()
	if own != nil {
		w.lb.Faults.add(Fault{Kind: MemberMute, Object: member.Ref, Text: member.Label() + " cannot answer", Health: cloud.Degraded, Cause: own})
	}
	for i, vip := range w.lb.VIPs {
		for _, share := range paths.byVIP[i] {
			if doubt := share.Doubt; doubt != nil && doubt.HostDoubt != reach.DoubtUnseen && expected(share, vip) && paths.sent {
				w.lb.Faults.add(Fault{Kind: ChassisInDoubt, Object: w.lb.Ref(), Health: cloud.Unknown, Cause: doubt, Text: "its traffic passes " + doubt.Other.String() + ", which is in doubt"})
			}
			if !expected(share, vip) || share.Verdict != reach.Dropped || share.Cause.Reason.Filtered() || w.onOtherProviderNetwork(vip, share) {
				continue
			}
			if !blamesServer(share.Cause, member.Address.Addr()) || (own == nil && paths.sent) {
				w.addCutOff(vip, share)
			}
		}
	}
}

// expected reports whether some clients should reach a VIP. Nothing says that the outside has a route to a tenant's address.
func expected(share reach.Share, vip cloud.VIP) bool {
	return !share.From.Outside || share.From.Network == vip.Network
}

// onOtherProviderNetwork reports whether the clients are on a network that the provider keeps its rows off on purpose.
func (w balancerWalk) onOtherProviderNetwork(vip cloud.VIP, share reach.Share) bool {
	network := w.view.Switch(share.From.Network)
	return share.Cause.Reason == reach.BalancerDetached && network.ID != vip.Network && network.Physnet != ""
}

func (w balancerWalk) addCutOff(vip cloud.VIP, share reach.Share) {
	cause, clients := share.Cause, "outside clients"
	if network := w.view.Switch(share.From.Network); network != nil && !share.From.Outside {
		clients = "clients on " + network.Name.String()
	}
	fault := Fault{
		Kind: VIPCutOff, Object: w.lb.Ref(), Health: cloud.Degraded, Cause: cause, Address: vip.Address, Row: cause.Row,
		Text: fmt.Sprintf("%s get no answer from %s", clients, vip.Address),
	}
	switch nat := w.distributedNAT(vip); {
	case nat != nil && cause.Object.ID == nat.Port:
		fault.Kind, fault.Row, fault.Cause = FloatingDistributed, nat.Row, nil
		fault.Text = fmt.Sprintf("floating IP %s is distributed, and does not answer", vip.Address)
		fault.Evidence = []string{fmt.Sprintf("NAT %s has external_mac %s", nat.Row, nat.MAC)}
	case cause.Reason == reach.VIPAnswered && vip.Port != "" && cause.Object.ID != vip.Port:
		fault.Kind = VIPPortReplaced
	}
	w.lb.Faults.add(fault)
}

func (w balancerWalk) distributedNAT(vip cloud.VIP) *reach.NAT {
	for _, router := range w.view.GatewaysAt(vip.Network, vip.Address) {
		for _, nat := range router.NATs {
			if nat.External == vip.Address && nat.MAC != (reach.MAC{}) && nat.Port != "" {
				return nat
			}
		}
	}
	return nil
}

// checkVIPPorts notes a VIP whose port is gone. Traffic goes on until Neutron gives the address away.
func (w balancerWalk) checkVIPPorts() {
	for _, vip := range w.lb.VIPs {
		if vip.Port != "" && w.view.Port(vip.Port) == nil {
			w.lb.Faults.add(Fault{
				Kind: VIPPortGone, Object: w.lb.Ref(), Health: cloud.Degraded, Address: vip.Address,
				Text: fmt.Sprintf("the port of VIP %s is gone", vip.Address), Evidence: []string{fmt.Sprintf("OVN has no port %s", vip.Port)},
			})
		}
	}
}

// checkGateways notes a floating IP that has no path to follow, because its gateway is on no network.
func (w balancerWalk) checkGateways() {
	for _, vip := range w.lb.VIPs {
		if vip.Role != cloud.FloatingVIP || vip.Network != "" || !w.lb.Enabled() {
			continue
		}
		if cause := w.unplugged(vip.Address); cause != nil {
			w.addCutOff(vip, reach.Share{From: reach.Origin{Outside: true}, Cause: cause})
		}
	}
}

func (w balancerWalk) unplugged(address netip.Addr) *reach.Cause {
	for _, r := range w.lb.Rows {
		for _, id := range r.Routers {
			if router := w.view.Router(id); router != nil && router.Unplugged(address) != nil {
				return router.Unplugged(address)
			}
		}
	}
	return nil
}

// followForwardings follows a floating IP's port forwardings, each of which has one server.
func (w balancerWalk) followForwardings() {
	lb := w.lb
	lb.forwards = map[netip.AddrPort]cloud.Answer{}
	for _, s := range OfBalancer(w.view, lb.ID, lb.VIPs) {
		r, shares := lb.Row(s.Row), s.Follow(w.view)
		open := answerOf(shares.Open())
		if s.Target.Network == "" {
			open = cloud.No
		}
		lb.forwards[s.Target.Address] = open
		lb.Members++
		lb.Faults.addUnreadable(lb.Ref(), shares)
		switch open {
		case cloud.Yes:
			lb.Serving++
		case cloud.Unsure:
		case cloud.No:
			fault := Fault{
				Kind: ForwardingBroken, Object: lb.Ref(), Health: cloud.Degraded, Address: s.Target.Address.Addr(), Row: s.Row,
				Text:  fmt.Sprintf("no client gets through %s %s", r.Protocol, s.Target.Address),
				Cause: cmp.Or(shares.Fault(), causeOf(shares, reach.Dropped)),
			}
			if fault.Cause == nil {
				fault.Evidence = []string{"its row is on no router that has a gateway for the address"}
			}
			lb.Faults.add(fault)
		}
	}
}
