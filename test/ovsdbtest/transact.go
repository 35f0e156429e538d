package ovsdbtest

import (
	"encoding/json"
	"fmt"
	"net"
	"time"
)

// Client is a connection for transactions, for one goroutine. It shares no code with the client under test.
type Client struct {
	// Patience bounds each transaction. After an error, the client is of no further use.
	Patience time.Duration

	conn    net.Conn
	replies *json.Decoder
}

// Dial connects to a server's Unix socket.
func Dial(socket string) (*Client, error) {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return nil, err
	}
	return &Client{Patience: patience, conn: conn, replies: json.NewDecoder(conn)}, nil
}

// Close hangs up.
func (c *Client) Close() { _ = c.conn.Close() }

// Transact runs JSON operations, separated by commas, and returns the array of their results.
func (c *Client) Transact(database, operations string) (json.RawMessage, error) {
	return c.transact(json.RawMessage(fmt.Sprintf("[%q,%s]", database, operations)))
}

func (c *Client) transact(params any) (json.RawMessage, error) {
	_ = c.conn.SetDeadline(time.Now().Add(c.Patience))
	if err := json.NewEncoder(c.conn).Encode(map[string]any{"id": 1, "method": "transact", "params": params}); err != nil {
		return nil, err
	}
	var reply struct {
		Result json.RawMessage
		Error  any
	}
	if err := c.replies.Decode(&reply); err != nil {
		return nil, err
	}
	var results []struct{ Error, Details string }
	if reply.Error != nil || json.Unmarshal(reply.Result, &results) != nil {
		return nil, fmt.Errorf("the server answered %v %s", reply.Error, reply.Result)
	}
	for i, result := range results {
		if result.Error != "" {
			return nil, fmt.Errorf("operation %d: %s: %s", i, result.Error, result.Details)
		}
	}
	return reply.Result, nil
}

// transact sends one transaction on a connection of its own.
func (s *Server) transact(params any) (json.RawMessage, error) {
	client, err := Dial(s.Socket())
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return client.transact(params)
}
