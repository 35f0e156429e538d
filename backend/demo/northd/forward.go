package northd

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/demo/db"
	"ovnsight/backend/demo/vswitch"
)

// forward stands for a chassis's flows. It knows switching, load balancers, NAT, and connected and default routes. It
// applies no ACL, and leaves all else to the controller.
func (n *Northd) forward(chassis string, packet vswitch.Packet) (fate vswitch.Fate) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.nb.View(func(nb db.Tx) {
		n.sb.View(func(sb db.Tx) {
			f := forwarding{n, nb, sb, chassis, vswitch.Fate{Packet: packet}}
			if router, _ := f.routerWith(packet.DestinationMAC); router != nil {
				f.route(router)
			} else if router, port := f.routerWith(packet.SourceMAC); router != nil && hosted(port) {
				f.exit(router, port)
			} else {
				f.deliver(func(port *db.Row) bool { return strings.HasPrefix(port.Text("addresses"), packet.DestinationMAC) }, nb.Rows(db.SwitchPort))
			}
			fate = f.Fate
		})
	})
	return fate
}

type forwarding struct {
	northd  *Northd
	nb, sb  db.Tx
	chassis string
	vswitch.Fate
}

func (f *forwarding) routerWith(mac string) (router, port *db.Row) {
	for router := range f.nb.All(db.Router) {
		for _, port := range router.Refs("ports") {
			if port.Text("mac") == mac {
				return router, port
			}
		}
	}
	return nil, nil
}

func portFor(router *db.Row, address netip.Addr) *db.Row {
	for _, port := range router.Refs("ports") {
		for network := range port.Get("networks") {
			if prefix, err := netip.ParsePrefix(network); err == nil && prefix.Contains(address) {
				return port
			}
		}
	}
	return nil
}

func (f *forwarding) route(router *db.Row) {
	f.Datapath++
	f.translate(router)
	port := portFor(router, f.Destination.Addr())
	switch {
	case len(router.Refs("policies")) > 0:
	case port == nil:
		f.routeByDefault(router)
	case !hosted(port):
		if network := f.nb.Find(db.Switch, port.IDs()["neutron:network_name"]); network != nil {
			f.SourceMAC, f.Datapath = port.Text("mac"), f.Datapath+1
			f.deliver(func(port *db.Row) bool { return f.northd.machines[port.Name()].Address == f.Destination.Addr() }, network.Refs("ports"))
		}
	}
}

func (f *forwarding) translate(router *db.Row) {
	for _, balancer := range router.Refs("load_balancer") {
		vip := f.Destination.String()
		served := slices.DeleteFunc(backends(balancer.Get("vips")[vip]), func(backend netip.AddrPort) bool {
			return healthCheck(balancer, vip) != nil && !passes(f.nb, f.sb, balancer, backend)
		})
		if len(served) > 0 && balancer.Text("protocol") == f.Protocol {
			f.Destination, f.Chose = served[f.Hash%len(served)], true
			return
		}
	}
	for _, nat := range router.Refs("nat") {
		if fixed, err := netip.ParseAddr(nat.Text("logical_ip")); err == nil && nat.Text("external_ip") == f.Destination.Addr().String() && nat.Text("type") != "snat" {
			f.Destination = netip.AddrPortFrom(fixed, f.Destination.Port())
		}
	}
}

func (f *forwarding) routeByDefault(router *db.Row) {
	var hops []netip.Addr
	for _, route := range router.Refs("static_routes") {
		prefix, prefixErr := netip.ParsePrefix(route.Text("ip_prefix"))
		hop, hopErr := netip.ParseAddr(route.Text("nexthop"))
		session := f.nb.Get(db.BFD, route.Text("bfd"))
		switch {
		case prefixErr != nil || !prefix.Contains(f.Destination.Addr()):
		case prefix.Bits() > 0 || hopErr != nil || portFor(router, hop) == nil:
			return
		case session == nil || session.Text("status") != sessionDown:
			hops = append(hops, hop)
		}
	}
	if len(hops) > 0 {
		slices.SortFunc(hops, netip.Addr.Compare)
		hop := hops[f.Hash%len(hops)]
		port := portFor(router, hop)
		f.SourceMAC, f.DestinationMAC, f.Chose = port.Text("mac"), peerMAC(hop), len(hops) > 1
		f.exit(router, port)
	}
}

