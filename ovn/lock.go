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
		var answer struct {
			Locked bool `json:"locked"`
		}
		err := n.ask(ctx, "lock", &answer, name)
		if err == nil && !answer.Locked {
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
	s.change(func() { v.session, v.failure, n.lag = n, nil, v.lag })
}
