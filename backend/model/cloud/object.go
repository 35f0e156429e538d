package cloud

import (
	"fmt"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Kind is a kind of object. The values appear in JSON output.
type Kind string

// The kinds of object.
const (
	KindBalancer      Kind = "loadbalancer"
	KindListener      Kind = "listener"
	KindPool          Kind = "pool"
	KindMember        Kind = "member"
	KindMonitor       Kind = "monitor"
	KindRouter        Kind = "router"
	KindGateway       Kind = "gateway"
	KindSession       Kind = "bfd"
	KindChassis       Kind = "chassis"
	KindNetwork       Kind = "network"
	KindPort          Kind = "port"
	KindSecurityGroup Kind = "securitygroup"
	KindFloatingIP    Kind = "floatingip"
	KindDatabase      Kind = "database" // one of OVN's, or a server of it
	KindCertificate   Kind = "certificate"
	KindCloud         Kind = "cloud"
)

// Ref names an object across snapshots.
type Ref struct {
	Kind Kind      `json:"kind"`
	ID   api.ID    `json:"id"`
	Name text.Name `json:"name"`
	// Owner is the load balancer or router that the object is, or belongs to.
	Owner api.ID `json:"owner,omitempty"`
}

// Health is how well an object carries traffic. The worst sorts first. No fact has one: packages service and check give it.
type Health uint8

// The degrees of health.
const (
	Down Health = iota
	Degraded
	Unknown // a source is missing or stale
	Good
	Idle // nothing is asked of it: disabled, empty, or not ours to judge
)

// Faulty reports whether it needs a look. Unknown does.
func (h Health) Faulty() bool { return h < Good }

func (h Health) String() string { return [...]string{"down", "degraded", "unknown", "ok", "idle"}[h] }

// Answer is a yes or no that may not be known.
type Answer uint8

// The answers.
const (
	Unsure Answer = iota
	Yes
	No
)

func (a Answer) String() string { return [...]string{"unknown", "yes", "no"}[a] }

// AnswerOf turns a known fact into an Answer.
func AnswerOf(fact bool) Answer {
	if fact {
		return Yes
	}
	return No
}

// And is whether two things hold together.
func (a Answer) And(b Answer) Answer {
	switch {
	case a == No || b == No:
		return No
	case a == Yes && b == Yes:
		return Yes
	}
	return Unsure
}

// Common is what load balancers and routers have in common.
type Common struct {
	ID api.ID
	// Name is never empty: a load balancer without one goes by its VIP, a router by its id.
	Name        text.Name
	Project     api.ID
	ProjectName text.Name
	// Differences lists where the API and OVN disagree, and where OVN disagrees with itself.
	Differences []Difference
	// Unreadable describes rows, strings and records that could not be parsed.
	Unreadable []string
	// Changed is when its northbound configuration last changed, or was loaded.
	Changed time.Time
	// Edited is whether that configuration has changed since it was loaded.
	Edited bool
	// Confirmed is whether the API was read after Changed. Until then a difference may be only the lag between them.
	Confirmed bool
	// Pending is whether Octavia reports work in progress on it: see BalancerTree.Busy.
	Pending bool
}

// Counts reports whether a difference is established, and not just the lag between two sources or an edit under way.
func (c *Common) Counts(difference Difference) bool {
	return !c.Pending && (c.Confirmed || !difference.FromAPI)
}

// Doubtful reports whether reading the object from the API again would establish or dispel a difference.
func (c *Common) Doubtful() bool {
	return !c.Confirmed && slices.ContainsFunc(c.Differences, func(d Difference) bool { return d.FromAPI })
}

// CannotRead words an entry of Unreadable.
func CannotRead(what, value string) string {
	const longest = 120
	return fmt.Sprintf("cannot read %s %q", what, value[:min(len(value), longest)])
}

// NeutronID returns the id in the name of a switch or a router. A name that is not Neutron's stands for itself.
func NeutronID(name string) api.ID {
	id, _ := row.NeutronID(name)
	return api.ID(id)
}
