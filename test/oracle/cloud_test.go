package oracle

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
)

// plan is a random cloud in Neutron's shapes: the ovn-nbctl commands that make it, and what a guest would know of it.
type plan struct {
	*rand.Rand
	commands []string
	networks []*network
	external []*network
	routers  []*router
	guests   []*guest
	groups   []*group
	secured  []string
	// services are the frontends and floating IPs; a port of 0 stands for any.
	services []service
	macs     int
}

type network struct {
	id string
	// subnets holds an IPv4 one, then an IPv6 one.
	subnets [2]netip.Prefix
	router  *router
	// gatewayMAC is that of the router's interface.
	gatewayMAC string
	// owners gives the MAC that answers for each address.
	owners map[netip.Addr]string
	used   int
}

type router struct {
	id       string
	networks []*network
	gateways []gateway
}

type gateway struct {
	port, mac string
	network   *network
}

type guest struct {
	id, mac   string
	network   *network
	addresses [2]netip.Addr
	stateless bool
	// metal marks a bare-metal machine, whose frames pass its network's localnet port.
	metal bool
}

type group struct {
	name      string
	stateless bool
	ports     []string
}

type service struct {
	network  *network
	address  netip.AddrPort
	protocol string
	backends []netip.AddrPort
}

var (
	ports     = []uint16{22, 80, 443, 8080, 8081}
	protocols = []string{"tcp", "tcp", "udp", "sctp", "icmp"}
)

func pick[T any](p *plan, items []T) T { return items[p.IntN(len(items))] }

func (p *plan) oneIn(n int) bool { return p.IntN(n) == 0 }

func (p *plan) run(words ...string) { p.commands = append(append(p.commands, "--"), words...) }

func (p *plan) newMAC() string {
	p.macs++
	return fmt.Sprintf("fa:16:3e:00:%02x:%02x", p.macs>>8, p.macs&0xff)
}

func (n *network) host(family, number int) netip.Addr {
	bytes := n.subnets[family].Addr().AsSlice()
	bytes[len(bytes)-1] = byte(number)
	address, _ := netip.AddrFromSlice(bytes)
	return address
}

// allocate returns a free address of each family.
func (n *network) allocate(mac string) [2]netip.Addr {
	n.used++
	addresses := [2]netip.Addr{n.host(0, 10+n.used), n.host(1, 10+n.used)}
	n.owners[addresses[0]], n.owners[addresses[1]] = mac, mac
	return addresses
}

func newPlan(seed uint64) *plan {
	p := &plan{Rand: rand.New(rand.NewPCG(seed, 0))}
	for i, subnet := range []string{"192.0.2.0/24", "198.51.100.0/24"} {
		n := p.addNetwork(fmt.Sprint("ext", i), subnet, fmt.Sprintf("2001:db8:e%d::/64", i))
		port := "provnet-" + n.id
		p.run("lsp-add", "neutron-"+n.id, port)
		p.run("set", "Logical_Switch_Port", port, "type=localnet", "addresses=unknown", "options:network_name=physnet-"+n.id)
		p.external = append(p.external, n)
	}
	for i := range 6 {
		p.groups = append(p.groups, &group{name: fmt.Sprint("pg_g", i), stateless: i >= 4})
	}
	for i := range 3 {
		p.addRouter(i)
	}
	p.addGuests(p.addNetwork("island", "10.9.0.0/24", "fd00:9::/64"))
	for _, n := range p.external {
		n.gatewayMAC = outsideMAC
		p.addGuests(n)
		p.guests[len(p.guests)-1].metal = true
		p.run("lsp-set-type", p.guests[len(p.guests)-1].id, "external")
	}
	if seed%4 == 2 {
		p.dropByDefault()
	}
	for _, r := range p.routers {
		p.addBalancers(r)
		p.addRoutes(r)
	}
	p.addGroups()
	return p
}

