package reach

import (
	"net/netip"
	"slices"
)

// rewrite is a translation that a router's gateway remembers, and undoes for the reply.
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
func (w *walk) outbound(f *flight, router *Router, port *RouterPort) (found *NAT) {
	for _, nat := range router.natsFor(f.Source.Addr(), w.classOf(f.header, source)) {
		if nat.Type != DNAT && (found == nil || nat.Logical.Bits() > found.Logical.Bits()) &&
			w.within(f.header, source, nat.Logical) && router.applies(nat, port) {
			found = nat
		}
	}
	return found
}

// admitAtGateway checks the chassis that a packet coming into a router depends on, if there is one.
func (w *walk) admitAtGateway(f *flight, v visit) bool {
	if v.in.Gateway {
		return w.passGateway(f, v.router, v.in, v.from, v.router.inbound(v.in, f.Destination.Addr()))
	}
	if v.router.Pinned {
		for _, port := range v.router.gatewayPorts() {
			if port.Gateway {
				return w.passGateway(f, v.router, port, v.from, nil)
			}
		}
	}
	return true
}

// passGateway checks the chassis of a gateway, or of the distributed floating IP that stands in for it.
func (w *walk) passGateway(f *flight, router *Router, port *RouterPort, network *Switch, nat *NAT) bool {
	hop := Hop{Step: StepGateway, Object: router.ref(), On: network.ref()}
	if nat.distributed() && !router.Pinned {
		holder := w.cloud.Port(nat.Port)
		if holder == nil {
			return w.stop(f, Cause{Reason: NoPort, Object: router.ref(), NAT: nat, Row: nat.Row, Address: nat.Logical.Addr()})
		}
		var ok bool
		if _, hop.Host, ok = w.holder(f, holder); !ok {
			return false
		}
		hop.NAT = nat
	} else {
		hop.Host = w.cloud.GatewayHost(router.ID, port.Name)
		if hop.Host.State == HostIsolated {
			return w.stop(f, Cause{Reason: GatewayIsolated, Object: router.ref(), Other: hop.Host.ref(), Detail: string(network.Physnet)})
		}
		if hop.Host.State == HostCutOff {
			return w.stop(f, Cause{Reason: UplinkDown, Object: router.ref(), Other: hop.Host.ref(), Detail: network.Name.String()})
		}
		if hop.Host.State != HostUp && !w.running(f, router.ref(), hop.Host, Cause{Reason: GatewayUnhosted, Other: network.ref(), Detail: port.Name}) {
			return false
		}
	}
	w.note(f, hop)
	return true
}

// exitByGateway takes a packet to the gateway's chassis, and translates its source.
func (w *walk) exitByGateway(f *flight, v visit, network *Switch) bool {
	router, out := v.router, v.way.out
	nat := w.outbound(f, router, out)
	undo := w.remembered(f, router, out, source)
	if undo != nil {
		nat = undo.nat
	}
	if !w.passGateway(f, router, out, network, nat) {
		return false
	}
	if out.Bridged && !nat.distributed() && v.from.Physnet == "" {
		return w.stop(f, Cause{Reason: GatewayBridged, Object: router.ref(), Other: v.from.ref(), Detail: out.Name})
	}
	switch {
	case undo != nil:
		w.restore(f, router, out, source)
	case nat == nil || nat.External == f.Source.Addr():
	case f.leg == Request:
		w.translate(f, router, out, nat, source, nat.External)
	default:
		f.suspect(Cause{Reason: UnreadableNAT, Object: router.ref(), NAT: nat, Row: nat.Row,
			Detail: "whether it rewrites the reply to an untranslated request depends on OVN's release"})
	}
	return true
}

// translateDestination applies a floating IP to a request, and returns its row.
func (w *walk) translateDestination(f *flight, router *Router, in *RouterPort) *NAT {
	if f.leg != Request || f.subject == destination {
		return nil
	}
	nat := router.inbound(in, f.Destination.Addr())
	if nat != nil {
		if f.subject != source && nat.External == f.Source.Addr() { // in the lab it works on OVN 23.03, and fails on 25.03
			f.suspect(Cause{Reason: Unseen, Object: router.ref(), NAT: nat, Row: nat.Row, Detail: "whether a server reaches its own floating IP depends on OVN's release"})
		}
		w.translate(f, router, in, nat, destination, nat.Logical.Addr())
	}
	return nat
}

func (w *walk) translate(f *flight, router *Router, gateway *RouterPort, nat *NAT, of side, to netip.Addr) {
	if nat.Conditional {
		f.suspect(Cause{Reason: UnreadableNAT, Object: router.ref(), NAT: nat, Row: nat.Row, Detail: "a trace does not follow its conditions"})
	}
	before := f.header
	f.header = f.with(of, to)
	w.noteRewrite(f, rewrite{router: router, gateway: gateway, of: of, before: before, nat: nat})
	w.note(f, Hop{Step: StepTranslate, Object: nat.refOn(router), NAT: nat, Was: before.address(of)})
}

// noteRewrite records a translation that has just been made.
func (w *walk) noteRewrite(f *flight, r rewrite) {
	r.earlier, r.after = f.rewrites, f.header
	f.rewrites = w.scratch.rewrites.take()
	*f.rewrites = r
}

// remembered returns the rewrite that a gateway undoes on one side of a reply, or nil.
func (w *walk) remembered(f *flight, router *Router, gateway *RouterPort, of side) *rewrite {
	if f.leg != Reply {
		return nil
	}
	for r := f.rewrites; r != nil; r = r.earlier {
		if r.router.ID == router.ID && (r.gateway.is(gateway) || router.Pinned) && r.of == otherSide[of] && r.after.reversed() == f.header {
			return r
		}
	}
	return nil
}

func (w *walk) restore(f *flight, router *Router, gateway *RouterPort, of side) {
	r := w.remembered(f, router, gateway, of)
	if r == nil {
		return
	}
	hop := Hop{Step: StepTranslate, NAT: r.nat, Balancer: r.balancer, Was: f.address(of)}
	if r.nat != nil {
		hop.Object = r.nat.refOn(router)
	} else {
		hop.Object = r.balancer.ref()
	}
	f.header = r.before.reversed()
	w.note(f, hop)
}
