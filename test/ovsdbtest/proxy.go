package ovsdbtest

import (
	"bytes"
	"net"
	"strings"
	"sync"
	"testing"
	"time"
)

// Proxy is a TCP link to a server that a test can break. Any goroutine may use it.
type Proxy struct {
	listener         net.Listener
	network, address string
	workers          sync.WaitGroup

	mu       sync.Mutex
	resumed  *sync.Cond
	conns    []net.Conn
	cut      bool
	holding  [2]bool // by direction
	delay    time.Duration
	accepted int
}

const (
	requests = iota
	replies
)

// NewProxy listens on loopback, and forwards to a unix:, tcp: or ssl: remote.
func NewProxy(t testing.TB, remote string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	p := &Proxy{listener: listener}
	p.resumed = sync.NewCond(&p.mu)
	p.network, p.address, _ = strings.Cut(remote, ":")
	if p.network == "ssl" {
		p.network = "tcp"
	}
	p.workers.Go(p.accept)
	t.Cleanup(func() {
		_ = listener.Close()
		p.Cut()
		p.workers.Wait()
	})
	return p
}

// Address is the proxy's host:port.
func (p *Proxy) Address() string { return p.listener.Addr().String() }

// Remote is the proxy's tcp: remote.
func (p *Proxy) Remote() string { return "tcp:" + p.Address() }

// Cut closes every connection, dropping what is on its way, and each new one until Restore.
func (p *Proxy) Cut() {
	p.set(func() {
		for _, conn := range p.conns {
			_ = conn.Close()
		}
		p.conns, p.cut, p.holding = nil, true, [2]bool{}
	})
}

// Silence keeps connections open, and accepts new ones, but holds back all bytes until Restore.
func (p *Proxy) Silence() { p.set(func() { p.holding = [2]bool{true, true} }) }

// SilenceReplies lets requests reach the server, but holds back all that it sends until Restore.
func (p *Proxy) SilenceReplies() { p.set(func() { p.holding[replies] = true }) }

// Restore ends a cut or a silence.
func (p *Proxy) Restore() { p.set(func() { p.cut, p.holding = false, [2]bool{} }) }

// Delay adds that much to a round trip: half of it each way.
func (p *Proxy) Delay(roundTrip time.Duration) { p.set(func() { p.delay = roundTrip / 2 }) }

// Accepted counts the connections so far.
func (p *Proxy) Accepted() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.accepted
}

func (p *Proxy) set(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.resumed.Broadcast()
}

func (p *Proxy) accept() {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		p.set(func() { p.join(client) })
	}
}

func (p *Proxy) join(client net.Conn) {
	p.accepted++
	if p.cut {
		_ = client.Close()
		return
	}
	server, err := net.Dial(p.network, p.address)
	if err != nil {
		_ = client.Close()
		return
	}
	p.conns = append(p.conns, client, server)
	p.forward(client, server, requests)
	p.forward(server, client, replies)
}

// forward reads and writes apart, so that a delay does not limit the throughput.
func (p *Proxy) forward(from, to net.Conn, direction int) {
	type packet struct {
		data []byte
		read time.Time
	}
	onTheWay := make(chan packet, 1024)
	p.workers.Go(func() {
		defer close(onTheWay)
		buffer := make([]byte, 64<<10)
		for {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			onTheWay <- packet{bytes.Clone(buffer[:n]), time.Now()}
		}
	})
	p.workers.Go(func() {
		defer to.Close()
		for next := range onTheWay {
			time.Sleep(time.Until(next.read.Add(p.admit(direction))))
			_, _ = to.Write(next.data)
		}
		p.admit(direction) // a silent link does not pass on a hang-up either
	})
}

// admit waits while the direction is held, and returns its delay.
func (p *Proxy) admit(direction int) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.holding[direction] {
		p.resumed.Wait()
	}
	return p.delay
}
