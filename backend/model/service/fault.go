package service

import (
	"cmp"
	"net/netip"
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// FaultKind is what a fault on a path does. Its cause says why. The values appear in JSON.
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
	FloatingReleased    FaultKind = "floating-released"    // its rows serve a floating IP that no NAT row leads to its VIP
	ChassisInDoubt      FaultKind = "chassis-in-doubt"     // a chassis on the way is on old flows or cut off, so nothing is known
	ForwardingBroken    FaultKind = "forwarding-broken"    // a port forwarding reaches no server
	RouterBroken        FaultKind = "router-broken"        // a router's own rows stop its traffic
	MACContradicted     FaultKind = "mac-contradicted"     // a MAC binding names another than the address's owner
	PathUnreadable      FaultKind = "path-unreadable"      // a row on the way cannot be read, so nothing is known
)

// Fault is something on the path of a load balancer's or a router's traffic that stops it.
type Fault struct {
	Kind   FaultKind
	Object cloud.Ref
	// Text is a clause that says what is lost, and Evidence holds clauses that say how that is known.
	Text     string
	Evidence []string
	// Health is the best that its owner can have with it.
	Health cloud.Health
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

// Reason is that of its cause; it is empty without one.
func (f Fault) Reason() reach.Reason {
	if f.Cause == nil {
		return ""
	}
	return f.Cause.Reason
}

func (f Fault) repeats(other Fault) bool {
	if f.Kind != other.Kind || f.Object != other.Object {
		return false
	}
	if f.Cause == nil || other.Cause == nil {
		return f.Address == other.Address && f.Row == other.Row
	}
	a, b := f.Cause, other.Cause
	// One large group would otherwise be reported for each of its ports.
	if f.Object.Kind == cloud.KindMember || (a.Reason == reach.TooLarge && b.Reason == reach.TooLarge) {
		return true
	}
	return a.Reason == b.Reason && a.Object.ID == b.Object.ID && a.Other.ID == b.Other.ID && f.Address == other.Address &&
		(a.Reason != reach.BalancerDetached || a.Row == b.Row)
}

// Faults lists those of one load balancer or router, each once.
type Faults []Fault

// Worst returns the first of the faults that leave the worst health. There must be one.
func (f Faults) Worst() Fault {
	return slices.MinFunc(f, func(a, b Fault) int { return cmp.Compare(a.Health, b.Health) })
}

// add leaves out a fault that another path has already met.
func (f *Faults) add(fault Fault) {
	if !slices.ContainsFunc(*f, fault.repeats) {
		*f = append(*f, fault)
	}
}

// addUnreadable notes a limit that kept the evaluator from any part of an answer, or a row that kept it from saying
// whether anyone gets through. What no source shows is no fault of the object.
func (f *Faults) addUnreadable(object cloud.Ref, shares reach.Shares) {
	fault := Fault{Kind: PathUnreadable, Object: object, Text: "its paths are too large to trace", Health: cloud.Unknown, Cause: shares.TooLarge()}
	if fault.Cause == nil && shares.Open() == reach.Unknown {
		fault.Text, fault.Cause = "a row on its path cannot be traced", shares.Doubt()
	}
	if fault.Cause != nil && fault.Cause.Reason != reach.Unseen {
		f.add(fault)
	}
}

func answerOf(verdict reach.Verdict) cloud.Answer {
	switch verdict {
	case reach.Delivered, reach.Partial:
		return cloud.Yes
	case reach.Dropped:
		return cloud.No
	case reach.Unknown, reach.Unused:
	}
	return cloud.Unsure
}

// causeOf returns the first cause among the shares with a verdict, or nil.
func causeOf(shares reach.Shares, verdict reach.Verdict) *reach.Cause {
	for _, share := range shares {
		if share.Verdict == verdict && share.Cause != nil {
			return share.Cause
		}
	}
	return nil
}
