package ovn

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"ovnsight/ovn/row"
)

// Source is one database: its servers, or its file.
type Source struct {
	config  Config
	timing  Timing
	list    remoteList // empty for a file
	replica replica    // only the session in use touches its rows
	outbox  *outbox
	stopped chan struct{}
	servers []*server // one for each of list's remotes
	locks   locks

	mu      sync.Mutex
	link    row.Link
	session *session                 // the one in use
	changed chan struct{}            // see await
	wanted  row.Wanted               // replaced, never changed in place
	newest  map[row.UUID]logPosition // the furthest that the rows have come, by cluster
	// loadedFrom is the cluster of the last session in use.
	loadedFrom row.UUID
	roster     *row.Roster
}

// Open checks the configuration. It does not touch the network.
func Open(cfg Config) (*Source, error) {
	s := &Source{
		config: cfg, timing: cfg.Timing.withDefaults(), replica: newReplica(cfg.parts()),
		stopped: make(chan struct{}), newest: map[row.UUID]logPosition{}, locks: locks{asked: map[string][]*session{}},
	}
	s.outbox = newOutbox(s.replica)
	var err error
	if IsFile(cfg.Source) {
		err = checkPath(cfg.Source, cfg.Database)
	} else {
		s.list, err = parseRemotes(cfg.Source, cfg.Database)
		if err == nil {
			err = s.checkTLS()
		}
	}
	if err != nil {
		return nil, err
	}
	for _, r := range s.list.remotes {
		s.servers = append(s.servers, &server{remote: r, health: health{seen: row.ServerChecking}})
	}
	return s, nil
}

func (s *Source) checkTLS() error {
	if !slices.ContainsFunc(s.list.remotes, func(r remote) bool { return r.method == "ssl" }) {
		return nil
	}
	if _, err := s.config.TLS.load(); err != nil {
		return fmt.Errorf("%s: %w", s.config.Database, err)
	}
	return nil
}

// Run calls deliver, on the caller's goroutine, for every change of rows or of the link. It returns when ctx ends,
// or when a file has been read, and leaves nothing running. It may be called once. deliver may keep what it is given.
func (s *Source) Run(ctx context.Context, deliver func(row.Update)) {
	defer close(s.stopped)
	if IsFile(s.config.Source) {
		deliver(row.Update{Link: row.Link{State: row.Connecting, Since: time.Now(), Remote: s.config.Source}})
		if update := s.readFile(ctx); ctx.Err() == nil {
			deliver(update)
		}
		return
	}
	s.mu.Lock()
	s.publish(row.Link{State: row.Connecting, Remote: s.list.remotes[0].String(), Servers: s.judgeServers()}, nil)
	s.mu.Unlock()

	ctx, cancel := context.WithCancel(ctx)
	var tasks sync.WaitGroup
	defer tasks.Wait()
	defer cancel()
	for _, v := range s.servers {
		tasks.Go(func() { s.keepConnected(ctx, v) })
	}
	tasks.Go(func() { s.supervise(ctx) })
	tasks.Go(func() { s.watchHealth(ctx) })
	s.outbox.run(ctx, deliver)
}

// publish queues an update, unless nothing has changed. The caller holds s.mu.
func (s *Source) publish(link row.Link, changes *row.Changes) {
	if link.State != s.link.State {
		link.Since = time.Now()
	}
	if link == s.link && changes == nil {
		return
	}
	s.link = link
	update := row.Update{Link: link}
	if changes != nil {
		update.Changes = *changes
	}
	s.outbox.add(update)
}

// live returns the session if its data is current.
func (s *Source) live() (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case IsFile(s.config.Source):
		return nil, fmt.Errorf("%s is %w: it is read from a file, which is never written", s.config.Database, ErrNotConnected)
	case s.session != nil && s.link.State == row.Live:
		return s.session, nil
	case s.link.Problem != "":
		return nil, fmt.Errorf("%s is %w: %s", s.config.Database, ErrNotConnected, s.link.Problem)
	}
	return nil, fmt.Errorf("%s is %w yet", s.config.Database, ErrNotConnected)
}

// Sync returns once every change that the server, or its leader if that is listed, knew of before the call has been
// delivered; for a file, once Run has returned. It fails with ErrNotConnected unless the link is live. It must not be called from deliver.
func (s *Source) Sync(ctx context.Context) error {
	if IsFile(s.config.Source) {
		select {
		case <-s.stopped:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	n, err := s.live()
	if err != nil {
		return err
	}
	n.pollLeader(ctx)
	if err := n.catchUp(ctx, s.timing.Silence); err != nil {
		return fmt.Errorf("%s is %w: %w", s.config.Database, ErrNotConnected, err)
	}
	echoCtx, cancel := s.replyContext(ctx)
	defer cancel()
	// The server sends what its monitors have pending before it reads another request.
	if err := n.conn.roundTrip(echoCtx, "echo", nil); err != nil {
		return fmt.Errorf("%s is %w: %w", s.config.Database, ErrNotConnected, err)
	}
	return s.flush(ctx)
}

// flush returns once all that has been received is delivered.
func (s *Source) flush(ctx context.Context) error {
	select {
	case <-s.outbox.flushed():
		return nil
	case <-s.stopped:
		return fmt.Errorf("%s is %w any more", s.config.Database, ErrNotConnected)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *Source) replyContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, s.timing.Reply, fmt.Errorf("no answer within %v", s.timing.Reply))
}
