// Package guard keeps ip_port_mappings right while others edit load balancers, from the northbound database alone.
//
// It restores a required mapping at once where two or more members share the address, and otherwise only if it is
// still required after a brief wait, since the provider deletes a mapping just before it removes the member.
// It removes nothing but what it restored itself, once that is surplus. Every write is guarded by the row that it was
// derived from, so any number of guards can run at once.
package guard

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"ovnsight/backend"
	"ovnsight/backend/disk/config"
	"ovnsight/backend/disk/history"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

// writesAtOnce keeps a long catch-up from costing a round trip for each row.
const writesAtOnce = 32

// Options say how to guard.
type Options struct {
	// Settings are those that the Backend is opened with.
	Settings config.Settings
	DryRun   bool
	// Demo is whether the built-in cloud, which has an API, takes the place of the settings' sources.
	Demo bool
	Log  *slog.Logger
	// Metrics is where to serve Prometheus metrics; nil serves none.
	Metrics net.Listener
	// Recorder, if set, keeps the history from Tape, which the Backend is opened with.
	Recorder *history.Recorder
	Tape     *history.Tape
}

// Scope is what a Backend has to load for a guard with these options.
func (o Options) Scope() backend.Scope {
	scope := backend.Scope{Parts: Parts, WatchHosts: true}
	if o.Metrics != nil || o.Recorder != nil {
		scope.Parts = row.PartsNorth | row.PartsSouth
	}
	if o.Recorder != nil {
		if o.Settings.Cloud != nil || o.Demo { // the model tells whose records to read again
			scope = backend.Everything
		}
		scope.Tapped, scope.Follow = history.Parts&^scope.Parts, true
	}
	return scope
}

// Check refuses settings under which a guard would run and protect nothing.
func (o Options) Check() error {
	switch {
	case o.Metrics != nil && (onFile(o.Settings.NB) || onFile(o.Settings.SB)):
		return errors.New("metrics from a database file would never change; give the servers' addresses, or leave out --metrics")
	case o.DryRun:
		return nil
	case onFile(o.Settings.NB):
		return errors.New("guard cannot write to a database file; give --nb the server's address, or add --dry-run")
	case o.Settings.ReadOnly:
		return errors.New("guard has to write, but ovnsight is read-only; add --dry-run to only report")
	}
	return nil
}

func onFile(database config.Database) bool {
	return database.Source != "" && ovn.IsFile(database.Source)
}

type guard struct {
	Options
	cloud   *backend.Backend
	keeper  *keeper
	metrics *metrics
	// links holds the last reported condition of each database.
	links map[string]row.Link
}

// Run guards until ctx ends, through any failure of a connection. A database file is judged once.
func Run(ctx context.Context, b *backend.Backend, options Options) error {
	g := &guard{
		Options: options, cloud: b, keeper: newKeeper(options.DryRun), metrics: newMetrics(options.DryRun, b.Latest), links: map[string]row.Link{},
	}
	if onFile(options.Settings.NB) {
		snapshot, err := b.Load(ctx)
		if err == nil {
			g.step(ctx, snapshot)
		}
		return err
	}
	queue := startLogQueue(options.Log.Handler())
	defer queue.stop()
	g.Log = queue.logger()
	g.metrics.countDropped(queue)
	var tasks sync.WaitGroup
	defer tasks.Wait()
	if g.Metrics != nil {
		g.Log.Info("serving metrics", "url", "http://"+g.Metrics.Addr().String()+metricsPath)
		tasks.Go(func() {
			g.awaitParts(ctx, row.PartsNorth, row.Connecting, row.Live)
			b.Watch(judgePace)
		})
		tasks.Go(func() { g.logLag(ctx) })
		tasks.Go(func() { g.metrics.serve(ctx, g.Metrics, g.Log) })
	}
	tasks.Go(func() { g.proveSessions(ctx) })
	if g.Recorder != nil {
		tasks.Go(func() { g.record(ctx) })
	}
	for ctx.Err() == nil {
		g.follow(ctx, false)
		// A change in another source's condition makes every object stale, and no restore may wait until all have been
		// joined again. While the northbound rows themselves load, nothing can be decided before then.
		unhurry := b.Hurry()
		g.follow(ctx, true)
		unhurry()
	}
	g.Log.Info("stopped")
	return nil
}

