package cloud

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
)

// joining is the derivation of one load balancer.
type joining struct {
	*Builder
	lb *Balancer
	// parsed holds the source of each of lb.Rows.
	parsed []*parsedRow
	// paths is set while its paths are followed, when nothing else of the builder may be changed or noted as read.
	paths *lookup
}

func (b *Builder) deriveBalancer(n *node) *Balancer {
	tree, parsed := b.asked.balancers[n.id], slices.Clone(b.north.rowsByBalancer[n.id])
	if tree == nil && len(parsed) == 0 {
		return nil
	}
	slices.SortFunc(parsed, func(a, b *parsedRow) int {
		return cmp.Or(cmp.Compare(a.protocol, b.protocol), a.raw.UUID.Compare(b.raw.UUID))
	})
	j := joining{Builder: b, lb: &Balancer{Asked: tree, Origin: OVNProvider}, parsed: parsed}
	j.lb.Standing = b.standing(n, "", b.lastRead(n))
	if tree != nil {
		j.lb.Standing = b.standing(n, tree.Project, n.read)
		j.addAsked(tree)
	}
	for _, source := range parsed {
		j.addRow(source)
	}
	j.arrange()
	if j.lb.Origin == OVNProvider {
		for i, r := range j.lb.Rows {
			j.deriveMappings(r, parsed[i])
			j.judgeBackends(r)
		}
		j.judgeMembers()
		j.findAnsweringVIPPorts()
		j.compare()
	}
	for i, r := range j.lb.Rows {
		r.Networks, r.Routers = j.holdersOf(parsed[i], KindNetwork), j.holdersOf(parsed[i], KindRouter)
	}
	return j.lb
}

func (b *Builder) followBalancer(paths *lookup, lb *Balancer) {
	j := joining{Builder: b, lb: lb, paths: paths}
	j.followPaths()
	j.judge()
}

func (j *joining) ref(kind Kind, id api.ID, name text.Name) Ref {
	return Ref{Kind: kind, ID: id, Name: cmp.Or(name, text.Name(id.Short())), Owner: j.lb.ID}
}

