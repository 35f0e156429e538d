package views

import (
	"cmp"
	"fmt"
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/views/report"
	"ovnsight/views/widget"
)

// hostLines puts trouble first, since a small window shows only the first few.
func hostLines(told []report.Fact) []widget.Line {
	worstFirst := func(a, b report.Fact) int { return cmp.Compare(min(a.Health, cloud.Good), min(b.Health, cloud.Good)) }
	return each(slices.SortedStableFunc(slices.Values(told), worstFirst), hostLine)
}

func hostLine(f report.Fact) widget.Line {
	return widget.Concat(widget.Muted(fmt.Sprintf("%-11s", f.Heading)), healthLooks[f.Health].say(f.Text))
}

// hostTrouble is the worst of those lines; it is empty if none is bad or unknown.
func hostTrouble(told []report.Fact) widget.Line {
	if worst, found := report.WorstHostFact(told); found {
		return hostLine(worst)
	}
	return nil
}

// hostSaysCell names the part of a host that is worst off. It is empty for a host that was not asked.
func hostSaysCell(told []report.Fact) widget.Line {
	switch worst, found := report.WorstHostFact(told); {
	case len(told) == 0:
		return nil
	case !found:
		return lookGood.say("ok")
	case worst.Health == cloud.Unknown:
		return lookUnknown.say("unknown")
	default:
		return healthLooks[worst.Health].say(worst.Heading)
	}
}

func (s *State) probe() Action {
	action := Action{Key: keyProbe, Unavailable: s.CannotProbe, Run: func() Intent { return Probe{} }}
	if !s.Past.IsZero() {
		action.Unavailable = "the screens show the past"
	}
	return action
}
