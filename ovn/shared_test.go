package ovn

import (
	"hash/maphash"
	"reflect"
	"runtime"
	"testing"
	"unsafe"

	"ovnsight/ovn/row"
	"ovnsight/test/ovsdbtest"
)

func TestEqualMapsAreSharedAndOthersAreNot(t *testing.T) {
	s := &scratch{seed: maphash.MakeSeed()}
	identity := func(pairs ...[2]string) uintptr { return reflect.ValueOf(s.sharedMap(pairs)).Pointer() }
	first := s.sharedMap([][2]string{{"a", "1"}, {"b", ""}})
	if identity([2]string{"a", "1"}, [2]string{"b", ""}) != reflect.ValueOf(first).Pointer() {
		t.Error("an equal map was made anew")
	}
	for i := range s.recentMaps {
		s.recentMaps[i] = first
	}
	if other := s.sharedMap([][2]string{{"a", "1"}, {"c", ""}}); len(other) != 2 || !holdsExactly(first, [][2]string{{"a", "1"}, {"b", ""}}) {
		t.Errorf("got %v and %v", first, other)
	} else if _, found := other["c"]; !found {
		t.Errorf("got %v", other)
	}
}

func TestAnIDIsHeldOnceAcrossBothDatabases(t *testing.T) {
	t.Parallel()
	defer runtime.KeepAlive(holdIDs()) // as when the two load at the same time
	nb, sb := ovsdbtest.Case(t, "healthy")
	for _, sources := range [][2]string{{nb.Remote(), sb.Remote()}, {nb.File(), sb.File()}} {
		north, south := watchLoaded(t, North, sources[0]).state(), watchLoaded(t, South, sources[1]).state()
		probe := anyRow(t, south.Probes)
		port := find(t, north.SwitchPorts, func(p *row.SwitchPort) bool { return p.Name == probe.SwitchPort })
		if unsafe.StringData(port.Name) != unsafe.StringData(probe.SwitchPort) {
			t.Errorf("from %s, the port's name is held twice", sources[0])
		}
	}
}
