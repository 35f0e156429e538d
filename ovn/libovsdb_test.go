package ovn

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"ovnsight/ovn/row"
	"ovnsight/test/libovsdbtest"
)

// elements spells a column as a sorted list. An unset one is empty, whatever its Go type.
func elements(column reflect.Value) (list []string) {
	switch {
	case column.Type() == reflect.TypeFor[row.UUID]() && !column.IsZero():
		list = []string{fmt.Sprint(column)}
	case column.Kind() == reflect.Pointer && !column.IsNil():
		list = elements(column.Elem())
	case column.Kind() == reflect.Slice:
		for _, element := range column.Seq2() {
			list = append(list, fmt.Sprint(element))
		}
	case column.Kind() == reflect.Map:
		for key, value := range column.Seq2() {
			list = append(list, fmt.Sprintf("%s=%s", key, value))
		}
	case !column.IsZero():
		list = []string{fmt.Sprint(column)}
	}
	slices.Sort(list)
	return list
}

// sameColumn compares, of a map that is read into a struct, the keys that the struct has.
func sameColumn(ours, theirs reflect.Value) bool {
	if ours.Kind() != reflect.Struct {
		return slices.Equal(elements(ours), elements(theirs))
	}
	all, _ := reflect.TypeAssert[map[string]string](theirs)
	if ours.FieldByName("OtherKeys").IsValid() {
		return maps.Equal(row.KeysOf(ours), all)
	}
	for field, value := range ours.Fields() {
		if value.String() != all[field.Tag.Get("key")] {
			return false
		}
	}
	return true
}

func TestTheReplicaEqualsLibovsdbsCache(t *testing.T) {
	t.Parallel()
	server := serveNorth(t)
	w := watchLoaded(t, North, server.Remote())
	cache, err := libovsdbtest.Open(t.Context(), server.Remote())
	must(t, err)
	defer cache.Close()
	c := &churn{Rand: rand.New(rand.NewPCG(3, 4))}
	for range 400 {
		c.rows = w.synced()
		server.Transact(t, c.transaction())
	}
	must(t, cache.Echo(t.Context())) // the updates come before its answer
	replica, compared := reflect.ValueOf(w.synced()), 0
	for _, table := range slices.Sorted(maps.Keys(libovsdbtest.Tables)) {
		ours, theirs := replica.FieldByName(libovsdbtest.Tables[table]), cache.Columns(table)
		if ours.Len() != len(theirs) {
			t.Errorf("%s has %d rows, and %d in libovsdb's cache", table, ours.Len(), len(theirs))
		}
		for id, r := range ours.Seq2() {
			for name, column := range theirs[fmt.Sprint(id)] {
				compared++
				if !sameColumn(r.Elem().FieldByName(name), column) {
					t.Errorf("%s %s: %s is %v, and %v in libovsdb's cache", table, id, name, elements(r.Elem().FieldByName(name)), elements(column))
				}
			}
		}
	}
	if compared < 500 {
		t.Errorf("only %d columns were compared", compared)
	}
}
