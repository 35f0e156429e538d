// Package tunnel carries connections through SSH jump hosts, using the system's OpenSSH so that the user's ssh config,
// agent, keys and known_hosts apply.
//
// One ssh runs as a control master, and each connection is a channel on it: no local port is opened. The master's
// socket is in a private temporary directory. An unknown host key is never accepted without asking, whatever the
// ssh config says. Signals sent to this program's process group do not reach ssh, and ssh does not outlive this program.
package tunnel

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"sync"
	"time"

	"ovnsight/backend/model/text"
)

// Tunnel is a route through jump hosts. It is safe for concurrent use.
type Tunnel struct {
	route route

	mu      sync.Mutex
	current *master
	closed  bool
}

// New checks a jump list, [user@]host[:port][,next-hop], and connects nothing. With sshConfig, that file replaces
// the user's and the system's ssh config.
func New(jump, sshConfig string) (*Tunnel, error) {
	route, err := newRoute(jump, sshConfig)
	if err != nil {
		return nil, err
	}
	route.ssh, err = exec.LookPath("ssh")
	if err != nil {
		return nil, errors.New("a jump host needs ssh, which is not in PATH: install OpenSSH's client")
	}
	return &Tunnel{route: route}, nil
}

// Start connects. If interactive is set and this program is in a terminal's foreground, ssh may ask there about host
// keys and for passphrases. The tunnel never touches the terminal afterwards. Dial works without Start, and after a
// Start that failed.
func (t *Tunnel) Start(ctx context.Context, interactive bool) error {
	m, err := t.master(interactive)
	if err != nil {
		return err
	}
	err = m.await(ctx)
	if ctx.Err() != nil {
		m.stop() // it may be holding the terminal
	}
	return err
}

// Dial connects from the last jump host to a "tcp" address, whose name is resolved there, or to a "unix" socket.
// It brings the tunnel back first if that has dropped or gone silent.
func (t *Tunnel) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	for again := false; ; again = true {
		m, err := t.master(false)
		if err != nil {
			return nil, err
		}
		if err := m.await(ctx); err != nil {
			return nil, err
		}
		conn, err := m.dial(ctx, network, address, !again)
		if err == nil {
			return conn, nil
		}
		if again || !errors.Is(err, errDropped) {
			return nil, fmt.Errorf("cannot reach %s from jump host %s: %w", address, t.route.last().host, err)
		}
	}
}

// ProxyCommand returns the value of that option for another ssh, which then connects from the last jump host without
// logging in there again. It holds until the tunnel drops.
func (t *Tunnel) ProxyCommand(ctx context.Context) (string, error) {
	m, err := t.master(false)
	if err == nil {
		err = m.await(ctx)
	}
	if err != nil {
		return "", err
	}
	// Without its socket, ssh would connect to the name at the end. The inner ProxyCommand makes that fail.
	return text.Command("ssh", "-F", "/dev/null", "-S", m.socket, "-o", "ProxyCommand=false", "-W", "[%h]:%p", "jump"), nil
}

// Close ends ssh and every connection, and removes the temporary directory.
func (t *Tunnel) Close() error {
	t.mu.Lock()
	m := t.current
	t.closed = true
	t.mu.Unlock()
	if m != nil {
		m.stop()
	}
	return nil
}

// master returns the ssh that is running or starting, and starts one if there is none.
func (t *Tunnel) master(interactive bool) (*master, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil, fmt.Errorf("the tunnel is closed: %w", net.ErrClosed)
	}
	if t.current == nil || t.current.replaceable(time.Now(), interactive) {
		t.current = startMaster(t.route, interactive)
	}
	return t.current, nil
}
