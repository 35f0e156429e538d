package timeline

import (
	"cmp"
	"fmt"
	"iter"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/service"
)

// way is one path of a load balancer or a router: to a member, through a listener, an address or a gateway, or out.
type way struct {
	id    wayID
	state wayState
	// serving is whether other paths of its service carry traffic.
	serving bool
	// describe is called only for a closed path, of which there are few.
	describe func() closure
}

// wayID tells the paths of one object apart. It holds nothing that only the API knows.
type wayID struct {
	part    api.ID
	address netip.AddrPort
}

type wayState uint8

const (
	wayAbsent   wayState = iota
	wayOpen              // it carries traffic, for all that the sources show
	wayStarting          // it gets connections, and has not been probed yet
	wayChanging          // Octavia has yet to finish with it
	wayUnsure            // a source that could tell does not
	wayClosed
	wayDropping // closed, and still given its share of connections
)

// closure describes a closed path.
type closure struct {
	name, service, reason string
	culprit               Culprit
	// parts lists the objects that a finding about it may be on.
	parts []api.ID
	// sudden is for what no edit passes through, and so counts however briefly it lasts.
	sudden bool
}

// The values of Culprit.Why, beside the reasons of package reach.
const (
	whyMapping = "mapping"
	whyProbe   = "probe"
	whyPeer    = "peer"
	whyChassis = "chassis"
	whyRules   = "rules"
	whyItself  = "itself"
)

func (s wayState) closed() bool { return s >= wayClosed }

// unsure is the state of a path that cannot be judged. Without the southbound database none can, and all count as open.
func unsure(sources *cloud.Sources) wayState {
	if sources.HostingCurrent() {
		return wayUnsure
	}
	return wayOpen
}

func culpritOf(cause *reach.Cause) Culprit {
	for _, name := range cause.Groups {
		if group, is := reach.SecurityGroupID(name); is && cause.Reason.Filtered() {
			return Culprit{Why: whyRules, ID: group}
		}
	}
	if cause.Reason.Filtered() {
		return Culprit{Why: whyRules, ID: cause.Object.ID}
	}
	return Culprit{Why: string(cause.Reason), ID: cause.Blamed().ID}
}

func balancerWays(b *check.Balancer, sources *cloud.Sources) iter.Seq[way] {
	return func(yield func(way) bool) {
		if b == nil || b.Origin != cloud.OVNProvider && b.Origin != cloud.PortForwarding {
			return
		}
		for _, listener := range b.Listeners {
			if !yield(listenerWay(b, listener)) {
				return
			}
			if listener.Pool == nil || listener.Health == cloud.Idle {
				continue
			}
			proven := slices.ContainsFunc(listener.Pool.Members, func(m *service.Member) bool { return m.Traffic == cloud.Yes && m.Probe != cloud.ProbePending })
			for _, member := range listener.Pool.Members {
				w := way{id: wayID{listener.ID, member.Address}, state: memberState(member, sources), serving: proven}
				if w.state.closed() {
					w.serving, w.describe = listener.Health != cloud.Down, func() closure { return memberClosure(b, listener, member) }
				}
				if (member.Wanted || w.state == wayChanging) && !yield(w) {
					return
				}
			}
		}
		for _, vip := range b.VIPs {
			if !yield(addressWay(b, vip)) {
				return
			}
		}
	}
}

func listenerName(listener *service.Listener) string {
	return fmt.Sprintf("%s %d", listener.Protocol, listener.Port)
}

// listenerWay is closed when the listener has no members to speak for it.
func listenerWay(b *check.Balancer, listener *service.Listener) way {
	w, reason := way{id: wayID{part: listener.ID}, state: wayClosed}, ""
	switch {
	case !b.Enabled():
		reason = "the load balancer is disabled"
	case !listener.Enabled:
		reason = "the listener is disabled"
	case listener.Pool == nil:
		reason = "it has no pool"
	case listener.Health == cloud.Unknown && listener.Members == 0:
		w.state = wayChanging
		return w
	case listener.Health == cloud.Idle, listener.Deserted():
		reason = "it has no enabled member"
	default:
		w.state = wayOpen
		return w
	}
	w.describe = func() closure {
		name := listenerName(listener)
		return closure{name: name, service: name, reason: reason, culprit: Culprit{Why: whyItself, ID: b.ID}, parts: []api.ID{listener.ID}}
	}
	return w
}

