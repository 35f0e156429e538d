package reach

import (
	"net/netip"
	"slices"
)

// rewrite is a translation that a router's gateway remembers, and undoes for the reply. With neither side, it only
// remembers the port by which a request came into a pinned router.
type rewrite struct {
	earlier       *rewrite
	router        *Router
	gateway       *RouterPort
	of            side
	before, after header
	nat           *NAT
	balancer      *Balancer
}

func (n *NAT) distributed() bool {
	return n != nil && n.Type == FloatingIP && n.MAC != MAC{} && n.Port != ""
}

func (n *NAT) refOn(router *Router) Ref {
	if n.Type == FloatingIP && n.ID != "" {
		return Ref{Kind: KindFloatingIP, ID: n.ID}
	}
	return router.ref()
}

// applies reports whether a NAT row works on a port. Among several gateways, northd takes the one on its address's subnet.
func (r *Router) applies(nat *NAT, port *RouterPort) bool {
	switch {
	case !port.Gateway:
		return false
	case r.Pinned:
		return true
	case nat.GatewayPort != "":
		return nat.GatewayPort == port.Name
	}
	gateways := 0
	for _, other := range r.gatewayPorts() {
		if other.Gateway {
			if other.subnetOf(nat.External).IsValid() {
				return other == port
			}
			gateways++
		}
	}
	return gateways == 1
}

// owns reports whether a frame for the address, sent to the MAC, reaches the router.
func (r *Router) owns(port *RouterPort, address netip.Addr, mac MAC) bool {
	return port.MAC == mac || port.MAC == MAC{} ||
		slices.ContainsFunc(r.natsAt(address), func(nat *NAT) bool { return nat.External == address && nat.MAC == mac })
}

// inbound returns the row that translates a destination, or nil.
func (r *Router) inbound(port *RouterPort, address netip.Addr) *NAT {
	for _, nat := range r.natsAt(address) {
		if nat.Type != SNAT && nat.External == address && r.applies(nat, port) {
			return nat
		}
	}
	return nil
}

// outbound returns the row that translates a source, or nil. The longest prefix wins.
func (w *walk) outbound(pkt *packetState, router *Router, port *RouterPort) (found *NAT) {
	for _, nat := range router.natsFor(pkt.Source.Addr(), w.classOf(pkt.header, source)) {
		if nat.Type != DNAT && (found == nil || nat.Logical.Bits() > found.Logical.Bits()) &&
			w.within(pkt.header, source, nat.Logical) && router.applies(nat, port) {
			found = nat
		}
	}
	return found
}

// admitAtGateway checks the chassis that a packet coming into a router depends on, if there is one.
func (w *walk) admitAtGateway(pkt *packetState, v visit) bool {
	if v.in.Gateway {
		host, ok := w.passGateway(pkt, v.router, v.in, v.from, v.router.inbound(v.in, pkt.Destination.Addr()))
		return ok && w.travel(pkt, v.from, host)
	}
	if v.router.Pinned {
		for _, port := range v.router.gatewayPorts() {
			if port.Gateway {
				host, ok := w.passGateway(pkt, v.router, port, v.from, nil)
				return ok && w.travel(pkt, v.from, host)
			}
		}
	}
	return !v.in.Resident || v.from.Physnet == "" || w.passResident(pkt, v)
}

// passGateway checks the chassis of a gateway, or of the distributed floating IP that stands in for it.
func (w *walk) passGateway(pkt *packetState, router *Router, port *RouterPort, network *Switch, nat *NAT) (Host, bool) {
	hop := Hop{Step: StepGateway, Object: router.ref(), On: network.ref()}
	if nat.distributed() && !router.Pinned {
		holder := w.cloud.Port(nat.Port)
		if holder == nil {
			return Host{}, w.stop(pkt, Cause{Reason: NoPort, Object: router.ref(), NAT: nat, Row: nat.Row, Address: nat.Logical.Addr()})
		}
		_, host, ok := w.holder(pkt, holder)
		if !ok || !w.needsBridge(pkt, host, network) {
			return Host{}, false
		}
		hop.Host, hop.NAT = host, nat
	} else {
		hop.Host = w.cloud.GatewayHost(router.ID, port.Name)
		if hop.Host.State == HostIsolated {
			return Host{}, w.stop(pkt, Cause{Reason: GatewayIsolated, Object: router.ref(), Other: hop.Host.ref(), Detail: string(network.Physnet)})
		}
		if hop.Host.State == HostCutOff {
			return Host{}, w.stop(pkt, Cause{Reason: UplinkDown, Object: router.ref(), Other: hop.Host.ref(), Detail: network.Name.String()})
		}
		if hop.Host.State != HostUp && !w.running(pkt, router.ref(), hop.Host, Cause{Reason: GatewayUnhosted, Other: network.ref(), Detail: port.Name}) {
			return Host{}, false
		}
	}
	w.record(pkt, hop)
	return hop.Host, true
}

