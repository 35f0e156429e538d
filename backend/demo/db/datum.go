package db

import (
	"maps"
	"slices"
	"strconv"
)

// Datum is the value of a column, with every atom written as text. A scalar is a set of one, and a
// set is a map whose values are empty. A stored Datum is never changed, so it may outlive its transaction.
type Datum map[string]string

// Columns holds values by column name.
type Columns map[string]Datum

// Of returns a set of strings or row ids; with one element, it is also a scalar.
func Of(atoms ...string) Datum {
	set := make(Datum, len(atoms))
	for _, atom := range atoms {
		set[atom] = ""
	}
	return set
}

// Int returns an integer scalar.
func Int(n int) Datum { return Of(strconv.Itoa(n)) }

// Bool returns a boolean scalar.
func Bool(b bool) Datum { return Of(strconv.FormatBool(b)) }

// Keys returns the elements of a set, or the keys of a map, in order.
func (d Datum) Keys() []string { return slices.Sorted(maps.Keys(d)) }

// Has reports whether key is an element of the set or a key of the map.
func (d Datum) Has(key string) bool {
	_, ok := d[key]
	return ok
}

// With returns a copy in which key has the given value.
func (d Datum) With(key, value string) Datum {
	changed := make(Datum, len(d)+1)
	maps.Copy(changed, d)
	changed[key] = value
	return changed
}

// Without returns a copy that lacks key.
func (d Datum) Without(key string) Datum {
	changed := maps.Clone(d)
	delete(changed, key)
	return changed
}

func (d Datum) scalar() string {
	for atom := range d {
		return atom
	}
	return ""
}

func (d Datum) holds(key, value string) bool {
	held, ok := d[key]
	return ok && held == value
}

// diff is what an update2 notification carries for a set or map: what came, what went, and new values.
func diff(before, after Datum) Datum {
	changes := Datum{}
	for key, value := range before {
		if !after.Has(key) {
			changes[key] = value
		}
	}
	for key, value := range after {
		if !before.holds(key, value) {
			changes[key] = value
		}
	}
	return changes
}
