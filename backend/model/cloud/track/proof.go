package track

import (
	"time"

	"ovnsight/backend/model/cloud"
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
	// unheard is whether its host shows that no packet comes.
	unheard bool
	// downOn is the chassis that found it down, if it has moved since.
	downOn text.Name
}

// moved notes that a port has changed chassis. Either name is empty for none.
func (t *Sessions) moved(port string, from, to text.Name) {
	for _, s := range t.byPort[port] {
		state := t.reported(s)
		s.moved, s.unproven, s.unheard = t.store.Now, state.KeepsRoute(), false
		if state == cloud.SessionDown && s.downOn == "" {
			s.downOn = from
		}
		if to != "" { // on no chassis it is stale, which the next snapshot records
			t.changed(s)
		}
	}
}

// statusWritten takes in a change of a session's status. inOrder is false while catching up after a lost connection,
// when nothing tells whether a status was written before a move that arrives with it.
func (t *Sessions) statusWritten(s *session, inOrder bool) {
	s.written, s.downOn, s.unheard = t.store.Now, "", false
	switch state := t.reported(s); {
	case state == cloud.SessionUp && !inOrder && s.moved.Equal(t.store.Now):
		s.unproven = true
	case state != cloud.SessionInit:
		s.unproven = false
	}
}

// state is what the databases say, unless that is unproven or its host shows otherwise.
func (t *Sessions) state(s *session) cloud.SessionState {
	state := t.reported(s)
	switch {
	case s.unheard && state.KeepsRoute():
		return cloud.SessionDown
	case s.unproven && state.KeepsRoute():
		return cloud.SessionUnproven
	}
	return state
}

func unprovenBecause(session *cloud.Session) string {
	if session.Reported == cloud.SessionInit {
		return "it was restarted on " + session.Chassis.String() + ", and has not come up there"
	}
	return "no status has been written since it moved to " + session.Chassis.String()
}
