package host

import (
	"cmp"
	"iter"
	"math/bits"
	"net/netip"
	"slices"
	"time"
)

// BFD is the flows that count the peers' packets to gateway addresses. Standby chassis have them too.
type BFD struct {
	// IPv4 and IPv6 are whether that family's flows were read. Only gateway chassis are asked, about families that have sessions.
	IPv4 bool `json:"ipv4,omitempty"`
	IPv6 bool `json:"ipv6,omitempty"`
	// Problem is why a family that was asked about was not read.
	Problem Problem `json:"problem,omitzero"`
	// Flows is ordered.
	Flows []BFDFlow `json:"flows,omitempty"`
}

// BFDFlow counts the packets to one address, from all its peers together.
type BFDFlow struct {
	Address netip.Addr `json:"address"`
	// Datapath is the router's tunnel key.
	Datapath uint64 `json:"datapath"`
	Packets  uint64 `json:"packets"`
	// Idle is the seconds from the last packet to the report. With no packets, it is the age of the flow.
	Idle int `json:"idle"`
}

// Compare orders flows by address and datapath.
func (f BFDFlow) Compare(other BFDFlow) int {
	return cmp.Or(f.Address.Compare(other.Address), cmp.Compare(f.Datapath, other.Datapath))
}

// SilentFrom is the least Idle that says anything: the switch brings its counters up to date only about once a second.
const SilentFrom = 3

// silence is Idle as coarsely as a verdict can do with: nothing while packets come, each second of the first minute,
// and then only its doublings.
func (f BFDFlow) silence() int {
	const minute = 60
	switch {
	case f.Idle < SilentFrom:
		return 0
	case f.Idle <= minute:
		return f.Idle
	}
	return minute + bits.Len(uint(f.Idle))
}

func (f BFDFlow) like(other BFDFlow) bool {
	return f.Compare(other) == 0 && f.silence() == other.silence() && (f.Packets == 0) == (other.Packets == 0)
}

// Read reports whether the flows of an address's family were read, so that To can tell that there is none.
func (b BFD) Read(address netip.Addr) bool { return address.Is4() && b.IPv4 || address.Is6() && b.IPv6 }

// To returns the flows for an address. There are several if routers on different networks have the same address.
func (b BFD) To(address netip.Addr) []BFDFlow {
	first, _ := slices.BinarySearchFunc(b.Flows, BFDFlow{Address: address}, BFDFlow.Compare)
	last := first
	for last < len(b.Flows) && b.Flows[last].Address == address {
		last++
	}
	return b.Flows[first:last:last]
}

// ReadLike reports whether the same families were read, or failed to be.
func (b BFD) ReadLike(other BFD) bool {
	return b.IPv4 == other.IPv4 && b.IPv6 == other.IPv6 && b.Problem == other.Problem
}

// Like reports whether every flow is as heard, or as silent, as in another reading.
func (b BFD) Like(other BFD) bool {
	return b.ReadLike(other) && slices.EqualFunc(b.Flows, other.Flows, BFDFlow.like)
}

// Changed yields the addresses whose flows are not Like those of another reading, some more than once.
func (b BFD) Changed(other BFD) iter.Seq[netip.Addr] {
	return func(yield func(netip.Addr) bool) {
		if b.Like(other) {
			return
		}
		for _, flow := range slices.Concat(b.Flows, other.Flows) {
			if !slices.EqualFunc(b.To(flow.Address), other.To(flow.Address), BFDFlow.like) && !yield(flow.Address) {
				return
			}
		}
	}
}

// Hearing is when a gateway last got a BFD packet on one chassis.
type Hearing struct {
	// Ever is false if it has got none there. At and Idle then tell when its flow was installed.
	Ever bool
	At   time.Time
	// Idle is the time from At to the report.
	Idle time.Duration
	// Alone is whether no other router has the address, so that the packets were for this one.
	Alone bool
}

// Heard tells of the packets to a gateway's addresses in a peer's family. known is false if no flow counts them.
func (r *Report) Heard(own []netip.Prefix, peer netip.Addr) (h Hearing, known bool) {
	if !r.Answered() || !r.BFD.Read(peer) || peer.IsLinkLocalUnicast() { // such a peer sends to an address that no row has
		return h, false
	}
	for _, address := range own {
		flows := r.BFD.To(address.Addr())
		for _, flow := range flows {
			idle := time.Duration(min(flow.Idle, 1<<30)) * time.Second
			if flow.Address.Is6() == peer.Is6() && (!known || idle < h.Idle) {
				h, known = Hearing{Ever: flow.Packets > 0, At: r.Read.Add(-idle), Idle: idle, Alone: len(flows) == 1}, true
			}
		}
	}
	return h, known
}
