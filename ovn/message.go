package ovn

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strconv"
)

var errNotRPC = errors.New("a message is neither a request nor a reply")

// message is what has been read so far of one JSON-RPC object. Its members come in any order. A body that
// follows its id or method, as ovsdb-server sends it, is decoded in place; one that precedes them is held.
type message struct {
	id      []byte
	method  string
	call    *call
	held    []byte
	refused error
}

func (c *conn) receive() error {
	d := newDecoder(c.in)
	for {
		var m message
		if err := d.object(func(member []byte) error { return c.readMember(d, &m, string(member)) }); err != nil {
			return err
		}
		if err := c.finish(d, &m); err != nil {
			return err
		}
	}
}

func (c *conn) readMember(d *decoder, m *message, member string) (err error) {
	switch {
	case d.PeekKind() == 'n':
		return d.SkipValue()
	case member == "id":
		m.id, err = d.raw()
	case member == "method":
		m.method, err = d.text()
	case member == "error":
		var reason []byte
		reason, err = d.raw()
		m.refused = refusal(printable(string(reason)))
	case member == "result" && m.id != nil:
		return c.readResult(d, m)
	case member == "params" && m.method != "" && m.method != "echo":
		return c.notified(m.method, d)
	case member == "result" || member == "params":
		m.held, err = d.raw()
	default:
		return d.SkipValue()
	}
	return err
}

func (c *conn) findCall(m *message) {
	if id, err := strconv.Atoi(string(m.id)); err == nil && m.call == nil {
		m.call = c.take(id)
	}
}

func (c *conn) readResult(d *decoder, m *message) error {
	c.findCall(m)
	if m.call == nil || m.call.result == nil {
		return d.SkipValue()
	}
	return m.call.result(d)
}

func (c *conn) finish(d *decoder, m *message) error {
	switch {
	case m.method != "":
		return c.finishRequest(d, m)
	case m.id == nil:
		return errNotRPC
	case m.held != nil && m.refused == nil:
		if err := c.readResult(d.over(bytes.NewReader(m.held)), m); err != nil {
			return err
		}
	}
	c.findCall(m)
	if m.call != nil {
		m.call.done <- m.refused
	}
	return nil
}

func (c *conn) finishRequest(d *decoder, m *message) error {
	result := json.RawMessage("[]")
	if m.held != nil && m.method == "echo" {
		result = m.held
	} else if m.held != nil {
		if err := c.notified(m.method, d.over(bytes.NewReader(m.held))); err != nil {
			return err
		}
	}
	if m.id == nil {
		return nil
	}
	return c.enqueue(context.Background(), map[string]any{"id": json.RawMessage(m.id), "result": result, "error": nil})
}
