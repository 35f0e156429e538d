package ovn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/ovn-org/libovsdb/ovsdb"

	"ovnsight/ovn/row"
)

const (
	serverDatabase = "_Server"
	memberMonitor  = "ovnsight-server"

	modelClustered = string(row.Clustered)
	modelRelay     = string(row.Relay)
)

// member is what a server says of its own copy of the database, in the Database table of _Server.
type member struct {
	row.Meta
	Name      string   `ovsdb:"name"`
	Model     string   `ovsdb:"model"`
	Connected bool     `ovsdb:"connected"`
	Leader    bool     `ovsdb:"leader"`
	Cluster   row.UUID `ovsdb:"cid"`
	Server    row.UUID `ovsdb:"sid"`
	Index     int      `ovsdb:"index"`
}

func (m member) role() string {
	return row.Server{Answers: true, Model: row.Model(printable(m.Model)), Leader: m.Leader}.Role()
}

// cutOff explains why the server's copy may be out of date, or returns nil.
func (m member) cutOff() *Failure {
	switch {
	case m.Connected || m.Model == "":
		return nil
	case m.Model == modelRelay:
		return fail(StageCluster, "check the server that it relays", "this relay is cut off from its source")
	}
	return fail(StageCluster, "check the other members with `ovn-appctl cluster/status`", "this member is cut off from its cluster")
}

// connect dials a remote and makes sure that it serves our database. The session has asked for no rows yet.
func (s *Source) connect(ctx context.Context, r remote) (*session, *Failure) {
	stream, certificates, err := s.dial(ctx, r)
	if err != nil {
		return nil, asFailure(err, StageDial, "")
	}
	n := newSession(s, r, stream)
	n.certificates = certificates
	ctx, cancel := context.WithTimeoutCause(ctx, s.silenceLimit(), fail(StageProtocol,
		"check that this is ovsdb-server's client port, and that the server is not overloaded",
		"connected, but no OVSDB answer came within %v", s.silenceLimit()))
	defer cancel()
	if err := n.greet(ctx); err != nil {
		n.conn.close()
		failure := explainGreeting(err, r, s.config.Database)
		if failure.Stage == StageCluster {
			failure.said = n.status()
		}
		return nil, failure
	}
	return n, nil
}

func explainGreeting(err error, r remote, db Database) *Failure {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure
	}
	port := fmt.Sprintf("check the port (%s is usual)", db.facts().port)
	_, syntax := errors.AsType[*jsontext.SyntacticError](err)
	_, shape := errors.AsType[mismatch](err)
	switch {
	case isAlert(err):
		return refusedCertificate(err)
	case r.method == "tcp":
		port += ", and write ssl: if the server uses TLS"
	case r.method == "unix":
		port = "check the path: it should end in " + db.facts().socket
	default:
		port += ", and that the server trusts the CA of our certificate"
	}
	if shape || errors.Is(err, errNotRPC) || syntax && !errors.Is(err, io.ErrUnexpectedEOF) {
		return fail(StageProtocol, port, "what answers there does not speak OVSDB")
	}
	if refused, ok := errors.AsType[refusal](err); ok {
		return fail(StageProtocol, port, "what answers there is not an OVSDB server: %.200v", refused)
	}
	return fail(StageProtocol, port, "the server hung up without an OVSDB answer")
}

func (n *session) greet(ctx context.Context) error {
	var names []string
	asked := time.Now()
	if err := n.conn.roundTrip(ctx, "list_dbs", func(d *decoder) error { return d.unmarshal(&names) }); err != nil {
		return err
	}
	n.firstRTT = time.Since(asked)
	db := n.source.config.Database
	var memberReply *call
	if slices.Contains(names, serverDatabase) {
		var err error
		memberReply, err = n.watchMember(ctx)
		if err != nil {
			return err
		}
	} else if !slices.Contains(names, db.facts().schema) {
		return wrongDatabase(db, names)
	}
	err := n.conn.roundTrip(ctx, "get_schema", func(d *decoder) error { return d.unmarshal(&n.schema) }, db.facts().schema)
	if memberReply != nil {
		if err := n.conn.await(ctx, memberReply); err != nil {
			return err
		}
	}
	status := n.status()
	if status.Name == "" && !slices.Contains(names, db.facts().schema) {
		return wrongDatabase(db, names)
	}
	if refused, ok := errors.AsType[refusal](err); ok {
		if cutOff := status.cutOff(); cutOff != nil {
			return fail(StageCluster, cutOff.Cure, "%s, and has no data yet", cutOff.Cause)
		}
		return fail(StageDatabase, "see the server's log", "the database is not available: %.200v", refused)
	}
	if err != nil {
		return err
	}
	return n.source.checkCluster(status)
}

func wrongDatabase(db Database, names []string) *Failure {
	want, other := db.facts(), db.other().facts()
	if slices.Contains(names, other.schema) {
		return fail(StageDatabase, "are --nb and --sb swapped?", "this is the %s database, not the %s one", other.long, want.long)
	}
	return fail(StageDatabase, fmt.Sprintf("check the address (port %s or %s is usual)", want.port, want.socket),
		"this server has no %s database, only %.200q", want.schema, strings.Join(names, ", "))
}

// watchMember follows the server's row in _Server for as long as the connection lasts.
func (n *session) watchMember(ctx context.Context) (*call, error) {
	// With this, the server says that a schema changed, where it would just hang up.
	if _, err := n.conn.send(ctx, "set_db_change_aware", nil, true); err != nil {
		return nil, err
	}
	if _, err := n.conn.send(ctx, "get_server_id", func(d *decoder) error { return d.unmarshal(&n.serverID) }); err != nil {
		return nil, err
	}
	request := map[string]ovsdb.MonitorRequest{"Database": {
		Columns: []string{"name", "model", "connected", "leader", "cid", "sid", "index"},
	}}
	return n.conn.send(ctx, "monitor_cond", n.readMembers, serverDatabase, memberMonitor, request)
}

func (n *session) readMembers(d *decoder) error {
	if err := (&monitor{tables: replica{n.members}}).stageUpdates(d); err != nil {
		return err
	}
	n.members.commit(nil)
	for _, m := range n.members.rows {
		if m.Name == n.source.config.Database.facts().schema {
			n.report(nil, func() {
				if !n.member.Connected {
					n.connectedSince = time.Now()
				}
				was := n.member
				n.member, was.Index = *m, m.Index
				if was != *m {
					n.source.publishHealth()
				}
			})
		}
	}
	return nil
}

// checkCluster refuses a member of another cluster.
func (s *Source) checkCluster(m member) error {
	if want := s.list.cluster; !want.IsZero() && m.Cluster != want && m.Model != modelRelay {
		if m.Cluster.IsZero() {
			return fail(StageCluster, "correct the address, or leave out cid:", "this server is not a member of cluster %s", want)
		}
		return fail(StageCluster, "correct the address or the cid:", "this server is in cluster %s, not %s", m.Cluster, want)
	}
	return nil
}
