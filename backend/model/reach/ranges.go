package reach

import (
	"net/netip"
	"slices"
	"sort"

	"go4.org/netipx"
)

// ranges are addresses of one family, in order. A walk works on these and builds an IPSet only for its answer, since
// each step of an IPSetBuilder copies and sorts the whole set.
type ranges []netipx.IPRange

func byStart(a, b netipx.IPRange) int { return a.From().Compare(b.From()) }

func lower(a, b netip.Addr) netip.Addr {
	if b.Less(a) {
		return b
	}
	return a
}

// appendWithout appends the addresses of r that are in none of the holes. Holes are sorted by start, and may overlap.
func (r ranges) appendWithout(to, holes ranges) ranges {
	for _, whole := range r {
		from := whole.From()
		for from.IsValid() && !whole.To().Less(from) {
			for len(holes) > 0 && holes[0].To().Less(from) {
				holes = holes[1:]
			}
			if len(holes) == 0 || whole.To().Less(holes[0].From()) {
				to = append(to, netipx.IPRangeFrom(from, whole.To()))
				break
			}
			if from.Less(holes[0].From()) {
				to = append(to, netipx.IPRangeFrom(from, holes[0].From().Prev()))
			}
			from = holes[0].To().Next()
		}
	}
	return to
}

// appendCommon appends the addresses that both have. It searches other, which may be far longer.
func (r ranges) appendCommon(to, other ranges) ranges {
	for _, one := range r {
		other = other[sort.Search(len(other), func(i int) bool { return !other[i].To().Less(one.From()) }):]
		for _, next := range other {
			if one.To().Less(next.From()) {
				break
			}
			from := one.From()
			if from.Less(next.From()) {
				from = next.From()
			}
			to = append(to, netipx.IPRangeFrom(from, lower(one.To(), next.To())))
		}
	}
	return to
}

func (r ranges) set() *netipx.IPSet {
	var builder netipx.IPSetBuilder
	for _, one := range r {
		builder.AddRange(one)
	}
	return built(&builder)
}

// recentSets lets answers about the same addresses share one set, as those about a pool's members mostly can.
type recentSets struct {
	addresses [16]ranges
	sets      [16]*netipx.IPSet
	next      int
}

func (r *recentSets) of(addresses ranges) *netipx.IPSet {
	for i, set := range r.sets {
		if set != nil && slices.Equal(r.addresses[i], addresses) {
			return set
		}
	}
	i := r.next
	r.addresses[i], r.sets[i], r.next = append(r.addresses[i][:0], addresses...), addresses.set(), (i+1)%len(r.sets)
	return r.sets[i]
}

// built ignores the builder's error, which only reports invalid input that it left out.
func built(builder *netipx.IPSetBuilder) *netipx.IPSet {
	set, _ := builder.IPSet()
	return set
}

// Overlapping returns a test of whether another set shares an address with this one. The test costs as much as the other
// set is long, where IPSet.Overlaps compares every pair of ranges.
func Overlapping(set *netipx.IPSet) func(other *netipx.IPSet) bool {
	own := set.Ranges()
	return func(other *netipx.IPSet) bool { return len(ranges(other.Ranges()).appendCommon(nil, own)) > 0 }
}

// everyone holds the unicast addresses of each family that can be routed, by whether the family is IPv6.
var everyone = map[bool]ranges{
	false: {netipx.MustParseIPRange("1.0.0.0-126.255.255.255"), netipx.MustParseIPRange("128.0.0.0-223.255.255.255")},
	true:  {netipx.MustParseIPRange("2000::-fdff:ffff:ffff:ffff:ffff:ffff:ffff:ffff")},
}

// beyond returns the addresses that are neither on the subnet nor on any of the router's. Either may be unset.
func beyond(router *Router, subnet netip.Prefix, six bool) ranges {
	holes := make(ranges, 0, 8)
	if subnet.IsValid() {
		holes = append(holes, netipx.RangeOfPrefix(subnet))
	}
	if router != nil {
		for _, port := range router.Ports {
			for _, own := range port.Networks {
				holes = append(holes, netipx.RangeOfPrefix(own))
			}
		}
	}
	slices.SortFunc(holes, byStart)
	return everyone[six].appendWithout(make(ranges, 0, len(holes)+2), holes)
}
