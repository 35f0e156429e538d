package check

import (
	"cmp"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// faultRules gives each kind of fault on a path its rule, and causeRules the causes that have one of their own.
var (
	faultRules = map[cloud.FaultKind]*Rule{
		cloud.ListenerClosed: listenerUnreachable, cloud.MemberClosed: memberUnreachable, cloud.MemberNarrow: memberAdmitsFewer,
		cloud.MemberMute: memberCannotAnswer, cloud.VIPCutOff: vipUnreachable, cloud.VIPPortGone: vipPortGone,
		cloud.VIPPortReplaced: vipPortReplaced, cloud.FloatingClosed: floatingIPClosed, cloud.FloatingDistributed: floatingIPDistributed,
		cloud.ForwardingBroken: forwardingUnreachable, cloud.MACContradicted: macBindingStale, cloud.PathUnreadable: pathUnreadable,
	}
	causeRules = map[cloud.FaultKind]map[reach.Reason]*Rule{
		cloud.MemberMute: {reach.NoPort: memberNoPort, reach.PortDisabled: memberPortDisabled},
		cloud.VIPCutOff:  {reach.VIPAnswered: vipPortAnswers, reach.BalancerDetached: balancerDetached},
		cloud.RouterBroken: {
			reach.NextHopMissing: nextHopMissing, reach.RoutingLoop: routingLoop,
			reach.GatewayBridged: gatewayBridged, reach.RouterPortMissing: routerPortMissing,
		},
	}
)

// routerStopped is a router that drops traffic, which the load balancers behind it then lose.
func routerStopped(id api.ID) topic { return topicOf("stopped", id) }

func rowDetached(row string) topic { return topicOf("detached", row) }

// fault records a fault on a path, with what the evaluator says of its cause and its cure.
func (j *judge) fault(owner cloud.Ref, f cloud.Fault) *suspect {
	rule, causes, reason := faultRules[f.Kind], f.Others, reach.Reason("")
	if f.Cause != nil {
		reason = f.Cause.Reason
		rule = cmp.Or(causeRules[f.Kind][reason], rule)
		if len(causes) == 0 {
			causes = []*reach.Cause{f.Cause}
		}
	}
	s := j.suspect(rule, f.Object, "%s: %s", owner.Name, f.Text).about("%s %s %s", f.Address, f.Row, reason)
	for _, clause := range f.Evidence {
		s.because("%s", clause)
	}
	for _, cause := range causes {
		if clause := cause.Text(); !slices.Contains(s.Evidence, clause) {
			s.because("%s", clause)
		}
	}
	s.curedAs(causes...)
	if f.Cause != nil {
		s.subject += clean(" %s %s", f.Cause.Object.ID, f.Cause.Other.ID)
		for _, blamed := range []reach.Ref{f.Cause.Object, f.Cause.Other} {
			if blamed.Kind == reach.KindRouter && owner.Kind == cloud.KindBalancer {
				s.following(routerStopped(blamed.ID))
			}
		}
	}
	return s
}

// curedAs advises what the evaluator does, where it has advice.
func (s *suspect) curedAs(causes ...*reach.Cause) {
	switch cure := reach.CureAll(causes...); {
	case cure.Command != "":
		s.advise("%s: %s", cure.Advice, cure.Command)
	case cure.Advice != "":
		s.advise("%s.", cure.Advice)
	}
}

func (j *judge) balancerPaths(b *cloud.Balancer) {
	for _, f := range b.Faults {
		if f.Kind == cloud.MemberMute {
			j.muteMember(b, f)
			continue
		}
		s := j.fault(b.Ref(), f)
		switch s.Code {
		case balancerDetached.Code:
			if s.following(rowDetached(f.Row.String())); b.Health == cloud.Down {
				s.rated(Critical)
			}
		case vipPortAnswers.Code:
			s.fixedBy(onBalancer(plan.BalancerResync, b))
		case vipPortReplaced.Code:
			s.causing(topicOf("vip", f.Address)).advise("Give the other port another address, or delete it: %s. Then make the load balancer again.",
				text.Command("openstack", "port", "show", string(f.Cause.Object.ID)))
		case vipPortGone.Code:
			s.following(topicOf("vip", f.Address))
		case floatingIPDistributed.Code:
			s.advise("%s", text.Command("ovn-nbctl", "clear", "NAT", f.Row.String(), "external_mac"))
		}
	}
}

// muteMember leaves a member whose probe has failed to the rule for that, which names the cause.
func (j *judge) muteMember(b *cloud.Balancer, f cloud.Fault) {
	member := memberOf(b, f.Object)
	if member.ProbeFault() != nil {
		return
	}
	s := j.fault(b.Ref(), f).following(memberSilent(member.ID)).causing(poolStarved(member.Pool.ID))
	if member.Backend.Traffic == cloud.No {
		s.rated(Warning).Summary += ", and is left out"
	} else {
		s.rated(Critical).Summary = clean("%s: %s gets connections, and cannot answer", b.Name, member.Label())
	}
	s.Summary += ": " + f.Cause.Text()
	// One server is often a member of several pools.
	server := topicOf("server "+string(f.Cause.Reason), member.Address.Addr())
	s.following(server).causing(server, memberSilent(member.ID))
	if f.Cause.Reason == reach.PortUnbound {
		j.followLostHost(s, member)
	}
	if f.Cause.Reason == reach.NoPort {
		s.advise("If the server is gone or the address is wrong: %s", commands([]plan.Request{removal(member)}))
	}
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

func (j *judge) routerPaths(r *cloud.Router) {
	for _, f := range r.Faults {
		s := j.fault(r.Ref(), f)
		if f.Kind == cloud.MACContradicted {
			s.advise("%s", text.Command("ovn-sbctl", "destroy", "MAC_Binding", f.Row.String()))
		}
		if f.Health == cloud.Good {
			s.rated(Info)
		}
	}
	for _, s := range j.suspects {
		if s.Severity == Critical {
			s.explains = routerStopped(r.ID)
		}
	}
}
