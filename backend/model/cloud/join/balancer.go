package join

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/provider"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// balancerJoin is the join of one load balancer.
type balancerJoin struct {
	*Joiner
	lb *cloud.Balancer
	// parsed holds the source of each of lb.Rows.
	parsed []*provider.Row
}

// Balancer joins a load balancer. It returns nil for one that neither side has.
func (j *Joiner) Balancer(id api.ID) *cloud.Balancer {
	one := balancerJoin{Joiner: j, lb: &cloud.Balancer{Asked: j.Balancers.Trees[id], Origin: cloud.OVNProvider}}
	defer clear(j.members)
	return one.join(id, j.Balancers.Objects[id])
}

func (j *balancerJoin) join(id api.ID, object *store.Object) *cloud.Balancer {
	for _, raw := range j.North.RowsByBalancer[id] {
		j.parsed = append(j.parsed, provider.Parse(raw))
	}
	slices.SortFunc(j.parsed, func(a, b *provider.Row) int {
		return cmp.Or(cmp.Compare(a.Protocol(), b.Protocol()), a.Raw.UUID.Compare(b.Raw.UUID))
	})
	switch tree := j.lb.Asked; {
	case tree != nil:
		j.lb.Common = j.common(id, object, tree.Project, object.Read)
		j.addAsked(tree)
	case len(j.parsed) > 0:
		j.lb.Common = j.common(id, object, "", j.Balancers.LastRead(id))
	default:
		return nil
	}
	for _, source := range j.parsed {
		j.addRow(source)
	}
	j.arrange()
	if j.lb.Origin == cloud.OVNProvider {
		for i, r := range j.lb.Rows {
			j.deriveMappings(r, j.parsed[i])
			j.judgeBackends(r)
		}
		j.judgeMembers()
		j.findAnsweringVIPPorts()
		j.compare()
	}
	if j.loaded.balancers.vips && j.lb.Origin != cloud.OtherProvider {
		j.placeVIPs()
	}
	return j.lb
}

func (j *balancerJoin) ref(kind cloud.Kind, id api.ID, name text.Name) cloud.Ref {
	return cloud.Ref{Kind: kind, ID: id, Name: cmp.Or(name, text.Name(id.Short())), Owner: j.lb.ID}
}

func (j *balancerJoin) addAsked(tree *api.BalancerTree) {
	lb := j.lb
	lb.Name, lb.Manager, lb.Unreadable = tree.Name, manager(tree.LoadBalancer), slices.Clone(tree.Unreadable)
	lb.Confirmed = lb.Confirmed && tree.Detailed
	if tree.Provider != api.ProviderOVN {
		lb.Origin = cloud.OtherProvider
	}
	j.addVIP(cloud.VIP{Address: tree.VIP, Role: cloud.MainVIP})
	for _, vip := range tree.AdditionalVIPs {
		j.addVIP(cloud.VIP{Address: vip.Address, Role: cloud.AdditionalVIP})
	}
	for _, floating := range tree.FloatingIPs {
		j.addVIP(cloud.VIP{Address: floating.Address, Role: cloud.FloatingVIP})
	}
	lb.Pending = tree.Busy() || slices.ContainsFunc(tree.Pools, func(pool api.PoolTree) bool { return pool.Provisioning.Pending() })
	for i := range tree.Pools {
		asked := &tree.Pools[i]
		pool := &cloud.Pool{Ref: j.ref(cloud.KindPool, asked.ID, asked.Name), Protocol: asked.Protocol, Enabled: asked.Enabled, Asked: asked}
		if monitor := asked.Monitor; monitor != nil {
			pool.Monitor = &cloud.Monitor{Ref: j.ref(cloud.KindMonitor, monitor.ID, monitor.Name), Timing: monitor.Timing, Asked: monitor}
		}
		for k := range asked.Details {
			record := &asked.Details[k]
			member := j.addMember(pool, record.ID, record.Name, netip.AddrPortFrom(record.Address, record.Port))
			member.Asked, member.Subnet, member.Enabled = record, record.Subnet, cloud.AnswerOf(record.Enabled)
		}
		lb.Pools = append(lb.Pools, pool)
	}
	for i := range tree.Listeners {
		asked := &tree.Listeners[i]
		listener := j.addListener(asked.ID, asked.Name, asked.Protocol, asked.Port, asked.DefaultPool)
		listener.Asked, listener.Enabled = asked, asked.Enabled
	}
}

