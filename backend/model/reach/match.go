package reach

import (
	"net/netip"
	"slices"
	"strings"
	"sync"
)

// Match is the match of an ACL or a policy, in the language of ovn-sb(5). It is parsed when first needed.
type Match struct {
	Text string
	once sync.Once
	// Neutron's matches begin "outport == @GROUP && ". That part is held in anchor, so that the rest can be shared
	// between groups. The anchor of any other match has no name, and term is all of it.
	anchor portTest
	term   term
}

// ParseMatch never fails: what it cannot read makes the branches that the match could touch unknown.
func ParseMatch(text string) *Match { return &Match{Text: text} }

func (m *Match) parsed() *Match {
	m.once.Do(func() {
		anchor, rest, anchored := cutAnchor(m.Text)
		if !anchored {
			m.term = parseOrUnreadable(m.Text)
			return
		}
		m.term = conditions.parse(rest)
		if _, readable := m.term.(allOf); readable {
			m.anchor = anchor
		}
	})
	return m
}

func cutAnchor(match string) (anchor portTest, rest string, found bool) {
	rest, anchor.out = strings.CutPrefix(match, "outport == @")
	if !anchor.out {
		rest, found = strings.CutPrefix(match, "inport == @")
	}
	length := 0
	for length < len(rest) && (isLetter(rest[length]) || isDigit(rest[length])) {
		length++
	}
	anchor.name, anchor.group = rest[:length], true
	rest, joined := strings.CutPrefix(rest[length:], " && ")
	return anchor, rest, (found || anchor.out) && length > 0 && joined
}

func parseOrUnreadable(text string) term {
	t, err := parse(text)
	if err != nil {
		return unreadable(err.Error())
	}
	return t
}

func (m *Match) test(input *matchInput) truth {
	if m.parsed().anchor.name != "" && m.anchor.test(input) == no {
		return no
	}
	return m.term.test(input)
}

// Anchored reports, without parsing, whether an ACL can only match packets of its own group's ports, as Neutron's do.
// OVN applies any other ACL of a group to every port of the switches that the group touches.
func Anchored(group string, direction Direction, match string) bool {
	field := "outport == @"
	if direction == Egress {
		field = "inport == @"
	}
	rest, isPort := strings.CutPrefix(match, field)
	rest, isGroup := strings.CutPrefix(rest, group)
	// The grammar forbids || beside && without parentheses.
	return isPort && isGroup && (rest == "" || strings.HasPrefix(rest, " && "))
}

// truth has a third value, so that an unreadable part matters only where the rest of the match does not decide.
type truth uint8

const (
	no truth = iota
	maybe
	yes
)

func truthOf(is bool) truth {
	if is {
		return yes
	}
	return no
}

// matchInput is what a match is tested against.
type matchInput struct {
	walk *walk
	header
	six     bool
	in, out matchPort
	// anyAddress makes each test of the class's address a maybe, to find out whether that address matters.
	anyAddress bool
	// whyUnreadable says what made the last test a maybe.
	whyUnreadable string
}

// inputFor returns a value that lasts until the next call.
func (w *walk) inputFor(h header, in, out matchPort) *matchInput {
	six := h.Destination.Addr().Is6()
	if h.Source.Addr().Is6() != six && h.classSide == source {
		h.classSide = neither // a row has translated to the other family, so no prefix holds any of the class
	}
	w.matchInput = matchInput{walk: w, header: h, six: six, in: in, out: out}
	return &w.matchInput
}

// matchPort is a value of inport or outport.
type matchPort struct {
	name   string
	groups []string
}

// A term is a match or a part of one. Negations have been pushed down to the comparisons.
type term interface{ test(*matchInput) truth }

type allOf []term

func (terms allOf) test(input *matchInput) truth {
	result := yes
	for _, t := range terms {
		result = min(result, t.test(input))
		if result == no {
			break
		}
	}
	return result
}

type anyOf []term

func (terms anyOf) test(input *matchInput) truth {
	result := no
	for _, t := range terms {
		result = max(result, t.test(input))
		if result == yes {
			break
		}
	}
	return result
}

type constant bool

func (c constant) test(*matchInput) truth { return truthOf(bool(c)) }

type unreadable string

func (u unreadable) test(input *matchInput) truth {
	input.whyUnreadable = string(u)
	return maybe
}

type portTest struct {
	name       string
	group, out bool
}

func (t portTest) test(input *matchInput) truth {
	at := input.in
	if t.out {
		at = input.out
	}
	if t.group {
		return truthOf(slices.Contains(at.groups, t.name))
	}
	return truthOf(at.name == t.name)
}

// addressField is ip4.src, ip4.dst, ip6.src or ip6.dst. A test of it fails for the other family, even when it is negated.
type addressField struct {
	side        side
	six, negate bool
}

type prefixTest struct {
	addressField
	prefix netip.Prefix
}

func (t prefixTest) test(input *matchInput) truth {
	switch {
	case input.six != t.six:
		return no
	case t.prefix.Bits() == 0:
		return truthOf(!t.negate)
	case input.anyAddress && input.classSide == t.side:
		return maybe
	}
	return truthOf(t.prefix.Contains(input.address(t.side)) != t.negate)
}

type setTest struct {
	addressField
	name string
}

func (t setTest) test(input *matchInput) truth {
	if input.six != t.six {
		return no
	}
	if input.anyAddress && input.classSide == t.side {
		return maybe
	}
	set := input.walk.cloud.AddressSet(t.name)
	if set == nil {
		return unreadable("there is no address set " + t.name).test(input)
	}
	return truthOf(set.Contains(input.address(t.side)) != t.negate)
}

// numberTest holds if the packet has the field, and its masked value lies between low and high.
type numberTest struct {
	field           numberField
	negate          bool
	low, high, mask uint16
}

func (t numberTest) test(input *matchInput) truth {
	value, has := t.field.of(input)
	value &= t.mask
	return truthOf(has && (t.low <= value && value <= t.high) != t.negate)
}
