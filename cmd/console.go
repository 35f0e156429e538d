package cmd

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/term"

	"ovnsight/backend"
	"ovnsight/backend/disk/config"
	"ovnsight/tui"
)

// runConsole shows the console until the operator leaves it.
func (a *app) runConsole(ctx context.Context) error {
	settings, err := a.settings()
	if err != nil {
		return err
	}
	if a.demo {
		settings.Contexts, settings.Badge = nil, "" // the demo never leads to a real cloud
	}
	// The console opens the present too, so that a key can lead there.
	at := a.at
	a.at = timeFlag{}
	a.noteZones(at.When)
	first := at.Time
	open := func(ctx context.Context, settings config.Settings) (tui.Backend, error) {
		defer func() { first = time.Time{} }()
		return a.openForConsole(ctx, settings, first)
	}
	a.staysWith = usualWeight
	return tui.Run(ctx, tui.Options{
		In: a.in, Out: a.out, Getenv: a.getenv, Settings: settings, At: at.Time, Open: open, Resolve: a.resolveContext,
	})
}

func (a *app) openForConsole(ctx context.Context, settings config.Settings, at time.Time) (tui.Backend, error) {
	scope := backend.Everything
	scope.Follow = true
	opened, err := a.openWith(ctx, settings, scope)
	if err != nil {
		return nil, err
	}
	// This comes second, because how to connect is the more useful complaint.
	screen, isFile := a.out.(*os.File)
	if _, keyboard := a.terminal(); !keyboard || !isFile || !term.IsTerminal(int(screen.Fd())) {
		opened.Close()
		return nil, errors.New("the console needs a terminal (over SSH, give ssh -t); for scripts there are list, show and check")
	}
	if !at.IsZero() {
		if _, err := opened.Moment(ctx, at); err != nil {
			opened.Close()
			return nil, err
		}
	}
	return opened, nil
}

// resolveContext leaves out the flags that name endpoints, so that two clouds never mix. Read-only stays.
func (a *app) resolveContext(name string) (config.Settings, error) {
	return config.Resolve(config.Flags{Config: a.flags.Config, Context: name, ReadOnly: a.flags.ReadOnly}, a.getenv)
}
