package history

import (
	"reflect"

	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
	"ovnsight/backend/model/timeline"
)

// cleanText makes the words of a record safe to show. They were when they were stored, but a snapshot can come from anyone.
func cleanText[Record timeline.Event | plan.Record](record *Record) {
	cleanValue(reflect.ValueOf(record).Elem())
}

func cleanValue(value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		if value.CanSet() {
			value.SetString(text.Clean(value.String()))
		}
	case reflect.Struct:
		for i := range value.NumField() {
			cleanValue(value.Field(i))
		}
	case reflect.Slice:
		for i := range value.Len() {
			cleanValue(value.Index(i))
		}
	}
}
