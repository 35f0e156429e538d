package check

import (
	"slices"
	"testing"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/reach"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

// secureWeb3 puts web3, which no service uses, in the group web.
func secureWeb3(c *cloudtest.Cloud) {
	c.Secure("web", "web3")
	c.Note("web3", row.PortIDs{Network: "neutron-app", Groups: "web"})
	group := cloudtest.Get(c.North.PortGroups, "pg_web")
	cloudtest.Drop(c.North.ACLs, "inport == @pg_web && ip", &group.ACLs)
	c.Admit("web", "ip4 && ip4.src == 0.0.0.0/0 && tcp && tcp.dst == 22")
}

func askForWeb3(c *cloudtest.Cloud) {
	secureWeb3(c)
	c.AskForPorts()
	c.Groups["web"] = &api.GroupTree{ID: "web", Name: "web", Rules: []api.GroupRule{
		{Direction: "ingress", EtherType: "IPv4", Protocol: "6", Low: new(22), High: new(22)},
	}}
}

func web3Record(c *cloudtest.Cloud) *api.PortSettings { return c.Networks["app"].Port("web3") }

func leaveGroup(name string) change {
	return func(c *cloudtest.Cloud) { cloudtest.Get(c.North.PortGroups, name).Ports = nil }
}

func comparedTrials() []trial {
	return slices.Concat(networkTrials(), portTrials(), groupTrials(), linkTrials(), rowTrials())
}

func networkTrials() []trial {
	spare := func(kind string) change {
		return func(c *cloudtest.Cloud) {
			c.AddNetwork("spare", "203.0.113.0/24", "physnet-a")
			c.Switch("spare").ExternalIDs["neutron:provnet-network-type"] = kind
		}
	}
	noLocalnet := func(c *cloudtest.Cloud) { c.DropPort("spare", "provnet-spare") }
	askVLAN := func(c *cloudtest.Cloud) {
		c.AskForPorts()
		c.Networks["spare"].Segments[0] = api.Segment{Type: "vlan", Physnet: "physnet-a", Tag: 12}
	}
	tag := func(number int) change {
		return func(c *cloudtest.Cloud) { c.North.PortDetails[c.Port("provnet-spare").UUID].Tag = &number }
	}
	askNetwork := func(port api.ID) change {
		return func(c *cloudtest.Cloud) {
			c.AskForPorts()
			c.Networks["lost"] = &api.NetworkTree{ID: "lost", Name: "lost", Ports: []api.PortSettings{{ID: port}}}
		}
	}
	return []trial{{
		rule: networkDiffers, name: "no localnet port", fault: all(spare("flat"), noLocalnet), nearMiss: all(spare("geneve"), noLocalnet),
		says: []string{"ovn-nbctl lsp-add neutron-spare provnet-spare", "openstack network show"},
	}, {
		rule: networkDiffers, name: "disabled", given: spare("flat"), fault: func(c *cloudtest.Cloud) { c.Port("provnet-spare").Enabled = new(false) },
		says: []string{"enabled=true"},
	}, {
		rule: networkDiffers, name: "flat, and tagged", fault: all(spare("flat"), tag(12)), nearMiss: all(spare("vlan"), tag(12)),
	}, {
		rule: networkDiffers, name: "another VLAN", given: all(spare("vlan"), askVLAN), fault: tag(13), nearMiss: tag(12),
		says: []string{"on physnet-a VLAN 12 in Neutron, and on physnet-a VLAN 13 in OVN", "options:network_name=physnet-a tag=12"},
	}, {
		rule: networkDiffers, name: "a tenant sees no segment", given: all(spare("vlan"), askVLAN, tag(13)), fault: all(),
		nearMiss: func(c *cloudtest.Cloud) { c.Networks["spare"].Segments = nil },
	}, {
		rule: networkDiffers, name: "no switch, unless each segment has one", fault: askNetwork("far"), nearMiss: askNetwork("web3"), says: []string{"db-sync"},
	}}
}

func portTrials() []trial {
	web3 := func(edit func(*row.SwitchPort)) change { return func(c *cloudtest.Cloud) { edit(c.Port("web3")) } }
	record := func(edit func(*api.PortSettings)) change { return func(c *cloudtest.Cloud) { edit(web3Record(c)) } }
	disable := web3(func(port *row.SwitchPort) { port.Enabled = new(false) })
	request := func(host string) change {
		return web3(func(port *row.SwitchPort) { port.Up, port.Options.Chassis = new(false), host })
	}
	pair := func(address string) change {
		return web3(func(port *row.SwitchPort) { port.PortSecurity = []string{port.Addresses[0] + " " + address} })
	}
	askPair := record(func(port *api.PortSettings) { port.Pairs = []api.Pair{{MAC: port.MAC, Address: "10.9.0.0/16"}} })
	reserve := func(c *cloudtest.Cloud) {
		secureWeb3(c)
		c.AddPort("app", "shared", "10.0.0.50")
		c.Port("shared").Up = new(false)
	}
	virtual := func(parents string) change {
		return func(c *cloudtest.Cloud) {
			c.Detail("shared", row.PortDetail{Type: "virtual", Options: map[string]string{"virtual-ip": "10.0.0.50", "virtual-parents": parents}})
		}
	}
	float := func(c *cloudtest.Cloud) {
		c.AddGateway("tenant", "tenant-a", "ext-a", 50, "gw1", "gw2")
		c.AddNAT("tenant", row.NAT{Type: "dnat_and_snat", ExternalIP: "192.0.2.150", LogicalIP: "10.0.0.50", LogicalPort: "shared"})
	}
	warning := func(rule *Rule) []string { return []string{"warning " + string(rule.Code)} }
	return []trial{{
		rule: portDiffers, name: "only in Neutron", given: all(askForWeb3, record(func(port *api.PortSettings) { port.Device = "server" })),
		fault: func(c *cloudtest.Cloud) { c.DropPort("app", "web3") }, nearMiss: all(), says: []string{"ovn-nbctl lsp-add neutron-app web3 && openstack port set"},
	}, {
		rule: portDiffers, name: "only in OVN", want: warning(portDiffers), fault: all(), nearMiss: asTenant, says: []string{"lsp-del"},
		given: all(askForWeb3, func(c *cloudtest.Cloud) {
			c.Networks["app"].Ports = slices.DeleteFunc(c.Networks["app"].Ports, func(port api.PortSettings) bool { return port.ID == "web3" })
		}),
	}, {
		rule: portDiffers, name: "disabled", given: all(askForWeb3, disable), fault: all(), nearMiss: record(func(port *api.PortSettings) { port.Enabled = false }),
		says: []string{"state enabled in Neutron, and disabled in OVN", "lsp-set-enabled"},
	}, {
		rule: portDiffers, name: "a lost pair", given: all(askForWeb3, askPair), fault: all(), nearMiss: pair("10.9.0.0/16"), says: []string{"lsp-set-port-security"},
	}, {
		rule: portDiffers, name: "a pair too many", given: askForWeb3, fault: pair("10.9.0.0/16"), want: warning(portDiffers),
	}, {
		rule: portDiffers, name: "another type", given: askForWeb3, fault: web3(func(port *row.SwitchPort) { port.Type = "localport" }), says: []string{"lsp-set-type"},
	}, {
		rule: portDiffers, name: "columns that disagree", given: secureWeb3, nearMiss: pair("10.9.0.0/16"),
		fault: web3(func(port *row.SwitchPort) { port.Addresses = []string{cloudtest.MAC("web3") + " 10.0.0.99"} }),
		says:  []string{"openstack port set --disable web3 && openstack port set --enable web3"},
	}, {
		rule: portDiffers, name: "no address", given: secureWeb3, fault: web3(func(port *row.SwitchPort) { port.Addresses = nil }), nearMiss: (*cloudtest.Cloud).AddVIPPort,
	}, {
		rule: portNotVirtual, name: "a parent is missing", given: all(reserve, pair("10.0.0.50")), fault: virtual("other"), nearMiss: virtual("gone,web3"),
		want: warning(portNotVirtual), says: []string{`options:virtual-parents="web3"`},
	}, {
		rule: portNotVirtual, name: "a range", given: all(reserve, pair("10.0.0.48/29")), fault: float, nearMiss: all(),
		says: []string{"openstack port set --allowed-address ip-address=10.0.0.50 web3"},
	}, {
		rule: portBindingFailed, name: "no such host", fault: request("node1.old"), nearMiss: request("node1.example,elsewhere"),
		says: []string{"chassis node1 has the hostname node1.example", "external_ids:hostname=node1.old"},
	}, {
		rule: portBindingFailed, name: "failed", nearMiss: record(func(port *api.PortSettings) { port.NIC = "baremetal" }), fault: all(),
		given: all(askForWeb3, request("node1.example"), record(func(port *api.PortSettings) { port.Binding, port.Host = "binding_failed", "node1.example" })),
	}}
}

func groupTrials() []trial {
	dropGroup := func(name string) change { return func(c *cloudtest.Cloud) { cloudtest.Drop(c.North.PortGroups, name) } }
	wipe := func(names ...string) change {
		return func(c *cloudtest.Cloud) {
			for _, name := range names {
				cloudtest.Get(c.North.PortGroups, name).ACLs = nil
			}
		}
	}
	noGroups := func(c *cloudtest.Cloud) { c.Note("web3", row.PortIDs{}) }
	return []trial{{
		rule: groupDiffers, name: "no port group", given: all(secureWeb3, dropGroup("pg_web")), fault: all(), nearMiss: noGroups, says: []string{"db-sync"},
	}, {
		rule: groupDiffers, name: "no port group, with its record", given: askForWeb3, fault: dropGroup("pg_web"),
		says: []string{"ovn-nbctl pg-add pg_web", "acl-add pg_web to-lport 1002 'outport == @pg_web && ip4 && tcp && tcp.dst == 22' allow-related && ovn-nbctl add Port_Group pg_web ports"},
	}, {
		rule: groupDiffers, name: "a lost member", given: secureWeb3, fault: leaveGroup("pg_web"), says: []string{"ovn-nbctl add Port_Group pg_web ports"},
	}, {
		rule: groupDiffers, name: "a lost rule", given: all(askForWeb3, wipe("pg_web")), fault: all(), nearMiss: func(c *cloudtest.Cloud) { clear(c.Groups) },
		says: []string{"ingress TCP 22 from anywhere"},
	}, {
		rule: groupDiffers, name: "a lost address set", given: all(secureWeb3, func(c *cloudtest.Cloud) { c.Admit("web", "ip4 && ip4.src == $ag_1_ip4") }), fault: all(),
		nearMiss: func(c *cloudtest.Cloud) { cloudtest.Put(&c.North.AddressSets, "set", row.AddressSet{Name: "ag_1_ip4"}) },
	}, {
		rule: groupNotEnforced, name: "a rule too many", given: askForWeb3, fault: func(c *cloudtest.Cloud) { c.Admit("web", "ip4 && udp") },
		nearMiss: func(c *cloudtest.Cloud) { c.AddACL("pg_web", reach.Ingress, 1001, reach.Drop, "ip") }, // as for a group that is logged
		says:     []string{"ovn-nbctl remove Port_Group pg_web acls"},
	}, {
		rule: groupNotEnforced, name: "not of Neutron's shape", given: secureWeb3, says: []string{"priority 2000"},
		fault:    func(c *cloudtest.Cloud) { c.AddACL("pg_web", reach.Ingress, 2000, reach.AllowRelated, "ip4") },
		nearMiss: func(c *cloudtest.Cloud) { c.AddACL("pg_web", reach.Ingress, 1001, reach.Drop, "ip") },
	}, {
		rule: groupNotEnforced, name: "a member too many", given: all(askForWeb3, func(c *cloudtest.Cloud) { web3Record(c).Groups = nil }), fault: all(),
		nearMiss: func(c *cloudtest.Cloud) { clear(c.Groups) }, // it may be a firewall's
	}, {
		rule: groupNotEnforced, name: "outside the drop", given: secureWeb3, fault: leaveGroup(reach.DropGroup), nearMiss: all(),
		says: []string{"ovn-nbctl add Port_Group neutron_pg_drop ports"},
	}, {
		rule: groupNotEnforced, name: "no drop group", given: secureWeb3, fault: dropGroup(reach.DropGroup),
	}, {
		rule: groupNotEnforced, name: "no drop", given: secureWeb3, fault: wipe(reach.DropGroup), nearMiss: wipe("pg_web"),
		says: []string{"acl-add neutron_pg_drop to-lport 1001"},
	}, {
		rule: groupNotEnforced, name: "no ACL at all", given: secureWeb3, fault: wipe(reach.DropGroup, "pg_web"), says: []string{"db-sync"},
	}}
}

func linkTrials() []trial {
	disable := func(c *cloudtest.Cloud) { c.Port("edge-dmz").Enabled = new(false) }
	return []trial{{
		rule: routerPortUnlinked, name: "disabled", given: disable, fault: all(), says: []string{"interface dmz 10.0.1.1 has its switch port disabled"},
		nearMiss: func(c *cloudtest.Cloud) { c.Port("edge-dmz").Enabled = new(true) },
	}, {
		rule: routerPortUnlinked, name: "a gateway", fault: func(c *cloudtest.Cloud) { c.Port("edge-a").Options.RouterPort = "" }, fix: plan.RouterResync,
	}, {
		rule: routerPortUnlinked, name: "an interface", fault: func(c *cloudtest.Cloud) { c.Port("edge-dmz").Type = "" }, says: []string{"type=router"},
	}, {
		rule: routerPortUnlinked, name: "no switch port", fault: func(c *cloudtest.Cloud) { c.DropPort("dmz", "edge-dmz") }, says: []string{"lsp-add neutron-dmz"},
	}}
}

func TestAPortThatHasChangedSinceItWasReadIsNoFault(t *testing.T) {
	c, judge := cloudtest.Healthy(), NewJudge()
	askForWeb3(c)
	feed := cloudtest.NewFeed(c)
	at := func(seconds time.Duration) time.Time { return cloudtest.Start.Add(seconds * time.Second) }
	expect(t, judge.Check(feed.Snapshot(at(0)), at(0)).Report)
	c.Port("web3").Enabled = new(false)
	judge.Check(feed.Snapshot(at(10)), at(10))
	expect(t, judge.Check(feed.Snapshot(at(100)), at(100)).Report)
	expect(t, judge.Check(feed.Reread(at(101)), at(101)).Report, "critical port-differs")
	web3Record(c).Enabled = false
	expect(t, judge.Check(feed.Reread(at(102)), at(102)).Report)
}

func TestARouterPortThatNeutronHasDisabledIsAsAsked(t *testing.T) {
	report := settled(useAPI, func(c *cloudtest.Cloud) {
		c.Port("edge-dmz").Enabled, c.Routers["edge"].InterfacePorts[0].Enabled = new(false), new(false)
	})
	if slices.ContainsFunc(report.Findings, func(f *Finding) bool { return f.StandsFor(routerPortUnlinked.Code) }) {
		t.Errorf("found %q", briefly(report.Findings))
	}
}
