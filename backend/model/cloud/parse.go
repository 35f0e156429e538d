package cloud

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/ovn/row"
)

const (
	neutronPrefix  = "neutron-"
	disabledSuffix = ":D"
)

// parsedRow is a Load_Balancer row with the provider's strings taken apart.
type parsedRow struct {
	raw       *row.LoadBalancer
	owner     api.ID
	origin    Origin
	protocol  api.Protocol
	enabled   bool
	vips      []VIP
	listeners []parsedListener
	pools     []parsedPool
	frontends []parsedFrontend
	networks  []api.ID // ls_refs
	routers   []api.ID // lr_ref
	monitors  []api.ID
	problems  []string
}

type parsedListener struct {
	id      api.ID
	port    uint16
	pool    api.ID
	enabled bool
}

type parsedPool struct {
	id      api.ID
	enabled bool
	members []parsedMember
}

type parsedMember struct {
	id      api.ID
	address netip.AddrPort
	subnet  api.ID
	cached  api.Operating
}

type parsedFrontend struct {
	key      string
	vip      netip.AddrPort
	backends []netip.AddrPort
}

func parseRow(raw *row.LoadBalancer) *parsedRow {
	ids := raw.ExternalIDs
	p := &parsedRow{
		raw: raw, owner: api.ID(raw.Name), origin: OVNProvider,
		protocol: api.Protocol(strings.ToUpper(cmp.Or(raw.Protocol, "tcp"))),
		enabled:  ids["enabled"] != "False",
	}
	if raw.Unreadable != "" {
		p.problems = append(p.problems, raw.Unreadable)
	}
	p.parseFrontends()
	switch {
	case ids["neutron:device_owner"] == "port_forwarding_plugin":
		p.owner, p.origin = api.ID(raw.UUID.String()), PortForwarding
	case ids["neutron:vip"] == "" || raw.Name == "":
		p.owner, p.origin = api.ID(raw.UUID.String()), NotOpenStack
	default:
		p.parseVIPs()
		p.parseReferences()
		p.parseTree()
	}
	slices.Sort(p.problems)
	return p
}

func (p *parsedRow) problem(what, value string) {
	p.problems = append(p.problems, unreadable(what, value))
}

func unreadable(what, value string) string {
	const longest = 120
	return fmt.Sprintf("cannot read %s %q", what, value[:min(len(value), longest)])
}

func (p *parsedRow) parseFrontends() {
	for key, value := range p.raw.VIPs {
		frontend := parsedFrontend{key: key}
		var ok bool
		if frontend.vip, ok = parseEndpoint(key); !ok {
			p.problem("the VIP", key)
			continue
		}
		for _, word := range commaList(value) {
			if backend, ok := parseEndpoint(word); ok {
				frontend.backends = append(frontend.backends, backend)
			} else {
				p.problem("the backend", word)
			}
		}
		p.frontends = append(p.frontends, frontend)
	}
	slices.SortFunc(p.frontends, func(a, b parsedFrontend) int { return cmp.Or(a.vip.Compare(b.vip), cmp.Compare(a.key, b.key)) })
}

func (p *parsedRow) parseVIPs() {
	for _, source := range []struct {
		key, ports string
		role       VIPRole
	}{
		{"neutron:vip", "neutron:vip_port_id", MainVIP}, {"neutron:additional_vips", "neutron:additional_vip_port_ids", AdditionalVIP},
		{"neutron:vip_fip", "", FloatingVIP}, {"neutron:additional_vip_fips", "", FloatingVIP},
	} {
		ports := commaList(p.raw.ExternalIDs[source.ports])
		for i, word := range commaList(p.raw.ExternalIDs[source.key]) {
			address, ok := parseAddress(word)
			if !ok {
				p.problem(source.key, word)
				continue
			}
			vip := VIP{Address: address, Role: source.role}
			if i < len(ports) {
				vip.Port = api.ID(ports[i])
			}
			p.vips = append(p.vips, vip)
		}
	}
}

func (p *parsedRow) parseReferences() {
	for _, name := range commaList(p.raw.ExternalIDs["lr_ref"]) {
		p.routers = append(p.routers, neutronID(name))
	}
	for _, name := range slices.Sorted(maps.Keys(parseJSON[map[string]int](p, "ls_refs"))) {
		p.networks = append(p.networks, neutronID(name))
	}
	p.monitors = parseJSON[[]api.ID](p, "octavia:healthmonitors")
}

func parseJSON[T any](p *parsedRow, key string) T {
	var value T
	if encoded := p.raw.ExternalIDs[key]; encoded != "" && json.Unmarshal([]byte(encoded), &value) != nil {
		p.problem(key, encoded)
	}
	return value
}

