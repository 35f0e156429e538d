package source

import (
	"context"
	"errors"
	"slices"
	"time"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud/build"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

// ErrReadOnly is why a read-only Cloud refuses a write.
var ErrReadOnly = errors.New("ovnsight is read-only")

func (c *Cloud) openDatabases(narrow bool) (err error) {
	cfg := c.config
	c.north, err = c.database(ovn.North, cfg.Settings.NB, row.PartsNorth|row.PartNames, narrow)
	if err != nil {
		return err
	}
	c.south, err = c.database(ovn.South, cfg.Settings.SB, row.PartsSouth, narrow)
	if err != nil {
		return err
	}
	if c.north != nil && !cfg.Settings.ReadOnly {
		c.writer = c.north.Writer(cfg.User)
	}
	return nil
}

// database returns nil for a database that is not configured, or of which the scope needs nothing.
func (c *Cloud) database(database ovn.Database, settings config.Database, parts row.Part, narrow bool) (*ovn.Source, error) {
	scope := c.config.Scope
	if narrow {
		scope.Parts |= narrowParts
	}
	scope.Parts |= scope.Tapped
	if settings.Source == "" || scope.Parts&parts == 0 {
		return nil, nil
	}
	return ovn.Open(ovn.Config{
		Database: database, Source: settings.Source, TLS: settings.TLS, Dial: c.config.Dial, Parts: scope.Parts & parts,
		Narrow: narrow, Recorded: c.config.Tap != nil,
	})
}

func (c *Cloud) watch(source *ovn.Source, apply func(Tap, row.Update, time.Time)) {
	if source == nil {
		return
	}
	logLink := c.linkLogger()
	var last row.Link
	deliver := func(update row.Update) {
		defer logLink(update.Link)
		now := time.Now()
		if scope := c.config.Scope; scope.Tapped != 0 {
			apply(c.config.Tap, update, now)
			update.Link.Loaded &= scope.Parts
			var news bool
			update.Changes, news = ovn.Only(&update.Changes, scope.Parts)
			if news || update.Link != last {
				c.feed(func(b *build.Builder) { apply(b, update, now) })
			}
			last = update.Link
			return
		}
		if source == c.south && update.Link == last {
			c.tellSouthRows(update, now)
			return
		}
		last = update.Link
		c.update(func() { c.tell(apply, update, now) })
	}
	deliver(row.Update{Link: row.Link{State: row.Connecting, Since: time.Now()}})
	c.tasks.Go(func() { source.Run(c.ctx, deliver) })
}

// Write sends one guarded transaction to the database that the writes are for. If a guard fails, the error is ErrChanged.
func (c *Cloud) Write(ctx context.Context, reason string, writes ...row.Write) error {
	if err := c.unwritable(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, c.config.Patience)
	defer cancel()
	began := time.Now()
	write := c.writer.Write
	if slices.ContainsFunc(writes, isSouthbound) {
		write = c.writeSouth
	}
	err := write(ctx, reason, writes...)
	c.logTransaction(reason, writes, began, err)
	return err
}

func (c *Cloud) unwritable() error {
	switch {
	case c.config.Settings.ReadOnly:
		return ErrReadOnly
	case c.writer == nil:
		return ovn.ErrNotConnected
	}
	return nil
}

// Rehearse reports why the northbound database would refuse a write, if it would. It changes nothing.
func (c *Cloud) Rehearse(ctx context.Context) error {
	if err := c.unwritable(); err != nil {
		return err
	}
	return c.writer.Rehearse(ctx)
}

// TryLock takes the northbound server's advisory lock on an object. If another holds it, the error is ovn.ErrLocked.
func (c *Cloud) TryLock(ctx context.Context, object api.ID) (unlock func(), err error) {
	if err := c.unwritable(); err != nil {
		return nil, err
	}
	return c.writer.TryLock(ctx, string(object))
}

// CompiledVIPs returns northd's copy of the vips of each of a load balancer's rows.
func (c *Cloud) CompiledVIPs(ctx context.Context, balancer api.ID) ([]map[string]string, error) {
	if c.south == nil {
		return nil, ovn.ErrNotConnected
	}
	return c.south.CompiledVIPs(ctx, string(balancer))
}

// Sync waits until the northbound changes made so far have arrived. A failure shows in the link's state.
func (c *Cloud) Sync(ctx context.Context) {
	if c.north != nil && c.config.Replay == nil && c.Sources().NB.Current(c.config.Scope.Parts&row.PartsNorth) {
		ctx, cancel := context.WithTimeout(ctx, c.config.Patience)
		defer cancel()
		_ = c.north.Sync(ctx)
		c.refreshNear(ctx)
	}
}
