package ovn

import (
	"slices"

	"github.com/ovn-org/libovsdb/ovsdb"

	"ovnsight/ovn/row"
)

// transaction collects operations. Every guard runs before any change, so that each sees the rows as they were read.
type transaction struct {
	schema  *schema
	guards  []ovsdb.Operation
	changes []ovsdb.Operation
}

func (t *transaction) operations(comment string) []ovsdb.Operation {
	return slices.Concat(t.guards, t.changes, []ovsdb.Operation{{Op: ovsdb.OperationComment, Comment: &comment}})
}

// require guards that a row exists and holds these values.
func (t *transaction) require(table string, id row.UUID, values ovsdb.Row) {
	var columns []string
	for column := range values {
		if t.schema.has(table, column) {
			columns = append(columns, column)
		} else {
			delete(values, column)
		}
	}
	slices.Sort(columns)
	t.guards = append(t.guards, ovsdb.Operation{
		Op: ovsdb.OperationWait, Table: table, Where: byUUID(id), Timeout: new(0),
		Columns: columns, Until: string(ovsdb.WaitConditionEqual), Rows: []ovsdb.Row{values},
	})
}

// forbid guards that no row meets all the conditions. That holds by itself if the server lacks the first one's column.
func (t *transaction) forbid(table string, where ...ovsdb.Condition) {
	if t.schema.has(table, where[0].Column) {
		t.guards = append(t.guards, ovsdb.Operation{
			Op: ovsdb.OperationWait, Table: table, Where: where, Timeout: new(0),
			Columns: []string{where[0].Column}, Until: string(ovsdb.WaitConditionEqual),
		})
	}
}

func (t *transaction) update(table string, id row.UUID, values ovsdb.Row) {
	t.changes = append(t.changes, ovsdb.Operation{Op: ovsdb.OperationUpdate, Table: table, Where: byUUID(id), Row: values})
}

func (t *transaction) mutate(table string, id row.UUID, mutations ...ovsdb.Mutation) {
	t.changes = append(t.changes, ovsdb.Operation{Op: ovsdb.OperationMutate, Table: table, Where: byUUID(id), Mutations: mutations})
}

// onWire gives a wait for no rows the empty list that libovsdb would leave out.
func onWire(op ovsdb.Operation) any {
	if op.Op != ovsdb.OperationWait || len(op.Rows) > 0 {
		return op
	}
	return map[string]any{
		"op": op.Op, "table": op.Table, "where": op.Where, "timeout": op.Timeout,
		"columns": op.Columns, "until": op.Until, "rows": []ovsdb.Row{},
	}
}

func inserting(column string, value any) ovsdb.Mutation {
	return ovsdb.Mutation{Column: column, Mutator: ovsdb.MutateOperationInsert, Value: value}
}

func deleting(column string, value any) ovsdb.Mutation {
	return ovsdb.Mutation{Column: column, Mutator: ovsdb.MutateOperationDelete, Value: value}
}

func byUUID(id row.UUID) []ovsdb.Condition {
	return []ovsdb.Condition{ovsdb.NewCondition("_uuid", ovsdb.ConditionEqual, wireUUID(id))}
}

func wireUUID(id row.UUID) ovsdb.UUID { return ovsdb.UUID{GoUUID: id.String()} }

func wireUUIDs(ids []row.UUID) ovsdb.OvsSet {
	var set ovsdb.OvsSet
	for _, id := range ids {
		set.GoSet = append(set.GoSet, wireUUID(id))
	}
	return set
}

func wireOptional(value *int) ovsdb.OvsSet {
	if value == nil {
		return ovsdb.OvsSet{}
	}
	return ovsdb.OvsSet{GoSet: []any{*value}}
}

func wireMap(values map[string]string) ovsdb.OvsMap {
	wire := ovsdb.OvsMap{GoMap: make(map[any]any, len(values))}
	for key, value := range values {
		wire.GoMap[key] = value
	}
	return wire
}
