package cloud

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"ovnsight/backend/model/api"
)

// Kind is a kind of object. The values appear in JSON output.
type Kind string

// The kinds of object.
const (
	KindBalancer      Kind = "loadbalancer"
	KindListener      Kind = "listener"
	KindPool          Kind = "pool"
	KindMember        Kind = "member"
	KindMonitor       Kind = "monitor"
	KindRouter        Kind = "router"
	KindGateway       Kind = "gateway"
	KindSession       Kind = "bfd"
	KindChassis       Kind = "chassis"
	KindNetwork       Kind = "network"
	KindPort          Kind = "port"
	KindSecurityGroup Kind = "securitygroup"
	KindFloatingIP    Kind = "floatingip"
	KindCloud         Kind = "cloud"
)

// listed is a kind of object that a snapshot lists by id, and derives again only when something that it read has changed.
type listed[T identified] struct {
	kind Kind
	list func(*Snapshot) *[]T
	// derive returns nil for an object that is gone.
	derive func(*Builder, *node) T
	// announce, if set, stirs the objects of this kind and of later ones that have read this one. Either may be nil.
	announce func(b *Builder, id api.ID, old, now T)
	// finish, if set, follows an object's paths once all of its kind are in the snapshot. Several objects are finished
	// at once, so it changes only its own, and reads others only through the lookup.
	finish func(*Builder, *lookup, T)
}

// listedKinds is all that the builder knows of kinds. They are derived in this order, so each may read those before it.
var listedKinds = []interface {
	name() Kind
	refresh(b *Builder, next *Snapshot)
}{
	listed[*Network]{kind: KindNetwork, list: func(s *Snapshot) *[]*Network { return &s.Networks },
		derive: (*Builder).deriveNetwork, announce: (*Builder).rewired},
	listed[*Router]{kind: KindRouter, list: func(s *Snapshot) *[]*Router { return &s.Routers },
		derive: (*Builder).deriveRouter, announce: (*Builder).rerouted, finish: (*Builder).followRouter},
	listed[*Balancer]{kind: KindBalancer, list: func(s *Snapshot) *[]*Balancer { return &s.Balancers },
		derive: (*Builder).deriveBalancer, finish: (*Builder).followBalancer},
}

func (k listed[T]) name() Kind { return k.kind }

func (k listed[T]) refresh(b *Builder, next *Snapshot) {
	var gone T
	var later []*node
	var unfinished []unsettled
	changes := map[api.ID]T{}
	for i := 0; i < len(b.dirty[k.kind]); i++ { // announcing may add to them
		n := b.dirty[k.kind][i]
		if b.postpones(n, len(changes)) {
			later = append(later, n)
			continue
		}
		b.reading = b.reading[:0]
		if b.leavesOut(n) {
			changes[n.id] = gone
			b.settle(n)
			continue
		}
		object := k.derive(b, n)
		if changes[n.id] = object; k.announce != nil {
			k.announce(b, n.id, byID(*k.list(b.last), n.id), object)
		}
		switch {
		case object == gone:
			b.forget(n)
		case k.finish == nil:
			b.settle(n)
		default:
			unfinished = append(unfinished, unsettled{n, distinct(b.reading)})
		}
	}
	b.dirty[k.kind] = later
	*k.list(next) = patch(*k.list(b.last), changes)
	b.finishAll(next, unfinished, func(paths *lookup, id api.ID) { k.finish(b, paths, changes[id]) })
}

// unsettled is an object whose paths have yet to be followed, with what it has read so far.
type unsettled struct {
	node  *node
	reads []topic
}

// finishAll spreads the work over the processors where there is much: following paths costs more than all the rest.
func (b *Builder) finishAll(next *Snapshot, objects []unsettled, finish func(*lookup, api.ID)) {
	const worthAGoroutine = 64
	var taken atomic.Int64
	work := func() {
		var reading []topic
		paths := newLookup(next, &b.topology, &reading)
		for i := taken.Add(1) - 1; i < int64(len(objects)); i = taken.Add(1) - 1 {
			object := &objects[i]
			reading = append(reading[:0], object.reads...)
			finish(paths, object.node.id)
			object.reads = distinct(reading)
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0)-1, len(objects)/worthAGoroutine) {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	for _, object := range objects {
		b.depend(object.node, object.reads)
	}
}

// patch returns the list with the given objects replaced, added or, where nil, removed.
func patch[T identified](list []T, changes map[api.ID]T) []T {
	if len(changes) == 0 {
		return list
	}
	var none T
	next, reorder := slices.Clone(list), false
	for id, object := range changes {
		i, found := search(list, id)
		if found {
			next[i] = object
		} else {
			next = append(next, object)
		}
		reorder = reorder || !found || object == none
	}
	if reorder {
		next = slices.DeleteFunc(next, func(object T) bool { return object == none })
		slices.SortFunc(next, func(a, b T) int { return cmp.Compare(a.identity(), b.identity()) })
	}
	return next
}
