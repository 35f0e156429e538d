package ovn

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"ovnsight/ovn/row"
)

// supervise keeps a session in use until ctx ends.
func (s *Source) supervise(ctx context.Context) {
	for {
		n := s.choose(ctx)
		if n == nil {
			return
		}
		failure := s.use(ctx, n)
		if ctx.Err() != nil {
			return
		}
		loaded := !n.loading()
		s.change(func() {
			if v := s.serverOf(n); loaded {
				v.failedLoads = 0
			} else {
				v.failedLoads++
			}
			n.noteLoss(&s.link)
			s.publishLoss(n.remote.String() + ": " + failure.Error())
		})
	}
}

func (s *Source) serverOf(n *session) *server {
	return s.servers[slices.Index(s.list.remotes, n.remote)]
}

// use loads the rows through a session and follows their changes. It says why that ended.
func (s *Source) use(ctx context.Context, n *session) *Failure {
	n.report(nil, func() {
		s.session, n.monitors, n.rtt = n, s.replica.monitors(), n.firstRTT
		s.loadedFrom = n.member.Cluster
		if cluster := n.member.Cluster; n.member.Index < s.newest[cluster].index {
			delete(s.newest, cluster) // it was restored
		}
	})
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return n.load(ctx) })
	group.Go(func() error { return s.leaveIfOutdated(ctx, n) })
	group.Go(func() error { return n.ended(ctx) })
	n.conn.abort(group.Wait())
	n.conn.close()
	s.replica.discard()
	return explainEnd(n.conn.err)
}

// leaveIfOutdated ends a session whose server lacks changes, once another server does not.
// Until then the session stays, since its own server may be the first to recover.
func (s *Source) leaveIfOutdated(ctx context.Context, n *session) error {
	for len(s.servers) > 1 && sleep(ctx, s.timing.Echo/4) {
		s.mu.Lock()
		outdated, other := n.outdated(), s.best()
		move := outdated != nil && other != nil && other.rank() < lastResort
		s.mu.Unlock()
		if move {
			return fail(StageCluster, "moving to another server", "%s", outdated.Cause)
		}
	}
	return nil
}

// publishLoss reports that no session is in use. Without data that is a failure, once every server has had its turn.
// The caller holds s.mu.
func (s *Source) publishLoss(problem string) {
	s.session = nil
	link := s.link
	link.Role, link.RTT = "", 0
	switch {
	case link.Loaded != 0:
		link.State, link.Problem = row.Stale, problem
	case !slices.ContainsFunc(s.servers, func(v *server) bool { return v.failure == nil && v.failedLoads == 0 }):
		link.State, link.Problem = row.Failed, problem
	}
	s.publish(link, nil)
}

// silenceLimit is how long a server may be silent before the next remote is tried. With only one there is no hurry,
// and a server that is busy with another client is not helped by loading everything again.
func (s *Source) silenceLimit() time.Duration {
	if len(s.list.remotes) > 1 {
		return s.timing.Silence
	}
	return max(s.timing.Silence, s.timing.Abandon)
}
