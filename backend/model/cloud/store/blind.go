package store

import (
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
)

// Believed returns the sources, with any that answers but plainly cannot see this cloud marked as failed.
// What such a source lacks says nothing of what exists.
func (s *Store) Believed() cloud.Sources {
	sources := s.Sources
	if problem := s.blindAPI(); problem != "" {
		sources.API = cloud.APILink{State: row.Failed, Since: sources.API.Since, Identity: sources.API.Identity, Problem: problem}
	}
	if !s.southIsForeign() {
		return sources
	}
	if len(s.North.switches)+len(s.North.Routers)+len(s.North.BalancerRows) == 0 {
		sources.NB.State, sources.NB.Problem = row.Failed, sources.NB.Remote+
			": the northbound database is empty, while the southbound one has ports. Check --nb; "+
			"if that is right, restore the database before ovn-northd empties the southbound one too"
	} else {
		sources.SB.State, sources.SB.Problem = row.Failed, sources.SB.Remote+
			": the southbound database has none of the northbound one's ports, so they are not the same cloud; check --nb and --sb"
	}
	return sources
}

// blindAPI says why the API's lists cannot be whole; it is empty if they can.
func (s *Store) blindAPI() string {
	link := s.Sources.API
	if link.State != row.Live || link.Problem != "" || !link.Identity.Neutron {
		return ""
	}
	noNetworks := len(s.Directory.Networks) == 0
	if link.Identity.User != "" && link.Identity.Project.ID == "" {
		noRouters := !link.Routers.IsZero() && len(s.Routers.Trees) == 0 && len(s.North.RouterByID) > 0
		noBalancers := link.Identity.Octavia && !link.Balancers.IsZero() && len(s.Balancers.Trees) == 0 && len(s.North.RowsByBalancer) > 0
		if noNetworks || noRouters || noBalancers {
			return "user " + link.Identity.User.String() + " has a system-scoped token, to which OpenStack shows empty lists; " +
				"log in to a project (project_name in place of system_scope), such as Kolla-Ansible's kolla-admin"
		}
	}
	if noNetworks && link.Identity.Admin() && s.hasNeutronSwitch() {
		return "Neutron shows user " + link.Identity.User.String() + " no network, while OVN has its networks; " +
			"check that --os-cloud and --nb are the same cloud, and Neutron's policy"
	}
	return ""
}

func (s *Store) hasNeutronSwitch() bool {
	for _, raw := range s.North.switches {
		if _, neutrons := row.NeutronID(raw.Name); neutrons {
			return true
		}
	}
	return false
}

// southIsForeign reports whether the southbound database has ports, and the northbound one none of them.
// With only the gateways loaded, that may be the last one on its way out, so there must be no router at all.
func (s *Store) southIsForeign() bool {
	nb, sb, north, south := s.Sources.NB, s.Sources.SB, &s.North, &s.South
	if !nb.Current(row.PartBFD) || !sb.Current(row.PartHosting) {
		return false
	}
	if !nb.Current(row.PartSwitches) || !sb.Current(row.PartPorts) {
		return len(south.BindingOf) > 0 && len(north.Routers)+len(north.switches)+len(north.BalancerRows) == 0
	}
	for _, binding := range south.portBindings {
		if s.Topology.PortByName.Get(api.ID(binding.Port)) != nil {
			return false
		}
	}
	for port := range south.BindingOf {
		if north.RouterPortByName[port] != nil {
			return false
		}
	}
	return len(south.portBindings)+len(south.BindingOf) > 0
}

// Mismatch says why the API and OVN are plainly different clouds; it is empty otherwise.
// It compares networks, because every cloud has some and every one of them has a switch.
func (s *Store) Mismatch() string {
	networks := s.Directory.Networks
	if len(networks) == 0 || !s.Sources.NB.Loaded.Has(row.PartSwitches) || s.Sources.NB.State == row.Failed {
		return ""
	}
	for _, network := range networks {
		if s.North.SwitchByNetwork[network.ID] != nil {
			return ""
		}
	}
	return "the API and the OVN databases are not the same cloud: OVN has none of Neutron's networks; check --os-cloud and --nb"
}
