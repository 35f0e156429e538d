package track

import (
	"slices"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/ovn/row"
)

// Recall gives the BFD sessions what an earlier watcher saw of them, up to the time when it stopped.
func (t *Sessions) Recall(past *cloud.Snapshot, until time.Time) {
	for earlier := range past.Sessions() {
		for _, s := range t.byPort[string(earlier.Port)] {
			if s.peer == string(earlier.Name) && len(s.history) > 0 {
				t.recallMove(s, earlier, past.Sources, until)
				s.recall(earlier, until)
				t.uncounted[s] = true
				t.store.Invalidate(store.KeyHosting.Of(s.port))
			}
		}
	}
}

// recallMove makes a session unproven if the earlier watcher left it so, or last saw it on another chassis.
// What we have seen for ourselves is newer.
func (t *Sessions) recallMove(s *session, past *cloud.Session, sources cloud.Sources, until time.Time) {
	if !s.moved.IsZero() || !s.written.IsZero() || !t.reported(s).KeepsRoute() ||
		(past.South != nil && s.south != nil && past.South.UUID != s.south.UUID) {
		return
	}
	_, gateway := t.events.lastGateway(s.port)
	switch {
	case gateway == nil:
	case gateway.Active != "" && gateway.Active != past.Chassis && (past.Chassis != "" || sources.SB.Loaded.Has(row.PartHosting)):
		s.markUnproven(slices.MinFunc([]time.Time{until, s.history[0].From}, time.Time.Compare))
	case past.Unproven && (past.Reported == t.reported(s) || t.reported(s) == cloud.SessionInit):
		s.markUnproven(past.Moved)
	}
}

// Unproven lists the unproven sessions, in order.
func (t *Sessions) Unproven() (list []cloud.UnprovenSession) {
	for _, sessions := range t.byPort {
		for _, s := range sessions {
			if t.state(s) == cloud.SessionUnproven {
				list = append(list, cloud.UnprovenSession{Port: s.port, Peer: s.peer, Status: t.reported(s).String(), Moved: s.moved})
			}
		}
	}
	slices.SortFunc(list, cloud.UnprovenSession.Compare)
	return list
}

// RestoreUnproven takes over what a recorder knew, unless the rows have shown something newer.
func (t *Sessions) RestoreUnproven(list []cloud.UnprovenSession) {
	for _, recorded := range list {
		for _, s := range t.byPort[recorded.Port] {
			if s.peer == recorded.Peer && s.moved.IsZero() && s.written.IsZero() && t.reported(s).String() == recorded.Status {
				s.markUnproven(recorded.Moved)
				t.changed(s)
			}
		}
	}
}

// markUnproven takes in a move from before watching began, so the session has been unproven all along.
func (s *session) markUnproven(moved time.Time) {
	s.moved, s.unproven, s.history = moved, true, slices.Clone(s.history)
	for i := range s.history {
		if s.history[i].State.KeepsRoute() {
			s.history[i].State = cloud.SessionUnproven
		}
	}
}

func (s *session) recall(past *cloud.Session, until time.Time) {
	first := s.history[0]
	earlier := slices.DeleteFunc(slices.Clone(past.History), func(period cloud.Period) bool { return !period.From.Before(first.From) })
	if len(earlier) == 0 {
		return
	}
	s.flaps += past.Flaps - past.FlapsSince(first.From)
	switch {
	case until.Before(first.From):
		earlier = append(earlier, cloud.Period{State: cloud.SessionStale, From: until}, first)
	case earlier[len(earlier)-1].State != first.State:
		earlier = append(earlier, first)
	}
	s.history = append(earlier, s.history[1:]...)
}
