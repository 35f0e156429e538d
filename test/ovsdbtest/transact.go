package ovsdbtest

import (
	"encoding/json"
	"fmt"
	"net"
	"time"
)

// transact sends one transaction on a connection of its own. It shares no code with the client under test.
func (s *Server) transact(params any) (json.RawMessage, error) {
	conn, err := net.Dial("unix", s.Socket())
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(patience))
	if err := json.NewEncoder(conn).Encode(map[string]any{"id": 1, "method": "transact", "params": params}); err != nil {
		return nil, err
	}
	var reply struct {
		Result json.RawMessage
		Error  any
	}
	if err := json.NewDecoder(conn).Decode(&reply); err != nil {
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
