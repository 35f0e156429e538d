// Package ovsdbtest runs real ovsdb-servers for tests: single ones, clusters and relays, with certificates and
// a proxy that breaks the link. Everything listens on Unix sockets or loopback, and ends with its test.
// A test fails if Open vSwitch's programs are missing.
package ovsdbtest

import (
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

const patience = 30 * time.Second

// Server is one ovsdb-server. Its methods belong to the test's goroutine.
type Server struct {
	t       testing.TB
	dir     string
	name    string // of the database
	source  string // the database argument: a file, or relay:...
	args    []string
	process *exec.Cmd
	tracers int // how many have been started on it
}

// Serve serves a copy of a database file, which may be gzipped. args are further options of ovsdb-server.
func Serve(t testing.TB, dbFile string, args ...string) *Server {
	t.Helper()
	s := newServer(t, args)
	copyDatabase(t, dbFile, s.File())
	s.name = Run(t, "ovsdb-tool", "db-name", s.File())
	s.Start()
	return s
}

// Case serves both databases of a saved cloud from test/cases.
func Case(t testing.TB, name string) (nb, sb *Server) {
	t.Helper()
	return Serve(t, CaseFile(name, "nb")), Serve(t, CaseFile(name, "sb"))
}

// Empty serves an empty database with the schema in that file.
func Empty(t testing.TB, schemaFile string, args ...string) *Server {
	t.Helper()
	return Serve(t, EmptyFile(t, schemaFile), args...)
}

// Relay starts a relay of the server. It has data a moment later, once it has reached its source.
func (s *Server) Relay() *Server {
	s.t.Helper()
	return s.RelayThrough(s.Remote())
}

// RelayThrough is Relay by another way to the server, such as a Proxy.
func (s *Server) RelayThrough(remote string) *Server {
	s.t.Helper()
	relay := newServer(s.t, nil)
	relay.name, relay.source = s.name, "relay:"+s.name+":"+remote
	relay.Start()
	return relay
}

func newServer(t testing.TB, args []string) *Server {
	t.Helper()
	// Not t.TempDir: a socket's path is limited to about 100 bytes.
	dir, err := os.MkdirTemp("", "ovsdb") //nolint:usetesting // see above
	must(t, err)
	s := &Server{t: t, dir: dir, args: args}
	s.source = s.File()
	t.Cleanup(func() {
		s.Stop()
		if log := s.log(); t.Failed() {
			t.Logf("the log of %s ends:\n%s", s.Remote(), log[max(0, len(log)-1500):])
		}
		_ = os.RemoveAll(dir)
	})
	return s
}

func (s *Server) path(name string) string { return filepath.Join(s.dir, name) }

// File is the database file that the server writes.
func (s *Server) File() string { return s.path("ovn.db") }

// Socket is the path of the server's Unix socket.
func (s *Server) Socket() string { return s.path("db.sock") }

// ControlSocket is the path that ovs-appctl takes.
func (s *Server) ControlSocket() string { return s.path("ctl") }

// Remote is the server's unix: remote. It stays the same across restarts.
func (s *Server) Remote() string { return "unix:" + s.Socket() }

// Running reports whether the server has been started and not stopped since.
func (s *Server) Running() bool { return s.process != nil }

// Pid is the process id of a running server.
func (s *Server) Pid() int { return s.process.Process.Pid }

// Start starts a stopped server, and waits until it accepts connections.
func (s *Server) Start() {
	s.t.Helper()
	if s.Running() {
		return
	}
	args := []string{s.source, "--remote=p" + s.Remote(), "--unixctl=" + s.path("ctl"), "--log-file=" + s.path("log"), "-vconsole:off"}
	process := exec.Command(program(s.t, "ovsdb-server"), append(args, s.args...)...)
	process.Env = append(os.Environ(), "OVS_RUNDIR="+s.dir)
	endWithParent(process)
	must(s.t, process.Start())
	s.process = process
	// The control socket comes last, once the database has been read.
	s.await("accept connections", func() bool { return accepts(s.path("ctl")) && accepts(s.Socket()) })
}

func accepts(socket string) bool {
	conn, err := net.Dial("unix", socket)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// Stop kills the server, as a crash would.
func (s *Server) Stop() {
	if s.Running() {
		_ = s.process.Process.Kill()
		_ = s.process.Wait()
		s.process = nil
	}
}

// Freeze suspends the server: its connections stay open, and it answers nothing.
func (s *Server) Freeze() { must(s.t, s.process.Process.Signal(syscall.SIGSTOP)) }

// Control runs an ovs-appctl command on the server, and returns its output.
func (s *Server) Control(args ...string) string {
	s.t.Helper()
	return Run(s.t, "ovs-appctl", append([]string{"--timeout=30", "-t", s.path("ctl")}, args...)...)
}

var listening = regexp.MustCompile(`listening on port (\d+)`)

// Listen opens a free loopback port until the server stops, and returns its remote. method is "tcp" or "ssl",
// and host "127.0.0.1" or "[::1]".
func (s *Server) Listen(method, host string) string {
	s.t.Helper()
	before := len(s.log())
	s.Control("ovsdb-server/add-remote", "p"+method+":0:"+host)
	var match []string
	s.await("open a port", func() bool {
		match = listening.FindStringSubmatch(s.log()[before:])
		return match != nil
	})
	return method + ":" + host + ":" + match[1]
}

// Transact runs operations, and returns the JSON array of their results. It fails the test if any fails.
// operations is one JSON object, several separated by commas, or an array of them that may start with the database's name.
func (s *Server) Transact(t testing.TB, operations string) string {
	t.Helper()
	operations = strings.TrimSpace(operations)
	if !strings.HasPrefix(operations, "[") {
		operations = "[" + operations + "]"
	}
	var params []json.RawMessage
	must(t, json.Unmarshal([]byte(operations), &params))
	if len(params) == 0 || params[0][0] != '"' {
		params = append([]json.RawMessage{json.RawMessage(`"` + s.name + `"`)}, params...)
	}
	result, err := s.transact(params)
	if err != nil {
		t.Fatalf("transaction %s: %v", operations, err)
	}
	return string(result)
}

func (s *Server) log() string {
	content, _ := os.ReadFile(s.path("log"))
	return string(content)
}

func (s *Server) await(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("ovsdb-server did not %s within %v. Its log:\n%s", what, patience, s.log())
		}
	}
}
