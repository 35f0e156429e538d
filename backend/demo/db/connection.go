package db

import (
	"encoding/json"
	"errors"
	"maps"
	"net"
	"slices"
	"sync"
	"time"
)

// echoInterval is how long ovsdb-server lets a connection be silent before it asks for a sign of life.
const echoInterval = 5 * time.Second

// These errors go out as bare strings; all others are protocolErrors.
var (
	errUnknownMethod  = errors.New("unknown method")
	errUnknownMonitor = errors.New("unknown monitor")
)

// connection is one client. Messages to it are queued, so a slow client never holds up a commit.
type connection struct {
	server *Server
	socket net.Conn
	queued chan struct{}
	ended  chan struct{}

	mu     sync.Mutex
	outbox []object
}

type request struct {
	ID     json.RawMessage   `json:"id"`
	Method string            `json:"method"`
	Params []json.RawMessage `json:"params"`
}

func (c *connection) hangUp() { _ = c.socket.Close() }

func (c *connection) send(message object) {
	c.mu.Lock()
	c.outbox = append(c.outbox, message)
	c.mu.Unlock()
	select {
	case c.queued <- struct{}{}:
	default:
	}
}

func (c *connection) write() {
	defer c.hangUp()
	encoder := json.NewEncoder(c.socket)
	for {
		select {
		case <-c.ended:
			return
		case <-time.After(echoInterval):
			c.send(object{"id": "echo", "method": "echo", "params": []any{}})
		case <-c.queued:
		}
		c.mu.Lock()
		messages := c.outbox
		c.outbox = nil
		c.mu.Unlock()
		for _, message := range messages {
			if encoder.Encode(message) != nil {
				return
			}
		}
	}
}

func (c *connection) read() {
	defer close(c.ended)
	defer c.hangUp()
	decoder := json.NewDecoder(c.socket)
	for {
		var r request
		if decoder.Decode(&r) != nil {
			return
		}
		if r.Method == "" { // the answer to an echo
			continue
		}
		err := c.answer(r)
		if detailed, ok := errors.AsType[*protocolError](err); ok {
			c.send(object{"id": r.ID, "result": nil, "error": detailed})
		} else if err != nil {
			c.send(object{"id": r.ID, "result": nil, "error": err.Error()})
		}
	}
}

func (c *connection) reply(r request, result any) {
	c.send(object{"id": r.ID, "result": result, "error": nil})
}

// answer replies to r, or returns the error to reply with.
func (c *connection) answer(r request) error {
	switch r.Method {
	case "echo":
		c.reply(r, r.Params)
	case "list_dbs":
		c.reply(r, slices.Sorted(maps.Keys(c.server.databases)))
	case "set_db_change_aware":
		c.reply(r, object{})
	case "get_schema":
		d, err := c.database(r)
		if err != nil {
			return err
		}
		c.reply(r, d.schema.document())
	case "transact":
		return c.transact(r)
	case "lock", "unlock":
		return c.lock(r)
	case "monitor_cond":
		return c.monitor(r)
	case "monitor_cond_change":
		return c.changeMonitor(r)
	case "monitor_cancel":
		return c.cancelMonitor(r)
	default:
		return errUnknownMethod
	}
	return nil
}

func (c *connection) database(r request) (*Database, error) {
	var name string
	if len(r.Params) == 0 || json.Unmarshal(r.Params[0], &name) != nil {
		return nil, failure(syntaxError, "%s request params must begin with <db-name>", r.Method)
	}
	if d := c.server.databases[name]; d != nil {
		return d, nil
	}
	return nil, failure("unknown database", "%s request specifies unknown database %s", r.Method, name)
}

func (c *connection) transact(r request) error {
	d, err := c.database(r)
	if err != nil {
		return err
	}
	operations := make([]operation, len(r.Params)-1)
	for i, raw := range r.Params[1:] {
		if err := json.Unmarshal(raw, &operations[i]); err != nil {
			return failure(syntaxError, "%v", err)
		}
	}
	if slices.ContainsFunc(operations, operation.writes) && operations[len(operations)-1].Op != "abort" {
		c.server.writes.Add(1)
	}
	c.reply(r, d.transact(operations))
	return nil
}

func (c *connection) monitor(r request) error {
	d, err := c.database(r)
	if err != nil {
		return err
	}
	var requests map[string]json.RawMessage
	if len(r.Params) != 3 || json.Unmarshal(r.Params[2], &requests) != nil {
		return failure(syntaxError, "invalid parameters")
	}
	m, err := d.newMonitor(c, r.Params[1], requests)
	if err != nil {
		return err
	}
	return d.startMonitor(m, func(initial tableUpdates) { c.reply(r, initial) })
}

func (c *connection) cancelMonitor(r request) error {
	for _, d := range c.server.databases {
		if len(r.Params) == 1 && d.stopMonitors(func(m *monitor) bool { return m.is(c, r.Params[0]) }) {
			c.reply(r, object{})
			return nil
		}
	}
	return errUnknownMonitor
}
