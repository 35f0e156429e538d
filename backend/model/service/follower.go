package service

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/deps"
)

// Cloud is a snapshot whose services have been followed. Its lists stand in for the snapshot's, in the same order.
// An object keeps its pointer while its facts and its paths stay the same.
type Cloud struct {
	*cloud.Snapshot
	Balancers []*Balancer
	Routers   []*Router
}

// Balancer returns the load balancer with this id, or nil.
func (c *Cloud) Balancer(id api.ID) *Balancer { return cloud.ByID(c.Balancers, id) }

// Router returns the router with this id, or nil.
func (c *Cloud) Router(id api.ID) *Router { return cloud.ByID(c.Routers, id) }

// Follower follows the services of one snapshot after another. It walks again only the paths that read something
// which has changed. The zero value is ready, and is for one goroutine.
type Follower struct {
	last               *Cloud
	balancers, routers deps.Graph[api.ID]
}

// Follow returns the same pointer for the same snapshot.
func (f *Follower) Follow(snapshot *cloud.Snapshot) *Cloud {
	last := f.last
	switch {
	case last == nil:
		last = &Cloud{Snapshot: &cloud.Snapshot{}}
	case last.Snapshot == snapshot:
		return last
	default:
		for _, key := range cloud.ChangedKeys(last.Snapshot, snapshot) {
			f.balancers.Invalidate(key)
			f.routers.Invalidate(key)
		}
	}
	f.last = &Cloud{
		Snapshot:  snapshot,
		Balancers: cloud.Patch(last.Balancers, f.changedBalancers(last, snapshot)),
		Routers:   cloud.Patch(last.Routers, f.changedRouters(last, snapshot)),
	}
	return f.last
}

func (f *Follower) changedBalancers(last *Cloud, snapshot *cloud.Snapshot) map[api.ID]*Balancer {
	for was, is := range cloud.Changed(last.Snapshot.Balancers, snapshot.Balancers) {
		if is == nil {
			is = was
		}
		f.balancers.MarkStale(is.ID)
	}
	return followStale(&f.balancers, snapshot, func(view *cloud.View, id api.ID) *Balancer {
		if lb := snapshot.Balancer(id); lb != nil {
			return followBalancer(view, lb)
		}
		return nil
	})
}

// changedRouters keeps the paths of a router whose facts have changed in a way that no walk reads, such as a BFD timer.
func (f *Follower) changedRouters(last *Cloud, snapshot *cloud.Snapshot) map[api.ID]*Router {
	var kept []*cloud.Router
	for was, is := range cloud.Changed(last.Snapshot.Routers, snapshot.Routers) {
		switch {
		case is == nil:
			f.routers.MarkStale(was.ID)
		case was == nil:
			f.routers.MarkStale(is.ID)
		default:
			kept = append(kept, is)
		}
	}
	changed := followStale(&f.routers, snapshot, func(view *cloud.View, id api.ID) *Router {
		if router := snapshot.Router(id); router != nil {
			return newRouter(snapshot, router, followRouter(view, router))
		}
		return nil
	})
	for _, router := range kept {
		if changed[router.ID] == nil {
			changed[router.ID] = newRouter(snapshot, router, last.Router(router.ID).paths)
		}
	}
	return changed
}

// followStale follows a graph's stale objects, on all processors if there are many. follow returns nil for one that is gone.
func followStale[T any](graph *deps.Graph[api.ID], snapshot *cloud.Snapshot, follow func(*cloud.View, api.ID) *T) map[api.ID]*T {
	// Fewer take a tenth of a second, and in a storm the screen needs the other processors more.
	const worthAGoroutine = 1000
	ids := graph.TakeStale()
	objects, keys := make([]*T, len(ids)), make([][]deps.Key, len(ids))
	var taken atomic.Int64
	work := func() {
		var reads deps.Reads
		view := snapshot.ViewNoting(&reads)
		for i := taken.Add(1) - 1; i < int64(len(ids)); i = taken.Add(1) - 1 {
			objects[i] = follow(view, ids[i])
			keys[i] = reads.Take()
			view.Trim()
		}
	}
	var others sync.WaitGroup
	// A panic goes to the caller, who may survive it. On another goroutine it would end the process.
	var fault atomic.Pointer[string]
	for range min(runtime.GOMAXPROCS(0)-1, len(ids)/worthAGoroutine) {
		others.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					fault.Store(new(fmt.Sprint(cause)))
				}
			}()
			work()
		})
	}
	work()
	others.Wait()
	if cause := fault.Load(); cause != nil {
		panic(*cause)
	}
	changed := make(map[api.ID]*T, len(ids))
	for i, id := range ids {
		changed[id] = objects[i]
		if objects[i] == nil {
			graph.Forget(id)
		} else {
			graph.Record(id, keys[i])
		}
	}
	return changed
}

// FollowBalancer follows one load balancer by itself, for a plan.
func FollowBalancer(snapshot *cloud.Snapshot, lb *cloud.Balancer) *Balancer {
	return followBalancer(snapshot.View(), lb)
}
