package ovn

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"ovnsight/ovn/row"
)

// A follower that has lost its leader goes on saying that it is connected for up to two election timers, and a relay
// for half a minute. So each is compared with the other listed servers.

// lag is what the last comparison found.
type lag struct {
	behind bool
	// overdue is behind as watchLag alone found it, which gives a server longer than a load can.
	overdue bool
	// stuckAt is the last transaction of a relay that is behind.
	stuckAt string
}

var errBehind = fail(StageCluster, "check its load, and its link to the leader", "this server is behind the rest of its cluster")

// highestIndex is the furthest that a connected member of a cluster is known to have come. The caller holds s.mu.
func (s *Source) highestIndex(cluster row.UUID) (index int) {
	for _, n := range s.sessions() {
		if n.member.Cluster == cluster && n.member.Connected {
			index = max(index, n.member.Index)
		}
	}
	return index
}

// leaderFor returns the leader of another session's cluster, if it is listed and answers. A relay does not say which
// cluster it relays. The caller holds s.mu.
func (s *Source) leaderFor(n *session) *session {
	for _, other := range s.sessions() {
		m := other.member
		if other != n && !other.silent && m.Model == modelClustered && m.Leader && m.Connected &&
			(m.Cluster == n.member.Cluster || n.member.Model == modelRelay) {
			return other
		}
	}
	return nil
}

// watchLag notes whether the server keeps up, until ctx ends.
func (n *session) watchLag(ctx context.Context) error {
	s := n.source
	// The first comparison comes as soon as there is a leader to compare with, since a check waits for it.
	s.await(ctx, s.timing.Silence, func() bool {
		return n.member.Leader || s.leaderFor(n) != nil || !slices.ContainsFunc(s.servers, (*server).connecting)
	})
	for ctx.Err() == nil {
		// During a load its answers wait behind the rows.
		if !s.await(ctx, s.timing.Load, func() bool { return !n.loadingLocked() }) {
			continue
		}
		err := n.catchUp(ctx, s.timing.Silence)
		s.change(func() {
			if err == nil || errors.Is(err, errBehind) && !n.loadingLocked() {
				n.compared, n.overdue = true, err != nil
				s.publishHealth()
			}
		})
		if len(s.servers) == 1 || !sleep(ctx, s.timing.Echo) {
			break
		}
	}
	return nil
}

// pollLeader brings what is known of the leader's progress up to date. It gives up on one that is slow to answer.
func (n *session) pollLeader(ctx context.Context) {
	s := n.source
	s.mu.Lock()
	leader := s.leaderFor(n)
	s.mu.Unlock()
	if leader != nil {
		ctx, cancel := context.WithTimeout(ctx, s.timing.Silence)
		defer cancel()
		_ = leader.conn.roundTrip(ctx, "echo", nil)
	}
}

// catchUp waits until the server has all that the others are known to have now. If it takes longer than the limit,
// the server counts as behind until a later call succeeds.
func (n *session) catchUp(ctx context.Context, limit time.Duration) error {
	s := n.source
	s.mu.Lock()
	goal, leader, isRelay := s.highestIndex(n.member.Cluster), s.leaderFor(n), n.member.Model == modelRelay
	wasBehind := n.behind
	s.mu.Unlock()
	var caughtUp bool
	switch {
	case isRelay:
		caughtUp = n.relayCatchesUp(ctx, leader, limit, wasBehind)
	default:
		caughtUp = s.await(ctx, limit, func() bool { return n.member.Index >= goal || n.conn.isClosed() })
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case n.conn.isClosed():
		return n.conn.err
	case caughtUp && wasBehind:
		n.report(nil, func() { n.behind = false })
	case !caughtUp && !n.loading():
		n.report(nil, func() { n.behind = true })
	}
	if !caughtUp {
		return errBehind
	}
	return nil
}

// noTransaction is the last transaction of a server that keeps no history of them.
const noTransaction = "00000000-0000-0000-0000-000000000000"

// relayCatchesUp compares the ids of transactions, which a relay takes over from its cluster. Without a leader that
// can tell, a relay that was behind stays so until it takes a new transaction.
func (n *session) relayCatchesUp(ctx context.Context, leader *session, limit time.Duration, wasBehind bool) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	// On a busy cluster the relay is seldom level with the leader, so it is enough that it has the goal of the round before.
	earlier := noTransaction
	for pause := time.Millisecond; leader != nil; pause = min(2*pause, limit/16) {
		_, goal, err := leader.transactions(ctx, noTransaction)
		if err != nil && ctx.Err() != nil && earlier != noTransaction {
			return false
		} else if err != nil || goal == noTransaction {
			break
		}
		hasEarlier, last, err := n.transactions(ctx, earlier)
		if err == nil && (hasEarlier || last == goal) {
			return true
		} else if err == nil {
			n.source.change(func() { n.stuckAt = last })
		}
		if !sleep(ctx, pause) {
			return false
		}
		earlier = goal
	}
	if !wasBehind {
		return true
	}
	_, last, err := n.transactions(ctx, noTransaction)
	n.source.mu.Lock()
	defer n.source.mu.Unlock()
	return err == nil && last != n.stuckAt
}

// transactions asks whether a transaction is among the server's recent ones, and which is its last.
// Only the reply to a monitor tells that, so it opens one of no tables.
func (n *session) transactions(ctx context.Context, id string) (found bool, last string, err error) {
	monitor := "ovnsight-" + rand.Text()
	answer := [3]any{&found, &last}
	err = n.ask(ctx, "monitor_cond_since", &answer, n.source.config.Database.facts().schema, monitor, struct{}{}, id)
	_, _ = n.conn.send(context.WithoutCancel(ctx), "monitor_cancel", nil, monitor)
	return found, last, err
}
