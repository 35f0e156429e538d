package trace

import (
	"fmt"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// way is one way of the request, up to where it is delivered, first leaves the cloud, or stops.
type way struct {
	// path is the stretch in which it ends.
	path *reach.Path
	hops []reach.Hop
	// arrives is whether the last hop delivers it or lets it out.
	arrives bool
	// doubted is whether the databases may mean another end for it, so that the hosts cannot part from them.
	doubted bool
	chassis []text.Name
}

func (w *way) last() reach.Hop { return w.hops[len(w.hops)-1] }

// ways lists those that are in use. Of ways that meet again, it takes the first.
func (t *Trace) ways() (ways []*way) {
	passed := map[*reach.Junction]bool{}
	var visit func(path *reach.Path, hops []reach.Hop)
	visit = func(path *reach.Path, hops []reach.Hop) {
		end := slices.IndexFunc(path.Hops, func(hop reach.Hop) bool { return hop.Step == reach.StepDeliver || hop.Step == reach.StepLeave })
		switch {
		case path.Verdict == reach.Unused || passed[path.Then]:
		case end >= 0:
			ways = append(ways, newWay(path, slices.Concat(hops, path.Hops[:end+1]), true))
		case path.Then != nil:
			passed[path.Then] = true
			visit(&path.Then.Path, slices.Concat(hops, path.Hops))
		case len(path.Forks) == 0 && len(hops)+len(path.Hops) > 0:
			ways = append(ways, newWay(path, slices.Concat(hops, path.Hops), false))
		default:
			for _, fork := range path.Forks {
				visit(fork, slices.Concat(hops, path.Hops))
			}
		}
	}
	visit(&t.Path, nil)
	return ways
}

func newWay(path *reach.Path, hops []reach.Hop, arrives bool) *way {
	w := &way{path: path, hops: hops, arrives: arrives}
	w.doubted = path.Verdict == reach.Unknown && (path.Cause == nil || path.Cause.HostDoubt != reach.DoubtOldFlows)
	for _, hop := range hops {
		if hop.Host.Chassis != "" {
			w.chassis = append(w.chassis, hop.Host.Chassis)
		}
	}
	if w.stopsAtChassis() {
		w.chassis = append(w.chassis, path.Cause.Object.Name)
	}
	w.chassis = slices.Compact(w.chassis)
	return w
}

// stopsAtChassis reports whether a chassis that forwards nothing ends it, which its flows can confirm.
func (w *way) stopsAtChassis() bool {
	return !w.arrives && w.path.Cause != nil && w.path.Cause.Reason == reach.ChassisDown
}

// compared reports whether the hosts are asked about it. What the databases drop needs no second opinion.
func (w *way) compared() bool { return len(w.chassis) > 0 && (w.arrives || w.stopsAtChassis()) }

// obstacle says why a host's flows cannot show where it goes, or is empty.
func (w *way) obstacle() string {
	switch last := w.last(); {
	case slices.ContainsFunc(w.hops, func(hop reach.Hop) bool { return hop.Step == reach.StepHairpin }):
		return "the member is the client, and only a real connection shows that"
	case w.arrives && last.Step == reach.StepDeliver && (last.Object.Kind != reach.KindPort || last.Host.Chassis == ""):
		return last.Object.Label() + " has no interface on a host"
	}
	return ""
}

// identity tells whether another trace has the same way.
func (w *way) identity() string {
	return fmt.Sprint(w.arrives, w.doubted, w.chassis, len(w.hops), w.last().Object.ID, w.last().Packet, w.last().NextHop)
}

// hopAt returns the hop that is due when a packet has entered so many logical switches and routers, and the last has
// or has not chosen a port for it.
func (w *way) hopAt(datapaths int, leaving bool) *reach.Hop {
	wanted := 2 * max(datapaths-1, 0)
	if leaving {
		wanted++
	}
	// The datapaths alternate, so the odd ones are routers.
	at, routed := 0, api.ID("")
	for i, hop := range w.hops {
		outbound := hop.Step == reach.StepIngress || hop.Step == reach.StepDeliver || hop.Step == reach.StepLeave
		onRouter := hop.Step != reach.StepEgress && !outbound && (hop.Object.Kind == reach.KindRouter || hop.On.Kind == reach.KindRouter || hop.Step == reach.StepTranslate)
		switch {
		case hop.Step == reach.StepBackend:
		case onRouter != (at%2 == 1):
			at, routed = at+1, ""
		case onRouter && routed != "" && hop.Object.Kind == reach.KindRouter && hop.Object.ID != routed:
			at, routed = at+2, ""
		}
		place := 2 * at
		if outbound || routed != "" {
			place++
		}
		if hop.Step == reach.StepRoute {
			routed = hop.Object.ID
		}
		if place >= wanted {
			return &w.hops[i]
		}
	}
	if w.arrives {
		return &w.hops[len(w.hops)-1]
	}
	return nil
}

// start makes the first frame, and finds where it comes in. why is set if either cannot be told.
func (t *Trace) start(w *way) (entry host.Entry, by, why string) {
	const usualTTL = 64
	first, q, view := w.hops[0], t.Question, t.Cloud.View()
	frame := host.Frame{Source: netip.AddrPortFrom(q.Source, first.Packet.Source.Port()), Destination: q.To, Protocol: uint8(q.Protocol), TTL: usualTTL}
	frame.DestinationMAC = t.firstMAC(w, view)
	entry.Chassis = w.chassis[0]
	network := t.Cloud.Network(q.From.Network)
	switch {
	case frame.DestinationMAC == reach.MAC{} || network == nil:
		return entry, "", "nothing tells the MAC that its first frame goes to"
	case first.Step == reach.StepEnter:
		physnet := t.physnetOn(entry.Chassis, network)
		frame.SourceMAC, frame.VLAN = reach.MAC{0x02, 0, 0, 0, 0, 1}, t.Cloud.VLAN(network, physnet) // no flow tests an outside sender's MAC
		return t.byUplink(entry.Chassis, physnet, frame)
	case first.Object.Kind != reach.KindPort || first.Host.Chassis == "":
		return entry, "", "its sender has no interface on a host"
	}
	report, sender := t.Cloud.HostReport(entry.Chassis), first.Object.ID
	if !report.Answered() {
		return entry, "", report.Unknown()
	}
	if first.Host.Parent != "" {
		sender = first.Host.Parent
	}
	frame.SourceMAC = t.macOf(sender, q.Source)
	taps := slices.DeleteFunc(slices.Clone(report.Switch.TapsOf(sender)), func(tap host.Tap) bool { return tap.Trouble() != "" || !tap.Installed })
	if len(taps) != 1 || frame.SourceMAC == (reach.MAC{}) {
		return entry, "", "no one interface there is " + first.Object.Label() + "'s, as with a trunk's subport"
	}
	return host.Entry{Chassis: entry.Chassis, Bridge: report.Switch.Integration, OFPort: taps[0].OFPort, Frame: frame}, taps[0].Name.String(), ""
}

// firstMAC is that of the first router or port on the way, as ARP would give it.
func (t *Trace) firstMAC(w *way, view *cloud.View) reach.MAC {
	q := t.Question
	for _, hop := range w.hops[1:] {
		switch {
		case hop.Step == reach.StepGateway && hop.NAT != nil:
			return hop.NAT.MAC
		case hop.Object.Kind == reach.KindRouter:
			return routerMAC(view.Router(hop.Object.ID), q)
		case hop.On.Kind == reach.KindRouter:
			return routerMAC(view.Router(hop.On.ID), q)
		case hop.Step == reach.StepDeliver:
			return t.macOf(hop.Object.ID, q.To.Addr())
		case hop.Step == reach.StepLeave:
			return reach.MAC{}
		}
	}
	if w.stopsAtChassis() && w.path.Cause.Other.Kind == reach.KindRouter {
		return routerMAC(view.Router(w.path.Cause.Other.ID), q)
	} else if w.stopsAtChassis() {
		return t.macOf(w.path.Cause.Other.ID, q.To.Addr())
	}
	return reach.MAC{}
}

// routerMAC is zero if the router has several ports on the sender's network, and the addresses do not tell which is meant.
func routerMAC(router *reach.Router, q reach.Question) reach.MAC {
	if router == nil {
		return reach.MAC{}
	}
	ports := slices.DeleteFunc(slices.Clone(router.Ports), func(port *reach.RouterPort) bool { return port.Network != q.From.Network })
	if len(ports) > 1 {
		ports = slices.DeleteFunc(ports, func(port *reach.RouterPort) bool {
			return !slices.ContainsFunc(port.Networks, func(own netip.Prefix) bool {
				return own.Addr() == q.To.Addr() || (!q.From.Outside && own.Contains(q.Source))
			})
		})
	}
	if len(ports) != 1 {
		return reach.MAC{}
	}
	return ports[0].MAC
}

// macOf returns the MAC with which a port may use an address. An allowed pair can have its own.
func (t *Trace) macOf(id api.ID, address netip.Addr) reach.MAC {
	raw := t.Cloud.Topology.PortNamed(string(id)).Raw
	if raw == nil {
		return reach.MAC{}
	}
	own, addresses, _ := cloud.ParseAddresses(raw)
	for _, entry := range raw.PortSecurity {
		mac, _, allowed := cloud.ParseAddresses(&row.SwitchPort{PortSecurity: []string{entry}})
		if !slices.Contains(addresses, address) && slices.ContainsFunc(allowed, func(prefix netip.Prefix) bool { return prefix.Contains(address) }) {
			return mac
		}
	}
	return own
}

// physnetOn returns the physical network by which a chassis is joined to a network.
func (t *Trace) physnetOn(chassis text.Name, network *cloud.Network) text.Name {
	if report := t.Cloud.HostReport(chassis); report.Answered() {
		for _, physnet := range network.Physnets() {
			if _, bridge := report.Switch.BridgeFor(physnet); bridge != nil {
				return physnet
			}
		}
	}
	return network.Physnet
}

// byUplink has a frame come in from a physical network, by a bond's active member if there is one.
func (t *Trace) byUplink(chassis, physnet text.Name, frame host.Frame) (entry host.Entry, by, why string) {
	report := t.Cloud.HostReport(chassis)
	entry = host.Entry{Chassis: chassis, Frame: frame}
	if !report.Answered() {
		return entry, "", report.Unknown()
	}
	if _, bridge := report.Switch.BridgeFor(physnet); bridge != nil {
		for _, nic := range bridge.NICs() {
			if nic.Trouble() == "" && nic.OFPort > 0 && (by == "" || nic.Active) {
				entry.Bridge, entry.OFPort, by = bridge.Name, nic.OFPort, nic.Name.String()
			}
		}
	}
	if by == "" {
		why = "no NIC there is known to lead to the physical network"
	}
	return entry, by, why
}

// Unasked names the chassis on the path whose hosts have no current report.
func (t *Trace) Unasked() []text.Name {
	return slices.DeleteFunc(t.Chassis(), func(name text.Name) bool {
		report := t.Cloud.HostReport(name)
		return report != nil && report.Problem.Kind != host.Stale
	})
}
