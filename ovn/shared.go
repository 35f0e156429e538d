package ovn

import (
	"hash/maphash"
	"sync"
	"weak"
)

// Rows are immutable, so equal strings and equal maps can share their memory.

// idTable shares the ids that rows of several tables, and of both databases, name each other by. They come too far
// apart for a decoder's recent strings. A table of them all would cost more than it saves, so it lives only while
// some load holds it.
type idTable struct {
	mu  sync.Mutex
	ids map[string]string
}

// An id is a UUID, perhaps with a prefix such as "lrp-" or "neutron-".
const shortestID, longestID = 36, 44

var idsOfLoads struct {
	sync.Mutex
	table weak.Pointer[idTable]
}

// holdIDs returns the table of the loads that are under way, or a new one.
func holdIDs() *idTable {
	idsOfLoads.Lock()
	defer idsOfLoads.Unlock()
	table := idsOfLoads.table.Value()
	if table == nil {
		table = &idTable{ids: map[string]string{}}
		idsOfLoads.table = weak.Make(table)
	}
	return table
}

// share works on a nil table too, and then only copies.
func (t *idTable) share(text []byte) string {
	if t == nil || len(text) < shortestID || len(text) > longestID {
		return string(text)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	id, found := t.ids[string(text)]
	if !found {
		id = string(text)
		t.ids[id] = id
	}
	return id
}

// sharedText returns a string that was seen lately, if it is the same.
func (s *scratch) sharedText(text []byte) string {
	const longestShared = 64
	if len(text) > longestShared {
		return string(text)
	}
	slot := &s.recentTexts[maphash.Bytes(s.seed, text)%uint64(len(s.recentTexts))]
	if *slot != string(text) {
		*slot = s.ids.share(text)
	}
	return *slot
}

// sharedMap returns a map of the pairs: one that was seen lately, if it is the same. The smallest map takes over
// 300 bytes, and thousands of routes or health checks have equal ones.
func (s *scratch) sharedMap(pairs [][2]string) map[string]string {
	if len(pairs) == 0 {
		return nil
	}
	var hash uint64
	for _, pair := range pairs {
		hash += maphash.Comparable(s.seed, pair)
	}
	slot := &s.recentMaps[hash%uint64(len(s.recentMaps))]
	if !holdsExactly(*slot, pairs) {
		*slot = make(map[string]string, len(pairs))
		for _, pair := range pairs {
			(*slot)[pair[0]] = pair[1]
		}
	}
	return *slot
}

func holdsExactly(m map[string]string, pairs [][2]string) bool {
	if len(m) != len(pairs) {
		return false
	}
	for _, pair := range pairs {
		if value, found := m[pair[0]]; !found || value != pair[1] {
			return false
		}
	}
	return true
}
