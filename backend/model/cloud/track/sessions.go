package track

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/backend/model/deps"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

const (
	periodsKept = 64
	// historyKept is how long a session's history outlives its rows, which Neutron remakes at every gateway edit.
	historyKept = 10 * time.Minute
)

// Sessions tracks the BFD sessions.
type Sessions struct {
	store  *store.Store
	events *Events
	byPort map[string][]*session
	// strays holds the ports that have sessions and belong to no router.
	strays map[string]bool
	// rowless holds since when some sessions have had no row, and swept is when those were last looked at.
	rowless map[*session]time.Time
	swept   time.Time
	// uncounted holds the sessions that have changed since Peers last counted them.
	uncounted map[*session]bool
}

// session follows one port and peer through its rows.
type session struct {
	port, peer string
	north      *row.BFD
	south      *row.Session
	history    []cloud.Period // shared with snapshots, so never changed in place
	flaps      int
	// neverUp is whether its row was made while watching, and it has not been up since.
	neverUp bool
	proof
	// counted is what Peers last counted it as.
	counted peerReport
}

func newSessions(s *store.Store, events *Events) *Sessions {
	return &Sessions{
		store: s, events: events, byPort: map[string][]*session{}, strays: map[string]bool{},
		rowless: map[*session]time.Time{}, uncounted: map[*session]bool{},
	}
}

func (s *session) hasRows() bool { return s.north != nil || s.south != nil }

func (t *Sessions) find(port, peer string) *session {
	for _, s := range t.byPort[port] {
		if s.peer == peer {
			return s
		}
	}
	s := &session{port: port, peer: peer}
	t.byPort[port] = append(t.byPort[port], s)
	slices.SortFunc(t.byPort[port], func(a, b *session) int { return cmp.Compare(a.peer, b.peer) })
	return s
}

func (t *Sessions) northChanged(c store.Change[row.BFD]) {
	old, now := c.Old, c.New
	if old != nil && (now == nil || now.Port != old.Port || now.Peer != old.Peer) {
		if s := t.find(old.Port, old.Peer); s.north == old {
			s.north = nil
			t.changed(s)
		}
	}
	if now == nil {
		return
	}
	s := t.find(now.Port, now.Peer)
	s.north = now
	switch {
	case t.store.Sources.SB.State != row.Absent:
	case old == nil:
		s.proof = proof{}
	case old.Status != now.Status:
		t.statusWritten(s, t.store.Sources.RoutersCurrent())
	}
	t.changed(s)
}

func (t *Sessions) southChanged(c store.Change[row.Session]) {
	old, now := c.Old, c.New
	if old != nil && (now == nil || now.Port != old.Port || now.Peer != old.Peer) {
		if s := t.find(old.Port, old.Peer); s.south == old {
			s.south = nil
			t.changed(s)
		}
	}
	if now == nil {
		return
	}
	s, watching := t.find(now.Port, now.Peer), t.store.Sources.HostingCurrent()
	restored := old == nil && s.south != nil && s.south.Status == now.Status
	s.south = now
	switch {
	case restored: // a restore gives the row a new UUID, and changes nothing else
	case old == nil: // a new row starts as admin_down, so its status is no older than it is
		s.neverUp, s.proof = s.neverUp || watching, proof{}
	case now.SourcePort != old.SourcePort && t.reported(s) == cloud.SessionInit:
		s.proof = proof{moved: t.store.Now, unproven: true} // a new source port restarts it: proof has been asked for
	case now.Status != old.Status:
		t.statusWritten(s, watching)
	}
	t.changed(s)
}

// changed records a change as it arrives, so that a flap between two snapshots still counts.
func (t *Sessions) changed(s *session) {
	t.store.Invalidate(store.KeyHosting.Of(s.port))
	if s.hasRows() {
		delete(t.rowless, s)
	} else {
		t.rowless[s] = t.store.Now
	}
	t.checkStray(s.port)
	s.neverUp = s.neverUp && t.reported(s) != cloud.SessionUp
	t.uncounted[s] = true
	if len(s.history) > 0 && s.history[len(s.history)-1].State != cloud.SessionStale {
		t.record(s, t.state(s))
	}
}

func (t *Sessions) checkStray(port string) {
	if t.store.North.RouterPortByName[port] == nil && slices.ContainsFunc(t.byPort[port], (*session).hasRows) {
		t.strays[port] = true
	} else {
		delete(t.strays, port)
	}
}

// reported prefers the southbound row: the controller writes there, and northd copies it north later.
func (t *Sessions) reported(s *session) cloud.SessionState {
	var status string
	if s.south != nil {
		status = s.south.Status
	} else if s.north != nil && !t.store.Sources.SB.Loaded.Has(row.PartHosting) {
		status = s.north.Status
	}
	for _, state := range []cloud.SessionState{cloud.SessionUp, cloud.SessionDown, cloud.SessionInit, cloud.SessionAdminDown} {
		if status == state.String() {
			return state
		}
	}
	return cloud.SessionUnknown
}

