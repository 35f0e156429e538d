package drill

import (
	"fmt"

	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
)

// Tally counts effects by kind: "3 listeners and 1 floating IP".
func Tally(effects []Effect) string {
	counts := map[service.Kind]int{}
	for _, effect := range effects {
		counts[effect.Kind]++
	}
	var parts []string
	for _, kind := range service.Kinds {
		switch n := counts[kind]; {
		case n == 0:
		case kind == service.KindWayOut && n == 1:
			parts = append(parts, "the outbound access of 1 router")
		case kind == service.KindWayOut:
			parts = append(parts, fmt.Sprintf("the outbound access of %d routers", n))
		default:
			parts = append(parts, text.Count(n, kind.Noun()))
		}
	}
	return text.List(parts)
}

// Heading introduces the effects with this outcome.
func (o Outcome) Heading() string {
	return map[Outcome]string{Dark: "Goes down", Unknown: "Cannot tell", Degraded: "Degraded", Moves: "Moves"}[o]
}

// Summary sums a forecast up in a clause.
func (f *Forecast) Summary() string {
	dark := f.With(Dark)
	switch {
	case len(dark) > 0:
		words := Tally(dark) + " would go down"
		if projects := len(Projects(dark)); projects > 1 {
			words += ", in " + text.Count(projects, "project")
		}
		return words
	case f.Unsure():
		return "nothing is known to go down, but some paths cannot be followed"
	}
	return "nothing would go down"
}
