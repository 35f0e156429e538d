package check

import (
	"cmp"
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

const (
	hostCure    = "Run `ovnsight gateway host`. If no chassis is eligible, give one `enable-chassis-as-gw` and a bridge mapping for the network."
	otherVaries = "warning while another gateway carries the router's traffic"
)

var (
	gatewayUnplaced = &Rule{
		Code: "gateway-unplaced", Severity: Critical, Varies: otherVaries, needs: north, wait: editWait,
		Title: "A gateway lists no chassis",
		Explanation: "Neutron found no chassis that offers to host gateways, has a bridge mapping for the network, and is in " +
			"the router's zones. The gateway carries nothing, and its BFD sessions never start.",
		Cure: hostCure, Reference: "LP 2019217",
	}
	gatewayUnhosted = &Rule{
		Code: "gateway-unhosted", Severity: Critical, Varies: otherVaries, needs: north | hosting, wait: editWait,
		Title:       "No running chassis hosts a gateway",
		Explanation: "The gateway lists chassis, but none has claimed it, so it carries nothing.",
		Cure:        "Check ovn-controller on the chassis that the gateway lists, or run `ovnsight gateway host` to use others.",
	}
	gatewayIneligible = &Rule{
		Code: "gateway-chassis-ineligible", Severity: Warning, needs: north | south, wait: editWait,
		Title: "A gateway lists a chassis that should not host it",
		Explanation: "The chassis does not offer to host gateways, lacks a bridge mapping for the network, or is outside the " +
			"router's zones. Older Neutron fell back on any chassis when none was eligible.",
		Varies:    "critical if the active chassis has no bridge mapping for the network",
		Cure:      "Run `ovnsight gateway host` if the chassis is active, and `ovnsight gateway set-priorities` otherwise.",
		Reference: "LP 2019217",
	}

	placementRules = slices.Concat([]*Rule{gatewayUnplaced, gatewayUnhosted, gatewayIneligible, externalPortsApart}, uplinkRules)
)

func (j *judge) placement(r *cloud.Router) {
	gateways := carrying(r)
	for _, gateway := range gateways {
		placed := slices.ContainsFunc(gateway.Ranks, func(rank cloud.Rank) bool { return rank.Chassis != cloud.InvalidChassis })
		if gateway.Host.State == reach.HostCutOff {
			j.cutOff(r, gateway)
		}
		switch {
		case !placed && r.Pinned == "":
			j.notHosted(gatewayUnplaced, r, gateway, "lists no chassis").following(noGatewayChassis)
		case gateway.Hosted == cloud.No:
			j.unhosted(r, gateway)
		case gateway.Frozen || len(gateway.Flapping) > 0:
			j.frozenOrFlapping(r, gateway)
		// Neutron's rules of placement bind only its own, and gateways that share a list are judged as one.
		case r.Pinned == "" && !gateway.Foreign && r.SharingList(gateway)[0] == gateway:
			j.ineligible(r, gateway)
			j.redundancy(r, gateway)
		}
	}
	gateways = slices.DeleteFunc(slices.Clone(gateways), func(g *cloud.Gateway) bool { return g.Foreign })
	if len(gateways) > 1 && r.Pinned == "" {
		j.together(r, gateways)
	}
}

func (j *judge) eligible(r *cloud.Router, gateway *cloud.Gateway, fits func(*cloud.Chassis) bool) *cloud.Chassis {
	for _, chassis := range j.cloud.Chassis {
		if fits(chassis) && chassis.Unfit(r, gateway) == "" && j.cloud.CutOff(gateway.Network, chassis.Name) == nil {
			return chassis
		}
	}
	return nil
}

// rehost offers the plan only if some chassis can take the gateway.
func (j *judge) rehost(s *suspect, r *cloud.Router, gateway *cloud.Gateway) {
	if j.eligible(r, gateway, func(*cloud.Chassis) bool { return true }) != nil {
		s.fixedBy(onGateway(plan.GatewayHost, gateway))
		return
	}
	var reasons []string
	for _, chassis := range j.cloud.Chassis {
		if chassis.State != cloud.ChassisUnknown {
			reasons = append(reasons, cmp.Or(chassis.Unfit(r, gateway), "the uplink of "+chassis.Name.String()+" is down"))
		}
	}
	if len(reasons) > 0 {
		s.because("no chassis is eligible: %s", text.List(reasons))
	}
}

func (j *judge) notHosted(rule *Rule, r *cloud.Router, gateway *cloud.Gateway, words string) *suspect {
	s := j.suspect(rule, gateway.Ref, "%s: gateway %s %s", r.Name, gateway.Label(), words).
		because("router port %s lists %s", gateway.Raw.Name, text.Count(len(gateway.Ranks), "chassis")).
		causing(gatewayLost(gateway.ID)).waiting(j.restarting(r)).
		stopping(gateway.ID, reach.GatewayUnhosted).stopping(r.ID, reach.ChassisDown)
	if !j.routerDown(r) {
		s.rated(Warning)
	}
	if r.Pinned == "" {
		j.rehost(s, r, gateway)
	}
	return s
}

// unhosted blames the chassis that claims the gateway, or else those that are down at the head of its list.
func (j *judge) unhosted(r *cloud.Router, gateway *cloud.Gateway) {
	s := j.notHosted(gatewayUnhosted, r, gateway, "is on no running chassis")
	if gateway.Unbuilt {
		s.following(northdStalled)
	}
	if released(r, gateway) {
		s.following(lastChassis)
	}
	if gateway.Active != "" {
		s.following(chassisDown(gateway.Active))
	}
	for _, rank := range gateway.Ranks {
		if j.alive(rank) {
			s.advise("%s is running but has not claimed it: check its ovn-controller, and its tunnels to the other chassis.", rank.Chassis)
			return
		}
		s.following(chassisDown(rank.Chassis))
	}
}

func (j *judge) alive(rank cloud.Rank) bool {
	return j.cloud.ChassisNamed(rank.Chassis).Running()
}

func (j *judge) ineligible(r *cloud.Router, gateway *cloud.Gateway) {
	var s *suspect
	var fit []text.Name
	for _, rank := range gateway.Ranks {
		chassis := j.cloud.ChassisNamed(rank.Chassis)
		if !chassis.Running() {
			continue
		}
		reason := chassis.Ineligible(r, gateway)
		if reason == "" {
			fit = append(fit, chassis.Name)
			continue
		}
		if s == nil {
			s = j.suspect(gatewayIneligible, gateway.Ref, "%s: gateway %s lists %s, but %s", r.Name, gateway.Label(), chassis.Name, reason)
		}
		s.because("at priority %d, %s", rank.Priority, reason)
		for _, other := range r.SharingList(gateway) {
			if chassis.Name == other.Active && !chassis.Reaches(other) {
				s.rated(Critical).causing(gatewayLost(other.ID)).stopping(r.ID, reach.GatewayIsolated)
			}
		}
	}
	switch {
	case s == nil:
	case slices.Contains(fit, gateway.Active):
		s.fixedBy(rankAs(gateway, fit))
	default:
		j.rehost(s, r, gateway)
	}
}
