package ovn

import (
	"context"
	"errors"
	"net"
	"slices"
	"time"

	"ovnsight/ovn/row"
)

// session is one connection to one server.
type session struct {
	source   *Source
	remote   remote
	conn     *conn
	schema   schema
	firstRTT time.Duration
	members  *tableOf[member]

	// source.mu guards the rest.
	member   member
	monitors []*monitor
	awaited  []*monitor // those whose dump is not in yet
	fresh    row.Part   // the parts that this connection has loaded
	silent   bool
	rtt      time.Duration
}

func newSession(s *Source, r remote, stream net.Conn) *session {
	n := &session{source: s, remote: r, members: newTable[member]("Database", 0, nil)}
	n.conn = newConn(stream, n.notified)
	return n
}

func (n *session) self() member {
	n.source.mu.Lock()
	defer n.source.mu.Unlock()
	return n.member
}

func (n *session) loading() bool {
	n.source.mu.Lock()
	defer n.source.mu.Unlock()
	return len(n.awaited) > 0
}

// load asks for every part at once. The server answers one after the other, and each is delivered when it is in.
func (n *session) load(ctx context.Context) error {
	var monitors []*monitor
	n.report(nil, func() {
		s := n.source
		// A reload is of no use until it is whole, so it takes the way that is cheaper for the server.
		monitors = s.replica.monitors(s.config.Together || s.link.Loaded == s.config.parts())
		s.session = n
		n.monitors, n.awaited, n.rtt = monitors, slices.Clone(monitors), n.firstRTT
	})
	var calls []*call
	for _, m := range monitors {
		request, err := n.open(ctx, m)
		if err != nil {
			return err
		}
		calls = append(calls, request)
	}
	for _, request := range calls {
		if err := n.conn.await(ctx, request); err != nil {
			return err
		}
	}
	return nil
}

func (n *session) open(ctx context.Context, m *monitor) (*call, error) {
	if n.source.config.Narrow {
		return n.openNarrow(ctx, m)
	}
	return n.conn.send(ctx, "monitor_cond", func(d *decoder) error { return n.readDump(d, m) },
		n.source.config.Database.facts().schema, m.id, m.requests(&n.schema))
}

func (n *session) readDump(d *decoder, m *monitor) error {
	if err := m.stageDump(d); err != nil {
		return err
	}
	n.dumped(m)
	return nil
}

// dumped commits the parts that are whole, now that a monitor's first rows are in.
func (n *session) dumped(m *monitor) {
	n.source.mu.Lock()
	n.awaited = slices.DeleteFunc(n.awaited, func(other *monitor) bool { return other == m })
	whole := m.parts
	for _, other := range n.awaited {
		whole &^= other.parts
	}
	n.source.mu.Unlock()
	if whole != 0 {
		var changes row.Changes
		n.source.replica.commit(whole, &changes)
		n.report(&changes, func() { n.fresh, n.silent = n.fresh|whole, false })
	}
}

var errCanceled = errors.New("the server replaced the database, as it does for a new schema")

func (n *session) notified(method string, d *decoder) error {
	switch method {
	case "monitor_canceled":
		return errCanceled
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
	monitors, fresh := n.monitors, n.fresh
	n.source.mu.Unlock()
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

// report changes the session's state, and tells the consumer what follows from it if the session is the one in use.
func (n *session) report(changes *row.Changes, change func()) {
	s := n.source
	s.mu.Lock()
	defer s.mu.Unlock()
	if change(); s.session != n {
		return
	}
	if n.fresh != 0 && !n.member.Cluster.IsZero() {
		s.newest[n.member.Cluster] = max(s.newest[n.member.Cluster], n.member.Index)
	}
	link := s.link
	link.Loaded |= n.fresh
	link.Remote, link.Role, link.RTT = n.remote.String(), n.member.role(), n.rtt
	link.Schema, link.SessionChassis = printable(n.schema.Version), n.schema.hasSessionChassis()
	link.State, link.Problem = n.condition(link.Loaded)
	s.publish(link, changes)
}

func (n *session) condition(loaded row.Part) (state row.LinkState, problem string) {
	cutOff := n.member.cutOff()
	switch {
	case loaded == 0 && len(n.awaited) > 0:
		return row.Connecting, ""
	case n.silent:
		return row.Stale, n.remote.String() + ": " + silence(n.source.timing.Silence).Error()
	case cutOff != nil:
		return row.Stale, n.remote.String() + ": " + cutOff.Error()
	case !n.fresh.Has(loaded):
		return row.Stale, n.remote.String() + ": connected again; loading what changed meanwhile"
	}
	return row.Live, ""
}
