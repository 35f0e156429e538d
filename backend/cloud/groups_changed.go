package cloud

import (
	"iter"
	"slices"

	"ovnsight/backend/reach"
)

// ChangedGroups yields the security groups that differ between two snapshots, as Changed does for a list.
func ChangedGroups(before, after *Snapshot) iter.Seq2[*SecurityGroup, *SecurityGroup] {
	return func(yield func(was, is *SecurityGroup) bool) {
		old, next := before.topology.groups, after.topology.groups
		if old.shards == next.shards {
			return
		}
		visit := func(name string) bool {
			was, is := old.get(name), next.get(name)
			if name == reach.DropGroup || was == is || was != nil && is != nil && was.raw == is.raw && slices.Equal(was.acls, is.acls) {
				return true
			}
			id := after.Directory.GroupRef(name).ID
			return yield(before.SecurityGroup(id), after.SecurityGroup(id))
		}
		for name := range next.all() {
			if !visit(name) {
				return
			}
		}
		for name := range old.all() {
			if next.get(name) == nil && !visit(name) {
				return
			}
		}
	}
}
