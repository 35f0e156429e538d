package cmd

import (
	"fmt"
	"strings"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/service"
	"ovnsight/views/report"
)

func balancerSections(lb *check.Balancer, clients []service.Clients) []string {
	facts := statusFacts("Load balancer", lb.Status, report.BalancerSummary(lb))
	facts.add("VIPs", strings.Join(mapped(lb.VIPs, func(vip cloud.VIP) string {
		if vip.Role == cloud.MainVIP {
			return vip.Address.String()
		}
		return fmt.Sprintf("%s (%s)", vip.Address, vip.Role)
	}), ", "))
	if lb.Asked != nil {
		facts.add("Octavia", fmt.Sprint(lb.Asked.Provisioning, ", ", lb.Asked.Operating))
	}
	if lb.Manager != "" {
		facts.add("Managed by", lb.Manager)
	}
	if lb.Asked == nil && lb.Origin != cloud.OVNProvider {
		return []string{facts.String(), forwardings(lb)}
	}
	return []string{facts.String(), memberTree(lb), tableOf(clients, clientCells, "ADDRESS", "WHO CAN REACH IT"), titledLines("Why", memberReasons(lb))}
}

func clientCells(c service.Clients) []any {
	return []any{report.Service(c), c}
}

// forwardings lists the keys of rows that have no pools.
func forwardings(lb *check.Balancer) string {
	t := newTable("PROTOCOL", "FROM", "TO", "TRAFFIC")
	for _, r := range lb.Rows {
		for _, frontend := range r.Frontends {
			traffic := report.Dropped
			if forwards := lb.Forwards(frontend); forwards != cloud.No {
				traffic = forwards.String()
			}
			t.add(r.Protocol, frontend.VIP, commaList(mapped(frontend.Backends, func(b *cloud.Backend) string { return b.Address.String() })),
				commaList(mapped(frontend.Backends, func(*cloud.Backend) string { return traffic })))
		}
	}
	return t.String()
}

func memberTree(lb *check.Balancer) string {
	if len(lb.Listeners)+len(lb.Pools) == 0 {
		return ""
	}
	t := newTable("LISTENER / MEMBER", "OCTAVIA", "PROBE", "TRAFFIC", "MAPPING")
	for _, listener := range lb.Listeners {
		if listener.Pool == nil {
			t.add(noted(report.ListenerName(listener)+" -> no pool", report.PoolNotes(listener, nil)), "", "", "", "")
			continue
		}
		addPool(t, listener, listener.Pool)
	}
	for _, pool := range lb.Pools {
		if len(pool.Listeners) == 0 {
			addPool(t, nil, pool)
		}
	}
	return t.String()
}

func noted(title string, notes []string) string {
	if len(notes) == 0 {
		return title
	}
	return title + " (" + strings.Join(notes, ", ") + ")"
}

// addPool adds a pool's rows. The listener is nil if it has none.
func addPool(t *table, listener *service.Listener, pool *service.Pool) {
	var status, traffic report.Line
	if pool.Asked != nil {
		status = report.Octavia(&pool.Asked.Common)
	}
	if listener != nil {
		traffic = report.Serving(listener.Serving, listener.Members, listener.Health)
	}
	title := report.ListenerName(listener) + " -> " + pool.Name.String()
	t.add(noted(title, report.PoolNotes(listener, pool)), status, report.Monitor(pool), traffic, "")
	for _, member := range pool.Members {
		status = (report.Line{})
		if member.Asked != nil {
			status = report.Octavia(&member.Asked.Common)
		}
		t.add(noted("  "+member.Label(), report.MemberNotes(member)), status, report.Probe(member), report.Traffic(member), report.Mapping(member))
	}
}

// memberReasons explains each member whose traffic is known not to be as asked.
func memberReasons(lb *check.Balancer) []string {
	var lines []string
	for member := range lb.AllMembers() {
		why := report.Explain(member)
		if why.Cause == "" || member.Traffic == cloud.Unsure {
			continue
		}
		chain := mapped(why.Chain, func(reason report.Reason) string { return reason.Text })
		lines = append(lines, fmt.Sprintf("Pool %s: %s", member.Pool.Name, why.Headline), "  "+strings.Join(chain, " > "), "  "+why.Cause)
	}
	return lines
}
