package reach

import (
	"net/netip"
	"slices"
	"sort"

	"go4.org/netipx"

	"ovnsight/backend/model/api"
)

// decisions says what a list of rules or policies decides for each address on a packet's class side. It is worked out once
// for a question, so an allow-list of any length takes two runs: one for those on it, and one for the rest.
type decisions[Decision any] struct {
	// starts holds the first address of each stretch of addresses, and choices what is decided for it.
	starts  []netip.Addr
	choices []*choice[Decision]
}

// choice is a decision, with all the addresses that it is made for.
type choice[Decision any] struct {
	decision  Decision
	addresses ranges
}

// decisionsKey is all that rules or policies see, except for the address that stands for the class.
type decisionsKey struct {
	holder  api.ID
	stage   stage
	in, out string
	header
}

func (input *matchInput) key(holder api.ID, at stage) decisionsKey {
	key := decisionsKey{holder, at, input.in.name, input.out.name, input.header}
	if input.classSide != neither {
		key.Packet = input.with(input.classSide, lowest(input.six)).Packet
	}
	return key
}

func lowest(six bool) netip.Addr {
	if six {
		return netip.IPv6Unspecified()
	}
	return netip.IPv4Unspecified()
}

// sameForAll is the same decision for every address.
func sameForAll[Decision any](decision Decision) *decisions[Decision] {
	return &decisions[Decision]{choices: []*choice[Decision]{{decision: decision}}}
}

// of returns the decision for the class's first address, and narrows the class to the addresses that share it.
func (d *decisions[Decision]) of(c *class) Decision {
	if len(d.choices) == 1 {
		return d.choices[0].decision
	}
	chosen := d.choices[sort.Search(len(d.starts), func(i int) bool { return c.first.Less(d.starts[i]) })-1]
	c.keep(chosen.addresses)
	return chosen.decision
}

// matcher is a rule or a policy.
type matcher interface{ matches(*matchInput) truth }

// border is an address at which a row may start or cease to match.
type border struct {
	at  netip.Addr
	row int
	// change is 1 where the row starts to be worth testing, -1 where it ceases to, and 0 if it always is.
	change int
}

// decideAll goes through the address space in order. For each stretch between two borders it calls decide, with only
// the rows that can match there. Decisions with the same key count as one. It returns nil if the walk gives up.
func decideAll[Row matcher, Decision any, Key comparable](
	input *matchInput, owner Ref, rows []Row, match func(Row) *Match, decide func([]Row) (Decision, Key),
) *decisions[Decision] {
	active, borders := findBorders(input, rows, match)
	d, known := &decisions[Decision]{}, map[Key]*choice[Decision]{}
	var candidates []Row
	for from := lowest(input.six); from.IsValid(); {
		for ; len(borders) > 0 && borders[0].at == from; borders = borders[1:] {
			i, _ := slices.BinarySearch(active, borders[0].row)
			if borders[0].change > 0 {
				active = slices.Insert(active, i, borders[0].row)
			} else if borders[0].change < 0 {
				active = slices.Delete(active, i, i+1)
			}
		}
		if !input.walk.spend(len(active)+1, owner) {
			return nil
		}
		candidates = candidates[:0]
		for _, i := range active {
			candidates = append(candidates, rows[i])
		}
		input.setClassAddress(from)
		decision, key := decide(candidates)
		if known[key] == nil {
			known[key] = &choice[Decision]{decision: decision}
		}
		to := netipx.PrefixLastIP(netip.PrefixFrom(from, 0))
		if len(borders) > 0 {
			to = borders[0].at.Prev()
		}
		d.add(known[key], netipx.IPRangeFrom(from, to))
		from = to.Next()
	}
	return d
}

func (d *decisions[Decision]) add(c *choice[Decision], stretch netipx.IPRange) {
	if len(d.choices) > 0 && d.choices[len(d.choices)-1] == c {
		last := &c.addresses[len(c.addresses)-1]
		*last = netipx.IPRangeFrom(last.From(), stretch.To())
		return
	}
	d.starts, d.choices, c.addresses = append(d.starts, stretch.From()), append(d.choices, c), append(c.addresses, stretch)
}

// findBorders returns the rows that must be tested for every address, and the sorted borders of the prefixes and sets
// that the rows name.
func findBorders[Row matcher](input *matchInput, rows []Row, match func(Row) *Match) (always []int, borders []border) {
	var named ranges
	for i, row := range rows {
		input.anyAddress = true
		matches := row.matches(input)
		input.anyAddress = false
		if matches == no {
			continue
		}
		// The zero address is in no prefix and no set. A row that fails for it matches only addresses that it names.
		input.setClassAddress(netip.Addr{})
		change := 1
		if row.matches(input) != no {
			always, change = append(always, i), 0
		}
		named = input.appendNamed(named[:0], match(row).parsed().term)
		for _, r := range named {
			borders = append(borders, border{r.From(), i, change})
			if after := r.To().Next(); after.IsValid() {
				borders = append(borders, border{after, i, -change})
			}
		}
		input.walk.work += 2 + 2*len(named)
		if input.walk.work > mostWork {
			break // decideAll gives up
		}
	}
	slices.SortFunc(borders, func(a, b border) int { return a.at.Compare(b.at) })
	return always, borders
}

func (input *matchInput) setClassAddress(address netip.Addr) {
	input.Packet = input.with(input.classSide, address).Packet
}

// appendNamed appends the addresses that a term compares the class's address with.
func (input *matchInput) appendNamed(named ranges, t term) ranges {
	var parts []term
	switch t := t.(type) {
	case allOf:
		parts = t
	case anyOf:
		parts = t
	case prefixTest:
		if t.side == input.classSide && t.six == input.six {
			named = append(named, netipx.RangeOfPrefix(t.prefix))
		}
	case setTest:
		if t.side != input.classSide || t.six != input.six {
			break
		}
		if set := input.walk.cloud.AddressSet(t.name); set != nil {
			named = append(named, slices.DeleteFunc(set.Ranges(), func(r netipx.IPRange) bool { return r.From().Is6() != input.six })...)
		}
	}
	for _, part := range parts {
		named = input.appendNamed(named, part)
	}
	return named
}
