package cloud

import (
	"cmp"
	"net/netip"
	"slices"

	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// FaultKind is what a fault on a path does. Its cause says why.
type FaultKind string

// The kinds of fault.
const (
	ListenerClosed      FaultKind = "listener-closed"      // the rules of its members admit no client
	MemberClosed        FaultKind = "member-closed"        // the same of one member, whose siblings are open
	MemberNarrow        FaultKind = "member-narrow"        // its rules refuse clients that a sibling admits
	MemberMute          FaultKind = "member-mute"          // its port or its routes keep it from answering anyone
	VIPCutOff           FaultKind = "vip-cut-off"          // clients in some place get no answer from an address
	VIPPortGone         FaultKind = "vip-port-gone"        // nothing reserves the VIP's address any more
	VIPPortReplaced     FaultKind = "vip-port-replaced"    // and another port has it
	FloatingClosed      FaultKind = "floating-closed"      // the rules admit no outside client
	FloatingDistributed FaultKind = "floating-distributed" // OVN looks for the VIP's port on some chassis
	ForwardingBroken    FaultKind = "forwarding-broken"    // a port forwarding reaches no server
	RouterBroken        FaultKind = "router-broken"        // a router's own rows stop its traffic
	MACContradicted     FaultKind = "mac-contradicted"     // a MAC binding names another than the address's owner
	PathUnreadable      FaultKind = "path-unreadable"      // a row on the way cannot be read, so nothing is known
)

// Fault is something on the path of a load balancer's or a router's traffic that stops it.
type Fault struct {
	Kind   FaultKind
	Object Ref
	// Text is a clause that says what is lost, and Evidence holds clauses that say how that is known.
	Text     string
	Evidence []string
	// Health is the best that its owner can have with it.
	Health Health
	// Cause is the evaluator's; it is nil where the rows alone tell.
	Cause *reach.Cause
	// Others holds each cause, the first included, where several members or routes share the fault.
	Others []*reach.Cause
	// Address is the VIP or floating IP at issue, and Row the row to blame, where there is one.
	Address netip.Addr
	Row     row.UUID
}

// String says what is lost, and why.
func (f Fault) String() string {
	switch {
	case f.Cause != nil:
		return f.Text + ": " + f.Cause.Text()
	case len(f.Evidence) > 0:
		return text.Clean(f.Text + ": " + f.Evidence[0])
	}
	return f.Text
}

// note adds a fault, unless another path has already met it.
func (s *Standing) note(fault Fault) {
	if !slices.ContainsFunc(s.Faults, fault.repeats) {
		s.Faults = append(s.Faults, fault)
	}
}

func (f Fault) repeats(other Fault) bool {
	if f.Kind != other.Kind || f.Object != other.Object {
		return false
	}
	if f.Cause == nil || other.Cause == nil {
		return f.Address == other.Address && f.Row == other.Row
	}
	a, b := f.Cause, other.Cause
	if f.Object.Kind == KindMember {
		return true
	}
	return a.Reason == b.Reason && a.Object.ID == b.Object.ID && a.Other.ID == b.Other.ID && f.Address == other.Address
}

func (s *Standing) worstFault() Fault {
	return slices.MinFunc(s.Faults, func(a, b Fault) int { return cmp.Compare(a.Health, b.Health) })
}

// weighFaults lets the worst fault speak, unless something as bad already does.
func (s *Standing) weighFaults() {
	if len(s.Faults) == 0 {
		return
	}
	if worst := s.worstFault(); worst.Health < min(s.Health, Good) {
		s.Health, s.Summary = worst.Health, worst.Text
	}
}

// both is whether two things hold together.
func both(a, b Answer) Answer {
	switch {
	case a == No || b == No:
		return No
	case a == Yes && b == Yes:
		return Yes
	}
	return Unsure
}

func answerOf(verdict reach.Verdict) Answer {
	switch verdict {
	case reach.Delivered, reach.Partial:
		return Yes
	case reach.Dropped:
		return No
	case reach.Unknown, reach.Unused:
	}
	return Unsure
}

// causeOf returns the first cause among the shares with a verdict, or nil.
func causeOf(audience reach.Audience, verdict reach.Verdict) *reach.Cause {
	for _, share := range audience {
		if share.Verdict == verdict && share.Cause != nil {
			return share.Cause
		}
	}
	return nil
}

// blamesServer reports whether a drop is the doing of the server at an address, or of where it stands.
func blamesServer(cause *reach.Cause, server netip.Addr) bool {
	own := cause.Packet.Destination.Addr()
	if cause.Leg == reach.Reply {
		own = cause.Packet.Source.Addr()
	}
	if cause.Reason == reach.ChassisDown {
		return cause.Other.Kind == reach.KindPort
	}
	return own == server && slices.Contains([]reach.Reason{
		reach.NoPort, reach.PortDisabled, reach.PortUnbound, reach.VirtualUnclaimed, reach.PortSecurity,
		reach.NoRouter, reach.NoRoute, reach.ReplyAstray,
	}, cause.Reason)
}

// unreadablePath notes a row that kept the evaluator from an answer. What no source shows is no fault of the object.
func (s *Standing) unreadablePath(object Ref, cause *reach.Cause) {
	if cause != nil && cause.Reason != reach.Unseen {
		s.note(Fault{Kind: PathUnreadable, Object: object, Text: "a row on its path cannot be followed", Health: Unknown, Cause: cause})
	}
}
