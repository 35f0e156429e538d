package tunnel_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"ovnsight/backend/live/tunnel"
	"ovnsight/test/sshtest"
)

func TestMain(m *testing.M) {
	if os.Getenv(childJump) != "" {
		runChild()
		return
	}
	goleak.VerifyTestMain(m)
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.After(30 * time.Second)
	for tick := time.Tick(10 * time.Millisecond); !holds(); {
		select {
		case <-tick:
		case <-deadline:
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// shortDir is short enough for a socket's path.
func shortDir(t *testing.T) string {
	directory := must(os.MkdirTemp("/tmp", "tunnel"))
	t.Cleanup(func() { _ = os.RemoveAll(directory) })
	return directory
}

func echoServer(t testing.TB, network, address string) string {
	listener := must(net.Listen(network, address))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				_, _ = io.Copy(conn, conn)
				_ = conn.Close()
			}()
		}
	}()
	return listener.Addr().String()
}

func open(t testing.TB, chain *sshtest.Chain) *tunnel.Tunnel {
	through := must(tunnel.New(chain.Jump, chain.Config))
	t.Cleanup(func() { _ = through.Close() })
	return through
}

func echo(through *tunnel.Tunnel, network, address string, size int) error {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	conn, err := through.Dial(ctx, network, address)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	sent, got := bytes.Repeat([]byte("ovnsight"), size), make([]byte, 8*size)
	go func() { _, _ = conn.Write(sent) }()
	if _, err := io.ReadFull(conn, got); err != nil {
		return err
	}
	if !bytes.Equal(sent, got) {
		return errors.New("the echo differs")
	}
	return nil
}

func wantError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("want an error with %q, got: %v", phrase, err)
		}
	}
}

func prepend(path, line string) {
	if err := os.WriteFile(path, append([]byte(line+"\n"), must(os.ReadFile(path))...), 0o600); err != nil {
		panic(err)
	}
}

func TestCarriesTCPAndUnixSocketsOverOneLogin(t *testing.T) {
	t.Parallel()
	chain := sshtest.Hops(t, 2)
	through := open(t, chain)
	_, port, _ := net.SplitHostPort(echoServer(t, "tcp", "127.0.0.1:0"))
	socket := echoServer(t, "unix", filepath.Join(shortDir(t), "db.sock"))
	var group sync.WaitGroup
	for range 4 {
		for network, address := range map[string]string{"tcp": "localhost:" + port, "unix": socket} {
			group.Go(func() {
				if err := echo(through, network, address, 400_000); err != nil {
					t.Errorf("%s: %v", network, err)
				}
			})
		}
	}
	group.Wait()
	if _, ever := chain.Sessions(); ever != 2 {
		t.Errorf("%d logins, want one for each hop", ever)
	}
}

func TestAFailedDialLeavesTheTunnelUp(t *testing.T) {
	t.Parallel()
	chain := sshtest.Hops(t, 1)
	through := open(t, chain)
	unused := must(net.Listen("tcp", "127.0.0.1:0"))
	_ = unused.Close()
	wantError(t, echo(through, "tcp", unused.Addr().String(), 1), "connection refused", "hop1", unused.Addr().String())
	wantError(t, echo(through, "unix", filepath.Join(shortDir(t), "none"), 1), "the socket is not there")
	wantError(t, echo(through, "tcp", "127.0.0.1", 1), "missing port")
	wantError(t, echo(through, "udp", unused.Addr().String(), 1), "unknown network")

	conn := must(through.Dial(t.Context(), "tcp", echoServer(t, "tcp", "127.0.0.1:0")))
	_ = conn.SetReadDeadline(time.Now())
	if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("a read past its deadline gave %v", err)
	}
	if _, ever := chain.Sessions(); ever != 1 {
		t.Errorf("%d logins, want 1", ever)
	}
}

func TestComesBack(t *testing.T) {
	t.Parallel()
	for name, cut := range map[string]func(*sshtest.Chain){"dropped": (*sshtest.Chain).Drop, "silent": (*sshtest.Chain).Silence} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			chain := sshtest.Hops(t, 2)
			through, address := open(t, chain), echoServer(t, "tcp", "127.0.0.1:0")
			old := must(through.Dial(t.Context(), "tcp", address))
			cut(chain)
			if err := echo(through, "tcp", address, 1); err != nil {
				t.Fatal(err)
			}
			if _, err := old.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
				t.Errorf("the old connection gave %v, want its end", err)
			}
		})
	}
}

