package router

import (
	"fmt"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
)

// stage is a state that a router passes through while a plan runs.
type stage struct {
	// after names the step that leads to it.
	after string
	// certain is false if that step runs only when OVN has not heard of the others.
	certain bool
	routerSetup
}

// chooseOrder returns the usual calls, unless they cut traffic on the way and another order does not.
func (m *maker) chooseOrder(d *routerDraft, usual []gatewayCall) []gatewayCall {
	if d.have.headless || d.startsOver() || len(d.have.uplinks) == 0 || len(d.want.uplinks) == 0 {
		return usual // there is only one order
	}
	identity := m.Cloud.Sources.API.Identity
	orders := [][]gatewayCall{usual}
	for _, calls := range [][]gatewayCall{d.portCalls(identity), m.newBeforeOld(d)} {
		if d.switchesFlags() {
			orders = append(orders, slices.Concat([]gatewayCall{d.flagsCall()}, calls), slices.Concat(calls, []gatewayCall{d.flagsCall()}))
		} else {
			orders = append(orders, calls)
		}
	}
	for _, calls := range orders {
		if cut, _ := m.firstCut(d, d.stages(calls)); cut == nil && m.refuseCalls(d, calls) == nil {
			return calls
		}
	}
	return usual
}

// newBeforeOld adds each new gateway as early, and removes each old one as late, as Neutron allows.
func (m *maker) newBeforeOld(d *routerDraft) []gatewayCall {
	removed, added := d.laterChanges()
	leaving, first := removed, d.want.uplinks[0]
	var firstCalls []gatewayCall
	var waiting []*uplink
	if first.origin != d.have.uplinks[0] {
		leaving, waiting = append(slices.Clone(removed), d.have.uplinks[0]), []*uplink{first}
		firstCalls = []gatewayCall{d.firstChange(m.Cloud.Sources.API.Identity)}
	} else if d.switchesSNAT() {
		firstCalls = []gatewayCall{d.snatCall()}
	}
	late, early := split(added, func(u *uplink) bool {
		return slices.ContainsFunc(leaving, func(old *uplink) bool { return m.inTheWay(old, u) })
	})
	waiting = append(waiting, late...)
	blocking, others := split(removed, func(old *uplink) bool {
		return slices.ContainsFunc(waiting, func(u *uplink) bool { return m.inTheWay(old, u) })
	})
	return slices.Concat(d.addition(early), d.removal(blocking), firstCalls, d.addition(late), d.removal(others))
}

func split(uplinks []*uplink, chosen func(*uplink) bool) (yes, no []*uplink) {
	for _, u := range uplinks {
		if chosen(u) {
			yes = append(yes, u)
		} else {
			no = append(no, u)
		}
	}
	return yes, no
}

// inTheWay reports whether Neutron may refuse to make a gateway while an old one is still there.
func (m *maker) inTheWay(old, u *uplink) bool {
	if u.network == old.network {
		return !canCoexist([]*uplink{u}, []*uplink{old})
	}
	these, those := subnetsOn(m.Cloud, u.network), subnetsOn(m.Cloud, old.network)
	return len(these) == 0 || len(those) == 0 || slices.ContainsFunc(these, func(this api.Subnet) bool {
		return slices.ContainsFunc(those, func(that api.Subnet) bool { return this.CIDR.Overlaps(that.CIDR) })
	})
}

// stages lists the states that the calls take the router through, short of the last.
func (d *routerDraft) stages(calls []gatewayCall) []stage {
	var stages []stage
	now := d.have
	for i, call := range calls {
		if call.deletesFirst && len(call.makes) > 0 {
			// Neutron deletes the old port seconds before the new one carries traffic.
			between := now
			between.uplinks, between.headless = now.uplinks[1:], true
			stages = append(stages, stage{call.text, true, between})
		}
		if i == len(calls)-1 {
			break
		}
		now.uplinks = call.after(slices.Clone(now.uplinks))
		if len(d.want.uplinks) > 0 && slices.Contains(call.makes, d.want.uplinks[0]) {
			others := slices.DeleteFunc(now.uplinks, func(u *uplink) bool { return u == d.want.uplinks[0] })
			now.uplinks, now.headless, now.snat = slices.Insert(others, 0, d.want.uplinks[0]), false, d.want.snat
		}
		if call.setsFlags {
			now.ecmp, now.bfd = d.want.ecmp, d.want.bfd
		}
		stages = append(stages, stage{call.text, true, now})
	}
	return stages
}

