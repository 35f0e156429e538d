// Package cloud holds the facts: what OpenStack asked for beside what OVN runs, and how they differ. It follows no path
// and judges no health. Package build makes its snapshots.
//
// A snapshot is immutable. An object that did not change keeps its pointer from one snapshot to the next, so work on it
// can be cached by pointer.
package cloud

import (
	"iter"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/deps"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Snapshot is the whole cloud at one moment. Its lists are ordered by id, and chassis by name.
type Snapshot struct {
	Sources Sources
	Northd  Version
	// NorthdLag is how many steps of nb_cfg northd has yet to copy south. It means nothing unless both databases are current.
	NorthdLag   int
	Propagation Propagation
	// DefaultACLDrop is NB_Global's default_acl_drop.
	DefaultACLDrop bool
	Access         Access
	Balancers      []*Balancer
	Routers        []*Router
	Networks       []*Network
	// Compared lists the networks and security groups that differ from what was asked, or may.
	Compared []*Comparison
	// Hosts lists every chassis, and Chassis those that offer to host gateways or that a list names.
	Hosts, Chassis []*Chassis
	// Reports holds what the hosts said, by chassis. One that says the same again is renewed only now and then.
	Reports deps.Map[text.Name, *host.Report]
	// Evacuated holds the chassis that are marked as drained, registered or not, each with the row that it had then.
	Evacuated map[text.Name]row.UUID
	// Recheck lists the hosts that show what may be a fault, and must be asked again to tell. Faulty lists the others that show one.
	Recheck, Faulty []text.Name
	// External is ordered by router.
	External []*ExternalGroup
	// PeersDown names, for each peer to which every session is down, a router that has one.
	PeersDown   map[Peer]text.Name
	DeadUplinks DeadUplinks
	// Undecided is whether a chassis owes an answer or a gateway has only just moved, so that a moment's wait will tell more.
	Undecided bool
	// Due is when time alone will change the snapshot; it is zero if it will not.
	Due time.Time
	// Unattached holds the BFD sessions whose port belongs to no known router.
	Unattached []*Session
	Directory  *Directory
	// Events lists the latest changes since the sources loaded, oldest first.
	Events []Event
	// Mismatch says why the API and the OVN databases are plainly different clouds; it is empty otherwise.
	Mismatch string
	// Confined is whether it holds only a neighbourhood, so that a name may have other bearers.
	Confined bool

	Topology Topology
}

// Balancer returns the load balancer with this id, or nil.
func (s *Snapshot) Balancer(id api.ID) *Balancer { return ByID(s.Balancers, id) }

// Router returns the router with this id, or nil.
func (s *Snapshot) Router(id api.ID) *Router { return ByID(s.Routers, id) }

// Network returns the network with this id, or nil if OVN has no switch for it.
func (s *Snapshot) Network(id api.ID) *Network { return ByID(s.Networks, id) }

// Sessions yields every BFD session.
func (s *Snapshot) Sessions() iter.Seq[*Session] {
	return func(yield func(*Session) bool) {
		for _, router := range s.Routers {
			for _, session := range router.Sessions {
				if !yield(session) {
					return
				}
			}
		}
		for _, session := range s.Unattached {
			if !yield(session) {
				return
			}
		}
	}
}

// Gateways yields every gateway of every router.
func (s *Snapshot) Gateways() iter.Seq[*Gateway] {
	return func(yield func(*Gateway) bool) {
		for _, router := range s.Routers {
			for _, gateway := range router.Gateways {
				if !yield(gateway) {
					return
				}
			}
		}
	}
}

// Owner names the load balancer or router that an object belongs to, or else the object.
func (s *Snapshot) Owner(object Ref) Ref {
	if balancer := s.Balancer(object.Owner); balancer != nil {
		return balancer.Ref()
	}
	if router := s.Router(object.Owner); router != nil {
		return router.Ref()
	}
	return object
}

// Mends returns the writes that put all of a load balancer's mappings right.
func (s *Snapshot) Mends(id api.ID) []row.Write {
	var writes []row.Write
	if lb := s.Balancer(id); lb != nil {
		for _, r := range lb.Rows {
			if write, needed := r.Mend(func(*Mapping) bool { return true }); needed {
				writes = append(writes, write)
			}
		}
	}
	return writes
}
