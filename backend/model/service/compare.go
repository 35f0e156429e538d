package service

import (
	"slices"

	"go4.org/netipx"

	"ovnsight/backend/model/reach"
)

// Effect is what a change of the cloud does to some connections. The values appear in JSON.
type Effect string

// The effects.
const (
	Loses     Effect = "loses"
	LosesSome Effect = "loses-some" // a share of its connections fails afterwards
	// LosesMeanwhile is for an edit of several steps: they get through before and after it, and not in between.
	LosesMeanwhile Effect = "loses-meanwhile"
	MayLose        Effect = "may-lose"   // they get through now, and no source shows whether they will afterwards
	GainsSome      Effect = "gains-some" // all fail now, and only a share afterwards
	MayGain        Effect = "may-gain"   // no source shows that they get through afterwards, or that they do not
	Gains          Effect = "gains"
)

// Effects lists them, worst first.
var Effects = []Effect{Loses, LosesMeanwhile, LosesSome, MayLose, GainsSome, MayGain, Gains}

// Change is a set of addresses that fare differently in two views.
type Change struct {
	From      reach.Origin
	Addresses *netipx.IPSet
	Effect    Effect
	// Cause is what stops them afterwards, if anything does and it is known.
	Cause *reach.Cause
}

// Why words the cause; it is empty without one.
func (c Change) Why() string {
	if c.Cause == nil {
		return ""
	}
	return c.Cause.For(c.Addresses).Text()
}

// Open returns the addresses at one origin whose connections all get through. An unknown path counts as open:
// without the southbound database every path is unknown, and a new block must still show.
func Open(shares reach.Shares, from reach.Origin) *netipx.IPSet {
	return having(shares, from, reach.Delivered, reach.Unknown)
}

// Served is Open, and the addresses that get through only at times.
func Served(shares reach.Shares, from reach.Origin) *netipx.IPSet {
	return having(shares, from, reach.Delivered, reach.Unknown, reach.Partial)
}

func having(shares reach.Shares, from reach.Origin, verdicts ...reach.Verdict) *netipx.IPSet {
	return slices.DeleteFunc(slices.Clone(shares), func(share reach.Share) bool { return share.From != from }).Addresses(verdicts...)
}

// ByOrigin sorts an answer's shares by where they come from.
func ByOrigin(shares reach.Shares) map[reach.Origin]reach.Shares {
	sorted := map[reach.Origin]reach.Shares{}
	for _, share := range shares {
		sorted[share.From] = append(sorted[share.From], share)
	}
	return sorted
}

// Compare says who loses or gains a path between two answers about one service. Each change has the cause of the first
// share that it concerns, and they come in the order of those shares.
func Compare(before, after reach.Shares) []Change {
	was, is := ByOrigin(before), ByOrigin(after)
	pending := map[reach.Origin][]transition{}
	for from := range is {
		pending[from] = transitions(was[from], is[from], from)
	}
	var changes []Change
	lost := map[reach.Origin]int{} // the place of each origin's loss in changes
	for _, share := range after {
		pending[share.From] = slices.DeleteFunc(pending[share.From], func(t transition) bool {
			if !slices.Contains(t.verdicts, share.Verdict) || !t.concerns(share.Addresses) {
				return false
			}
			if t.effect == Loses {
				lost[share.From] = len(changes)
			}
			changes = append(changes, Change{share.From, t.addresses, t.effect, share.Cause})
			return true
		})
	}
	// Clients that are no longer asked about have lost their path too: their subnet has left the router, say.
	for _, share := range before {
		from := share.From
		if was[from] == nil || share.Verdict == reach.Dropped || share.Verdict == reach.Unused {
			continue
		}
		gone := Except(Served(was[from], from), is[from].Addresses(reach.Delivered, reach.Unknown, reach.Partial, reach.Dropped, reach.Unused))
		delete(was, from)
		switch i, known := lost[from]; {
		case Empty(gone):
		case known:
			changes[i].Addresses = combine(changes[i].Addresses, gone, (*netipx.IPSetBuilder).AddSet)
		default:
			changes = append(changes, Change{From: from, Addresses: gone, Effect: Loses})
		}
	}
	return changes
}

// transition holds the addresses of one origin that have one of some verdicts afterwards, and for which that is a change.
type transition struct {
	effect    Effect
	verdicts  []reach.Verdict
	addresses *netipx.IPSet
	concerns  func(*netipx.IPSet) bool
}

func transitions(before, after reach.Shares, from reach.Origin) (found []transition) {
	add := func(effect Effect, operation func(now, earlier *netipx.IPSet) *netipx.IPSet, earlier *netipx.IPSet, verdicts ...reach.Verdict) {
		if addresses := operation(after.Addresses(verdicts...), earlier); !Empty(addresses) {
			found = append(found, transition{effect, verdicts, addresses, reach.Overlapping(addresses)})
		}
	}
	open, served := Open(before, from), Served(before, from)
	add(Loses, Both, served, reach.Dropped, reach.Unused)
	add(LosesSome, Both, open, reach.Partial)
	add(GainsSome, Except, served, reach.Partial)
	add(MayLose, Both, before.Addresses(reach.Delivered), reach.Unknown)
	add(MayGain, Except, served, reach.Unknown)
	add(Gains, Except, open, reach.Delivered)
	return found
}
