package tunnel

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"golang.org/x/crypto/ssh"
)

const (
	// loginLimit ends a login that nobody is watching, should it hang where ssh has no timeout of its own.
	loginLimit = 40 * time.Second
	// A failed login is not tried again at once, and a refused one not for long: hosts ban those who keep trying.
	pauseAfterFailure = 250 * time.Millisecond
	pauseAfterRefusal = 30 * time.Second
)

// master is the life of one ssh, from its login to its end.
type master struct {
	cancel context.CancelFunc
	ready  chan struct{} // closed when the login has succeeded or failed; then the fields below are fixed
	done   chan struct{} // closed when nothing is left of it

	failure error
	retryAt time.Time
	socket  string
	client  *ssh.Client
	control *watchedConn
}

func startMaster(r route, interactive bool) *master {
	ctx, cancel := context.WithCancel(context.Background())
	m := &master{cancel: cancel, ready: make(chan struct{}), done: make(chan struct{})}
	go m.run(ctx, r, interactive)
	return m
}

func (m *master) run(ctx context.Context, r route, interactive bool) {
	defer m.cancel()
	p, err := m.logIn(ctx, r, interactive)
	if err != nil {
		m.failure, m.retryAt = err, time.Now().Add(pauseAfterFailure)
		if failure := (*loginError)(nil); errors.As(err, &failure) && failure.refused() {
			m.retryAt = time.Now().Add(pauseAfterRefusal)
		}
		close(m.done)
		close(m.ready)
		return
	}
	defer close(m.done)
	close(m.ready)
	go func() {
		_ = m.client.Wait()
		m.cancel()
	}()
	<-ctx.Done()
	_ = m.client.Close()
	p.end()
}

func (m *master) logIn(ctx context.Context, r route, interactive bool) (*process, error) {
	said := &transcript{}
	var asking *terminal
	if interactive {
		asking = borrowTerminal()
	}
	if asking != nil {
		defer asking.takeBack()
		said.showOn(asking.file) // a banner, or the instructions for a second factor
		defer said.showOn(nil)
	} else {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, loginLimit)
		defer cancel()
	}
	p, err := startProcess(r, asking, said)
	if err != nil {
		return nil, err
	}
	if err := m.attach(ctx, p); err != nil {
		p.end()
		return nil, &loginError{route: r, said: said.String(), cause: err, asked: asking != nil}
	}
	return p, nil
}

// attach waits for the control socket, which ssh makes once it has logged in.
func (m *master) attach(ctx context.Context, p *process) error {
	poll := time.NewTicker(5 * time.Millisecond)
	defer poll.Stop()
	for {
		select {
		case <-p.exited:
			return errors.New("ssh ended")
		case <-ctx.Done():
			return ctx.Err()
		case <-poll.C:
		}
		conn, err := net.Dial("unix", p.socket)
		if err != nil {
			continue
		}
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
		m.control = &watchedConn{Conn: conn}
		proxy, channels, requests, err := ssh.NewControlClientConn(m.control)
		if err != nil {
			_ = conn.Close()
			return fmt.Errorf("ssh does not share its connection, which needs OpenSSH 7.4 or later: %w", err)
		}
		m.socket, m.client = p.socket, ssh.NewClient(proxy, channels, requests)
		return nil
	}
}

// await returns the outcome of the login. The login itself goes on if ctx ends first.
func (m *master) await(ctx context.Context) error {
	select {
	case <-m.ready:
		return m.failure
	case <-ctx.Done():
		return fmt.Errorf("still waiting for ssh to log in: %w", ctx.Err())
	}
}

// replaceable reports whether another ssh may be started. A user who is there to answer need not wait.
func (m *master) replaceable(now time.Time, interactive bool) bool {
	select {
	case <-m.done:
		return interactive || !now.Before(m.retryAt)
	default:
		return false
	}
}

func (m *master) stop() {
	m.cancel()
	<-m.done
}
