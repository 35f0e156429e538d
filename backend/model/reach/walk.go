package reach

import (
	"net/netip"

	"go4.org/netipx"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
)

const (
	// clientPort stands for a client's own port. It lies in both Linux's and IANA's ephemeral range.
	clientPort = 50000
	// mostForks bounds the work on a mesh of equal routes.
	mostForks = 20000
)

// Trace follows a connection, and the reply on each branch.
func Trace(cloud Cloud, question Question) *Result {
	w := walk{cloud: cloud, question: question, recording: true}
	return &Result{question, *w.run(neither)}
}

// walk is one question being answered.
type walk struct {
	cloud    Cloud
	question Question
	// only, if set, is the one backend to follow.
	only netip.AddrPort
	asks Among
	// recording says whether hops are kept.
	recording bool
	forks     int
	// arrived says that some branch has been delivered, and selective that the subject's address mattered to a rule.
	arrived, selective bool
	// class is the set that one address of the question stands for, if it does.
	class class
	// admitting is the last ingress rule that let a request in.
	admitting *Rule
	// scene is reused by every test of a match.
	scene   scene
	scratch scratch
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
	// subject is the address that stands for the walk's class. A translation can hide it.
	subject side
	reply   bool
}

func (h header) six() bool { return h.Destination.Addr().Is6() }

func (h header) address(of side) netip.Addr {
	if of == source {
		return h.Source.Addr()
	}
	return h.Destination.Addr()
}

func (h header) reversed() header {
	return header{Packet{h.Destination, h.Source, h.Protocol}, otherSide[h.subject], !h.reply}
}

// with returns the header with one address replaced.
func (h header) with(of side, address netip.Addr) header {
	if of == source {
		h.Source = netip.AddrPortFrom(address, h.Source.Port())
	} else {
		h.Destination = netip.AddrPortFrom(address, h.Destination.Port())
	}
	if h.subject == of {
		h.subject = neither
	}
	return h
}

// within and among are the only tests of a packet's addresses, so that the class learns of each.
func (w *walk) within(h header, of side, prefix netip.Prefix) bool {
	inside := prefix.Contains(h.address(of))
	if h.subject == of {
		w.class.splitByPrefix(prefix, inside)
	}
	return inside
}

func (w *walk) among(h header, of side, set *netipx.IPSet) bool {
	inside := set.Contains(h.address(of))
	if h.subject == of {
		w.class.splitBySet(set, inside)
	}
	return inside
}

// flight is a packet under way. A fork copies it; what it points to is shared, and never changed.
type flight struct {
	header
	path *Path
	leg  Leg
	// asked is the request as the client sent it.
	asked header
	// doubt is the first thing on the way that could not be seen.
	doubt *Cause
	// chassis is the client's, if it is known.
	chassis text.Name
	// balanced is set once a load balancer has chosen the backend.
	balanced *balancing
	// client and server say how each end's switch has tracked the connection.
	client, server tracking
	rewrites       *rewrite
	visits         *visit
}

// run returns a path that lasts until the next run.
func (w *walk) run(subject side) *Path {
	q := w.question
	var port uint16
	if q.Protocol.HasPorts() {
		port = clientPort
	}
	asked := header{Packet: Packet{netip.AddrPortFrom(q.Source, port), q.To, q.Protocol}, subject: subject}
	w.scratch.rewind()
	f := w.scratch.launch(&flight{header: asked, asked: asked, leg: Request})
	path := f.path
	w.forks, w.arrived, w.selective, w.admitting = 0, false, false, nil
	network := w.cloud.Switch(q.From.Network)
	switch {
	case network == nil:
		w.stop(f, Cause{Reason: Unseen, Object: Ref{Kind: KindNetwork, ID: q.From.Network}, Detail: "the network"})
	case q.From.Outside:
		w.enter(f, network, q.From.Router)
	case q.From.Port == "":
		w.send(f, network, nil)
	default:
		if port := w.cloud.Port(q.From.Port); port != nil {
			w.send(f, network, port)
		} else {
			w.stop(f, Cause{Reason: NoPort, Object: network.ref(), Address: q.Source})
		}
	}
	return path
}

func (w *walk) note(f *flight, hop Hop) {
	if w.recording {
		hop.Leg, hop.Packet = f.leg, f.Packet
		f.path.Hops = append(f.path.Hops, hop)
	}
}

// stop ends a branch short of its goal. It returns false, for callers that report whether the packet goes on.
func (w *walk) stop(f *flight, cause Cause) bool {
	if blind := w.cloud.Blind(); blind != "" && cause.Reason.Verdict() == Dropped {
		cause = Cause{Reason: Unseen, Object: cause.Object, Detail: blind}
	}
	cause.Leg, cause.Packet, cause.subject = f.leg, f.Packet, f.subject
	f.path.Verdict, f.path.Cause = cause.Reason.Verdict(), &cause
	return false
}

// suspect lets a packet go on, so that a certain drop further along is still found.
func (f *flight) suspect(cause Cause) {
	if f.doubt == nil {
		kept := cause
		kept.Leg, kept.Packet, kept.subject = f.leg, f.Packet, f.subject
		f.doubt = &kept
	}
}

func (w *walk) succeed(f *flight) {
	if blind := w.cloud.Blind(); blind != "" {
		f.suspect(Cause{Reason: Unseen, Detail: blind})
	}
	f.path.Verdict, f.path.Cause = Delivered, f.doubt
	if f.doubt != nil {
		f.path.Verdict = Unknown
	} else {
		w.arrived = true
	}
}

// fork follows one of several ways on from f.
func (w *walk) fork(f *flight, follow func(*flight)) {
	branch := w.scratch.launch(f)
	if w.forks++; w.forks > mostForks {
		w.stop(branch, Cause{Reason: Unseen, Detail: "the path forks too often to follow"})
	} else {
		follow(branch)
	}
	f.path.Forks = append(f.path.Forks, branch.path)
	f.path.Verdict = f.path.Verdict.And(branch.path.Verdict)
}

// turn makes a request that has arrived into its reply.
func (f *flight) turn() { f.header, f.leg, f.visits = f.reversed(), Reply, nil }

// running reports whether a port or gateway can pass packets, and stops the flight if it cannot.
func (w *walk) running(f *flight, object Ref, host Host, unbound Cause) bool {
	switch host.State {
	case HostUp:
	case HostNone:
		unbound.Object = object
		return w.stop(f, unbound)
	case HostDown, HostIsolated, HostCutOff:
		return w.stop(f, Cause{Reason: ChassisDown, Object: host.ref(), Other: object})
	case HostUnknown:
		f.suspect(Cause{Reason: Unseen, Object: object, Other: host.ref(), Detail: "nothing shows that it is running"})
	}
	return true
}

func (h Host) ref() Ref {
	if h.Chassis == "" {
		return Ref{}
	}
	return Ref{KindChassis, api.ID(h.Chassis), h.Chassis}
}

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
