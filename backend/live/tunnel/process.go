package tunnel

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"time"
)

// janitorScript reads ssh's process group, then waits for its input to close, which the kernel sees to however this
// program ends. Then it ends the group, which holds one ssh for each hop, and removes the directory.
const janitorScript = `read -r group; read -r rest; [ -z "$group" ] || kill -s KILL -- "-$group"; rm -rf -- "$1"`

// process is a running control master.
type process struct {
	socket   string
	ssh      *os.Process
	exited   chan struct{}
	janitor  *exec.Cmd
	lifeline io.WriteCloser
}

// startProcess runs ssh in a process group of its own. With a terminal, that group takes its foreground; with none,
// it has no terminal that it could open.
func startProcess(r route, asking *terminal, stderr io.Writer) (*process, error) {
	directory, err := privateDirectory()
	if err != nil {
		return nil, err
	}
	p := &process{socket: filepath.Join(directory, "control"), exited: make(chan struct{})}
	p.janitor = exec.Command("/bin/sh", "-c", janitorScript, "ovnsight-tunnel", directory)
	p.janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	p.janitor.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	p.lifeline, err = p.janitor.StdinPipe()
	if err == nil {
		err = p.janitor.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot run /bin/sh for the tunnel: %w", err), os.Remove(directory))
	}

	config := filepath.Join(directory, "config")
	// Ctrl-Z at a question would stop ssh while it holds the terminal, and the user's shell would never know.
	command := []string{"-c", `trap '' TSTP; exec "$@"`, "sh", r.ssh, "-F", config, "-M", "-S", p.socket, "-N", "-T"}
	ssh := exec.Command("/bin/sh", append(command, r.destination()...)...)
	ssh.Stderr = stderr
	ssh.WaitDelay = 200 * time.Millisecond // an earlier hop's ssh can hold stderr open
	ssh.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if asking != nil {
		ssh.SysProcAttr = &syscall.SysProcAttr{Foreground: true, Ctty: asking.fd()}
	}
	err = os.WriteFile(config, []byte(r.config(asking != nil)), 0o600)
	if err == nil {
		err = ssh.Start()
	}
	if err != nil {
		close(p.exited)
		p.end()
		return nil, fmt.Errorf("cannot run ssh: %w", err)
	}
	go func() {
		_ = ssh.Wait() // stderr has the reason
		close(p.exited)
	}()
	if _, err := fmt.Fprintln(p.lifeline, ssh.Process.Pid); err != nil {
		_ = syscall.Kill(-ssh.Process.Pid, syscall.SIGKILL)
		p.end()
		return nil, fmt.Errorf("cannot watch over ssh: %w", err)
	}
	p.ssh = ssh.Process
	return p, nil
}

// end returns once ssh and the directory are gone.
func (p *process) end() {
	_ = p.lifeline.Close()
	if p.janitor.Wait() != nil && p.ssh != nil {
		// Somebody has ended the janitor.
		_ = syscall.Kill(-p.ssh.Pid, syscall.SIGKILL)
		_ = os.RemoveAll(filepath.Dir(p.socket))
	}
	<-p.exited
}

// A socket's path must be short, and ssh passes the config's path to a shell unquoted.
var plainDirectory = regexp.MustCompile(`^/[\w./+-]{0,54}$`)

func privateDirectory() (string, error) {
	var err error
	for _, parent := range []string{os.TempDir(), os.Getenv("XDG_RUNTIME_DIR"), "/tmp"} {
		if !plainDirectory.MatchString(parent) {
			continue
		}
		var directory string
		directory, err = os.MkdirTemp(parent, "ovnsight-")
		if err == nil {
			return directory, nil
		}
	}
	return "", fmt.Errorf("the tunnel needs a temporary directory: set TMPDIR to one that you can write: %w", err)
}
