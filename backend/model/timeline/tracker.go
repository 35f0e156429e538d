package timeline

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
)

const (
	// Settle is how long a change must last to count. One step of the OVN provider takes about two seconds.
	Settle = 3 * time.Second
	// longestSettle is the most that a change waits, and how long a fault of an object being built must last.
	longestSettle = 30 * time.Second
	// building is how long after its last addition a new object still counts as being built. Its additions are no news.
	building = 2 * time.Minute
)

// Tracker follows one cloud through its snapshots. It is for one goroutine.
type Tracker struct {
	// OnlyStarts spares the comparison of objects, for a caller that wants no events.
	OnlyStarts bool

	// last is the latest state that could be trusted.
	last *check.State
	// lostSince is since when the databases have not been current; it is zero while they are.
	lostSince time.Time
	// skipped is since when changes have gone by unobserved.
	skipped  time.Time
	episodes map[api.ID]*episode
	// built is when each new object last had something added.
	built    map[api.ID]time.Time
	findings findings
	ready    []Event
}

// NewTracker returns a tracker that has seen nothing.
func NewTracker() *Tracker {
	return &Tracker{episodes: map[api.ID]*episode{}, built: map[api.ID]time.Time{}}
}

// observation is when a change was seen, and who made it. after is set if it happened unseen, some time after then.
type observation struct {
	at, after time.Time
	who       string
}

func (s observation) date(e Event) Event {
	e.At, e.After = s.at, s.after
	if madeByHand(e.Kind) && s.after.IsZero() {
		e.Who = s.who
	}
	return e
}

// Observe takes the cloud as it has been since a time, and who changed it, if that is known.
func (t *Tracker) Observe(state *check.State, at time.Time, who string) {
	t.settle(at)
	if reason := whyNotCurrent(state.Sources); reason != "" {
		if t.last != nil && t.lostSince.IsZero() {
			t.Flush()
			t.lostSince = at
			t.ready = append(t.ready, gapEvent(at, true, "unknown from here: "+reason))
		}
		return
	}
	seen, notes := observation{at: at, after: cmp.Or(t.lostSince, t.skipped), who: who}, newNotes(t.last, state)
	t.skipped = time.Time{}
	if !t.lostSince.IsZero() {
		t.lostSince, notes = time.Time{}, slices.DeleteFunc(notes, func(note cloud.Event) bool { return note.Kind == cloud.EventMapping })
		t.ready = append(t.ready, gapEvent(at, false, "known again, after "+lasted(at.Sub(seen.after))))
	}
	// What the API's first answer changes was so before.
	watched := t.last != nil && t.last.Sources.API.State != row.Connecting && t.findings.inherited == nil
	if t.last != state && !t.OnlyStarts {
		t.compare(state, notes, seen, watched)
	}
	t.findings.observe(state.Snapshot, state.Report, seen, watched)
	t.last = state
}

// Skipped says that what the next observation finds happened at some time since then.
func (t *Tracker) Skipped(since time.Time) { t.skipped = since }

func gapEvent(at time.Time, bad bool, words string) Event {
	return Event{Event: cloud.Event{At: at, Kind: KindCoverage, Object: cloud.Ref{Kind: cloud.KindCloud, Name: "cloud"}, Text: words, Bad: bad}}
}

// whyNotCurrent says why the databases cannot be trusted; it is empty if they can.
func whyNotCurrent(sources cloud.Sources) string {
	for _, database := range []struct {
		row.Link
		parts row.Part
	}{{sources.NB, row.PartsNorth}, {sources.SB, row.PartsSouth}} {
		if database.State != row.Absent && database.State != row.File && !database.Current(database.parts) {
			return cmp.Or(database.Problem, "a database is loading")
		}
	}
	return ""
}

// newNotes returns what the model has noted since an earlier snapshot. It notes changes as they arrive,
// so none is lost between two snapshots, or before the first.
func newNotes(earlier, state *check.State) []cloud.Event {
	if earlier == nil {
		return slices.Clone(state.Events)
	}
	first := len(state.Events)
	for first > 0 && (len(earlier.Events) == 0 || state.Events[first-1] != earlier.Events[len(earlier.Events)-1]) {
		first--
	}
	return slices.Clone(state.Events[first:])
}

func (t *Tracker) compare(state *check.State, notes []cloud.Event, seen observation, watched bool) {
	effects, removed := map[api.ID]string{}, map[removal]time.Time{}
	for _, note := range notes {
		if note.Kind == cloud.EventMapping {
			removed[removal{note.Object.ID, note.Text}] = note.At
		}
	}
	for was, is := range subjects(cmp.Or(t.last, state), state) {
		effects[is.ref.ID] = effect(was.outline, is.outline)
		if !watched {
			was.facts = sameHealth(was, is)
		}
		t.follow(was, is, seen, removed)
	}
	for _, event := range groupMembershipEvents(cmp.Or(t.last, state).Snapshot, state.Snapshot) {
		t.ready = append(t.ready, seen.date(event))
	}
	for _, note := range notes {
		if note.Bad && note.Kind != cloud.EventMapping {
			delete(t.built, note.Object.ID)
		}
		if note.Kind != cloud.EventMapping && !t.beingBuilt(note.Object.ID, note.At) {
			t.ready = append(t.ready, Event{Event: note, After: seen.after, Effect: effects[note.Object.ID]})
		}
	}
}

func sameHealth(was, is subject) map[string]fact {
	if _, judged := was.facts[health]; judged && is.facts[health].kind == KindHealth {
		was.facts[health] = is.facts[health]
	}
	return was.facts
}

func (t *Tracker) beingBuilt(id api.ID, now time.Time) bool {
	added, found := t.built[id]
	if found && now.Sub(added) > building {
		delete(t.built, id)
		return false
	}
	return found
}

// wait is how long a change of an object must last.
func (t *Tracker) wait(id api.ID, since time.Time) time.Duration {
	if t.beingBuilt(id, since) {
		return longestSettle
	}
	return Settle
}

// settle tells the changes that have lasted until now, or with the zero time, all.
func (t *Tracker) settle(now time.Time) {
	for id, e := range t.episodes {
		t.conclude(e, now)
		if len(e.pending) == 0 {
			delete(t.episodes, id)
		}
	}
	t.ready = t.findings.settle(t.ready, now, t.wait)
}

// Flush lets every change count, at the end of a history.
func (t *Tracker) Flush() { t.settle(time.Time{}) }

// Take returns the events that count by now, in order, and forgets them.
func (t *Tracker) Take(now time.Time) []Event {
	t.settle(now)
	events := t.ready
	t.ready = nil
	Sort(events)
	return events
}

// Inherit passes on when the findings began that a history ends with. What the history adds to the next snapshot,
// such as earlier flaps, is no news.
func (t *Tracker) Inherit(starts Starts) {
	t.findings.inherited = Starts{}
	maps.Copy(t.findings.inherited, starts)
}

// Waiting reports whether a change has yet to last.
func (t *Tracker) Waiting() bool { return len(t.episodes)+len(t.findings.pending) > 0 }

// Starts returns when each finding of the last report began.
func (t *Tracker) Starts() Starts { return t.findings.starts }

// lasted writes a duration as exactly as it matters.
func lasted(d time.Duration) string {
	if d < time.Second {
		return max(d, time.Millisecond).Round(time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}
