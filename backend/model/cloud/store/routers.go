package store

import (
	"cmp"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/deps"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// RouterRow returns the row of the router with this id, or nil, and notes that it was read.
func (s *Store) RouterRow(id api.ID) *row.Router {
	s.Reads.Add(keyRouterRow.Of(id))
	return s.North.RouterByID[id]
}

// RanksOf returns the chassis of a list, highest priority first.
func (s *Store) RanksOf(members []row.UUID) []cloud.Rank {
	var ranks []cloud.Rank
	for _, id := range members {
		if rank := s.North.Ranks[id]; rank != nil {
			ranks = append(ranks, cloud.Rank{Chassis: text.Name(rank.Chassis), Priority: rank.Priority, Raw: rank})
		}
	}
	slices.SortFunc(ranks, func(a, b cloud.Rank) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Chassis, b.Chassis))
	})
	return ranks
}

func (s *Store) indexRouter(c Change[row.Router]) {
	t := &s.North
	if rekeyTwins(t.RouterByID, t.Twins.Routers, c, cloud.RouterID, fullerRouter) {
		s.AskedNetworks.AllStale = true
	}
	reattach(s, c, func(router *row.Router) (holder, []row.UUID) {
		return holder{cloud.KindRouter, cloud.RouterID(router)}, router.LoadBalancers
	})
	samePorts := c.Edited() && c.Old.Name == c.New.Name && slices.Equal(c.Old.Ports, c.New.Ports)
	for router, isNew := range c.Sides {
		id := cloud.RouterID(router)
		s.Invalidate(keyRouterRow.Of(id))
		s.noteEdited(s.Routers.MarkStale(id), row.PartBFD)
		if samePorts {
			continue
		}
		for _, port := range router.Ports {
			if isNew {
				t.RouterOfPort[port] = id
			} else if t.RouterOfPort[port] == id {
				delete(t.RouterOfPort, port)
			}
			s.markNetworkOf(t.RouterPorts[port])
		}
	}
}

func (s *Store) indexRouterPort(c Change[row.RouterPort]) {
	Rekey(s.North.RouterPortByName, c, func(port *row.RouterPort) string { return port.Name })
	if !c.Edited() || c.Old.Name != c.New.Name {
		for port := range c.Sides {
			s.Invalidate(KeyRouterPort.Of(port.Name))
		}
	}
	for port, isNew := range c.Sides {
		s.countMAC(port, isNew)
	}
	readdressed := c.Edited() && !slices.Equal(c.Old.Networks, c.New.Networks)
	if readdressed {
		s.noteEditedReaders(&s.Routers.List, c.ID)
	}
	if !c.Edited() || readdressed || c.Old.MAC != c.New.MAC || c.Old.Name != c.New.Name || c.Old.IsGateway() != c.New.IsGateway() {
		s.markNetworkOf(c.Old)
		s.markNetworkOf(c.New)
	}
	if !c.Edited() || c.Old.ExternalIDs.Subnets != c.New.ExternalIDs.Subnets || c.Old.NetworkID() != c.New.NetworkID() {
		s.countSubnets(c.New, +1)
		s.countSubnets(c.Old, -1)
	}
}

func (s *Store) countMAC(port *row.RouterPort, present bool) {
	mac, _ := reach.ParseMAC(port.MAC)
	switch count := s.Topology.RouterMACs.Get(mac); {
	case present:
		s.Topology.RouterMACs.Set(mac, count+1)
	case count > 1:
		s.Topology.RouterMACs.Set(mac, count-1)
	default:
		s.Topology.RouterMACs.Delete(mac)
	}
}

// markNetworkOf has the network that a router port is plugged into joined again. The port may be nil.
func (s *Store) markNetworkOf(port *row.RouterPort) {
	if port != nil && s.North.PeerOf[port.Name] != nil {
		s.markNetwork(s.NetworkOfPort(s.North.PeerOf[port.Name].UUID))
	}
}

func (s *Store) countSubnets(port *row.RouterPort, delta int) {
	if port == nil {
		return
	}
	for word := range strings.FieldsSeq(port.ExternalIDs.Subnets) {
		subnet := api.ID(word)
		networks := s.North.SubnetNetworks[subnet]
		if networks == nil {
			networks = map[api.ID]int{}
			s.North.SubnetNetworks[subnet] = networks
		}
		if deps.Count(networks, api.ID(port.NetworkID()), delta) {
			s.Invalidate(KeySubnet.Of(subnet))
		}
		if len(networks) == 0 {
			delete(s.North.SubnetNetworks, subnet)
		}
	}
}

func (s *Store) indexRoute(c Change[row.Route]) {
	s.noteEditedReaders(&s.Routers.List, c.ID)
	count := func(route *row.Route, delta int) {
		if route == nil {
			return
		}
		if subnet := api.ID(route.ExternalIDs["neutron:subnet_id"]); deps.Count(s.North.RoutedSubnets, subnet, delta) {
			s.Invalidate(KeySubnet.Of(subnet))
		}
		s.countHop(route, delta)
	}
	count(c.New, +1)
	count(c.Old, -1)
}

// countHop has all routers joined again if a subnet's routes disagree, and one of them may have come to stand alone, or
// ceased to. That is rare, and spares each router a key to read.
func (s *Store) countHop(route *row.Route, delta int) {
	subnet := api.ID(route.ExternalIDs["neutron:subnet_id"])
	if subnet == "" {
		return
	}
	hops := s.North.SubnetHops[subnet]
	if hops == nil {
		hops = map[string]int{}
		s.North.SubnetHops[subnet] = hops
	}
	disagreed := len(hops) > 1
	deps.Count(hops, route.NextHop, delta)
	if (disagreed || len(hops) > 1) && hops[route.NextHop] <= 2 {
		s.Routers.AllStale = true
	}
	if len(hops) == 0 {
		delete(s.North.SubnetHops, subnet)
	}
}
