package cloud

import (
	"reflect"
	"testing"
	"time"

	"ovnsight/backend/model/api"
)

// A list that no kind refreshes would be empty in every snapshot, and nothing else would tell.
func TestEveryListOfASnapshotHasItsKind(t *testing.T) {
	builder := NewBuilder()
	last := reflect.ValueOf(builder.last).Elem()
	var lists []string
	for _, field := range reflect.VisibleFields(last.Type()) {
		hasID := field.Type.Kind() == reflect.Slice && field.Type.Elem().Implements(reflect.TypeFor[interface{ identity() api.ID }]())
		if hasID && field.Name != "Unattached" { // sessions without a router are derived whole
			lists = append(lists, field.Name)
			last.FieldByIndex(field.Index).Set(reflect.MakeSlice(field.Type, 1, 1))
		}
	}
	if len(lists) < len(listedKinds) {
		t.Fatalf("found only the lists %v", lists)
	}
	next := reflect.ValueOf(builder.Snapshot(time.Now())).Elem()
	for _, name := range lists {
		if next.FieldByName(name).Len() != 1 {
			t.Errorf("Snapshot.%s is not carried into the next snapshot; add its kind to listedKinds", name)
		}
	}
}
