package cmd

import (
	"context"
	"time"

	"ovnsight/backend"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/timeline"
)

// verdictContext is printed with a verdict: its time and cloud, since when each finding holds, and which are silenced.
type verdictContext struct {
	at           time.Time
	cloud        string
	starts       timeline.Starts
	silenced     []check.Silenced
	listSilenced bool
	facts        *cloud.Snapshot
}

// addContext fills in a verdict's context, and takes the silenced findings out of its list.
func (a *app) addContext(ctx context.Context, b *backend.Backend, state *check.State, v *verdict) error {
	starts, err := b.Starts(ctx, state)
	if err != nil { // the findings are still right without their start times
		a.remark("warning: cannot tell since when: %v", err)
	}
	v.at, v.cloud, v.starts, v.facts = shownTime(b), b.CloudName(), starts, state.Snapshot
	silences, err := b.Silences()
	a.warnOfSilences(state, silences)
	v.findings, v.silenced = check.Sift(v.findings, state.Snapshot, silences, time.Now())
	return err
}

func (s verdictContext) dated(f *check.Finding) findingJSON {
	shape := findingOf(f)
	shape.Since = timeJSON(s.at)
	start := s.starts.Get(f.Key())
	if start.At.Before(s.at) && !start.At.IsZero() {
		shape.Since = timeJSON(start.At)
	}
	shape.SinceExact = start.Exact
	return shape
}

func (s verdictContext) silencedOf(f check.Silenced) findingJSON {
	shape := s.dated(f.Finding)
	shape.Silence = new(silenceOf(f.Silence))
	return shape
}

// sinceLine says nothing of a finding that is only known to be there now.
func (s verdictContext) sinceLine(f *check.Finding) []string {
	start, known := s.starts.Find(f.Key())
	switch {
	case start.Exact:
		return []string{"Since: " + timeline.Stamp(start.At)}
	case known && s.at.Sub(start.At) > time.Minute:
		return []string{"Since: " + timeline.Stamp(start.At) + " or earlier"}
	}
	return nil
}

func (s verdictContext) silencedSections() []string {
	if !s.listSilenced {
		return nil
	}
	return mapped(s.silenced, func(f check.Silenced) string {
		why := "Silenced " + silenceEnd(f.Silence) + ", by " + f.Silence.By.String() + ": " + f.Silence.Reason.String()
		return findingSection(f.Finding, false, append(s.sinceLine(f.Finding), why)...)
	})
}
