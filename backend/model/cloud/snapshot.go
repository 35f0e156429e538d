// Package cloud joins what OpenStack asked for with what OVN runs. It is pure: a Builder is fed rows and records,
// and hands out immutable snapshots. An object that did not change keeps its pointer from one snapshot to the next,
// so work on it can be cached by pointer.
package cloud

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Snapshot is the whole cloud at one moment. Its lists are ordered by id, and chassis by name.
type Snapshot struct {
	Sources Sources
	Northd  Version
	// NorthdLag is how many steps of nb_cfg northd has yet to copy south. It means nothing unless both databases are current.
	NorthdLag int
	Access    Access
	Balancers []*Balancer
	Routers   []*Router
	Networks  []*Network
	// Hosts lists every chassis, and Chassis those that offer to host gateways or that a list names.
	Hosts, Chassis []*Chassis
	// External is ordered by router.
	External []*ExternalGroup
	// DeadUplinks is ordered by network and chassis.
	DeadUplinks []*DeadUplink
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

	topology  topology
	peersDown map[Peer]text.Name
}

// Access is what the southbound database lets a chassis write.
type Access struct {
	// Restricted is whether a connection has an RBAC role, and BFDWritable whether a role may write BFD status.
	Restricted, BFDWritable bool
}

// Sources is the condition of everything that a snapshot is made from.
type Sources struct {
	NB, SB row.Link
	API    APILink
	// Watched is since when every northbound change is known. The server takes its first answer when it is asked,
	// and reports what changes afterwards, so on a big cloud this is well before the rows arrive.
	Watched time.Time
}

// APILink is the condition of the OpenStack APIs.
type APILink struct {
	State    row.LinkState
	Since    time.Time
	Problem  string
	Identity api.Identity
	// Balancers and Routers are when the last complete list was requested, and zero before the first.
	Balancers, Routers time.Time
	// Controllers is nil until Neutron has listed its agents.
	Controllers *api.Controllers
}

// Balancer returns the load balancer with this id, or nil.
func (s *Snapshot) Balancer(id api.ID) *Balancer { return byID(s.Balancers, id) }

// Router returns the router with this id, or nil.
func (s *Snapshot) Router(id api.ID) *Router { return byID(s.Routers, id) }

// Network returns the network with this id, or nil if OVN has no switch for it.
func (s *Snapshot) Network(id api.ID) *Network { return byID(s.Networks, id) }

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

// identified is an object that a snapshot lists by id.
type identified interface {
	comparable
	identity() api.ID
}

func search[T identified](list []T, id api.ID) (int, bool) {
	return slices.BinarySearchFunc(list, id, func(item T, id api.ID) int { return cmp.Compare(item.identity(), id) })
}

func byID[T identified](list []T, id api.ID) T {
	if i, found := search(list, id); found {
		return list[i]
	}
	var none T
	return none
}
