package cloud

import (
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Balancers implements reach.Cloud.
func (v *View) Balancers(holder api.ID, address netip.Addr) []*reach.Balancer {
	rows := v.rowsAt(Place{holder, address})
	for _, group := range v.balancerGroups(holder) {
		rows = slices.Concat(rows, v.rowsAt(Place{api.ID(group.String()), address}))
	}
	return v.balancersOf(rows)
}

func (v *View) rowsAt(place Place) []*row.LoadBalancer {
	v.reads.Add(keyRowsAt.Of(place))
	return v.cloud.Topology.RowsAt.Get(place)
}

func (v *View) balancerGroups(holder api.ID) []row.UUID {
	if network := v.cloud.Network(holder); network != nil {
		v.reads.Add(keySwitch.Of(holder))
		return network.Raw.BalancerGroups
	}
	if router := v.router(holder); router != nil {
		return router.Raw.BalancerGroups
	}
	return nil
}

// BalancersOf implements reach.Cloud.
func (v *View) BalancersOf(vipPort api.ID) []*reach.Balancer {
	v.reads.Add(keyPort.Of(vipPort))
	return v.balancersOf(v.cloud.Topology.RowsByVIPPort.Get(vipPort))
}

// Rows returns the rows of a load balancer, attached or not.
func (v *View) Rows(id api.ID) []*reach.Balancer {
	v.reads.Add(keyBalancer.Of(id))
	lb := v.cloud.Balancer(id)
	if lb == nil {
		return nil
	}
	rows := make([]*reach.Balancer, len(lb.Rows))
	for i, r := range lb.Rows {
		rows[i] = v.balancer(r.Raw)
	}
	return rows
}

func (v *View) balancersOf(rows []*row.LoadBalancer) []*reach.Balancer {
	if len(rows) == 0 {
		return nil
	}
	balancers := make([]*reach.Balancer, len(rows))
	for i, raw := range rows {
		balancers[i] = v.balancer(raw)
		v.reads.Add(keyBalancer.Of(balancers[i].ID))
	}
	slices.SortFunc(balancers, func(a, b *reach.Balancer) int { return a.Row.Compare(b.Row) })
	return slices.Compact(balancers)
}

// joined returns the load balancer that holds a row, and its facts about it. Both are nil if the snapshot leaves it out.
func (v *View) joined(id api.ID, raw row.UUID) (*Balancer, *Row) {
	if lb := v.cloud.Balancer(id); lb != nil && lb.Row(raw) != nil {
		return lb, lb.Row(raw)
	}
	return nil, nil
}

func (v *View) balancer(raw *row.LoadBalancer) *reach.Balancer {
	return v.balancers.get(raw, func() (*reach.Balancer, int) {
		whose, size := Identify(raw), 0
		balancer := &reach.Balancer{Row: raw.UUID, ID: whose.Owner, Forwarding: whose.Origin == PortForwarding, Protocol: reach.ProtocolNamed(whose.Protocol())}
		balancer.Options = v.balancerOptions(raw.Options)
		lb, joined := v.joined(whose.Owner, raw.UUID)
		if lb != nil {
			balancer.Name = lb.Name
		}
		frontends, _, _ := raw.Frontends()
		for _, source := range frontends {
			frontend := reach.Frontend{Address: source.VIP, Monitored: len(raw.HealthChecks) > 0, Backends: make([]reach.Backend, len(source.Backends))}
			var known *Frontend
			if joined != nil {
				known = joined.Frontend(source.VIP)
				frontend.Monitored = known != nil && known.Check != nil
			}
			for i, address := range source.Backends {
				frontend.Backends[i].Address = address
				if backend := known.Backend(address); backend != nil {
					frontend.Backends[i].Port = backend.Port
				}
			}
			if balancer.Name == "" {
				balancer.Name = text.Name(source.VIP.Addr().String())
			}
			balancer.Frontends, size = append(balancer.Frontends, frontend), size+len(source.Backends)
		}
		return balancer, size
	})
}

// balancerOptions leaves out those that change no path: reject, event and affinity_timeout.
func (v *View) balancerOptions(raw map[string]string) (options reach.BalancerOptions) {
	if len(raw) == 0 {
		return options
	}
	options.Unanswered, options.SkipSNAT, options.AddRoute = raw["neighbor_responder"] == "none", isTrue(raw["skip_snat"]), isTrue(raw["add_route"])
	options.StatelessNAT = isTrue(raw["use_stateless_nat"]) && !v.cloud.Northd.Before(25, 3)
	for word := range strings.FieldsSeq(raw["hairpin_snat_ip"]) {
		if address, ok := row.ParseAddress(word); ok {
			options.HairpinSources = append(options.HairpinSources, address)
		}
	}
	for _, name := range []string{"template", "distributed"} {
		if isTrue(raw[name]) {
			options.Unfollowed = name
		}
	}
	return options
}

// Probe implements reach.Cloud.
func (v *View) Probe(balancer *reach.Balancer, backend reach.Backend) reach.Probe {
	v.reads.Add(keyProbes.Of(balancer.ID))
	lb, joined := v.joined(balancer.ID, balancer.Row)
	if lb == nil || lb.Origin != OVNProvider {
		return reach.ProbeUnknown
	}
	for _, frontend := range joined.Frontends {
		if known := frontend.Backend(backend.Address); known != nil && frontend.Check != nil {
			return known.probeVerdict()
		}
	}
	return reach.ProbeAbsent
}

func (b *Backend) probeVerdict() reach.Probe {
	switch {
	case b.Sent == Unsure:
		return reach.ProbeUnknown
	case b.Sent == No && b.Probe == NoProbe:
		return reach.ProbeUnmapped
	case b.Sent == No:
		return reach.ProbeOffline
	case b.Probe == ProbeOnline:
		return reach.ProbeOnline
	}
	return reach.ProbeAbsent
}
