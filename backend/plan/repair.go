package plan

import (
	"fmt"
	"slices"

	"ovnsight/backend/api"
	"ovnsight/backend/cloud"
	"ovnsight/backend/text"
	"ovnsight/ovn/row"
)

func repairEdits() []*Edit {
	return []*Edit{{
		Name: Repair, Summary: "Put mappings right", Needs: NeedsNB, build: repair,
		Details: "Restores each lost or wrong entry of ip_port_mappings, and removes those that no member needs.",
		Fields: []FieldSpec{{
			Name: FieldBalancer, Label: "Load balancers", Hint: "LB", Positional: true, Repeated: true,
			Help: "the load balancers to repair; all if left out",
		}},
	}}
}

func everyMapping(*cloud.Mapping) bool { return true }

func repair(m *maker, request Request) error {
	balancers, scope := m.cloud.Balancers, "every load balancer"
	if words := request.Values[FieldBalancer]; len(words) > 0 {
		balancers = nil
		var names []text.Name
		for _, word := range words {
			lb, err := m.cloud.FindBalancer(word)
			if err != nil {
				return gone(err)
			}
			if lb.Origin != cloud.OVNProvider {
				return fmt.Errorf("%s has no mappings of Octavia's OVN provider (%s)", lb.Name, lb.Summary)
			}
			balancers, names = append(balancers, lb), append(names, lb.Name)
		}
		scope = text.List(names)
	}
	steps := len(m.plan.Steps)
	for _, lb := range balancers {
		if lb.Origin == cloud.OVNProvider && !slices.Contains(m.repaired, lb.ID) {
			m.repairBalancer(lb)
		}
	}
	if title := "repair the mappings of " + scope; !slices.Contains(m.titles, title) && (len(m.plan.Steps) > steps || !request.Resumed) {
		m.title("%s", title)
	}
	if len(m.plan.Steps) > steps && len(m.plan.Undo) == 0 {
		m.plan.NoUndo = "undoing a repair would only break the mappings again"
	}
	return nil
}

func (m *maker) repairBalancer(lb *cloud.Balancer) {
	changes := len(m.plan.Changes)
	for _, r := range lb.Rows {
		for _, mapping := range r.Mappings {
			m.describeRepair(lb, r, mapping)
		}
	}
	if len(m.plan.Changes) == changes {
		return
	}
	id := lb.ID
	m.repaired = append(m.repaired, id)
	m.subject(lb.Ref())
	m.step(Step{
		Text:   fmt.Sprintf("write the mappings of %s (%s)", lb.Name, id.Short()),
		Writes: func(state State) ([]row.Write, error) { return mends(state.Cloud, id), nil },
	})
	m.goal(func(state State) []string {
		var differences []string
		if now := state.Cloud.Balancer(id); now != nil {
			for _, r := range now.Rows {
				for _, mapping := range r.Mappings {
					if mapping.Restorable() || mapping.Removable() {
						differences = append(differences, mappingTrouble(now, r, mapping))
					}
				}
			}
		}
		return differences
	})
}

func mends(snapshot *cloud.Snapshot, id api.ID) []row.Write {
	var writes []row.Write
	if lb := snapshot.Balancer(id); lb != nil {
		for _, r := range lb.Rows {
			if write, needed := r.Mend(everyMapping); needed {
				writes = append(writes, write)
			}
		}
	}
	return writes
}

func (m *maker) describeRepair(lb *cloud.Balancer, r *cloud.Row, mapping *cloud.Mapping) {
	where := fmt.Sprintf("%s %s: mapping %s", lb.Name, r.Protocol, cloud.MappingKey(mapping.Address))
	after := "absent"
	switch {
	case mapping.Restorable():
		op := Update
		if mapping.State == cloud.MappingMissing {
			op = Add
		}
		after = text.Clean(mapping.Want.Value())
		m.change(op, "%s = %s (%s)", where, after, text.Count(len(mapping.Refs), "ref"))
	case mapping.Removable():
		m.change(Remove, "%s, which no monitored member uses", where)
	case mapping.Lost():
		m.plan.Unmendable = append(m.plan.Unmendable, fmt.Sprintf("%s cannot be written: %s. %s", where, mapping.Want.Obstacle, obstacleCure(mapping)))
		return
	default:
		return
	}
	before := "absent"
	if len(mapping.Keys) > 0 {
		before = text.Clean(mapping.Value)
	}
	m.plan.Before, m.plan.After = append(m.plan.Before, where+" "+before), append(m.plan.After, where+" "+after)
}

func obstacleCure(mapping *cloud.Mapping) string {
	switch {
	case mapping.Want.Obstacle == cloud.PortUnaddressed:
		return "Switch port security on, or delete the pool's monitor."
	case mapping.Want.Obstacle == cloud.NoProbePort && len(mapping.Refs) > 0:
		return "The provider makes one with: " + Ask(MonitorRecreate).With(FieldPool, string(mapping.Refs[0].Pool.ID)).Command()
	}
	return "Correct the member, or remove it."
}
