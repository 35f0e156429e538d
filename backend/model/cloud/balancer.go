package cloud

import (
	"fmt"
	"iter"
	"net/netip"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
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
	Common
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
	// Cached is the provider's neutron:member_status. It decides what the next rebuild of vips serves, and no more.
	Cached api.Operating
	// Backend is its entry under its listener's VIP; nil if it is not in vips.
	Backend *Backend
	// Mapping is its address's entry in its row; nil if the address neither has nor needs one.
	Mapping *Mapping
	// Target is the mapping that would probe this member.
	Target Target
	// Host is the chassis that its port is bound to, or else the one whose stale probe keeps it in service. It is empty if nothing tells.
	Host  text.Name
	Probe ProbeState
	// Switched names what is disabled or missing above it ("its pool is disabled"); it is empty otherwise.
	Switched string

	InOVN bool
	// Enabled is the member's own flag. OVN alone cannot always tell.
	Enabled Answer
	// Wanted is whether it should get traffic: it and everything above it is enabled, and its pool has a listener.
	Wanted bool
	// Sent is whether OVN sends it connections, whatever becomes of them.
	Sent Answer
	// Stranded is whether OVN sends it connections although its host is lost.
	Stranded bool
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

// Pool returns the pool with this id, or nil.
func (b *Balancer) Pool(id api.ID) *Pool { return WithID(b.Pools, id) }

// Listener returns the listener with this id, or nil.
func (b *Balancer) Listener(id api.ID) *Listener { return WithID(b.Listeners, id) }

// Member returns the member with this id, or nil.
func (p *Pool) Member(id api.ID) *Member { return WithID(p.Members, id) }

// Label names a member as "web1 10.0.0.11:8080", or by its address alone.
func (m *Member) Label() string {
	if m.Name == text.Name(m.Address.String()) {
		return m.Name.String()
	}
	return m.Name.String() + " " + m.Address.String()
}

// Deserted reports whether the listener and its pool are enabled, and neither side knows a member of the pool.
// Every connection to it is dropped.
func (l *Listener) Deserted() bool {
	pool := l.Pool
	return l.Enabled && pool != nil && pool.Enabled && len(pool.Members) == 0 && (pool.Asked == nil || len(pool.Asked.Members) == 0)
}

// ProbeUnbuilt reports whether the member has a usable mapping, and northd has made no probe of it.
func (m *Member) ProbeUnbuilt() bool {
	return m.Probe == ProbePending && m.Backend.ProbeRow == nil && !m.Mapping.Lost() && m.Pool.Protocol != api.SCTP // OVN never probes SCTP
}

// Probed reports whether OVN has a health check for the pool.
func (p *Pool) Probed() bool { return p.Monitor != nil && len(p.Monitor.Checks) > 0 }

// KeysOf yields the keys of vips under which a listener should serve an address: one for each VIP of its family.
func (b *Balancer) KeysOf(listener *Listener, address netip.Addr) iter.Seq[netip.AddrPort] {
	return func(yield func(netip.AddrPort) bool) {
		for _, vip := range b.VIPs {
			if vip.Address.Is4() == address.Is4() && !yield(netip.AddrPortFrom(vip.Address, listener.Port)) {
				return
			}
		}
	}
}

// BackendsOf yields a member's entries in vips under one listener.
func (b *Balancer) BackendsOf(member *Member, listener *Listener) iter.Seq[*Backend] {
	return func(yield func(*Backend) bool) {
		if member.Pool.Row == nil {
			return
		}
		for key := range b.KeysOf(listener, member.Address.Addr()) {
			if backend := member.Pool.Row.Frontend(key).Backend(member.Address); backend != nil && !yield(backend) {
				return
			}
		}
	}
}

// Whose says who owns it, where that is not the OVN provider.
func (b *Balancer) Whose() string {
	switch b.Origin {
	case OtherProvider:
		return fmt.Sprintf("provider %s", b.Asked.Provider)
	case PortForwarding:
		return "a port forwarding"
	case NotOpenStack:
		return "not OpenStack's"
	case OVNProvider:
	}
	return ""
}
