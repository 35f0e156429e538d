package sshtest

import (
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

func findServer(t testing.TB) string {
	t.Helper()
	sshd, err := exec.LookPath("sshd")
	if err != nil {
		sshd, err = exec.LookPath("/usr/sbin/sshd")
		if err != nil {
			t.Fatal("this test needs sshd: install openssh-server")
		}
	}
	// Run by root, sshd wants the empty directory that its service would have made.
	if os.Getuid() == 0 {
		if err := os.MkdirAll("/run/sshd", 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return sshd
}

// newKey writes a key pair and returns the public line.
func newKey(t testing.TB, path string) string {
	t.Helper()
	if said, err := exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "test", "-f", path).CombinedOutput(); err != nil {
		t.Fatalf("ssh-keygen: %v: %s", err, said)
	}
	public, err := os.ReadFile(path + ".pub")
	if err != nil {
		t.Fatal(err)
	}
	return string(public)
}

func write(t testing.TB, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// startOnSocket starts a command whose input and output are the other end of the connection returned.
func startOnSocket(command *exec.Cmd) (net.Conn, error) {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "ours"), os.NewFile(uintptr(pair[1]), "theirs")
	defer func() { _, _ = ours.Close(), theirs.Close() }()
	command.Stdin, command.Stdout = theirs, theirs
	if err := command.Start(); err != nil {
		return nil, err
	}
	return net.FileConn(ours)
}
