package ovn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// ErrLocked means that another client holds the lock.
var ErrLocked = errors.New("another client holds the lock")

var notInLockName = regexp.MustCompile(`\W`)

// locks is the advisory locks that a Source holds or is taking, and the sessions on which each was asked for.
type locks struct {
	mu    sync.Mutex
	asked map[string][]*session
}

// TryLock takes an advisory lock, which changes no row, until unlock is called. Each server has locks of its own, so
// it is taken on every listed server that answers, and on any that connects later. Two clients therefore exclude each
// other as long as they have one server in common, whichever leads.
func (w *Writer) TryLock(ctx context.Context, name string) (unlock func(), err error) {
	s := w.source
	name = "ovnsight_" + notInLockName.ReplaceAllString(name, "_")
	s.await(ctx, s.timing.Echo, func() bool { return !slices.ContainsFunc(s.servers, (*server).connecting) })
	sessions, err := s.beginLock(name)
	if err != nil {
		return nil, err
	}
	unlock = sync.OnceFunc(func() { s.unlock(context.WithoutCancel(ctx), name) })
	// Every client asks in the same order, so the first server decides between two that try at once.
	slices.SortFunc(sessions, func(a, b *session) int { return strings.Compare(a.serverID, b.serverID) })
	var granted bool
	var failure error
	for _, n := range slices.CompactFunc(sessions, func(a, b *session) bool { return a.serverID == b.serverID }) {
		locked, err := n.lock(ctx, name)
		if err == nil && !locked {
			unlock()
			return nil, ErrLocked
		}
		granted, failure = granted || err == nil, cmp.Or(failure, err)
	}
	if !granted {
		unlock()
		return nil, cmp.Or(failure, fmt.Errorf("%s is %w", s.config.Database, ErrNotConnected))
	}
	return unlock, nil
}

// lock asks one server for a lock, and stays in its queue for a moment. Otherwise a released lock would pass from one
// request that is being withdrawn to the next, and with several clients waiting, none would get it.
func (n *session) lock(ctx context.Context, name string) (locked bool, err error) {
	s := n.source
	replyCtx, cancel := s.replyContext(ctx)
	defer cancel()
	err = n.conn.roundTrip(replyCtx, "lock", func(d *decoder) error {
		var answer struct {
			Locked bool `json:"locked"`
		}
		err := d.unmarshal(&answer)
		s.change(func() { n.granted[name] = answer.Locked })
		return err
	}, name)
	if err != nil {
		return false, err
	}
	defer s.change(func() { delete(n.granted, name) })
	return s.await(ctx, max(2*s.timing.RetryMin, 4*n.firstRTT), func() bool { return n.granted[name] }), nil
}

// readGrant reads the notification that a queued request has got its lock.
func (n *session) readGrant(d *decoder) error {
	return d.array(func() error {
		name, err := d.text()
		n.source.change(func() {
			if _, waiting := n.granted[name]; waiting {
				n.granted[name] = true
			}
		})
		return err
	})
}

// beginLock returns the sessions on which to ask for a lock.
func (s *Source) beginLock(name string) ([]*session, error) {
	s.locks.mu.Lock()
	defer s.locks.mu.Unlock()
	if _, held := s.locks.asked[name]; held {
		return nil, ErrLocked
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.locks.asked[name] = s.sessions()
	return s.sessions(), nil
}

// unlock also withdraws a request that was not granted, which would stay in the server's queue.
func (s *Source) unlock(ctx context.Context, name string) {
	s.locks.mu.Lock()
	defer s.locks.mu.Unlock()
	for _, n := range s.locks.asked[name] {
		_, _ = n.conn.send(ctx, "unlock", nil, name)
	}
	delete(s.locks.asked, name)
}

// addSession makes a new connection known, and asks for the held locks on it: a server forgets them when one ends.
func (s *Source) addSession(ctx context.Context, v *server, n *session) {
	s.locks.mu.Lock()
	defer s.locks.mu.Unlock()
	for name, asked := range s.locks.asked {
		_, _ = n.conn.send(ctx, "lock", nil, name)
		s.locks.asked[name] = append(asked, n)
	}
	s.change(func() {
		v.session, v.failure, n.lag = n, nil, v.lag
		s.publishHealth()
	})
}
