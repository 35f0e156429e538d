package build

import (
	"maps"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/backend/model/deps"
)

// backlogShare is how many objects of a kind one snapshot joins for no change of their own, during a Hurry.
const backlogShare = 32

// lists decides which objects a snapshot joins.
type lists struct {
	store *store.Store
	// backlog holds the objects that news of the whole cloud has yet to reach.
	backlog map[*store.List]map[api.ID]bool
	// hurries counts the calls of Hurry, and hurried those by object.
	hurries int
	hurried map[api.ID]int
	// confined holds the only load balancers and routers to join; it is nil for all.
	confined map[api.ID]bool
}

func newLists(s *store.Store) lists {
	return lists{store: s, backlog: map[*store.List]map[api.ID]bool{}, hurried: map[api.ID]int{}}
}

// Hurry keeps snapshots quick until the function that it returns is called, because a mapping may have to be put back
// at any moment. These objects, and whatever has changed itself, are always up to date. News that concerns
// every object, such as a source's reconnection, reaches the others over several snapshots.
func (b *Builder) Hurry(ids ...api.ID) (end func()) {
	count := func(delta int) {
		b.lists.hurries += delta
		for _, id := range ids {
			deps.Count(b.lists.hurried, id, delta)
		}
	}
	count(+1)
	return func() { count(-1) }
}

// Behind reports whether the last snapshot has left work for the next.
func (b *Builder) Behind() bool { return len(b.lists.backlog) > 0 }

// Confine leaves every load balancer and router but these out of the snapshots. It is for a builder that is given only
// their rows, which would otherwise take the API's other objects to be missing in OVN.
func (b *Builder) Confine(objects map[api.ID]bool) {
	was := b.lists.confined
	b.lists.confined, b.changed = objects, true
	if was == nil {
		b.store.AskedNetworks.AllStale, b.store.AskedGroups.AllStale = true, true
	}
	for _, list := range []*store.List{&b.store.Balancers.List, &b.store.Routers.List} {
		for id := range list.Objects {
			if was == nil || was[id] != objects[id] {
				list.MarkStale(id)
			}
		}
	}
}

// due returns the objects of a list to join now.
func (l *lists) due(list *store.List) []api.ID {
	backlog := l.backlog[list]
	if list.AllStale {
		backlog, list.AllStale = make(map[api.ID]bool, len(list.Objects)), false
		for id := range list.Objects {
			backlog[id] = true
		}
	}
	taken := 0
	for id := range backlog {
		if l.hurries > 0 && taken == backlogShare {
			break
		}
		list.Graph.MarkStale(id)
		taken++
	}
	for id := range l.hurried {
		if backlog[id] {
			list.Graph.MarkStale(id)
		}
	}
	ids := list.Graph.TakeStale()
	for _, id := range ids {
		delete(backlog, id)
	}
	l.backlog[list] = backlog
	maps.DeleteFunc(l.backlog, func(_ *store.List, left map[api.ID]bool) bool { return len(left) == 0 })
	return slices.DeleteFunc(ids, func(id api.ID) bool { return list.Objects[id] == nil })
}

// refresh joins the stale objects of one kind, and returns the new list. join returns nil for an object that is gone.
// changed, if it is set, is told of each, as it was and as it is. Either may be nil.
func refresh[T cloud.Identified](l *lists, list *store.List, last []T, join func(api.ID) T, changed func(id api.ID, was, is T)) []T {
	var gone T
	changes := map[api.ID]T{}
	for _, id := range l.due(list) {
		l.store.Reads.Take()
		object, leftOut := gone, l.confined != nil && list != &l.store.Networks && !l.confined[id]
		if !leftOut {
			object = join(id)
		}
		if object == gone && !leftOut {
			list.Forget(id)
		} else {
			list.Graph.Record(id, l.store.Reads.Take())
		}
		changes[id] = object
		if changed != nil {
			changed(id, cloud.ByID(last, id), object)
		}
	}
	return cloud.Patch(last, changes)
}