func TestRefusesAnUnknownHostKeyOnEveryHop(t *testing.T) {
	t.Parallel()
	for kept, unknown := range []string{"hop2", "hop1"} {
		chain := sshtest.Hops(t, 2)
		known := strings.SplitAfter(string(must(os.ReadFile(chain.KnownHosts))), "\n")[kept]
		_ = os.WriteFile(chain.KnownHosts, []byte(known), 0o600)
		prepend(chain.Config, "StrictHostKeyChecking accept-new\nLogLevel QUIET")
		wantError(t, open(t, chain).Start(t.Context(), false), "host key is known for "+unknown, "known_hosts")
		if after := string(must(os.ReadFile(chain.KnownHosts))); after != known {
			t.Errorf("known_hosts changed to %q", after)
		}
	}
}

func TestRefusesAChangedHostKey(t *testing.T) {
	t.Parallel()
	chain := sshtest.Hops(t, 1)
	_ = os.WriteFile(chain.KnownHosts, must(os.ReadFile(sshtest.Hops(t, 1).KnownHosts)), 0o600)
	prepend(chain.Config, "StrictHostKeyChecking no")
	wantError(t, open(t, chain).Start(t.Context(), false), "has changed", "ssh-keygen -R")
}

func TestARefusedLoginIsNotHammered(t *testing.T) {
	t.Parallel()
	chain := sshtest.Hops(t, 1)
	_ = os.Remove(chain.Key)
	_ = os.Remove(chain.Key + ".pub")
	through, address := open(t, chain), echoServer(t, "tcp", "127.0.0.1:0")
	for range 5 {
		wantError(t, echo(through, "tcp", address, 1), "Permission denied", "ssh-add")
	}
	if _, ever := chain.Sessions(); ever != 1 {
		t.Errorf("%d logins, want 1", ever)
	}
}

func TestCloseLeavesNothing(t *testing.T) {
	temporary := shortDir(t)
	chain := sshtest.Hops(t, 2)
	t.Setenv("TMPDIR", temporary)
	prepend(chain.Config, "ControlMaster auto\nControlPersist 60\nControlPath "+shortDir(t)+"/%n")
	through := open(t, chain)
	if err := through.Start(t.Context(), false); err != nil {
		t.Fatal(err)
	}
	entries := must(os.ReadDir(temporary))
	if len(entries) != 1 || must(entries[0].Info()).Mode().Perm() != 0o700 {
		t.Fatalf("want one private directory, got %v", entries)
	}
	_ = through.Close()
	if left := must(os.ReadDir(temporary)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	eventually(t, "every session has ended", func() bool { open, _ := chain.Sessions(); return open == 0 })
	if err := echo(through, "tcp", echoServer(t, "tcp", "127.0.0.1:0"), 1); !errors.Is(err, net.ErrClosed) {
		t.Errorf("a dial after Close gave %v", err)
	}
}

func TestNewChecksItsInput(t *testing.T) {
	for _, jump := range []string{"a", "ops@a.example:2222, b", "[2001:db8::1]:22", "ops@corp@a", "ssh://ops@a"} {
		if _, err := tunnel.New(jump, ""); err != nil {
			t.Errorf("%q: %v", jump, err)
		}
	}
	for _, jump := range []string{"", "-v", "a,-v", "ops@-v", "a b", "a;b", "$a", "a,", "a:0", "a:70000", "::1", "[1:2]", "a\nb"} {
		_, err := tunnel.New(jump, "")
		wantError(t, err, "jump host")
	}
	_, err := tunnel.New("a", filepath.Join(t.TempDir(), "absent"))
	wantError(t, err, "ssh config", "absent")
}

func BenchmarkEchoThroughTwoHops(b *testing.B) {
	through, address := open(b, sshtest.Hops(b, 2)), echoServer(b, "tcp", "127.0.0.1:0")
	for name, size := range map[string]int{"8B": 1, "8MB": 1_000_000} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(8 * size))
			for b.Loop() {
				if err := echo(through, "tcp", address, size); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
