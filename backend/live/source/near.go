package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"ovnsight/backend/disk/debuglog"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/build"
	"ovnsight/backend/model/near"
	"ovnsight/backend/model/plan"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

// neighbourhood stands between the databases and the builder. It holds rows back until all that they refer to has
// arrived too, so the builder never takes a row that was not fetched for one that is missing. Cloud.mu guards it.
type neighbourhood struct {
	survey *near.Survey
	// databases and links are by near.Side.
	databases [2]*ovn.Source
	links     [2]row.Link
	// news counts what has given the survey work. surveyed is how much of it the survey's last round knew of,
	// and released how much the builder has the result of.
	news, surveyed, released int
	// mayGiveUp is whether the whole cloud can still be loaded instead.
	mayGiveUp bool
	// wrong is why the subject's words do not name it, and lookupErr why Octavia could not be asked about them.
	wrong     *near.WordError
	lookupErr error
}

// open reports whether the builder has had rows.
func (n *neighbourhood) open() bool { return n.released > 0 }

// narrowParts is what a neighbourhood is followed through, whatever the scope.
const narrowParts = row.PartsNorth | row.PartsSouth

var taps = [...]func(Tap, row.Update, time.Time){near.North: Tap.North, near.South: Tap.South}

// narrows reports whether only a neighbourhood is to be fetched.
func (cfg Config) narrows() bool {
	nb, sb := cfg.Settings.NB.Source, cfg.Settings.SB.Source
	return cfg.Scope.About.Narrow() && cfg.Replay == nil && cfg.Tap == nil && nb != "" && !ovn.IsFile(nb) && (sb == "" || !ovn.IsFile(sb))
}

func (c *Cloud) watchNear() {
	ctx, stop := context.WithCancel(c.ctx)
	scope := c.config.Scope
	n := &neighbourhood{survey: near.NewSurvey(scope.About, scope.Parts), databases: [...]*ovn.Source{near.North: c.north, near.South: c.south}, news: 1, mayGiveUp: true}
	c.update(func() { c.near = n })
	for side, database := range n.databases {
		if database == nil {
			continue
		}
		logLink := c.linkLogger()
		deliver := func(update row.Update) {
			c.update(func() { c.hold(n, near.Side(side), update) })
			logLink(update.Link)
		}
		deliver(row.Update{Link: row.Link{State: row.Connecting, Since: time.Now()}})
		c.tasks.Go(func() { database.Run(ctx, deliver) })
	}
	c.tasks.Go(func() {
		defer stop()
		needsAll := c.gather(ctx, n)
		switch {
		case ctx.Err() != nil:
		case needsAll != "":
			c.loadAll(needsAll)
		default:
			c.keepComplete(ctx, n)
		}
	})
}

// hold passes a connection's trouble on at once, and leaves the rows to the survey.
func (c *Cloud) hold(n *neighbourhood, side near.Side, update row.Update) {
	if c.near != n {
		return
	}
	live, wasLive := update.Link.State == row.Live, n.links[side].State == row.Live
	if n.open() && live && !wasLive {
		n.survey.Retry() // the connection may have missed a request, and the selected rows a change
	}
	ready := n.survey.Apply(side, update.Changes)
	n.links[side] = update.Link
	n.news++
	switch {
	case len(ready.LoadBalancers) > 0:
		c.tell(taps[side], row.Update{Link: c.builder.Sources().NB, Changes: ready}, time.Now())
	case update.Link.State == row.Connecting || (n.open() && !live):
		c.tell(taps[side], row.Update{Link: update.Link}, time.Now())
	}
}

// release gives the builder a complete neighbourhood. The caller holds c.mu.
func (c *Cloud) release(n *neighbourhood) {
	c.builder.Confine(n.survey.Objects())
	changes, more := n.survey.Release()
	now := time.Now()
	for side, link := range n.links {
		c.tell(taps[side], row.Update{Link: link, Changes: changes[side]}, now)
	}
	n.released, n.mayGiveUp = n.surveyed, false
	if more {
		n.news++
	}
}

