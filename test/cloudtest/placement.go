package cloudtest

import (
	"strings"

	"ovnsight/ovn/row"
)

// Claim binds a gateway to a chassis, whatever its list says.
func (c *Cloud) Claim(gateway, chassis string) {
	Get(c.South.Bindings, gateway).Chassis = IDOf(c.South.Chassis, chassis)
}

// AddPlain adds a router with the one gateway NAME-a, on ext-a, and no BFD.
func (c *Cloud) AddPlain(name string, host byte, chassis ...string) {
	c.AddRouter(name)
	c.AddGateway(name, name+"-a", "ext-a", host, chassis...)
	c.DropBFD(name + "-a")
	c.Route(name + "-a").OutputPort = ""
	for id, tree := range c.Routers {
		if string(id) == name {
			tree.ECMP, tree.BFD = false, false
		}
	}
}

func (c *Cloud) addGroup(name string, ids map[string]string, chassis []string) row.UUID {
	group := row.ChassisGroup{Name: "neutron-" + name, ExternalIDs: ids}
	for place, member := range chassis {
		rank := row.RankedChassis{Chassis: member, Priority: len(chassis) - place}
		group.Members = append(group.Members, Put(&c.North.GroupChassis, name+" "+member, rank))
	}
	return Put(&c.North.ChassisGroups, name, group)
}

// Group places all of a router's gateways with one HA_Chassis_Group, as 2026.2 does.
func (c *Cloud) Group(router string, chassis ...string) {
	group := c.addGroup(router, map[string]string{"neutron:router_id": router}, chassis)
	for _, id := range c.Router(router).Ports {
		if port := c.North.RouterPorts[id]; port.ExternalIDs["neutron:is_ext_gw"] == "True" {
			gateway := strings.TrimPrefix(port.Name, "lrp-")
			c.Place(gateway)
			c.Claim(gateway, chassis[0])
			port.ChassisGroup = group
		}
	}
}

// AddExternalPort adds a bare-metal port, whose network's group has these chassis and follows the router, if one is named.
func (c *Cloud) AddExternalPort(network, name, router string, chassis ...string) {
	c.AddPort(network, name, "")
	Get(c.North.SwitchPorts, name).Type = "external"
	c.Detail(name, row.PortDetail{
		Type: "external", ExternalIDs: map[string]string{"neutron:port_name": name, "neutron:project_id": "demo"},
		ChassisGroup: c.addGroup(network, map[string]string{"neutron:network_id": network, "neutron:router_id": router}, chassis),
	})
	Put(&c.South.PortBindings, name, row.PortBinding{Port: name, Chassis: IDOf(c.South.Chassis, chassis[0]), Up: new(true)})
}
