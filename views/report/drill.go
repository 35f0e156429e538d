package report

import (
	"ovnsight/backend/model/drill"
	"ovnsight/backend/model/text"
)

// Forecast words what a failure does in a line for each outcome, the worst first.
func Forecast(f *drill.Forecast) []Line {
	var p page
	if len(f.With(drill.Dark)) == 0 && !f.Unsure() {
		p.add(Good, "Nothing goes down.")
	}
	tones := map[drill.Outcome]Tone{drill.Dark: Bad, drill.Unknown: Warning, drill.Degraded: Warning, drill.Moves: Plain}
	for _, outcome := range drill.Outcomes {
		if effects := f.With(outcome); len(effects) > 0 {
			p.add(tones[outcome], "%s: %s: %s", outcome.Heading(), drill.Tally(effects), text.List(effects))
		}
	}
	if len(f.With(drill.Moves)) == 0 {
		p.add(Muted, "Nothing moves.")
	}
	if f.Unplaced > 0 {
		p.add(Warning, "For %s, OVN does not show which host a port is on.", text.Count(f.Unplaced, "service"))
	}
	return p
}
