package openstack

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"time"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/model/text"
)

// longestToken is far above any that Keystone issues.
const longestToken = 64 << 10

var tokenShape = regexp.MustCompile(`^[[:graph:]]+$`)

// AskForToken runs a token command that may talk to the user, as single sign-on and one-time codes need to.
func AskForToken(ctx context.Context, command config.Secret, keyboard io.Reader, screen io.Writer) (config.Secret, error) {
	run := shell(ctx, command)
	run.Stdin, run.Stderr = keyboard, screen
	return readToken(run, func() string { return "" })
}

// fetchToken runs a token command without the terminal, which the console may be drawing on.
func fetchToken(ctx context.Context, command config.Secret, patience time.Duration) (config.Secret, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	run, complaint := shell(ctx, command), &cappedBuffer{}
	run.Stderr, run.SysProcAttr = complaint, &syscall.SysProcAttr{Setsid: true}
	run.Cancel = func() error { return syscall.Kill(-run.Process.Pid, syscall.SIGKILL) }
	return readToken(run, func() string {
		if ctx.Err() != nil {
			return "it did not finish within " + patience.String()
		}
		said := strings.TrimSpace(complaint.kept.String())
		return text.Clean(said[strings.LastIndex(said, "\n")+1:])
	})
}

func shell(ctx context.Context, command config.Secret) *exec.Cmd {
	run := exec.CommandContext(ctx, "/bin/sh", "-c", string(command))
	run.WaitDelay = time.Second // a browser that it started may keep its output open
	return run
}

// readToken never quotes what the command printed: that may be a token.
func readToken(run *exec.Cmd, complaint func() string) (config.Secret, error) {
	printed := &cappedBuffer{}
	run.Stdout = printed
	if err := run.Run(); err != nil && (run.ProcessState == nil || !run.ProcessState.Success()) {
		return "", fmt.Errorf("%w: the token command failed: %s; run it in your shell to see why", ErrCredentials, cmp.Or(complaint(), err.Error()))
	}
	token := strings.TrimSpace(printed.kept.String())
	if !tokenShape.MatchString(token) || printed.kept.Len() > longestToken {
		return "", fmt.Errorf("%w: the token command must print one token and nothing else, as %s does", ErrCredentials, config.IssueToken)
	}
	return config.Secret(token), nil
}

// cappedBuffer fails once it holds more than any token, which ends a command that prints without end.
type cappedBuffer struct{ kept bytes.Buffer }

func (c *cappedBuffer) Write(data []byte) (int, error) {
	if c.kept.Len() > longestToken {
		return 0, io.ErrShortWrite
	}
	return c.kept.Write(data)
}
