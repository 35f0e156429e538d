package cloud

import (
	"iter"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
	"ovnsight/ovn/row"
)

// changedGroups yields the names of the security groups whose rows differ between two snapshots.
func changedGroups(before, after *Snapshot) iter.Seq[string] {
	return func(yield func(string) bool) {
		old, next := before.topology.groups, after.topology.groups
		if old.shards == next.shards {
			return
		}
		for name, is := range next.all() {
			was := old.get(name)
			same := was == is || was != nil && was.raw == is.raw && slices.Equal(was.acls, is.acls)
			if !same && name != reach.DropGroup && !yield(name) {
				return
			}
		}
		for name := range old.all() {
			if next.get(name) == nil && name != reach.DropGroup && !yield(name) {
				return
			}
		}
	}
}

// ChangedGroups yields the security groups that differ between two snapshots, as Changed does for a list.
func ChangedGroups(before, after *Snapshot) iter.Seq2[*SecurityGroup, *SecurityGroup] {
	return func(yield func(was, is *SecurityGroup) bool) {
		for name := range changedGroups(before, after) {
			if id := after.Directory.GroupRef(name).ID; !yield(before.SecurityGroup(id), after.SecurityGroup(id)) {
				return
			}
		}
	}
}

// Regrouping is a port's joining or leaving a security group.
type Regrouping struct {
	Group  Ref
	Port   *Port
	Joined bool
}

// Regrouped lists those of the ports that both snapshots have. Every new port joins a group, which is no news.
func Regrouped(before, after *Snapshot) (moves []Regrouping) {
	for name := range changedGroups(before, after) {
		members := func(s *Snapshot) []row.UUID {
			if group := s.topology.groups.get(name); group != nil {
				return sortedIDs(group.raw.Ports)
			}
			return nil
		}
		eachDifference(members(before), members(after), row.UUID.Compare, func(id row.UUID, joined bool) {
			if raw := after.topology.ports.get(id).raw; raw != nil && before.topology.ports.get(id).raw != nil {
				if port := after.Port(api.ID(raw.Name)); port != nil {
					moves = append(moves, Regrouping{after.Directory.GroupRef(name), port, joined})
				}
			}
		})
	}
	return moves
}
