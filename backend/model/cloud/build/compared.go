package build

import (
	"reflect"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/ovn/row"
)

// SetNetwork is SetBalancer for a network and its ports.
func (b *Builder) SetNetwork(id api.ID, tree *api.NetworkTree, read time.Time) {
	b.store.AskedNetworks.Set(id, tree, read)
	b.changed = true
}

// SetGroup is SetBalancer for a security group.
func (b *Builder) SetGroup(id api.ID, tree *api.GroupTree, read time.Time) {
	b.store.AskedGroups.Set(api.ID(row.PortGroupName(id)), tree, read)
	b.changed = true
}

// SetNetworks records a complete list.
func (b *Builder) SetNetworks(trees []*api.NetworkTree, read time.Time) {
	b.store.SetNetworks(trees, read)
	b.changed = true
}

// SetGroups records a complete list.
func (b *Builder) SetGroups(trees []*api.GroupTree, read time.Time) {
	b.store.SetGroups(trees, read)
	b.changed = true
}

// compare compares the stale groups and networks, and returns the new list of those that differ.
func (b *Builder) compare() []*cloud.Comparison {
	s, changes := b.store, map[api.ID]*cloud.Comparison{}
	each := func(list *store.List, compare func(api.ID) *cloud.Comparison, exists func(api.ID) bool) {
		for _, id := range b.lists.due(list) {
			s.Reads.Take()
			if comparison := compare(id); !reflect.DeepEqual(comparison, cloud.ByID(b.last.Compared, id)) {
				changes[id] = comparison
			}
			if exists(id) {
				list.Graph.Record(id, s.Reads.Take())
			} else {
				list.Forget(id)
			}
		}
	}
	each(&s.AskedGroups.List, b.joiner.CompareGroup, func(name api.ID) bool {
		s.AskedNetworks.Graph.Invalidate(store.KeyGroup.Of(string(name))) // its row or its record may have come or gone
		return s.AskedGroups.Trees[name] != nil || s.Topology.Groups.Get(string(name)) != nil
	})
	each(&s.AskedNetworks.List, b.joiner.CompareNetwork, func(id api.ID) bool {
		return s.AskedNetworks.Trees[id] != nil || s.North.SwitchByNetwork[id] != nil
	})
	return cloud.Patch(b.last.Compared, changes)
}
