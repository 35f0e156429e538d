package check

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/reach"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

func rowTrials() []trial {
	warning := func(rule *Rule) []string { return []string{"warning " + string(rule.Code)} }
	route := func(edit func(*row.Route)) change { return func(c *cloudtest.Cloud) { edit(c.Route("edge-a")) } }
	inside := func(edit func(*row.RouterPort)) change {
		return func(c *cloudtest.Cloud) { edit(c.Gateway("edge-dmz")) }
	}
	floating := func(edit func(*row.NAT)) change {
		return func(c *cloudtest.Cloud) {
			c.AddGateway("tenant", "tenant-a", "ext-a", 50, "gw1", "gw2")
			nat := row.NAT{Type: "dnat_and_snat", ExternalIP: "192.0.2.113", LogicalIP: "10.0.0.13", LogicalPort: "web3", ExternalIDs: row.NATIDs{FloatingIP: "fip"}}
			edit(&nat)
			c.AddNAT("tenant", nat)
		}
	}
	snat := func(subnet string) change {
		return func(c *cloudtest.Cloud) {
			c.AddGateway("tenant", "tenant-a", "ext-a", 50, "gw1", "gw2")
			c.AddNAT("tenant", row.NAT{Type: "snat", ExternalIP: "192.0.2.50", LogicalIP: subnet})
		}
	}
	noteInside := func(c *cloudtest.Cloud) { c.Note("edge-dmz", row.PortIDs{CIDRs: "10.0.1.1/24"}) }
	flat := func(physnet string) change {
		return func(c *cloudtest.Cloud) {
			for name, on := range map[string]string{"one": "physnet-c", "other": physnet} {
				c.AddNetwork(name, "203.0.113.0/24", on)
				c.Switch(name).ExternalIDs["neutron:provnet-network-type"] = "flat"
			}
		}
	}
	return []trial{{
		rule: routerRowDiffers, name: "no MAC", fault: inside(func(port *row.RouterPort) { port.MAC = "" }), nearMiss: all(), says: []string{"-c mac_address edge-dmz"},
	}, {
		rule: routerRowDiffers, name: "another MAC", want: warning(routerRowDiffers), nearMiss: all(), says: []string{cloudtest.MAC("edge-dmz")},
		given: func(c *cloudtest.Cloud) {
			c.AskForPorts()
			record := c.Networks["dmz"].Port("edge-dmz")
			record.MAC = cloudtest.MAC("edge-dmz")
		},
		fault: inside(func(port *row.RouterPort) { port.MAC = "fa:16:3e:00:00:99" }),
	}, {
		rule: routerRowDiffers, name: "another address", given: noteInside, nearMiss: all(), says: []string{`networks=["10.0.1.1/24"]`},
		fault: inside(func(port *row.RouterPort) { port.Networks = []string{"10.0.1.65/24"} }),
	}, {
		rule: routerRowDiffers, name: "a route table", says: []string{"options route_table"},
		fault: inside(func(port *row.RouterPort) { port.Options.RouteTable = "other" }),
	}, {
		rule: routerRowDiffers, name: "on another router", fault: inside(func(port *row.RouterPort) { port.ExternalIDs.Router = "tenant" }),
		nearMiss: inside(func(port *row.RouterPort) { port.ExternalIDs.Router = "neutron-edge" }), says: []string{"belongs to router tenant"},
	}, {
		rule: routerRowDiffers, name: "half a default route", given: useAPI, want: warning(routerRowDiffers), says: []string{`ip_prefix="0.0.0.0/0"`},
		fault: route(func(r *row.Route) { r.Prefix = "0.0.0.0/1" }),
	}, {
		rule: routerRowDiffers, name: "the other gateway's port", want: warning(routerRowDiffers), says: []string{"output_port=lrp-edge-a"},
		fault: route(func(r *row.Route) { r.OutputPort = "lrp-edge-b" }),
	}, {
		rule: routerRowDiffers, name: "a port range", fault: floating(func(nat *row.NAT) { nat.PortRange = "x" }),
		nearMiss: floating(func(nat *row.NAT) { nat.PortRange = "1024-2048" }),
	}, {
		rule: routerRowDiffers, name: "another port's address", fault: floating(func(nat *row.NAT) { nat.LogicalIP = "10.0.0.12" }), says: []string{`logical_ip="10.0.0.13"`},
	}, {
		rule: routerRowDiffers, name: "SNAT for another subnet", fault: snat("10.0.64.0/24"), nearMiss: snat("0.0.0.0/0"), want: warning(routerRowDiffers),
		says: []string{"lr-nat-add neutron-tenant snat 192.0.2.50 10.0.0.0/24"},
	}, {
		rule: routeWrong, name: "unlike the subnet's other routes", says: []string{"another router on that subnet"}, nearMiss: all(), fix: plan.RouterResync,
		given: func(c *cloudtest.Cloud) { c.AddPlain("one", 60, "gw1", "gw2"); c.AddPlain("two", 61, "gw2", "gw1") },
		fault: func(c *cloudtest.Cloud) { c.North.Routes[c.Router("two").Routes[0]].NextHop = "192.0.2.65" },
	}, {
		rule: networkDiffers, name: "two switches", want: warning(networkDiffers), says: []string{"two switches"},
		fault: func(c *cloudtest.Cloud) { cloudtest.Put(&c.North.Switches, "twin", row.Switch{Name: "neutron-app"}) },
	}, {
		rule: networkDiffers, name: "two flat networks", fault: flat("physnet-c"), nearMiss: flat("physnet-d"), want: slices.Repeat(warning(networkDiffers), 2),
	}, {
		rule: portDiffers, name: "not the noted address", fault: func(c *cloudtest.Cloud) { c.Note("web3", row.PortIDs{CIDRs: "10.0.0.130/24"}) },
		given:    func(c *cloudtest.Cloud) { c.Port("web3").Addresses = []string{cloudtest.MAC("web3") + " 10.0.9.13"} },
		nearMiss: func(c *cloudtest.Cloud) { c.Note("web3", row.PortIDs{CIDRs: "10.0.9.13/24"}) }, says: []string{"Neutron noted 10.0.0.130/24"},
	}, {
		rule: portDiffers, name: "a member's, on another switch", given: noteWeb1, nearMiss: all(), says: []string{"and on ext-a in OVN"},
		fault: func(c *cloudtest.Cloud) {
			app, moved := c.Switch("app"), c.Port("web1").UUID
			app.Ports = slices.DeleteFunc(slices.Clone(app.Ports), func(port row.UUID) bool { return port == moved })
			c.Switch("ext-a").Ports = append(c.Switch("ext-a").Ports, moved)
		},
	}}
}

