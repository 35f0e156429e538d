package store

import (
	"maps"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/deps"
	"ovnsight/backend/model/reach"
	"ovnsight/ovn/row"
)

// SwitchPort returns the switch port with this name, or nil, and notes that it was read.
func (s *Store) SwitchPort(name api.ID) *row.SwitchPort {
	s.Reads.Add(keySwitchPort.Of(name))
	return s.Topology.PortByName.Get(name)
}

// NetworkOfPort returns the network whose switch has a port, if any has.
func (s *Store) NetworkOfPort(id row.UUID) api.ID { return s.Topology.Ports.Get(id).Network }

func (s *Store) indexSwitch(c Change[row.Switch]) {
	rekeyTwins(s.North.SwitchByNetwork, s.North.Twins.Switches, c, cloud.NetworkID, fullerSwitch)
	reattach(s, c, func(raw *row.Switch) (holder, []row.UUID) {
		return holder{cloud.KindNetwork, cloud.NetworkID(raw)}, raw.LoadBalancers
	})
	if !c.Edited() || c.Old.Name != c.New.Name {
		for raw, isNew := range c.Sides {
			for _, id := range raw.Ports {
				s.movePort(id, cloud.NetworkID(raw), isNew)
			}
			s.portsChanged(cloud.NetworkID(raw), true)
		}
		return
	}
	// A port with details may be the localnet port, which gives the network its physical one.
	identity := !maps.Equal(c.Old.ExternalIDs, c.New.ExternalIDs)
	for id, joined := range cloud.RowDifferences(c.Old.Ports, c.New.Ports) {
		s.movePort(id, cloud.NetworkID(c.New), joined)
		identity = identity || s.North.Details[id] != nil
	}
	s.portsChanged(cloud.NetworkID(c.New), identity)
}

func (s *Store) movePort(id row.UUID, network api.ID, joined bool) {
	port := s.Topology.Ports.Get(id)
	if joined {
		port.Network = network
	} else if port.Network == network {
		port.Network = ""
	}
	s.setPort(id, port)
}

// portsChanged makes a network stale, and all that read its ports. An external network has thousands of routers,
// which read only its name and physical network, so those are a key of their own.
func (s *Store) portsChanged(network api.ID, identity bool) {
	if network == "" {
		return
	}
	s.markNetwork(network)
	s.Invalidate(KeyPorts.Of(network))
	if identity {
		s.Invalidate(KeyNetwork.Of(network))
	}
}

func (s *Store) markNetwork(id api.ID) {
	if id != "" {
		s.Networks.MarkStale(id)
		s.compareNetwork(id)
	}
}

// setPort stores what is known of a switch port, and makes whatever has read it stale.
func (s *Store) setPort(id row.UUID, port cloud.PortRows) {
	s.Topology.SetPort(id, port)
	s.invalidatePort(port.Raw)
}

func (s *Store) invalidatePort(port *row.SwitchPort) {
	if port == nil {
		return
	}
	s.Invalidate(keySwitchPort.Of(api.ID(port.Name)))
	if port.Options.RouterPort != "" {
		s.Invalidate(KeyHosting.Of(port.Options.RouterPort))
	}
}

func (s *Store) applySwitchPorts(changes row.Table[row.SwitchPort]) {
	for _, c := range ordered(changes, func(id row.UUID) *row.SwitchPort { return s.Topology.Ports.Get(id).Raw }) {
		s.invalidatePort(c.Old)
		rekeyShared(&s.Topology.PortByName, c, func(port *row.SwitchPort) api.ID { return api.ID(port.Name) })
		rekeyTwins(s.North.PeerOf, s.North.Twins.Peers, c, (*row.SwitchPort).RouterPort, ownPeer)
		port := s.Topology.Ports.Get(c.ID)
		port.Raw = c.New
		s.setPort(c.ID, port)
		s.portsChanged(port.Network, false)
	}
}

func (s *Store) indexDetail(c Change[row.PortDetail]) {
	for detail := range c.Sides {
		if detail.Type == string(reach.PortLocalnet) {
			s.Invalidate(KeyLocalnets)
		}
	}
	port := s.Topology.Ports.Get(c.ID)
	port.Detail = c.New
	s.setPort(c.ID, port)
	s.portsChanged(port.Network, true)
}

func (s *Store) applyLabels(changes row.Table[row.PortLabel]) {
	for _, c := range ordered(changes, func(id row.UUID) *row.PortLabel { return s.Topology.Ports.Get(id).Label }) {
		var cidrs []string
		for label, isNew := range c.Sides {
			if name := label.ExternalIDs.Name; name != "" {
				deps.Relist(&s.Topology.PortsByLabel, name, c.ID, isNew)
			}
			cidrs = append(cidrs, label.ExternalIDs.CIDRs)
		}
		port := s.Topology.Ports.Get(c.ID)
		port.Label = c.New
		s.setPort(c.ID, port)
		if port.Network == "" {
			continue
		}
		if !c.Edited() || len(slices.Compact(cidrs)) > 1 {
			s.Networks.MarkStale(port.Network)
		}
		s.AskedNetworks.MarkStale(port.Network) // a label that is only now fetched is no change to the port
	}
}
