// Package neutron is the demo's Neutron 26 with ML2/OVN: networks, ports, floating IPs and routers
// with several gateways, written to the northbound database as the real driver writes them.
//
// It keeps that release's flaws. Removing the first gateway leaves a router without one and OVN
// without the news; an update can switch SNAT on; a new address or an ECMP toggle may never reach
// OVN; and a rebuild remakes every gateway port, BFD row and chassis priority of the router.
package neutron

import (
	"net/http"
	"net/netip"
	"strconv"
	"sync"
	"time"

	"github.com/google/uuid"

	"ovnsight/backend/demo/db"
	"ovnsight/backend/demo/rest"
)

// Options says which Neutron to be.
type Options struct {
	NoMultihoming bool
	ChassisGroups bool
	// Pause passes the time between the transactions of one request.
	Pause func()
}

// Service is Neutron. It is safe for concurrent use.
type Service struct {
	options Options
	nb, sb  *db.Database

	// routerEdits keeps router requests apart while they pause, which they do without mu.
	routerEdits sync.Mutex

	mu          sync.Mutex
	networks    rest.Table[network]
	subnets     rest.Table[subnet]
	ports       rest.Table[port]
	routers     rest.Table[router]
	floatingIPs rest.Table[floatingIP]
	groups      rest.Table[securityGroup]
	// defaultGroups is by project.
	defaultGroups map[string]string
}

// New returns a Neutron with no objects.
func New(nb, sb *db.Database, options Options) *Service {
	return &Service{options: options, nb: nb, sb: sb, defaultGroups: map[string]string{}}
}

// resource is what all of Neutron's objects have.
type resource struct {
	id, name, description, projectID string
	revision                         int
	created, updated                 time.Time
}

func newResource(projectID, name string) resource {
	now := time.Now().UTC()
	return resource{id: uuid.NewString(), name: name, projectID: projectID, revision: 1, created: now, updated: now}
}

func (r *resource) revise() {
	r.revision++
	r.updated = time.Now().UTC()
}

func (r *resource) ovnName() string { return "neutron-" + r.id }

func (r *resource) ovnRevision() string { return strconv.Itoa(r.revision) }

type network struct {
	resource
	physnet string // only external networks have one
	subnets []*subnet
}

func (n *network) external() bool { return n.physnet != "" }

func (n *network) kind() string {
	if n.external() {
		return "flat"
	}
	return "geneve"
}

func (n *network) mtu() int {
	if n.external() {
		return 1500
	}
	return 1442
}

type subnet struct {
	resource
	network     *network
	cidr        netip.Prefix
	first, last netip.Addr // of the allocation pool
	cursor      netip.Addr // the last address handed out
	holders     map[netip.Addr]*port
	router      *router // the one with an interface here, if any
}

func (s *subnet) gateway() netip.Addr { return s.cidr.Addr().Next() }

// Subnet describes a subnet to other services.
type Subnet struct {
	ID, NetworkID string
	CIDR          netip.Prefix
	External      bool
	RouterID      string // of the router with an interface on it, if any
}

func (s *subnet) describe() Subnet {
	described := Subnet{ID: s.id, NetworkID: s.network.id, CIDR: s.cidr, External: s.network.external()}
	if s.router != nil {
		described.RouterID = s.router.id
	}
	return described
}

// CreateNetwork returns the id of a new network, which is external if it has a physical network.
func (s *Service) CreateNetwork(projectID, name, physnet string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := &network{resource: newResource(projectID, name), physnet: physnet}
	s.networks.Add(n.id, n)
	s.nb.Update(func(tx db.Tx) {
		row := tx.Insert(db.Switch, db.Columns{"name": db.Of(n.ovnName()), "external_ids": {
			"neutron:network_name": name, "neutron:mtu": strconv.Itoa(n.mtu()), "neutron:provnet-network-type": n.kind(),
			"neutron:revision_number": n.ovnRevision(), "neutron:availability_zone_hints": "",
		}})
		if n.external() {
			row.Link("ports", tx.Insert(db.SwitchPort, db.Columns{
				"name": db.Of("provnet-" + uuid.NewString()), "type": db.Of("localnet"), "addresses": db.Of("unknown"),
				"up": db.Bool(false), "options": {"network_name": physnet},
			}))
		}
	})
	return n.id
}

// SubnetSpec asks for a subnet. Its gateway is its first address.
type SubnetSpec struct {
	NetworkID, Name string
	CIDR            netip.Prefix
	First, Last     netip.Addr // the allocation pool; by default, all that follows the gateway
}

// CreateSubnet adds a subnet to a network.
func (s *Service) CreateSubnet(spec SubnetSpec) (Subnet, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := s.networks.Get(spec.NetworkID)
	if n == nil {
		return Subnet{}, notFound("Network", spec.NetworkID)
	}
	sub := &subnet{
		resource: newResource(n.projectID, spec.Name), network: n, cidr: spec.CIDR.Masked(),
		first: spec.First, last: spec.Last, holders: map[netip.Addr]*port{},
	}
	if !sub.first.IsValid() {
		sub.first, sub.last = sub.gateway().Next(), lastAddress(sub.cidr).Prev()
	}
	n.subnets = append(n.subnets, sub)
	s.subnets.Add(sub.id, sub)
	return sub.describe(), nil
}

func lastAddress(prefix netip.Prefix) netip.Addr {
	bytes := prefix.Addr().AsSlice()
	for bit := prefix.Bits(); bit < len(bytes)*8; bit++ {
		bytes[bit/8] |= 0x80 >> (bit % 8)
	}
	address, _ := netip.AddrFromSlice(bytes)
	return address
}

// Subnet looks up a subnet by id.
func (s *Service) Subnet(id string) (Subnet, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if sub := s.subnets.Get(id); sub != nil {
		return sub.describe(), true
	}
	return Subnet{}, false
}

// Subnets returns those of a network.
func (s *Service) Subnets(networkID string) []Subnet {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := s.networks.Get(networkID); n != nil {
		return rest.Map(n.subnets, (*subnet).describe)
	}
	return nil
}

// NetworkID looks up a network by name.
func (s *Service) NetworkID(name string) (string, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if found := s.networks.Where(func(n *network) bool { return n.name == name }); len(found) > 0 {
		return found[0].id, true
	}
	return "", false
}

func notFound(kind, id string) error {
	return rest.Errorf(http.StatusNotFound, kind+"NotFound", "%s %s could not be found.", kind, id)
}

func badRequest(format string, args ...any) error {
	return rest.Errorf(http.StatusBadRequest, "BadRequest", "Bad router request: "+format+".", args...)
}
