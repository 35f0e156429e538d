package check

import (
	"cmp"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
)

// Engine checks one cloud's snapshots in turn, and judges again only the objects whose pointers have changed.
// It is for one goroutine.
type Engine struct {
	snapshot *cloud.Snapshot
	lacks    lacks
	notRun   []NotRun
	census   *census
	// verdicts holds the root suspects of each object that has any.
	verdicts map[subject][]*suspect
	// ordered holds the same suspects worst first, as of the last report.
	ordered []*suspect
	names   namer
	report  *Report
	stopped bool
}

// subject is an object that is judged as a whole. The zero value is the cloud itself.
type subject struct {
	kind cloud.Kind
	id   api.ID
}

// NewEngine returns an engine that has seen nothing yet.
func NewEngine() *Engine {
	return &Engine{snapshot: &cloud.Snapshot{}, census: newCensus(), verdicts: map[subject][]*suspect{}}
}

// Check judges a snapshot. It returns the same report while nothing has changed.
func (e *Engine) Check(snapshot *cloud.Snapshot, now time.Time) *Report {
	return e.judge(snapshot, moment{now: now})
}

// Conclude is Check for a cloud that has stopped at a moment. It holds back only what rests on a record that is older
// than the rows, or that Octavia has just begun to edit.
func (e *Engine) Conclude(snapshot *cloud.Snapshot, now time.Time) *Report {
	return e.judge(snapshot, moment{now: now, stopped: true})
}

func (e *Engine) judge(snapshot *cloud.Snapshot, at moment) *Report {
	now := at.now
	changed := e.report == nil || snapshot != e.snapshot
	if changed {
		changed = e.update(snapshot, now)
		e.names.update(snapshot)
	}
	if changed || at.stopped != e.stopped || (!e.report.RecheckAt.IsZero() && !now.Before(e.report.RecheckAt)) {
		e.report, e.stopped = compile(e.ordered, e.verdicts[subject{}], &e.names, at), at.stopped
		e.report.NotRun = e.notRun
	}
	return e.report
}

// pass is one update of the verdicts.
type pass struct {
	*Engine
	next      *cloud.Snapshot
	nextLacks lacks
	now       time.Time
	fresh     []*suspect
	changed   bool
}

// update brings the verdicts up to date, and reports whether the report has changed.
func (e *Engine) update(next *cloud.Snapshot, now time.Time) bool {
	p := &pass{Engine: e, next: next, nextLacks: lacksOf(next), now: now}
	if e.report == nil || p.nextLacks != e.lacks {
		e.notRun, p.changed = p.nextLacks.notRun(), true
	}
	all := p.changed || next.Northd != e.snapshot.Northd
	carriers := p.balancers(all)
	p.routers(all || !slices.EqualFunc(next.Chassis, e.snapshot.Chassis, (*cloud.Chassis).Like), carriers)
	p.networks(all)
	p.judge(subject{}, cloud.Standing{}, time.Time{}, func(j *judge) { j.wholeCloud(e.census) })

	e.snapshot, e.lacks = next, p.nextLacks
	if p.changed {
		e.ordered = slices.DeleteFunc(e.ordered, func(s *suspect) bool { return s.retired })
		e.ordered = merge(e.ordered, p.fresh, func(a, b *suspect) int { return worstFirst(&a.Finding, &b.Finding) })
	}
	return p.changed
}

// balancers judges the changed load balancers, and returns the routers that they are attached to.
func (p *pass) balancers(all bool) (carriers []api.ID) {
	id := func(b *cloud.Balancer) api.ID { return b.ID }
	eachChanged(p.snapshot.Balancers, p.next.Balancers, id, all, func(id api.ID, was, balancer *cloud.Balancer) {
		p.census.countBalancer(was, -1)
		p.census.countBalancer(balancer, +1)
		carriers = append(carriers, p.census.carriers[id]...)
		if balancer == nil {
			p.replace(subject{cloud.KindBalancer, id}, nil)
			return
		}
		var read time.Time
		if balancer.Asked == nil {
			read = p.next.Sources.API.Balancers
		} else if balancer.Asked.Detailed {
			read = balancer.Asked.Read
		}
		p.judge(subject{cloud.KindBalancer, id}, balancer.Standing, read, func(j *judge) { j.balancer(balancer) })
	})
	return carriers
}

