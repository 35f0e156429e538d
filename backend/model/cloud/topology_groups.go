package cloud

import (
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
	"ovnsight/ovn/row"
)

// groupRows is a port group with those of its ACLs that have arrived.
type groupRows struct {
	raw  *row.PortGroup
	acls []*row.ACL
	// loose lists the ACLs that can match other ports than the group's, and so are rules of its ports' whole switches.
	loose []*row.ACL
}

// A group's rules, its addresses and its ports are three topics. neutron_pg_drop holds every port, and everything reads
// its rules: a port that joins it must stir only what has read that port.

func (b *Builder) indexGroup(_ row.UUID, old, now *row.PortGroup) {
	if old != nil && now != nil && old.Name != now.Name {
		b.indexGroup(old.UUID, old, nil)
		old = nil
	}
	var was, is row.PortGroup
	if old != nil {
		was, is.Name = *old, old.Name
	}
	if now != nil {
		is = *now
	}
	eachDifference(sortedIDs(was.ACLs), sortedIDs(is.ACLs), row.UUID.Compare, func(acl row.UUID, present bool) {
		if present {
			b.north.groupsOfACL[acl] = append(b.north.groupsOfACL[acl], is.Name)
		} else {
			unlist(b.north.groupsOfACL, acl, is.Name)
		}
	})
	before := b.topology.groups.get(is.Name)
	moved := false
	eachDifference(sortedIDs(was.Ports), sortedIDs(is.Ports), row.UUID.Compare, func(id row.UUID, joined bool) {
		port := b.changePort(id, func(port *portRows) { port.groups = toggled(port.groups, is.Name, joined) })
		if moved = true; before != nil && len(before.loose) > 0 && port.network != "" {
			b.stir(KindNetwork, port.network)
		}
	})
	if moved || old == nil || now == nil {
		b.touchGroupAddresses(is.Name)
	}
	if now != nil {
		b.north.staleGroups[is.Name] = now
	} else if latest := b.latestGroup(is.Name); latest == old { // else a new row has taken the name over
		b.north.staleGroups[is.Name] = nil
	}
}

func (b *Builder) latestGroup(name string) *row.PortGroup {
	if raw, stale := b.north.staleGroups[name]; stale {
		return raw
	}
	if group := b.topology.groups.get(name); group != nil {
		return group.raw
	}
	return nil
}

func (b *Builder) touchGroupAddresses(group string) { b.touch(about(aboutAddressSet, group)) }

func (b *Builder) indexACL(id row.UUID, _, _ *row.ACL) {
	for _, name := range b.north.groupsOfACL[id] {
		b.north.staleGroups[name] = b.latestGroup(name)
	}
}

func (b *Builder) indexRuleID(id row.UUID, _, now *row.ACLLabel) {
	if now == nil {
		b.topology.ruleIDs.remove(id)
	} else {
		b.topology.ruleIDs.set(id, api.ID(now.ExternalIDs.Rule))
	}
	for _, name := range b.north.groupsOfACL[id] {
		b.touch(about(aboutRules, name))
	}
}

func (b *Builder) indexAddressSet(_ row.UUID, old, now *row.AddressSet) {
	rekey(&b.topology.addressSets, old, now, func(set *row.AddressSet) string { return set.Name },
		func(name string) { b.touch(about(aboutAddressSet, name)) })
}

// refreshGroups joins the groups of one update with their ACLs, once all its rows are in.
func (b *Builder) refreshGroups() {
	for name, raw := range b.north.staleGroups {
		var before, group groupRows
		if known := b.topology.groups.get(name); known != nil {
			before = *known
		}
		if raw == nil {
			b.topology.groups.remove(name)
		} else {
			group = b.joinGroup(raw)
			b.topology.groups.set(name, &group)
		}
		if !slices.Equal(before.acls, group.acls) || before.raw == nil || raw == nil {
			b.touch(about(aboutRules, name))
		}
		if raw != nil && !slices.Equal(before.loose, group.loose) {
			for _, port := range raw.Ports {
				if network := b.networkOfPort(port); network != "" {
					b.stir(KindNetwork, network)
				}
			}
		}
	}
	b.north.staleGroups = map[string]*row.PortGroup{}
}

func (b *Builder) joinGroup(raw *row.PortGroup) groupRows {
	group := groupRows{raw: raw, acls: make([]*row.ACL, 0, len(raw.ACLs))}
	for _, id := range raw.ACLs {
		if acl := b.north.acls[id]; acl == nil {
			continue
		} else if group.acls = append(group.acls, acl); !reach.Anchored(raw.Name, reach.Direction(acl.Direction), acl.Match) {
			group.loose = append(group.loose, acl)
		}
	}
	return group
}
