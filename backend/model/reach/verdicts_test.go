package reach_test

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
)

// verdictCase changes the healthy tenant, and traces one connection. want is the verdict, and then the reason of each
// way that has one, with its leg unless that is the request.
type verdictCase struct {
	name     string
	change   func(*fake)
	from, to string
	want     string
}

func outcome(result *reach.Result) string {
	words := []string{string(result.Verdict)}
	for branch := range result.Branches() {
		if cause := branch.Cause; cause != nil {
			words = append(words, strings.TrimSuffix(string(cause.Reason)+"/"+string(cause.Leg), "/request"))
		}
	}
	return strings.Join(words, " ")
}

// pad adds rows that no case is about, so that each list is long enough to be indexed.
func pad(c *fake) {
	shop := c.balancers["app"][0]
	for n := range 20 {
		c.plug("router", api.ID(fmt.Sprint("net", n)), prefix(n)+".1/24")
		c.route("router", prefix(100+n)+".0/24", prefix(n)+".2")
		c.nat(reach.FloatingIP, fmt.Sprint("192.0.2.", 100+n), prefix(n)+".5/32")
		c.admit("pg_web", "ip4.src == "+prefix(n)+".0/24")
		shop.Frontends = append(shop.Frontends, reach.Frontend{Address: netip.AddrPortFrom(ip("10.0.0.100"), uint16(1000+n))})
	}
}

func testVerdicts(t *testing.T, cases []verdictCase) {
	for _, test := range cases {
		t.Run(test.name, func(t *testing.T) {
			c := tenant()
			if test.change != nil {
				test.change(c)
			}
			result := c.ask(test.from, test.to)
			pad(c)
			if got := outcome(c.ask(test.from, test.to)); got != test.want {
				t.Errorf("among many other rows, got %q, want %q", got, test.want)
			}
			if got := outcome(result); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
			for branch := range result.Branches() {
				if branch.Cause != nil && (branch.Cause.Text() == "" || strings.Contains(branch.Cause.Text()+branch.Cause.Cure().Command, "invalid")) {
					t.Errorf("%s is worded %q, with the cure %q", branch.Cause.Reason, branch.Cause.Text(), branch.Cause.Cure().Command)
				}
			}
		})
	}
}

func hosted(port api.ID, state reach.HostState) func(*fake) {
	return func(c *fake) { c.hosts[port] = reach.Host{State: state, Chassis: "other"} }
}

func TestVerdictsOnPorts(t *testing.T) {
	virtual := func(host reach.Host) func(*fake) {
		return func(c *fake) { c.ports["web1"].Type, c.hosts["web1"] = reach.PortVirtual, host }
	}
	testVerdicts(t, []verdictCase{
		{"neighbours", nil, "client", "10.0.0.11:22", "delivered"},
		{"no one has the address", nil, "client", "10.0.0.99:22", "dropped no-port"},
		{"disabled server", func(c *fake) { c.ports["web1"].Disabled = true }, "client", "10.0.0.11:22", "dropped port-disabled"},
		{"disabled client", func(c *fake) { c.ports["client"].Disabled = true }, "client", "10.0.0.11:22", "dropped port-disabled"},
		{"unbound", hosted("web1", reach.HostNone), "client", "10.0.0.11:22", "dropped port-unbound"},
		{"chassis down", hosted("web1", reach.HostDown), "client", "10.0.0.11:22", "dropped chassis-down"},
		{"chassis silent", hosted("web1", reach.HostUnknown), "client", "10.0.0.11:22", "unknown unseen"},
		{"a drop is certain behind a doubt", func(c *fake) {
			hosted("client", reach.HostUnknown)(c)
			c.secure("pg_web", "web1")
		}, "client", "10.0.0.11:22", "dropped ingress-blocked"},
		{"virtual and claimed", virtual(reach.Host{State: reach.HostUp, Parent: "web2"}), "client", "10.0.0.11:22", "delivered"},
		{"virtual and unclaimed", virtual(reach.Host{State: reach.HostNone}), "client", "10.0.0.11:22", "dropped virtual-unclaimed"},
		{"another port type", func(c *fake) { c.ports["web1"].Type = "vtep" }, "client", "10.0.0.11:22", "unknown unknown-port-type"},
		{"port security", func(c *fake) { c.ports["client"].Allowed = []netip.Prefix{cidr("10.0.0.6/32")} }, "client", "10.0.0.11:22", "dropped port-security"},
		{"a port that may hold any address", func(c *fake) {
			c.ports["open"], c.switches["app"].Flooded = &reach.Port{ID: "open", Network: "app"}, []api.ID{"open"}
		}, "client", "10.0.0.99:22", "unknown unlisted-address"},
		{"stale data proves no drop", func(c *fake) { c.blind = "stale" }, "client", "10.0.0.99:22", "unknown unseen"},
		{"stale data proves no delivery", func(c *fake) { c.blind = "stale" }, "client", "10.0.0.11:22", "unknown unseen/reply"},
	})
}

