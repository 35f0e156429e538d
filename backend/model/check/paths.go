package check

import (
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
)

// ruleFor gives a fault on a path its rule. It returns nil for the two whose rules have other evidence too, and take
// them up there: detached and membersWithoutPort.
func ruleFor(f service.Fault) *Rule {
	switch reason := f.Reason(); {
	case f.Kind == service.VIPCutOff && reason == reach.BalancerDetached, f.Kind == service.MemberMute && reason == reach.NoPort:
		return nil
	case f.Kind == service.ChassisInDoubt: // the chassis has the finding
		return nil
	case f.Kind == service.VIPCutOff && reason == reach.VIPAnswered:
		return vipPortAnswers
	case f.Kind == service.MemberMute && reason == reach.PortDisabled:
		return memberPortDisabled
	case f.Kind == service.RouterBroken:
		return map[reach.Reason]*Rule{
			reach.NextHopMissing: nextHopMissing, reach.RoutingLoop: routingLoop, reach.GatewayBridged: gatewayBridged, reach.RouterPortMissing: routerPortMissing,
		}[reason]
	}
	return map[service.FaultKind]*Rule{
		service.ListenerClosed: listenerUnreachable, service.MemberClosed: memberUnreachable, service.MemberNarrow: memberAdmitsFewer,
		service.MemberMute: memberCannotAnswer, service.VIPCutOff: vipUnreachable, service.VIPPortGone: vipPortGone,
		service.VIPPortReplaced: vipPortReplaced, service.FloatingClosed: floatingIPClosed, service.FloatingDistributed: floatingIPDistributed,
		service.ForwardingBroken: forwardingUnreachable, service.MACContradicted: macBindingStale, service.PathUnreadable: pathUnreadable,
		service.FloatingReleased: floatingIPReleased,
	}[f.Kind]
}

// mostCauses keeps a finding readable, and its remedy short enough for a shell, when thousands of routes share a fault.
const mostCauses = 50

// fault records a fault on a path, with what the evaluator says of its cause and its cure.
func (j *judge) fault(rule *Rule, owner cloud.Ref, f service.Fault) *suspect {
	causes := f.Others
	if f.Cause != nil && len(causes) == 0 {
		causes = []*reach.Cause{f.Cause}
	}
	s := j.suspect(rule, f.Object, "%s: %s", owner.Name, f.Text).about("%s %s %s", f.Address, f.Row, f.Reason())
	for _, clause := range f.Evidence {
		s.because("%s", clause)
	}
	listed := causes[:min(len(causes), mostCauses)]
	for _, cause := range listed {
		if clause := cause.Text(); !slices.Contains(s.Evidence, clause) {
			s.because("%s", clause)
		}
	}
	if len(listed) < len(causes) {
		s.because("and %d more like these, which the remedy may not cover", len(causes)-len(listed))
	}
	s.curedAs(listed...)
	if f.Cause == nil {
		return s
	}
	s.subject += clean(" %s %s", f.Cause.Object.ID, f.Cause.Other.ID)
	if f.Kind == service.PathUnreadable {
		return s // it only repeats what a trace says by itself
	}
	s.stoppedBy(causes...)
	switch blamed := f.Cause.Blamed(); {
	case f.Cause.Reason.Filtered() || f.Cause.Reason.Verdict() != reach.Dropped:
	case blamed.ID == f.Object.ID:
		for _, e := range s.endings {
			s.blamed(blame{site: site{id: blamed.ID}, only: &e.stop})
		}
	case f.Cause.Reason != reach.NoPort: // each user of an address that no one has needs a cure of its own
		s.culprit = j.culpritOf(f.Cause)
	}
	return s
}

// adviceFor is the evaluator's advice; it is empty if there is none.
func adviceFor(causes ...*reach.Cause) string {
	switch cure := reach.CureAll(causes...); {
	case cure.Command != "":
		return clean("%s: %s", cure.Advice, cure.Command)
	case cure.Advice != "":
		return clean("%s.", cure.Advice)
	}
	return ""
}

func (s *suspect) curedAs(causes ...*reach.Cause) {
	if cure := adviceFor(causes...); cure != "" {
		s.advise("%s", cure)
	}
}

func (j *judge) balancerPaths(b *service.Balancer) {
	for _, f := range b.Faults {
		switch rule := ruleFor(f); {
		case rule == nil:
		case f.Kind != service.MemberMute:
			adviseOnVIP(j.fault(rule, b.Ref(), f), b.Facts(), f)
		case b.Member(f.Object.ID).ProbeFault() == nil: // else the rule for a failed probe names the cause
			j.silentMember(rule, b, b.Member(f.Object.ID), f)
		}
	}
}

