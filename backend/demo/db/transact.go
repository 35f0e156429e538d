package db

import (
	"encoding/json"
	"maps"
	"slices"
)

type operation struct {
	Op        string   `json:"op"`
	Table     string   `json:"table"`
	Where     []any    `json:"where"`
	Row       object   `json:"row"`
	Rows      []object `json:"rows"`
	Columns   []string `json:"columns"`
	Mutations []any    `json:"mutations"`
	Until     string   `json:"until"`
	UUID      string   `json:"uuid"`
	UUIDName  string   `json:"uuid-name"`
}

func (op operation) writes() bool {
	return slices.Contains([]string{"insert", "update", "mutate", "delete"}, op.Op)
}

// transact runs a client's operations and returns one result each, plus one more if the commit fails.
func (d *Database) transact(operations []operation) []any {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.begin()
	names := uuidNames{}
	results := make([]any, len(operations))
	for i, op := range operations {
		result, err := d.execute(op, names)
		if err != nil {
			d.rollback()
			results[i] = err
			return results
		}
		results[i] = result
	}
	if err := d.commit(); err != nil {
		results = append(results, err)
	}
	return results
}

func (d *Database) execute(op operation, names uuidNames) (object, error) {
	switch op.Op {
	case "comment", "commit":
		return object{}, nil
	case "abort":
		return nil, failure("aborted", "aborted by request")
	}
	t := d.tables[op.Table]
	if t == nil {
		return nil, failure(syntaxError, "No table named %s.", op.Table)
	}
	if op.Op == "insert" {
		return d.executeInsert(t, op, names)
	}
	rows, err := d.matching(t, op.Where, names)
	if err != nil {
		return nil, err
	}
	counted := object{"count": len(rows)}
	switch op.Op {
	case "select":
		return selectRows(t, rows, op.Columns)
	case "wait":
		return object{}, wait(t, rows, op, names)
	case "update":
		return counted, update(t, rows, op.Row, names)
	case "mutate":
		return counted, mutate(t, rows, op.Mutations, names)
	case "delete":
		for _, row := range rows {
			row.Delete()
		}
		return counted, nil
	}
	return nil, failure(syntaxError, "No operation %q", op.Op)
}

func (d *Database) matching(t *table, where []any, names uuidNames) ([]*Row, error) {
	if where == nil {
		return nil, failure(syntaxError, "Required 'where' member is missing.")
	}
	conditions, err := names.parseWhere(t, where)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(Tx{d}.Rows(t.name), func(row *Row) bool {
		return slices.ContainsFunc(conditions, func(holds condition) bool { return !holds(row, row.columns) })
	}), nil
}

func (d *Database) executeInsert(t *table, op operation, names uuidNames) (object, error) {
	columns, err := names.parseRow(t, op.Row)
	if err != nil {
		return nil, err
	}
	if op.UUID != "" {
		names[op.UUIDName] = op.UUID
	}
	id := names.resolve(op.UUIDName)
	delete(names, "") // an insert without a name must not pass its id on to the next
	if t.rows[id] != nil {
		return nil, failure("duplicate uuid-name", "This \"uuid-name\" appeared on an earlier \"insert\" operation.")
	}
	row := d.insert(t, id, columns)
	for name, c := range t.columns {
		if err := c.check(row.Get(name)); err != nil {
			return nil, err
		}
	}
	return object{"uuid": formatAtom(kindUUID, id)}, nil
}

func selectRows(t *table, rows []*Row, names []string) (object, error) {
	columns, err := t.project(names)
	if err != nil {
		return nil, err
	}
	if names == nil {
		columns = append(columns, namedColumn{uuidColumn, anyUUID})
	}
	selected, seen := []json.RawMessage{}, map[string]bool{}
	for _, row := range rows {
		if encoded := encodeRow(row, row.columns, columns); !seen[encoded] {
			seen[encoded] = true
			selected = append(selected, json.RawMessage(encoded))
		}
	}
	return object{"rows": selected}, nil
}

// encodeRow gives equal text for rows that agree in these columns.
func encodeRow(row *Row, version Columns, columns []namedColumn) string {
	fields := object{}
	for _, c := range columns {
		fields[c.name] = formatDatum(c.columnType, row.value(version, c.name))
	}
	encoded, _ := json.Marshal(fields) // formatDatum yields nothing that can fail
	return string(encoded)
}

func wait(t *table, rows []*Row, op operation, names uuidNames) error {
	if op.Rows == nil || (op.Until != "==" && op.Until != "!=") {
		return failure(syntaxError, `"wait" needs "rows", and an "until" of "==" or "!="`)
	}
	columns, err := t.project(op.Columns)
	if err != nil {
		return err
	}
	actual, expected := Datum{}, Datum{}
	for _, row := range rows {
		actual[encodeRow(row, row.columns, columns)] = ""
	}
	for _, raw := range op.Rows {
		version, err := names.parseRow(t, raw)
		if err != nil {
			return err
		}
		for _, c := range columns {
			if _, given := version[c.name]; !given {
				version[c.name] = c.zero()
			}
		}
		expected[encodeRow(&Row{ID: version[uuidColumn].scalar()}, version, columns)] = ""
	}
	if maps.Equal(actual, expected) != (op.Until == "==") {
		return failure("timed out", `"where" clause test failed`)
	}
	return nil
}

func update(t *table, rows []*Row, raw object, names uuidNames) error {
	columns, err := names.parseRow(t, raw)
	if err != nil {
		return err
	}
	if columns[uuidColumn] != nil {
		return failure(constraintViolation, "Cannot update immutable column _uuid in table %s.", t.name)
	}
	for _, row := range rows {
		for name, value := range columns {
			row.Set(name, value)
		}
	}
	return nil
}

func mutate(t *table, rows []*Row, mutations []any, names uuidNames) error {
	for _, mutation := range mutations {
		column, mutator, value, err := triple(mutation)
		if err != nil {
			return err
		}
		c, err := t.column(column)
		if err != nil {
			return err
		}
		if addend, isNumber := value.(float64); isNumber && mutator == "+=" && !c.optional {
			for _, row := range rows {
				row.Set(column, Int(row.Int(column)+int(addend)))
			}
			continue
		}
		if !c.optional || (mutator != "insert" && mutator != "delete") {
			return failure(syntaxError, "Type mismatch: %q operator may not be applied to column %s.", mutator, column)
		}
		operandType := c
		if _, pairs := tagged[[]any](value, "map"); mutator == "delete" && !pairs {
			operandType.value, operandType.many = "", true
		}
		operand, err := names.parseDatum(operandType, value)
		if err != nil {
			return err
		}
		for _, row := range rows {
			changed := mutated(row.Get(column), operand, mutator, operandType.value == "")
			if err := c.check(changed); err != nil {
				return err
			}
			row.Set(column, changed)
		}
	}
	return nil
}

// mutated applies insert, which never overwrites a key, or delete, which matches keys alone or whole pairs.
func mutated(have, operand Datum, mutator string, byKey bool) Datum {
	changed := Datum{}
	maps.Copy(changed, have)
	for key, value := range operand {
		switch {
		case mutator == "insert" && !have.Has(key):
			changed[key] = value
		case mutator == "delete" && (byKey || have.holds(key, value)):
			delete(changed, key)
		}
	}
	return changed
}
