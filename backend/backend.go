// Package backend is the one door between the commands or the console and a cloud: states out, plans in.
// It only wires: source keeps the facts current, watch judges them, and apply runs the plans.
package backend

import (
	"cmp"
	"context"
	"os"
	"os/user"
	"slices"
	"time"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/disk/debuglog"
	"ovnsight/backend/disk/history"
	"ovnsight/backend/disk/silence"
	"ovnsight/backend/live/apply"
	"ovnsight/backend/live/source"
	"ovnsight/backend/live/tunnel"
	"ovnsight/backend/live/watch"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/plan"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

// Options say which cloud to open, and how.
type Options struct {
	Settings config.Settings
	// Demo replaces the settings' sources with the built-in cloud.
	Demo bool
	// Shared, if set, is the demo to use, in place of a new one.
	Shared *Demo
	// At, if set, is the past moment to open, read-only.
	At time.Time
	// Tape, if set, takes down the rows.
	Tape  *history.Tape
	Scope Scope
	// Interactive is whether ssh may ask for a passphrase or about a host key.
	Interactive bool
	// Patience bounds each request, and each wait of an edit. The default is a minute.
	Patience time.Duration
}

// Scope is what to load.
type Scope = source.Scope

// Consent is what the operator has agreed to, and UnacceptedError refuses a plan for what it lacks.
type (
	Consent         = apply.Consent
	UnacceptedError = apply.UnacceptedError
)

// Everything is the whole cloud, read once.
var Everything = Scope{Parts: row.PartsNorth | row.PartsSouth, Balancers: true, Routers: true, Networks: true}

// The errors of a direct write.
var (
	ErrChanged  = ovn.ErrChanged
	ErrReadOnly = source.ErrReadOnly
)

// Backend is an open cloud. It is safe for concurrent use.
type Backend struct {
	*source.Cloud
	*watch.Loop
	*apply.Editor
	settings config.Settings
	user     string
	past     past
	tape     *history.Tape
	silences *silence.Store
	// closers run last to first.
	closers []func()
}

// Open checks the settings and starts connecting. It waits for nothing but an SSH tunnel.
func Open(ctx context.Context, options Options) (*Backend, error) {
	options.Patience = cmp.Or(options.Patience, time.Minute)
	b := &Backend{settings: options.Settings, user: userName(), tape: options.Tape}
	if err := b.open(ctx, options); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *Backend) open(ctx context.Context, options Options) (err error) {
	if options.Demo {
		if options.Shared == nil {
			options.Shared, err = NewDemo()
			if err != nil {
				return err
			}
			b.closers = append(b.closers, options.Shared.Close)
		}
		options.Shared.Use(&b.settings)
		b.past.archive = options.Shared.past
	}
	replay, err := b.openPast(options)
	if err != nil {
		return err
	}
	b.silences = silence.In(b.settings.StateDir)
	sources := source.Config{Settings: b.settings, Scope: options.Scope, Patience: options.Patience, User: b.user, Replay: replay}
	if b.past.stopped {
		sources.Names = b.pastNames
	}
	if b.tape != nil {
		sources.Tap = b.tape
	}
	var jump *tunnel.Tunnel
	if b.settings.Jump != "" {
		jump, err = tunnel.New(b.settings.Jump, b.settings.SSHConfig)
		if err != nil {
			return err
		}
		sources.Proxy = jump.ProxyCommand
		sources.Dial, b.closers = jump.Dial, append(b.closers, func() { _ = jump.Close() })
	}
	b.Cloud, err = source.Open(ctx, sources)
	if err != nil {
		return err
	}
	b.Editor = apply.NewEditor(editedCloud{b.Cloud, b}, apply.Config{
		User: b.user, CloudID: b.cloudID, ReadOnly: b.ReadOnly(), Patience: options.Patience,
		StateDir: b.settings.StateDir, Disposable: options.Demo, Log: debuglog.From(ctx),
	})
	b.Loop = watch.Start(b.Cloud, func() watch.Judge { return check.NewJudge() }, debuglog.From(ctx))
	b.closers = append(b.closers, briefly(b.Cloud.Close), b.Wait, func() { b.Loop.Close() })
	if jump != nil {
		if err := jump.Start(ctx, options.Interactive); err != nil {
			return err
		}
	}
	b.Start()
	return nil
}

// editedCloud has an edit's progress shown at once, in a storm too. Progress reaches the console with a verdict.
type editedCloud struct {
	*source.Cloud
	backend *Backend
}

func (c editedCloud) Wake() {
	c.backend.SkipStormPace()
	c.Cloud.Wake()
}

func userName() string {
	name := os.Getenv("USER")
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	if behind := os.Getenv("SUDO_USER"); behind != "" && behind != name {
		name = behind + " as " + name
	}
	host, _ := os.Hostname()
	return cmp.Or(name, "unknown") + "@" + host
}

// Close waits for running edits, then ends every connection.
func (b *Backend) Close() {
	for _, closer := range slices.Backward(b.closers) {
		closer()
	}
	b.closers = nil
}

// Settle is the state of a loaded cloud once the edits in progress that may explain the wanted findings are over.
// With an error the findings may not be all, and the state may be nil.
func (b *Backend) Settle(ctx context.Context, wanted func(*check.Finding) bool) (*check.State, error) {
	return b.Cloud.Settle(ctx, b.Judge, wanted)
}

// briefly waits only a moment for something to close. What only reads may be in the middle of a long derivation,
// or of judging a recording, and must not hold up the end of the process.
func briefly(closer func()) func() {
	const patience = time.Second
	return func() {
		closed := make(chan struct{})
		go func() {
			defer close(closed)
			closer()
		}()
		select {
		case <-closed:
		case <-time.After(patience):
		}
	}
}

// Name is what the operator calls this cloud; it may be empty.
func (b *Backend) Name() string {
	if b.settings.Context == "" && b.settings.Cloud != nil {
		return b.settings.Cloud.Name
	}
	return b.settings.Context
}

// ReadOnly reports whether the backend refuses every write.
func (b *Backend) ReadOnly() bool { return b.settings.ReadOnly }

func (b *Backend) cloudID() plan.CloudID {
	id := plan.CloudID{Name: b.Name(), Identity: b.Identity()}
	if identity := b.past.identity.Load(); identity != nil {
		id.Identity = cmp.Or(id.Identity, *identity)
	}
	if cloud := b.settings.Cloud; cloud != nil {
		id.AuthURL, id.Region = cloud.AuthURL, cloud.Region
	}
	id.Name = cmp.Or(id.Name, id.AuthURL, b.settings.NB.Source)
	return id
}
