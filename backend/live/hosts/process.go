package hosts

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// mostOutput bounds what a command may print. A gateway chassis with 5,000 sessions prints about 2 MiB.
const mostOutput = 8 << 20

var errTooMuch = errors.New("too much output")

// outcome is how a command ended. err is set if it did not start, or was ended by us.
type outcome struct {
	stdout []byte
	stderr string
	status int
	err    error
}

// child prepares a program in a session of its own. It then has no terminal to ask for a password on, and the end of
// ctx kills it together with whatever it has started.
func child(ctx context.Context, words []string) *exec.Cmd {
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Env = append(os.Environ(), "SSH_ASKPASS_REQUIRE=never")
	command.SysProcAttr = ownSession()
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	command.WaitDelay = 200 * time.Millisecond // what it has left in the background may hold its output open
	return command
}

// reap waits for a child, and closes the channel. A child of sudo cannot be killed, so nobody waits for that for long.
func reap(command *exec.Cmd) <-chan struct{} {
	reaped := make(chan struct{})
	go func() {
		defer close(reaped)
		_ = command.Wait() // ProcessState has the status
	}()
	return reaped
}

func awaitKilled(reaped <-chan struct{}) {
	select {
	case <-reaped:
	case <-time.After(500 * time.Millisecond):
	}
}

func runProcess(ctx context.Context, words []string) outcome {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout, stderr := &bounded{full: stop}, &bounded{full: stop}
	command := child(ctx, words)
	command.Stdout, command.Stderr = stdout, stderr
	if err := command.Start(); err != nil {
		return outcome{err: err}
	}
	reaped := reap(command)
	select {
	case <-reaped:
	case <-ctx.Done():
		awaitKilled(reaped)
	}
	if ctx.Err() != nil {
		return outcome{stderr: string(stderr.bytes()), err: context.Cause(ctx)}
	}
	return outcome{stdout: stdout.bytes(), stderr: string(stderr.bytes()), status: exitStatus(command.ProcessState)}
}

// exitStatus is as a shell gives it.
func exitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// bounded collects a child's output, and has it ended if that passes mostOutput.
type bounded struct {
	full context.CancelCauseFunc
	mu   sync.Mutex
	data []byte
}

func (b *bounded) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.data)+len(data) > mostOutput {
		b.full(errTooMuch)
		return 0, errTooMuch
	}
	b.data = append(b.data, data...)
	return len(data), nil
}

func (b *bounded) bytes() []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data
}
