package db

import (
	"net"
	"sync"
	"sync/atomic"
)

// Server serves one database, and the _Server database that describes it.
type Server struct {
	listener  net.Listener
	databases map[string]*Database
	writes    atomic.Int64
	running   sync.WaitGroup

	mu          sync.Mutex
	connections map[*connection]bool
	locks       map[string]*connection
	unreachable bool
}

// Serve answers connections to listener until Close.
func Serve(listener net.Listener, d *Database) *Server {
	about := New(serverSchema())
	s := &Server{
		listener:    listener,
		databases:   map[string]*Database{d.schema.name: d, about.schema.name: about},
		locks:       map[string]*connection{},
		connections: map[*connection]bool{},
	}
	about.Update(func(tx Tx) {
		for name := range s.databases {
			tx.Insert("Database", Columns{"name": Of(name), "model": Of("standalone"), "connected": Bool(true), "leader": Bool(true)})
		}
	})
	s.running.Go(s.accept)
	return s
}

// Remote is the server's address as OVN's tools write it.
func (s *Server) Remote() string { return "tcp:" + s.listener.Addr().String() }

// Writes counts the transactions from clients that tried to change something, whether or not they did.
// One that ends by aborting itself is no such try.
func (s *Server) Writes() int { return int(s.writes.Load()) }

// DropConnections hangs up on every client.
func (s *Server) DropConnections() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.connections {
		c.hangUp()
	}
}

// SetReachable(false) hangs up on every client, and on new ones as they come. The port stays
// bound meanwhile, so that no other process can take it.
func (s *Server) SetReachable(reachable bool) {
	s.mu.Lock()
	s.unreachable = !reachable
	s.mu.Unlock()
	if !reachable {
		s.DropConnections()
	}
}

// Close stops the server and waits for its goroutines.
func (s *Server) Close() {
	_ = s.listener.Close()
	s.SetReachable(false)
	s.running.Wait()
}

func (s *Server) accept() {
	for {
		socket, err := s.listener.Accept()
		if err != nil {
			return
		}
		c := &connection{server: s, socket: socket, queued: make(chan struct{}, 1), ended: make(chan struct{})}
		if !s.admit(c) {
			c.hangUp()
			continue
		}
		s.running.Go(c.write)
		s.running.Go(func() {
			c.read()
			s.forget(c)
		})
	}
}

func (s *Server) admit(c *connection) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.unreachable {
		s.connections[c] = true
	}
	return !s.unreachable
}

func (s *Server) forget(c *connection) {
	for _, d := range s.databases {
		d.stopMonitors(func(m *monitor) bool { return m.owner == c })
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.connections, c)
	s.unlockAll(c)
}
