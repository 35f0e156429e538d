// Package track knows what only watching can tell: whether a chassis lives, how a BFD session has behaved, whether a
// gateway keeps moving, and what the sessions together say of a peer. It is told each change of the rows as it
// arrives, and the time. It is pure.
package track

import (
	"slices"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Tracker watches one store. It is for one goroutine.
type Tracker struct {
	Chassis  *Chassis
	Moves    *Moves
	Sessions *Sessions
	Peers    *Peers
	Hosts    *Hosts
	Events   *Events

	store     *store.Store
	clock     *clock
	stopwatch stopwatch
	// leaders is by database.
	leaders map[string]*leadership
	// placementChanged is whether a gateway's list or binding has changed since the last survey.
	placementChanged bool
	external         []*cloud.ExternalGroup
	externalChanged  bool
}

// New returns a tracker that has seen nothing.
func New(s *store.Store) *Tracker {
	c := &clock{store: s}
	t := &Tracker{store: s, clock: c, Events: &Events{store: s, Last: &cloud.Snapshot{}}}
	t.Moves = &Moves{store: s, clock: c, byPort: map[string]*gatewayMoves{}}
	t.Chassis = newChassis(s, c)
	t.stopwatch, t.leaders = stopwatch{store: s, chassis: t.Chassis}, map[string]*leadership{}
	t.Sessions = newSessions(s, t.Events)
	t.Hosts = newHosts(s, t.Chassis, t.Sessions)
	t.Chassis.told = t.Hosts
	t.Peers = newPeers(s, c, t.Sessions, t.Chassis)
	return t
}

// North takes in an update that the store has applied. The store's link must still be the one from before it.
func (t *Tracker) North(changes store.NorthChanges) {
	for _, c := range changes.Global {
		t.stopwatch.stepped(c)
	}
	for _, c := range changes.BalancerRows {
		t.Events.mappingsChanged(c)
	}
	for _, c := range changes.RouterPorts {
		for port := range c.Sides {
			t.placementChanged = t.placementChanged || port.IsGateway()
			t.Sessions.checkStray(port.Name)
		}
		if c.Edited() && c.Old.HostingChassis() != c.New.HostingChassis() && t.store.Sources.SB.State == row.Absent {
			from, to := text.Name(c.Old.HostingChassis()), text.Name(c.New.HostingChassis())
			t.Events.moved(c.New.Name, from, to)
			t.Sessions.moved(c.New.Name, from, to)
		}
	}
	for _, c := range changes.BFDs {
		t.Sessions.northChanged(c)
	}
	for _, c := range changes.Ranks {
		t.Chassis.rankChanged(c)
	}
	for _, c := range changes.Details {
		for detail := range c.Sides {
			t.externalChanged = t.externalChanged || isExternal(detail)
		}
	}
	t.placementChanged = t.placementChanged || len(changes.Ranks)+len(changes.ChassisGroups) > 0
}

// South is North for the southbound database.
func (t *Tracker) South(changes store.SouthChanges) {
	for _, c := range changes.Global {
		t.Chassis.questionAsked(c)
	}
	for _, c := range changes.Chassis {
		t.Chassis.rowChanged(c)
		for chassis := range c.Sides {
			t.Hosts.rowsChanged(text.Name(chassis.Name))
		}
	}
	for _, c := range changes.Heartbeats {
		t.Chassis.answered(c)
	}
	t.stopwatch.southChanged(changes)
	for _, c := range changes.Bindings {
		t.bindingChanged(c)
	}
	for _, c := range changes.PortBindings {
		t.Chassis.countBound(c.New, +1)
		t.Chassis.countBound(c.Old, -1)
		for binding := range c.Sides {
			t.Hosts.rowsChanged(t.store.ChassisName(binding.Chassis))
			t.externalChanged = t.externalChanged || isExternal(t.store.Topology.PortNamed(binding.Port).Detail)
		}
	}
	for _, c := range changes.Sessions {
		t.Sessions.southChanged(c)
	}
	for _, c := range changes.Probes {
		t.Events.probeChanged(c)
	}
	t.placementChanged = t.placementChanged || len(changes.Chassis)+len(changes.Bindings) > 0
}

func (t *Tracker) bindingChanged(c store.Change[row.Binding]) {
	if c.Old == nil {
		return
	}
	port, from := row.BoundRouterPort(c.Old.Port), t.store.ChassisName(c.Old.Chassis)
	switch {
	case c.New == nil && t.store.South.BindingOf[port] == nil:
		delete(t.Moves.byPort, port)
		t.Sessions.moved(port, from, "")
	case c.New != nil && c.Old.Chassis != c.New.Chassis:
		to := t.store.ChassisName(c.New.Chassis)
		t.Events.moved(port, t.Events.lastActive(port, c.Old.Chassis), to)
		t.Sessions.moved(port, from, to)
		if to != "" && t.clock.watching() {
			t.Chassis.showedLife(to) // only a running controller claims a gateway
			t.Moves.claimed(port, to)
		}
	}
}

// SourcesChanged has every chassis and gateway judged again.
func (t *Tracker) SourcesChanged() { t.Chassis.allChanged, t.placementChanged = true, true }

// Due reports whether time alone has changed a verdict.
func (t *Tracker) Due(now time.Time) bool {
	return !t.clock.due.IsZero() && !t.clock.due.After(t.store.Sources.Clock(now))
}

// Survey brings the verdicts on chassis and peers up to date, writes them into a snapshot, and makes the objects
// that read a changed one stale.
func (t *Tracker) Survey(next *cloud.Snapshot) {
	if t.Due(t.store.Now) {
		t.clock.due = time.Time{}
		t.SourcesChanged()
	}
	if t.placementChanged || t.externalChanged {
		t.external = externalGroups(t.store)
		t.Chassis.setRoles(t.Moves.survey(t.Chassis.rows, t.external))
	}
	next.Evacuated = t.store.North.Evacuated()
	t.Chassis.setEvacuated(next.Evacuated)
	t.Hosts.survey(next.Reports, next.Confined)
	next.Recheck, next.Faulty = t.Hosts.recheck, t.Hosts.faulty
	chassisChanged := t.Chassis.refresh()
	t.Peers.survey(chassisChanged || t.placementChanged)
	t.Sessions.sweep()
	t.placementChanged, t.externalChanged = false, false

	next.Hosts, next.Chassis, next.External = t.Chassis.hosts, t.Chassis.gatewayHosts, t.external
	next.PeersDown, next.DeadUplinks = t.Peers.witnesses, t.Peers.deadUplinks
	next.Propagation = t.stopwatch.reading()
	sources := &t.store.Sources
	if sources.SB.State == row.Live || sources.SB.State == row.Absent && sources.NB.State == row.Live {
		for _, certificate := range sources.Certificates() { // on a quiet cloud, nothing else would have them judged again
			t.clock.past(certificate.Ends.Add(-row.CertificateNotice))
			t.clock.past(certificate.Ends)
		}
		next.Due = t.clock.due
	}
	if t.store.Sources.SB.State == row.Live {
		next.Undecided = t.Moves.justMoved || slices.ContainsFunc(next.Hosts, func(c *cloud.Chassis) bool { return c.Awaited })
	}
}

// clock tells the time of the southbound rows, and remembers when a verdict must be made again.
type clock struct {
	store *store.Store
	due   time.Time
}

// past reports whether a moment has come. If it has not, everything is surveyed again when it does.
func (c *clock) past(moment time.Time) bool {
	if !moment.After(c.store.Sources.Clock(c.store.Now)) {
		return true
	}
	if c.due.IsZero() || moment.Before(c.due) {
		c.due = moment
	}
	return false
}

// watching reports whether southbound changes are news, and not the first load or the catching up after a lost connection.
func (c *clock) watching() bool { return c.store.Sources.HostingCurrent() }

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
