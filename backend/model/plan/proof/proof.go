// Package proof makes the southbound writes that have a chassis prove a BFD session. The edits and the guard share it.
//
// ovn-controller writes a session's status only when its own state changes, and starts a session as down without
// writing that. So a row that says up proves nothing after a move. A row that we set to init does, once it says up:
// only a chassis that has heard the peer writes that. northd keeps the route meanwhile.
//
// A status written beside a running session would stay for ever, since the controller sees no change to write.
// So each of these writes goes with a restart of the session: by a move, or by a new source port.
package proof

import (
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// PerTransaction bounds the sessions in one write. The server scans the BFD table for each new source port.
const PerTransaction = 200

// The source ports that northd gives out, from the lowest up.
const lowestPort, highestPort = 49152, 65534

// Obstacle says why a session's status must not be written while it runs on a chassis; it is empty if it may be.
func Obstacle(snapshot *cloud.Snapshot, session *cloud.Session, chassis text.Name) string {
	access, south := snapshot.Access, snapshot.Sources.SB
	switch {
	case south.State == row.Absent:
		return "no southbound database was given"
	case !south.Current(row.PartHosting):
		return "the southbound database is not connected"
	case session.South == nil:
		return "ovn-northd has not made its southbound row"
	case access.Restricted && (!access.BFDWritable || (south.SessionChassis && session.South.Chassis != string(chassis))):
		return "RBAC may keep " + chassis.String() + " from writing BFD status"
	}
	return ""
}

// ExtraWait is how much longer than cloud.ProofWait slow timers make a handshake.
func ExtraWait(sessions ...*cloud.Session) time.Duration {
	const packets = 3
	slowest := cloud.DefaultTimers.MinTx
	for _, session := range sessions {
		slowest = max(slowest, session.Timers.MinTx, session.Timers.MinRx)
	}
	return packets * time.Duration(slowest-cloud.DefaultTimers.MinTx) * time.Millisecond
}

// BeforeMove sets a session that is up to init. Its gateway must move next, or the session be restarted.
func BeforeMove(session *cloud.Session) row.Write {
	return row.SetSession{Row: session.South, Status: row.StatusInit}
}

// Restart has the sessions start afresh where they are. No route is withdrawn, and none comes back.
// Follow it with row.AdvanceSequence: a controller starts a new session only when it next wakes.
func Restart(snapshot *cloud.Snapshot, sessions []*cloud.Session) []row.SetSession {
	return restart(snapshot, sessions, func(session *cloud.Session) string {
		if session.Reported == cloud.SessionUp {
			return row.StatusInit
		}
		return session.South.Status
	})
}

// Withdraw sets the sessions down, so that northd withdraws their routes. It restarts them too, so that each comes
// up again by itself whatever state its controller had reached. Follow it with row.AdvanceSequence.
func Withdraw(snapshot *cloud.Snapshot, sessions []*cloud.Session) []row.SetSession {
	return restart(snapshot, sessions, func(*cloud.Session) string { return row.StatusDown })
}

func restart(snapshot *cloud.Snapshot, sessions []*cloud.Session, status func(*cloud.Session) string) []row.SetSession {
	if len(sessions) == 0 {
		return nil
	}
	// Going on below the last port that we gave out keeps clear of northd's, and never returns to a port that a
	// busy controller still has.
	used, port := map[int]bool{}, highestPort+1
	for session := range snapshot.Sessions() {
		if session.South != nil {
			used[session.South.SourcePort] = true
		}
	}
	for _, session := range sessions {
		if own := session.South.SourcePort; own > (lowestPort+highestPort)/2 {
			port = min(port, own)
		}
	}
	var writes []row.SetSession
	for _, session := range sessions {
		for range highestPort - lowestPort + 1 { // with no port free, the write's guard refuses it
			port--
			if port < lowestPort {
				port = highestPort
			}
			if !used[port] {
				break
			}
		}
		used[port] = true
		writes = append(writes, row.SetSession{Row: session.South, Status: status(session), SourcePort: port})
	}
	return writes
}

// Transaction returns the changes as the writes of one transaction.
func Transaction(changes []row.SetSession) []row.Write {
	writes := make([]row.Write, len(changes))
	for i, change := range changes {
		writes[i] = change
	}
	return writes
}

// Uplink names a chassis's link to a gateway's network.
func Uplink(chassis, network text.Name) string {
	return "the uplink of " + chassis.String() + " to " + network.String()
}