func adviseOnVIP(s *suspect, b *cloud.Balancer, f service.Fault) {
	switch {
	case f.Kind == service.VIPPortReplaced:
		s.causing(causeKeyOf("vip", f.Address)).advise("Give the other port another address, or delete it: %s. Then make the load balancer again.",
			text.Command("openstack", "port", "show", string(f.Cause.Object.ID)))
	case f.Kind == service.VIPPortGone:
		s.following(causeKeyOf("vip", f.Address))
	case f.Kind == service.FloatingReleased:
		adviseOnReleased(s, b, f.Address)
	case f.Kind == service.FloatingDistributed:
		s.advise("%s", text.Command("ovn-nbctl", "clear", "NAT", f.Row.String(), "external_mac"))
		for _, vip := range b.VIPs {
			s.stopping(vip.Port, reach.PortUnbound, reach.VirtualUnclaimed)
		}
	case f.Kind == service.VIPCutOff && f.Reason() == reach.VIPAnswered:
		s.fixedBy(onBalancer(plan.BalancerResync, b))
	}
}

// serverDown is one fault of one server, which is often a member of several pools.
func serverDown(member *service.Member, cause *reach.Cause) causeKey {
	return causeKeyOf("server "+string(cause.Reason), member.Address.Addr())
}

// silentMember records a member that cannot answer anyone.
func (j *judge) silentMember(rule *Rule, b *service.Balancer, member *service.Member, f service.Fault) *suspect {
	s := j.fault(rule, b.Ref(), f).following(memberSilent(member.ID)).causing(poolStarved(member.Pool.ID))
	if member.Backend.Sent == cloud.No {
		s.rated(Warning).Summary += ", and is left out"
	} else {
		s.rated(Critical).Summary = clean("%s: %s gets connections, and cannot answer", b.Name, member.Label())
	}
	s.Summary += ": " + f.Cause.Text()
	server := serverDown(member, f.Cause)
	s.following(server).causing(server, memberSilent(member.ID))
	if routers := routersOf(b); len(routers) == 1 && member.Subnet != "" && unrouted(f.Cause) {
		s.advise("Join its subnet to the router: %s", text.Command("openstack", "router", "add", "subnet", string(routers[0]), string(member.Subnet)))
	}
	if f.Cause.Reason == reach.PortUnbound {
		j.followLostHost(s, member.Member)
	}
	return s
}

func unrouted(cause *reach.Cause) bool {
	return cause.Reason == reach.NoRouter || (cause.Reason == reach.NoRoute && cause.Route == nil)
}

// routersOf lists the routers that a load balancer's rows are on.
func routersOf(b *service.Balancer) (routers []api.ID) {
	for _, r := range b.Rows {
		routers = append(routers, r.Routers...)
	}
	slices.Sort(routers)
	return slices.Compact(routers)
}

// followLostHost files an unbound port under the chassis that it was last probed from, or under the loss of every chassis.
func (j *judge) followLostHost(s *suspect, member *cloud.Member) {
	if host := member.Backend.Prober; host != "" {
		s.following(chassisDown(host))
	}
	if !slices.ContainsFunc(j.cloud.Hosts, func(host *cloud.Chassis) bool { return host.Raw != nil }) {
		s.following(chassisDown(""))
	}
}

func removal(member *cloud.Member) plan.Request {
	return onPool(plan.MemberRemove, member.Pool.ID).With(plan.FieldMember, string(member.ID))
}

func (j *judge) routerPaths(r *service.Router) {
	for _, f := range r.Faults {
		s := j.fault(ruleFor(f), r.Ref(), f)
		if f.Kind == service.MACContradicted {
			s.advise("%s", text.Command("ovn-sbctl", "destroy", "MAC_Binding", f.Row.String()))
		}
		if f.Health == cloud.Good {
			s.rated(Info)
		}
		if f.Kind == service.FloatingClosed {
			s.excuse = service.MayBeMeant
		}
		for _, cause := range f.Others {
			if cause.Reason != reach.RouterPortMissing {
				break
			}
			if port := j.cloud.Port(cause.NAT.Port); port != nil {
				s.stopping(port.Network.ID, reach.NoRouter)
			}
		}
	}
	for _, outage := range r.Outages {
		j.outage(r.Ref(), outage)
	}
}
