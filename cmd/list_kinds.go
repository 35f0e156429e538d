package cmd

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ovnsight/backend"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
	"ovnsight/views/report"
)

func byStanding(a, b *check.Status) int {
	return cmp.Or(cmp.Compare(a.Health, b.Health), cmp.Compare(a.Name, b.Name))
}

func balancerListing() listing[*check.Balancer, balancerJSON] {
	return listing[*check.Balancer, balancerJSON]{
		name: "lbs", aliases: []string{"lb", "loadbalancers"}, summary: "List load balancers", noun: "load balancer", key: "loadbalancers",
		scope:    backend.Scope{Parts: row.PartsNorth | row.PartsSouth, Balancers: true},
		items:    func(s *check.State) []*check.Balancer { return s.Balancers },
		order:    func(a, b *check.Balancer) int { return byStanding(&a.Status, &b.Status) },
		troubled: func(b *check.Balancer) bool { return b.Health.Faulty() },
		project:  func(_ *check.State, b *check.Balancer) api.ID { return b.Project },
		headings: []any{"NAME", "ID", "PROJECT", "VIPS", "LISTENERS", "SERVING", "HEALTH", "SUMMARY"},
		cells: func(b *check.Balancer) []any {
			return []any{
				b.Name, b.ID.Short(), b.ProjectName, vipList(b), commaList(mapped(b.Listeners, report.ListenerPort)),
				report.Serving(b.Serving, b.Members, b.Health), b.Health, report.BalancerSummary(b),
			}
		},
		shape: balancerOf,
	}
}

func vipList(b *check.Balancer) string {
	return commaList(mapped(b.VIPs, func(vip cloud.VIP) string { return vip.Address.String() }))
}

func routerListing() listing[*check.Router, routerJSON] {
	return listing[*check.Router, routerJSON]{
		name: "routers", aliases: []string{"router"}, summary: "List routers", noun: "router", key: "routers",
		scope:    backend.Scope{Parts: row.PartsNorth | row.PartsSouth, Routers: true},
		items:    func(s *check.State) []*check.Router { return s.Routers },
		order:    func(a, b *check.Router) int { return byStanding(&a.Status, &b.Status) },
		troubled: func(r *check.Router) bool { return r.Health.Faulty() },
		project:  func(_ *check.State, r *check.Router) api.ID { return r.Project },
		headings: []any{"NAME", "ID", "PROJECT", "GATEWAYS", "CHASSIS", "ECMP", "BFD", "SNAT", "HEALTH", "SUMMARY"},
		cells: func(r *check.Router) []any {
			networks := mapped(r.Gateways, func(g *service.Gateway) text.Name { return g.Name })
			chassis := mapped(r.Gateways, func(g *service.Gateway) text.Name { return cmp.Or(g.Active, "-") })
			flags := mapped(report.Flags(r), report.Flag.Setting)
			return []any{
				r.Name, r.ID.Short(), r.ProjectName, commaList(networks), commaList(chassis),
				flags[0], flags[1], flags[2], r.Health, report.RouterSummary(r),
			}
		},
		shape: routerOf,
	}
}

func sessionListing() listing[listedSession, listedSessionJSON] {
	return listing[listedSession, listedSessionJSON]{
		name: "bfd", summary: "List BFD sessions", noun: "BFD session", key: "sessions",
		scope: backend.Scope{Parts: row.PartBFD | row.PartHosting},
		items: func(s *check.State) []listedSession {
			return mapped(slices.Collect(s.Sessions()), func(session *cloud.Session) listedSession { return listedSession{session, s.Snapshot} })
		},
		order: func(a, b listedSession) int {
			return cmp.Or(cmp.Compare(a.State, b.State), cmp.Compare(a.RouterName, b.RouterName), a.Peer.Compare(b.Peer))
		},
		troubled: func(s listedSession) bool { return s.State.Faulty() },
		project: func(state *check.State, s listedSession) api.ID {
			if router := state.Router(s.Owner); router != nil {
				return router.Project
			}
			return ""
		},
		headings: append([]any{"ROUTER"}, sessionHeadings...),
		cells: func(s listedSession) []any {
			cells := append([]any{s.RouterName}, sessionCells(s.Session)...)
			if heard := report.Heard(s.snapshot, s.Session); heard != "" {
				cells[len(cells)-1] = strings.TrimSuffix("heard "+heard+"; "+s.Doubt, "; ")
			}
			return cells
		},
		shape: listedSessionOf,
	}
}

var sessionHeadings = []any{"FROM", "PEER", "STATE", "CHASSIS", "TX/RX/MULT", "NOTE"}

func sessionCells(s *cloud.Session) []any {
	var from any = s.Port
	if s.Address().IsValid() {
		from = s.Address()
	}
	return []any{from, s.Name, s.State, s.Chassis, report.Timers(s.Timers), s.Doubt}
}

func chassisListing() listing[chassisJSON, chassisJSON] {
	return listing[chassisJSON, chassisJSON]{
		name: "chassis", summary: "List gateway chassis, and what each holds", noun: "gateway chassis", key: "chassis",
		scope: backend.Scope{Parts: row.PartBFD | row.PartGateways | row.PartSwitches | row.PartHosting | row.PartPorts, Agents: true},
		items: func(s *check.State) []chassisJSON {
			holdings, misfits, now := s.Holdings(), s.Misfits(), s.Sources.Clock(time.Now())
			return mapped(s.Chassis, func(c *cloud.Chassis) chassisJSON {
				return chassisOf(c, report.HostFacts(s.Snapshot, c, misfits), holdings[c.Name], now)
			})
		},
		order: func(a, b chassisJSON) int {
			return slices.Index(cloud.ChassisStates, a.State) - slices.Index(cloud.ChassisStates, b.State)
		},
		troubled: func(c chassisJSON) bool { return !c.State.Running() || c.trouble != "" },
		headings: []any{"NAME", "HOST", "STATE", "PHYSNETS", "ZONES", "ACTIVE", "BY-PRIORITY", "EXTERNAL", "LAST-SEEN", "NOTE"},
		cells: func(c chassisJSON) []any {
			state, seen := string(c.State), "never"
			if c.Drained {
				state += ",drained"
			}
			if c.Age >= 0 {
				seen = text.Age(time.Duration(c.Age) * time.Second)
			}
			return []any{c.Name, c.Hostname, state, commaList(c.Physnets), commaList(c.Zones), c.Active, commaList(c.ByPlace), c.External, seen, cmp.Or(c.Reason, c.trouble)}
		},
		shape: func(c chassisJSON) chassisJSON { return c },
	}
}
