package scenario_test

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ovnsight/test/scenario"
)

// uplinks is a router's setup. Each gateway goes by its one address, and the first gateway comes first.
type uplinks struct {
	gateways        []string
	ecmp, bfd, snat bool
}

func (u uplinks) on(gateways ...string) uplinks {
	u.gateways = gateways
	return u
}

func (u uplinks) String() string {
	gateways := slices.Clone(u.gateways)
	slices.Sort(gateways[min(1, len(gateways)):])
	return fmt.Sprintf("gateways %v, ECMP %t, BFD %t, SNAT %t", gateways, u.ecmp, u.bfd, u.snat && len(gateways) > 0)
}

// seenRouter looks at a seeded router through the API and OVN's tables.
type seenRouter struct {
	t        *testing.T
	c        *scenario.Cloud
	id, name string
}

// borrowRouter returns a router and its setup. In the lab, it puts both the setup and the priorities back afterwards.
func borrowRouter(t *testing.T, c *scenario.Cloud, name string) (seenRouter, uplinks) {
	t.Helper()
	r := seenRouter{t, c, c.Named(scenario.Neutron, "routers", name).ID, name}
	found, lists := r.asked(), r.priorities()
	if c.Demo == nil {
		t.Cleanup(func() { r.restore(found, lists) })
	}
	return r, found
}

func (r seenRouter) restore(found uplinks, lists map[string]string) {
	r.t.Helper()
	tuned := slices.ContainsFunc(slices.Collect(maps.Values(r.sessions(r.c.North("BFD")))), func(session scenario.Row) bool {
		return session.Text("min_tx")+session.Text("min_rx")+session.Text("detect_mult") != ""
	})
	switch {
	case tuned || r.asked().String() != found.String():
		word := map[bool]string{true: "on", false: "off"}
		restore := []string{"gateway", "set", r.name, "--ecmp", word[found.ecmp], "--bfd", word[found.bfd], "--snat", word[found.snat]}
		for i, address := range found.gateways {
			restore = append(restore, networkOf(address)+"="+address, "--priorities", fmt.Sprintf("%d=%s", i+1, lists[address]))
			if found.bfd {
				restore = append(restore, "--timers", fmt.Sprintf("%d=%s,default,default,default", i+1, nextHopOf(address)))
			}
		}
		r.c.Apply(append(restore, "--accept", "snat-off,outage-between-steps")...)
	case !maps.Equal(r.priorities(), lists):
		// This edit asks for proof as it moves a gateway. The other one first waits 15 s for a session to show itself.
		restore := []string{"gateway", "set-priorities", "--router", r.name}
		for _, address := range found.gateways {
			restore = append(restore, networkOf(address)+"="+lists[address])
		}
		r.c.Apply(restore...)
	}
	r.wantRows(found)
}

func networkOf(address string) string {
	if strings.HasPrefix(address, "192.0.2.") {
		return "ext-a"
	}
	return "ext-b"
}

func upstreamOf(address string) string { return strings.Replace(networkOf(address), "ext", "isp", 1) }

func nextHopOf(address string) string { return address[:strings.LastIndex(address, ".")] + ".1" }

// spareAddress is free on ext-a, and the upstream router answers BFD for it.
func (r seenRouter) spareAddress() string {
	taken := map[string]bool{}
	for _, port := range r.c.List(scenario.Neutron, "ports?network_id="+r.c.Named(scenario.Neutron, "networks", "ext-a").ID) {
		for _, ip := range port.FixedIPs {
			taken[ip.Address] = true
		}
	}
	address := netip.MustParseAddr("192.0.2.60")
	for taken[address.String()] {
		address = address.Prev()
	}
	return address.String()
}

func (r seenRouter) asked() uplinks {
	type gateway struct {
		SNAT bool `json:"enable_snat"`
		IPs  []struct {
			Address string `json:"ip_address"`
		} `json:"external_fixed_ips"`
	}
	var answer struct {
		Router struct {
			First    *gateway  `json:"external_gateway_info"`
			Gateways []gateway `json:"external_gateways"`
			ECMP     bool      `json:"enable_default_route_ecmp"`
			BFD      bool      `json:"enable_default_route_bfd"`
		}
	}
	r.c.Get(scenario.Neutron, "routers/"+r.id, &answer)
	router := answer.Router
	found := uplinks{ecmp: router.ECMP, bfd: router.BFD}
	if router.First != nil {
		found.gateways, found.snat = []string{router.First.IPs[0].Address}, router.First.SNAT
	} else if len(router.Gateways) > 0 {
		found.gateways = []string{"no first"}
	}
	for _, other := range router.Gateways {
		if !slices.Contains(found.gateways, other.IPs[0].Address) {
			found.gateways = append(found.gateways, other.IPs[0].Address)
		}
	}
	return found
}