// follow acts on each snapshot for as long as the northbound rows are current, or are not.
func (g *guard) follow(ctx context.Context, current bool) {
	for {
		g.awaitParts(ctx, Parts, row.Live)
		changed, snapshot := g.cloud.ChangedNorth(), g.cloud.Snapshot()
		wakeAt := g.step(ctx, snapshot)
		if snapshot.Sources.NB.Current(Parts) != current || !await(ctx, changed, wakeAt) {
			return
		}
	}
}

// awaitParts waits while the northbound link is in one of some states, and lacks parts. A snapshot after each part
// would join every object again, and leave gaps in memory that are never given back.
func (g *guard) awaitParts(ctx context.Context, parts row.Part, states ...row.LinkState) {
	for {
		changed, nb := g.cloud.ChangedNorth(), g.cloud.Sources().NB
		if nb.Loaded.Has(parts) || !slices.Contains(states, nb.State) || !await(ctx, changed, time.Time{}) {
			return
		}
	}
}

// await reports false if ctx ended.
func await(ctx context.Context, changed <-chan struct{}, wakeAt time.Time) bool {
	var wake <-chan time.Time
	if !wakeAt.IsZero() {
		wake = time.After(time.Until(wakeAt))
	}
	select {
	case <-changed:
	case <-wake:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// step acts on one snapshot, and returns when to look again although nothing has changed.
func (g *guard) step(ctx context.Context, snapshot *cloud.Snapshot) time.Time {
	g.noteLink(northbound, snapshot.Sources.NB, Parts, snapshot)
	g.noteLink(southbound, snapshot.Sources.SB, row.PartsSouth, snapshot)
	d := g.keeper.decide(snapshot, time.Now())
	outcomes := make([]error, len(d.repairs))
	var writes errgroup.Group
	writes.SetLimit(writesAtOnce)
	for i, r := range d.repairs {
		writes.Go(func() error {
			outcomes[i] = g.cloud.Write(ctx, "guard", r.write)
			return nil
		})
	}
	_ = writes.Wait()
	now, events := time.Now(), d.events
	for i, r := range d.repairs {
		if outcomes[i] == nil || ctx.Err() == nil {
			events = append(events, g.keeper.noteOutcome(r, outcomes[i], now)...)
		}
	}
	for _, e := range events {
		g.metrics.count(e.action)
		e.log(ctx, g.Log, now)
	}
	if g.Metrics != nil {
		g.metrics.setLeftWrong(g.keeper.leftWrong)
	}
	return d.wakeAt
}

// noteLink logs a database's coming and going, and each new cause of a failure.
func (g *guard) noteLink(database string, link row.Link, parts row.Part, snapshot *cloud.Snapshot) {
	if link.State == row.Absent {
		return
	}
	was := g.links[database]
	g.links[database] = link
	current, wasCurrent := link.Current(parts), was.Current(parts)
	g.metrics.setLink(database, current, wasCurrent, link.RTT)
	log := func() *slog.Logger { return g.Log.With("database", database) }
	switch {
	case current && !wasCurrent && database == northbound:
		log().Info("guarding", "remote", text.Clean(link.Remote), "load_balancers", len(snapshot.Balancers), "dry_run", g.DryRun)
	case current && !wasCurrent:
		log().Info("connected", "remote", text.Clean(link.Remote))
	case !current && link.Problem != "" && link.Problem != was.Problem:
		log().Warn("not connected; trying again", "error", text.Clean(link.Problem))
	}
	if link.State == row.File && link.Problem != "" {
		log().Warn("the file was read only in part", "error", text.Clean(link.Problem))
	}
}
