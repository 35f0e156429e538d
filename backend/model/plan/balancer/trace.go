package balancer

import (
	"fmt"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/paths"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
)

// trace follows the clients of the load balancer as it is, and as the draft leaves it. It returns what tracePaths does.
func (d *draft) trace() (lost []plan.Path) {
	after := paths.Suppose(d.m.Cloud)
	vips := d.lb.VIPs
	if d.before == nil {
		vips = []cloud.VIP{{Address: d.tree.VIP, Role: cloud.MainVIP, Network: d.tree.VIPNetwork, Port: d.ref.ID}}
	}
	var rows []paths.Row
	if !d.deleted && len(vips) > 0 {
		rows = d.rows(after, vips)
	}
	after.SetRows(d.ref.ID, rows)
	return d.m.tracePaths(after, d.ref, vips, func(address netip.AddrPort) string {
		for _, pool := range d.allPools() {
			if member := memberAt(pool, address); member != nil {
				return memberLabel(*member)
			}
		}
		return address.String()
	})
}

// traceRepair follows the clients of a load balancer whose mappings are restored.
func (m *maker) traceRepair(lb *cloud.Balancer) {
	after := paths.Suppose(m.Cloud)
	after.SetRows(lb.ID, withMappings(after, lb))
	for _, path := range m.tracePaths(after, lb.Ref(), lb.VIPs, netip.AddrPort.String) {
		risk := cutOff(path)
		risk.Outage = lb.Name
		m.Risk(risk)
	}
}

// withMappings returns a load balancer's rows with the mappings that can be restored, as every plan restores them.
func withMappings(after *paths.WhatIf, lb *cloud.Balancer) []paths.Row {
	rows := after.RowsOf(lb)
	for _, r := range rows {
		now := lb.Rows[slices.IndexFunc(lb.Rows, func(now *cloud.Row) bool { return now.Raw.UUID == r.Row })]
		r.Frontends = slices.Clone(r.Frontends)
		for i := range r.Frontends {
			backends := slices.Clone(r.Frontends[i].Backends)
			for k, backend := range backends {
				if mapping := now.Mapping(backend.Address.Addr()); mapping != nil && mapping.Restorable() {
					backends[k].Port = mapping.Want.Port
					after.ProbeAfresh(lb.ID, now.Protocol, backend.Address)
				}
			}
			r.Frontends[i].Backends = backends
		}
	}
	return rows
}

// rows foresees what the provider writes. The row of a protocol that the plan does not touch stays as it is.
func (d *draft) rows(after *paths.WhatIf, vips []cloud.VIP) []paths.Row {
	rows := withMappings(after, d.lb)
	for _, protocol := range []api.Protocol{api.TCP, api.UDP, api.SCTP} {
		if !d.touches(protocol) {
			continue
		}
		i := slices.IndexFunc(rows, func(r paths.Row) bool { return r.Protocol == reach.ProtocolNamed(protocol) })
		if i < 0 {
			added := paths.Row{
				Balancer: &reach.Balancer{ID: d.ref.ID, Name: d.ref.Name, Protocol: reach.ProtocolNamed(protocol)},
				VIPPort:  vips[0].Port, Holders: attachments(after, d.tree.VIPNetwork),
			}
			i, rows = len(rows), append(rows, added)
		}
		rows[i].Frontends = nil
		for _, listener := range d.tree.Listeners {
			if listener.Protocol == protocol {
				d.addFrontends(after, &rows[i], listener, vips)
			}
		}
	}
	return rows
}

func (d *draft) touches(protocol api.Protocol) bool {
	for s := range d.slots {
		if s.protocol == protocol {
			return true
		}
	}
	return d.rebuilt[protocol]
}