func rowsAmong(rows []scenario.Row, ids []string) []scenario.Row {
	return slices.DeleteFunc(rows, func(row scenario.Row) bool { return !slices.Contains(ids, row.Text("_uuid")) })
}

func (r seenRouter) children(table, column string) []scenario.Row {
	for _, router := range r.c.North("Logical_Router") {
		if router.Text("name") == "neutron-"+r.id {
			return rowsAmong(r.c.North(table), router.Set(column))
		}
	}
	r.t.Fatalf("OVN has no router %s", r.name)
	return nil
}

// ports returns OVN's gateway ports by address.
func (r seenRouter) ports() map[string]scenario.Row {
	ports := map[string]scenario.Row{}
	for _, port := range r.children("Logical_Router_Port", "ports") {
		if address, _, _ := strings.Cut(port.Text("networks"), "/"); !strings.HasPrefix(address, "10.") {
			for ports[address] != nil {
				address += " again"
			}
			ports[address] = port
		}
	}
	return ports
}

// sessions returns the rows of a BFD table by the gateway's address.
func (r seenRouter) sessions(table []scenario.Row) map[string]scenario.Row {
	sessions := map[string]scenario.Row{}
	for address, port := range r.ports() {
		for _, session := range table {
			if session.Text("logical_port") == port.Text("name") {
				sessions[address] = session
			}
		}
	}
	return sessions
}

// priorities returns each gateway's list as "gw1:2,gw2:1".
func (r seenRouter) priorities() map[string]string {
	lists := map[string]string{}
	for address, port := range r.ports() {
		ranks := rowsAmong(r.c.North("Gateway_Chassis"), port.Set("gateway_chassis"))
		for _, group := range rowsAmong(r.c.North("HA_Chassis_Group"), port.Set("ha_chassis_group")) {
			ranks = rowsAmong(r.c.North("HA_Chassis"), group.Set("ha_chassis"))
		}
		priority := func(rank scenario.Row) int {
			number, _ := strconv.Atoi(rank.Text("priority"))
			return number
		}
		slices.SortFunc(ranks, func(a, b scenario.Row) int { return priority(b) - priority(a) })
		var list []string
		for _, rank := range ranks {
			list = append(list, rank.Text("chassis_name")+":"+rank.Text("priority"))
		}
		lists[address] = strings.Join(list, ",")
	}
	return lists
}

// hosts returns the chassis that the southbound database has each gateway on.
func (r seenRouter) hosts() map[string]string {
	hosts, bindings := map[string]string{}, r.c.South("Port_Binding")
	for address, port := range r.ports() {
		for _, binding := range bindings {
			if binding.Text("logical_port") == "cr-"+port.Text("name") {
				for _, chassis := range rowsAmong(r.c.South("Chassis"), binding.Set("chassis")) {
					hosts[address] = chassis.Text("name")
				}
			}
		}
	}
	return hosts
}

func (r seenRouter) same(what string, have, want []string) {
	r.t.Helper()
	have, want = slices.Sorted(slices.Values(have)), slices.Sorted(slices.Values(want))
	if !slices.Equal(have, want) {
		r.t.Fatalf("router %s has %s %q, want %q", r.name, what, have, want)
	}
}

// want holds Neutron, OVN and the wire to a setup.
func (r seenRouter) want(want uplinks) {
	r.t.Helper()
	r.wantRows(want)
	r.c.Await("BFD to be up on "+r.name, func() bool {
		down := func(session scenario.Row) bool { return session.Text("status") != "up" }
		return !slices.ContainsFunc(slices.Collect(maps.Values(r.sessions(r.c.South("BFD")))), down)
	})
	if r.c.Demo == nil {
		r.wantEchoes(want.gateways...)
		r.wantTenantTraffic(want)
	}
}

