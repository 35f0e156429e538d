// Package backend is the one door between the commands or the console and a cloud: snapshots out, plans in.
//
// A read-only Backend has no OVSDB writer, and its HTTP transport refuses writes.
package backend

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/user"
	"sync"
	"time"

	"ovnsight/backend/cloud"
	"ovnsight/backend/config"
	"ovnsight/backend/journal"
	"ovnsight/backend/openstack"
	"ovnsight/backend/tunnel"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

// Options say which cloud to open, and how.
type Options struct {
	Settings config.Settings
	// Demo replaces the settings' sources with the built-in cloud.
	Demo  bool
	Scope Scope
	// Interactive is whether ssh may ask for a passphrase or about a host key.
	Interactive bool
	// Patience bounds each request, and each wait of an edit. The default is a minute.
	Patience time.Duration
}

// Scope is what to load.
type Scope struct {
	Parts row.Part
	// Balancers and Routers are whether to list them from the API. Login is whether to log in without listing either.
	Balancers, Routers, Login bool
	// Follow is whether to keep reading the API, and to show each part as soon as it has loaded.
	Follow bool
}

// UsesAPI reports whether it logs in to OpenStack.
func (s Scope) UsesAPI() bool { return s.Balancers || s.Routers || s.Login }

// Everything is the whole cloud, read once.
var Everything = Scope{Parts: row.PartsNorth | row.PartsSouth, Balancers: true, Routers: true}

// The errors of a direct write.
var (
	ErrChanged  = ovn.ErrChanged
	ErrReadOnly = errors.New("ovnsight is read-only")
)

// Backend is an open cloud. It is safe for concurrent use.
type Backend struct {
	options Options
	ctx     context.Context
	stop    context.CancelFunc
	tasks   sync.WaitGroup
	closers []func()

	north, south *ovn.Source
	writer       *ovn.Writer
	dial         ovn.Dialer
	journal      *journal.Journal // nil in the demo, and without a state directory
	user         string
	nudge        chan struct{}

	mu      sync.Mutex
	builder *cloud.Builder
	changed chan struct{}
	client  *openstack.Client
	focus   cloud.Ref
	jobs    []*Job
}

// Open checks the settings and starts connecting. It waits for nothing but an SSH tunnel.
func Open(ctx context.Context, options Options) (*Backend, error) {
	options.Patience = cmp.Or(options.Patience, time.Minute)
	b := &Backend{options: options, builder: cloud.NewBuilder(), changed: make(chan struct{}), nudge: make(chan struct{}, 1), user: userName()}
	// An edit outlives the caller's context, so that Ctrl-C cannot abandon it. Close ends everything.
	b.ctx, b.stop = context.WithCancel(context.WithoutCancel(ctx))
	if err := b.open(ctx); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *Backend) open(ctx context.Context) (err error) {
	if b.options.Demo {
		stop, err := StartDemo(&b.options.Settings)
		if err != nil {
			return err
		}
		b.closers = append(b.closers, stop)
	}
	settings := b.options.Settings
	if settings.StateDir != "" {
		b.journal = journal.In(settings.StateDir)
	}
	var jump *tunnel.Tunnel
	if settings.Jump != "" {
		if jump, err = tunnel.New(settings.Jump, settings.SSHConfig); err != nil {
			return err
		}
		b.dial, b.closers = jump.Dial, append(b.closers, func() { _ = jump.Close() })
	}
	if b.north, err = b.source(ovn.North, settings.NB, row.PartsNorth); err != nil {
		return err
	}
	if b.south, err = b.source(ovn.South, settings.SB, row.PartsSouth); err != nil {
		return err
	}
	if b.north != nil && !b.ReadOnly() {
		b.writer = b.north.Writer(b.user)
	}
	if jump != nil {
		if err := jump.Start(ctx, b.options.Interactive); err != nil {
			return err
		}
	}
	b.watch(b.north, (*cloud.Builder).North)
	b.watch(b.south, (*cloud.Builder).South)
	if settings.Cloud != nil && b.options.Scope.UsesAPI() {
		b.setLink(func(link *cloud.APILink) { link.State = row.Connecting })
		b.tasks.Go(b.readAPI)
	}
	return nil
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
	b.mu.Lock()
	jobs := b.jobs
	b.mu.Unlock()
	for _, job := range jobs {
		<-job.Done()
	}
	b.stop()
	b.tasks.Wait()
	if client := b.api(); client != nil {
		client.Close()
	}
	for _, closer := range b.closers {
		closer()
	}
	b.closers = nil
}

// Name is what the operator calls this cloud; it may be empty.
func (b *Backend) Name() string {
	if settings := b.options.Settings; settings.Context == "" && settings.Cloud != nil {
		return settings.Cloud.Name
	}
	return b.options.Settings.Context
}

// ReadOnly reports whether the backend refuses every write.
func (b *Backend) ReadOnly() bool { return b.options.Settings.ReadOnly }

// Changed returns a channel that is closed at the next change. Take it before the snapshot, and nothing is missed.
func (b *Backend) Changed() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.changed
}

// Snapshot returns the cloud as it is now.
func (b *Backend) Snapshot() *cloud.Snapshot {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.builder.Snapshot(time.Now())
}

func (b *Backend) sources() cloud.Sources {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.builder.Sources()
}

// update changes the builder, and wakes whoever waits.
func (b *Backend) update(change func(*cloud.Builder)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change(b.builder)
	close(b.changed)
	b.changed = make(chan struct{})
}
