package source

import "context"

// Beside starts a second Cloud on the same databases, without the APIs. It shares no connection and no lock with
// this one, so that neither can hold the other up. The caller closes it.
func (c *Cloud) Beside(ctx context.Context, scope Scope) (*Cloud, error) {
	cfg := Config{Settings: c.config.Settings, Scope: scope, Dial: c.config.Dial, Patience: c.config.Patience, User: c.config.User}
	other, err := Open(ctx, cfg)
	if err == nil {
		other.Start()
	}
	return other, err
}
