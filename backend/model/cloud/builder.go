package cloud

import (
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/ovn/row"
)

// Builder gathers rows and records, and derives snapshots from them. It is not safe for concurrent use.
type Builder struct {
	graph
	north    northTables
	south    southTables
	asked    askedTables
	tracks   sessionTracks
	chassis  chassisTable
	peers    peerTable
	topology topology

	sources Sources
	northd  Version
	loaded  loadState
	events  []Event
	// now is the time of the update or snapshot at hand.
	now time.Time

	last    *Snapshot
	changed bool
	// hurried counts the calls of Hurry by object, and postponed the objects that the last snapshot left for the next.
	hurried   map[api.ID]int
	postponed int
	// confined holds the only load balancers and routers to derive; it is nil for all.
	confined map[api.ID]bool
}

// NewBuilder returns a builder of an empty cloud.
func NewBuilder() *Builder {
	return &Builder{
		graph: newGraph(), north: newNorthTables(), south: newSouthTables(), asked: newAskedTables(),
		tracks: newSessionTracks(), chassis: newChassisTable(), peers: newPeerTable(),
		last: &Snapshot{}, changed: true, hurried: map[api.ID]int{},
	}
}

// Sources returns the condition of the sources, without deriving anything.
func (b *Builder) Sources() Sources { return b.sources }

// Identity returns the UUID of the NB_Global row, which tells one cloud from another; it is empty until that loads.
func (b *Builder) Identity() string {
	for id := range b.north.global {
		return id.String()
	}
	return ""
}

// loadState is what the sources allow an object's derivation to conclude. When it changes, all of that kind are derived again.
type loadState struct {
	balancers struct {
		common
		probes bool
		northd Version
	}
	routers struct {
		common
		south  row.LinkState
		hosts  bool
		north  row.Part
		northd Version
	}
}

type common struct {
	current    bool // the kind's own northbound part is live
	complete   bool // every northbound part has loaded
	ports      bool // the switches and their ports have loaded
	paths      bool // every northbound part is live
	bound      bool // the ports' bindings are live
	southStale bool
	api        row.LinkState
	admin      bool
}

func (b *Builder) noteLoaded() {
	nb, sb := b.sources.NB, b.sources.SB
	shared := common{
		complete: nb.Loaded.Has(row.PartsNorth), ports: nb.Loaded.Has(row.PartSwitches),
		paths: nb.Current(row.PartsNorth), bound: sb.Current(row.PartHosting | row.PartPorts), southStale: sb.State == row.Stale,
		api: b.sources.API.State, admin: b.sources.API.Identity.Admin(),
	}
	var next loadState
	next.balancers.common, next.routers.common = shared, shared
	next.balancers.current, next.routers.current = nb.Current(row.PartBalancers), nb.Current(row.PartBFD)
	next.balancers.probes, next.balancers.northd = sb.Current(row.PartsSouth), b.northd
	next.routers.south, next.routers.hosts, next.routers.northd = sb.State, sb.Current(row.PartHosting), b.northd
	next.routers.north = nb.Loaded &^ row.PartBalancers
	if next.balancers != b.loaded.balancers {
		b.markAll(KindBalancer)
	}
	if next.routers != b.loaded.routers {
		b.markAll(KindRouter)
		b.chassis.allChanged, b.chassis.placementChanged = true, true
	}
	if next.routers.complete != b.loaded.routers.complete {
		b.markAll(KindNetwork)
	}
	b.loaded = next
}

// Snapshot derives what has changed. It returns the same pointer while nothing has.
func (b *Builder) Snapshot(now time.Time) *Snapshot {
	if !b.changed && !b.Behind() && !b.chassisDue(now) {
		return b.last
	}
	b.now, b.changed, b.postponed = now, false, 0
	defer func(told Sources) { b.sources = told }(b.sources)
	b.sources = b.believed()
	b.noteLoaded()
	next := &Snapshot{
		Sources: b.sources, Northd: b.northd, Directory: b.asked.directory, Access: b.south.access(),
		NorthdLag: b.northdLag(), Confined: b.confined != nil,
	}
	b.deriveChassis(next)
	next.peersDown, next.DeadUplinks = b.peers.witnesses, b.peers.deadUplinks
	for _, kind := range listedKinds {
		kind.refresh(b, next)
	}
	next.topology = b.topology.share()
	next.Unattached = b.deriveUnattached()
	next.Mismatch, next.Events = b.mismatch(), slices.Clip(b.events)
	b.reading = b.reading[:0]
	b.last = next
	return next
}

// mismatch compares networks, because every cloud has some and every one of them has a switch.
func (b *Builder) mismatch() string {
	networks := b.asked.directory.Networks
	if len(networks) == 0 || !b.sources.NB.Loaded.Has(row.PartSwitches) || b.sources.NB.State == row.Failed {
		return ""
	}
	for _, network := range networks {
		if b.north.switchByNetwork[network.ID] != nil {
			return ""
		}
	}
	return "the API and the OVN databases are not the same cloud: OVN has none of Neutron's networks; check --os-cloud and --nb"
}

// standing fills what load balancers and routers share. read is when the API last told of the object.
func (b *Builder) standing(n *node, project api.ID, read time.Time) Standing {
	standing := Standing{ID: n.id, Project: project, Changed: n.changed, Edited: n.edited}
	if standing.Changed.IsZero() {
		standing.Changed = b.north.loadedAt
	}
	if project != "" {
		standing.ProjectName = b.asked.directory.ProjectName(project)
	}
	standing.Confirmed = b.sources.API.State == row.Live && !read.IsZero() && !read.Before(standing.Changed)
	return standing
}

func (s *Standing) differ(kind Drift, object Ref, fromAPI bool, clause string) {
	s.add(Difference{Kind: kind, Object: object, Text: clause, FromAPI: fromAPI})
}

func (s *Standing) add(difference Difference) {
	if !slices.Contains(s.Differences, difference) {
		s.Differences = append(s.Differences, difference)
	}
}

// Counts reports whether a difference is established, and not just the lag between two sources or an edit under way.
func (s *Standing) Counts(difference Difference) bool {
	return !s.Pending && (s.Confirmed || !difference.FromAPI)
}

// Doubtful reports whether reading the object from the API again would establish or dispel a difference.
func (s *Standing) Doubtful() bool {
	return !s.Confirmed && slices.ContainsFunc(s.Differences, func(d Difference) bool { return d.FromAPI })
}

// weigh lets differences and unreadable parts spoil an otherwise good health.
func (s *Standing) weigh() {
	if s.Health <= Degraded {
		return
	}
	if i := slices.IndexFunc(s.Differences, s.Counts); i >= 0 {
		s.Health, s.Summary = Degraded, s.Differences[i].Text
	} else if len(s.Unreadable) > 0 {
		s.Health, s.Summary = Unknown, "a part of it cannot be read"
	}
}