// manager recognises the names and descriptions that Kubernetes' cloud provider, Cluster API and Magnum give.
func manager(record api.LoadBalancer) string {
	name, description := string(record.Name), string(record.Description)
	switch {
	case strings.HasPrefix(name, "kube_service_"), strings.HasPrefix(name, "kube_ingress_"), strings.HasPrefix(description, "Kubernetes "):
		return "Kubernetes"
	case strings.HasPrefix(name, "k8s-clusterapi-"), strings.Contains(description, "cluster-api-provider-openstack"):
		return "Cluster API"
	case strings.Contains(name, "-api_lb-"), strings.Contains(name, "-etcd_lb-"):
		return "Magnum"
	}
	return ""
}

func (j *balancerJoin) addVIP(vip cloud.VIP) {
	if i := slices.IndexFunc(j.lb.VIPs, func(known cloud.VIP) bool { return known.Address == vip.Address }); i >= 0 {
		j.lb.VIPs[i].Port = cmp.Or(j.lb.VIPs[i].Port, vip.Port)
	} else if vip.Address.IsValid() {
		j.lb.VIPs = append(j.lb.VIPs, vip)
	}
}

func (j *balancerJoin) addMember(pool *cloud.Pool, id api.ID, name text.Name, address netip.AddrPort) *cloud.Member {
	if name == "" {
		name = text.Name(address.String())
	}
	member := &cloud.Member{Ref: j.ref(cloud.KindMember, id, name), Pool: pool, Address: address, Probe: cloud.Unmonitored}
	pool.Members, j.members[[2]api.ID{pool.ID, id}] = append(pool.Members, member), member
	return member
}

func (j *balancerJoin) addListener(id api.ID, name text.Name, protocol api.Protocol, port uint16, pool api.ID) *cloud.Listener {
	if name == "" {
		name = text.Name(fmt.Sprintf("%s %d", protocol, port))
	}
	listener := &cloud.Listener{Ref: j.ref(cloud.KindListener, id, name), Protocol: protocol, Port: port, Pool: j.lb.Pool(pool)}
	j.lb.Listeners = append(j.lb.Listeners, listener)
	return listener
}

func (j *balancerJoin) addRow(source *provider.Row) {
	lb := j.lb
	r := &cloud.Row{Raw: source.Raw, Protocol: source.Protocol(), Enabled: source.Enabled, MonitorIDs: source.Monitors, Legible: len(source.Problems) == 0}
	r.Networks, r.Routers = j.Holders(r.Raw.UUID, cloud.KindNetwork), j.Holders(r.Raw.UUID, cloud.KindRouter)
	lb.Rows, lb.Unreadable = append(lb.Rows, r), append(lb.Unreadable, source.Problems...)
	for _, raw := range store.Rows(j.Store, j.North.Checks, source.Raw.HealthChecks) {
		r.Checks = append(r.Checks, provider.ParseCheck(raw))
		if raw.Unreadable != "" {
			lb.Unreadable, r.Legible = append(lb.Unreadable, raw.Unreadable), false
		}
	}
	r.Legible = r.Legible && len(r.Checks) == len(source.Raw.HealthChecks)
	for _, parsed := range source.Frontends {
		r.Frontends = append(r.Frontends, newFrontend(parsed, r))
	}
	if source.Origin != cloud.OVNProvider {
		lb.Origin, lb.Name = source.Origin, text.Name(source.Raw.Name)
		for _, frontend := range r.Frontends {
			j.addVIP(cloud.VIP{Address: frontend.VIP.Addr(), Role: cloud.MainVIP})
		}
		return
	}
	for _, vip := range source.VIPs {
		j.addVIP(vip)
	}
	for _, parsed := range source.Pools {
		j.addPool(r, parsed)
	}
	for _, parsed := range source.Listeners {
		listener := lb.Listener(parsed.ID)
		if listener == nil {
			listener = j.addListener(parsed.ID, "", r.Protocol, parsed.Port, parsed.Pool)
			listener.Enabled = parsed.Enabled
		}
		listener.Row = r
	}
	for _, check := range r.Checks {
		j.addCheck(source, check)
	}
}

