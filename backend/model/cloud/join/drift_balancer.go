package join

import (
	"fmt"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/provider"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// compare lists where the load balancer's rows differ from its record, and from each other.
func (j *balancerJoin) compare() {
	defer j.compareProtocols() // last, since the first difference is the one that sums it up
	lb := j.lb
	switch {
	case !j.Sources.NB.Loaded.Has(row.PartBalancers):
		return
	case len(lb.Rows) == 0:
		j.differf(cloud.OnlyInAPI, lb.Ref(), "Octavia has %s, but OVN has no row for it", lb.Name)
		return
	case lb.Asked != nil:
		j.compareRecords()
	case j.loaded.balancers.admin && j.Sources.API.Identity.Octavia && !j.Balancers.LastRead(lb.ID).IsZero():
		differ(&lb.Common, cloud.Difference{Kind: cloud.OnlyInOVN, Object: lb.Ref(), FromAPI: true, Text: fmt.Sprintf("OVN has %s, but Octavia does not", lb.Name)})
	}
	for i, r := range lb.Rows {
		if r.Legible {
			j.compareServed(r)
			j.compareChecks(r)
		}
		if j.loaded.balancers.complete {
			j.compareAttachments(r, j.parsed[i])
		}
	}
}

// differf notes a difference. Once there is a record the model follows it, so any difference may rest on it.
func (j *balancerJoin) differf(kind cloud.Drift, object cloud.Ref, format string, arguments ...any) {
	differ(&j.lb.Common, cloud.Difference{Kind: kind, Object: object, FromAPI: j.lb.Asked != nil, Text: fmt.Sprintf(format, arguments...)})
}

func enabledWord(enabled bool) string {
	if enabled {
		return "enabled"
	}
	return "disabled"
}

func (j *balancerJoin) compareFlag(object cloud.Ref, asked, running bool) {
	if asked != running {
		j.differf(cloud.SettingDiffers, object, "%s %s is %s in Octavia and %s in OVN", object.Kind, object.Name, enabledWord(asked), enabledWord(running))
	}
}

// compareSides reports whether both sides have the object.
func (j *balancerJoin) compareSides(object cloud.Ref, inAPI, inOVN bool) bool {
	switch {
	case inAPI && !inOVN && len(j.lb.Unreadable) == 0:
		j.differf(cloud.OnlyInAPI, object, "%s %s is in Octavia but not in OVN", object.Kind, object.Name)
	case inOVN && !inAPI && len(j.lb.Unreadable) == 0:
		j.differf(cloud.OnlyInOVN, object, "%s %s is in OVN but not in Octavia", object.Kind, object.Name)
	}
	return inAPI && inOVN
}

func (j *balancerJoin) compareRecords() {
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
		j.compareFlag(lb.Ref(), lb.Asked.Enabled, source.Enabled)
		j.compareVIPs(source)
		for _, running := range source.Listeners {
			if listener := lb.Listener(running.ID); listener.Asked != nil {
				j.compareFlag(listener.Ref, listener.Enabled, running.Enabled)
				if running.Port != listener.Port || (running.Pool != listener.Asked.DefaultPool && lb.Pool(running.Pool) != listener.Pool) {
					j.differf(cloud.SettingDiffers, listener.Ref, "listener %s has another port or default pool in OVN", listener.Name)
				}
			}
		}
		for _, running := range source.Pools {
			pool := lb.Pool(running.ID)
			j.compareFlag(pool.Ref, pool.Enabled, running.Enabled)
			for _, parsed := range running.Members {
				if member := j.members[[2]api.ID{pool.ID, parsed.ID}]; member.Address != parsed.Address {
					j.differf(cloud.AddressDiffers, member.Ref, "member %s is %s in OVN", member.Label(), parsed.Address)
				}
			}
		}
	}
}

func (j *balancerJoin) compareVIPs(source *provider.Row) {
	for _, vip := range j.lb.VIPs {
		switch {
		case slices.ContainsFunc(source.VIPs, func(running cloud.VIP) bool { return running.Address == vip.Address }):
		case vip.Role == cloud.FloatingVIP:
			clause := fmt.Sprintf("floating IP %s is not in the %s row in OVN", vip.Address, source.Protocol())
			differ(&j.lb.Common, cloud.Difference{Kind: cloud.FloatingIPMissing, Object: j.lb.Ref(), Text: clause, FromAPI: true, Address: vip.Address})
		default:
			j.differf(cloud.AddressDiffers, j.lb.Ref(), "VIP %s is not in the %s row in OVN", vip.Address, source.Protocol())
		}
	}
}