func memberState(member *service.Member, sources *cloud.Sources) wayState {
	switch {
	case member.Switched == check.BeingChanged:
		return wayChanging
	case member.Drops():
		return wayDropping
	case member.Traffic == cloud.No:
		return wayClosed
	case member.Probe == cloud.ProbePending:
		return wayStarting
	case member.Traffic == cloud.Unsure:
		return unsure(sources)
	}
	return wayOpen
}

func memberClosure(b *check.Balancer, listener *service.Listener, member *service.Member) closure {
	address := member.Address.Addr().String()
	c := closure{
		name: listenerName(listener) + " to " + member.Label(), service: listenerName(listener), parts: []api.ID{member.ID},
		reason: "OVN leaves it out", culprit: Culprit{whyItself, b.ID, address},
	}
	switch {
	case member.Backend != nil && member.Mapping != nil && member.Mapping.Lost():
		c.reason, c.culprit.Why = "its mapping is lost", whyMapping
	case member.Blocked != nil && member.Path == cloud.No:
		c.reason, c.culprit = member.Blocked.Text(), culpritOf(member.Blocked)
		c.culprit.Word = address
	case member.Probe == cloud.ProbeOffline || member.Probe == cloud.ProbeError:
		c.reason, c.culprit, c.sudden = "it does not answer its probe", Culprit{whyProbe, cmp.Or(member.Target.Port, b.ID), address}, true
	}
	return c
}

// addressWay is closed when the clients in some place get no answer from one of a load balancer's addresses.
func addressWay(b *check.Balancer, vip cloud.VIP) way {
	cutOff := []service.FaultKind{service.VIPCutOff, service.FloatingClosed, service.FloatingDistributed, service.VIPPortReplaced, service.ForwardingBroken}
	w := way{id: wayID{address: netip.AddrPortFrom(vip.Address, 0)}, state: wayOpen}
	at := slices.IndexFunc(b.Faults, func(f service.Fault) bool { return f.Address == vip.Address && slices.Contains(cutOff, f.Kind) })
	if at < 0 {
		return w
	}
	fault := b.Faults[at]
	w.state, w.serving = wayClosed, vip.Role != cloud.FloatingVIP && b.Serving > 0
	w.describe = func() closure {
		c := closure{name: "address " + vip.Address.String(), reason: fault.String(), culprit: Culprit{Why: whyItself, ID: b.ID}, parts: []api.ID{fault.Object.ID}}
		c.service = c.name
		if fault.Cause != nil {
			c.culprit = culpritOf(fault.Cause)
		}
		c.culprit.Word = vip.Address.String()
		return c
	}
	return w
}

const wayOut = "outbound access"

func routerWays(r *check.Router, sources *cloud.Sources) iter.Seq[way] {
	return func(yield func(way) bool) {
		if r == nil || r.Foreign || r.OtherDrivers() {
			return
		}
		if len(r.Gateways) > 0 && !yield(outwardWay(r)) {
			return
		}
		for _, gateway := range r.Gateways {
			if r.Running() && !gateway.Foreign && !yield(gatewayWay(r, gateway, sources)) {
				return
			}
		}
		for _, ip := range r.FloatingIPs {
			if ip.Balancer == "" && !yield(floatingWay(r, ip, sources)) {
				return
			}
		}
	}
}

func outageOf(r *check.Router, id api.ID) *service.Outage {
	if at := slices.IndexFunc(r.Outages, func(o service.Outage) bool { return o.Object.ID == id }); at >= 0 {
		return &r.Outages[at]
	}
	return nil
}

