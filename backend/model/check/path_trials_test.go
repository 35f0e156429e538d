package check

import (
	"slices"

	"ovnsight/backend/model/plan"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

var (
	publish    = (*cloudtest.Cloud).Publish
	addVIPPort = (*cloudtest.Cloud).AddVIPPort
)

// admit puts ports in a group of their own, with one rule.
func admit(match string, ports ...string) change {
	return func(c *cloudtest.Cloud) {
		c.Secure(ports[0], ports...)
		c.Admit(ports[0], match)
	}
}

func switchOff(port string) change { return func(c *cloudtest.Cloud) { c.Port(port).Up = new(false) } }

func route(router, nextHop string) change {
	return func(c *cloudtest.Cloud) { c.AddRoute(router, "172.16.0.0/16", nextHop) }
}

func floatOn(router, address, fixed string) change {
	return func(c *cloudtest.Cloud) {
		c.AddNAT(router, row.NAT{Type: "dnat_and_snat", ExternalIP: address, LogicalIP: fixed})
	}
}

func balancerPathTrials() []trial {
	const bothPorts, inside = "ip4 && tcp && tcp.dst >= 8080 && tcp.dst <= 8443", "ip4 && ip4.src == 10.0.0.0/24"
	distribute := func(c *cloudtest.Cloud) {
		cloudtest.Get(c.North.NATs, "tenant 192.0.2.200").ExternalMAC = "fa:16:3e:00:00:09"
	}
	dropVIPPort := func(c *cloudtest.Cloud) { c.DropPort("app", "vip-port") }
	return []trial{{
		rule: listenerUnreachable, fault: admit("ip4 && tcp && tcp.dst == 8443", "web1", "web2"), nearMiss: admit(bothPorts, "web1", "web2"),
		says: []string{"no client can reach TCP 80", "its probe is online", "openstack security group rule create", "8080"},
	}, {
		rule: listenerUnreachable, name: "a strict group is no fault", fault: admit("ip4 && ip4.src == 10.0.0.11 && udp", "web1", "web2"),
		want: []string{"critical listener-unreachable", "critical listener-unreachable"}, nearMiss: admit("ip4 && ip4.src == 10.0.0.13", "web1", "web2"),
	}, {
		rule: memberUnreachable, fault: admit("ip4 && tcp && tcp.dst == 8443", "web1"), nearMiss: admit("ip4 && tcp && tcp.dst == 8443", "web3"),
		says: []string{"10.0.0.11:8080", "openstack security group rule create"},
	}, {
		rule: memberAdmitsFewer, given: admit("ip4 && tcp && tcp.dst == 8443", "web1"),
		fault: admit("ip4 && ip4.src == 10.0.0.0/25", "web1"), nearMiss: admit(inside, "web1"),
		says: []string{"on TCP 80", "10.0.0.128/25"},
	}, {
		rule: memberCannotAnswer, name: "unbound", given: unmonitor, fault: switchOff("web1"), nearMiss: switchOff("web3"),
		says: []string{"gets connections", "bound to no chassis", "openstack port show web1"},
	}, {
		rule: memberPortDisabled, name: "unmonitored", given: unmonitor, want: []string{"critical member-port-disabled"},
		fault: func(c *cloudtest.Cloud) { c.Port("web1").Enabled = new(false) },
	}, {
		rule: memberNoPort, name: "unmonitored", given: unmonitor, fault: func(c *cloudtest.Cloud) { c.DropPort("app", "web1") },
		says: []string{"ovnsight member remove http http-1"},
	}, {
		rule: backendOffline, name: "with the cause in its port", given: switchOff("web1"),
		fault: func(c *cloudtest.Cloud) {
			c.Probe("web1", 8080).Status, c.Probe("web1", 8443).Status = "offline", "offline"
		},
		says: []string{"does not answer its probe: port web1 is bound to no chassis"},
	}, {
		rule: floatingIPClosed, given: all(publish, admit("ip4 && tcp && tcp.dst == 8443", "web1", "web2")),
		fault: admit(inside, "web1", "web2"), nearMiss: admit("ip4 && ip4.src == 203.0.113.0/24", "web1", "web2"),
		says: []string{"192.0.2.200", "TCP 80"},
	}, {
		rule: floatingIPClosed, name: "a server's", given: all(publish, floatOn("tenant", "192.0.2.113", "10.0.0.13")),
		fault: admit(inside, "web3"), want: []string{"info floating-ip-closed"}, nearMiss: all(),
	}, {
		rule: floatingIPDistributed, given: publish, fault: distribute, nearMiss: all(), says: []string{"ovn-nbctl clear NAT"},
	}, {
		rule: vipUnreachable, given: publish, nearMiss: all(),
		fault: func(c *cloudtest.Cloud) { c.AddRoute("tenant", "203.0.113.0/24", "discard") }, says: []string{"outside clients", "discards"},
	}, {
		rule: vipUnreachable, name: "under its router's fault", given: publish, fault: func(c *cloudtest.Cloud) { c.Place("tenant-a") },
		want: []string{"critical gateway-unplaced"}, fix: plan.GatewayHost, says: []string{"as a result", "outside clients get no answer from 192.0.2.200"},
	}, {
		rule: balancerDetached, name: "but not from a VLAN network", fault: func(c *cloudtest.Cloud) { c.AddInterface("tenant", "dmz") },
		nearMiss: func(c *cloudtest.Cloud) {
			c.AddNetwork("vlan", "10.0.9.0/24", "physnet-a")
			c.AddInterface("tenant", "vlan")
		},
	}, {
		rule: floatingIPReleased, given: publish, nearMiss: all(), says: []string{"192.0.2.200", "remove Load_Balancer", "vip_fip"},
		fault: func(c *cloudtest.Cloud) {
			c.Router("tenant").NATs = slices.DeleteFunc(c.Router("tenant").NATs, func(id row.UUID) bool { return c.North.NATs[id].Type == "dnat_and_snat" })
			if tree := c.Balancers["shop"]; tree != nil {
				tree.FloatingIPs = nil
			}
		},
	}, {
		rule: vipPortGone, given: addVIPPort, fault: dropVIPPort, nearMiss: all(),
	}, {
		rule: vipPortReplaced, given: addVIPPort, nearMiss: func(c *cloudtest.Cloud) { c.AddPort("dmz", "heir", "10.0.0.100") },
		fault: all(dropVIPPort, func(c *cloudtest.Cloud) { c.AddPort("app", "heir", "10.0.0.100") }), says: []string{"openstack port show heir"},
	}, {
		rule: vipPortAnswers, given: addVIPPort, nearMiss: all(), fix: plan.BalancerResync,
		fault: func(c *cloudtest.Cloud) { c.Port("vip-port").Addresses = c.Port("vip-port").PortSecurity },
	}, {
		rule: forwardingUnreachable, given: addPortForwarding, fault: admit(bothPorts, "web1", "web2"), nearMiss: all(),
		says: []string{"TCP 192.0.2.9:22", "openstack security group rule create"},
	}, {
		rule: pathUnreadable, fault: admit("ip4 && no.such.field == 1", "web1"), nearMiss: admit("ip4 && no.such.field == 1", "web3"),
		says: []string{"ovn-nbctl list ACL"},
	}}
}

func routerPathTrials() []trial {
	addOffice := func(c *cloudtest.Cloud) { c.AddPort("dmz", "office", "10.0.1.200") }
	learn := func(port, address, mac string) change {
		return func(c *cloudtest.Cloud) { c.Learn(port, address, mac) }
	}
	served := all(publish, floatOn("tenant", "192.0.2.113", "10.0.0.13"))
	return []trial{{
		rule: pathBroken, name: "a server that may be shut off", given: served, fault: switchOff("web3"), want: []string{"warning path-broken"},
		nearMiss: func(c *cloudtest.Cloud) { c.Port("web3").Enabled = new(false) },
		says:     []string{"port web3 is bound to no chassis", "floating IP 192.0.2.113 does not answer"},
	}, {
		rule: pathBroken, name: "one port under a member and a floating IP", given: all(publish, unmonitor, floatOn("tenant", "192.0.2.111", "10.0.0.11")),
		fault: switchOff("web1"), says: []string{"port web1 is bound to no chassis", "192.0.2.111 does not answer", "gets connections"},
	}, {
		rule: pathBroken, name: "a gateway whose router port is disabled", given: publish, want: []string{"critical router-port-unlinked"},
		fault: func(c *cloudtest.Cloud) { c.Gateway("tenant-a").Enabled = new(false) },
		says:  []string{"servers on app cannot reach the outside", "get no answer from 192.0.2.200"},
	}, {
		rule: pathBroken, name: "a floating IP whose uplink is withdrawn", given: all(addOffice, floatOn("edge", "192.0.2.111", "10.0.1.200")),
		fault: func(c *cloudtest.Cloud) { c.SetBFD("edge-a", "down") }, want: []string{"critical bfd-down"}, says: []string{"192.0.2.111 does not answer"},
	}, {
		rule: pathBroken, name: "a router port that the tenant has disabled", given: useAPI, want: []string{"critical router-port-unlinked"},
		fault: func(c *cloudtest.Cloud) { c.Port("edge-dmz").Enabled = new(false) },
		nearMiss: func(c *cloudtest.Cloud) {
			c.Port("edge-dmz").Enabled, c.Routers["edge"].InterfacePorts[0].Enabled = new(false), new(false)
		},
	}, {
		rule: vipUnreachable, name: "under a router port that is on no network", want: []string{"critical router-port-unlinked"},
		fault: func(c *cloudtest.Cloud) { c.DropPort("app", "tenant-app") },
	}, {
		rule: bfdDown, name: "under its network's fault", want: []string{"critical network-differs"},
		given: func(c *cloudtest.Cloud) { c.SetBFD("edge-a", "down") },
		fault: func(c *cloudtest.Cloud) {
			for _, id := range c.Switch("ext-a").Ports {
				if port := c.North.SwitchPorts[id]; port.Type == "localnet" {
					port.Enabled = new(false)
				}
			}
		},
	}, {
		rule: pathBroken, name: "an external port that no chassis claims", given: addBareMetal("gw1", "gw2"), nearMiss: all(),
		fault: func(c *cloudtest.Cloud) { cloudtest.Get(c.South.PortBindings, "metal").Chassis = row.UUID{} },
		want:  []string{"warning path-broken"}, says: []string{"external port metal"},
	}, {
		rule: pathBroken, name: "no port", given: served, fault: func(c *cloudtest.Cloud) { c.DropPort("app", "web3") },
	}, {
		rule: pathBroken, name: "a route that lets nothing out", want: []string{"warning path-broken", "warning path-broken"},
		fault: func(c *cloudtest.Cloud) {
			c.AddRoute("edge", "0.0.0.0/1", "discard")
			c.AddRoute("edge", "128.0.0.0/1", "discard")
		},
		nearMiss: func(c *cloudtest.Cloud) { c.AddRoute("edge", "0.0.0.0/1", "discard") },
	}, {
		rule: nextHopMissing, given: addOffice, fault: route("edge", "10.0.1.201"), nearMiss: route("edge", "10.0.1.200"),
		says: []string{"10.0.1.201", "openstack router remove route"},
	}, {
		rule: nextHopMissing, name: "without a gateway", fault: route("tenant", "10.0.0.77"), nearMiss: route("tenant", "10.0.0.13"),
	}, {
		rule: routingLoop, nearMiss: all(), fault: route("second", "10.0.1.1"),
		given: func(c *cloudtest.Cloud) {
			c.AddRouter("second")
			c.AddInterface("second", "dmz")
			c.Gateway("second-dmz").Networks = []string{"10.0.1.2/24"}
			c.AddRoute("edge", "172.16.0.0/16", "10.0.1.2")
		},
	}, {
		rule: routerPortMissing, given: addOffice, fault: floatOn("edge", "192.0.2.111", "10.0.9.200"), nearMiss: floatOn("edge", "192.0.2.111", "10.0.1.200"),
	}, {
		rule: gatewayBridged, says: []string{"ovn-nbctl remove Logical_Router_Port lrp-edge-a options redirect-type"},
		given:    func(c *cloudtest.Cloud) { c.DropRoute("edge", "edge-b") },
		fault:    func(c *cloudtest.Cloud) { c.Gateway("edge-a").Options.RedirectType = "bridged" },
		nearMiss: func(c *cloudtest.Cloud) { c.Gateway("edge-a").Options.RedirectType = "overlay" },
	}, {
		rule: gatewayBridged, name: "on one of two gateways", fault: func(c *cloudtest.Cloud) { c.Gateway("edge-b").Options.RedirectType = "bridged" },
	}, {
		rule: macBindingStale, given: publish, says: []string{"ovn-sbctl destroy MAC_Binding"},
		fault: learn("edge-a", "192.0.2.200", "fa:16:3e:00:00:09"), nearMiss: learn("edge-a", "192.0.2.200", cloudtest.MAC("tenant-a")),
	}, {
		rule: macBindingStale, name: "unused", want: []string{"info mac-binding-stale"},
		fault: learn("tenant-app", "10.0.0.13", "fa:16:3e:00:00:09"), nearMiss: learn("tenant-app", "10.0.0.13", cloudtest.MAC("web3")),
	}}
}
