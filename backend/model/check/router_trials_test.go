package check

import (
	"fmt"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

func place(gateway string, chassis ...string) change {
	return func(c *cloudtest.Cloud) { c.Place(gateway, chassis...) }
}

func setBFD(status string, gateways ...string) change {
	return func(c *cloudtest.Cloud) {
		for _, gateway := range gateways {
			c.SetBFD(gateway, status)
		}
	}
}

func configure(chassis, key, value string) change {
	return func(c *cloudtest.Cloud) { cloudtest.Get(c.South.Chassis, chassis).OtherConfig[key] = value }
}

// addRouters adds routers r0, r1 and so on, each like edge.
func addRouters(n int) change {
	return func(c *cloudtest.Cloud) {
		for i := range n {
			c.AddMultihomed(fmt.Sprint("r", i), byte(100+i))
		}
	}
}

func pin(c *cloudtest.Cloud) { c.Router("edge").Options["chassis"] = "gw1" }

func removeFirstGateway(c *cloudtest.Cloud) {
	c.DropPort("ext-a", "edge-a")
	tree := c.Routers["edge"]
	tree.First, tree.Gateways, tree.GatewayPorts = nil, tree.Gateways[1:], tree.GatewayPorts[1:]
}

func gatewayTrials() []trial {
	unbind := func(c *cloudtest.Cloud) { cloudtest.Get(c.South.Bindings, "edge-b").Chassis = row.UUID{} }
	zones := func(c *cloudtest.Cloud) {
		configure("gw1", "ovn-cms-options", "enable-chassis-as-gw,availability-zones=az1")(c)
		configure("gw2", "ovn-cms-options", "enable-chassis-as-gw,availability-zones=az1")(c)
	}
	twoUplinks := func(c *cloudtest.Cloud) {
		c.AddGateway("tenant", "tenant-a", "ext-a", 50, "gw1", "gw2")
		c.AddGateway("tenant", "tenant-b", "ext-b", 50, "gw2", "gw1")
	}
	addFloatingIP := all((*cloudtest.Cloud).AddFloatingIP, floatOn("tenant", "192.0.2.200", "10.0.0.100"))
	return []trial{{
		rule: gatewayLeftover, name: "OVN alone", fault: removeFirstGateway,
		nearMiss: func(c *cloudtest.Cloud) { c.DropPort("app", "web3") },
		says:     []string{"192.0.2.39", "says up"}, fix: plan.RouterClean,
	}, {
		rule: gatewayLeftover, name: "hides what Neutron adds", given: useAPI, fault: removeFirstGateway,
		says: []string{"no first gateway"}, fix: plan.RouterRecover,
	}, {
		rule: routerHeadless, given: useAPI, fault: func(c *cloudtest.Cloud) { c.Routers["edge"].First = nil },
		nearMiss: func(c *cloudtest.Cloud) { c.AddRouter("bare") }, fix: plan.RouterRecover,
	}, {
		rule: routerPinConflict, name: "chassis lists", given: pin, fault: all(), nearMiss: all(place("edge-a"), place("edge-b")),
	}, {
		rule: routerPinConflict, name: "NAT", given: all(pin, place("edge-a"), place("edge-b")),
		fault: func(c *cloudtest.Cloud) {
			c.AddPort("dmz", "server", "10.0.1.9")
			c.AddNAT("edge", row.NAT{Type: "dnat_and_snat", ExternalIP: "192.0.2.9", LogicalIP: "10.0.1.9", GatewayPort: c.Gateway("edge-a").UUID})
		},
	}, {
		rule: gatewayUnplaced, name: "empty", fault: place("edge-b"),
		want: []string{"warning gateway-unplaced"}, fix: plan.GatewayHost,
		nearMiss: func(c *cloudtest.Cloud) {
			port := c.Gateway("edge-b")
			port.ChassisGroup, port.GatewayChassis = cloudtest.Put(&c.North.ChassisGroups, "edge", row.ChassisGroup{Members: port.GatewayChassis}), nil
		},
	}, {
		rule: gatewayUnplaced, name: "says which filter fails", want: []string{"warning gateway-unplaced"},
		fault: all(place("edge-b", string(cloud.InvalidChassis)),
			configure("gw1", "ovn-bridge-mappings", "physnet-a:br-a"), configure("gw2", "ovn-bridge-mappings", "physnet-a:br-a")),
		says: []string{"gw1 has no bridge mapping for physnet-b"},
	}, {
		rule: gatewayUnhosted, name: "hides the stale session", fault: unbind, want: []string{"warning gateway-unhosted"},
		nearMiss: func(c *cloudtest.Cloud) { unbind(c); c.Router("edge").Enabled = new(false) }, says: []string{"is stale"},
	}, {
		rule: gatewayUnhosted, name: "from NB alone", want: []string{"warning gateway-unhosted"},
		given: func(c *cloudtest.Cloud) { c.SB, c.Gateway("edge-b").Status = row.Link{}, nil }, fault: all(), nearMiss: release("23.06.0"),
	}, {
		rule: gatewayIneligible, name: "standby", fault: place("edge-a", "gw1", "gw2", "node1"), nearMiss: zones,
		says: []string{"node1 lacks enable-chassis-as-gw", "edge-a=gw1:2,gw2:1"}, fix: plan.GatewaySetPriorities,
	}, {
		rule: gatewayIneligible, name: "active", fault: configure("gw2", "ovn-bridge-mappings", "physnet-a:br-a"),
		want: []string{"critical gateway-chassis-ineligible"}, fix: plan.GatewayHost,
	}, {
		rule: gatewayAlone, given: place("edge-a", "gw1"), fault: all(),
		nearMiss: configure("gw2", "ovn-bridge-mappings", "physnet-b:br-b"),
		says:     []string{"edge-a=gw1:2,gw2:1"}, fix: plan.GatewaySetPriorities,
	}, {
		rule: gatewayOneZone, given: all(zones, func(c *cloudtest.Cloud) { c.AddChassis("gw3", "enable-chassis-as-gw,availability-zones=az2") }),
		fault:    place("edge-b", "gw2", "gw3"),
		nearMiss: func(c *cloudtest.Cloud) { c.Router("edge").ExternalIDs["neutron:availability_zone_hints"] = "az1" },
		says:     []string{"edge-a=gw1:3,gw3:2,gw2:1"}, fix: plan.GatewaySetPriorities,
	}, {
		rule: gatewaysTogether, fault: place("edge-b", "gw1", "gw2"),
		says: []string{"gateway activate edge edge-b gw2"}, fix: plan.GatewayActivate,
		nearMiss: all(place("edge-a", "gw1"), place("edge-b", "gw1"), configure("gw2", "ovn-cms-options", "")),
	}, {
		rule: balancerMultihomed, name: "old OVN", given: all(release("24.09.0"), addFloatingIP), fault: twoUplinks,
		nearMiss: func(c *cloudtest.Cloud) { c.AddGateway("tenant", "tenant-a", "ext-a", 50, "gw1", "gw2") },
	}, {
		rule: balancerMultihomed, name: "different chassis", given: twoUplinks, fault: addFloatingIP, nearMiss: all(),
	}}
}

func sessionTrials() []trial {
	rbac := func(tables ...string) change {
		return func(c *cloudtest.Cloud) {
			cloudtest.Put(&c.South.Connections, "controllers", row.Connection{Role: "ovn-controller"})
			for _, table := range tables {
				cloudtest.Put(&c.South.Permissions, table, row.Permission{Table: table})
			}
		}
	}
	spare := func(port string) change {
		return func(c *cloudtest.Cloud) {
			cloudtest.Put(&c.North.BFDs, "spare", row.BFD{Port: port, Peer: "10.0.1.9", Status: "admin_down"})
		}
	}
	usedByPolicy := func(c *cloudtest.Cloud) {
		policy := row.Policy{Match: "ip4.src == 10.0.1.77", Action: "allow", BFDs: []row.UUID{cloudtest.IDOf(c.North.BFDs, "spare")}}
		c.Router("edge").Policies = []row.UUID{cloudtest.Put(&c.North.Policies, "policy", policy)}
		cloudtest.Put(&c.South.Sessions, "spare", row.Session{Port: cloudtest.Get(c.North.BFDs, "spare").Port, Peer: "10.0.1.9", Status: "up"})
	}
	silence := func(lag int) change {
		return func(c *cloudtest.Cloud) { cloudtest.Get(c.South.Heartbeats, "gw2").Sequence -= lag }
	}
	fourDown := []string{"warning bfd-down", "warning bfd-down", "warning bfd-down", "warning bfd-down"}
	return []trial{{
		rule: bfdDown, name: "one of two", fault: setBFD("down", "edge-b"), says: []string{"198.51.100.1", "chassis gw2"},
		nearMiss: func(c *cloudtest.Cloud) { cloudtest.Get(c.North.BFDs, "edge-b").Status = "down" }, // northd has yet to copy "up" north
	}, {
		rule: bfdDown, name: "to an IPv6 peer", fault: setBFD("down", "edge-b"), says: []string{"towards 2001:db8:b::39"},
		given: func(c *cloudtest.Cloud) {
			c.Gateway("edge-b").Networks = append(c.Gateway("edge-b").Networks, "2001:db8:b::39/64")
			c.Route("edge-b").Prefix, c.Route("edge-b").NextHop = "::/0", "2001:db8:b::1"
			cloudtest.Get(c.North.BFDs, "edge-b").Peer, cloudtest.Get(c.South.Sessions, "edge-b").Peer = "2001:db8:b::1", "2001:db8:b::1"
		},
		want: []string{"warning bfd-down"},
	}, {
		rule: bfdDown, name: "both", fault: setBFD("down", "edge-a", "edge-b"),
		want: []string{"critical bfd-down", "critical bfd-down"},
	}, {
		rule: bfdDown, name: "from an old NB alone", given: all(release("22.03.3"), func(c *cloudtest.Cloud) { c.SB = row.Link{} }),
		fault: setBFD("down", "edge-b"), nearMiss: all(),
	}, {
		rule: bfdPeerDown, given: all(addRouters(4), setBFD("down", "r0-b", "r1-b", "r2-b", "r3-b")),
		fault:    setBFD("down", "edge-b"),
		nearMiss: all(), spared: fourDown, says: []string{"all 5 BFD sessions to 198.51.100.1 on ext-b"},
	}, {
		rule: bfdStale, fault: silence(3), nearMiss: silence(1), want: []string{"warning chassis-down"},
		says: []string{"ext-b is stale"},
	}, {
		rule: gatewayFrozen, given: addPlain,
		fault: silence(3), nearMiss: silence(1), want: []string{"warning chassis-down"}, says: []string{"plain: gateway ext-a 192.0.2.50 is still on gw2, on old flows"},
	}, {
		rule: routePeerDown, given: all(addPlain, floatOnPlain), fault: setBFD("down", "edge-a"),
		want: []string{"critical route-peer-down", "warning bfd-down"}, says: []string{"plain", "router edge", "192.0.2.111"},
		nearMiss: all(addRouters(1), setBFD("down", "edge-a")), spared: []string{"warning bfd-down"},
	}, {
		rule: routePeerDown, name: "only on that network", given: addPlain, fault: setBFD("down", "edge-a"),
		want:     []string{"critical route-peer-down", "warning bfd-down"},
		nearMiss: setBFD("down", "edge-b"), spared: []string{"warning bfd-down"},
	}, {
		rule: bfdUnproven, watched: true, given: all(), fault: place("edge-a", "gw2", "gw1"),
		says: []string{"edge", "since it moved to gw2"}, fix: plan.BFDProve, nearMiss: all(),
		want: []string{"info bfd-unproven", "info gateways-share-chassis"},
	}, {
		rule: bfdUnproven, name: "several", watched: true, given: addRouters(1), fault: all(place("edge-a", "gw2", "gw1"), place("r0-a", "gw2", "gw1")),
		says: []string{"2 BFD sessions that moved to gw2", "bfd prove --chassis gw2"}, fix: plan.BFDProve,
	}, {
		rule: chassisUplinkDown, given: all(addRouters(1), place("r0-a", "gw2", "gw1"), place("r0-b", "gw1", "gw2")), fault: setBFD("down", "edge-a"),
		says: []string{"the uplink of gw1 to ext-a is down", "up from gw2", "edge: BFD to 192.0.2.1"}, fix: plan.ChassisEvacuate,
		nearMiss: setBFD("down", "edge-a", "r0-a"), spared: []string{"warning bfd-down", "warning bfd-down"},
	}, {
		rule: chassisUplinkDown, name: "under a router without BFD",
		given: all(addRouters(1), place("r0-a", "gw2", "gw1"), place("r0-b", "gw1", "gw2"), addPlain), fault: setBFD("down", "r0-a"),
		want: []string{"critical chassis-uplink-down"}, says: []string{"gw2", "1 router on it without BFD", "plain loses"}, fix: plan.ChassisEvacuate,
	}, {
		rule: bfdNotUp, fault: setBFD("init", "edge-b"), nearMiss: spare("lrp-edge-b"), spared: []string{"info bfd-unused"},
	}, {
		rule: bfdUnbound, given: all(spare("lrp-edge-dmz"), usedByPolicy), fault: all(),
		nearMiss: all(pin, place("edge-a"), place("edge-b")),
	}, {
		rule: bfdUnused, name: "on a gateway", given: spare("lrp-edge-b"), fault: all(),
		nearMiss: usedByPolicy, fix: plan.RouterClean,
	}, {
		rule: bfdUnused, name: "on no router", fault: spare("lrp-0f0e0d0c-0b0a-4908-8706-050403020100"), nearMiss: spare("lrp-ts1"), fix: plan.BFDClean,
	}, {
		rule: bfdDenied, name: "no chassis name", given: rbac("BFD"), fault: setBFD("down", "edge-a", "edge-b"), nearMiss: all(),
		want: []string{"critical bfd-status-denied"}, says: []string{"chassis_name is empty"},
	}, {
		rule: bfdDenied, name: "no permission", given: all(setBFD("down", "edge-a", "edge-b"), func(c *cloudtest.Cloud) { c.SB.SessionChassis = false }),
		fault: rbac("Chassis"), nearMiss: rbac("BFD"), want: []string{"critical bfd-status-denied"},
		spared: []string{"critical bfd-down", "critical bfd-down"},
	}}
}

func cloudTrials() []trial {
	stop := func(names ...string) change {
		return func(c *cloudtest.Cloud) {
			for _, name := range names {
				c.StopChassis(name)
			}
		}
	}
	spread := func(lists ...[]string) change {
		return func(c *cloudtest.Cloud) {
			c.AddChassis("gw3", "enable-chassis-as-gw")
			for i := range 6 {
				c.Place(fmt.Sprint("r", i, "-a"), lists[i%len(lists)]...)
				c.Place(fmt.Sprint("r", i, "-b"), lists[(i+1)%len(lists)]...)
			}
		}
	}
	qos := func(port, router string) change {
		return func(c *cloudtest.Cloud) {
			rule := row.QoS{Match: `inport == "` + port + `"`, ExternalIDs: map[string]string{"neutron:router_id": router}}
			c.Switch("ext-a").QoS = []row.UUID{cloudtest.Put(&c.North.QoS, "limit", rule)}
		}
	}
	addProbePort := func(c *cloudtest.Cloud) { c.AddProbePort("app", "app-subnet", "10.0.0.2/24") }
	sequence := func(n int) change {
		return func(c *cloudtest.Cloud) { cloudtest.Get(c.North.Global, "global").Sequence = n }
	}
	releaseAll := func(c *cloudtest.Cloud) {
		for _, binding := range c.South.Bindings {
			binding.Chassis = row.UUID{}
		}
	}
	noProbes := func(c *cloudtest.Cloud) { c.South.Probes = nil }
	fromFiles := func(c *cloudtest.Cloud) { c.NB.State, c.SB.State = row.File, row.File }
	return []trial{{
		rule: northdBehind, name: "nb_cfg", fault: sequence(11), nearMiss: sequence(10), says: []string{"1 step"},
	}, {
		rule: probeUnbuilt, name: "nb_cfg never moves", fault: noProbes, nearMiss: all(noProbes, func(c *cloudtest.Cloud) { c.SB = row.Link{} }),
		want: []string{"critical northd-behind"}, says: []string{"4 monitored backends"},
	}, {
		rule: northdBehind, name: "files saved apart", given: fromFiles, fault: sequence(13), nearMiss: sequence(11),
	}, {
		rule: northdBehind, name: "no binding", fault: func(c *cloudtest.Cloud) { c.South.Bindings = nil },
		want: []string{"critical northd-behind"}, says: []string{"2 gateways", "on no running chassis"},
	}, {
		rule: northdBehind, name: "no session", fault: func(c *cloudtest.Cloud) { cloudtest.Drop(c.South.Sessions, "edge-b") },
		nearMiss: func(c *cloudtest.Cloud) { c.SB = row.Link{} }, says: []string{"1 BFD session"},
	}, {
		rule: chassisNotRunning, name: "hides forty routers", given: addRouters(40), fault: stop("gw2"),
		says:     []string{"chassis evacuate gw2"},
		nearMiss: func(c *cloudtest.Cloud) { c.AddChassis("gw3", "enable-chassis-as-gw"); c.StopChassis("gw3") },
	}, {
		rule: chassisNotRunning, name: "both", fault: stop("gw1", "gw2"),
		want: []string{"critical chassis-down", "critical chassis-down"},
	}, {
		rule: controllersStopped, fault: fallBehind("gw1", "gw2", "node1"), says: []string{"gw1, gw2 and node1", "northd's version"},
		want: []string{"critical controllers-stopped"}, nearMiss: fallBehind("gw2"), spared: []string{"warning chassis-down"}, given: bindMembers,
	}, {
		rule: chassisNotRunning, name: "where no controller is asked to answer", fault: fallBehind("gw2"), says: []string{"system-id"},
		nearMiss: all(fallBehind("gw2"), func(c *cloudtest.Cloud) {
			for _, global := range c.South.SouthGlobal {
				global.Options.ChassisAnswer = "false"
			}
		}),
	}, {
		rule: chassisNotRunning, name: "a compute node", fault: stop("node1"), says: []string{"node1", "4 probes", "all of the requests"},
		want: []string{"critical chassis-down"},
	}, {
		rule: chassisNotRunning, name: "a compute node, by its ports' bindings", given: bindMembers,
		fault: func(c *cloudtest.Cloud) { cloudtest.Get(c.South.Heartbeats, "node1").Sequence = 1 }, nearMiss: all(),
		says: []string{"node1", "4 probes", "ports are bound"}, want: []string{"critical chassis-down"},
	}, {
		rule: memberHostDown, given: all(bindMembers, moveWeb2), fault: fallBehind("node2"), nearMiss: all(fallBehind("node2"), web2Offline),
		want: []string{"critical chassis-down"}, spared: []string{"warning backend-offline", "warning backend-offline", "warning chassis-down"}, fix: plan.ChassisTakeOut,
		says: []string{"half of the requests", "ovnsight chassis take-out node2"},
	}, {
		rule: chassisGaveUp, given: releaseAll, fault: func(c *cloudtest.Cloud) { cloudtest.Get(c.South.Heartbeats, "gw2").Sequence = 1 },
		want: []string{"critical last-chassis-gave-up"}, says: []string{"gw1 has released 2 gateways: gw2 stopped", "chassis evacuate gw2"},
		nearMiss: bindMembers, spared: []string{"critical gateway-unhosted", "critical gateway-unhosted"},
	}, {
		rule: chassisGaveUp, name: "before either is missed", fault: releaseAll,
		want: []string{"critical last-chassis-gave-up"}, says: []string{"gw1 and gw2", "chassis-del"},
	}, {
		rule: chassisPassedOver, fault: claim("edge-b", "gw1"), says: []string{"gw2", "1 gateway"},
		nearMiss: func(c *cloudtest.Cloud) {
			claim("edge-b", "gw1")(c)
			cloudtest.Get(c.North.GatewayChassis, "edge-b gw2").Priority = 1
		},
		spared: []string{"info gateways-share-chassis"},
	}, {
		rule: externalPortsApart, given: groupEdge, fault: addBareMetal("gw2", "gw1"), nearMiss: addBareMetal("gw1", "gw2"),
		says: []string{"stayed on gw2", "metal"}, fix: plan.GatewayActivate,
	}, {
		rule: routeWrong, name: "other family", given: addIPv6Gateway("2001:db8::1"), nearMiss: all(), fix: plan.RouterResync,
		fault: func(c *cloudtest.Cloud) { cloudtest.Get(c.North.Routes, "six").Prefix = "0.0.0.0/0" }, says: []string{"other address family"},
	}, {
		rule: routeWrong, name: "outdated", given: all(useAPI, addIPv6Gateway("fe80::1")), nearMiss: all(), fix: plan.RouterResync,
		fault: func(c *cloudtest.Cloud) { c.Route("edge-a").NextHop = "192.0.2.7" }, says: []string{"gateway is 192.0.2.1"},
	}, {
		rule: routeWrong, name: "empty", given: addIPv6Gateway("fe80::1"), nearMiss: all(),
		fault: func(c *cloudtest.Cloud) { c.Route("edge-a").NextHop = "" }, says: []string{"has no next hop"},
	}, {
		rule: gatewayIneligible, name: "routed network", given: all(useAPI, addSegment), fix: plan.GatewaySetPriorities,
		fault: configure("gw2", "ovn-bridge-mappings", "physnet-b:br-b,physnet-far:br-far"), nearMiss: all(), says: []string{"physnet-a"},
	}, {
		rule: gatewayIneligible, name: "routed network, from OVN alone", given: addSegment, fix: plan.GatewaySetPriorities,
		fault: configure("gw2", "ovn-bridge-mappings", "physnet-b:br-b"), nearMiss: all(),
	}, {
		rule: balancerDetached, name: "the other family", given: func(c *cloudtest.Cloud) { c.AddNetwork("six", "fd00::/64", "") },
		fault: func(c *cloudtest.Cloud) { c.AddInterface("tenant", "dmz") }, nearMiss: func(c *cloudtest.Cloud) { c.AddInterface("tenant", "six") },
	}, {
		rule: chassisNone, given: stop("gw1", "gw2"),
		fault: all(place("edge-a"), place("edge-b")), want: []string{"critical no-gateway-chassis"},
		nearMiss: func(c *cloudtest.Cloud) { c.Router("edge").Enabled, c.North.GatewayChassis = new(false), nil },
	}, {
		rule: standbysLopsided, given: addRouters(6), says: []string{"gw1"}, fix: plan.ChassisRebalance,
		fault:    spread([]string{"gw1", "gw2", "gw3"}, []string{"gw2", "gw1", "gw3"}, []string{"gw3", "gw1", "gw2"}),
		nearMiss: spread([]string{"gw1", "gw2", "gw3"}, []string{"gw2", "gw3", "gw1"}, []string{"gw3", "gw1", "gw2"}),
	}, {
		rule: probePortUnused, fault: all(unmonitor, addProbePort), says: []string{"openstack port delete ovn-lb-hm-app-subnet"},
		nearMiss: all(replaceInPool("http", "_app-subnet", ""), replaceInPool("https", "_app-subnet", "")),
	}, {
		rule: probePortOwner, fault: func(c *cloudtest.Cloud) {
			c.AddLocalPort("app", "ovn-lb-hm-app-subnet", "10.0.0.2/24", "network:distributed")
		},
		nearMiss: func(c *cloudtest.Cloud) { c.AddLocalPort("dmz", "dmz-metadata", "10.0.1.2/24", "network:distributed") },
	}, {
		rule: qosOrphan, name: "of a router", fault: qos("gone", "edge"), nearMiss: qos("edge-a", "edge"), fix: plan.RouterClean,
	}, {
		rule: qosOrphan, name: "of no router", fault: qos("gone", "deleted"), says: []string{"ovn-nbctl remove Logical_Switch"},
	}, {
		rule: unreadableRow, name: "member", fault: replaceInPool("http", "10.0.0.11:8080", "nonsense"), nearMiss: oldProvider,
		says: []string{"nonsense"},
	}, {
		rule: unreadableRow, name: "router port",
		fault: func(c *cloudtest.Cloud) { c.Gateway("edge-dmz").Networks = []string{"junk"} },
	}, {
		rule: cloudMismatch, given: useAPI, nearMiss: func(c *cloudtest.Cloud) { c.Directory.Networks[1].ID = "new" },
		fault: func(c *cloudtest.Cloud) {
			addRecord("ovn")(c)
			c.Directory.Networks, c.Routers = []api.Network{{ID: "foreign"}}, nil
			delete(c.Balancers, "shop")
		},
	}}
}
