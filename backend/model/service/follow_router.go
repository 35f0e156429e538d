package service

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// routerPaths is what the walks through one router found.
type routerPaths struct {
	faults  Faults
	outages []Outage
	// floating holds a result for each of the router's floating IPs, in their order. It is nil if none was followed.
	floating []FloatingResult
	// open is whether anything gets through it, and shut whether its way out is known to be dead.
	open, shut bool
}

// routerWalk follows the paths of one router.
type routerWalk struct {
	*routerPaths
	view   *cloud.View
	router *cloud.Router
}

// followRouter reads no more of the router than the view tells, so its result holds until the view's answers change.
func followRouter(view *cloud.View, router *cloud.Router) *routerPaths {
	w := routerWalk{&routerPaths{}, view, router}
	if view.Blind() != "" || view.Router(router.ID) == nil || !router.Running() {
		return w.routerPaths
	}
	followed := map[*cloud.FloatingIP]FloatingResult{}
	for _, s := range OfRouter(view, router) {
		if s.Kind == KindWayOut {
			w.followWayOut(s)
		} else {
			followed[s.FloatingIP] = w.followFloatingIP(s)
		}
	}
	for _, ip := range router.FloatingIPs {
		result, own := followed[ip]
		if !own {
			result = FloatingResult{Health: cloud.Unknown, Balancer: BalancerBehind(view, ip)}
		}
		w.floating = append(w.floating, result)
	}
	w.checkNeighbours()
	return w.routerPaths
}

// ownFault says what is lost, if a cause lies in a router's own rows. Its gateways and sessions have their own health,
// and a policy or a discard route is meant.
func ownFault(cause *reach.Cause) string {
	switch cause.Reason {
	case reach.NextHopMissing:
		if cause.Detail != "" {
			return "" // beyond a gateway, the fault is the external network's
		}
		return fmt.Sprintf("no port has next hop %s", cause.Address)
	case reach.RoutingLoop:
		return "its routes make a loop"
	case reach.GatewayBridged:
		return "its gateway's redirect-type drops its traffic"
	case reach.RouterPortMissing:
		return "it has no port on the subnet that its NAT leads to"
	default:
		return ""
	}
}

func (w routerWalk) blame(cause *reach.Cause) {
	if cause == nil || cause.Blamed().ID != w.router.ID || ownFault(cause) == "" {
		return
	}
	fault := Fault{Kind: RouterBroken, Object: w.router.Ref(), Text: ownFault(cause), Health: cloud.Degraded, Cause: cause, Row: cause.Row}
	if cause.Reason == reach.NextHopMissing {
		fault.Address = cause.Address
	}
	if i := slices.IndexFunc(w.faults, fault.repeats); i < 0 {
		fault.Others = []*reach.Cause{cause}
		w.faults = append(w.faults, fault)
	} else if known := &w.faults[i]; !slices.ContainsFunc(known.Others, func(c *reach.Cause) bool { return c.Route == cause.Route && c.Row == cause.Row }) {
		known.Others = append(known.Others, cause)
	}
}

func (w routerWalk) followWayOut(s Service) {
	exits := s.Follow(w.view)
	w.open, w.shut = exits.Open() == reach.Delivered, exits.Open() == reach.Dropped
	for _, share := range exits {
		w.blame(share.Cause)
		if lost(share) && leadsOutside(share) {
			outside := "the outside"
			if share.Addresses.Ranges()[0].From().Is6() {
				outside += " over IPv6"
			}
			name := cmp.Or(w.view.Switch(share.From.Network), &reach.Switch{}).Name
			w.addOutage(w.router.Ref(), fmt.Sprintf("servers on %s cannot reach %s", name, outside), share, w.open)
		}
	}
	w.faults.addUnreadable(w.router.Ref(), exits)
}

