package ovn

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"ovnsight/ovn/row"
)

// supervise keeps a session going until ctx ends.
func (s *Source) supervise(ctx context.Context) {
	order := slices.Clone(s.list.remotes)
	pause := s.timing.RetryMin
	for round := 1; ; round++ {
		n, problem := s.choose(ctx, order)
		if n != nil {
			began := time.Now()
			problem = n.remote.String() + ": " + s.serve(ctx, n).Error()
			after := slices.Index(order, n.remote) + 1
			order = slices.Concat(order[after:], order[:after])
			if !n.loading() && time.Since(began) > s.timing.RetryMax {
				pause = s.timing.RetryMin
			}
		}
		if ctx.Err() != nil {
			return
		}
		// A server that fails during the first load is not yet a failure of the others.
		s.lose(problem, n == nil || round >= len(order))
		// The spread keeps many clients from reloading at the same instant.
		if !sleep(ctx, pause/2+rand.N(pause/2+1)) { //nolint:gosec // not a secret
			return
		}
		pause = min(2*pause, s.timing.RetryMax)
	}
}

// choose tries each remote once. A server that is cut off from its cluster is the last resort.
func (s *Source) choose(ctx context.Context, order []remote) (chosen *session, problem string) {
	var problems []string
	var cutOff []remote
	for _, r := range order {
		n, failure := s.connect(ctx, r)
		switch {
		case failure != nil:
			problems = append(problems, r.String()+": "+failure.Error())
		case len(order) > 1 && n.self().cutOff() != nil:
			n.conn.close()
			cutOff = append(cutOff, r)
		default:
			return n, ""
		}
	}
	for _, r := range cutOff {
		n, failure := s.connect(ctx, r)
		if failure == nil {
			return n, ""
		}
		problems = append(problems, r.String()+": "+failure.Error())
	}
	// Sorted, so that the same trouble reads the same in every round.
	slices.Sort(problems)
	return nil, strings.Join(problems, " | ")
}

// serve runs a session to its end, and says why it ended.
func (s *Source) serve(ctx context.Context, n *session) *Failure {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return n.load(ctx) })
	group.Go(func() error { return n.watch(ctx) })
	group.Go(func() error { return s.seekBetter(ctx, n) })
	group.Go(func() error {
		select {
		case <-n.conn.closed:
			return n.conn.err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
	err := group.Wait()
	n.conn.close()
	s.replica.discard()
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) {
		err = errors.New("the connection was lost")
	}
	return asFailure(err, StageProtocol, "connecting again")
}

// seekBetter ends a session whose server is cut off from its cluster, once another server is not.
// Until then the session stays, since its own server may be the first to recover.
func (s *Source) seekBetter(ctx context.Context, n *session) error {
	for len(s.list.remotes) > 1 && sleep(ctx, s.timing.Echo/2) {
		for _, r := range s.list.remotes {
			cutOff := n.self().cutOff()
			if cutOff == nil || r == n.remote {
				continue
			}
			if other, failure := s.connect(ctx, r); failure == nil {
				other.conn.close()
				if other.self().cutOff() == nil {
					return fail(StageCluster, "moving to another server", "%s", cutOff.Cause)
				}
			}
		}
	}
	return nil
}

// lose reports that there is no session. Without data that is a failure, once every remote has had its turn.
func (s *Source) lose(problem string, allTried bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.session = nil
	link := s.link
	link.Role, link.RTT = "", 0
	switch {
	case link.Loaded != 0:
		link.State, link.Problem = row.Stale, problem
	case allTried:
		link.State, link.Problem = row.Failed, problem
	}
	s.publish(link, nil)
}

// patience is how long a server may be silent before the next remote is tried. With only one there is no hurry,
// and a server that is busy with another client is not helped by loading everything again.
func (s *Source) patience() time.Duration {
	if len(s.list.remotes) > 1 {
		return s.timing.Silence
	}
	return max(s.timing.Silence, s.timing.Abandon)
}
