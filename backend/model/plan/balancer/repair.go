package balancer

import (
	"fmt"
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

func repairEdits() []*plan.Edit {
	return []*plan.Edit{{
		Name: plan.Repair, Summary: "Repair port mappings", Needs: plan.NeedsNB, Build: build(repair),
		Details: "Restores each lost or wrong entry of ip_port_mappings, and removes those that no member needs.",
		Fields: []plan.FieldSpec{{
			Name: plan.FieldBalancer, Label: "Load balancers", Hint: "LB", Positional: true, Repeated: true,
			Help: "the load balancers to repair; all if left out",
		}},
	}}
}

func repair(m *maker, request plan.Request) error {
	balancers, scope := m.Cloud.Balancers, "every load balancer"
	if words := request.Values[plan.FieldBalancer]; len(words) > 0 {
		balancers = nil
		var names []text.Name
		for _, word := range words {
			lb, err := m.FindBalancer(word)
			if err != nil {
				return gone(err)
			}
			if lb.Origin != cloud.OVNProvider {
				return fmt.Errorf("%s has no mappings of Octavia's OVN provider (%s)", lb.Name, lb.Whose())
			}
			balancers, names = append(balancers, lb), append(names, lb.Name)
		}
		scope = text.List(names)
	}
	steps := len(m.Plan.Steps)
	var foreign []string
	for _, lb := range balancers {
		if lb.Origin == cloud.NotOpenStack {
			foreign = append(foreign, "load balancer "+lb.Name.String())
		}
		if lb.Origin == cloud.OVNProvider && !slices.Contains(m.repaired, lb.ID) {
			m.repairBalancer(lb)
		}
	}
	m.LeaveAlone(foreign)
	if title := "repair the mappings of " + scope; !slices.Contains(m.Titles, title) && (len(m.Plan.Steps) > steps || !request.Resumed) {
		m.Title("%s", title)
	}
	undoable := len(m.Plan.Undo) > 0 || slices.ContainsFunc(m.Plan.Steps, func(step plan.Step) bool { return len(step.Undo) > 0 })
	if len(m.Plan.Steps) > steps && !undoable {
		m.Plan.NoUndo = "undoing a repair would only break the mappings again"
	}
	return nil
}

func (m *maker) repairBalancer(lb *cloud.Balancer) {
	changes := len(m.Plan.Changes)
	for _, r := range lb.Rows {
		for _, mapping := range r.Mappings {
			m.describeRepair(lb, r, mapping)
		}
	}
	if len(m.Plan.Changes) == changes {
		return
	}
	id := lb.ID
	m.repaired = append(m.repaired, id)
	m.Subject(lb.Ref())
	if !slices.ContainsFunc(m.drafts, func(d *draft) bool { return d.ref.ID == id }) { // a draft's trace restores them too
		m.traceRepair(lb)
	}
	m.Step(plan.Step{
		Text:   fmt.Sprintf("write the mappings of %s (%s)", lb.Name, id.Short()),
		Writes: func(state plan.State) ([]row.Write, error) { return state.Cloud.Mends(id), nil },
	})
	m.Goal(func(state plan.State) []string {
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

// mapped is the value of one mapping.
type mapped struct {
	slot
	value string
}

func (m *maker) describeRepair(lb *cloud.Balancer, r *cloud.Row, mapping *cloud.Mapping) {
	where := fmt.Sprintf("%s %s: mapping %s", lb.Name, r.Protocol, cloud.MappingKey(mapping.Address))
	after := "absent"
	switch {
	case mapping.Restorable():
		op := plan.Update
		if mapping.State == cloud.MappingMissing {
			op = plan.Add
		}
		after = text.Clean(mapping.Want.Value())
		m.Change(op, "%s = %s (used by %s)", where, after, text.Count(len(mapping.Refs), "member"))
	case mapping.Removable():
		m.Change(plan.Remove, "%s, which no monitored member uses", where)
	case mapping.Lost():
		m.Plan.Unmendable = append(m.Plan.Unmendable, fmt.Sprintf("%s cannot be written: %s. %s", where, mapping.Want.Obstacle, m.obstacleCure(mapping)))
		return
	default:
		return
	}
	before := "absent"
	if len(mapping.Keys) > 0 {
		before = text.Clean(mapping.Value)
	}
	at := slot{r.Protocol, mapping.Address}
	m.Plan.Before = append(m.Plan.Before, plan.Has[mapped]{Object: lb.ID, Value: mapped{at, before}, Words: where + " " + before})
	m.Plan.After = append(m.Plan.After, plan.Has[mapped]{Object: lb.ID, Value: mapped{at, after}, Words: where + " " + after})
}

func (m *maker) obstacleCure(mapping *cloud.Mapping) string {
	switch {
	case mapping.Want.Obstacle == cloud.PortUnaddressed:
		return "Switch port security on, or delete the pool's monitor."
	case mapping.Want.Obstacle == cloud.NoProbePort && len(mapping.Refs) > 0:
		return "The provider makes one with: " + m.Catalog.Command(plan.Ask(plan.MonitorRecreate).With(plan.FieldPool, string(mapping.Refs[0].Pool.ID)))
	}
	return "Correct the member, or remove it."
}
