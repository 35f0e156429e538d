package tunnel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"

	"ovnsight/backend/model/text"
)

const (
	// A dial that takes longer than suspectAfter makes us ask the jump host for a sign of life, within silenceLimit.
	suspectAfter = 500 * time.Millisecond
	silenceLimit = 3 * time.Second
)

var errDropped = errors.New("the tunnel dropped")

// dial opens a channel, and returns once the far side has connected or failed to.
func (m *master) dial(ctx context.Context, network, address string, suspicious bool) (net.Conn, error) {
	if err := checkAddress(network, address); err != nil {
		return nil, err
	}
	if suspicious {
		defer time.AfterFunc(suspectAfter, m.endIfSilent).Stop()
	}
	channel, err := m.client.DialContext(ctx, network, address)
	var refusal *ssh.OpenChannelError
	switch {
	case err == nil:
		return bridge(channel), nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case !errors.As(err, &refusal):
		m.stop()
		return nil, errDropped
	case refusal.Reason == ssh.Prohibited:
		return nil, errors.New("its sshd does not allow that: see AllowTcpForwarding, AllowStreamLocalForwarding and PermitOpen there")
	case network == "unix":
		return nil, errors.New("the socket is not there, nothing listens on it, or the ssh user may not open it")
	}
	return nil, fmt.Errorf("%s; check the address as that host sees it", text.Clean(strings.ToLower(refusal.Message)))
}

// checkAddress keeps a bad address from being taken for a dropped tunnel.
func checkAddress(network, address string) error {
	switch network {
	case "unix":
		return nil
	case "tcp":
		_, port, err := net.SplitHostPort(address)
		if err == nil {
			_, err = strconv.ParseUint(port, 10, 16)
		}
		return err
	}
	return net.UnknownNetworkError(network)
}

// endIfSilent tells a slow destination from a dead link, sooner than ssh's own keep-alive does.
func (m *master) endIfSilent() {
	before := m.control.received.Load()
	go func() {
		// The refusal is the sign of life.
		if channel, _, err := m.client.OpenChannel("keepalive@ovnsight", nil); err == nil {
			_ = channel.Close()
		}
	}()
	select {
	case <-m.done:
	case <-time.After(silenceLimit):
		if m.control.received.Load() == before {
			m.cancel()
		}
	}
}

// watchedConn counts what arrives from the control master, all of which has come from the jump host.
type watchedConn struct {
	net.Conn
	received atomic.Int64
}

func (c *watchedConn) Read(buffer []byte) (int, error) {
	n, err := c.Conn.Read(buffer)
	c.received.Add(int64(n))
	return n, err
}

// bridge gives a channel what it lacks of a net.Conn: deadlines, and a Close that does not wait for the far side.
func bridge(channel net.Conn) net.Conn {
	near, far := net.Pipe()
	go func() {
		_, _ = io.Copy(channel, far)
		_ = channel.Close()
	}()
	go func() {
		_, _ = io.Copy(far, channel)
		_ = far.Close()
	}()
	return near
}
