package cloud

import (
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/ovn/row"
)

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
	// Certificates lists those that the connections rested on at the last list.
	Certificates []row.Certificate
}

// Latest is the moment that database files show: that of the later one. It is zero for servers, and without dates.
func (s Sources) Latest() time.Time {
	if s.NB.AsOf.After(s.SB.AsOf) {
		return s.NB.AsOf
	}
	return s.SB.AsOf
}

// Clock returns now or, if the southbound database is a file, the moment at which that ends.
func (s Sources) Clock(now time.Time) time.Time {
	if s.SB.State == row.File && !s.SB.AsOf.IsZero() {
		return s.SB.AsOf
	}
	return now
}

// BalancersCurrent reports whether the load balancers' rows have loaded and are not stale.
func (s *Sources) BalancersCurrent() bool { return s.NB.Current(row.PartBalancers) }

// RoutersCurrent is the same of routers, their ports and their BFD rows.
func (s *Sources) RoutersCurrent() bool { return s.NB.Current(row.PartBFD) }

// HostingCurrent is the same of the chassis, the gateways' bindings and the southbound sessions.
func (s *Sources) HostingCurrent() bool { return s.SB.Current(row.PartHosting) }

// PathsCurrent is the same of all the northbound rows that a path crosses.
func (s *Sources) PathsCurrent() bool { return s.NB.Current(row.PartsNorth) }