func (j *joining) addAsked(tree *api.BalancerTree) {
	lb := j.lb
	lb.Name, lb.Manager, lb.Unreadable = tree.Name, manager(tree.LoadBalancer), slices.Clone(tree.Unreadable)
	lb.Confirmed = lb.Confirmed && tree.Detailed
	if tree.Provider != api.ProviderOVN {
		lb.Origin = OtherProvider
	}
	j.addVIP(VIP{Address: tree.VIP, Role: MainVIP})
	for _, vip := range tree.AdditionalVIPs {
		j.addVIP(VIP{Address: vip.Address, Role: AdditionalVIP})
	}
	for _, floating := range tree.FloatingIPs {
		j.addVIP(VIP{Address: floating.Address, Role: FloatingVIP})
	}
	lb.Pending = tree.Busy() || slices.ContainsFunc(tree.Pools, func(pool api.PoolTree) bool { return pool.Provisioning.Pending() })
	for i := range tree.Pools {
		asked := &tree.Pools[i]
		pool := &Pool{Ref: j.ref(KindPool, asked.ID, asked.Name), Protocol: asked.Protocol, Enabled: asked.Enabled, Asked: asked}
		if monitor := asked.Monitor; monitor != nil {
			pool.Monitor = &Monitor{Ref: j.ref(KindMonitor, monitor.ID, monitor.Name), Timing: monitor.Timing, Asked: monitor}
		}
		for k := range asked.Details {
			record := &asked.Details[k]
			member := j.addMember(pool, record.ID, record.Name, netip.AddrPortFrom(record.Address, record.Port))
			member.Asked, member.Subnet, member.Enabled = record, record.Subnet, AnswerOf(record.Enabled)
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

func (j *joining) addVIP(vip VIP) {
	if i := slices.IndexFunc(j.lb.VIPs, func(known VIP) bool { return known.Address == vip.Address }); i >= 0 {
		j.lb.VIPs[i].Port = cmp.Or(j.lb.VIPs[i].Port, vip.Port)
	} else if vip.Address.IsValid() {
		j.lb.VIPs = append(j.lb.VIPs, vip)
	}
}

func (j *joining) addMember(pool *Pool, id api.ID, name text.Name, address netip.AddrPort) *Member {
	if name == "" {
		name = text.Name(address.String())
	}
	member := &Member{Ref: j.ref(KindMember, id, name), Pool: pool, Address: address, Probe: Unmonitored}
	pool.Members = append(pool.Members, member)
	return member
}

func (j *joining) addListener(id api.ID, name text.Name, protocol api.Protocol, port uint16, pool api.ID) *Listener {
	if name == "" {
		name = text.Name(fmt.Sprintf("%s %d", protocol, port))
	}
	listener := &Listener{Ref: j.ref(KindListener, id, name), Protocol: protocol, Port: port, Pool: j.lb.Pool(pool), Health: Unknown}
	j.lb.Listeners = append(j.lb.Listeners, listener)
	return listener
}

func (j *joining) addRow(source *parsedRow) {
	lb := j.lb
	r := &Row{Raw: source.raw, Protocol: source.protocol, Enabled: source.enabled, MonitorIDs: source.monitors, Legible: len(source.problems) == 0}
	lb.Rows, lb.Unreadable = append(lb.Rows, r), append(lb.Unreadable, source.problems...)
	for _, raw := range readRows(&j.graph, j.north.checks, source.raw.HealthChecks) {
		r.Checks = append(r.Checks, parseCheck(raw))
		if raw.Unreadable != "" {
			lb.Unreadable, r.Legible = append(lb.Unreadable, raw.Unreadable), false
		}
	}
	r.Legible = r.Legible && len(r.Checks) == len(source.raw.HealthChecks)
	for _, parsed := range source.frontends {
		r.Frontends = append(r.Frontends, newFrontend(parsed, r))
	}
	if source.origin != OVNProvider {
		lb.Origin, lb.Name = source.origin, text.Name(source.raw.Name)
		for _, frontend := range r.Frontends {
			j.addVIP(VIP{Address: frontend.VIP.Addr(), Role: MainVIP})
		}
		return
	}
	for _, vip := range source.vips {
		j.addVIP(vip)
	}
	for _, parsed := range source.pools {
		j.addPool(r, parsed)
	}
	for _, parsed := range source.listeners {
		listener := lb.Listener(parsed.id)
		if listener == nil {
			listener = j.addListener(parsed.id, "", r.Protocol, parsed.port, parsed.pool)
			listener.Enabled = parsed.enabled
		}
		listener.Row = r
	}
	for _, check := range r.Checks {
		j.addCheck(source, check)
	}
}

func newFrontend(parsed parsedFrontend, r *Row) *Frontend {
	frontend := &Frontend{VIP: parsed.vip, Backends: make([]*Backend, len(parsed.backends))}
	for _, check := range r.Checks {
		// northd compares the strings, and checks no SCTP.
		if check.Raw.VIP == parsed.key && r.Protocol != api.SCTP {
			frontend.Check = check
		}
	}
	for i, address := range parsed.backends {
		frontend.Backends[i] = &Backend{Address: address, Frontend: frontend, Probe: Unmonitored}
	}
	return frontend
}

func (j *joining) addPool(r *Row, parsed parsedPool) {
	pool := j.lb.Pool(parsed.id)
	if pool == nil {
		pool = &Pool{Ref: j.ref(KindPool, parsed.id, ""), Protocol: r.Protocol, Enabled: parsed.enabled}
		j.lb.Pools = append(j.lb.Pools, pool)
	}
	pool.Row = r
	for _, source := range parsed.members {
		member := pool.Member(source.id)
		if member == nil {
			member = j.addMember(pool, source.id, "", source.address)
		}
		member.InOVN, member.Cached, member.Subnet = true, source.cached, cmp.Or(source.subnet, member.Subnet)
	}
}

func (j *joining) addCheck(source *parsedRow, check *Check) {
	if check.Pool == "" { // older providers do not say; the listener on its port does
		for _, listener := range source.listeners {
			if check.VIP.IsValid() && listener.port == check.VIP.Port() {
				check.Pool = listener.pool
			}
		}
	}
	for _, pool := range j.lb.Pools {
		if pool.ID != check.Pool && (check.Pool != "" || pool.Monitor == nil || pool.Monitor.ID != check.Monitor) {
			continue
		}
		if pool.Monitor == nil {
			pool.Monitor = &Monitor{Ref: j.ref(KindMonitor, check.Monitor, ""), Timing: check.Timing}
		}
		check.Pool, pool.Monitor.Checks = pool.ID, append(pool.Monitor.Checks, check)
	}
}

func (j *joining) arrange() {
	lb := j.lb
	if lb.Name == "" {
		lb.Name = text.Name(lb.ID.Short())
		if lb.VIP().IsValid() {
			lb.Name = text.Name(lb.VIP().String())
		}
	}
	slices.SortFunc(lb.Listeners, func(a, b *Listener) int {
		return cmp.Or(cmp.Compare(a.Protocol, b.Protocol), cmp.Compare(a.Port, b.Port), cmp.Compare(a.ID, b.ID))
	})
	slices.SortFunc(lb.Pools, func(a, b *Pool) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	for _, listener := range lb.Listeners {
		if listener.Pool != nil {
			listener.Pool.Listeners = append(listener.Pool.Listeners, listener)
		}
	}
	for _, pool := range lb.Pools {
		slices.SortFunc(pool.Members, func(a, b *Member) int { return cmp.Or(a.Address.Compare(b.Address), cmp.Compare(a.ID, b.ID)) })
	}
}

// Probed reports whether OVN has a health check for the pool.
func (p *Pool) Probed() bool { return p.Monitor != nil && len(p.Monitor.Checks) > 0 }
