package cloud

import (
	"fmt"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// compare lists where the load balancer's rows differ from its record, and from each other.
func (j *joining) compare() {
	lb := j.lb
	switch {
	case !j.sources.NB.Loaded.Has(row.PartBalancers):
		return
	case len(lb.Rows) == 0:
		j.differf(OnlyInAPI, lb.Ref(), "Octavia has %s, but OVN has no row for it", lb.Name)
		return
	case lb.Asked != nil:
		j.compareRecords()
	case j.loaded.balancers.admin && j.sources.API.Identity.Octavia && !j.lastRead(j.nodes[KindBalancer][lb.ID]).IsZero():
		lb.differ(OnlyInOVN, lb.Ref(), true, fmt.Sprintf("OVN has %s, but Octavia does not", lb.Name))
	}
	for i, r := range lb.Rows {
		if r.Legible {
			j.compareServed(r)
			j.compareChecks(r)
		}
		if j.loaded.balancers.complete {
			j.compareAttachments(j.parsed[i])
		}
	}
}

// differf notes a difference. Once there is a record the model follows it, so any difference may rest on it.
func (j *joining) differf(kind Drift, object Ref, format string, arguments ...any) {
	j.lb.differ(kind, object, j.lb.Asked != nil, fmt.Sprintf(format, arguments...))
}

func enabledWord(enabled bool) string {
	if enabled {
		return "enabled"
	}
	return "disabled"
}

func (j *joining) compareFlag(object Ref, asked, running bool) {
	if asked != running {
		j.differf(SettingDiffers, object, "%s %s is %s in Octavia and %s in OVN", object.Kind, object.Name, enabledWord(asked), enabledWord(running))
	}
}

// compareSides reports whether both sides have the object.
func (j *joining) compareSides(object Ref, inAPI, inOVN bool) bool {
	switch {
	case inAPI && !inOVN && len(j.lb.Unreadable) == 0:
		j.differf(OnlyInAPI, object, "%s %s is in Octavia but not in OVN", object.Kind, object.Name)
	case inOVN && !inAPI && len(j.lb.Unreadable) == 0:
		j.differf(OnlyInOVN, object, "%s %s is in OVN but not in Octavia", object.Kind, object.Name)
	}
	return inAPI && inOVN
}

func (j *joining) compareRecords() {
	lb := j.lb
	for _, listener := range lb.Listeners {
		j.compareSides(listener.Ref, listener.Asked != nil, listener.Row != nil)
	}
	for _, pool := range lb.Pools {
		if j.compareSides(pool.Ref, pool.Asked != nil, pool.Row != nil) {
			j.compareMembers(pool)
			j.compareMonitor(pool)
		}
	}
	for _, source := range j.parsed {
		j.compareFlag(lb.Ref(), lb.Asked.Enabled, source.enabled)
		j.compareVIPs(source)
		for _, running := range source.listeners {
			if listener := lb.Listener(running.id); listener.Asked != nil {
				j.compareFlag(listener.Ref, listener.Enabled, running.enabled)
				if running.port != listener.Port || (running.pool != listener.Asked.DefaultPool && lb.Pool(running.pool) != listener.Pool) {
					j.differf(SettingDiffers, listener.Ref, "listener %s has another port or default pool in OVN", listener.Name)
				}
			}
		}
		for _, running := range source.pools {
			pool := lb.Pool(running.id)
			j.compareFlag(pool.Ref, pool.Enabled, running.enabled)
			for _, parsed := range running.members {
				if member := pool.Member(parsed.id); member.Address != parsed.address {
					j.differf(AddressDiffers, member.Ref, "member %s is %s in OVN", member.Label(), parsed.address)
				}
			}
		}
	}
}

func (j *joining) compareVIPs(source *parsedRow) {
	for _, vip := range j.lb.VIPs {
		switch {
		case slices.ContainsFunc(source.vips, func(running VIP) bool { return running.Address == vip.Address }):
		case vip.Role == FloatingVIP:
			clause := fmt.Sprintf("floating IP %s is not in the %s row in OVN", vip.Address, source.protocol)
			j.lb.add(Difference{Kind: FloatingIPMissing, Object: j.lb.Ref(), Text: clause, FromAPI: true, Address: vip.Address})
		default:
			j.differf(AddressDiffers, j.lb.Ref(), "VIP %s is not in the %s row in OVN", vip.Address, source.protocol)
		}
	}
}

func (j *joining) compareMembers(pool *Pool) {
	for _, member := range pool.Members {
		listed := member.Asked != nil || (!j.lb.Asked.Detailed && slices.Contains(pool.Asked.Members, api.Ref{ID: member.ID}))
		j.compareSides(member.Ref, listed, member.InOVN)
	}
	for _, listed := range pool.Asked.Members {
		if !j.lb.Asked.Detailed && pool.Member(listed.ID) == nil {
			j.compareSides(j.ref(KindMember, listed.ID, ""), true, false)
		}
	}
}

func (j *joining) compareMonitor(pool *Pool) {
	monitor := pool.Monitor
	if monitor == nil || !j.compareSides(monitor.Ref, monitor.Asked != nil, len(monitor.Checks) > 0) {
		return
	}
	for _, check := range monitor.Checks {
		if check.Timing != monitor.Timing && len(check.BadOptions) == 0 {
			j.differf(SettingDiffers, monitor.Ref, "the monitor of %s has other timers in OVN", pool.Name)
		}
	}
}

// compareServed holds vips against the members that should be in it.
func (j *joining) compareServed(r *Row) {
	accounted := map[*Backend]bool{}
	for _, listener := range j.lb.Listeners {
		if listener.Pool == nil || listener.Pool.Row != r {
			continue
		}
		for _, member := range listener.Pool.Members {
			served := false
			for backend := range j.backendsOf(member, listener) {
				accounted[backend], served = true, true
			}
			switch off := !listener.Enabled || member.Switched != ""; {
			case served && (off || member.Enabled != Yes):
				j.noteServed(member, listener)
			case !off && member.InOVN && listener.Row != nil:
				j.compareKeys(member, listener, r)
			}
		}
	}
	for _, frontend := range r.Frontends {
		for _, backend := range frontend.Backends {
			if !accounted[backend] {
				j.differf(StrayBackend, j.lb.Ref(), "%s sends traffic to %s, which is no member of that listener's pool", frontend.VIP, backend.Address)
			}
		}
	}
}

// noteServed blames the highest object that is disabled.
func (j *joining) noteServed(member *Member, listener *Listener) {
	object := member.Ref
	switch {
	case !j.lb.Enabled():
		object = j.lb.Ref()
	case !listener.Enabled:
		object = listener.Ref
	case !member.Pool.Enabled:
		object = member.Pool.Ref
	case member.Enabled == Unsure: // OFFLINE is also written when a probe disappears
		j.differf(DisabledButServed, object, "member %s is marked OFFLINE, but still in the VIP's backends", object.Name)
		return
	}
	j.differf(DisabledButServed, object, "%s %s is disabled, but still in the VIP's backends", object.Kind, object.Name)
}

func (j *joining) compareKeys(member *Member, listener *Listener, r *Row) {
	if member.Enabled == No || (member.Enabled == Unsure && !j.surelyEnabled(member, r)) {
		return
	}
	var missing []netip.AddrPort
	for key := range j.keysOf(listener, member.Address.Addr()) {
		known := slices.ContainsFunc(j.parsed[slices.Index(j.lb.Rows, r)].vips, func(vip VIP) bool { return vip.Address == key.Addr() })
		if frontend := r.Frontend(key); known && (frontend == nil || frontend.Backend(member.Address) == nil) {
			missing = append(missing, key)
		}
	}
	switch {
	case len(missing) == 0:
	case len(r.Frontends) == 0:
		j.differf(EnabledNotServed, j.lb.Ref(), "%s is enabled, but OVN serves none of its %s listeners", j.lb.Name, r.Protocol)
	default:
		j.differf(EnabledNotServed, member.Ref, "member %s is enabled, but not among the backends of %s", member.Label(), text.List(missing))
	}
}

// surelyEnabled judges a member that is out of vips without its record. A disabled member's cached status is
// OFFLINE, or ERROR once its probe is gone; so are those of an emptied row, but not all its members can be disabled.
// Where there is a record to read, the doubt is raised so that it is read.
func (j *joining) surelyEnabled(member *Member, r *Row) bool {
	if j.lb.Asked != nil || member.Cached == api.Online {
		return true
	}
	candidates := 0
	for other := range j.lb.AllMembers() {
		candidates += countIf(other.Pool.Row == r && other.Cached != api.Offline && other.Switched == "")
	}
	return member.Cached != api.Offline && len(r.Frontends) == 0 && (candidates > 1 || member.Cached != api.InError)
}

func (j *joining) compareChecks(r *Row) {
	for _, listener := range j.lb.Listeners {
		if listener.Row != r || listener.Pool == nil || r.Protocol == api.SCTP {
			continue
		}
		pool := listener.Pool
		for _, frontend := range r.Frontends {
			switch check := frontend.Check; {
			case frontend.VIP.Port() != listener.Port:
			case check == nil && pool.Probed():
				j.differf(CheckMissing, pool.Ref, "pool %s is monitored, but %s has no health check", pool.Name, frontend.VIP)
			case check != nil && check.Pool != pool.ID:
				j.differf(CheckMisplaced, pool.Ref, "%s serves pool %s under another pool's health check", frontend.VIP, pool.Name)
			}
		}
	}
}

// compareAttachments holds the row's switches and routers against those that the provider counts on.
func (j *joining) compareAttachments(source *parsedRow) {
	networks, routers := j.holdersOf(source, KindNetwork), j.holdersOf(source, KindRouter)
	note := func(kind Drift, format string, holder Ref) {
		clause := fmt.Sprintf(format, source.protocol, holder.Name)
		j.lb.add(Difference{Kind: kind, Object: j.lb.Ref(), Text: clause, Row: source.raw.UUID, Holder: holder})
	}
	needed := slices.Clone(source.networks)
	for _, id := range source.routers {
		j.read(about(aboutRouter, id))
		router := j.north.routerByID[id]
		if router == nil {
			continue
		}
		if !slices.Contains(routers, id) {
			note(Detached, "its %s row is missing from router %s", Ref{Kind: KindRouter, ID: id, Name: routerName(router), Owner: id})
		}
		for _, port := range readRows(&j.graph, j.north.routerPorts, router.Ports) {
			if !isGatewayPort(port) && source.attachesThrough(port) {
				needed = append(needed, portNetwork(port))
			}
		}
	}
	slices.Sort(needed)
	for _, id := range slices.Compact(needed) {
		name, _ := j.networkIdentity(id)
		if ports := j.portsOf(id); ports != nil && !ports.provider && !slices.Contains(networks, id) {
			note(Detached, "its %s row is missing from network %s", Ref{Kind: KindNetwork, ID: id, Name: name})
		}
	}
	for _, id := range networks {
		name, _ := j.networkIdentity(id)
		if ports := j.portsOf(id); ports != nil && ports.provider {
			note(OnProviderSwitch, "its %s row is attached to provider network %s", Ref{Kind: KindNetwork, ID: id, Name: name})
		}
	}
}

// attachesThrough reports whether the provider attaches the row to the network behind a router port. It compares
// the VIP's family with that of the port's first address.
func (p *parsedRow) attachesThrough(port *row.RouterPort) bool {
	prefixes := parsePrefixes(slices.Sorted(slices.Values(port.Networks)))
	return len(prefixes) > 0 && len(p.vips) > 0 && prefixes[0].Addr().Is4() == p.vips[0].Address.Is4()
}