// rewriteStage is the router half way through being written to OVN again. It is nil if the routes stay meanwhile,
// or nothing suggests that it will come to that.
func (m *maker) rewriteStage(d *routerDraft, rewrite rewriting) []stage {
	half, certain := d.want, rewrite == rewriteAlways || !m.seesNorth()
	switch {
	case rewrite == rewriteNever || (rewrite == rewriteIfOVNDiffers && len(d.router.GatewayDifferences()) == 0):
		return nil
	case !m.togglesBFD(d):
		half.uplinks = nil
		return []stage{{fmt.Sprintf("remove gateway %s for a moment", d.want.uplinks[0]), certain, half}}
	case !d.want.bfd:
		half.ecmp, half.headless = false, true // no route is in use until its new session is up
		return []stage{{"switch BFD on for a moment", certain, half}}
	}
	return nil
}

// firstCut returns the first stage at which traffic stops that flows both before and after the plan, and the paths
// that it stops. Where no trace can be made, it goes by whether a gateway that may work has a default route.
func (m *maker) firstCut(d *routerDraft, stages []stage) (*stage, []plan.Path) {
	if len(stages) == 0 {
		return nil, nil
	}
	atEnd, traced := m.pathsWith(d, d.want)
	for _, s := range stages {
		if !traced {
			if d.have.mayRoute(m.Cloud) && d.want.mayRoute(m.Cloud) && !s.mayRoute(m.Cloud) {
				return &s, nil
			}
			continue
		}
		lost, _ := m.pathsWith(d, s.routerSetup)
		lost = slices.DeleteFunc(lost, func(path plan.Path) bool {
			lostAnyway := func(end plan.Path) bool { return end.Effect == service.Loses && end.To == path.To }
			return path.Effect != service.Loses || slices.ContainsFunc(atEnd, lostAnyway)
		})
		if len(lost) > 0 {
			return &s, lost
		}
	}
	return nil, nil
}

// mayRoute reports whether a gateway that is not known to be down has a default route.
func (s routerSetup) mayRoute(snapshot *cloud.Snapshot) bool {
	return slices.ContainsFunc(s.routed(), func(u *uplink) bool {
		return u.origin == nil || u.seen == nil || service.FollowGateway(snapshot, u.seen).Health != cloud.Down
	})
}

// warnOfSteps calls it an outage if traffic stops between two steps.
func (m *maker) warnOfSteps(d *routerDraft, calls []gatewayCall, rewrite rewriting) {
	cut, lost := m.firstCut(d, append(d.stages(calls), m.rewriteStage(d, rewrite)...))
	if cut == nil {
		return
	}
	left := "no default route"
	if routed := cut.routed(); len(routed) > 0 {
		left = "only " + text.List(routed) + " to route through"
		if !cut.mayRoute(m.Cloud) {
			left += ", which is down"
		}
	}
	verb := "may stop"
	if cut.certain {
		verb = "stops"
	}
	m.routerOutage(d.router.Name, plan.RiskStepOutage, "Traffic through router %s %s for some seconds: the step %q leaves it %s meanwhile. "+
		"Neutron allows no order that avoids this.", d.router.Name, verb, cut.after, left)
	for _, path := range lost {
		path.Effect = service.LosesMeanwhile
		m.Trace(path)
	}
}

// warnOfSNATAddresses says when the outside will see the router's servers come from other addresses.
func (m *maker) warnOfSNATAddresses(d *routerDraft) {
	before, after := d.have.snatAddresses(), d.want.snatAddresses()
	if d.have.snat == cloud.Yes && d.want.snat != cloud.No && len(before) > 0 && len(after) > 0 && !slices.Equal(before, after) {
		m.routerRisk(plan.RiskAddressChanges, "The SNAT address of router %s changes from %s to %s. "+
			"Connections through SNAT break, and allow-lists outside must follow.", d.router.Name, text.List(before), text.List(after))
	}
}

func (s routerSetup) snatAddresses() []string {
	var words []string
	for _, u := range s.routed() {
		addresses := u.addresses()
		if at := slices.IndexFunc(addresses, netip.Addr.Is4); at >= 0 {
			words = append(words, addresses[at].String())
		} else if len(addresses) == 0 {
			words = append(words, "one that Neutron chooses on "+u.name.String())
		}
	}
	slices.Sort(words)
	return words
}
