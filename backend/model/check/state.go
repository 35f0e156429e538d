package check

import (
	"iter"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/service"
	"ovnsight/ovn/row"
)

// State is a cloud and the verdict on it. Whatever shows health or findings reads one, so no two of them disagree.
// It is immutable. Its lists stand in for the snapshot's, and an object keeps its pointer until something about it changes.
type State struct {
	*cloud.Snapshot
	Balancers []*Balancer
	Routers   []*Router
	Report    *Report
}

// Judge turns one cloud's snapshots into States: it follows the services, applies the rules, and gives each object its
// health. It does again only the work that a change calls for, and is for one goroutine.
type Judge struct {
	follower service.Follower
	engine   *engine
	health   healthKeeper
}

// NewJudge returns a judge that has seen nothing yet.
func NewJudge() *Judge { return &Judge{engine: newEngine()} }

// Check judges a cloud that is still running, and holds back what may be an edit in progress.
// It returns the same State while nothing has changed.
func (j *Judge) Check(facts *cloud.Snapshot, now time.Time) *State {
	return j.judge(facts, moment{now: now})
}

// Conclude is Check for a cloud that will not be looked at again. It holds back only what rests on a record that is
// older than the rows, or that Octavia has just begun to edit.
func (j *Judge) Conclude(facts *cloud.Snapshot, now time.Time) *State {
	return j.judge(facts, moment{now: now, stopped: true})
}

func (j *Judge) judge(facts *cloud.Snapshot, at moment) *State {
	services := j.follower.Follow(facts)
	return j.health.state(services, j.engine.judge(services, at), at.stopped)
}

// Look judges a single snapshot.
func Look(facts *cloud.Snapshot, now time.Time) *State {
	return NewJudge().Conclude(facts, facts.Sources.Clock(now))
}

// LookAtPath is Look for a trace, which reads the records of the few objects on its path, and lists none.
func LookAtPath(facts *cloud.Snapshot, now time.Time) *State {
	judge := NewJudge()
	judge.engine.unlisted = true
	return judge.Conclude(facts, facts.Sources.Clock(now))
}

// WithReport returns the state with a report that has been sifted. Health stays: to silence a fault does not mend it.
func (s *State) WithReport(sifted *Report) *State {
	if sifted == s.Report {
		return s
	}
	next := *s
	next.Report = sifted
	return &next
}

// Balancer returns the load balancer with this id, or nil.
func (s *State) Balancer(id api.ID) *Balancer { return cloud.ByID(s.Balancers, id) }

// Router returns the router with this id, or nil.
func (s *State) Router(id api.ID) *Router { return cloud.ByID(s.Routers, id) }

// FindBalancer resolves a load balancer's name, VIP or id.
func (s *State) FindBalancer(word string) (*Balancer, error) {
	lb, err := s.Snapshot.FindBalancer(word)
	if err != nil {
		return nil, err
	}
	return s.Balancer(lb.ID), nil
}

// FindRouter resolves a router's name or id.
func (s *State) FindRouter(word string) (*Router, error) {
	router, err := s.Snapshot.FindRouter(word)
	if err != nil {
		return nil, err
	}
	return s.Router(router.ID), nil
}

// Gateway returns what one of the snapshot's gateways carries.
func (s *State) Gateway(gateway *cloud.Gateway) *service.Gateway {
	return s.Router(gateway.Owner).Gateway(gateway.ID)
}

// Gateways yields every gateway of every router.
func (s *State) Gateways() iter.Seq[*service.Gateway] {
	return func(yield func(*service.Gateway) bool) {
		for _, router := range s.Routers {
			for _, gateway := range router.Gateways {
				if !yield(gateway) {
					return
				}
			}
		}
	}
}

// FloatingIPHealth is a floating IP's own, or that of the load balancer behind it.
func (s *State) FloatingIPHealth(ip *service.FloatingIP) cloud.Health {
	if lb := s.Balancer(ip.Balancer); lb != nil {
		return lb.Health
	}
	return ip.Health
}

// BlamedPorts lists the rows of the ports that a load balancer's or a router's faults speak of, and whose names are not at hand.
func (s *State) BlamedPorts(owner api.ID) (rows []row.UUID) {
	var faults service.Faults
	var causes []*reach.Cause
	if lb := s.Balancer(owner); lb != nil {
		faults = lb.Faults
		for member := range lb.AllMembers() {
			causes = append(causes, member.Blocked)
		}
	} else if router := s.Router(owner); router != nil {
		faults = router.Faults
	} else if port := s.Port(owner); port != nil && port.Host.State == reach.HostTapDown {
		causes = append(causes, &reach.Cause{Object: reach.Ref{ID: owner}})
	}
	for _, fault := range faults {
		causes = append(append(causes, fault.Cause), fault.Others...)
	}
	for _, cause := range causes {
		if cause == nil {
			continue
		}
		for _, blamed := range []reach.Ref{cause.Object, cause.Other} {
			if port := s.Topology.PortNamed(string(blamed.ID)); port.Raw != nil && port.Label == nil {
				rows = append(rows, port.Raw.UUID)
			}
		}
	}
	return rows
}
