package router

import (
	"fmt"
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

func straySessionsEdit() *plan.Edit {
	return &plan.Edit{
		Name: plan.BFDClean, Summary: "Remove the BFD sessions whose port is on no router",
		Details: "OVN keeps a session after its port or router is deleted. For unused sessions on a router, see router clean.",
		Needs:   plan.NeedsNB, Build: build((*maker).cleanSessions),
	}
}

func (m *maker) cleanSessions(plan.Request) error {
	m.Title("remove the BFD sessions whose port is on no router")
	m.Plan.NoUndo = "the sessions belong to no router"
	strays, foreign := splitSessions(m.Cloud.Unattached)
	m.LeaveAlone(foreign)
	for _, session := range strays {
		m.Change(plan.Remove, "OVN: %s", sessionLabel(session))
		m.Plan.Before = append(m.Plan.Before, plan.Has[row.UUID]{Object: session.ID, Value: session.North.UUID, Words: "leftover: " + sessionLabel(session)})
	}
	remaining := func(state plan.State) (rows []*row.BFD) {
		for _, session := range state.Cloud.Unattached {
			previewed := func(stray *cloud.Session) bool { return stray.ID == session.ID }
			if session.North != nil && slices.ContainsFunc(strays, previewed) {
				rows = append(rows, session.North)
			}
		}
		return rows
	}
	if len(strays) == 0 {
		return nil
	}
	m.Step(plan.Step{Text: "remove " + text.Count(len(strays), "BFD session"), Writes: func(state plan.State) ([]row.Write, error) {
		if rows := remaining(state); len(rows) > 0 {
			return []row.Write{row.RemoveLeftovers{BFDs: rows}}, nil
		}
		return nil, nil
	}})
	m.Goal(func(state plan.State) []string {
		if rows := remaining(state); len(rows) > 0 {
			return []string{fmt.Sprintf("OVN still has %s on no router", text.Count(len(rows), "BFD session"))}
		}
		return nil
	})
	return nil
}
