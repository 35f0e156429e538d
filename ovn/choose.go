package ovn

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
)

// rank orders servers by how well they suit a load. Every write of the cloud waits while the leader composes an answer.
type rank int

const (
	follower rank = iota
	// relay comes after follower because it does not tell how far it has come, and is slow to notice a lost source.
	relay
	leaderOrLone
	// lastResort is a server that is silent, cut off or behind. Its rows are shown as stale.
	lastResort
)

// rank is called under source.mu.
func (n *session) rank() rank {
	switch {
	case n.silent || n.outdated() != nil:
		return lastResort
	case n.member.Model == modelRelay:
		return relay
	case n.member.Model == modelClustered && !n.member.Leader:
		return follower
	}
	return leaderOrLone
}

// choose waits for a session to load from. It returns nil once ctx has ended.
func (s *Source) choose(ctx context.Context) *session {
	for ctx.Err() == nil {
		// The limit is for olderData, which changes with time alone.
		if !s.await(ctx, s.timing.Echo/4, s.hasCandidate) {
			continue
		}
		s.await(ctx, s.timing.Echo, s.choiceIsSettled)
		s.mu.Lock()
		n := s.best()
		outdated := n != nil && n.rank() == lastResort
		s.mu.Unlock()
		// One that does not catch up in time is the last resort from then on.
		if n != nil && (outdated || n.catchUp(ctx, s.timing.Echo) == nil) {
			return n
		}
	}
	return nil
}

// hasCandidate reports whether there is a session to load from, and otherwise tells the consumer why not.
// The caller holds s.mu.
func (s *Source) hasCandidate() bool {
	if s.best() != nil {
		return true
	}
	var problems []string
	for _, v := range s.servers {
		failure := v.failure
		if v.session != nil && !v.session.conn.isClosed() {
			failure = s.olderData(v.session)
		}
		if failure == nil {
			return false
		}
		problems = append(problems, v.remote.String()+": "+failure.Error())
	}
	s.publishLoss(strings.Join(problems, " | "))
	return false
}

// choiceIsSettled reports whether no server that is still being dialled could change the choice: there is a follower,
// and a leader to compare it with. The caller holds s.mu.
func (s *Source) choiceIsSettled() bool {
	if n := s.best(); n != nil && n.rank() == follower && s.leaderFor(n) != nil {
		return true
	}
	return !slices.ContainsFunc(s.servers, func(v *server) bool {
		return v.connecting() || v.session != nil && v.session.conn.isClosed()
	})
}

// best returns the session to load from, or nil. Of equals it takes the first that is listed. The caller holds s.mu.
func (s *Source) best() *session {
	usable := slices.DeleteFunc(s.sessions(), func(n *session) bool { return s.olderData(n) != nil })
	if len(usable) == 0 {
		return nil
	}
	// One failed load may be bad luck. A server that keeps failing must not keep the others from their turn.
	failing := func(n *session) int { return s.serverOf(n).failedLoads / 2 }
	isLastResort := func(n *session) rank { return n.rank() / lastResort }
	return slices.MinFunc(usable, func(a, b *session) int {
		return cmp.Or(cmp.Compare(isLastResort(a), isLastResort(b)), cmp.Compare(failing(a), failing(b)), cmp.Compare(a.rank(), b.rank()))
	})
}

// logPosition is an index in a cluster's log, and when the rows were last known to be current.
type logPosition struct {
	index int
	at    time.Time
}

// olderData refuses a member that would take the rows back in time, unless its whole cluster went back, as it does when
// all members' files are restored from a backup. The caller holds s.mu.
//
// A member that only lags catches up, or finds within two election timers that it is cut off. So one that does neither
// was restored. That is clear much sooner if it got in touch with its cluster only after the newer data was lost.
func (s *Source) olderData(n *session) *Failure {
	seen := s.newest[n.member.Cluster]
	if n.member.Index >= seen.index {
		return nil
	}
	wait := s.timing.Load
	if n.connectedSince.After(seen.at) {
		wait = s.timing.Silence
	}
	since := slices.MaxFunc([]time.Time{n.connectedSince, seen.at}, time.Time.Compare)
	if n.member.Connected && time.Since(since) >= wait && s.highestIndex(n.member.Cluster) < seen.index {
		return nil
	}
	return fail(StageCluster, "waiting for it to catch up, or to show that its cluster was restored from a backup",
		"this member has older data than was already seen (log index %d)", seen.index)
}
