package northd

import (
	"maps"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/demo/db"
	"ovnsight/backend/demo/vswitch"
)

// jumbo leaves room for any network of the demo, and for Geneve's headers.
const jumbo = 9000

// Host returns a chassis's switch as the rest of the demo implies it, or nil if there is no such chassis.
// A cut link keeps its carrier, and shows only in its BFD flows.
func (n *Northd) Host(name string) *vswitch.Host {
	n.mu.Lock()
	defer n.mu.Unlock()
	at := slices.IndexFunc(n.chassis, func(c *Chassis) bool { return c.Name == name })
	if at < 0 {
		return nil
	}
	own := n.chassis[at]
	h := &vswitch.Host{
		SystemID: name, TunnelIP: own.TunnelIP, Sequence: n.sequence, TunnelMTU: jumbo,
		Unreachable: own.state == PoweredOff, ControllerStopped: own.state == Stopped,
	}
	for _, physnet := range own.Physnets {
		suffix := strings.TrimPrefix(physnet, "physnet-")
		h.Uplinks = append(h.Uplinks, vswitch.Uplink{Physnet: physnet, Bridge: "br-" + suffix, NICs: []vswitch.NIC{{Name: "eth-" + suffix, MTU: 1500}}})
	}
	for _, peer := range n.chassis {
		if peer != own && peer.state != Stopped && own.state != Stopped {
			h.Tunnels = append(h.Tunnels, vswitch.Tunnel{Peer: peer.Name, RemoteIP: peer.TunnelIP, Monitored: !own.Compute || !peer.Compute, Cut: peer.state == PoweredOff})
		}
	}
	n.nb.View(func(nb db.Tx) {
		for _, port := range slices.Sorted(maps.Keys(n.machines)) {
			if !n.machines[port].down && n.hostOf(port) == name && nb.Find(db.SwitchPort, port) != nil {
				h.Taps = append(h.Taps, vswitch.Tap{Name: "tap" + port[:min(len(port), 11)], Port: port})
			}
		}
		for i := range h.Uplinks {
			h.Uplinks[i].PeerMACs = n.peersHeard(nb, name, h.Uplinks[i].Physnet)
		}
		if !own.Compute {
			h.Sessions = n.bfdFlows(nb, name)
		}
	})
	h.Forward = func(packet vswitch.Packet) vswitch.Fate { return n.forward(name, packet) }
	return h
}

func (n *Northd) bfdFlows(nb db.Tx, chassis string) (flows []vswitch.Session) {
	const longAgo = 3600
	byAddress := map[netip.Addr]vswitch.Session{}
	for session := range nb.All(db.BFD) {
		port := nb.Find(db.RouterPort, session.Text("logical_port"))
		peer, err := netip.ParseAddr(session.Text("dst_ip"))
		if port == nil || err != nil {
			continue
		}
		for network := range port.Get("networks") {
			prefix, err := netip.ParsePrefix(network)
			if err != nil {
				continue
			}
			flow, known := byAddress[prefix.Addr()]
			if !known {
				flow = vswitch.Session{Address: prefix.Addr(), Idle: longAgo}
			}
			if prefix.Contains(peer) && port.Get("status")["hosting-chassis"] == chassis && n.hears(chassis, port, peer.String()) {
				flow.Packets, flow.Idle = longAgo, 0
			}
			byAddress[flow.Address] = flow
		}
	}
	return slices.SortedFunc(maps.Values(byAddress), func(a, b vswitch.Session) int { return a.Address.Compare(b.Address) })
}
