package hosts

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// shell is an sh on a host, behind ssh or kubectl, which runs one command at a time. It ends with its input, so it does
// not outlive this program.
type shell struct {
	command       *exec.Cmd
	input, output *os.File
	stderr        *bounded
	ctx           context.Context
	stop          context.CancelCauseFunc
	reaped        <-chan struct{}
	// mark parts a command's output from its status and its errors. No output holds it by chance.
	mark string
	// greeted is whether it has answered a command.
	greeted bool
	// buffer is kept, since each round reads about as much as the last.
	buffer []byte
}

func openShell(ctx context.Context, words []string) (*shell, error) {
	theirInput, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirInput.Close()
	output, theirOutput, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	defer theirOutput.Close()
	s := &shell{input: input, output: output, mark: rand.Text()}
	s.ctx, s.stop = context.WithCancelCause(ctx)
	context.AfterFunc(s.ctx, func() { _, _ = input.Close(), output.Close() })
	s.stderr, s.command = &bounded{full: s.stop}, child(s.ctx, words)
	s.command.Stdin, s.command.Stdout, s.command.Stderr = theirInput, theirOutput, s.stderr
	if err := s.command.Start(); err != nil {
		s.stop(err)
		return nil, err
	}
	s.reaped = reap(s.command)
	return s, nil
}

func (s *shell) close() {
	s.stop(nil)
	awaitKilled(s.reaped)
}

func (s *shell) ended() bool {
	select {
	case <-s.reaped:
		return true
	default:
		return s.ctx.Err() != nil
	}
}

// run runs a line. If the shell has ended afterwards, the outcome is that of ssh or kubectl, and not of the line.
func (s *shell) run(ctx context.Context, line string) outcome {
	defer context.AfterFunc(ctx, func() { s.stop(context.Cause(ctx)) })()
	begin, middle, end := s.mark+"<\n", "\n"+s.mark+"=", "\n"+s.mark+">\n"
	script := fmt.Sprintf("{ said=$(%s 2>&1 >&3 3>&- </dev/null); } 3>&1; printf '\\n%s=%%d %%s\\n%[2]s>\\n' $? \"$said\"\n", line, s.mark)
	if !s.greeted {
		// A login may print anything first, and may lack sbin in its PATH.
		script = `PATH=$PATH:/usr/sbin:/sbin; as_root='sudo -n'; [ "$(id -u)" != 0 ] || as_root=; echo '` + s.mark + "<'\n" + script
	}
	_, _ = s.input.WriteString(script) // if the shell has gone, reading tells why
	answer, err := s.readUntil(end)
	if err != nil {
		return s.failure()
	}
	if !s.greeted {
		_, answer, s.greeted = bytes.Cut(answer, []byte(begin))
	}
	stdout, rest, _ := bytes.Cut(answer, []byte(middle))
	number, stderr, _ := strings.Cut(string(rest), " ")
	status, err := strconv.Atoi(number)
	if err != nil {
		s.close()
		return outcome{err: errors.New("its shell gave no exit status")}
	}
	return outcome{stdout: bytes.Clone(stdout), stderr: stderr, status: status}
}

func (s *shell) readUntil(end string) ([]byte, error) {
	for s.buffer = s.buffer[:0]; len(s.buffer) <= mostOutput; {
		s.buffer = slices.Grow(s.buffer, 32<<10)
		n, err := s.output.Read(s.buffer[len(s.buffer):cap(s.buffer)])
		if err != nil {
			return nil, err
		}
		s.buffer = s.buffer[:len(s.buffer)+n]
		if answer, whole := bytes.CutSuffix(s.buffer, []byte(end)); whole {
			return answer, nil
		}
	}
	s.stop(errTooMuch)
	return nil, errTooMuch
}

// failure waits for the client to end and say why.
func (s *shell) failure() outcome {
	select {
	case <-s.reaped:
	case <-s.ctx.Done():
	}
	cause := context.Cause(s.ctx)
	s.close()
	said := outcome{stderr: string(s.stderr.bytes()), err: cause}
	if cause == nil {
		said.status = cmp.Or(exitStatus(s.command.ProcessState), 1)
		// An account that may run no shell says so on its output.
		said.stderr = cmp.Or(said.stderr, string(s.buffer))
	}
	return said
}
