package source

import (
	"context"

	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

// RehearseSouth reports why the southbound database would refuse a write, if it would. It changes nothing.
func (c *Cloud) RehearseSouth(ctx context.Context) error {
	if err := c.southUnwritable(); err != nil {
		return err
	}
	return c.south.Writer(c.config.User).Rehearse(ctx)
}

func (c *Cloud) southUnwritable() error {
	switch {
	case c.config.Settings.ReadOnly:
		return ErrReadOnly
	case c.south == nil:
		return ovn.ErrNotConnected
	}
	return nil
}

func isSouthbound(write row.Write) bool {
	_, is := write.(row.SetSession)
	return is
}

// writeSouth returns once the snapshot shows the write, so that nobody takes the old status for an answer to it.
func (c *Cloud) writeSouth(ctx context.Context, reason string, writes ...row.Write) error {
	if err := c.southUnwritable(); err != nil {
		return err
	}
	if err := c.south.Writer(c.config.User).Write(ctx, reason, writes...); err != nil {
		return err
	}
	_ = c.south.Sync(ctx) // a failure shows in the link's state
	return nil
}