func (j *balancerJoin) compareMembers(pool *cloud.Pool) {
	// Until its members have been read, a pool's record has only their ids.
	var unread []api.Ref
	if !j.lb.Asked.Detailed {
		unread = pool.Asked.Members
	}
	listed := make(map[api.ID]bool, len(unread))
	for _, member := range unread {
		listed[member.ID] = true
	}
	for _, member := range pool.Members {
		j.compareSides(member.Ref, member.Asked != nil || listed[member.ID], member.InOVN)
	}
	for _, member := range unread {
		if j.members[[2]api.ID{pool.ID, member.ID}] == nil {
			j.compareSides(j.ref(cloud.KindMember, member.ID, ""), true, false)
		}
	}
}

func (j *balancerJoin) compareMonitor(pool *cloud.Pool) {
	monitor := pool.Monitor
	if monitor == nil || !j.compareSides(monitor.Ref, monitor.Asked != nil, len(monitor.Checks) > 0) {
		return
	}
	for _, check := range monitor.Checks {
		if check.Timing != monitor.Timing && len(check.BadOptions) == 0 {
			j.differf(cloud.SettingDiffers, monitor.Ref, "the monitor of %s has other timers in OVN", pool.Name)
		}
	}
}

// compareServed holds vips against the members that should be in it.
func (j *balancerJoin) compareServed(r *cloud.Row) {
	accounted := map[*cloud.Backend]bool{}
	for _, listener := range j.lb.Listeners {
		if listener.Pool == nil || listener.Pool.Row != r {
			continue
		}
		for _, member := range listener.Pool.Members {
			served := false
			for backend := range j.lb.BackendsOf(member, listener) {
				accounted[backend], served = true, true
			}
			switch off := !listener.Enabled || member.Switched != ""; {
			case served && (off || member.Enabled != cloud.Yes):
				j.noteServed(member, listener)
			case !off && member.InOVN && listener.Row != nil:
				j.compareKeys(member, listener, r)
			}
		}
	}
	for _, frontend := range r.Frontends {
		for _, backend := range frontend.Backends {
			if !accounted[backend] {
				j.differf(cloud.StrayBackend, j.lb.Ref(), "%s sends traffic to %s, which is no member of that listener's pool", frontend.VIP, backend.Address)
			}
		}
	}
}

// noteServed blames the highest object that is disabled.
func (j *balancerJoin) noteServed(member *cloud.Member, listener *cloud.Listener) {
	object := member.Ref
	switch {
	case !j.lb.Enabled():
		object = j.lb.Ref()
	case !listener.Enabled:
		object = listener.Ref
	case !member.Pool.Enabled:
		object = member.Pool.Ref
	case member.Enabled == cloud.Unsure: // OFFLINE is also written when a probe disappears
		j.differf(cloud.DisabledButServed, object, "member %s is marked OFFLINE, but still in the VIP's backends", object.Name)
		return
	}
	j.differf(cloud.DisabledButServed, object, "%s %s is disabled, but still in the VIP's backends", object.Kind, object.Name)
}

func (j *balancerJoin) compareKeys(member *cloud.Member, listener *cloud.Listener, r *cloud.Row) {
	if member.Enabled == cloud.No || (member.Enabled == cloud.Unsure && !j.surelyEnabled(member, r)) {
		return
	}
	var missing []netip.AddrPort
	for key := range j.lb.KeysOf(listener, member.Address.Addr()) {
		known := slices.ContainsFunc(j.parsed[slices.Index(j.lb.Rows, r)].VIPs, func(vip cloud.VIP) bool { return vip.Address == key.Addr() })
		if frontend := r.Frontend(key); known && (frontend == nil || frontend.Backend(member.Address) == nil) {
			missing = append(missing, key)
		}
	}
	switch {
	case len(missing) == 0:
	case len(r.Frontends) == 0:
		j.differf(cloud.EnabledNotServed, j.lb.Ref(), "%s is enabled, but OVN serves none of its %s listeners", j.lb.Name, r.Protocol)
	default:
		j.differf(cloud.EnabledNotServed, member.Ref, "member %s is enabled, but not among the backends of %s", member.Label(), text.List(missing))
	}
}

