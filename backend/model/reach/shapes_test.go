package reach_test

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

func together(changes ...func(*fake)) func(*fake) {
	return func(c *fake) {
		for _, change := range changes {
			change(c)
		}
	}
}

func closedPort(port api.ID) func(*fake) { return func(c *fake) { c.secure("pg_closed", port) } }

// providerServer puts server prov, 198.51.100.77, on a provider network with no router.
func providerServer(c *fake) {
	c.switches["ext-b"] = &reach.Switch{ID: "ext-b", Name: "ext-b", Physnet: "physnet-b", Subnets: []netip.Prefix{cidr("198.51.100.0/24")}}
	c.server("prov", "ext-b", "198.51.100.77")
}

func unbridged(ports ...api.ID) func(*fake) {
	return func(c *fake) {
		c.unbridged = "bare"
		for _, port := range ports {
			c.hosts[port] = reach.Host{State: reach.HostUp, Chassis: "bare"}
		}
	}
}

func vlans(c *fake) {
	c.switches["app"].Physnet, c.switches["dmz"].Physnet = "vlans", "vlans"
	c.routers["router"].Ports[0].Resident, c.routers["router"].Ports[1].Resident = true, true
}

func TestVerdictsOnProviderNetworks(t *testing.T) {
	twin := func(c *fake) {
		c.switches["ext-c"] = &reach.Switch{ID: "ext-c", Name: "ext-c", Physnet: "physnet-c"}
		c.server("twin", "ext-c", "198.51.100.77")
	}
	routedTenant := func(address string) func(*fake) {
		return func(c *fake) {
			c.plug("other", "public", address+".1/24")
			c.gateway("other", "ext", "192.0.2.11/24")
			c.route("other", "0.0.0.0/0", "192.0.2.1")
			c.server("far", "public", address+".5")
			closedPort("far")(c)
		}
	}
	metal := func(c *fake) {
		c.switches["app"].Physnet, c.ports["web1"].Type = "vlans", reach.PortExternal
		c.ports["web1"].Allowed = []netip.Prefix{cidr("10.0.0.99/32")}
		c.closed("pg_closed", "web1")
	}
	cutOff := func(c *fake) { c.switches["ext"].Physnet, c.switches["ext"].CutOff = "", true }
	distributed := func(c *fake) { nat := c.routers["router"].NATs[2]; nat.MAC, nat.Port = reach.MAC{6}, "web1" }
	testVerdicts(t, []verdictCase{
		{"out, and back to a server", providerServer, "client", "198.51.100.77:22", "delivered"},
		{"out, and back to a closed server", together(providerServer, closedPort("prov")), "client", "198.51.100.77:22", "dropped ingress-blocked"},
		{"out, and back to a floating IP", providerServer, "prov", "192.0.2.20:22", "delivered"},
		{"out, and back to a closed floating IP", together(providerServer, closedPort("web1")), "prov", "192.0.2.20:22", "dropped ingress-blocked"},
		{"out, and back to no listener", providerServer, "prov", "192.0.2.30:9999", "dropped no-listener"},
		{"to the external network without SNAT", func(c *fake) {
			c.routers["router"].NATs = nil
			c.server("prov", "ext", "192.0.2.77")
		}, "client", "192.0.2.77:22", "delivered"},
		{"two provider networks have the address", together(providerServer, twin), "client", "198.51.100.77:22", "unknown unseen"},
		{"back to a public tenant subnet", routedTenant("203.0.113"), "client", "203.0.113.5:22", "dropped ingress-blocked"},
		{"a private address outside is not another tenant's", routedTenant("172.16.0"), "client", "172.16.0.5:22", "delivered"},

		{"its host lacks the mapping, going out", together(providerServer, unbridged("prov")), "prov", "203.0.113.9:443", "dropped physnet-missing"},
		{"its host lacks the mapping, coming in", together(providerServer, unbridged("prov")), "client", "198.51.100.77:22", "dropped physnet-missing"},
		{"another host has the mapping", together(vlans, unbridged("web1")), "client", "10.0.0.11:22", "dropped physnet-missing"},
		{"neighbours on one host need none", together(vlans, unbridged("client", "web1")), "client", "10.0.0.11:22", "delivered"},
		{"a tunnelled network needs none", unbridged("web1"), "203.0.113.9", "192.0.2.20:22", "delivered"},
		{"a distributed floating IP needs one", together(distributed, unbridged("web1")), "203.0.113.9", "192.0.2.20:22", "dropped physnet-missing"},
		{"no localnet port, going out", cutOff, "client", "203.0.113.9:443", "dropped no-localnet"},
		{"no localnet port, coming in", cutOff, "203.0.113.9", "192.0.2.20:22", "dropped no-localnet"},

		{"between VLANs", vlans, "db", "10.0.0.11:22", "delivered"},
		{"between VLANs with the gateway unhosted", together(vlans, hosted("router-ext", reach.HostNone)), "db", "10.0.0.11:22", "dropped gateway-unhosted"},
		{"between VLANs with the uplink down", together(vlans, hosted("router-ext", reach.HostCutOff)), "db", "10.0.0.11:22", "delivered"},
		{"between VLANs that the gateway's chassis lacks", together(vlans, unbridged("router-ext")), "db", "10.0.0.11:22", "dropped physnet-missing"},
		{"within a VLAN with the gateway unhosted", together(vlans, hosted("router-ext", reach.HostNone)), "client", "10.0.0.11:22", "delivered"},
		{"between VLANs with two gateways", together(vlans, secondGateway, hosted("router-ext", reach.HostNone)), "db", "10.0.0.11:22", "delivered"},
		{"between VLANs with a gateway that lists no chassis", together(vlans, hosted("router-ext", reach.HostNone), func(c *fake) {
			c.routers["router"].Ports[2].Unplaced = true
		}), "db", "10.0.0.11:22", "delivered"},

		{"to bare metal", metal, "client", "10.0.0.11:22", "delivered"},
		{"from bare metal", metal, "web1", "10.0.1.5:22", "delivered"},
		{"from bare metal to a closed server", together(metal, closedPort("db")), "web1", "10.0.1.5:22", "dropped ingress-blocked"},
		{"bare metal on a tunnelled network", func(c *fake) { c.ports["web1"].Type = reach.PortExternal }, "client", "10.0.0.11:22", "dropped no-localnet"},
	})
}

