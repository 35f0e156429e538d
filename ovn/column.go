package ovn

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"ovnsight/ovn/row"
)

// column decodes a value in the notation of RFC 7047, 5.1, into the field that target points to.
// With diff, a set or a map holds only what changed. The field's old value is shared with earlier rows,
// so it is replaced and never modified. After a mismatch the field is as it was, and the value has been consumed.
func (d *decoder) column(target any, diff bool) error {
	depth := d.StackDepth()
	_, position := d.StackIndex(depth)
	err := d.field(target, diff)
	if _, ok := errors.AsType[mismatch](err); !ok {
		return err
	}
	for {
		if _, now := d.StackIndex(depth); now > position && d.StackDepth() == depth {
			return err
		}
		if _, broken := d.ReadToken(); broken != nil {
			return broken
		}
	}
}

func (d *decoder) field(target any, diff bool) error {
	switch field := target.(type) {
	case *string:
		return scalar(d, field, d.text)
	case *int:
		return scalar(d, field, d.integer)
	case *bool:
		return scalar(d, field, d.boolean)
	case **int:
		return optional(d, field, d.integer)
	case **bool:
		return d.flag(field)
	case *row.UUID:
		return d.reference(field)
	case *[]row.UUID:
		return d.references(field, diff)
	case *[]string:
		return d.texts(field, diff)
	case *map[string]string:
		return d.textMap(field, diff)
	}
	if keys := reflect.ValueOf(target).Elem(); keys.Kind() == reflect.Struct {
		return d.chosenKeys(keys, diff)
	}
	panic(fmt.Sprintf("ovn: a row has a field of type %T, which has no decoder", target))
}

var sharedFlags = map[bool]*bool{false: new(false), true: new(true)}

// flag reads an optional boolean. Rows are immutable, so all of them point at the same two values.
func (d *decoder) flag(field **bool) error {
	value, found, err := atMostOne(d, d.boolean)
	if err != nil {
		return err
	}
	*field = nil
	if found {
		*field = sharedFlags[value]
	}
	return nil
}

// tag reads the opening of ["set", ...], ["map", ...] or ["uuid", ...].
func (d *decoder) tag() ([]byte, error) {
	if err := d.token('['); err != nil {
		return nil, err
	}
	return d.bytes()
}

func (d *decoder) tagged(want string, element func() error) error {
	tag, err := d.tag()
	if err != nil {
		return err
	}
	if string(tag) != want {
		return mismatch("found something other than a " + want)
	}
	if err := d.array(element); err != nil {
		return err
	}
	return d.token(']')
}

// set calls element for each atom of a set. A set of one may be written as its atom.
func (d *decoder) set(element func() error) error {
	if d.PeekKind() != '[' {
		return element()
	}
	return d.tagged("set", element)
}

const errSeveral = mismatch("found several values in place of one")

func atMostOne[T any](d *decoder, atom func() (T, error)) (value T, found bool, err error) {
	err = d.set(func() (err error) {
		if found {
			return errSeveral
		}
		found = true
		value, err = atom()
		return err
	})
	return value, found, err
}

func scalar[T any](d *decoder, field *T, atom func() (T, error)) error {
	value, _, err := atMostOne(d, atom)
	if err == nil {
		*field = value
	}
	return err
}

func optional[T any](d *decoder, field **T, atom func() (T, error)) error {
	value, found, err := atMostOne(d, atom)
	if err != nil {
		return err
	}
	*field = nil
	if found {
		*field = new(value)
	}
	return nil
}

// uuids appends the members of a UUID or a set of them.
func (d *decoder) uuids(ids []row.UUID, inSet bool) ([]row.UUID, error) {
	tag, err := d.tag()
	switch {
	case err != nil:
	case string(tag) == "set" && !inSet:
		err = d.array(func() (err error) {
			ids, err = d.uuids(ids, true)
			return err
		})
	case string(tag) == "uuid":
		var id row.UUID
		tag, err = d.bytes()
		if err == nil {
			id, err = parseUUID(tag)
		}
		ids = append(ids, id)
	default:
		err = mismatch("found something other than a UUID")
	}
	if err != nil {
		return nil, err
	}
	return ids, d.token(']')
}

func (d *decoder) reference(field *row.UUID) error {
	var one [1]row.UUID
	ids, err := d.uuids(one[:0], false)
	switch {
	case err != nil:
		return err
	case len(ids) > 1:
		return errSeveral
	case len(ids) == 1:
		*field = ids[0]
	default:
		*field = row.UUID{}
	}
	return nil
}

func (d *decoder) references(field *[]row.UUID, diff bool) (err error) {
	d.uuidList, err = d.uuids(d.uuidList[:0], false)
	if err == nil {
		*field = applySet(*field, d.uuidList, diff, row.UUID.Compare)
	}
	return err
}

func (d *decoder) texts(field *[]string, diff bool) error {
	d.textList = d.textList[:0]
	err := d.set(func() error {
		member, err := d.text()
		// A set that may not be empty defaults to {""}, which dumps leave out but diffs mention.
		if member != "" {
			d.textList = append(d.textList, member)
		}
		return err
	})
	if err != nil {
		return err
	}
	if diff || !slices.Equal(d.textList, d.lastTexts) {
		d.lastTexts = applySet(*field, d.textList, diff, strings.Compare)
	}
	*field = d.lastTexts
	return nil
}

// applySet returns a new sorted set, nil if empty. A diff lists the members that come or go.
func applySet[T any](old, members []T, diff bool, compare func(a, b T) int) []T {
	slices.SortFunc(members, compare)
	if !diff || len(old) == 0 {
		return append([]T(nil), members...)
	}
	merged := make([]T, 0, len(old)+len(members))
	for _, member := range members {
		at, found := slices.BinarySearchFunc(old, member, compare)
		merged, old = append(merged, old[:at]...), old[at:]
		if found {
			old = old[1:]
		} else {
			merged = append(merged, member)
		}
	}
	merged = append(merged, old...)
	if len(merged) == 0 {
		return nil
	}
	return merged
}

func (d *decoder) textMap(field *map[string]string, diff bool) error {
	if err := d.readPairs(func(string) bool { return true }); err != nil {
		return err
	}
	*field = d.applyPairs(*field, d.pairs, diff)
	return nil
}

// applyPairs leaves an empty map nil. In a diff, a pair that is already there goes, and any other is set.
func (d *decoder) applyPairs(old map[string]string, pairs [][2]string, diff bool) map[string]string {
	if !diff || len(old) == 0 {
		return d.sharedMap(pairs)
	}
	result := maps.Clone(old)
	for _, pair := range pairs {
		if value, found := old[pair[0]]; found && value == pair[1] {
			delete(result, pair[0])
		} else {
			result[pair[0]] = pair[1]
		}
	}
	if len(result) == 0 {
		return nil
	}
	return result
}

// readPairs reads the wanted pairs of a map into d.pairs.
func (d *decoder) readPairs(wanted func(key string) bool) error {
	d.pairs = d.pairs[:0]
	return d.tagged("map", func() error {
		if err := d.token('['); err != nil {
			return err
		}
		key, err := d.text()
		if err != nil {
			return err
		}
		value, err := d.bytes()
		if err != nil {
			return err
		}
		if wanted(key) {
			d.pairs = append(d.pairs, [2]string{key, d.sharedText(value)})
		}
		return d.token(']')
	})
}