// outwardWay is closed by anything but the loss of a gateway, which is a path of its own.
func outwardWay(r *check.Router) way {
	w, outage := way{id: wayID{part: r.ID}, state: wayOpen}, outageOf(r, r.ID)
	c := closure{name: wayOut, service: wayOut, reason: "the router is disabled", culprit: Culprit{Why: whyItself, ID: r.ID}, parts: []api.ID{r.ID}}
	switch {
	case !r.Enabled() || r.Raw != nil && !r.Running():
	case r.Raw == nil:
		c.reason = "OVN lacks the router"
	case outage == nil:
		return w
	case r.Uplinks <= cloud.Degraded:
		w.state = wayUnsure
		return w
	default:
		c.reason, w.serving = outage.Text, !r.Down()
		if outage.Cause != nil {
			c.reason, c.culprit = outage.Text+": "+outage.Cause.Text(), culpritOf(outage.Cause)
		}
	}
	w.state, w.describe = wayClosed, func() closure { return c }
	return w
}

func gatewayWay(r *check.Router, gateway *service.Gateway, sources *cloud.Sources) way {
	w := way{id: wayID{part: gateway.ID}, state: wayOpen, serving: r.Uplinks != cloud.Down}
	down := slices.IndexFunc(gateway.Sessions, func(s *cloud.Session) bool {
		return s.Used != cloud.No && s.Withdrawn && s.Reported == cloud.SessionDown
	})
	lost := slices.IndexFunc(gateway.Routes, func(route *cloud.Route) bool { return route.PeerDown })
	switch {
	case gateway.Hosted == cloud.Unsure && gateway.Health == cloud.Unknown:
		w.state = unsure(sources)
	case gateway.Health == cloud.Down || down >= 0 || lost >= 0:
		w.state = wayClosed
		w.describe = func() closure {
			c := closure{
				name: wayOut + " via " + gateway.Label(), service: wayOut, reason: gateway.Summary,
				culprit: Culprit{Why: whyItself, ID: gateway.ID, Word: gateway.Name.String()}, parts: []api.ID{gateway.ID},
			}
			switch {
			case gateway.Hosted == cloud.No:
			case down >= 0:
				session := gateway.Sessions[down]
				c.culprit, c.parts = Culprit{whyPeer, gateway.Network, session.Peer.String()}, append(c.parts, session.ID)
				c.sudden = cloud.EndsInFall(session.History)
			case lost >= 0:
				c.culprit = Culprit{whyPeer, gateway.Network, gateway.Routes[lost].Via()}
			}
			return c
		}
	}
	return w
}

func floatingWay(r *check.Router, ip *service.FloatingIP, sources *cloud.Sources) way {
	w := way{id: wayID{address: netip.AddrPortFrom(ip.Address, 0)}, state: wayClosed}
	switch {
	case !r.Running():
	case ip.Health == cloud.Unknown:
		w.state = unsure(sources)
	case ip.Health == cloud.Good, ip.Health == cloud.Degraded && outageOf(r, ip.ID) == nil:
		w.state = wayOpen
	}
	if w.state != wayClosed {
		return w
	}
	w.serving = ip.Health == cloud.Degraded
	w.describe = func() closure {
		name := "floating IP " + ip.Address.String()
		c := closure{name: name, service: name, reason: cmp.Or(ip.Summary, "the router is disabled"), culprit: Culprit{Why: whyItself, ID: r.ID}, parts: []api.ID{ip.ID}}
		refused := slices.IndexFunc(r.Faults, func(f service.Fault) bool { return f.Object.ID == ip.ID && f.Cause != nil })
		if outage := outageOf(r, ip.ID); outage != nil && outage.Cause != nil {
			c.culprit = culpritOf(outage.Cause)
		} else if refused >= 0 {
			c.reason, c.culprit = "it admits no outside client", culpritOf(r.Faults[refused].Cause)
		}
		return c
	}
	return w
}
