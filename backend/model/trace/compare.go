package trace

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// Agreement is how the hosts' flows compare with the databases on one way. The values appear in JSON.
type Agreement string

// The agreements.
const (
	Agrees Agreement = "agree"
	Parts  Agreement = "part"
	Untold Agreement = "unknown"
)

// Visit is what one host's flows do with the packet.
type Visit struct {
	Chassis text.Name
	// In and Out name what it comes in and leaves by. Either may be empty.
	In, Out string
	// Source and Destination are set if the host changes them.
	Source      netip.Addr
	Destination netip.AddrPort
	Drop        *host.Flow
	// Unknown says why it cannot be followed from here.
	Unknown string
}

// OnHosts is what the hosts do on one way.
type OnHosts struct {
	Agreement Agreement
	Visits    []Visit
	// At is the hop that the databases intend where the hosts part from them.
	At *reach.Hop
	// Unknown says why there are no visits.
	Unknown string
}

// ends reports whether a journey leaves the hosts where a way does.
func (f *Flows) ends(j *journey, w *way) bool {
	last := w.last()
	if !w.arrives || j.destination != last.Packet.Destination || j.visits[len(j.visits)-1].Chassis != w.chassis[len(w.chassis)-1] {
		return false
	}
	if last.Step == reach.StepDeliver {
		return j.tap == last.Object.ID
	}
	network := f.trace.Cloud.Network(last.Object.ID)
	return network != nil && slices.Contains(network.Physnets(), j.physnet) && j.frame.VLAN == f.trace.Cloud.VLAN(network, j.physnet) &&
		(last.Learnt == nil || last.Learnt.MAC == j.frame.DestinationMAC)
}

// takes reports whether a journey is known to be on a way. One that stops after a group's choice may fit several, and
// is then on the one that no packet gets to the end of.
func (f *Flows) takes(j *journey, w *way) bool {
	switch {
	case f.ends(j, w):
		return true
	case !j.fits(w) || slices.ContainsFunc(f.ways, func(other *way) bool { return other.compared() && f.ends(j, other) }):
		return false
	case !j.chose:
		return true
	}
	return !slices.ContainsFunc(f.ways, func(other *way) bool { return other != w && j.fits(other) && !f.ended(other) })
}

func (f *Flows) ended(w *way) bool {
	return w.compared() && slices.ContainsFunc(f.journeys, func(j *journey) bool { return f.ends(j, w) })
}

// judge returns the journey that tells the most about a way, or nil.
func (f *Flows) judge(w *way) (best *journey, agreement Agreement) {
	agreement = Untold
	if !w.compared() || w.obstacle() != "" {
		return nil, agreement
	}
	allDropped := len(f.journeys) >= fewestPackets && !slices.ContainsFunc(f.journeys, func(j *journey) bool {
		return !j.dropped || slices.ContainsFunc(f.ways, func(other *way) bool { return !other.compared() && j.fits(other) })
	})
	for _, j := range f.journeys {
		switch {
		case f.ends(j, w) && j.frame.Source.Addr() == w.last().Packet.Source.Addr():
			return j, Agrees
		case !f.takes(j, w) && (!allDropped || !j.fits(w)):
		case j.dropped && !w.arrives:
			return j, Agrees
		case !w.doubted && (j.dropped || f.ends(j, w) || f.misdelivers(j, w)):
			best, agreement = j, Parts
		case best == nil:
			best = j
		}
	}
	return best, agreement
}

// misdelivers reports whether the packet goes to another port, although the intended one has an interface of its own.
func (f *Flows) misdelivers(j *journey, w *way) bool {
	last := w.last()
	report := f.trace.Cloud.HostReport(last.Host.Chassis)
	return w.arrives && j.tap != "" && j.tap != last.Object.ID && last.Step == reach.StepDeliver && report.Answered() && len(report.Switch.TapsOf(last.Object.ID)) > 0
}

// Part reports whether the hosts part from the databases on some way.
func (f *Flows) Part() bool {
	return slices.ContainsFunc(f.ways, func(w *way) bool {
		_, agreement := f.judge(w)
		return agreement == Parts
	})
}

