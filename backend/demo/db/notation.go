package db

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/google/uuid"
)

// object is a JSON object of the protocol, whose shape depends on the schema.
type object = map[string]any

// uuidNames gives each uuid-name of a transaction its id on first mention, which may come before its insert.
type uuidNames map[string]string

func (n uuidNames) resolve(name string) string {
	if n[name] == "" {
		n[name] = uuid.NewString()
	}
	return n[name]
}

// tagged reads the two-element arrays of the notation, such as ["set", [...]] and ["uuid", "..."].
func tagged[T any](value any, tag string) (T, bool) {
	var content T
	pair, ok := value.([]any)
	if !ok || len(pair) != 2 || pair[0] != tag {
		return content, false
	}
	content, ok = pair[1].(T)
	return content, ok
}

func (n uuidNames) parseAtom(kind atomKind, value any) (string, error) {
	switch v := value.(type) {
	case string:
		if kind == kindString {
			return v, nil
		}
	case bool:
		if kind == kindBoolean {
			return strconv.FormatBool(v), nil
		}
	case float64:
		if kind == kindInteger && v == float64(int64(v)) {
			return strconv.FormatInt(int64(v), 10), nil
		}
	}
	if id, ok := tagged[string](value, "uuid"); ok && kind == kindUUID && uuid.Validate(id) == nil {
		return id, nil
	}
	if name, ok := tagged[string](value, "named-uuid"); ok && kind == kindUUID {
		return n.resolve(name), nil
	}
	return "", failure(syntaxError, "expected %s, not %v", kind, value)
}

func (n uuidNames) parseDatum(c columnType, value any) (Datum, error) {
	if c.value != "" {
		return n.parseMap(c, value)
	}
	atoms, isSet := tagged[[]any](value, "set")
	if !isSet {
		atoms = []any{value}
	}
	if (len(atoms) == 0 && !c.optional) || (len(atoms) > 1 && !c.many) {
		return nil, failure(syntaxError, "the column cannot take a set of %d members", len(atoms))
	}
	set := Datum{}
	for _, raw := range atoms {
		atom, err := n.parseAtom(c.key.kind, raw)
		if err != nil {
			return nil, err
		}
		if set.Has(atom) {
			return nil, failure("ovsdb error", "set contains duplicate")
		}
		set[atom] = ""
	}
	return set, c.check(set)
}

func (n uuidNames) parseMap(c columnType, value any) (Datum, error) {
	pairs, ok := tagged[[]any](value, "map")
	if !ok {
		return nil, failure(syntaxError, `expected ["map", <array>], not %v`, value)
	}
	parsed := Datum{}
	for _, raw := range pairs {
		pair, ok := raw.([]any)
		if !ok || len(pair) != 2 {
			return nil, failure(syntaxError, "expected 2-element array, not %v", raw)
		}
		key, err := n.parseAtom(c.key.kind, pair[0])
		if err != nil {
			return nil, err
		}
		if parsed.Has(key) {
			return nil, failure("ovsdb error", "map contains duplicate key")
		}
		parsed[key], err = n.parseAtom(c.value, pair[1])
		if err != nil {
			return nil, err
		}
	}
	return parsed, nil
}

func (n uuidNames) parseRow(t *table, row object) (Columns, error) {
	columns := Columns{}
	for name, value := range row {
		c, err := t.column(name)
		if err != nil {
			return nil, err
		}
		columns[name], err = n.parseDatum(c, value)
		if err != nil {
			return nil, err
		}
	}
	return columns, nil
}

func formatAtom(kind atomKind, atom string) any {
	switch kind {
	case kindString:
		return atom
	case kindUUID:
		return []string{"uuid", atom}
	default:
		return json.RawMessage(atom)
	}
}

func formatDatum(c columnType, d Datum) any {
	if c.value == "" && len(d) == 1 {
		return formatAtom(c.key.kind, d.scalar())
	}
	tag, elements := "set", make([]any, 0, len(d))
	if c.value != "" {
		tag = "map"
	}
	for _, key := range d.Keys() {
		element := formatAtom(c.key.kind, key)
		if c.value != "" {
			element = []any{element, formatAtom(c.value, d[key])}
		}
		elements = append(elements, element)
	}
	return []any{tag, elements}
}

// namedColumn is a column that a request asked for.
type namedColumn struct {
	name string
	columnType
}

// project resolves a request's column list; none means all of the schema's.
func (t *table) project(names []string) ([]namedColumn, error) {
	if names == nil {
		names = slices.Sorted(maps.Keys(t.columns))
	}
	columns := make([]namedColumn, len(names))
	for i, name := range names {
		c, err := t.column(name)
		if err != nil {
			return nil, failure(syntaxError, "%s is not a valid column name", name)
		}
		columns[i] = namedColumn{name, c}
	}
	return columns, nil
}
