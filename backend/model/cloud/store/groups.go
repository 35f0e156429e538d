package store

import (
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/deps"
	"ovnsight/backend/model/reach"
	"ovnsight/ovn/row"
)

// indexGroup changes only the ports that have joined or left: neutron_pg_drop holds every port of the cloud.
func (s *Store) indexGroup(c Change[row.PortGroup]) {
	if c.Edited() && c.Old.Name != c.New.Name {
		s.indexGroup(Change[row.PortGroup]{ID: c.ID, Old: c.Old})
		c.Old = nil
	}
	var was, is row.PortGroup
	if c.Old != nil {
		was, is.Name = *c.Old, c.Old.Name
	}
	if c.New != nil {
		is = *c.New
	}
	for acl, added := range cloud.RowDifferences(was.ACLs, is.ACLs) {
		if added {
			s.North.groupsOfACL[acl] = append(s.North.groupsOfACL[acl], is.Name)
		} else {
			deps.Unlist(s.North.groupsOfACL, acl, is.Name)
		}
	}
	before := s.Topology.Groups.Get(is.Name)
	for id, joined := range cloud.RowDifferences(was.Ports, is.Ports) {
		port := s.Topology.Ports.Get(id)
		port.Groups = deps.Toggled(port.Groups, is.Name, joined)
		s.Topology.SetPort(id, port) // no join reads a port's groups, but for the rules below
		s.compareNetwork(port.Network)
		if before != nil && len(before.SwitchWide) > 0 {
			s.markNetwork(port.Network)
		}
	}
	if c.New != nil || s.latestGroup(is.Name) == c.Old { // else a new row has taken the name over
		s.North.staleGroups[is.Name] = c.New
	}
}

func (s *Store) latestGroup(name string) *row.PortGroup {
	if raw, stale := s.North.staleGroups[name]; stale {
		return raw
	}
	if group := s.Topology.Groups.Get(name); group != nil {
		return group.Raw
	}
	return nil
}

func (s *Store) markGroupsOf(acl row.UUID) {
	for _, name := range s.North.groupsOfACL[acl] {
		s.North.staleGroups[name] = s.latestGroup(name)
	}
}

func (s *Store) indexAddressSet(c Change[row.AddressSet]) {
	rekeyShared(&s.Topology.AddressSets, c, func(set *row.AddressSet) string { return set.Name })
	for set := range c.Sides {
		s.Invalidate(KeyGroup.Of(set.Name))
	}
}

// refreshGroups joins the groups of one update with their ACLs, once all its rows are in.
func (s *Store) refreshGroups() {
	if len(s.North.staleGroups) == 0 {
		return
	}
	s.Invalidate(KeyAnyACLs)
	for name, raw := range s.North.staleGroups {
		s.compareGroup(name)
		if raw == nil {
			s.Topology.Groups.Delete(name)
			continue
		}
		var before []cloud.RuleRows
		if known := s.Topology.Groups.Get(name); known != nil {
			before = known.SwitchWide
		}
		group := s.joinGroup(raw)
		s.Topology.Groups.Set(name, group)
		if !slices.Equal(before, group.SwitchWide) {
			for _, port := range raw.Ports {
				s.markNetwork(s.NetworkOfPort(port))
			}
		}
	}
	s.North.staleGroups = map[string]*row.PortGroup{}
}

func (s *Store) joinGroup(raw *row.PortGroup) *cloud.GroupRows {
	group := &cloud.GroupRows{Raw: raw, Rules: make([]cloud.RuleRows, 0, len(raw.ACLs))}
	for _, id := range raw.ACLs {
		rule := cloud.RuleRows{ACL: s.North.ACLs[id], Label: s.North.ACLLabels[id]}
		if rule.ACL == nil {
			continue
		}
		group.Rules = append(group.Rules, rule)
		if !reach.Anchored(raw.Name, reach.Direction(rule.ACL.Direction), rule.ACL.Match) {
			group.SwitchWide = append(group.SwitchWide, rule)
		}
	}
	return group
}
