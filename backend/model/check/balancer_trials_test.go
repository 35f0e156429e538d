package check

import (
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/plan"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

func loseWeb1(c *cloudtest.Cloud) { delete(c.Shop().Mappings, "10.0.0.11") }

func mapWeb1(value string) change {
	return func(c *cloudtest.Cloud) { c.Shop().Mappings["10.0.0.11"] = value }
}

func setID(key, value string) change {
	return func(c *cloudtest.Cloud) { c.Shop().ExternalIDs[key] = value }
}

func replaceInPool(pool, old, now string) change {
	return func(c *cloudtest.Cloud) {
		ids := c.Shop().ExternalIDs
		ids["pool_"+pool] = strings.ReplaceAll(ids["pool_"+pool], old, now)
	}
}

func release(name string) change { return func(c *cloudtest.Cloud) { c.SetRelease(name) } }

func all(changes ...change) change {
	return func(c *cloudtest.Cloud) {
		for _, change := range changes {
			change(c)
		}
	}
}

// disableWeb1 does what the provider does when web1 is disabled in both pools.
func disableWeb1(c *cloudtest.Cloud) {
	c.Shop().VIPs["10.0.0.100:80"], c.Shop().VIPs["10.0.0.100:443"] = "10.0.0.12:8080", "10.0.0.12:8443"
	c.SetStatus("http-1", api.Offline)
	c.SetStatus("https-1", api.InError)
	c.Pool("http").Details[0].Enabled, c.Pool("https").Details[0].Enabled = false, false
}

// unmonitor deletes both monitors, with all that they brought.
func unmonitor(c *cloudtest.Cloud) {
	shop := c.Shop()
	shop.HealthChecks, shop.Mappings, c.North.HealthChecks, c.South.Probes = nil, map[string]string{}, nil, nil
	delete(shop.ExternalIDs, "octavia:healthmonitors")
	shop.ExternalIDs["neutron:member_status"] = strings.ReplaceAll(shop.ExternalIDs["neutron:member_status"], "ONLINE", "NO_MONITOR")
	c.Pool("http").Monitor, c.Pool("https").Monitor = nil, nil
	c.DropPort("app", "ovn-lb-hm-app-subnet")
}

func probeFromMetadata(c *cloudtest.Cloud) {
	c.Shop().Mappings = map[string]string{"10.0.0.11": "web1:10.0.0.3", "10.0.0.12": "web2:10.0.0.3"}
}

// oldProvider gives shop the formats of releases before 2023.1.
func oldProvider(c *cloudtest.Cloud) {
	probeFromMetadata(c)
	c.DropPort("app", "ovn-lb-hm-app-subnet")
	delete(c.Shop().ExternalIDs, "octavia:healthmonitors")
	delete(c.Shop().ExternalIDs, "neutron:member_status")
	c.Check("http").ExternalIDs.Pool, c.Check("https").ExternalIDs.Pool = "", ""
	replaceInPool("http", "_app-subnet", "")(c)
}

func addPortForwarding(c *cloudtest.Cloud) {
	c.AddGateway("tenant", "tenant-a", "ext-a", 50, "gw1", "gw2")
	c.Routers["tenant"].First.SNAT = nil
	c.Router("tenant").LoadBalancers = append(c.Router("tenant").LoadBalancers, cloudtest.Put(&c.North.LoadBalancers, "forwarding", row.LoadBalancer{
		Name: "pf-floatingip-f-tcp", VIPs: map[string]string{"192.0.2.9:22": "10.0.0.11:22"}, Mappings: map[string]string{"junk": "junk"},
		ExternalIDs: map[string]string{"neutron:device_owner": "port_forwarding_plugin"},
	}))
}

func mappingTrials() []trial {
	dropProbePort := func(c *cloudtest.Cloud) { c.DropPort("app", "ovn-lb-hm-app-subnet") }
	addIPv6 := (*cloudtest.Cloud).AddIPv6
	return []trial{{
		rule: mappingMissing, name: "one address", given: useAPI, fault: loseWeb1,
		nearMiss: all(disableWeb1, loseWeb1), fix: plan.Repair,
		says: []string{"shop: 10.0.0.11", "TCP 80 and 443", "10.0.0.11 = web1:10.0.0.2", "Octavia shows ONLINE", "ovnsight repair shop"},
	}, {
		rule: mappingMissing, name: "all hide the empty listeners", fault: func(c *cloudtest.Cloud) { clear(c.Shop().Mappings) },
		nearMiss: unmonitor, want: []string{"critical mapping-missing", "critical mapping-missing"},
		says: []string{"TCP 443 has no backend left"}, fix: plan.Repair,
	}, {
		rule: mappingMissing, name: "old northd serves it", given: release("22.03.1"), fault: loseWeb1, nearMiss: addPortForwarding,
		want: []string{"warning mapping-missing"}, says: []string{"served unprobed"}, fix: plan.Repair,
	}, {
		rule: mappingMissing, name: "no probe port",
		fault: all(func(c *cloudtest.Cloud) { clear(c.Shop().Mappings) }, dropProbePort),
		want:  []string{"critical mapping-missing", "critical mapping-missing"}, says: []string{"no probe port"}, fix: plan.MonitorRecreate,
	}, {
		rule: mappingMisspelled, given: addIPv6, nearMiss: all(),
		says: []string{"fd00::11", "[fd00::11] = web6:[fd00::2]"}, fix: plan.Repair,
		fault: func(c *cloudtest.Cloud) { cloudtest.RenameKey(c.Shop().Mappings, "[fd00::11]", "fd00::11") },
	}, {
		rule: mappingMalformed, fault: mapWeb1("web1"), nearMiss: mapWeb1("web1:10.0.0.2:az1"), fix: plan.Repair,
	}, {
		rule: mappingPortGone, name: "served", fault: mapWeb1("deleted:10.0.0.2"),
		nearMiss: all(disableWeb1, loseWeb1), fix: plan.Repair,
	}, {
		rule: mappingPortGone, name: "reserved", fault: all(disableWeb1, mapWeb1("deleted:10.0.0.2")),
		want: []string{"info mapping-port-gone"}, fix: plan.Repair,
	}, {
		rule: mappingWrongPort, fix: plan.Repair,
		given: func(c *cloudtest.Cloud) {
			c.AddNetwork("other", "10.0.0.0/24", "")
			c.AddPort("other", "twin", "10.0.0.11")
		},
		fault: func(c *cloudtest.Cloud) {
			mapWeb1("twin:10.0.0.2")(c)
			c.AddProbe("twin", "10.0.0.11", 8080)
			c.Probe("twin", 8080).Status = "offline"
		},
		nearMiss: all(), says: []string{"10.0.0.11 = web1:10.0.0.2", "does not answer its probe"},
	}, {
		rule: mappingSourceGone, name: "another probe port", fault: mapWeb1("web1:10.0.0.99"),
		nearMiss: oldProvider, fix: plan.Repair,
	}, {
		rule: mappingSourceGone, name: "none left", fault: dropProbePort, fix: plan.MonitorRecreate,
		want: []string{"warning mapping-source-gone", "warning mapping-source-gone"},
	}, {
		rule: mappingOldSource, fault: mapWeb1("web1:10.0.0.3"), nearMiss: all(probeFromMetadata, dropProbePort), fix: plan.Repair,
	}, {
		rule: mappingContested, nearMiss: all(), says: []string{"port twin on subnet other-subnet"},
		given: func(c *cloudtest.Cloud) {
			c.AddNetwork("other", "10.0.0.0/24", "")
			c.AddPort("other", "twin", "10.0.0.11")
			c.AddRouter("elsewhere")
			c.AddInterface("elsewhere", "other")
		},
		fault: replaceInPool("https", "11:8443_app-subnet", "11:8443_other-subnet"),
	}, {
		rule: mappingSurplus, fault: func(c *cloudtest.Cloud) { c.Shop().Mappings["10.0.0.13"] = "web3:10.0.0.2" },
		nearMiss: disableWeb1, says: []string{"10.0.0.13"}, fix: plan.Repair,
	}}
}

func memberTrials() []trial {
	unsecure := func(c *cloudtest.Cloud) { c.Unsecure("web1", "10.0.0.11/24") }
	deleteWeb1 := func(c *cloudtest.Cloud) { c.DropPort("app", "web1") }
	setPort := func(port string) change {
		return func(c *cloudtest.Cloud) { cloudtest.Get(c.North.SwitchPorts, port).Enabled = new(false) }
	}
	probe := func(status string, ports ...string) change {
		return func(c *cloudtest.Cloud) {
			for _, port := range ports {
				c.Probe(port, 8080).Status = status
			}
		}
	}
	noGateways := func(c *cloudtest.Cloud) {
		c.Router("edge").Enabled, c.North.GatewayChassis = new(false), nil
		for _, probe := range c.South.Probes {
			probe.Chassis = ""
		}
	}
	return []trial{{
		rule: memberUnsecured, given: unsecure, fault: loseWeb1, nearMiss: unmonitor,
		says: []string{"10.0.0.11", "openstack port set --enable-port-security web1", "ovnsight monitor delete http"},
	}, {
		rule: memberNoPort, name: "deleted", fault: deleteWeb1, nearMiss: func(c *cloudtest.Cloud) { c.DropPort("app", "web3") },
		says: []string{"ovnsight member remove http http-1"},
	}, {
		rule: memberNoPort, name: "mistyped", given: deleteWeb1, fault: loseWeb1, nearMiss: disableWeb1,
	}, {
		rule: memberPortDisabled, fault: setPort("web1"), nearMiss: setPort("web3"),
		says: []string{"openstack port set --enable web1"},
	}, {
		rule: memberSubnetWrong, fault: replaceInPool("http", "11:8080_app-subnet", "11:8080_app"),
		nearMiss: replaceInPool("http", "_app-subnet", "_None"),
	}, {
		rule: memberStatusStale, given: unmonitor, fault: setID("neutron:member_status", `{"http-1": "ONLINE"}`), nearMiss: all(),
	}, {
		rule: backendOffline, fault: probe("offline", "web1"), nearMiss: probe("", "web1", "web2"),
		says: []string{"10.0.0.11:8080", "TCP port 8080 from 10.0.0.2"},
	}, {
		rule: backendOffline, name: "in error", fault: probe("error", "web1"), nearMiss: all(probe("offline", "web1"), disableWeb1),
	}, {
		rule: listenerEmpty, name: "hides its backends", fault: probe("offline", "web1", "web2"),
		says:     []string{"TCP 80", "10.0.0.12:8080"},
		nearMiss: probe("offline", "web1"), spared: []string{"warning backend-offline"},
	}, {
		rule: listenerEmpty, name: "no member left", says: []string{"TCP 80 has no member left"}, nearMiss: all(),
		fault: func(c *cloudtest.Cloud) {
			c.Shop().ExternalIDs["pool_http"] = ""
			delete(c.Shop().VIPs, "10.0.0.100:80")
		},
	}, {
		rule: probeStale, given: noGateways, fault: func(c *cloudtest.Cloud) { c.South.Chassis = nil }, nearMiss: all(),
		want: []string{"warning probe-stale", "warning probe-stale", "warning probe-stale", "warning probe-stale"},
	}}
}

func healthCheckTrials() []trial {
	addFloatingIP := (*cloudtest.Cloud).AddFloatingIP
	switchPool := func(c *cloudtest.Cloud) {
		c.Shop().ExternalIDs["listener_http-listener"], c.Shop().VIPs["10.0.0.100:80"] = "80:pool_new", "10.0.0.13:80"
		c.Shop().ExternalIDs["pool_new"] = "member_new-1_10.0.0.13:80_app-subnet"
	}
	return []trial{{
		rule: checkMissing, given: addFloatingIP, nearMiss: all(), says: []string{"192.0.2.200:80"}, fix: plan.MonitorRecreate,
		fault: func(c *cloudtest.Cloud) { cloudtest.Drop(c.North.HealthChecks, "http-fip", &c.Shop().HealthChecks) },
	}, {
		rule: checkMissing, name: "shared pool",
		says: []string{"its own pool"}, nearMiss: func(c *cloudtest.Cloud) { c.AddPool("plain", 81, 8081) },
		fault: func(c *cloudtest.Cloud) {
			c.Shop().ExternalIDs["listener_second"], c.Shop().VIPs["10.0.0.100:81"] = "81:pool_http", c.Shop().VIPs["10.0.0.100:80"]
		},
	}, {
		rule: checkMisplaced, given: switchPool, fault: all(), nearMiss: func(c *cloudtest.Cloud) { c.Check("http").VIP = "" },
		want: []string{"critical check-misplaced"}, says: []string{"monitor recreate http", "10.0.0.13"}, fix: plan.MonitorRecreate,
	}, {
		rule: checkMalformed, given: addFloatingIP, fault: func(c *cloudtest.Cloud) { c.Check("http-fip").VIP = "192.0.2.200" },
		nearMiss: func(c *cloudtest.Cloud) { c.AddCheck("spare", "http", "") }, fix: plan.MonitorRecreate,
	}, {
		rule: checkBadOptions, fault: func(c *cloudtest.Cloud) { c.Check("http").Options["timeout"] = "<Unset>" },
		nearMiss: func(c *cloudtest.Cloud) { delete(c.Check("http").Options, "timeout") },
		says:     []string{"timeout"}, fix: plan.MonitorRecreate,
	}, {
		rule: checkIPv6, given: (*cloudtest.Cloud).AddIPv6, fault: release("22.12.0"), nearMiss: release("23.03.0"),
		says: []string{"[fd00::100]:8006", "has no backend left"},
	}, {
		rule: monitorLeftover, fault: setID("octavia:healthmonitors", `["http-monitor", "https-monitor", "gone"]`),
		nearMiss: oldProvider,
	}}
}
