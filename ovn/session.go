package ovn

import (
	"errors"
	"net"
	"slices"
	"time"

	"ovnsight/ovn/row"
)

// session is one connection to one server. Only the session in use loads rows.
type session struct {
	source   *Source
	remote   remote
	conn     *conn
	opened   time.Time
	schema   schema
	serverID string // tells one server that is listed under two names from two servers
	firstRTT time.Duration

	// These belong to the goroutine that decodes.
	members  *tableOf[member]
	answered int // how many of the load's requests have succeeded

	// source.mu guards the rest.
	member         member
	connectedSince time.Time // since when the server has said that it is in touch with its cluster
	monitors       []*monitor
	readers        map[string]reader
	fresh          row.Part // the parts that this connection has loaded
	silent         bool
	foreign        bool // whether it is outside the cluster that the other listed servers are in
	compared       bool // whether watchLag has given its first verdict
	certificates   []row.Certificate
	rtt            time.Duration
	granted        map[string]bool // by the name of a lock that is being waited for
	lag
}

func newSession(s *Source, r remote, stream net.Conn) *session {
	n := &session{
		source: s, remote: r, opened: time.Now(), serverID: r.String(),
		members: newTable[member]("Database", 0, nil), readers: map[string]reader{}, granted: map[string]bool{},
	}
	n.conn = newConn(stream, n.notified)
	return n
}

func (n *session) status() member {
	n.source.mu.Lock()
	defer n.source.mu.Unlock()
	return n.member
}

func (n *session) loading() bool {
	n.source.mu.Lock()
	defer n.source.mu.Unlock()
	return n.loadingLocked()
}

func (n *session) loadingLocked() bool {
	return n.monitors != nil && !n.fresh.Has(n.source.config.parts())
}

var errCanceled = errors.New("the server replaced the database, as it does for a new schema")

func (n *session) notified(method string, d *decoder) error {
	switch method {
	case "monitor_canceled":
		return errCanceled
	case "locked":
		return n.readGrant(d)
	case "update2":
	default:
		return d.SkipValue()
	}
	if err := d.token('['); err != nil {
		return err
	}
	id, err := d.text()
	if err != nil {
		return err
	}
	if err := n.readUpdate(d, id); err != nil {
		return err
	}
	return d.token(']')
}

func (n *session) readUpdate(d *decoder, id string) error {
	if id == memberMonitor {
		return n.readMembers(d)
	}
	n.source.mu.Lock()
	monitors, fresh, piece := n.monitors, n.fresh, n.readers[id]
	n.source.mu.Unlock()
	if piece.monitor != nil && piece.request == n.answered {
		return piece.monitor.stagePiece(d)
	}
	at := slices.IndexFunc(monitors, func(m *monitor) bool { return m.id == id })
	if at < 0 {
		return d.SkipValue()
	}
	if err := monitors[at].stageUpdates(d); err != nil {
		return err
	}
	var changes row.Changes
	if monitors[at].tables.commit(fresh, &changes) {
		n.report(&changes, func() {})
	}
	return nil
}

// report changes the session's state. If the session is in use, it also publishes the link's new state with the changes.
func (n *session) report(changes *row.Changes, change func()) {
	s := n.source
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.wake()
	if s.session != n {
		return
	}
	if cluster := n.member.Cluster; n.fresh != 0 && n.member.Connected {
		s.newest[cluster] = logPosition{max(n.member.Index, s.newest[cluster].index), time.Now()}
	}
	link := s.link
	n.noteUnheard(&link)
	link.Loaded |= n.fresh
	link.Remote, link.Role, link.RTT = n.remote.String(), n.member.role(), n.rtt
	link.Schema, link.SessionChassis = printable(n.schema.Version), n.schema.hasSessionChassis()
	link.State, link.Problem = n.linkState(link.Loaded)
	s.publish(link, changes)
}

func (n *session) linkState(loaded row.Part) (state row.LinkState, problem string) {
	outdated := n.outdated()
	switch {
	case loaded == 0:
		return row.Connecting, ""
	case n.silent:
		return row.Stale, n.remote.String() + ": " + silence(n.source.timing.Silence).Error()
	case outdated != nil:
		return row.Stale, n.remote.String() + ": " + outdated.Error()
	case !n.fresh.Has(loaded):
		return row.Stale, n.remote.String() + ": connected again; loading what changed meanwhile"
	}
	return row.Live, ""
}

var errForeign = fail(StageCluster, "list the members of one cluster", "this server is not in the cluster that the other listed servers are in")

// outdated explains why the server's copy of the database may lack changes, or returns nil. The caller holds source.mu.
func (n *session) outdated() *Failure {
	if n.foreign {
		return errForeign
	}
	if cutOff := n.member.cutOff(); cutOff != nil || !n.behind {
		return cutOff
	}
	return errBehind
}
