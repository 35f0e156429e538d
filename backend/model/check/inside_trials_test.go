package check

import (
	"net/netip"

	"ovnsight/backend/model/api"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

func insideDriftTrials() []trial {
	edge := func(c *cloudtest.Cloud) *api.RouterTree { return c.Routers["edge"] }
	server := func(c *cloudtest.Cloud) { c.AddPort("dmz", "server", "fa:16:3e:00:01:09 10.0.1.9") }
	askFloatingIP := func(fixed string) change {
		return func(c *cloudtest.Cloud) {
			edge(c).FloatingIPs = []api.FloatingIP{{Address: netip.MustParseAddr("192.0.2.50"), Port: "server", FixedAddress: netip.MustParseAddr(fixed)}}
		}
	}
	runFloatingIP := func(c *cloudtest.Cloud) {
		c.AddNAT("edge", row.NAT{Type: "dnat_and_snat", ExternalIP: "192.0.2.50", LogicalIP: "10.0.1.9"})
	}
	runRoute := func(ids map[string]string) change {
		return func(c *cloudtest.Cloud) {
			c.Router("edge").Routes = append(c.Router("edge").Routes,
				cloudtest.Put(&c.North.Routes, "extra", row.Route{Prefix: "10.9.0.0/16", NextHop: "10.0.1.9", ExternalIDs: ids}))
		}
	}
	dropInterface := func(c *cloudtest.Cloud) {
		cloudtest.Drop(c.North.RouterPorts, "edge-dmz", &c.Router("edge").Ports)
		c.DropPort("dmz", "edge-dmz")
	}
	given := all(useAPI, server)
	return []trial{{
		rule: floatingIPNotInOVN, name: "no row", given: all(given, askFloatingIP("10.0.1.9")), fault: all(), nearMiss: runFloatingIP,
		says: []string{"openstack floating ip set --port server --fixed-ip-address 10.0.1.9 192.0.2.50"},
	}, {
		rule: floatingIPNotInOVN, name: "another server", given: given, fault: all(askFloatingIP("10.0.1.8"), runFloatingIP),
		nearMiss: all(askFloatingIP("10.0.1.8"), func(c *cloudtest.Cloud) { edge(c).FloatingIPs[0].Port = "" }),
		says:     []string{"10.0.1.8 in Neutron and to 10.0.1.9 in OVN"},
	}, {
		rule: floatingIPNotInAPI, given: all(given, runFloatingIP), fault: all(), nearMiss: asTenant,
		says: []string{"ovn-nbctl lr-nat-del neutron-edge dnat_and_snat 192.0.2.50"},
	}, {
		rule: interfaceNotInOVN, given: useAPI, says: []string{"dmz 10.0.1.1"},
		fault: dropInterface, nearMiss: all(dropInterface, func(c *cloudtest.Cloud) { edge(c).InterfacePorts = nil }),
	}, {
		rule: interfaceNotInAPI, given: all(useAPI, func(c *cloudtest.Cloud) { edge(c).InterfacePorts = nil }), fault: all(), nearMiss: asTenant,
	}, {
		rule: routeNotInAPI, name: "asked for", given: all(given, runRoute(nil)), fault: all(),
		nearMiss: func(c *cloudtest.Cloud) {
			edge(c).Routes = []api.Route{{Destination: netip.MustParsePrefix("10.9.0.0/16"), NextHop: netip.MustParseAddr("10.0.1.9")}}
		},
		says: []string{"--route destination=10.9.0.0/16,gateway=10.0.1.9"},
	}, {
		rule: routeNotInAPI, name: "the interconnect's", given: given, fault: runRoute(nil), nearMiss: runRoute(map[string]string{"ic-learned-route": "x"}),
	}}
}
