// Package join derives the facts about one load balancer, router or network from the store's rows and records, and
// lists where OpenStack and OVN differ. All that it reads is noted, so that the object is joined again when that
// changes. It is pure.
package join

import (
	"cmp"
	"net/netip"
	"reflect"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/backend/model/cloud/track"
	"ovnsight/backend/model/deps"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Joiner is for one goroutine.
type Joiner struct {
	*store.Store
	tracker *track.Tracker
	// Cloud is the snapshot in the making. It holds the kinds that have been joined so far.
	Cloud  *cloud.Snapshot
	loaded loaded
	// ports holds what the ports of each network tell, as of when the network was last joined.
	ports map[api.ID]*networkPorts
	// members finds those of the load balancer at hand by pool and id.
	members map[[2]api.ID]*cloud.Member
}

// New returns a joiner of what a store and its tracker know.
func New(s *store.Store, tracker *track.Tracker) *Joiner {
	return &Joiner{Store: s, tracker: tracker, ports: map[api.ID]*networkPorts{}, members: map[[2]api.ID]*cloud.Member{}}
}

// What a load balancer reads of the kinds that are joined before it.
var (
	keyOutline   = deps.NewKeys[api.ID]() // a network's subnets and interfaces
	keyAddresses = deps.NewKeys[api.ID]() // a router's gateways and floating IPs
)

// joinedParts is the northbound rows that facts are made of. Security groups load last, and need not be waited for.
const joinedParts = row.PartsNorth &^ row.PartSecurity

// loaded is what the sources allow a join to conclude. When a kind's part changes, all of that kind are joined again.
type loaded struct {
	balancers struct {
		shared
		probes, vips bool
	}
	routers struct {
		shared
		south row.LinkState
		hosts bool
		north row.Part
	}
	compared struct {
		rows, names, hosts bool // all northbound parts, the ports' labels and the chassis have loaded
		records, admin     bool // the API's records can be held against the rows, and are of every project
		routers            bool // Neutron's routers have been listed
	}
}

type shared struct {
	current  bool // the kind's own northbound part is live
	complete bool // all of joinedParts have loaded
	ports    bool // the switches and their ports have loaded
	api      row.LinkState
	admin    bool
	northd   cloud.Version
}

// NoteSources makes stale whatever a change in the sources' condition concerns.
func (j *Joiner) NoteSources() {
	sources, nb, sb := &j.Sources, j.Sources.NB, j.Sources.SB
	both := shared{
		complete: nb.Loaded.Has(joinedParts), ports: nb.Loaded.Has(row.PartSwitches),
		api: sources.API.State, admin: sources.API.Identity.Admin(), northd: j.Northd,
	}
	var next loaded
	next.balancers.shared, next.routers.shared = both, both
	next.balancers.current, next.balancers.probes, next.balancers.vips = sources.BalancersCurrent(), sb.Current(row.PartsSouth), nb.Current(joinedParts)
	next.routers.current, next.routers.south, next.routers.hosts = sources.RoutersCurrent(), sb.State, sources.HostingCurrent()
	next.routers.north = nb.Loaded & joinedParts &^ row.PartBalancers
	compared := &next.compared
	compared.rows, compared.names, compared.hosts = nb.Loaded.Has(row.PartsNorth), nb.Loaded.Has(row.PartNames), sources.HostingCurrent()
	compared.records, compared.admin = sources.API.State == row.Live && j.Mismatch() == "", both.admin
	compared.routers = compared.records && !sources.API.Routers.IsZero()
	if next.compared != j.loaded.compared {
		j.AskedNetworks.AllStale, j.AskedGroups.AllStale = true, true
	}
	if next.balancers != j.loaded.balancers {
		j.Balancers.AllStale = true
	}
	if next.routers != j.loaded.routers {
		j.Routers.AllStale = true
		j.tracker.SourcesChanged()
	}
	if both.complete != j.loaded.routers.complete {
		j.Networks.AllStale = true
	}
	j.loaded = next
}

// NetworkChanged makes stale the load balancers whose VIPs were placed by a network that now differs. Either may be nil.
func (j *Joiner) NetworkChanged(id api.ID, was, is *cloud.Network) {
	if was == nil || is == nil || !reflect.DeepEqual(was.Wiring.Outline, is.Wiring.Outline) {
		j.Invalidate(keyOutline.Of(id))
	}
}

// RouterChanged is NetworkChanged for a router. It also brings the topology's indexes of routers up to date.
func (j *Joiner) RouterChanged(id api.ID, was, is *cloud.Router) {
	was, is = cmp.Or(was, &cloud.Router{}), cmp.Or(is, &cloud.Router{})
	if is.ForwardsLike(was) && slices.Equal(was.Outside, is.Outside) {
		return
	}
	j.Invalidate(keyAddresses.Of(id))
	for address, added := range deps.Differences(was.Outside, is.Outside, netip.Addr.Compare) {
		deps.Relist(&j.Topology.RoutersAt, address, id, added)
	}
	if slices.EqualFunc(was.Ports, is.Ports, func(a, b cloud.RouterPort) bool { return a.Raw.Name == b.Raw.Name }) {
		return
	}
	for _, port := range was.Ports {
		if j.Topology.RouterOfPort.Get(port.Raw.Name) == id {
			j.Topology.RouterOfPort.Delete(port.Raw.Name)
		}
	}
	for _, port := range is.Ports {
		j.Topology.RouterOfPort.Set(port.Raw.Name, id)
	}
}

// common fills what load balancers and routers share. read is when the API last told of the object.
func (j *Joiner) common(id api.ID, object *store.Object, project api.ID, read time.Time) cloud.Common {
	common := cloud.Common{ID: id, Project: project, Changed: cmp.Or(object.Changed, j.North.LoadedAt), Edited: object.Edited}
	if project != "" {
		common.ProjectName = j.Directory.ProjectName(project)
	}
	common.Confirmed = j.Sources.API.State == row.Live && !read.IsZero() && !read.Before(common.Changed)
	return common
}

// running reports whether a chassis runs, as far as anything shows, and notes that it was read.
func (j *Joiner) running(name text.Name) bool { return j.tracker.Chassis.Named(name).Running() }

// differ notes a difference, unless the object has it already.
func differ(object *cloud.Common, difference cloud.Difference) {
	if !slices.Contains(object.Differences, difference) {
		object.Differences = append(object.Differences, difference)
	}
}

func countIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
