package router

import (
	"fmt"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
)

// gatewayCall is one call to Neutron, with what it does to the router's ports and to OVN.
type gatewayCall struct {
	text string
	call api.Call
	// drops lists the existing gateways that it deletes or readdresses, and makes those that it creates.
	drops, makes []*uplink
	// deletesFirst is whether it deletes the first gateway's port, which Neutron refuses while there is any floating IP.
	deletesFirst bool
	// rewrites is whether Neutron is sure to write all the gateways to OVN afresh; mayNotTellOVN, whether it may tell OVN nothing.
	rewrites, mayNotTellOVN bool
	// setsFlags is whether it switches ECMP and BFD as wanted.
	setsFlags bool
}

// calls derives the calls that lead from any state to the wanted one. Neutron cannot promote a gateway, and breaks
// the router when asked to. So a gateway that is to be first is removed, and the first one is then turned into it.
func (d *routerDraft) calls(identity api.Identity) []gatewayCall {
	calls := d.portCalls(identity)
	switched := d.switchesFlags()
	changesPorts := slices.ContainsFunc(calls, func(call gatewayCall) bool { return len(call.drops)+len(call.makes) > 0 })
	if d.startsOver() && !d.have.headless && len(d.have.uplinks) > 0 && (changesPorts || d.have.bfd != d.want.bfd) {
		calls = d.clearing()
		if switched {
			calls = append(calls, d.flagsCall())
		}
		return append(calls, d.firstAddition(identity))
	}
	if !switched {
		return calls
	}
	// Switching BFD on comes last, so that its sessions start once. Otherwise the port calls come last, since Neutron
	// then writes the flags to OVN too.
	if d.have.headless || (d.want.bfd && !d.have.bfd) {
		return append(calls, d.flagsCall())
	}
	return slices.Insert(calls, 0, d.flagsCall())
}

func (d *routerDraft) switchesFlags() bool {
	return d.have.ecmp != d.want.ecmp || d.have.bfd != d.want.bfd
}

func (d *routerDraft) switchesSNAT() bool {
	return d.want.snat != d.have.snat && d.want.snat != cloud.Unsure
}

// startsOver reports whether the one wanted gateway has to be set on an empty router. Neutron 26 cannot remake the
// gateways of a pinned router: it deletes the chassis group that it is about to look up, and still answers 200.
func (d *routerDraft) startsOver() bool { return d.router.Pinned != "" && len(d.want.uplinks) == 1 }

func (d *routerDraft) clearing() []gatewayCall {
	have := d.have.uplinks
	return append(d.removal(have[1:]), gatewayCall{
		text: fmt.Sprintf("remove gateway %s", have[0]), call: api.ClearGateway(d.router.ID),
		drops: have[:1], deletesFirst: true, rewrites: true,
	})
}

func (d *routerDraft) portCalls(identity api.Identity) []gatewayCall {
	have, want := d.have.uplinks, d.want.uplinks
	if d.have.headless || len(have) == 0 {
		if len(want) == 0 {
			return d.removal(have)
		}
		return slices.Concat(d.removal(have), []gatewayCall{d.firstAddition(identity)}, d.addition(want[1:]))
	}
	if len(want) == 0 {
		return d.clearing()
	}
	removed, added := d.laterChanges()
	removal, addition := d.removal(removed), d.addition(added)
	if want[0].origin != have[0] {
		return slices.Concat(removal, []gatewayCall{d.firstChange(identity)}, addition)
	}
	var calls []gatewayCall
	if d.switchesSNAT() {
		calls = append(calls, d.snatCall())
	}
	if canCoexist(added, removed) {
		return slices.Concat(calls, addition, removal)
	}
	return slices.Concat(calls, removal, addition)
}

// laterChanges lists the gateways, other than the first, that must be removed and added.
func (d *routerDraft) laterChanges() (removed, added []*uplink) {
	have, want := d.have.uplinks[1:], d.want.uplinks[1:]
	removed = slices.DeleteFunc(slices.Clone(have), func(old *uplink) bool { return holdsOrigin(want, old) })
	added = slices.DeleteFunc(slices.Clone(want), func(u *uplink) bool { return slices.Contains(have, u.origin) })
	return removed, added
}

func holdsOrigin(uplinks []*uplink, existing *uplink) bool {
	return slices.ContainsFunc(uplinks, func(u *uplink) bool { return u.origin == existing })
}