// dropByDefault sets default_acl_drop, and gives most networks ACLs that make up for it at some stages.
func (p *plan) dropByDefault() {
	p.run("set", "NB_Global", ".", "options:default_acl_drop=true")
	for _, n := range p.networks {
		for _, stage := range [][]string{{"acl-add", "from-lport"}, {"--apply-after-lb acl-add", "from-lport"}, {"acl-add", "to-lport"}} {
			if !p.oneIn(8) {
				p.run(append(strings.Fields(stage[0]), "neutron-"+n.id, stage[1], "10", "ip", "allow")...)
			}
		}
	}
}

func (p *plan) addNetwork(id, four, six string) *network {
	n := &network{id: id, subnets: [2]netip.Prefix{netip.MustParsePrefix(four), netip.MustParsePrefix(six)}, owners: map[netip.Addr]string{}}
	p.run("ls-add", "neutron-"+id)
	p.networks = append(p.networks, n)
	return n
}

func (p *plan) plug(r *router, n *network, mac string, addresses [2]netip.Addr) string {
	peer := r.id + "-" + n.id
	p.run("lrp-add", "neutron-"+r.id, "lrp-"+peer, mac, addresses[0].String()+"/24", addresses[1].String()+"/64")
	p.run("set", "Logical_Router_Port", "lrp-"+peer, "external_ids:\"neutron:network_name\"=neutron-"+n.id)
	p.run("lsp-add", "neutron-"+n.id, peer)
	p.run("set", "Logical_Switch_Port", peer, "type=router", "addresses=router", "options:router-port=lrp-"+peer)
	return "lrp-" + peer
}

func (p *plan) addRouter(number int) {
	r := &router{id: fmt.Sprint("r", number)}
	name := "neutron-" + r.id
	p.routers = append(p.routers, r)
	p.run("lr-add", name)
	p.run("set", "Logical_Router", name, "options:dynamic_neigh_routers=true")
	for i := range 1 + p.IntN(2) {
		// The first subnets of all routers overlap, as tenants' do.
		third := i * (number + 1)
		n := p.addNetwork(fmt.Sprintf("n%d%d", number, i), fmt.Sprintf("10.0.%d.0/24", third), fmt.Sprintf("fd00:%d:%d::/64", number, i))
		n.router, n.gatewayMAC = r, p.newMAC()
		n.owners[n.host(0, 1)], n.owners[n.host(1, 1)] = n.gatewayMAC, n.gatewayMAC
		p.plug(r, n, n.gatewayMAC, [2]netip.Addr{n.host(0, 1), n.host(1, 1)})
		r.networks = append(r.networks, n)
		p.addGuests(n)
	}
	for _, n := range p.external[:pick(p, []int{0, 1, 1, 1, 2})] {
		mac := p.newMAC()
		addresses := n.allocate(mac)
		port := p.plug(r, n, mac, addresses)
		p.run("lrp-set-gateway-chassis", port, "gw1")
		p.run("set", "Logical_Router_Port", port, "external_ids:\"neutron:is_ext_gw\"=True")
		p.run("--ecmp", "lr-route-add", name, "0.0.0.0/0", n.host(0, 1).String())
		p.run("--ecmp", "lr-route-add", name, "::/0", n.host(1, 1).String())
		r.gateways = append(r.gateways, gateway{port, mac, n})
	}
	if len(r.gateways) == 1 {
		p.addNAT(r)
	}
}

func (p *plan) addNAT(r *router) {
	outside := r.gateways[0]
	own := outside.network.host(0, 10+outside.network.used)
	for _, n := range r.networks {
		if !p.oneIn(4) {
			p.run("lr-nat-add", "neutron-"+r.id, "snat", own.String(), n.subnets[0].String())
		}
	}
	for _, g := range p.guests {
		if g.network.router == r && p.oneIn(3) {
			floating := outside.network.allocate(outside.mac)[0]
			p.run("lr-nat-add", "neutron-"+r.id, "dnat_and_snat", floating.String(), g.addresses[0].String())
			p.services = append(p.services, service{network: outside.network, address: netip.AddrPortFrom(floating, 0)})
		}
	}
}

