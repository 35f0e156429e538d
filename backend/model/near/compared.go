package near

import (
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
	"ovnsight/ovn/row"
)

// IncludeGroups asks for the port groups of security groups that only Neutron's records lead to.
func (s *Survey) IncludeGroups(ids []api.ID) { s.groups = append(s.groups, ids...) }

// followCompared asks for the groups that a port should be in and is not, so that none of them passes for missing.
// It waits until the ports' own groups are known.
func (s *Survey) followCompared() {
	for _, id := range s.groups {
		s.want(row.InPortGroups, is("name", row.PortGroupName(id)))
	}
	if len(s.lacking)+len(s.queries) > 0 {
		return
	}
	grouped, dropped := map[row.UUID]bool{}, map[row.UUID]bool{}
	for _, group := range s.rows.PortGroups {
		for _, id := range group.Ports {
			if s.rows.SwitchPorts[id] != nil {
				grouped[id], dropped[id] = grouped[id] || group.Name != reach.DropGroup, dropped[id] || group.Name == reach.DropGroup
			}
		}
	}
	for id := range s.placedPorts() {
		if len(s.rows.SwitchPorts[id].PortSecurity) == 0 {
			continue
		}
		if !dropped[id] && !s.atHand[row.InPortGroups][reach.DropGroup] {
			s.wantWithoutPorts(row.InPortGroups, is("name", reach.DropGroup))
		}
		var noted []string
		if label := s.rows.PortLabels[id]; label != nil {
			noted = strings.Fields(label.ExternalIDs.Groups)
		} else if detail := s.rows.PortDetails[id]; detail != nil {
			noted = strings.Fields(detail.ExternalIDs.Groups)
		} else if !grouped[id] {
			s.ask(rowsMeeting(row.InPortLabels, row.WholeRows, byUUID(id))) // want would pass it over without names
		}
		for _, group := range noted {
			s.want(row.InPortGroups, is("name", row.PortGroupName(group)))
		}
	}
}
