package cloudtest

import (
	"fmt"
	"slices"

	"ovnsight/backend/model/reach"
	"ovnsight/ovn/row"
)

func (c *Cloud) portGroup(name string) *row.PortGroup {
	if Get(c.North.PortGroups, name) == nil {
		Put(&c.North.PortGroups, name, row.PortGroup{Name: name})
	}
	return Get(c.North.PortGroups, name)
}

// AddACL gives a port group a rule about its own ports.
func (c *Cloud) AddACL(portGroup string, direction reach.Direction, priority int, action reach.Action, match string) {
	field := map[reach.Direction]string{reach.Ingress: "outport", reach.Egress: "inport"}[direction]
	acl := row.ACL{Direction: string(direction), Priority: priority, Action: string(action), Match: fmt.Sprintf("%s == @%s && %s", field, portGroup, match)}
	if id, group := Put(&c.North.ACLs, acl.Match, acl), c.portGroup(portGroup); !slices.Contains(group.ACLs, id) {
		group.ACLs = append(group.ACLs, id)
	}
}

// Secure puts ports in a security group, as Neutron does. The group lets everything out, and nothing in until Admit.
func (c *Cloud) Secure(group string, ports ...string) {
	c.AddACL(reach.DropGroup, reach.Ingress, 1001, reach.Drop, "ip")
	c.AddACL(reach.DropGroup, reach.Egress, 1001, reach.Drop, "ip")
	c.AddACL("pg_"+group, reach.Egress, 1002, reach.AllowRelated, "ip")
	for _, name := range ports {
		c.Port(name).PortSecurity = c.Port(name).Addresses
		for _, holder := range []*row.PortGroup{c.portGroup(reach.DropGroup), c.portGroup("pg_" + group)} {
			if !slices.Contains(holder.Ports, c.Port(name).UUID) {
				holder.Ports = append(holder.Ports, c.Port(name).UUID)
			}
		}
	}
}

// Admit gives a security group an ingress rule, such as "ip4 && tcp && tcp.dst == 8080".
func (c *Cloud) Admit(group, match string) {
	c.AddACL("pg_"+group, reach.Ingress, 1002, reach.AllowRelated, match)
}

// AddVIPPort gives shop's VIP the port vip-port, which lists no address and is bound nowhere.
func (c *Cloud) AddVIPPort() {
	c.AddPort("app", "vip-port", "10.0.0.100")
	port := c.Port("vip-port")
	port.PortSecurity, port.Addresses, port.Up = port.Addresses, nil, new(false)
	c.Shop().ExternalIDs["neutron:vip_port_id"] = "vip-port"
}

// Publish gives router tenant the gateway tenant-a, and shop a floating IP on it.
func (c *Cloud) Publish() {
	c.AddVIPPort()
	c.AddGateway("tenant", "tenant-a", "ext-a", 50, "gw1", "gw2")
	c.AddFloatingIP()
	c.AddNAT("tenant", row.NAT{Type: "snat", ExternalIP: "192.0.2.50", LogicalIP: "10.0.0.0/24"})
	c.AddNAT("tenant", row.NAT{Type: "dnat_and_snat", ExternalIP: "192.0.2.200", LogicalIP: "10.0.0.100", LogicalPort: "vip-port"})
}

// AddRoute gives a router an extra route, in OVN only.
func (c *Cloud) AddRoute(router, prefix, nextHop string) {
	c.Router(router).Routes = append(c.Router(router).Routes, Put(&c.North.Routes, router+" "+prefix, row.Route{Prefix: prefix, NextHop: nextHop}))
}

// Learn gives a router port a MAC binding.
func (c *Cloud) Learn(routerPort, address, mac string) {
	Put(&c.South.MACBindings, routerPort+" "+address, row.MACBinding{Port: "lrp-" + routerPort, IP: address, MAC: mac})
}
