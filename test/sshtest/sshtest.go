// Package sshtest runs real OpenSSH servers on loopback as jump hosts for tests. They run as the current user, with
// keys and an ssh config of their own, and allow forwarding only. A test fails if sshd is not installed.
// A failed test shows sshd's log.
package sshtest

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Chain is a row of jump hosts, named hop1, hop2 and so on in Config.
type Chain struct {
	Jump       string // the value for -J
	Config     string // an ssh config with the hosts' addresses, the user's key and KnownHosts
	KnownHosts string // one line for each hop, in order
	Key        string // the user's private key

	mu       sync.Mutex
	sessions map[*session]bool
	logins   int
	closed   bool
	running  sync.WaitGroup
}

// session is one connection to one hop, served by an sshd of its own.
type session struct {
	sshd           *os.Process
	client, server net.Conn
	silent         bool
}

// Hops starts n jump hosts, which stop when the test ends.
func Hops(t testing.TB, n int) *Chain {
	t.Helper()
	sshd := findServer(t)
	directory := t.TempDir()
	chain := &Chain{
		Config: filepath.Join(directory, "ssh_config"), KnownHosts: filepath.Join(directory, "known_hosts"),
		Key: filepath.Join(directory, "key"), sessions: map[*session]bool{},
	}
	t.Cleanup(func() {
		chain.mu.Lock()
		chain.closed = true
		chain.mu.Unlock()
		chain.Drop()
		chain.running.Wait()
	})
	newKey(t, chain.Key)
	var names []string
	var config, known strings.Builder
	for i := range n {
		name := fmt.Sprintf("hop%d", i+1)
		hostKey, serverConfig := filepath.Join(directory, name+".key"), filepath.Join(directory, name+".conf")
		fmt.Fprintf(&known, "%s %s", name, newKey(t, hostKey))
		write(t, serverConfig, fmt.Sprintf(serverTemplate, hostKey, chain.Key+".pub", usePAM()))
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			_ = listener.Close()
			if log, err := os.ReadFile(serverConfig + ".log"); err == nil && t.Failed() {
				t.Logf("sshd of %s:\n%s", name, log)
			}
		})
		chain.running.Go(func() { chain.accept(t, listener, sshd, serverConfig) })
		fmt.Fprintf(&config, "Host %s\n  HostKeyAlias %[1]s\n  HostName 127.0.0.1\n  Port %d\n", name, listener.Addr().(*net.TCPAddr).Port)
		names = append(names, name)
	}
	write(t, chain.KnownHosts, known.String())
	write(t, chain.Config, config.String()+fmt.Sprintf(clientTemplate, chain.Key, chain.KnownHosts))
	chain.Jump = strings.Join(names, ",")
	return chain
}

// usePAM is for a root whose password is locked, as on cloud images: without PAM, sshd refuses its keys too.
// Elsewhere PAM is left out, since its session modules fail in many containers.
func usePAM() string {
	if shadow, _ := os.ReadFile("/etc/shadow"); os.Getuid() == 0 && strings.HasPrefix(string(shadow), "root:!") {
		return "yes"
	}
	return "no"
}

const serverTemplate = `HostKey %q
AuthorizedKeysFile %q
AuthenticationMethods publickey
StrictModes no
UsePAM %s
MaxSessions 0
AllowTcpForwarding local
LogLevel INFO
`

const clientTemplate = `Host *
  IdentityFile %q
  IdentitiesOnly yes
  IdentityAgent none
  UserKnownHostsFile %q
  GlobalKnownHostsFile /dev/null
  UpdateHostKeys no
  KexAlgorithms curve25519-sha256
`

// Drop kills every session. The hosts go on listening.
func (c *Chain) Drop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for s := range c.sessions {
		_ = s.sshd.Kill()
		_ = s.client.Close()
		_ = s.server.Close()
	}
}

// Silence makes the present sessions lose everything sent either way, as a dead link does. New sessions work.
func (c *Chain) Silence() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for s := range c.sessions {
		s.silent = true
	}
}

// Sessions counts the connections that are open, and all that were ever made, over every hop.
func (c *Chain) Sessions() (open, ever int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.sessions), c.logins
}

// accept runs sshd as inetd would, so that the port is ours from the start and each session has a known process.
func (c *Chain) accept(t testing.TB, listener net.Listener, sshd, config string) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		c.running.Go(func() {
			if err := c.serve(client, exec.Command(sshd, "-i", "-f", config, "-E", config+".log")); err != nil {
				t.Errorf("cannot run sshd: %v", err)
			}
		})
	}
}

func (c *Chain) serve(client net.Conn, sshd *exec.Cmd) error {
	defer func() { _ = client.Close() }()
	server, err := startOnSocket(sshd)
	if err != nil {
		return err
	}
	s := &session{sshd: sshd.Process, client: client, server: server}
	c.mu.Lock()
	c.sessions[s] = true
	c.logins++
	closed := c.closed
	c.mu.Unlock()
	if closed {
		c.Drop()
	}

	c.running.Go(func() { c.relay(s, server, client) })
	c.relay(s, client, server)
	_ = sshd.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.sessions, s)
	return nil
}

func (c *Chain) relay(s *session, to, from net.Conn) {
	_, _ = io.Copy(writerFunc(func(data []byte) (int, error) {
		c.mu.Lock()
		silent := s.silent
		c.mu.Unlock()
		if silent {
			return len(data), nil
		}
		return to.Write(data)
	}), from)
	_ = to.Close()
	_ = from.Close()
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }
