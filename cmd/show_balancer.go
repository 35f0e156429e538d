package cmd

import (
	"fmt"
	"strings"

	"ovnsight/backend/api"
	"ovnsight/backend/cloud"
	"ovnsight/backend/text"
)

func balancerSections(lb *cloud.Balancer) []string {
	facts := standingFacts("Load balancer", lb.Standing)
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
	return []string{facts.String(), memberTree(lb), titledLines("Why", memberReasons(lb))}
}

// forwardings lists the keys of rows that have no pools.
func forwardings(lb *cloud.Balancer) string {
	t := newTable("PROTOCOL", "FROM", "TO")
	for _, r := range lb.Rows {
		for _, frontend := range r.Frontends {
			t.add(r.Protocol, frontend.VIP, commaList(mapped(frontend.Backends, func(b *cloud.Backend) string { return b.Address.String() })))
		}
	}
	return t.String()
}

func memberTree(lb *cloud.Balancer) string {
	if len(lb.Listeners)+len(lb.Pools) == 0 {
		return ""
	}
	t := newTable("LISTENER / MEMBER", "OCTAVIA", "PROBE", "TRAFFIC", "MAPPING")
	for _, listener := range lb.Listeners {
		title := fmt.Sprintf("%s %d%s", listener.Protocol, listener.Port, ifDisabled(listener.Enabled))
		if listener.Pool == nil {
			t.add(title+", no pool", "", "", "", "")
			continue
		}
		addPool(t, title+" -> ", listener.Pool, serving(listener.Serving, listener.Members, listener.Health))
	}
	for _, pool := range lb.Pools {
		if len(pool.Listeners) == 0 {
			addPool(t, "no listener -> ", pool, "")
		}
	}
	return t.String()
}

func ifDisabled(enabled bool) string {
	if enabled {
		return ""
	}
	return " (disabled)"
}

func addPool(t *table, lead string, pool *cloud.Pool, traffic string) {
	title, probe, status := lead+pool.Name.String()+ifDisabled(pool.Enabled), "", ""
	if pool.Monitor != nil {
		probe = fmt.Sprintf("every %ds", pool.Monitor.Timing.Delay)
	}
	if pool.Asked != nil {
		status = octaviaStatus(pool.Asked.Common)
		if pool.Asked.Persistence != nil {
			title += " (persistence " + pool.Asked.Persistence.Type.String() + ")"
		}
	}
	t.add(title, status, probe, traffic, "")
	for _, member := range pool.Members {
		title, status := "  "+member.Label()+ifDisabled(member.Enabled != cloud.No), ""
		if member.Asked != nil {
			status = octaviaStatus(member.Asked.Common)
			if member.Asked.Weight != 1 {
				title += fmt.Sprintf(" (weight %d)", member.Asked.Weight)
			}
		}
		t.add(title, status, member.Probe, member.Traffic, mappingWords(member))
	}
}

func octaviaStatus(record api.Common) string {
	if record.Provisioning != api.Active {
		return string(record.Provisioning)
	}
	return string(record.Operating)
}

func mappingWords(member *cloud.Member) string {
	mapping := member.Mapping
	if mapping == nil || (!member.Pool.Probed() && member.Probe == cloud.Unmonitored) {
		return ""
	}
	references := text.Count(len(mapping.Refs), "ref")
	switch {
	case !mapping.State.Faulty():
		return references
	case mapping.Need == cloud.Required:
		return fmt.Sprintf("%s (%s)", strings.ToUpper(string(mapping.State)), references)
	}
	return fmt.Sprintf("%s, not needed now (%s)", mapping.State, references)
}

// memberReasons explains each member whose traffic is known not to be as asked.
func memberReasons(lb *cloud.Balancer) []string {
	var lines []string
	for member := range lb.AllMembers() {
		why := member.Explain()
		if why.Cause == "" || member.Traffic == cloud.Unsure {
			continue
		}
		chain := mapped(why.Chain, func(reason cloud.Reason) string { return reason.Text })
		lines = append(lines, fmt.Sprintf("Pool %s: %s", member.Pool.Name, why.Headline), "  "+strings.Join(chain, " > "), "  "+why.Cause)
	}
	return lines
}
