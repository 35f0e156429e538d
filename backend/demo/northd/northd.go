// Package northd stands in for ovn-northd, the ovn-controllers and the world that they probe.
//
// It reads what is asked for from the northbound database alone, so rows that a client wrote count
// like any others. It keeps the service monitors, the BFD sessions and the gateways' bindings of
// OVN 25.03, including its flaws: a session keeps its last status until some chassis hears its peer, and
// a chassis that has lost every tunnel gives up its gateways.
package northd

import (
	"context"
	"sync"
	"time"

	"ovnsight/backend/demo/db"
)

const monitorMAC = "8a:12:c3:ca:c0:be"

// Northd is safe for concurrent use.
type Northd struct {
	nb, sb  *db.Database
	changed chan struct{}

	mu       sync.Mutex
	pace     time.Duration
	onProbe  func(nb db.Tx, event ProbeEvent)
	chassis  []*Chassis
	machines map[string]*Machine // by the name of their switch port
	cutLinks map[Link]bool
	sessions int // made so far

	runningSessions map[string]*runningSession // by southbound row
	quickHandshakes bool
	// nb_cfg in this pass, and in the one before.
	sequence, lastSequence int

	// When each row that is about to change status will do so, and the same as of the pass before.
	due, wasDue map[string]time.Time
	// The sum of the databases' versions before the last pass, or stale.
	seen int
}

const stale = -1

// New initialises the databases. Until Run is called, nothing follows a change unless Sync is.
func New(nb, sb *db.Database) *Northd {
	n := &Northd{
		nb: nb, sb: sb, changed: make(chan struct{}, 1), seen: stale,
		machines: map[string]*Machine{}, cutLinks: map[Link]bool{}, onProbe: func(db.Tx, ProbeEvent) {},
	}
	global := db.Columns{"nb_cfg": db.Int(1), "options": {
		"northd_internal_version": "25.03.0-20.41.0-77.6", "svc_monitor_mac": monitorMAC, "mac_prefix": "36:30:82",
	}}
	nb.Update(func(tx db.Tx) { tx.Insert(db.NBGlobal, global) })
	sb.Update(func(tx db.Tx) { tx.Insert(db.SBGlobal, global) })
	nb.Watch(n.changed)
	sb.Watch(n.changed)
	return n
}

// SetPace sets how long a probe or a BFD session takes to notice a change.
func (n *Northd) SetPace(pace time.Duration) { n.alter(func() { n.pace = pace }) }

// OnProbe has handle called for each service monitor that changes or goes. It is given the northbound
// state that caused this, and must not call back.
func (n *Northd) OnProbe(handle func(nb db.Tx, event ProbeEvent)) {
	n.alter(func() { n.onProbe = handle })
}

// alter changes the world outside the databases.
func (n *Northd) alter(change func()) {
	n.mu.Lock()
	change()
	n.seen = stale
	n.mu.Unlock()
	n.wake()
}

func (n *Northd) wake() {
	select {
	case n.changed <- struct{}{}:
	default:
	}
}

// Run follows changes until ctx ends.
func (n *Northd) Run(ctx context.Context) {
	for {
		var alarm <-chan time.Time
		if next, waiting := n.sync(); waiting {
			alarm = time.After(time.Until(next))
		}
		select {
		case <-ctx.Done():
			return
		case <-n.changed:
		case <-alarm:
		}
	}
}

// Sync catches up with the databases now. It reports whether that was all: no status is waiting for its time.
func (n *Northd) Sync() (settled bool) {
	_, waiting := n.sync()
	if waiting {
		n.wake() // Run may not know of this alarm yet
	}
	return !waiting
}

func (n *Northd) sync() (next time.Time, waiting bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for {
		next, waiting = n.nextDue()
		version := n.nb.Version() + n.sb.Version()
		if version == n.seen && (!waiting || time.Now().Before(next)) {
			return next, waiting
		}
		n.seen, n.wasDue, n.due = version, n.due, map[string]time.Time{}
		n.nb.Update(func(nb db.Tx) {
			n.sb.Update(func(sb db.Tx) {
				n.registerChassis(nb, sb)
				n.bindGateways(nb, sb)
				n.runSessions(nb, sb)
				n.runProbes(nb, sb)
			})
		})
	}
}

func (n *Northd) nextDue() (next time.Time, waiting bool) {
	for _, at := range n.due {
		if !waiting || at.Before(next) {
			next, waiting = at, true
		}
	}
	return next, waiting
}

// approach sets a row's status once it has been the wanted one for a pace, and reports whether it did so now.
func (n *Northd) approach(row *db.Row, status string) bool {
	if row.Text("status") == status || !n.paceElapsed(row.ID) {
		return false
	}
	row.Set("status", db.Of(status))
	return true
}

// paceElapsed reports whether a row has been asked about in every pass for a whole pace.
func (n *Northd) paceElapsed(id string) bool {
	at, waiting := n.wasDue[id]
	if !waiting {
		at = time.Now().Add(n.pace)
	}
	if !waiting || time.Now().Before(at) {
		n.due[id] = at
		return false
	}
	return true
}