// gather fetches the neighbourhood and releases it, or says why only the whole cloud will do.
func (c *Cloud) gather(ctx context.Context, n *neighbourhood) (needsAll string) {
	parts := c.config.Scope.Parts | narrowParts
	c.awaitLocked(ctx, func() bool {
		return !loading(n.links[near.North], parts&^row.PartsSouth) && !loading(n.links[near.South], parts&row.PartsSouth)
	})
	// OVN's rows and OpenStack's records are fetched side by side, and then the rows that only the records lead to.
	err := c.completePatiently(ctx, n, func() {})
	verdict := near.Verdict{Again: true}
	for verdict.Again && (err == nil || errors.Is(err, errLarge)) {
		c.recall(ctx, n)
		err = c.completePatiently(ctx, n, func() {})
		if err == nil || errors.Is(err, errLarge) {
			verdict, err = n.survey.Verdict(c.trialSnapshot(n)), nil
		}
	}
	live := c.config.Scope.About.Live() && verdict.Wrong == nil
	if err == nil && verdict.NeedsAll == "" && live {
		c.update(n.follow)
		err = c.completePatiently(ctx, n, func() { c.release(n) })
	}
	switch {
	case err != nil:
		return err.Error()
	case verdict.NeedsAll == "" && !live:
		c.update(func() {
			n.wrong = verdict.Wrong
			c.release(n)
		})
	}
	return verdict.NeedsAll
}

// trialSnapshot derives the neighbourhood apart from the builder, which must not have its rows if they will not do.
func (c *Cloud) trialSnapshot(n *neighbourhood) *cloud.Snapshot {
	c.mu.Lock()
	records, objects, rows, links := c.builder.Records(), n.survey.Objects(), n.survey.Rows(), n.links
	c.mu.Unlock()
	trial, now := build.New(), time.Now()
	trial.Restore(records, false)
	trial.Confine(objects)
	for side, link := range links {
		taps[side](trial, row.Update{Link: link, Changes: rows[side]}, now)
	}
	return trial.Snapshot(now)
}

// keepComplete works on all news until ctx ends.
func (c *Cloud) keepComplete(ctx context.Context, n *neighbourhood) {
	for c.awaitLocked(ctx, func() bool { return n.released < n.news && n.wrong == nil && n.links[near.North].State == row.Live }) {
		if err := c.complete(ctx, n, func() { c.release(n) }); err != nil {
			c.update(n.survey.Retry)
			pause(ctx, settleTick)
		}
	}
}

// completePatiently waits for a connection that was lost or fell silent, and goes on. The alternative is to load the
// whole cloud, which is the last thing that a busy server needs.
func (c *Cloud) completePatiently(ctx context.Context, n *neighbourhood, done func()) error {
	const retries, longestWait = 2, 10 * time.Second
	err := c.complete(ctx, n, done)
	for range retries {
		var failed bool
		c.update(func() { failed = n.links[near.North].State == row.Failed })
		if err == nil || errors.Is(err, errLarge) || failed {
			break
		}
		waitCtx, cancel := context.WithTimeout(ctx, min(longestWait, c.config.Patience))
		back := pause(waitCtx, settleTick) && c.awaitLocked(waitCtx, func() bool { return n.links[near.North].State != row.Stale })
		cancel()
		if !back {
			break
		}
		c.update(n.survey.Retry)
		err = c.complete(ctx, n, done)
	}
	return err
}

var errLarge = errors.New("the neighbourhood is much of the cloud")

// complete fetches until nothing is lacking, and then calls done under the lock.
func (c *Cloud) complete(ctx context.Context, n *neighbourhood, done func()) error {
	for {
		var needs near.Needs
		var large, southDown bool
		c.update(func() {
			// A monitor's conditions are kept for when the database is back, and a select is not.
			southDown = n.links[near.South].State != row.Live
			if southDown {
				n.survey.Follow(near.South)
			}
			needs, n.surveyed = n.survey.Next(), n.news
			large = n.mayGiveUp && n.survey.Large()
			if needs.None() {
				done()
			}
		})
		switch {
		case needs.None():
			return nil
		case large:
			return errLarge
		}
		var sides errgroup.Group
		sides.Go(func() error { return c.fetch(ctx, n, near.North, needs[near.North], false) })
		sides.Go(func() error { return c.fetch(ctx, n, near.South, needs[near.South], southDown) })
		if err := sides.Wait(); err != nil {
			return err
		}
	}
}

