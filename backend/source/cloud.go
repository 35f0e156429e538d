// Package source keeps the snapshot of a cloud current. It feeds one cloud.Builder from the databases' monitors and
// from reads of the APIs, and wakes whoever waits for a change.
//
// A read-only Cloud has no OVSDB writer, and its HTTP transport refuses writes.
package source

import (
	"context"
	"sync"
	"time"

	"ovnsight/backend/api"
	"ovnsight/backend/cloud"
	"ovnsight/backend/config"
	"ovnsight/backend/openstack"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

// Config says what to read, and how.
type Config struct {
	Settings config.Settings
	Scope    Scope
	Dial     ovn.Dialer
	// Patience bounds each request.
	Patience time.Duration
	// User is named in the database's log beside each write.
	User string
	// Tap, if set, is told all that the builder is told, in the same order. It must not block, or call the Cloud.
	Tap Feed
}

// Scope is what to load.
type Scope struct {
	Parts row.Part
	// Balancers and Routers are whether to list them from the API. Login is whether to log in without listing either.
	Balancers, Routers, Login bool
	// Agents is whether to ask Neutron about the chassis if there are credentials, although nothing else needs them.
	Agents bool
	// Follow is whether to keep reading the API, and to show each part as soon as it has loaded.
	Follow bool
}

// UsesAPI reports whether it logs in to OpenStack.
func (s Scope) UsesAPI() bool { return s.Balancers || s.Routers || s.Login }

// Feed takes what the sources say. A *cloud.Builder is one.
type Feed interface {
	North(row.Update, time.Time)
	South(row.Update, time.Time)
	SetAPI(cloud.APILink)
	SetDirectory(api.Directory)
	SetPorts(networks []api.ID, ports []api.Port, read time.Time)
	SetBalancer(id api.ID, tree *api.BalancerTree, read time.Time)
	SetBalancers(trees []*api.BalancerTree, read time.Time)
	SetRouter(id api.ID, tree *api.RouterTree, read time.Time)
	SetRouters(trees []*api.RouterTree, read time.Time)
}

// Cloud is the connections to one cloud, and what they have told. It is safe for concurrent use.
type Cloud struct {
	config Config
	ctx    context.Context
	stop   context.CancelFunc
	tasks  sync.WaitGroup

	north, south *ovn.Source
	writer       *ovn.Writer
	nudge        chan struct{}
	names        names
	// agentsPending is done once Neutron's agents have been listed, or have failed to be.
	agentsPending context.Context
	agentsListed  context.CancelFunc

	mu      sync.Mutex
	builder *cloud.Builder
	changed chan struct{}
	client  *openstack.Client
	focus   cloud.Ref
	alarm   *time.Timer
}

// Open checks the settings. It does not touch the network.
func Open(cfg Config) (c *Cloud, err error) {
	c = &Cloud{config: cfg, builder: cloud.NewBuilder(), changed: make(chan struct{}), nudge: make(chan struct{}, 1)}
	if c.north, err = c.database(ovn.North, cfg.Settings.NB, row.PartsNorth|row.PartNames); err != nil {
		return nil, err
	}
	if c.south, err = c.database(ovn.South, cfg.Settings.SB, row.PartsSouth); err != nil {
		return nil, err
	}
	if c.north != nil && !cfg.Settings.ReadOnly {
		c.writer = c.north.Writer(cfg.User)
	}
	c.ctx, c.stop = context.WithCancel(context.Background())
	c.agentsPending, c.agentsListed = context.WithCancel(c.ctx)
	return c, nil
}

// Start starts connecting, and waits for nothing.
func (c *Cloud) Start() {
	c.watch(c.north, Feed.North)
	c.watch(c.south, Feed.South)
	if c.config.Settings.Cloud != nil && c.config.Scope.UsesAPI() {
		c.setLink(func(link *cloud.APILink) { link.State = row.Connecting })
		c.tasks.Go(c.readAPI)
	} else if c.wantsAgents() {
		c.tasks.Go(c.readAgentsAlone)
	}
}

// Close ends every connection.
func (c *Cloud) Close() {
	c.stop()
	c.tasks.Wait()
	if client := c.api(); client != nil {
		client.Close()
	}
}

// Changed returns a channel that is closed at the next change. Take it before the snapshot, and nothing is missed.
func (c *Cloud) Changed() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.changed
}

// Wake closes the channel of Changed, for news that is no part of the snapshot, such as an edit's progress.
func (c *Cloud) Wake() { c.update(func() {}) }

// Snapshot returns the cloud as it is now.
func (c *Cloud) Snapshot() *cloud.Snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	snapshot := c.builder.Snapshot(time.Now())
	c.wakeAt(snapshot.Due)
	return snapshot
}

// Sources returns the condition of the sources, without deriving anything.
func (c *Cloud) Sources() cloud.Sources {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.builder.Sources()
}

// Identity returns what tells this cloud's northbound database from another's. It is empty until that has loaded.
func (c *Cloud) Identity() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.builder.Identity()
}

// feed passes news to the builder and the tap.
func (c *Cloud) feed(tell func(Feed)) { c.update(func() { c.tell(tell) }) }

// tell is feed for a caller that holds c.mu.
func (c *Cloud) tell(tell func(Feed)) {
	tell(c.builder)
	if c.config.Tap != nil {
		tell(c.config.Tap)
	}
}

// update makes a change under the lock, and wakes whoever waits.
func (c *Cloud) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	close(c.changed)
	c.changed = make(chan struct{})
}
