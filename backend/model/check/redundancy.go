package check

import (
	"fmt"
	"slices"
	"strings"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/placement"
	"ovnsight/backend/model/text"
)

const rankCure = "Run `ovnsight gateway set-priorities` for this gateway, or `ovnsight chassis rebalance` for all."

var (
	gatewayAlone = &Rule{
		Code: "gateway-no-standby", Severity: Info, Varies: "warning if its standbys are down",
		needs: north | south, wait: editWait,
		Title:       "A gateway has no standby chassis",
		Explanation: "If its chassis fails, the gateway has nowhere to go, although another chassis could host it.",
		Cure:        rankCure,
	}
	gatewayOneZone = &Rule{
		Code: "gateway-single-zone", Severity: Info, needs: north | south, wait: editWait,
		Title:       "All of a gateway's chassis are in one zone",
		Explanation: "Losing that zone loses the gateway, although a chassis in another zone could host it.",
		Cure:        rankCure, Reference: "LP 2030741",
	}
	gatewaysTogether = &Rule{
		Code: "gateways-share-chassis", Severity: Info, needs: north | south, wait: editWait,
		Title: "All of a router's gateways are active on one chassis",
		Explanation: "If that chassis fails, every uplink is away until the standbys take over. Neutron only tries " +
			"to keep them apart, " +
			"and places them afresh at each gateway edit.",
		Cure: "Run `ovnsight gateway activate` to move one of them.",
	}

	redundancyRules = []*Rule{gatewayAlone, gatewayOneZone, gatewaysTogether}
)

func (j *judge) redundancy(r *cloud.Router, gateway *cloud.Gateway) {
	active := j.cloud.ChassisNamed(gateway.Active)
	if active == nil {
		return
	}
	if !slices.ContainsFunc(gateway.Ranks, func(rank cloud.Rank) bool { return rank.Chassis != active.Name && j.alive(rank) }) {
		j.alone(r, gateway, active)
		return
	}
	elsewhere := func(chassis *cloud.Chassis) bool {
		return chassis != nil && len(chassis.Zones) > 0 && !slices.Equal(chassis.Zones, active.Zones)
	}
	if len(active.Zones) == 0 || slices.ContainsFunc(gateway.Ranks, func(rank cloud.Rank) bool { return elsewhere(j.cloud.ChassisNamed(rank.Chassis)) }) {
		return
	}
	if other := j.eligible(r, gateway, elsewhere); other != nil {
		j.suspect(gatewayOneZone, gateway.Ref, "%s: every chassis of gateway %s is in zone %s", r.Name, gateway.Label(), text.List(active.Zones)).
			because("%s, in zone %s, is eligible", other.Name, text.List(other.Zones)).fixedBy(withStandby(gateway, other))
	}
}

func (j *judge) alone(r *cloud.Router, gateway *cloud.Gateway, active *cloud.Chassis) {
	other := j.eligible(r, gateway, func(chassis *cloud.Chassis) bool { return chassis != active })
	barred := j.partlyFit(r, gateway)
	if other == nil && len(gateway.Ranks) < 2 && len(barred) == 0 {
		return
	}
	s := j.suspect(gatewayAlone, gateway.Ref, "%s: gateway %s has no standby for %s", r.Name, gateway.Label(), active.Name)
	if other != nil {
		s.because("%s is eligible", other.Name).fixedBy(withStandby(gateway, other))
	} else if len(barred) > 0 {
		s.because("the router's gateways share one list, and no other chassis can stand by for them all: %s", text.List(barred)).
			advise("Give another chassis a bridge mapping for each of the router's external networks.")
	}
	for _, rank := range gateway.Ranks {
		if rank.Chassis != active.Name {
			s.rated(Warning).because("its standby %s is not running", rank.Chassis).following(chassisDown(rank.Chassis))
		}
	}
}

// partlyFit says why the chassis that would do for some of a list's gateways cannot take the list.
func (j *judge) partlyFit(r *cloud.Router, gateway *cloud.Gateway) (reasons []string) {
	sharing := r.SharingList(gateway)
	for _, chassis := range j.cloud.Chassis {
		unreached := slices.DeleteFunc(slices.Clone(sharing), chassis.Reaches)
		if chassis.Running() && chassis.Offered && len(unreached) > 0 && len(unreached) < len(sharing) {
			reasons = append(reasons, chassis.Ineligible(r, gateway))
		}
	}
	return reasons
}

func (j *judge) together(r *cloud.Router, gateways []*cloud.Gateway) {
	first := gateways[0]
	if slices.ContainsFunc(gateways, func(g *cloud.Gateway) bool {
		return g.Hosted != cloud.Yes || g.Active != first.Active || g.Frozen || len(g.Flapping) > 0
	}) {
		return
	}
	for _, gateway := range slices.Backward(gateways[1:]) {
		if gateway.Group != nil && gateway.Group == first.Group {
			continue // one list places both, so they cannot be parted
		}
		if other := j.alternative(r, gateway); other != nil {
			j.suspect(gatewaysTogether, r.Ref(), "%s has all %d gateways active on %s", r.Name, len(gateways), first.Active).
				because("%s is eligible for gateway %s", other.Name, gateway.Label()).fixedBy(activate(gateway, other))
			return
		}
	}
}

// alternative prefers a gateway's own standbys, so that advice to many routers does not send them all to one chassis.
func (j *judge) alternative(r *cloud.Router, gateway *cloud.Gateway) *cloud.Chassis {
	inUse := func(chassis *cloud.Chassis) bool { return chassis.Name != gateway.Active && !chassis.Unused }
	for _, rank := range gateway.Ranks {
		if chassis := j.cloud.ChassisNamed(rank.Chassis); chassis != nil && inUse(chassis) && chassis.Unfit(r, gateway) == "" {
			return chassis
		}
	}
	return j.eligible(r, gateway, inUse)
}

func activate(gateway *cloud.Gateway, chassis *cloud.Chassis) plan.Request {
	return onGateway(plan.GatewayActivate, gateway).With(plan.FieldChassis, string(chassis.Name))
}

// withStandby keeps the active chassis, and puts another next in line.
func withStandby(gateway *cloud.Gateway, standby *cloud.Chassis) plan.Request {
	order := []text.Name{gateway.Active, standby.Name}
	for _, rank := range gateway.Ranks {
		if len(order) < placement.MaxChassis && !slices.Contains(order, rank.Chassis) {
			order = append(order, rank.Chassis)
		}
	}
	return rankAs(gateway, order)
}

func rankAs(gateway *cloud.Gateway, order []text.Name) plan.Request {
	ranks := make([]string, len(order))
	for place, name := range order {
		ranks[place] = fmt.Sprintf("%s:%d", string(name), len(order)-place)
	}
	return onRouter(plan.GatewaySetPriorities, gateway.Owner).With(plan.FieldPriorities, string(gateway.ID)+"="+strings.Join(ranks, ","))
}
