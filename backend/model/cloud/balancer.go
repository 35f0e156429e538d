package cloud

import (
	"iter"
	"net/netip"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Origin says who owns a load balancer. Only OVNProvider's are judged and edited.
type Origin string

// The origins.
const (
	OVNProvider    Origin = "ovn"
	OtherProvider  Origin = "other-provider"
	PortForwarding Origin = "port-forwarding"
	NotOpenStack   Origin = "not-openstack"
)

// Balancer is a load balancer: Octavia's tree joined with its OVN rows. Either side may be missing.
type Balancer struct {
	Standing
	Origin Origin
	Asked  *api.BalancerTree
	// VIPs holds the VIP, then additional VIPs, then floating IPs.
	VIPs      []VIP
	Listeners []*Listener // by protocol and port
	Pools     []*Pool     // by name
	Rows      []*Row      // by protocol
	// AnsweringVIPPorts lists the VIPs' ports for which OVN answers ARP. Clients on their subnets reach nothing.
	AnsweringVIPPorts []api.ID
	// Manager names the tool that owns it and will undo edits, such as Kubernetes; it is empty for most.
	Manager string
	// Serving of Members get traffic. Members counts those that should.
	Serving, Members int
}

// VIPRole tells a load balancer's addresses apart.
type VIPRole string

// The roles of an address.
const (
	MainVIP       VIPRole = "vip"
	AdditionalVIP VIPRole = "additional"
	FloatingVIP   VIPRole = "floating"
)

// VIP is an address that a load balancer answers on.
type VIP struct {
	Address netip.Addr
	Role    VIPRole
	// Port is the port that reserves it, and Network where it lives. Either may be unknown, and a floating IP has no port.
	Port, Network api.ID
}

// Listener is a port of a load balancer. Its settings are the API's where known, else OVN's.
type Listener struct {
	Ref
	Protocol api.Protocol
	Port     uint16
	Enabled  bool
	Pool     *Pool // nil without a default pool
	Asked    *api.Listener
	Row      *Row // nil if OVN lacks it
	// Serving of Members get traffic through this listener. Members counts those that should.
	Serving, Members int
	// Backends counts those of Members that OVN sends connections to, or may, whatever becomes of them.
	Backends int
	Health   Health
}

// Pool is a pool. Its settings are the API's where known, else OVN's.
type Pool struct {
	Ref
	Protocol  api.Protocol
	Enabled   bool
	Members   []*Member // by address and port
	Listeners []*Listener
	Monitor   *Monitor // nil if unmonitored
	Asked     *api.PoolTree
	Row       *Row // nil if OVN lacks it
}

// Monitor is a pool's health monitor.
type Monitor struct {
	Ref
	Timing api.Timing
	Asked  *api.Monitor
	Checks []*Check
}

// ProbeState is what OVN's probe says of a backend.
type ProbeState string

// The states of a probe.
const (
	Unmonitored  ProbeState = "unmonitored"
	NoProbe      ProbeState = "none"    // monitored, but OVN has no probe for it
	ProbePending ProbeState = "pending" // not probed yet
	ProbeOnline  ProbeState = "online"
	ProbeOffline ProbeState = "offline"
	ProbeError   ProbeState = "error"
	ProbeUnknown ProbeState = "unknown" // the southbound database is missing or stale, or the probe's chassis is gone
)

// Member is a member of a pool.
type Member struct {
	Ref
	Pool    *Pool
	Address netip.AddrPort
	Subnet  api.ID
	// Network is its subnet's, if that is known.
	Network api.ID
	Asked   *api.Member // nil until the pool's members have been read
	InOVN   bool
	// Cached is the provider's neutron:member_status. It decides what the next rebuild of vips serves, and no more.
	Cached api.Operating
	// Enabled is the member's own flag. OVN alone cannot always tell.
	Enabled Answer
	// Wanted is whether it should get traffic: it and everything above it is enabled, and its pool has a listener.
	Wanted bool
	// Backend is its entry under its listener's VIP; nil if it is not in vips.
	Backend *Backend
	// Mapping is its address's entry in its row; nil if the address neither has nor needs one.
	Mapping *Mapping
	// Target is the mapping that would probe this member.
	Target Target
	Probe  ProbeState
	// Path is whether any client would get through to it and back, and Blocked says why not, or why that is not known.
	Path    Answer
	Blocked *reach.Cause
	// Traffic is whether OVN sends it connections, and their path is open.
	Traffic Answer
	// Switched names what is disabled or missing above it ("its pool is disabled"); it is empty otherwise.
	Switched string
}

// Row is one Load_Balancer row: one protocol of a load balancer.
type Row struct {
	Raw       *row.LoadBalancer
	Protocol  api.Protocol
	Enabled   bool
	Frontends []*Frontend // by VIP
	Checks    []*Check
	Mappings  []*Mapping // by address
	// Networks and Routers are where it is attached.
	Networks, Routers []api.ID
	// MonitorIDs is octavia:healthmonitors.
	MonitorIDs []api.ID
	// Legible is false if a part of the row could not be parsed. No mapping of such a row counts as surplus.
	Legible bool
}

// Frontend is one key of vips.
type Frontend struct {
	VIP      netip.AddrPort
	Check    *Check // nil if northd does not monitor this key
	Backends []*Backend
}

// Backend is one destination of a frontend, with northd's verdict on it.
type Backend struct {
	Address  netip.AddrPort
	Frontend *Frontend
	// Port is its member's, if that is known.
	Port     api.ID
	Probe    ProbeState
	ProbeRow *row.Probe
	// Prober is the chassis that should send its probes, where that is known.
	Prober  text.Name
	Traffic Answer
}

// Check is a health check row.
type Check struct {
	Raw     *row.HealthCheck
	VIP     netip.AddrPort // invalid while the pool has no listener, or if the column is malformed
	Monitor api.ID
	Pool    api.ID
	Timing  api.Timing
	// BadOptions names the options that are set to something other than a number.
	BadOptions []string
}

// Ref names the load balancer.
func (b *Balancer) Ref() Ref { return Ref{Kind: KindBalancer, ID: b.ID, Name: b.Name, Owner: b.ID} }

// VIP is the main address; it is invalid if there is none.
func (b *Balancer) VIP() netip.Addr {
	if len(b.VIPs) == 0 {
		return netip.Addr{}
	}
	return b.VIPs[0].Address
}

// Enabled is the load balancer's own flag: the API's where known, else OVN's.
func (b *Balancer) Enabled() bool {
	if b.Asked != nil {
		return b.Asked.Enabled
	}
	return len(b.Rows) == 0 || b.Rows[0].Enabled
}

// AllMembers yields the members of every pool.
func (b *Balancer) AllMembers() iter.Seq[*Member] {
	return func(yield func(*Member) bool) {
		for _, pool := range b.Pools {
			for _, member := range pool.Members {
				if !yield(member) {
					return
				}
			}
		}
	}
}

// Health weighs the member's traffic against what is asked of it.
func (m *Member) Health() Health {
	switch {
	case m.Traffic == Unsure:
		return Unknown
	case m.Traffic == Yes && m.Wanted:
		return Good
	case m.Traffic == Yes:
		return Degraded
	case m.Wanted:
		return Down
	}
	return Idle
}

// Pool returns the pool with this id, or nil.
func (b *Balancer) Pool(id api.ID) *Pool { return withID(b.Pools, id) }

// Listener returns the listener with this id, or nil.
func (b *Balancer) Listener(id api.ID) *Listener { return withID(b.Listeners, id) }

// Member returns the member with this id, or nil.
func (p *Pool) Member(id api.ID) *Member { return withID(p.Members, id) }

func (r *Ref) identity() api.ID { return r.ID }

func withID[T identified](list []T, id api.ID) T {
	for _, item := range list {
		if item.identity() == id {
			return item
		}
	}
	var none T
	return none
}

// Label names a member as "web1 10.0.0.11:8080", or by its address alone.
func (m *Member) Label() string {
	if m.Name == text.Name(m.Address.String()) {
		return m.Name.String()
	}
	return m.Name.String() + " " + m.Address.String()
}

// Frontend returns the key of vips for this address, or nil.
func (r *Row) Frontend(vip netip.AddrPort) *Frontend {
	for _, frontend := range r.Frontends {
		if frontend.VIP == vip {
			return frontend
		}
	}
	return nil
}

// Mapping returns the row's entry for an address, or nil if it neither has nor needs one.
func (r *Row) Mapping(address netip.Addr) *Mapping {
	for _, mapping := range r.Mappings {
		if mapping.Address == address {
			return mapping
		}
	}
	return nil
}

// Backend returns the frontend's destination with this address, or nil.
func (f *Frontend) Backend(address netip.AddrPort) *Backend {
	for _, backend := range f.Backends {
		if backend.Address == address {
			return backend
		}
	}
	return nil
}
