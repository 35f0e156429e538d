package cloud

import (
	"slices"
	"time"

	"ovnsight/ovn/row"
)

// Recall gives the BFD sessions what an earlier watcher saw of them, up to the time when it stopped.
func (b *Builder) Recall(past *Snapshot, until time.Time) {
	for session := range past.Sessions() {
		for _, t := range b.tracks.byPort[string(session.Port)] {
			if t.peer == string(session.Name) && len(t.history) > 0 {
				b.recallMove(t, session, past.Sources)
				t.recall(session, until)
				b.peers.changed[t] = true
				b.touch(about(aboutHosting, t.port))
				b.changed = true
			}
		}
	}
}

// recallMove makes a session unproven if the earlier watcher left it so, or last saw it on another chassis.
// What we have seen for ourselves is newer.
func (b *Builder) recallMove(t *track, past *Session, sources Sources) {
	if !t.moved.IsZero() || !t.written.IsZero() || !b.reported(t).keepsRoute() ||
		(past.South != nil && t.south != nil && past.South.UUID != t.south.UUID) {
		return
	}
	_, gateway := b.lastGateway(t.port)
	switch {
	case gateway == nil:
		return
	case gateway.Active != "" && gateway.Active != past.Chassis && (past.Chassis != "" || sources.SB.Loaded.Has(row.PartHosting)):
		t.moved = t.history[0].From
	case past.Unproven && (past.Reported == b.reported(t) || b.reported(t) == SessionInit):
		t.moved = past.Moved
	default:
		return
	}
	t.unproven, t.history = true, slices.Clone(t.history)
	for i := range t.history {
		if t.history[i].State.keepsRoute() {
			t.history[i].State = SessionUnproven
		}
	}
}

func (t *track) recall(past *Session, until time.Time) {
	first := t.history[0]
	earlier := slices.DeleteFunc(slices.Clone(past.History), func(period Period) bool { return !period.From.Before(first.From) })
	if len(earlier) == 0 {
		return
	}
	t.flaps += past.Flaps - past.FlapsSince(first.From)
	switch {
	case until.Before(first.From):
		earlier = append(earlier, Period{State: SessionStale, From: until}, first)
	case earlier[len(earlier)-1].State != first.State:
		earlier = append(earlier, first)
	}
	t.history = append(earlier, t.history[1:]...)
}