func (d *draft) addFrontends(after *paths.WhatIf, r *paths.Row, listener api.Listener, vips []cloud.VIP) {
	pool := poolIn(d.tree, listener.DefaultPool)
	var served []reach.Backend
	for _, member := range backends(d.tree, listener) {
		now, network := running(d.lb, member.ID), d.tree.VIPNetwork
		if subnet := d.m.Cloud.Directory.Subnet(member.Subnet); subnet != nil {
			network = subnet.Network
		}
		backend := reach.Backend{Address: member.Endpoint()}
		if ports := after.PortsAt(network, member.Address); len(ports) > 0 {
			backend.Port = ports[0].ID
		}
		if now == nil {
			r.Holders = append(r.Holders, attachments(after, network)...)
		}
		if now == nil || now.Backend == nil || !now.Pool.Probed() || (d.touched[pool.ID] && now.Probe == cloud.NoProbe) {
			after.ProbeAfresh(d.ref.ID, pool.Protocol, backend.Address)
		}
		// The provider goes on leaving out a member that it leaves out now, unless the plan cures that.
		if now == nil || now.Backend != nil || !now.Wanted || d.touched[member.ID] || d.returning[member.ID] {
			served = append(served, backend)
		}
	}
	for _, vip := range vips {
		family := slices.DeleteFunc(slices.Clone(served), func(backend reach.Backend) bool { return backend.Address.Addr().Is4() != vip.Address.Is4() })
		if len(family) > 0 {
			r.Frontends = append(r.Frontends, reach.Frontend{Address: netip.AddrPortFrom(vip.Address, listener.Port), Monitored: pool.Monitor != nil, Backends: family})
		}
	}
}

// attachments lists where the provider attaches a row for a network: there, on its routers, and on their tenant networks.
func attachments(c reach.Cloud, id api.ID) []api.ID {
	network := c.Switch(id)
	if network == nil {
		return nil
	}
	holders := []api.ID{id}
	for _, face := range network.Interfaces {
		if router := c.Router(face.Router); router != nil {
			holders = append(holders, router.ID)
			for _, port := range router.Ports {
				if !port.Gateway {
					holders = append(holders, port.Network)
				}
			}
		}
	}
	return holders
}

// tracePaths says who loses or gains a path, and raises the risks that a trace shows. It returns the paths that are
// lost for certain, and that none of those risks accounts for.
func (m *maker) tracePaths(after *paths.WhatIf, lb cloud.Ref, vips []cloud.VIP, label func(netip.AddrPort) string) (lost []plan.Path) {
	if after.Blind() != "" {
		m.Note("Without OVN's northbound database, nothing shows who can reach %s afterwards.", lb.Name)
		return nil
	}
	m.Trace()
	for _, listener := range after.Listeners(lb, vips) {
		changed := listener.Paths()
		m.Trace(changed...)
		changed = slices.DeleteFunc(changed, func(path plan.Path) bool { return path.Effect != service.Loses })
		if m.Plan.Closes() {
			lost = append(lost, changed...)
			continue
		}
		if misdirected := listener.Misdirected(); len(misdirected) > 0 {
			m.Risk(unreachableRisk(listener.Label, misdirected, label))
		} else {
			lost = append(lost, changed...)
		}
		if cause := listener.Closed(); cause != nil {
			m.Risk(withCures(plan.Risk{Name: plan.RiskNoClient, Text: fmt.Sprintf("No client can reach %s: %s.", listener.Label, cause.Text())}, cause))
		}
		if cause := listener.Unknown(); cause != nil {
			m.Note("Whether clients can reach the new members of %s is unknown: %s.", listener.Label, cause.Text())
		}
	}
	return lost
}

func unreachableRisk(listener string, misdirected []paths.Misdirected, label func(netip.AddrPort) string) plan.Risk {
	var clients, members []string
	var causes []*reach.Cause
	unlisted := 0
	for _, s := range misdirected {
		unlisted = max(unlisted, s.Unlisted)
		clients, members, causes = addOnce(clients, s.Clients), addOnce(members, label(s.Member)), append(causes, s.Causes...)
	}
	risk := withCures(plan.Risk{Name: plan.RiskUnreachable, MustAccept: true, Text: fmt.Sprintf(
		"%s would send %s to %s, which they cannot reach: %s.", listener, text.List(clients), text.List(members), causes[0].Text())}, causes...)
	if unlisted > 0 {
		risk.Text += fmt.Sprintf(" The remedy covers only the first of their prefixes, and leaves out %d.", unlisted)
	}
	return risk
}

func withCures(risk plan.Risk, causes ...*reach.Cause) plan.Risk {
	cure := reach.CureAll(causes...)
	risk.Advice, risk.Command = cure.Advice, cure.Command
	return risk
}

func addOnce(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
