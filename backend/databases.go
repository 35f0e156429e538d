package backend

import (
	"context"
	"time"

	"ovnsight/backend/cloud"
	"ovnsight/backend/config"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

// source returns nil for a database that is not configured, or of which the scope needs nothing.
func (b *Backend) source(database ovn.Database, settings config.Database, parts row.Part) (*ovn.Source, error) {
	scope := b.options.Scope
	if settings.Source == "" || scope.Parts&parts == 0 {
		return nil, nil
	}
	return ovn.Open(ovn.Config{
		Database: database, Source: settings.Source, TLS: settings.TLS, Dial: b.dial, Parts: scope.Parts & parts, Together: !scope.Follow,
	})
}

func (b *Backend) watch(source *ovn.Source, apply func(*cloud.Builder, row.Update, time.Time)) {
	if source == nil {
		return
	}
	deliver := func(update row.Update) { b.update(func(builder *cloud.Builder) { apply(builder, update, time.Now()) }) }
	deliver(row.Update{Link: row.Link{State: row.Connecting, Since: time.Now()}})
	b.tasks.Go(func() { source.Run(b.ctx, deliver) })
}

// Write sends one guarded transaction to the northbound database. If a guard fails, the error is ErrChanged.
func (b *Backend) Write(ctx context.Context, reason string, writes ...row.Write) error {
	switch {
	case b.ReadOnly():
		return ErrReadOnly
	case b.writer == nil:
		return ovn.ErrNotConnected
	}
	ctx, cancel := context.WithTimeout(ctx, b.options.Patience)
	defer cancel()
	return b.writer.Write(ctx, reason, writes...)
}

// sync waits until the northbound changes made so far have arrived. A failure shows in the link's state.
func (b *Backend) sync(ctx context.Context) {
	if b.north != nil && b.sources().NB.Current(b.options.Scope.Parts&row.PartsNorth) {
		ctx, cancel := context.WithTimeout(ctx, b.options.Patience)
		defer cancel()
		_ = b.north.Sync(ctx)
	}
}
