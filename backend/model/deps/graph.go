// Package deps keeps derived values up to date cheaply. A [Graph] knows what each value read, and so which values a
// change makes stale. A [Map] gives readers an unchanging view while it is being changed, and lists what differs
// between two views. The package knows nothing of clouds.
package deps

import (
	"cmp"
	"hash/maphash"
	"iter"
	"slices"
)

// Key stands for one thing that can be read, such as a row. It is a hash: two keys that collide only cause extra work.
type Key uint64

// Keys makes the keys of one kind of thing from their names.
type Keys[Name comparable] struct{ seed maphash.Seed }

// NewKeys returns a kind of key that differs from every other.
func NewKeys[Name comparable]() Keys[Name] { return Keys[Name]{maphash.MakeSeed()} }

// Of returns the key of the thing with this name.
func (k Keys[Name]) Of(name Name) Key { return Key(maphash.Comparable(k.seed, name)) }

// Reads collects the keys that one derivation reads. A nil Reads notes nothing.
type Reads struct {
	keys []Key
	// recent spares the sorting of most repeats: a walk reads the same few keys over and over.
	recent [128]Key
}

// Add notes that a key was read.
func (r *Reads) Add(key Key) {
	if r != nil && r.recent[key%128] != key {
		r.keys, r.recent[key%128] = append(r.keys, key), key
	}
}

// Take returns the keys in order, each once, and starts afresh.
func (r *Reads) Take() []Key {
	slices.Sort(r.keys)
	keys := slices.Clone(slices.Compact(r.keys))
	*r = Reads{keys: r.keys[:0]}
	return keys
}

// Graph knows which keys each derived value read. The zero value is empty. It is for one goroutine.
type Graph[ID comparable] struct {
	nodes map[ID]*node[ID]
	// Nearly every key has a single reader, which first holds without the cost of a list.
	first  map[Key]*node[ID]
	others map[Key][]*node[ID]
	stale  []*node[ID]
}

type node[ID comparable] struct {
	id    ID
	reads []Key
	stale bool
}

func (g *Graph[ID]) node(id ID) *node[ID] {
	if g.nodes == nil {
		g.nodes, g.first, g.others = map[ID]*node[ID]{}, map[Key]*node[ID]{}, map[Key][]*node[ID]{}
	}
	n := g.nodes[id]
	if n == nil {
		n = &node[ID]{id: id}
		g.nodes[id] = n
	}
	return n
}

// Record replaces what a value has read with the result of [Reads.Take].
func (g *Graph[ID]) Record(id ID, reads []Key) {
	n := g.node(id)
	for key, added := range Differences(n.reads, reads, cmp.Compare) {
		switch first := g.first[key]; {
		case added && first == nil:
			g.first[key] = n
		case added:
			g.others[key] = append(g.others[key], n)
		case first == n:
			delete(g.first, key)
		default:
			Unlist(g.others, key, n)
		}
	}
	n.reads = reads
}

// Forget drops a value that no longer exists.
func (g *Graph[ID]) Forget(id ID) {
	g.Record(id, nil)
	delete(g.nodes, id)
}

// Readers yields the values that read a key.
func (g *Graph[ID]) Readers(key Key) iter.Seq[ID] {
	return func(yield func(ID) bool) {
		if n := g.first[key]; n != nil && !yield(n.id) {
			return
		}
		for _, n := range g.others[key] {
			if !yield(n.id) {
				return
			}
		}
	}
}

// Invalidate makes the readers of a key stale.
func (g *Graph[ID]) Invalidate(key Key) {
	if n := g.first[key]; n != nil {
		g.markStale(n)
	}
	for _, n := range g.others[key] {
		g.markStale(n)
	}
}

// MarkStale makes one value stale, whatever it has read. It may be new.
func (g *Graph[ID]) MarkStale(id ID) { g.markStale(g.node(id)) }

func (g *Graph[ID]) markStale(n *node[ID]) {
	if !n.stale {
		n.stale, g.stale = true, append(g.stale, n)
	}
}

// TakeStale returns the values to derive again, in the order in which they became stale, and counts them as fresh.
func (g *Graph[ID]) TakeStale() []ID {
	ids := make([]ID, len(g.stale))
	for i, n := range g.stale {
		ids[i], n.stale = n.id, false
	}
	g.stale = nil
	return ids
}
