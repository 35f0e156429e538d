// Package terminal runs a command in a pseudo-terminal behind an emulator, so that a test presses keys and reads the
// screen as a user would. Every wait is for a condition, and a wait that times out fails with the screen.
package terminal

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// T is the part of testing.TB that a terminal needs.
type T interface {
	Helper()
	Fatalf(format string, arguments ...any)
	Cleanup(func())
}

// Terminal is a running command and its screen.
type Terminal struct {
	// Patience is how long Await and Wait wait.
	Patience time.Duration

	t       T
	command *exec.Cmd
	pty     *os.File
	exited  chan struct{}
	drained chan struct{}

	mutex    sync.Mutex
	emulator *vt.Emulator
	output   bytes.Buffer
	changed  chan struct{}
}

// Start runs the command, and kills it when the test ends. Unless command.Env says otherwise, the terminal is a
// UTF-8 xterm with 256 colours.
func Start(t T, command *exec.Cmd, width, height int) *Terminal {
	t.Helper()
	defaults := []string{"TERM=xterm-256color", "LANG=C.UTF-8", "LC_ALL=", "LC_CTYPE=", "NO_COLOR="}
	if command.Env == nil {
		command.Env = slices.Concat(os.Environ(), defaults)
	} else {
		command.Env = slices.Concat(defaults, command.Env)
	}
	passOnDefaultSignals()
	blocking, err := pty.StartWithSize(command, size(width, height))
	if err != nil {
		t.Fatalf("start %s in a terminal: %v", command.Path, err)
	}
	term := &Terminal{
		Patience: 30 * time.Second, t: t, command: command, pty: pollable(t, blocking), emulator: vt.NewEmulator(width, height),
		exited: make(chan struct{}), drained: make(chan struct{}), changed: make(chan struct{}),
	}
	go term.answerQueries()
	go term.read()
	go func() {
		_ = command.Wait() // Wait reports the exit code
		close(term.exited)
	}()
	t.Cleanup(func() {
		_ = command.Process.Kill()
		<-term.exited
		term.HangUp()
		<-term.drained
		_ = term.emulator.InputPipe().(io.Closer).Close()
	})
	return term
}

// passOnDefaultSignals keeps a run under nohup, or in the background, from handing its ignored signals to the command.
// A caught signal, unlike an ignored one, is reset by exec.
func passOnDefaultSignals() {
	for _, inherited := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(inherited) {
			signal.Notify(make(chan os.Signal, 1), inherited)
		}
	}
}

// pollable reopens the file so that Close interrupts a Read, which HangUp relies on.
func pollable(t T, file *os.File) *os.File {
	defer func() { _ = file.Close() }()
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	descriptor, err := syscall.Dup(int(file.Fd()))
	if err == nil {
		syscall.CloseOnExec(descriptor)
		err = syscall.SetNonblock(descriptor, true)
	}
	if err != nil {
		t.Fatalf("reopen the terminal: %v", err)
	}
	return os.NewFile(uintptr(descriptor), file.Name())
}

func size(width, height int) *pty.Winsize {
	return &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}
}

// answerQueries drains the emulator even after a hang-up, because it blocks on an unread answer.
func (term *Terminal) answerQueries() {
	_, _ = io.Copy(term.pty, term.emulator)
	_, _ = io.Copy(io.Discard, term.emulator)
}

func (term *Terminal) read() {
	defer close(term.drained)
	buffer := make([]byte, 64<<10)
	for {
		n, err := term.pty.Read(buffer)
		term.mutex.Lock()
		term.output.Write(buffer[:n])
		_, _ = term.emulator.Write(buffer[:n])
		close(term.changed)
		term.changed = make(chan struct{})
		term.mutex.Unlock()
		if err != nil {
			return
		}
	}
}

// Screen returns the text on the screen, without trailing spaces.
func (term *Terminal) Screen() string {
	screen, _ := term.look()
	return screen
}

func (term *Terminal) look() (string, <-chan struct{}) {
	term.mutex.Lock()
	defer term.mutex.Unlock()
	return term.emulator.String(), term.changed
}

// Await waits until the screen holds every one of the texts, and returns it.
func (term *Terminal) Await(texts ...string) string {
	term.t.Helper()
	return term.AwaitThat(`"`+strings.Join(texts, `" and "`)+`"`, func(screen string) bool { return holds(screen, texts) })
}

// AwaitLine waits until one line holds every one of the texts, and returns the screen.
func (term *Terminal) AwaitLine(texts ...string) string {
	term.t.Helper()
	return term.AwaitThat(`a line with "`+strings.Join(texts, `" and "`)+`"`, func(screen string) bool {
		return slices.ContainsFunc(strings.Split(screen, "\n"), func(line string) bool { return holds(line, texts) })
	})
}

// AwaitGone waits until the screen no longer holds the text, and returns it.
func (term *Terminal) AwaitGone(text string) string {
	term.t.Helper()
	return term.AwaitThat(`"`+text+`" to go`, func(screen string) bool { return !strings.Contains(screen, text) })
}

func holds(screen string, texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(screen, text) })
}

// AwaitThat waits until the screen meets a condition, and returns it.
func (term *Terminal) AwaitThat(what string, condition func(screen string) bool) string {
	term.t.Helper()
	deadline := time.After(term.Patience)
	for ended := false; ; {
		screen, changed := term.look()
		if condition(screen) {
			return screen
		}
		if ended {
			term.t.Fatalf("the command ended while waiting for %s; the screen:\n%s", what, screen)
		}
		select {
		case <-changed:
		case <-term.drained:
			ended = true
		case <-deadline:
			term.t.Fatalf("waited %s for %s; the screen:\n%s", term.Patience, what, screen)
		}
	}
}

// Inspect lends out the emulator, for colours and modes.
func (term *Terminal) Inspect(inspect func(*vt.Emulator)) {
	term.mutex.Lock()
	defer term.mutex.Unlock()
	inspect(term.emulator)
}

// Output returns every byte that the command has written.
func (term *Terminal) Output() string {
	term.mutex.Lock()
	defer term.mutex.Unlock()
	return term.output.String()
}

// BytesWritten counts the bytes that the command has written.
func (term *Terminal) BytesWritten() int {
	term.mutex.Lock()
	defer term.mutex.Unlock()
	return term.output.Len()
}

// Wait waits for the command to end, and returns its exit code: -1 if a signal killed it.
func (term *Terminal) Wait() int {
	term.t.Helper()
	deadline := time.After(term.Patience)
	for _, done := range []chan struct{}{term.exited, term.drained} {
		select {
		case <-done:
		case <-deadline:
			term.t.Fatalf("waited %s for the command to end; the screen:\n%s", term.Patience, term.Screen())
		}
	}
	return term.command.ProcessState.ExitCode()
}