func TestVerdictsOnRules(t *testing.T) {
	admitting := func(match string, more ...func(*fake)) func(*fake) {
		return func(c *fake) {
			c.secure("pg_web", "web1")
			c.admit("pg_web", match)
			c.addressSet("friends", "10.0.0.5/32")
			for _, change := range more {
				change(c)
			}
		}
	}
	acl := func(tier, priority int, action reach.Action, match string) func(*fake) {
		return func(c *fake) { c.acl("pg_web", reach.Ingress, priority, action, match).Tier = tier }
	}
	stateless := func(c *fake) {
		c.closed("pg_web", "web1")
		c.acl("pg_web", reach.Ingress, 1002, reach.AllowStateless, "tcp.dst == 22")
	}
	testVerdicts(t, []verdictCase{
		{"the port is open", admitting("tcp.dst == 22"), "client", "10.0.0.11:22", "delivered"},
		{"another port is open", admitting("tcp.dst == 23"), "client", "10.0.0.11:22", "dropped ingress-blocked"},
		{"in the prefix", admitting("ip4.src == 10.0.0.0/24"), "client", "10.0.0.11:22", "delivered"},
		{"outside the prefix", admitting("ip4.src == 10.0.0.0/24"), "db", "10.0.0.11:22", "dropped ingress-blocked"},
		{"in the set", admitting("ip4.src == $friends"), "client", "10.0.0.11:22", "delivered"},
		{"outside the set", admitting("ip4.src == $friends"), "web2", "10.0.0.11:22", "dropped ingress-blocked"},
		{"a missing set", admitting("ip4.src == $gone"), "client", "10.0.0.11:22", "unknown unreadable-rule"},
		{"ping", admitting("icmp4"), "client", "10.0.0.11", "delivered"},
		{"no egress rule", func(c *fake) { c.closed("pg_client", "client") }, "client", "10.0.0.11:22", "dropped egress-blocked"},
		{"a higher drop", admitting("tcp", acl(0, 2000, reach.Drop, "tcp")), "client", "10.0.0.11:22", "dropped ingress-blocked"},
		{"a lower drop", admitting("tcp", acl(0, 900, reach.Drop, "tcp")), "client", "10.0.0.11:22", "delivered"},
		{"an equal drop", admitting("tcp", acl(0, 1002, reach.Drop, "tcp")), "client", "10.0.0.11:22", "unknown unreadable-rule"},
		{"a later tier", admitting("tcp", acl(1, 2000, reach.Drop, "tcp")), "client", "10.0.0.11:22", "delivered"},
		{"passed to a later tier", admitting("tcp", acl(0, 2000, reach.Pass, "tcp"), acl(1, 1, reach.Reject, "tcp")), "client", "10.0.0.11:22", "dropped ingress-blocked"},
		{"unreadable and higher", admitting("tcp", acl(0, 2000, reach.Drop, "ct.est")), "client", "10.0.0.11:22", "unknown unreadable-rule"},
		{"unreadable and lower", admitting("tcp", acl(0, 900, reach.Drop, "ct.est")), "client", "10.0.0.11:22", "delivered"},
		{"an unknown action", admitting("tcp", acl(0, 2000, "mirror", "tcp")), "client", "10.0.0.11:22", "unknown unreadable-rule"},
		{"stateless, with no rule for the reply", stateless, "client", "10.0.0.11:22", "dropped egress-blocked/reply"},
		{"stateless both ways, beside a stateful rule", func(c *fake) {
			stateless(c)
			c.acl("pg_web", reach.Egress, 1002, reach.AllowStateless, "tcp")
			c.admit("pg_web", "udp")
		}, "client", "10.0.0.11:22", "delivered"},
		{"stateless, above a stateful group that is closed", func(c *fake) {
			c.secure("pg_web", "web1")
			c.acl("pg_web", reach.Ingress, 1010, reach.AllowStateless, "ip")
			c.acl("pg_web", reach.Egress, 1010, reach.AllowStateless, "ip")
		}, "client", "10.0.0.11:22", "delivered"},
		{"stateless both ways", func(c *fake) {
			stateless(c)
			c.acl("pg_web", reach.Egress, 1002, reach.AllowStateless, "tcp")
		}, "client", "10.0.0.11:22", "delivered"},
	})
}

