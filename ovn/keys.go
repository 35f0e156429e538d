package ovn

import (
	"reflect"
	"sync"
)

// keyFields caches, by struct type, which field each key tag is on.
var keyFields sync.Map

func fieldsByKey(t reflect.Type) map[string]int {
	if cached, found := keyFields.Load(t); found {
		return cached.(map[string]int)
	}
	fields := map[string]int{}
	for i := range t.NumField() {
		fields[t.Field(i).Tag.Get("key")] = i
	}
	keyFields.Store(t, fields)
	return fields
}

// chosenKeys reads a map into a struct that keeps only some of its keys. In a diff, a pair that is already there goes.
func (d *decoder) chosenKeys(keys reflect.Value, diff bool) error {
	fields := fieldsByKey(keys.Type())
	if err := d.readPairs(func(key string) bool { _, kept := fields[key]; return kept }); err != nil {
		return err
	}
	if !diff {
		keys.SetZero()
	}
	for _, pair := range d.pairs {
		if field := keys.Field(fields[pair[0]]); field.String() == pair[1] {
			field.SetZero()
		} else {
			field.SetString(pair[1])
		}
	}
	return nil
}

// chooseKeys is chosenKeys for a map that has been read whole.
func chooseKeys[Keys any](whole map[string]string) Keys {
	var keys Keys
	fields := reflect.ValueOf(&keys).Elem()
	for key, i := range fieldsByKey(fields.Type()) {
		fields.Field(i).SetString(whole[key])
	}
	return keys
}
