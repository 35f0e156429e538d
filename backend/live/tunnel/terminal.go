package tunnel

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// terminal is the controlling terminal, lent to ssh while it logs in.
type terminal struct {
	file  *os.File
	state *term.State
}

// borrowTerminal returns nil unless this program is in the foreground of a terminal.
func borrowTerminal() *terminal {
	file, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	t := &terminal{file: file}
	foreground, err := unix.IoctlGetInt(t.fd(), unix.TIOCGPGRP)
	if err == nil {
		t.state, err = term.GetState(t.fd())
	}
	if err != nil || foreground != syscall.Getpgrp() {
		_ = file.Close()
		return nil
	}
	return t
}

func (t *terminal) fd() int { return int(t.file.Fd()) }

// takeBack returns the foreground to this program, with echo on again if ssh was cut off in a question.
// It can fail only if the terminal has hung up.
func (t *terminal) takeBack() {
	// Asking from the background would stop us with SIGTTOU, which Go cannot ignore for only a moment.
	// A child in our group asks instead: os/exec does that with signals blocked.
	asker := exec.Command("/bin/sh", "-c", ":")
	asker.SysProcAttr = &syscall.SysProcAttr{Foreground: true, Pgid: syscall.Getpgrp(), Ctty: t.fd()}
	_ = asker.Run()
	_ = term.Restore(t.fd(), t.state)
	_ = t.file.Close()
}
