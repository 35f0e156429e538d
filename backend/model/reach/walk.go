package reach

import (
	"cmp"
	"net/netip"
)

// clientPort stands for a client's own port. It lies in both Linux's and IANA's ephemeral range.
const clientPort = 50000

// Trace follows a connection, and the reply on each branch.
func Trace(cloud Cloud, question Question) *Result { return TraceDoubting(cloud, question, nil) }

// Doubt is why a branch is not delivered, but at best unknown. The zero value is no doubt.
type Doubt struct {
	Why string
	// EitherWay says that a drop further along is not certain either.
	EitherWay bool
}

// TraceDoubting is Trace for a caller that knows more than the rows. doubtAt is asked about each hop.
func TraceDoubting(cloud Cloud, question Question, doubtAt func(Hop) Doubt) *Result {
	w := walk{cloud: cloud, question: question, recording: true, doubtAt: doubtAt}
	return &Result{question, *w.run(neither)}
}

// walk is one question being answered.
type walk struct {
	cloud    Cloud
	question Question
	// onlyBackend, if set, is the one backend to follow.
	onlyBackend netip.AddrPort
	among       Among
	// recording says whether hops are kept.
	recording bool
	doubtAt   func(Hop) Doubt
	// work counts towards mostWork. gaveUp is set once the question is past a limit.
	work   int
	gaveUp *Cause
	// aclResults and policies hold what has been decided for every address on the class side.
	aclResults map[decisionsKey]*decisions[aclResult]
	policies   map[decisionsKey]*decisions[policyChoice]
	runState
	// class is the set that one address of the question stands for, if it does.
	class class
	// matchInput is reused by every test of a match.
	matchInput matchInput
	scratch    scratch
}

// runState is what a walk notes while it follows one address.
type runState struct {
	forks int
	// arrived says that some branch has been delivered, and selective that the class's address mattered to a rule.
	arrived, selective bool
	// doubt is the cause of the first branch that is unknown.
	doubt *Cause
	// arrivals and candidates hold the places where ways may meet again.
	arrivals   map[arrival]*candidate
	candidates []*candidate
}

func remember[Key comparable, Value any](memory *map[Key]Value, key Key, value Value) {
	if *memory == nil {
		*memory = map[Key]Value{}
	}
	(*memory)[key] = value
}

// side is one of a packet's two addresses.
type side uint8

const (
	neither side = iota
	source
	destination
)

var otherSide = [...]side{neither, destination, source}

// header is a packet, with what a walk knows of it besides.
type header struct {
	Packet
	// classSide is the address that stands for the walk's class. It is neither in a trace, and once NAT has replaced it.
	classSide side
	reply     bool
}

func (h header) address(of side) netip.Addr {
	if of == source {
		return h.Source.Addr()
	}
	return h.Destination.Addr()
}

func (h header) reversed() header {
	return header{Packet{h.Destination, h.Source, h.Protocol}, otherSide[h.classSide], !h.reply}
}

// with returns the header with one address replaced.
func (h header) with(of side, address netip.Addr) header {
	if of == source {
		h.Source = netip.AddrPortFrom(address, h.Source.Port())
	} else {
		h.Destination = netip.AddrPortFrom(address, h.Destination.Port())
	}
	if h.classSide == of {
		h.classSide = neither
	}
	return h
}

// within tests one of a packet's addresses, and narrows the class to those that would get the same answer.
func (w *walk) within(h header, of side, prefix netip.Prefix) bool {
	inside := prefix.Contains(h.address(of))
	if h.classSide == of {
		w.class.splitBy(prefix, inside)
	}
	return inside
}

// classOf returns the class that one of a packet's addresses stands for, or nil.
func (w *walk) classOf(h header, of side) *class {
	if h.classSide == of {
		return &w.class
	}
	return nil
}

// packetState is a packet under way. A fork copies it; what it points to is shared, and never changed.
type packetState struct {
	header
	path *Path
	leg  Leg
	// asked is the request as the client sent it.
	asked header
	// doubt is the first thing on the way that could not be seen.
	doubt *Cause
	// guessed says that the packet went by one of several rows that OVN may follow, so that no drop is certain.
	guessed bool
	// on is the chassis that the packet has reached. It is zero outside, and where that is not known.
	on Host
	// detour is where the request left the cloud, if it has come back.
	detour *detour
	// balanced is set once a load balancer has chosen the backend.
	balanced *balancing
	// client and server say how each end's switch has tracked the connection.
	client, server tracking
	rewrites       *rewrite
	visits         *visit
	// split is the path at which equal routes first parted, or nil. The ways from there may meet again.
	split *Path
}