func (w routerWalk) followFloatingIP(s Service) FloatingResult {
	ip, shares := s.FloatingIP, s.Follow(w.view)
	words := fmt.Sprintf("floating IP %s does not answer", ip.Address)
	for _, share := range shares {
		// A floating IP on a router with equal routes loses the replies that take another gateway. That is how Neutron builds it.
		if lost(share) && !share.Cause.Reason.Filtered() && (share.Verdict == reach.Dropped || share.Cause.Reason != reach.ReplyAstray) {
			w.addOutage(ip.Ref, words, share, shares.Open() == reach.Delivered)
		}
	}
	switch cause := cmp.Or(shares.Fault(), causeOf(shares, reach.Dropped)); {
	case ip.Network == "":
		w.outages = append(w.outages, Outage{Object: ip.Ref, Text: words, Cause: w.view.Router(w.router.ID).Unplugged(ip.Address), Evidence: "no gateway is on its network"})
		return FloatingResult{Health: cloud.Down, Summary: "no gateway is on its network"}
	case shares.TooLarge() != nil:
		w.faults.addUnreadable(w.router.Ref(), shares)
		return FloatingResult{Health: cloud.Unknown, Summary: shares.TooLarge().Text()}
	case shares.Open() == reach.Delivered && shares.Fault() != nil:
		w.blame(cause)
		return FloatingResult{Health: cloud.Degraded, Summary: cause.Text()}
	case shares.Open() == reach.Delivered:
		w.open = true
		return FloatingResult{Health: cloud.Good}
	case shares.Open() != reach.Dropped:
		return FloatingResult{Health: cloud.Unknown, Summary: "its path is not known"}
	case cause.Reason.Filtered():
		w.open = true
		w.faults = append(w.faults, Fault{
			Kind: FloatingClosed, Object: ip.Ref, Health: cloud.Good, Cause: cause, Address: ip.Address,
			Text: fmt.Sprintf("floating IP %s admits no outside client", ip.Address),
		})
		return FloatingResult{Health: cloud.Idle, Summary: "admits no outside client"}
	default:
		w.blame(cause)
		return FloatingResult{Health: cloud.Down, Summary: cause.Text()}
	}
}

// checkNeighbours holds the router's MAC bindings against the owners of their addresses.
func (w routerWalk) checkNeighbours() {
	for _, port := range w.view.Router(w.router.ID).Ports {
		learnt := slices.SortedFunc(slices.Values(w.view.Neighbours(port.Name)), func(a, b cloud.Neighbour) int { return a.Address.Compare(b.Address) })
		for _, binding := range learnt {
			owner, macs, used := w.ownerOf(port.Network, binding.Address)
			if len(macs) == 0 || slices.Contains(macs, binding.MAC) || slices.Contains(macs, reach.MAC{}) {
				continue
			}
			fault := Fault{
				Kind: MACContradicted, Object: w.router.Ref(), Health: cloud.Good, Address: binding.Address, Row: binding.Row,
				Text:     fmt.Sprintf("it has an old MAC for %s", binding.Address),
				Evidence: []string{fmt.Sprintf("MAC_Binding %s on %s says %s, but %s has %s", binding.Row, port.Name, binding.MAC, owner, text.List(macs))},
			}
			if used {
				fault.Health = cloud.Degraded
			}
			w.faults = append(w.faults, fault)
		}
	}
}

// ownerOf names what has an address on a network, with the MACs that reach it. A router uses its binding only for
// another router's address: northd fills in those of switch ports.
func (w routerWalk) ownerOf(network api.ID, address netip.Addr) (owner string, macs []reach.MAC, bindingUsed bool) {
	for _, port := range w.view.PortsAt(network, address) {
		if port.Type != reach.PortVIF || !slices.Contains(port.Addresses, address) {
			return "", nil, false // it may be anywhere
		}
		owner, macs = "port "+string(port.ID), append(macs, port.MAC)
	}
	if len(macs) > 0 {
		return owner, macs, false
	}
	for _, router := range w.view.GatewaysAt(network, address) {
		owner = "router " + router.Name.String()
		for _, port := range router.Ports {
			if port.Network == network {
				macs = append(macs, port.MAC)
			}
		}
		for _, nat := range router.NATs {
			if nat.External == address && nat.MAC != (reach.MAC{}) {
				macs = append(macs, nat.MAC)
			}
		}
	}
	return owner, macs, true
}
