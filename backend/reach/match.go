package reach

import "strings"

// Match is a parsed match of an ACL or a policy.
type Match struct {
	Text string
}

// ParseMatch never fails: what it cannot read makes the branches that the match could touch unknown.
func ParseMatch(text string) *Match { return &Match{Text: text} }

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
