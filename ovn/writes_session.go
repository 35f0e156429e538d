package ovn

import (
	"github.com/ovn-org/libovsdb/ovsdb"

	"ovnsight/ovn/row"
)

func (t *transaction) setSession(w row.SetSession) error {
	if w.Row == nil {
		return errNoRow
	}
	t.require("BFD", w.Row.UUID, ovsdb.Row{
		"logical_port": w.Row.Port, "dst_ip": w.Row.Peer, "status": w.Row.Status, "src_port": w.Row.SourcePort,
	})
	values := ovsdb.Row{"status": w.Status}
	if w.SourcePort != 0 {
		t.forbid("BFD", ovsdb.NewCondition("src_port", ovsdb.ConditionEqual, w.SourcePort))
		values["src_port"] = w.SourcePort
	}
	t.update("BFD", w.Row.UUID, values)
	return nil
}

func (t *transaction) advanceSequence() {
	t.changes = append(t.changes, ovsdb.Operation{
		Op: ovsdb.OperationMutate, Table: "NB_Global", Where: theGlobalRow(),
		Mutations: []ovsdb.Mutation{{Column: "nb_cfg", Mutator: ovsdb.MutateOperationAdd, Value: 1}},
	})
}

// theGlobalRow matches the one row of NB_Global or SB_Global. libovsdb would leave an empty condition out.
func theGlobalRow() []ovsdb.Condition {
	return []ovsdb.Condition{ovsdb.NewCondition("nb_cfg", ovsdb.ConditionNotEqual, -1)}
}
