package cloud

import (
	"cmp"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

func (l *lookup) Balancers(holder api.ID, address netip.Addr) []*reach.Balancer {
	return remembered(l.served, place{holder, address}, func() []*reach.Balancer { return l.balancersAt(holder, address) })
}

func (l *lookup) balancersAt(holder api.ID, address netip.Addr) []*reach.Balancer {
	holders := []api.ID{holder}
	for _, group := range l.balancerGroups(holder) {
		holders = append(holders, api.ID(group.String()))
	}
	var rows []*parsedRow
	for _, id := range holders {
		at := place{id, address}
		l.read(at.topic(aboutServed))
		rows = append(rows, l.topology.served.get(at)...)
	}
	return l.balancersFrom(rows)
}

func (l *lookup) balancerGroups(holder api.ID) []row.UUID {
	if l.Switch(holder) != nil {
		return l.cloud.Network(holder).Raw.BalancerGroups
	}
	if router := l.router(holder); router != nil {
		return router.Raw.BalancerGroups
	}
	return nil
}

func (l *lookup) BalancersOf(vipPort api.ID) []*reach.Balancer {
	l.read(about(aboutSwitchPort, vipPort))
	return l.balancersFrom(slices.Clone(l.topology.byVIPPort.get(vipPort)))
}

func (l *lookup) balancersFrom(rows []*parsedRow) []*reach.Balancer {
	slices.SortFunc(rows, func(a, b *parsedRow) int { return a.raw.UUID.Compare(b.raw.UUID) })
	var balancers []*reach.Balancer
	for _, parsed := range slices.Compact(rows) {
		balancers = append(balancers, remembered(l.balancers, parsed, func() *reach.Balancer { return l.balancer(parsed) }))
	}
	return balancers
}

// derivedRow returns the load balancer that holds a row, and its verdicts on it. While the builder is at work, only
// the load balancer at hand is up to date.
func (l *lookup) derivedRow(id api.ID, raw row.UUID) (*Balancer, *Row) {
	lb := l.judged
	if l.reading == nil {
		lb = l.cloud.Balancer(id)
	}
	if lb != nil && lb.ID == id {
		if i := slices.IndexFunc(lb.Rows, func(r *Row) bool { return r.Raw.UUID == raw }); i >= 0 {
			return lb, lb.Rows[i]
		}
	}
	return nil, nil
}

func (l *lookup) balancer(parsed *parsedRow) *reach.Balancer {
	balancer := &reach.Balancer{
		Row: parsed.raw.UUID, ID: parsed.owner, Forwarding: parsed.origin == PortForwarding, Protocol: reach.ProtocolNamed(parsed.protocol),
	}
	lb, derived := l.derivedRow(parsed.owner, parsed.raw.UUID)
	if lb != nil {
		balancer.Name = lb.Name
	}
	for i, source := range parsed.frontends {
		frontend := reach.Frontend{Address: source.vip, Monitored: len(parsed.raw.HealthChecks) > 0, Backends: make([]reach.Backend, len(source.backends))}
		if derived != nil {
			frontend.Monitored = derived.Frontends[i].Check != nil
		}
		for k, address := range source.backends {
			frontend.Backends[k] = reach.Backend{Address: address}
			if derived != nil {
				frontend.Backends[k].Port = derived.Frontends[i].Backends[k].Port
			}
		}
		balancer.Name = cmp.Or(balancer.Name, text.Name(source.vip.Addr().String()))
		balancer.Frontends = append(balancer.Frontends, frontend)
	}
	return balancer
}

func (l *lookup) Probe(balancer *reach.Balancer, backend reach.Backend) reach.Probe {
	lb, derived := l.derivedRow(balancer.ID, balancer.Row)
	if lb == nil || lb.Origin != OVNProvider {
		return reach.ProbeUnknown
	}
	for _, frontend := range derived.Frontends {
		if judged := frontend.Backend(backend.Address); judged != nil && frontend.Check != nil {
			return judged.probeVerdict()
		}
	}
	return reach.ProbeAbsent
}

func (b *Backend) probeVerdict() reach.Probe {
	switch {
	case b.Traffic == Unsure:
		return reach.ProbeUnknown
	case b.Traffic == No && b.Probe == NoProbe:
		return reach.ProbeUnmapped
	case b.Traffic == No:
		return reach.ProbeOffline
	case b.Probe == ProbeOnline:
		return reach.ProbeOnline
	}
	return reach.ProbeAbsent
}
