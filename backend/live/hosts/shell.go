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
	// kept is the answer to runTogether's first line, which the host keeps too.
	kept []byte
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
	begin, end, script := s.mark+"<\n", "\n"+s.mark+">\n", s.script(line, ">")+"\n"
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
	return s.outcome(bytes.Clone(answer))
}

// script runs a line, and prints its output, its status and its errors, and then the mark with a sign.
func (s *shell) script(line, sign string) string {
	return fmt.Sprintf("{ said=$(%s 2>&1 >&3 3>&- </dev/null); } 3>&1; printf '\\n%s=%%d %%s\\n%[2]s%s\\n' $? \"$said\"", line, s.mark, sign)
}

// runTogether runs lines in a shell that has been greeted, and has the host hold their answers until the last. The
// first line's is sent only if it differs from the time before. It returns nothing if the shell fails.
// The outcomes' text is put in into.
func (s *shell) runTogether(ctx context.Context, lines []string, into *[]byte) (outcomes []outcome) {
	defer context.AfterFunc(ctx, func() { s.stop(context.Cause(ctx)) })()
	rest := []string{":"}
	for _, line := range lines[1:] {
		rest = append(rest, s.script(line, ","))
	}
	_, _ = fmt.Fprintf(s.input, `now=$({ %s; } | head -c %d); rest=$({ %s; } | head -c %[2]d); `+
		`if [ "$now" = "${was-}" ]; then now=; else was=$now; fi; printf '%%s\n%[4]s+\n%%s\n%[4]s>\n' "$now" "$rest"`+"\n",
		s.script(lines[0], ","), mostOutput, strings.Join(rest, "; "), s.mark)
	answer, err := s.readUntil("\n" + s.mark + ">\n")
	if err != nil {
		s.close()
		return nil
	}
	*into = append((*into)[:0], answer...)
	first, others, _ := bytes.Cut(*into, []byte("\n"+s.mark+"+\n"))
	if len(first) > 0 {
		s.kept = bytes.Clone(first)
	}
	for _, part := range [...][]byte{s.kept, others} {
		for len(part) > 0 && len(outcomes) < len(lines) {
			one, after, whole := bytes.Cut(part, []byte("\n"+s.mark+","))
			if !whole {
				return outcomes // it was cut short
			}
			outcomes, part = append(outcomes, s.outcome(one)), bytes.TrimPrefix(after, []byte("\n"))
		}
		if len(outcomes) == 0 {
			break
		}
	}
	return outcomes
}

func (s *shell) outcome(answer []byte) outcome {
	stdout, rest, _ := bytes.Cut(answer, []byte("\n"+s.mark+"="))
	number, stderr, _ := strings.Cut(string(rest), " ")
	status, err := strconv.Atoi(number)
	if err != nil {
		s.close()
		return outcome{err: errors.New("its shell gave no exit status")}
	}
	return outcome{stdout: stdout, stderr: stderr, status: status}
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