func TestVerdictsOnLoadBalancers(t *testing.T) {
	probed := func(web1, web2 reach.Probe) func(*fake) {
		return func(c *fake) { c.probes[ip("10.0.0.11")], c.probes[ip("10.0.0.12")] = web1, web2 }
	}
	testVerdicts(t, []verdictCase{
		{"from its subnet", nil, "client", "10.0.0.100:80", "delivered"},
		{"from another subnet", nil, "db", "10.0.0.100:80", "delivered"},
		{"from outside", nil, "203.0.113.9", "192.0.2.30:80", "delivered"},
		{"from a member", nil, "web1", "10.0.0.100:80", "delivered"},
		{"a member must admit the VIP to reach itself", func(c *fake) {
			c.secure("pg_web", "web1", "web2")
			c.admit("pg_web", "ip4.src == 10.0.0.11")
		}, "web1", "10.0.0.100:80", "partial ingress-blocked"},
		{"no listener", nil, "client", "10.0.0.100:81", "dropped no-listener"},
		{"one offline", probed(reach.ProbeOffline, reach.ProbeOnline), "client", "10.0.0.100:80", "delivered backend-offline"},
		{"none left", probed(reach.ProbeOffline, reach.ProbeUnmapped), "client", "10.0.0.100:80", "dropped backend-offline backend-unmapped no-backend"},
		{"a probe unknown", probed(reach.ProbeUnknown, reach.ProbeOnline), "client", "10.0.0.100:80", "unknown unseen"},
		{"online and closed", func(c *fake) { c.secure("pg_web", "web1") }, "client", "10.0.0.100:80", "partial ingress-blocked"},
		{"not on the client's network", func(c *fake) { delete(c.balancers, "dmz") }, "db", "10.0.0.100:80", "dropped balancer-detached"},
		{"a port answers for the VIP", func(c *fake) { c.server("thief", "app", "10.0.0.100") }, "client", "10.0.0.100:80", "dropped vip-answered vip-answered"},
		{"egress allows only the VIP", func(c *fake) {
			c.closed("pg_client", "client")
			c.acl("pg_client", reach.Egress, 1002, reach.AllowRelated, "tcp.dst == 80")
		}, "client", "10.0.0.100:80", "dropped egress-blocked/later egress-blocked/later"},
		{"a stateless client", func(c *fake) {
			c.closed("pg_client", "client")
			c.acl("pg_client", reach.Egress, 1002, reach.AllowStateless, "ip")
		}, "client", "10.0.0.100:80", "dropped stateless-client"},
	})
}

// secondGateway gives the router an equal default route by 198.51.100.1, and BFD on both.
func secondGateway(c *fake) {
	c.gateway("router", "ext-b", "198.51.100.10/24")
	c.route("router", "0.0.0.0/0", "198.51.100.1")
	for _, route := range c.routers["router"].Routes {
		route.BFD = true
	}
}

// nextRouter puts server far, 10.9.0.5, behind another router on dmz.
func nextRouter(c *fake) {
	c.plug("next", "dmz", "10.0.1.2/24")
	c.plug("next", "back", "10.9.0.1/24")
	c.server("far", "back", "10.9.0.5")
	c.route("router", "10.9.0.0/16", "10.0.1.2")
}

