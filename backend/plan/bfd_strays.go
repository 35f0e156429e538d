package plan

import (
	"fmt"
	"slices"

	"ovnsight/backend/cloud"
	"ovnsight/backend/text"
	"ovnsight/ovn/row"
)

func straySessionsEdit() *Edit {
	return &Edit{
		Name: BFDClean, Summary: "Remove the BFD sessions whose port is on no router",
		Details: "OVN keeps a session after its port or router is deleted. For unused sessions on a router, see router clean.",
		Needs:   NeedsNB, build: (*maker).cleanSessions,
	}
}

func (m *maker) cleanSessions(Request) error {
	m.title("remove the BFD sessions whose port is on no router")
	m.plan.NoUndo = "the sessions belong to no router"
	strays := slices.DeleteFunc(slices.Clone(m.cloud.Unattached), func(session *cloud.Session) bool { return session.North == nil })
	for _, session := range strays {
		m.change(Remove, "OVN: %s", sessionLabel(session))
		m.plan.Before = append(m.plan.Before, "leftover: "+sessionLabel(session))
	}
	remaining := func(state State) (rows []*row.BFD) {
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
	m.step(Step{Text: "remove " + text.Count(len(strays), "BFD session"), Writes: func(state State) ([]row.Write, error) {
		if rows := remaining(state); len(rows) > 0 {
			return []row.Write{row.RemoveLeftovers{BFDs: rows}}, nil
		}
		return nil, nil
	}})
	m.goal(func(state State) []string {
		if rows := remaining(state); len(rows) > 0 {
			return []string{fmt.Sprintf("OVN still has %s on no router", text.Count(len(rows), "BFD session"))}
		}
		return nil
	})
	return nil
}
