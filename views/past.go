package views

import (
	"time"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/timeline"
	"ovnsight/themes"
	"ovnsight/views/widget"
)

// Timeline is what has happened: as far back as the history reaches, and since the console opened. It is immutable.
type Timeline struct {
	// Events lists the oldest first.
	Events []timeline.Event
	// From is when the history starts; it is zero without one.
	From    time.Time
	Loading bool
	// Problem says why the history cannot be read.
	Problem string
}

type (
	// Travel shows the cloud as it was at a time, and goes on to Then.
	Travel struct {
		At   time.Time
		Then Intent
	}
	// Silence accepts findings, or with Lift, no longer does.
	Silence struct {
		Silences []check.Silence
		Lift     bool
	}
)

func (Travel) intent()  {}
func (Silence) intent() {}

// The keys of the past.
var (
	KeyEarlier = bind("[", "earlier", "show the cloud as it was at the previous change")
	KeyLater   = bind("]", "later", "show it at the next change")
	KeyLive    = bind("L", "live", "leave the past")

	keyOutage    = bind("enter l right", "its events", "list the outage's events, and show the cloud as it was when it began")
	keyAllEvents = bind("E", "all events", "list every event, also those that are no part of an outage")
	keyMoment    = bind("enter l right", "open then", "open the event's object as it was at that moment")
	keyNow       = bind("o", "open now", "open its object as it is now")
	keySilence   = bind("x", "silence", "silence the finding, or all marked ones, or lift its silence")
)

// timeOfDay has the date too, where that is not the day of now.
func timeOfDay(at, now time.Time) string {
	at, now = at.Local(), now.Local()
	if at.YearDay() != now.YearDay() || at.Year() != now.Year() {
		return at.Format("Jan 02 15:04:05")
	}
	return at.Format(time.TimeOnly)
}

// sinceCell is how long a finding has lasted, or at least has.
func (s *State) sinceCell(f *check.Finding) widget.Line {
	start, known := s.Starts.Find(f.Key())
	switch {
	case !known:
		return nil
	case start.Exact:
		return widget.Plain(s.Clock.Age(start.At))
	default:
		return widget.Muted(s.Clock.AtLeast(start.At))
	}
}

// findingPast says since when a finding has been there, and who accepted it.
func (s *State) findingPast(f *check.Finding) []widget.Line {
	var out []widget.Line
	if start, known := s.Starts.Find(f.Key()); known && start.Exact {
		out = append(out, fact("since", timeline.Stamp(start.At)))
	} else if known {
		out = append(out, fact("since", timeline.Stamp(start.At)+" or earlier"))
	}
	if silence, silenced := s.silenceOf(f); silenced {
		out = append(out, widget.Inf(themes.Warning, "Silenced %s, by %s: %s", timeline.Ending(silence, s.Clock.Now), silence.By, silence.Reason))
	}
	return out
}