func TestVerdictsOnRouters(t *testing.T) {
	bfd := func(a, b reach.BFDState) func(*fake) {
		return func(c *fake) {
			secondGateway(c)
			c.sessions[ip("192.0.2.1")], c.sessions[ip("198.51.100.1")] = a, b
		}
	}
	routed := func(more func(*fake)) func(*fake) {
		return func(c *fake) {
			nextRouter(c)
			c.route("next", "0.0.0.0/0", "10.0.1.1")
			more(c)
		}
	}
	testVerdicts(t, []verdictCase{
		{"across", nil, "client", "10.0.1.5:22", "delivered"},
		{"out", nil, "client", "203.0.113.9:443", "delivered"},
		{"ping the router", nil, "client", "10.0.0.1", "delivered"},
		{"connect to the router", nil, "client", "10.0.0.1:22", "dropped not-forwarded"},
		{"no router", func(c *fake) { c.switches["app"].Interfaces = nil }, "client", "10.0.1.5:22", "dropped no-router"},
		{"disabled", func(c *fake) { c.routers["router"].Disabled = true }, "client", "10.0.1.5:22", "dropped router-disabled"},
		{"unplugged", func(c *fake) { delete(c.switches, "dmz") }, "client", "10.0.1.5:22", "dropped router-unplugged"},
		{"no route", func(c *fake) { c.routers["router"].Routes = nil }, "client", "203.0.113.9:443", "dropped no-route"},
		{"discarded", func(c *fake) { c.route("router", "203.0.113.0/24", "discard") }, "client", "203.0.113.9:443", "dropped no-route"},
		{"the longest prefix wins", func(c *fake) {
			c.route("router", "203.0.113.0/24", "discard")
			c.route("router", "203.0.113.0/25", "192.0.2.2")
		}, "client", "203.0.113.9:443", "delivered"},
		{"a subnet beats a route", func(c *fake) { c.route("router", "10.0.1.0/24", "discard") }, "client", "10.0.1.5:22", "delivered"},
		{"by source", func(c *fake) { c.route("router", "10.0.0.5/32", "discard").BySource = true }, "client", "203.0.113.9:443", "dropped no-route"},
		{"in another table", func(c *fake) { c.route("router", "203.0.113.0/24", "discard").Table = "other" }, "client", "203.0.113.9:443", "delivered"},
		{"no next hop", func(c *fake) { c.route("router", "203.0.113.0/24", "10.0.1.99") }, "client", "203.0.113.9:443", "dropped next-hop-missing"},
		{"two routers", routed(func(*fake) {}), "client", "10.9.0.5:22", "delivered"},
		{"no route back", nextRouter, "client", "10.9.0.5:22", "dropped no-route/reply"},
		{"a loop", routed(func(*fake) {}), "client", "10.9.7.7:22", "dropped routing-loop"},
		{"an old MAC", routed(func(c *fake) { c.learnt[ip("10.0.1.2")] = &reach.Neighbour{MAC: reach.MAC{4}} }), "client", "10.9.0.5:22", "dropped stale-mac"},
		{"a policy drops", func(c *fake) { c.policy(10, "ip4.dst == 10.0.1.0/24", reach.Drop) }, "client", "10.0.1.5:22", "dropped policy-drop"},
		{"a higher policy allows", func(c *fake) {
			c.policy(10, "ip4.dst == 10.0.1.0/24", reach.Drop)
			c.policy(20, "tcp.dst == 22", reach.Allow)
		}, "client", "10.0.1.5:22", "delivered"},
		{"a policy reroutes", func(c *fake) { c.policy(10, "tcp.dst == 443", reach.Reroute, ip("10.0.1.99")) }, "client", "203.0.113.9:443", "dropped next-hop-missing"},
		{"an unreadable policy", func(c *fake) { c.policy(10, "pkt.mark == 1", reach.Drop) }, "client", "10.0.1.5:22", "unknown unreadable-policy"},
		{"both uplinks up", bfd(reach.BFDUp, reach.BFDUp), "client", "203.0.113.9:443", "delivered"},
		{"one uplink down", bfd(reach.BFDUp, reach.BFDDown), "client", "203.0.113.9:443", "delivered session-down"},
		{"both uplinks down", bfd(reach.BFDDown, reach.BFDDown), "client", "203.0.113.9:443", "dropped routes-withdrawn"},
		{"one uplink unknown", bfd(reach.BFDUp, reach.BFDUnknown), "client", "203.0.113.9:443", "unknown unseen"},
		{"others see the peer down", func(c *fake) { c.peers[ip("192.0.2.1")] = reach.BFDDown }, "client", "203.0.113.9:443", "dropped peer-down"},
	})
}

func TestVerdictsOnGateways(t *testing.T) {
	floating := func(c *fake) *reach.NAT { return c.routers["router"].NATs[2] }
	testVerdicts(t, []verdictCase{
		{"in by a floating IP", nil, "203.0.113.9", "192.0.2.20:22", "delivered"},
		{"a floating IP from inside", nil, "db", "192.0.2.20:22", "delivered"},
		{"its own floating IP", nil, "web1", "192.0.2.20:22", "unknown unseen"},
		{"behind SNAT", nil, "203.0.113.9", "10.0.0.12:22", "dropped no-floating-ip"},
		{"without SNAT", func(c *fake) { c.routers["router"].NATs = nil }, "203.0.113.9", "10.0.0.12:22", "delivered"},
		{"unhosted", hosted("router-ext", reach.HostNone), "203.0.113.9", "192.0.2.20:22", "dropped gateway-unhosted"},
		{"isolated", hosted("router-ext", reach.HostIsolated), "client", "203.0.113.9:443", "dropped gateway-isolated"},
		{"distributed needs no gateway", func(c *fake) {
			hosted("router-ext", reach.HostNone)(c)
			floating(c).MAC, floating(c).Port = reach.MAC{6}, "web1"
		}, "203.0.113.9", "192.0.2.20:22", "delivered"},
		{"bridged", func(c *fake) { c.routers["router"].Ports[2].Bridged = true }, "client", "203.0.113.9:443", "dropped gateway-bridged"},
		{"NAT to no subnet", func(c *fake) { floating(c).Logical = cidr("10.5.0.11/32") }, "203.0.113.9", "192.0.2.20:22", "dropped router-port-missing"},
		{"conditional NAT", func(c *fake) { floating(c).Conditional = true }, "203.0.113.9", "192.0.2.20:22", "unknown unreadable-nat"},
		{"the reply takes the other gateway", secondGateway, "203.0.113.9", "192.0.2.20:22", "partial reply-astray/reply"},
	})
}