func (p *plan) addGuests(n *network) {
	for range 2 + p.IntN(3) {
		g := &guest{id: fmt.Sprint("vm", len(p.guests)), mac: p.newMAC(), network: n, stateless: p.oneIn(6)}
		g.addresses = n.allocate(g.mac)
		p.guests = append(p.guests, g)
		listed := fmt.Sprint(g.mac, " ", g.addresses[0], " ", g.addresses[1])
		p.run("lsp-add", "neutron-"+n.id, g.id)
		p.run("lsp-set-addresses", g.id, listed)
		if p.oneIn(25) {
			p.run("lsp-set-enabled", g.id, "disabled")
		}
		if p.oneIn(8) {
			g.stateless = false
			continue // port security is off
		}
		if p.oneIn(4) {
			listed += " 172.16.5.5" // ovn-trace ignores the length of a pair's prefix
		}
		p.run("lsp-set-port-security", g.id, listed)
		for _, group := range p.groups {
			if group.stateless == g.stateless && !p.oneIn(3) {
				group.ports = append(group.ports, g.id)
			}
		}
		p.secured = append(p.secured, g.id)
	}
}

// addBalancers attaches each row as the provider does: to the router, and to all of its tenant networks.
func (p *plan) addBalancers(r *router) {
	var servers []*guest
	for _, g := range p.guests {
		if g.network.router == r {
			servers = append(servers, g)
		}
	}
	for i := range 3 {
		name, home, family := fmt.Sprintf("lb-%s-%d", r.id, i), pick(p, r.networks), pick(p, []int{0, 0, 1})
		s := service{network: home, protocol: pick(p, protocols[:4])}
		s.address = netip.AddrPortFrom(home.allocate(home.gatewayMAC)[family], pick(p, ports))
		memberPort := pick(p, ports)
		for _, k := range p.Perm(len(servers))[:1+p.IntN(min(3, len(servers)))] {
			s.backends = append(s.backends, netip.AddrPortFrom(servers[k].addresses[family], memberPort))
		}
		frontends := []service{s}
		if family == 0 && len(r.gateways) == 1 && !p.oneIn(3) {
			floating := s
			floating.network = r.gateways[0].network
			floating.address = netip.AddrPortFrom(floating.network.allocate(r.gateways[0].mac)[0], s.address.Port())
			frontends = append(frontends, floating)
			if p.oneIn(3) {
				frontends = frontends[1:] // a port forwarding
			} else {
				p.run("lr-nat-add", "neutron-"+r.id, "dnat_and_snat", floating.address.Addr().String(), s.address.Addr().String())
			}
		}
		backends := strings.ReplaceAll(fmt.Sprint(s.backends), " ", ",")
		for _, frontend := range frontends {
			p.run("lb-add", name, frontend.address.String(), backends[1:len(backends)-1], s.protocol)
		}
		p.run("lr-lb-add", "neutron-"+r.id, name)
		for _, n := range r.networks {
			p.run("ls-lb-add", "neutron-"+n.id, name)
		}
		p.services = append(p.services, frontends...)
	}
}

// addRoutes adds extra routes to a server or to nowhere, and policies.
func (p *plan) addRoutes(r *router) {
	name, n := "neutron-"+r.id, pick(p, r.networks)
	for _, prefix := range []string{"172.16.0.0/16", "172.16.5.0/24", "203.0.113.128/25"} {
		if p.oneIn(2) {
			p.run("lr-route-add", name, prefix, pick(p, []string{n.host(0, 11).String(), n.host(0, 12).String(), n.host(0, 200).String(), "discard"}))
		}
	}
	if p.oneIn(3) { // one interface has a table of its own, without the default route
		p.run("lrp-set-options", "lrp-"+r.id+"-"+pick(p, r.networks).id, "route_table=other")
		p.run("--route-table=other", "lr-route-add", name, "203.0.113.0/25", n.host(0, 11).String())
	}
	if p.oneIn(3) {
		p.run("lr-policy-add", name, "100", fmt.Sprintf("ip4.src == %s && (udp || tcp.dst == {22, 443})", n.subnets[0]), "drop")
		p.run("lr-policy-add", name, "200", fmt.Sprintf("ip4.src == %s", n.host(0, 11)), "allow")
	}
	if p.oneIn(4) {
		p.run("lr-policy-add", name, "50", "ip4.dst == 203.0.113.0/24 && tcp", "reroute", n.host(0, 12).String())
	}
}