// canCoexist reports whether the new gateways can be there before the old ones go, so that no traffic waits.
func canCoexist(added, removed []*uplink) bool {
	for _, u := range added {
		for _, old := range removed {
			shared := slices.ContainsFunc(u.addresses(), old.holds)
			// Subnets of two networks may overlap, and Neutron tells gateways on one network apart by address alone.
			if u.network != old.network || shared || len(old.ips) == 0 {
				return false
			}
		}
	}
	return true
}

// removal is one call, since Neutron tries to promote whatever a removal leaves on a headless router.
func (d *routerDraft) removal(uplinks []*uplink) []gatewayCall {
	if len(uplinks) == 0 {
		return nil
	}
	summary := "remove " + listGateways(uplinks)
	if !slices.ContainsFunc(uplinks, func(old *uplink) bool { return !holdsOrigin(d.want.uplinks, old) }) {
		summary += " for a moment"
	}
	var records []api.Gateway
	for _, u := range uplinks {
		records = append(records, api.Gateway{Network: u.network, FixedIPs: u.ips})
	}
	return []gatewayCall{{text: summary, call: api.RemoveGateways(d.router.ID, records...), drops: uplinks, rewrites: true}}
}

func (d *routerDraft) addition(uplinks []*uplink) []gatewayCall {
	if len(uplinks) == 0 {
		return nil
	}
	var records []api.Gateway
	for _, u := range uplinks {
		records = append(records, u.record())
	}
	summary := "add " + listGateways(uplinks)
	if !slices.ContainsFunc(uplinks, func(u *uplink) bool { return u.origin == nil }) {
		summary += " back"
	}
	return []gatewayCall{{text: summary, call: api.AddGateways(d.router.ID, records...), makes: uplinks, rewrites: true}}
}

func listGateways(uplinks []*uplink) string {
	if len(uplinks) == 1 {
		return "gateway " + uplinks[0].String()
	}
	return "gateways " + text.List(uplinks)
}

// firstRecord always carries SNAT where the user may send it, since Neutron resets it otherwise.
func (d *routerDraft) firstRecord(identity api.Identity) api.Gateway {
	record := d.want.uplinks[0].record()
	record.QoSPolicy = d.want.qosPolicy
	if on := d.want.snat == cloud.Yes; d.want.snat != cloud.Unsure && identity.Admin() {
		record.SNAT = &on
	}
	return record
}

func (d *routerDraft) firstAddition(identity api.Identity) gatewayCall {
	return gatewayCall{
		text: fmt.Sprintf("add %s as the first gateway", d.want.uplinks[0]),
		call: api.SetFirstGateway(d.router.ID, d.firstRecord(identity)), makes: d.want.uplinks[:1], rewrites: true,
	}
}

func (d *routerDraft) firstChange(identity api.Identity) gatewayCall {
	old, first := d.have.uplinks[0], d.want.uplinks[0]
	return gatewayCall{
		text:  fmt.Sprintf("turn the first gateway from %s into %s", old, first),
		call:  api.SetFirstGateway(d.router.ID, d.firstRecord(identity)),
		drops: d.have.uplinks[:1], makes: d.want.uplinks[:1], deletesFirst: old.network != first.network,
		// Neutron notices only a subnet that has no default route yet.
		mayNotTellOVN: old.network == first.network || len(d.want.uplinks) > 1,
	}
}

func (d *routerDraft) snatCall() gatewayCall {
	on := d.want.snat == cloud.Yes
	first := api.Gateway{Network: d.want.uplinks[0].network, SNAT: &on, QoSPolicy: d.want.qosPolicy}
	return gatewayCall{text: "switch SNAT " + switchWord(on), call: api.SetFirstGateway(d.router.ID, first)}
}

func (d *routerDraft) flagsCall() gatewayCall {
	var flags api.RouteFlags
	if d.have.ecmp != d.want.ecmp {
		flags.ECMP = &d.want.ecmp
	}
	if d.have.bfd != d.want.bfd {
		flags.BFD = &d.want.bfd
	}
	return gatewayCall{
		text: "switch " + routerSetup{ecmp: d.want.ecmp, bfd: d.want.bfd}.switchedFrom(d.have), call: api.SetRouteFlags(d.router.ID,
			flags),
		setsFlags: true, rewrites: flags.BFD != nil, mayNotTellOVN: flags.BFD == nil && len(d.want.uplinks) > 1,
	}
}
