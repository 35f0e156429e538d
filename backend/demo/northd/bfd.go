package northd

import (
	"cmp"
	"math/rand/v2"

	"ovnsight/backend/demo/db"
)

const (
	sessionUp     = "up"
	sessionInit   = "init"
	sessionDown   = "down"
	sessionUnused = "admin_down"

	firstSourcePort = 49152
	sourcePorts     = 16384
)

var defaultTimers = map[string]int{"min_tx": 1000, "min_rx": 1000, "detect_mult": 5}

func (n *Northd) runSessions(nb, sb db.Tx) {
	used := map[string]bool{}
	for route := range nb.All(db.Route) {
		used[route.Text("bfd")] = true
	}
	wanted, running := map[*db.Row]bool{}, map[string]*runningSession{}
	for _, asked := range nb.Rows(db.BFD) {
		port := nb.Find(db.RouterPort, asked.Text("logical_port"))
		if port == nil {
			asked.Set("status", db.Of(sessionUnused))
			continue
		}
		session := n.ensureSession(sb, asked)
		wanted[session] = true
		switch {
		case !used[asked.ID]:
			session.Set("status", db.Of(sessionUnused))
		case session.Text("status") == sessionUnused:
			session.Set("status", db.Of(sessionDown))
		default:
			running[session.ID] = n.runSession(port, session)
		}
		asked.Set("status", session.Get("status"))
	}
	n.runningSessions = running
	for session := range sb.All(db.BFD) {
		if !wanted[session] {
			session.Delete()
		}
	}
}

func (n *Northd) ensureSession(sb db.Tx, asked *db.Row) *db.Row {
	session := sb.Find(db.BFD, asked.Text("logical_port"), asked.Text("dst_ip"))
	if session == nil {
		session = sb.Insert(db.BFD, db.Columns{
			"logical_port": asked.Get("logical_port"), "dst_ip": asked.Get("dst_ip"), "status": db.Of(sessionUnused),
			"src_port": db.Int(firstSourcePort + n.sessions%sourcePorts),
			"disc":     db.Int(int(rand.Int32())), //nolint:gosec // a discriminator is no secret
		})
		n.sessions++
	} else if asked.Text("status") == "" {
		// Neutron made the row anew, which restarts the session.
		session.Set("status", db.Of(sessionUnused))
	}
	for timer, fallback := range defaultTimers {
		session.Set(timer, db.Int(cmp.Or(asked.Int(timer), fallback)))
	}
	return session
}
