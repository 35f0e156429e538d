package reach

import (
	"slices"

	"ovnsight/backend/model/text"
)

// tunnel takes a packet to another chassis, unless the hosts show that the tunnel is down.
func (w *walk) tunnel(pkt *packetState, to Host) bool {
	from := pkt.on
	if to.Chassis != "" && from.Chassis != to.Chassis {
		switch w.cloud.TunnelBlame(from.Chassis, to.Chassis) {
		case "":
		case to.Chassis:
			return w.stop(pkt, Cause{Reason: TunnelDown, Object: to.ref(), Other: from.ref()})
		default:
			return w.stop(pkt, Cause{Reason: TunnelDown, Object: from.ref(), Other: to.ref()})
		}
	}
	pkt.tunnel(to)
	return true
}

// needsUplink stops a packet that must pass between a chassis and a physical network by a link that is dead.
func (w *walk) needsUplink(pkt *packetState, host Host, network *Switch) bool {
	if host.Chassis == "" || network.Physnet == "" {
		return true
	}
	dead := w.cloud.UplinkDead(host.Chassis, network.Physnet) ||
		slices.ContainsFunc(network.Segments, func(physnet text.Name) bool { return w.cloud.UplinkDead(host.Chassis, physnet) })
	return !dead || w.stop(pkt, Cause{Reason: LinkDown, Object: host.ref(), Other: network.ref()})
}
