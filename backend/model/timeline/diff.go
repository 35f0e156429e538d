package timeline

import (
	"slices"

	"ovnsight/backend/model/check"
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
	Sort(d.Objects)
	d.Began, d.Ended = d.only(after.Report, before.Report), d.only(before.Report, after.Report)
	d.Paths = comparePaths(before.State, after.State)
	return d
}

// only returns the findings that one report has, and the other has not although its rule ran.
func (d *Difference) only(one, other *check.Report) (findings []*check.Finding) {
	keys := map[string]bool{}
	for _, finding := range slices.Concat(other.Findings, other.Held) {
		keys[finding.Key()] = true
	}
	for _, finding := range one.Findings {
		switch {
		case keys[finding.Key()]:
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
