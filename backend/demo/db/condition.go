package db

import (
	"cmp"
	"maps"
	"strconv"
)

// condition tests one version of a row.
type condition func(row *Row, version Columns) bool

func (n uuidNames) parseWhere(t *table, clauses []any) ([]condition, error) {
	conditions := make([]condition, len(clauses))
	for i, clause := range clauses {
		var err error
		conditions[i], err = n.parseCondition(t, clause)
		if err != nil {
			return nil, err
		}
	}
	return conditions, nil
}

// triple reads the [column, function, value] of a condition or mutation.
func triple(clause any) (column, function string, value any, err error) {
	if parts, ok := clause.([]any); ok && len(parts) == 3 {
		column, _ = parts[0].(string)
		function, _ = parts[1].(string)
		return column, function, parts[2], nil
	}
	return "", "", nil, failure(syntaxError, "expected [column, function, value], not %v", clause)
}

func (n uuidNames) parseCondition(t *table, clause any) (condition, error) {
	if constant, ok := clause.(bool); ok {
		return func(*Row, Columns) bool { return constant }, nil
	}
	column, function, value, err := triple(clause)
	if err != nil {
		return nil, err
	}
	c, err := t.column(column)
	if err != nil {
		return nil, err
	}
	test, known := functions[function]
	if !known {
		return nil, failure("unknown function", "No function named %s.", function)
	}
	operand, err := n.parseDatum(c, value)
	if err != nil {
		return nil, err
	}
	return func(row *Row, version Columns) bool { return test(row.value(version, column), operand) }, nil
}

var functions = map[string]func(have, operand Datum) bool{
	"==":       maps.Equal[Datum, Datum],
	"!=":       func(have, operand Datum) bool { return !maps.Equal(have, operand) },
	"includes": func(have, operand Datum) bool { return shared(have, operand) == len(operand) },
	"excludes": func(have, operand Datum) bool { return shared(have, operand) == 0 },
	"<":        ordered(-1, -1),
	"<=":       ordered(-1, 0),
	">=":       ordered(0, 1),
	">":        ordered(1, 1),
}

func shared(have, operand Datum) int {
	count := 0
	for key, value := range operand {
		if have.holds(key, value) {
			count++
		}
	}
	return count
}

// ordered compares integers, and holds if the comparison's sign is within the bounds.
func ordered(least, most int) func(have, operand Datum) bool {
	return func(have, operand Datum) bool {
		a, errA := strconv.Atoi(have.scalar())
		b, errB := strconv.Atoi(operand.scalar())
		sign := cmp.Compare(a, b)
		return errA == nil && errB == nil && least <= sign && sign <= most
	}
}
