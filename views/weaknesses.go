package views

import (
	"cmp"
	"fmt"
	"slices"

	"ovnsight/backend/cloud"
	"ovnsight/backend/text"
	"ovnsight/views/report"
)

// Weaknesses is the single points of failure. Finding them walks the whole cloud many times, so do that off the update loop.
type Weaknesses struct {
	// Worst lists the costliest first.
	Worst []Weakness
	// Otherwise stands in for an empty list.
	Otherwise report.Line
}

// Weakness is one thing whose failure cuts something off.
type Weakness struct {
	Object cloud.Ref
	Text   string
	Detail []report.Line
	cost   int
}

// FindWeaknesses fails each chassis in turn.
func FindWeaknesses(snapshot *cloud.Snapshot) *Weaknesses {
	found := &Weaknesses{Otherwise: report.Line{Text: "no router depends on one chassis", Tone: report.Muted}}
	if len(snapshot.Chassis) == 0 || slices.ContainsFunc(snapshot.Chassis, func(c *cloud.Chassis) bool { return c.State == cloud.ChassisUnknown }) {
		found.Otherwise = report.Line{Text: "not known: that needs both of OVN's databases", Tone: report.Warning}
	}
	for _, chassis := range snapshot.Chassis {
		if _, cutOff := snapshot.IfFails(chassis.Name); len(cutOff) > 0 {
			words := fmt.Sprintf("if %s fails, %s would lose every gateway", chassis.Name, text.Count(len(cutOff), "router"))
			found.Worst = append(found.Worst, Weakness{Object: chassis.Ref(), Text: words, cost: len(cutOff)})
		}
	}
	slices.SortStableFunc(found.Worst, func(a, b Weakness) int { return cmp.Compare(b.cost, a.cost) })
	return found
}
