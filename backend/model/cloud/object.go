package cloud

import (
	"net/netip"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Ref names an object across snapshots.
type Ref struct {
	Kind Kind      `json:"kind"`
	ID   api.ID    `json:"id"`
	Name text.Name `json:"name"`
	// Owner is the load balancer or router that the object is, or belongs to.
	Owner api.ID `json:"owner,omitempty"`
}

// Health is how well an object carries traffic. The worst sorts first.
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

// Standing is what load balancers and routers have in common.
type Standing struct {
	ID api.ID
	// Name is never empty: a load balancer without one goes by its VIP, a router by its id.
	Name        text.Name
	Project     api.ID
	ProjectName text.Name
	Health      Health
	// Summary gives the reason for Health in a few words.
	Summary string
	// Differences lists where the API and OVN disagree, and where OVN disagrees with itself.
	Differences []Difference
	// Faults lists what stops traffic on its paths.
	Faults []Fault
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

func (s *Standing) identity() api.ID { return s.ID }

// Drift is a way in which OVN differs from what was asked.
type Drift string

// The kinds of difference.
const (
	OnlyInAPI         Drift = "only-in-api"
	OnlyInOVN         Drift = "only-in-ovn"
	SettingDiffers    Drift = "setting-differs" // a flag, port, default pool or monitor timing
	AddressDiffers    Drift = "address-differs"
	DisabledButServed Drift = "disabled-but-served"
	EnabledNotServed  Drift = "enabled-not-served"
	StrayBackend      Drift = "stray-backend" // in vips, but no member of the listener's pool
	CheckMissing      Drift = "check-missing" // a VIP of a monitored pool has no health check
	CheckMisplaced    Drift = "check-misplaced"
	FloatingIPMissing Drift = "floating-ip-missing"
	Detached          Drift = "detached"           // the row is missing from a switch or router that needs it
	OnProviderSwitch  Drift = "on-provider-switch" // the row is on a switch with a localnet port
	RouteMissing      Drift = "route-missing"      // a gateway lacks its default route, or a user's route is absent
	RouteUnwanted     Drift = "route-unwanted"     // a default route without its gateway, or one that ECMP off should remove
	RouteWrong        Drift = "route-wrong"        // a default route whose next hop is outdated, or of the other family
	RouteHopless      Drift = "route-hopless"      // a default route with no next hop
	BFDMissing        Drift = "bfd-missing"
	BFDUnwanted       Drift = "bfd-unwanted"
	SNATDiffers       Drift = "snat-differs"
)

// Difference is one disagreement.
type Difference struct {
	Kind   Drift
	Object Ref
	// Text is a clause that names the object and both sides.
	Text string
	// FromAPI is whether it rests on an API record, and so counts only once its owner is Confirmed.
	FromAPI bool
	// Address is the floating IP of FloatingIPMissing.
	Address netip.Addr
	// Row and Holder are the row, and the network or router, of Detached and OnProviderSwitch.
	Row    row.UUID
	Holder Ref
}

// EventKind is a kind of change on the timeline.
type EventKind string

// The kinds of event.
const (
	EventBFD     EventKind = "bfd"
	EventProbe   EventKind = "probe"
	EventMove    EventKind = "gateway"
	EventMapping EventKind = "mapping"
)

// Event is one observed change.
type Event struct {
	At     time.Time
	Kind   EventKind
	Object Ref // the load balancer or router
	Text   string
	Bad    bool
}
