package cloud

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// rowFaults gives the reasons that lie in a router's own rows, and what each costs. Its gateways and sessions have
// their own health, and a policy or a discard route is meant.
var rowFaults = map[reach.Reason]func(*reach.Cause) string{
	reach.NextHopMissing: func(c *reach.Cause) string { return fmt.Sprintf("no port has next hop %s", c.Address) },
	reach.RoutingLoop:    func(*reach.Cause) string { return "its routes make a loop" },
	reach.GatewayBridged: func(*reach.Cause) string { return "its gateway's redirect-type drops its traffic" },
	reach.RouterPortMissing: func(*reach.Cause) string {
		return "it has no port on the subnet that its NAT leads to"
	},
}

// touring asks the evaluator about each path of one router.
type touring struct {
	paths  *lookup
	router *Router
	// open is whether anything gets through it.
	open bool
}

func (b *Builder) followRouter(paths *lookup, router *Router) {
	t := touring{paths: paths.startOn(nil), router: router}
	if !router.Running() || t.paths.Blind() != "" {
		return
	}
	t.followExits()
	for _, ip := range router.FloatingIPs {
		t.followFloatingIP(ip)
	}
	t.checkNeighbours()
	for i := range router.Faults {
		if fault := &router.Faults[i]; fault.Kind == RouterBroken && !t.open {
			fault.Health = Down
		}
	}
	router.weighFaults()
}

func (t *touring) blame(cause *reach.Cause) {
	if cause == nil || rowFaults[cause.Reason] == nil || cause.Object.ID != t.router.ID {
		return
	}
	fault := Fault{Kind: RouterBroken, Object: t.router.Ref(), Text: rowFaults[cause.Reason](cause), Health: Degraded, Cause: cause, Row: cause.Row}
	if cause.Reason == reach.NextHopMissing {
		fault.Address = cause.Address
	}
	if i := slices.IndexFunc(t.router.Faults, fault.repeats); i < 0 {
		fault.Others = []*reach.Cause{cause}
		t.router.Faults = append(t.router.Faults, fault)
	} else if known := &t.router.Faults[i]; !slices.ContainsFunc(known.Others, func(c *reach.Cause) bool { return c.Route == cause.Route && c.Row == cause.Row }) {
		known.Others = append(known.Others, cause)
	}
}

func (t *touring) followExits() {
	exits := reach.Exits(t.paths, t.router.ID)
	for _, share := range exits {
		t.blame(share.Cause)
	}
	// Without a gateway, its work is between its subnets.
	t.open = exits.Open() == reach.Delivered || (len(t.router.Gateways) == 0 && len(t.router.Interfaces) > 1)
	if exits.Open() == reach.Unknown {
		t.router.unreadablePath(t.router.Ref(), causeOf(exits, reach.Unknown))
	}
}

// Service is the question whether any outside client gets through to the server.
func (ip *FloatingIP) Service() reach.Service {
	return reach.Service{Network: ip.Network, Address: netip.AddrPortFrom(ip.Address, 0)}
}

func (t *touring) followFloatingIP(ip *FloatingIP) {
	for _, balancer := range slices.Concat(t.paths.BalancersOf(ip.Port), t.paths.Balancers(t.router.ID, ip.Address)) {
		if !balancer.Forwarding {
			ip.Balancer = balancer.ID
			return
		}
	}
	audience := reach.Clients(t.paths, ip.Service())
	switch cause := cmp.Or(audience.Fault(), causeOf(audience, reach.Dropped)); {
	case ip.Network == "":
		ip.Health, ip.Summary = Down, "no gateway is on its network"
	case audience.Open() == reach.Delivered && audience.Fault() != nil:
		ip.Health, ip.Summary = Degraded, cause.Text()
		t.blame(cause)
	case audience.Open() == reach.Delivered:
		ip.Health, t.open = Good, true
	case audience.Open() != reach.Dropped:
		ip.Summary = "its path is not known"
	case cause.Reason.Filtered():
		ip.Health, ip.Summary, t.open = Idle, "admits no outside client", true
		t.router.note(Fault{
			Kind: FloatingClosed, Object: ip.Ref, Health: Good, Cause: cause, Address: ip.Address,
			Text: fmt.Sprintf("floating IP %s admits no outside client", ip.Address),
		})
	default:
		// A server that is switched off is no fault of its router.
		ip.Health, ip.Summary = Down, cause.Text()
		t.blame(cause)
	}
}

// checkNeighbours holds the router's MAC bindings against the owners of their addresses.
func (t *touring) checkNeighbours() {
	for _, p := range t.router.plugs {
		learnt := slices.Clone(t.paths.neighbours(p.raw.Name))
		slices.SortFunc(learnt, func(a, b neighbour) int { return a.address.Compare(b.address) })
		for _, binding := range learnt {
			owner, macs, consulted := t.ownerOf(p.network, binding.address)
			if len(macs) == 0 || slices.Contains(macs, binding.MAC) || slices.Contains(macs, reach.MAC{}) {
				continue
			}
			fault := Fault{
				Kind: MACContradicted, Object: t.router.Ref(), Health: Good, Address: binding.address, Row: binding.Row,
				Text:     fmt.Sprintf("it has an old MAC for %s", binding.address),
				Evidence: []string{fmt.Sprintf("MAC_Binding %s on %s says %s, but %s has %s", binding.Row, p.raw.Name, binding.MAC, owner, text.List(macs))},
			}
			if consulted {
				fault.Health = Degraded
			}
			t.router.note(fault)
		}
	}
}

// ownerOf names what has an address on a network, with the MACs that reach it. A binding is consulted only for
// another router's address: northd fills in those of switch ports.
func (t *touring) ownerOf(network api.ID, address netip.Addr) (owner string, macs []reach.MAC, consulted bool) {
	for _, port := range t.paths.PortsAt(network, address) {
		if port.Type != reach.PortVIF || !slices.Contains(port.Addresses, address) {
			return "", nil, false // it may be anywhere
		}
		owner, macs = "port "+string(port.ID), append(macs, port.MAC)
	}
	if len(macs) > 0 {
		return owner, macs, false
	}
	for _, router := range t.paths.GatewaysAt(network, address) {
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
