package db

import (
	"slices"
	"strconv"
)

type atomKind string

const (
	kindString  atomKind = "string"
	kindInteger atomKind = "integer"
	kindBoolean atomKind = "boolean"
	kindUUID    atomKind = "uuid"
)

type atomType struct {
	kind        atomKind
	refTable    string
	weak        bool
	enum        []string
	least, most int64 // limits of an integer; they apply if most is not zero
}

type columnType struct {
	key      atomType
	value    atomKind // empty unless the column is a map
	optional bool
	many     bool
}

type tableSchema struct {
	root    bool
	key     []string // the columns that Tx.Find looks up
	unique  bool     // whether key is also an index of the schema
	columns map[string]columnType
}

// Schema describes one database.
type Schema struct {
	name, version string
	tables        map[string]tableSchema
}

const uuidColumn = "_uuid"

var (
	text     = columnType{key: atomType{kind: kindString}}
	integer  = columnType{key: atomType{kind: kindInteger}}
	boolean  = columnType{key: atomType{kind: kindBoolean}}
	anyUUID  = columnType{key: atomType{kind: kindUUID}}
	textMap  = columnType{key: atomType{kind: kindString}, value: kindString, optional: true, many: true}
	countMap = columnType{key: atomType{kind: kindString}, value: kindInteger, optional: true, many: true}
)

func oneOf(words ...string) columnType {
	return columnType{key: atomType{kind: kindString, enum: words}}
}

func between(least, most int64) columnType {
	return columnType{key: atomType{kind: kindInteger, least: least, most: most}}
}

func strong(table string) columnType {
	return columnType{key: atomType{kind: kindUUID, refTable: table}}
}

func weak(table string) columnType {
	return columnType{key: atomType{kind: kindUUID, refTable: table, weak: true}}
}

func maybe(c columnType) columnType {
	c.optional = true
	return c
}

func setOf(c columnType) columnType {
	c.optional, c.many = true, true
	return c
}

var zeroValues = map[atomKind]Datum{
	kindString: Of(""), kindInteger: Int(0), kindBoolean: Bool(false), kindUUID: Of("00000000-0000-0000-0000-000000000000"),
}

func (c columnType) zero() Datum {
	if c.optional {
		return nil
	}
	return zeroValues[c.key.kind]
}

func (c columnType) check(d Datum) error {
	if (len(d) == 0 && !c.optional) || (len(d) > 1 && !c.many) {
		return failure(constraintViolation, "a column cannot hold %d elements", len(d))
	}
	for atom := range d {
		if c.key.enum != nil && !slices.Contains(c.key.enum, atom) {
			return failure(constraintViolation, "%s is not one of the allowed values", atom)
		}
		if c.key.most == 0 {
			continue
		}
		if n, err := strconv.ParseInt(atom, 10, 64); err != nil || n < c.key.least || n > c.key.most {
			return failure(constraintViolation, "%s is not in the valid range %d to %d", atom, c.key.least, c.key.most)
		}
	}
	return nil
}

func (t tableSchema) column(name string) (columnType, error) {
	if name == uuidColumn {
		return anyUUID, nil
	}
	c, ok := t.columns[name]
	if !ok {
		return c, failure("unknown column", "No column %s in table.", name)
	}
	return c, nil
}

// document is the schema as get_schema returns it.
func (s Schema) document() object {
	tables := object{}
	for name, t := range s.tables {
		columns := object{}
		for column, c := range t.columns {
			columns[column] = object{"type": c.document()}
		}
		described := object{"columns": columns, "isRoot": t.root}
		if t.unique {
			described["indexes"] = [][]string{t.key}
		}
		tables[name] = described
	}
	return object{"name": s.name, "version": s.version, "tables": tables}
}

func (c columnType) document() any {
	key := c.key.document()
	if _, plain := key.(atomKind); plain && !c.optional {
		return key
	}
	described := object{"key": key}
	if c.value != "" {
		described["value"] = c.value
	}
	if c.optional {
		described["min"] = 0
	}
	if c.many {
		described["max"] = "unlimited"
	}
	return described
}

func (a atomType) document() any {
	switch {
	case a.weak:
		return object{"type": a.kind, "refTable": a.refTable, "refType": "weak"}
	case a.refTable != "":
		return object{"type": a.kind, "refTable": a.refTable}
	case a.enum != nil:
		return object{"type": a.kind, "enum": []any{"set", a.enum}}
	case a.most != 0:
		return object{"type": a.kind, "minInteger": a.least, "maxInteger": a.most}
	}
	return a.kind
}
