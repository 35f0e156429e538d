package ovn

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// server is one of the listed remotes. A Source stays connected to all of them: those that it does not load from
// tell how far the cluster has come, and hold the edit locks too. Source.mu guards the fields but remote.
type server struct {
	remote  remote
	session *session // nil while there is no connection
	// failure is why the last connection ended or could not be made. It is nil while the next is worth waiting for.
	failure *Failure
	// failedLoads counts the sessions in a row that ended before they had loaded.
	failedLoads int
	// lag outlasts a connection: the server is no further on for our having dialled it again.
	lag
	health
}

func (v *server) connecting() bool { return v.session == nil && v.failure == nil }

// keepConnected dials a server again and again, until ctx ends.
func (s *Source) keepConnected(ctx context.Context, v *server) {
	for pause := s.timing.RetryMin; ; pause = min(2*pause, s.timing.RetryMax) {
		n, failure := s.connect(ctx, v.remote)
		if n != nil {
			s.addSession(ctx, v, n)
			failure = n.serve(ctx)
			if !n.loading() && time.Since(n.opened) > s.timing.RetryMax {
				pause = s.timing.RetryMin
			}
		}
		s.change(func() {
			v.session, v.failure = nil, failure
			// Whatever ended the session in use, its server may still be the best one to load from.
			if n != nil && n.monitors != nil {
				v.failure = nil
			}
			if n != nil {
				v.lag = n.lag
			}
			s.publishHealth()
		})
		// The spread keeps many clients from reloading at the same instant.
		if !sleep(ctx, pause/2+rand.N(pause/2+1)) { //nolint:gosec // not a secret
			return
		}
	}
}

// serve looks after a connection until it ends, and says why it did.
func (n *session) serve(ctx context.Context) *Failure {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return n.watchSilence(ctx) })
	group.Go(func() error { return n.watchLag(ctx) })
	group.Go(func() error { return n.watchCertificates(ctx) })
	group.Go(func() error { return n.ended(ctx) })
	n.conn.abort(group.Wait())
	n.conn.close()
	return explainEnd(n.conn.err)
}

// ended returns once the connection or ctx has ended.
func (n *session) ended(ctx context.Context) error {
	select {
	case <-n.conn.closed:
		return n.conn.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func explainEnd(err error) *Failure {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) {
		err = errors.New("the connection was lost")
	}
	return asFailure(err, StageProtocol, "connecting again")
}

// sessions lists the open connections, in the order of their remotes. The caller holds s.mu.
func (s *Source) sessions() (open []*session) {
	for _, v := range s.servers {
		if v.session != nil && !v.session.conn.isClosed() {
			open = append(open, v.session)
		}
	}
	return open
}

// change changes what s.mu guards.
func (s *Source) change(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.wake()
}

// wake makes those in await look again. The caller holds s.mu.
func (s *Source) wake() {
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

// await calls reached, under s.mu, at each change of a server or a session. It reports false if ctx ends, or the limit
// passes, before that holds.
func (s *Source) await(ctx context.Context, limit time.Duration, reached func() bool) bool {
	timeout := time.NewTimer(limit)
	defer timeout.Stop()
	for {
		s.mu.Lock()
		done := reached()
		if !done && s.changed == nil {
			s.changed = make(chan struct{})
		}
		changed := s.changed
		s.mu.Unlock()
		if done {
			return true
		}
		select {
		case <-changed:
		case <-timeout.C:
			return false
		case <-ctx.Done():
			return false
		}
	}
}
