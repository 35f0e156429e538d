package balancer

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Departure is what becomes of the members on some hosts. The zero value is ready.
type Departure struct {
	gone map[served]bool
	// Foreign names the members that stay in other providers' load balancers, and Unsearched says why there may be more.
	// No drill sees either.
	Foreign    []string
	Unsearched string
	// Managers lists the tools that own an edited load balancer, and may put its members back.
	Managers []string
}

type served struct {
	listener api.ID
	member   netip.AddrPort
}

// TakesOut reports whether the plan takes a member away from a listener.
func (d *Departure) TakesOut(listener api.ID, member netip.AddrPort) bool {
	return d.gone[served{listener, member}]
}

// TakeOut adds to a plan the removal of the members that run on these hosts. One tenant's broken load balancer must not
// hold up a host's maintenance, so what cannot be edited stays, as a risk.
func (d *Departure) TakeOut(outer *plan.Maker, hosts []text.Name) error {
	m := makerOf(outer)
	onHosts := func(member *cloud.Member) bool { return slices.Contains(hosts, member.Host) }
	var holders []*cloud.Balancer
	var unread plan.Unread
	for _, lb := range m.Cloud.Balancers {
		if lb.Origin == cloud.OVNProvider && slices.ContainsFunc(slices.Collect(lb.AllMembers()), onHosts) {
			holders = append(holders, lb)
			if m.unread(lb) && m.withoutOctavia() == "" {
				unread.Objects = append(unread.Objects, lb.Ref())
			}
		}
	}
	if len(unread.Objects) > 0 {
		return &unread
	}
	if err := d.findForeign(m, hosts); err != nil {
		return err
	}
	if reason := m.withoutOctavia(); reason != "" && len(holders) > 0 {
		m.Risk(plan.Risk{Name: plan.RiskStillUsed, Text: fmt.Sprintf("The members stay in %s. To take them out, %s.",
			text.Count(len(holders), "load balancer"), reason)})
		return nil
	}
	for _, lb := range holders {
		edited, err := m.editableNow(lb)
		if err != nil {
			m.Risk(plan.Risk{Name: plan.RiskStillUsed, Text: fmt.Sprintf("The members of %s stay in: %v.", lb.Name, err)})
			continue
		}
		for _, pool := range edited.allPools() {
			d.emptyPool(edited, pool, onHosts)
		}
	}
	return nil
}

// withoutOctavia says why no member can be edited; it is empty if one can.
func (m *maker) withoutOctavia() string {
	return m.Catalog.Lookup(plan.MemberRemove).Unavailable(m.Cloud)
}

// editableNow also finds out beforehand what would refuse the whole plan later.
func (m *maker) editableNow(lb *cloud.Balancer) (*draft, error) {
	if lb.Asked != nil && !m.unread(lb) {
		if lb.Asked.PendingFor() > api.StuckAfter {
			return nil, errors.New("it is stuck in a PENDING state, and ovnsight check gives the remedy")
		}
		for _, r := range lb.Rows {
			if err := leftBehindListener(lb, r.Protocol); err != nil {
				return nil, err
			}
		}
	}
	return m.editable(lb)
}

// emptyPool leaves a member in if no other can take its share: the pool works until the host stops, and again as soon
// as the server has moved. A member that is not in service stays as it is.
func (d *Departure) emptyPool(edited *draft, pool *api.PoolTree, onHosts func(*cloud.Member) bool) {
	var kept []api.Member
	for _, member := range slices.Clone(pool.Details) {
		now := running(edited.lb, member.ID)
		if now == nil || !now.Wanted || !onHosts(now) {
			continue
		}
		relieves := func(other api.Member) bool {
			elsewhere := running(edited.lb, other.ID)
			return edited.serves(other) && !onHosts(elsewhere) && !elsewhere.Stranded && other.Address.Is4() == member.Address.Is4()
		}
		if !slices.ContainsFunc(pool.Details, relieves) {
			kept = append(kept, member)
			continue
		}
		undo := addRequest(pool, member).With(plan.FieldBalancer, string(edited.ref.ID)).With(fieldServerPort, string(now.Target.Port))
		edited.takeOut(pool, member, undo)
		if d.gone == nil {
			d.gone = map[served]bool{}
		}
		for _, listener := range now.Pool.Listeners {
			d.gone[served{listener.ID, member.Endpoint()}] = true
		}
		if edited.lb.Manager != "" {
			d.Managers = addOnce(d.Managers, edited.lb.Manager)
		}
	}
	if len(kept) > 0 {
		edited.m.Note("Left in pool %s of %s, which has no working member on another host: %s.", nameOf(pool.Common), edited.ref.Name, memberLabels(kept))
	}
}

// findForeign looks for the hosts' servers in the load balancers that OVN does not run.
func (d *Departure) findForeign(m *maker, hosts []text.Name) error {
	if !slices.ContainsFunc(hosts, func(name text.Name) bool { host := m.Cloud.HostNamed(name); return host != nil && host.HasPorts }) {
		return nil
	}
	if link := m.Cloud.Sources.API; link.State != row.Live || (link.Identity.Octavia && link.Balancers.IsZero()) {
		d.Unsearched = "other providers' load balancers, which only Octavia knows, were not searched for its servers"
		return nil
	}
	if err := m.needMembers(true); err != nil {
		return err
	}
	view := m.Cloud.View()
	for _, lb := range m.Cloud.Balancers {
		if lb.Origin != cloud.OtherProvider {
			continue
		}
		if !lb.Asked.Detailed {
			d.Unsearched = "other providers' load balancers are too many to search for its servers"
		}
		var staying []string
		for member := range lb.AllMembers() {
			network := lb.Asked.VIPNetwork
			if subnet := m.Cloud.Directory.Subnet(member.Subnet); subnet != nil {
				network = subnet.Network
			}
			for _, port := range view.PortsAt(network, member.Address.Addr()) {
				if member.Asked != nil && member.Asked.Enabled && slices.Contains(hosts, view.Host(port.ID).Chassis) {
					staying = addOnce(staying, member.Label())
				}
			}
		}
		if len(staying) > 0 {
			words := fmt.Sprintf("%s (%s), which ovnsight cannot edit, still sends requests to %s", lb.Name, lb.Whose(), text.List(staying))
			d.Foreign = append(d.Foreign, words)
			m.Risk(plan.Risk{Name: plan.RiskStillUsed, Text: "Load balancer " + words + "."})
		}
	}
	return nil
}
