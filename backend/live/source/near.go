package source

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"ovnsight/backend/disk/debuglog"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/near"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

// neighbourhood stands between narrow monitors and the builder. It holds rows back until all that they refer to has
// arrived too, so the builder never takes a row that was not fetched for one that is missing. Cloud.mu guards it.
type neighbourhood struct {
	survey *near.Survey
	// links holds each database's latest condition, and held the rows that the builder has yet to get.
	links [2]row.Link
	held  [2][]row.Changes
	// behind is whether the survey has news to work on. open is whether the builder has had rows.
	behind, open bool
	stop         context.CancelFunc
}

// narrowParts is what a neighbourhood is followed through, whatever the scope.
const narrowParts = row.PartsNorth | row.PartsSouth

var taps = [...]func(Tap, row.Update, time.Time){ovn.North: Tap.North, ovn.South: Tap.South}

// narrows reports whether only a neighbourhood is to be fetched.
func (cfg Config) narrows() bool {
	nb, sb := cfg.Settings.NB.Source, cfg.Settings.SB.Source
	return cfg.Scope.Near != nil && cfg.Scope.Near.Fit() && cfg.Replay == nil && cfg.Tap == nil &&
		nb != "" && !ovn.IsFile(nb) && (sb == "" || !ovn.IsFile(sb))
}

func (c *Cloud) watchNear() {
	ctx, stop := context.WithCancel(c.ctx)
	n := &neighbourhood{survey: near.NewSurvey(*c.config.Scope.Near), behind: true, stop: stop}
	databases := [...]*ovn.Source{ovn.North: c.north, ovn.South: c.south}
	c.update(func() { c.near = n })
	for side, database := range databases {
		if database == nil {
			continue
		}
		logLink := c.linkLogger()
		deliver := func(update row.Update) {
			c.update(func() { c.hold(n, side, update) })
			logLink(update.Link)
		}
		deliver(row.Update{Link: row.Link{State: row.Connecting, Since: time.Now()}})
		c.tasks.Go(func() { database.Run(ctx, deliver) })
	}
	c.tasks.Go(func() {
		if shortfall := c.survey(ctx, n, databases); shortfall != "" && ctx.Err() == nil {
			c.loadAll(shortfall)
		}
	})
}

// hold passes trouble on at once, and keeps everything else for release.
func (c *Cloud) hold(n *neighbourhood, side int, update row.Update) {
	if c.near != n {
		return
	}
	if n.open && update.Link.State == row.Live && n.links[side].State != row.Live {
		n.survey.Again() // the connection may have missed a request
	}
	n.survey.Apply(update.Changes)
	n.links[side], n.held[side], n.behind = update.Link, append(n.held[side], update.Changes), true
	if update.Link.State == row.Connecting || (n.open && update.Link.State != row.Live) {
		c.tell(taps[side], row.Update{Link: update.Link}, time.Now())
	}
}

func (c *Cloud) release(n *neighbourhood) {
	now, sources := time.Now(), c.builder.Sources()
	c.builder.Confine(n.survey.Objects())
	for side, was := range []row.Link{sources.NB, sources.SB} {
		for _, changes := range n.held[side] {
			c.tell(taps[side], row.Update{Link: was, Changes: changes}, now)
		}
		c.tell(taps[side], row.Update{Link: n.links[side]}, now)
		n.held[side] = nil
	}
	n.behind, n.open = false, true
}

// survey keeps the neighbourhood complete until ctx ends. It returns earlier, with the reason, if at first that will not do.
func (c *Cloud) survey(ctx context.Context, n *neighbourhood, databases [2]*ovn.Source) string {
	parts := c.config.Scope.Parts | narrowParts
	connected := func() bool {
		return !loading(n.links[ovn.North], parts&^row.PartsSouth) && !loading(n.links[ovn.South], parts&row.PartsSouth)
	}
	if !c.awaitLocked(ctx, connected) {
		return ""
	}
	// OVN's rows and OpenStack's records are fetched side by side, and then the rows that only the records lead to.
	err := c.complete(ctx, n, databases, func() {})
	if err == nil {
		err = c.recall(ctx, n)
	}
	var shortfall string
	if err == nil {
		err = c.complete(ctx, n, databases, func() {
			c.release(n)
			if shortfall = n.survey.Shortfall(c.builder.Snapshot(time.Now())); shortfall != "" {
				c.restart()
			}
		})
	}
	if err != nil {
		return err.Error()
	}
	for shortfall == "" && c.awaitLocked(ctx, func() bool { return n.behind && n.links[ovn.North].State == row.Live }) {
		if err := c.complete(ctx, n, databases, func() { c.release(n) }); err != nil {
			c.update(n.survey.Again)
			pause(ctx, settleTick)
		}
	}
	return shortfall
}

