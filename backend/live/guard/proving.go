package guard

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"ovnsight/backend"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan/proof"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

const (
	// proofParts is what tells where each session runs, and whether a route depends on it.
	proofParts = row.PartBFD | row.PartGateways | row.PartHosting
	// proofPace is the pause between two looks at the sessions.
	proofPace = 500 * time.Millisecond
)

// sessionSource is what the proof of sessions needs of a cloud.
type sessionSource interface {
	Changed() <-chan struct{}
	Snapshot() *cloud.Snapshot
	Write(ctx context.Context, reason string, writes ...row.Write) error
}

// sessionGuard carries out a prover's decisions.
type sessionGuard struct {
	cloud   sessionSource
	prover  *prover
	log     *slog.Logger
	actions *prometheus.CounterVec
	// mustWake is whether a session has been restarted, and nb_cfg not advanced since.
	mustWake bool
}

// proveSessions has each BFD session that stays unproven prove itself, until ctx ends.
func (g *guard) proveSessions(ctx context.Context) {
	if !g.Demo && (g.Settings.SB.Source == "" || onFile(g.Settings.SB)) {
		g.Log.Info("not proving moved BFD sessions; that needs the southbound database: give --sb")
		return
	}
	s := &sessionGuard{cloud: g.cloud, prover: newProver(g.DryRun), log: g.Log, actions: g.metrics.countProofs()}
	if !g.Scope().Parts.Has(proofParts) {
		// With connections and a model of their own, neither the routers' rows nor a failover can hold up a restore.
		own, err := g.cloud.Beside(ctx, backend.Scope{Parts: proofParts})
		if err != nil {
			g.Log.Error("not proving moved BFD sessions", "error", text.Clean(err.Error()))
			return
		}
		defer own.Close()
		s.cloud = own
	} else {
		g.awaitParts(ctx, Parts, row.Connecting, row.Live)
	}
	var link row.Link
	for {
		changed, snapshot := s.cloud.Changed(), s.cloud.Snapshot()
		link = s.noteLink(link, snapshot.Sources.SB)
		s.step(ctx, snapshot, time.Now())
		if len(s.prover.doubtful) > 0 || s.mustWake {
			changed = nil
		}
		if !await(ctx, nil, time.Now().Add(proofPace)) || (changed != nil && !await(ctx, changed, time.Time{})) {
			return
		}
	}
}

func (s *sessionGuard) noteLink(was, link row.Link) row.Link {
	switch current := link.Current(row.PartHosting); {
	case current && !was.Current(row.PartHosting):
		s.log.Info("watching BFD sessions", "remote", text.Clean(link.Remote))
	case !current && link.Problem != "" && link.Problem != was.Problem:
		s.log.Warn("cannot watch BFD sessions; trying again", "error", text.Clean(link.Problem))
	}
	return link
}

func (s *sessionGuard) step(ctx context.Context, snapshot *cloud.Snapshot, now time.Time) {
	d := s.prover.decide(snapshot, now)
	for _, e := range d.events {
		s.report(ctx, e)
	}
	// Both would choose the same free ports from one snapshot, so the restarts wait for the next.
	if len(d.withdraw) > 0 {
		if s.write(ctx, d.withdraw, proof.Withdraw(snapshot, d.withdraw), now) {
			for _, session := range d.withdraw {
				s.prover.setDown(session)
				s.report(ctx, sessionEvent{action: withdrawn, session: session})
			}
		}
	} else if writes := proof.Restart(snapshot, d.restart); s.write(ctx, d.restart, writes, now) {
		for i, session := range d.restart {
			s.prover.restarted(session, writes[i].SourcePort, time.Now())
			s.report(ctx, sessionEvent{action: proving, session: session})
		}
	}
	if s.mustWake {
		s.mustWake = s.cloud.Write(ctx, "guard", row.AdvanceSequence{}) != nil
	}
}

// write reports whether the sessions were changed.
func (s *sessionGuard) write(ctx context.Context, sessions []*cloud.Session, writes []row.SetSession, now time.Time) bool {
	if len(writes) == 0 {
		return false
	}
	err := s.cloud.Write(ctx, "guard", proof.Transaction(writes)...)
	if err != nil && !errors.Is(err, backend.ErrChanged) && ctx.Err() == nil {
		for _, session := range sessions {
			if s.prover.refused(session, now) {
				s.report(ctx, sessionEvent{failed, session, err.Error()})
			}
		}
	}
	s.mustWake = s.mustWake || err == nil
	return err == nil
}

var sessionMessages = map[action]struct {
	level slog.Level
	text  string
}{
	proving:     {slog.LevelInfo, "restarted a BFD session that nothing has proven"},
	proven:      {slog.LevelInfo, "the BFD session came up"},
	withdrawn:   {slog.LevelWarn, "set a BFD session down, so that OVN withdraws its route; check the chassis's uplink"},
	wouldProve:  {slog.LevelWarn, "would restart a BFD session that nothing has proven"},
	cannotProve: {slog.LevelWarn, "cannot prove a BFD session; look at it on the peer"},
	failed:      {slog.LevelError, "the write to a BFD session failed, and will be tried again"},
}

func (s *sessionGuard) report(ctx context.Context, e sessionEvent) {
	s.actions.WithLabelValues(string(e.action)).Inc()
	attrs := []slog.Attr{
		slog.String("action", string(e.action)), slog.String("router", e.session.RouterName.String()), slog.String("port", e.session.Port.String()),
		slog.String("peer", e.session.Peer.String()), slog.String("chassis", e.session.Chassis.String()),
	}
	if e.action == failed {
		attrs = append(attrs, slog.String("error", text.Clean(e.reason)))
	} else if e.reason != "" {
		attrs = append(attrs, slog.String("reason", e.reason))
	}
	message := sessionMessages[e.action]
	s.log.LogAttrs(ctx, message.level, message.text, attrs...)
}

func (m *metrics) countProofs() *prometheus.CounterVec {
	counter := promauto.With(m.registry).NewCounterVec(prometheus.CounterOpts{
		Name: "ovnsight_guard_proofs_total", Help: "BFD sessions that the guard acted on, by action.",
	}, []string{"action"})
	for a := range sessionMessages {
		counter.WithLabelValues(string(a))
	}
	return counter
}
