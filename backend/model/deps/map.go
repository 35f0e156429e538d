package deps

import (
	"hash/maphash"
	"iter"
	"maps"
)

const shardCount = 256

var shardSeed = maphash.MakeSeed()

// Map is a map of which readers can keep an unchanging view. It is cut into shards, and the first change after
// [Map.View] copies only the shard that it falls in. The zero value is an empty map.
type Map[K comparable, Value any] struct {
	shards *[shardCount]*map[K]Value
	// own marks the shards that no view holds. It is nil while a view holds the table of shards itself.
	own *[shardCount]bool
}

func shardOf[K comparable](key K) int { return int(maphash.Comparable(shardSeed, key) % shardCount) }

func (m Map[K, Value]) shard(i int) map[K]Value {
	if m.shards == nil || m.shards[i] == nil {
		return nil
	}
	return *m.shards[i]
}

// Get returns the zero value for a key that is not there.
func (m Map[K, Value]) Get(key K) Value { return m.shard(shardOf(key))[key] }

// Find also reports whether the key is there.
func (m Map[K, Value]) Find(key K) (Value, bool) {
	value, found := m.shard(shardOf(key))[key]
	return value, found
}

// Set stores a value.
func (m *Map[K, Value]) Set(key K, value Value) { m.writable(key)[key] = value }

// Delete removes a key.
func (m *Map[K, Value]) Delete(key K) { delete(m.writable(key), key) }

func (m *Map[K, Value]) writable(key K) map[K]Value {
	if m.own == nil {
		shards := new([shardCount]*map[K]Value)
		if m.shards != nil {
			*shards = *m.shards
		}
		m.shards, m.own = shards, new([shardCount]bool)
	}
	i := shardOf(key)
	if !m.own[i] {
		shard := make(map[K]Value, len(m.shard(i)))
		maps.Copy(shard, m.shard(i))
		m.shards[i], m.own[i] = &shard, true
	}
	return *m.shards[i]
}

// View returns a copy that later changes leave as it is.
func (m *Map[K, Value]) View() Map[K, Value] {
	m.own = nil
	return *m
}

// All yields the entries in no order.
func (m Map[K, Value]) All() iter.Seq2[K, Value] {
	return func(yield func(K, Value) bool) {
		for i := range shardCount {
			for key, value := range m.shard(i) {
				if !yield(key, value) {
					return
				}
			}
		}
	}
}

// ChangedSince yields the keys that only one of two views has, or whose values are not the same. It looks only into
// the shards that have been written between them.
func (m Map[K, Value]) ChangedSince(earlier Map[K, Value], same func(a, b Value) bool) iter.Seq[K] {
	return func(yield func(K) bool) {
		for i := 0; i < shardCount && m.shards != earlier.shards; i++ {
			if m.shards != nil && earlier.shards != nil && m.shards[i] == earlier.shards[i] {
				continue
			}
			before, after := earlier.shard(i), m.shard(i)
			for key, is := range after {
				if was, had := before[key]; (!had || !same(was, is)) && !yield(key) {
					return
				}
			}
			for key := range before {
				if _, kept := after[key]; !kept && !yield(key) {
					return
				}
			}
		}
	}
}

// Equal is the comparison to give [Map.ChangedSince] for plain values.
func Equal[Value comparable](a, b Value) bool { return a == b }

// Relist puts an item on the list under a key, or takes it off.
func Relist[K, Item comparable](m *Map[K, []Item], key K, item Item, present bool) {
	if list := Toggled(m.Get(key), item, present); len(list) > 0 {
		m.Set(key, list)
	} else {
		m.Delete(key)
	}
}
