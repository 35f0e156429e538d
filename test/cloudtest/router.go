package cloudtest

import (
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Router returns a router's row.
func (c *Cloud) Router(name string) *row.Router { return Get(c.North.Routers, name) }

// Gateway returns a gateway's router port, such as Gateway("edge-a").
func (c *Cloud) Gateway(name string) *row.RouterPort { return Get(c.North.RouterPorts, name) }

// Route returns a gateway's default route.
func (c *Cloud) Route(gateway string) *row.Route { return Get(c.North.Routes, gateway) }

// AddRouter adds a router with no ports.
func (c *Cloud) AddRouter(name string) {
	Put(&c.North.Routers, name, row.Router{
		Name: "neutron-" + name, Options: map[string]string{}, ExternalIDs: map[string]string{"neutron:router_name": name},
	})
	c.Routers[api.ID(name)] = &api.RouterTree{Router: api.Router{ID: api.ID(name), Name: text.Name(name), Project: "demo", Enabled: true}}
}

func (c *Cloud) subnet(network string) api.Subnet {
	return c.Directory.Subnets[slices.IndexFunc(c.Directory.Subnets, func(subnet api.Subnet) bool { return subnet.Network == api.ID(network) })]
}

func (c *Cloud) addRouterPort(router, name, network string, address netip.Addr, external string) {
	subnet := c.subnet(network)
	c.Router(router).Ports = append(c.Router(router).Ports, Put(&c.North.RouterPorts, name, row.RouterPort{
		Name: "lrp-" + name, MAC: MAC(name), Networks: []string{netip.PrefixFrom(address, subnet.CIDR.Bits()).String()},
		ExternalIDs: row.RouterPortIDs{
			IsGateway: external, Network: "neutron-" + network, Subnets: string(subnet.ID),
		},
	}))
	c.AddPort(network, name, "")
	peer := c.Port(name)
	peer.Type, peer.Addresses, peer.Options.RouterPort = "router", []string{"router"}, "lrp-"+name
}

// AddInterface adds the port ROUTER-NETWORK.
func (c *Cloud) AddInterface(router, network string) {
	c.addRouterPort(router, router+"-"+network, network, c.subnet(network).Gateway, "False")
	tree, subnet := c.Routers[api.ID(router)], c.subnet(network)
	tree.InterfacePorts = append(tree.InterfacePorts, api.Port{
		ID: api.ID(router + "-" + network), Network: subnet.Network, FixedIPs: []api.FixedIP{{Subnet: subnet.ID, Address: subnet.Gateway}},
	})
}

// AddMultihomed adds a router like edge, whose gateways' addresses end in host.
func (c *Cloud) AddMultihomed(name string, host byte) {
	c.AddRouter(name)
	c.AddGateway(name, name+"-a", "ext-a", host, "gw1", "gw2")
	c.AddGateway(name, name+"-b", "ext-b", host, "gw2", "gw1")
}

// AddGateway adds a gateway with a default route and a BFD session that is up, and turns ECMP and BFD on.
func (c *Cloud) AddGateway(router, name, network string, host byte, chassis ...string) {
	subnet, port := c.subnet(network), "lrp-"+name
	octets := subnet.Gateway.As4()
	octets[3] = host
	address, peer := netip.AddrFrom4(octets), subnet.Gateway.String()
	c.addRouterPort(router, name, network, address, "True")
	c.Place(name, chassis...)
	c.Router(router).Routes = append(c.Router(router).Routes, Put(&c.North.Routes, name, row.Route{
		Prefix: "0.0.0.0/0", NextHop: peer, OutputPort: port,
		BFD:         Put(&c.North.BFDs, name, row.BFD{Port: port, Peer: peer, Status: "up"}),
		ExternalIDs: map[string]string{"neutron:is_ext_gw": "true", "neutron:subnet_id": string(subnet.ID)},
	}))
	Put(&c.South.Sessions, name, row.Session{Port: port, Peer: peer, Status: "up", MinTx: 1000, MinRx: 1000, Multiplier: 5})

	tree, ips := c.Routers[api.ID(router)], []api.FixedIP{{Subnet: subnet.ID, Address: address}}
	tree.ECMP, tree.BFD = true, true
	tree.Gateways = append(tree.Gateways, api.Gateway{Network: subnet.Network, FixedIPs: ips})
	tree.GatewayPorts = append(tree.GatewayPorts, api.Port{ID: api.ID(name), Network: subnet.Network, FixedIPs: slices.Clone(ips)})
	if tree.First == nil {
		tree.First = &api.Gateway{Network: subnet.Network, FixedIPs: slices.Clone(ips), SNAT: new(false)}
	}
}

// Place gives a gateway these chassis, best first, and makes the first one active.
func (c *Cloud) Place(gateway string, chassis ...string) {
	port := c.Gateway(gateway)
	for _, id := range port.GatewayChassis {
		delete(c.North.GatewayChassis, id)
	}
	port.GatewayChassis, port.Status = nil, nil
	binding := row.Binding{Port: "cr-" + port.Name}
	for place, name := range chassis {
		rank := row.RankedChassis{Chassis: name, Priority: len(chassis) - place}
		port.GatewayChassis = append(port.GatewayChassis, Put(&c.North.GatewayChassis, gateway+" "+name, rank))
	}
	if len(chassis) > 0 && Get(c.South.Chassis, chassis[0]) != nil {
		binding.Chassis, port.Status = IDOf(c.South.Chassis, chassis[0]), map[string]string{"hosting-chassis": chassis[0]}
	}
	Put(&c.South.Bindings, gateway, binding)
}

// SetBFD sets the status of a gateway's session in both databases.
func (c *Cloud) SetBFD(gateway, status string) {
	Get(c.North.BFDs, gateway).Status, Get(c.South.Sessions, gateway).Status = status, status
}

// DropBFD deletes a gateway's session, which clears its route's reference.
func (c *Cloud) DropBFD(gateway string) {
	Drop(c.North.BFDs, gateway)
	Drop(c.South.Sessions, gateway)
	if route := c.Route(gateway); route != nil {
		route.BFD = row.UUID{}
	}
}

// DropRoute deletes a gateway's default route and its session.
func (c *Cloud) DropRoute(router, gateway string) {
	c.DropBFD(gateway)
	Drop(c.North.Routes, gateway, &c.Router(router).Routes)
}

// AddNAT gives a router a NAT row.
func (c *Cloud) AddNAT(router string, nat row.NAT) {
	c.Router(router).NATs = append(c.Router(router).NATs, Put(&c.North.NATs, router+" "+nat.ExternalIP, nat))
}
