package cloud

import (
	"cmp"
	"fmt"
	"slices"

	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// followForwarding judges a floating IP's port forwardings, each of which has one server.
func (f following) followForwarding() {
	lb := f.lb
	for _, r := range lb.Rows {
		for _, frontend := range r.Frontends {
			vip := lb.VIPs[slices.IndexFunc(lb.VIPs, func(vip VIP) bool { return vip.Address == frontend.VIP.Addr() })]
			audience := reach.Clients(f.paths, reach.Service{Network: vip.Network, Address: frontend.VIP, Protocol: reach.ProtocolNamed(r.Protocol)})
			open := answerOf(audience.Open())
			if vip.Network == "" {
				open = No
			}
			for _, backend := range frontend.Backends {
				backend.Traffic = open
			}
			lb.Members, lb.Serving = lb.Members+1, lb.Serving+countIf(open == Yes)
			f.judgeForwarding(r, frontend, open, audience)
		}
	}
}

// judgeForwardings sums a floating IP's port forwardings up.
func (j *joining) judgeForwardings() {
	lb := j.lb
	switch lb.Health = Good; {
	case !j.loaded.balancers.paths:
		lb.Health, lb.Summary = Unknown, "path unknown"
	case lb.Members == 0:
		lb.Health, lb.Summary = Idle, "forwards no port"
	case len(lb.Faults) > 0:
		if lb.weighFaults(); lb.Serving == 0 && lb.Health == Degraded {
			lb.Health = Down
		}
	case lb.Serving < lb.Members:
		lb.Health, lb.Summary = Unknown, "path unknown"
	default:
		lb.Summary = "forwards " + text.Count(lb.Members, "port")
	}
}

func (f following) judgeForwarding(r *Row, frontend *Frontend, open Answer, audience reach.Audience) {
	switch open {
	case Yes:
	case Unsure:
		f.lb.unreadablePath(f.lb.Ref(), causeOf(audience, reach.Unknown))
	case No:
		fault := Fault{
			Kind: ForwardingBroken, Object: f.lb.Ref(), Health: Degraded, Address: frontend.VIP.Addr(), Row: r.Raw.UUID,
			Text:  fmt.Sprintf("no client gets through %s %s", r.Protocol, frontend.VIP),
			Cause: cmp.Or(audience.Fault(), causeOf(audience, reach.Dropped)),
		}
		if fault.Cause == nil {
			fault.Evidence = []string{"its row is on no router that has a gateway for the address"}
		}
		f.lb.note(fault)
	}
}
