package reach

import (
	"cmp"
	"iter"
	"net/netip"
	"slices"

	"go4.org/netipx"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Verdict is what becomes of connections.
type Verdict string

// The verdicts.
const (
	Delivered Verdict = "delivered"
	Partial   Verdict = "partial" // some are dropped, and some are or may be delivered
	Dropped   Verdict = "dropped"
	Unknown   Verdict = "unknown"
	// Unused is a fork that OVN does not take now, such as an offline backend. It counts for nothing.
	Unused Verdict = "unused"
)

// And returns the verdict on two sets of connections together.
func (v Verdict) And(other Verdict) Verdict {
	switch {
	case v == other || other == Unused || other == "":
		return v
	case v == Unused || v == "":
		return other
	case v == Partial || other == Partial:
		return Partial
	case v == Dropped || other == Dropped:
		return Partial
	}
	return Unknown
}

// Kind is what a Ref refers to.
type Kind string

// The kinds of object on a path.
const (
	KindPort       Kind = "port"
	KindNetwork    Kind = "network"
	KindRouter     Kind = "router"
	KindBalancer   Kind = "loadbalancer"
	KindFloatingIP Kind = "floatingip"
	KindChassis    Kind = "chassis"
)

// Ref names an object that an operator can go to. Name may be empty.
type Ref struct {
	Kind Kind
	ID   api.ID
	Name text.Name
}

// Leg says which packet of a connection a hop is about.
type Leg string

// The legs, in the order in which they are walked.
const (
	Request Leg = "request"
	Reply   Leg = "reply"
	// Later is the client's next packet, which its egress rules see with the member's address and port.
	Later Leg = "later"
)

// Step is what happens at a hop.
type Step string

// The steps. The comment names Hop.Object, and the other fields that are set.
const (
	StepSend      Step = "send"      // port, or network for any server on it; Host
	StepEnter     Step = "enter"     // network: from outside
	StepEgress    Step = "egress"    // port, router or network; Rule
	StepIngress   Step = "ingress"   // the same
	StepBalance   Step = "balance"   // load balancer; On, Balancer. The forks that follow start with StepBackend
	StepBackend   Step = "backend"   // load balancer; Balancer, Probe if Monitored
	StepHairpin   Step = "hairpin"   // load balancer: the member is the client, so the source becomes the VIP
	StepRouter    Step = "router"    // router: it has several ways. The forks that follow start with StepRoute
	StepPolicy    Step = "policy"    // router; Policy, which allows
	StepRoute     Step = "route"     // router; On is the network it goes to; Route or Policy, unless connected; NextHop, BFD
	StepGateway   Step = "gateway"   // router; On, Host; NAT if a distributed floating IP stands in for the gateway
	StepResident  Step = "resident"  // router: it routes for network On only on its gateway's chassis; Host
	StepTranslate Step = "translate" // router or floating IP; NAT, or Balancer on a reply; Was; On is the router, for a request
	StepDeliver   Step = "deliver"   // port or router, or network for any server on it; Host
	StepLeave     Step = "leave"     // network: the edge of the cloud; On is the router that sends it, if one does; NextHop, Learnt, Untranslated
)

// Hop is one thing that happens to a packet.
type Hop struct {
	Leg    Leg
	Step   Step
	Object Ref
	On     Ref
	// Packet is as it leaves the hop.
	Packet Packet
	// Was is the address that a translation replaced.
	Was      netip.Addr
	NextHop  netip.Addr
	Host     Host
	Rule     *Rule
	Route    *Route
	Policy   *Policy
	NAT      *NAT
	Balancer *Balancer
	// Monitored says whether Probe means anything.
	Monitored bool
	Probe     Probe
	BFD       BFDState
	// Untranslated marks a packet that leaves with a tenant's address, so that the outside needs a route back.
	Untranslated bool
	// Unenforced marks a bare-metal or SR-IOV port that has security groups, which OVN does not apply to it.
	Unenforced bool
	// Learnt is the MAC that the router has for an outside neighbour. Nothing shows that the neighbour still has it.
	Learnt *Neighbour
}

// Path is a stretch of hops that forks, ends, or meets other ways again.
type Path struct {
	Hops  []Hop
	Forks []*Path
	// Then is where the path goes on, if other ways lead there too.
	Then *Junction
	// Junctions are those that its forks lead to, each before those that it leads to.
	Junctions []*Junction
	// Verdict sums up all that follows.
	Verdict Verdict
	// Cause says why a path that ends is not delivered.
	Cause *Cause
}

// Result answers a Question.
type Result struct {
	Question Question
	Path
}

// Branch is one whole way through the tree.
type Branch struct {
	Hops    []Hop
	Verdict Verdict
	Cause   *Cause
}

// Backend returns the member that the branch goes to, if it passes a load balancer.
func (b Branch) Backend() (backend netip.AddrPort) {
	for _, hop := range b.Hops {
		if hop.Step == StepBackend {
			backend = hop.Packet.Destination
		}
	}
	return backend
}

// Branches yields a way from the start to each end, unused ones included. Of ways that meet again, it takes the first.
func (p *Path) Branches() iter.Seq[Branch] {
	return func(yield func(Branch) bool) { p.branches(nil, map[*Junction]bool{}, yield) }
}

func (p *Path) branches(before []Hop, passed map[*Junction]bool, yield func(Branch) bool) bool {
	if passed[p.Then] {
		return true
	}
	hops := slices.Concat(before, p.Hops)
	if p.Then != nil {
		passed[p.Then] = true
		return p.Then.branches(hops, passed, yield)
	}
	if len(p.Forks) == 0 {
		return yield(Branch{hops, p.Verdict, p.Cause})
	}
	for _, fork := range p.Forks {
		if !fork.branches(hops, passed, yield) {
			return false
		}
	}
	return true
}

// Leaves reports whether the request leaves the cloud on some way, or would if it were not meant for a goal inside.
func (p *Path) Leaves() bool {
	for branch := range p.Branches() {
		if (branch.Cause != nil && branch.Cause.Reason == Elsewhere) ||
			slices.ContainsFunc(branch.Hops, func(hop Hop) bool { return hop.Step == StepLeave && hop.Leg == Request }) {
			return true
		}
	}
	return false
}

// Objects lists what the tree mentions, each once.
func (p *Path) Objects() []Ref {
	objects := p.appendObjects(nil)
	slices.SortFunc(objects, func(a, b Ref) int { return cmp.Compare(a.ID, b.ID) })
	return slices.DeleteFunc(slices.Compact(objects), func(object Ref) bool { return object.ID == "" })
}

func (p *Path) appendObjects(objects []Ref) []Ref {
	for _, hop := range p.Hops {
		objects = append(objects, hop.Object)
	}
	if p.Cause != nil {
		objects = append(objects, p.Cause.Object, p.Cause.Other)
	}
	for _, fork := range p.Forks {
		objects = fork.appendObjects(objects)
	}
	for _, junction := range p.Junctions {
		objects = junction.appendObjects(objects)
	}
	return objects
}

// Cause is why a branch is dropped, unknown or unused.
type Cause struct {
	Reason Reason
	Leg    Leg
	// Object is to blame, and Other is the second party, if there is one.
	Object, Other Ref
	// Packet is as it was when it stopped.
	Packet Packet
	// Address is the address at issue, such as a next hop.
	Address netip.Addr
	// Row is the row that decided, or could not be read.
	Row  row.UUID
	Rule *Rule
	// Groups are the port groups of a port whose rules decided.
	Groups []string
	Route  *Route
	NAT    *NAT
	// Detail is OVN's own word for the thing at issue: a port type, a router port, a MAC, or what could not be read.
	Detail string

	// HostDoubt says what is in doubt about the chassis in Other, if that makes the branch unknown.
	HostDoubt HostDoubt
	// AnyPort says that the packet's protocol and port stand for all, of which none is open.
	AnyPort bool

	// among is the set that the packet's address on classSide stands for.
	among     *netipx.IPSet
	classSide side
	// resident says that the gateway is needed only because Other is routed on its chassis.
	resident bool
}

// Blamed returns the object that has to change.
func (c *Cause) Blamed() Ref {
	if c.Reason == RoutingLoop || (c.Reason == NextHopMissing && c.Detail != "") || (c.Reason == ReplyAstray && c.Other.ID != "") {
		return c.Other
	}
	return c.Object
}
