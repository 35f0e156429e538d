package router

import (
	"fmt"
	"net/netip"
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

func (m *maker) describeGateways(d *routerDraft, rewrite rewriting) {
	have, want := d.have, d.want
	listed := len(m.Plan.Changes)
	for _, old := range have.uplinks {
		if !holdsOrigin(want.uplinks, old) {
			m.Change(plan.Remove, "gateway %s of router %s", old, d.router.Name)
		}
	}
	for _, u := range want.uplinks {
		switch {
		case u.origin == nil && len(u.addresses()) == 0:
			m.Change(plan.Add, "gateway %s of router %s, at an address that Neutron chooses", u, d.router.Name)
		case u.origin == nil:
			m.Change(plan.Add, "gateway %s of router %s", u, d.router.Name)
		}
	}
	switch {
	case len(want.uplinks) == 0 || len(have.uplinks) == 0:
	case have.headless:
		m.Change(plan.Update, "first gateway: none -> %s", want.uplinks[0])
	case want.uplinks[0].origin != have.uplinks[0] && len(have.uplinks)+len(want.uplinks) > 2:
		m.Change(plan.Update, "first gateway: %s -> %s", have.uplinks[0], want.uplinks[0])
	}
	if switched := want.switchedFrom(have); switched != "" {
		m.Change(plan.Update, "%s", switched)
	}
	m.describeDefaultRoutes(d)
	if len(m.Plan.Changes) == listed && rewrite != rewriteNever {
		m.Change(plan.Update, "OVN: the gateway ports, default routes, SNAT rules and BFD sessions of router %s are written afresh",
			d.router.Name)
	}
	for _, difference := range d.router.GatewayDifferences() {
		m.Note("OVN differs from Neutron already, and should match afterwards: %s.", difference.Text)
	}
	if idle := want.uplinks[len(want.routed()):]; len(idle) > 0 {
		m.Note("Without ECMP only the first gateway has a default route, so %s gets no route and no BFD session. "+
			"--ecmp on gives it one.", text.List(idle))
	}
	if !m.seesNorth() {
		m.Note("OVN's northbound database is not connected. The plan cannot verify the result there, and cannot carry " +
			"chassis priorities or BFD timers across. Any step that OVN might need is run.")
	}
}

func (m *maker) describeDefaultRoutes(d *routerDraft) {
	guard := map[bool]string{true: ", and its BFD session"}
	for _, old := range d.have.routed() {
		if !holdsOrigin(d.want.routed(), old) {
			m.Change(plan.Remove, "OVN: the default route through %s%s", old, guard[d.have.bfd])
		}
	}
	for _, u := range d.want.routed() {
		switch {
		case !slices.Contains(d.have.routed(), u.origin):
			m.Change(plan.Add, "OVN: a default route through %s%s", u, guard[d.want.bfd])
		case d.want.bfd && !d.have.bfd:
			m.Change(plan.Add, "OVN: a BFD session on %s", u)
		case d.have.bfd && !d.want.bfd:
			m.Change(plan.Remove, "OVN: the BFD session on %s", u)
		}
	}
	for _, u := range d.want.uplinks {
		if len(u.tuning.timers) > 0 && (!d.want.bfd || !slices.Contains(d.want.routed(), u)) {
			m.Note("The BFD timers of %s go with its session. Undo brings them back.", u)
		}
	}
}

func (m *maker) routerRisk(name plan.RiskName, format string, arguments ...any) {
	m.Risk(plan.Risk{Name: name, Text: fmt.Sprintf(format, arguments...)})
}

func (m *maker) routerOutage(router text.Name, name plan.RiskName, format string, arguments ...any) {
	m.Risk(plan.Risk{Name: name, Text: fmt.Sprintf(format, arguments...), Outage: router})
}

func (m *maker) warnOfGateways(d *routerDraft, calls []gatewayCall, rewrite rewriting) {
	switch {
	case len(d.want.uplinks) > 0:
		m.warnOfLostPaths(d)
		m.warnOfSteps(d, calls, rewrite)
		m.warnOfSNATAddresses(d)
		m.warnOfInterruptions(d, calls, rewrite)
		m.warnOfSetup(d)
	case len(d.have.uplinks) > 0:
		m.Risk(plan.Risk{Name: plan.RiskLastGateway, Outage: d.router.Name, Requested: m.Requests(plan.GatewayRemove) || m.Requests(plan.GatewaySet),
			Text: fmt.Sprintf("Router %s is left with no gateway: nothing behind it can reach the outside.", d.router.Name)})
	}
}

// warnOfCutPaths calls a path that the end state loses an outage, unless another risk already says why.
func (m *maker) warnOfCutPaths(d *routerDraft, paths []plan.Path) {
	explained := slices.ContainsFunc(m.Plan.Risks, func(risk plan.Risk) bool {
		return risk.Outage == d.router.Name && risk.Name != plan.RiskStepOutage
	})
	if at := slices.IndexFunc(paths, func(path plan.Path) bool { return path.Effect == service.Loses }); at >= 0 && !explained {
		m.routerOutage(d.router.Name, plan.RiskClientsCutOff, "Afterwards, %s.", paths[at])
	}
}

func (m *maker) warnOfLostPaths(d *routerDraft) {
	name := d.router.Name
	if d.have.mayRoute(m.Cloud) && !d.want.mayRoute(m.Cloud) {
		m.routerOutage(name, plan.RiskLastWorkingGateway, "Router %s is left with only %s to route through, which is down.",
			name, text.List(d.want.routed()))
	}
	if d.have.snat == cloud.Yes && d.want.snat == cloud.No {
		m.routerOutage(name, plan.RiskSNATOff, "Without SNAT, ports behind %s that have no floating IP reach the outside "+
			"only if the upstream routers have routes to their subnets.", name)
	}
	if d.have.headless && d.want.snat == cloud.Unsure {
		m.routerRisk(plan.RiskSNATUnknown, "Neutron no longer says whether %s had SNAT, and nothing in OVN shows it. "+
			"Neutron's default, usually on, applies unless you give --snat.", name)
	}
	for _, u := range d.want.uplinks {
		if u.origin != nil {
			continue
		}
		replaced := func(old *uplink) bool { return old.network == u.network && !holdsOrigin(d.want.uplinks, old) }
		if slices.ContainsFunc(d.have.uplinks, replaced) {
			m.routerRisk(plan.RiskAddressChanges, "The address on %s changes. Connections through SNAT break, "+
				"and upstream routes and BFD peers that name the old address must follow.", u.name)
		}
		network := m.Cloud.Network(u.network)
		if network != nil && network.Physnet != "" && m.Cloud.Sources.SB.Current(row.PartHosting) {
			if reasons := m.noEligibleChassis(d.router, &cloud.Gateway{Physnet: network.Physnet}); reasons != "" {
				m.routerRisk(plan.RiskGatewayUnhosted, "No chassis can host a gateway on %s: %s.", u.name, reasons)
			}
		}
	}
}

func (m *maker) warnOfInterruptions(d *routerDraft, calls []gatewayCall, rewrite rewriting) {
	var away []*uplink
	for _, call := range calls {
		for _, u := range call.makes {
			if u.origin != nil {
				away = append(away, u)
			}
			if slices.ContainsFunc(u.ips, isSLAAC) && (call.deletesFirst || len(call.drops) == 0) {
				m.routerRisk(plan.RiskAddressChanges, "The SLAAC address on %s changes, since it follows the new port's MAC.", u.name)
			}
		}
	}
	if len(away) > 0 {
		m.routerRisk(plan.RiskGatewayAway, "Neutron cannot do this in place, so %s must be removed and added back, "+
			"with the same address. That uplink's traffic stops for a few seconds.", text.List(away))
	}
	surely := rewrite == rewriteAlways || (rewrite == rewriteUnlessOVNAgrees && !m.seesNorth())
	when := "If Neutron does not write the change to OVN"
	if surely {
		when = "To make Neutron write the change to OVN"
	}
	switch {
	case rewrite != rewriteNever && !m.togglesBFD(d):
		m.routerRisk(plan.RiskGatewayAway, "%s, gateway %s is removed and added back. Traffic stops for a few seconds.",
			when, d.want.uplinks[0])
	case rewrite != rewriteNever && !d.want.bfd:
		m.routerRisk(plan.RiskBFDUnanswered,
			"%s, BFD is switched on for a moment, which withdraws the default routes for a few seconds.", when)
	case d.want.bfd && !d.have.bfd:
		m.routerRisk(plan.RiskBFDUnanswered, "With BFD, a default route is withdrawn until its next hop answers. "+
			"If none is set up for BFD, router %s is cut off.", d.router.Name)
	case d.want.bfd && len(d.have.uplinks) > 0:
		verb := "may restart"
		if surely || slices.ContainsFunc(calls, func(call gatewayCall) bool { return call.rewrites || call.mayNotTellOVN }) {
			verb = "restarts"
		}
		m.routerRisk(plan.RiskBFDRestarts, "Every BFD session of %s %s, and its default route is withdrawn until it is up again.",
			d.router.Name, verb)
	}
	var floating []netip.Addr
	for _, ip := range d.router.Asked.FloatingIPs {
		floating = append(floating, ip.Address)
	}
	slices.SortFunc(floating, netip.Addr.Compare)
	if len(floating) > 0 {
		m.routerRisk(plan.RiskFloatingIPs, "Neutron may remake the gateway ports, which interrupts %s for a moment: %s.",
			text.Count(len(floating), "floating IP"), text.List(floating))
	}
}

// warnOfSetup judges the end state of a router with several gateways.
func (m *maker) warnOfSetup(d *routerDraft) {
	if len(d.want.uplinks) < 2 {
		return
	}
	tunnelled := func(u *uplink) bool {
		running, asked := m.Cloud.Network(u.network), m.Cloud.Directory.Network(u.network)
		return running != nil && running.Physnet == "" && asked != nil && asked.Physnet == ""
	}
	if d.router.Pinned != "" || slices.ContainsFunc(d.want.uplinks, tunnelled) {
		m.routerOutage(d.router.Name, plan.RiskPinnedRouter, "On a tunnelled external network Neutron pins the router to a chassis, and "+
			"Neutron 26 then fails to remake its gateways. With several, OVN may be left with none until all are removed.")
	}
	if d.want.ecmp && !d.want.bfd {
		m.routerRisk(plan.RiskECMPWithoutBFD,
			"With ECMP and no BFD, a dead uplink keeps its default route, and its share of the traffic is lost.")
	}
	if d.want.snat != cloud.No {
		m.routerRisk(plan.RiskSNATSeveral, "Neutron does not support SNAT with several gateways: a connection's source address "+
			"depends on the gateway that it leaves by, and it breaks when that changes.")
	}
	switch northd := m.Cloud.Northd; {
	case !m.seesNorth():
		m.Note("Before OVN 25.03, a load balancer behind this router works through only one of its gateways.")
	case len(d.router.Balancers) > 0 && (northd.Before(25, 3) || northd == cloud.Version{}):
		m.routerRisk(plan.RiskBalancerGateways,
			"Router %s has %s. Before OVN 25.03 they work through only one gateway, and this cloud's release is %s.",
			d.router.Name, text.Count(len(d.router.Balancers), "load balancer"), northd)
	}
}
