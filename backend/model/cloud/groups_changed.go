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
		same := func(was, is *GroupRows) bool {
			return was.Raw == is.Raw && slices.EqualFunc(was.Rules, is.Rules, func(a, b RuleRows) bool { return a.ACL == b.ACL })
		}
		for name := range after.Topology.Groups.ChangedSince(before.Topology.Groups, same) {
			if name != reach.DropGroup && !yield(name) {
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
			if group := s.Topology.Groups.Get(name); group != nil {
				return group.Raw.Ports
			}
			return nil
		}
		for id, joined := range RowDifferences(members(before), members(after)) {
			if raw := after.Topology.Ports.Get(id).Raw; raw != nil && before.Topology.Ports.Get(id).Raw != nil {
				if port := after.Port(api.ID(raw.Name)); port != nil {
					moves = append(moves, Regrouping{after.Directory.GroupRef(name), port, joined})
				}
			}
		}
	}
	return moves
}
