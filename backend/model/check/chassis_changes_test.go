package check

import (
	"net/netip"

	"ovnsight/backend/model/api"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

func claim(gateway, chassis string) change {
	return func(c *cloudtest.Cloud) { c.Claim(gateway, chassis) }
}

func fallBehind(chassis ...string) change {
	return func(c *cloudtest.Cloud) {
		for _, name := range chassis {
			cloudtest.Get(c.South.Heartbeats, name).Sequence = 1
		}
	}
}

func addPlain(c *cloudtest.Cloud) { c.AddPlain("plain", 50, "gw2", "gw1") }

func floatOnPlain(c *cloudtest.Cloud) {
	c.Gateway("edge-a").ExternalIDs.Router = "edge"
	c.AddNetwork("pub", "10.0.4.0/24", "")
	c.AddInterface("plain", "pub")
	c.AddPort("pub", "pub1", "10.0.4.11")
	c.AddNAT("plain", row.NAT{Type: "dnat_and_snat", ExternalIP: "192.0.2.111", LogicalIP: "10.0.4.11"})
}

func groupEdge(c *cloudtest.Cloud) { c.Group("edge", "gw1", "gw2") }

func addBareMetal(chassis ...string) change {
	return func(c *cloudtest.Cloud) { c.AddExternalPort("dmz", "metal", "edge", chassis...) }
}

// bindMembers is an OVN before 24.03, where only the ports' bindings say which chassis probes.
func bindMembers(c *cloudtest.Cloud) {
	for _, probe := range c.South.Probes {
		probe.Chassis = ""
		cloudtest.Put(&c.South.PortBindings, probe.SwitchPort, row.PortBinding{
			Port: probe.SwitchPort, Chassis: cloudtest.IDOf(c.South.Chassis, "node1"), Up: new(true),
		})
	}
}

func addIPv6Gateway(nextHop string) change {
	return func(c *cloudtest.Cloud) {
		address := api.FixedIP{Subnet: "ext-a-6", Address: netip.MustParseAddr("2001:db8::39")}
		c.Directory.Subnets = append(c.Directory.Subnets, api.Subnet{
			ID: address.Subnet, Network: "ext-a", CIDR: netip.MustParsePrefix("2001:db8::/64"), Gateway: netip.MustParseAddr(nextHop),
		})
		port, tree := c.Gateway("edge-a"), c.Routers["edge"]
		port.Networks = append(port.Networks, "2001:db8::39/64")
		port.ExternalIDs.Subnets += " ext-a-6"
		tree.GatewayPorts[0].FixedIPs, tree.BFD = append(tree.GatewayPorts[0].FixedIPs, address), false
		for _, gateway := range []string{"edge-a", "edge-b"} {
			c.DropBFD(gateway)
			c.Route(gateway).OutputPort = ""
		}
		c.Router("edge").Routes = append(c.Router("edge").Routes, cloudtest.Put(&c.North.Routes, "six", row.Route{
			Prefix: "::/0", NextHop: nextHop, ExternalIDs: map[string]string{"neutron:is_ext_gw": "true", "neutron:subnet_id": "ext-a-6"},
		}))
	}
}

// addSegment makes ext-a a routed network, whose second segment is on a physical network that no chassis has.
func addSegment(c *cloudtest.Cloud) {
	c.AddPort("ext-a", "provnet-far", "")
	c.Detail("provnet-far", row.PortDetail{Type: "localnet", Options: map[string]string{"network_name": "physnet-far"}})
	for i := range c.Directory.Subnets {
		if subnet := &c.Directory.Subnets[i]; subnet.Network == "ext-a" {
			subnet.Segment = "ext-a"
		}
	}
}

func moveWeb2(c *cloudtest.Cloud) {
	c.AddChassis("node2", "")
	cloudtest.Get(c.South.PortBindings, "web2").Chassis = cloudtest.IDOf(c.South.Chassis, "node2")
}

func web2Offline(c *cloudtest.Cloud) {
	for _, probe := range c.South.Probes {
		if probe.SwitchPort == "web2" {
			probe.Status = "offline"
		}
	}
}
