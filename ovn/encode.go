package ovn

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"ovnsight/ovn/row"
)

// The functions of this file append JSON. A member or an element ends with a comma, which closeList takes back.

func closeList(to []byte, bracket byte) []byte {
	if to[len(to)-1] == ',' {
		to = to[:len(to)-1]
	}
	return append(to, bracket)
}

func (t *tableOf[Row]) encode(to []byte, changes *row.Changes) []byte {
	changed := *t.slot(changes)
	if len(changed) == 0 {
		return to
	}
	start := len(to)
	to = append(appendText(to, t.name), ":{"...)
	opened := len(to)
	for _, id := range slices.SortedFunc(maps.Keys(changed), row.UUID.Compare) {
		to = t.encodeRow(to, id, t.rows.get(id), changed[id])
	}
	t.rows.apply(changed)
	if len(to) == opened {
		return to[:start]
	}
	return append(closeList(to, '}'), ',')
}

func (t *tableOf[Row]) encodeRow(to []byte, id row.UUID, old, next *Row) []byte {
	if old == next {
		return to
	}
	start := len(to)
	to = append(appendText(to, id.String()), ':')
	if next == nil {
		return append(to, "null,"...)
	}
	to = append(to, '{')
	opened, was := len(to), old
	if was == nil {
		was = new(Row)
	}
	before, after := reflect.ValueOf(was).Elem(), reflect.ValueOf(next).Elem()
	for _, column := range t.order {
		index := t.fields[column]
		mark := len(to)
		to = append(append(append(to, '"'), column...), `":`...)
		named := len(to)
		to = appendDifference(to, before.FieldByIndex(index), after.FieldByIndex(index))
		if len(to) == named {
			to = to[:mark]
		} else {
			to = append(to, ',')
		}
	}
	if old != nil && len(to) == opened {
		return to[:start]
	}
	return append(closeList(to, '}'), ',')
}

// appendDifference is the inverse of decoder.field with diff. It appends nothing for a field that is unchanged.
func appendDifference(to []byte, before, after reflect.Value) []byte {
	switch next := after.Addr().Interface().(type) {
	case *string:
		return appendScalar(to, before, next, appendText)
	case *int:
		return appendScalar(to, before, next, appendInteger)
	case *bool:
		return appendScalar(to, before, next, strconv.AppendBool)
	case *row.UUID:
		return appendScalar(to, before, next, appendReference)
	case **int:
		return appendOptional(to, before, *next, appendInteger)
	case **bool:
		return appendOptional(to, before, *next, strconv.AppendBool)
	case *[]row.UUID:
		return appendSet(to, valueOf[[]row.UUID](before), *next, row.UUID.Compare, appendReference)
	case *[]string:
		return appendSet(to, valueOf[[]string](before), *next, strings.Compare, appendText)
	case *map[string]string:
		return appendMap(to, valueOf[map[string]string](before), *next)
	}
	if after.Kind() != reflect.Struct {
		panic(fmt.Sprintf("ovn: a row has a field of type %v, which has no encoder", after.Type()))
	}
	return appendMap(to, row.KeysOf(before), row.KeysOf(after))
}

func valueOf[T any](field reflect.Value) T {
	pointer, _ := reflect.TypeAssert[*T](field.Addr())
	return *pointer
}

const emptySet = `["set",[]]`

func appendText(to []byte, text string) []byte {
	to, _ = jsontext.AppendQuote(to, text) // the only error is invalid UTF-8, which has been replaced
	return to
}

func appendInteger(to []byte, n int) []byte { return strconv.AppendInt(to, int64(n), 10) }

func appendReference(to []byte, id row.UUID) []byte {
	if id.IsZero() {
		return append(to, emptySet...)
	}
	return append(append(append(to, `["uuid","`...), id.String()...), `"]`...)
}

func appendScalar[T comparable](to []byte, before reflect.Value, next *T, atom func([]byte, T) []byte) []byte {
	if valueOf[T](before) == *next {
		return to
	}
	return atom(to, *next)
}

func appendOptional[T comparable](to []byte, before reflect.Value, next *T, atom func([]byte, T) []byte) []byte {
	switch old := valueOf[*T](before); {
	case old == next || old != nil && next != nil && *old == *next:
		return to
	case next == nil:
		return append(to, emptySet...)
	}
	return atom(to, *next)
}

// appendSet lists the members that come or go. Both sets are sorted.
func appendSet[T comparable](to []byte, old, next []T, compare func(a, b T) int, atom func([]byte, T) []byte) []byte {
	if slices.Equal(old, next) {
		return to
	}
	to = append(to, `["set",[`...)
	for len(old)+len(next) > 0 {
		switch {
		case len(next) == 0 || len(old) > 0 && compare(old[0], next[0]) < 0:
			to, old = append(atom(to, old[0]), ','), old[1:]
		case len(old) == 0 || old[0] != next[0]:
			to, next = append(atom(to, next[0]), ','), next[1:]
		default:
			old, next = old[1:], next[1:]
		}
	}
	return append(closeList(to, ']'), ']')
}

// appendMap lists the pairs that go as they were, and the others as they are.
func appendMap(to []byte, old, next map[string]string) []byte {
	if maps.Equal(old, next) {
		return to
	}
	to = append(to, `["map",[`...)
	pair := func(key, value string) {
		to = append(appendText(append(appendText(append(to, '['), key), ','), value), "],"...)
	}
	for key, value := range old {
		if _, kept := next[key]; !kept {
			pair(key, value)
		}
	}
	// Like the columns, the keys are in order because that compresses better.
	var room [16]string
	keys := slices.AppendSeq(room[:0], maps.Keys(next))
	slices.Sort(keys)
	for _, key := range keys {
		if was, had := old[key]; !had || was != next[key] {
			pair(key, next[key])
		}
	}
	return append(closeList(to, ']'), ']')
}
