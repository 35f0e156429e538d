// Package source keeps the snapshot of a cloud current. It feeds one build.Builder from the databases' monitors and
// from reads of the APIs, and wakes whoever waits for a change.
//
// A read-only Cloud has no OVSDB writer, and its HTTP transport refuses writes.
package source

import (
	"cmp"
	"context"
	"sync"
	"time"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/live/hosts"
	"ovnsight/backend/live/openstack"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/build"
	"ovnsight/backend/model/near"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

// Config says what to read, and how.
type Config struct {
	Settings config.Settings
	Scope    Scope
	Dial     ovn.Dialer
	// Proxy, if set, leads ssh through the jump hosts.
	Proxy func(context.Context) (string, error)
	// Patience bounds each request.
	Patience time.Duration
	// User is named in the database's log beside each write.
	User string
	Tap  Tap
	// Replay, if set, brings the rows. Names then brings row.PartNames on demand, if the databases' files cannot.
	Replay Replay
	Names  func(context.Context) row.Update
}

// Scope is what to load.
type Scope struct {
	Parts row.Part
	// Tapped is the parts to load for the Tap alone, at no cost to the model.
	Tapped row.Part
	// Balancers and Routers are whether to list them from the API. Login is whether to log in without listing either.
	Balancers, Routers, Login bool
	// Networks is whether to read the networks, ports and security groups, to compare them with OVN.
	Networks bool
	// Agents is whether to ask Neutron about the chassis if there are credentials, although nothing else needs them.
	Agents bool
	// Blamed is whether faults are to speak of ports by name, although Parts lacks row.PartNames.
	Blamed bool
	// About, if set, asks for no more rows than its objects need. It may still bring all.
	About near.Subject
	// Follow is whether to keep reading the API, and to show each part as soon as it has loaded.
	Follow bool
	// Probe is whether a command that looks once has the uplinks probed first.
	Probe bool
	// WatchHosts is whether to keep asking the gateway chassis, as Follow does too. Others are asked with AskHosts.
	WatchHosts bool
}

// UsesAPI reports whether it logs in to OpenStack.
func (s Scope) UsesAPI() bool { return s.Balancers || s.Routers || s.Login }

// Cloud is the connections to one cloud, and what they have told. It is safe for concurrent use.
type Cloud struct {
	config Config
	ctx    context.Context
	stop   context.CancelFunc
	tasks  sync.WaitGroup

	north, south *ovn.Source
	writer       *ovn.Writer
	focusChanged chan struct{}
	names        names
	compared     compared
	// agentsPending is done once Neutron's agents have been listed, or have failed to be.
	agentsPending context.Context
	agentsListed  context.CancelFunc

	// hosts is nil if none is to be asked.
	hosts            *hosts.Pool
	asking           asking
	probes           probes
	hostFocusChanged chan struct{}

	news news

	// mu is held while facts are derived, which can take a second on a large cloud.
	mu       sync.Mutex
	builder  *build.Builder
	replayed Replayed
	client   *openstack.Client
	focus    cloud.Ref
	alarm    *time.Timer
	lookups  map[string]*nameLookup
	// near is nil unless only a neighbourhood is fetched.
	near *neighbourhood
}

// Open checks the settings. It does not touch the network, and only Close ends what Start starts.
func Open(ctx context.Context, cfg Config) (c *Cloud, err error) {
	c = &Cloud{config: cfg, builder: build.New(), focusChanged: make(chan struct{}, 1)}
	c.news.changed, c.news.changedNorth = make(chan struct{}), make(chan struct{})
	c.lookups, c.hostFocusChanged = map[string]*nameLookup{}, make(chan struct{}, 1)
	if err := c.openDatabases(cfg.narrows()); err != nil {
		return nil, err
	}
	c.ctx, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	c.agentsPending, c.agentsListed = context.WithCancel(c.ctx)
	if err := c.openHosts(); err != nil {
		c.stop()
		return nil, err
	}
	return c, nil
}

// Start starts connecting, and waits for nothing.
func (c *Cloud) Start() {
	if c.config.Scope.Parts.Has(row.PartsNorth) {
		c.tasks.Go(c.followNotes)
	}
	if c.config.Replay != nil {
		c.replay()
		return
	}
	if c.usesAPI() {
		c.setLink(func(link *cloud.APILink) { link.State = row.Connecting })
		c.tasks.Go(c.readAPI)
	} else if c.wantsAgents() {
		c.tasks.Go(c.readAgentsAlone)
	}
	if c.config.narrows() {
		c.watchNear()
		return
	}
	c.watch(c.north, Tap.North)
	c.watch(c.south, Tap.South)
	if scope := c.config.Scope; c.hosts != nil && (scope.Follow || scope.WatchHosts) && scope.Parts.Has(row.PartHosting) {
		c.tasks.Go(c.watchHosts)
		c.tasks.Go(c.repeatFailedProbes)
		c.tasks.Go(c.watchRosters)
	}
	if !c.config.Scope.Follow {
		c.tasks.Go(c.joinAhead)
	}
}

// Close ends every connection.
func (c *Cloud) Close() {
	c.stop()
	if c.hosts != nil {
		c.hosts.Close()
	}
	c.tasks.Wait()
	if client := c.api(); client != nil {
		client.Close()
	}
}

// Changed returns a channel that is closed at the next change. Take it before the snapshot, and nothing is missed.
func (c *Cloud) Changed() <-chan struct{} {
	c.news.mu.Lock()
	defer c.news.mu.Unlock()
	return c.news.changed
}

// ChangedNorth is Changed for whoever needs no southbound row. A change of those alone leaves it open.
func (c *Cloud) ChangedNorth() <-chan struct{} {
	c.news.mu.Lock()
	defer c.news.mu.Unlock()
	return c.news.changedNorth
}

// Wake closes the channel of Changed, for news that is no part of the snapshot, such as an edit's progress.
func (c *Cloud) Wake() { c.news.announce(nil) }

// Facts is what a judge is given.
type Facts struct {
	Snapshot *cloud.Snapshot
	// Stopped and Judge are those of Replayed.
	Stopped time.Time
	Judge   *check.Judge
}

// Snapshot returns the facts as they are now. Health and findings are in the check.State that is made of them.
func (c *Cloud) Snapshot() *cloud.Snapshot { return c.Facts().Snapshot }

// Facts is Snapshot for the judge.
func (c *Cloud) Facts() Facts {
	c.mu.Lock()
	defer c.mu.Unlock()
	snapshot := c.builder.Snapshot(cmp.Or(c.replayed.Stopped, time.Now()))
	c.wakeAt(snapshot.Due)
	if c.builder.Behind() {
		c.Wake()
	}
	return Facts{Snapshot: snapshot, Stopped: c.replayed.Stopped, Judge: c.replayed.Judge}
}

// Hurry keeps news of the whole cloud from holding up the snapshots of these objects, until end is called.
func (c *Cloud) Hurry(objects ...api.ID) (end func()) {
	var ended func()
	c.update(func() { ended = c.builder.Hurry(objects...) })
	return func() { c.update(ended) }
}

// Sources returns the condition of the sources, without deriving anything.
func (c *Cloud) Sources() cloud.Sources {
	c.news.mu.Lock()
	defer c.news.mu.Unlock()
	return c.news.sources
}

// Identity returns what tells this cloud's northbound database from another's. It is empty until that has loaded.
func (c *Cloud) Identity() cloud.Identity {
	c.news.mu.Lock()
	defer c.news.mu.Unlock()
	return c.news.identity
}

// feed passes news to the builder.
func (c *Cloud) feed(tell func(*build.Builder)) { c.update(func() { tell(c.builder) }) }

// tell passes an update of the rows to the builder and the tap. The caller holds c.mu.
func (c *Cloud) tell(apply func(Tap, row.Update, time.Time), update row.Update, now time.Time) {
	apply(c.builder, update, now)
	if c.config.Tap != nil {
		apply(c.config.Tap, update, now)
	}
}

// tellSouthRows is tell for a southbound update that leaves the link as it was. It takes the lock.
func (c *Cloud) tellSouthRows(update row.Update, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tell(Tap.South, update, now)
	c.news.announceSouthRows()
}

// update makes a change under the lock, and wakes whoever waits.
func (c *Cloud) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	c.news.announce(c.builder)
}

// news is what can be asked without waiting for a derivation, and so from a key's handler.
type news struct {
	mu                    sync.Mutex
	changed, changedNorth chan struct{}
	sources               cloud.Sources
	identity              cloud.Identity
}

// announce wakes whoever waits. The builder is nil if it has not changed, and otherwise the caller holds its lock.
func (n *news) announce(b *build.Builder) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if b != nil {
		n.sources, n.identity = b.Sources(), b.Identity()
	}
	renew(&n.changed)
	renew(&n.changedNorth)
}

// announceSouthRows is announce for a change of southbound rows and nothing else.
func (n *news) announceSouthRows() {
	n.mu.Lock()
	defer n.mu.Unlock()
	renew(&n.changed)
}

func renew(changed *chan struct{}) {
	close(*changed)
	*changed = make(chan struct{})
}
