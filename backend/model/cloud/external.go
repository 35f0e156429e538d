package cloud

import (
	"cmp"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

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
