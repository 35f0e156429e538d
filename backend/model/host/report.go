// Package host is what a chassis's own Open vSwitch and ovn-controller said, as plain values. It judges nothing.
//
// A Report is immutable, and its text is clean. Recordings and snapshots keep it as JSON, so fields may only be added.
package host

import (
	"reflect"
	"slices"
	"time"

	"ovnsight/backend/model/text"
)

// Lifetime is how long a report counts as evidence.
const Lifetime = 2 * time.Minute

// Report is one host's answer. With a Problem, only Chassis, Read and perhaps SystemID are set.
type Report struct {
	Chassis text.Name `json:"chassis"`
	// Read is when it answered or failed to, by our clock.
	Read    time.Time `json:"read"`
	Problem Problem   `json:"problem,omitzero"`
	// Recheck marks an answer that was asked for to confirm a fault. It is news even if it says the same.
	Recheck bool `json:"recheck,omitempty"`
	// SystemID is the chassis that the host says it is.
	SystemID text.Name `json:"system_id,omitempty"`

	Switch *Switch `json:"switch,omitempty"`
	// Egress lists the interfaces that tunnels leave by. One that could not be read has only its name.
	Egress     []Link     `json:"egress,omitempty"`
	Flows      Flows      `json:"flows,omitzero"`
	BFD        BFD        `json:"bfd,omitzero"`
	Controller Controller `json:"controller,omitzero"`
	Applied    Applied    `json:"applied,omitzero"`
	// Errors holds the counters of the NICs that have counted any.
	Errors map[text.Name]Errors `json:"errors,omitempty"`
	// Probes holds the latest of each network, which may be older than the report.
	Probes []Probe `json:"probes,omitempty"`
}

// Answered reports whether the report is evidence. A nil report is that of a host that was not asked.
func (r *Report) Answered() bool { return r != nil && r.Problem.Kind == "" }

// Unknown says why the report is no evidence; it is empty if it is.
func (r *Report) Unknown() string {
	if r == nil {
		return "its host was not asked"
	}
	return r.Problem.Cause
}

// Expired returns the report as it stands once its Lifetime is over.
func (r *Report) Expired() *Report {
	return &Report{Chassis: r.Chassis, Read: r.Read, Problem: Problem{Kind: Stale, Cause: "its last answer is more than " + text.Age(Lifetime) + " old"}}
}

// EgressOf returns the interface that a tunnel leaves by, or nil if Open vSwitch names none.
func (r *Report) EgressOf(tunnel *Tunnel) *Link {
	if i := slices.IndexFunc(r.Egress, func(link Link) bool { return link.Name == tunnel.Egress }); i >= 0 {
		return &r.Egress[i]
	}
	return nil
}

// Like reports whether two reports differ only in what changes on a sound host too: Read, Applied, the counters, and BFD,
// which is compared by address. Either may be nil.
func (r *Report) Like(other *Report) bool {
	if r == other || r == nil || other == nil {
		return r == other
	}
	return r.Problem == other.Problem && r.SystemID == other.SystemID && r.Controller == other.Controller &&
		r.Flows.Lost == other.Flows.Lost && r.Flows.Problem == other.Flows.Problem &&
		slices.Equal(r.Egress, other.Egress) && slices.Equal(r.Probes, other.Probes) && reflect.DeepEqual(r.Switch, other.Switch)
}

// Repeats reports whether a report is not worth showing or recording after an earlier one. A host that keeps saying
// the same is worth it three times a minute, so that its age and its counters are not far behind.
func (r *Report) Repeats(earlier *Report) bool {
	const refresh = 20 * time.Second
	return earlier != nil && (!r.Recheck || r.Read.Equal(earlier.Read)) && r.Read.Truncate(refresh).Equal(earlier.Read.Truncate(refresh)) &&
		r.Like(earlier) && r.BFD.Like(earlier.BFD) && r.Applied.Sequence == earlier.Applied.Sequence
}

// Problem is why a question got no answer. The zero value is none.
type Problem struct {
	Kind ProblemKind `json:"kind"`
	// Cause and Cure are clauses, without a capital or a full stop. Cure may be empty.
	Cause string `json:"cause"`
	Cure  string `json:"cure,omitempty"`
}

func (p Problem) String() string {
	if p.Cure == "" {
		return p.Cause
	}
	return p.Cause + "; " + p.Cure
}

// ProblemKind sorts problems.
type ProblemKind string

// The kinds of problem.
const (
	BadName      ProblemKind = "bad-name" // the name is not fit to be put in a command
	Unreachable  ProblemKind = "unreachable"
	Denied       ProblemKind = "denied" // by ssh, sudo, a socket's mode or read-only
	NoTool       ProblemKind = "no-tool"
	NoDaemon     ProblemKind = "no-daemon" // the daemon is stopped, or is not where the tool looks
	Slow         ProblemKind = "slow"
	TooMuch      ProblemKind = "too-much"
	Garbled      ProblemKind = "garbled"
	OtherChassis ProblemKind = "other-chassis"
	Stale        ProblemKind = "stale"
	Failed       ProblemKind = "failed" // for any other reason
)

// Flows is the size of the integration bridge's flow tables.
type Flows struct {
	// Problem is set if ovs-vswitchd did not answer. It alone keeps the Switch's states current, so those may then be old.
	Problem Problem `json:"problem,omitzero"`
	Count   int     `json:"count"`
	// Lost is whether the first table is empty, or all the others are. No packet then gets anywhere.
	Lost bool `json:"lost,omitempty"`
}

// Controller is what ovn-controller said. With a Problem of the kind NoDaemon, it is stopped or the prefix is wrong.
type Controller struct {
	Problem Problem `json:"problem,omitzero"`
	// Stopped is whether the Problem shows that a controller was there, and has ended.
	Stopped bool `json:"stopped,omitempty"`
	// Connected is whether it has a connection to the southbound database.
	Connected bool `json:"connected,omitempty"`
}

// Applied is the last step of nb_cfg whose flows are installed. It is zero before the first.
type Applied struct {
	Sequence int `json:"sequence"`
	// At is by the host's clock.
	At time.Time `json:"at,omitzero"`
}

// Errors is a NIC's counters since it was added.
type Errors struct {
	Received int64 `json:"received"`
	Sent     int64 `json:"sent"`
}
