package drill

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
)

// part is one thing that carries a service: a member, an uplink, or the whole path.
type part struct {
	label string
	// member is set for a listener's part.
	member netip.AddrPort
	ask    func(*view) answer
	before answer
	dependencies
	// whole marks the part that is the service itself, beside its uplinks.
	whole bool
}

// answer is what becomes of connections, for each place that they come from.
type answer []originVerdict

type originVerdict struct {
	from    reach.Origin
	verdict reach.Verdict
	why     string
}

func only(verdict reach.Verdict, why string) answer { return answer{{verdict: verdict, why: why}} }

// strength orders verdicts. An unknown path may be open, so to lose it is a loss.
func strength(verdict reach.Verdict) int {
	return slices.Index([]reach.Verdict{reach.Dropped, reach.Unknown, reach.Partial, reach.Delivered}, verdict)
}

func (a answer) best() reach.Verdict {
	best := reach.Dropped
	for _, f := range a {
		if strength(f.verdict) > strength(best) {
			best = f.verdict
		}
	}
	return best
}

func (a answer) mayBeOpen() bool { return a.best() != reach.Dropped }

// worsened returns the first place whose connections fare worse than they did, or nil.
func (a answer) worsened(before answer) *originVerdict {
	for i, now := range a {
		for _, was := range before {
			if was.from == now.from && strength(now.verdict) < strength(was.verdict) {
				return &a[i]
			}
		}
	}
	return nil
}

func (a answer) why() string {
	for _, f := range a {
		if f.why != "" {
			return f.why
		}
	}
	return ""
}

// answerOf keeps the best verdict of each origin's addresses: rules that keep some of them out are no part of a failure.
// Clients on the external subnet itself count only if no others get in.
func (v *view) answerOf(shares reach.Shares, six bool) answer {
	var distant, adjacent answer
	for _, share := range shares {
		if ranges := share.Addresses.Ranges(); len(ranges) == 0 || ranges[0].From().Is6() != six || share.Verdict == reach.Unused {
			continue
		}
		now, into := originVerdict{from: share.From, verdict: share.Verdict}, &distant
		if share.From.Adjacent {
			into = &adjacent
		} else if share.From.Outside && v.cutOff(share.From.Network, six) {
			now.verdict, now.why = reach.Dropped, fmt.Sprintf("its traffic from outside comes by %s", v.failure.Peer)
		}
		switch cause := share.Cause; {
		case v.failure.Kind == "" || now.why != "" || cause == nil || cause.Reason.Filtered():
		case cause.Reason == reach.PeerDown && cause.Address == v.failure.Peer: // which no BFD need tell
			now.why = fmt.Sprintf("%s needs its next hop %s", cause.Object, cause.Address)
		default:
			now.why = cause.Text()
		}
		switch at := slices.IndexFunc(*into, func(f originVerdict) bool { return f.from == now.from }); {
		case at < 0:
			*into = append(*into, now)
		case strength(now.verdict) > strength((*into)[at].verdict) || ((*into)[at].verdict == now.verdict && (*into)[at].why == ""):
			(*into)[at] = now
		}
	}
	if v.failure.Kind == "" && distant.mayBeOpen() {
		return distant
	}
	if v.failure.Kind == "" {
		return adjacent
	}
	return append(distant, adjacent...)
}

// among leaves out the places that did not count before the failure.
func (a answer) among(before answer) answer {
	return slices.DeleteFunc(a, func(now originVerdict) bool {
		return !slices.ContainsFunc(before, func(was originVerdict) bool { return was.from == now.from })
	})
}

// sharesPathWith reports whether two members are reached alike from outside, so that a peer's loss does the same to both.
func (s *part) sharesPathWith(other *part) bool {
	return other != nil && slices.Equal(s.peers, other.peers) && slices.Equal(s.gateways, other.gateways) && slices.Equal(s.before, other.before)
}

