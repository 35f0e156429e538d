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
func Open(audience reach.Audience, from reach.Origin) *netipx.IPSet {
	return having(audience, from, reach.Delivered, reach.Unknown)
}

// Served is Open, and the addresses that get through only at times.
func Served(audience reach.Audience, from reach.Origin) *netipx.IPSet {
	return having(audience, from, reach.Delivered, reach.Unknown, reach.Partial)
}

func having(audience reach.Audience, from reach.Origin, verdicts ...reach.Verdict) *netipx.IPSet {
	return slices.DeleteFunc(slices.Clone(audience), func(share reach.Share) bool { return share.From != from }).Addresses(verdicts...)
}

// Compare says who loses or gains a path between two answers about one service.
func Compare(before, after reach.Audience) []Change {
	var changes []Change
	add := func(share reach.Share, effect Effect, addresses *netipx.IPSet, cause *reach.Cause) {
		i := slices.IndexFunc(changes, func(c Change) bool { return c.From == share.From && c.Effect == effect })
		switch {
		case Empty(addresses):
		case i < 0:
			changes = append(changes, Change{share.From, addresses, effect, cause})
		default:
			changes[i].Addresses = either(changes[i].Addresses, addresses)
		}
	}
	for _, share := range after {
		wasOpen, wasServed := Open(before, share.From), Served(before, share.From)
		switch share.Verdict {
		case reach.Dropped, reach.Unused:
			add(share, Loses, Both(share.Addresses, wasServed), share.Cause)
		case reach.Partial:
			add(share, LosesSome, Both(share.Addresses, wasOpen), share.Cause)
			add(share, GainsSome, Except(share.Addresses, wasServed), share.Cause)
		case reach.Unknown:
			add(share, MayLose, Both(share.Addresses, having(before, share.From, reach.Delivered)), share.Cause)
			add(share, MayGain, Except(share.Addresses, wasServed), share.Cause)
		case reach.Delivered:
			add(share, Gains, Except(share.Addresses, wasOpen), nil)
		}
	}
	for _, share := range before {
		if share.Verdict != reach.Dropped && share.Verdict != reach.Unused {
			asked := either(Served(after, share.From), having(after, share.From, reach.Dropped, reach.Unused))
			add(share, Loses, Except(share.Addresses, asked), nil)
		}
	}
	return changes
}
