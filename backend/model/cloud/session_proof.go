package cloud

import (
	"time"

	"ovnsight/backend/model/text"
)

// ovn-controller starts a session that has moved to it as down, and does not write that. If it never hears the peer,
// the row keeps the old chassis's up for ever. So after a move only a newly written up or down counts. An init does
// not: that is what we write ourselves, to ask for proof.

// proof is what is known of whether a session's status is its present chassis's.
type proof struct {
	// moved is when its port last changed chassis, or proof was asked for. written is when its status last changed.
	// Both are zero if that was before watching began.
	moved, written time.Time
	unproven       bool
	// downOn is the chassis that found it down, if it has moved since.
	downOn text.Name
}

// restartSessions notes that a port has changed chassis. Either name is empty for none.
func (b *Builder) restartSessions(port string, from, to text.Name) {
	for _, t := range b.tracks.byPort[port] {
		state := b.reported(t)
		t.moved, t.unproven = b.now, state.keepsRoute()
		if state == SessionDown && t.downOn == "" {
			t.downOn = from
		}
		if to != "" { // on no chassis it is stale, which the next snapshot records
			b.sessionChanged(t)
		}
	}
}

// statusWritten takes in a change of a session's status. inOrder is false while catching up after a lost connection,
// when nothing tells whether a status was written before a move that arrives with it.
func (b *Builder) statusWritten(t *track, inOrder bool) {
	t.written, t.downOn = b.now, ""
	switch state := b.reported(t); {
	case state == SessionUp && !inOrder && t.moved.Equal(b.now):
		t.unproven = true
	case state != SessionInit:
		t.unproven = false
	}
}

// state is what the databases say, unless that is unproven.
func (b *Builder) state(t *track) SessionState {
	state := b.reported(t)
	if t.unproven && state.keepsRoute() {
		return SessionUnproven
	}
	return state
}

func unprovenBecause(session *Session) string {
	if session.Reported == SessionInit {
		return "it was restarted on " + session.Chassis.String() + ", and has not come up there"
	}
	return "no status has been written since it moved to " + session.Chassis.String()
}
