package terminal

import (
	"fmt"
	"os"
	"unicode/utf8"

	"golang.org/x/sys/unix"
)

// sequences holds what the named keys send. Escape goes in its unambiguous form, so that it never joins the next key.
var sequences = map[string]string{
	"enter": "\r", "esc": "\x1b[27u", "tab": "\t", "shift+tab": "\x1b[Z", "space": " ", "backspace": "\x7f", "delete": "\x1b[3~",
	"up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D",
	"home": "\x1b[H", "end": "\x1b[F", "pgup": "\x1b[5~", "pgdown": "\x1b[6~",
	"ctrl+c": "\x03", "ctrl+d": "\x04", "ctrl+l": "\x0c", "ctrl+u": "\x15", "ctrl+w": "\x17",
}

// Keys presses keys: single characters, or names such as "enter", "esc", "down", "space" and "ctrl+c".
func (term *Terminal) Keys(keys ...string) {
	term.t.Helper()
	for _, key := range keys {
		sequence, named := sequences[key]
		switch {
		case named:
			term.Type(sequence)
		case utf8.RuneCountInString(key) == 1:
			term.Type(key)
		default:
			term.t.Fatalf("no key is named %q; use Type for text", key)
		}
	}
}

// Type sends text as it is.
func (term *Terminal) Type(text string) {
	term.t.Helper()
	if _, err := term.pty.WriteString(text); err != nil {
		term.t.Fatalf("type %q: %v; the screen:\n%s", text, err, term.Screen())
	}
}

// Click presses and releases the left mouse button on a cell, counted from 0.
func (term *Terminal) Click(x, y int) {
	term.t.Helper()
	term.Type(fmt.Sprintf("\x1b[<0;%[1]d;%[2]dM\x1b[<0;%[1]d;%[2]dm", x+1, y+1))
}

// Resize changes the window's size.
func (term *Terminal) Resize(width, height int) {
	term.t.Helper()
	term.mutex.Lock()
	term.emulator.Resize(width, height)
	term.mutex.Unlock()
	// pty.Setsize would put the file back into blocking mode.
	connection, err := term.pty.SyscallConn()
	if err == nil {
		_ = connection.Control(func(descriptor uintptr) {
			err = unix.IoctlSetWinsize(int(descriptor), unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(width), Row: uint16(height)})
		})
	}
	if err != nil {
		term.t.Fatalf("resize the terminal: %v", err)
	}
}

// Signal sends a signal to the command.
func (term *Terminal) Signal(signal os.Signal) {
	term.t.Helper()
	if err := term.command.Process.Signal(signal); err != nil {
		term.t.Fatalf("send %s: %v", signal, err)
	}
}

// HangUp closes the terminal under the command, as a lost SSH session does.
func (term *Terminal) HangUp() { _ = term.pty.Close() }
