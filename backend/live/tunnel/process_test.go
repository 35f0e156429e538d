package tunnel_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"ovnsight/backend/live/tunnel"
	"ovnsight/test/sshtest"
)

const childJump, childConfig, childTarget = "TUNNEL_TEST_JUMP", "TUNNEL_TEST_CONFIG", "TUNNEL_TEST_TARGET"

// runChild is a program that outlives signals, as an edit does, and tries the tunnel for each line that it reads.
func runChild() {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT)
	go func() {
		for received := range signals {
			fmt.Println("got", received)
		}
	}()
	through := must(tunnel.New(os.Getenv(childJump), os.Getenv(childConfig)))
	fmt.Println("started:", through.Start(context.Background(), true))
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		fmt.Printf("%s: %v\n", lines.Text(), echo(through, "tcp", os.Getenv(childTarget), 1))
	}
}

// child is runChild in a terminal.
type child struct {
	t         *testing.T
	pid       int
	temporary string
	terminal  *os.File

	mu     sync.Mutex
	screen strings.Builder
}

func startChild(t *testing.T, chain *sshtest.Chain) *child {
	c := &child{t: t, temporary: shortDir(t)}
	command := exec.Command(os.Args[0])
	command.Env = []string{
		childJump + "=" + chain.Jump, childConfig + "=" + chain.Config, childTarget + "=" + echoServer(t, "tcp", "127.0.0.1:0"),
		"TMPDIR=" + c.temporary, "HOME=/nonexistent", "PATH=" + os.Getenv("PATH"),
	}
	c.terminal = must(pty.Start(command))
	c.pid = command.Process.Pid
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
		_ = c.terminal.Close()
		if t.Failed() {
			t.Log(c.shown())
		}
	})
	go func() { _, _ = c.terminal.WriteTo(c) }()
	return c
}

func (c *child) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.screen.Write(data)
}

func (c *child) shown() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.screen.String()
}

func (c *child) expect(words string) {
	c.t.Helper()
	eventually(c.t, "the terminal shows "+words, func() bool { return strings.Contains(c.shown(), words) })
}

func (c *child) press(keys string) { must(c.terminal.WriteString(keys)) }

func TestAsksAboutAHostKeyOnlyAtTheStart(t *testing.T) {
	t.Parallel()
	chain := sshtest.Hops(t, 2)
	_ = os.Remove(chain.KnownHosts)
	prepend(chain.Config, "StrictHostKeyChecking accept-new")
	c := startChild(t, chain)
	for asked := 1; asked <= 2; asked++ {
		eventually(t, "ssh asks", func() bool { return strings.Count(c.shown(), "continue connecting") == asked })
		c.press("yes\n")
	}
	c.expect("started: <nil>")
	c.press("first\n")
	c.expect("first: <nil>")

	_ = os.Remove(chain.KnownHosts)
	chain.Drop()
	c.press("second\n")
	c.expect("second: cannot log in")
	if asked := strings.Count(c.shown(), "continue connecting"); asked != 2 {
		t.Errorf("ssh asked %d times, want only the first 2", asked)
	}
}

func TestCtrlCAtAQuestionGivesTheTerminalBack(t *testing.T) {
	t.Parallel()
	chain := sshtest.Hops(t, 1)
	if said, err := exec.Command("ssh-keygen", "-p", "-a", "1", "-N", "phrase", "-f", chain.Key).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	c := startChild(t, chain)
	c.expect("Enter passphrase")
	// The keys are repeated because ssh misses a signal that comes between its question and its read.
	const ctrlZ, ctrlC = "\x1a", "\x03"
	eventually(t, "ssh asks again", func() bool { c.press(ctrlZ); return strings.Count(c.shown(), "Enter passphrase") > 1 })
	eventually(t, "the login fails", func() bool { c.press(ctrlC); return strings.Contains(c.shown(), "started: cannot log in") })
	c.press("echoed\n")
	c.expect("echoed\r\n")
	c.expect("echoed: cannot log in")
}

func TestSurvivesOurSignalsAndNotOurDeath(t *testing.T) {
	t.Parallel()
	chain := sshtest.Hops(t, 2)
	c := startChild(t, chain)
	c.expect("started: <nil>")
	c.press("\x03")
	c.expect("got interrupt")
	_ = syscall.Kill(-c.pid, syscall.SIGHUP)
	c.expect("got hangup")
	c.press("after\n")
	c.expect("after: <nil>")
	if _, ever := chain.Sessions(); ever != 2 {
		t.Errorf("%d logins, want the first 2", ever)
	}

	_ = syscall.Kill(-c.pid, syscall.SIGKILL)
	eventually(t, "every session has ended", func() bool { open, _ := chain.Sessions(); return open == 0 })
	eventually(t, "the directory is gone", func() bool { return len(must(os.ReadDir(c.temporary))) == 0 })
}
