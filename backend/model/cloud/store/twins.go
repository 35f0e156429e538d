package store

import (
	"cmp"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
)

// Twins holds the rows that have the same key as the one in an index. OVN's schema allows them, and Neutron means to make none.
type Twins struct {
	Switches map[api.ID][]*row.Switch
	Routers  map[api.ID][]*row.Router
	// Peers holds the further switch ports that lead to a router port.
	Peers map[string][]*row.SwitchPort
}

func newTwins() Twins {
	return Twins{map[api.ID][]*row.Switch{}, map[api.ID][]*row.Router{}, map[string][]*row.SwitchPort{}}
}

// rekeyTwins is Rekey where rows may share a key. The index gets the first in an order, and none for the zero key.
// It reports whether the change concerns a key that is shared, or was.
func rekeyTwins[Key comparable, R any](index map[Key]*R, twins map[Key][]*R, c Change[R], keyOf func(*R) Key, order func(a, b *R) int) (shared bool) {
	var none Key
	for changed, isNew := range c.Sides {
		key := keyOf(changed)
		if key == none {
			continue
		}
		all := slices.DeleteFunc(append(twins[key], index[key]), func(r *R) bool { return r == nil || r == changed })
		shared = shared || len(all) > 0
		if isNew {
			all = append(all, changed)
		}
		slices.SortFunc(all, order)
		delete(index, key)
		delete(twins, key)
		if len(all) > 0 {
			index[key] = all[0]
		}
		if len(all) > 1 {
			twins[key] = all[1:]
		}
	}
	return shared
}

func fullerSwitch(a, b *row.Switch) int {
	return cmp.Or(len(b.Ports)-len(a.Ports), a.UUID.Compare(b.UUID))
}

func fullerRouter(a, b *row.Router) int {
	return cmp.Or(len(b.Ports)-len(a.Ports), a.UUID.Compare(b.UUID))
}

// ownPeer puts first the switch port that is named as Neutron names a router port's.
func ownPeer(a, b *row.SwitchPort) int {
	own := func(port *row.SwitchPort) bool { return row.RouterPortName(port.Name) == port.Options.RouterPort }
	return cmp.Or(cloud.TrueFirst(own(a), own(b)), a.UUID.Compare(b.UUID))
}
