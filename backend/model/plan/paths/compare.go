package paths

import (
	"cmp"
	"slices"

	"go4.org/netipx"

	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// shift is a set of addresses whose fate an edit changes.
type shift struct {
	from      reach.Origin
	addresses *netipx.IPSet
	effect    plan.Effect
	// cause is what stops them afterwards, if anything does and it is known.
	cause *reach.Cause
}

// An unknown path counts as open. Without the southbound database every path is unknown, and a new block must still show.
var open = []reach.Verdict{reach.Delivered, reach.Unknown}

var notDropped = append([]reach.Verdict{reach.Partial}, open...)

// having returns the addresses at one origin that meet one of the verdicts.
func having(audience reach.Audience, from reach.Origin, verdicts ...reach.Verdict) *netipx.IPSet {
	return slices.DeleteFunc(slices.Clone(audience), func(share reach.Share) bool { return share.From != from }).Addresses(verdicts...)
}

func both(a, b *netipx.IPSet) *netipx.IPSet { return combine(a, b, (*netipx.IPSetBuilder).Intersect) }

func except(a, b *netipx.IPSet) *netipx.IPSet { return combine(a, b, (*netipx.IPSetBuilder).RemoveSet) }

func combine(a, b *netipx.IPSet, operation func(*netipx.IPSetBuilder, *netipx.IPSet)) *netipx.IPSet {
	var builder netipx.IPSetBuilder
	builder.AddSet(a)
	operation(&builder, b)
	return built(&builder)
}

func built(builder *netipx.IPSetBuilder) *netipx.IPSet {
	set, _ := builder.IPSet() // it fails only for invalid input
	return set
}

func empty(set *netipx.IPSet) bool { return len(set.Ranges()) == 0 }

func compare(before, after reach.Audience) []shift {
	var shifts []shift
	add := func(share reach.Share, effect plan.Effect, addresses *netipx.IPSet, cause *reach.Cause) {
		i := slices.IndexFunc(shifts, func(s shift) bool { return s.from == share.From && s.effect == effect })
		switch {
		case empty(addresses):
		case i < 0:
			shifts = append(shifts, shift{share.From, addresses, effect, cause})
		default:
			shifts[i].addresses = combine(shifts[i].addresses, addresses, (*netipx.IPSetBuilder).AddSet)
		}
	}
	for _, share := range after {
		wasOpen, wasServed := having(before, share.From, open...), having(before, share.From, notDropped...)
		switch share.Verdict {
		case reach.Dropped, reach.Unused:
			add(share, plan.Loses, both(share.Addresses, wasServed), share.Cause)
		case reach.Partial:
			add(share, plan.LosesSome, both(share.Addresses, wasOpen), share.Cause)
			add(share, plan.GainsSome, except(share.Addresses, wasServed), share.Cause)
		case reach.Unknown:
			add(share, plan.MayLose, both(share.Addresses, having(before, share.From, reach.Delivered)), share.Cause)
			add(share, plan.MayGain, except(share.Addresses, wasServed), share.Cause)
		case reach.Delivered:
			add(share, plan.Gains, except(share.Addresses, wasOpen), nil)
		}
	}
	for _, share := range before {
		if slices.Contains(notDropped, share.Verdict) {
			asked := having(after, share.From, append([]reach.Verdict{reach.Dropped, reach.Unused}, notDropped...)...)
			add(share, plan.Loses, except(share.Addresses, asked), nil)
		}
	}
	return shifts
}

func (s shift) why() string {
	if s.cause == nil {
		return ""
	}
	return s.cause.For(s.addresses).Text()
}

func (w *WhatIf) networkName(from reach.Origin) text.Name {
	if network := w.Switch(from.Network); network != nil {
		return cmp.Or(network.Name, text.Name(network.ID.Short()))
	}
	return text.Name(from.Network.Short())
}

// clients words a set of clients: "10.0.0.0/24 on app".
func (w *WhatIf) clients(from reach.Origin, addresses *netipx.IPSet) string {
	if from.Outside && !from.Adjacent {
		return reach.Describe(addresses) + " via " + w.networkName(from).String()
	}
	return reach.Describe(addresses) + " on " + w.networkName(from).String()
}

// toService gives one line to all the clients that meet the same fate for the same kind of reason.
func (w *WhatIf) toService(label string, shifts []shift) []plan.Path {
	var found []plan.Path
	for len(shifts) > 0 {
		first := shifts[0]
		var who []string
		shifts = slices.DeleteFunc(slices.Clone(shifts), func(s shift) bool {
			alike := s.effect == first.effect && s.why() == first.why()
			if alike {
				who = append(who, w.clients(s.from, s.addresses))
			}
			return alike
		})
		found = append(found, plan.Path{Effect: first.effect, From: text.List(who), To: label, Why: first.why()})
	}
	return found
}