// after returns a part's answer under the failure, and whether it depended on what is lost. It spares the walk where
// everything on the path fails over, and where the one server that the path ends at is lost.
func (v *view) after(s *part, endsAtServer bool) (answer, bool) {
	touched := v.failure.Peer.IsValid() && slices.Contains(s.peers, v.failure.Peer)
	changed := touched
	for _, on := range s.gateways {
		if v.failure.takes(on.chassis) {
			touched = true
			host := v.GatewayHost(on.id, on.port)
			changed = changed || host.State != reach.HostUp || v.lacksPhysnetsOf(host.Chassis, on.chassis)
		}
	}
	for _, on := range s.ports {
		if !v.failure.takes(on.chassis) {
			continue
		}
		state := v.Host(on.id).State
		if state == reach.HostDown && endsAtServer && len(s.ports) == 1 {
			return only(reach.Dropped, fmt.Sprintf("port %s is on chassis %s", cmp.Or(v.Port(on.id).Name, text.Name(on.id.Short())), on.chassis)), true
		}
		touched, changed = true, changed || state != reach.HostUp
	}
	// A path that could not be read may have been in doubt over the very chassis that it now leaves.
	if !changed && (!touched || s.before.best() != reach.Unknown) {
		return s.before, touched
	}
	told, _ := v.record(s.ask)
	return told.among(s.before), true
}

// lacksPhysnetsOf reports whether a standby lacks a physical network of the chassis that it stands in for.
// The router's VLAN interfaces may need that, although its gateway does not.
func (v *view) lacksPhysnetsOf(standby, lost text.Name) bool {
	was := v.cloud.HostNamed(lost)
	return was != nil && slices.ContainsFunc(was.Physnets, func(physnet text.Name) bool { return !v.Bridges(standby, physnet) })
}

// try asks again about those of a service's parts that depended on what is lost.
func (v *view) try(offered *Service) Effect {
	v.movedTo = nil
	var previous *part
	var previousAfter answer
	var cut []string
	var why, doubt, weakened string
	counted, open, wholeCut := 0, 0, false
	parts := offered.parts
	if takenOut := v.failure.TakenOut; takenOut != nil {
		parts = slices.DeleteFunc(slices.Clone(parts), func(s *part) bool { return takenOut(offered.ID, s.member) })
	}
	for _, s := range parts {
		after, touched := previousAfter, true
		if offered.Kind != service.KindListener || !v.failure.Peer.IsValid() || !s.sharesPathWith(previous) {
			after, touched = v.after(s, offered.Kind == service.KindListener || offered.Kind == service.KindFloatingIP)
		}
		if touched {
			previous, previousAfter = s, after
			if after.best() == reach.Unknown {
				doubt = cmp.Or(doubt, after.why(), "its path cannot be read")
			}
		}
		if !s.whole {
			counted++
		}
		switch worse := after.worsened(s.before); {
		case !after.mayBeOpen() && s.whole:
			wholeCut, why = true, after.why()
		case !after.mayBeOpen():
			cut, why = append(cut, s.label), cmp.Or(why, after.why())
		case after.best() == reach.Unknown:
		case worse != nil:
			weakened = cmp.Or(weakened, worse.why, "some of its connections fail")
			open++
		default:
			open++
		}
	}
	switch {
	case wholeCut || (len(cut) == len(parts)):
		if offered.partNoun == "member" && len(cut) > 1 {
			why = "every member is lost: " + why
		}
		return Effect{offered, Dark, why}
	case open == 0 && (doubt != "" || len(cut) > 0):
		return Effect{offered, Unknown, cmp.Or(doubt, "nothing shows that its remaining paths work")}
	case len(cut) > 0 && offered.Kind == service.KindListener:
		return Effect{offered, Degraded, fmt.Sprintf("%s of the requests fail, since OVN goes on sending them to %s%s",
			text.Share(len(cut), counted), text.List(cut), prefixed("; ", weakened))}
	case len(cut) > 0:
		return Effect{offered, Degraded, fmt.Sprintf("loses %d of %s (%s)%s", len(cut), text.Count(counted, offered.partNoun), text.List(cut), prefixed("; ", weakened))}
	case weakened != "":
		return Effect{offered, Degraded, weakened}
	case doubt != "":
		return Effect{offered, Unknown, doubt}
	case len(v.movedTo) > 0:
		slices.Sort(v.movedTo)
		return Effect{offered, Moves, "fails over to " + text.List(v.movedTo)}
	}
	return Effect{}
}

func prefixed(prefix, words string) string {
	if words == "" {
		return ""
	}
	return prefix + words
}
