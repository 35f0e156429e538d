package check

import (
	"net/netip"
	"slices"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

const (
	// moveWait outlasts a gateway's move, during which its BFD sessions restart.
	moveWait = 5 * time.Second

	claimStorm causeKey = "claim storm"
)

var (
	routePeerDown = &Rule{
		Code: "route-peer-down", Severity: Critical, Varies: otherVaries, needs: north | south, wait: moveWait,
		Title: "A route without BFD leads to a peer that is down",
		Explanation: "Every BFD session that other routers have to this next hop is down. With no session of its own the route " +
			"stays in use, and traffic that takes it is lost, floating IPs included. A peer that works, but runs BFD towards " +
			"none of those routers, looks the same.",
		Cure: "Check the peer, and the physical network that leads to it.",
	}
	gatewayFrozen = &Rule{
		Code: "gateway-on-old-flows", Severity: Warning, Varies: "critical if its BFD or its standbys have stopped too, and the router has no other uplink",
		needs: north | south, wait: editWait,
		Title: "A gateway stays on a chassis whose controller has stopped following",
		Explanation: "The chassis's switch still answers on its tunnels, so no standby takes over. It forwards by the flows " +
			"that it had, follows no change, and runs no BFD: the peer marks the uplink down, while OVN goes on using it.",
		Cure: "Start ovn-controller on the chassis. " + whyNotFollowing,
	}
	gatewayFlapping = &Rule{
		Code: "gateway-flapping", Severity: Warning, needs: north | south,
		Title: "Gateways flap between chassis",
		Explanation: "A gateway moved six times or more in five minutes, with no change to its priorities. Chassis that cannot " +
			"reach each other each believe the other dead, and keep claiming it. Every move breaks connections. " +
			"This is seen while watching, and in a database file's log; a backup has none.",
		Cure: "Check the tunnels between the chassis: `ovs-vsctl --columns=name,bfd_status find Interface type=geneve` on each.",
	}

	uplinkRules = []*Rule{chassisUplinkDown, routePeerDown, gatewayFrozen, gatewayFlapping}
)

// hasDefault reports whether OVN has a default route of the router whose uplink fits. A leftover gateway's is none.
func hasDefault(r *cloud.Router, fits func(reach.Uplink) bool) bool {
	return slices.ContainsFunc(r.Routes, func(route *cloud.Route) bool {
		return route.Default() && route.Raw != nil && (route.Gateway == nil || route.Gateway.Peered != cloud.No) && fits(route.Uplink())
	})
}

func noUplinkLeft(r *cloud.Router) bool {
	return slices.ContainsFunc(r.Routes, (*cloud.Route).Default) && !hasDefault(r, func(u reach.Uplink) bool { return !u.Lost() })
}

// frozenOrFlapping judges a gateway whose chassis runs on old flows, or that keeps changing chassis.
func (j *judge) frozenOrFlapping(r *cloud.Router, gateway *cloud.Gateway) {
	if gateway.Frozen {
		s := j.suspect(gatewayFrozen, gateway.Ref, "%s: gateway %s is still on %s, on old flows", r.Name, gateway.Label(), gateway.Active).
			following(chassisDown(gateway.Active))
		if gateway.Hosted == cloud.Yes {
			s.because("no standby has taken over, so the switch of %s still forwards", gateway.Active)
		} else {
			s.because("no standby follows the database either, so nothing shows whether %s still forwards", gateway.Active)
		}
		if (len(gateway.Sessions) > 0 || gateway.Hosted != cloud.Yes) && !hasDefault(r, func(u reach.Uplink) bool { return u == reach.UplinkAlive }) {
			s.rated(Critical)
		}
	}
	if len(gateway.Flapping) > 0 {
		j.suspect(gatewayFlapping, gateway.Ref, "%s: gateway %s flaps between %s", r.Name, gateway.Label(), text.List(gateway.Flapping)).
			because("the chassis of its Port_Binding keeps changing").following(claimStorm)
	}
}

// sumUpFlapping makes one finding of several gateways that flap.
func (j *judge) sumUpFlapping(counts *census) {
	if counts.flapping < 2 {
		return
	}
	var claimants []text.Name
	for _, chassis := range j.cloud.Hosts {
		if counts.claimants[chassis.Name] > 0 {
			claimants = append(claimants, chassis.Name)
		}
	}
	j.suspect(gatewayFlapping, wholeCloud, "%d gateways flap between %s", counts.flapping, text.List(claimants)).
		because("the chassis of their Port_Binding rows keeps changing").following(claimStorm).causing(claimStorm)
}

func (j *judge) peersDown(r *cloud.Router) {
	var told []cloud.Peer
	for _, route := range r.Routes {
		if !route.PeerDown || route.Gateway.Peered == cloud.No {
			continue
		}
		gateway, peer := route.Gateway, cloud.Peer{Network: route.Gateway.Network, Address: route.NextHop}
		if slices.Contains(told, peer) {
			continue
		}
		told = append(told, peer)
		s := j.suspect(routePeerDown, r.Ref(), "%s sends traffic to %s on %s, which is down", r.Name, peer.Address, gateway.Name).
			about("%s %s", peer.Network, peer.Address).because("BFD of router %s to %s is down, and no session to it is up", route.Witness, peer.Address).
			because("the route to %s has no BFD, so OVN keeps it", route.Prefix).
			following(gatewayLost(gateway.ID), uplink{network: peer.Network, peer: peer.Address}.key(), statusDenied).
			stoppingAt(r.ID, peer.Address, reach.PeerDown).stoppedBy(unheardOn(gateway))
		if !j.routerDown(r) {
			s.rated(Warning)
		}
		if floating := floatingIPsOn(r, gateway, peer.Address); len(floating) > 0 && route.Default() {
			s.Summary += "; this hits " + text.Count(len(floating), "floating IP") + ": " + text.List(floating)
		}
	}
}

// floatingIPsOn lists the router's floating IPs that answer by a gateway, in the next hop's address family.
func floatingIPsOn(r *cloud.Router, gateway *cloud.Gateway, hop netip.Addr) []netip.Addr {
	var addresses []netip.Addr
	for _, nat := range r.NATs {
		address, err := netip.ParseAddr(nat.ExternalIP)
		if err == nil && nat.Type == "dnat_and_snat" && address.Is4() == hop.Is4() && (nat.GatewayPort.IsZero() || nat.GatewayPort == gateway.Raw.UUID) {
			addresses = append(addresses, address)
		}
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	return addresses
}
