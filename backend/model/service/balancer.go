package service

import (
	"iter"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
)

// Balancer is a load balancer whose paths have been followed. Its lists stand in for those of its facts.
type Balancer struct {
	*cloud.Balancer
	Listeners []*Listener
	Pools     []*Pool
	// Faults lists what stops traffic on its paths.
	Faults Faults
	// Serving of Members get traffic. Members counts those that should, or the ports of a port forwarding.
	Serving, Members int
	// forwards says whether anyone gets through each port of a port forwarding.
	forwards map[netip.AddrPort]cloud.Answer
}

// Listener is a listener with what becomes of its connections.
type Listener struct {
	*cloud.Listener
	Pool *Pool // nil without a default pool
	// Serving of Members get traffic through this listener. Members counts those that should.
	Serving, Members int
	// Backends counts those of Members that OVN sends connections to, or may, whatever becomes of them.
	Backends int
	Health   cloud.Health
}

// Pool is a pool with its followed members.
type Pool struct {
	*cloud.Pool
	Members []*Member
}

// Member is a member with what becomes of its connections.
type Member struct {
	*cloud.Member
	// Blocked says why no client gets through to it and back, or why that is not known.
	Blocked *reach.Cause
	// Path is whether any client would get through. Traffic is whether, besides, OVN sends it connections.
	Path, Traffic cloud.Answer
}

func newBalancer(lb *cloud.Balancer) *Balancer {
	b := &Balancer{Balancer: lb, Listeners: make([]*Listener, len(lb.Listeners)), Pools: make([]*Pool, len(lb.Pools))}
	for i, pool := range lb.Pools {
		b.Pools[i] = &Pool{Pool: pool, Members: make([]*Member, len(pool.Members))}
		members := make([]Member, len(pool.Members))
		for k, member := range pool.Members {
			members[k].Member, b.Pools[i].Members[k] = member, &members[k]
		}
	}
	for i, listener := range lb.Listeners {
		b.Listeners[i] = &Listener{Listener: listener, Health: cloud.Unknown}
		if listener.Pool != nil {
			b.Listeners[i].Pool = b.Pool(listener.Pool.ID)
		}
	}
	return b
}

// Facts returns the load balancer without its paths.
func (b *Balancer) Facts() *cloud.Balancer { return b.Balancer }

// Pool returns the pool with this id, or nil.
func (b *Balancer) Pool(id api.ID) *Pool { return cloud.WithID(b.Pools, id) }

// Listener returns the listener with this id, or nil.
func (b *Balancer) Listener(id api.ID) *Listener { return cloud.WithID(b.Listeners, id) }

// Member returns the member with this id, or nil.
func (p *Pool) Member(id api.ID) *Member { return cloud.WithID(p.Members, id) }

// Member returns the member with this id in any pool, or nil.
func (b *Balancer) Member(id api.ID) *Member {
	for _, pool := range b.Pools {
		if member := pool.Member(id); member != nil {
			return member
		}
	}
	return nil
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

// Forwards says whether anyone gets through one port of a port forwarding.
func (b *Balancer) Forwards(frontend *cloud.Frontend) cloud.Answer {
	return b.forwards[frontend.VIP]
}

// WorstListener returns the first of the listeners with the worst health, or nil if all are idle.
func (b *Balancer) WorstListener() *Listener {
	var worst *Listener
	for _, listener := range b.Listeners {
		if listener.Health != cloud.Idle && (worst == nil || listener.Health < worst.Health) {
			worst = listener
		}
	}
	return worst
}

// Down reports whether nothing gets through one of its listeners.
func (b *Balancer) Down() bool {
	return slices.ContainsFunc(b.Listeners, func(listener *Listener) bool { return listener.Health == cloud.Down })
}

// countTraffic says what each member and listener carries, once the paths are known. current is whether the rows are.
func (b *Balancer) countTraffic(current bool) {
	for member := range b.AllMembers() {
		member.Traffic = member.Sent.And(member.Path)
		if member.Wanted {
			b.Members++
		}
		if member.Wanted && member.Traffic == cloud.Yes {
			b.Serving++
		}
	}
	for _, listener := range b.Listeners {
		listener.Health = b.countListener(listener, current)
	}
}

func (b *Balancer) countListener(listener *Listener, current bool) cloud.Health {
	if listener.Pool == nil || !listener.Enabled {
		return cloud.Idle
	}
	unsure := 0
	for _, member := range listener.Pool.Members {
		if !member.Wanted {
			continue
		}
		sent := cloud.Unsure
		if current {
			sent = cloud.No
		}
		for backend := range b.BackendsOf(member.Member, listener.Listener) {
			sent = backend.Sent
			break
		}
		listener.Members++
		if sent != cloud.No {
			listener.Backends++
		}
		switch sent.And(member.Path) {
		case cloud.Yes:
			listener.Serving++
		case cloud.Unsure:
			unsure++
		case cloud.No:
		}
	}
	switch {
	case current && b.Enabled() && listener.Deserted():
		return cloud.Down
	case listener.Members == 0:
		return cloud.Idle
	case listener.Serving+unsure == 0:
		return cloud.Down
	case listener.Serving+unsure < listener.Members:
		return cloud.Degraded
	case unsure > 0:
		return cloud.Unknown
	}
	return cloud.Good
}

// Health holds the member's traffic against what is asked of it.
func (m *Member) Health() cloud.Health {
	switch {
	case m.Traffic == cloud.Unsure:
		return cloud.Unknown
	case m.Traffic == cloud.Yes && m.Wanted:
		return cloud.Good
	case m.Traffic == cloud.Yes:
		return cloud.Degraded
	case m.Wanted:
		return cloud.Down
	}
	return cloud.Idle
}

// Drops reports whether connections fail at the member, and OVN is not known to have taken it out of rotation.
func (m *Member) Drops() bool { return m.Traffic == cloud.No && m.Sent != cloud.No }

// ProbeFault returns what the rows of its port show to be the cause of a failed probe, or nil.
// A probe is sent from the member's own subnet and skips security groups, so routes and rules are never the cause.
func (m *Member) ProbeFault() *reach.Cause {
	failed := m.Probe == cloud.ProbeOffline || m.Probe == cloud.ProbeError
	ofPort := []reach.Reason{reach.PortUnbound, reach.VirtualUnclaimed, reach.PortDisabled, reach.ChassisDown}
	if failed && m.Blocked != nil && slices.Contains(ofPort, m.Blocked.Reason) && blamesServer(m.Blocked, m.Address.Addr()) {
		return m.Blocked
	}
	return nil
}

// blamesServer reports whether a drop is caused by the server at an address, or by the subnet that it is on.
func blamesServer(cause *reach.Cause, server netip.Addr) bool {
	own := cause.Packet.Destination.Addr()
	if cause.Leg == reach.Reply {
		own = cause.Packet.Source.Addr()
	}
	if cause.Reason == reach.ChassisDown {
		return cause.Other.Kind == reach.KindPort
	}
	return own == server && slices.Contains([]reach.Reason{
		reach.NoPort, reach.PortDisabled, reach.PortUnbound, reach.TapDown, reach.VirtualUnclaimed, reach.PortSecurity,
		reach.NoRouter, reach.NoRoute, reach.ReplyAstray,
	}, cause.Reason)
}
