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
	KindBalancer Kind = "loadbalancer"
	KindListener Kind = "listener"
	KindPool     Kind = "pool"
	KindMember   Kind = "member"
	KindMonitor  Kind = "monitor"
	KindRouter   Kind = "router"
	KindGateway  Kind = "gateway"
	KindSession  Kind = "bfd"
	KindChassis  Kind = "chassis"
	KindNetwork  Kind = "network"
	KindCloud    Kind = "cloud"
)

// listedKind is a kind of object that a snapshot lists by id, and derives again only when something that it read has changed.
type listedKind struct {
	kind    Kind
	refresh func(b *Builder, next *Snapshot)
}

// listedKinds is all that the builder knows of kinds. They are derived in this order.
var listedKinds = []listedKind{
	listed(KindNetwork, (*Builder).deriveNetwork, func(s *Snapshot) *[]*Network { return &s.Networks }),
	listed(KindRouter, (*Builder).deriveRouter, func(s *Snapshot) *[]*Router { return &s.Routers }),
	listed(KindBalancer, (*Builder).deriveBalancer, func(s *Snapshot) *[]*Balancer { return &s.Balancers }),
}

// listed describes a kind. derive returns nil for an object that is gone.
func listed[T identified](kind Kind, derive func(*Builder, *node) T, list func(*Snapshot) *[]T) listedKind {
	return listedKind{kind, func(b *Builder, next *Snapshot) {
		var gone T
		changes := map[api.ID]T{}
		for _, n := range b.dirty[kind] {
			if changes[n.id] = derive(b, n); changes[n.id] == gone {
				b.forget(n)
			} else {
				b.settle(n)
			}
		}
		delete(b.dirty, kind)
		*list(next) = patch(*list(b.last), changes)
	}}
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
