package router

import (
	"fmt"
	"maps"
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

var drainedWords = map[bool]string{true: "drained", false: "in use"}

func (m *maker) setChassis(request plan.Request) error {
	drained, valid := map[string]bool{"on": true, "off": false}[request.Value(fieldDrained)]
	if !valid {
		return fmt.Errorf("--%s takes on or off, not %q", fieldDrained, request.Value(fieldDrained))
	}
	var names []text.Name
	for _, word := range request.Values[plan.FieldChassis] {
		// A mark outlasts its chassis's row, and an undo names chassis exactly.
		name := text.Name(word)
		if _, marked := m.Cloud.Evacuated[name]; !request.Resumed && !marked {
			chassis, err := m.FindChassis(word)
			if err != nil {
				return err
			}
			name = chassis.Name
		}
		if chassis := m.Cloud.Holdings()[name]; drained && !request.Resumed && len(chassis.Active) > 0 {
			return fmt.Errorf("%s runs %s; to drain it, run: %s", name, text.Count(len(chassis.Active), "gateway"),
				m.Catalog.Command(plan.Ask(plan.ChassisEvacuate).With(plan.FieldChassis, string(name))))
		}
		names, m.decisions().marks[name] = append(names, name), drained
	}
	m.Title("mark chassis %s as %s", text.List(names), drainedWords[drained])
	return nil
}

// markAsPlaced marks the evacuated chassis, and unmarks those that the plan puts back to work.
func (m *maker) markAsPlaced(p *placing, changed []*chassisList) {
	marks := m.decided.marks
	for _, list := range changed {
		if len(list.want) > 0 && (len(list.have) == 0 || list.want[0].chassis != list.have[0].chassis) {
			marks[list.want[0].chassis] = false
		}
	}
	for _, name := range m.decided.included {
		marks[name] = false
	}
	for _, name := range p.evacuated {
		marks[name] = true
	}
}

// finishMarking comes after the moves, so that a move which is taken back leaves no mark.
func (m *maker) finishMarking() {
	for _, name := range slices.Sorted(maps.Keys(m.decided.marks)) {
		drained := m.decided.marks[name]
		differences := func(state plan.State) []string {
			then, marked := state.Cloud.Evacuated[name]
			if marked == drained && (!drained || then == chassisRow(state.Cloud, name)) {
				return nil
			}
			return []string{fmt.Sprintf("chassis %s is not marked as %s", name, drainedWords[drained])}
		}
		if differences(plan.State{Cloud: m.Cloud}) == nil {
			continue
		}
		m.Change(plan.Update, "chassis %s: %s", name, drainedWords[drained])
		m.Step(plan.Step{
			Text: fmt.Sprintf("mark %s as %s", name, drainedWords[drained]), Until: differences,
			Writes: func(state plan.State) ([]row.Write, error) {
				return []row.Write{row.SetDrained{Chassis: string(name), Drained: drained, Row: chassisRow(state.Cloud, name)}}, nil
			},
		})
		m.Goal(differences)
		m.Undo(plan.Ask(plan.ChassisSet).With(plan.FieldChassis, string(name)).With(fieldDrained, map[bool]string{true: "off", false: "on"}[drained]))
	}
}

// chassisRow is zero for a chassis that is not registered.
func chassisRow(snapshot *cloud.Snapshot, name text.Name) row.UUID {
	if chassis := snapshot.ChassisNamed(name); chassis != nil && chassis.Raw != nil {
		return chassis.Raw.UUID
	}
	return row.UUID{}
}