// Compare sets OnHosts, and ends each way where the hosts part from it. It reports false, and does nothing, if the
// flows are nil or were followed for other ways.
func (t *Trace) Compare(f *Flows) bool {
	ways := t.ways()
	if f == nil || !slices.EqualFunc(ways, f.ways, func(a, b *way) bool { return a.identity() == b.identity() }) {
		return false
	}
	t.OnHosts = map[*reach.Path]*OnHosts{}
	for i, w := range ways {
		if !w.compared() {
			continue
		}
		j, agreement := f.judge(f.ways[i])
		told := &OnHosts{Agreement: agreement}
		t.OnHosts[w.path] = told
		if j == nil {
			told.Unknown = cmp.Or(w.obstacle(), "a group chooses the way, and no packet that was tried is known to take this one")
			continue
		}
		told.Visits = slices.Clone(j.visits)
		if last := &told.Visits[len(told.Visits)-1]; agreement == Untold && last.Unknown == "" {
			last.Unknown = "the databases do not tell whether that is meant"
		}
		if agreement == Parts {
			told.At = w.hopAt(len(j.datapaths), j.leaving)
			cause := partingCause(j, w, f.ends(j, f.ways[i]))
			request := slices.DeleteFunc(slices.Clone(w.path.Hops), func(hop reach.Hop) bool { return hop.Leg != reach.Request })
			if cause.Reason.Verdict() == reach.Dropped || w.path.Verdict == reach.Delivered {
				*w.path = reach.Path{Hops: request, Cause: cause, Verdict: cause.Reason.Verdict()}
			}
		}
	}
	if f.Part() {
		sumUp(&t.Path, map[*reach.Path]bool{})
	}
	return true
}

func partingCause(j *journey, w *way, arrived bool) *reach.Cause {
	last := j.visits[len(j.visits)-1]
	cause := &reach.Cause{Reason: reach.FlowsDiffer, Leg: reach.Request, Object: reach.Ref{Kind: reach.KindChassis, ID: api.ID(last.Chassis), Name: last.Chassis}}
	switch drop := last.Drop; {
	case arrived:
		cause.Reason, cause.Detail = reach.Unseen, fmt.Sprintf("its flows send the packet as %s, and not as %s", j.frame.Source.Addr(), w.last().Packet.Source.Addr())
	case drop == nil:
		cause.Detail = fmt.Sprintf("send it to %s, and not to %s", last.Out, w.last().Object.Label())
	case drop.Match == "":
		cause.Detail = fmt.Sprintf("drop it: table %d of %s has no flow for it", drop.Table, drop.Bridge)
	default:
		cause.Detail = fmt.Sprintf("drop it in table %d of %s, at the flow %s", drop.Table, drop.Bridge, drop.Match)
	}
	return cause
}

// sumUp gives each fork the verdict of all that follows it.
func sumUp(path *reach.Path, done map[*reach.Path]bool) reach.Verdict {
	switch {
	case done[path]:
	case path.Then != nil:
		path.Verdict = sumUp(&path.Then.Path, done)
	case len(path.Forks) > 0 && path.Cause == nil:
		path.Verdict = ""
		for _, fork := range path.Forks {
			path.Verdict = path.Verdict.And(sumUp(fork, done))
		}
	}
	done[path] = true
	return path.Verdict
}

// OnHostsOf returns what the hosts do on each of Branches, in their order. An entry is nil where they were not asked.
func (t *Trace) OnHostsOf() (all []*OnHosts) {
	passed := map[*reach.Junction]bool{}
	var visit func(path *reach.Path, told *OnHosts)
	visit = func(path *reach.Path, told *OnHosts) {
		told = cmp.Or(told, t.OnHosts[path])
		switch {
		case passed[path.Then]:
		case path.Then != nil:
			passed[path.Then] = true
			visit(&path.Then.Path, told)
		case len(path.Forks) == 0:
			all = append(all, told)
		default:
			for _, fork := range path.Forks {
				visit(fork, told)
			}
		}
	}
	visit(&t.Path, nil)
	return all
}