func (p *plan) addGroups() {
	p.run("create", "Address_Set", "name=ag_a_ip4", `addresses=["10.0.0.8/30","203.0.113.0/25","10.0.0.13"]`)
	p.run("create", "Address_Set", "name=ag_a_ip6", `addresses=["fd00::/48"]`)
	p.run(slices.Concat([]string{"pg-add", "neutron_pg_drop"}, p.secured)...)
	drop := pick(p, []string{"1001", "1000"})
	p.run("acl-add", "neutron_pg_drop", "to-lport", drop, "outport == @neutron_pg_drop && ip", "drop")
	p.run("acl-add", "neutron_pg_drop", "from-lport", drop, "inport == @neutron_pg_drop && ip", "drop")
	for _, g := range p.groups {
		p.run(slices.Concat([]string{"pg-add", g.name}, g.ports)...)
		action := "allow-related"
		if g.stateless {
			action = "allow-stateless"
		}
		for range 5 {
			p.run("--may-exist", "acl-add", g.name, "to-lport", "1002", "outport == @"+g.name+p.condition("src"), action)
			p.run("--may-exist", "acl-add", g.name, "from-lport", "1002", "inport == @"+g.name+p.condition("dst"), action)
		}
		if !p.oneIn(3) {
			p.run("--may-exist", "acl-add", g.name, "from-lport", "1002", "inport == @"+g.name+" && ip4", action)
			p.run("--may-exist", "acl-add", g.name, "from-lport", "1002", "inport == @"+g.name+" && ip6", action)
		}
	}
	// What an operator or a firewall adds outranks the groups, and uses more of the grammar.
	for i, match := range []string{
		"tcp && !(80 <= tcp.dst <= 8080)", "ip4.src == {10.0.0.11, 10.0.0.12} && (udp || icmp4)", "udp.dst != {22, 80} && ip6",
		"ip4.src != $ag_a_ip4 && sctp.dst == 0x1f90/0xfffe", "!(ip4.dst == 10.0.0.0/255.255.255.0 || tcp.dst > 443)",
	} {
		holder, priority := "neutron-"+pick(p, p.networks[2:]).id, fmt.Sprint(2000+i)
		if p.oneIn(3) {
			holder = pick(p, p.groups).name
		}
		if p.oneIn(2) {
			p.run("acl-add", holder, pick(p, []string{"to-lport", "from-lport"}), priority, match, pick(p, []string{"drop", "drop", "allow-related"}))
		}
	}
}

// condition writes the rest of a security group rule's match.
func (p *plan) condition(remote string) string {
	family := pick(p, []int{0, 0, 1})
	ip := [...]string{"ip4", "ip6"}[family]
	match := " && " + ip
	switch p.IntN(7) {
	case 0:
		match += fmt.Sprintf(" && %s.%s == %s", ip, remote, pick(p, p.networks).subnets[family])
	case 1:
		match += fmt.Sprintf(" && %s.%s == $%s_%[1]s", ip, remote, pick(p, p.groups).name)
	case 2:
		match += fmt.Sprintf(" && %s.%s == $ag_a_%[1]s", ip, remote)
	case 3:
		match += fmt.Sprintf(" && %s.%s == %s", ip, remote, pick(p, p.guests).addresses[family])
	}
	protocol, low, high := pick(p, protocols), pick(p, ports), pick(p, ports)
	switch {
	case p.oneIn(8):
	case protocol == "icmp":
		icmp := [...]string{"icmp4", "icmp6"}[family]
		match += " && " + icmp
		if p.oneIn(2) {
			match += fmt.Sprintf(" && %s.type == %d", icmp, pick(p, [][]int{{0, 8}, {128, 129}}[family]))
		}
	case p.oneIn(3):
		match += " && " + protocol
	case low < high:
		match += fmt.Sprintf(" && %s && %[1]s.dst >= %d && %[1]s.dst <= %[3]d", protocol, low, high)
	default:
		match += fmt.Sprintf(" && %s && %[1]s.dst == %d", protocol, low)
	}
	return match
}
