package views

import (
	"fmt"

	"ovnsight/backend/model/cloud"
	"ovnsight/views/report"
	"ovnsight/views/widget"
)

// hostLines shows what a chassis's host has told.
func (s *State) hostLines(c *cloud.Chassis) []widget.Line {
	return each(report.HostFacts(s.Cloud.Snapshot, c), hostLine)
}

func hostLine(f report.Fact) widget.Line {
	return widget.Concat(widget.Muted(fmt.Sprintf("%-11s", f.Heading)), healthLooks[f.Health].say(f.Text))
}

// hostTrouble is the worst of those lines; it is empty if none is bad or unknown.
func (s *State) hostTrouble(c *cloud.Chassis) widget.Line {
	if worst, found := report.WorstHostFact(report.HostFacts(s.Cloud.Snapshot, c)); found {
		return hostLine(worst)
	}
	return nil
}

// hostCell names the part of a host that is worst off. It is empty for a host that was not asked.
func (s *State) hostCell(c *cloud.Chassis) widget.Line {
	facts := report.HostFacts(s.Cloud.Snapshot, c)
	switch worst, found := report.WorstHostFact(facts); {
	case len(facts) == 0:
		return nil
	case !found:
		return lookGood.say("ok")
	case worst.Health == cloud.Unknown:
		return lookUnknown.say("unknown")
	default:
		return healthLooks[worst.Health].say(worst.Heading)
	}
}