func (t *Sessions) record(s *session, state cloud.SessionState) {
	if len(s.history) == 0 {
		s.history = []cloud.Period{{State: state, From: t.store.Now}}
		return
	}
	previous := s.history[len(s.history)-1].State
	if previous == state {
		return
	}
	// Coming back from stale shows only when watching resumed, not when the session changed.
	period := cloud.Period{State: state, From: t.store.Now, Witnessed: previous != cloud.SessionStale}
	s.history = slices.Concat(s.history[max(0, len(s.history)-periodsKept+1):], []cloud.Period{period})
	if cloud.EndsInFall(s.history) {
		s.flaps++
	}
	if previous != cloud.SessionStale && state != cloud.SessionStale {
		t.events.sessionChanged(s, previous, state)
	}
}

// Loading reports whether a database that sessions depend on is on its way.
func (t *Sessions) Loading() bool {
	awaited := func(link row.Link, part row.Part) bool {
		return (link.State == row.Connecting || link.State == row.Live) && !link.Loaded.Has(part)
	}
	return awaited(t.store.Sources.NB, row.PartBFD) || awaited(t.store.Sources.SB, row.PartHosting)
}

// disconnected names a database that was given, and is not connected now.
func (t *Sessions) disconnected() string {
	switch sources := &t.store.Sources; {
	case sources.NB.State != row.Absent && !sources.RoutersCurrent():
		return "the northbound database is not connected"
	case sources.SB.State != row.Absent && !sources.HostingCurrent():
		return "the southbound database is not connected"
	}
	return ""
}

// staleBecause says why nothing stands behind a session's status; it is empty if a running chassis does.
func (t *Sessions) staleBecause(active text.Name, hosted cloud.Answer) string {
	switch {
	case t.disconnected() != "":
		return t.disconnected()
	case hosted == cloud.No && active != "":
		return "its chassis " + active.String() + " is down, or does not follow the database"
	case hosted == cloud.No:
		return "no chassis hosts its port"
	case hosted == cloud.Unsure:
		return "without the southbound database, nothing shows that a chassis hosts its port"
	}
	return ""
}

// On returns the sessions of a router port. active is the chassis that claims the port, and hosted whether it runs BFD there.
func (t *Sessions) On(port string, active text.Name, hosted cloud.Answer) []*cloud.Session {
	var sessions []*cloud.Session
	for _, s := range t.byPort[port] {
		if s.hasRows() {
			sessions = append(sessions, t.describe(s, active, hosted))
		}
	}
	return sessions
}

func (t *Sessions) describe(s *session, active text.Name, hosted cloud.Answer) *cloud.Session {
	peer, _ := row.ParseAddress(s.peer)
	fact := &cloud.Session{
		Ref:  cloud.Ref{Kind: cloud.KindSession, ID: api.ID(s.port + "/" + s.peer), Name: text.Name(s.peer)},
		Port: text.Name(s.port), Peer: peer, Chassis: active, Reported: t.reported(s), Timers: s.timers(), North: s.north, South: s.south,
		Moved: s.moved, Unproven: t.state(s) == cloud.SessionUnproven,
	}
	if t.Loading() {
		fact.State, fact.History = cloud.SessionUnknown, []cloud.Period{{State: cloud.SessionUnknown, From: t.store.Now}}
		return fact
	}
	fact.State, fact.Doubt = t.state(s), t.staleBecause(active, hosted)
	fact.Withdrawn = t.disconnected() == "" && (fact.Reported == cloud.SessionDown || fact.Reported == cloud.SessionAdminDown)
	switch {
	case fact.Doubt != "":
		fact.State = cloud.SessionStale
	case fact.Unproven:
		fact.Doubt = unprovenBecause(fact)
		t.store.AwaitHostReport(active)
	case s.unheard && fact.Reported.KeepsRoute():
		fact.Unheard, fact.Doubt = true, active.String()+" hears nothing from the peer, and OVN keeps the route"
	}
	t.record(s, fact.State)
	fact.History, fact.Flaps = s.history, s.flaps
	return fact
}

func (s *session) timers() cloud.Timers {
	if s.south != nil {
		return cloud.Timers{MinTx: s.south.MinTx, MinRx: s.south.MinRx, Multiplier: s.south.Multiplier}
	}
	usual := cloud.DefaultTimers
	return cloud.Timers{
		MinTx: *cmp.Or(s.north.MinTx, &usual.MinTx), MinRx: *cmp.Or(s.north.MinRx, &usual.MinRx), Multiplier: *cmp.Or(s.north.Multiplier, &usual.Multiplier),
	}
}

// StrayPorts lists, in order, the ports that have sessions and belong to no router.
func (t *Sessions) StrayPorts() []string { return slices.Sorted(maps.Keys(t.strays)) }

// sweep forgets the sessions whose rows have long been gone.
func (t *Sessions) sweep() {
	now := t.store.Now
	if now.Sub(t.swept) < time.Minute {
		return
	}
	t.swept = now
	for s, since := range t.rowless {
		if now.Sub(since) > historyKept {
			delete(t.rowless, s)
			deps.Unlist(t.byPort, s.port, s)
		}
	}
}
