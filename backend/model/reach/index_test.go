package reach

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"runtime"
	"slices"
	"testing"
)

func TestAPrefixIndexFindsWhatASearchDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	address := func() netip.Addr {
		if r.IntN(4) == 0 {
			return netip.AddrFrom16([16]byte{byte(r.IntN(256)), 1})
		}
		return netip.AddrFrom4([4]byte{byte(r.IntN(256))})
	}
	for range 50 {
		entries := make([]prefixAt, r.IntN(60))
		for i := range entries {
			entries[i] = prefixAt{netip.PrefixFrom(address(), r.IntN(10)-1), i}
		}
		index := newPrefixIndex(slices.Clone(entries))
		for range 50 {
			wanted := address()
			var want positions
			for _, entry := range entries {
				if entry.prefix.Contains(wanted) {
					want = append(want, entry.position)
				}
			}
			if got := index.holding(wanted, nil); !slices.Equal(got, want) {
				t.Fatalf("%s is in %v of %v, and the index says %v", wanted, want, entries, got)
			}
		}
	}
}

func TestAnIndexGoesWithItsList(t *testing.T) {
	builds := 0
	lengths := &indexes[*Route, int]{build: func(rows []*Route) *int {
		builds++
		return new(len(rows))
	}}
	list := make([]*Route, 2*longList)
	lengths.of(list)
	if whole, part := *lengths.of(list), *lengths.of(list[:longList]); builds != 2 || whole != 2*longList || part != longList {
		t.Errorf("%d builds, for lengths %d and %d", builds, whole, part)
	}
	for kept := true; kept; { // the test's own deadline ends a leak
		runtime.GC()
		kept = false
		for range lengths.built.Range {
			kept = true
		}
	}
}

func TestGroupsShareParsedMatchesUpToALimit(t *testing.T) {
	first := func(match string) *term { return &ParseMatch(match).parsed().term.(allOf)[0] }
	shared := first("outport == @a && tcp.dst == 22")
	for n := range 3 * mostCached {
		first(fmt.Sprint("outport == @a && udp.dst == ", n))
		if n%1000 == 0 && first("inport == @b && tcp.dst == 22") != shared {
			t.Fatalf("a match in use was parsed again after %d others", n)
		}
	}
	if kept := len(conditions.newer) + len(conditions.older); kept > 2*mostCached {
		t.Errorf("%d matches are kept", kept)
	}
}
