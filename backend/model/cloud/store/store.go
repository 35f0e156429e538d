// Package store holds OVN's rows and OpenStack's records, with the indexes that joining them needs. It notes what each
// load balancer, router and network reads while it is joined, and makes it stale when that changes. It is pure.
package store

import (
	"maps"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/deps"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Store is all that the sources have told. It is for one goroutine.
type Store struct {
	North    North
	South    South
	Topology cloud.Topology

	Directory *cloud.Directory
	Networks  List
	Balancers Asked[api.BalancerTree]
	Routers   Asked[api.RouterTree]
	// AskedNetworks and AskedGroups keep the books of the comparisons. Groups go by the names of their port groups.
	AskedNetworks Asked[api.NetworkTree]
	AskedGroups   Asked[api.GroupTree]
	reports       reports

	Sources cloud.Sources
	Northd  cloud.Version
	// Now is the time of the update or the snapshot at hand.
	Now time.Time
	// Reads collects what the object at hand reads.
	Reads deps.Reads
}

// New returns the store of an empty cloud.
func New() *Store {
	return &Store{
		North: newNorth(), South: newSouth(), Directory: cloud.NewDirectory(api.Directory{}),
		Networks: newList(), Balancers: newAsked[api.BalancerTree](), Routers: newAsked[api.RouterTree](),
		AskedNetworks: newAsked[api.NetworkTree](), AskedGroups: newAsked[api.GroupTree](),
	}
}

// What an object can read.
var (
	keyRow        = deps.NewKeys[row.UUID]()
	keyHolders    = deps.NewKeys[row.UUID]() // the switches and routers that hold a load balancer's row
	keySwitchPort = deps.NewKeys[api.ID]()   // its rows and its binding
	keyProbes     = deps.NewKeys[api.ID]()   // the probes of a switch port
	keyRouterRow  = deps.NewKeys[api.ID]()

	KeyNetwork = deps.NewKeys[api.ID]() // a network's name and physical network
	KeyPorts   = deps.NewKeys[api.ID]() // a network's ports
	KeySubnet  = deps.NewKeys[api.ID]() // which network a subnet is on, and whether anything probes or routes through it
	KeyHosting = deps.NewKeys[string]() // a router port's switch port, binding and sessions
	KeyChassis = deps.NewKeys[text.Name]()
)

// Invalidate makes every object that read a key stale.
func (s *Store) Invalidate(key deps.Key) {
	s.Networks.Graph.Invalidate(key)
	s.Routers.Graph.Invalidate(key)
	s.Balancers.Graph.Invalidate(key)
	s.AskedNetworks.Graph.Invalidate(key)
	s.AskedGroups.Graph.Invalidate(key)
}

// Row returns a row, or nil, and notes that it was read.
func Row[R any](s *Store, table row.Table[R], id row.UUID) *R {
	if id.IsZero() {
		return nil
	}
	s.Reads.Add(keyRow.Of(id))
	return table[id]
}

// Rows returns those of the rows that exist, and notes that they were read.
func Rows[R any](s *Store, table row.Table[R], ids []row.UUID) []*R {
	var rows []*R
	for _, id := range ids {
		if found := Row(s, table, id); found != nil {
			rows = append(rows, found)
		}
	}
	return rows
}

// Change is one row before and after an update. Either may be nil.
type Change[R any] struct {
	ID       row.UUID
	Old, New *R
}

// ordered pairs an update's rows with what they replace. An update has no order of its own, so it is given one: new
// rows, changed rows, and deleted rows last. A row that is remade in one transaction is then never absent, and the
// same update always has the same result.
func ordered[R any](changes row.Table[R], old func(row.UUID) *R) []Change[R] {
	var changed, deleted []Change[R]
	added := make([]Change[R], 0, len(changes))
	for _, id := range slices.SortedFunc(maps.Keys(changes), row.UUID.Compare) {
		switch c := (Change[R]{id, old(id), changes[id]}); {
		case c.Old != nil && c.New != nil:
			changed = append(changed, c)
		case c.Old != nil:
			deleted = append(deleted, c)
		case c.New != nil:
			added = append(added, c)
		}
	}
	return append(append(added, changed...), deleted...)
}

// apply stores a table's changes, and has index, if it is set, bring the indexes up to date with each.
func apply[R any](s *Store, table *row.Table[R], changes row.Table[R], index func(Change[R])) []Change[R] {
	if len(changes) == 0 {
		return nil
	}
	if *table == nil {
		*table = make(row.Table[R], len(changes))
	}
	list := ordered(changes, func(id row.UUID) *R { return (*table)[id] })
	for _, c := range list {
		if c.New == nil {
			delete(*table, c.ID)
		} else {
			(*table)[c.ID] = c.New
		}
		s.Invalidate(keyRow.Of(c.ID))
		if index != nil {
			index(c)
		}
	}
	return list
}

// Rekey keeps an index of rows by a unique column. A row that has taken the key over stays.
func Rekey[Key comparable, R any](index map[Key]*R, c Change[R], key func(*R) Key) {
	if c.Old != nil && index[key(c.Old)] == c.Old {
		delete(index, key(c.Old))
	}
	if c.New != nil {
		index[key(c.New)] = c.New
	}
}

// rekeyShared is Rekey for an index that snapshots share.
func rekeyShared[Key comparable, R any](index *deps.Map[Key, *R], c Change[R], key func(*R) Key) {
	if c.Old != nil && index.Get(key(c.Old)) == c.Old {
		index.Delete(key(c.Old))
	}
	if c.New != nil {
		index.Set(key(c.New), c.New)
	}
}

// Sides yields the row as it was and as it is, where it exists, and whether that is the new one.
func (c Change[R]) Sides(yield func(r *R, isNew bool) bool) {
	if c.Old != nil && !yield(c.Old, false) {
		return
	}
	if c.New != nil {
		yield(c.New, true)
	}
}

// Edited reports whether the row existed before and after.
func (c Change[R]) Edited() bool { return c.Old != nil && c.New != nil }
