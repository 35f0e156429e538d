package check

import (
	"net/netip"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

func addRecord(provider text.Name) change {
	return func(c *cloudtest.Cloud) {
		record := *c.Balancers["shop"]
		record.ID, record.Name, record.Provider = "other", "other", provider
		c.Balancers["other"] = &record
	}
}

func asTenant(c *cloudtest.Cloud) { c.API.Identity.Roles = []text.Name{"member"} }

func disableShop(c *cloudtest.Cloud) { c.Shop().ExternalIDs["enabled"] = "False" }

func emptyVIPs(c *cloudtest.Cloud) { clear(c.Shop().VIPs) }

func balancerDriftTrials() []trial {
	forget := func(c *cloudtest.Cloud) { delete(c.Balancers, "shop") }
	shop := func(c *cloudtest.Cloud) *api.BalancerTree { return c.Balancers["shop"] }
	affinity := func(value string) change {
		return func(c *cloudtest.Cloud) { c.Shop().Options["affinity_timeout"] = value }
	}
	persist := func(c *cloudtest.Cloud) { c.Pool("http").Persistence = &api.Persistence{Type: "SOURCE_IP"} }
	uuid := cloudtest.ID("LoadBalancer", "shop").String()
	return []trial{{
		rule: balancerNotInOVN, name: "whole", given: useAPI, fault: addRecord("ovn"), nearMiss: addRecord("amphora"),
	}, {
		rule: balancerNotInOVN, name: "member", given: useAPI, want: []string{"warning lb-missing-in-ovn"},
		says: []string{"member http-3"},
		fault: func(c *cloudtest.Cloud) {
			member := c.Pool("http").Details[0]
			member.ID, member.Name, member.Port = "http-3", "http-3", 9090
			c.Pool("http").Details = append(c.Pool("http").Details, member)
		},
	}, {
		rule: balancerNotInAPI, name: "whole", given: all(useAPI, forget), fault: all(), nearMiss: asTenant,
		says: []string{"lb-del " + uuid},
	}, {
		rule: balancerNotInAPI, name: "member, for a tenant too", given: all(useAPI, asTenant), nearMiss: addPortForwarding,
		fault: func(c *cloudtest.Cloud) { c.Pool("http").Details = c.Pool("http").Details[:1] },
	}, {
		rule: balancerSettingDiffers, name: "timers", given: useAPI,
		fault:    func(c *cloudtest.Cloud) { c.Pool("http").Monitor.Delay = 9 },
		nearMiss: func(c *cloudtest.Cloud) { c.Pool("http").Details[0].Weight = 9 }, fix: plan.MonitorRecreate,
	}, {
		rule: balancerSettingDiffers, name: "flag hides its effect", given: useAPI, says: []string{"still in the VIP's backends"},
		fault: func(c *cloudtest.Cloud) { shop(c).Listeners[0].Enabled = false },
	}, {
		rule: balancerAddressDiffers, given: useAPI, nearMiss: (*cloudtest.Cloud).AddFloatingIP, says: []string{"10.0.0.101"},
		fault: func(c *cloudtest.Cloud) {
			shop(c).AdditionalVIPs = []api.AdditionalVIP{{Address: netip.MustParseAddr("10.0.0.101")}}
		},
	}, {
		rule: disabledButServed, name: "member", given: useAPI,
		fault:    func(c *cloudtest.Cloud) { c.Pool("http").Details[0].Enabled = false },
		nearMiss: disableWeb1, fix: plan.BalancerResync,
	}, {
		rule: disabledButServed, name: "load balancer", given: disableShop, fault: all(),
		nearMiss: emptyVIPs, fix: plan.BalancerResync,
	}, {
		rule: disabledButServed, name: "only a hint", fault: func(c *cloudtest.Cloud) { c.SetStatus("http-1", api.Offline) },
		nearMiss: disableWeb1, want: []string{"info disabled-but-served"},
	}, {
		rule: enabledNotServed, name: "load balancer", fault: emptyVIPs, fix: plan.BalancerResync,
		nearMiss: func(c *cloudtest.Cloud) {
			cloudtest.RenameKey(c.Shop().ExternalIDs, "pool_http", "pool_http:D")
			cloudtest.RenameKey(c.Shop().ExternalIDs, "listener_https-listener", "listener_https-listener:D")
			emptyVIPs(c)
		},
	}, {
		rule: enabledNotServed, name: "member", given: all(useAPI, disableWeb1), nearMiss: all(), fix: plan.BalancerResync,
		fault: func(c *cloudtest.Cloud) { c.Pool("https").Details[0].Enabled = true }, want: []string{"warning enabled-not-served"},
	}, {
		rule: strayBackend, given: unmonitor, fault: func(c *cloudtest.Cloud) { c.Shop().VIPs["10.0.0.100:80"] += ",10.0.0.13:8080" },
		nearMiss: func(c *cloudtest.Cloud) { c.Shop().VIPs["10.0.0.100:80"] = "10.0.0.12:8080,10.0.0.11:8080" },
		says:     []string{"10.0.0.13:8080"}, fix: plan.BalancerResync,
	}, {
		rule: floatingIPMissing, given: useAPI, nearMiss: (*cloudtest.Cloud).AddFloatingIP,
		says: []string{"set --port vip-port fip"},
		fault: func(c *cloudtest.Cloud) {
			shop(c).FloatingIPs = []api.FloatingIP{{ID: "fip", Address: netip.MustParseAddr("192.0.2.200"), Port: "vip-port"}}
		},
	}, {
		rule: balancerDetached, name: "network", fault: func(c *cloudtest.Cloud) { c.AddInterface("tenant", "dmz") },
		nearMiss: func(c *cloudtest.Cloud) { c.AddGateway("tenant", "tenant-a", "ext-a", 50, "gw1", "gw2") },
		says:     []string{"ovn-nbctl ls-lb-add neutron-dmz " + uuid},
	}, {
		rule: balancerDetached, name: "router", fault: func(c *cloudtest.Cloud) { c.Router("tenant").LoadBalancers = nil },
		want: []string{"critical lb-detached"}, // only a router answers ARP for a VIP
		says: []string{"ovn-nbctl lr-lb-add neutron-tenant " + uuid},
	}, {
		rule: balancerOnProvider, fault: func(c *cloudtest.Cloud) { c.Switch("ext-a").LoadBalancers = c.Switch("app").LoadBalancers },
		nearMiss: func(c *cloudtest.Cloud) { c.Switch("dmz").LoadBalancers = c.Switch("app").LoadBalancers },
		says:     []string{"ovn-nbctl ls-lb-del neutron-ext-a " + uuid},
	}, {
		rule: octaviaError, given: useAPI, fault: func(c *cloudtest.Cloud) { c.Pool("http").Provisioning = api.Errored },
		nearMiss: func(c *cloudtest.Cloud) { c.Pool("http").Operating = api.InError },
	}, {
		rule: octaviaStuck, given: all(useAPI, func(c *cloudtest.Cloud) { shop(c).Listeners[0].Provisioning = "PENDING_UPDATE" }),
		fault: func(c *cloudtest.Cloud) { shop(c).Provisioning = "PENDING_UPDATE" }, nearMiss: all(),
	}, {
		rule: persistenceBroken, name: "None", fault: affinity("None"), nearMiss: affinity("360"),
	}, {
		rule: persistenceBroken, name: "absent", given: all(useAPI, persist), fault: all(), nearMiss: affinity("360"),
	}, {
		rule: persistenceBroken, name: "left behind", given: useAPI,
		fault: affinity("None"), want: []string{"info persistence-broken"},
	}}
}

func routerDriftTrials() []trial {
	edge := func(c *cloudtest.Cloud) *api.RouterTree { return c.Routers["edge"] }
	ecmpOff := func(c *cloudtest.Cloud) { edge(c).ECMP = false }
	dropRouteB := func(c *cloudtest.Cloud) { c.DropRoute("edge", "edge-b") }
	dropPortB := func(c *cloudtest.Cloud) {
		cloudtest.Drop(c.North.RouterPorts, "edge-b", &c.Router("edge").Ports)
		c.DropBFD("edge-b")
	}
	withoutBFD := func(c *cloudtest.Cloud) {
		for _, gateway := range []string{"edge-a", "edge-b"} {
			c.DropBFD(gateway)
			c.Route(gateway).OutputPort = ""
		}
	}
	bfdOff := func(c *cloudtest.Cloud) { edge(c).BFD = false }
	translate := func(c *cloudtest.Cloud) {
		c.AddNAT("edge", row.NAT{Type: "snat", ExternalIP: "192.0.2.39", LogicalIP: "10.0.1.0/24"})
		c.AddNAT("edge", row.NAT{Type: "snat", ExternalIP: "198.51.100.39", LogicalIP: "10.0.1.0/24"})
	}
	snatOn := func(c *cloudtest.Cloud) { edge(c).First.SNAT = new(true) }
	dropTenant := func(c *cloudtest.Cloud) { c.AddRouter("spare"); cloudtest.Drop(c.North.Routers, "spare") }
	return []trial{{
		rule: routerNotInOVN, name: "router", given: all(useAPI, dropTenant), fault: all(),
		nearMiss: func(c *cloudtest.Cloud) { c.Routers["spare"].Flavor = "appliance" },
	}, {
		rule: routerNotInOVN, name: "gateway", given: useAPI, fault: all(dropPortB, dropRouteB),
		want: []string{"warning router-missing-in-ovn"}, fix: plan.RouterResync,
	}, {
		rule: routerNotInAPI, given: all(useAPI, func(c *cloudtest.Cloud) { delete(c.Routers, "edge") }), fault: all(),
		nearMiss: asTenant,
	}, {
		rule: routerSettingDiffers, given: all(useAPI, func(c *cloudtest.Cloud) { c.Router("edge").Enabled, c.South.Bindings = new(false), nil }),
		fault: all(), nearMiss: func(c *cloudtest.Cloud) { edge(c).Enabled = false },
		want: []string{"critical router-setting-differs"}, says: []string{"openstack router set --enable edge"},
	}, {
		rule: gatewayAddressDiffers, fault: useAPI,
		nearMiss: func(c *cloudtest.Cloud) { c.UseAPI(); c.Gateway("edge-b").Networks[0] = "198.51.100.40/24" },
		given: func(c *cloudtest.Cloud) {
			edge(c).GatewayPorts[1].FixedIPs[0].Address = netip.MustParseAddr("198.51.100.40")
		},
		says: []string{"198.51.100.40", "198.51.100.39"}, fix: plan.RouterResync,
	}, {
		rule: routeMissing, name: "with ECMP", given: all(useAPI, dropRouteB), fault: all(),
		nearMiss: ecmpOff, fix: plan.RouterResync,
	}, {
		rule: routeMissing, name: "the last", given: all(useAPI, dropRouteB, ecmpOff),
		fault: func(c *cloudtest.Cloud) { c.DropRoute("edge", "edge-a") },
		want:  []string{"critical route-missing"}, fix: plan.RouterResync,
	}, {
		rule: routeMissing, name: "a user's", given: useAPI, says: []string{"10.9.0.0/16"},
		fault: func(c *cloudtest.Cloud) {
			edge(c).Routes = []api.Route{{Destination: netip.MustParsePrefix("10.9.0.0/16"), NextHop: netip.MustParseAddr("10.0.1.9")}}
		},
	}, {
		rule: routeUnwanted, name: "ECMP off", given: all(useAPI, ecmpOff), fault: all(),
		nearMiss: dropRouteB, fix: plan.RouterResync,
	}, {
		rule: routeUnwanted, name: "no gateway", given: dropPortB, fault: all(), nearMiss: dropRouteB, fix: plan.RouterClean,
	}, {
		rule: routeUntagged, given: all(withoutBFD, func(c *cloudtest.Cloud) { c.Route("edge-b").ExternalIDs = nil }),
		fault: func(c *cloudtest.Cloud) { c.DropRoute("edge", "edge-a") }, nearMiss: all(),
	}, {
		rule: bfdMissing, name: "row deleted", fault: func(c *cloudtest.Cloud) { c.DropBFD("edge-b") },
		nearMiss: withoutBFD, fix: plan.RouterResync,
	}, {
		rule: bfdMissing, name: "flag on", given: all(useAPI, withoutBFD), fault: all(), nearMiss: bfdOff,
		want: []string{"warning bfd-missing", "warning bfd-missing"}, fix: plan.RouterResync,
	}, {
		rule: bfdUnwanted, given: all(useAPI, bfdOff), fault: func(c *cloudtest.Cloud) { c.DropBFD("edge-a") },
		nearMiss: withoutBFD,
		fix:      plan.RouterResync,
	}, {
		rule: snatDiffers, name: "off", given: all(useAPI, translate), fault: all(), nearMiss: snatOn, fix: plan.RouterResync,
	}, {
		rule: snatDiffers, name: "on", given: useAPI,
		fault: snatOn, want: []string{"critical snat-differs"}, fix: plan.RouterResync,
	}}
}