func TestVerdictsOnChassisInDoubt(t *testing.T) {
	contested := func(port api.ID, chassis string) func(*fake) {
		return func(c *fake) {
			c.hosts[port] = reach.Host{State: reach.HostUp, Chassis: text.Name(chassis), Contested: true}
		}
	}
	testVerdicts(t, []verdictCase{
		{"between chassis that fight", together(contested("client", "gw1"), contested("web1", "gw2")), "client", "10.0.0.11:22", "unknown unseen"},
		{"to a gateway on the other", together(contested("client", "gw1"), contested("router-ext", "gw2")), "client", "203.0.113.9:443", "unknown unseen"},
		{"within one of them", together(contested("client", "gw1"), contested("web1", "gw1")), "client", "10.0.0.11:22", "delivered"},
		{"to a third", contested("client", "gw1"), "client", "10.0.0.11:22", "delivered"},
	})
}

func TestVerdictsOnUnlistedAddresses(t *testing.T) {
	pair := func(port api.ID, prefix string) func(*fake) {
		return func(c *fake) {
			network := c.switches[c.ports[port].Network]
			network.Ranges = append(network.Ranges, reach.RangePair{Prefix: cidr(prefix), Port: port})
		}
	}
	open := func(port api.ID) func(*fake) {
		return func(c *fake) {
			network := c.switches[c.ports[port].Network]
			network.Flooded = append(network.Flooded, port)
		}
	}
	learnt := func(c *fake) {
		c.ports["web2"].MAC, c.learnt[ip("10.0.0.70")] = reach.MAC{8}, &reach.Neighbour{MAC: reach.MAC{8}}
	}
	both := together(pair("web1", "10.0.0.64/28"), pair("web2", "10.0.0.64/28"))
	island := func(firewall string) func(*fake) {
		return func(c *fake) {
			c.switches["island"] = &reach.Switch{ID: "island", Name: "island", Subnets: []netip.Prefix{cidr("10.0.3.0/24")}}
			c.server("castaway", "island", "10.0.3.5")
			c.server("fw", "island", firewall)
		}
	}
	onExternal := func(c *fake) { c.server("prov", "ext", "192.0.2.77") }
	testVerdicts(t, []verdictCase{
		{"under a range, and learnt", together(both, learnt, closedPort("web1")), "db", "10.0.0.70:22", "delivered"},
		{"under a range, and learnt by the subnet's router", together(both, learnt), "client", "10.0.0.70:22", "delivered"},
		{"under a range, and not learnt", pair("web1", "10.0.0.64/28"), "db", "10.0.0.70:22", "unknown unlisted-address"},
		{"the only port that may have it is closed", together(pair("web1", "10.0.0.64/28"), closedPort("web1")), "db", "10.0.0.70:22", "dropped ingress-blocked"},
		{"one of two that may have it is closed", together(both, closedPort("web1")), "db", "10.0.0.70:22", "unknown unlisted-address"},
		{"outside the range", both, "db", "10.0.0.99:22", "dropped no-port"},
		{"under the range of a port that is off", together(pair("web1", "10.0.0.64/28"), hosted("web1", reach.HostNone)), "db", "10.0.0.70:22", "dropped no-port"},
		{"behind unknown, and learnt", together(open("web2"), learnt), "db", "10.0.0.70:22", "delivered"},
		{"behind unknown, and not learnt", open("web2"), "db", "10.0.0.70:22", "unknown unlisted-address"},
		{"a VIP is not behind unknown", together(open("web2"), func(c *fake) { delete(c.balancers, "router") }), "client", "10.0.0.100:80", "dropped balancer-detached"},
		{"nor is the upstream router", together(onExternal, open("prov"), pair("prov", "0.0.0.0/0")), "client", "203.0.113.9:443", "delivered"},
		{"a server is the gateway", together(island("10.0.3.1"), open("fw")), "castaway", "203.0.113.9:443", "delivered"},
		{"by a pair", together(island("10.0.3.1"), pair("fw", "0.0.0.0/0"), closedPort("fw")), "castaway", "203.0.113.9:443", "dropped ingress-blocked"},
		{"a server may be the gateway", together(island("10.0.3.254"), open("fw")), "castaway", "203.0.113.9:443", "unknown unseen"},
		{"a server that cannot forward is none", island("10.0.3.1"), "castaway", "203.0.113.9:443", "dropped no-router"},
	})
}

