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
		if port := c.North.RouterPorts[id]; port.ExternalIDs.IsGateway == "True" {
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
		Type: "external", ExternalIDs: row.PortIDs{Name: name, Project: "demo"},
		ChassisGroup: c.addGroup(network, map[string]string{"neutron:network_id": network, "neutron:router_id": router}, chassis),
	})
	Put(&c.South.PortBindings, name, row.PortBinding{Port: name, Chassis: IDOf(c.South.Chassis, chassis[0]), Up: new(true)})
}

// SetPriorities does what the write would.
func (c *Cloud) SetPriorities(write row.SetPriorities) {
	var table *row.Table[row.RankedChassis]
	var members *[]row.UUID
	var name string
	if write.Group != nil {
		table, members, name = &c.North.GroupChassis, &c.North.ChassisGroups[write.Group.UUID].Members, write.Group.Name
	} else {
		table, members, name = &c.North.GatewayChassis, &c.North.RouterPorts[write.Port.UUID].GatewayChassis, write.Port.Name
	}
	for _, id := range *members {
		delete(*table, id)
	}
	*members = nil
	for chassis, priority := range write.Want {
		*members = append(*members, Put(table, name+" "+chassis, row.RankedChassis{Chassis: chassis, Priority: priority}))
	}
}

// Elect gives each gateway and external port to the highest of its chassis that is registered, as OVN does.
func (c *Cloud) Elect() {
	highest := func(table row.Table[row.RankedChassis], members []row.UUID) (winner row.UUID) {
		priority := -1
		for _, id := range members {
			if chassis := Get(c.South.Chassis, table[id].Chassis); chassis != nil && table[id].Priority > priority {
				winner, priority = chassis.UUID, table[id].Priority
			}
		}
		return winner
	}
	for _, port := range c.North.RouterPorts {
		binding := Get(c.South.Bindings, strings.TrimPrefix(port.Name, "lrp-"))
		if group := c.North.ChassisGroups[port.ChassisGroup]; group != nil {
			binding.Chassis = highest(c.North.GroupChassis, group.Members)
		} else if binding != nil {
			binding.Chassis = highest(c.North.GatewayChassis, port.GatewayChassis)
		}
	}
	for id, detail := range c.North.PortDetails {
		if group := c.North.ChassisGroups[detail.ChassisGroup]; group != nil {
			Get(c.South.PortBindings, c.North.SwitchPorts[id].Name).Chassis = highest(c.North.GroupChassis, group.Members)
		}
	}
}
