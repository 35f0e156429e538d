package store

import (
	"reflect"
	"strings"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/deps"
	"ovnsight/backend/model/reach"
	"ovnsight/ovn/row"
)

// What a comparison can read.
var (
	KeyGroup      = deps.NewKeys[string]()        // whether a port group or an address set exists, and a group's record
	KeyAnyACLs    = deps.NewKeys[bool]().Of(true) // the rules of all port groups
	KeyNames      = deps.NewKeys[bool]().Of(true) // the directory
	KeyRouterPort = deps.NewKeys[string]()        // whether one exists
	KeyLocalnets  = deps.NewKeys[bool]().Of(true) // the localnet ports of all networks
	keyHost       = deps.NewKeys[string]()
)

// IsHost reports whether a chassis has this name or hostname, and notes that it was read.
func (s *Store) IsHost(name string) bool {
	s.Reads.Add(keyHost.Of(name))
	return s.South.hosts[name] > 0
}

func (s *Store) countHost(c Change[row.Chassis]) {
	count := func(chassis *row.Chassis, delta int) {
		if chassis == nil {
			return
		}
		for _, name := range []string{chassis.Name, chassis.Hostname} {
			if deps.Count(s.South.hosts, name, delta) {
				s.Invalidate(keyHost.Of(name))
			}
		}
	}
	count(c.New, +1)
	count(c.Old, -1)
}

// compareNetwork has a network and its ports compared again, because their rows have changed.
func (s *Store) compareNetwork(id api.ID) {
	if id != "" {
		s.noteEdited(s.AskedNetworks.MarkStale(id), row.PartsNorth)
	}
}

// compareGroup is compareNetwork for a port group that may be Neutron's.
func (s *Store) compareGroup(name string) {
	if name == reach.DropGroup || strings.HasPrefix(name, "pg_") {
		s.noteEdited(s.AskedGroups.MarkStale(api.ID(name)), row.PartsNorth)
	}
}

// SetNetworks records a complete list.
func (s *Store) SetNetworks(trees []*api.NetworkTree, read time.Time) {
	listed := make(map[api.ID]*api.NetworkTree, len(trees))
	for _, tree := range trees {
		listed[tree.ID] = tree
	}
	s.AskedNetworks.setAll(listed, read, s.North.WholeAt, func(old, tree *api.NetworkTree) bool {
		undated := *tree
		undated.Read = old.Read
		return reflect.DeepEqual(*old, undated)
	})
}

// SetGroups records a complete list.
func (s *Store) SetGroups(trees []*api.GroupTree, read time.Time) {
	listed := make(map[api.ID]*api.GroupTree, len(trees))
	for _, tree := range trees {
		listed[api.ID(row.PortGroupName(tree.ID))] = tree
	}
	s.AskedGroups.setAll(listed, read, s.North.WholeAt, func(old, tree *api.GroupTree) bool { return reflect.DeepEqual(old, tree) })
}
