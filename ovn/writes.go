package ovn

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/ovn-org/libovsdb/ovsdb"

	"ovnsight/ovn/row"
)

var errNoRow = errors.New("a write does not name the row that it changes")

// add turns a write into its guards and changes.
func (t *transaction) add(write row.Write) error {
	switch w := write.(type) {
	case row.SetMappings:
		return t.setMappings(w)
	case row.SetTimers:
		return t.setTimers(w)
	case row.SetPriorities:
		return t.setPriorities(w)
	case row.SetDrained:
		t.setDrained(w)
		return nil
	case row.RemoveLeftovers:
		return t.removeLeftovers(w)
	case row.SetSession:
		return t.setSession(w)
	case row.AdvanceSequence:
		t.advanceSequence()
		return nil
	}
	return fmt.Errorf("%T is not a kind of write", write)
}

func (t *transaction) setMappings(w row.SetMappings) error {
	if w.Row == nil {
		return errNoRow
	}
	t.require("Load_Balancer", w.Row.UUID, ovsdb.Row{
		"vips": wireMap(w.Row.VIPs), "health_check": wireUUIDs(w.Row.HealthChecks),
		"ip_port_mappings": wireMap(w.Row.Mappings), "external_ids": wireMap(w.Row.ExternalIDs),
	})
	// An insert leaves an existing key alone, so the keys that are set go first too.
	keys := slices.AppendSeq(slices.Clone(w.Delete), maps.Keys(w.Set))
	slices.Sort(keys)
	var gone ovsdb.OvsSet
	for _, key := range slices.Compact(keys) {
		gone.GoSet = append(gone.GoSet, key)
	}
	t.mutate("Load_Balancer", w.Row.UUID, deleting("ip_port_mappings", gone), inserting("ip_port_mappings", wireMap(w.Set)))
	return nil
}

func timers(minTx, minRx, multiplier *int) ovsdb.Row {
	return ovsdb.Row{"min_tx": wireOptional(minTx), "min_rx": wireOptional(minRx), "detect_mult": wireOptional(multiplier)}
}

func (t *transaction) setTimers(w row.SetTimers) error {
	if w.Row == nil {
		return errNoRow
	}
	read := timers(w.Row.MinTx, w.Row.MinRx, w.Row.Multiplier)
	read["logical_port"], read["dst_ip"] = w.Row.Port, w.Row.Peer
	t.require("BFD", w.Row.UUID, read)
	t.update("BFD", w.Row.UUID, timers(w.MinTx, w.MinRx, w.Multiplier))
	return nil
}

// chassisList is one of the two places in which OVN keeps a gateway's chassis.
type chassisList struct {
	table, column, memberTable string
	owner                      row.UUID
	members                    []row.UUID
}

func (t *transaction) setPriorities(w row.SetPriorities) error {
	var list chassisList
	switch {
	case w.Group != nil:
		list = chassisList{"HA_Chassis_Group", "ha_chassis", "HA_Chassis", w.Group.UUID, w.Group.Members}
	case w.Port != nil:
		list = chassisList{"Logical_Router_Port", "gateway_chassis", "Gateway_Chassis", w.Port.UUID, w.Port.GatewayChassis}
	default:
		return errNoRow
	}
	t.require(list.table, list.owner, ovsdb.Row{list.column: wireUUIDs(list.members)})
	missing := maps.Clone(w.Want)
	var gone []row.UUID
	for _, id := range list.members {
		at := slices.IndexFunc(w.Have, func(have *row.RankedChassis) bool { return have != nil && have.UUID == id })
		if at < 0 {
			return fmt.Errorf("%w: the chassis list has a member that was not read", ErrChanged)
		}
		have := w.Have[at]
		t.require(list.memberTable, id, ovsdb.Row{"chassis_name": have.Chassis, "priority": have.Priority})
		if priority, stays := missing[have.Chassis]; !stays {
			gone = append(gone, id)
		} else if priority != have.Priority {
			t.update(list.memberTable, id, ovsdb.Row{"priority": priority})
		}
		delete(missing, have.Chassis)
	}
	var added ovsdb.OvsSet
	for _, chassis := range slices.Sorted(maps.Keys(missing)) {
		values := ovsdb.Row{"chassis_name": chassis, "priority": missing[chassis]}
		if w.Group == nil {
			values["name"] = w.Port.Name + "_" + chassis // as Neutron and ovn-nbctl name them
		}
		name := fmt.Sprint("chassis", len(t.changes))
		t.changes = append(t.changes, ovsdb.Operation{Op: ovsdb.OperationInsert, Table: list.memberTable, Row: values, UUIDName: name})
		added.GoSet = append(added.GoSet, ovsdb.UUID{GoUUID: name})
	}
	t.mutate(list.table, list.owner, deleting(list.column, wireUUIDs(gone)), inserting(list.column, added))
	return nil
}

func (t *transaction) setDrained(w row.SetDrained) {
	key := row.DrainedKey(w.Chassis)
	mutations := []ovsdb.Mutation{deleting("external_ids", ovsdb.OvsSet{GoSet: []any{key}})}
	if w.Drained {
		mutations = append(mutations, inserting("external_ids", wireMap(map[string]string{key: w.Row.String()})))
	}
	t.changes = append(t.changes, ovsdb.Operation{
		Op: ovsdb.OperationMutate, Table: "NB_Global", Where: theGlobalRow(), Mutations: mutations,
	})
}

func (t *transaction) removeLeftovers(w row.RemoveLeftovers) error {
	if w.Router == nil && len(w.Ports)+len(w.Routes) > 0 || w.Switch == nil && len(w.QoS) > 0 || slices.Contains(w.BFDs, nil) {
		return errNoRow
	}
	if r := w.Router; r != nil {
		t.require("Logical_Router", r.UUID, ovsdb.Row{"ports": wireUUIDs(r.Ports), "static_routes": wireUUIDs(r.Routes)})
		t.mutate("Logical_Router", r.UUID, deleting("ports", wireUUIDs(w.Ports)), deleting("static_routes", wireUUIDs(w.Routes)))
	}
	if s := w.Switch; s != nil {
		t.require("Logical_Switch", s.UUID, ovsdb.Row{"qos_rules": wireUUIDs(s.QoS)})
		t.mutate("Logical_Switch", s.UUID, deleting("qos_rules", wireUUIDs(w.QoS)))
	}
	for _, session := range w.BFDs {
		t.removeSession(session, w.Routes)
	}
	for _, name := range w.AbsentPeers {
		t.forbid("Logical_Switch_Port", ovsdb.NewCondition("name", ovsdb.ConditionEqual, name))
	}
	return nil
}

// removeSession deletes a BFD row that only the leaving routes use. References to it are weak,
// so the server would otherwise take it from a live route silently.
func (t *transaction) removeSession(session *row.BFD, leaving []row.UUID) {
	t.require("BFD", session.UUID, ovsdb.Row{"logical_port": session.Port, "dst_ip": session.Peer})
	users := []ovsdb.Condition{ovsdb.NewCondition("bfd", ovsdb.ConditionEqual, wireUUID(session.UUID))}
	for _, route := range leaving {
		users = append(users, ovsdb.NewCondition("_uuid", ovsdb.ConditionNotEqual, wireUUID(route)))
	}
	t.forbid("Logical_Router_Static_Route", users...)
	t.forbid("Logical_Router_Policy", ovsdb.NewCondition("bfd_sessions", ovsdb.ConditionIncludes, wireUUID(session.UUID)))
	t.changes = append(t.changes, ovsdb.Operation{Op: ovsdb.OperationDelete, Table: "BFD", Where: byUUID(session.UUID)})
}
