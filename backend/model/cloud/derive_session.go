package cloud

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

const (
	periodsKept = 64
	// trackKept is how long a session's history outlives its rows, which Neutron remakes at every gateway edit.
	trackKept = 10 * time.Minute
)

// track is one session across its rows, which Neutron deletes and makes again.
type track struct {
	port, peer string
	north      *row.BFD
	south      *row.Session
	history    []Period // shared with snapshots, so never changed in place
	flaps      int
	// neverUp is whether its row was made while watching, and it has not been up since.
	neverUp bool
	proof
}

type sessionTracks struct {
	byPort map[string][]*track
	// strays holds the ports that have sessions and belong to no router.
	strays  map[string]bool
	rowless map[*track]time.Time
	swept   time.Time
}

func newSessionTracks() sessionTracks {
	return sessionTracks{byPort: map[string][]*track{}, strays: map[string]bool{}, rowless: map[*track]time.Time{}}
}

func (b *Builder) track(port, peer string) *track {
	for _, t := range b.tracks.byPort[port] {
		if t.peer == peer {
			return t
		}
	}
	t := &track{port: port, peer: peer}
	b.tracks.byPort[port] = append(b.tracks.byPort[port], t)
	slices.SortFunc(b.tracks.byPort[port], func(a, b *track) int { return cmp.Compare(a.peer, b.peer) })
	return t
}

func (b *Builder) trackNorth(_ row.UUID, old, now *row.BFD) {
	if old != nil && (now == nil || now.Port != old.Port || now.Peer != old.Peer) {
		if t := b.track(old.Port, old.Peer); t.north == old {
			t.north = nil
			b.sessionChanged(t)
		}
	}
	if now != nil {
		t := b.track(now.Port, now.Peer)
		t.north = now
		switch {
		case b.sources.SB.State != row.Absent:
		case old == nil:
			t.proof = proof{}
		case old.Status != now.Status:
			b.statusWritten(t, b.sources.NB.Current(row.PartBFD))
		}
		b.sessionChanged(t)
	}
}

func (b *Builder) trackSouth(_ row.UUID, old, now *row.Session) {
	if old != nil && (now == nil || now.Port != old.Port || now.Peer != old.Peer) {
		if t := b.track(old.Port, old.Peer); t.south == old {
			t.south = nil
			b.sessionChanged(t)
		}
	}
	if now != nil {
		t := b.track(now.Port, now.Peer)
		t.south = now
		switch {
		case old == nil: // a new row starts as admin_down, so its status is no older than it is
			t.neverUp, t.proof = t.neverUp || b.watching(), proof{}
		case now.SourcePort != old.SourcePort && b.reported(t) == SessionInit:
			t.proof = proof{moved: b.now, unproven: true} // a new source port restarts it: proof has been asked for
		case now.Status != old.Status:
			b.statusWritten(t, b.watching())
		}
		b.sessionChanged(t)
	}
}

// sessionChanged records a change as it arrives, so that a flap between two snapshots still counts.
func (b *Builder) sessionChanged(t *track) {
	b.touch(about(aboutHosting, t.port))
	if t.north == nil && t.south == nil {
		b.tracks.rowless[t] = b.now
	} else {
		delete(b.tracks.rowless, t)
	}
	b.checkStray(t.port)
	t.neverUp = t.neverUp && b.reported(t) != SessionUp
	b.peers.changed[t] = true
	if len(t.history) > 0 && t.history[len(t.history)-1].State != SessionStale {
		b.record(t, b.state(t))
	}
}

func (b *Builder) checkStray(port string) {
	hasRows := func(t *track) bool { return t.north != nil || t.south != nil }
	if b.north.routerPortNames[port] == 0 && slices.ContainsFunc(b.tracks.byPort[port], hasRows) {
		b.tracks.strays[port] = true
	} else {
		delete(b.tracks.strays, port)
	}
}

// reported prefers the southbound row: the controller writes there, and northd copies it north later.
func (b *Builder) reported(t *track) SessionState {
	var status string
	if t.south != nil {
		status = t.south.Status
	} else if t.north != nil && !b.sources.SB.Loaded.Has(row.PartHosting) {
		status = t.north.Status
	}
	for _, state := range []SessionState{SessionUp, SessionDown, SessionInit, SessionAdminDown} {
		if status == state.String() {
			return state
		}
	}
	return SessionUnknown
}

