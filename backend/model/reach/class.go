package reach

import (
	"net/netip"

	"go4.org/netipx"
)

// mostClasses bounds the walks for one origin. Each prefix that a rule or a route tells apart makes a class.
const mostClasses = 1024

// class is a set of addresses that a walk treats alike. The walk uses the first of them, and each test that would have
// gone the other way for some of them takes those out. They get a walk of their own.
type class struct {
	addresses *netipx.IPSet
	last      netip.Addr
	// narrowed is nil until a test splits the class.
	narrowed *netipx.IPSetBuilder
}

func (c *class) narrow() *netipx.IPSetBuilder {
	if c.narrowed == nil {
		c.narrowed = &netipx.IPSetBuilder{}
		c.narrowed.AddSet(c.addresses)
	}
	return c.narrowed
}

func (c *class) splitByPrefix(prefix netip.Prefix, inside bool) {
	switch {
	case !inside && prefix.IsValid() && c.addresses.OverlapsPrefix(prefix):
		c.narrow().RemovePrefix(prefix)
	case inside && !prefix.Contains(c.last):
		c.narrow().Intersect(setOf(prefix))
	}
}

func (c *class) splitBySet(set *netipx.IPSet, inside bool) {
	if inside {
		c.narrow().Intersect(set)
	} else if c.addresses.Overlaps(set) {
		c.narrow().RemoveSet(set)
	}
}

func setOf(prefix netip.Prefix) *netipx.IPSet {
	var builder netipx.IPSetBuilder
	builder.AddPrefix(prefix.Masked())
	return built(&builder)
}

func without(set, other *netipx.IPSet) *netipx.IPSet {
	var builder netipx.IPSetBuilder
	builder.AddSet(set)
	builder.RemoveSet(other)
	return built(&builder)
}

// survey asks the walk's question for every address of a set, on the subject's side, and appends the shares.
func (w *walk) survey(audience Audience, addresses *netipx.IPSet, subject side) Audience {
	for walks := 0; ; walks++ {
		ranges := addresses.Ranges()
		if len(ranges) == 0 {
			return audience
		}
		if walks == mostClasses {
			cause := &Cause{Reason: Unseen, Detail: "the rules tell too many addresses apart"}
			return append(audience, Share{From: w.question.From, Addresses: addresses, Verdict: Unknown, Cause: cause})
		}
		if first := ranges[0].From(); subject == source {
			w.question.Source = first
		} else {
			w.question.To = netip.AddrPortFrom(first, w.question.To.Port())
		}
		w.class = class{addresses: addresses, last: ranges[len(ranges)-1].To()}
		path := w.run(subject)
		share := Share{From: w.question.From, Addresses: addresses, Verdict: path.Verdict, Cause: path.cause(), Rule: w.admitting, selective: w.selective}
		if share.Verdict == Partial && !w.arrived {
			share.Verdict = Unknown // a partial share counts as admitted, and this one may not be
		}
		if w.class.narrowed != nil {
			share.Addresses = built(w.class.narrowed)
		}
		if share.Cause != nil {
			share.Cause.among = share.Addresses
		}
		if audience = append(audience, share); w.class.narrowed == nil {
			return audience
		}
		addresses = without(addresses, share.Addresses)
	}
}

// cause returns that of the first branch that is dropped, or else of the first that is unknown.
func (p *Path) cause() *Cause {
	found := p.Cause
	for _, fork := range p.Forks {
		if fork.Verdict == Dropped || fork.Verdict == Partial {
			return fork.cause()
		}
		if fork.Verdict == Unknown && found == nil {
			found = fork.cause()
		}
	}
	return found
}
