package cloud

import (
	"cmp"
	"slices"

	"ovnsight/backend/api"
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
	// finish, if set, completes an object once all of its kind are in the snapshot.
	finish func(*Builder, T)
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
		derive: (*Builder).deriveBalancer},
}

func (k listed[T]) name() Kind { return k.kind }

func (k listed[T]) refresh(b *Builder, next *Snapshot) {
	var gone T
	var later []*node
	changes, unfinished := map[api.ID]T{}, map[*node][]topic{}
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
			unfinished[n] = slices.Clone(b.reading)
		}
	}
	b.dirty[k.kind] = later
	*k.list(next) = patch(*k.list(b.last), changes)
	for n, reads := range unfinished {
		b.reading = append(b.reading[:0], reads...)
		k.finish(b, changes[n.id])
		b.settle(n)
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