// run returns a path that lasts until the next run.
func (w *walk) run(classSide side) *Path {
	q := w.question
	var port uint16
	if q.Protocol.HasPorts() {
		port = clientPort
	}
	asked := header{Packet: Packet{netip.AddrPortFrom(q.Source, port), q.To, q.Protocol}, classSide: classSide}
	w.scratch.reset()
	pkt := w.scratch.branchOff(&packetState{header: asked, asked: asked, leg: Request})
	path := pkt.path
	w.runState = runState{}
	network := w.cloud.Switch(q.From.Network)
	switch {
	case network == nil:
		w.stop(pkt, Cause{Reason: Unseen, Object: Ref{Kind: KindNetwork, ID: q.From.Network}, Detail: "the network"})
	case !w.spend(wayWork, network.ref()):
	case q.From.Outside:
		w.enter(pkt, network, q.From.Router)
	case q.From.Port == "":
		w.send(pkt, network, nil)
	default:
		if port := w.cloud.Port(q.From.Port); port != nil {
			w.send(pkt, network, port)
		} else {
			w.stop(pkt, Cause{Reason: NoPort, Object: network.ref(), Address: q.Source})
		}
	}
	if w.gaveUp != nil { // the forks followed so far would mislead, and be too many to read
		*path, w.runState = Path{Hops: path.Hops}, runState{}
		pkt.header, pkt.leg = asked, Request
		w.stop(pkt, *w.gaveUp)
	}
	return path
}

func (w *walk) record(pkt *packetState, hop Hop) {
	if w.recording {
		hop.Leg, hop.Packet = pkt.leg, pkt.Packet
		pkt.path.Hops = append(pkt.path.Hops, hop)
	}
	if w.doubtAt != nil && !pkt.guessed {
		if doubt := w.doubtAt(hop); doubt.Why != "" {
			pkt.noteDoubt(Cause{Reason: Unseen, Object: hop.Object, Detail: doubt.Why})
			pkt.guessed = doubt.EitherWay
		}
	}
}

// stop ends a branch short of its goal. It returns false, for callers that report whether the packet goes on.
func (w *walk) stop(pkt *packetState, cause Cause) bool {
	if blind := w.cloud.Blind(); blind != "" && cause.Reason.Verdict() == Dropped {
		cause = Cause{Reason: Unseen, Object: cause.Object, Detail: blind}
	}
	cause.Leg, cause.Packet, cause.classSide = pkt.leg, pkt.Packet, pkt.classSide
	if pkt.guessed && cause.Reason.Verdict() == Dropped {
		cause = *pkt.doubt
	}
	pkt.path.Verdict, pkt.path.Cause = cause.Reason.Verdict(), &cause
	if pkt.path.Verdict == Unknown {
		w.doubt = cmp.Or(w.doubt, &cause)
	}
	return false
}

// noteDoubt makes a delivery count as unknown. The packet goes on, so that a certain drop further along is still found.
func (pkt *packetState) noteDoubt(cause Cause) {
	if pkt.doubt == nil {
		kept := cause
		kept.Leg, kept.Packet, kept.classSide = pkt.leg, pkt.Packet, pkt.classSide
		pkt.doubt = &kept
	}
}

// noteChoice is noteDoubt where OVN may follow another row than the walk does, so that no later drop is certain.
func (pkt *packetState) noteChoice(cause Cause) {
	pkt.noteDoubt(cause)
	pkt.guessed = true
}

func (w *walk) succeed(pkt *packetState) {
	if blind := w.cloud.Blind(); blind != "" {
		pkt.noteDoubt(Cause{Reason: Unseen, Detail: blind})
	}
	pkt.path.Verdict, pkt.path.Cause = Delivered, pkt.doubt
	if pkt.doubt != nil {
		pkt.path.Verdict, w.doubt = Unknown, cmp.Or(w.doubt, pkt.doubt)
	} else {
		w.arrived = true
	}
}

// fork follows one of the ways that a router or a load balancer has for a packet.
func (w *walk) fork(pkt *packetState, at Ref, follow func(*packetState)) {
	if !w.mayFork(at) {
		return
	}
	branch := w.scratch.branchOff(pkt)
	follow(branch)
	pkt.path.Forks = append(pkt.path.Forks, branch.path)
	pkt.path.Verdict = pkt.path.Verdict.And(branch.path.Verdict)
}

// becomeReply makes a request that has arrived into its reply.
func (pkt *packetState) becomeReply() { pkt.header, pkt.leg, pkt.visits = pkt.reversed(), Reply, nil }

func (s *Switch) ref() Ref   { return Ref{KindNetwork, s.ID, s.Name} }
func (r *Router) ref() Ref   { return Ref{KindRouter, r.ID, r.Name} }
func (b *Balancer) ref() Ref { return Ref{KindBalancer, b.ID, b.Name} }
func (p *Port) ref() Ref     { return Ref{KindPort, p.ID, p.Name} }

// refOn names a port, or for an unnamed server its network.
func (p *Port) refOn(network *Switch) Ref {
	if p == nil {
		return network.ref()
	}
	return p.ref()
}
