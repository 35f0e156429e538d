package tunnel

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"ovnsight/backend/model/text"
)

// transcript keeps the end of what ssh writes to stderr.
type transcript struct {
	mu     sync.Mutex
	tail   []byte
	screen io.Writer
}

func (t *transcript) Write(said []byte) (int, error) {
	const keep = 8 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tail = append(t.tail, said...)
	t.tail = t.tail[max(0, len(t.tail)-keep):]
	if t.screen != nil {
		for _, line := range lines(string(said)) {
			_, _ = fmt.Fprintln(t.screen, line)
		}
	}
	return len(said), nil
}

func (t *transcript) showOn(screen io.Writer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.screen = screen
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.tail)
}

func lines(said string) []string {
	all := strings.FieldsFunc(said, func(r rune) bool { return r == '\n' || r == '\r' })
	for i, line := range all {
		all[i] = text.Clean(line)
	}
	return all
}

// loginError is a login that failed, in ssh's words and with the cure.
type loginError struct {
	route route
	said  string
	cause error
	asked bool // ssh had the terminal
}

func (e *loginError) Unwrap() error { return e.cause }

func (e *loginError) mentions(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(e.said, phrase) })
}

func (e *loginError) refused() bool {
	return e.mentions("Permission denied (", "Too many authentication failures", "Host key verification failed")
}

func (e *loginError) Error() string {
	// When an earlier hop fails, each later ssh adds that its connection was closed.
	words := slices.DeleteFunc(lines(e.said), func(line string) bool { return strings.Contains(line, "UNKNOWN port 65535") })
	if len(words) > 1 && strings.HasPrefix(words[len(words)-1], "kex_exchange_identification") {
		words = words[:len(words)-1]
	}
	reason := strings.Join(words[max(0, len(words)-2):], " ")
	if reason == "" {
		reason = e.cause.Error()
	}
	return fmt.Sprintf("cannot log in to jump host %s: %s; %s", e.route.last().host, strings.TrimSuffix(reason, "."), e.cure())
}

func (e *loginError) cure() string {
	command := []string{"ssh"}
	if len(e.route.configs) == 1 {
		command = append(command, "-F", e.route.configs[0])
	}
	try := text.Command(append(command, e.route.destination()...)...)
	switch {
	case e.mentions("HOST IDENTIFICATION HAS CHANGED"):
		return "find out why the host key changed before you remove the old one with ssh-keygen -R"
	case e.mentions("Host key verification failed"):
		return "an unknown host key is never accepted unasked, whatever the ssh config says: " +
			"run ovnsight in a terminal to check it, or add it to known_hosts"
	case e.refused() && !e.asked:
		return "ssh cannot ask for a password or passphrase now: load your key with ssh-add, and check that this works: " + try
	case e.mentions("Bad owner or permissions"):
		return "ssh wants that file to be yours, and writable by nobody else"
	}
	return "check that this works: " + try
}
