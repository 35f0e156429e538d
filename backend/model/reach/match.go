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

func (m *Match) test(s *scene) truth {
	if m.parsed().anchor.name != "" && m.anchor.test(s) == no {
		return no
	}
	return m.term.test(s)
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

// scene is what a match is tested against.
type scene struct {
	walk *walk
	header
	six     bool
	in, out place
	// anyone makes each test of the subject's address a maybe, to find out whether that address matters.
	anyone bool
	// unread says what made the last test a maybe.
	unread string
}

// sceneOf returns a scene that lasts until the next is asked for.
func (w *walk) sceneOf(h header, in, out place) *scene {
	six := h.Destination.Addr().Is6()
	if h.Source.Addr().Is6() != six && h.subject == source {
		h.subject = neither // a row has translated to the other family, so no prefix holds any of the class
	}
	w.scene = scene{walk: w, header: h, six: six, in: in, out: out}
	return &w.scene
}

// place is a value of inport or outport.
type place struct {
	name   string
	groups []string
}

// A term is a match or a part of one. Negations have been pushed down to the comparisons.
type term interface{ test(*scene) truth }

type allOf []term

func (terms allOf) test(s *scene) truth {
	result := yes
	for _, t := range terms {
		if result = min(result, t.test(s)); result == no {
			break
		}
	}
	return result
}

type anyOf []term

func (terms anyOf) test(s *scene) truth {
	result := no
	for _, t := range terms {
		if result = max(result, t.test(s)); result == yes {
			break
		}
	}
	return result
}

type constant bool

func (c constant) test(*scene) truth { return truthOf(bool(c)) }

type unreadable string

func (u unreadable) test(s *scene) truth {
	s.unread = string(u)
	return maybe
}

type portTest struct {
	name       string
	group, out bool
}

func (t portTest) test(s *scene) truth {
	at := s.in
	if t.out {
		at = s.out
	}
	if t.group {
		return truthOf(slices.Contains(at.groups, t.name))
	}
	return truthOf(at.name == t.name)
}

// addressField is ip4.src or one of its like. A test of it fails for the other family, even when it is negated.
type addressField struct {
	side        side
	six, negate bool
}

type prefixTest struct {
	addressField
	prefix netip.Prefix
}

func (t prefixTest) test(s *scene) truth {
	switch {
	case s.six != t.six:
		return no
	case t.prefix.Bits() == 0:
		return truthOf(!t.negate)
	case s.anyone && s.subject == t.side:
		return maybe
	}
	return truthOf(t.prefix.Contains(s.address(t.side)) != t.negate)
}

type setTest struct {
	addressField
	name string
}

func (t setTest) test(s *scene) truth {
	if s.six != t.six {
		return no
	}
	if s.anyone && s.subject == t.side {
		return maybe
	}
	set := s.walk.cloud.AddressSet(t.name)
	if set == nil {
		return unreadable("there is no address set " + t.name).test(s)
	}
	return truthOf(set.Contains(s.address(t.side)) != t.negate)
}

// numberTest holds if the packet has the field, and its masked value lies between low and high.
type numberTest struct {
	field           numberField
	negate          bool
	low, high, mask uint16
}

func (t numberTest) test(s *scene) truth {
	value, has := t.field.of(s)
	value &= t.mask
	return truthOf(has && (t.low <= value && value <= t.high) != t.negate)
}
