package store

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
)

// Asked is a List of objects that the API has records of.
type Asked[Tree any] struct {
	List
	Trees map[api.ID]*Tree
	// listed is when the last complete list was requested.
	listed time.Time
	// gone is when objects were found deleted, until a later list agrees.
	gone map[api.ID]time.Time
}

func newAsked[Tree any]() Asked[Tree] {
	return Asked[Tree]{List: newList(), Trees: map[api.ID]*Tree{}, gone: map[api.ID]time.Time{}}
}

// LastRead is when the API last told of an object, if only by leaving it out of a list.
func (a *Asked[Tree]) LastRead(id api.ID) time.Time {
	if read := a.Objects[id].Read; !read.IsZero() {
		return read
	}
	return a.listed
}

// Set records one object as read at a given time. A nil tree means that it is gone.
func (a *Asked[Tree]) Set(id api.ID, tree *Tree, read time.Time) {
	object := a.MarkStale(id)
	if read.Before(object.Read) || read.Before(a.gone[id]) {
		return // a later read has come first
	}
	object.Read = read
	if tree == nil {
		delete(a.Trees, id)
		a.gone[id] = read
	} else {
		a.Trees[id] = tree
	}
}

// setAll records a complete list. It leaves an object alone if the list says the same, and its rows are no newer than its record.
func (a *Asked[Tree]) setAll(listed map[api.ID]*Tree, read, loaded time.Time, same func(old, tree *Tree) bool) {
	lags := func(object *Object) bool { return object.Read.Before(object.Changed) || object.Read.Before(loaded) }
	for id, object := range a.Objects {
		if listed[id] == nil && (a.Trees[id] != nil || object.Read.IsZero() || lags(object)) {
			a.Set(id, nil, read)
		}
	}
	for id, tree := range listed {
		if old := a.Trees[id]; old == nil || !same(old, tree) || lags(a.Objects[id]) {
			a.Set(id, tree, read)
		}
	}
	maps.DeleteFunc(a.gone, func(_ api.ID, found time.Time) bool { return found.Before(read) })
	a.listed = read
}

// SetBalancers records a complete list. A tree that is known in detail stays while the list agrees with it.
func (s *Store) SetBalancers(trees []*api.BalancerTree, read time.Time) {
	listed := make(map[api.ID]*api.BalancerTree, len(trees))
	for _, tree := range trees {
		listed[tree.ID] = tree
	}
	s.Balancers.setAll(listed, read, s.North.LoadedAt, func(old, tree *api.BalancerTree) bool {
		return !tree.Detailed && reflect.DeepEqual(outline(*old), outline(*tree))
	})
}

// outline strips a tree to what a list can tell.
func outline(tree api.BalancerTree) api.BalancerTree {
	tree.Read, tree.Detailed, tree.Pools = time.Time{}, false, slices.Clone(tree.Pools)
	for i := range tree.Pools {
		tree.Pools[i].Details = nil
	}
	return tree
}

// SetRouters records a complete list.
func (s *Store) SetRouters(trees []*api.RouterTree, read time.Time) {
	listed := make(map[api.ID]*api.RouterTree, len(trees))
	for _, tree := range trees {
		listed[tree.ID] = tree
	}
	s.Routers.setAll(listed, read, s.North.LoadedAt, func(old, tree *api.RouterTree) bool {
		undated := *tree
		undated.Read = old.Read
		return reflect.DeepEqual(*old, undated)
	})
}

// SetDirectory replaces the projects, networks and subnets, and reports whether they differ.
func (s *Store) SetDirectory(records api.Directory) bool {
	next := cloud.NewDirectory(records)
	if reflect.DeepEqual(next.Directory, s.Directory.Directory) {
		return false
	}
	next.Ports, next.PortsRead = s.Directory.Ports, s.Directory.PortsRead
	s.Directory, s.Balancers.AllStale, s.Routers.AllStale = next, true, true
	s.Invalidate(KeyNames)
	return true
}

// Records returns all that the APIs have told.
func (s *Store) Records() cloud.Records {
	listed := map[cloud.Kind]time.Time{
		cloud.KindBalancer: s.Balancers.listed, cloud.KindRouter: s.Routers.listed,
		cloud.KindNetwork: s.AskedNetworks.listed, cloud.KindSecurityGroup: s.AskedGroups.listed,
	}
	maps.DeleteFunc(listed, func(_ cloud.Kind, at time.Time) bool { return at.IsZero() })
	return cloud.Records{
		Link: new(s.Sources.API), Directory: &s.Directory.Directory, Listed: listed, Loaded: s.North.LoadedAt,
		Balancers: s.Balancers.records(), Routers: s.Routers.records(),
		Networks: s.AskedNetworks.records(), Groups: s.AskedGroups.records(), Whole: s.North.WholeAt, Hosts: s.hostRecords(),
	}
}

func (a *Asked[Tree]) records() map[api.ID]cloud.Record[Tree] {
	records := make(map[api.ID]cloud.Record[Tree], len(a.Trees))
	for id, object := range a.Objects {
		record := cloud.Record[Tree]{Tree: a.Trees[id], Read: object.Read}
		if object.Changed.After(object.Read) {
			record.Overtaken = object.Changed
		}
		if record != (cloud.Record[Tree]{}) {
			records[id] = record
		}
	}
	return records
}

// Restore takes in what another store was told. With whole, it forgets every object that the records leave out.
func (s *Store) Restore(r cloud.Records, whole bool) {
	if r.Link != nil {
		s.Sources.API = *r.Link
	}
	if r.Directory != nil {
		s.SetDirectory(*r.Directory)
	}
	if whole && !r.Loaded.IsZero() && r.Loaded.Before(s.North.LoadedAt) {
		s.North.LoadedAt = r.Loaded
	}
	if whole && !r.Whole.IsZero() && r.Whole.Before(s.North.WholeAt) {
		s.North.WholeAt = r.Whole
	}
	s.restoreHosts(r.Hosts, whole)
	s.AskedNetworks.restore(r.Networks, r.Listed[cloud.KindNetwork], whole)
	s.AskedGroups.restore(r.Groups, r.Listed[cloud.KindSecurityGroup], whole)
	s.Balancers.restore(r.Balancers, r.Listed[cloud.KindBalancer], whole)
	s.Routers.restore(r.Routers, r.Listed[cloud.KindRouter], whole)
}

func (a *Asked[Tree]) restore(records map[api.ID]cloud.Record[Tree], listed time.Time, whole bool) {
	if !listed.IsZero() {
		a.listed = listed
	}
	if whole {
		clear(a.Trees)
		clear(a.gone)
		for id, object := range a.Objects {
			object.Read, object.Changed = time.Time{}, time.Time{}
			a.MarkStale(id)
		}
	}
	for id, record := range records {
		a.Set(id, record.Tree, record.Read)
		if object := a.Objects[id]; record.Overtaken.After(object.Changed) {
			object.Changed, object.Edited = record.Overtaken, true
		}
	}
}
