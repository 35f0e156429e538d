package reach_test

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"go4.org/netipx"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

var (
	ip       = netip.MustParseAddr
	cidr     = netip.MustParsePrefix
	endpoint = netip.MustParseAddrPort
)

// fake is a reach.Cloud made of maps. Whatever it has no entry for is up. Ids and names are the same words.
type fake struct {
	blind     string
	switches  map[api.ID]*reach.Switch
	ports     map[api.ID]*reach.Port
	owners    map[place][]*reach.Port
	groups    map[string]*reach.Group
	sets      map[string]*netipx.IPSet
	routers   map[api.ID]*reach.Router
	gateways  map[api.ID][]*reach.Router
	balancers map[api.ID][]*reach.Balancer
	// hosts is by switch port or router port.
	hosts    map[api.ID]reach.Host
	probes   map[netip.Addr]reach.Probe
	sessions map[netip.Addr]reach.BFDState
	peers    map[netip.Addr]reach.BFDState
	learnt   map[netip.Addr]*reach.Neighbour
	// unbridged is the chassis that has no bridge mappings.
	unbridged text.Name
}

type place struct {
	network api.ID
	address netip.Addr
}

// tenant returns a small healthy cloud, with no security groups:
//
//	app 10.0.0.0/24   client .5, web1 .11, web2 .12, and load balancer shop .100:80 to port 8080 of both
//	dmz 10.0.1.0/24   db .5
//	ext 192.0.2.0/24  router's gateway .10 with SNAT, web1's floating IP .20, shop's .30, and the next hop .1
func tenant() *fake {
	c := &fake{
		switches: map[api.ID]*reach.Switch{}, ports: map[api.ID]*reach.Port{}, owners: map[place][]*reach.Port{},
		groups: map[string]*reach.Group{}, sets: map[string]*netipx.IPSet{}, routers: map[api.ID]*reach.Router{},
		gateways: map[api.ID][]*reach.Router{}, balancers: map[api.ID][]*reach.Balancer{}, hosts: map[api.ID]reach.Host{},
		probes: map[netip.Addr]reach.Probe{}, sessions: map[netip.Addr]reach.BFDState{}, peers: map[netip.Addr]reach.BFDState{},
		learnt: map[netip.Addr]*reach.Neighbour{},
	}
	c.plug("router", "app", "10.0.0.1/24")
	c.plug("router", "dmz", "10.0.1.1/24")
	c.gateway("router", "ext", "192.0.2.10/24")
	c.route("router", "0.0.0.0/0", "192.0.2.1")
	c.nat(reach.SNAT, "192.0.2.10", "10.0.0.0/24")
	c.nat(reach.SNAT, "192.0.2.10", "10.0.1.0/24")
	c.nat(reach.FloatingIP, "192.0.2.20", "10.0.0.11/32")
	c.nat(reach.FloatingIP, "192.0.2.30", "10.0.0.100/32")
	c.server("client", "app", "10.0.0.5")
	c.server("web1", "app", "10.0.0.11")
	c.server("web2", "app", "10.0.0.12")
	c.server("db", "dmz", "10.0.1.5")
	members := []reach.Backend{{Address: endpoint("10.0.0.11:8080"), Port: "web1"}, {Address: endpoint("10.0.0.12:8080"), Port: "web2"}}
	shop := &reach.Balancer{ID: "shop", Name: "shop", Protocol: reach.TCP, Frontends: []reach.Frontend{
		{Address: endpoint("10.0.0.100:80"), Monitored: true, Backends: members},
		{Address: endpoint("192.0.2.30:80"), Monitored: true, Backends: members},
	}}
	for _, holder := range []api.ID{"app", "dmz", "router"} {
		c.balancers[holder] = []*reach.Balancer{shop}
	}
	return c
}

func (c *fake) routerPort(router, network api.ID, address string) *reach.RouterPort {
	if c.routers[router] == nil {
		c.routers[router] = &reach.Router{ID: router, Name: text.Name(router)}
	}
	if c.switches[network] == nil {
		c.switches[network] = &reach.Switch{ID: network, Name: text.Name(network)}
	}
	name := router + "-" + network
	port := &reach.RouterPort{Name: string(name), MAC: reach.MAC{2}, Networks: []netip.Prefix{cidr(address)}, Network: network, Peer: name}
	c.ports[name] = &reach.Port{ID: name, Network: network, Type: reach.PortRouter}
	c.routers[router].Ports = append(c.routers[router].Ports, port)
	c.switches[network].Subnets = append(c.switches[network].Subnets, cidr(address).Masked())
	return port
}

// plug gives a router the interface ROUTER-NETWORK. It adds the router and the network if they are new.
func (c *fake) plug(router, network api.ID, address string) {
	port := c.routerPort(router, network, address)
	c.switches[network].Interfaces = append(c.switches[network].Interfaces, reach.Interface{Router: router, Port: port.Name})
}

func (c *fake) gateway(router, network api.ID, address string) {
	c.routerPort(router, network, address).Gateway = true
	c.switches[network].Physnet = "physnet"
	c.gateways[network] = append(c.gateways[network], c.routers[router])
}

func (c *fake) route(router api.ID, prefix, nextHop string) *reach.Route {
	route := &reach.Route{Prefix: cidr(prefix), Discard: nextHop == "discard"}
	if !route.Discard {
		route.NextHop = ip(nextHop)
	}
	c.routers[router].Routes = append(c.routers[router].Routes, route)
	return route
}

func (c *fake) policy(priority int, match string, action reach.Action, nextHops ...netip.Addr) {
	router := c.routers["router"]
	router.Policies = append(router.Policies, &reach.Policy{Priority: priority, Match: reach.ParseMatch(match), Action: action, NextHops: nextHops})
}

