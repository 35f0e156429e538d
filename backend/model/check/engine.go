package check

import (
	"cmp"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/deps"
	"ovnsight/backend/model/service"
)

// engine applies the rules to one cloud's snapshots in turn, and judges again only the objects whose pointers have changed.
// It is for one goroutine.
type engine struct {
	snapshot *service.Cloud
	lacks    lacks
	notRun   []NotRun
	census   *census
	// verdicts holds the root suspects of each object that has any.
	verdicts map[subject][]*suspect
	// ordered holds the same suspects worst first, as of the last report.
	ordered  []*suspect
	compiler compiler
	names    namer
	report   *Report
	stopped  bool
	// unlisted is whether records count although they were read singly.
	unlisted bool
}

// subject is an object that is judged as a whole. The zero value is the cloud itself.
type subject struct {
	kind cloud.Kind
	id   api.ID
}

func newEngine() *engine {
	return &engine{snapshot: &service.Cloud{Snapshot: &cloud.Snapshot{}}, census: newCensus(), verdicts: map[subject][]*suspect{}}
}

// judge returns the same report while nothing has changed.
func (e *engine) judge(snapshot *service.Cloud, at moment) *Report {
	now := at.now
	changed := e.report == nil || snapshot != e.snapshot
	if changed {
		changed = e.update(snapshot, now)
		e.names.update(snapshot.Snapshot)
	}
	if changed || at.stopped != e.stopped || (!e.report.RecheckAt.IsZero() && !now.Before(e.report.RecheckAt)) {
		e.report, e.stopped = e.compiler.compile(e.ordered, e.verdicts[subject{}], &e.names, at), at.stopped
		e.report.NotRun = e.notRun
	}
	return e.report
}

// pass is one update of the verdicts.
type pass struct {
	*engine
	next      *service.Cloud
	nextLacks lacks
	now       time.Time
	fresh     []*suspect
	changed   bool
}

// update brings the verdicts up to date, and reports whether the report has changed.
func (e *engine) update(next *service.Cloud, now time.Time) bool {
	p := &pass{engine: e, next: next, nextLacks: lacksOf(next.Snapshot, e.unlisted), now: now}
	if e.report == nil || p.nextLacks != e.lacks {
		e.notRun, p.changed = p.nextLacks.notRun(), true
	}
	all := p.changed || next.Northd != e.snapshot.Northd
	carriers := p.balancers(all)
	p.routers(all || !slices.EqualFunc(next.Chassis, e.snapshot.Chassis, (*cloud.Chassis).Like), carriers)
	p.networks(all)
	p.comparisons(all)
	p.judge(subject{}, &cloud.Common{}, time.Time{}, func(j *judge) { j.wholeCloud(e.census) })

	e.snapshot, e.lacks = next, p.nextLacks
	if p.changed {
		e.ordered = slices.DeleteFunc(e.ordered, func(s *suspect) bool { return s.retired })
		e.ordered = deps.Merge(e.ordered, p.fresh, func(a, b *suspect) int { return worstFirst(&a.Finding, &b.Finding) })
	}
	return p.changed
}

// balancers judges the changed load balancers, and returns the routers that they are attached to.
func (p *pass) balancers(all bool) (carriers []api.ID) {
	visit := func(was, balancer *service.Balancer) {
		id := cmp.Or(balancer, was).ID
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
		p.judge(subject{cloud.KindBalancer, id}, &balancer.Common, read, func(j *judge) { j.balancer(balancer) })
	}
	eachChanged(p.snapshot.Balancers, p.next.Balancers, all, visit)
	for _, id := range p.soughtAnew() {
		if balancer := p.next.Balancer(id); !all && balancer == p.snapshot.Balancer(id) {
			visit(balancer, balancer)
		}
	}
	return carriers
}

func (p *pass) routers(all bool, carriers []api.ID) {
	eachChanged(p.snapshot.Routers, p.next.Routers, all, func(was, router *service.Router) {
		id := cmp.Or(router, was).ID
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

func (p *pass) router(id api.ID, router *service.Router) {
	if router == nil {
		p.replace(subject{cloud.KindRouter, id}, nil)
		return
	}
	read := p.next.Sources.API.Routers
	if router.Asked != nil {
		read = router.Asked.Read
	}
	p.judge(subject{cloud.KindRouter, id}, &router.Common, read, func(j *judge) { j.router(router) })
}

func (p *pass) networks(all bool) {
	eachChanged(p.snapshot.Networks, p.next.Networks, all, func(was, network *cloud.Network) {
		id := cmp.Or(network, was).ID
		if network == nil {
			p.replace(subject{cloud.KindNetwork, id}, nil)
			return
		}
		p.judge(subject{cloud.KindNetwork, id}, &cloud.Common{}, time.Time{}, func(j *judge) { j.network(network) })
	})
}

// judge applies rules to one object, and carries over how long each of its suspects has lasted.
func (p *pass) judge(object subject, owner *cloud.Common, read time.Time, rules func(*judge)) {
	j := &judge{cloud: p.next.Snapshot, services: p.next, now: p.now}
	// Each rule about an object needs one of the two, and a large cloud is judged several times while it loads.
	if object == (subject{}) || p.nextLacks.reason(north) == "" || p.nextLacks.reason(openStack) == "" {
		rules(j)
	}
	for _, s := range j.suspects {
		s.ofCloud = object == subject{}
	}
	suspects := slices.DeleteFunc(j.suspects, func(s *suspect) bool { return p.nextLacks.reason(s.needs) != "" })
	if len(suspects) > 0 {
		earlier := map[string]*hold{}
		for _, root := range p.verdicts[object] {
			earlier[root.Key()] = &root.hold
			for _, s := range root.hidden {
				earlier[s.key] = &s.hold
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
	p.compiler.replace(earlier, verdict)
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

// eachChanged visits each object that differs between two lists, or with all, every one. Either side may be nil.
func eachChanged[T cloud.Identified](before, after []T, all bool, visit func(was, is T)) {
	if !all {
		for was, is := range cloud.Changed(before, after) {
			visit(was, is)
		}
		return
	}
	for was, is := range cloud.Paired(before, after) {
		visit(was, is)
	}
}
