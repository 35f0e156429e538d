package check

import (
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
)

// The functions of this file give the order of the rules: causes come before their symptoms.

func (j *judge) balancer(followed *service.Balancer) {
	b := followed.Facts()
	if b.Origin == cloud.PortForwarding {
		j.balancerPaths(followed)
	}
	if b.Origin != cloud.OVNProvider {
		return
	}
	j.unreadable(b.Ref(), &b.Common, len(b.Rows) > 0)
	j.provisioning(b)
	j.persistence(b)
	for _, r := range b.Rows {
		j.healthChecks(b, r)
	}
	j.balancerDrift(b)
	j.detached(followed)
	for _, r := range b.Rows {
		j.mappings(b, r)
	}
	j.membersWithoutPort(followed)
	j.memberRecords(b)
	j.membersOnLostHosts(b)
	j.balancerPaths(followed)
	j.traffic(followed)
}

func (j *judge) router(followed *service.Router) {
	r := followed.Facts()
	j.unreadable(r.Ref(), &r.Common, r.Raw != nil)
	j.routerLinks(r)
	j.gateways(r)
	j.untaggedRoutes(r)
	j.routerDrift(r)
	j.insideDrift(r)
	if r.Running() {
		j.placement(r)
		j.attachments(r)
		for _, session := range r.Sessions {
			j.session(r, session)
		}
		j.peersDown(r)
		j.routerPaths(followed)
	}
}

func (j *judge) wholeCloud(counts *census) {
	j.mismatch()
	j.databases()
	j.certificates()
	j.northd(counts)
	j.slowChanges()
	j.hosts()
	j.chassis(counts)
	j.sumUpFlapping(counts)
	j.standbys(counts)
	j.externalPorts()
	j.sessionsAcrossRouters(counts)
}

// routerDown reports whether nothing gets through a router.
func (j *judge) routerDown(r *cloud.Router) bool { return j.services.Router(r.ID).Down() }

// The keys that link causes with their symptoms.

// poolStarved is a pool whose members get no traffic; with a load balancer's id, all its pools.
func poolStarved(id api.ID) causeKey { return causeKeyOf("starved", id) }

// gatewayLost is a gateway that carries nothing.
func gatewayLost(id api.ID) causeKey { return causeKeyOf("gateway", id) }

func chassisDown(name text.Name) causeKey { return causeKeyOf("chassis", name) }

// difference records one of the model's differences under a rule. service is the API that it may rest on.
func (j *judge) difference(rule *Rule, owner cloud.Ref, d cloud.Difference, service source) *suspect {
	summary := d.Text
	if d.Object != owner || !strings.Contains(summary, owner.Name.String()) {
		summary = owner.Name.String() + ": " + summary
	}
	s := j.suspect(rule, d.Object, "%s", summary).about("%s", d.Text)
	if d.FromAPI {
		s.needing(service)
	}
	if d.Object != owner {
		// The token sees the owner, and so all that is under it.
		s.needs &^= everyProject
	}
	return s.because("%s has the id %s", d.Object.Name, d.Object.ID)
}

func onBalancer(edit plan.Name, b *cloud.Balancer) plan.Request {
	return plan.Ask(edit).With(plan.FieldBalancer, string(b.ID))
}

func onPool(edit plan.Name, pool api.ID) plan.Request {
	return plan.Ask(edit).With(plan.FieldPool, string(pool))
}

func onRouter(edit plan.Name, router api.ID) plan.Request {
	return plan.Ask(edit).With(plan.FieldRouter, string(router))
}

func onGateway(edit plan.Name, gateway *cloud.Gateway) plan.Request {
	return onRouter(edit, gateway.Owner).With(plan.FieldGateway, string(gateway.ID))
}