func (f *forwarding) exit(router, gateway *db.Row) {
	if host := gateway.Get("status")["hosting-chassis"]; host != f.chassis {
		f.Chassis = host
		return
	}
	source, longest := f.Source, -1
	for _, nat := range router.Refs("nat") {
		external, err := netip.ParseAddr(nat.Text("external_ip"))
		inside, insideErr := netip.ParsePrefix(nat.Text("logical_ip"))
		if nat.Text("logical_ip") == source.String() {
			inside, insideErr = source.Prefix(source.BitLen())
		}
		if err == nil && insideErr == nil && inside.Contains(source) && inside.Bits() > longest && portFor(router, external) == gateway {
			f.Source, longest = external, inside.Bits()
		}
	}
	f.Physnet = physnetOf(f.nb.Find(db.Switch, gateway.IDs()["neutron:network_name"]))
}

// deliver sends the packet to the machine on the first port that fits.
func (f *forwarding) deliver(fits func(*db.Row) bool, ports []*db.Row) {
	i := slices.IndexFunc(ports, func(port *db.Row) bool { return f.northd.machines[port.Name()] != nil && fits(port) })
	if i < 0 {
		return
	}
	f.DestinationMAC, _, _ = strings.Cut(ports[i].Text("addresses"), " ")
	if host := f.northd.hostOf(ports[i].Name()); host == f.chassis {
		f.Port = ports[i].Name()
	} else {
		f.Chassis = host
	}
}

func physnetOf(network *db.Row) string {
	if network != nil {
		for _, port := range network.Refs("ports") {
			if port.Text("type") == "localnet" {
				return port.Get("options")["network_name"]
			}
		}
	}
	return ""
}

func peerMAC(peer netip.Addr) string {
	b := peer.As16()
	return fmt.Sprintf("52:54:%02x:%02x:%02x:%02x", b[12], b[13], b[14], b[15])
}

// LearnPeers gives each gateway a MAC binding for the next hop of its default route.
func (n *Northd) LearnPeers() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.nb.View(func(nb db.Tx) {
		n.sb.Update(func(sb db.Tx) {
			for router := range nb.All(db.Router) {
				for _, route := range router.Refs("static_routes") {
					peer, err := netip.ParseAddr(route.Text("nexthop"))
					if port := portFor(router, peer); err == nil && port != nil && strings.HasSuffix(route.Text("ip_prefix"), "/0") && sb.Find(db.MACBinding, port.Name(), peer.String()) == nil {
						sb.Insert(db.MACBinding, db.Columns{"logical_port": db.Of(port.Name()), "ip": db.Of(peer.String()), "mac": db.Of(peerMAC(peer))})
					}
				}
			}
		})
	})
}

// peersHeard lists the MACs of the upstream routers that a chassis reaches by a physical network.
func (n *Northd) peersHeard(nb db.Tx, chassis, physnet string) (macs []string) {
	n.sb.View(func(sb db.Tx) {
		for binding := range sb.All(db.MACBinding) {
			port := nb.Find(db.RouterPort, binding.Text("logical_port"))
			if port != nil && !slices.Contains(macs, binding.Text("mac")) && n.hears(chassis, port, binding.Text("ip")) &&
				physnetOf(nb.Find(db.Switch, port.IDs()["neutron:network_name"])) == physnet {
				macs = append(macs, binding.Text("mac"))
			}
		}
	})
	return macs
}

func hosted(port *db.Row) bool { return port.Get("status")["hosting-chassis"] != "" }
