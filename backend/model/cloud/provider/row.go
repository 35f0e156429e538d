// Package provider reads the strings that Octavia's OVN provider writes into a Load_Balancer row. It is pure.
package provider

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unique"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
)

const disabledSuffix = ":D"

// Row is a Load_Balancer row with its strings taken apart. Of a row that is not the provider's, only Frontends is.
type Row struct {
	cloud.BalancerRow
	Enabled   bool
	VIPs      []cloud.VIP
	Listeners []Listener
	Pools     []Pool
	Frontends []row.Frontend
	Networks  []api.ID // ls_refs
	Routers   []api.ID // lr_ref
	Monitors  []api.ID
	// Problems describes the strings that cannot be read.
	Problems []string
}

// Listener is a listener_ key.
type Listener struct {
	ID      api.ID
	Port    uint16
	Pool    api.ID
	Enabled bool
}

// Pool is a pool_ key.
type Pool struct {
	ID      api.ID
	Enabled bool
	Members []Member
}

// Member is one word of a pool's value, with its entry in neutron:member_status.
type Member struct {
	ID      api.ID
	Address netip.AddrPort
	Subnet  api.ID
	Cached  api.Operating
}

// Parse reads all of a row.
func Parse(raw *row.LoadBalancer) *Row {
	r := &Row{BalancerRow: cloud.Identify(raw), Enabled: raw.ExternalIDs["enabled"] != "False"}
	if raw.Unreadable != "" {
		r.Problems = append(r.Problems, raw.Unreadable)
	}
	var badKeys, badBackends []string
	r.Frontends, badKeys, badBackends = raw.Frontends()
	r.problem("the VIP", badKeys...)
	r.problem("the backend", badBackends...)
	if r.Origin == cloud.OVNProvider {
		r.parseVIPs()
		r.parseNetworks()
		for _, name := range row.CommaList(raw.ExternalIDs["lr_ref"]) {
			r.Routers = append(r.Routers, cloud.NeutronID(name))
		}
		r.Monitors = parseJSON[[]api.ID](r, "octavia:healthmonitors")
		r.parseTree(parseJSON[map[api.ID]api.Operating](r, "neutron:member_status"))
	}
	slices.Sort(r.Problems)
	return r
}

// VIPPorts lists the ports that reserve a row's VIPs. It costs far less than Parse.
func VIPPorts(identified cloud.BalancerRow) (ports []api.ID) {
	r := Row{BalancerRow: identified}
	if r.Origin == cloud.OVNProvider {
		r.parseVIPs()
	}
	for _, vip := range r.VIPs {
		if vip.Port != "" {
			ports = append(ports, vip.Port)
		}
	}
	return ports
}

// ProbedSubnets lists the subnet of each member of a row that has health checks. For a member that names none,
// it lists the row's networks, on any subnet of which it may be.
func ProbedSubnets(identified cloud.BalancerRow) (ids []api.ID) {
	r := Row{BalancerRow: identified}
	if r.Origin != cloud.OVNProvider || len(r.Raw.HealthChecks) == 0 {
		return nil
	}
	r.parseTree(nil)
	for _, pool := range r.Pools {
		for _, member := range pool.Members {
			ids = append(ids, member.Subnet)
		}
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	if len(ids) == 0 || ids[0] != "" {
		return ids
	}
	r.parseNetworks()
	return append(ids[1:], r.Networks...)
}

func (r *Row) problem(what string, values ...string) {
	for _, value := range values {
		r.Problems = append(r.Problems, cloud.CannotRead(what, value))
	}
}

func (r *Row) parseVIPs() {
	for _, source := range []struct {
		key, ports string
		role       cloud.VIPRole
	}{
		{"neutron:vip", "neutron:vip_port_id", cloud.MainVIP}, {"neutron:additional_vips", "neutron:additional_vip_port_ids", cloud.AdditionalVIP},
		{"neutron:vip_fip", "", cloud.FloatingVIP}, {"neutron:additional_vip_fips", "", cloud.FloatingVIP},
	} {
		ports := row.CommaList(r.Raw.ExternalIDs[source.ports])
		for i, word := range row.CommaList(r.Raw.ExternalIDs[source.key]) {
			address, ok := row.ParseAddress(word)
			if !ok {
				r.problem(source.key, word)
				continue
			}
			vip := cloud.VIP{Address: address, Role: source.role}
			if i < len(ports) {
				vip.Port = api.ID(ports[i])
			}
			r.VIPs = append(r.VIPs, vip)
		}
	}
}

func (r *Row) parseNetworks() {
	for _, name := range slices.Sorted(maps.Keys(parseJSON[map[string]int](r, "ls_refs"))) {
		r.Networks = append(r.Networks, cloud.NeutronID(name))
	}
}

func parseJSON[T any](r *Row, key string) T {
	var value T
	if encoded := r.Raw.ExternalIDs[key]; encoded != "" && json.Unmarshal([]byte(encoded), &value) != nil {
		r.problem(key, encoded)
	}
	return value
}

func (r *Row) parseTree(cached map[api.ID]api.Operating) {
	for key, value := range r.Raw.ExternalIDs {
		name, disabled := strings.CutSuffix(key, disabledSuffix)
		if id, ok := strings.CutPrefix(name, "listener_"); ok {
			port, pool, _ := strings.Cut(value, ":")
			number, err := strconv.ParseUint(port, 10, 16)
			if err != nil {
				r.problem("the listener", value)
				continue
			}
			r.Listeners = append(r.Listeners, Listener{api.ID(id), uint16(number), poolID(pool), !disabled})
		} else if id, ok := strings.CutPrefix(name, "pool_"); ok {
			words := row.CommaList(value)
			pool := Pool{ID: api.ID(id), Enabled: !disabled, Members: make([]Member, 0, len(words))}
			for _, word := range words {
				member, ok := parseMember(word)
				if !ok {
					r.problem("the member", word)
					continue
				}
				member.Cached = unique.Make(cached[member.ID]).Value() // all members share a few words
				pool.Members = append(pool.Members, member)
			}
			r.Pools = append(r.Pools, pool)
		}
	}
	// A key that is there both with and without :D counts as enabled, as it does for the provider.
	slices.SortFunc(r.Listeners, func(a, b Listener) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cloud.TrueFirst(a.Enabled, b.Enabled)) })
	r.Listeners = slices.CompactFunc(r.Listeners, func(a, b Listener) bool { return a.ID == b.ID })
	slices.SortFunc(r.Pools, func(a, b Pool) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cloud.TrueFirst(a.Enabled, b.Enabled)) })
	r.Pools = slices.CompactFunc(r.Pools, func(a, b Pool) bool { return a.ID == b.ID })
}

// parseMember reads member_ID_IP:PORT[_SUBNET], in which an IPv6 address has no brackets.
func parseMember(word string) (Member, bool) {
	rest, ok := strings.CutPrefix(word, "member_")
	id, rest, _ := strings.Cut(rest, "_")
	endpoint, subnet, _ := strings.Cut(rest, "_")
	colon := strings.LastIndexByte(endpoint, ':')
	if !ok || id == "" || colon < 0 {
		return Member{}, false
	}
	address, ok := row.ParseAddress(endpoint[:colon])
	port, err := strconv.ParseUint(endpoint[colon+1:], 10, 16)
	if subnet == "None" {
		subnet = ""
	}
	return Member{ID: api.ID(id), Address: netip.AddrPortFrom(address, uint16(port)), Subnet: api.ID(subnet)}, ok && err == nil
}

func poolID(word string) api.ID {
	return api.ID(strings.TrimSuffix(strings.TrimPrefix(word, "pool_"), disabledSuffix))
}
