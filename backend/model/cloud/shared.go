package cloud

import (
	"hash/maphash"
	"iter"
	"maps"
	"slices"
)

const shardCount = 256

// sharedMap is a map of which snapshots keep an unchanging view. It is cut into shards, and the first change after
// share copies only the shard that it falls in. The zero value is an empty map.
type sharedMap[Key comparable, Value any] struct {
	shards *[shardCount]map[Key]Value
	// own marks the shards that no view holds. It is nil while a view holds the table of shards itself.
	own *[shardCount]bool
}

func shardOf[Key comparable](key Key) uint64 { return maphash.Comparable(topicSeed, key) % shardCount }

// get returns the zero value for a key that is not there.
func (m sharedMap[Key, Value]) get(key Key) (value Value) {
	if m.shards != nil {
		value = m.shards[shardOf(key)][key]
	}
	return value
}

func (m *sharedMap[Key, Value]) set(key Key, value Value) { m.writable(key)[key] = value }
func (m *sharedMap[Key, Value]) remove(key Key)           { delete(m.writable(key), key) }

func (m *sharedMap[Key, Value]) writable(key Key) map[Key]Value {
	if m.own == nil {
		shards := new([shardCount]map[Key]Value)
		if m.shards != nil {
			*shards = *m.shards
		}
		m.shards, m.own = shards, new([shardCount]bool)
	}
	i := shardOf(key)
	if !m.own[i] {
		shard := make(map[Key]Value, len(m.shards[i]))
		maps.Copy(shard, m.shards[i])
		m.shards[i], m.own[i] = shard, true
	}
	return m.shards[i]
}

// share returns a view that later changes leave as it is.
func (m *sharedMap[Key, Value]) share() sharedMap[Key, Value] {
	m.own = nil
	return *m
}

// all yields the entries in no order.
func (m sharedMap[Key, Value]) all() iter.Seq2[Key, Value] {
	return func(yield func(Key, Value) bool) {
		if m.shards == nil {
			return
		}
		for _, shard := range m.shards {
			for key, value := range shard {
				if !yield(key, value) {
					return
				}
			}
		}
	}
}

// relist puts an item on the list under a key, or takes it off.
func relist[Key, Item comparable](m *sharedMap[Key, []Item], key Key, item Item, present bool) {
	if list := toggled(m.get(key), item, present); len(list) > 0 {
		m.set(key, list)
	} else {
		m.remove(key)
	}
}

// toggled returns a copy of a list with one more of an item, or one fewer.
func toggled[Item comparable](list []Item, item Item, present bool) []Item {
	if present {
		return append(slices.Clip(list), item)
	}
	if i := slices.Index(list, item); i >= 0 {
		return slices.Concat(list[:i], list[i+1:])
	}
	return list
}

// rekey keeps an index of rows by a unique column. A row that has taken the key over stays.
func rekey[Key comparable, Row any](m *sharedMap[Key, *Row], old, now *Row, key func(*Row) Key, changed func(Key)) {
	if old != nil && (now == nil || key(now) != key(old)) && m.get(key(old)) == old {
		m.remove(key(old))
		changed(key(old))
	}
	if now != nil {
		m.set(key(now), now)
		changed(key(now))
	}
}

// eachDifference visits what only one of two sorted lists has.
func eachDifference[Item any](old, now []Item, compare func(a, b Item) int, visit func(item Item, present bool)) {
	for len(old) > 0 && len(now) > 0 {
		switch order := compare(old[0], now[0]); {
		case order < 0:
			visit(old[0], false)
			old = old[1:]
		case order > 0:
			visit(now[0], true)
			now = now[1:]
		default:
			old, now = old[1:], now[1:]
		}
	}
	for _, item := range old {
		visit(item, false)
	}
	for _, item := range now {
		visit(item, true)
	}
}
