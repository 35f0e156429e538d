package hosts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"ovnsight/backend/model/host"
	"ovnsight/backend/model/text"
)

// failures sorts a failed command by what it said. The first that matches counts.
var failures = []struct {
	phrases []string
	kind    host.ProblemKind
	cure    string
}{
	{[]string{"IDENTIFICATION HAS CHANGED"}, host.Denied, "find out why its host key changed before you remove the old one with ssh-keygen -R"},
	{[]string{"Host key verification failed"}, host.Denied, "log in once with ssh to check its host key, or add that to known_hosts"},
	{
		[]string{"Permission denied (", "Too many authentication failures"}, host.Denied,
		"no password is ever asked for: load a key with ssh-add, and give the host its User in your ssh config",
	},
	{
		[]string{"password is required", "terminal is required", "no tty present", "must have a tty", "sudoers", "not allowed to execute"}, host.Denied,
		"let this user run the tools by sudo without a password, or log in as root",
	},
	{[]string{"Forbidden", "Unauthorized"}, host.Denied, "kubectl's user needs to list pods, and to create pods/exec"},
	{[]string{"Permission denied", "permission denied"}, host.Denied, "only root may use the daemons' sockets: put sudo -n in the prefix"},
	{[]string{"Could not resolve hostname"}, host.Unreachable, "give that name a HostName in your ssh config, or reach it through -J"},
	{
		[]string{"connect to host", "banner exchange", "kex_exchange_identification", "Connection closed", "Connection reset", "closed by remote host", "forwarding failed", "forwarding request failed"},
		host.Unreachable, "check that ssh reaches it; -J goes through a jump host",
	},
	{[]string{"Alarm clock"}, host.Slow, "its daemon is busy or stuck"},
	{
		[]string{"database connection failed", "not a bridge or a socket", "cannot read pidfile", "cannot connect to", "connect to socket", "is not running", "state improper"},
		host.NoDaemon, "start the daemon if it is stopped; if it runs, choose the preset or prefix that leads to it",
	},
	{[]string{"not found", "No such file or directory", "o such container"}, host.NoTool, "choose the preset or prefix that leads to the tools"},
}

// problem says why a program failed. It is zero if it did not.
func (o outcome) problem(program string) host.Problem {
	const alarmStatus, sshStatus = 128 + int(syscall.SIGALRM), 255
	switch {
	case o.err == nil && o.status == 0:
		return host.Problem{}
	case errors.Is(o.err, errTooMuch):
		return host.Problem{Kind: host.TooMuch, Cause: fmt.Sprintf("%s printed more than %d MiB", program, mostOutput>>20), Cure: "check that the prefix runs the stock tool"}
	case errors.Is(o.err, context.DeadlineExceeded):
		cause := program + " did not answer in time"
		if last := lastWords(o.stderr); last != "" {
			cause += ", after saying: " + last
		}
		return host.Problem{Kind: host.Slow, Cause: cause, Cure: "check that the host is up, and that nothing on the way waits for a password"}
	case errors.Is(o.err, exec.ErrNotFound) || errors.Is(o.err, fs.ErrNotExist):
		return host.Problem{Kind: host.NoTool, Cause: shorten(o.err.Error()), Cure: "install it where ovnsight runs, or correct the prefix"}
	case o.err != nil:
		return host.Problem{Kind: host.Failed, Cause: fmt.Sprintf("cannot run %s: %s", program, shorten(o.err.Error()))}
	case o.status == alarmStatus: // by its --timeout
		return host.Problem{Kind: host.Slow, Cause: program + " timed out", Cure: "its daemon is busy or stuck"}
	}
	problem := host.Problem{Kind: host.Failed, Cause: lastWords(o.stderr), Cure: "run it there by hand to see more"}
	if problem.Cause == "" {
		problem.Cause = fmt.Sprintf("%s exited with %d", program, o.status)
	} else if !strings.HasPrefix(problem.Cause, program) {
		problem.Cause = program + " failed: " + problem.Cause
	}
	for _, failure := range failures {
		if slices.ContainsFunc(failure.phrases, func(phrase string) bool { return strings.Contains(o.stderr, phrase) }) {
			return host.Problem{Kind: failure.kind, Cause: problem.Cause, Cure: failure.cure}
		}
	}
	if o.status == sshStatus {
		problem.Kind, problem.Cure = host.Unreachable, "check that ssh reaches it"
	}
	return problem
}

// lastWords is the last line that tells anything. The tools' log lines are dated, and would make each failure a new one.
func lastWords(said string) string {
	lines := strings.FieldsFunc(said[max(0, len(said)-4096):], func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range slices.Backward(lines) {
		if _, message, logged := strings.Cut(line, "|WARN|"); logged {
			line = message
		}
		if line = strings.TrimSpace(line); line != "" && !strings.Contains(line, "UNKNOWN port 65535") {
			return shorten(strings.TrimSuffix(line, "."))
		}
	}
	return ""
}

// shorten makes a host's text fit to keep and to show.
func shorten(said string) string {
	const longest = 256
	if len(said) > longest {
		said = strings.ToValidUTF8(said[:longest], "") + "..."
	}
	return text.Clean(said)
}

func garbled(program tool, err error) host.Problem {
	return host.Problem{
		Kind: host.Garbled, Cause: fmt.Sprintf("cannot read what %s printed: %s", program, shorten(err.Error())),
		Cure: "check that the prefix runs the stock tool, and prints nothing of its own",
	}
}