func newFrontend(parsed row.Frontend, r *cloud.Row) *cloud.Frontend {
	frontend := cloud.NewFrontend(parsed)
	for _, check := range r.Checks {
		// northd compares the strings, and checks no SCTP.
		if check.Raw.VIP == parsed.Key && r.Protocol != api.SCTP {
			frontend.Check = check
		}
	}
	return frontend
}

func (j *balancerJoin) addPool(r *cloud.Row, parsed provider.Pool) {
	pool := j.lb.Pool(parsed.ID)
	if pool == nil {
		pool = &cloud.Pool{Ref: j.ref(cloud.KindPool, parsed.ID, ""), Protocol: r.Protocol, Enabled: parsed.Enabled}
		j.lb.Pools = append(j.lb.Pools, pool)
	}
	pool.Row = r
	if pool.Members == nil {
		pool.Members = slices.Grow(pool.Members, len(parsed.Members))
	}
	for _, source := range parsed.Members {
		member := j.members[[2]api.ID{pool.ID, source.ID}]
		if member == nil {
			member = j.addMember(pool, source.ID, "", source.Address)
		}
		member.InOVN, member.Cached, member.Subnet = true, source.Cached, cmp.Or(source.Subnet, member.Subnet)
	}
}

func (j *balancerJoin) addCheck(source *provider.Row, check *cloud.Check) {
	if check.Pool == "" { // older providers do not say; the listener on its port does
		for _, listener := range source.Listeners {
			if check.VIP.IsValid() && listener.Port == check.VIP.Port() {
				check.Pool = listener.Pool
			}
		}
	}
	for _, pool := range j.lb.Pools {
		if pool.ID != check.Pool && (check.Pool != "" || pool.Monitor == nil || pool.Monitor.ID != check.Monitor) {
			continue
		}
		if pool.Monitor == nil {
			pool.Monitor = &cloud.Monitor{Ref: j.ref(cloud.KindMonitor, check.Monitor, ""), Timing: check.Timing}
		}
		check.Pool, pool.Monitor.Checks = pool.ID, append(pool.Monitor.Checks, check)
	}
}

func (j *balancerJoin) arrange() {
	lb := j.lb
	if lb.Name == "" {
		lb.Name = text.Name(lb.ID.Short())
		if lb.VIP().IsValid() {
			lb.Name = text.Name(lb.VIP().String())
		}
	}
	slices.SortFunc(lb.Listeners, func(a, b *cloud.Listener) int {
		return cmp.Or(cmp.Compare(a.Protocol, b.Protocol), cmp.Compare(a.Port, b.Port), cmp.Compare(a.ID, b.ID))
	})
	slices.SortFunc(lb.Pools, func(a, b *cloud.Pool) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	for _, listener := range lb.Listeners {
		if listener.Pool != nil {
			listener.Pool.Listeners = append(listener.Pool.Listeners, listener)
		}
	}
	for _, pool := range lb.Pools {
		slices.SortFunc(pool.Members, func(a, b *cloud.Member) int { return cmp.Or(a.Address.Compare(b.Address), cmp.Compare(a.ID, b.ID)) })
	}
}
