package source

import (
	"fmt"
	"time"

	"ovnsight/backend/disk/debuglog"
	"ovnsight/ovn/row"
)

// linkLogger returns a function that logs each change of a database's condition.
func (c *Cloud) linkLogger() func(row.Link) {
	log, began := debuglog.From(c.ctx), time.Now()
	var last row.Link
	return func(link row.Link) {
		if link.State != last.State || link.Loaded != last.Loaded || link.Problem != last.Problem {
			log.Info("database", "remote", link.Remote, "state", link.State, "parts", fmt.Sprintf("%b", link.Loaded), "role", link.Role,
				"schema", link.Schema, "round_trip", link.RTT, "after", time.Since(began), "problem", link.Problem)
		}
		last = link
	}
}

func (c *Cloud) logTransaction(reason string, writes []row.Write, began time.Time, err error) {
	described := make([]string, len(writes))
	for i, write := range writes {
		described[i] = fmt.Sprintf("%T", write)
		if mappings, ok := write.(row.SetMappings); ok {
			described[i] += fmt.Sprintf(" %s set %v delete %v", mappings.Row.UUID, mappings.Set, mappings.Delete)
		}
	}
	debuglog.From(c.ctx).Info("transaction", "reason", reason, "writes", described, "took", time.Since(began), "error", err)
}
