package views

import (
	"slices"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
	"ovnsight/views/report"
)

// subject is the objects of one kind that an edit would act on, and the edits that they have.
type subject struct {
	noun  string
	edits []plan.Name
	count int
	// name names the first object, and target gives each one's fields. An edit takes those of them that it has.
	name   string
	target func(i int) plan.Values
	// unavailable says why they cannot be edited at all.
	unavailable string
}

func subjectOf[T any](noun string, objects []T, name func(T) string, target func(T) plan.Values, edits ...plan.Name) subject {
	s := subject{noun: noun, edits: edits, count: len(objects), target: func(i int) plan.Values { return target(objects[i]) }}
	if len(objects) == 0 {
		s.unavailable = "no " + noun + " is selected"
	} else {
		s.name = name(objects[0])
	}
	return s
}

func (s subject) String() string {
	switch {
	case s.count > 1:
		return text.Count(s.count, s.noun)
	case s.name == "":
		return s.noun
	}
	return s.noun + " " + s.name
}

// within makes the subject unavailable if one of its load balancers is not ours to edit.
func (s subject) within(balancers ...*check.Balancer) subject {
	if at := slices.IndexFunc(balancers, func(b *check.Balancer) bool { return b.Origin != cloud.OVNProvider }); at >= 0 {
		s.unavailable = balancers[at].Name.String() + " is left alone: " + origin(balancers[at])
	}
	return s
}

func one[S ~string](value S) []string { return []string{string(value)} }

func wholeSubject(noun string, edits ...plan.Name) subject {
	return subject{noun: noun, edits: edits, count: 1, target: func(int) plan.Values { return nil }}
}

func cloudSubject() subject { return wholeSubject("whole cloud", plan.BalancerCreate, plan.Repair) }

func placementSubject() subject { return wholeSubject("all chassis", plan.ChassisRebalance) }

func straysSubject() subject { return wholeSubject("sessions on no router", plan.BFDClean) }

func balancerSubject(balancers ...*check.Balancer) subject {
	return subjectOf("load balancer", balancers,
		func(b *check.Balancer) string { return report.BalancerName(b).String() },
		func(b *check.Balancer) plan.Values { return plan.Values{plan.FieldBalancer: one(b.ID)} },
		plan.ListenerCreate, plan.PoolCreate, plan.Repair, plan.BalancerResync,
		plan.BalancerRename, plan.BalancerEnable, plan.BalancerDisable, plan.BalancerDelete,
	).within(balancers...)
}

func listenerSubject(b *check.Balancer, listeners []*service.Listener) subject {
	return subjectOf("listener", listeners,
		func(l *service.Listener) string { return l.Name.String() },
		func(l *service.Listener) plan.Values {
			return plan.Values{plan.FieldBalancer: one(b.ID), plan.FieldListener: one(l.ID)}
		},
		plan.ListenerSetPool, plan.ListenerRename, plan.ListenerEnable, plan.ListenerDisable, plan.ListenerDelete,
	).within(b)
}

func poolSubject(b *check.Balancer, pools []*service.Pool) subject {
	monitorEdits := []plan.Name{plan.MonitorCreate}
	if len(pools) > 0 && pools[0].Monitor != nil {
		monitorEdits = []plan.Name{plan.MonitorSet, plan.MonitorRecreate, plan.MonitorDelete}
	}
	return subjectOf("pool", pools,
		func(p *service.Pool) string { return p.Name.String() },
		func(p *service.Pool) plan.Values {
			return plan.Values{plan.FieldBalancer: one(b.ID), plan.FieldPool: one(p.ID)}
		},
		append([]plan.Name{
			plan.MemberAdd, plan.PoolSetPort, plan.PoolSetMembers, plan.PoolRename, plan.PoolEnable, plan.PoolDisable, plan.PoolDelete,
		}, monitorEdits...)...,
	).within(b)
}

func memberSubject(b *check.Balancer, members []*service.Member) subject {
	return subjectOf("member", members, (*service.Member).Label,
		func(m *service.Member) plan.Values {
			return plan.Values{
				plan.FieldBalancer: one(b.ID), plan.FieldPool: one(m.Pool.ID), plan.FieldMember: one(m.ID),
				plan.FieldAddress: one(m.Address.Addr().String()), plan.FieldSubnet: one(m.Subnet),
			}
		},
		plan.MemberTakeOut, plan.MemberSetPort, plan.MemberRename, plan.MemberEnable, plan.MemberDisable, plan.MemberRemove,
	).within(b)
}

func routerSubject(routers ...*check.Router) subject {
	return subjectOf("router", routers,
		func(r *check.Router) string { return r.Name.String() },
		func(r *check.Router) plan.Values { return plan.Values{plan.FieldRouter: one(r.ID)} },
		plan.GatewayAdd, plan.RouterSet, plan.GatewaySet, plan.GatewaySetPriorities,
		plan.RouterResync, plan.RouterRecover, plan.RouterClean,
	)
}

func gatewaySubject(gateways ...*service.Gateway) subject {
	return subjectOf("gateway", gateways, (*service.Gateway).Label,
		func(g *service.Gateway) plan.Values {
			return plan.Values{plan.FieldRouter: one(g.Owner), plan.FieldGateway: one(g.ID)}
		},
		plan.GatewayActivate, plan.GatewayHost, plan.GatewaySetAddress, plan.GatewaySetFirst, plan.GatewayRemove,
	)
}

func sessionSubject(sessions ...*cloud.Session) subject {
	s := subjectOf("BFD session", sessions,
		func(s *cloud.Session) string { return s.Name.String() },
		func(s *cloud.Session) plan.Values {
			return plan.Values{plan.FieldRouter: one(s.Owner), plan.FieldGateway: one(s.Gateway.ID), plan.FieldPeer: one(s.Peer.String())}
		},
		plan.BFDSetTimers, plan.BFDProve,
	)
	if slices.ContainsFunc(sessions, func(s *cloud.Session) bool { return s.Gateway == nil }) {
		s.unavailable = "the session belongs to no gateway"
	}
	return s
}

func chassisSubject(chassis ...*cloud.Chassis) subject {
	return subjectOf("chassis", chassis,
		func(c *cloud.Chassis) string { return c.Name.String() },
		func(c *cloud.Chassis) plan.Values { return plan.Values{plan.FieldChassis: one(c.Name)} },
		plan.ChassisTakeOut, plan.ChassisEvacuate, plan.ChassisSet, plan.BFDProve,
	)
}