func (p *pass) routers(all bool, carriers []api.ID) {
	id := func(r *cloud.Router) api.ID { return r.ID }
	eachChanged(p.snapshot.Routers, p.next.Routers, id, all, func(id api.ID, was, router *cloud.Router) {
		p.census.countRouter(was, -1)
		p.census.countRouter(router, +1)
		p.router(id, router)
	})
	for _, id := range carriers {
		if router := p.next.Router(id); !all && router == p.snapshot.Router(id) {
			p.router(id, router)
		}
	}
}

func (p *pass) router(id api.ID, router *cloud.Router) {
	if router == nil {
		p.replace(subject{cloud.KindRouter, id}, nil)
		return
	}
	read := p.next.Sources.API.Routers
	if router.Asked != nil {
		read = router.Asked.Read
	}
	p.judge(subject{cloud.KindRouter, id}, router.Standing, read, func(j *judge) { j.router(router) })
}

func (p *pass) networks(all bool) {
	id := func(n *cloud.Network) api.ID { return n.ID }
	eachChanged(p.snapshot.Networks, p.next.Networks, id, all, func(id api.ID, _, network *cloud.Network) {
		if network == nil {
			p.replace(subject{cloud.KindNetwork, id}, nil)
			return
		}
		p.judge(subject{cloud.KindNetwork, id}, cloud.Standing{}, time.Time{}, func(j *judge) { j.network(network) })
	})
}

// judge applies rules to one object, and carries over how long each of its suspects has lasted.
func (p *pass) judge(object subject, owner cloud.Standing, read time.Time, rules func(*judge)) {
	j := &judge{cloud: p.next, now: p.now}
	rules(j)
	suspects := slices.DeleteFunc(j.suspects, func(s *suspect) bool { return p.nextLacks.reason(s.needs) != "" })
	if len(suspects) > 0 {
		earlier := map[string]*hold{}
		for _, root := range p.verdicts[object] {
			earlier[root.Key()] = &root.hold
			for _, s := range root.hidden {
				earlier[s.Key()] = &s.hold
			}
		}
		c := circumstances{sources: p.next.Sources, owner: owner, read: read, now: p.now}
		for _, s := range suspects {
			c.start(s, earlier[s.Key()], p.report != nil && p.lacks.reason(s.needs) == "")
		}
	}
	p.replace(object, roots(suspects))
}

func (p *pass) replace(object subject, verdict []*suspect) {
	earlier := p.verdicts[object]
	if len(earlier)+len(verdict) == 0 || slices.EqualFunc(earlier, verdict, (*suspect).same) {
		return
	}
	p.changed = true
	for _, s := range earlier {
		s.retired = true
	}
	if object != (subject{}) {
		p.fresh = append(p.fresh, verdict...)
	}
	if len(verdict) == 0 {
		delete(p.verdicts, object)
	} else {
		p.verdicts[object] = verdict
	}
}

// eachChanged walks two lists that are ordered by id, and visits each object that differs, or with all, every one.
// was is nil for a new object, and is for one that has gone.
func eachChanged[T any](before, after []*T, id func(*T) api.ID, all bool, visit func(id api.ID, was, is *T)) {
	for len(before) > 0 || len(after) > 0 {
		var order int
		switch {
		case len(before) == 0:
			order = 1
		case len(after) == 0:
			order = -1
		case before[0] != after[0]:
			order = cmp.Compare(id(before[0]), id(after[0]))
		}
		switch {
		case order < 0:
			visit(id(before[0]), before[0], nil)
			before = before[1:]
		case order > 0:
			visit(id(after[0]), nil, after[0])
			after = after[1:]
		default:
			if all || before[0] != after[0] {
				visit(id(after[0]), before[0], after[0])
			}
			before, after = before[1:], after[1:]
		}
	}
}

// merge adds a few items to a long ordered list without sorting it again.
func merge[T any](ordered, added []T, compare func(a, b T) int) []T {
	if len(added) == 0 {
		return ordered
	}
	slices.SortFunc(added, compare)
	merged := make([]T, 0, len(ordered)+len(added))
	for _, item := range added {
		place, _ := slices.BinarySearchFunc(ordered, item, compare)
		merged = append(append(merged, ordered[:place]...), item)
		ordered = ordered[place:]
	}
	return append(merged, ordered...)
}
