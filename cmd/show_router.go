package cmd

import (
	"fmt"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/service"
	"ovnsight/views/report"
)

func routerSections(state *check.State, r *check.Router) []string {
	facts := statusFacts("Router", r.Status, report.RouterSummary(r))
	if len(r.Gateways) > 0 {
		facts.add("Flags", strings.Join(mapped(report.Flags(r), report.Flag.String), ", "))
	}
	if r.Pinned != "" {
		facts.add("Pinned to", r.Pinned)
	}
	if len(r.Zones) > 0 {
		facts.add("Zones", commaList(r.Zones))
	}
	if len(r.Balancers) > 0 {
		facts.add("Load balancers", strings.Join(mapped(r.Balancers, func(id api.ID) string {
			if lb := state.Balancer(id); lb != nil && lb.VIP().IsValid() {
				return fmt.Sprintf("%s (%s)", report.BalancerName(lb), lb.VIP())
			}
			return id.String()
		}), ", "))
	}
	return []string{
		facts.String(),
		tableOf(r.Gateways, gatewayCells, "GATEWAY", "ADDRESSES", "FIRST", "ACTIVE", "PRIORITIES", "HEALTH"),
		tableOf(r.Routes, func(route *cloud.Route) []any { return routeCells(state, r, route) }, "ROUTE", "VIA", "GATEWAY", "BFD", "NOTE"),
		tableOf(r.Sessions, sessionCells, sessionHeadings...),
		tableOf(r.Interfaces, func(i cloud.Interface) []any { return []any{i.NetworkName, commaList(i.Addresses)} }, "INTERFACE", "ADDRESSES"),
		tableOf(report.Translations(state, r), translationCells, "NAT", "OUTSIDE", "INSIDE", "HEALTH"),
	}
}

func translationCells(t report.Translation) []any {
	health := ""
	if t.Object.ID != "" {
		health = healthWords(t.Health, t.Note)
	}
	return []any{t.What, t.Outside, t.Inside, health}
}

func gatewayCells(g *service.Gateway) []any {
	first := ""
	if g.First {
		first = "yes"
	}
	ranks := mapped(g.Ranks, func(rank cloud.Rank) string { return fmt.Sprintf("%s:%d", rank.Chassis, rank.Priority) })
	return []any{g.Name, commaList(g.Addresses), first, g.Active, commaList(ranks), healthWords(g.Health, g.Summary)}
}

func routeCells(state *check.State, router *check.Router, r *cloud.Route) []any {
	var gateway, session, note string
	if r.Gateway != nil {
		gateway = r.Gateway.Name.String()
	}
	if r.Session != nil {
		session = r.Session.State.String()
	}
	switch {
	case router.Raw == nil:
		note = "unknown in OVN"
	case r.Raw == nil:
		note = "only in Neutron"
	case !r.Uplink().InUse():
		note = "withdrawn"
	case r.PeerDown:
		note = "peer down, by the BFD of " + r.Witness.String()
	case !r.Managed:
		note = "extra route"
	default:
		note = report.NextHopMAC(state.Snapshot, r)
	}
	return []any{r.Prefix, r.Via(), gateway, session, note}
}
