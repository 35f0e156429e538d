package history

import (
	"iter"
	"reflect"

	"ovnsight/backend/model/api"
)

// A large cloud's directory takes megabytes, and some of it changes every minute. So of each of its lists whose
// records have an id, a note holds only those that changed. It holds any other field whole.

// identifiedLists yields those lists of two directories.
func identifiedLists(a, b *api.Directory) iter.Seq2[reflect.Value, reflect.Value] {
	return func(yield func(a, b reflect.Value) bool) {
		for field, list := range reflect.ValueOf(a).Elem().Fields() {
			if field.Type.Kind() != reflect.Slice || field.Type.Elem().Kind() != reflect.Struct {
				continue
			}
			id, found := field.Type.Elem().FieldByName("ID")
			if found && id.Type == reflect.TypeFor[api.ID]() && !yield(list, reflect.ValueOf(b).Elem().FieldByIndex(field.Index)) {
				return
			}
		}
	}
}

func idOf(record reflect.Value) api.ID { return api.ID(record.FieldByName("ID").String()) }

func byID(list reflect.Value) map[api.ID]reflect.Value {
	records := make(map[api.ID]reflect.Value, list.Len())
	for _, record := range list.Seq2() {
		records[idOf(record)] = record
	}
	return records
}

func directoryChanges(old, next api.Directory) (changed api.Directory, dropped []api.ID) {
	for before, after := range identifiedLists(&old, &next) {
		left, news := byID(before), reflect.Zero(after.Type())
		for _, record := range after.Seq2() {
			if was, known := left[idOf(record)]; !known || !reflect.DeepEqual(was.Interface(), record.Interface()) {
				news = reflect.Append(news, record)
			}
			delete(left, idOf(record))
		}
		for id := range left {
			dropped = append(dropped, id)
		}
		after.Set(news)
	}
	return next, dropped
}

func patchDirectory(old, changed api.Directory, dropped []api.ID) api.Directory {
	gone := make(map[api.ID]bool, len(dropped))
	for _, id := range dropped {
		gone[id] = true
	}
	for before, news := range identifiedLists(&old, &changed) {
		replaced, all := byID(news), reflect.Zero(news.Type())
		for _, record := range before.Seq2() {
			if id := idOf(record); !gone[id] && !replaced[id].IsValid() {
				all = reflect.Append(all, record)
			}
		}
		news.Set(reflect.AppendSlice(all, news))
	}
	return changed
}
