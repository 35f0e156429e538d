package reach

import (
	"fmt"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
)

// running reports whether a port or gateway can pass packets, and stops the packet if it cannot.
func (w *walk) running(pkt *packetState, object Ref, host Host, unbound Cause) bool {
	switch host.State {
	case HostUp:
	case HostNone:
		unbound.Object = object
		return w.stop(pkt, unbound)
	case HostDown, HostIsolated, HostCutOff:
		return w.stop(pkt, Cause{Reason: ChassisDown, Object: host.ref(), Other: object})
	case HostReleased:
		return w.stop(pkt, Cause{Reason: LastChassis, Object: host.ref(), Other: object})
	case HostTapDown:
		return w.stop(pkt, Cause{Reason: TapDown, Object: object, Other: host.ref()})
	case HostUnknown:
		pkt.noteDoubt(Cause{Reason: Unseen, Object: object, Other: host.ref(), Detail: host.doubtWords(), HostDoubt: host.Doubt})
	}
	return true
}

func (h Host) ref() Ref {
	if h.Chassis == "" {
		return Ref{}
	}
	return Ref{KindChassis, api.ID(h.Chassis), h.Chassis}
}

func (h Host) doubtWords() string {
	switch h.Doubt {
	case DoubtOldFlows:
		return fmt.Sprintf("its chassis %s does not follow the database, and so is on old flows or down", h.Chassis)
	case DoubtTunnels:
		return fmt.Sprintf("the tunnels of its chassis %s are in doubt", h.Chassis)
	default:
		return "nothing shows that it is running"
	}
}

// bridges reports whether a chassis is joined to a provider network. One that is not known is taken to be.
func (w *walk) bridges(host Host, network *Switch) bool {
	return host.Chassis == "" || w.cloud.Bridges(host.Chassis, network.Physnet) ||
		slices.ContainsFunc(network.Segments, func(physnet text.Name) bool { return w.cloud.Bridges(host.Chassis, physnet) })
}

// needsBridge stops a packet that must pass between a chassis and a physical network that it is not joined to.
func (w *walk) needsBridge(pkt *packetState, host Host, network *Switch) bool {
	if network.CutOff {
		return w.stop(pkt, Cause{Reason: NoLocalnet, Object: network.ref()})
	}
	if network.Physnet != "" && !w.bridges(host, network) {
		return w.stop(pkt, Cause{Reason: PhysnetMissing, Object: host.ref(), Other: network.ref(), Detail: string(network.Physnet)})
	}
	return w.needsUplink(pkt, host, network)
}

// travel takes a frame over a network to a chassis. A chassis that is joined to the physical network sends by that,
// whether or not the other is, and any other by a tunnel.
func (w *walk) travel(pkt *packetState, network *Switch, to Host) bool {
	if to.Chassis != pkt.on.Chassis && network.Physnet != "" && w.bridges(pkt.on, network) {
		from := pkt.on
		pkt.on = to
		return w.needsUplink(pkt, from, network) && w.needsBridge(pkt, to, network)
	}
	return w.tunnel(pkt, to)
}

func (pkt *packetState) tunnel(to Host) {
	if from := pkt.on; from.Contested && to.Contested && from.Chassis != to.Chassis {
		pkt.noteDoubt(Cause{
			Reason: Unseen, Object: from.ref(), Other: to.ref(), HostDoubt: DoubtTunnels,
			Detail: fmt.Sprintf("its tunnel to %s is in doubt, since both keep claiming gateways", to.Chassis),
		})
	}
	pkt.on = to
}

// passResident takes a packet from a VLAN interface to the chassis of the router's gateway: no other routes for it.
// northd ignores the option unless exactly one gateway lists chassis.
func (w *walk) passResident(pkt *packetState, v visit) bool {
	var gateway *RouterPort
	for _, port := range v.router.gatewayPorts() {
		if port.Gateway && !port.Unplaced {
			if gateway != nil {
				return true
			}
			gateway = port
		}
	}
	if gateway == nil {
		return true
	}
	host := w.cloud.GatewayHost(v.router.ID, gateway.Name)
	if host.State == HostIsolated || host.State == HostCutOff {
		host.State = HostUp // only its external network is out of reach
	}
	if !w.running(pkt, v.router.ref(), host, Cause{Reason: GatewayUnhosted, Other: v.from.ref(), Detail: gateway.Name, resident: true}) ||
		!w.travel(pkt, v.from, host) {
		return false
	}
	w.record(pkt, Hop{Step: StepResident, Object: v.router.ref(), On: v.from.ref(), Host: host})
	return true
}

// isExternal reports whether the port is a bare-metal or SR-IOV machine's. Its frames pass the localnet port and never
// its own, so neither its groups nor its port security apply. Its chassis only answers its DHCP and ARP.
func (p *Port) isExternal() bool { return p != nil && p.Type == PortExternal }

func (p *Port) unenforced() bool { return p.isExternal() && len(p.Groups) > 0 }
