package track

import (
	"cmp"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

func isExternal(detail *row.PortDetail) bool { return detail != nil && detail.Type == "external" }

// externalGroups lists the groups that have external ports, and those that Neutron keeps ready for them.
func externalGroups(s *store.Store) []*cloud.ExternalGroup {
	ports := map[row.UUID][]cloud.ExternalPort{}
	networks := map[row.UUID]api.ID{}
	for id, detail := range s.North.Details {
		if port := s.Topology.Ports.Get(id).Raw; port != nil && isExternal(detail) {
			ports[detail.ChassisGroup] = append(ports[detail.ChassisGroup], cloud.ExternalPort{
				ID: api.ID(port.Name), Project: api.ID(detail.ExternalIDs.Project), Active: s.BoundTo(api.ID(port.Name)),
				Name: text.Name(cmp.Or(detail.ExternalIDs.Name, api.ID(port.Name).Short())),
			})
			networks[detail.ChassisGroup] = cloud.NeutronID(detail.ExternalIDs.Network)
		}
	}
	var groups []*cloud.ExternalGroup
	for id, raw := range s.North.ChassisGroups {
		group := &cloud.ExternalGroup{Raw: raw, Network: api.ID(raw.ExternalIDs["neutron:network_id"]), Ports: ports[id]}
		if group.Network != "" {
			group.Router = api.ID(raw.ExternalIDs["neutron:router_id"])
		} else if len(group.Ports) == 0 {
			continue
		}
		group.Network, group.Ranks = cmp.Or(group.Network, networks[id]), s.RanksOf(raw.Members)
		group.NetworkName = text.Name(raw.Name)
		if network := s.North.SwitchByNetwork[group.Network]; network != nil {
			group.NetworkName = cmp.Or(text.Name(network.ExternalIDs["neutron:network_name"]), text.Name(group.Network.Short()))
		}
		slices.SortFunc(group.Ports, func(a, b cloud.ExternalPort) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
		groups = append(groups, group)
	}
	slices.SortFunc(groups, func(a, b *cloud.ExternalGroup) int {
		return cmp.Or(cmp.Compare(a.Router, b.Router), cmp.Compare(a.Raw.Name, b.Raw.Name))
	})
	return groups
}