// exitByGateway takes a packet to the gateway's chassis, and translates its source.
func (w *walk) exitByGateway(pkt *packetState, v visit, network *Switch) bool {
	router, out := v.router, v.way.out
	nat := w.outbound(pkt, router, out)
	undo := w.rewriteToUndo(pkt, router, out, source)
	if undo != nil {
		nat = undo.nat
	}
	host, ok := w.passGateway(pkt, router, out, network, nat)
	if !ok || !w.tunnel(pkt, host) {
		return false
	}
	if out.Bridged && !nat.distributed() && v.from.Physnet == "" {
		return w.stop(pkt, Cause{Reason: GatewayBridged, Object: router.ref(), Other: v.from.ref(), Detail: out.Name})
	}
	switch {
	case undo != nil:
		w.undoRewrite(pkt, router, out, source)
	case nat == nil && pkt.leg == Request && router.lackingSNAT(out, pkt.Source.Addr()) != nil:
		return w.stop(pkt, Cause{Reason: SNATMissing, Object: router.ref(), NAT: router.lackingSNAT(out, pkt.Source.Addr()), Detail: out.Name})
	case nat == nil || nat.External == pkt.Source.Addr():
	case pkt.leg == Request:
		w.translate(pkt, router, out, nat, source, nat.External)
	default:
		pkt.noteDoubt(Cause{Reason: UnreadableNAT, Object: router.ref(), NAT: nat, Row: nat.Row,
			Detail: "whether it rewrites the reply to an untranslated request depends on OVN's release"})
	}
	return true
}

// translateDestination applies a floating IP to a request, and returns its row.
func (w *walk) translateDestination(pkt *packetState, router *Router, in *RouterPort) *NAT {
	if pkt.leg != Request || pkt.classSide == destination {
		return nil
	}
	nat := router.inbound(in, pkt.Destination.Addr())
	if nat != nil {
		rival := func(other *NAT) bool {
			return other != nat && other.Type != SNAT && other.External == nat.External && router.applies(other, in)
		}
		if slices.ContainsFunc(router.natsAt(nat.External), rival) {
			pkt.noteChoice(Cause{Reason: UnreadableNAT, Object: router.ref(), NAT: nat, Row: nat.Row, Detail: "another row has the same external_ip"})
		}
		if pkt.classSide != source && nat.External == pkt.Source.Addr() { // in the lab it works on OVN 23.03, and fails on 25.03
			pkt.noteDoubt(Cause{Reason: Unseen, Object: router.ref(), NAT: nat, Row: nat.Row, Detail: "whether a server reaches its own floating IP depends on OVN's release"})
		}
		w.translate(pkt, router, in, nat, destination, nat.Logical.Addr())
	}
	return nat
}

func (w *walk) translate(pkt *packetState, router *Router, gateway *RouterPort, nat *NAT, of side, to netip.Addr) {
	if nat.Malformed != "" {
		pkt.noteChoice(Cause{Reason: UnreadableNAT, Object: router.ref(), NAT: nat, Row: nat.Row, Detail: "OVN cannot use its " + nat.Malformed})
	}
	if nat.Conditional {
		pkt.noteDoubt(Cause{Reason: UnreadableNAT, Object: router.ref(), NAT: nat, Row: nat.Row, Detail: "a trace does not follow its conditions"})
	}
	before := pkt.header
	pkt.header = pkt.with(of, to)
	w.noteRewrite(pkt, rewrite{router: router, gateway: gateway, of: of, before: before, nat: nat})
	w.record(pkt, Hop{Step: StepTranslate, Object: nat.refOn(router), On: router.ref(), NAT: nat, Was: before.address(of)})
}

// noteRewrite records a translation that has just been made.
func (w *walk) noteRewrite(pkt *packetState, r rewrite) {
	r.earlier, r.after = pkt.rewrites, pkt.header
	pkt.rewrites = w.scratch.rewrites.take()
	*pkt.rewrites = r
}

// rewriteToUndo returns the rewrite that a gateway undoes on one side of a reply, or nil.
func (w *walk) rewriteToUndo(pkt *packetState, router *Router, gateway *RouterPort, of side) *rewrite {
	if pkt.leg != Reply {
		return nil
	}
	for r := pkt.rewrites; r != nil; r = r.earlier {
		if r.router.ID == router.ID && r.of == otherSide[of] && r.after.reversed() == pkt.header &&
			(r.gateway.is(gateway) || router.Pinned || (r.balancer != nil && r.balancer.Options.StatelessNAT)) {
			return r
		}
	}
	return nil
}

func (w *walk) undoRewrite(pkt *packetState, router *Router, gateway *RouterPort, of side) {
	r := w.rewriteToUndo(pkt, router, gateway, of)
	if r == nil {
		return
	}
	hop := Hop{Step: StepTranslate, NAT: r.nat, Balancer: r.balancer, Was: pkt.address(of)}
	if r.nat != nil {
		hop.Object = r.nat.refOn(router)
	} else {
		hop.Object = r.balancer.ref()
	}
	pkt.header = r.before.reversed()
	w.record(pkt, hop)
}