func noteWeb1(c *cloudtest.Cloud) {
	c.Note("web1", row.PortIDs{CIDRs: "10.0.0.11/24", Network: "neutron-app"})
}

func TestAMissingRuleIsBlamedOnlyForWhatItWouldAdmit(t *testing.T) {
	c := cloudtest.Healthy()
	askForWeb3(c)
	c.Groups["web"].Rules = append(c.Groups["web"].Rules, api.GroupRule{Direction: "ingress", EtherType: "IPv4", Protocol: "udp", RemoteGroup: "web"})
	cloudtest.Get(c.North.PortGroups, "pg_web").ACLs = nil
	state := Look(c.Snapshot(), cloudtest.Start)
	for protocol, ports := range map[reach.Protocol]map[uint16]bool{reach.TCP: {22: true, 23: false}, reach.UDP: {22: false}} {
		for port, blamed := range ports {
			traced := reach.Trace(state.View(), reach.Question{
				From: reach.Origin{Network: "app", Port: "web1"}, Source: netip.MustParseAddr("10.0.0.11"),
				To: netip.AddrPortFrom(netip.MustParseAddr("10.0.0.13"), port), Protocol: protocol,
			})
			if traced.Verdict != reach.Dropped || (state.Report.Explain(traced.Cause) != nil) != blamed {
				t.Errorf("%s is %s, with the finding %v", protocol.Title(port), traced.Verdict, state.Report.Explain(traced.Cause))
			}
		}
	}
}

func TestAFileThatEndsWithAControllerBehindSaysSo(t *testing.T) {
	report := Look(cloudtest.Case(t, "system-id-changed"), cloudtest.Start).Report
	expect(t, report, "info chassis-down")
	if !strings.Contains(report.Findings[0].Remedy, "system-id") {
		t.Error(wording(report.Findings[0]))
	}
}