// wantTenantTraffic holds the requests of the machine behind edge to a setup: they leave by each gateway that has a route.
// The upstream routers are first given their routes back, as their operator would.
func (r seenRouter) wantTenantTraffic(want uplinks) {
	r.t.Helper()
	if r.name != "edge" {
		return
	}
	var ways []string
	for i, address := range want.gateways {
		if i > 0 && !want.ecmp {
			break
		}
		r.c.Lab("run", "ip", "-n", upstreamOf(address), "route", "replace", scenario.Office, "via", address)
		ways = append(ways, upstreamOf(address)+"/"+map[bool]string{true: address, false: scenario.Office}[want.snat])
	}
	r.c.WantWaysOut(slices.Compact(slices.Sorted(slices.Values(ways)))...)
}

func (r seenRouter) wantRows(want uplinks) {
	r.t.Helper()
	if have := r.asked(); have.String() != want.String() {
		r.t.Fatalf("in Neutron, router %s has %s, want %s", r.name, have, want)
	}
	var neutronPorts, ovnPorts []string
	for _, port := range r.c.List(scenario.Neutron, "ports?device_owner=network:router_gateway&device_id="+r.id) {
		neutronPorts = append(neutronPorts, "lrp-"+port.ID+" "+port.FixedIPs[0].Address)
	}
	for address, port := range r.ports() {
		ovnPorts = append(ovnPorts, port.Text("name")+" "+address)
	}
	r.same("in OVN the ports", ovnPorts, neutronPorts)

	translatesAll := slices.ContainsFunc(r.children("NAT", "nat"), func(nat scenario.Row) bool { return nat.Text("logical_ip") == "0.0.0.0/0" })
	var routes, wantRoutes, wantSessions, translated, wantTranslated []string
	for i, address := range want.gateways {
		if i == 0 || want.ecmp {
			wantRoutes = append(wantRoutes, fmt.Sprint(nextHopOf(address), " BFD ", want.bfd))
			if want.bfd {
				wantSessions = append(wantSessions, address)
			}
		}
		if want.snat && (r.name == "edge" || translatesAll) { // plain has no subnet to translate
			wantTranslated = append(wantTranslated, address)
		}
	}
	for _, route := range r.children("Logical_Router_Static_Route", "static_routes") {
		routes = append(routes, fmt.Sprint(route.Text("nexthop"), " BFD ", route.Text("bfd") != ""))
	}
	for _, nat := range r.children("NAT", "nat") {
		translated = append(translated, nat.Text("external_ip"))
	}
	r.same("the routes", routes, wantRoutes)
	r.same("BFD on", slices.Collect(maps.Keys(r.sessions(r.c.North("BFD")))), wantSessions)
	r.same("SNAT to", translated, wantTranslated)
	sessions, ports := r.c.North("BFD"), r.c.North("Logical_Router_Port")
	for _, session := range sessions {
		if !slices.ContainsFunc(ports, func(port scenario.Row) bool { return port.Text("name") == session.Text("logical_port") }) {
			r.t.Fatalf("a BFD row is left for %s", session.Text("logical_port"))
		}
	}
}

// wantEchoes has the lab's upstream routers reach each gateway, from an empty ARP cache.
func (r seenRouter) wantEchoes(addresses ...string) {
	r.t.Helper()
	for _, address := range addresses {
		upstream := upstreamOf(address)
		r.c.Await(address+" to answer "+upstream, func() bool {
			r.c.Lab("run", "ip", "-n", upstream, "neighbour", "flush", "to", address)
			return scenario.LabCommand("run", "ip", "netns", "exec", upstream, "ping", "-c1", "-W0.5", address).Run() == nil
		})
	}
}

func (r seenRouter) wantPriorities(want map[string]string) {
	r.t.Helper()
	if have := r.priorities(); !maps.Equal(have, want) {
		r.t.Fatalf("router %s has the priorities %v, want %v", r.name, have, want)
	}
	// Just after a move, the two controllers may claim the port from each other once more.
	for address := range r.ports() {
		head, _, _ := strings.Cut(want[address], ":")
		r.c.Await(address+" to run on "+head, func() bool { return r.hosts()[address] == head })
	}
}

// wantTimers takes "min_tx/min_rx/detect_mult" as the southbound database has them.
func (r seenRouter) wantTimers(address, want string) {
	r.t.Helper()
	r.c.Await(address+" to have the timers "+want, func() bool {
		session := r.sessions(r.c.South("BFD"))[address]
		return session != nil && session.Text("min_tx")+"/"+session.Text("min_rx")+"/"+session.Text("detect_mult") == want
	})
}