func (b *Builder) record(t *track, state SessionState) {
	if len(t.history) == 0 {
		t.history = []Period{{State: state, From: b.now}}
		return
	}
	previous := t.history[len(t.history)-1].State
	if previous == state {
		return
	}
	// Coming back from stale shows only when watching resumed, not when the session changed.
	period := Period{State: state, From: b.now, Witnessed: previous != SessionStale}
	t.history = append(slices.Clip(t.history[max(0, len(t.history)-periodsKept+1):]), period)
	t.flaps += countIf(endsInFall(t.history))
	if previous != SessionStale && state != SessionStale {
		b.noteSession(t, previous, state)
	}
}

// loading reports whether a database that sessions depend on is on its way.
func (b *Builder) loading() bool {
	awaited := func(link row.Link, part row.Part) bool {
		return (link.State == row.Connecting || link.State == row.Live) && !link.Loaded.Has(part)
	}
	return awaited(b.sources.NB, row.PartBFD) || awaited(b.sources.SB, row.PartHosting)
}

// disconnected names a database that was given, and is not connected now.
func (b *Builder) disconnected() string {
	switch {
	case b.sources.NB.State != row.Absent && !b.loaded.routers.current:
		return "the northbound database is not connected"
	case b.sources.SB.State != row.Absent && !b.loaded.routers.hosts:
		return "the southbound database is not connected"
	}
	return ""
}

// staleBecause says why nothing stands behind a session's status; it is empty if a running chassis does.
func (b *Builder) staleBecause(active text.Name, hosted Answer) string {
	switch {
	case b.disconnected() != "":
		return b.disconnected()
	case hosted == No && active != "":
		return "its chassis " + active.String() + " is not running"
	case hosted == No:
		return "no chassis hosts its port"
	case hosted == Unsure:
		return "without the southbound database, nothing shows that a chassis hosts its port"
	}
	return ""
}

func (b *Builder) sessionsOf(port string, router *Router, active text.Name, hosted Answer) []*Session {
	var sessions []*Session
	for _, t := range b.tracks.byPort[port] {
		if t.north == nil && t.south == nil {
			continue
		}
		peer, _ := parseAddress(t.peer)
		session := &Session{
			Ref:  Ref{Kind: KindSession, ID: api.ID(port + "/" + t.peer), Name: text.Name(t.peer)},
			Port: text.Name(port), Peer: peer, Chassis: active, Reported: b.reported(t), Timers: t.timers(), North: t.north, South: t.south,
			Foreign: foreignSession(router, port), Moved: t.moved, Unproven: b.state(t) == SessionUnproven,
		}
		if router != nil {
			session.Owner, session.RouterName = router.ID, router.Name
			if peer == (netip.Addr{}) {
				router.Unreadable = append(router.Unreadable, unreadable("the BFD peer", t.peer))
			}
		}
		if b.loading() {
			session.State, session.History = SessionUnknown, []Period{{State: SessionUnknown, From: b.now}}
		} else {
			session.State, session.Doubt = b.state(t), b.staleBecause(active, hosted)
			session.Withdrawn = b.disconnected() == "" && (session.Reported == SessionDown || session.Reported == SessionAdminDown)
			if session.Doubt != "" {
				session.State = SessionStale
			} else if session.Unproven {
				session.Doubt = unprovenBecause(session)
			}
			b.record(t, session.State)
			session.History, session.Flaps = t.history, t.flaps
		}
		sessions = append(sessions, session)
	}
	return sessions
}

func (t *track) timers() Timers {
	if t.south != nil {
		return Timers{t.south.MinTx, t.south.MinRx, t.south.Multiplier}
	}
	or := func(set *int, fallback int) int { return *cmp.Or(set, &fallback) }
	return Timers{or(t.north.MinTx, DefaultTimers.MinTx), or(t.north.MinRx, DefaultTimers.MinRx), or(t.north.Multiplier, DefaultTimers.Multiplier)}
}

func (b *Builder) deriveUnattached() []*Session {
	b.sweepTracks()
	if b.loading() {
		return nil
	}
	var sessions []*Session
	for _, port := range slices.Sorted(maps.Keys(b.tracks.strays)) {
		var active text.Name
		if binding := b.south.bindingByPort[port]; binding != nil {
			active = b.chassisName(binding.Chassis)
		}
		for _, session := range b.sessionsOf(port, nil, active, AnswerOf(active != "" && b.alive(active))) {
			if b.loaded.routers.current {
				session.Used = No
			}
			sessions = append(sessions, session)
		}
	}
	return sessions
}

func (b *Builder) sweepTracks() {
	if b.now.Sub(b.tracks.swept) < time.Minute {
		return
	}
	b.tracks.swept = b.now
	for t, since := range b.tracks.rowless {
		if b.now.Sub(since) > trackKept {
			delete(b.tracks.rowless, t)
			unlist(b.tracks.byPort, t.port, t)
		}
	}
}
