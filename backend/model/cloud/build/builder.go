// Package build makes the snapshots of package cloud. A Builder is fed rows and records, and wires three packages:
// store holds what it is fed, track follows it through time, and join derives the objects that have become stale.
// It is pure.
package build

import (
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/join"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/backend/model/cloud/track"
	"ovnsight/backend/model/host"
	"ovnsight/ovn/row"
)

// Builder is for one goroutine.
type Builder struct {
	store   *store.Store
	tracker *track.Tracker
	joiner  *join.Joiner
	lists   lists

	last    *cloud.Snapshot
	changed bool
	// expiry is when the next of the hosts' reports will be too old; it is zero if none will.
	expiry time.Time
}

// New returns a builder of an empty cloud.
func New() *Builder {
	s := store.New()
	tracker := track.New(s)
	return &Builder{store: s, tracker: tracker, joiner: join.New(s, tracker), lists: newLists(s), last: &cloud.Snapshot{}, changed: true}
}

// North applies an update from the northbound database.
func (b *Builder) North(update row.Update, now time.Time) {
	b.store.Now, b.changed = now, true
	b.tracker.North(b.store.ApplyNorth(&update.Changes))
	if update.Link.Servers != b.store.Sources.NB.Servers {
		b.tracker.ServersChanged(cloud.NorthDatabase(update.Link))
	}
	b.store.SetNorthLink(update.Link)
}

// South applies an update from the southbound database.
func (b *Builder) South(update row.Update, now time.Time) {
	b.store.Now, b.changed = now, true
	b.tracker.South(b.store.ApplySouth(&update.Changes))
	if update.Link.Servers != b.store.Sources.SB.Servers {
		b.tracker.ServersChanged(cloud.SouthDatabase(update.Link))
	}
	b.store.Sources.SB = update.Link
}

// SetAPI records the condition of the APIs.
func (b *Builder) SetAPI(link cloud.APILink) { b.store.Sources.API, b.changed = link, true }

// SetDirectory replaces the projects, networks and subnets.
func (b *Builder) SetDirectory(records api.Directory) {
	b.changed = b.store.SetDirectory(records) || b.changed
}

// SetPorts replaces the ports of some networks.
func (b *Builder) SetPorts(networks []api.ID, ports []api.Port, read time.Time) {
	b.store.Directory, b.changed = b.store.Directory.WithPorts(networks, ports, read), true
}

// SetBalancer records one load balancer as read at a given time. A nil tree means that it is gone.
func (b *Builder) SetBalancer(id api.ID, tree *api.BalancerTree, read time.Time) {
	b.store.Balancers.Set(id, tree, read)
	b.changed = true
}

// SetRouter is SetBalancer for a router.
func (b *Builder) SetRouter(id api.ID, tree *api.RouterTree, read time.Time) {
	b.store.Routers.Set(id, tree, read)
	b.changed = true
}

// SetBalancers records a complete list.
func (b *Builder) SetBalancers(trees []*api.BalancerTree, read time.Time) {
	b.store.SetBalancers(trees, read)
	b.changed = true
}

// SetRouters records a complete list.
func (b *Builder) SetRouters(trees []*api.RouterTree, read time.Time) {
	b.store.SetRouters(trees, read)
	b.changed = true
}

// SetHostReport records what a host said, and reports whether that is news. If not, the snapshot stays the same.
func (b *Builder) SetHostReport(report *host.Report) bool {
	news := b.store.SetHostReport(report)
	b.changed = b.changed || news
	return news
}

// ShowHostReports has the next snapshot show the latest reports, even those that were no news.
func (b *Builder) ShowHostReports() { b.changed = true }

// Records returns all that the APIs have told.
func (b *Builder) Records() cloud.Records {
	records := b.store.Records()
	records.Unproven = b.tracker.Sessions.Unproven()
	return records
}

// Restore tells the builder what another was told. With whole, it forgets every object that the records leave out.
func (b *Builder) Restore(records cloud.Records, whole bool) {
	b.store.Restore(records, whole)
	b.tracker.Sessions.RestoreUnproven(records.Unproven)
	if whole {
		b.tracker.Hosts.Restored(records.Hosts)
	}
	b.changed = true
}

// Recall gives the BFD sessions what an earlier watcher saw of them, up to the time when it stopped.
func (b *Builder) Recall(past *cloud.Snapshot, until time.Time) {
	b.tracker.Sessions.Recall(past, until)
	b.changed = true
}

// Sources returns the condition of the sources, without joining anything.
func (b *Builder) Sources() cloud.Sources { return b.store.Sources }

// Identity returns what tells this cloud's northbound database from another's; it is empty until that loads.
func (b *Builder) Identity() cloud.Identity { return b.store.Identity() }

// Snapshot joins what has become stale. It returns the same pointer while nothing has.
func (b *Builder) Snapshot(now time.Time) *cloud.Snapshot {
	if !b.changed && !b.Behind() && !b.tracker.Due(now) && (b.expiry.IsZero() || b.expiry.After(now)) {
		return b.last
	}
	s, told := b.store, b.store.Sources
	s.Now, s.Sources, b.changed = now, s.Believed(), false
	defer func() { s.Sources = told }()
	b.joiner.NoteSources()

	next := &cloud.Snapshot{
		Sources: s.Sources, Northd: s.Northd, DefaultACLDrop: s.North.DefaultACLDrop(), Directory: s.Directory, Access: s.South.Access(), NorthdLag: s.NorthdLag(),
		Mismatch: s.Mismatch(), Confined: b.lists.confined != nil,
	}
	next.Reports, b.expiry = s.HostReports()
	b.tracker.Survey(next)
	if s.Sources.SB.State == row.Live && !b.expiry.IsZero() && (next.Due.IsZero() || b.expiry.Before(next.Due)) {
		next.Due = b.expiry
	}
	// Each kind may read those before it.
	b.joiner.Cloud = next
	next.Networks = refresh(&b.lists, &s.Networks, b.last.Networks, b.joiner.Network, b.joiner.NetworkChanged)
	next.Routers = refresh(&b.lists, &s.Routers.List, b.last.Routers, b.joiner.Router, b.joiner.RouterChanged)
	next.Balancers = refresh(&b.lists, &s.Balancers.List, b.last.Balancers, b.joiner.Balancer, nil)
	next.Compared = b.compare()
	next.Unattached = b.joiner.StraySessions()
	next.Topology, next.Events = s.Topology.View(), b.tracker.Events.List()
	s.Reads.Take()
	b.last, b.tracker.Events.Last = next, next
	return next
}