// secondRouter puts shop on another router too, whose name sorts first, and which has the subnet back as well.
func secondRouter(c *fake) {
	c.plug("also", "app", "10.0.0.254/24")
	c.plug("also", "back", "10.9.0.1/24")
	c.gateway("also", "ext", "192.0.2.11/24")
	slices.Reverse(c.gateways["ext"])
	slices.Reverse(c.switches["app"].Interfaces)
	c.balancers["also"], c.balancers["back"] = c.balancers["router"], c.balancers["router"]
}

func TestVerdictsOnOptions(t *testing.T) {
	shop := func(options reach.BalancerOptions) func(*fake) {
		return func(c *fake) { c.balancers["app"][0].Options = options }
	}
	defaultDrop := func(c *fake) {
		c.switches["app"].DropsByDefault = true
		c.secure("pg_all", "client", "web1")
		c.admit("pg_all", "ip")
	}
	afterBalancing := func(c *fake) { c.acl("pg_all", reach.Egress, 1002, reach.AllowRelated, "ip").AfterBalancing = true }
	onlyFrom := func(address string) func(*fake) {
		return func(c *fake) {
			c.secure("pg_web", "web1")
			c.admit("pg_web", "ip4.src == "+address)
		}
	}
	// The second next hop is down, so only a reply that keeps to the request's port gets back.
	pinned := func(c *fake) {
		c.routers["router"].Pinned, c.peers[ip("198.51.100.1")] = true, reach.BFDDown
		c.gateway("router", "ext-b", "198.51.100.10/24")
		c.route("router", "0.0.0.0/0", "198.51.100.1")
	}
	symmetric := func(c *fake) {
		for _, route := range c.routers["router"].Routes {
			route.Symmetric = true
		}
	}
	inTable := func(c *fake) { c.routers["router"].Ports[0].RouteTable = "other" }
	forced := func(c *fake) { c.routers["router"].ForcedSource = "router_ip" }
	testVerdicts(t, []verdictCase{
		{"on two routers", secondRouter, "203.0.113.9", "192.0.2.30:80", "delivered"},
		{"only on the second", together(secondRouter, func(c *fake) { delete(c.balancers, "router") }), "203.0.113.9", "192.0.2.30:80", "dropped balancer-detached"},
		{"default_acl_drop", defaultDrop, "client", "10.0.0.11:22", "dropped default-acl-drop"},
		{"default_acl_drop, with an ACL for each stage", together(defaultDrop, afterBalancing), "client", "10.0.0.11:22", "delivered"},
		{"a table has none of the main one's routes", inTable, "client", "203.0.113.9:443", "dropped no-route"},
		{"a table has the subnets", inTable, "client", "10.0.1.5:22", "delivered"},
		{"and those learnt over an interconnect", together(inTable, func(c *fake) {
			c.route("router", "203.0.113.0/24", "192.0.2.2").Connected = true
		}), "client", "203.0.113.9:443", "delivered"},
		{"equal routes of a pinned router", pinned, "203.0.113.9", "192.0.2.20:22", "partial peer-down/reply"},
		{"with symmetric replies", together(pinned, symmetric), "203.0.113.9", "192.0.2.20:22", "delivered"},
		{"which a distributed router ignores", together(secondGateway, symmetric), "203.0.113.9", "192.0.2.20:22", "partial reply-astray/reply"},
		{"neighbor_responder=none", shop(reach.BalancerOptions{Unanswered: true}), "client", "10.0.0.100:80", "dropped vip-unanswered"},
		{"spares other subnets", shop(reach.BalancerOptions{Unanswered: true}), "db", "10.0.0.100:80", "delivered"},
		{"hairpin_snat_ip", together(onlyFrom("169.254.0.5"), shop(reach.BalancerOptions{HairpinSources: []netip.Addr{ip("169.254.0.5")}})), "web1", "10.0.0.100:80", "delivered"},
		{"lb_force_snat_ip", forced, "203.0.113.9", "192.0.2.30:80", "unknown unreadable-nat unreadable-nat"},
		{"skip_snat", together(forced, shop(reach.BalancerOptions{SkipSNAT: true})), "203.0.113.9", "192.0.2.30:80", "delivered"},
		{"use_stateless_nat", together(secondGateway, shop(reach.BalancerOptions{StatelessNAT: true})), "203.0.113.9", "192.0.2.30:80", "delivered"},
		{"add_route", together(nextRouter, shop(reach.BalancerOptions{AddRoute: true})), "far", "10.0.0.100:80", "unknown unreadable-nat"},
		{"template", shop(reach.BalancerOptions{Unfollowed: "template"}), "client", "10.0.0.100:80", "unknown unreadable-nat"},
	})
}

