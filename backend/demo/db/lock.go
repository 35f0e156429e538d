package db

import (
	"encoding/json"
	"maps"
)

// lock grants a free lock. Unlike ovsdb-server it keeps no queue, so a client that was refused has to ask again.
func (c *connection) lock(r request) error {
	var name string
	if len(r.Params) != 1 || json.Unmarshal(r.Params[0], &name) != nil {
		return failure(syntaxError, "%s request params must be <id>", r.Method)
	}
	s := c.server
	s.mu.Lock()
	defer s.mu.Unlock()
	holder := s.locks[name]
	switch {
	case r.Method == "unlock":
		if holder == c {
			delete(s.locks, name)
		}
		c.reply(r, object{})
	case holder == c:
		return failure(syntaxError, `must issue "unlock" before new "lock"`)
	default:
		if holder == nil {
			s.locks[name] = c
		}
		c.reply(r, object{"locked": holder == nil})
	}
	return nil
}

// unlockAll frees the locks of a client that has gone. The caller holds s.mu.
func (s *Server) unlockAll(c *connection) {
	maps.DeleteFunc(s.locks, func(_ string, holder *connection) bool { return holder == c })
}
