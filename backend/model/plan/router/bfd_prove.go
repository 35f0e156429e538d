package router

import (
	"errors"
	"fmt"
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/proof"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

func proveEdit() *plan.Edit {
	fields := sessionFields()
	fields[0].Required = false
	return &plan.Edit{
		Name: plan.BFDProve, Summary: "Restart BFD sessions, to prove that their chassis reaches the peer",
		Details: "A session stays marked up when its gateway moves, even to a chassis whose uplink is dead. This restarts it. " +
			"One that does not come up is set down, so that OVN withdraws its route.",
		Needs: plan.NeedsNB | plan.NeedsSB, Build: build((*maker).proveSessions),
		Fields: append(fields, plan.FieldSpec{
			Name: plan.FieldChassis, Label: "Chassis", Hint: "CHASSIS", Help: "only the sessions on this chassis; without a router, all of them",
			Choices: chassisChoices,
		}),
	}
}

func (m *maker) proveSessions(request plan.Request) error {
	sessions, where, err := m.sessionsToProve(request)
	if err != nil {
		return err
	}
	decided := m.decisions()
	for _, session := range sessions {
		if session.State == cloud.SessionStale {
			return fmt.Errorf("%s cannot be proven: %s", routerSessionLabel(session), session.Doubt)
		}
		if obstacle := m.writeObstacle(session, session.Chassis); obstacle != "" {
			return fmt.Errorf("%s cannot be proven: %s; look at the session on %s instead", routerSessionLabel(session), obstacle, session.Peer)
		}
		if !slices.Contains(decided.proving, session) {
			decided.proving = append(decided.proving, session)
		}
	}
	m.Title("prove %s %s", text.Count(len(sessions), "BFD session"), where)
	return nil
}

func (m *maker) sessionsToProve(request plan.Request) (sessions []*cloud.Session, where string, err error) {
	switch {
	case request.Value(plan.FieldRouter) != "":
		router, found, err := findSessions(m.Maker, request)
		if err != nil {
			return nil, "", err
		}
		sessions, where = found, "of router "+router.Name.String()
	case request.Value(plan.FieldChassis) == "" || request.Value(plan.FieldGateway)+request.Value(plan.FieldPeer) != "":
		return nil, "", fmt.Errorf("%s needs a router, or --%s alone for all the sessions on one", plan.BFDProve, plan.FieldChassis)
	default:
		sessions = slices.Collect(m.Cloud.Sessions())
	}
	if word := request.Value(plan.FieldChassis); word != "" {
		chassis, err := m.FindChassis(word)
		if err != nil {
			return nil, "", err
		}
		sessions = slices.DeleteFunc(sessions, func(session *cloud.Session) bool { return session.Chassis != chassis.Name })
		if where != "" {
			where += " "
		}
		where += "on " + chassis.Name.String()
	}
	sessions = slices.DeleteFunc(sessions, func(session *cloud.Session) bool { return !guardsRoute(session) })
	if request.Value(plan.FieldRouter) != "" {
		sessions = m.ownSessions(request, sessions)
	} else {
		own, foreign := splitSessions(sessions)
		m.LeaveAlone(foreign)
		sessions = own
	}
	if len(sessions) == 0 {
		return nil, "", errors.New("no route depends on a BFD session " + where)
	}
	return sessions, where, nil
}

func (m *maker) finishProving(sessions []*cloud.Session) {
	for _, session := range sessions[:min(len(sessions), listsShown)] {
		m.Change(plan.Update, "OVN: %s restarts on %s", routerSessionLabel(session), session.Chassis)
	}
	if more := len(sessions) - listsShown; more > 0 {
		m.Change(plan.Update, "and %s", text.Count(more, "more session"))
		m.Plan.Changes[len(m.Plan.Changes)-1].Summarises = more
	}
	m.routerRisk(plan.RiskBFDRestarts, "The peer sees each session drop for about a second, and may withdraw its own routes meanwhile. "+
		"OVN keeps its route, unless the session does not come up.")
	m.Plan.NoUndo = "it changes no setting, and a session that is down comes up by itself once it hears its peer"
	planned := map[row.UUID]int{}
	for _, session := range sessions {
		planned[session.South.UUID] = session.South.SourcePort
	}
	notYet := func(now *cloud.Session) bool { return now.South.SourcePort == planned[now.South.UUID] }
	for _, step := range proofSteps(m.Cloud, sessions, notYet) {
		m.Step(step)
	}
}

// writeObstacle says why the plan may not write the status of a session that is to run on a chassis; it is empty if it may.
func (m *maker) writeObstacle(session *cloud.Session, chassis text.Name) string {
	if m.SouthReadOnly {
		return "the southbound database takes no writes on this connection"
	}
	return proof.Obstacle(m.Cloud, session, chassis)
}

// guardsRoute reports whether OVN runs the session, and something depends on it.
func guardsRoute(session *cloud.Session) bool {
	return session.North != nil && session.Used != cloud.No && session.Reported != cloud.SessionAdminDown
}

// routeKept reports whether the session's status, true or not, keeps its route in use.
func routeKept(session *cloud.Session) bool {
	return session.Reported == cloud.SessionUp || session.Reported == cloud.SessionInit
}

func routerSessionLabel(session *cloud.Session) string {
	return sessionLabel(session) + " of router " + session.RouterName.String()
}

// sessionsNow returns the sessions as a later snapshot has them, without those that have gone.
func sessionsNow(snapshot *cloud.Snapshot, sessions []*cloud.Session) []*cloud.Session {
	var found []*cloud.Session
	for _, old := range sessions {
		if now := sessionNow(snapshot, old); now != nil {
			found = append(found, now)
		}
	}
	return found
}

func sessionNow(snapshot *cloud.Snapshot, old *cloud.Session) *cloud.Session {
	if router := snapshot.Router(old.Owner); router != nil {
		for _, session := range router.Sessions {
			if session.ID == old.ID && session.North != nil {
				return session
			}
		}
	}
	return nil
}

// runningNow is sessionsNow for the sessions that a running chassis holds, and that are chosen.
func runningNow(snapshot *cloud.Snapshot, sessions []*cloud.Session, chosen func(*cloud.Session) bool) []*cloud.Session {
	return slices.DeleteFunc(sessionsNow(snapshot, sessions), func(now *cloud.Session) bool {
		return now.South == nil || now.State == cloud.SessionStale || !chosen(now)
	})
}

func notUp(session *cloud.Session) bool { return session.State != cloud.SessionUp }

// proofSteps restart the chosen sessions, and leave each of them either up or down.
func proofSteps(before *cloud.Snapshot, sessions []*cloud.Session, chosen func(*cloud.Session) bool) []plan.Step {
	silent := func(state plan.State) []*cloud.Session {
		return slices.DeleteFunc(sessionsNow(state.Cloud, sessions), func(now *cloud.Session) bool { return !notUp(now) })
	}
	steps := restartSteps("restart %s", sessions, chosen, proof.Restart)
	// The wait for BFD counts from when the controllers have caught up.
	steps[len(steps)-1].Until = func(state plan.State) []string { return unanswered(before, state.Cloud, silent(state)) }
	return append(steps, plan.Step{
		Text: "wait for BFD to come up", GoOnAfterTimeout: true, ExpectedWait: proof.ExtraWait(sessions...),
		Until: func(state plan.State) []string { return notUpYet(silent(state)) },
		Fallback: func(state plan.State) *plan.Fallback {
			dead := silent(state)
			if len(dead) == 0 {
				return nil
			}
			fallback := &plan.Fallback{Problem: deadUplinks(dead)}
			stillInit := func(now *cloud.Session) bool { return now.Reported == cloud.SessionInit }
			if stuck := runningNow(state.Cloud, dead, stillInit); len(stuck) > 0 {
				fallback.Steps = restartSteps("set %s down, so that OVN withdraws the route", stuck, stillInit, proof.Withdraw)
			}
			return fallback
		},
	})
}

func restartSteps(format string, sessions []*cloud.Session, chosen func(*cloud.Session) bool,
	write func(*cloud.Snapshot, []*cloud.Session) []row.SetSession,
) []plan.Step {
	var steps []plan.Step
	for batch := range slices.Chunk(sessions, proof.PerTransaction) {
		steps = append(steps, plan.Step{
			Text: fmt.Sprintf(format, text.Count(len(batch), "BFD session")), South: true,
			Writes: func(state plan.State) ([]row.Write, error) {
				if !state.Cloud.Sources.SB.Current(row.PartHosting) {
					return nil, errors.New("OVN's southbound database is no longer connected")
				}
				return proof.Transaction(write(state.Cloud, runningNow(state.Cloud, batch, chosen))), nil
			},
		})
	}
	return append(steps, plan.Step{Text: "advance nb_cfg, which wakes the controllers", Writes: wakeControllers})
}

// wakeControllers follows a move or a restart. A controller notes a new session in one pass of its main loop, and
// starts it only in the next, which on a quiet chassis can be half a minute later.
func wakeControllers(plan.State) ([]row.Write, error) { return []row.Write{row.AdvanceSequence{}}, nil }

// unanswered names the sessions' chassis that have shown no life since an earlier snapshot.
func unanswered(before, now *cloud.Snapshot, sessions []*cloud.Session) []string {
	var waiting []string
	for _, session := range sessions {
		was, is := before.HostNamed(session.Chassis), now.HostNamed(session.Chassis)
		if was != nil && is != nil && !is.LastSeen.After(was.LastSeen) {
			waiting = appendNew(waiting, fmt.Sprintf("ovn-controller on %s has not answered nb_cfg", is.Name))
		}
	}
	return waiting
}

func notUpYet(sessions []*cloud.Session) []string {
	var waiting []string
	for _, session := range sessions {
		waiting = append(waiting, fmt.Sprintf("%s has not come up on %s", routerSessionLabel(session), session.Chassis))
	}
	return waiting
}

// deadUplinks says where sessions have not come up.
func deadUplinks(sessions []*cloud.Session) string {
	var where, uplinks, doubts []string
	for _, session := range sessions {
		if session.State == cloud.SessionStale {
			doubts = appendNew(doubts, session.Doubt)
			continue
		}
		network := session.Port
		if session.Gateway != nil {
			network = session.Gateway.Name
		}
		where = appendNew(where, fmt.Sprintf("from %s to %s", session.Chassis, session.Peer))
		uplinks = appendNew(uplinks, proof.Uplink(session.Chassis, network))
	}
	if len(where) == 0 {
		return "nothing shows that BFD came up: " + text.List(doubts)
	}
	return fmt.Sprintf("BFD did not come up %s: check %s", text.List(where), text.List(uplinks))
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