func TestWhatIsInsideIsNeitherAClientNorAWayOut(t *testing.T) {
	for name, change := range map[string]func(*fake){
		"a nested router":               nextRouter,
		"with a default route back":     together(nextRouter, func(c *fake) { c.route("next", "0.0.0.0/0", "10.0.1.1") }),
		"a discard route":               func(c *fake) { c.route("router", "10.0.0.0/8", "discard") },
		"a second router on the subnet": secondRouter,
	} {
		c := tenant()
		change(c)
		for network, address := range map[api.ID]string{"ext": "192.0.2.30:80", "app": "10.0.0.100:80"} {
			shares := reach.Clients(c, reach.Service{Network: network, Address: endpoint(address), Protocol: reach.TCP, Among: reach.ExpectedClients})
			if len(shares) == 0 || !shares.Unrestricted() {
				t.Errorf("with %s, some clients of %s fail: %+v", name, address, shares.Fault())
			}
		}
		for _, share := range reach.Exits(c, "router") {
			if share.Cause != nil && share.Cause.Reason != reach.NoRoute {
				t.Errorf("with %s, the way out has a fault: %s", name, share.Cause.Text())
			}
		}
	}
}

func TestRoutesThatTakeTheWholeOutsideInwardAreFaults(t *testing.T) {
	c := tenant()
	c.plug("next", "dmz", "10.0.1.2/24")
	c.plug("next", "back", "10.9.0.1/24")
	c.route("next", "0.0.0.0/0", "10.0.1.1")
	c.routers["router"].Routes[0].NextHop = ip("10.0.1.2")
	for _, shares := range []reach.Shares{shopOutside(c), wayOut(c)} {
		if fault := shares.Fault(); fault == nil || fault.Reason != reach.RoutingLoop {
			t.Errorf("the fault is %+v, and not a loop", fault)
		}
	}
}

func TestTenantsAreNoOutsideClients(t *testing.T) {
	for admitted, want := range map[string]reach.Verdict{
		"10.7.0.0/24": reach.Dropped, "10.7.0.5": reach.Dropped,
		"10.7.0.0/23": reach.Delivered, "10.0.0.0/8": reach.Delivered, "{10.7.0.0/24, 203.0.113.9}": reach.Delivered,
	} {
		c := tenant()
		c.plug("other", "theirs", "10.7.0.1/24")
		c.secure("pg_web", "web1", "web2")
		c.admit("pg_web", "ip4.src == "+admitted)
		if got := shopOutside(c).Open(); got != want {
			t.Errorf("admitting %s, the outside is %s, want %s", admitted, got, want)
		}
	}
}

func TestAClosedFloatingIPNamesNoPort(t *testing.T) {
	c := tenant()
	c.secure("pg_web", "web1")
	cause := floatingIP(c)[0].Cause
	if words := cause.Text() + ": " + cause.Cure().Command; !strings.Contains(words, "any connection") || !strings.Contains(words, "--dst-port PORT ") {
		t.Error(words)
	}
}
