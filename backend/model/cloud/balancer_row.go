package cloud

import (
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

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
	Check    *Check     // nil if northd does not monitor this key
	Backends []*Backend // in the order of the row
	// byAddress holds the same, for searching.
	byAddress []*Backend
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
	Prober text.Name
	// Sent is whether OVN sends it connections.
	Sent Answer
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

// Row returns the row with this UUID, or nil.
func (b *Balancer) Row(id row.UUID) *Row {
	for _, r := range b.Rows {
		if r.Raw.UUID == id {
			return r
		}
	}
	return nil
}

// Frontend returns the key of vips for this address, or nil.
func (r *Row) Frontend(vip netip.AddrPort) *Frontend {
	if i, found := slices.BinarySearchFunc(r.Frontends, vip, func(f *Frontend, vip netip.AddrPort) int { return f.VIP.Compare(vip) }); found {
		return r.Frontends[i]
	}
	return nil
}

// Mapping returns the row's entry for an address, or nil if it neither has nor needs one.
func (r *Row) Mapping(address netip.Addr) *Mapping {
	if i, found := slices.BinarySearchFunc(r.Mappings, address, func(m *Mapping, address netip.Addr) int { return m.Address.Compare(address) }); found {
		return r.Mappings[i]
	}
	return nil
}

// NewFrontend returns a key of vips whose backends have not been judged yet.
func NewFrontend(parsed row.Frontend) *Frontend {
	f := &Frontend{VIP: parsed.VIP, Backends: make([]*Backend, len(parsed.Backends))}
	backends := make([]Backend, len(parsed.Backends))
	for i, address := range parsed.Backends {
		backends[i] = Backend{Address: address, Frontend: f, Probe: Unmonitored}
		f.Backends[i] = &backends[i]
	}
	byAddress := func(a, b *Backend) int { return a.Address.Compare(b.Address) }
	f.byAddress = f.Backends
	if !slices.IsSortedFunc(f.Backends, byAddress) {
		f.byAddress = slices.SortedStableFunc(slices.Values(f.Backends), byAddress)
	}
	return f
}

// Backend returns the frontend's destination with this address, or nil. The frontend may be nil.
func (f *Frontend) Backend(address netip.AddrPort) *Backend {
	if f == nil {
		return nil
	}
	if i, found := slices.BinarySearchFunc(f.byAddress, address, func(b *Backend, address netip.AddrPort) int { return b.Address.Compare(address) }); found {
		return f.byAddress[i]
	}
	return nil
}

// BalancerRow is a Load_Balancer row, and whose it is.
type BalancerRow struct {
	Raw    *row.LoadBalancer
	Owner  api.ID
	Origin Origin
}

// Identify says whose a row is. One that is not Octavia's is a load balancer by itself.
func Identify(raw *row.LoadBalancer) BalancerRow {
	switch ids := raw.ExternalIDs; {
	case ids["neutron:device_owner"] == "port_forwarding_plugin":
		return BalancerRow{Raw: raw, Owner: api.ID(raw.UUID.String()), Origin: PortForwarding}
	case ids["neutron:vip"] == "" || raw.Name == "":
		return BalancerRow{Raw: raw, Owner: api.ID(raw.UUID.String()), Origin: NotOpenStack}
	}
	return BalancerRow{Raw: raw, Owner: api.ID(raw.Name), Origin: OVNProvider}
}

// Protocol is the row's. northd reads an empty one as TCP.
func (r BalancerRow) Protocol() api.Protocol {
	switch r.Raw.Protocol {
	case "", "tcp":
		return api.TCP
	case "udp":
		return api.UDP
	}
	return api.Protocol(strings.ToUpper(r.Raw.Protocol))
}