var errLarge = errors.New("the neighbourhood is much of the cloud")

// complete fetches until nothing is lacking, and then calls done under the lock.
func (c *Cloud) complete(ctx context.Context, n *neighbourhood, databases [2]*ovn.Source, done func()) error {
	for {
		var needs near.Needs
		var large, southDown bool
		c.update(func() {
			if needs = n.survey.Next(); needs.None() && c.near == n {
				done()
			}
			large, southDown = !n.open && n.survey.Large(), n.links[ovn.South].State != row.Live
		})
		switch {
		case needs.None():
			return nil
		case large:
			return errLarge
		}
		// A southbound database that is out of reach must not hold up the northbound rows. It gets what it is
		// wanted for when it is back.
		north, south := databases[ovn.North], databases[ovn.South]
		var requests errgroup.Group
		requests.Go(func() error { return north.Widen(ctx, needs.North) })
		if south != nil {
			requests.Go(func() error {
				if err := south.Widen(ctx, needs.South); !southDown {
					return err
				}
				return nil
			})
		}
		for _, query := range needs.Queries {
			requests.Go(func() (err error) {
				var answer row.Answer
				if !row.Slots[query.Slot] {
					answer, err = north.Select(ctx, query)
				} else if !southDown {
					answer, err = south.Select(ctx, query)
				}
				if err == nil {
					c.update(func() { n.survey.Answered(query, answer) })
				}
				return err
			})
		}
		if err := requests.Wait(); err != nil {
			return err
		}
	}
}

// recall tells the survey of OpenStack's names. Where load balancers are not listed, Octavia is asked for those named.
func (c *Cloud) recall(ctx context.Context, n *neighbourhood) error {
	if err := c.await(ctx, func(s cloud.Sources) bool { return s.API.State != row.Connecting }); err != nil {
		return err
	}
	var words []string
	c.update(func() { words = n.survey.BalancerWords() })
	if client := c.api(); client != nil && !c.config.Scope.Balancers {
		var lookups sync.WaitGroup
		for _, word := range words {
			// The command asks too, and reports a failure.
			lookups.Go(func() { _, _ = c.readBalancersNamed(ctx, client, word) })
		}
		lookups.Wait()
	}
	c.update(func() { n.survey.Recall(c.builder.Records()) })
	return nil
}

// awaitLocked waits for a condition that is tested under the lock, and reports false if ctx ends first.
func (c *Cloud) awaitLocked(ctx context.Context, ready func() bool) bool {
	err := c.await(ctx, func(cloud.Sources) bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return ready()
	})
	return err == nil
}

// awaitRelease waits until the builder has the rows that have arrived so far.
func (c *Cloud) awaitRelease(ctx context.Context) {
	c.awaitLocked(ctx, func() bool { return c.near == nil || !c.near.behind || c.near.links[ovn.North].State != row.Live })
}

// Near reports whether the snapshots hold only a neighbourhood.
func (c *Cloud) Near() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.near != nil
}

// Include adds to the neighbourhood the networks whose subnets' ids are in mentions, and reports whether any was new.
func (c *Cloud) Include(ctx context.Context, mentions string) (grown bool) {
	c.update(func() {
		if c.near != nil && c.near.survey.Include(mentions) {
			grown, c.near.behind = true, true
		}
	})
	c.awaitRelease(ctx)
	return grown
}

// LoadAll is Load, after giving up the neighbourhood for the whole cloud. No edit may be running.
func (c *Cloud) LoadAll(ctx context.Context, reason string) (*cloud.Snapshot, error) {
	if c.Near() {
		c.loadAll(reason)
	}
	return c.Load(ctx)
}

// restart takes a new builder, which knows what the API has told and has no rows. The caller holds c.mu.
func (c *Cloud) restart() {
	if c.near == nil {
		return
	}
	records := c.builder.Records()
	c.near, c.stopNear, c.builder = nil, c.near.stop, cloud.NewBuilder()
	c.builder.Restore(records, false)
	c.builder.North(row.Update{Link: row.Link{State: row.Connecting, Since: time.Now()}}, time.Now())
}

func (c *Cloud) loadAll(reason string) {
	debuglog.From(c.ctx).Info("loading the whole cloud", "because", reason)
	c.update(func() {
		c.restart()
		c.stopNear()
		// The settings have passed this once already.
		_ = c.openDatabases(false)
	})
	c.watch(c.south, Tap.South)
	c.watch(c.north, Tap.North)
}