// fetch sends one request. A database that is down answers nothing, and so does not hold up the other's rows.
func (c *Cloud) fetch(ctx context.Context, n *neighbourhood, side near.Side, request near.Request, down bool) error {
	database, results := n.databases[side], make([]row.Selection, len(request.Transactions))
	var calls errgroup.Group
	if database != nil {
		calls.Go(func() error { return database.Widen(ctx, request.Monitor) })
	}
	for i, queries := range request.Transactions {
		if down {
			results[i].Answers = make([]row.Answer, len(queries))
			continue
		}
		calls.Go(func() (err error) {
			results[i], err = database.Select(ctx, queries...)
			return err
		})
	}
	if err := calls.Wait(); err != nil && !down {
		return err
	}
	c.update(func() { n.survey.Fetched(side, request, results) })
	return nil
}

// recall tells the survey of OpenStack's names. Where load balancers are not listed, Octavia is asked for those named.
func (c *Cloud) recall(ctx context.Context, n *neighbourhood) {
	var words []string
	var anyPrefix bool
	c.awaitLocked(ctx, func() bool {
		words, anyPrefix = n.survey.BalancerWords()
		return c.builder.Sources().API.State != row.Connecting
	})
	if anyPrefix {
		words = []string{everyBalancer}
	}
	if client := c.api(); client != nil && !c.config.Scope.Balancers {
		var lookups sync.WaitGroup
		failures := make([]error, len(words))
		for i, word := range words {
			lookups.Go(func() { _, failures[i] = c.readBalancersNamed(ctx, client, word) })
		}
		lookups.Wait()
		c.update(func() { n.lookupErr = cmp.Or(n.lookupErr, cmp.Or(failures...)) })
	}
	c.update(func() {
		n.survey.Recall(c.builder.Records())
		n.survey.Refresh()
	})
}

// awaitLocked waits for a condition that is tested under the lock, and reports false if ctx ends first.
func (c *Cloud) awaitLocked(ctx context.Context, ready func() bool) bool {
	err := c.await(ctx, func(cloud.Sources) bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return ready()
	})
	return err == nil && ctx.Err() == nil
}

// resurvey tells the neighbourhood something, if there is one, and waits until the builder has the result.
// tell reports whether there is anything to wait for.
func (c *Cloud) resurvey(ctx context.Context, tell func(*neighbourhood) bool) (told bool) {
	var n *neighbourhood
	var news int
	c.update(func() {
		n = c.near
		told = n != nil && n.open() && n.wrong == nil && tell(n)
		if told {
			n.news++
			news = n.news
		}
	})
	if told {
		ctx, cancel := context.WithTimeout(ctx, c.config.Patience)
		defer cancel()
		c.awaitLocked(ctx, func() bool { return n.released >= news || n.links[near.North].State != row.Live })
	}
	return told
}

func (n *neighbourhood) follow() {
	n.mayGiveUp = false
	n.survey.Follow(near.North)
	n.survey.Follow(near.South)
}

// refreshNear waits until the builder has a neighbourhood that is no older than the call.
func (c *Cloud) refreshNear(ctx context.Context) {
	c.resurvey(ctx, func(n *neighbourhood) bool { n.survey.Refresh(); return true })
}

// followNear keeps a neighbourhood current from now on, for a command that has to wait for a change.
func (c *Cloud) followNear(ctx context.Context) {
	c.resurvey(ctx, func(n *neighbourhood) bool { n.follow(); return true })
}

// LoadNetworksOf loads the networks that a plan's calls bring in, and reports whether any was not loaded yet.
func (c *Cloud) LoadNetworksOf(ctx context.Context, p *plan.Plan) bool {
	return c.resurvey(ctx, func(n *neighbourhood) bool { return n.survey.Include(p) })
}

// wrongWords says why the scope's subject names nothing, if the load has shown that.
func (c *Cloud) wrongWords(sourceErr error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.near == nil || c.near.wrong == nil {
		return sourceErr
	}
	// A word may be unknown only because its source is.
	if failure := cmp.Or(sourceErr, c.near.lookupErr); failure != nil {
		return fmt.Errorf("%s; %w", failure.Error(), c.near.wrong)
	}
	return c.near.wrong
}

// loadAll gives up a neighbourhood of which the builder has had no rows.
func (c *Cloud) loadAll(reason string) {
	debuglog.From(c.ctx).Info("loading the whole cloud", "because", reason)
	c.update(func() {
		c.near = nil
		_ = c.openDatabases(false) // the settings have passed this once already
	})
	c.watch(c.south, Tap.South)
	c.watch(c.north, Tap.North)
}