// surelyEnabled judges a member that is out of vips without its record. A disabled member's cached status is
// OFFLINE, or ERROR once its probe is gone; so are those of an emptied row, but not all its members can be disabled.
// Where there is a record to read, the doubt is raised so that it is read.
func (j *balancerJoin) surelyEnabled(member *cloud.Member, r *cloud.Row) bool {
	if j.lb.Asked != nil || member.Cached == api.Online {
		return true
	}
	candidates := 0
	for other := range j.lb.AllMembers() {
		candidates += countIf(other.Pool.Row == r && other.Cached != api.Offline && other.Switched == "")
	}
	return member.Cached != api.Offline && len(r.Frontends) == 0 && (candidates > 1 || member.Cached != api.InError)
}

func (j *balancerJoin) compareChecks(r *cloud.Row) {
	for _, listener := range j.lb.Listeners {
		if listener.Row != r || listener.Pool == nil || r.Protocol == api.SCTP {
			continue
		}
		pool := listener.Pool
		for _, frontend := range r.Frontends {
			switch check := frontend.Check; {
			case frontend.VIP.Port() != listener.Port:
			case check == nil && pool.Probed():
				j.differf(cloud.CheckMissing, pool.Ref, "pool %s is monitored, but %s has no health check", pool.Name, frontend.VIP)
			case check != nil && check.Pool != pool.ID:
				j.differf(cloud.CheckMisplaced, pool.Ref, "%s serves pool %s under another pool's health check", frontend.VIP, pool.Name)
			}
		}
	}
}

// compareAttachments holds the row's switches and routers against those that the provider counts on.
func (j *balancerJoin) compareAttachments(r *cloud.Row, source *provider.Row) {
	networks, routers := r.Networks, r.Routers
	note := func(kind cloud.Drift, format string, holder cloud.Ref) {
		clause := fmt.Sprintf(format, source.Protocol(), holder.Name)
		differ(&j.lb.Common, cloud.Difference{Kind: kind, Object: j.lb.Ref(), Text: clause, Row: source.Raw.UUID, Holder: holder})
	}
	needed := slices.Clone(source.Networks)
	for _, id := range source.Routers {
		router := j.RouterRow(id)
		if router == nil {
			continue
		}
		if !slices.Contains(routers, id) {
			note(cloud.Detached, "its %s row is missing from router %s", cloud.Ref{Kind: cloud.KindRouter, ID: id, Name: cloud.RouterName(router), Owner: id})
		}
		for _, port := range store.Rows(j.Store, j.North.RouterPorts, router.Ports) {
			if !port.IsGateway() && attachesThrough(source, port) {
				needed = append(needed, api.ID(port.NetworkID()))
			}
		}
	}
	slices.Sort(needed)
	for _, id := range slices.Compact(needed) {
		name, _ := j.networkIdentity(id)
		if ports := j.portsOf(id); ports != nil && !ports.provider && !slices.Contains(networks, id) {
			note(cloud.Detached, "its %s row is missing from network %s", cloud.Ref{Kind: cloud.KindNetwork, ID: id, Name: name})
		}
	}
	for _, id := range networks {
		name, _ := j.networkIdentity(id)
		if ports := j.portsOf(id); ports != nil && ports.provider {
			note(cloud.OnProviderSwitch, "its %s row is attached to provider network %s", cloud.Ref{Kind: cloud.KindNetwork, ID: id, Name: name})
		}
	}
}

// attachesThrough reports whether the provider attaches the row to the network behind a router port. It compares
// the VIP's family with that of the port's first address.
func attachesThrough(source *provider.Row, port *row.RouterPort) bool {
	prefixes := row.ParsePrefixes(slices.Sorted(slices.Values(port.Networks)))
	return len(prefixes) > 0 && len(source.VIPs) > 0 && prefixes[0].Addr().Is4() == source.VIPs[0].Address.Is4()
}

// compareProtocols finds a listener that is written in the row of another protocol.
func (j *balancerJoin) compareProtocols() {
	for _, listener := range j.lb.Listeners {
		if r := listener.Row; r != nil && listener.Asked != nil && r.Protocol != listener.Protocol {
			differ(&j.lb.Common, cloud.Difference{
				Kind: cloud.SettingDiffers, Object: listener.Ref, FromAPI: true,
				Text: fmt.Sprintf("listener %s is %s in Octavia and %s in OVN", listener.Name, listener.Protocol, r.Protocol),
			})
		}
	}
}
