package timeline

import (
	"fmt"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/service"
)

// Difference is how one moment of a cloud differs from another.
type Difference struct {
	// Objects holds the changes of load balancers, routers, chassis and groups. They have no times.
	Objects []Event
	// Began and Ended hold the findings that only the later and only the earlier moment has.
	Began, Ended []*check.Finding
	// Unjudged holds those of which one moment lacks the source to tell.
	Unjudged []*check.Finding
	Paths    []PathChange
}

// Compare tells how two moments differ. They need not come from one builder.
func Compare(before, after *Moment) Difference {
	var d Difference
	for was, is := range subjects(before.State, after.State) {
		for _, key := range keysOf(was, is) {
			old, next := was.facts[key], is.facts[key]
			whole := !was.inOVN && is.whole
			if old.same(next) || whole && key != itself && !next.bad {
				continue
			}
			if event, told := eventOf(key, old, next, was.outline, is.outline); told {
				event.Effect = "" // over a long time, nothing says which change had which
				d.Objects = append(d.Objects, event)
			}
		}
	}
	d.Objects = append(d.Objects, groupMembershipEvents(before.Snapshot, after.Snapshot)...)
	d.Objects = append(d.Objects, settingChanges(before.State, after.State)...)
	Sort(d.Objects)
	d.Began, d.Ended = d.only(after.Report, before.Report), d.only(before.Report, after.Report)
	d.Paths = append(goneServices(before.Snapshot, after.Snapshot), comparePaths(before.State, after.State)...)
	return d
}

// meaningOf tells that two findings are the same although their keys differ, as they do once a restore has given
// every row a new UUID.
func meaningOf(f *check.Finding) string {
	return string(f.Code) + "\n" + string(f.Object.Owner) + "\n" + f.Summary
}

// goneServices lists the listeners, floating IPs and ways out that OVN no longer has. Whoever removed one, its clients
// have lost it. One that was made again at the same address is not gone.
func goneServices(before, after *cloud.Snapshot) (changes []PathChange) {
	type identity struct {
		target reach.Service
		router api.ID
	}
	identify := func(s service.Service) identity {
		if s.Kind == service.KindWayOut {
			return identity{router: s.Owner}
		}
		return identity{target: s.Target}
	}
	kept := map[identity]bool{}
	for s := range service.All(after.View(), after) {
		kept[identify(s)] = true
	}
	for s := range service.All(before.View(), before) {
		if kept[identify(s)] || s.Kind == service.KindExternalPort {
			continue
		}
		change := PathChange{Object: before.Owner(cloud.Ref{Owner: s.Owner}), Before: "in OVN", After: "gone", Worse: true}
		switch s.Kind {
		case service.KindListener:
			change.Path, change.Worse = fmt.Sprintf("listener %s %s", s.Target.Protocol, s.Target.Address), len(s.InService()) > 0
		case service.KindFloatingIP:
			change.Path = "floating IP " + s.Target.Address.Addr().String()
		default:
			change.Path = wayOut
		}
		changes = append(changes, change)
	}
	return changes
}

// only returns the findings that one report has, and the other has not although its rule ran.
func (d *Difference) only(one, other *check.Report) (findings []*check.Finding) {
	keys := map[string]bool{}
	for _, finding := range slices.Concat(other.Findings, other.Held) {
		keys[finding.Key()], keys[meaningOf(finding)] = true, true
	}
	for _, finding := range one.Findings {
		switch {
		case keys[finding.Key()] || keys[meaningOf(finding)]:
		case ran(other, finding.Code):
			findings = append(findings, finding)
		default:
			d.Unjudged = append(d.Unjudged, finding)
		}
	}
	return findings
}

// Worse reports whether a fault has begun, or a path carries less.
func (d Difference) Worse() bool {
	return slices.ContainsFunc(d.Began, func(f *check.Finding) bool { return f.Severity.AtLeast(check.Warning) }) ||
		slices.ContainsFunc(d.Objects, func(e Event) bool { return e.Bad }) ||
		slices.ContainsFunc(d.Paths, func(p PathChange) bool { return p.Worse })
}
