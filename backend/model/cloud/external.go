package cloud

import (
	"cmp"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

const externalType = "external"

// ExternalGroup is an HA_Chassis_Group that places external ports: those of bare metal and SR-IOV machines,
// whose DHCP, metadata and routing a chassis must do for them.
type ExternalGroup struct {
	Raw *row.ChassisGroup
	// Network is empty for a group that is not Neutron's.
	Network     api.ID
	NetworkName text.Name
	// Router is set where Neutron keeps the list a copy of that router's, so that the ports stay with its gateways.
	Router api.ID
	Ranks  []Rank
	Ports  []ExternalPort
}

// ExternalPort is a port of an ExternalGroup.
type ExternalPort struct {
	ID      api.ID
	Name    text.Name
	Project api.ID
	// Active is the chassis that has claimed it, if one is known to have.
	Active text.Name
}

func (p ExternalPort) String() string { return p.Name.String() }

// Foreign reports whether the group is another system's.
func (g *ExternalGroup) Foreign() bool { return g.Network == "" }

// ExternalGroupsOf lists the groups that follow a router.
func (s *Snapshot) ExternalGroupsOf(router api.ID) []*ExternalGroup {
	first, _ := slices.BinarySearchFunc(s.External, router, func(g *ExternalGroup, id api.ID) int { return cmp.Compare(g.Router, id) })
	end := first
	for end < len(s.External) && s.External[end].Router == router {
		end++
	}
	return s.External[first:end]
}

// GroupedGateway returns a gateway in the router's own HA_Chassis_Group, which external ports follow, or nil.
func (r *Router) GroupedGateway() *Gateway {
	for _, gateway := range r.OwnGateways() {
		if gateway.Group != nil && gateway.Peered != No && r.Pinned == "" {
			return gateway
		}
	}
	return nil
}

// deriveExternal lists the groups that have external ports, and those that Neutron keeps ready for them.
func (b *Builder) deriveExternal() []*ExternalGroup {
	ports := map[row.UUID][]ExternalPort{}
	networks := map[row.UUID]api.ID{}
	for id, detail := range b.north.details {
		if port := b.north.switchPorts[id]; port != nil && detail.Type == externalType {
			ports[detail.ChassisGroup] = append(ports[detail.ChassisGroup], ExternalPort{
				ID: api.ID(port.Name), Project: api.ID(detail.ExternalIDs["neutron:project_id"]), Active: b.boundTo(api.ID(port.Name)),
				Name: text.Name(cmp.Or(detail.ExternalIDs["neutron:port_name"], api.ID(port.Name).Short())),
			})
			networks[detail.ChassisGroup] = neutronID(detail.ExternalIDs["neutron:network_name"])
		}
	}
	var groups []*ExternalGroup
	for id, raw := range b.north.groups {
		group := &ExternalGroup{Raw: raw, Network: api.ID(raw.ExternalIDs["neutron:network_id"]), Ports: ports[id]}
		if group.Network != "" {
			group.Router = api.ID(raw.ExternalIDs["neutron:router_id"])
		} else if len(group.Ports) == 0 {
			continue
		}
		group.Network, group.Ranks = cmp.Or(group.Network, networks[id]), b.ranksOf(raw.Members)
		group.NetworkName = text.Name(raw.Name)
		if network := b.north.switchByNetwork[group.Network]; network != nil {
			group.NetworkName = cmp.Or(text.Name(network.ExternalIDs["neutron:network_name"]), text.Name(group.Network.Short()))
		}
		slices.SortFunc(group.Ports, func(a, b ExternalPort) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
		groups = append(groups, group)
	}
	slices.SortFunc(groups, func(a, b *ExternalGroup) int {
		return cmp.Or(cmp.Compare(a.Router, b.Router), cmp.Compare(a.Raw.Name, b.Raw.Name))
	})
	return groups
}
