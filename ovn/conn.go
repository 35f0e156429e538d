package ovn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"sync"
)

// conn is a JSON-RPC 1.0 connection. Results and notifications are decoded in the order of their arrival,
// on one goroutine, straight from the stream.
type conn struct {
	stream   net.Conn
	in       *readAhead
	outgoing chan []byte
	notified func(method string, params *decoder) error
	workers  sync.WaitGroup

	closeOnce sync.Once
	closed    chan struct{}
	err       error // set before closed is closed

	mu      sync.Mutex
	lastID  int
	pending map[int]*call
}

// call is a request that awaits its reply.
type call struct {
	result func(*decoder) error // consumes one value; nil skips it
	done   chan error
}

// refusal is the error member of a reply.
type refusal string

func (r refusal) Error() string { return "the server answered " + string(r) }

var errHungUp = errors.New("the connection was closed")

func newConn(stream net.Conn, notified func(method string, params *decoder) error) *conn {
	c := &conn{
		stream: stream, in: newReadAhead(), notified: notified,
		outgoing: make(chan []byte, 64), closed: make(chan struct{}), pending: map[int]*call{},
	}
	c.workers.Go(func() { c.in.fill(stream, c.closed) })
	c.workers.Go(func() { c.abort(c.receive()) })
	c.workers.Go(c.transmit)
	return c
}

// abort ends the connection. Only the first reason is kept.
func (c *conn) abort(reason error) {
	c.closeOnce.Do(func() {
		c.err = reason
		close(c.closed)
		_ = c.stream.Close()
	})
}

// close ends the connection, and returns once no handler can run any more.
func (c *conn) close() {
	c.abort(errHungUp)
	c.workers.Wait()
}

func (c *conn) isClosed() bool {
	select {
	case <-c.closed:
		return true
	default:
		return false
	}
}

func (c *conn) transmit() {
	for {
		select {
		case message := <-c.outgoing:
			// After a failed write the read fails too, with a better error, such as a TLS alert.
			_, _ = c.stream.Write(message)
		case <-c.closed:
			return
		}
	}
}

// send queues a request. If it fails, nothing was sent.
func (c *conn) send(ctx context.Context, method string, result func(*decoder) error, params ...any) (*call, error) {
	select {
	case <-c.closed:
		return nil, c.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	default:
	}
	request := &call{result: result, done: make(chan error, 1)}
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.pending[id] = request
	c.mu.Unlock()

	if err := c.enqueue(ctx, map[string]any{"id": id, "method": method, "params": append([]any{}, params...)}); err != nil {
		c.take(id)
		return nil, err
	}
	return request, nil
}

func (c *conn) enqueue(ctx context.Context, message map[string]any) error {
	encoded, err := json.Marshal(message)
	if err != nil {
		return fmt.Errorf("encode a request: %w", err)
	}
	select {
	case c.outgoing <- encoded:
		return nil
	case <-c.closed:
		return c.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// take removes a pending call. It returns nil if there is none with that id.
func (c *conn) take(id int) *call {
	c.mu.Lock()
	defer c.mu.Unlock()
	request := c.pending[id]
	delete(c.pending, id)
	return request
}

func (c *conn) await(ctx context.Context, request *call) error {
	select {
	case err := <-request.done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.closed:
	}
	select {
	case err := <-request.done:
		return err
	default:
		return c.err
	}
}

func (c *conn) roundTrip(ctx context.Context, method string, result func(*decoder) error, params ...any) error {
	request, err := c.send(ctx, method, result, params...)
	if err != nil {
		return err
	}
	return c.await(ctx, request)
}