func (c *fake) nat(kind reach.NATType, external, logical string) {
	router := c.routers["router"]
	router.NATs = append(router.NATs, &reach.NAT{Type: kind, External: ip(external), Logical: cidr(logical)})
}

func (c *fake) server(id, network api.ID, address string) {
	port := &reach.Port{ID: id, Name: text.Name(id), Network: network, Addresses: []netip.Addr{ip(address)}}
	c.ports[id], c.owners[place{network, ip(address)}] = port, []*reach.Port{port}
}

func (c *fake) acl(group string, direction reach.Direction, priority int, action reach.Action, match string) *reach.Rule {
	if c.groups[group] == nil {
		c.groups[group] = &reach.Group{Name: group}
	}
	field := map[reach.Direction]string{reach.Ingress: "outport", reach.Egress: "inport"}[direction]
	rule := &reach.Rule{Group: group, Direction: direction, Priority: priority, Action: action, Match: reach.ParseMatch(fmt.Sprintf("%s == @%s && %s", field, group, match))}
	c.groups[group].Rules = append(c.groups[group].Rules, rule)
	return rule
}

// closed puts ports in a security group with no rules, as Neutron does.
func (c *fake) closed(group string, ports ...api.ID) {
	if c.groups[reach.DropGroup] == nil {
		c.acl(reach.DropGroup, reach.Ingress, 1001, reach.Drop, "ip")
		c.acl(reach.DropGroup, reach.Egress, 1001, reach.Drop, "ip")
	}
	for _, id := range ports {
		if len(c.ports[id].Groups) == 0 {
			c.ports[id].Groups = []string{reach.DropGroup}
		}
		c.ports[id].Groups = append(c.ports[id].Groups, group)
	}
}

// secure puts ports in a security group that lets everything out, and nothing in until admit.
func (c *fake) secure(group string, ports ...api.ID) {
	c.closed(group, ports...)
	c.acl(group, reach.Egress, 1002, reach.AllowRelated, "ip")
}

func (c *fake) admit(group, match string) {
	c.acl(group, reach.Ingress, 1002, reach.AllowRelated, match)
}

func (c *fake) addressSet(name string, prefixes ...string) {
	var builder netipx.IPSetBuilder
	for _, prefix := range prefixes {
		builder.AddPrefix(cidr(prefix))
	}
	c.sets[name], _ = builder.IPSet()
}

// ask traces TCP from a port, or from an address outside, to ADDRESS:PORT. Without a port number it pings.
func (c *fake) ask(from, to string) *reach.Result {
	question := reach.Question{Protocol: reach.TCP}
	if port := c.ports[api.ID(from)]; port != nil {
		question.From, question.Source = reach.Origin{Network: port.Network, Port: port.ID}, port.Addresses[0]
	} else {
		question.From, question.Source = reach.Origin{Network: "ext", Outside: true, Router: "router"}, ip(from)
	}
	if address, err := netip.ParseAddr(to); err == nil {
		question.To, question.Protocol = netip.AddrPortFrom(address, 0), reach.ICMP
	} else {
		question.To = endpoint(to)
	}
	return reach.Trace(c, question)
}

func (c *fake) Blind() string                        { return c.blind }
func (c *fake) Switch(id api.ID) *reach.Switch       { return c.switches[id] }
func (c *fake) Port(id api.ID) *reach.Port           { return c.ports[id] }
func (c *fake) Group(name string) *reach.Group       { return c.groups[name] }
func (c *fake) AddressSet(name string) *netipx.IPSet { return c.sets[name] }
func (c *fake) Router(id api.ID) *reach.Router       { return c.routers[id] }
func (c *fake) BalancersOf(api.ID) []*reach.Balancer { return nil }

func (c *fake) PortsAt(network api.ID, address netip.Addr) []*reach.Port {
	return c.owners[place{network, address}]
}

func (c *fake) GatewaysAt(network api.ID, _ netip.Addr) []*reach.Router { return c.gateways[network] }

func (c *fake) Balancers(holder api.ID, _ netip.Addr) []*reach.Balancer {
	return slices.Clip(c.balancers[holder])
}

func (c *fake) Host(port api.ID) reach.Host {
	return cmp.Or(c.hosts[port], reach.Host{State: reach.HostUp, Chassis: "node"})
}

func (c *fake) GatewayHost(_ api.ID, port string) reach.Host {
	return cmp.Or(c.hosts[api.ID(port)], reach.Host{State: reach.HostUp, Chassis: "gw"})
}

func (c *fake) Probe(_ *reach.Balancer, backend reach.Backend) reach.Probe {
	if probe, set := c.probes[backend.Address.Addr()]; set {
		return probe
	}
	return reach.ProbeOnline
}

func (c *fake) Session(_ string, peer netip.Addr) reach.BFDState {
	return cmp.Or(c.sessions[peer], reach.BFDUp)
}
func (c *fake) Peer(_ api.ID, address netip.Addr) reach.BFDState { return c.peers[address] }

func (c *fake) Neighbour(_ string, address netip.Addr) *reach.Neighbour { return c.learnt[address] }

func (c *fake) UplinkDead(_, _ text.Name) bool { return false }

func (c *fake) TunnelBlame(_, _ text.Name) text.Name { return "" }

func (c *fake) Bridges(chassis, _ text.Name) bool { return chassis != c.unbridged }

func (c *fake) NetworksWith(netip.Addr) []api.ID { return slices.Sorted(maps.Keys(c.switches)) }

func (c *fake) TenantAddresses() *netipx.IPSet {
	var builder netipx.IPSetBuilder
	for _, network := range c.switches {
		if network.Physnet == "" {
			for _, subnet := range network.Subnets {
				builder.AddPrefix(subnet)
			}
		}
	}
	set, _ := builder.IPSet()
	return set
}
