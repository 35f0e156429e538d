package reach

import (
	"net/netip"
	"slices"

	"go4.org/netipx"
)

// class is the set of addresses that one run of a walk stands for. It starts as all that are left to ask about, and the
// run uses the lowest. Each test that would have gone the other way for some of them takes those out, for a later run.
//
// Tests are only noted, and applied by take. Most end up beyond last, and so cost nothing.
type class struct {
	// left holds the addresses that have no answer yet, the highest range first, so that the lowest can be popped.
	left        ranges
	first, last netip.Addr
	// The class lies inside each list of inside, and outside all the ranges of outside and holes.
	inside, outside []ranges
	holes           ranges
	// These are buffers for take.
	reached, taken, spare ranges
}

func (c *class) ask(addresses ranges) {
	c.left = slices.DeleteFunc(append(c.left[:0], addresses...), func(r netipx.IPRange) bool { return !r.IsValid() })
	slices.Reverse(c.left)
}

// start begins a run, and returns the address that it uses.
func (c *class) start() netip.Addr {
	c.first, c.last = c.left[len(c.left)-1].From(), c.left[0].To()
	c.inside, c.outside, c.holes = c.inside[:0], c.outside[:0], c.holes[:0]
	return c.first
}

// splitBy keeps the addresses that lie on the same side of a prefix as the first.
func (c *class) splitBy(prefix netip.Prefix, inside bool) {
	switch {
	case inside && !prefix.Contains(c.last):
		c.last = netipx.PrefixLastIP(prefix)
	case !inside && c.first.Less(prefix.Addr()) && (!c.last.Less(prefix.Addr()) || prefix.Contains(c.last)):
		c.holes = append(c.holes, netipx.RangeOfPrefix(prefix))
	}
}

// keep narrows the class to some addresses, which hold the first.
func (c *class) keep(addresses ranges) {
	c.last, c.inside = lower(c.last, addresses[len(addresses)-1].To()), append(c.inside, addresses)
}

// remove takes ranges out of the class. They are sorted by start, and begin after the first address.
func (c *class) remove(addresses ranges) { c.outside = append(c.outside, addresses) }

// take ends a run, and returns the addresses that it has answered for. They last until the next take.
func (c *class) take() ranges {
	c.reached = c.reached[:0]
	for len(c.left) > 0 && !c.last.Less(c.left[len(c.left)-1].From()) {
		c.reached, c.left = append(c.reached, c.left[len(c.left)-1]), c.left[:len(c.left)-1]
	}
	if end := &c.reached[len(c.reached)-1]; c.last.Less(end.To()) {
		c.left = append(c.left, netipx.IPRangeFrom(c.last.Next(), end.To()))
		*end = netipx.IPRangeFrom(end.From(), c.last)
	}
	for _, list := range c.outside {
		for ; len(list) > 0 && !c.last.Less(list[0].From()); list = list[1:] {
			c.holes = append(c.holes, list[0])
		}
	}
	if len(c.holes)+len(c.inside) == 0 {
		return c.reached
	}
	slices.SortFunc(c.holes, byStart)
	c.taken = c.reached.appendWithout(c.taken[:0], c.holes)
	for _, list := range c.inside {
		c.taken, c.spare = c.taken.appendCommon(c.spare[:0], list), c.taken
	}
	c.spare = c.reached.appendWithout(c.spare[:0], c.taken)
	slices.Reverse(c.spare)
	c.left = append(c.left, c.spare...)
	return c.taken
}
