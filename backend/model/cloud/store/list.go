package store

import (
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/deps"
)

// List is the bookkeeping of all objects of one kind.
type List struct {
	Graph   deps.Graph[api.ID]
	Objects map[api.ID]*Object
	// AllStale is set by news that concerns every object, such as a source's reconnection.
	AllStale bool
}

// Object is when an object's two sides were last heard of.
type Object struct {
	// Changed is when its northbound configuration last changed; it is zero if it has not since it was loaded.
	Changed time.Time
	Edited  bool
	// Read is when the API was last asked for this object alone.
	Read time.Time
}

func newList() List { return List{Objects: map[api.ID]*Object{}} }

// MarkStale has an object joined again. It may be new.
func (l *List) MarkStale(id api.ID) *Object {
	l.Graph.MarkStale(id)
	if l.Objects[id] == nil {
		l.Objects[id] = &Object{}
	}
	return l.Objects[id]
}

// Forget drops an object that neither side has any more.
func (l *List) Forget(id api.ID) {
	l.Graph.Forget(id)
	delete(l.Objects, id)
}
