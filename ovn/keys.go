package ovn

import (
	"reflect"
	"sync"

	"ovnsight/ovn/row"
)

// keyFields says which field of a struct each key tag is on, and which has its row.OtherKeys; that is -1 for none.
type keyFields struct {
	tagged map[string]int
	others int
}

var keyFieldsByType sync.Map

func keyFieldsOf(t reflect.Type) keyFields {
	if cached, found := keyFieldsByType.Load(t); found {
		return cached.(keyFields)
	}
	fields := keyFields{tagged: map[string]int{}, others: -1}
	for i := range t.NumField() {
		if t.Field(i).Type == reflect.TypeFor[row.OtherKeys]() {
			fields.others = i
		} else {
			fields.tagged[t.Field(i).Tag.Get("key")] = i
		}
	}
	keyFieldsByType.Store(t, fields)
	return fields
}

// chosenKeys reads a map into a struct with key tags. In a diff, a pair that is already there goes.
func (d *decoder) chosenKeys(keys reflect.Value, diff bool) error {
	fields := keyFieldsOf(keys.Type())
	if err := d.readPairs(func(key string) bool { _, tagged := fields.tagged[key]; return tagged || fields.others >= 0 }); err != nil {
		return err
	}
	if !diff {
		keys.SetZero()
	}
	others := d.pairs[:0]
	for _, pair := range d.pairs {
		i, tagged := fields.tagged[pair[0]]
		switch {
		case !tagged:
			others = append(others, pair)
		case keys.Field(i).String() == pair[1]:
			keys.Field(i).SetZero()
		default:
			keys.Field(i).SetString(pair[1])
		}
	}
	if len(others) > 0 {
		field := keys.Field(fields.others)
		field.Set(reflect.ValueOf(d.applyPairs(valueOf[row.OtherKeys](field), others, diff)))
	}
	return nil
}

// chooseKeys is chosenKeys for a map that has been read whole.
func chooseKeys[Keys any](whole map[string]string) Keys {
	var keys Keys
	fields := reflect.ValueOf(&keys).Elem()
	for key, i := range keyFieldsOf(fields.Type()).tagged {
		fields.Field(i).SetString(whole[key])
	}
	return keys
}