func (p *parsedRow) parseTree() {
	cached := parseJSON[map[api.ID]api.Operating](p, "neutron:member_status")
	for key, value := range p.raw.ExternalIDs {
		name, disabled := strings.CutSuffix(key, disabledSuffix)
		if id, ok := strings.CutPrefix(name, "listener_"); ok {
			port, pool, _ := strings.Cut(value, ":")
			number, err := strconv.ParseUint(port, 10, 16)
			if err != nil {
				p.problem("the listener", value)
				continue
			}
			p.listeners = append(p.listeners, parsedListener{api.ID(id), uint16(number), poolID(pool), !disabled})
		} else if id, ok := strings.CutPrefix(name, "pool_"); ok {
			pool := parsedPool{id: api.ID(id), enabled: !disabled}
			for _, word := range commaList(value) {
				member, ok := parseMember(word)
				if !ok {
					p.problem("the member", word)
					continue
				}
				member.cached = cached[member.id]
				pool.members = append(pool.members, member)
			}
			p.pools = append(p.pools, pool)
		}
	}
	// A key that is there both with and without :D counts as enabled, as it does for the provider.
	slices.SortFunc(p.listeners, func(a, b parsedListener) int { return cmp.Or(cmp.Compare(a.id, b.id), trueFirst(a.enabled, b.enabled)) })
	p.listeners = slices.CompactFunc(p.listeners, func(a, b parsedListener) bool { return a.id == b.id })
	slices.SortFunc(p.pools, func(a, b parsedPool) int { return cmp.Or(cmp.Compare(a.id, b.id), trueFirst(a.enabled, b.enabled)) })
	p.pools = slices.CompactFunc(p.pools, func(a, b parsedPool) bool { return a.id == b.id })
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// parseMember reads member_ID_IP:PORT[_SUBNET], in which an IPv6 address has no brackets.
func parseMember(word string) (parsedMember, bool) {
	rest, ok := strings.CutPrefix(word, "member_")
	id, rest, _ := strings.Cut(rest, "_")
	endpoint, subnet, _ := strings.Cut(rest, "_")
	colon := strings.LastIndexByte(endpoint, ':')
	if !ok || id == "" || colon < 0 {
		return parsedMember{}, false
	}
	address, ok := parseAddress(endpoint[:colon])
	port, err := strconv.ParseUint(endpoint[colon+1:], 10, 16)
	if subnet == "None" {
		subnet = ""
	}
	return parsedMember{id: api.ID(id), address: netip.AddrPortFrom(address, uint16(port)), subnet: api.ID(subnet)}, ok && err == nil
}

// parseEndpoint reads a key or a backend of vips. One without a port gets port 0.
func parseEndpoint(word string) (netip.AddrPort, bool) {
	if endpoint, err := netip.ParseAddrPort(word); err == nil {
		return endpoint, endpoint.Addr().Zone() == ""
	}
	address, ok := parseAddress(word)
	return netip.AddrPortFrom(address, 0), ok
}

// parseAddress reads an address with or without brackets. A zone is refused: it could carry any text to the screen.
func parseAddress(word string) (netip.Addr, bool) {
	address, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(word, "["), "]"))
	if err != nil || address.Zone() != "" {
		return netip.Addr{}, false
	}
	return address, true
}

// valueForm is the form of a mapping's value.
type valueForm uint8

const (
	formOctavia valueForm = iota
	formOVN               // PORT:SOURCE:ZONE, which OVN accepts and Octavia never writes
	formBare              // PORT alone, which only a distributed load balancer may have
	formMalformed
)

func parseMappingValue(value string) (Target, valueForm) {
	port, source, found := strings.Cut(value, ":")
	target := Target{Port: api.ID(port)}
	if !found {
		return target, formBare
	}
	var ok bool
	if target.Source, ok = parseAddress(source); ok {
		return target, formOctavia
	}
	if colon := strings.LastIndexByte(source, ':'); colon > 0 {
		if target.Source, ok = parseAddress(source[:colon]); ok {
			return target, formOVN
		}
	}
	return target, formMalformed
}

func parseCheck(raw *row.HealthCheck) *Check {
	check := &Check{Raw: raw, Monitor: api.ID(raw.ExternalIDs["octavia:healthmonitor"]), Pool: poolID(raw.ExternalIDs["octavia:pool_id"])}
	if vip, ok := parseEndpoint(raw.VIP); ok && vip.Port() != 0 {
		check.VIP = vip
	}
	option := func(name string, controllerDefault int) int {
		value, set := raw.Options[name]
		number, err := strconv.Atoi(value)
		if err == nil {
			return number
		}
		if set {
			check.BadOptions = append(check.BadOptions, name)
		}
		return controllerDefault
	}
	check.Timing = api.Timing{
		Delay: option("interval", 5), Timeout: option("timeout", 3),
		RetriesUp: option("success_count", 1), RetriesDown: option("failure_count", 1),
	}
	return check
}

func poolID(word string) api.ID {
	return api.ID(strings.TrimSuffix(strings.TrimPrefix(word, "pool_"), disabledSuffix))
}

func neutronID(name string) api.ID { return api.ID(strings.TrimPrefix(name, neutronPrefix)) }

func commaList(list string) []string {
	if list == "" {
		return nil
	}
	words := strings.Split(list, ",")
	for i, word := range words {
		words[i] = strings.TrimSpace(word)
	}
	return slices.DeleteFunc(words, func(word string) bool { return word == "" })
}
