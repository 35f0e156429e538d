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
	places map[ID]place
	nodes  []node[ID]
	vacant []place
	// Nearly every key has a single reader. first holds it by half of the key, in a map that the collector need not
	// look into. others holds the rest, and the readers of a key whose half was taken.
	first  map[uint32]place
	others map[Key][]place
	stale  []ID
}

// place is an index of nodes.
type place uint32

type node[ID comparable] struct {
	id    ID
	reads []Key
	stale bool
}

func (n *node[ID]) hasRead(key Key) bool {
	_, found := slices.BinarySearch(n.reads, key)
	return found
}

func (g *Graph[ID]) placeOf(id ID) place {
	if g.places == nil {
		g.places, g.first, g.others = map[ID]place{}, map[uint32]place{}, map[Key][]place{}
	}
	at, known := g.places[id]
	if known {
		return at
	}
	if last := len(g.vacant) - 1; last >= 0 {
		at, g.vacant = g.vacant[last], g.vacant[:last]
	} else {
		at, g.nodes = place(len(g.nodes)), append(g.nodes, node[ID]{})
	}
	g.places[id], g.nodes[at].id = at, id
	return at
}

// Record replaces what a value has read with the result of [Reads.Take].
func (g *Graph[ID]) Record(id ID, reads []Key) {
	at := g.placeOf(id)
	for key, added := range Differences(g.nodes[at].reads, reads, cmp.Compare) {
		switch first, taken := g.first[uint32(key)]; {
		case added && !taken:
			g.first[uint32(key)] = at
		case added:
			g.others[key] = append(g.others[key], at)
		case taken && first == at && !slices.Contains(g.others[key], at):
			delete(g.first, uint32(key))
		default:
			Unlist(g.others, key, at)
		}
	}
	g.nodes[at].reads = reads
}

// Forget drops a value that no longer exists.
func (g *Graph[ID]) Forget(id ID) {
	g.Record(id, nil)
	at := g.places[id]
	g.nodes[at], g.vacant = node[ID]{}, append(g.vacant, at)
	delete(g.places, id)
}

func (g *Graph[ID]) readers(key Key) iter.Seq[*node[ID]] {
	return func(yield func(*node[ID]) bool) {
		at, taken := g.first[uint32(key)]
		if taken && g.nodes[at].hasRead(key) && !slices.Contains(g.others[key], at) && !yield(&g.nodes[at]) {
			return
		}
		for _, at := range g.others[key] {
			if !yield(&g.nodes[at]) {
				return
			}
		}
	}
}

// Readers yields the values that read a key.
func (g *Graph[ID]) Readers(key Key) iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for n := range g.readers(key) {
			if !yield(n.id) {
				return
			}
		}
	}
}

// Invalidate makes the readers of a key stale.
func (g *Graph[ID]) Invalidate(key Key) {
	for n := range g.readers(key) {
		g.markStale(n)
	}
}

// MarkStale makes one value stale, whatever it has read. It may be new.
func (g *Graph[ID]) MarkStale(id ID) {
	at := g.placeOf(id)
	g.markStale(&g.nodes[at])
}

func (g *Graph[ID]) markStale(n *node[ID]) {
	if !n.stale {
		n.stale, g.stale = true, append(g.stale, n.id)
	}
}

// TakeStale returns the values to derive again, in the order in which they became stale, and counts them as fresh.
func (g *Graph[ID]) TakeStale() []ID {
	ids := g.stale
	for _, id := range ids {
		if at, known := g.places[id]; known {
			g.nodes[at].stale = false
		}
	}
	g.stale = nil
	return ids
}
