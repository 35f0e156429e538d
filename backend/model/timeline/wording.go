package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ovnsight/backend/model/cloud"
)

// eventOf describes the change of one fact. A zero fact is one that does not exist. It reports false if another event
// already covers the change.
func eventOf(key string, was, is fact, before, after outline) (Event, bool) {
	e := Event{Event: cloud.Event{Kind: cmp.Or(is.kind, was.kind), Object: after.ref, Bad: is.bad}}
	came, went := was == fact{}, is == fact{}
	switch {
	case key != itself && !after.inOVN && before.whole:
		return e, false // its object has gone
	case e.Kind == cloud.EventMapping:
		e.Text = mappingChange(was, is)
	case e.Kind == KindHealth && came:
		e.Text = "is " + is.value + ": " + is.why
		return e, is.bad
	case e.Kind == KindHealth:
		e.Text = "went from " + was.value + " to " + is.value
		if is.value != cloud.Good.String() && is.why != "" {
			e.Text += ": " + is.why
		}
		return e, true
	case strings.HasPrefix(key, "ranks ") && (came || went):
		return e, false // with its gateway
	case came:
		e.Text = is.noun + " added"
	case went:
		e.Text = was.noun + " removed"
	default:
		e.Text = is.noun + " went from " + was.value + " to " + is.value
	}
	if address := cmp.Or(is.address, was.address); address.IsValid() {
		after.shares = slices.DeleteFunc(slices.Clone(after.shares), func(s share) bool { return !slices.Contains(s.addresses, address) })
	}
	if key != itself {
		e.Effect = effect(before, after)
	}
	return e, true
}

func groupMembershipEvents(before, after *cloud.Snapshot) (events []Event) {
	for _, move := range cloud.Regrouped(before, after) {
		words := fmt.Sprintf("port %s", move.Port.Name)
		if len(move.Port.Addresses) > 0 {
			words += fmt.Sprintf(" (%s)", move.Port.Addresses[0])
		}
		words += map[bool]string{true: " joined it", false: " left it"}[move.Joined]
		events = append(events, Event{Event: cloud.Event{Kind: KindGroup, Object: move.Group, Text: words}})
	}
	return events
}

func mappingChange(was, is fact) string {
	switch {
	case is.value == lost && was.value == held:
		return is.noun + " lost its mapping"
	case is.value == lost:
		return is.noun + " needs a mapping, and has none"
	case is.value == held && was.value == lost:
		return is.noun + " got its mapping back"
	case is.value == held:
		return "mapping of " + is.noun + " added"
	case was.value == lost:
		return was.noun + " no longer needs its lost mapping"
	}
	return "mapping of " + was.noun + " removed: nothing needs it"
}

// effect says which of an object's paths carry more traffic, or less.
func effect(before, after outline) string {
	var clauses []string
	for _, is := range after.shares {
		at := slices.IndexFunc(before.shares, func(was share) bool { return was.key == is.key })
		if at < 0 {
			continue
		}
		if was := before.shares[at]; was.serving != is.serving || was.all != is.all {
			clauses = append(clauses, fmt.Sprintf("%s went from %d/%d to %d/%d", is.name, was.serving, was.all, is.serving, is.all))
		}
	}
	return strings.Join(clauses, ", ")
}
