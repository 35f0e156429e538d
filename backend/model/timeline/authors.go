package timeline

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/ovn/row"
)

// Author returns who a transaction's comment names, or nothing for OVN's own daemons.
func Author(comment string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(comment), "\n")
	for _, daemon := range []string{"ovn-northd", "ovn-controller", "ovn-ic", "compacting database", "produced by"} {
		if strings.HasPrefix(first, daemon) {
			return ""
		}
	}
	const longest = 200
	return strings.ToValidUTF8(first[:min(len(first), longest)], "")
}

// Credit names the author of an edit from the journal: that of a plan which was running on the object at the time.
func Credit(e Event, journal []plan.Record) Event {
	if e.Who != "" || !e.After.IsZero() || !madeByHand(e.Kind) && e.Gateway == "" {
		return e
	}
	lag := time.Second
	if e.Kind == cloud.EventMove { // the chassis act after the plan has written its list
		lag = editReach
	}
	for _, record := range journal {
		running := !e.At.Before(record.Started.Truncate(time.Millisecond)) && (record.Outcome == plan.Running || e.At.Before(record.Ended.Add(lag)))
		if running && record.Outcome != plan.Refused && edits(record, e) {
			e.Who = "ovnsight (" + record.User + "): " + record.Title
		}
	}
	return e
}

// edits reports whether a plan is about an event's object. One that only places gateways names them in its undo.
func edits(record plan.Record, e Event) bool {
	places := func(undo plan.Request) bool {
		return slices.ContainsFunc(undo.Values[plan.FieldPriorities], func(list string) bool { return strings.HasPrefix(list, string(e.Gateway)+"=") })
	}
	return e.Gateway != "" && slices.ContainsFunc(record.Undo, places) ||
		slices.ContainsFunc(record.Subjects, func(subject cloud.Ref) bool { return cmp.Or(subject.Owner, subject.ID) == e.Object.ID })
}

// via names the service that made a change, once that has lasted. The evidence is that its record has changed too,
// or without records, that the change is to the list of members that only Octavia's provider keeps.
func via(state *check.State, e Event, c *change) string {
	if !slices.Contains([]cloud.EventKind{KindObject, KindMember, KindRoute, KindGroup, cloud.EventMove}, e.Kind) || !e.After.IsZero() {
		return ""
	}
	asked := state.Sources.API.State == row.Live || state.Sources.API.State == row.File
	balancer, router := state.Balancer(e.Object.ID), state.Router(e.Object.ID)
	switch {
	case balancer != nil && balancer.Origin == cloud.OVNProvider:
		listed := e.Kind == KindMember && (c.was == fact{} || c.is == fact{})
		if listed || asked && balancer.Asked != nil && (balancer.Pending || len(balancer.Differences) == 0) {
			return "Octavia"
		}
	case router != nil && asked && router.Asked != nil && len(router.Differences) == 0:
		return "Neutron"
	case e.Object.Kind == cloud.KindSecurityGroup && asked && len(state.Directory.SecurityGroups) > 0:
		if !slices.ContainsFunc(state.Compared, func(c *cloud.Comparison) bool { return c.Subject.ID == e.Object.ID && len(c.Differences) > 0 }) {
			return "Neutron"
		}
	}
	return ""
}
