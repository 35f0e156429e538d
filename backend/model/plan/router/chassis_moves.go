package router

import (
	"cmp"
	"fmt"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/proof"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// chassisUplink is one chassis's link to one external network. One session that comes up over it proves it.
type chassisUplink struct {
	chassis text.Name
	network api.ID
	name    text.Name // the network's
}

func (u chassisUplink) String() string { return proof.Uplink(u.chassis, u.name) }

// move is a list that is to be written, and where its gateways go.
type move struct {
	*chassisList
	// to is empty if they stay where they are, or go to no chassis.
	to text.Name
	// sessions holds those of their BFD sessions that move, as they were when the plan was made.
	sessions []movedSession
	// probed lists those of their new uplinks on which the peer has answered a probe.
	probed []chassisUplink
}

type movedSession struct {
	*cloud.Session
	uplink chassisUplink
	// obstacle says why its status cannot be written; it is empty if it can.
	obstacle string
}

// moves is all the lists that a plan writes.
type moves []*move

func (m *maker) movesOf(lists []*chassisList) moves {
	var all moves
	for _, list := range lists {
		next, from := &move{chassisList: list, to: m.destination(list)}, list.active()
		if from == "" && len(list.have) > 0 && !m.Cloud.Sources.SB.Current(row.PartHosting) {
			from = list.have[0].chassis
		}
		if next.to == from || slices.Equal(list.want, list.have) {
			next.to = ""
		}
		for i, uplink := range next.uplinks() {
			m.Plan.MovesOn = appendNew(m.Plan.MovesOn, uplink.network)
			if m.Cloud.HostReport(uplink.chassis).ProbeOf(uplink.network).Answered {
				next.probed = append(next.probed, uplink)
			}
			for _, session := range list.gateways[i].Sessions {
				if guardsRoute(session) {
					next.sessions = append(next.sessions, movedSession{session, uplink, m.writeObstacle(session, next.to)})
				}
			}
		}
		all = append(all, next)
	}
	return all
}

// uplinks lists the new uplink of each gateway, or nothing if they do not move.
func (mv *move) uplinks() []chassisUplink {
	if mv.to == "" {
		return nil
	}
	uplinks := make([]chassisUplink, len(mv.gateways))
	for i, gateway := range mv.gateways {
		uplinks[i] = chassisUplink{mv.to, gateway.Network, gateway.Name}
	}
	return uplinks
}

func (ms moves) lists() []*chassisList {
	lists := make([]*chassisList, len(ms))
	for i, mv := range ms {
		lists[i] = mv.chassisList
	}
	return lists
}

func (ms moves) sessions() []movedSession {
	var sessions []movedSession
	for _, mv := range ms {
		sessions = append(sessions, mv.sessions...)
	}
	return sessions
}

func (ms moves) uplinks() []chassisUplink {
	var uplinks []chassisUplink
	for _, mv := range ms {
		for _, uplink := range mv.uplinks() {
			uplinks = appendNew(uplinks, uplink)
		}
	}
	return uplinks
}

// marked lists the sessions that are set to init before they move.
func (ms moves) marked() []*cloud.Session {
	var marked []*cloud.Session
	for _, session := range ms.sessions() {
		if session.obstacle == "" && routeKept(session.Session) {
			marked = append(marked, session.Session)
		}
	}
	return marked
}

// The reasons to try an uplink with a list, best first.
const (
	hasOtherUplink = iota // it has a session that is up, and its router another gateway to carry the traffic
	hasSessionUp
	hasSession
	hasNoSession
)

func (mv *move) fitToTry(uplink chassisUplink) int {
	fit := hasNoSession
	for _, session := range mv.sessions {
		switch {
		case session.uplink != uplink:
		case !routeKept(session.Session):
			fit = min(fit, hasSession)
		case len(mv.router.Sessions) > len(mv.sessions):
			fit = hasOtherUplink
		default:
			fit = min(fit, hasSessionUp)
		}
	}
	return fit
}

// inRounds orders the moves: one for each uplink, and then the rest. Those that BFD can prove go first, and two
// lists of one router not together, so that dead uplinks never cost a router all its gateways at once.
// Gateways that no chassis runs have nothing to lose, and go before all others.
func (ms moves) inRounds() (trials []moves, rest moves) {
	unhosted := func(mv *move) bool { return mv.to != "" && mv.gateways[0].Hosted == cloud.No }
	best := map[chassisUplink]*move{}
	for _, mv := range ms {
		for _, uplink := range mv.uplinks() {
			if best[uplink] == nil || mv.fitToTry(uplink) < best[uplink].fitToTry(uplink) {
				best[uplink] = mv
			}
		}
	}
	var urgent, withoutBFD moves
	for _, mv := range ms {
		switch {
		case unhosted(mv):
			urgent = append(urgent, mv)
		case !slices.ContainsFunc(mv.uplinks(), func(uplink chassisUplink) bool { return best[uplink] == mv }):
			rest = append(rest, mv)
		case len(mv.sessions) == 0:
			withoutBFD = append(withoutBFD, mv)
		default:
			round := slices.IndexFunc(trials, func(round moves) bool {
				return !slices.ContainsFunc(round, func(other *move) bool { return other.router == mv.router })
			})
			if round < 0 {
				round, trials = len(trials), append(trials, nil)
			}
			trials[round] = append(trials[round], mv)
		}
	}
	return slices.Concat([]moves{urgent}, trials, []moves{withoutBFD}), rest
}

// moveGateways adds the steps that write the lists, and that prove each move or take it back.
func (m *maker) moveGateways(p *placing, lists []*chassisList) {
	all := m.movesOf(lists)
	m.proveInterrupted(p, all.marked())
	trials, rest := all.inRounds()
	total, done := countGateways(lists), 0
	for i, round := range append(trials, rest) {
		for batch := range slices.Chunk(round, listsPerTransaction) {
			count := countGateways(batch.lists())
			summary := "set the chassis priorities of " + text.Count(count, "gateway")
			done += count
			if count < total {
				summary += fmt.Sprintf(" (%d of %d)", done, total)
			}
			if i < len(trials) && done < total {
				summary += ", to try " + text.List(batch.uplinks())
			}
			m.moveBatch(all, batch, summary)
		}
	}
	m.Doubt(all.doubts)
	m.noteProof(all)
}

// proveInterrupted starts a resume or an undo with the sessions that a killed plan may have left in init.
// Those that are about to move need no restart.
func (m *maker) proveInterrupted(p *placing, moving []*cloud.Session) {
	if !slices.ContainsFunc(m.Plan.Requests, func(request plan.Request) bool { return request.Resumed }) {
		return
	}
	var left []*cloud.Session
	for _, list := range p.lists {
		if !list.named && (list.foreign() || (len(p.evacuated) == 0 && !p.rebalanced)) {
			continue
		}
		for _, gateway := range list.gateways {
			for _, session := range gateway.Sessions {
				if session.Reported == cloud.SessionInit && session.State != cloud.SessionStale && guardsRoute(session) &&
					m.writeObstacle(session, session.Chassis) == "" && !slices.Contains(moving, session) {
					left = append(left, session)
				}
			}
		}
	}
	if len(left) > 0 {
		for _, step := range proofSteps(m.Cloud, left, notUp) {
			m.Step(step)
		}
	}
}

func (m *maker) moveBatch(all, batch moves, summary string) {
	lists, marked := batch.lists(), batch.marked()
	takeBack := func(state plan.State) *plan.Fallback { return all.takeBack(state, batch) }
	if len(marked) > 0 {
		m.Step(plan.Step{
			Text:  "set " + text.Count(len(marked), "BFD session") + " to init, so that only the new chassis can say up",
			South: true, Fallback: takeBack,
			Writes: func(state plan.State) (writes []row.Write, err error) {
				if _, err := priorityWrites(state, lists); err != nil {
					return nil, err
				}
				for _, now := range sessionsNow(state.Cloud, marked) {
					if now.South != nil && now.Reported == cloud.SessionUp {
						writes = append(writes, proof.BeforeMove(now))
					}
				}
				return writes, nil
			},
		})
	}
	m.Step(plan.Step{
		Text: summary, Fallback: takeBack,
		Writes: func(state plan.State) ([]row.Write, error) { return priorityWrites(state, lists) },
		// If these gateways are not taken up, no more are sent after them.
		Until: func(state plan.State) []string { return unmoved(state, lists) },
	})
	sessions := batch.sessions()
	if len(sessions) == 0 {
		return
	}
	step := plan.Step{
		Text: "advance nb_cfg, and wait for BFD to come up on the new chassis", Writes: wakeControllers, GoOnAfterTimeout: true, Fallback: takeBack,
	}
	step.Until = func(state plan.State) []string { return notUpYet(all.awaited(state, sessions)) }
	for _, session := range sessions {
		step.ExpectedWait = max(step.ExpectedWait, proof.ExtraWait(session.Session))
	}
	m.Step(step)
}

// proven returns the uplinks over which a session has come up since it moved there.
func (ms moves) proven(state plan.State) map[chassisUplink]bool {
	proven := map[chassisUplink]bool{}
	for _, session := range ms.sessions() {
		now := sessionNow(state.Cloud, session.Session)
		if now != nil && now.State == cloud.SessionUp && now.Chassis == session.uplink.chassis && now.Moved.After(session.Moved) {
			proven[session.uplink] = true
		}
	}
	return proven
}

// awaited lists the sessions that were up and are not yet, and those whose uplink is still to be proven.
func (ms moves) awaited(state plan.State, sessions []movedSession) []*cloud.Session {
	proven := ms.proven(state)
	var awaited []*cloud.Session
	for _, session := range sessions {
		if now := sessionNow(state.Cloud, session.Session); now != nil && (!proven[session.uplink] || session.fallen(now)) {
			awaited = append(awaited, now)
		}
	}
	return awaited
}

// fallen reports whether the session was up, and its row no longer says so. A row that has merely kept its up is
// no reason to take a move back, since a sound move may write nothing.
func (s movedSession) fallen(now *cloud.Session) bool {
	return now != nil && routeKept(s.Session) && now.Reported != cloud.SessionUp
}

// takeBack puts back the lists of a batch whose gateways have not arrived, whose sessions have not come up, or that
// use an uplink which has failed. It is nil if there are none.
func (ms moves) takeBack(state plan.State, batch moves) *plan.Fallback {
	proven, failed := ms.proven(state), map[chassisUplink]bool{}
	var dead []*cloud.Session
	for _, session := range batch.sessions() {
		if now := sessionNow(state.Cloud, session.Session); session.fallen(now) && now.Chassis == session.uplink.chassis {
			dead, failed[session.uplink] = append(dead, now), !proven[session.uplink]
		}
	}
	var back []*chassisList
	var unsound moves
	for _, mv := range batch {
		gateways := mv.in(state)
		if mv.to == "" || len(gateways) == 0 {
			continue
		}
		fallen := func(session movedSession) bool { return session.fallen(sessionNow(state.Cloud, session.Session)) }
		elsewhere := gateways[0].Active != mv.to && state.Cloud.Sources.SB.State != row.Absent
		if !elsewhere && !slices.ContainsFunc(mv.sessions, fallen) && !slices.ContainsFunc(mv.uplinks(), func(u chassisUplink) bool { return failed[u] }) {
			continue
		}
		unsound = append(unsound, mv)
		if slices.Equal(rankingOf(gateways[0]), mv.want) && mv.canReturn(state.Cloud) {
			reversed := *mv.chassisList
			reversed.have, reversed.want = mv.want, mv.have
			back = append(back, &reversed)
		}
	}
	if len(unsound) == 0 {
		return nil
	}
	fallback := &plan.Fallback{Problem: "the move did not work"}
	if len(dead) > 0 {
		fallback.Problem = deadUplinks(dead)
	}
	if len(back) > 0 {
		fallback.Problem += "; moving " + text.List(back) + " back, and no more"
		fallback.Steps = append(fallback.Steps, plan.Step{
			Text:   "put back the chassis priorities of " + text.Count(countGateways(back), "gateway"),
			Writes: func(state plan.State) ([]row.Write, error) { return priorityWrites(state, back) },
			Until:  func(state plan.State) []string { return unmoved(state, back) },
		})
	}
	// A session whose gateway never left would stay init for good, so each is restarted wherever it now is.
	unsettled := slices.DeleteFunc(sessionsNow(state.Cloud, unsound.marked()), func(now *cloud.Session) bool { return now.Reported == cloud.SessionUp })
	if len(unsettled) > 0 {
		fallback.Steps = append(fallback.Steps, proofSteps(state.Cloud, unsettled, notUp)...)
	}
	return fallback
}

// canReturn reports whether the chassis that the gateways came from could run them again.
func (mv *move) canReturn(snapshot *cloud.Snapshot) bool {
	from := snapshot.ChassisNamed(mv.active())
	return from != nil && (from.Running() || from.State == cloud.ChassisUnknown)
}

// doubts names the uplinks that gateways now use, and that no session has proven.
func (ms moves) doubts(state plan.State) []string {
	proven, reasons := ms.proven(state), ms.unprovable()
	var doubts []string
	for _, uplink := range ms.uplinks() {
		if !proven[uplink] && !ms.provenByProbe(uplink) {
			doubts = append(doubts, fmt.Sprintf("nothing proves that %s works: %s; try it before you stop another chassis",
				uplink, cmp.Or(reasons[uplink], "no BFD session has come up there")))
		}
	}
	return doubts
}

// provenByProbe reports whether a probe is all the proof that an uplink needs. Sessions that move must still come up.
func (ms moves) provenByProbe(uplink chassisUplink) bool {
	return slices.ContainsFunc(ms, func(mv *move) bool { return slices.Contains(mv.probed, uplink) }) &&
		!slices.ContainsFunc(ms.sessions(), func(session movedSession) bool { return session.uplink == uplink })
}

// unprovable says, for each uplink that no session is sure to prove, why that is.
func (ms moves) unprovable() map[chassisUplink]string {
	reasons := map[chassisUplink]string{}
	for _, uplink := range ms.uplinks() {
		if !ms.provenByProbe(uplink) {
			reasons[uplink] = "no gateway that moves there has BFD"
		}
	}
	for _, session := range ms.sessions() {
		if _, open := reasons[session.uplink]; open && session.obstacle == "" {
			delete(reasons, session.uplink)
		} else if open {
			reasons[session.uplink] = session.obstacle + ", and a session keeps its up on a dead uplink"
		}
	}
	return reasons
}

func (m *maker) noteProof(all moves) {
	reasons := all.unprovable()
	var distinct []string
	for _, uplink := range all.uplinks() {
		if reason := reasons[uplink]; reason != "" {
			distinct = appendNew(distinct, reason)
		}
	}
	for _, reason := range distinct {
		uplinks := slices.DeleteFunc(all.uplinks(), func(uplink chassisUplink) bool { return reasons[uplink] != reason })
		m.routerRisk(plan.RiskMoveUnproven, "The plan would not notice if %s were dead: %s.", text.List(uplinks), reason)
	}
	for _, uplink := range all.uplinks() {
		if probe := m.Cloud.HostReport(uplink.chassis).ProbeOf(uplink.network); !probe.At.IsZero() {
			m.Note("On %s: %s.", uplink, probe)
		}
	}
	if len(all.marked()) > 0 {
		m.Note("A gateway whose BFD does not come up on its new chassis is moved back, and the plan stops.")
	}
}
