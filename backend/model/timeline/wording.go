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
	e := Event{Event: cloud.Event{Kind: cmp.Or(is.kind, was.kind), Object: after.ref, Bad: is.bad}, Gateway: is.gateway}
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
	case cmp.Or(is.gateway, was.gateway) != "" && (came || went):
		return e, false // with its gateway
	case is.value == switchedOff:
		e.Text = is.noun + " disabled"
	case was.value == switchedOff:
		e.Text = was.noun + " enabled"
	case came:
		e.Text = is.noun + " added"
	case went:
		e.Text, e.Bad = was.noun+" removed", was.admits && e.Kind == KindObject
	default:
		e.Text = is.noun + " went from " + was.value + " to " + is.value
	}
	if e.Kind == KindChassis {
		e.Trouble = chassisTrouble(after.ref, is)
	}
	if address := cmp.Or(is.address, was.address); address.IsValid() {
		after.shares = slices.DeleteFunc(slices.Clone(after.shares), func(s share) bool { return !slices.Contains(s.addresses, address) })
	}
	if key != itself {
		e.Effect = effect(before, after)
	}
	return e, true
}

// chassisTrouble lets a chassis's loss explain the gateways that left it. One that stops cleanly removes its row, and
// has no finding once Neutron has taken it off the lists.
func chassisTrouble(chassis cloud.Ref, is fact) Trouble {
	trouble := Trouble{Key: "chassis " + string(chassis.ID), Reason: "chassis " + chassis.Name.String() + " is " + is.value}
	if is.value == "" {
		trouble.Reason = "chassis " + chassis.Name.String() + " left the southbound database, as when its controller stops"
	}
	trouble.Over = is.value != "" && !is.bad
	return trouble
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
