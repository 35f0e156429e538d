package guard

import (
	"maps"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan/proof"
)

const (
	// moveGrace is how long a moved session may take to prove itself unasked. A restart costs its peer a second.
	moveGrace = 10 * time.Second
	// initGrace outlasts the wait of an edit, or of another guard, that has set a session to init.
	initGrace = 2 * cloud.ProofWait
	// proofRetryPause follows a write that was refused.
	proofRetryPause = 10 * time.Second
)

// What the guard did about a session, or why it did nothing.
const (
	proving     action = "proving"
	proven      action = "proven"
	withdrawn   action = "withdrawn"
	wouldProve  action = "would_prove"
	cannotProve action = "cannot_prove"
)

// prover decides which BFD sessions to restart, and which to set down. It does no I/O, and is told the time.
type prover struct {
	dryRun   bool
	doubtful map[api.ID]*doubtfulSession
}

// doubtfulSession is a session that keeps its route, although nothing shows that its chassis hears the peer.
type doubtfulSession struct {
	// moved is the session's own Moved. When that changes, all waits start again.
	moved time.Time
	due   time.Time
	// restartedOn is the source port that this guard gave it at restartedAt; it is zero before that.
	restartedOn int
	restartedAt time.Time
	// answered is whether its controller has shown life since, so that due is the end of its time to come up.
	answered bool
	// withdrawn is whether this guard has set it down, and it has not been up since.
	withdrawn bool
	told      action
}

// sessionEvent is one line of the log.
type sessionEvent struct {
	action  action
	session *cloud.Session
	reason  string
}

// proofDecision is what to do about one snapshot.
type proofDecision struct {
	restart, withdraw []*cloud.Session
	events            []sessionEvent
}

func newProver(dryRun bool) *prover {
	return &prover{dryRun: dryRun, doubtful: map[api.ID]*doubtfulSession{}}
}

func (p *prover) decide(snapshot *cloud.Snapshot, now time.Time) proofDecision {
	var d proofDecision
	kept := make(map[api.ID]bool, len(p.doubtful))
	for session := range snapshot.Sessions() {
		known := p.doubtful[session.ID]
		switch {
		case session.Foreign || session.Used != cloud.Yes:
		case session.State == cloud.SessionUp:
			if known != nil && known.restartedOn != 0 && !known.withdrawn {
				d.events = append(d.events, sessionEvent{action: proven, session: session})
			}
		case session.State == cloud.SessionUnproven, (session.State == cloud.SessionInit || session.Unheard) && (known == nil || !known.withdrawn):
			kept[session.ID] = true
			p.judge(snapshot, session, now, &d)
		case known != nil && known.withdrawn:
			// Any init is now the controller's own word, and another restart would tell nothing new.
			kept[session.ID] = true
		}
	}
	maps.DeleteFunc(p.doubtful, func(id api.ID, _ *doubtfulSession) bool { return !kept[id] })
	return d
}

func (p *prover) judge(snapshot *cloud.Snapshot, session *cloud.Session, now time.Time, d *proofDecision) {
	known := p.track(session, now)
	if known.restartedOn != 0 && !known.answered {
		// A controller that is behind has not tried yet, and one that is dead makes its sessions stale.
		if chassis := snapshot.HostNamed(session.Chassis); chassis != nil && chassis.LastSeen.After(known.restartedAt) {
			known.answered, known.due = true, now.Add(cloud.ProofWait+proof.ExtraWait(session))
		}
	}
	if now.Before(known.due) {
		return
	}
	tell := func(a action, reason string) {
		if known.told != a {
			known.told, d.events = a, append(d.events, sessionEvent{a, session, reason})
		}
	}
	switch obstacle := proof.Obstacle(snapshot, session, session.Chassis); {
	case obstacle != "":
		tell(cannotProve, obstacle)
	case p.dryRun:
		tell(wouldProve, "")
	case known.restartedOn == 0 && len(d.restart) < proof.PerTransaction:
		d.restart = append(d.restart, session)
	case known.answered && len(d.withdraw) < proof.PerTransaction:
		d.withdraw = append(d.withdraw, session)
	}
}

// track returns what is known of a session, and starts afresh if it has moved or someone else has restarted it.
func (p *prover) track(session *cloud.Session, now time.Time) *doubtfulSession {
	known := p.doubtful[session.ID]
	ours := known != nil && session.South != nil && session.South.SourcePort == known.restartedOn && session.Reported == cloud.SessionInit
	if ours && known.moved.IsZero() {
		known.moved = session.Moved // our own restart
	}
	if known != nil && known.moved.Equal(session.Moved) && (ours || known.restartedOn == 0) {
		return known
	}
	grace := moveGrace
	if session.Reported == cloud.SessionInit {
		grace = initGrace
	}
	known = &doubtfulSession{moved: session.Moved, due: now.Add(grace + proof.ExtraWait(session))}
	p.doubtful[session.ID] = known
	return known
}

// restarted notes that a session has been given a new source port, and its controller has been asked to answer.
func (p *prover) restarted(session *cloud.Session, sourcePort int, at time.Time) {
	p.doubtful[session.ID] = &doubtfulSession{restartedOn: sourcePort, restartedAt: at}
}

func (p *prover) setDown(session *cloud.Session) {
	p.doubtful[session.ID] = &doubtfulSession{withdrawn: true}
}

// refused puts a session off after a write that failed, and reports whether that is news.
func (p *prover) refused(session *cloud.Session, now time.Time) (news bool) {
	known := p.doubtful[session.ID]
	news, known.told, known.due = known.told != failed, failed, now.Add(proofRetryPause)
	return news
}
