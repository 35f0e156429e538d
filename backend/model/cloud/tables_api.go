package cloud

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"ovnsight/backend/model/api"
)

// askedTables holds the API's records.
type askedTables struct {
	balancers map[api.ID]*api.BalancerTree
	routers   map[api.ID]*api.RouterTree
	directory *Directory
	// listed is when each kind's last complete list was requested.
	listed map[Kind]time.Time
	// gone is when objects were found deleted, until a later list agrees. Their nodes do not last that long.
	gone map[Kind]map[api.ID]time.Time
}

func newAskedTables() askedTables {
	return askedTables{
		balancers: map[api.ID]*api.BalancerTree{}, routers: map[api.ID]*api.RouterTree{},
		directory: newDirectory(api.Directory{}), listed: map[Kind]time.Time{},
		gone: map[Kind]map[api.ID]time.Time{KindBalancer: {}, KindRouter: {}},
	}
}

// SetAPI records the condition of the APIs.
func (b *Builder) SetAPI(link APILink) { b.sources.API, b.changed = link, true }

// SetDirectory replaces the projects, networks and subnets.
func (b *Builder) SetDirectory(records api.Directory) {
	next := newDirectory(records)
	if reflect.DeepEqual(next.Directory, b.asked.directory.Directory) {
		return
	}
	next.Ports, next.PortsRead = b.asked.directory.Ports, b.asked.directory.PortsRead
	b.asked.directory, b.changed = next, true
	b.markAll(KindBalancer)
	b.markAll(KindRouter)
}

// SetPorts replaces the ports of some networks.
func (b *Builder) SetPorts(networks []api.ID, ports []api.Port, read time.Time) {
	b.asked.directory, b.changed = b.asked.directory.withPorts(networks, ports, read), true
}

// SetBalancer records one load balancer as read at a given time. A nil tree means that it is gone.
func (b *Builder) SetBalancer(id api.ID, tree *api.BalancerTree, read time.Time) {
	setTree(b, KindBalancer, b.asked.balancers, id, tree, read)
}

// SetRouter records one router as read at a given time. A nil tree means that it is gone.
func (b *Builder) SetRouter(id api.ID, tree *api.RouterTree, read time.Time) {
	setTree(b, KindRouter, b.asked.routers, id, tree, read)
}

// SetBalancers records a complete list. A tree that is known in detail stays while the list agrees with it.
func (b *Builder) SetBalancers(trees []*api.BalancerTree, read time.Time) {
	listed := make(map[api.ID]*api.BalancerTree, len(trees))
	for _, tree := range trees {
		listed[tree.ID] = tree
	}
	setList(b, KindBalancer, b.asked.balancers, listed, read, func(old, tree *api.BalancerTree) bool {
		return !tree.Detailed && reflect.DeepEqual(outline(*old), outline(*tree))
	})
}

// SetRouters records a complete list.
func (b *Builder) SetRouters(trees []*api.RouterTree, read time.Time) {
	listed := make(map[api.ID]*api.RouterTree, len(trees))
	for _, tree := range trees {
		listed[tree.ID] = tree
	}
	setList(b, KindRouter, b.asked.routers, listed, read, func(old, tree *api.RouterTree) bool {
		undated := *tree
		undated.Read = old.Read
		return reflect.DeepEqual(*old, undated)
	})
}

// outline strips a tree to what a list can tell.
func outline(tree api.BalancerTree) api.BalancerTree {
	tree.Read, tree.Detailed, tree.Pools = time.Time{}, false, slices.Clone(tree.Pools)
	for i := range tree.Pools {
		tree.Pools[i].Details = nil
	}
	return tree
}

func setTree[Tree any](b *Builder, kind Kind, table map[api.ID]*Tree, id api.ID, tree *Tree, read time.Time) {
	n := b.stir(kind, id)
	b.changed = true
	if read.Before(n.read) || read.Before(b.asked.gone[kind][id]) {
		return // overtaken by a later read
	}
	n.read = read
	if tree == nil {
		delete(table, id)
		b.asked.gone[kind][id] = read
	} else {
		table[id] = tree
	}
}

func setList[Tree any](b *Builder, kind Kind, table, listed map[api.ID]*Tree, read time.Time, same func(old, tree *Tree) bool) {
	for id, n := range b.nodes[kind] {
		_, known := table[id]
		if listed[id] == nil && (known || n.read.IsZero() || b.lags(n)) {
			setTree(b, kind, table, id, nil, read)
		}
	}
	for id, tree := range listed {
		if old := table[id]; old == nil || !same(old, tree) || b.lags(b.nodes[kind][id]) {
			setTree(b, kind, table, id, tree, read)
		}
	}
	maps.DeleteFunc(b.asked.gone[kind], func(_ api.ID, found time.Time) bool { return found.Before(read) })
	b.asked.listed[kind], b.changed = read, true
}

// lags reports whether an object's rows are newer than its record.
func (b *Builder) lags(n *node) bool {
	return n.read.Before(n.changed) || n.read.Before(b.north.loadedAt)
}

// lastRead is when the API last told of an object, if only by leaving it out of a list.
func (b *Builder) lastRead(n *node) time.Time {
	if n.read.IsZero() {
		return b.asked.listed[n.kind]
	}
	return n.read
}
